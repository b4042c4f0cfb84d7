"""Compact letter displays, by Piepho's (2004) insertion, absorption and sweeping."""

from collections.abc import Iterable

import numpy as np

from rlike.arrays import Bools


def letter_groups(count: int, different: Iterable[tuple[int, int]]) -> Bools:
    """A column for each letter, in order of first use: two of `count` rows share one unless they differ."""
    differs = np.zeros((count, count), bool)
    for first, second in different:
        differs[first, second] = differs[second, first] = True
    groups = np.ones((1, count), bool)
    # Each row in turn is parted from all that it differs from.
    for row in range(count):
        is_split = groups[:, row] & (groups & differs[row]).any(axis=1)
        without = groups[is_split] & (np.arange(count) != row)
        groups = _absorbed(np.concatenate([groups[~is_split], without, groups[is_split] & ~differs[row]]))
    groups = groups[np.lexsort(~groups.T[::-1])]
    shared = groups.T.astype(int) @ groups
    for group in groups:
        for row in np.flatnonzero(group).tolist():
            # A letter is not needed where every pair that it joins shares another.
            if (shared[row, group] > 1).all():
                shared[row, group] -= 1
                group[row] = False
                shared[group, row] -= 1
    groups = groups[groups.any(axis=1)]
    return np.asarray(groups[np.lexsort(~groups.T[::-1])].T)


def _absorbed(groups: Bools) -> Bools:
    """Without the groups that lie within another."""
    groups = np.unique(groups, axis=0)
    is_within = groups.astype(float) @ ~groups.T == 0
    return np.asarray(groups[is_within.sum(axis=1) == 1])
