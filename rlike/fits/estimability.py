"""What a least-squares solution with aliased columns can and cannot estimate."""

import numpy as np

from rlike.arrays import Bools, Floats
from rlike.design.predictors import Predictors
from rlike.numerics.least_squares import LeastSquares
from rlike.numerics.triangle import column_norms

# How far a new row may be from the dependencies of the fit's rows, as in R.
_ESTIMABLE_TOLERANCE = 1e-6


def null_space_of(solution: LeastSquares) -> Floats | None:
    """As `Estimates` holds it; None for a solution of full rank."""
    if len(solution.kept) == len(solution.slopes):
        return None
    aliased, multiples = solution.dependencies()
    space = np.zeros((len(solution.coefficients), len(aliased)))
    space[solution.estimable] = -multiples
    space[aliased + solution.intercept, np.arange(len(aliased))] = 1
    return space


def estimable_predictor(solution: LeastSquares, predictors: Predictors) -> Floats:
    """The linear predictor, with a column for each response, and NaN where it is not estimable."""
    values = predictors.plus_offset(predictors.map_linear(solution.predict, len(solution.intercepts)))
    values[not_estimable(solution, predictors)] = np.nan
    return values


def not_estimable(solution: LeastSquares, predictors: Predictors) -> Bools:
    """The rows whose prediction depends on which of the dependent columns were aliased."""
    if len(solution.kept) == len(solution.slopes):
        return np.zeros(predictors.n, bool)
    aliased, multiples = solution.dependencies()
    constants = multiples[0] if solution.intercept else 0.0
    multiples = multiples[solution.intercept :]
    typical = column_norms(solution.triangle.root(centred=False)) / solution.triangle.weight**0.5

    def excess(x: Floats) -> Floats:
        kept = x[:, solution.kept]
        size = np.abs(kept) @ np.abs(multiples) + np.abs(constants) + typical[aliased]
        gap = np.abs(x[:, aliased] - kept @ multiples - constants)
        # A column that was all zeros has no size of its own.
        return np.asarray((gap - _ESTIMABLE_TOLERANCE * np.where(typical[aliased] > 0, size, 0)).max(axis=1))

    return predictors.map(excess) > 0
