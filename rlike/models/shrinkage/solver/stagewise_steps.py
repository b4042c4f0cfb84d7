"""Forward-stagewise regression on cross-products. Importing this module loads numba.

Hastie, Tibshirani and Friedman (2009), The Elements of Statistical Learning, section 3.3.3 and
algorithm 3.4. The predictors have unit variance, so a covariance with the residual is a simple slope.
"""

import math

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.numerics.compiled import kernel
from rlike.progress import progress

# Slopes below this share of the response's standard deviation are no correlation at all.
_NEGLIGIBLE = 1e-13
# The multiplications between looks at Ctrl-C, and the most steps in that time.
_SLICE, _MOST_AT_ONCE = 20_000_000, 50_000


def stagewise_steps(
    correlations: Floats, slopes: Floats, spread: float, eps: float | None, most: int
) -> tuple[Ints, Floats]:
    """The column and the increment of each step, up to `most` steps.

    `slopes` are the response's simple slopes, and `spread` its standard deviation. A step of `eps` lowers
    the RSS only while some slope is more than half of it.
    """
    gram, left = np.ascontiguousarray(correlations), slopes.copy()
    least = _NEGLIGIBLE * spread + (eps or 0.0) / 2
    length = min(_SLICE // (len(left) + 1) + 1, _MOST_AT_ONCE)
    all_columns, all_increments, done = [], [], 0
    with progress("Stagewise steps") as advance:
        while True:
            room = min(length, most - done)
            columns, increments = np.empty(room, dtype=np.int32), np.empty(room)
            made = _take_steps(gram, left, eps or 0.0, least, columns, increments)
            all_columns.append(columns[:made])
            all_increments.append(increments[:made])
            done += made
            if made < length:
                return np.concatenate(all_columns), np.concatenate(all_increments)
            advance(made)


@kernel
def _take_steps(
    gram: Floats, slopes: Floats, eps: float, least: float, columns: Ints, increments: Floats
) -> int:
    for step in range(len(columns)):
        best, largest = -1, least
        for column in range(len(slopes)):
            if abs(slopes[column]) > largest:
                best, largest = column, abs(slopes[column])
        if best < 0:
            return step
        increment = math.copysign(eps, slopes[best]) if eps else slopes[best]
        for column in range(len(slopes)):
            slopes[column] -= increment * gram[best, column]
        columns[step], increments[step] = best, increment
    return len(columns)
