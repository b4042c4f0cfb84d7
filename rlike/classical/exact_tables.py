"""Exact tests of a table of counts, given its margins."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse, special

from rlike.arrays import Floats, Ints
from rlike.errors import LimitError
from rlike.expressions.coerce import example_rows

MOST_ARCS, MOST_PATHS, MOST_OBSERVATIONS = 500_000_000, 20_000_000, 5_000_000
_MOST_PRODUCTS = 10**10
_ARCS_AT_ONCE, _PATHS_AT_ONCE = 1 << 16, 1 << 21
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
    def lowest(self) -> Ints:
        return self.scores[self.starts[:-1]]

    @cached_property
    def highest(self) -> Ints:
        return self.scores[self.starts[1:] - 1]

    @cached_property
    def _keys(self) -> tuple[Ints, Ints, Ints, Ints]:
        """One increasing key for the paths, with each node's least score, range of scores and first key."""
        least, spans = self.lowest, self.highest - self.lowest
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
        return np.append(0, pd.Series(self.chances, copy=False).groupby(self.node).cumsum().to_numpy())

    def chance_before(self, node: Ints, places: Ints) -> Floats:
        """The chance of the paths to each node that come before a place."""
        return np.where(places > self.starts[node], self._reached[places], 0)


@dataclass(frozen=True)
class _Arcs:
    """Ways to fill a column. Each starts at a `node`, and its `end` is a row of `remainders`."""

    node: Ints
    scores: Ints
    chances: Floats
    end: Ints
    remainders: Ints


def _place_values(nodes: Ints) -> Ints:
    """A node's product with these tells it from all others. Being odd, they still do so if it overflows."""
    return np.cumprod(np.append(1, nodes.max(axis=0)[:-1] + 1 | 1))


def _distinct(codes: Ints) -> tuple[Ints, Ints]:
    """For each code the number of its value, and for each value a place where it occurs."""
    numbers, values = pd.factorize(codes)
    return numbers, example_rows(numbers, len(values))


