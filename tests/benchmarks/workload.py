"""What a topic module declares: `WORKLOADS`, a list of Workload."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Code:
    """One contender. Its code sees the workload's data under their names.

    `setup` runs untimed, and so does Python's `reset`, before each run. `run` is the timed expression.
    `answer` is an untimed expression of its `result`: the numbers on which the contenders must agree, a
    matrix being read by column.
    """

    run: str
    answer: str = "result"
    setup: str = ""
    tolerance: float | None = None  # for a peer that converges less tightly than the workload asks
    reset: str = ""


@dataclass(frozen=True)
class R(Code):
    pass


@dataclass(frozen=True)
class Python(Code):
    """Has `np` and `pd`. `interpreter` is the environment variable that may name another Python for it."""

    interpreter: str = "PEERS_PYTHON"


@dataclass(frozen=True)
class Rlike(Code):
    """Has `np`, `pd` and every public name of rlike."""


@dataclass(frozen=True)
class Workload:
    """`make(rng, *size)` gives the data by name: data frames, vectors, matrices, numbers and strings.

    `quick` is a small size, used to warm each contender up and for --quick. Each seed gets its own row.
    Neighbours in a list that are `batched` and have the same data share one process for each contender.
    """

    name: str
    make: Callable[..., Mapping[str, object]]
    size: tuple[int, ...]
    quick: tuple[int, ...]
    rlike: Rlike
    peers: Mapping[str, Code] = field(default_factory=dict)
    ratio: float | None = None  # target: this many times as fast as the fastest peer
    seconds: float | None = None  # target: at most this long
    margin: float | None = None  # target: at most this many seconds slower than the fastest peer
    vectors: float | None = None  # target: peak memory of at most this many vectors of size[0] doubles
    seeds: tuple[int, ...] = (1,)
    tolerance: float = 1e-8  # on the largest difference, relative to the largest answer
    batched: bool = False


def regression(rng, rows, predictors):
    """`x` and `y`: AR(0.5) predictors, up to 20 of them with signal, and R² near 0.5."""
    x = rng.standard_normal((predictors, rows)).T
    for column in range(1, predictors):
        x[:, column] = 0.5 * x[:, column - 1] + np.sqrt(0.75) * x[:, column]
    active = rng.choice(predictors, min(predictors, 20), replace=False)
    signal = x[:, active] @ rng.standard_normal(len(active))
    return {"x": x, "y": signal + signal.std() * rng.standard_normal(rows)}


def regression_frame(rng, rows, predictors):
    """The same as a data frame `d` with columns y, x1, x2 and so on."""
    arrays = regression(rng, rows, predictors)
    frame = pd.DataFrame(arrays["x"], columns=[f"x{number}" for number in range(1, predictors + 1)])
    frame.insert(0, "y", arrays["y"])
    return {"d": frame}
