"""Known disagreements on the tests of a fit, and on those that need no model."""

from tests.differential.kinds.kind import Gap, Remedy, rlike_refuses

KINDS = [
    Remedy(
        "R's error: bptest and dwtest lose an offset or an intercept",
        "diagnostics",
        "bptest dwtest",
        r="with_the_fits_residuals()",
    ),
    Remedy(
        "R's error: vcovHC takes small residuals for zero",
        "diagnostics",
        "coeftest",
        r="with_larger_residuals()",
    ),
    Remedy(
        "R's error: Anova fails, or contradicts R's own refits",
        "diagnostics",
        "Anova",
        r="with_anova_refits()",
    ),
    Remedy(
        "listed: type III tests use sum-to-zero contrasts",
        "diagnostics",
        "Anova",
        when="type = 3",
        r="with_sum_contrasts()",
    ),
    Remedy(
        "R's error: var.test cancels the digits of a small p-value",
        "classical",
        "var.test",
        r="with_the_upper_tail()",
    ),
    Remedy(
        "R's error: summary rounds tiny numbers beside the count of NAs",
        "classical",
        "summary",
        when=", NA,",
        r="without_rounding_by_the_count()",
    ),
    Gap(
        "rlike refuses type III tests that depend on the coding",
        "diagnostics",
        "Anova",
        rlike_refuses("with them the fit is not the same", "max(attr(terms(fit), 'order')) > 1"),
    ),
    Gap(
        "rlike refuses to test an exact fit",
        "diagnostics",
        "bptest dwtest ncvTest outlierTest",
        rlike_refuses("no residual degrees of freedom", "fit$df.residual == 0"),
    ),
    Gap(
        "rlike refuses to test the variance of a model with no predictor",
        "diagnostics",
        "bptest ncvTest",
        rlike_refuses("variance could depend on", "fit$rank <= 1"),
    ),
]
