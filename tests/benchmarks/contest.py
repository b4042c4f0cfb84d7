"""Runs a workload's contenders one after another, each in a new process, on the same data."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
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


def _time(code, folder, limits):
    """A Timing, or the word "missing" or "failed"."""
    command, is_rlike = _command(code), isinstance(code, Rlike)
    if not shutil.which(command[0]):
        return "missing"
    preamble = "from rlike import *" if is_rlike else ""
    job = asdict(code) | limits | {"preamble": preamble, "memory": is_rlike, "missing_status": MISSING_STATUS}
    (folder / "job.json").write_text(json.dumps(job))
    process = subprocess.run([*command, folder], cwd=HERE.parents[1], capture_output=True, text=True)
    if process.returncode:
        print(f"{code.run}\n{process.stderr[-2000:]}", file=sys.stderr)
        return "missing" if process.returncode == MISSING_STATUS and not is_rlike else "failed"
    return Timing(np.fromfile(folder / "answer.bin"), **json.loads((folder / "timing.json").read_text()))


def contest(workload, size, seed, budget, most_runs=MOST_RUNS):
    """Each contender's outcome by name, rlike's first."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        exchange.write(workload.make(np.random.default_rng(seed), *workload.quick), folder / "warm")
        exchange.write(workload.make(np.random.default_rng(seed), *size), folder / "data")
        contenders = {"rlike": workload.rlike, **workload.peers}
        limits = {"budget": budget, "most_runs": most_runs}
        return {name: _time(code, folder, limits) for name, code in contenders.items()}
