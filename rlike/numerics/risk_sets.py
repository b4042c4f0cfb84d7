"""Who is at risk at each time to an event, and sums over those risk sets, after one sort."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from rlike.arrays import Bools, Floats, Ints

# As in R, times that differ by less than this share of a typical one differ only by rounding.
_TIED_TIMES = np.finfo(float).eps ** 0.5
_TIED_SCORES = 1e-13
# Linear predictors within this range can share a scale.
_SAFE_RANGE = 200


def _sorted_ties(values: Floats, tolerance: float) -> tuple[Ints, Floats, Bools]:
    """The order of the values, their sorted selves, and where each run of ties begins among those."""
    order = np.argsort(values)
    ordered = values[order]
    typical = min(float(np.abs(ordered).mean()), ordered[-1] - ordered[0])
    return order, ordered, np.append(True, np.diff(ordered) > tolerance * typical)


def _ranks(values: Floats, tolerance: float) -> tuple[Ints, Floats]:
    """Each value's place among the distinct ones, and those."""
    order, ordered, is_new = _sorted_ties(values, tolerance)
    ranks = np.empty(len(values), np.intp)
    ranks[order] = np.cumsum(is_new) - 1
    return ranks, ordered[is_new]


class Risks(NamedTuple):
    """The rows' risks and their `logs`, each less a shift: one for all, or that of the row's last block.

    In the second case, `decays` holds the ratio of each block's scale to that of the block before it.
    """

    logs: Floats
    values: Floats
    shifts: Floats
    decays: Floats


