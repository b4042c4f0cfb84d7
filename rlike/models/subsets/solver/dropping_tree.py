"""Exact search by dropping columns from a triangle: slower than the bounded trees, but safe on any data.

Gatu and Kontoghiorghes (2006), Branch-and-bound algorithms for computing the best-subset regression
models, with the preordering of Hofmann, Gatu and Kontoghiorghes (2007).

A node has fixed columns, and a triangle of its free ones with the fixed projected out. It offers the
fixed columns with each leading run of the free. Its child j fixes the first j free columns and drops the
next, so every subset is offered once. No subset below a node fits better than all of the node's columns.
"""

from typing import NamedTuple

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.models.subsets.solver.ranking import Ranking, outranks, propose, tie_width, toggle
from rlike.models.subsets.solver.rotations import (
    DEPENDENT,
    offer_additions,
    offer_leading,
    rotate,
    rss_below,
    score_additions,
    send_back,
)
from rlike.numerics.compiled import ZERO, inlined, kernel, step

# Sorting costs more than it saves in a node with fewer free columns, or with many more.
_FEWEST_TO_SORT, _MOST_TO_SORT = 13, 128
_UNOPENED = -2


class DroppingTree(NamedTuple):
    """The path from the root to the current node, a level for each node. `depth[0]` is -1 at the end.

    `columns` lists the fixed, then the free. `child` is the next to visit, and `share` the part of the
    whole search that the level has yet to do or hand down.
    """

    triangles: Floats
    columns: Ints
    fixed: Ints
    free: Ints
    rows: Ints
    child: Ints
    share: Floats
    depth: Ints
    scores: Floats


def initial_tree(factor: Floats, columns: Ints, largest: int) -> DroppingTree:
    """The tree of the triangle or trapezoid `factor`, whose predictors are `columns`."""
    levels, width = largest + 2, len(columns)
    fixed, free, rows, child, depth = np.zeros((5, levels), dtype=np.intp)
    triangles, orders = np.empty((levels, *factor.shape)), np.empty((levels, width), dtype=np.intp)
    share = np.ones(levels)
    triangles[0], orders[0], free[0], rows[0], child[0] = factor, columns, width, len(factor), _UNOPENED
    return DroppingTree(triangles, orders, fixed, free, rows, child, share, depth, np.empty((2, width)))


@kernel
def explore(tree: DroppingTree, ranking: Ranking) -> None:
    """Goes on with the search, until it ends or the budget is spent."""
    level = tree.depth[0]
    while level >= 0 and ranking.budget[0] > 0:
        if tree.child[level] == _UNOPENED:
            _open(tree, ranking, level)
        child = tree.child[level]
        tree.child[level] -= 1
        if child < 0:
            level -= 1
            continue
        all_rss = rss_below(tree.triangles[level], tree.free[level], tree.rows[level], tree.free[level])
        if not _is_promising(tree, ranking, level, child, all_rss):
            continue
        # The last child takes its parent's level, so a path has no more levels than fixed columns.
        below = level + 1 if child else level
        ranking.budget[0] -= 100 + 4 * (tree.free[level] - child) * (tree.rows[level] - child)
        _drop(tree, level, child, below)
        level = below
    tree.depth[0] = level


@inlined
def _open(tree: DroppingTree, ranking: Ranking, level: int) -> None:
    """Offers a node's own subsets and finds its first child."""
    matrix, columns = tree.triangles[level], tree.columns[level]
    fixed, free, rows = tree.fixed[level], tree.free[level], tree.rows[level]
    room = len(ranking.rss) - 1 - fixed
    tree.child[level] = -1
    # A node is its own child number -1: the one that fixes and drops nothing more.
    if not _is_promising(tree, ranking, level, -1, rss_below(matrix, free, rows, free)):
        return
    if room == 1:
        score_additions(matrix, ZERO, rows, free, tree.scores)
        offer_additions(ranking, columns, fixed, fixed + free, tree.scores, fixed)
        return
    if _FEWEST_TO_SORT <= free <= _MOST_TO_SORT and free < rows:
        _preorder(matrix, columns[fixed:], free, tree.scores)
        ranking.budget[0] -= free * free * free // 2
    independent = offer_leading(ranking, matrix, columns, fixed, rows, free)
    child = free - 2 if free - 2 < independent else independent
    tree.child[level] = child if child < room else room - 1


