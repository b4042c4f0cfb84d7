"""Exact tests of a table of counts, given its margins."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from rlike.arrays import Floats, Ints
from rlike.errors import LimitError

MOST_ARCS, MOST_PATHS = 300_000_000, 20_000_000
_ARCS_AT_ONCE = 1 << 15
# Probabilities this close, relatively, count as equal.
_TIE = 1e-7
_NEGLIGIBLE = 1e-300
# Logarithms are held as whole multiples of this, so that equal products have equal sums.
_UNIT = 2.0**-30


@dataclass(frozen=True)
class FirstCells:
    """The sum of the first cells of 2 by 2 tables, which is all that tells of their common odds ratio."""

    strata: Floats
    """The tables, along the last axis."""

    def distribution(self, log_odds: float) -> tuple[Floats, Floats]:
        """The sum's excess over the observed one, and the chance of each, less the tails that underflow."""
        first, chances = 0.0, np.ones(1)
        for a, b, c, d in self.strata.reshape(4, -1).T.tolist():
            steps = np.arange(-min(a, d), min(b, c))
            ratios = np.log((b - steps) * (c - steps) / ((a + steps + 1) * (d + steps + 1))) + log_odds
            # Summed outward from the mode, where the digits matter.
            mode = np.count_nonzero(ratios > 0)
            logs = np.concatenate([-np.cumsum(ratios[:mode][::-1])[::-1], [0], np.cumsum(ratios[mode:])])
            kept = np.flatnonzero(logs > math.log(_NEGLIGIBLE))
            chances = np.convolve(chances, special.softmax(logs[kept]))
            left = np.flatnonzero(chances > _NEGLIGIBLE)
            first, chances = first - min(a, d) + kept[0] + left[0], chances[left[0] : left[-1] + 1]
        return first + np.arange(len(chances)), chances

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
        low = 0.0 if is_least or not below else solve(1.0 * (excess >= 0), below)
        high = math.inf if is_most or not above else solve(1.0 * (excess <= 0), above)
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
        places, distinct = pd.factorize(scores, sort=True)
        paths, keys = pd.factorize(codes[arc] * len(distinct) + places, sort=True)
        node, place = np.divmod(keys, len(distinct))
        return cls(nodes, node, distinct[place], np.asarray(np.bincount(paths, chances), float))

    def finder(self) -> Callable[[Ints, Ints], Ints]:
        """A function that gives the place after the last path to a node whose score is at most a bound."""
        starts = np.searchsorted(self.node, np.arange(len(self.nodes) + 1))
        least = self.scores[starts[:-1]]
        spans = self.scores[starts[1:] - 1] - least
        offsets = np.cumsum(spans + 2) - spans
        keys = offsets[self.node] + (self.scores - least[self.node])
        return lambda node, bound: keys.searchsorted(
            offsets[node] + np.clip(bound - least[node], -1, spans[node]), "right"
        )