@dataclass(frozen=True)
class RiskSets:
    """Rows in `order` of stratum and time, cut at `bounds` into blocks that share both.

    Every array for rows, taken or given, is in that order, and so is every array for events.
    """

    order: Ints
    bounds: Ints
    times: Floats
    strata: Ints
    """As `times`, for each block."""
    is_event: Bools
    weights: Floats
    delayed: Ints | None = None
    """For start-stop data, the first block in which each row is at risk."""
    efron: bool = field(default=False, kw_only=True)

    @staticmethod
    def of(
        y: Floats, weights: Floats | None = None, strata: Ints | None = None, efron: bool = False
    ) -> "RiskSets":
        """`y` has the columns time and status, or start, stop and status."""
        n, delayed = len(y), None
        if y.shape[1] == 2 and strata is None:
            order, ordered, is_new = _sorted_ties(y[:, 0], _TIED_TIMES)
            starts = np.flatnonzero(is_new)
            times, groups = ordered[starts], np.zeros(len(starts), np.intp)
        else:
            ranks, distinct = _ranks(y[:, :-1].ravel(order="F"), _TIED_TIMES)
            keys = ranks.reshape(-1, n) + (0 if strata is None else strata.astype(np.intp) * len(distinct))
            order = np.argsort(keys[-1])
            stops = keys[-1][order]
            starts = np.flatnonzero(np.append(True, stops[1:] != stops[:-1]))
            groups, places = np.divmod(stops[starts], len(distinct))
            times = distinct[places]
            if len(keys) == 2:
                # An interval as short as rounding error still holds its own end.
                delayed = np.searchsorted(stops[starts], np.minimum(keys[0][order] + 1, stops))
        shares = np.ones(n) if weights is None else weights[order]
        is_event = (y[:, -1] == 1)[order]
        if weights is not None:
            is_event &= shares > 0
        return RiskSets(order, np.append(starts, n), times, groups, is_event, shares, delayed, efron=efron)

    def unsorted(self, values: Floats) -> Floats:
        """Rows back in the order of the data."""
        found = np.empty_like(values)
        found[self.order] = values
        return found

    @cached_property
    def opens(self) -> Bools:
        """Which blocks are the first of a stratum."""
        return np.append(True, self.strata[1:] != self.strata[:-1])

    @cached_property
    def last(self) -> Ints:
        """The block of each row."""
        return np.repeat(np.arange(len(self.times)), np.diff(self.bounds))

    @cached_property
    def first(self) -> Ints:
        """The first block in which each row is at risk."""
        if self.delayed is not None:
            return self.delayed
        return np.maximum.accumulate(np.arange(len(self.opens)) * self.opens)[self.last]

    @cached_property
    def events(self) -> Ints:
        return np.flatnonzero(self.is_event)

    @cached_property
    def event_blocks(self) -> Ints:
        return self.last[self.events]

    @cached_property
    def counts(self) -> Ints:
        """The number of events in each block."""
        return np.bincount(self.event_blocks, minlength=len(self.times))

    @cached_property
    def fractions(self) -> Floats:
        """The share of its tied events that Efron's method has taken out of each event's risk set."""
        if not self.efron:
            return np.zeros(len(self.events))
        earlier = (np.cumsum(self.counts) - self.counts)[self.event_blocks]
        return np.asarray((np.arange(len(earlier)) - earlier) / self.counts[self.event_blocks])

    @cached_property
    def event_weights(self) -> Floats:
        """For each event, the mean weight of those that are tied with it."""
        own = self.weights[self.events]
        return own if (own == 1).all() else self.tied_means(own)

    def by_block(self, values: Floats) -> Floats:
        """Sums the events' values."""
        return np.bincount(self.event_blocks, values, len(self.times)).astype(float)

    def tied_means(self, values: Floats) -> Floats:
        """For each event, the mean of the values of those that are tied with it."""
        return np.asarray(self.by_block(values)[self.event_blocks] / self.counts[self.event_blocks])

    def tallies(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """For each block, the weight that is at risk, that has the event, and that is censored."""
        size = len(self.times)
        leaving, entering = np.bincount(self.last, weights, size), np.bincount(self.first, weights, size)
        at_risk = np.cumsum((leaving - np.append(entering[1:], 0))[::-1])[::-1]
        censored = np.bincount(self.last, weights * ~self.is_event).astype(float)
        return at_risk, self.by_block(weights[self.events]), censored

    @cached_property
    def _entries(self) -> tuple[Ints, Ints]:
        """The rows in order of their first block, and where each block's begin."""
        sizes = np.bincount(self.first, minlength=len(self.times))
        return np.argsort(self.first, kind="stable"), np.append(0, np.cumsum(sizes))

    def risks(self, eta: Floats) -> Risks:
        """exp(eta) on scales that keep it in range."""
        top = float(eta.max())
        if top - eta.min() < _SAFE_RANGE or self.delayed is not None:
            logs = eta - top
            return Risks(logs, np.exp(logs), np.array([top]), np.empty(0))
        # The largest of those who are still at risk.
        latest_first = pd.Series(np.maximum.reduceat(eta, self.bounds[:-1])[::-1])
        shifts = np.asarray(latest_first.groupby(self.strata[::-1]).cummax())[::-1]
        logs = eta - shifts[self.last]
        return Risks(logs, np.exp(logs), shifts, np.exp(np.minimum(np.diff(shifts, prepend=shifts[0]), 0)))

    def means(
        self, risks: Risks, x: Floats | None = None, out: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """For each event, the total weighted risk of its risk set, and the mean of row-major x there."""
        from rlike.numerics.risk_kernels import risk_means

        x = np.empty((len(self.order), 0)) if x is None else x
        totals = np.empty(len(self.events))
        out = np.empty((len(totals), x.shape[1])) if out is None else out
        entries, ends = (self.bounds[:0], self.bounds[:0]) if self.delayed is None else self._entries
        scratch = np.empty(x.shape[1]), np.empty(x.shape[1])
        rows = self.fractions, risks.decays, risks.values * self.weights, x
        risk_means(self.bounds, self.opens, entries, ends, self.is_event, *rows, totals, out, *scratch)
        return totals, out

    def gathered(self, risks: Risks, hazards: Floats) -> Floats:
        """For each row, its risk times the sum of `hazards` over the events for which it is at risk."""
        from rlike.numerics.risk_kernels import while_at_risk

        out, before = np.empty(len(self.order)), np.empty(0 if self.delayed is None else len(self.times))
        while_at_risk(
            self.bounds, self.opens, self.is_event, self.fractions, risks.decays, hazards, out, before
        )
        if self.delayed is not None:
            out -= before[self.delayed]
        out *= risks.values
        return out

    def hazards(self, eta: Floats) -> tuple[float, Floats]:
        """The log partial likelihood, and each row's weighted expected number of events."""
        risks = self.risks(eta)
        totals = self.means(risks)[0]
        value = self.weights[self.events] @ risks.logs[self.events] - self.event_weights @ np.log(totals)
        return float(value), self.weights * self.gathered(risks, self.event_weights / totals)

    def pairs(self, scores: Floats) -> Floats:
        """For each row, the weight of the others with which it is concordant, discordant and tied.

        A pair is concordant if the one with the higher score has the event first.
        """
        from rlike.numerics.risk_kernels import count_pairs

        ranks, distinct = _ranks(scores, _TIED_SCORES)
        found, trees = np.zeros((len(ranks), 3)), np.zeros((4, len(distinct) + 1))
        at_risk, at_rank, failed, failed_at_rank = trees
        entries, ends = self._entries
        count_pairs(
            self.bounds,
            entries,
            ends,
            self.is_event,
            ranks,
            self.weights,
            at_risk,
            at_rank,
            failed,
            failed_at_rank,
            found,
            0,
        )
        return found


def concordance_of(totals: Floats) -> float:
    """Harrell's C from the weights of concordant, discordant and tied pairs; NaN if there are none."""
    return float((totals[0] + totals[2] / 2) / totals.sum()) if totals.sum() > 0 else np.nan
