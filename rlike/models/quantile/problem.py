"""The rows of a quantile regression in orthonormal coordinates, and its solution for any number of them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.models.quantile import simplex
from rlike.numerics.least_squares import DEFAULT_TOLERANCE, LeastSquares
from rlike.numerics.threads import parallel_map, scipy_threads
from rlike.regression.least_squares import fit_least_squares

# A subsample would miss the few rows of a rare level, so it takes those expected fewer times than this.
_RARE = 20


@dataclass(frozen=True)
class Problem:
    """The rows of positive weight. As in R, a weight multiplies its row's loss, and so the row itself."""

    data: AnyData
    least_squares: LeastSquares

    @staticmethod
    def of(data: AnyData) -> "Problem":
        if data.weights is not None:
            data = data.take(np.flatnonzero(data.weights))
            data = replace(data, weights=data.weights / data.weights.max())  # type: ignore[union-attr]
        squared = data if data.weights is None else replace(data, weights=data.weights**2)
        return Problem(data, fit_least_squares(squared, DEFAULT_TOLERANCE))

    @property
    def n(self) -> int:
        return self.data.n

    @property
    def rank(self) -> int:
        return self.least_squares.rank

    @cached_property
    def root(self) -> Floats:
        """It turns coordinates into the estimable coefficients."""
        return self.least_squares.covariance_root()

    @cached_property
    def _level(self) -> float:
        """Taken off the response, so that its origin costs no digits."""
        return (
            float(np.median(self.data.y_less_offset()[:: self.n // 100 + 1])) if self.data.intercept else 0.0
        )

    @cached_property
    def y(self) -> Floats:
        return self._weighted(self.data.y_less_offset() - self._level)

    def _weighted(self, values: Floats, rows: Ints | slice = slice(None)) -> Floats:
        weights = self.data.weights
        return values if weights is None else np.asarray((values.T * weights[rows]).T)

    def x(self, rows: Ints | None = None) -> Floats:
        chosen: Predictors = self.data.predictors if rows is None else self.data.predictors.take(rows)
        return self._weighted(
            self.least_squares.orthonormal(chosen.copied()), slice(None) if rows is None else rows
        )

    def times(self, coordinates: Floats) -> Floats:
        """X times a vector, in one pass."""
        slopes = np.zeros(len(self.data.names))
        slopes[self.least_squares.kept] = self.least_squares.inverse @ coordinates[self.data.intercept :]
        values = self.data.predictors.map(lambda block: self.least_squares.centre(block) @ slopes)
        return self._weighted(values + self.data.intercept * coordinates[0] * self.root[0, 0])

    def summed(self, of_block: Callable[[Floats, slice], Floats]) -> Floats:
        """The sum of a function of each block of X and its span."""
        rows = self.data.predictors.rows()

        def within(segment: slice) -> Floats:
            blocks = rows.blocks(within=segment)
            parts = [
                of_block(self._weighted(self.least_squares.orthonormal(x), at), at) for at, x, _ in blocks
            ]
            return np.asarray(np.sum(parts, axis=0))

        return np.asarray(np.sum(parallel_map(within, rows.segments()), axis=0))

    @cached_property
    def _spreads(self) -> Floats:
        """The root leverages, to which the errors of a subsample's fitted values are proportional."""
        return self._weighted(np.sqrt(self.data.predictors.map(self.least_squares.unscaled_variances)))

    def coefficients(self, coordinates: Floats) -> Floats:
        """The intercept, if any, then the slopes; NaN where aliased."""
        values = np.full(self.data.intercept + len(self.data.names), np.nan)
        values[self.least_squares.estimable] = self.root @ coordinates
        values[: self.data.intercept] += self._level
        return values

    def solve(self, tau: float) -> tuple[Floats, bool]:
        """The coordinates of the solution, and whether it is sure to be the only one."""
        with scipy_threads(self.rank, self.n):
            return self._solve(tau)

    def _solve(self, tau: float) -> tuple[Floats, bool]:
        size = int((self.rank * self.n) ** (2 / 3) * 0.6 / (4 * tau * (1 - tau)) ** (1 / 3))
        while 4 * size < self.n > 2_000:
            with suppress(np.linalg.LinAlgError):
                if found := self._from_subsample(tau, size):
                    return found.coefficients, found.is_unique
            size *= 2
        found = simplex.solve(self.x(), self.y, tau)
        return found.coefficients, found.is_unique

    def _from_subsample(self, tau: float, size: int) -> simplex.Vertex | None:
        """Portnoy and Koenker's preprocessing: rows clearly above or below the fit enter as two sums.

        If all of them turn out to be on their sides, that is the solution for all the rows.
        """
        chosen = np.random.default_rng(size).random(self.n) < size / self.n
        rows = np.flatnonzero(chosen | (self._spreads**2 * _RARE * self.n > size))
        first = simplex.solve(self.x(rows), self.y[rows], tau)
        distances = (self.y - self.times(first.coefficients)) / np.maximum(self._spreads, 1e-300)
        cut = np.partition(np.abs(distances), 2 * size)[2 * size]
        sides = np.array([distances > cut, distances < -cut], float)
        sides[:, rows[first.basis]] = 0
        sums = self.summed(lambda x, at: sides[:, at] @ x)
        for _ in range(4):
            rows = np.flatnonzero(sides[0] == sides[1])
            x, y = np.vstack([self.x(rows), sums]), np.concatenate([self.y[rows], sides @ self.y])
            found = simplex.solve(np.asfortranarray(x), y, tau)
            residuals = self.y - self.times(found.coefficients)
            wrong = np.flatnonzero((sides[0] - sides[1]) * residuals < 0)
            if not len(wrong) and found.basis.max() < len(rows):
                return found
            if not 0 < len(wrong) < size:
                break
            sums -= sides[:, wrong] @ self.x(wrong)
            sides[:, wrong] = 0
        return None
