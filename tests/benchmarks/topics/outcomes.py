"""Ordered and unordered classes, discriminant analysis, and counts with many zeros."""

import numpy as np
import pandas as pd
from scipy.special import expit

from tests.benchmarks.workload import Python, R, Rlike, Workload, regression_frame

LIBRARIES = "suppressMessages({library(MASS); library(nnet); library(pscl)})"
STATSMODELS = "import statsmodels.api as sm; y, x = d.y, sm.add_constant(d.drop(columns='y'))"
CLASSES, TALL, QUICK = (100_000, 10), (200_000, 10), (600, 3)


def ordered(rng, rows, predictors):
    d = regression_frame(rng, rows, predictors)["d"]
    latent = d.iloc[:, 1:] @ rng.normal(0, 0.4, predictors) + rng.logistic(size=rows)
    return {"d": d.assign(y=pd.qcut(latent, [0, 0.1, 0.3, 0.6, 0.85, 1], labels=False).astype(float))}


def nominal(rng, rows, predictors):
    d = regression_frame(rng, rows, predictors)["d"]
    utility = d.iloc[:, 1:].to_numpy() @ rng.normal(0, 0.3, (predictors, 5)) + rng.gumbel(size=(rows, 5))
    return {"d": d.assign(y=(utility + np.linspace(0, 1, 5)).argmax(axis=1).astype(float))}


def many_zeros(rng, rows, predictors):
    d = regression_frame(rng, rows, predictors)["d"]
    counts = rng.negative_binomial(2, 2 / (2 + np.exp(1 + 0.3 * d.x1 - 0.2 * d.x2)))
    return {"d": d.assign(y=counts * (rng.random(rows) > expit(d.x3 - 1)).astype(float))}


def with_covariance(name, make, size, ours, theirs, ratio, answer="coef({})", peers=None):
    """R's optimizers stop short, which the tolerance allows for."""
    in_r = R(f"{{fit <- {theirs}; list(vcov(fit), fit)}}", answer.format("result[[2]]"), LIBRARIES)
    rlike = Rlike(f"vcov(fit := {ours}), fit", answer.format("result[1]"))
    return Workload(name, make, size, QUICK, rlike, {"R": in_r, **(peers or {})}, ratio=ratio, tolerance=2e-3)


def discriminant(name):
    return Workload(
        f"{name}, with its posterior",
        nominal,
        TALL,
        QUICK,
        Rlike(f"predict({name}('factor(y) ~ .', data=d)).posterior"),
        {"R": R(f"predict({name}(factor(y) ~ ., data = d), d)$posterior", setup=LIBRARIES)},
        ratio=2,
    )


WORKLOADS = [
    with_covariance(
        "polr", ordered, CLASSES, "polr('factor(y) ~ .', data=d)", "polr(factor(y) ~ ., d, Hess = TRUE)", 10
    ),
    with_covariance(
        "multinom",
        nominal,
        CLASSES,
        "multinom('y ~ .', data=d)",
        "multinom(y ~ ., d, trace = FALSE, Hess = TRUE, reltol = 1e-10)",
        2,
        peers={
            "statsmodels": Python(
                "(fit := sm.MNLogit(y, x).fit(disp=0)).cov_params(), fit", "result[1].params.T", STATSMODELS
            )
        },
    ),
    *map(discriminant, ("lda", "qda")),
    *(
        with_covariance(
            f"{name}, negative binomial",
            many_zeros,
            (50_000, 10),
            f"{name}('y ~ .', data=d, dist='negbin')",
            f'{name}(y ~ ., d, dist = "negbin")',
            2,
        )
        for name in ("zeroinfl", "hurdle")
    ),
]
