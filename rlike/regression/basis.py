"""A model matrix in orthonormal coordinates, where a likelihood's Hessian keeps its digits in any units."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.expressions.values import Numeric
from rlike.fits.estimability import not_estimable, null_space_of
from rlike.numerics.blocks import Rows
from rlike.numerics.least_squares import LeastSquares, solve
from rlike.numerics.newton import Likelihood
from rlike.numerics.threads import parallel_map

# A block's working arrays should stay in the cache.
_BLOCK_CELLS, _FEWEST_ROWS, _MOST_ROWS = 250_000, 512, 8192
_THREADED_BLOCKS, _SEGMENTS = 6, 2


def without_response(data: AnyData) -> AnyData:
    """The rows with a response of zeros and no offset, for a triangle of the predictors alone."""
    return replace(data, predictors=replace(data.predictors, offset=None), response=Numeric(np.zeros(data.n)))


@dataclass(frozen=True)
class Basis:
    """Columns with a weighted mean square of one that span a model matrix, or its `columns` alone."""

    solution: LeastSquares
    columns: Ints | None = None

    @staticmethod
    def of(data: AnyData, intercept: bool, columns: Ints | None = None) -> "Basis":
        triangle = without_response(data).triangle()
        if columns is not None:
            triangle = triangle.select([*columns, len(data.names)])
        return Basis(solve(triangle, intercept), columns)

    @property
    def rank(self) -> int:
        return self.solution.rank

    @property
    def back(self) -> Floats:
        """Takes coordinates to coefficients, the intercept first. An aliased coefficient's row is NaN."""
        solution = self.solution
        back = np.full((len(solution.coefficients), self.rank), np.nan)
        back[solution.estimable] = solution.covariance_root() * solution.triangle.weight**0.5
        return back

    @property
    def null_space(self) -> Floats:
        """A column for each aliased coefficient, as `Estimates` holds it."""
        space = null_space_of(self.solution)
        return np.empty((self.rank, 0)) if space is None else space

    def at(self, rows: Rows, span: slice) -> Floats:
        """The coordinates of some rows, with a row for each column."""
        x = np.empty((span.stop - span.start, rows.width), order=rows.order)
        rows.fill(x, span)
        return self._turned(x)

    def times(self, predictors: Predictors, values: Floats) -> Floats:
        """A linear predictor for each column of `values`, with no offset. It is NaN where not estimable."""
        found = predictors.map(lambda x: (values.T @ self._turned(x)).T, values.shape[1])
        found[not_estimable(self.solution, predictors)] = np.nan
        return found

    def _turned(self, x: Floats) -> Floats:
        solution = self.solution
        x = solution.centre(x if self.columns is None else x[:, self.columns])
        turned = np.empty((self.rank, len(x)))
        turned[: solution.intercept] = 1
        kept = x if len(solution.kept) == x.shape[1] else x[:, solution.kept]
        np.matmul(
            solution.inverse.T * solution.triangle.weight**0.5, kept.T, out=turned[solution.intercept :]
        )
        return turned


def spans_of(count: int, width: int) -> list[slice]:
    """Blocks of rows, for work on `width` numbers a row."""
    step = min(max(_BLOCK_CELLS // max(width, 1), _FEWEST_ROWS), _MOST_ROWS)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def summed(of_block: Callable[[slice], Likelihood], spans: list[slice]) -> Likelihood:
    """The likelihood of all the blocks. The order of the sum does not depend on the number of threads."""
    count = _SEGMENTS if len(spans) >= _THREADED_BLOCKS else 1
    segments = [spans[at::count] for at in range(count)]
    return reduce(_added, parallel_map(lambda some: reduce(_added, map(of_block, some)), segments))


def _added(one: Likelihood, two: Likelihood) -> Likelihood:
    return Likelihood(one.value + two.value, one.gradient + two.gradient, one.information + two.information)
