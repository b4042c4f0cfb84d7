"""The triangle: everything that a least-squares method needs to know about any number of rows."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from rlike.arrays import Floats, Ints
from rlike.numerics.blocks import Rows
from rlike.numerics.threads import parallel_map, scipy_threads

# Cross-products square the condition number, so this leaves about eleven digits.
SAFE_CONDITION = 300.0
# Squares outside this range have overflowed, or lost digits to underflow.
_SAFE_SQUARES = (1e-280, 1e280)
# Below this many multiplications Householder's method costs less than proving the other safe.
_SMALL_WORK = 200_000
_FEW_CELLS = 150
_CENTRE_ROWS = 256
_EXAMPLE_ROWS = 16
_BUFFER_CELLS = 512
_REFLECTORS_AT_ONCE = 16


class Norms(NamedTuple):
    """The columns' lengths about their means, and about zero. Never write to them."""

    centred: Floats
    uncentred: Floats


@dataclass(frozen=True)
class Triangle:
    """The upper-triangular R with R'R = the weighted cross-products of columns about their means.

    The means are `origin + drift`, kept apart so that a column near 1e9 loses no digits in a merge.
    A constant column is exactly zero in `factor`. `count` is the number of rows of positive weight.
    `examples` are a few of the rows as they came, which show how many digits each column was stored with.
    """

    factor: Floats
    origin: Floats
    drift: Floats
    weight: float
    count: int
    examples: Floats

    @property
    def means(self) -> Floats:
        return self.origin + self.drift

    @cached_property
    def norms(self) -> Norms:
        centred = column_norms(self.factor)
        return Norms(centred, np.hypot(centred, self.weight**0.5 * self.means))

    def root(self, centred: bool = True) -> Floats:
        """`factor`, or for a model without an intercept the same about zero."""
        return self.factor if centred else _with_rows(self.factor, np.sqrt(self.weight) * self.means[None])

    def stacked(self, centred: bool = True) -> Floats:
        """A matrix with the cross-products of `root`, which need not be triangular."""
        return self.factor if centred else np.vstack([self.factor, np.sqrt(self.weight) * self.means])

    def gram(self, centred: bool = True) -> Floats:
        products = self.factor.T @ self.factor
        return products if centred else products + self.weight * np.outer(self.means, self.means)

    def select(self, columns: Sequence[int] | Ints) -> "Triangle":
        """The triangle of these columns, in this order."""
        chosen = np.asarray(columns, dtype=np.intp)
        factor = triangularize(self.factor[:, chosen])
        origin, drift, examples = self.origin[chosen], self.drift[chosen], self.examples[:, chosen]
        return Triangle(factor, origin, drift, self.weight, self.count, examples)

    def merge(self, other: "Triangle") -> "Triangle":
        """The triangle of both sets of rows (Chan, Golub and LeVeque 1983, in square-root form)."""
        if not self.count or not other.count:
            return self if self.count else other
        if other.weight > self.weight:
            # The lighter rows may lie any number of standard deviations from the joint mean.
            return other.merge(self)
        weight = self.weight + other.weight
        gap = (other.origin - self.origin) + (other.drift - self.drift)
        between = np.sqrt(self.weight / weight * other.weight) * gap
        factor = _with_rows(self.factor, np.vstack([between, other.factor]), triangular=len(gap))
        drift = self.drift + other.weight / weight * gap
        return Triangle(factor, self.origin, drift, weight, self.count + other.count, self.examples)


def merge_all(triangles: Iterable[Triangle]) -> Triangle:
    return reduce(Triangle.merge, triangles)


def triangularize(matrix: Floats) -> Floats:
    """The square R of the QR decomposition of `matrix`."""
    width = matrix.shape[1]
    return _with_rows(np.zeros((width, width), order="F"), matrix)


def column_norms(matrix: Floats) -> Floats:
    """Euclidean lengths, also of columns whose squares would overflow or underflow."""
    if matrix.size > _FEW_CELLS and squares_are_safe(squares := np.einsum("ij,ij->j", matrix, matrix)):
        return np.asarray(np.sqrt(squares))
    return np.asarray(np.hypot.reduce(matrix, axis=0, initial=0.0))


def condition(factor: Floats) -> float:
    """Estimates the 1-norm of the inverse of an upper triangle, its columns scaled to length one."""
    norms = column_norms(factor)
    if not norms.all():
        return np.inf
    scaled = factor / norms
    reciprocal = lapack.dtrcon(scaled)[0] * float(np.abs(scaled).sum(axis=0).max())
    return 1 / reciprocal if reciprocal > 0 else np.inf


