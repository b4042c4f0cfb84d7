"""The passes of a glm over its rows. Each works out all that it needs from the coefficients and one part."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.design.layout import Layout
from rlike.design.model_data import AnyData
from rlike.models.generalized.exponential_families import Observed
from rlike.models.generalized.families import Family
from rlike.models.generalized.responses import observed
from rlike.numerics.blocks import Rows
from rlike.numerics.compact import LinearBlock
from rlike.numerics.least_squares import LeastSquares
from rlike.numerics.threads import parallel_map
from rlike.numerics.triangle import Triangle

# Terms of this size that cancel against the intercept would cost the linear predictor too many digits.
_MOST_CANCELLED = 1e3


@dataclass(frozen=True)
class CentredCoefs:
    """Centred coefficients, which define level + (x - centre)'slopes."""

    level: float
    slopes: Floats
    centre: Floats

    @staticmethod
    def of(solution: LeastSquares) -> "CentredCoefs":
        means = solution.triangle.means * solution.intercept
        return CentredCoefs(float(means[-1]), solution.slopes[:, 0], means[:-1])

    @staticmethod
    def through(intercept: float, slopes: Floats) -> "CentredCoefs":
        return CentredCoefs(intercept, slopes, np.zeros(len(slopes)))

    @cached_property
    def intercept(self) -> float:
        return self.level - float(self.centre.dot(self.slopes))

    def at(self, x: LinearBlock) -> Floats:
        if self._cancels:
            return (x - self.centre) @ self.slopes + self.level
        return x @ self.slopes + self.intercept

    def level_at(self, centre: Floats) -> float:
        return self.level + float((centre - self.centre).dot(self.slopes))

    def minus(self, other: "CentredCoefs") -> "CentredCoefs":
        return CentredCoefs(self.level - other.level_at(self.centre), self.slopes - other.slopes, self.centre)

    def plus(self, other: "CentredCoefs", times: float) -> "CentredCoefs":
        level = self.level + times * other.level_at(self.centre)
        return CentredCoefs(level, self.slopes + times * other.slopes, self.centre)

    def among(self, columns: Ints, width: int) -> "CentredCoefs":
        """The same function, with its slopes at these `columns` of `width`."""
        slopes, centre = np.zeros((2, width))
        slopes[columns], centre[columns] = self.slopes, self.centre
        return CentredCoefs(self.level, slopes, centre)

    @cached_property
    def _cancels(self) -> bool:
        return bool(np.abs(self.centre).dot(np.abs(self.slopes)) > _MOST_CANCELLED * max(abs(self.level), 1))


class Block(NamedTuple):
    span: slice
    rows: Observed
    x: LinearBlock
    offset: Floats | None


Regressand: TypeAlias = Callable[[Block], tuple[Floats, Floats]]


class Means(NamedTuple):
    """The fitted means of some rows. `slope` is their derivative in the linear predictor."""

    family: Family
    rows: Observed
    eta: Floats
    mu: Floats
    slope: Floats

    @staticmethod
    def of(family: Family, block: Block, coefs: CentredCoefs | None) -> "Means":
        """The means at these coefficients or, given None, at R's starting values from the response."""
        _, rows, x, offset = block
        if coefs is None:
            return Means.first(family, rows)
        return Means.at(family, rows, coefs.at(x) if offset is None else coefs.at(x) + offset)

    @staticmethod
    def first(family: Family, rows: Observed) -> "Means":
        return Means.at(family, rows, family.link_functions.forward(family.first_means(rows)))

    @staticmethod
    def at(family: Family, rows: Observed, eta: Floats) -> "Means":
        return Means(family, rows, eta, *family.link_functions.inverse(eta))

    def deviances(self) -> Floats:
        return self.rows.weighted(self.family.distribution.deviances(self.rows, self.mu))

    def deviance(self) -> float:
        """The deviance of these rows, which is infinite if any mean is impossible."""
        link, bounds = self.family.link_functions, self.family.distribution.bounds
        if link.limits != bounds and not (bounds[0] < self.mu.min() and self.mu.max() < bounds[1]):
            return math.inf
        total = float(self.deviances().sum())
        return math.inf if math.isnan(total) or (link.needs_positive and self.eta.min() <= 0) else total

    def working_weights(self) -> Floats:
        if self.family.is_canonical and self.family.distribution.is_discrete:
            return self.rows.weighted(self.slope)
        return self.rows.weighted(self.slope / self.family.distribution.variance(self.mu) * self.slope)

    def working_residuals(self) -> Floats:
        return (self.rows.y - self.mu) / self.slope

    def residuals(self, kind: str) -> Floats:
        """Of the kind "deviance", "pearson", "response" or "working"."""
        gaps = self.rows.y - self.mu
        with np.errstate(all="ignore"):
            if kind == "deviance":
                sizes = np.sqrt(np.maximum(self.deviances(), 0))
                return np.where(gaps < 0, 0 - sizes, sizes)
            if kind == "pearson":
                return np.asarray(gaps * np.sqrt(self.rows.weighted(1 / self.family.variance(self.mu))))
            return gaps if kind == "response" else self.working_residuals()


class Totals(NamedTuple):
    """Sums over the rows. `drift` is the last step's largest move toward an infinite limit."""

    deviance: float = 0.0
    pearson: float = 0.0
    likelihood_sum: float = 0.0
    drift: float = 0.0

    def merge(self, other: "Totals") -> "Totals":
        sums = (ours + theirs for ours, theirs in zip(self[:-1], other[:-1], strict=True))
        return Totals._make((*sums, max(self.drift, other.drift)))