def _numbered_sums(scores: Ints, path: Ints, added: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """The rank of each of `scores[path] + added.repeat(sizes)` among some increasing sums, and those sums."""
    (across, of_paths), (down, of_arcs) = pd.factorize(scores), pd.factorize(added)
    if len(of_paths) * len(of_arcs) > len(path) / 2:
        return pd.factorize(scores[path] + added.repeat(sizes), sort=True)
    # Small counts give few different scores, so a table of all their sums is the shorter list.
    ranks, sums = pd.factorize(np.add.outer(of_arcs, of_paths).ravel(), sort=True)
    return ranks[(down * len(of_paths)).repeat(sizes) + across[path]], sums


def _ranges(starts: Ints, counts: Ints) -> Ints:
    """Runs of consecutive numbers, end to end."""
    numbers = np.repeat(starts + counts - np.cumsum(counts), counts)
    numbers += np.arange(len(numbers))
    return numbers


def _too_large() -> LimitError:
    return LimitError("This table is too large for an exact p-value. Pass simulate_p_value=True.")


def _check_ways(nodes: Ints, total: int) -> Floats:
    """A bound on the ways to take a column with this total from each node, unless they are too many."""
    rows = nodes.shape[1]
    most = np.prod(np.minimum(nodes[:, :-1], total) + 1.0, axis=1)
    ways: Floats = np.minimum(most, special.comb(total + rows - 1, rows - 1))
    if ways.sum() > MOST_ARCS or ways[0] > MOST_PATHS:
        raise _too_large()
    return ways


def _runs(work: Floats, at_once: int) -> list[Ints]:
    """Runs of consecutive positions, each with about this much work."""
    return np.split(np.arange(len(work)), np.flatnonzero(np.diff(np.cumsum(work) // at_once)) + 1)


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
        cells = (modes - expected) * np.log(np.maximum(expected, _NEGLIGIBLE)) - self.log_factorial[modes]
        return np.asarray(cells.sum(axis=-1) / _UNIT, np.int64) + _SLACK

    def _bounds(self, remainders: Ints, columns: Ints) -> tuple[Ints, Ints]:
        """Bounds on the score that these columns, whose totals increase, can add to each node."""
        totals = np.arange(remainders.max() + 1)
        best = self._best(np.outer(totals, columns / columns.sum()))[remainders].sum(axis=1)
        # The other bounds heed the totals of the rows alone, or those of the columns.
        best = np.minimum(best, self._evenly(totals, len(columns))[remainders].sum(axis=1))
        best = np.minimum(best, self._evenly(columns, remainders.shape[1]).sum())
        largest_first = np.clip(totals[:, None] - columns.sum() + np.cumsum(columns), 0, columns)
        worst = self.whole[largest_first].sum(axis=1)[remainders].sum(axis=1)
        return -np.minimum(worst, self.whole[columns].sum()), best

    def _evenly(self, totals: Ints, cells: int) -> Ints:
        """The score of each total when it is spread evenly over this many cells."""
        each, spare = np.divmod(totals, cells)
        return np.asarray(-spare * self.whole[each + 1] - (cells - spare) * self.whole[each])

    def _arcs(self, paths: _Paths, total: int) -> Iterator[_Arcs]:
        """Every way to take a column with this total from each node, in batches."""
        largest = paths.nodes.max(axis=0)
        _check_ways(paths.nodes, total)
        _check_ways(largest[None], total)
        left, cells = np.full(1, total), list[Ints]()
        for row in range(len(largest) - 1):
            cell, owner = _cells(largest[row], largest[row + 1 :].sum(), left)
            left, cells = left[owner] - cell, [*(one[owner] for one in cells), cell]
        columns, values = np.array([*cells, left], np.int32), _place_values(paths.nodes)
        scores, codes = -self.whole[columns].sum(axis=0), values @ columns
        logs = self._log_choose(paths.nodes[0].sum(), total) + self.log_factorial[columns].sum(axis=0)
        at_once = max(_ARCS_AT_ONCE // len(left), 1)
        for start in range(0, len(paths.nodes), at_once):
            nodes = paths.nodes[start : start + at_once].astype(np.int32)
            fits = np.ones((len(nodes), len(left)), bool)
            for totals, cell in zip(nodes.T, columns, strict=True):
                fits &= cell <= totals[:, None]
            node, column = fits.nonzero()
            end, first = _distinct((nodes @ values)[node] - codes[column])
            remainders = nodes[node[first]] - columns.T[column[first]]
            before, after = (self.log_factorial[one].sum(axis=1) for one in (nodes, remainders))
            chances = np.exp(before[node] - after[end] - logs[column])
            yield _Arcs(start + node, scores[column], chances, end, remainders)

    def fill(self, paths: _Paths, total: int, rest: Ints) -> tuple[float, _Paths | None]:
        """Adds a column. Gives the chance of the paths that now count, and those that are still undecided."""
        counted, kept, ends, size = 0.0, [], 0, 0
        totals = np.add.reduceat(paths.chances, paths.starts[:-1])
        for arcs in self._arcs(paths, total):
            (worst, best), room = self._bounds(arcs.remainders, rest), self.threshold - arcs.scores
            all_count = paths.highest[arcs.node] + best[arcs.end] <= room
            counted += float(arcs.chances[all_count] @ totals[arcs.node[all_count]])
            live = np.flatnonzero(~all_count & (paths.lowest[arcs.node] + worst[arcs.end] <= room))
            if (size := size + len(live)) > MOST_PATHS:
                raise _too_large()
            end, used = pd.factorize(arcs.end[live])
            kept.append(
                (arcs.node[live], arcs.scores[live], arcs.chances[live], ends + end, arcs.remainders[used])
            )
            ends += len(used)
        if not size:
            return counted, None
        decided, undecided = self._extend(paths, _Arcs(*map(np.concatenate, zip(*kept, strict=True))), rest)
        return counted + decided, undecided

    def _extend(self, paths: _Paths, arcs: _Arcs, rest: Ints) -> tuple[float, _Paths | None]:
        """Takes each path along the arcs from its node, and gives what `fill` does.

        Paths that end with one node and one score become one. That is a product of sparse matrices. One has
        the arcs by end and by kind, which is their start and score. The other has the paths by kind and
        by new score.
        """
        remainders = np.sort(arcs.remainders, axis=1)
        ends, first = _distinct(remainders @ _place_values(remainders))
        nodes, end = remainders[first].astype(np.int64), ends[arcs.end]
        kind, first = _distinct(pd.factorize(arcs.scores)[0] * len(paths.nodes) + arcs.node)
        sizes = np.diff(paths.starts)[arcs.node[first]]
        if sizes.sum() > MOST_PATHS or sizes[kind].sum() > MOST_ARCS:
            raise _too_large()
        path = _ranges(paths.starts[arcs.node[first]], sizes)
        score, scores = _numbered_sums(paths.scores, path, arcs.scores[first], sizes)
        by_kind = sparse.csr_array(
            (paths.chances[path], score, np.append(0, np.cumsum(sizes))), (len(sizes), len(scores))
        )
        by_end = sparse.csr_array((arcs.chances, (end, kind)), (len(nodes), len(sizes)))
        # Among the scores, a node's paths are undecided between these two places, and count before them.
        open_from, open_to = (
            scores.searchsorted(self.threshold - one, "right") for one in self._bounds(nodes, rest)[::-1]
        )
        counted, kept, size = 0.0, [], 0
        for batch in _runs(np.minimum(np.bincount(end, sizes[kind]), len(scores)), _PATHS_AT_ONCE):
            part = by_end if len(batch) == len(nodes) else by_end[batch]
            # Turning the matrix over and back sorts its rows, sooner than a sort does.
            merged = (part @ by_kind).tocsc().tocsr()
            node, score, chances = batch.repeat(np.diff(merged.indptr)), merged.indices, merged.data
            counts = score < open_from[node]
            counted += float(chances[counts].sum())
            live = np.flatnonzero(~counts & (score < open_to[node]))
            if (size := size + len(live)) > MOST_PATHS:
                raise _too_large()
            kept.append((node[live], scores[score[live]], chances[live]))
        node, scores, chances = map(np.concatenate, zip(*kept, strict=True))
        is_used = np.bincount(node, minlength=len(nodes)) > 0
        return counted, _Paths(
            nodes[is_used], (np.cumsum(is_used) - 1)[node], scores, chances
        ) if size else None

    def finish(self, paths: _Paths, total: int) -> float:
        """Adds the last two columns, and gives the chance of the paths that count.

        Large counts are added a row at a time, since a bound often settles the rows that are left.
        """
        counted, last = 0.0, len(paths.by_row) - 2
        if total < _BOUNDS_PAY_FROM * len(paths.by_row):
            for arcs in self._arcs(paths, total):
                room = self.threshold - arcs.scores + self.whole[arcs.remainders].sum(axis=1)[arcs.end]
                counted += float(arcs.chances @ paths.chance_before(arcs.node, paths.up_to(arcs.node, room)))
            return counted
        for node in _runs(_check_ways(paths.nodes, total), _ARCS_AT_ONCE):
            left, room = np.full(len(node), total), np.full(len(node), self.threshold)
            ways = np.full(len(node), -self._log_choose(paths.nodes[0].sum(), total))
            for row, totals in enumerate(paths.by_row[:-1]):
                cell, owner = _cells(totals[node], paths.later[row][node], left)
                node, left = node[owner], left[owner] - cell
                here, pool = totals[node], paths.later[row][node]
                room = room[owner] + self.whole[cell] + self.whole[here - cell]
                ways = ways[owner] + self._log_choose(here, cell)
                chance = np.exp(ways + self._log_choose(pool, left))
                if row == last:
                    places = paths.up_to(node, room + self.whole[left] + self.whole[pool - left])
                    counted += float(chance @ paths.chance_before(node, places))
                    break
                shares = paths.nodes[node, row + 1 :] / np.maximum(pool, 1)[:, None]
                best = self._best(shares * left[:, None]) + self._best(shares * (pool - left)[:, None])
                done = paths.highest[node] + best <= room
                counted += float(chance[done] @ paths.chance_before(node[done], paths.starts[node[done] + 1]))
                node, left, room, ways = node[~done], left[~done], room[~done], ways[~done]
        return counted


def _cells(totals: Ints, later: Ints, left: Ints) -> tuple[Ints, Ints]:
    """Each count that a row can put in a column that has `left` to fill, if later rows hold `later`.

    It also gives the place in `left` that each belongs to.
    """
    least = np.maximum(left - later, 0)
    counts = np.minimum(totals, left) - least + 1
    return _ranges(least, counts), np.repeat(np.arange(len(counts)), counts)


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