def triangle_of(rows: Rows) -> Triangle:
    """The triangle of the rows, by cross-products where they prove safe and otherwise by Householder."""
    if rows.count > rows.width and rows.count * rows.width**2 > _SMALL_WORK:
        with _for_cross_products():
            sums = reduce(_Products.plus, parallel_map(partial(_cross_products, rows), rows.segments()))
        if (triangle := sums.safe_triangle()) is not None:
            return triangle
    return merge_all(_reflected_runs(rows))


def _reflected_runs(rows: Rows) -> Iterator[Triangle]:
    """The triangles of runs of blocks, each about an origin of its own."""
    empty = np.zeros((rows.width + 1,) * 2, order="F")
    factor, origin, count, examples = empty, np.zeros(rows.width), 0, empty[:0, 1:]
    for _, block, weights in rows.blocks(spare=1):
        if not (counted := _counted(block, weights)):
            continue
        # An origin among lighter rows could be far enough away to round this block's differences off.
        if count and weights is not None and weights.sum() > factor[0, 0] ** 2:
            yield centred_triangle(factor, origin, count, examples)
            factor, count = empty, 0
        if not count:
            examples = _examples(block[:, 1:])
            origin = near_mean(examples if weights is None else block[:, 1:], weights)
        _shift(block, origin, weights)
        factor, count = _with_rows(factor, block), count + counted
    yield centred_triangle(factor, origin, count, examples)


def untriangulated(rows: Rows) -> Triangle:
    """Wide rows as a triangle whose factor is the centred rows themselves, which are the smaller.

    Only `select` makes a true triangle of it.
    """
    values = rows.empty_matrix()
    given = rows.fill(values, slice(0, rows.count))
    weights = np.ones(rows.count) if given is None else given
    weight = float(rows.count if given is None else given.sum())
    # Averaging the differences from one row makes a constant column exactly zero.
    origin, examples = values[weights.argmax()].copy(), _examples(values)
    values -= origin
    drift = weights.dot(values) / weight
    values -= drift
    if given is not None:
        values = values[given > 0] * np.sqrt(given[given > 0])[:, None]
    return Triangle(values, origin, drift, weight, len(values), examples)


def triangles_of_runs(rows: Rows, sizes: Ints) -> list[Triangle] | None:
    """A triangle for each run of unweighted rows, from one read; or None unless the runs are short."""
    if not sizes.all() or rows.count > rows.block_rows or sizes.max() * rows.width**2 > _SMALL_WORK:
        return None
    ((_, block, _),) = rows.blocks(spare=1)
    starts = np.cumsum(sizes) - sizes
    origins, examples = block[starts, 1:], _examples(block[:, 1:])
    _shift(block, origins.repeat(sizes, axis=0), None)
    empty = np.zeros((rows.width + 1,) * 2, order="F")
    runs = zip(origins, starts.tolist(), sizes.tolist(), strict=True)
    return [
        centred_triangle(_with_rows(empty, block[at : at + size]), origin, size, examples)
        for origin, at, size in runs
    ]


def triangles_by_fold(rows: Rows, folds: Ints, count: int) -> list[Triangle | None]:
    """Each fold's triangle, from one read of the rows, or None where its cross-products are unsafe."""
    with _for_cross_products():
        parts = parallel_map(partial(_cross_products_by_fold, rows, folds, count), rows.segments())
        sums = [reduce(_Products.plus, of_fold) for of_fold in zip(*parts, strict=True)]
    return [one.safe_triangle() for one in sums]


@contextmanager
def _for_cross_products() -> Iterator[None]:
    """Overflow is found afterwards. NumPy is three times slower on columns shorter than its buffer."""
    with np.errstate(over="ignore", invalid="ignore"):
        np.setbufsize(_BUFFER_CELLS)
        yield


def centred_triangle(factor: Floats, origin: Floats, count: int, examples: Floats) -> Triangle:
    """The centred triangle from the R of [1, X - origin], whose column of ones centres the others."""
    root_weight = factor[0, 0]
    drift = factor[0, 1:] / (root_weight or 1.0)
    return Triangle(factor[1:, 1:], origin, drift, float(root_weight) ** 2, count, examples)


def _examples(values: Floats) -> Floats:
    return values[example_rows(len(values))].copy()


