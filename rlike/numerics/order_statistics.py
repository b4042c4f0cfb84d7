"""Exact order statistics of numbers that are spread over parts, in two passes and little memory."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np

from rlike.arrays import Floats, Ints

T = TypeVar("T")
_LANDMARKS = 2048


@dataclass(frozen=True)
class SpreadNumbers:
    """Numbers that are reached only by `each_part(compute, merge)`."""

    each_part: Callable[[Any, Any], Any]

    def reduce(self, compute: Callable[[Floats], T], merge: Callable[[T, T], T]) -> T:
        return cast(T, self.each_part(compute, merge))

    def order_statistics(self, ranks: Ints, low: float = -np.inf, high: float = np.inf) -> Floats:
        """The values of these ranks, from 0, among the numbers in [low, high].

        Each part first sends evenly spaced landmarks of its own, which bracket every rank. It then sends
        its count below each bracket, and the few values inside.
        """
        brackets = _brackets(self.reduce(partial(_quantile_sketch, low, high), operator.add), ranks)
        parts = self.reduce(partial(_inside, low, high, brackets), operator.add)
        found = np.empty(len(ranks))
        for at, rank in enumerate(ranks):
            below, values, counts = zip(*(part[at] for part in parts), strict=True)
            candidates = np.concatenate(values)
            order = np.argsort(candidates)
            reached = sum(below) + np.cumsum(np.concatenate(counts)[order])
            found[at] = candidates[order[np.searchsorted(reached, rank, side="right")]]
        return found


def _sorted(low: float, high: float, values: Floats) -> Floats:
    return np.sort(values[(values >= low) & (values <= high)])


def _quantile_sketch(low: float, high: float, values: Floats) -> list[tuple[Floats, Floats, Ints]]:
    """Summarizes the sorted values in runs, by each run's first value, last value and length."""
    ordered = _sorted(low, high, values)
    starts = np.arange(0, len(ordered), len(ordered) // _LANDMARKS + 1)
    lengths = np.diff(starts, append=len(ordered))
    return [(ordered[starts], ordered[starts + lengths - 1], lengths)]


def _brackets(parts: list[tuple[Floats, Floats, Ints]], ranks: Ints) -> Floats:
    """Bounds each rank's value, by taking every value as the first of its run and then as the last."""
    firsts, lasts, lengths = (np.concatenate(column) for column in zip(*parts, strict=True))
    ends = []
    for values in (firsts, lasts):
        order = np.argsort(values)
        ends.append(values[order[np.searchsorted(np.cumsum(lengths[order]), ranks, side="right")]])
    return np.column_stack(ends)


def _inside(
    low: float, high: float, brackets: Floats, values: Floats
) -> list[list[tuple[int, Floats, Ints]]]:
    ordered = _sorted(low, high, values)
    starts, stops = (
        np.searchsorted(ordered, brackets[:, 0]),
        np.searchsorted(ordered, brackets[:, 1], side="right"),
    )
    spans = zip(starts.tolist(), stops.tolist(), strict=True)
    return [[(start, *np.unique(ordered[start:stop], return_counts=True)) for start, stop in spans]]
