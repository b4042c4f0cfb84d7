"""The rows of each resample, drawn in the order of R's boot."""

from collections.abc import Sequence

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.errors import LimitError
from rlike.numerics.random.positions import draw_positions
from rlike.numerics.random.stream import STREAM

MOST_RESAMPLED_ROWS = 2**31 - 1
_CELLS_AT_ONCE = 1 << 20


def draw_resamples(
    strata: Sequence[Ints], replicates: int, sim: str = "ordinary", weights: Floats | None = None
) -> Ints:
    """Positions from 0, one row for each resample. `strata` lists the positions in each stratum."""
    n = sum(map(len, strata))
    if n * replicates > MOST_RESAMPLED_ROWS:
        raise LimitError(
            f"{replicates:,} resamples of {n:,} rows are more than the {MOST_RESAMPLED_ROWS:,} row numbers "
            "that can be drawn at once. Use simple=True, which draws one resample at a time."
        )
    drawn = np.empty((replicates, n), np.min_scalar_type(-n))
    with STREAM:
        for members in strata:
            size = len(members)
            prob = None if weights is None else weights[members] / np.cumsum(weights[members])[-1]
            if size == 1 and prob is None:
                drawn[:, members] = members
            elif sim == "ordinary":
                _fill_by_columns(drawn, members, prob)
            elif sim == "balanced":
                shuffled = draw_positions(size * replicates, size * replicates) % size
                drawn[:, members] = members[shuffled].reshape(replicates, size)
            else:
                for resample in drawn:
                    resample[members] = members[draw_positions(size, size)]
    return drawn


def _fill_by_columns(drawn: Ints, members: Ints, prob: Floats | None) -> None:
    """R draws the first row of every resample, then the second, and so on."""
    step = max(1, _CELLS_AT_ONCE // len(drawn))
    for start in range(0, len(members), step):
        columns = members[start : start + step]
        positions = draw_positions(len(members), len(columns) * len(drawn), True, prob)
        drawn[:, columns] = members[positions].reshape(len(columns), -1).T
