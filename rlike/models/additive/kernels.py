"""Compiled loops over the rows of a cubic spline's basis.

A spline is held as its value and second derivative at each knot, interleaved. Four neighbouring entries
then give its value at any x (Wood 2017, section 5.3.1), so a row of the basis is a band of four weights.
"""

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.numerics.compiled import inlined, kernel

# Unsigned positions spare numba a test for negative ones.
_ONE, _TWO, _THREE, _FEW_KNOTS = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(24)


@inlined
def _band(x: float, knots: Floats) -> tuple[np.uint64, float, float, float, float]:
    """Where the band starts, and its weights. Beyond the knots the spline is a straight line."""
    low, size = np.uint64(0), np.uint64(len(knots) - 1)
    while size > _FEW_KNOTS:
        half = size >> _ONE
        low += half * np.uint64(knots[low + half] <= x)
        size -= half
    # Counting the last few has no branch to mispredict.
    first = low
    for at in range(_ONE, size):
        low += np.uint64(knots[first + np.uint64(at)] <= x)
    width = knots[low + _ONE] - knots[low]
    right = (x - knots[low]) / width
    left, unit = 1 - right, width * width / 6
    if right < 0:
        return low + low, left, -2 * right * unit, right, -right * unit
    if left < 0:
        return low + low, left, -left * unit, right, -2 * left * unit
    return low + low, left, left * (left * left - 1) * unit, right, right * (right * right - 1) * unit


@kernel
def spline_values(x: Floats, knots: Floats, table: Floats, out: Floats) -> None:
    """Each row of `table` is a spline, and the same row of `out` gets its values."""
    for row in range(len(x)):
        at, a, b, c, d = _band(x[row], knots)
        for one in range(len(table)):
            left = a * table[one, at] + b * table[one, at + _ONE]
            out[one, row] = left + c * table[one, at + _TWO] + d * table[one, at + _THREE]


@kernel
def spline_bands(x: Floats, knots: Floats, starts: Ints, weights: Floats) -> None:
    for row in range(len(x)):
        starts[row], weights[row, 0], weights[row, 1], weights[row, 2], weights[row, 3] = _band(x[row], knots)


@kernel
def add_band_sums(starts: Ints, weights: Floats, dense: Floats, out: Floats) -> None:
    """Adds `dense` @ B to `out`, where B has these bands as its rows."""
    for one in range(len(dense)):
        for row in range(len(starts)):
            at, factor = np.uint64(starts[row]), dense[one, row]
            for step in range(4):
                out[one, at + np.uint64(step)] += factor * weights[row, step]


@kernel
def add_band_products(
    starts: Ints, weights: Floats, others: Ints, other_weights: Floats, out: Floats
) -> None:
    """Adds B'C to `out`, where B and C have these bands as their rows."""
    for row in range(len(starts)):
        at = np.uint64(others[row])
        a, b, c, d = (
            other_weights[row, 0],
            other_weights[row, 1],
            other_weights[row, 2],
            other_weights[row, 3],
        )
        for step in range(4):
            line, factor = np.uint64(starts[row] + step), weights[row, step]
            out[line, at] += factor * a
            out[line, at + _ONE] += factor * b
            out[line, at + _TWO] += factor * c
            out[line, at + _THREE] += factor * d
