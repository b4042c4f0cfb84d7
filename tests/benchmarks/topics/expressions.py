"""Correlations, scaling, bases and factors."""

import numpy as np

from tests.benchmarks.workload import R, Rlike, Workload, regression, regression_frame


def with_gaps(rng, rows, predictors):
    x = regression(rng, rows, predictors)["x"]
    return {"x": np.where(rng.random(x.shape) < 0.05, np.nan, x)}


def column(rng, rows):
    return {"x": rng.standard_normal(rows), "k": rng.integers(20, size=rows).astype(float)}


def against_r(name, make, size, call, answers=("result", "result"), ratio=2):
    quick = (100, *size[1:])
    peers = {"R": R(call, answers[1], "library(splines)")}
    return Workload(name, make, size, quick, Rlike(call, answers[0]), peers, ratio=ratio)


TALL, LONG = (200_000, 50), (1_000_000,)
CODES = ("result.codes + 1", "as.integer(result)")

WORKLOADS = [
    against_r("cor, small", regression_frame, (100, 10), "cor(d)", ratio=1),
    against_r("cor, tall", regression_frame, TALL, "cor(d)"),
    against_r("cor, pairwise", with_gaps, TALL, "cor(x, use='pairwise')"),
    against_r("cor, Spearman", regression_frame, TALL, "cor(d, method='spearman')"),
    against_r("cor, Kendall", regression_frame, (3_000, 5), "cor(d, method='kendall')"),
    against_r("scale", regression_frame, TALL, "scale(d)"),
    against_r("poly", column, LONG, "poly(x, 4)"),
    against_r("ns", column, LONG, "ns(x, 6)"),
    against_r("bs", column, LONG, "bs(x, 6)"),
    against_r("cut", column, LONG, "cut(x, 10)", answers=CODES),
    against_r("factor", column, LONG, "factor(k)", answers=CODES),
]
