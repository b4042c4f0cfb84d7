"""Every function of a linear or generalized fit, on a design with factors, an interaction and weights."""

from tests.benchmarks.catalogue import NO_NUMBERS, Call, at_both_sizes, fresh, setups, unsized
from tests.benchmarks.topics.everyday import LARGE, SMALL, mixed

MODEL = "y ~ x1 + x2 + x3 + log(w) + f + g + x1:f"
FITS = f"""
d['positive'] = np.exp(d.y / 10); d['event'] = (d.y > 0).astype(float)
fit = lm('{MODEL}', d); plain = lm('positive ~ x1 + x2 + x3 + f', d); weighted = lm('{MODEL}', d, weights='w')
groups = aov('y ~ f', d); logit = glm('event ~ x1 + x2 + f', binomial, d)
smaller = glm('event ~ x1', binomial, d); aliased = lm('y ~ x1 + x2 + both', d)
"""
R_FITS = f"""
suppressMessages(for (name in c('car', 'lmtest', 'sandwich', 'MASS', 'broom', 'boot'))
  library(name, character.only = TRUE))
d$positive <- exp(d$y / 10); d$event <- as.numeric(d$y > 0)
fit <- lm({MODEL}, d); plain <- lm(positive ~ x1 + x2 + x3 + f, d, y = TRUE)
weighted <- lm({MODEL}, d, weights = w)
groups <- aov(y ~ f, d); logit <- glm(event ~ x1 + x2 + f, binomial, d)
smaller <- glm(event ~ x1, binomial, d); aliased <- lm(y ~ x1 + x2 + both, d)
"""
FIRST_COLUMN = "result.iloc[:, 0]", None, "result[, 1]"

PARTS = [
    *(
        f"{name}(fit)"
        for name in ("coef", "coefficients", "vcov", "sigma", "deviance", "nobs", "df_residual")
    ),
    *(
        f"{name}(fit)"
        for name in ("fitted", "fitted_values", "residuals", "resid", "AIC", "BIC", "extractAIC")
    ),
    "weights(weighted)",
    Call("effects(fit)", "abs(result.iloc[:5])", r_answer="abs(result[1:5])"),
    Call("logLik(fit)", "float(result)", r_answer="result"),
    Call("summary(fit)", "result.sigma"),
    Call("summary_lm(groups)", "result.sigma"),
    Call("summary_aov(fit)", NO_NUMBERS),
    Call("model_frame(fit)", "result.y"),
    "model_matrix(fit)",
    *(unsized(f"{name}(fit)") for name in ("formula", "terms", "family")),
]
# R makes these in the fit, and rlike when they are first asked for.
WITH_THEIR_FIT = [
    *(f"{name}(lm('y ~ x1 * f', d))" for name in ("fitted", "residuals", "rstudent")),
    Call("effects(lm('y ~ x1 * f', d))", "abs(result.iloc[:5])", r_answer="abs(result[1:5])"),
    Call("model_frame(lm('y ~ x1 * f', d))", "result.y"),
]
INFLUENCE = [
    *(f"{name}(fit)" for name in ("hatvalues", "rstandard", "rstudent", "cooks_distance", "covratio")),
    *(f"{name}(fit)" for name in ("dffits", "dfbeta", "dfbetas")),
    Call("lm_influence(fit)", "result.sigma"),
    Call("influence(weighted)", "result.sigma"),
    Call("influence_measures(fit)", "result.infmat"),
    Call("outlierTest(fit)", "result.rstudent"),
    Call("alias(aliased)", "result.Complete"),
    "vif(plain)",
]
TESTS = [
    Call("Anova(fit)", *FIRST_COLUMN),
    Call("ncvTest(fit)", "result.ChiSquare"),
    Call("bptest(fit)", "result.statistic"),
    Call("dwtest(fit)", "result.statistic"),
    Call("boxcox(plain, plotit=False)", "result.y"),
    "vcovHC(weighted)",
    Call("coeftest(fit)", *FIRST_COLUMN),
    "coefci(fit)",
    Call(
        "contrast_test(fit, 'x1 - x2')", "result.p_value", "linearHypothesis(fit, 'x1 = x2')", "result[2, 6]"
    ),
    Call("aov('y ~ f * g', d)", "coef(result)"),
    Call("TukeyHSD(groups, 'f')", "result.f.iloc[:, 0]", r_answer="result$f[, 1]"),
    Call("stepAIC(fit, trace=0)", "coef(result)"),
]
TABLES = [
    Call("tidy(fit)", "result.estimate"),
    Call("glance(fit)", "result.sigma"),
    Call("augment(fit)", "result['.cooksd']", r_answer="result$.cooksd"),
]
GENERALIZED = [
    Call("glm('positive ~ x1 + f', Gamma('log'), d)", "coef(result)"),
    Call("summary(logit)", "result.coefficients"),
    Call("predict(logit, d, type='response', se_fit=True)", "result.se_fit"),
    *(f"{name}(logit)" for name in ("residuals", "rstudent", "cooks_distance", "confint_default", "AIC")),
    Call("confint(logit)", r="suppressMessages(confint(logit))"),
    Call("anova(logit)", "result['Resid. Dev']", r_answer="result[, 4]"),
    Call("anova(smaller, logit)", "result['Resid. Dev']", r_answer="result[, 2]"),
    Call("drop1(logit)", "result.AIC"),
    Call("step(logit, trace=0)", "coef(result)"),
    Call("set_seed(1) or cv_glm(d, logit, K=5)", "result.delta", "{set.seed(1); cv.glm(d, logit, K = 5)}"),
    *(
        unsized(f"{name}()")
        for name in ("gaussian", "binomial", "poisson", "Gamma", "inverse_gaussian", "glm_control")
    ),
    *(unsized(f"{name}()") for name in ("quasi", "quasibinomial", "quasipoisson")),
]

CALLS = PARTS + WITH_THEIR_FIT + INFLUENCE + TESTS + TABLES + GENERALIZED
SETUPS = setups(FITS, R_FITS, fresh("fit", "plain", "weighted", "groups", "logit", "smaller", "aliased"))
WORKLOADS = list(at_both_sizes(mixed, SMALL, LARGE, *SETUPS, CALLS))
