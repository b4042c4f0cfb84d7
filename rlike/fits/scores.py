"""The scores of a fit by weighted least squares, made a block at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rlike.arrays import Bools, Floats
from rlike.design.predictors import Predictors
from rlike.design.tables import with_intercept
from rlike.numerics.blocks import Rows
from rlike.numerics.least_squares import LeastSquares

# One less a leverage is rounding error below this.
_ROUNDING = 1e-13


@dataclass(frozen=True)
class LinearScores:
    """`Scores` where each row's is its predictors times its weight and residual. They allow HC2 and HC3.

    `solution` is the regression with these weights. Sums are taken about the predictors' means and then
    whitened, so that a sandwich loses no more digits than the fit did.
    """

    solution: LeastSquares
    predictors: Predictors
    residuals: Floats
    weights: Floats | None = None
    dispersion: float = 1.0
    exact_leverages: Callable[[], tuple[Floats, Floats]] | None = None
    curvature: Floats | None = None
    """The information in whitened coordinates, where it is not the identity, as for a robust fit."""

    @property
    def values(self) -> Floats:
        x = with_intercept(self.predictors)
        x = x if self.solution.rank == x.shape[1] else x[:, self.solution.estimable]
        x *= self._weighted_residuals(slice(None))[:, None]
        return x

    @property
    def inverse_information(self) -> Floats:
        return self.root @ self.solution.covariance_root().T

    @property
    def root(self) -> Floats:
        root = self.solution.covariance_root()
        return root if self.curvature is None else root @ np.linalg.inv(self.curvature)

    @property
    def whitening(self) -> Floats:
        solution = self.solution
        matrix = np.eye(solution.rank) * solution.triangle.weight**-0.5
        matrix[solution.intercept :, solution.intercept :] = solution.inverse
        return np.asarray(matrix)

    def rows(self) -> Rows:
        return self.regressors(self._weighted_residuals)

    def regressors(self, multipliers: Callable[[slice], Floats]) -> Rows:
        """The centred estimable columns, with each row times a number."""
        solution, x = self.solution, self.predictors.rows()
        first = int(solution.intercept)

        def fill(out: Floats, span: slice) -> None:
            is_whole = len(solution.kept) == x.width
            block = out[:, first:] if is_whole else np.empty((len(out), x.width), order="F")
            x.fill(block, span)
            solution.centre(block)
            sizes = multipliers(span)[:, None]
            np.multiply(block if is_whole else block[:, solution.kept], sizes, out=out[:, first:])
            out[:, :first] = sizes

        return Rows(x.count, solution.rank, fill)

    def leverages(self) -> tuple[Floats, Floats]:
        """Each row's leverage, and one less it, which is NaN at leverage one."""
        if self.exact_leverages:
            return self.exact_leverages()
        hat = self.predictors.map(self.solution.unscaled_variances)
        hat = hat if self.weights is None else hat * self.weights
        is_below_one: Bools = hat < 1 - _ROUNDING
        return hat, np.where(is_below_one, 1 - hat, np.nan)

    def _weighted_residuals(self, span: slice) -> Floats:
        return self.residuals[span] if self.weights is None else self.residuals[span] * self.weights[span]
