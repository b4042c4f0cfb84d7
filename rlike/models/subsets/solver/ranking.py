"""The best subsets of each size found so far.

A subset is a row of bits, one for each column. Sums of squares are shares of the response's own.
Subsets whose sums agree to rounding are tied, and the one that avoids later columns ranks first.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rlike.arrays import Floats, Ints
from rlike.numerics.compiled import ZERO, step

Bits: TypeAlias = NDArray[np.uint8]

# The sum of squares of a place that no subset has taken yet. Every subset does better.
EMPTY = 4.0


class Ranking(NamedTuple):
    """The best subsets so far. `rss` and `bits` are indexed by size and rank; `candidate` is on offer.

    `budget[0]` is the work, roughly in multiplications, that a tree may do before it pauses.
    """

    rss: Floats
    bits: Bits
    candidate: Bits
    budget: Ints


def empty_ranking(width: int, largest: int, nbest: int) -> Ranking:
    length = width // 8 + 1
    bits = np.zeros((largest + 1, nbest, length), dtype=np.uint8)
    rss = np.full((largest + 1, nbest), EMPTY)
    return Ranking(rss, bits, np.zeros(length, dtype=np.uint8), np.zeros(1, dtype=np.int64))


@step
def tie_width(rss: float) -> float:
    """How far apart two sums of squares near `rss` may be and still be tied."""
    return 1e-11 * rss + 2e-14 * math.sqrt(rss) + 1e-27


@step
def propose(candidate: Bits, columns: Ints, count: int) -> None:
    """Makes the first `count` of `columns` the candidate."""
    for byte in range(len(candidate)):
        candidate[byte] = 0
    for position in range(count):
        toggle(candidate, columns[position])


@step
def toggle(candidate: Bits, column: int) -> None:
    """Adds a column to the candidate, or removes it."""
    candidate[column >> 3] ^= 1 << (column & 7)


@step
def within_reach(ranking: Ranking, size: int, rss: float) -> bool:
    """Whether `rss` beats or ties the last subset held of this size."""
    last = ranking.rss[size, -1]
    return bool(rss <= last + tie_width(last))


@step
def _compare(ranking: Ranking, size: int, place: int) -> int:
    """Negative if the candidate's columns come before those of a subset held, zero if they are the same."""
    for byte in range(len(ranking.candidate) - 1, -1, -1):
        if ranking.candidate[byte] != ranking.bits[size, place, byte]:
            return -1 if ranking.candidate[byte] < ranking.bits[size, place, byte] else 1
    return 0


@step
def outranks(ranking: Ranking, size: int, rss: float, place: int) -> bool:
    held = ranking.rss[size, place]
    if abs(rss - held) > tie_width(held):
        return bool(rss < held)
    return _compare(ranking, size, place) < 0


@step
def is_held(ranking: Ranking, size: int) -> bool:
    place, places = ZERO, ranking.rss.shape[1]
    while place < places and _compare(ranking, size, place):
        place += 1
    ranking.budget[0] -= 8 * place
    return bool(place < places)


@step
def offer(ranking: Ranking, size: int, rss: float) -> None:
    """Inserts the candidate into the ranking, if it is among the best of its size."""
    place = ranking.rss.shape[1] - 1
    if not outranks(ranking, size, rss, place) or is_held(ranking, size):
        return
    while place > 0 and outranks(ranking, size, rss, place - 1):
        ranking.rss[size, place] = ranking.rss[size, place - 1]
        for byte in range(len(ranking.candidate)):
            ranking.bits[size, place, byte] = ranking.bits[size, place - 1, byte]
        place -= 1
    ranking.rss[size, place] = rss
    for byte in range(len(ranking.candidate)):
        ranking.bits[size, place, byte] = ranking.candidate[byte]
