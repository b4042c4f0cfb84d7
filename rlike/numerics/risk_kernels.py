"""The loops over risk sets. Rows are sorted into blocks of one stratum and time, as in `RiskSets`."""

import math

from rlike.arrays import Bools, Floats, Ints
from rlike.numerics.compiled import inlined, kernel, step


@inlined
def _clear(sums: Floats) -> None:
    for j in range(len(sums)):
        sums[j] = 0.0


@inlined
def _scale(sums: Floats, factor: float) -> None:
    for j in range(len(sums)):
        sums[j] *= factor


@inlined
def _add_row(sums: Floats, factor: float, x: Floats, row: int) -> None:
    for j in range(x.shape[1]):
        sums[j] += factor * x[row, j]


@inlined
def _set_row(out: Floats, row: int, factor: float, values: Floats) -> None:
    for j in range(len(values)):
        out[row, j] = factor * values[j]


@kernel
def risk_means(
    bounds: Ints,
    opens: Bools,
    entries: Ints,
    entry_bounds: Ints,
    is_event: Bools,
    fractions: Floats,
    decays: Floats,
    risk: Floats,
    x: Floats,
    totals: Floats,
    means: Floats,
    sums: Floats,
    tied: Floats,
) -> None:
    """For each event, the total risk of its risk set and the risk-weighted mean of x there."""
    width, at, total, present = x.shape[1], len(totals), 0.0, 0
    for block in range(len(opens) - 1, -1, -1):
        if present == 0:
            total = 0.0
            _clear(sums)
        elif len(decays):
            total *= decays[block + 1]
            _scale(sums, decays[block + 1])
        events = 0
        for i in range(bounds[block], bounds[block + 1]):
            share = risk[i]
            total += share
            events += is_event[i]
            _add_row(sums, share, x, i)
        present += bounds[block + 1] - bounds[block]
        at -= events
        if events == 1:
            totals[at] = total
            _set_row(means, at, 1.0 / total, sums)
        elif events:
            tied_total = 0.0
            _clear(tied)
            for i in range(bounds[block], bounds[block + 1]):
                if is_event[i]:
                    share = risk[i]
                    tied_total += share
                    _add_row(tied, share, x, i)
            for k in range(at, at + events):
                fraction = fractions[k]
                totals[k] = total - fraction * tied_total
                inverse = 1.0 / totals[k]
                for j in range(width):
                    means[k, j] = (sums[j] - fraction * tied[j]) * inverse
        if opens[block]:
            present = 0
        elif len(entries):
            for place in range(entry_bounds[block], entry_bounds[block + 1]):
                i = entries[place]
                total -= risk[i]
                present -= 1
                _add_row(sums, -risk[i], x, i)


@kernel
def while_at_risk(
    bounds: Ints,
    opens: Bools,
    is_event: Bools,
    fractions: Floats,
    decays: Floats,
    values: Floats,
    out: Floats,
    before: Floats,
) -> None:
    """For each row, the sum of the events' `values` in its stratum so far. `before` gets each block's."""
    at, total = 0, 0.0
    for block in range(len(opens)):
        if opens[block]:
            total = 0.0
        elif len(decays):
            total *= decays[block]
        if len(before):
            before[block] = total
        spared = 0.0
        for i in range(bounds[block], bounds[block + 1]):
            if is_event[i]:
                total += values[at]
                spared += fractions[at] * values[at]
                at += 1
        for i in range(bounds[block], bounds[block + 1]):
            out[i] = total - spared * is_event[i]


@kernel
def subset_moments(
    bounds: Ints,
    opens: Bools,
    counts: Ints,
    most: Ints,
    eta: Floats,
    x: Floats,
    logs: Floats,
    means: Floats,
    spreads: Floats,
    gap: Floats,
    gradient: Floats,
    information: Floats,
) -> float:
    """The exact likelihood's denominators, by the recursion of Gail, Lubin and Rubinstein (1981).

    For each size it keeps the log of the subsets' total risk, and the mean and covariance of their sums of
    x, so nothing overflows. `most` is the largest count of events in a block's stratum.
    """
    width, seen, total = x.shape[1], 0, 0.0
    for block in range(len(opens) - 1, -1, -1):
        for i in range(bounds[block], bounds[block + 1]):
            seen += 1
            for k in range(min(seen, most[block]), 0, -1):
                added, share = logs[k - 1] + eta[i], 1.0
                if k < seen:
                    larger = max(added, logs[k])
                    logs[k] = larger + math.log1p(math.exp(-abs(added - logs[k])))
                    share = math.exp(added - logs[k])
                else:
                    logs[k] = added
                for j in range(width):
                    gap[j] = means[k - 1, j] + x[i, j] - means[k, j]
                    means[k, j] += share * gap[j]
                for j in range(width):
                    for m in range(width):
                        kept = spreads[k, j, m] + share * gap[j] * gap[m]
                        spreads[k, j, m] = (1 - share) * kept + share * spreads[k - 1, j, m]
        k = counts[block]
        total += logs[k]
        for j in range(width):
            gradient[j] -= means[k, j]
            for m in range(width):
                information[j, m] += spreads[k, j, m]
        if opens[block]:
            seen = 0
    return total


@step
def _add(tree: Floats, own: Floats, rank: int, weight: float) -> None:
    """A Fenwick tree, whose place 0 holds the total."""
    own[rank] += weight
    tree[0] += weight
    place = rank + 1
    while place < len(tree):
        tree[place] += weight
        place += place & -place


@step
def _tally(tree: Floats, own: Floats, rank: int, sign: float, pairs: Floats, row: int, lower: int) -> None:
    below, place = 0.0, rank
    while place > 0:
        below += tree[place]
        place -= place & -place
    pairs[row, lower] += sign * below
    pairs[row, 1 - lower] += sign * (tree[0] - below - own[rank])
    pairs[row, 2] += sign * own[rank]


@kernel
def count_pairs(
    bounds: Ints,
    entries: Ints,
    entry_bounds: Ints,
    is_event: Bools,
    ranks: Ints,
    weights: Floats,
    at_risk: Floats,
    at_rank: Floats,
    failed: Floats,
    failed_at_rank: Floats,
    pairs: Floats,
    zero: int,
) -> None:
    """For each row, the weight of the others with which it is concordant, discordant and tied in rank."""
    for block in range(len(bounds) - 2, -1, -1):
        rows = range(bounds[block], bounds[block + 1])
        for i in rows:
            if not is_event[i]:
                _tally(failed, failed_at_rank, ranks[i], -1.0, pairs, i, zero + 1)
                _add(at_risk, at_rank, ranks[i], weights[i])
        for i in rows:
            if is_event[i]:
                _tally(at_risk, at_rank, ranks[i], 1.0, pairs, i, zero)
                _add(failed, failed_at_rank, ranks[i], weights[i])
        for i in rows:
            if is_event[i]:
                _tally(failed, failed_at_rank, ranks[i], -1.0, pairs, i, zero + 1)
                _add(at_risk, at_rank, ranks[i], weights[i])
        for place in range(entry_bounds[block], entry_bounds[block + 1]):
            i = entries[place]
            _tally(failed, failed_at_rank, ranks[i], 1.0, pairs, i, zero + 1)
            _add(at_risk, at_rank, ranks[i], -weights[i])
