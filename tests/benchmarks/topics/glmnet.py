"""Elastic-net paths and their cross-validation.

The answer is the share of deviance explained, or the cross-validated error, at the first 40 penalties: every
contender reaches those before it stops early. R's default threshold leaves about 1e-4 open.

To give glmnet's answers from the same data, the Python peers standardize x within their time, and adelie is
given glmnet's rule for stopping early.
"""

import numpy as np

from tests.benchmarks.workload import Python, R, Rlike, Workload, regression


def gaussian(rng, rows, predictors):
    folds = rng.permutation(np.arange(rows) % 10 + 1.0)
    return regression(rng, rows, predictors) | {"folds": folds, "ratio": 0.01 if rows < predictors else 1e-4}


def by_row(rng, rows, predictors):
    """`gaussian` stores x by column, as R and pandas do, and this by row, as NumPy does."""
    data = gaussian(rng, rows, predictors)
    return data | {"x": np.ascontiguousarray(data["x"])}


def logistic(rng, rows, predictors):
    data = gaussian(rng, rows, predictors)
    return data | {"y": (data["y"] > 0).astype(float)}


def five_classes(rng, rows, predictors):
    data = gaussian(rng, rows, predictors)
    return data | {"y": (data["x"][:, :5] + rng.gumbel(size=(rows, 5))).argmax(axis=1).astype(float)}


def sparse(rng, rows, predictors):
    """The entries of a matrix with ten in each row, on average, for each contender to assemble."""
    row, column = np.divmod(rng.choice(rows * predictors, 10 * rows, replace=False), predictors)
    value = rng.standard_normal(len(row))
    slopes = np.append(rng.standard_normal(20), np.zeros(predictors - 20))
    signal = np.bincount(row, value * slopes[column], rows)
    y = signal + signal.std() * rng.standard_normal(rows)
    return {"row": row * 1.0, "column": column * 1.0, "value": value, "y": y}


SCALED = "(x - x.mean(axis=0)) / x.std(axis=0)"
LIBRARY = "suppressMessages(library(glmnet))"
ADELIE = "import adelie; x = np.asfortranarray(x)"


def path(family):
    options = "min_ratio=ratio, adev_tol=0.999, ddev_tol=1e-5, progress_bar=False"
    adelie = f"adelie.grpnet({SCALED}, adelie.glm.{family}(y), {options})"
    peers = {
        "R": R(f"glmnet(x, y, '{family}')", "result$dev.ratio[1:40]", LIBRARY),
        "adelie": Python(adelie, "result.devs[:40]", ADELIE, 1e-2, interpreter="ADELIE_PYTHON"),
    }
    if family == "gaussian":
        explained = f"1 - (y[:, None] - {SCALED} @ result[1][:, :40]).var(axis=0) / y.var()"
        setup = "from sklearn.linear_model import lasso_path"
        peers["scikit-learn"] = Python(
            f"lasso_path({SCALED}, y - y.mean(), eps=ratio)", explained, setup, 1e-2
        )
    return Rlike(f"glmnet(x, y, '{family}')", "result.dev_ratio[:40]"), peers


CV = Rlike("cv_glmnet(x, y, foldid=folds)", "result.cvm[:40]")
CV_PEERS = {
    "R": R("cv.glmnet(x, y, foldid = folds)", "result$cvm[1:40]", LIBRARY),
    "scikit-learn": Python(
        f"LassoCV(eps=ratio, cv=PredefinedSplit(folds)).fit({SCALED}, y)",
        "result.mse_path_.mean(axis=1)[:40]",
        "from sklearn.linear_model import LassoCV; from sklearn.model_selection import PredefinedSplit",
        # It uses one sequence for all folds, and does not scale each of them again.
        5e-2,
    ),
}

ASSEMBLE = "from scipy.sparse import csc_array; x = csc_array((value, (row.astype(int), column.astype(int))))"
SPARSE = Rlike("glmnet(x, y)", "result.dev_ratio[:40]", ASSEMBLE)
R_ASSEMBLE = f"{LIBRARY}; x <- Matrix::sparseMatrix(row + 1, column + 1, x = value)"
SPARSE_PEERS = {"R": R("glmnet(x, y)", "result$dev.ratio[1:40]", R_ASSEMBLE)}

SMALL, TALL, WIDE, QUICK_WIDE = (263, 19), (100_000, 100), (500, 10_000), (100, 600)
SEEDS = (1, 2, 3)
LASSO, LOGISTIC = path("gaussian"), path("binomial")

WORKLOADS = [
    Workload("glmnet path, small", gaussian, SMALL, SMALL, *LASSO, ratio=2),
    Workload("glmnet path, tall", gaussian, TALL, SMALL, *LASSO, ratio=3, vectors=10, seeds=SEEDS),
    Workload("glmnet path, tall, row-major", by_row, TALL, SMALL, *LASSO, ratio=3, vectors=10, seeds=(4,)),
    Workload("glmnet path, wide", gaussian, WIDE, QUICK_WIDE, *LASSO, ratio=2, tolerance=1e-3, seeds=SEEDS),
    Workload(
        "glmnet path, wide, row-major", by_row, WIDE, QUICK_WIDE, *LASSO, ratio=2, tolerance=1e-3, seeds=(4,)
    ),
    Workload("cv_glmnet, small", gaussian, SMALL, SMALL, CV, CV_PEERS, ratio=10),
    Workload("cv_glmnet, tall", gaussian, TALL, SMALL, CV, CV_PEERS, ratio=15),
    Workload("cv_glmnet, wide", gaussian, WIDE, QUICK_WIDE, CV, CV_PEERS, ratio=4, tolerance=3e-3),
    Workload("logistic glmnet path", logistic, (20_000, 100), SMALL, *LOGISTIC, ratio=2, tolerance=1e-3),
    Workload("logistic glmnet path, small", logistic, SMALL, SMALL, *LOGISTIC, ratio=2, tolerance=1e-3),
    Workload(
        "multinomial glmnet path",
        five_classes,
        (500, 2_000),
        (200, 50),
        Rlike("glmnet(x, y, 'multinomial')", "result.dev_ratio[:40]"),
        {"R": R("glmnet(x, y, 'multinomial')", "result$dev.ratio[1:40]", LIBRARY)},
        ratio=2,
        tolerance=1e-3,
    ),
    Workload(
        "glmnet path, sparse",
        sparse,
        (100_000, 10_000),
        (3_000, 600),
        SPARSE,
        SPARSE_PEERS,
        ratio=2,
        seeds=SEEDS,
        tolerance=1e-3,
    ),
]
