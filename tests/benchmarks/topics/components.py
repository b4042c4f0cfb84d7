"""Principal components, partial least squares and nearest neighbours."""

from tests.benchmarks.workload import Python, R, Rlike, Workload, regression, regression_frame


def validated(name, function, size, ncomp, ratio, scale=False):
    options = f"data=d, ncomp={ncomp}, validation='CV', scale="
    ours = Rlike(f"set_seed(1) or {function}('y ~ .', {options}{scale})", "RMSEP(result).val")
    theirs = R(
        f"{{set.seed(1); {function}(y ~ ., {options}{str(scale).upper()})}}",
        "drop(RMSEP(result)$val)",
        "library(pls)",
    )
    return Workload(
        f"{function}, {name}", regression_frame, size, (120, 25), ours, {"R": theirs}, ratio=ratio
    )


def principal(name, size, ratio=2):
    ours = Rlike("prcomp(x, scale=True).x", "abs(result.iloc[:, :5])")
    theirs = R("prcomp(x, scale. = TRUE)$x", "abs(result[, 1:5])")
    return Workload(name, regression, size, (50, 8), ours, {"R": theirs}, ratio=ratio)


def with_queries(rng, rows, predictors, queries):
    return regression(rng, rows, predictors) | {"new": regression(rng, queries, predictors)["x"]}


def neighbours(name, size, algorithm, with_python):
    peers = {"R": R(f"knn.reg(x, new, y, k = 9, algorithm = '{algorithm}')", "result$pred", "library(FNN)")}
    if with_python:
        peers["scikit-learn"] = Python(
            "KNeighborsRegressor(9).fit(x, y).predict(new)",
            setup="from sklearn.neighbors import KNeighborsRegressor",
        )
    ours = Rlike("knn_reg(x, new, y, k=9)", "result.pred")
    return Workload(name, with_queries, size, (300, size[1], 50), ours, peers, ratio=2)


WORKLOADS = [
    *(validated("20 components, 10 folds", name, (10_000, 200), 20, 20) for name in ("plsr", "pcr")),
    *(validated("wide and scaled", name, (200, 2_000), 10, 2, scale=True) for name in ("plsr", "pcr")),
    *(validated("small", name, (263, 19), 19, 1, scale=True) for name in ("plsr", "pcr")),
    principal("prcomp with its scores", (200_000, 50)),
    principal("prcomp, wide", (500, 10_000)),
    principal("prcomp, small", (50, 8), ratio=1),
    neighbours("knn_reg, k = 9, 20,000 queries", (80_000, 5, 20_000), "kd_tree", with_python=True),
    neighbours("knn_reg in 50 dimensions", (20_000, 50, 2_000), "brute", with_python=False),
]
