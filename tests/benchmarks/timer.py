"""Times one Python contender, in a process of its own. The twin of timer.R."""

import json
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks import exchange


def prepare(job, stem):
    namespace = {"np": np, "pd": pd}
    exec(job["preamble"], namespace)
    namespace.update(exchange.read(stem))
    exec(job["setup"], namespace)
    return eval(f"lambda: ({job['run']})", namespace), namespace


def peak_bytes(run):
    tracemalloc.start()
    run()
    return tracemalloc.get_traced_memory()[1]


def measure(job, folder):
    prepare(job, folder / "warm")[0]()
    run, namespace = prepare(job, folder / "data")
    times = []
    if job["memory"]:
        # rlike's larger problems use kernels that small data does not compile.
        run()
    while len(times) < job["most_runs"] and sum(times) < job["budget"] * (2 if len(times) == 1 else 1):
        namespace["result"] = None
        start = time.perf_counter()
        namespace["result"] = run()
        times.append(time.perf_counter() - start)
    np.asarray(eval(job["answer"], namespace), dtype=float).ravel("F").tofile(folder / "answer.bin")
    return {"seconds": min(times), "peak_bytes": peak_bytes(run) if job["memory"] else None}


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    job = json.loads((folder / "job.json").read_text())
    try:
        (folder / "timing.json").write_text(json.dumps(measure(job, folder)))
    except ModuleNotFoundError as error:
        print(error, file=sys.stderr)
        sys.exit(job["missing_status"])
