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
def explore_all_sizes(path: Path, ranking: Ranking) -> None:
    """Continues the search of all sizes, until it ends or the budget is spent."""
    while path.depth[0] >= 0 and ranking.budget[0] > 0:
        level = path.depth[0]
        ranking.budget[0] -= (path.counts[level, FREE] + 10) ** 2
        narrow_sizes(path, ranking, level)
        _advance(
            path, level, _branching_column(path, level, B) if solve_leaves(path, ranking, level) else _CLOSED
        )


@kernel
def explore_one_size(path: Path, ranking: Ranking) -> None:
    """Continues the search of one size. It is compiled apart, since small problems never need it."""
    while path.depth[0] >= 0 and ranking.budget[0] > 0:
        level = path.depth[0]
        ranking.budget[0] -= 3 * (path.counts[level, FREE] + 10) ** 2
        _advance(path, level, _branch_one_size(path, ranking, level))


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
def _branch_one_size(path: Path, ranking: Ranking, level: int) -> int:
    size = path.counts[level, SMALLEST]
    limit = threshold(path, ranking, size)
    if path.sums[level, ALL_RSS] >= limit or not solve_leaves(path, ranking, level):
        return _CLOSED
    slack = limit - perspective_bound(path, level, size - level)
    if slack <= 0:
        return _CLOSED
    return _SHRUNK if _drop_by_bound(path, level, size - level, slack) else _branching_column(path, level, X)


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
