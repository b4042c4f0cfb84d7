"""Null distributions of Kendall's and Spearman's statistics. Each `tails` gives P(T <= t) and P(T >= t)."""

import numpy as np
from scipy import special

from rlike.arrays import Floats

_MOST_ENUMERATED = 9


def _tails(chances: Floats, observed: int) -> tuple[float, float]:
    return float(chances[: observed + 1].sum()), float(chances[observed:].sum())


def kendall_tails(concordant: int, n: int) -> tuple[float, float]:
    """The k-th item is concordant with 0 to k - 1 earlier ones, each as likely as the others."""
    chances = np.ones(1)
    for k in range(2, n + 1):
        chances = np.asarray(np.convolve(chances, np.full(k, 1 / k)), dtype=float)
    return _tails(chances, concordant)


def kendall_variance(x_ties: Floats, y_ties: Floats) -> float:
    """The variance of concordant less discordant pairs, given the size of each group of equal values."""
    n = x_ties.sum()

    def falling(t: Floats, depth: int) -> float:
        return float(np.prod([t - k for k in range(depth)], axis=0).sum())

    pairs, triples = ([falling(t, depth) for t in (np.array(n), x_ties, y_ties)] for depth in (2, 3))
    of_pairs = (pairs[0] - pairs[1]) * (pairs[0] - pairs[2]) / (2 * pairs[0])
    of_triples = (triples[0] - triples[1]) * (triples[0] - triples[2]) / (9 * triples[0]) if n > 2 else 0
    return of_pairs + of_triples


def spearman_tails(s: int, n: int) -> tuple[float, float]:
    """For the sum of squared rank differences, by Best and Roberts (1975, AS 89)."""
    largest = (n**3 - n) // 3
    if n > _MOST_ENUMERATED:
        return _edgeworth_upper(largest - s, n), _edgeworth_upper(s, n)
    # Row `used` counts, by their sum, the ways to give the ranks in that bit set to the first items.
    ways = np.zeros((1 << n, largest + 1))
    ways[0, 0] = 1
    for used in range(1 << n):
        for rank in (rank for rank in range(n) if not used >> rank & 1):
            added = (rank - used.bit_count()) ** 2
            ways[used | 1 << rank, added:] += ways[used, : largest + 1 - added]
    return _tails(ways[-1] / ways[-1].sum(), s)


def _edgeworth_upper(s: int, n: int) -> float:
    b = 1 / n
    x = (6 * (s - 1) * b / (n * n - 1) - 1) * np.sqrt(n - 1)
    by_power_of_square = [
        0.2274 + b * (0.2531 + 0.1745 * b),
        -0.0758 + b * (0.1033 + 0.3932 * b),
        -b * (0.0879 + 0.0151 * b),
        b * (0.0072 - 0.0831 * b),
        0.0131 * b * b,
        -0.00046 * b * b,
    ]
    correction = x * b * np.polyval(by_power_of_square[::-1], x * x) * np.exp(-x * x / 2)
    return float(np.clip(special.ndtr(-x) + correction, 0, 1))