def example_rows(count: int) -> slice:
    return slice(None, None, count // _EXAMPLE_ROWS + 1)


def _counted(block: Floats, weights: Floats | None) -> int:
    return len(block) if weights is None else int(np.count_nonzero(weights))


class _ShiftedRows:
    """Blocks of sqrt(w) [1, X - origin], with the origin near the mean of the first block that has weight."""

    def __init__(self, rows: Rows, within: slice = slice(None)) -> None:
        self.blocks = rows.blocks(spare=1, within=within)
        self.origin: Floats = np.zeros(rows.width)
        self.examples: Floats = np.empty((0, rows.width))
        self.count, self.span = 0, slice(0)

    def __iter__(self) -> Iterator[Floats]:
        for span, block, weights in self.blocks:
            self.span, values = span, block[:, 1:]
            if not (counted := _counted(block, weights)):
                continue
            if not self.count:
                self.origin, self.examples = near_mean(values, weights), _examples(values)
            self.count += counted
            _shift(block, self.origin, weights)
            yield block

    def summed(self, products: Floats, count: int) -> "_Products":
        return _Products(products, products.diagonal(), self.origin, count, self.examples)


def _shift(block: Floats, origin: Floats, weights: Floats | None) -> None:
    block[:, 1:] -= origin
    block[:, 0] = 1.0
    if weights is not None:
        block *= np.sqrt(weights)[:, None]


@dataclass(frozen=True, slots=True)
class _Products:
    """The weighted cross-products of [1, X - origin].

    `squares` adds up the diagonals of the parts about their own origins, which rounding errors scale with.
    """

    products: Floats
    squares: Floats
    origin: Floats
    count: int
    examples: Floats

    def plus(self, other: "_Products") -> "_Products":
        if not self.count or not other.count:
            return self if self.count else other
        gap = np.concatenate([[0.0], other.origin - self.origin])
        moved = np.outer(other.products[0] + other.products[0, 0] / 2 * gap, gap)
        products, squares = self.products + other.products + moved + moved.T, self.squares + other.squares
        return _Products(products, squares, self.origin, self.count + other.count, self.examples)

    def safe_triangle(self) -> Triangle | None:
        if not squares_are_safe(self.products.diagonal()):
            return None
        # NumPy and SciPy each have a pool of BLAS threads, and they fight: stay with the one in use.
        try:
            with scipy_threads(len(self.products)):
                factor = np.asarray(np.linalg.cholesky(self.products).T, dtype=np.float64)
        except np.linalg.LinAlgError:
            return None
        # A part that was summed about a far origin lost digits that moving it does not bring back.
        cancelled = float((self.squares / self.products.diagonal()).max()) ** 0.5
        is_safe = condition(factor) * cancelled < SAFE_CONDITION
        return centred_triangle(factor, self.origin, self.count, self.examples) if is_safe else None


def _cross_products(rows: Rows, within: slice) -> _Products:
    shifted, products = _ShiftedRows(rows, within), np.zeros((rows.width + 1,) * 2)
    for block in shifted:
        products += block.T @ block
    return shifted.summed(products, shifted.count)


def _cross_products_by_fold(rows: Rows, folds: Ints, count: int, within: slice) -> list[_Products]:
    shifted, products = _ShiftedRows(rows, within), np.zeros((count, rows.width + 1, rows.width + 1))
    counts = np.zeros(count, dtype=np.intp)
    for block in shifted:
        codes = folds[shifted.span]
        counts += np.bincount(codes[block[:, 0] > 0], minlength=count)
        for fold in range(count):
            chosen = np.flatnonzero(codes == fold)
            part = block.T.take(chosen, axis=1) if rows.order == "F" else block.take(chosen, axis=0).T
            products[fold] += part @ part.T
    return [shifted.summed(one, size) for one, size in zip(products, counts.tolist(), strict=True)]


def near_mean(values: Floats, weights: Floats | None) -> Floats:
    # Averaging the differences from one row makes a constant column's centre exact.
    if weights is None:
        spread, anchor = values[:: len(values) // _CENTRE_ROWS + 1], values[0]
        return np.asarray(anchor + np.add.reduce(spread - anchor) / len(spread))
    anchor = values[weights.argmax()]
    return np.asarray(anchor + (weights / weights.sum()).dot(values - anchor))


def squares_are_safe(squares: Floats) -> bool:
    return not len(squares) or bool(
        _SAFE_SQUARES[0] < squares[squares.argmin()] and squares[squares.argmax()] < _SAFE_SQUARES[1]
    )


def _with_rows(factor: Floats, rows: Floats, triangular: int = 0) -> Floats:
    """The R of `factor` stacked on `rows`, the last `triangular` of which are upper triangular."""
    if not rows.size:
        return factor
    at_once = min(len(factor), max(len(factor) // 4, 4), _REFLECTORS_AT_ONCE)
    with scipy_threads(len(factor), len(rows)):
        stacked: Floats = lapack.dtpqrt(triangular, at_once, factor, rows)[0]
    stacked *= np.copysign(1.0, stacked.diagonal())[:, None]
    return stacked
