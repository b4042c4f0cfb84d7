"""Exact search by branch and bound on cross-products: fast, for well-conditioned data.

Both trees go depth first. A node includes one free column, then drops it. The tree of all sizes has cheap
nodes and wins on collinear data. The tree of one size has a much tighter bound and wins on the rest.
"""

from rlike.arrays import Floats, Ints
from rlike.models.subsets.solver.bounds import narrow_sizes, perspective_gain
from rlike.models.subsets.solver.leaves import limit_of, solve_leaves
from rlike.models.subsets.solver.nodes import (
    ALL_RSS,
    FIXED_RSS,
    FREE,
    SMALLEST,
    B,
    Path,
    X,
    drop,
    include,
    move_last,
)
from rlike.models.subsets.solver.ranking import Ranking
from rlike.numerics.compiled import ZERO, kernel, step

# More drops at once would make one node's work too long to interrupt.
_MOST_DROPS = 32


@kernel
def explore(path: Path, ranking: Ranking, is_one_size: bool) -> None:
    """Continues either search, until it ends or the budget is spent.

    One kernel serves both, and calls each large step from one place, so that everything is compiled once.
    """
    limits, scratch, leaving = path.limits, path.scratch, path.order
    for size in range(len(limits)):
        limits[size] = limit_of(ranking.rss, size, path.margin)
    while path.depth[0] >= 0 and ranking.budget[0] > 0:
        level = path.depth[0]
        counts, vectors, inverse = path.counts[level], path.vectors[level], path.inverse[level]
        size, free, rss = counts[SMALLEST], counts[FREE], path.sums[level, ALL_RSS]
        ranking.budget[0] -= (3 if is_one_size else 1) * (free + 10) ** 2
        if not is_one_size:
            narrow_sizes(inverse, vectors, rss, counts, level, limits, scratch)
        is_open = (not is_one_size or rss < limits[size]) and solve_leaves(path, ranking, level)
        ruled_out = ZERO
        if is_open and is_one_size:
            gain = perspective_gain(path.gram[level], vectors, free, size - level, scratch)
            slack = limits[size] - (path.sums[level, FIXED_RSS] - gain)
            is_open = slack > 0
            ruled_out = _rule_out(scratch, free, size - level, slack, leaving)
        if not is_open:
            path.depth[0] = level - 1
            continue
        if not ruled_out:
            leaving[0] = _branching_column(inverse, vectors[X if is_one_size else B], free)
        for turn in range(ruled_out or 1):
            move_last(path, level, leaving[turn])
            if not ruled_out:
                include(path, level)
                path.depth[0] = level + 1
            drop(path, level)


@step
def _rule_out(scratch: Floats, free: int, to_add: int, slack: float, positions: Ints) -> int:
    """Lists, from the last, columns whose inclusion would raise the perspective bound by `slack` or more."""
    count, least_counted = 0, scratch[2, free - to_add]
    for position in range(free - 1, -1, -1):
        if least_counted - scratch[1, position] >= slack and count < _MOST_DROPS:
            positions[count] = position
            count += 1
    return count


@step
def _branching_column(inverse: Floats, slopes: Floats, free: int) -> int:
    """The free column that would cost most to drop, going by these slopes."""
    costliest, most = 0, -1.0
    for position in range(free):
        cost = slopes[position] * slopes[position] / inverse[position, position]
        if cost > most:
            costliest, most = position, cost
    return costliest