@dataclass(frozen=True)
class Model:
    """A family with some terms of a design. It holds no rows.

    `information_ratio` gives each row's observed information over its expected, to take Newton's steps.
    """

    family: Family
    layout: Layout
    information_ratio: Callable[[Means], Floats] | None = None

    def on(self, columns: Ints) -> "Model":
        """The same model with only these predictors, which are whole terms in order."""
        layout = self.layout
        terms = np.unique(layout.term_of[columns]).tolist()
        names = tuple(layout.names[at] for at in columns)
        parts, widths = tuple(layout.parts[at] for at in terms), tuple(layout.widths[at] for at in terms)
        return Model(self.family, replace(layout, names=names, parts=parts, widths=widths))

    def predictors(self, part: AnyData) -> Rows:
        whole = part.predictors
        return (
            whole.rows_again() if whole.layout is self.layout else replace(whole, layout=self.layout).rows()
        )

    def blocks(self, part: AnyData) -> Iterator[Block]:
        return chain.from_iterable(self.segments(part))

    def segments(self, part: AnyData) -> list[Iterator[Block]]:
        """Runs of blocks, which threads can walk side by side."""
        predictors, rows, offset = self.predictors(part), observed(self.family, part), part.offset

        def walk(within: slice) -> Iterator[Block]:
            for span, x, _ in (predictors.compact or predictors).blocks(within=within):
                yield Block(span, rows[span], x, None if offset is None else offset[span])

        return [walk(within) for within in predictors.segments()]

    def triangle(self, part: AnyData, regress: Regressand) -> Triangle:
        """The weighted triangle of the predictors and a column. `regress` gives that and the weights."""
        x, rows, offset = self.predictors(part), observed(self.family, part), part.offset

        if x.compact:
            return part.triangle_of(x.beside(1, self._regressed(part, regress).fill))

        def fill(out: Floats, span: slice) -> Floats:
            x.fill(out[:, :-1], span)
            out[:, -1], weights = regress(
                Block(span, rows[span], out[:, :-1], None if offset is None else offset[span])
            )
            return weights

        with np.errstate(all="ignore"):
            return part.triangle_of(Rows(x.count, x.width + 1, fill, x.order))

    def _regressed(self, part: AnyData, regress: Regressand) -> Rows:
        """The column and the weights of all rows, for a triangle that reads them more than once."""
        column, weights = np.empty((2, part.n))
        with np.errstate(all="ignore"):
            for block in self.blocks(part):
                column[block.span], weights[block.span] = regress(block)
        return Rows.of(column[:, None], weights)


def scoring_pass(model: Model, data: AnyData, coefs: CentredCoefs | None) -> tuple[float, Triangle]:
    """The deviance at `coefs`, and the weighted triangle of the predictors and the working response."""
    return data.reduce(partial(_scoring, model, coefs), _merge_scoring)


def closing_pass(model: Model, data: AnyData, coefs: CentredCoefs, before: CentredCoefs | None) -> Totals:
    """The sums at `coefs`, which a step from `before` reached."""
    return data.reduce(partial(_closing, model, coefs, before), Totals.merge)


def _scoring(model: Model, coefs: CentredCoefs | None, part: AnyData) -> tuple[float, Triangle]:
    # By block, since the triangle may read the rows in threads, and a second time.
    deviances: dict[int, float] = {}

    def regress(block: Block) -> tuple[Floats, Floats]:
        means = Means.of(model.family, block, coefs)
        weights, deviance = means.working_weights(), means.deviance()
        residuals = means.working_residuals()
        if model.information_ratio:
            ratio = model.information_ratio(means)
            weights, residuals = weights * ratio, residuals / ratio
        working = residuals + (means.eta if block.offset is None else means.eta - block.offset)
        is_valid = math.isfinite(deviance + weights.dot(working))
        deviances[block.span.start] = deviance if is_valid else math.inf
        return working, weights if is_valid else np.zeros(len(weights))

    triangle = model.triangle(part, regress)
    return sum(deviances[start] for start in sorted(deviances)), triangle


def _merge_scoring(one: tuple[float, Triangle], two: tuple[float, Triangle]) -> tuple[float, Triangle]:
    return one[0] + two[0], one[1].merge(two[1])


def _closing(model: Model, coefs: CentredCoefs, before: CentredCoefs | None, part: AnyData) -> Totals:
    with np.errstate(all="ignore"):
        sums = parallel_map(partial(_totals, model.family, coefs, before), model.segments(part))
    return reduce(Totals.merge, sums)


def _totals(
    family: Family, coefs: CentredCoefs, before: CentredCoefs | None, blocks: Iterator[Block]
) -> Totals:
    totals, step = Totals(), before and coefs.minus(before)
    for block in blocks:
        means = Means.of(family, block, coefs)
        pearson = drift = 0.0
        if not family.has_known_dispersion:
            # R's estimate has the weights from before the last step, and the residuals from after it.
            pearson = float(
                Means.of(family, block, before).working_weights() @ means.working_residuals() ** 2
            )
        if family.distribution.is_discrete:
            drift = math.inf if step is None else _drift(means, step.at(block.x))
        likelihood_sum = 0.0 if family.is_quasi else family.distribution.likelihood_sum(block.rows, means.mu)
        totals = totals.merge(Totals(means.deviance(), pearson, likelihood_sum, drift))
    return totals


def _drift(means: Means, step: Floats) -> float:
    shares = step / means.working_residuals()
    if not means.rows.is_binary:
        shares = shares[means.family.sides(means.rows.y) != 0]
    return float(np.max(shares, initial=0.0))
