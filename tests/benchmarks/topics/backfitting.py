"""The gam package's additive models."""

from tests.benchmarks.topics.curves import QUICK, wave
from tests.benchmarks.workload import R, Rlike, Workload

LIBRARY = "suppressMessages(library(gam))"


def backfitting(name, formula, family, rows):
    ours = Rlike(f"gam('{formula}', {family}, d)", "[deviance(result), df_residual(result)]")
    theirs = R(f"gam({formula}, {family}, d)", "c(deviance(result), df.residual(result))", LIBRARY)
    return Workload(name, wave, (rows,), QUICK, ours, {"R": theirs}, ratio=2, tolerance=2e-3)


WORKLOADS = [
    backfitting("two splines", "y ~ s(x, 5) + s(z, 4)", "gaussian", 100_000),
    backfitting("two splines, binary", "I(y > 0) ~ s(x, 5) + s(z, 4)", "binomial", 50_000),
    backfitting("a spline and a local line", "y ~ s(x, 5) + lo(z)", "gaussian", 10_000),
]
