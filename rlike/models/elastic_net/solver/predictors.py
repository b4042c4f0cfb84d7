"""A dense or sparse X that acts as if it were centred and scaled, without being copied."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rlike.arrays import Floats, Ints
from rlike.models.elastic_net.solver.covariance import Moments
from rlike.models.elastic_net.solver.descent import sparse_products
from rlike.models.elastic_net.solver.problem import check_sizes
from rlike.numerics.blocks import Rows
from rlike.numerics.threads import parallel_map, single_threaded_blas
from rlike.numerics.triangle import column_norms

Matrix: TypeAlias = "NDArray[Any] | sparse.csc_array[np.float64]"
_Tile: TypeAlias = tuple[slice, slice]

# Centring after a product loses as many digits as a column's mean has over its spread.
_FAR_FROM_ZERO = 1e3
_BLOCK_CELLS = 60_000
# Threads share the tiles of a matrix in runs, which do not depend on the number of threads.
_TILES_IN_RUN, _MOST_RUNS = 48, 8
# BLAS keeps products with fewer cells than the first on one thread, and its threads pay past the second.
_UNTHREADED_CELLS, _THREADS_PAY_CELLS = 8192, 8_000_000
# For more residuals than this, one pass that serves them all is faster than a pass for each.
_MOST_SPARSE_PASSES = 8
_SAFE_SPREADS = (1e-140, 1e140)


@dataclass(frozen=True)
class Standardized:
    """The columns (matrix - centre) / scale."""

    matrix: Matrix
    centre: Floats
    scale: Floats

    @property
    def width(self) -> int:
        return len(self.centre)

    @property
    def is_dense(self) -> bool:
        return isinstance(self.matrix, np.ndarray)

    @property
    def suits_threads(self) -> bool:
        return self.is_dense and self.matrix.size > _THREADS_PAY_CELLS

    def blas_threads(self) -> AbstractContextManager[object]:
        """Keeps BLAS on one thread unless a product with these columns is long.

        A path makes hundreds of products, and on a busy machine each would spin until the other threads ran.
        """
        is_tiny = self.matrix.shape[0] * (self.width + 1) < _UNTHREADED_CELLS
        return nullcontext() if is_tiny or self.suits_threads else single_threaded_blas()

    def times(self, slopes: Floats) -> Floats:
        """One row of fitted values for each row of `slopes`."""
        raw = slopes / self.scale
        fitted: Floats = np.asarray(raw.astype(self.matrix.dtype, copy=False) @ self.matrix.T, float)
        fitted -= (raw @ self.centre)[:, None]
        return fitted

    def cross(self, residuals: Floats) -> Floats:
        """One row of inner products with the columns for each row of `residuals`."""
        if self.is_dense or len(residuals) > _MOST_SPARSE_PASSES:
            products = np.asarray(residuals.astype(self.matrix.dtype, copy=False) @ self.matrix, float)
        else:
            products = np.empty((len(residuals), self.width))
            for residual, row in zip(np.ascontiguousarray(residuals), products, strict=True):
                sparse_products(*self.compressed, residual, row)
        products -= residuals.sum(axis=1)[:, None] * self.centre
        products /= self.scale
        return products

    def rows(self) -> Rows:
        matrix = self.matrix if isinstance(self.matrix, np.ndarray) else self.matrix.tocsr()

        def fill(out: Floats, span: slice) -> None:
            block = matrix[span]
            np.subtract(block if isinstance(block, np.ndarray) else block.toarray(), self.centre, out=out)
            out /= self.scale

        by_column = isinstance(matrix, np.ndarray) and matrix.flags.f_contiguous
        return Rows(matrix.shape[0], self.width, fill, "F" if by_column else "C")

    def part(self, columns: Ints) -> "Standardized":
        """A copy of these columns as they are stored."""
        return Standardized(self.matrix[:, columns], self.centre[columns], self.scale[columns])

    def take(self, columns: Ints) -> "Standardized":
        """A scaled copy of these columns, centred too if that fills in no zeros."""
        centre, scale, ones = self.centre[columns], self.scale[columns], np.ones(len(columns))
        if isinstance(self.matrix, np.ndarray):
            copied = self.matrix.T[columns]
            copied -= centre[:, None]
            copied /= scale[:, None]
            return Standardized(copied.T, np.zeros(len(columns)), ones)
        chosen = self.matrix[:, columns]
        chosen.data /= np.repeat(scale, np.diff(chosen.indptr))
        return Standardized(chosen, centre / scale, ones)

    def in_single_precision(self) -> "Standardized":
        """A dense copy that is read twice as fast, and whose inner products have six digits."""
        matrix = self.matrix
        assert isinstance(matrix, np.ndarray)
        single = np.empty_like(matrix, dtype=np.float32, order="F" if len(matrix) > self.width else "K")

        def fill(tiles: list[_Tile]) -> None:
            for tile in tiles:
                np.subtract(matrix[tile], self.centre[tile[1]], out=single[tile], casting="same_kind")

        parallel_map(fill, _runs_of_tiles(matrix))
        return Standardized(single, np.zeros(self.width), self.scale)

    @cached_property
    def compressed(self) -> tuple[NDArray[np.uint64], NDArray[np.uint32], Floats]:
        """Column starts, row numbers (none if dense) and values. Unsigned indexes spare numba a test."""
        if isinstance(self.matrix, np.ndarray):
            starts = np.arange(self.width + 1, dtype=np.uint64) * np.uint64(len(self.matrix))
            return starts, np.empty(0, np.uint32), self.matrix.T.ravel()
        return self.matrix.indptr.astype(np.uint64), self.matrix.indices.astype(np.uint32), self.matrix.data


@dataclass(frozen=True, slots=True)
class ColumnMoments:
    """X less `shift`, with the weighted means and standard deviations of what is left.

    Only columns far from zero are shifted. A constant column's spread is exactly zero.
    """

    matrix: Matrix
    shift: Floats
    means: Floats
    sds: Floats


def column_moments(matrix: Matrix, shares: Floats) -> ColumnMoments:
    """The mean and standard deviation of each column, under weights `shares` that sum to one."""
    with np.errstate(over="ignore", invalid="ignore"):
        if isinstance(matrix, np.ndarray):
            return _dense_moments(matrix, shares)
        return _sparse_column_moments(matrix, shares)


def _dense_moments(matrix: Floats, shares: Floats) -> ColumnMoments:
    anchor = matrix[shares.argmax()]

    def sums(tiles: list[_Tile]) -> Floats:
        found = np.zeros((2, matrix.shape[1]))
        with single_threaded_blas() if matrix.size > _UNTHREADED_CELLS else nullcontext():
            for rows, columns in tiles:
                gaps = matrix[rows, columns] - anchor[columns]
                found[0, columns] += shares[rows] @ gaps
                gaps *= gaps
                found[1, columns] += shares[rows] @ gaps
        return found

    drift, squares = reduce(np.add, parallel_map(sums, _runs_of_tiles(matrix)))
    means, sds = anchor + drift, np.sqrt(np.maximum(squares - drift * drift, 0.0))
    extreme = ~(sds < _SAFE_SPREADS[1]) | ((sds < _SAFE_SPREADS[0]) & (drift != 0))
    if extreme.any():
        sds[extreme] = column_norms(np.sqrt(shares)[:, None] * (matrix[:, extreme] - means[extreme]))
    if ((np.abs(means) > _FAR_FROM_ZERO * sds) & (sds > 0)).any():
        return ColumnMoments(matrix - anchor, anchor, drift, sds)
    return ColumnMoments(matrix, np.zeros(len(means)), means, sds)


def _runs_of_tiles(matrix: Floats) -> list[list[_Tile]]:
    """Cuts the matrix into tiles that fit the processor's cache and are read in memory order."""
    by_column = matrix.flags.f_contiguous
    lines, length = matrix.T.shape if by_column else matrix.shape
    step = max(1, _BLOCK_CELLS // length)
    spans = [slice(start, start + step) for start in range(0, lines, step)]
    tiles = [(slice(None), span) if by_column else (span, slice(None)) for span in spans]
    count = min(-(-len(tiles) // _TILES_IN_RUN), _MOST_RUNS)
    return [tiles[len(tiles) * run // count : len(tiles) * (run + 1) // count] for run in range(count)]


def _sparse_column_moments(matrix: "sparse.csc_array[np.float64]", shares: Floats) -> ColumnMoments:
    # Only a column with no zero in a row that counts can be constant and not zero, or far from zero.
    shift = np.zeros(matrix.shape[1])
    full = (np.diff(matrix.indptr) >= np.count_nonzero(shares)).nonzero()[0]
    if len(full):
        matrix = matrix.copy()
    for j in full:
        span = slice(matrix.indptr[j], matrix.indptr[j + 1])
        stored = shares[matrix.indices[span]]
        if np.count_nonzero(stored) == np.count_nonzero(shares):
            shift[j] = matrix.data[span][stored.argmax()]
            matrix.data[span] -= shift[j]
    sizes = np.asarray(shares @ abs(matrix))
    check_sizes(sizes[sizes != 0], sizes.nonzero()[0], "in a sparse fit")
    means = np.asarray(shares @ matrix)
    squares = shares @ sparse.csc_array((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)
    return ColumnMoments(matrix, shift, means, np.sqrt(np.maximum(squares - means * means, 0.0)))


def sparse_moments(matrix: "sparse.csc_array[np.float64]", y: Floats, weights: Floats) -> Moments:
    """The moments of [X y], in time that grows with the number of stored entries."""
    weight = float(weights.sum())
    joined = sparse.hstack([matrix, sparse.csc_array(y[:, None])], format="csc")
    column_stats = column_moments(joined, weights / weight)
    rooted = sparse.diags_array(np.sqrt(weights / weight)) @ column_stats.matrix
    covariances = sparse.csr_array(rooted.T @ rooted).toarray() - np.outer(
        column_stats.means, column_stats.means
    )
    scale = np.where(column_stats.sds > 0, column_stats.sds, 1.0)
    correlations = np.ascontiguousarray(covariances / np.outer(scale, scale))
    return Moments(correlations, column_stats.means + column_stats.shift, column_stats.sds, weight)
