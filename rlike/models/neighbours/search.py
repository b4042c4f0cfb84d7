"""Exact nearest neighbours. Of rows at the same distance, the earlier is the nearer."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.numerics.threads import parallel_map
from rlike.progress import progress

# For some queries and a count: that many near rows, their distances, and a distance below which no
# other row lies.
_Search: TypeAlias = Callable[[Floats, int], tuple[Ints, Floats, Floats]]

# Past this many columns a tree visits most of its leaves.
_MOST_TREE_COLUMNS = 9
_BLOCK_CELLS = 2_000_000
_QUERIES_AT_ONCE = 2_500
_BLOCKS_A_ROUND = 16
_LEAF = 24
# These stay in the cache in any order.
_FEW_ROWS = 2_000
_FARTHEST = 1e150


def neighbour_means(x: Floats, y: Floats, queries: Floats | None, ks: Ints, brute: bool = False) -> Floats:
    """The mean of `y` over the k nearest rows of `x`, by query and k. NaN for a query that is not finite.

    Without queries each row is one, and is not its own neighbour.
    """
    count = int(ks.max()) + (queries is None)
    # A power of two changes no digit, and keeps squares in range.
    exponent = -int(np.frexp(max(x.max(), -x.min()))[1])
    x = np.ldexp(x, exponent, order="C")
    with np.errstate(over="ignore"):
        points = x if queries is None else np.ldexp(queries, exponent, order="C")
    usable = np.flatnonzero((np.abs(points) < _FARTHEST).all(axis=1))
    kept = _without_spare_copies(x, count)
    pool = x if len(kept) == len(x) else x[kept]
    if brute or x.shape[1] > _MOST_TREE_COLUMNS:
        search = _by_products(pool)
    else:
        # Queries that are near each other read the same leaves.
        search, usable = _by_tree(pool), usable[_spatial_order(points[usable])]
    means = np.full((len(points), len(ks)), np.nan)

    def fill(rows: Ints) -> None:
        nearest = kept[_nearest(search, points[rows], count, count + 1, len(pool))]
        if queries is None:
            own = nearest == rows[:, None]
            own[:, -1] |= ~own.any(axis=1)
            nearest = nearest[~own].reshape(len(rows), -1)
        means[rows] = np.cumsum(y[nearest], axis=1)[:, ks - 1] / ks

    step = max(1, min(_QUERIES_AT_ONCE, _BLOCK_CELLS // count, len(usable) // 2 + 200))
    blocks = [usable[start : start + step] for start in range(0, len(usable), step)]
    with progress("Finding neighbours", len(blocks)) as advance:
        for start in range(0, len(blocks), _BLOCKS_A_ROUND):
            advance(len(parallel_map(fill, blocks[start : start + _BLOCKS_A_ROUND])))
    return means


def _nearest(search: _Search, queries: Floats, count: int, width: int, total: int) -> Ints:
    """Looks at `width` candidates, and at more for the queries whose last neighbour may have a tie."""
    width = min(width, total)
    nearest = np.empty((len(queries), count), dtype=np.intp)
    step = max(1, _BLOCK_CELLS // width)
    for start in range(0, len(queries), step):
        block, found = queries[start : start + step], nearest[start : start + step]
        rows, distances, beyond = search(block, width)
        mixed = np.flatnonzero((distances[:, 1:] <= distances[:, :-1]).any(axis=1))
        order = mixed[:, None], np.lexsort((rows[mixed], distances[mixed]))
        rows[mixed], distances[mixed] = rows[order], distances[order]
        found[:] = rows[:, :count]
        unsure = distances[:, count - 1] >= beyond
        if width < total and unsure.any():
            found[unsure] = _nearest(search, block[unsure], count, 3 * width, total)
    return nearest


def _without_spare_copies(x: Floats, count: int) -> Ints:
    """The rows that can be neighbours: of equal ones, only the first `count`."""
    first = np.sort(x[:, 0])
    if not (first[count:] == first[: len(x) - count]).any():
        return np.arange(len(x))
    order = np.lexsort(x.T)
    ranked = x[order]
    spare = (ranked[count:] == ranked[: len(x) - count]).all(axis=1)
    return np.delete(np.arange(len(x)), order[count:][spare])


def _spatial_order(points: Floats) -> Ints:
    from scipy.spatial import cKDTree

    if len(points) < _FEW_ROWS:
        return np.arange(len(points))
    return np.asarray(cKDTree(points, _LEAF, compact_nodes=False, balanced_tree=False).indices)


def _by_tree(x: Floats) -> _Search:
    from scipy.spatial import cKDTree

    # The tree reads rows where they lie, so each leaf's are put side by side.
    order = _spatial_order(x)
    tree = cKDTree(x[order], _LEAF, compact_nodes=False, balanced_tree=False)

    def search(queries: Floats, width: int) -> tuple[Ints, Floats, Floats]:
        distances, rows = (np.reshape(part, (-1, width)) for part in tree.query(queries, width))
        return order[rows.astype(np.intp, copy=False)], distances, distances[:, -1]

    return search


def _by_products(x: Floats) -> _Search:
    """Ranks rows by |x|² - 2 q'x in one matrix product, then measures the best of them exactly."""
    centre = np.median(x[:: len(x) // 200 + 1], axis=0)
    table = np.empty((len(x), x.shape[1] + 1))
    centred = np.subtract(x, centre, out=table[:, :-1])
    table[:, -1] = np.einsum("ij,ij->i", centred, centred)
    rounding = 8 * table.shape[1] * np.finfo(float).eps

    def search(queries: Floats, width: int) -> tuple[Ints, Floats, Floats]:
        rows, squares = np.empty((len(queries), width), dtype=np.intp), np.empty((len(queries), width))
        shifted = queries - centre
        factors = np.column_stack([-2 * shifted, np.ones(len(queries))])
        step = max(1, _BLOCK_CELLS // max(len(x), width * x.shape[1]))
        for start in range(0, len(queries), step):
            span = slice(start, start + step)
            rows[span] = np.argpartition(factors[span] @ table.T, width - 1, axis=1)[:, :width]
            gaps = x[rows[span]] - queries[span, None]
            squares[span] = np.einsum("ijk,ijk->ij", gaps, gaps)
        farthest = squares.max(axis=1)
        doubt = rounding * (farthest + 4 * np.einsum("ij,ij->i", shifted, shifted))
        return rows, np.sqrt(squares), np.sqrt(np.maximum(farthest - doubt, 0))

    return search
