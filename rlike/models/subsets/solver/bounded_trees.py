"""Exact search by branch and bound on cross-products: fast, for well-conditioned data.

Both trees go depth first. A node includes one free column, then drops it. The tree of all sizes has cheap
nodes and wins on collinear data. The tree of one size has a much tighter bound and wins on the rest.
"""

from rlike.models.subsets.solver.bounds import narrow_sizes, perspective_bound
from rlike.models.subsets.solver.leaves import solve_leaves, threshold
from rlike.models.subsets.solver.nodes import ALL_RSS, FREE, SMALLEST, B, Path, X, drop, include, move_last
from rlike.models.subsets.solver.ranking import Ranking
from rlike.numerics.compiled import inlined, kernel, step

# What becomes of a node, other than branching on the column at some position.
_CLOSED, _SHRUNK = -1, -2
# More drops at once would make one node's work too long to interrupt.
_MOST_DROPS = 32


@kernel
def explore(path: Path, ranking: Ranking, is_one_size: bool) -> None:
    """Continues either search, until it ends or the budget is spent.

    One kernel serves both, so that what they share is compiled once.
    """
    while path.depth[0] >= 0 and ranking.budget[0] > 0:
        level = path.depth[0]
        size = path.counts[level, SMALLEST]
        ranking.budget[0] -= (3 if is_one_size else 1) * (path.counts[level, FREE] + 10) ** 2
        is_open, branch, limit = True, _CLOSED, 0.0
        if is_one_size:
            limit = threshold(path, ranking, size)
            is_open = path.sums[level, ALL_RSS] < limit
        else:
            narrow_sizes(path, ranking, level)
        if is_open and solve_leaves(path, ranking, level):
            slack = limit - perspective_bound(path, level, size - level) if is_one_size else 1.0
            if slack > 0 and is_one_size and _drop_by_bound(path, level, size - level, slack):
                branch = _SHRUNK
            elif slack > 0:
                branch = _branching_column(path, level, X if is_one_size else B)
        _advance(path, level, branch)


@inlined
def _advance(path: Path, level: int, branch: int) -> None:
    if branch == _CLOSED:
        path.depth[0] = level - 1
    elif branch != _SHRUNK:
        move_last(path, level, branch)
        include(path, level)
        drop(path, level)
        path.depth[0] = level + 1


@step
def _drop_by_bound(path: Path, level: int, to_add: int, slack: float) -> bool:
    """Drops columns whose inclusion would raise the last perspective bound by `slack` or more."""
    free, gains = path.counts[level, FREE], path.scratch[1]
    least_counted = path.scratch[2, free - to_add]
    for position in range(free - 1, -1, -1):
        if least_counted - gains[position] >= slack and free - path.counts[level, FREE] < _MOST_DROPS:
            move_last(path, level, position)
            drop(path, level)
    return bool(path.counts[level, FREE] < free)


@step
def _branching_column(path: Path, level: int, slopes: int) -> int:
    """The free column that would cost most to drop, going by a row of the node's vectors."""
    costliest, most = 0, -1.0
    for position in range(path.counts[level, FREE]):
        slope = path.vectors[level, slopes, position]
        cost = slope * slope / path.inverse[level, position, position]
        if cost > most:
            costliest, most = position, cost
    return costliest
