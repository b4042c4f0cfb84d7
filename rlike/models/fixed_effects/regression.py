"""One-stage and two-stage least squares on columns from which any fixed effects have been taken out."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.design.extras import Side
from rlike.design.frame import FormulaData
from rlike.design.layout import INTERCEPT, Layout
from rlike.design.predictors import Predictors
from rlike.errors import InputError, listing, squares_out_of_range
from rlike.expressions.values import Matrix
from rlike.fits.scores import LinearScores
from rlike.inference.sandwich import row_meat
from rlike.numerics.absorbing import MAX_ITERATIONS, Effects, Factors, absorb, halves
from rlike.numerics.blocks import Rows
from rlike.numerics.cluster_sums import cluster_sums
from rlike.numerics.covariances import semidefinite_root
from rlike.numerics.least_squares import DEFAULT_TOLERANCE, ROUNDING, LeastSquares, solve
from rlike.numerics.threads import parallel_map
from rlike.numerics.triangle import Triangle, column_norms, triangularize

LEVERAGE_ONE = 1 - 1e-10
_LEAST_EIGENVALUE = 1e-14


@dataclass(frozen=True)
class Block:
    """Some columns of the model matrix, or of that of a `side`. The place -1 is a column of ones."""

    places: tuple[int, ...]
    names: tuple[str, ...]
    side: Side | None = None

    def source(self, rows: Predictors) -> Predictors:
        return rows if self.side is None else self.side.on(rows)

    def only(self, names: Sequence[str]) -> "Block":
        kept = [at for at, name in enumerate(self.names) if name in names]
        return Block(tuple(self.places[at] for at in kept), tuple(self.names[at] for at in kept), self.side)

    def rows(self, rows: Predictors) -> Rows:
        whole, places = self.source(rows).rows(), list(self.places)
        if places == list(range(whole.width)):
            return whole

        def fill(out: Floats, span: slice) -> None:
            block = np.empty((len(out), whole.width + 1), order="F")
            whole.fill(block[:, :-1], span)
            block[:, -1] = 1.0
            out[:] = block[:, places]

        return Rows(whole.count, len(places), fill)


@dataclass(frozen=True)
class Columns:
    """The regressors, then any other instruments, then the response less its offset.

    A step of a generalized model has a `working` response and weights in place of the data's.
    """

    data: FormulaData
    blocks: tuple[Block, ...]
    intercept: bool
    working: tuple[Floats, Floats] | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return (*(name for block in self.blocks for name in block.names), self.data.response_name)

    @property
    def weights(self) -> Floats | None:
        return self.working[1] if self.working else self.data.weights

    def rows(self) -> Rows:
        parts = [block.rows(self.data.predictors) for block in self.blocks]
        y, offset = (self.working[0], None) if self.working else (self.data.y, self.data.offset)
        weights = self.weights

        def fill(out: Floats, span: slice) -> Floats | None:
            start = 0
            for part in parts:
                part.fill(out[:, start : start + part.width], span)
                start += part.width
            out[:, -1] = y[span] if offset is None else y[span] - offset[span]
            return None if weights is None else weights[span]

        return Rows(self.data.n, len(self.names), fill)

    def absorbing(self, factors: Factors | None, iterations: int = MAX_ITERATIONS) -> "System":
        """With these factors taken out."""
        self.data.check_width()
        return self.system(
            absorb(factors, self.rows(), self.weights, iterations=iterations) if factors else None
        )

    def system(self, effects: Effects | None) -> "System":
        if effects is None:
            return System(self, self.data.triangle_of(self.rows()))
        squares = effects.total.diagonal()
        is_lost = ~np.isfinite(squares) | ((squares < 1e-280) & effects.values[0].any(axis=0))
        if is_lost.any():
            raise squares_out_of_range(self.names[int(is_lost.argmax())])
        return System(self, effects.triangle(self.rows()), effects)


@dataclass(frozen=True)
class System:
    """Some `columns`, with their fixed `effects` and the `triangle` of what those leave.

    Any combination of the columns can be regressed on any others with no further pass.
    """

    columns: Columns
    triangle: Triangle
    effects: Effects | None = None

    @property
    def width(self) -> int:
        return len(self.triangle.factor)

    @property
    def spreads(self) -> Floats:
        """The columns' lengths about their means, before the fixed effects were taken out."""
        return column_norms(self.triangle.factor) if self.effects is None else self.effects.spreads

    def units(self, columns: Sequence[int]) -> Floats:
        """The combinations that pick these columns."""
        return np.eye(self.width)[:, list(columns)]

    def combined(self, combinations: Floats) -> Rows:
        """Combinations of the columns, without their fixed effects or, given an intercept, their means."""
        rows, triangle = self.columns.rows(), self.triangle
        if self.effects is not None:
            return self.effects.residuals(rows, combinations)

        def fill(out: Floats, span: slice) -> Floats | None:
            block = np.empty((len(out), rows.width), order="F")
            weights = rows.fill(block, span)
            if self.columns.intercept:
                block -= triangle.origin
                block -= triangle.drift
            np.matmul(combinations.T, block.T, out=out.T)
            return weights

        return Rows(rows.count, combinations.shape[1], fill)

    def regress(self, regressors: Floats, response: Floats, projected: Floats | None = None) -> "Regression":
        """Each argument holds combinations of the columns. `projected` are the regressors' first stages."""
        projected = regressors if projected is None else projected
        both, triangle = np.column_stack([projected, response]), self.triangle
        # A first stage with an intercept keeps the regressor's mean.
        centred = np.column_stack([regressors, response]) if self.columns.intercept else both
        means = triangle.origin @ centred, triangle.drift @ centred
        factor, floors = triangularize(triangle.factor @ both), self._floors(both)
        while True:
            examples = triangle.examples @ both
            own = Triangle(factor, *means, triangle.weight, triangle.count, examples)
            solution = solve(own, self.columns.intercept)
            # What the fixed effects leave of a column may be nothing but rounding error.
            absorbed = solution.kept[np.abs(solution.factor.diagonal()) <= floors[solution.kept]]
            if not len(absorbed):
                return Regression(self, solution, projected, response - regressors @ solution.slopes[:, 0])
            for numbers in (factor, *means):
                numbers[..., absorbed[0]] = 0.0
            factor = triangularize(factor)

    def _floors(self, combinations: Floats) -> Floats:
        if self.effects is None:
            return np.zeros(combinations.shape[1])
        errors = ROUNDING * self.effects.weight**0.5 * np.abs(self.effects.origin)
        return np.asarray(np.maximum(DEFAULT_TOLERANCE * self.spreads, errors) @ np.abs(combinations))

    def least_squares(self, regressors: Sequence[int], response: int = -1) -> "Regression":
        return self.regress(self.units(regressors), self.units([response])[:, 0])

    def two_stages(self, regressors: Sequence[int], instruments: Sequence[int]) -> "Regression":
        """Regresses the response on the fitted values of the regressors, which must be identified."""
        projected, names = self.units(regressors), self.columns.names
        endogenous = [column for column in regressors if column not in instruments]
        for column in endogenous:
            first = self.least_squares(instruments, column)
            projected[:, regressors.index(column)] = first.projected @ first.solution.slopes[:, 0]
        plain = self.least_squares(regressors).solution
        # A regressor that is aliased by itself is no fault of the instruments.
        projected[:, np.delete(np.arange(len(regressors)), plain.kept)] = 0.0
        second = self.regress(self.units(regressors), self.units([-1])[:, 0], projected)
        sizes = np.abs(second.solution.factor.diagonal())
        if len(sizes) < len(plain.kept) or (sizes < ROUNDING**0.75 * np.abs(plain.factor.diagonal())).any():
            needy = listing([names[column] for column in endogenous])
            excluded = [names[column] for column in instruments if column not in regressors]
            raise InputError(
                f"The model is not identified. Each endogenous regressor ({needy}) "
                "needs an instrument of its own, which varies apart from the other regressors and any fixed "
                f"effects. The excluded instruments are: {listing(excluded) or 'none'}."
            )
        return second


