"""The meat of clustered covariances, as plain functions of arrays. Clusters are numbered from 0.

See Cameron, Gelbach and Miller (2011), JBES 29, 238-249, and Bell and McCaffrey (2002), Survey Methodology
28, 169-181.
"""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.numerics.blocks import Rows
from rlike.numerics.threads import parallel_map

# Each thread holds sums of its own, up to this many.
_MOST_THREADED_SUMS = 500_000
_CELLS_AT_ONCE = 1 << 20
# An eigenvalue of the hat matrix this close to one is one.
_LEVERAGE_ONE = 1e-10


def cluster_sums(values: Floats | Rows, codes: Ints, count: int) -> Floats:
    """A row for each of `count` clusters: the sum of its rows of `values`."""
    rows = values if isinstance(values, Rows) else Rows.of(values)
    segments = rows.segments() if count * rows.width <= _MOST_THREADED_SUMS else [slice(None)]
    first, *others = parallel_map(partial(_sums_within, rows, codes, count), segments)
    return sum(others, first).T


def _sums_within(rows: Rows, codes: Ints, count: int, within: slice) -> Floats:
    sums = np.zeros((rows.width, count))
    for span, block, _ in rows.blocks(within=within):
        places = codes[span].astype(np.intp)
        for total, column in zip(sums, block.T, strict=True):
            np.add.at(total, places, column)
    return sums


def intersections(ways: int) -> list[tuple[int, tuple[int, ...]]]:
    """The terms of a multiway meat by inclusion and exclusion: a sign, and which groupings are crossed."""
    sizes = range(1, ways + 1)
    return [((-1) ** (size + 1), chosen) for size in sizes for chosen in combinations(range(ways), size)]


def rows_by_size(codes: Ints, count: int, width: int) -> Iterator[tuple[Ints, Ints]]:
    """Batches of clusters of one size, for work on `width` columns: their numbers, and the rows of each."""
    order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes, minlength=count)
    starts = np.cumsum(sizes) - sizes
    for size in np.unique(sizes[sizes > 0]).tolist():
        clusters, step = np.flatnonzero(sizes == size), max(_CELLS_AT_ONCE // (size * width), 1)
        for at in range(0, len(clusters), step):
            yield clusters[at : at + step], order[starts[clusters[at : at + step], None] + np.arange(size)]


def corrected_sums(
    basis: Floats, residuals: Floats, codes: Ints, count: int, power: float, left: Floats | None = None
) -> Floats:
    """L'(I - QQ')^-power e for each cluster's rows Q of the orthonormal `basis`. HC2 is 1/2, and HC3 is 1.

    L is `left`, by default Q. Where a cluster has leverage one, as with its own dummy, the inverse is
    Moore and Penrose's.
    """
    width = basis.shape[1]
    sums = np.zeros((count, width))
    for clusters, rows in rows_by_size(codes, count, width):
        q, e = basis[rows], residuals[rows][..., None]
        outer = (q if left is None else left[rows]).mT
        if rows.shape[1] < width:
            leverages, eigenvectors = np.linalg.eigh(q @ q.mT)
            inflated = eigenvectors @ (_inflation(leverages, power)[..., None] * (eigenvectors.mT @ e))
            sums[clusters] = (outer @ inflated)[..., 0]
        else:
            sums[clusters] = sums_from_moments(_moments(q, e, outer), power)
    return sums


def cluster_moments(basis: Floats, residuals: Floats, codes: Ints, count: int, left: Floats | None) -> Floats:
    """Q'Q, L'Q, Q'e and L'e side by side for each cluster. Unlike `corrected_sums`, they add over parts."""
    width = basis.shape[1]
    moments = np.zeros((count, width, 2 * width + 2))
    for clusters, rows in rows_by_size(codes, count, width):
        q = basis[rows]
        moments[clusters] = _moments(q, residuals[rows][..., None], (q if left is None else left[rows]).mT)
    return moments


def sums_from_moments(moments: Floats, power: float) -> Floats:
    """`corrected_sums`, since f(QQ') = I + Q g(Q'Q) Q' where g(h) = (f(h) - 1) / h."""
    width = moments.shape[1]
    leverages, eigenvectors = np.linalg.eigh(moments[..., :width])
    slopes = (_inflation(leverages, power) - 1) / np.maximum(leverages, _LEVERAGE_ONE)
    extra = eigenvectors @ (slopes[..., None] * (eigenvectors.mT @ moments[..., -2:-1]))
    return np.asarray(moments[..., -1] + (moments[..., width:-2] @ extra)[..., 0])


def _moments(q: Floats, e: Floats, outer: Floats) -> Floats:
    return np.concatenate([q.mT @ q, outer @ q, q.mT @ e, outer @ e], axis=-1)


def _inflation(leverages: Floats, power: float) -> Floats:
    rest = 1 - np.maximum(leverages, 0)
    return np.where(rest > _LEVERAGE_ONE, np.maximum(rest, _LEVERAGE_ONE) ** -power, 0.0)


def without_negative_eigenvalues(covariance: Floats) -> Floats:
    """The nearest positive semidefinite matrix, which a multiway covariance need not be."""
    eigenvalues, eigenvectors = np.linalg.eigh(covariance)
    return (
        covariance
        if eigenvalues.min(initial=0) >= 0
        else eigenvectors * np.maximum(eigenvalues, 0) @ eigenvectors.T
    )
