"""What a term may ask about a column's fitted rows, whether they are in memory or in many partitions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol, TypeVar

import numpy as np

from rlike.arrays import Floats, Ints

T = TypeVar("T")
_FEWEST_SELECTED, _MOST_SELECTIONS = 20_000, 6


class Population(Protocol):
    """The numbers of one column, in all the fitted rows."""

    def reduce(self, compute: Callable[[Floats], T], merge: Callable[[T, T], T]) -> T:
        """`compute` of each part, merged. A part may be empty, and holds NaN for NA."""

    def order_statistics(self, ranks: Ints, low: float = -np.inf, high: float = np.inf) -> Floats:
        """The values of these ranks, from 0, among those from `low` to `high`."""


@dataclass(frozen=True, slots=True)
class InMemory:
    values: Floats

    def reduce(self, compute: Callable[[Floats], T], merge: Callable[[T, T], T]) -> T:
        return compute(self.values)

    def order_statistics(self, ranks: Ints, low: float = -np.inf, high: float = np.inf) -> Floats:
        is_whole = low == -np.inf and high == np.inf
        # NaN sorts last, so it takes no rank.
        values = self.values.copy() if is_whole else self.values[(self.values >= low) & (self.values <= high)]
        if len(values) < _FEWEST_SELECTED or len(ranks) > _MOST_SELECTIONS:
            values.sort()
            return values[ranks]
        # NumPy's selection is quick for only one rank at a time.
        found, start = {}, 0
        for rank in np.unique(ranks).tolist():
            if rank > start:
                values[start:].partition(rank - start)
                found[rank], start = values[rank], rank + 1
            else:
                found[rank] = np.fmin.reduce(values[start:])
        return np.array([found[rank] for rank in ranks.tolist()])


@dataclass(frozen=True, slots=True)
class Extent:
    """`count` leaves out the `missing` values. With none counted, `low` and `high` are NaN."""

    count: int
    missing: int
    low: float
    high: float

    @staticmethod
    def of(part: Floats) -> "Extent":
        missing = int(np.count_nonzero(np.isnan(part)))
        low, high = np.fmin.reduce(part, initial=np.nan), np.fmax.reduce(part, initial=np.nan)
        return Extent(len(part) - missing, missing, float(low), float(high))

    def merge(self, other: "Extent") -> "Extent":
        low, high = np.fmin(self.low, other.low), np.fmax(self.high, other.high)
        return Extent(self.count + other.count, self.missing + other.missing, float(low), float(high))


@dataclass(frozen=True, slots=True)
class Moments:
    """`squares` is the sum of squares about the mean, and NaN if a value is infinite."""

    count: int
    missing: int
    total: float
    mean: float
    squares: float

    @staticmethod
    def of(part: Floats) -> "Moments":
        with np.errstate(all="ignore"):
            present, total = part, float(part.sum())
            if np.isnan(total):
                present = part[~np.isnan(part)]
                total = float(present.sum())
            count, missing = len(present), len(part) - len(present)
            if not count or not np.isfinite(total):
                return Moments(count, missing, total, total if count else np.nan, np.nan if count else 0.0)
            # A second pass, so that the mean of a constant is that constant.
            mean = total / count + float((present - total / count).sum()) / count
            deviations = present - mean
            return Moments(count, missing, total, mean, float(deviations @ deviations))

    def merge(self, other: "Moments") -> "Moments":
        """The moments of both sets of values (Chan, Golub and LeVeque 1983)."""
        count, missing = self.count + other.count, self.missing + other.missing
        total = self.total + other.total
        if not self.count or not other.count:
            only = self if self.count else other
            return Moments(count, missing, total, only.mean, only.squares)
        gap, share = other.mean - self.mean, other.count / count
        mean = self.mean + gap * share if np.isfinite(total) else total
        return Moments(
            count, missing, total, mean, self.squares + other.squares + gap * gap * self.count * share
        )

    @property
    def variance(self) -> float:
        return self.squares / (self.count - 1) if self.count > 1 else np.nan


def extent(population: Population) -> Extent:
    return population.reduce(Extent.of, Extent.merge)


def moments(population: Population) -> Moments:
    return population.reduce(Moments.of, Moments.merge)


def _count_between(low: float, high: float, part: Floats) -> int:
    return int(np.count_nonzero((part >= low) & (part <= high)))


def quantiles_of(
    population: Population, probabilities: Floats, low: float = -np.inf, high: float = np.inf
) -> Floats:
    """The quantiles of the values from `low` to `high`, or NaN if there are none.

    R's default (type 7 of Hyndman and Fan 1996) to the last bit, since a tie with a break matters.
    """
    count = population.reduce(partial(_count_between, low, high), int.__add__)
    if not count:
        return np.full(len(probabilities), np.nan)
    place = 1 + (count - 1) * probabilities
    ranks = np.concatenate([np.floor(place), np.ceil(place)]).astype(np.intp) - 1
    below, above = population.order_statistics(ranks, low, high).reshape(2, -1)
    share = place - np.floor(place)
    return np.where(below == above, below, (1 - share) * below + share * above)
