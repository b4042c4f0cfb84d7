"""Exact tests of a table of counts, given its margins."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rlike.arrays import Floats, Ints
from rlike.errors import LimitError

MOST_ARCS, MOST_PATHS, MOST_OBSERVATIONS = 500_000_000, 20_000_000, 5_000_000
_MOST_PRODUCTS = 10**10
_ARCS_AT_ONCE = 1 << 16
# With a mean count below this, listing the cells of a row is quicker than bounding them.
_BOUNDS_PAY_FROM = 8
# Probabilities this close, relatively, count as equal.
_TIE = 1e-7
_NEGLIGIBLE = 1e-300
# Logarithms are held as whole multiples of this, so that equal products have equal sums.
_UNIT = 2.0**-30
# Room in a bound for the rounding of those logarithms.
_SLACK = 1 << 20


def _too_many_counts() -> LimitError:
    return LimitError(
        "These counts are too large for an exact test. The chi-squared one is accurate for them."
    )


def _likely_steps(a: float, b: float, c: float, d: float, log_odds: float) -> tuple[float, float]:
    """The range of changes to a first cell `a` outside which the chance underflows."""
    least, most = low, high = -min(a, d), min(b, c)
    while low < high:
        step = (low + high) // 2
        rises = math.log((b - step) * (c - step) / ((a + step + 1) * (d + step + 1))) + log_odds > 0
        low, high = (step + 1, high) if rises else (low, step)
    # The variance is at most about the smallest cell at the mode.
    reach = math.ceil(40 * math.sqrt(min(low - least, most - low) + 1)) + 500
    if reach > MOST_OBSERVATIONS:
        raise _too_many_counts()
    return max(low - reach, least), min(low + reach, most)


@dataclass(frozen=True)
class FirstCells:
    """The sum of the first cells of 2 by 2 tables, which is all that tells of their common odds ratio."""

    strata: Floats
    """The tables, along the last axis."""

    def distribution(self, log_odds: float) -> tuple[Floats, Floats]:
        """The sum's excess over the observed one, and the chance of each, less the tails that underflow."""
        first, chances = 0.0, np.ones(1)
        for a, b, c, d in self.strata.reshape(4, -1).T.tolist():
            steps = np.arange(*_likely_steps(a, b, c, d, log_odds))
            ratios = np.log((b - steps) * (c - steps) / ((a + steps + 1) * (d + steps + 1))) + log_odds
            # Summed outward from the mode, where the digits matter.
            mode = np.count_nonzero(ratios > 0)
            logs = np.concatenate([-np.cumsum(ratios[:mode][::-1])[::-1], [0], np.cumsum(ratios[mode:])])
            kept = np.flatnonzero(logs > math.log(_NEGLIGIBLE))
            if len(chances) * len(kept) > _MOST_PRODUCTS:
                raise _too_many_counts()
            chances = np.convolve(chances, special.softmax(logs[kept]))
            left = np.flatnonzero(chances > _NEGLIGIBLE)
            first, chances = (
                first + (steps[0] if len(steps) else 0) + kept[0] + left[0],
                chances[left[0] : left[-1] + 1],
            )
        return np.arange(len(chances), dtype=np.float64) + first, chances

    def p_value(self, odds_ratio: float, alternative: str) -> float:
        excess, chances = self.distribution(math.log(odds_ratio))
        if alternative == "two.sided":
            counted = chances <= chances[excess == 0].sum() * (1 + _TIE)
        else:
            counted = excess <= 0 if alternative == "less" else excess >= 0
        return min(float(chances[counted].sum()), 1.0)

    def estimate(self, below: float, above: float) -> tuple[float, tuple[float, float]]:
        """The conditional maximum likelihood odds ratio, and the interval that leaves these tails."""
        from scipy.optimize import brentq

        (a, b), (c, d) = self.strata
        totals = np.maximum(a + b + c + d, 1)
        start = math.log(
            (np.sum(a * d / totals) or 0.5 / totals.max()) / (np.sum(b * c / totals) or 0.5 / totals.max())
        )
        excess, chances = self.distribution(start)
        logs = np.log(chances)

        def solve(expected: Floats, target: float) -> float:
            def gap(shift: float) -> float:
                tilted = logs + shift * excess
                weights = np.exp(tilted - tilted.max())
                return float(weights @ expected / weights.sum()) - target

            reach = 4 / math.sqrt(chances @ excess**2 + 0.25)
            while gap(-reach) * gap(reach) > 0:
                reach *= 2
            return math.exp(start + brentq(gap, -reach, reach, xtol=1e-13))

        is_least, is_most = not np.minimum(a, d).any(), not np.minimum(b, c).any()
        low = 0.0 if is_least or not below else solve((excess >= 0).astype(float), below)
        high = math.inf if is_most or not above else solve((excess <= 0).astype(float), above)
        if is_least or is_most:
            return (math.nan if is_least and is_most else 0.0 if is_least else math.inf), (low, high)
        return solve(excess, 0), (low, high)


