"""Cox's partial likelihood, with its derivatives, its maximum and each row's part in them.

The information is one weighted X'WX, less an outer product of the risk set's mean for each event.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.design.model_data import AnyData
from rlike.errors import InputError, LimitError
from rlike.numerics.newton import Likelihood, Maximum, maximize
from rlike.numerics.risk_sets import Risks, RiskSets

# A column is aliased if the earlier ones leave less than this share of its information.
_ALIASED = 1e-11
_BLOCK_CELLS, _LEAST_BLOCK = 16_000, 256
# Tall data start from the fit to every so many rows, if those have enough events for each column.
_THINNING, _EVENTS_PER_COLUMN = 20, 200
_MOST_EXACT_STEPS = 5e9


def weighted_gram(x: Floats, weights: Floats) -> Floats:
    """X'WX, in blocks that stay in the cache."""
    size = max(_BLOCK_CELLS // max(x.shape[1], 1), _LEAST_BLOCK)
    total = np.zeros((x.shape[1],) * 2)
    for start in range(0, len(x), size):
        block = x[start : start + size]
        total += np.einsum("ij,i->ij", block, weights[start : start + size]).T @ block
    return total


class Point(NamedTuple):
    """At some coefficients: the rows' `risks`, and for each event its risk set's `totals` and `means`."""

    risks: Risks
    totals: Floats
    means: Floats


@dataclass(frozen=True)
class PartialLikelihood:
    """`x` holds the sorted rows of some `columns`, less their stratum's `centres` and divided by `units`."""

    sets: RiskSets
    x: Floats
    offset: Floats | None
    columns: Ints
    centres: Floats
    units: Floats
    is_exact: bool

    @staticmethod
    def of(data: AnyData, y: Floats, strata: Ints | None, ties: str) -> "PartialLikelihood":
        data.check_width()
        sets, width = RiskSets.of(y, data.weights, strata, ties == "efron"), len(data.names)
        x, centre, units = _sorted_columns(data, sets.order)
        centres = centre[None]
        if strata is not None:
            starts = sets.bounds[:-1][sets.opens]
            sizes = np.diff(np.append(starts, data.n))
            within = np.add.reduceat(x, starts) / sizes[:, None]
            x -= np.repeat(within, sizes, axis=0)
            centres = np.zeros((int(strata.max()) + 1, width))
            centres[sets.strata[sets.opens]] = centre + within * units
        offset = None if data.offset is None else data.offset[sets.order]
        is_exact = ties == "exact" and sets.counts.max() > 1
        return PartialLikelihood(sets, x, offset, np.arange(width), centres, units, is_exact)

    def only(self, columns: Ints) -> "PartialLikelihood":
        if len(columns) == len(self.columns):
            return self
        x, centres = np.ascontiguousarray(self.x[:, columns]), self.centres[:, columns]
        return replace(self, x=x, columns=self.columns[columns], centres=centres, units=self.units[columns])

    def eta(self, values: Floats) -> Floats:
        eta: Floats = self.x @ values
        return eta if self.offset is None else eta + self.offset

    def at(self, values: Floats, out: Floats | None = None) -> Point:
        risks = self.sets.risks(self.eta(values))
        return Point(risks, *self.sets.means(risks, self.x, out))

    def expected(self, point: Point, factors: Floats | float = 1.0) -> Floats:
        """Each row's expected number of events, or its expected sum of the events' `factors`."""
        return self.sets.gathered(point.risks, self.sets.event_weights * factors / point.totals)

    def information(self, point: Point, factors: Floats) -> Floats:
        """The sum over the events of `factors` times the covariance of x in the risk set."""
        rows = weighted_gram(self.x, self.expected(point, factors) * self.sets.weights)
        return rows - weighted_gram(point.means, self.sets.event_weights * factors)

    @cached_property
    def _observed(self) -> Floats:
        return self.sets.weights * self.sets.is_event

    @cached_property
    def _observed_x(self) -> Floats:
        return self._observed @ self.x

    def evaluate(self, values: Floats, scratch: Floats | None = None) -> Likelihood:
        if self.is_exact:
            return self._exact(values)
        point, weights = self.at(values, scratch), self.sets.event_weights
        value = self._observed @ point.risks.logs - weights @ np.log(point.totals)
        information = self.information(point, np.ones(1))
        return Likelihood(float(value), self._observed_x - weights @ point.means, information)

    def _exact(self, values: Floats) -> Likelihood:
        from rlike.numerics.risk_kernels import subset_moments

        sets, width, eta = self.sets, len(values), self.eta(values)
        most = np.maximum.reduceat(sets.counts, np.flatnonzero(sets.opens))[np.cumsum(sets.opens) - 1]
        if float(most @ np.diff(sets.bounds)) * (width**2 + 20) > _MOST_EXACT_STEPS:
            raise LimitError(
                f'With {most.max():,} events tied, the exact likelihood would take too long. Use "efron".'
            )
        size, gradient, information = most.max() + 1, self._observed_x.copy(), np.zeros((width, width))
        scratch = np.zeros(size), np.zeros((size, width)), np.zeros((size, width, width)), np.zeros(width)
        total = subset_moments(
            sets.bounds, sets.opens, sets.counts, most, eta, self.x, *scratch, gradient, information
        )
        return Likelihood(float(self._observed @ eta - total), gradient, information)

    def estimable(self) -> tuple[Ints, Floats]:
        """The columns that are not aliased within the risk sets, and a basis of the null space."""
        zero = np.zeros(len(self.columns))
        information = self.evaluate(zero).information
        sizes = np.einsum("i,ij,ij->j", self.expected(self.at(zero)) * self.sets.weights, self.x, self.x)
        left, is_kept = information.copy(), np.zeros(len(zero), bool)
        for at in range(len(zero)):
            is_kept[at] = left[at, at] > _ALIASED * sizes[at]
            if is_kept[at]:
                left[at:, at:] -= np.outer(left[at:, at], left[at, at:] / left[at, at])
        kept, space = np.flatnonzero(is_kept), np.eye(len(zero))[:, ~is_kept]
        space[kept] = -np.linalg.solve(information[np.ix_(kept, kept)], information[kept][:, ~is_kept])
        return kept, space * self.units[~is_kept] / self.units[:, None]

    def maximum(self, start: Floats | None = None) -> Maximum:
        scratch = np.empty((len(self.sets.events), len(self.columns)))
        start = np.zeros(len(self.columns)) if start is None else start
        return maximize(lambda values: self.evaluate(values, scratch), start)

    def schoenfeld(self, point: Point) -> Floats:
        """For each event, its x less the mean of its risk set."""
        means = np.empty_like(point.means)
        for at in range(len(self.columns)):
            means[:, at] = self.sets.tied_means(point.means[:, at])
        return np.asarray(self.x[self.sets.events] - means)

    def scores(self, point: Point) -> Floats:
        """Each row's part in the gradient, before its weight."""
        self.refuse_exact("Score residuals and robust variances")
        found = self.x * -self.expected(point)[:, None]
        for at in range(len(self.columns)):
            found[:, at] += self.expected(point, point.means[:, at])
        found[self.sets.events] += self.schoenfeld(point)
        return np.asarray(found)

    def refuse_exact(self, what: str) -> None:
        if self.is_exact:
            raise InputError(f'{what} are not defined for the exact likelihood with ties. Fit with "efron".')


def _sorted_columns(data: AnyData, order: Ints) -> tuple[Floats, Floats, Floats]:
    """Row-major X in this order, with its centres and units. Any that are roughly right will do."""
    x, places = np.empty((data.n, len(data.names))), np.empty_like(order)
    places[order] = np.arange(data.n)
    sample = data.predictors.take(np.arange(0, data.n, max(data.n // 1000, 1))).dense()
    centre = np.median(sample, axis=0)
    units = np.abs(sample - centre).max(axis=0)
    units = np.where(units > 0, units, 1.0)
    if x.size:
        whole_rows = x.view(np.dtype((np.void, x.strides[0])))[:, 0]
        for span, block, _ in data.predictors.rows().blocks():
            block -= centre
            block /= units
            whole_rows[places[span]] = np.ascontiguousarray(block).view(whole_rows.dtype)[:, 0]
    return x, centre, units


def warm_start(data: AnyData, y: Floats, strata: Ints | None, ties: str, units: Floats) -> Floats | None:
    """For tall data, the fit to a few of the rows, if it is finite and of full rank. So then is the whole."""
    rows = np.arange(0, data.n, _THINNING)
    if ties == "exact" or y[rows, -1].sum() < _EVENTS_PER_COLUMN * max(len(units), 5):
        return None
    few = PartialLikelihood.of(data.take(rows), y[rows], None if strata is None else strata[rows], ties)
    if len(few.estimable()[0]) < len(units):
        return None
    found = few.maximum()
    # Where the few say little, as with matched pairs, their estimates may be far out.
    is_known = found.converged and not found.runaway.size and np.abs(found.root).max(initial=0) < 1
    return found.values * units / few.units if is_known else None
