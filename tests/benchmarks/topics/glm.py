"""Generalized linear models: the coefficient table, and the verbs that refit."""

import numpy as np

from tests.benchmarks.workload import Python, R, Rlike, Workload, regression_frame


def two_classes(rng, rows, predictors):
    frame = regression_frame(rng, rows, predictors)["d"]
    frame["y"] = (frame["y"] > 0).astype(np.int64)
    return {"d": frame}


FIT, R_FIT = "glm('y ~ .', binomial, d)", "glm(y ~ ., binomial, d)"
ARRAYS = "x, y = d.drop(columns='y').to_numpy(), d['y'].to_numpy()"
TABLE = Rlike(f"summary({FIT}).coefficients", "result['Estimate']")
TABLE_PEERS = {
    "R": R(f"coef(summary({R_FIT}))", "result[, 1]"),
    "glum": Python(
        "(fit := GeneralizedLinearRegressor(family='binomial', alpha=0).fit(x, y)),"
        " fit.std_errors(x, y, robust=False, dispersion=1)",
        "np.append(result[0].intercept_, result[0].coef_)",
        f"from glum import GeneralizedLinearRegressor; {ARRAYS}",
        # At its default it stops sooner than R does.
        tolerance=1e-2,
    ),
    "statsmodels": Python(
        "(fit := GLM(y, add_constant(x), family=families.Binomial()).fit()).params, fit.bse, fit.pvalues",
        "result[0]",
        f"from statsmodels.api import GLM, add_constant, families; {ARRAYS}",
        tolerance=1e-6,
    ),
}


def verb(name, size, run, answer, r_run, r_answer):
    peers = {"R": R(r_run, r_answer, f"fit <- {R_FIT}")}
    ours = Rlike(run, answer, f"fit = {FIT}")
    return Workload(f"logistic {name}", two_classes, size, (300, 4), ours, peers, ratio=2, tolerance=1e-6)


WORKLOADS = [
    Workload(
        "logistic glm table", two_classes, (500_000, 20), (500, 5), TABLE, TABLE_PEERS, ratio=2, vectors=6
    ),
    Workload("logistic glm table, small", two_classes, (120, 5), (120, 5), TABLE, TABLE_PEERS, ratio=1),
    verb("drop1", (50_000, 15), "drop1(fit)", "result['AIC']", "drop1(fit)", "result$AIC"),
    verb("confint", (10_000, 10), "confint(fit)", "result", "suppressMessages(confint(fit))", "result"),
]
