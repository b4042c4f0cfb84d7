"""Fits with a factor of very many levels."""

import numpy as np
import pandas as pd

from tests.benchmarks.topics.glmnet import LIBRARY
from tests.benchmarks.workload import R, Rlike, Workload


def with_levels(rng, rows, levels):
    codes, x = rng.permutation(np.arange(rows) % levels), rng.standard_normal(rows)
    y = x + rng.standard_normal(levels)[codes] + rng.standard_normal(rows)
    g = pd.Categorical.from_codes(codes, [f"level{at:05}" for at in range(levels)])
    return {"d": pd.DataFrame({"y": y, "x": x, "g": g, "k": rng.poisson(np.exp(1.5 + y / 4)) * 1.0})}


def table(name, size, ours, theirs, ratio):
    rlike, peer = Rlike(f"summary({ours}).coefficients"), R(f"coef(summary({theirs}))")
    return Workload(
        f"{name} table, many levels", with_levels, size, (1_500, 210), rlike, {"R": peer}, ratio=ratio
    )


PATH = Rlike("glmnet('y ~ x + g', data=d)", "result.dev_ratio[:40]")
R_SPARSE = f"{LIBRARY}; x <- Matrix::sparse.model.matrix(y ~ x + g, d)[, -1]"
PATH_PEERS = {"R": R("glmnet(x, d$y)", "result$dev.ratio[1:40]", R_SPARSE)}

WORKLOADS = [
    table("lm", (20_000, 1_500), "lm('y ~ x + g', data=d)", "lm(y ~ x + g, d)", 50),
    table("glm", (10_000, 1_000), "glm('k ~ x + g', 'poisson', data=d)", "glm(k ~ x + g, poisson, d)", 2),
    Workload(
        "glmnet path, many levels",
        with_levels,
        (50_000, 3_000),
        (3_000, 600),
        PATH,
        PATH_PEERS,
        ratio=2,
        tolerance=1e-3,
    ),
]
