"""The least-squares fits of many subsets of terms at once, from one triangle.

Subsets that agree on their first terms share that much of a modified Gram-Schmidt sweep, and each step is
one array operation across all of them.
"""

from collections.abc import Sequence

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.numerics.triangle import Triangle

_CELLS_AT_ONCE = 1 << 23


def fit_subsets(
    triangle: Triangle, intercept: bool, groups: Sequence[Ints], subsets: Ints
) -> tuple[Floats, Floats, Floats]:
    """The RSS of each subset, and rows of its coefficients and of their unscaled variances.

    Bit k of a subset stands for the columns `groups[k]`, which must have full rank together. Coefficients
    follow the intercept, if any, in that order, and are zero where absent. The response is the last column.
    """
    order = np.concatenate([*groups, [-1]]).astype(np.intp)
    root, count = triangle.root(intercept)[:, order], len(order) - 1
    # Below each column are the weights that make it from the constant and the original predictors.
    start = np.vstack([root, *[-triangle.means[order]] * intercept, np.eye(count, count + 1)])
    variances = np.append([1 / triangle.weight] * intercept, np.zeros(count))
    widths, batch = [len(group) for group in groups], max(_CELLS_AT_ONCE // start.size, 1)
    rss, values, unscaled_variances = np.empty(len(subsets)), *np.empty((2, len(subsets), len(variances)))
    # Neighbours in this order share their first terms.
    together = np.lexsort([subsets, *((subsets >> bit) & 1 for bit in reversed(range(len(groups))))])
    for first in range(0, len(subsets), batch):
        chosen = together[first : first + batch]
        chosen = chosen[np.argsort(subsets[chosen])]
        last, found = _swept(start[:, :, None], variances[:, None], widths, subsets[chosen], len(root))
        rss[chosen] = np.square(last[: len(root)]).sum(axis=0)
        values[chosen], unscaled_variances[chosen] = -last[len(root) :].T, found.T
    return rss, values, unscaled_variances


def _swept(
    columns: Floats, variances: Floats, widths: Sequence[int], subsets: Ints, height: int
) -> tuple[Floats, Floats]:
    """What is left of the response, and the variances. The last axis runs over the sorted subsets."""
    known = np.zeros(1, dtype=subsets.dtype)
    for bit, width in enumerate(widths):
        prefixes = np.unique(subsets & ((2 << bit) - 1))
        without, extended = np.split(
            np.searchsorted(known, prefixes & ~(1 << bit)), [(prefixes < 1 << bit).sum()]
        )
        grown, added = columns.take(extended, axis=2), variances.take(extended, axis=1)
        for _ in range(width):
            pivot, grown = grown[:, 0], grown[:, 1:]
            pivot /= np.sqrt(np.square(pivot[:height]).sum(axis=0))
            grown -= pivot[:, None] * np.einsum("im,ijm->jm", pivot[:height], grown[:height])
            added += np.square(pivot[height:])
        columns = np.concatenate([columns[:, width:].take(without, axis=2), grown], axis=2)
        variances, known = np.hstack([variances.take(without, axis=1), added]), prefixes
    return columns[:, 0], variances
