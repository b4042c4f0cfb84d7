"""lmer on a Dask DataFrame with 50,000 groups, whose partitions are made as they are needed.

python -m tests.benchmarks.scale_mixed [MILLIONS]
"""

import resource
import sys
import time

import dask.dataframe as dd
import numpy as np

from rlike import lmer, summary
from tests.benchmarks.workload import regression_frame

PARTITION_ROWS, GROUPS = 1_000_000, 50_000
EFFECTS = np.random.default_rng(0).standard_normal((2, GROUPS))


def partition(number):
    rng = np.random.default_rng(number + 1)
    d, g = regression_frame(rng, PARTITION_ROWS, 5)["d"], rng.integers(GROUPS, size=PARTITION_ROWS)
    return d.assign(y=d.x1 + EFFECTS[0, g] + 0.5 * EFFECTS[1, g] * d.x1 + rng.standard_normal(len(g)), g=g)


if __name__ == "__main__":
    frame, start = dd.from_map(partition, range(int((sys.argv[1:] or [30])[0]))), time.perf_counter()
    fit = lmer("y ~ x1 + x2 + x3 + x4 + x5 + (x1 | g)", data=frame)
    print(summary(fit).coefficients, fit.VarCorr(), sep="\n")
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{time.perf_counter() - start:.1f} s, {time.process_time():.1f} s of CPU, {megabytes:.0f} MB")