def _ranges(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Runs of consecutive numbers end to end, and the run that each belongs to."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return np.arange(len(owner)) + (starts + counts - np.cumsum(counts))[owner], owner


def _arcs(nodes: Ints, total: int) -> Iterator[tuple[Ints, list[Ints]]]:
    """In batches, each way to take a column with this total from a node: the node, and each row's cell."""
    rows = nodes.shape[1]
    most = np.prod(np.minimum(nodes[:, :-1], total) + 1.0, axis=1)
    reached = np.cumsum(np.minimum(most, special.comb(total + rows - 1, rows - 1)))
    if reached[-1] > MOST_ARCS or reached[0] > MOST_PATHS:
        raise _too_large()
    later = nodes.sum(axis=1, keepdims=True) - np.cumsum(nodes, axis=1)
    for node in np.split(np.arange(len(nodes)), np.flatnonzero(np.diff(reached // _ARCS_AT_ONCE)) + 1):
        left, cells = np.full(len(node), total), list[Ints]()
        for row in range(rows - 1):
            least = np.maximum(left - later[node, row], 0)
            cell, owner = _ranges(least, np.minimum(nodes[node, row], left) - least + 1)
            node, left, cells = node[owner], left[owner] - cell, [*(one[owner] for one in cells), cell]
        yield node, [*cells, left]


def _too_large() -> LimitError:
    return LimitError("This table is too large for an exact p-value. Pass simulate_p_value=True.")


def _whole_log_factorials(largest: int) -> Ints:
    """In units, from the rounded logarithms of the primes, so that 6! and 3! 5! come out equal."""
    logs = np.zeros(largest + 1, np.int64)
    for number in range(2, largest + 1):
        if not logs[number]:
            power = number
            while power <= largest:
                logs[power::power] += round(math.log(number) / _UNIT)
                power *= number
    return np.cumsum(logs)


def _best_scores(columns: Ints, log_factorial: Floats) -> Ints:
    """For each row total, its part of an upper bound on the score of these columns.

    It is the Lagrangian bound, with the expected counts as multipliers: each cell is at a Poisson mode.
    """
    totals, shares = np.arange(len(log_factorial))[:, None], columns / columns.sum()
    modes = (totals * shares).astype(np.int64)
    cells = special.xlogy(modes - totals * shares, totals * shares) - log_factorial[modes]
    return np.asarray((cells.sum(axis=1) + 10 * _TIE) / _UNIT, np.int64)


def network_p_value(counts: Ints) -> float:
    """The chance of a table no likelier than this one, by the network of Mehta and Patel (1983).

    Columns are filled in turn. A path is counted whole once no way to finish it can beat the observed table.
    """
    counts = counts if len(counts) <= counts.shape[1] else counts.T
    rows, columns = np.sort(counts.sum(axis=1)), np.sort(counts.sum(axis=0))
    if rows[-1] > MOST_PATHS // len(columns):
        raise _too_large()
    log_factorial = special.gammaln(np.arange(1.0, rows[-1] + 2))
    whole = _whole_log_factorials(int(rows[-1]))
    threshold = round(_TIE / _UNIT) - whole[counts].sum()
    paths = _Paths(rows[None], np.zeros(1, np.int64), np.zeros(1, np.int64), np.ones(1))
    p_value = 0.0
    for at, total in enumerate(columns[:-1].tolist()):
        rest = columns[at + 1 :]
        is_last = len(rest) == 1
        best = -whole if is_last else _best_scores(rest, log_factorial)
        find, by_row = paths.finder(), np.ascontiguousarray(paths.nodes.T)
        ends = np.searchsorted(paths.node, np.arange(len(paths.nodes) + 1))
        # Summed within each node, since a difference of running totals would lose the small ones.
        reached = np.append(0, pd.Series(paths.chances).groupby(paths.node).cumsum())
        log_ways = log_factorial[paths.nodes].sum(axis=1) - math.lgamma(total + rest.sum() + 1)
        log_ways += math.lgamma(total + 1) + math.lgamma(rest.sum() + 1)
        kept, arcs, size = [], 0, 0
        for node, cells in _arcs(paths.nodes, total):
            remainders = [totals[node] - cell for totals, cell in zip(by_row, cells, strict=True)]
            score = -sum(whole[cell] for cell in cells)
            chance = np.exp(log_ways[node] - sum(log_factorial[one] for one in (*cells, *remainders)))
            decided = find(node, threshold - score - sum(best[one] for one in remainders))
            p_value += float(chance @ np.where(decided > ends[node], reached[decided], 0))
            if is_last:
                continue
            # Two bounds on the worst score: each row, or each column, has all its counts in one cell.
            worst = -np.minimum(
                sum(whole[one] for one in remainders), int(special.gammaln(rest + 1).sum() / _UNIT)
            )
            open_paths = find(node, threshold - score - worst + round(10 * _TIE / _UNIT)) - decided
            live = np.flatnonzero(open_paths > 0)
            if (size := size + int(open_paths[live].sum())) > MOST_PATHS:
                raise _too_large()
            path, owner = _ranges(decided[live], open_paths[live])
            scores, chances = (
                paths.scores[path] + score[live][owner],
                paths.chances[path] * chance[live][owner],
            )
            kept.append((np.column_stack([one[live] for one in remainders]), owner + arcs, scores, chances))
            arcs += len(live)
        if not size:
            break
        paths = _Paths.merged(*map(np.concatenate, zip(*kept, strict=True)))
    return min(p_value, 1.0)
