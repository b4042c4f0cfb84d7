"""Everyday calls on awkward data, beside R: at textbook size, where the aim is to be no slower, and large."""

import numpy as np
import pandas as pd

from tests.benchmarks.workload import R, Rlike, Workload, regression_frame

SMALL, LARGE = (150, 8), (200_000, 8)


def mixed(rng, rows, predictors):
    """With factors, weights, a column with gaps, a dependent column, a count and a row-major matrix."""
    d = regression_frame(rng, rows, predictors)["d"]
    x = np.ascontiguousarray(d.to_numpy()[:, 1:])
    for name, count in {"f": 4, "g": 3, "site": min(rows // 10, 100)}.items():
        levels = [f"{name}{level:03}" for level in range(count)]
        d[name] = pd.Categorical.from_codes(rng.permutation(np.arange(rows) % count), levels)
    d["w"] = rng.uniform(0.5, 2, rows)
    d["gappy"] = np.where(rng.uniform(size=rows) < 0.1, np.nan, rng.standard_normal(rows))
    d["both"] = d["x1"] + d["x2"]
    d["near"] = d["x1"] + 1e-4 * rng.standard_normal(rows)
    d["count"] = rng.poisson(np.exp(0.3 * d["x1"])).astype(float)
    return {"d": d, "x": x, "y": d["y"].to_numpy()}


NUMERIC = "y ~ x1 + x2 + x3 + x4 + x5 + x6 + x7 + x8"
PACKAGES = "suppressMessages({library(splines); library(car); library(lmtest); library(sandwich)})"
FITS = (
    f"fit = lm('{NUMERIC} + f', data=d); small = lm('y ~ x1 + x2', data=d)",
    f"{PACKAGES}; fit <- lm({NUMERIC} + f, data = d); small <- lm(y ~ x1 + x2, data = d)",
)


def table(formula, options="", r_options="", data="d", setup=""):
    python = Rlike(f"summary(lm('{formula}', data={data}{options})).coefficients", "result['t value']", setup)
    return python, R(f"coef(summary(lm({formula}, data = d{r_options})))", "result[, 3]", PACKAGES)


def verb(python, answer, r, r_answer):
    return Rlike(python, answer, FITS[0]), R(r, r_answer, FITS[1])


CALLS = {
    "lm, a factor of many levels": table("y ~ x1 + site"),
    "lm, interactions": table("y ~ (x1 + x2 + f + g)^2"),
    "lm, splines and polynomials": table("y ~ ns(x1, 4) + poly(x2, 3) + log(w)"),
    "lm, weights and a subset": table(
        NUMERIC, ", weights='w', subset='x1 > -1'", ", weights = w, subset = x1 > -1"
    ),
    "lm, missing rows": table(f"{NUMERIC} + gappy"),
    "lm, an aliased column": table(f"{NUMERIC} + both"),
    "lm, nearly collinear": table(f"{NUMERIC} + near"),
    "lm, Polars": table(f"{NUMERIC} + f", data="p", setup="import polars; p = polars.from_pandas(d)"),
    "lm, a row-major matrix": (
        Rlike("summary(lm('y ~ x')).coefficients", "result['t value']"),
        R("coef(summary(lm(y ~ x)))", "result[, 3]"),
    ),
    "lm and its printed summary": (
        Rlike(f"str(summary(lm('{NUMERIC}', data=d)))", "result.count('*')"),
        R(f"capture.output(summary(lm({NUMERIC}, data = d)))", "sum(nchar(gsub('[^*]', '', result)))"),
    ),
    "Poisson glm": (
        Rlike("summary(glm('count ~ x1 + x2 + f', poisson, d)).coefficients", "result['z value']"),
        R("coef(summary(glm(count ~ x1 + x2 + f, poisson, d)))", "result[, 3]"),
    ),
    "model_matrix": verb(
        "model_matrix('y ~ x1 * f + g', d)",
        "result.sum()",
        "model.matrix(y ~ x1 * f + g, d)",
        "colSums(result)",
    ),
    "predict": verb("predict(fit, d)", "result", "predict(fit, d)", "result"),
    "update": verb("update(fit, '. ~ . - x1')", "coef(result)", "update(fit, . ~ . - x1)", "coef(result)"),
    "confint": verb("confint(fit)", "result", "confint(fit)", "result"),
    "anova": verb("anova(fit)", "result['Sum Sq']", "anova(fit)", "result[, 2]"),
    "anova of two fits": verb("anova(small, fit)", "result['RSS']", "anova(small, fit)", "result$RSS"),
    "drop1": verb("drop1(fit, test='F')", "result['RSS']", "drop1(fit, test = 'F')", "result$RSS"),
    "add1": verb("add1(small, '~ . + x3 + f')", "result['RSS']", "add1(small, ~ . + x3 + f)", "result$RSS"),
    "linearHypothesis": verb(
        "linearHypothesis(fit, 'x1 = x2')", "result['RSS']", "linearHypothesis(fit, 'x1 = x2')", "result$RSS"
    ),
    "coeftest with vcovHC": verb(
        "coeftest(fit, vcovHC)", "result.iloc[:, 2]", "coeftest(fit, vcovHC)", "result[, 3]"
    ),
    "t_test by group": verb(
        "t_test('y ~ I(x1 > 0)', data=d)",
        "result.statistic",
        "t.test(y ~ I(x1 > 0), data = d)",
        "result$statistic",
    ),
}

WORKLOADS = [
    Workload(f"{name}, {label}", mixed, size, SMALL, python, {"R": r}, ratio=ratio, tolerance=1e-6)
    for name, (python, r) in CALLS.items()
    for label, size, ratio in (("small", SMALL, 1), ("large", LARGE, 2))
]
