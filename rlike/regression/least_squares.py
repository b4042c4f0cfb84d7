"""The least-squares fit of a model's rows."""

import math
import numbers
from functools import partial
from typing import TypeVar

import numpy as np
from scipy.linalg import lapack

from rlike.arrays import Floats
from rlike.design.model_data import AnyData
from rlike.design.tables import with_intercept
from rlike.errors import InputError, listing, squares_out_of_range
from rlike.fits.fit import Fit
from rlike.numerics import refinement
from rlike.numerics.least_squares import LeastSquares, solve
from rlike.numerics.triangle import Triangle
from rlike.regression.checks import LeastSquaresFit

_LARGEST_RESPONSE = 1e145

F = TypeVar("F", bound=Fit)


def fit_least_squares(data: AnyData, tol: float) -> LeastSquares:
    """Solves least squares in one pass over the rows, and one or two more if it is ill-conditioned."""
    if not isinstance(tol, float | numbers.Real) or not 0 <= tol < 1:
        raise InputError(f"'tol' must be a small number such as 1e-7, not {tol!r}.")
    solution = solve(data.triangle(), data.intercept, len(data.response_names), tol)
    _check_squares_fit(solution.triangle, data)
    for _ in range(refinement.corrections_needed(solution)):
        solution = refinement.corrected(solution, data.reduce(partial(_gradient, solution), np.add))
    return solution


def _check_squares_fit(triangle: Triangle, data: AnyData) -> None:
    """Refuses a response whose sums of squares would overflow or underflow, and spoil every test."""
    for at in range(len(data.names), len(triangle.factor)):
        size = math.hypot(*triangle.factor[:, at].tolist(), triangle.weight**0.5 * float(triangle.origin[at]))
        if size and not 1 / _LARGEST_RESPONSE < size < _LARGEST_RESPONSE:
            raise squares_out_of_range(data.response_name)


def _gradient(solution: LeastSquares, data: AnyData) -> Floats:
    return refinement.gradient(solution, data.rows())


def residuals_of(solution: LeastSquares, data: AnyData) -> Floats:
    """The residuals, with a column for each response."""
    residuals = data.predictors.map_linear(solution.predict, data.responses.shape[1])
    if data.offset is not None:
        residuals += data.offset[:, None]
    residuals -= data.responses
    residuals *= -1.0
    if not solution.df_residual and data.n == solution.triangle.count:
        residuals[:] = 0.0
    return residuals


def householder_effects(fit: LeastSquaresFit, y: Floats, weights: Floats | None) -> tuple[Floats, list[str]]:
    """Q'y over the rows of positive weight, for the QR that R takes, and R's names for its rows."""
    data = fit.model_data
    x = with_intercept(data.predictors)[:, fit.solution.estimable]
    if data.offset is not None:
        y = y - data.offset[:, None]
    if weights is not None:
        x, y = ((part * np.sqrt(weights)[:, None])[weights > 0] for part in (x, y))
    if rank := fit.solution.rank:
        reflectors, sizes, _, _ = lapack.dgeqrf(x)
        y = lapack.dormqr("L", "T", reflectors, sizes, y, y.shape[1])[0]
    return y, [
        *(data.predictors.layout.coefficient_names[at] for at in fit.solution.estimable),
        *[""] * (len(y) - rank),
    ]


def checked_fit(fit: F, solution: LeastSquares) -> F:
    """Refuses aliased columns unless `singular_ok`, and computes what cannot wait."""
    if len(solution.kept) < len(solution.slopes) and not fit.formula_data.design.specification.singular_ok:
        aliased = np.delete(fit.model_data.names, solution.kept).tolist()
        raise InputError(f"The fit is singular: {listing(aliased)} can be made from other columns.")
    if any(checksum.is_one_matrix for checksum in fit.model_data.predictors.checksums):
        # The caller may go on to reuse the array, so the fitted values cannot wait.
        fit.fitted()
    return fit
