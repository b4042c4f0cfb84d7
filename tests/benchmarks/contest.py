"""Runs a workload's contenders one after another, each in a new process, on the same data."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from tests.benchmarks import exchange
from tests.benchmarks.workload import R, Rlike

HERE = Path(__file__).parent
RSCRIPT = os.environ.get("RSCRIPT", "Rscript")
MISSING_STATUS = 3
MOST_RUNS = 500


@dataclass(frozen=True)
class Timing:
    answer: np.ndarray
    seconds: float
    peak_bytes: int | None = None


def _command(code):
    if isinstance(code, R):
        return [RSCRIPT, HERE / "timer.R"]
    python = sys.executable if isinstance(code, Rlike) else os.environ.get(code.interpreter, sys.executable)
    return [python, "-m", "tests.benchmarks.timer"]


def _time(codes, folder, limits):
    """For each of one contender's codes, a Timing or the word "missing" or "failed"."""
    command, is_rlike = _command(codes[0]), isinstance(codes[0], Rlike)
    if not shutil.which(command[0]):
        return ["missing"] * len(codes)
    job = limits | {"codes": list(map(asdict, codes)), "is_rlike": is_rlike, "missing_status": MISSING_STATUS}
    (folder / "job.json").write_text(json.dumps(job))
    process = subprocess.run([*command, folder], cwd=HERE.parents[1], capture_output=True, text=True)
    if process.returncode:
        print(process.stderr[-4000:], file=sys.stderr)
    lack = "missing" if process.returncode == MISSING_STATUS and not is_rlike else "failed"
    return [_take_timing(folder, number) or lack for number in range(1, len(codes) + 1)]


def _take_timing(folder, number):
    path = folder / f"timing{number}.json"
    if not path.exists():
        return None
    figures = json.loads(path.read_text())
    path.unlink()
    return Timing(np.fromfile(folder / f"answer{number}.bin"), **figures)


def contest(workloads, size, seed, budget, most_runs=MOST_RUNS, frames="pandas"):
    """For each of some workloads with the same data, each contender's outcome by name, rlike's first."""
    first = workloads[0]
    entries = [{"rlike": workload.rlike, **workload.peers} for workload in workloads]
    outcomes = [{} for _ in workloads]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        exchange.write(first.make(np.random.default_rng(seed), *first.quick), folder / "warm")
        exchange.write(first.make(np.random.default_rng(seed), *size), folder / "data")
        for contender in dict.fromkeys(chain.from_iterable(entries)):
            places = [at for at, entry in enumerate(entries) if contender in entry]
            codes = [entries[at][contender] for at in places]
            timings = _time(codes, folder, {"budget": budget, "most_runs": most_runs, "frames": frames})
            for at, timing in zip(places, timings, strict=True):
                outcomes[at][contender] = timing
    return outcomes
