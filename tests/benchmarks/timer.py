"""Times one Python contender, in a process of its own. The twin of timer.R."""

import json
import sys
import time
import traceback
import tracemalloc
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks import exchange


def _polars(frame):
    import polars as pl

    factors = frame.select_dtypes("category")
    return pl.from_pandas(frame).cast(
        {name: pl.Enum(list(one.cat.categories)) for name, one in factors.items()}
    )


def _arrow(frame):
    import pyarrow as pa

    return pa.Table.from_pandas(frame, preserve_index=False)


def _with_text(frame):
    """As a CSV file is read, with text for factors, and with labels out of order, as after a sort."""
    texts = frame.astype(dict.fromkeys(frame.select_dtypes("category"), str))
    return texts.set_axis(np.random.default_rng(0).permutation(len(frame)))


FRAMES = {
    "pandas": lambda frame: frame,
    "text": _with_text,
    "polars": _polars,
    "arrow": _arrow,
    "dict": lambda frame: {name: column.array for name, column in frame.items()},
}


def prepare(job, stem):
    """A function that gives the namespace after a setup. Codes with the same setup share it."""
    data, convert = exchange.read(stem), FRAMES[job["frames"] if job["is_rlike"] else "pandas"]
    data = {name: convert(one) if isinstance(one, pd.DataFrame) else one for name, one in data.items()}

    @cache
    def after(setup):
        namespace = {"np": np, "pd": pd}
        exec("from rlike import *" if job["is_rlike"] else "", namespace)
        namespace.update(data)
        exec(setup, namespace)
        return namespace

    return after


def timer(code, namespace):
    """A function that makes one run, leaves its `result` in the namespace and gives its seconds."""
    run, reset = eval(f"lambda: ({code['run']})", namespace), compile(code["reset"], "reset", "exec")

    def once():
        namespace["result"] = None
        exec(reset, namespace)
        start = time.perf_counter()
        result = run()
        seconds = time.perf_counter() - start
        namespace["result"] = result
        return seconds

    return once


def peak_bytes(run):
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def measure(job, code, warm, namespace):
    timer(code, warm)()
    once, times = timer(code, namespace), []
    if job["is_rlike"]:
        # rlike's larger problems use kernels that small data does not compile.
        once()
    while len(times) < job["most_runs"] and sum(times) < job["budget"] * (2 if len(times) == 1 else 1):
        times.append(once())
    answer = np.asarray(eval(code["answer"], namespace), dtype=float).ravel("F")
    return answer, {"seconds": min(times), "peak_bytes": peak_bytes(once) if job["is_rlike"] else None}


def main(folder):
    job, status = json.loads((folder / "job.json").read_text()), 0
    warm, full = prepare(job, folder / "warm"), prepare(job, folder / "data")
    for number, code in enumerate(job["codes"], 1):
        try:
            answer, figures = measure(job, code, warm(code["setup"]), full(code["setup"]))
        except Exception as error:
            print(code["run"], traceback.format_exc(-2), sep="\n", file=sys.stderr)
            status = job["missing_status"] if isinstance(error, ModuleNotFoundError) else 1
            continue
        answer.tofile(folder / f"answer{number}.bin")
        (folder / f"timing{number}.json").write_text(json.dumps(figures))
    return status


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
