"""From a model's triangle to the matrix that a search takes. This module does not load numba."""

from collections.abc import Sequence

import numpy as np

from rlike.arrays import Bools, Floats, Ints
from rlike.numerics.least_squares import DEFAULT_TOLERANCE, ROUNDING, Aliasing, LeastSquares
from rlike.numerics.triangle import Triangle, triangularize


def projected(triangle: Triangle, intercept: bool, forced: Sequence[int], free: Sequence[int]) -> Floats:
    """The `free` columns and the response, with the intercept and the `forced` columns projected out."""
    matrix = triangle.stacked(intercept)
    if len(free) + 1 < matrix.shape[1]:
        basis, matrix = np.linalg.qr(matrix[:, list(forced)])[0], matrix[:, [*free, -1]]
        matrix -= basis @ (basis.T @ matrix)
    return matrix if matrix is triangle.factor or len(matrix) < matrix.shape[1] else triangularize(matrix)


def varying(triangle: Triangle, intercept: bool) -> Bools:
    """Whether each column holds more than rounding error once any intercept is taken out."""
    spreads, sizes = triangle.norms
    return (spreads if intercept else sizes) > ROUNDING * sizes


def aliasing_scales(
    triangle: Triangle, intercept: bool, candidates: Sequence[int], full: LeastSquares | None
) -> Floats:
    """For each column, the length against which a search judges dependence, so that it agrees with lm.

    `full` is the fit on the `candidates`.
    """
    if full and intercept and len(full.kept) == len(candidates):
        # lm keeps every column, so only rounding could make a subset look dependent.
        spreads, sizes = triangle.norms
        return np.asarray(np.maximum(spreads, ROUNDING / DEFAULT_TOLERANCE * sizes))
    rule = Aliasing.of(triangle, intercept)
    noise = np.maximum(rule.floors, rule.errors)
    if full and len(full.kept) < len(candidates):
        _pool_rounding(noise, rule, triangle.norms.centred, np.asarray(candidates), full)
    return np.asarray(noise / DEFAULT_TOLERANCE)


def _pool_rounding(
    noise: Floats, rule: Aliasing, spreads: Floats, candidates: Ints, full: LeastSquares
) -> None:
    """Gives each column of a dependency the rounding error of all, as a search meets them in any order."""
    aliased, multiples = full.dependencies()
    kept = candidates[full.kept]
    for column, sizes in zip(candidates[aliased], np.abs(multiples[full.intercept :].T), strict=True):
        noise[column] = rule.negligible(column, kept, sizes)
        involved = sizes * spreads[kept] > noise[column] ** 0.5 * spreads[column] ** 0.5 + noise[column]
        noise[kept[involved]] = np.maximum(noise[kept[involved]], noise[column] / sizes[involved])
