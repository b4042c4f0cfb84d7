"""Iterative refinement of an ill-conditioned least-squares solution.

The corrected seminormal equations (Björck 1987), with residuals and gradients computed to about 20 more
bits by splitting each factor so that BLAS multiplies the leading parts exactly (Ozaki et al. 2012).
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from rlike.arrays import Floats
from rlike.numerics.blocks import Rows
from rlike.numerics.compact import Compact
from rlike.numerics.least_squares import LeastSquares
from rlike.numerics.threads import parallel_map
from rlike.numerics.triangle import column_norms

# Up to this inflation of a column or the response, a plain solution has about thirteen digits.
_WELL_CONDITIONED = 30.0
# Past this, one correction is not enough.
_ILL_CONDITIONED = 1e6
_LEADING_BITS = 18
# A column this narrow for its size can be shifted without rounding (Sterbenz's lemma).
_NARROW = 1e-3


def corrections_needed(solution: LeastSquares) -> int:
    """The number of refinement steps, judged by how nearly the predictors explain each column."""
    if not len(solution.kept):
        return 0
    norms = solution.triangle.norms[not solution.intercept]
    inflation = (column_norms(solution.inverse.T) * norms[solution.kept]).max()
    unexplained = column_norms(solution.residual_factor)
    nearly_perfect = np.count_nonzero(norms[len(solution.slopes) :] > _WELL_CONDITIONED * unexplained) > 0
    return 2 if inflation > _ILL_CONDITIONED else int(inflation > _WELL_CONDITIONED or nearly_perfect)


def gradient(solution: LeastSquares, rows: Rows) -> Floats:
    """[1, X - shift]' W e over the rows of [X y], for the solution's residuals e. Those of parts add up."""
    if (
        rows.compact
        and not _exact_shift(solution)[(rows.compact.widths > 1).repeat(rows.compact.widths)].any()
    ):
        return _compact_gradient(solution, rows.compact)
    return reduce(np.add, parallel_map(partial(_gradient_within, solution, rows), rows.segments()))


def _gradient_within(solution: LeastSquares, rows: Rows, within: slice) -> Floats:
    shift, coefficients = _exact_shift(solution), _residual_coefficients(solution)
    total = np.zeros_like(coefficients)
    for _, block, weights in rows.blocks(spare=1, within=within):
        block[:, 0] = 1.0
        block[:, 1:] -= shift
        leading, units = _split(block)
        residuals = _product(leading.__matmul__, block.__matmul__, coefficients * units)
        if weights is not None:
            residuals *= weights[:, None]
        total += _product(leading.T.__matmul__, block.T.__matmul__, residuals) * units
    return total


def _compact_gradient(solution: LeastSquares, compact: Compact) -> Floats:
    shift, coefficients = np.append(0.0, _exact_shift(solution)), _residual_coefficients(solution)
    total = np.zeros_like(coefficients)
    for _, block, weights in compact.blocks(spare=1):
        block.values[:] -= shift[block.starts]
        values, units = _split(block.values)
        leading, units = replace(block, values=values), units.repeat(block.widths, axis=0)
        residuals = _product(leading.__matmul__, block.__matmul__, coefficients * units)
        if weights is not None:
            residuals *= weights[:, None]
        total += _product(leading.cross, block.cross, residuals) * units
    return total


def _residual_coefficients(solution: LeastSquares) -> Floats:
    return np.vstack([-_level(solution), -solution.slopes, np.eye(len(solution.intercepts))])


def _split(block: Floats) -> tuple[Floats, Floats]:
    """The columns' leading parts, and the units that they are in. The trailing parts stay in `block`."""
    units = _power_of_two_above(np.abs(block).max(axis=0))[:, None]
    block /= units.T
    leading = _leading_part(block, 1.0)
    block -= leading
    return leading, units


def corrected(solution: LeastSquares, products: Floats) -> LeastSquares:
    """The solution after one Newton step along `products`, its `gradient`."""
    kept, triangle, shift = solution.kept, solution.triangle, _exact_shift(solution)
    shifted_means = ((triangle.origin - shift) + triangle.drift)[kept] * solution.intercept
    centred = products[1 + kept] - np.outer(shifted_means, products[0])
    step = solution.inverse @ (solution.inverse.T @ centred)
    slopes = solution.slopes.copy()
    slopes[kept] += step
    if not solution.intercept:
        return replace(solution, slopes=slopes)
    level = _level(solution) + (products[0] / triangle.weight - shifted_means @ step)
    width = len(slopes)
    return replace(solution, slopes=slopes, intercepts=level + shift[width:] - shift[:width] @ slopes)


def _exact_shift(solution: LeastSquares) -> Floats:
    triangle = solution.triangle
    narrow = column_norms(triangle.factor) < _NARROW * triangle.weight**0.5 * np.abs(triangle.origin)
    return np.where(narrow & solution.intercept, triangle.origin, 0.0)


def _level(solution: LeastSquares) -> Floats:
    """The intercepts of the shifted columns."""
    shift, width = _exact_shift(solution), len(solution.slopes)
    return solution.intercepts - shift[width:] + shift[:width] @ solution.slopes


def _product(
    leading: Callable[[Floats], Floats], trailing: Callable[[Floats], Floats], right: Floats
) -> Floats:
    """`right` multiplied by both parts of a matrix. The first of the three products has no rounding error."""
    right_leading = _leading_part(right, _power_of_two_above(np.abs(right).max(axis=0)))
    return leading(right_leading) + (leading(right - right_leading) + trailing(right))


def _leading_part(values: Floats, bound: Floats | float) -> Floats:
    rounder = 1.5 * 2.0 ** (52 - _LEADING_BITS) * bound
    return (values + rounder) - rounder


def _power_of_two_above(values: Floats) -> Floats:
    return np.asarray(np.ldexp(1.0, np.frexp(values)[1]))
