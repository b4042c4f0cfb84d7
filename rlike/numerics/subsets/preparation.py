"""From a model's triangle to the matrix that a search takes. This module does not load numba."""

from collections.abc import Sequence

import numpy as np

from rlike.arrays import Bools, Floats, Ints
from rlike.numerics.least_squares import DEFAULT_TOLERANCE, LEAST_SPREAD, ROUNDING, LeastSquares
from rlike.numerics.triangle import Triangle, column_norms, triangularize


def projected(triangle: Triangle, intercept: bool, forced: Sequence[int], free: Sequence[int]) -> Floats:
    """The `free` columns and the response, with the intercept and the `forced` columns projected out."""
    matrix = triangle.stacked(intercept)
    if len(free) + 1 < matrix.shape[1]:
        basis, matrix = np.linalg.qr(matrix[:, list(forced)])[0], matrix[:, [*free, -1]]
        matrix -= basis @ (basis.T @ matrix)
    return matrix if matrix is triangle.factor or len(matrix) < matrix.shape[1] else triangularize(matrix)


def varying(triangle: Triangle, intercept: bool) -> Bools:
    """Whether each column holds more than rounding error once any intercept is taken out."""
    spreads, sizes = _spreads_and_sizes(triangle)
    return (spreads if intercept else sizes) > ROUNDING * sizes


def _spreads_and_sizes(triangle: Triangle) -> tuple[Floats, Floats]:
    """The columns' lengths about their means, and about zero."""
    spreads = column_norms(triangle.factor)
    return spreads, np.hypot(spreads, triangle.weight**0.5 * triangle.means)


def column_units(
    triangle: Triangle, intercept: bool, candidates: Sequence[int], full: LeastSquares | None
) -> Floats:
    """For each column, the length against which a search judges dependence, so that it agrees with lm.

    That is the column's spread, unless rounding is larger. `full` is the fit on the `candidates`.
    """
    spreads, sizes = _spreads_and_sizes(triangle)
    noise = ROUNDING * sizes
    if full and len(full.kept) < len(candidates):
        _share_noise(noise, spreads, np.asarray(candidates), full)
    return np.asarray(np.maximum(spreads, noise / DEFAULT_TOLERANCE if intercept else LEAST_SPREAD * sizes))


def _share_noise(noise: Floats, spreads: Floats, candidates: Ints, full: LeastSquares) -> None:
    """A search may meet the columns of a dependency in any order, so each takes on the rounding of all."""
    aliased, multiples = full.dependencies()
    kept, own = candidates[full.kept], noise.copy()
    for column, sizes in zip(candidates[aliased], np.abs(multiples[full.intercept :].T), strict=True):
        noise[column] = own[column] + own[kept] @ sizes
        involved = sizes * spreads[kept] > noise[column] ** 0.5 * spreads[column] ** 0.5 + noise[column]
        noise[kept[involved]] = np.maximum(noise[kept[involved]], noise[column] / sizes[involved])
