"""The other fitters on awkward shapes: many levels, splines, weights, gaps, copies, Polars and row-major."""

from tests.benchmarks.catalogue import Call, at_both_sizes, in_r, setups
from tests.benchmarks.topics.everyday import SMALL, mixed

LARGE = (100_000, 8)
SETUP = """
import polars
d['event'] = (d.y > 0).astype(float); p = polars.from_pandas(d); w = d.w.to_numpy(); known = d.dropna()
fit = lm('y ~ ns(x1, 4) + site + gappy', d); coded = model_matrix('y ~ x1 + x2 + site', d).iloc[:, 1:]
"""
R_SETUP = """
suppressMessages(for (name in c('splines', 'leaps', 'glmnet', 'pls', 'lars', 'MASS'))
  library(name, character.only = TRUE))
d$event <- as.numeric(d$y > 0); p <- d; w <- d$w; known <- na.omit(d)
fit <- lm(y ~ ns(x1, 4) + site + gappy, d); coded <- model.matrix(y ~ x1 + x2 + site, d)[, -1]
"""
EXPLAINED = "result.dev_ratio[:20]", "result$dev.ratio[1:20]"


def path(run, r=None):
    return Call(run, EXPLAINED[0], r or in_r(run), EXPLAINED[1], tolerance=1e-4)


CALLS = [
    Call("glm('event ~ x1 + site', binomial, d)", "coef(result)"),
    Call("glm('count ~ ns(x1, 4) + x2 * f + gappy', poisson, d, w)", "coef(result)"),
    Call("glm('event ~ x1 + x2 + both + f', binomial, p)", "coef(result)"),
    "predict(fit, known, interval='confidence')",
    "predict(fit, p)",
    Call("step(lm('y ~ (x1 + f + g)^2 + x2 + both', p, weights=w), trace=0)", "coef(result)"),
    Call("regsubsets('y ~ x1 + x2 + x3 + f * g + gappy', p)", "summary(result).rss"),
    Call("regsubsets(x, y, weights=w)", "summary(result).rss"),
    path("glmnet(x, y, weights=w)"),
    path("glmnet(coded, y)"),
    path("glmnet('y ~ x1 * f + g', data=p)", "glmnet(model.matrix(y ~ x1 * f + g, p)[, -1], p$y)"),
    Call("lars(coded, y)", "result.lambda_[:5]", r_answer="result$lambda[1:5]"),
    Call("lm_ridge('y ~ x1 * f + gappy', p, lambda_=5)", "coef(result)"),
    Call("plsr('y ~ x1 + x2 + site + gappy', 3, data=p)", "coef(result)", r_answer="drop(coef(result))"),
    Call("prcomp(x)", "result.sdev"),
]

WORKLOADS = list(at_both_sizes(mixed, SMALL, LARGE, *setups(SETUP, R_SETUP), CALLS))