@dataclass(frozen=True)
class Regression:
    """The `solution` of a regression on the `projected` combinations of a system's columns.

    `error` is the combination that gives the residuals. In two stages they are the structural ones, which
    the solution's are not. Meats are in the coordinates of `basis`, where the regressors are orthonormal.
    """

    system: System
    solution: LeastSquares
    projected: Floats
    error: Floats

    @property
    def n(self) -> int:
        return self.system.triangle.count

    @cached_property
    def rss(self) -> float:
        """The weighted sum of squares of the residuals."""
        return float(np.sum((self.system.triangle.root(self.solution.intercept) @ self.error) ** 2))

    @property
    def rmse(self) -> float:
        """The root of the weighted mean square of the residuals."""
        return math.sqrt(self.rss / self.system.triangle.weight)

    @property
    def constant(self) -> float:
        """What a prediction adds to the columns times their slopes, and to the fixed effects."""
        effects = self.system.effects
        return float(self.solution.intercepts[0] if effects is None else effects.origin @ self.error)

    def residuals(self) -> Floats:
        return dense(self.system.combined(self.error[:, None]))[:, 0]

    def basis(self, times_residuals: bool = False, of: Floats | None = None) -> Rows:
        """The regressors, or others `of` their kind, orthonormal and times the root of the weight.

        With `times_residuals` these are the scores: times the whole weight, and the residual.
        """
        solution, first = self.solution, int(self.solution.intercept)
        whitening = (self.projected if of is None else of)[:, solution.kept] @ solution.inverse
        rows = self.system.combined(np.column_stack([whitening, self.error]))

        def fill(out: Floats, span: slice) -> None:
            block = np.empty((len(out), first + rows.width), order="F")
            weights = rows.fill(block[:, first:], span)
            block[:, :first] = solution.triangle.weight**-0.5
            if times_residuals:
                sizes = block[:, -1] if weights is None else block[:, -1] * weights
            else:
                sizes = np.ones(1) if weights is None else np.sqrt(weights)
            np.multiply(block[:, :-1], sizes[:, None], out=out)

        return Rows(rows.count, solution.rank, fill)

    def covariance_root(self) -> Floats:
        """From the coordinates of `score_rows` to the estimable coefficients."""
        return self.solution.covariance_root()

    def score_rows(self) -> Rows:
        return self.basis(times_residuals=True)

    def leverages(self, of: Floats | None = None) -> Floats:
        """Those of the regressors alone, or the products of their rows with those `of` others."""
        hat, other = np.empty(self.system.columns.data.n), self.basis(of=of)
        for span, block, _ in self.basis().blocks():
            second = block
            if of is not None:
                other.fill(second := np.empty_like(block), span)
            hat[span] = np.einsum("ij,ij->i", block, second)
        return hat

    def row_meat(self, factors: Floats | None = None) -> Floats:
        """The sum of the outer products of the scores, each times its factor."""
        scores = self.score_rows()
        return row_meat(scores, np.eye(scores.width), factors)

    def wald(self, first: int, meat: Floats) -> tuple[float, int]:
        """The F statistic of the regressors from place `first` on, and how many of them are estimable."""
        count = int(np.count_nonzero(self.solution.kept >= first))
        if not count or not np.isfinite(meat).all() or np.linalg.matrix_rank(meat[-count:, -count:]) < count:
            return np.nan, count
        effects = self.solution.effects[-count:, 0]
        return float(effects @ np.linalg.solve(meat[-count:, -count:], effects)) / count, count

    def scores(self, names: tuple[str, ...], hat: Callable[[], Floats]) -> LinearScores:
        """For the sandwiches of any model. `hat` gives the leverages, if they are asked for."""
        columns, solution = self.system.columns, self.solution
        x = dense(self.system.combined(self.projected))
        x += solution.triangle.means[:-1] * solution.intercept
        predictors = Predictors(Layout.of_matrix(names, solution.intercept), (Matrix(x),), columns.data.index)

        def exact() -> tuple[Floats, Floats]:
            values = hat()
            return values, np.where(values < LEVERAGE_ONE, 1 - values, np.nan)

        return LinearScores(solution, predictors, self.residuals(), columns.weights, exact_leverages=exact)


def cluster_meat(scores: Rows, codes: Ints, count: int) -> Floats:
    """The sum of the outer products of the clusters' sums."""
    if count == scores.count:
        return row_meat(scores, np.eye(scores.width))
    sums = cluster_sums(scores, codes, count)
    return np.asarray(sums.T @ sums)


def clustered_root(meat: Floats) -> Floats:
    """A root of a meat of clusters, whose rank may be low. The root of rounding error would hide that."""
    root = semidefinite_root(meat)
    eigenvalues = np.square(root).sum(axis=0)
    return np.asarray(root * ~(eigenvalues < _LEAST_EIGENVALUE * eigenvalues.max(initial=0)))


def dense(rows: Rows) -> Floats:
    """The whole matrix."""
    whole = rows.empty_matrix()

    def within(half: slice) -> None:
        for span, block, _ in rows.blocks(within=half):
            whole[span] = block

    parallel_map(within, halves(rows.count))
    return whole


def with_ones(block: Block) -> Block:
    """For an intercept that only the regressors, or only the instruments, have."""
    return replace(block, places=(-1, *block.places), names=(INTERCEPT, *block.names))
