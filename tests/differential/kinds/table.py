"""The known kinds of disagreement, each with its test. The first that applies is counted."""

from tests.differential.kinds import paths, regressions, rounding
from tests.differential.kinds.evidence import refusal, under

UNEXPLAINED = "UNEXPLAINED"
KINDS = {
    "listed: repeated rows keep their labels": regressions.repeated_rows,
    "listed: step refuses candidates with missing values": refusal("rlike", "rows in use would change"),
    "listed: glm finds starting values where R stops": refusal(
        "R", "valid (set of coef|starting)|NA/NaN/Inf in .x|inner loop"
    ),
    "listed: unused levels get no column in pls and regsubsets": paths.unused_levels,
    "listed: glmnet stops at another distance from the optimum": paths.unconverged,
    "listed: glmnet is no further from the optimum than R": paths.nearer_the_optimum,
    "listed: step passes over a change that raises the AIC": regressions.step_uphill,
    "listed: glm refuses a response of one class": refusal("rlike", "only one class|nothing to fit"),
    "listed: a level that no fitted row has cannot be predicted": refusal("rlike", "has new levels"),
    "listed: glmnet's folds end their paths elsewhere": paths.folds_end_elsewhere,
    "listed: copied columns share a glmnet slope in another way": paths.shared_slope,
    "listed: a row that lacks an aliased predictor has no prediction": regressions.missing_aliased_value,
    "listed: backward search needs more rows than columns": refusal("rlike", "Backward search starts"),
    "listed: lars refuses a lambda that is not monotone": refusal("rlike", "does not fall steadily"),
    "listed: pcr and plsr stop at the rank": paths.past_the_rank,
    "listed: add1 refuses missing values beside a recoded term": refusal("rlike", "'scope' have missing"),
    "listed: a constant cannot be scaled or splined": refusal(
        "rlike", "constant column|two different values"
    ),
    "R's error: rows of weight zero are counted": regressions.zero_weights,
    "R's error: zero weights with na.exclude misplace rows": regressions.misplaced_rows,
    "listed: step refuses to start from an exact fit": refusal("rlike", "AIC is -infinity"),
    "R's error: cv.glmnet counts folds of weight zero": paths.counted_empty_folds,
    "R's error: a column that is not aliased is dropped": regressions.false_aliasing,
    "R's error: add1 keeps the residual df of dropped rows": regressions.stale_degrees_of_freedom,
    "R's error: glm stops short of the least deviance": regressions.runaway_glm,
    "R's error: glm stops early when the deviance is small": regressions.small_deviance,
    "R's error: influence fails on zero weights with na.exclude": refusal("R", "'names' attribute"),
    "R's error: leaps ignores weights in the total without an intercept": under("weighted total"),
    "listed: pcr and plsr keep columns in very small units": paths.lost_small_columns,
    "R's error: excluded rows lose their labels": regressions.unlabelled_rows,
    "R's error: add1, drop1 or step contradicts R's own refits": regressions.contradicts_refits,
    "R's error: pls calls rows outside the subset missing": paths.subset_called_missing,
    "R's error: the lars path breaks its defining conditions": paths.wrong_lars_path,
    "R's error: leaps' table of forced columns": paths.leaps_forced_table,
    "listed: regsubsets with dependent columns or too few rows": paths.leaps_dependent_columns,
    "listed: seqrep finds other subsets": paths.leaps_seqrep,
    "R's error: leaps misses the best subsets": paths.leaps_other_subsets,
    "R's error: Df and Cp of a lars path": paths.lars_cp,
    "R's error: bptest and dwtest lose an offset or an intercept": under("with_the_fits_residuals()"),
    "R's error: vcovHC takes small residuals for zero": under("with_larger_residuals()"),
    "R's error: var.test cancels the digits of a small p-value": under("with_the_upper_tail()"),
    "R's error: Anova takes a small RSS for zero": refusal("R", "residual sum of squares is 0"),
    "R's error: summary rounds tiny numbers beside the count of NAs": regressions.zeroed_summary,
    "R's error: car's sums of squares contradict R's own refits": regressions.anova_refits,
    "R's error: a multinomial fold never converges": paths.unconverged_fold,
    "R's error: cv.glmnet overflows on multinomial predictions": paths.overflowing_classes,
    "listed: glmnet fits a fold with one row of a class": refusal("R", "class has 1 or 0 observations"),
    "R's error: Anova fails on a quoted response with aliased columns": refusal(
        "R", "object 'y .*' not found"
    ),
    "listed: the summary of a glm says that it did not converge": regressions.remark_on_convergence,
    "R's error: leaps never returns": refusal("R", "leaps never returns"),
    "R's error: diagnostics lack a column that is not aliased": regressions.diagnosed_false_aliasing,
    "R's error: Anova cannot invert a covariance in mixed units": refusal("R", "computationally singular"),
    "R's error: a multinomial path fails at its first lambda": refusal("R", "length of 'dimnames'"),
    "listed: pcr and plsr stop at the rank of a fold": paths.past_the_rank_of_a_fold,
    "listed: pcr and plsr refuse columns that rounding hides": refusal("rlike", "hides a component"),
    "listed: bptest refuses a model with no predictor": refusal("rlike", "variance could depend on"),
    "R's error: a residual loses digits": regressions.inexact_residuals,
    "rounding: noise in R's own numbers": rounding.noisy_numbers,
    "rounding: an exact fit gives 0/0": rounding.exact_fit,
    "rounding: noise around an estimate of zero": rounding.zero_estimate,
    "rounding: noise around a true zero": rounding.true_zero,
    "rounding: R stops at the 0/0 of an exact fit": rounding.no_residual_df,
    "rounding: separated classes have no finite estimates": rounding.separated,
    "rounding: influence measures on hard designs, to six digits": rounding.rounded_influence,
    "rounding: step's candidates tie": regressions.tied_candidates,
    "rounding: dependent columns allow several lars paths": paths.tied_lars_path,
    "rounding: noise changes the layout": rounding.noisy_layout,
    "rounding: R's own answer turns on the 15th digit": rounding.unsteady_answer,
}


def kind_of(outcome):
    return next((name for name, applies in KINDS.items() if applies(outcome)), UNEXPLAINED)