@dataclass(frozen=True)
class _Paths:
    """The ways to fill the first columns that are still undecided, by node and then by score.

    A node is the sorted row totals that remain. A score is -Σ log(cell!), in units: the greater it is in the
    end, the likelier the table.
    """

    nodes: Ints
    node: Ints
    scores: Ints
    chances: Floats

    @classmethod
    def merged(cls, remainders: Ints, arc: Ints, scores: Ints, chances: Floats) -> "_Paths":
        """Path i ends at `remainders[arc[i]]`. Those with one node and one score become one."""
        remainders = np.sort(remainders, axis=1)
        codes = np.zeros(len(remainders), np.intp)
        for totals in remainders.T[:-1]:
            codes = pd.factorize(codes * (totals.max() + 1) + totals)[0]
        nodes = np.empty((codes.max() + 1, remainders.shape[1]), np.int64)
        nodes[codes] = remainders
        node, span = codes[arc], int(np.ptp(scores)) + 1
        fits = len(nodes) * span < 2**62
        order = np.argsort(node * span + (scores - scores.min())) if fits else np.lexsort((scores, node))
        node, scores = node[order], scores[order]
        starts = np.flatnonzero(np.append(True, (node[1:] != node[:-1]) | (scores[1:] != scores[:-1])))
        return cls(nodes, node[starts], scores[starts], np.add.reduceat(chances[order], starts))

    @cached_property
    def by_row(self) -> Ints:
        return np.ascontiguousarray(self.nodes.T)

    @cached_property
    def later(self) -> Ints:
        """For each row and node, the total of the rows after it."""
        return np.asarray(self.by_row.sum(axis=0) - np.cumsum(self.by_row, axis=0))

    @cached_property
    def starts(self) -> Ints:
        """Where each node's paths begin, and then their number."""
        return np.searchsorted(self.node, np.arange(len(self.nodes) + 1))

    @cached_property
    def _keys(self) -> tuple[Ints, Ints, Ints, Ints]:
        """One increasing key for the paths, with each node's least score, range of scores and first key."""
        least = self.scores[self.starts[:-1]]
        spans = self.scores[self.starts[1:] - 1] - least
        offsets = np.cumsum(spans + 2) - spans
        return (offsets - least)[self.node] + self.scores, least, spans, offsets

    def up_to(self, node: Ints, bound: Ints) -> Ints:
        """The place after the last path to each node whose score is at most the bound."""
        keys, least, spans, offsets = self._keys
        excess = bound - least[node]
        places = self.starts[node + (excess >= 0)]
        inside = np.flatnonzero((excess >= 0) & (excess < spans[node]))
        places[inside] = keys.searchsorted(offsets[node[inside]] + excess[inside], "right")
        return places

    @cached_property
    def _reached(self) -> Floats:
        # Summed within each node, since a difference of running totals would lose the small ones.
        groups = pd.Categorical.from_codes(self.node, pd.RangeIndex(len(self.nodes)), validate=False)
        return np.append(
            0, pd.Series(self.chances).groupby(pd.CategoricalIndex(groups), observed=False).cumsum()
        )

    def chance_before(self, node: Ints, places: Ints) -> Floats:
        """The chance of the paths to each node that come before a place."""
        return np.where(places > self.starts[node], self._reached[places], 0)


