"""lm on a Dask DataFrame of up to 100 million rows, beside Dask summing the same columns.

python -m tests.benchmarks.scale [MILLIONS ...]
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.workload import regression_frame

PARTITION_ROWS, PREDICTORS, FILES = 1_000_000, 10, 10


def write_files(folder):
    for number in range(FILES):
        frame = regression_frame(np.random.default_rng(number), PARTITION_ROWS, PREDICTORS)["d"]
        frame.to_parquet(folder / f"{number}.parquet", compression=None, use_dictionary=False, index=False)


def measure(folder, millions, job):
    """Seconds and peak resident megabytes, in a process of its own. Each file is read many times over."""
    import dask.dataframe as dd

    from rlike import lm, summary

    jobs = {
        "sum": lambda frame: frame.sum().compute(),
        "table": lambda frame: summary(lm("y ~ .", data=frame)).coefficients,
        "printout": lambda frame: str(summary(lm("y ~ .", data=frame))),
    }
    paths = [folder / f"{number % FILES}.parquet" for number in range(millions)]
    jobs[job](dd.from_map(pd.read_parquet, paths[:2]))
    frame = dd.from_map(pd.read_parquet, paths)
    start = time.perf_counter()
    jobs[job](frame)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def in_new_process(function, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def main():
    print("| Million rows | Dask's sum, s | lm's table, s | Ratio | Printed summary, s | Peak memory, MB |")
    print("| --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        in_new_process(write_files, Path(folder))
        for millions in map(int, sys.argv[1:] or [10, 30, 100]):
            total, table, printout = (
                in_new_process(measure, Path(folder), millions, job) for job in ("sum", "table", "printout")
            )
            cells = f"{total[0]:.2f} | {table[0]:.2f} | {table[0] / total[0]:.2f} | {printout[0]:.2f}"
            print(f"| {millions} | {cells} | {max(table[1], printout[1]):.0f} |", flush=True)


if __name__ == "__main__":
    main()
