"""Subset selection against leaps: exact and stepwise searches, on simulated and on collinear real data."""

from functools import partial
from itertools import combinations

import numpy as np

import rlike
from tests.benchmarks.workload import R, Rlike, Workload, regression, regression_frame

SEEDS, QUICK = (1, 2, 3, 4, 5), (200, 12)
# Enough columns for the bounded trees, so that warming up compiles them.
QUICK_BOUNDED = (200, 25)


def with_products(name, response, rng, rows, predictors):
    """A data set's numeric columns and then their products in pairs, up to `predictors` columns."""
    frame = rlike.data(name).dropna().select_dtypes("number").astype(float).head(rows)
    y = frame.pop(response).to_numpy()
    columns = list(frame.to_numpy().T)
    columns += [first * second for first, second in combinations(columns, 2)]
    return {"x": np.column_stack(columns[:predictors]), "y": y}


def with_a_sum(rng, rows, predictors):
    data = regression(rng, rows, predictors - 1)
    return data | {"x": np.column_stack([data["x"], data["x"][:, 3] + data["x"][:, 17]])}


def search(name, size, quick, method="exhaustive", make=regression, **target):
    """leaps runs only where the target is a ratio."""
    ours = Rlike(f"regsubsets(x, y, nvmax=None, method='{method}')", "summary(result).rss")
    call = f"regsubsets(x, y, nvmax = ncol(x), method = '{method}', really.big = TRUE)"
    peers = {"leaps": R(call, "summary(result)$rss", "library(leaps)")} if "ratio" in target else {}
    return Workload(f"regsubsets, {name}", make, size, quick, ours, peers, **target)


def real(name, response, rows):
    make = partial(with_products, name, response)
    return search(f"{name} with products", (rows, 32), (rows, 25), make=make, ratio=2)


def with_folds(rng, rows, predictors):
    return regression(rng, rows, predictors) | {"folds": np.arange(rows) % 10 + 1}


FORMULA = Rlike("regsubsets('y ~ .', data=d, nvmax=20)", "summary(result).rss")
FORMULA_PEERS = {
    "leaps": R("regsubsets(y ~ ., data = d, nvmax = 20)", "summary(result)$rss", "library(leaps)")
}

CV = Rlike("cv_regsubsets(x, y, foldid=folds, nvmax=None)", "result.cvm.iloc[1:]")
CV_LOOP = """rowSums(sapply(1:10, function(k) {
  fit <- regsubsets(x[folds != k, ], y[folds != k], nvmax = ncol(x))
  held <- x[folds == k, ]
  sapply(coef(fit, seq_len(ncol(x))), function(b)
    sum((y[folds == k] - b[1] - held[, names(b)[-1], drop = FALSE] %*% b[-1])^2))
})) / length(y)"""
CV_PEERS = {"leaps": R(CV_LOOP, setup="library(leaps); colnames(x) <- paste0('x', seq_len(ncol(x)))")}

WORKLOADS = [
    search("20 columns", (300, 20), QUICK, ratio=3, seeds=SEEDS),
    Workload(
        "regsubsets, 20 columns, formula",
        regression_frame,
        (300, 20),
        QUICK,
        FORMULA,
        FORMULA_PEERS,
        ratio=3,
        seeds=SEEDS,
    ),
    search("30 columns", (1000, 30), QUICK_BOUNDED, ratio=100, seeds=SEEDS),
    search("38 columns", (1000, 38), QUICK_BOUNDED, ratio=1000, seeds=SEEDS),
    search("60 columns", (1000, 60), QUICK_BOUNDED, seconds=1, seeds=SEEDS),
    search("80 columns", (1000, 80), QUICK_BOUNDED, seconds=20, seeds=SEEDS),
    Workload(
        "regsubsets, one column a sum",
        with_a_sum,
        (500, 49),
        QUICK_BOUNDED,
        Rlike(
            "regsubsets(x, y, nvmax=None)",
            "summary(result).rss",
            "import warnings; warnings.simplefilter('ignore')",
        ),
        {},
        seconds=0.4,
        seeds=SEEDS,
    ),
    search("tall", (1_000_000, 20), QUICK, ratio=12, vectors=6, seeds=SEEDS),
    search("backward", (5000, 500), QUICK, "backward", ratio=10, seeds=SEEDS),
    search("forward", (5000, 500), QUICK, "forward", ratio=2),
    real("diabetes", "y", 442),
    real("Boston", "medv", 506),
    real("Hitters", "Salary", 263),
    Workload("cv_regsubsets, small", with_folds, (263, 19), QUICK, CV, CV_PEERS, ratio=1),
    Workload("cv_regsubsets, tall", with_folds, (100_000, 20), QUICK, CV, CV_PEERS, ratio=2),
]
