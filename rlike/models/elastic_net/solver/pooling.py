"""Fewer rows with the same weighted means and cross-products, which are all that a Gaussian path reads."""

import numpy as np
from scipy import sparse

from rlike.arrays import Floats, Ints
from rlike.design.sparse import Sparse
from rlike.numerics.triangle import triangularize

# Pooling pays if it leaves under this share of the rows. The other columns are made dense.
_MOST_LEFT, _MOST_OTHERS = 0.5, 50


def pooled_by_level(matrix: Sparse, y: Floats, weights: Floats) -> tuple[Sparse, Floats, Floats]:
    """The same three with a row of means for each level, if nearly all columns are the dummies of one factor.

    The heaviest level is split into pairs of rows about its means, which carry the scatter within all levels.
    """
    width = matrix.shape[1]
    if width + 2 * _MOST_OTHERS > _MOST_LEFT * len(y) or (found := _levels(matrix)) is None:
        return matrix, y, weights
    codes, others = found
    columns = np.vstack([matrix[:, others].T.toarray(), y])
    # Averaging the differences from one row leaves a constant column exactly so.
    anchor = columns[:, weights.argmax(), None].copy()
    columns -= anchor
    totals = np.bincount(codes, weights, width + 1).astype(float)
    means = np.array([np.bincount(codes, weights * column, width + 1) for column in columns], float)
    means /= np.where(totals > 0, totals, 1.0)
    columns -= means.take(codes, axis=1)
    columns *= np.sqrt(weights)
    host, pairs = totals.argmax(), len(columns)
    scatter = triangularize(columns.T).T * np.sqrt(pairs / totals[host])
    levels = np.append(np.flatnonzero((totals > 0) & (np.arange(width + 1) != host)), [host] * 2 * pairs)
    pooled, sizes = means[:, levels], totals[levels]
    pooled[:, -2 * pairs :] += np.hstack([scatter, -scatter])
    sizes[-2 * pairs :] /= 2 * pairs
    pooled += anchor
    ones = np.flatnonzero(levels < width)
    rows = np.append(ones, np.tile(np.arange(len(levels)), len(others)))
    places = np.append(levels[ones], others.repeat(len(levels)))
    values = np.append(np.ones(len(ones)), pooled[:-1])
    return sparse.csc_array((values, (rows, places)), shape=(len(levels), width)), pooled[-1], sizes


def _levels(matrix: Sparse) -> tuple[Ints, Ints] | None:
    """Each row's dummy, or the width if it has none, and the other columns. None if those are many.

    A row belongs to the rarest column that is 1 in it, and a dummy is a column that all its rows belong to.
    """
    (count, width), sizes, is_one = matrix.shape, np.diff(matrix.indptr), matrix.data == 1
    if np.count_nonzero(is_one) < np.count_nonzero(sizes) - _MOST_OTHERS:
        return None
    keys = sizes.astype(np.intp) * (width + 1) + np.arange(width)
    rarest = np.full(count, (count + 1) * (width + 1) + width)
    np.minimum.at(rarest, matrix.indices[is_one], keys.repeat(sizes)[is_one])
    codes = rarest % (width + 1)
    is_other = np.bincount(codes, minlength=width + 1)[:width] != sizes
    if is_other.sum() > _MOST_OTHERS:
        return None
    return np.where(np.append(is_other, True)[codes], width, codes), np.flatnonzero(is_other)
