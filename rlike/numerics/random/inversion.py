"""Binomial and Poisson counts with a small mean, drawn by inverting the distribution function.

Their laws are given by the mass at 0 and the recursion of Panjer (1981): mass[k] = mass[k - 1] (a + b / k).
"""

import numpy as np

from rlike.arrays import Floats
from rlike.numerics.random.stream import PIECE, STREAM, as_uniform
from rlike.numerics.tiers import Tiered

# With a mean below 30, not even the largest uniform number gives a greater count.
_LARGEST = 110
_AT_ONCE = 128
# NumPy takes as long over this many counts as Python over one step of a plain loop.
_COUNTS_PER_STEP = 2


def draw_by_table(count: int, at_zero: float, a: float, b: float) -> Floats:
    """`count` draws from one law. The top 11 bits of a word nearly always settle its count."""
    totals = np.cumsum(np.cumprod(np.append(at_zero, np.maximum(a + b / np.arange(1, _LARGEST + 1), 0))))
    ends = totals.searchsorted(np.arange(2049) / 2048)
    guide, drawn = np.where(ends[:-1] == ends[1:], ends[1:], -1.0), np.empty(count)
    with STREAM as stream:
        for start in range(0, count, PIECE):
            words = stream.words(min(PIECE, count - start))
            counts = guide.take(words >> 21, out=drawn[start : start + PIECE], mode="clip")
            unsettled = np.flatnonzero(counts < 0)
            counts[unsettled] = totals.searchsorted(as_uniform(words[unsettled]))
    return drawn


def invert_each(u: Floats, at_zero: Floats, a: Floats, b: Floats) -> Floats:
    """The count of each uniform number, under a law of its own. It overwrites `u` and `at_zero`."""
    counts = np.zeros(len(u))
    if _SEARCH.pays_to_compile(len(u) // _COUNTS_PER_STEP):
        _SEARCH.compiled(counts, u, at_zero, a, b)
        return counts
    for k in range(1, _LARGEST + 1):
        u -= at_zero
        if not (is_beyond := u > 0).any():
            break
        at_zero *= a + b * (1 / k)
        counts += is_beyond
    return counts


def _search(counts: Floats, rests: Floats, masses: Floats, all_a: Floats, all_b: Floats) -> None:
    """The loop of `invert_each`, on runs so short that few steps are wasted. It vectorizes."""
    for start in range(0, len(counts), _AT_ONCE):
        end = start + _AT_ONCE
        count, rest, mass = counts[start:end], rests[start:end], masses[start:end]
        a, b = all_a[start:end], all_b[start:end]
        for k in range(1, _LARGEST + 1):
            share, beyond = 1 / k, 0
            for at in range(len(count)):
                rest[at] -= mass[at]
                mass[at] *= a[at] + b[at] * share
                count[at] += rest[at] > 0
                beyond += rest[at] > 0
            if not beyond:
                break


_SEARCH = Tiered(_search)
