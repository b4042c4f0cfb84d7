"""The nodes of the bounded trees, held as cross-products.

A node has fixed columns and free ones. With the fixed projected out, Q is the Gram matrix of the free
and c their products with the response; H is the inverse of Q, and b = Hc. Including a column is a
rank-one elimination on Q and c. Dropping one is the same on H and b.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from rlike.arrays import Floats, Ints
from rlike.numerics.compiled import inlined, step
from rlike.numerics.triangle import column_norms, triangularize

# The rows of a node's `vectors`. Q - diag(DELTA) is positive semidefinite, and X solves the relaxation.
C, B, DELTA, ROOT_DELTA, X = range(5)
# The entries of its `counts`. Its subsets of SMALLEST to LARGEST columns are yet to be searched.
FREE, SMALLEST, LARGEST = range(3)
# The entries of its `sums`: the RSS of its fixed columns and of all its columns, and its share of the search.
FIXED_RSS, ALL_RSS, SHARE = range(3)

_ROUNDING = 4 * float(np.finfo(float).eps)
# Past these, bounds from cross-products are mostly rounding error. The condition is that of X'X.
_WORST_CONDITION, _LEAST_RSS, _WIDEST_MARGIN = 1e9, 1e-8, 1e-3
# A margin below this share of the RSS is a small part of what counts as a tie.
_NEGLIGIBLE_MARGIN = 1e-12


class Path(NamedTuple):
    """The nodes from the root to the current one, at level `depth[0]`. That is -1 at the end.

    A node's level is its number of fixed columns.

    `columns` has each node's free columns, and `included` the fixed ones of them all. A sum of squares
    from cross-products may be out by `margin`, so unless that `is_accurate`, winners are scored again from
    `factor`. `limits` has the RSS that a subset of each size must beat, and `leaves` lists those that may.
    """

    gram: Floats
    inverse: Floats
    vectors: Floats
    columns: Ints
    counts: Ints
    sums: Floats
    included: Ints
    depth: Ints
    margin: float
    is_accurate: bool
    factor: Floats
    scratch: Floats
    order: Ints
    limits: Floats
    leaves: Floats


class Root(NamedTuple):
    """What every tree of one problem starts from. `condition` is that of Q, near enough.

    `factor` is the triangle of the `columns` that take part and the response, and `whole` that of all.
    """

    whole: Floats
    columns: Ints
    factor: Floats
    gram: Floats
    inverse: Floats
    vectors: Floats
    rss: float
    condition: float
    margin: float

    @property
    def is_accurate(self) -> bool:
        return self.margin < _NEGLIGIBLE_MARGIN * self.rss


def safe_root(triangle: Floats, columns: Ints) -> Root | None:
    """The root for these independent predictors of a square triangle, if it can be trusted."""
    norms = column_norms(triangle)
    whole = triangle / np.where(norms > 0, norms, 1.0)
    factor = whole if len(columns) + 1 == len(whole) else triangularize(whole[:, [*columns, -1]])
    width = len(factor) - 1
    predictors, effects, rss = factor[:width, :width], factor[:width, width], float(factor[-1, -1] ** 2)
    inverse_factor = lapack.dtrtri(predictors)[0]
    with np.errstate(over="ignore", invalid="ignore"):
        inverse = inverse_factor @ inverse_factor.T
        condition = float(np.abs(inverse).sum(axis=0).max())
    margin = _ROUNDING * (width + 4 * condition)
    if not (condition < _WORST_CONDITION and rss > _LEAST_RSS and margin < _WIDEST_MARGIN * rss):
        return None
    scales = inverse.diagonal() ** -0.5
    top = lapack.dsyevr(inverse * scales * scales[:, None], compute_v=0, range="I", il=width, iu=width)[0][0]
    roots = scales * (top * (1 + 4 * margin)) ** -0.5
    rows = [effects @ predictors, inverse_factor @ effects, roots * roots, roots, np.zeros(width)]
    return Root(
        whole, columns, factor, predictors.T @ predictors, inverse, np.array(rows), rss, condition, margin
    )


def empty_path(root: Root, largest: int) -> Path:
    levels, width = largest + 1, len(root.gram)
    return Path(
        gram=np.empty((levels, width, width)),
        inverse=np.empty((levels, width, width)),
        vectors=np.empty((levels, *root.vectors.shape)),
        columns=np.empty((levels, width), dtype=np.intp),
        counts=np.empty((levels, 3), dtype=np.intp),
        sums=np.empty((levels, 3)),
        included=np.empty(width, dtype=np.intp),
        depth=np.array([-1], dtype=np.intp),
        margin=root.margin,
        is_accurate=root.is_accurate,
        factor=np.ascontiguousarray(root.whole),
        scratch=np.empty(root.whole.shape),
        order=np.empty(len(root.whole), dtype=np.intp),
        limits=np.empty(levels),
        leaves=np.empty(((width + 1) * (width + 2) // 2, 4)),
    )


def restart(path: Path, root: Root, smallest: int, largest: int) -> None:
    """Puts the path at the root of a search for subsets of these sizes."""
    width = len(root.gram)
    path.gram[0], path.inverse[0], path.vectors[0] = root.gram, root.inverse, root.vectors
    path.columns[0] = root.columns
    path.counts[0] = width, smallest, largest
    path.sums[0] = 1.0, root.rss, 1.0
    path.depth[0] = 0


def share_left(path: Path) -> float:
    """The part of the search that is yet to be done, taking the two branches of a node as equal."""
    return float(path.sums[: path.depth[0] + 1, SHARE].sum())


@inlined
def move_last(path: Path, level: int, position: int) -> None:
    """Swaps a free column with the last, which is the one that `include` and `drop` act on."""
    last = path.counts[level, FREE] - 1
    _swap_symmetric(path.gram[level], position, last)
    _swap_symmetric(path.inverse[level], position, last)
    vectors, columns = path.vectors[level], path.columns[level]
    for row in range(len(vectors)):
        vectors[row, position], vectors[row, last] = vectors[row, last], vectors[row, position]
    columns[position], columns[last] = columns[last], columns[position]


@step
def _swap_symmetric(matrix: Floats, position: int, last: int) -> None:
    """The last column is left stale, since only the last row is read again."""
    for other in range(last + 1):
        matrix[position, other], matrix[last, other] = matrix[last, other], matrix[position, other]
    matrix[last, position], matrix[last, last] = matrix[last, last], matrix[last, position]
    matrix[position, position] = matrix[position, last]
    for other in range(last):
        matrix[other, position] = matrix[position, other]


@inlined
def include(path: Path, level: int) -> None:
    """Writes to the next level the node that has this one's last free column fixed."""
    below, last = level + 1, path.counts[level, FREE] - 1
    for row in range(path.vectors.shape[1]):
        for column in range(last):
            path.vectors[below, row, column] = path.vectors[level, row, column]
    for row in range(last):
        path.columns[below, row] = path.columns[level, row]
        for column in range(last):
            path.inverse[below, row, column] = path.inverse[level, row, column]
    for entry in range(path.counts.shape[1]):
        path.counts[below, entry] = path.counts[level, entry]
    gram, pivot = path.gram[level], path.vectors[level, C, last]
    for row in range(last):
        multiple = gram[last, row] / gram[last, last]
        path.vectors[below, C, row] -= multiple * pivot
        for column in range(last):
            path.gram[below, row, column] = gram[row, column] - multiple * gram[last, column]
    path.included[level] = path.columns[level, last]
    path.counts[below, FREE] = last
    path.sums[below, FIXED_RSS] = path.sums[level, FIXED_RSS] - pivot * pivot / gram[last, last]
    path.sums[below, ALL_RSS] = path.sums[level, ALL_RSS]
    path.sums[below, SHARE] = path.sums[level, SHARE] = path.sums[level, SHARE] / 2


@inlined
def drop(path: Path, level: int) -> None:
    """Drops a node's last free column, in place."""
    last = path.counts[level, FREE] - 1
    inverse, pivot = path.inverse[level], path.vectors[level, B, last]
    for row in range(last):
        multiple = inverse[last, row] / inverse[last, last]
        path.vectors[level, B, row] -= multiple * pivot
        for column in range(last):
            inverse[row, column] -= multiple * inverse[last, column]
    path.counts[level, FREE] = last
    path.sums[level, ALL_RSS] += pivot * pivot / inverse[last, last]
