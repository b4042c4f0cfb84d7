"""The loops of a smoothing spline. A row of a banded matrix holds its four entries from the diagonal on.

Rotations work on the root of the penalty and never on its square, which close knots make too ill-conditioned.
"""

import math

from rlike.arrays import Floats, Ints
from rlike.numerics.tiers import Tiered


def _rotate_in(triangle: Floats, first: int, a: float, b: float, c: float, d: float, y: float) -> float:
    """Adds a row that starts in column `first`, and returns its residual. Column 4 holds the response."""
    for at in range(first, min(first + 4, len(triangle))):
        size = math.sqrt(triangle[at, 0] * triangle[at, 0] + a * a)
        if size == 0:
            a, b, c, d = b, c, d, 0.0
            continue
        cos, sin = triangle[at, 0] / size, a / size
        one, two, three, response = triangle[at, 1], triangle[at, 2], triangle[at, 3], triangle[at, 4]
        triangle[at, 0] = size
        triangle[at, 1] = cos * one + sin * b
        triangle[at, 2] = cos * two + sin * c
        triangle[at, 3] = cos * three + sin * d
        triangle[at, 4] = cos * response + sin * y
        a, b, c, d = cos * b - sin * one, cos * c - sin * two, cos * d - sin * three, 0.0
        y = cos * y - sin * response
    return y


def _reduce(firsts: Ints, rows: Floats, y: Floats, weights: Floats, triangle: Floats) -> float:
    """Fills the triangle of weighted rows that come in order, and returns what is left of the squares."""
    rest = 0.0
    for at in range(len(firsts)):
        w = math.sqrt(weights[at])
        a, b, c, d = w * rows[at, 0], w * rows[at, 1], w * rows[at, 2], w * rows[at, 3]
        residual = _rotate_in(triangle, firsts[at], a, b, c, d, w * y[at])
        rest += residual * residual
    return rest


def _solve(
    data: Floats, penalty: Floats, root: float, triangle: Floats, values: Floats, inverse: Floats
) -> None:
    """The penalized coefficients, and the band of the inverse (Hutchinson and de Hoog 1985).

    `values` and `inverse` start as zeros, with three spare rows.
    """
    for at in range(len(data)):
        _rotate_in(triangle, at, data[at, 0], data[at, 1], data[at, 2], data[at, 3], data[at, 4])
        for row in range(2 * at, min(2 * at + 2, len(penalty))):
            a, b, c, d = penalty[row, 0], penalty[row, 1], penalty[row, 2], penalty[row, 3]
            _rotate_in(triangle, at, root * a, root * b, root * c, root * d, 0.0)
    for at in range(len(data) - 1, -1, -1):
        pivot = triangle[at, 0]
        a, b, c = triangle[at, 1] / pivot, triangle[at, 2] / pivot, triangle[at, 3] / pivot
        values[at] = triangle[at, 4] / pivot - a * values[at + 1] - b * values[at + 2] - c * values[at + 3]
        inverse[at, 3] = -a * inverse[at + 1, 2] - b * inverse[at + 2, 1] - c * inverse[at + 3, 0]
        inverse[at, 2] = -a * inverse[at + 1, 1] - b * inverse[at + 2, 0] - c * inverse[at + 2, 1]
        inverse[at, 1] = -a * inverse[at + 1, 0] - b * inverse[at + 1, 1] - c * inverse[at + 1, 2]
        inverse[at, 0] = 1 / (pivot * pivot) - a * inverse[at, 1] - b * inverse[at, 2] - c * inverse[at, 3]


def _evaluate(firsts: Ints, rows: Floats, values: Floats, inverse: Floats, result: Floats) -> None:
    """For each row r: r times the coefficients, and r' inverse r."""
    for row in range(len(firsts)):
        at, a, b, c, d = firsts[row], rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3]
        result[0, row] = a * values[at] + b * values[at + 1] + c * values[at + 2] + d * values[at + 3]
        result[1, row] = (
            a * (a * inverse[at, 0] + 2 * (b * inverse[at, 1] + c * inverse[at, 2] + d * inverse[at, 3]))
            + b * (b * inverse[at + 1, 0] + 2 * (c * inverse[at + 1, 1] + d * inverse[at + 1, 2]))
            + c * (c * inverse[at + 2, 0] + 2 * d * inverse[at + 2, 1])
            + d * d * inverse[at + 3, 0]
        )


def _basis(knots: Floats, firsts: Ints, x: Floats, rows: Floats) -> None:
    """The four cubic B-splines that are not zero at each x, by de Boor's recurrence."""
    for row in range(len(x)):
        at = firsts[row] + 3
        rows[row, 0] = 1.0
        for degree in range(1, 4):
            carried = 0.0
            for one in range(degree):
                low, high = knots[at + one + 1 - degree], knots[at + one + 1]
                share = rows[row, one] / (high - low)
                rows[row, one] = carried + (high - x[row]) * share
                carried = (x[row] - low) * share
            rows[row, degree] = carried


REDUCE, SOLVE = Tiered(_reduce, [_rotate_in]), Tiered(_solve, [_rotate_in])
EVALUATE, BASIS = Tiered(_evaluate), Tiered(_basis)
