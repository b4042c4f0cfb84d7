"""Quantile regression."""

from tests.benchmarks.topics.sandwiches import heavy_tails
from tests.benchmarks.workload import R, Rlike, Workload

LIBRARY = "suppressMessages(library(quantreg))"


def timed(name, size, ours, theirs, tolerance=1e-4):
    return Workload(
        name,
        heavy_tails,
        size,
        (400, 3),
        Rlike(ours),
        {"R": R(theirs, setup=LIBRARY)},
        ratio=2,
        tolerance=tolerance,
    )


WORKLOADS = [
    timed(
        "rq, the median's coefficients",
        (200_000, 10),
        "coef(rq('y ~ .', data=d))",
        "coef(rq(y ~ ., data = d, method = 'pfn'))",
    ),
    timed(
        "rq at 0.9, with its standard errors",
        (100_000, 10),
        "coef(summary(rq('y ~ .', 0.9, d), se='nid')).iloc[:, 1]",
        "coef(summary(rq(y ~ ., 0.9, d, method = 'fn'), se = 'nid'))[, 2]",
        1e-3,
    ),
]