def _ranges(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Runs of consecutive numbers end to end, and the run that each belongs to."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return np.arange(len(owner)) + (starts + counts - np.cumsum(counts))[owner], owner


def _too_large() -> LimitError:
    return LimitError("This table is too large for an exact p-value. Pass simulate_p_value=True.")


def _batches(nodes: Ints, total: int) -> list[Ints]:
    """The nodes in batches of moderate work, by a bound on the ways to take a column with this total."""
    rows = nodes.shape[1]
    most = np.prod(np.minimum(nodes[:, :-1], total) + 1.0, axis=1)
    reached = np.cumsum(np.minimum(most, special.comb(total + rows - 1, rows - 1)))
    if reached[-1] > MOST_ARCS or reached[0] > MOST_PATHS:
        raise _too_large()
    return np.split(np.arange(len(nodes)), np.flatnonzero(np.diff(reached // _ARCS_AT_ONCE)) + 1)


def _whole_log_factorials(largest: int) -> Ints:
    """In units, from the rounded logarithms of the primes, so that 6! and 3! 5! come out equal."""
    logs = np.zeros(largest + 1, np.int64)
    left = np.arange(largest + 1)
    for number in range(2, math.isqrt(largest) + 1):
        power = number if not logs[number] else largest + 1
        while power <= largest:
            logs[power::power] += round(math.log(number) / _UNIT)
            left[power::power] //= number
            power *= number
    # What is left of a number is 1, or its one large prime.
    return np.cumsum(logs + np.rint(np.log(np.maximum(left, 1)) / _UNIT).astype(np.int64))


@dataclass(frozen=True)
class _Network:
    """`whole` is `log_factorial` in units. A table counts if its score is at most `threshold`."""

    log_factorial: Floats
    whole: Ints
    threshold: int

    def _log_choose(self, n: Ints, k: Ints | int) -> Floats:
        return np.asarray(self.log_factorial[n] - self.log_factorial[k] - self.log_factorial[n - k])

    def _best(self, expected: Floats) -> Ints:
        """An upper bound on the score of cells, along the last axis, whose margins are those of `expected`.

        It is the Lagrangian bound with the expected counts as multipliers: each cell is at a Poisson mode.
        """
        modes = expected.astype(np.int64)
        cells = special.xlogy(modes - expected, expected) - self.log_factorial[modes]
        return np.asarray(cells.sum(axis=-1) / _UNIT, np.int64) + _SLACK

    def fill(self, paths: _Paths, total: int, rest: Ints) -> tuple[float, _Paths | None]:
        """Adds a column. Gives the chance of the paths that now count, and those that are still undecided."""
        best = self._best(np.outer(np.arange(paths.nodes.max() + 1), rest / rest.sum()))
        counted, kept, arcs, size = 0.0, [], 0, 0
        for node in _batches(paths.nodes, total):
            left, cells, pools = np.full(len(node), total), list[Ints](), paths.later
            for row, totals in enumerate(paths.by_row[:-1]):
                cell, owner = _cells(totals[node], pools[row][node], left)
                node, left, cells = node[owner], left[owner] - cell, [*(one[owner] for one in cells), cell]
            cells.append(left)
            remainders = [totals[node] - cell for totals, cell in zip(paths.by_row, cells, strict=True)]
            score: Any = -sum(self.whole[cell] for cell in cells)
            ways = sum(
                self._log_choose(one + cell, cell) for one, cell in zip(remainders, cells, strict=True)
            )
            chance = np.exp(ways - self._log_choose(total + rest.sum(), total))
            decided = paths.up_to(node, self.threshold - score - sum(best[one] for one in remainders))
            counted += float(chance @ paths.chance_before(node, decided))
            # Two bounds on the worst score: each row, or each column, has all its counts in one cell.
            worst = -np.minimum(sum(self.whole[one] for one in remainders), self.whole[rest].sum())
            undecided = paths.up_to(node, self.threshold - score - worst) - decided
            live = np.flatnonzero(undecided > 0)
            if (size := size + int(undecided[live].sum())) > MOST_PATHS:
                raise _too_large()
            path, owner = _ranges(decided[live], undecided[live])
            scores, chances = (
                paths.scores[path] + score[live][owner],
                paths.chances[path] * chance[live][owner],
            )
            kept.append((np.column_stack([one[live] for one in remainders]), owner + arcs, scores, chances))
            arcs += len(live)
        return counted, _Paths.merged(*map(np.concatenate, zip(*kept, strict=True))) if size else None

    def finish(self, paths: _Paths, total: int) -> float:
        """Adds the last two columns a row at a time, and gives the chance of the paths that count."""
        counted, last = 0.0, len(paths.by_row) - 2
        highest = paths.scores[paths.starts[1:] - 1]
        for node in _batches(paths.nodes, total):
            left, room = np.full(len(node), total), np.full(len(node), self.threshold)
            ways = np.full(len(node), -self._log_choose(paths.nodes[0].sum(), total))
            for row, totals in enumerate(paths.by_row[:-1]):
                cell, owner = _cells(totals[node], paths.later[row][node], left)
                node, left = node[owner], left[owner] - cell
                here, pool = totals[node], paths.later[row][node]
                room = room[owner] + self.whole[cell] + self.whole[here - cell]
                ways = ways[owner] + self._log_choose(here, cell)
                if row < last and total < _BOUNDS_PAY_FROM * len(paths.by_row):
                    continue
                chance = np.exp(ways + self._log_choose(pool, left))
                if row == last:
                    places = paths.up_to(node, room + self.whole[left] + self.whole[pool - left])
                    counted += float(chance @ paths.chance_before(node, places))
                    break
                shares = paths.nodes[node, row + 1 :] / np.maximum(pool, 1)[:, None]
                best = self._best(shares * left[:, None]) + self._best(shares * (pool - left)[:, None])
                done = highest[node] + best <= room
                counted += float(chance[done] @ paths.chance_before(node[done], paths.starts[node[done] + 1]))
                node, left, room, ways = node[~done], left[~done], room[~done], ways[~done]
        return counted


def _cells(totals: Ints, later: Ints, left: Ints) -> tuple[Ints, Ints]:
    """Each count that a row can put in a column that has `left` to fill, if later rows hold `later`."""
    least = np.maximum(left - later, 0)
    return _ranges(least, np.minimum(totals, left) - least + 1)


def network_p_value(counts: Ints) -> float:
    """The chance of a table no likelier than this one, by the network of Mehta and Patel (1983).

    Columns are filled in turn. A path is counted whole once no way to finish it can beat the observed table.
    """
    counts = counts if len(counts) <= counts.shape[1] else counts.T
    rows, columns = np.sort(counts.sum(axis=1)), np.sort(counts.sum(axis=0))
    if rows.sum() > MOST_OBSERVATIONS:
        raise _too_large()
    whole = _whole_log_factorials(int(rows.sum()))
    log_factorial = special.gammaln(np.arange(1.0, len(whole) + 1))
    network = _Network(log_factorial, whole, round(_TIE / _UNIT) - int(whole[counts].sum()))
    paths, p_value = _Paths(rows[None], np.zeros(1, np.int64), np.zeros(1, np.int64), np.ones(1)), 0.0
    for at, total in enumerate(columns[:-2].tolist()):
        counted, undecided = network.fill(paths, total, columns[at + 1 :])
        p_value += counted
        if undecided is None:
            break
        paths = undecided
    else:
        p_value += network.finish(paths, int(columns[-2]))
    return min(p_value, 1.0)