@step
def _is_promising(tree: DroppingTree, ranking: Ranking, level: int, child: int, bound: float) -> bool:
    """Whether a subset below a child, with an RSS of `bound` or more, could earn a place."""
    fixed = tree.fixed[level] + (child if child > 0 else 0)
    stop = tree.fixed[level] + tree.free[level]
    first_free = fixed + (child >= 0)
    for size in range(fixed + 1, fixed + stop - first_free + 1):
        if size == len(ranking.rss):
            break
        last = ranking.rss[size, -1]
        if bound < last - tie_width(last):
            return True
        if bound <= last + tie_width(last):
            _propose_earliest(ranking, tree.columns[level], fixed, first_free, stop, size)
            if outranks(ranking, size, bound, ranking.rss.shape[1] - 1):
                return True
    return False


@step
def _propose_earliest(ranking: Ranking, columns: Ints, fixed: int, start: int, stop: int, size: int) -> None:
    """Proposes the fixed columns with the earliest of `columns[start:stop]`: the subset that wins ties."""
    propose(ranking.candidate, columns, fixed)
    ranking.budget[0] -= (size - fixed) * (stop - start)
    previous = -1
    for _ in range(size - fixed):
        earliest = len(columns)
        for position in range(start, stop):
            if previous < columns[position] < earliest:
                earliest = columns[position]
        toggle(ranking.candidate, earliest)
        previous = earliest


@inlined
def _drop(tree: DroppingTree, level: int, child: int, below: int) -> None:
    """Writes a node's child to the level `below`."""
    fixed, free, rows = tree.fixed[level] + child, tree.free[level] - child - 1, tree.rows[level] - child
    for position in range(fixed + free):
        tree.columns[below, position] = tree.columns[level, position + (position >= fixed)]
    source, matrix, shift = tree.triangles[level], tree.triangles[below], np.uint64(child + 1)
    for row in range(rows):
        for column in range(np.uint64(free + 1)):
            matrix[row, column] = source[row + child, column + shift]
    for row in range(rows - 1):
        rotate(matrix, row, row, free + 1)
    tree.fixed[below], tree.free[below], tree.child[below] = fixed, free, _UNOPENED
    tree.rows[below] = rows if rows <= free else free + 1
    if child:
        tree.share[below] = tree.share[level] / (child + 1)
        tree.share[level] -= tree.share[below]


@inlined
def _preorder(matrix: Floats, columns: Ints, free: int, scores: Floats) -> None:
    """Puts first the columns that cost most to drop, so that the largest subtrees have the worst fits."""
    count = 0
    while count < free and abs(matrix[count, count]) > DEPENDENT:
        count += 1
    _score_drops(matrix, count, free, scores)
    costs = scores[0]
    for source in range(count - 2, -1, -1):
        cost, target = costs[source], source
        while target + 1 < count and costs[target + 1] > cost:
            costs[target] = costs[target + 1]
            target += 1
        costs[target] = cost
        if target > source:
            send_back(matrix, columns, source, target, free + 1)


@step
def _score_drops(matrix: Floats, count: int, response: int, scores: Floats) -> None:
    """Puts in `scores[0, j]` the rise in RSS on dropping column j from the first `count`: b²/H."""
    for column in range(count):
        # Forward substitution gives this column's row of the inverse triangle.
        for other in range(column, count):
            scores[1, other] = other == column
        slope = variance = 0.0
        for row in range(column, count):
            entry = scores[1, row] / matrix[row, row]
            slope += entry * matrix[row, response]
            variance += entry * entry
            for later in range(np.uint64(row + 1), np.uint64(count)):
                scores[1, later] -= entry * matrix[row, later]
        scores[0, column] = slope * slope / variance
