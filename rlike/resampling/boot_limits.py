"""Bootstrap confidence limits: Davison and Hinkley (1997), Bootstrap Methods and their Application, ch. 5.

Limits come as a row of (lower, upper) for each confidence level.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from rlike.arrays import Floats, Ints
from rlike.errors import InputError
from rlike.numerics.blocks import Rows
from rlike.numerics.least_squares import solve
from rlike.numerics.triangle import triangle_of


def tails(levels: Floats) -> Floats:
    return np.column_stack([1 - levels, 1 + levels]) / 2


def order_statistics(values: Floats, probabilities: Floats) -> tuple[Floats, Floats]:
    """The ranks (R + 1) p, and the values there, interpolated on the normal scale (equation 5.8)."""
    ordered, count = np.sort(values), len(values)
    ranks = (count + 1) * probabilities
    below = np.clip(ranks.astype(int), 1, count)
    above = np.minimum(below + 1, count)
    start, end = ndtri(below / (count + 1)), ndtri(above / (count + 1))
    between = (ranks > below) & (above > below)
    share = np.divide(ndtri(probabilities) - start, end - start, out=np.zeros(ranks.shape), where=between)
    return ranks, ordered[below - 1] + share * (ordered[above - 1] - ordered[below - 1])


def normal_limits(centre: float, variance: float, levels: Floats) -> Floats:
    return np.asarray(centre + np.sqrt(variance) * ndtri(tails(levels)))


def bca_probabilities(values: Floats, estimate: float, influence: Floats, levels: Floats) -> Floats:
    """The tail probabilities, corrected for bias and accelerated (equations 5.21 to 5.23)."""
    bias = ndtri(np.mean(values < estimate))
    if not np.isfinite(bias):
        raise InputError("There is no BCa interval: every replicate lies on one side of the estimate.")
    largest = np.abs(influence).max()
    if not 0 < largest < np.inf:
        raise InputError("There is no BCa interval: the influence values are all zero, or not all finite.")
    scaled = influence / largest
    acceleration = (scaled**3).sum() / (6 * (scaled**2).sum() ** 1.5)
    shifted = bias + ndtri(tails(levels))
    return np.asarray(ndtr(bias + shifted / (1 - acceleration * shifted)))


def influence_by_regression(values: Floats, resamples: Ints, strata: Sequence[Ints]) -> Floats:
    """Each row's influence, as the slope of the replicates on its share of the resample (section 2.7.4)."""
    n = resamples.shape[1]
    # Shares sum to one within a stratum, so its first row serves as the baseline.
    free = np.sort(np.concatenate([members[1:] for members in strata]))

    def fill(out: Floats, span: slice) -> None:
        for row, resample in zip(out, resamples[span], strict=True):
            row[:-1] = np.bincount(resample, minlength=n)[free]
        out[:, -1] = values[span]

    influence = np.zeros(n)
    influence[free] = solve(triangle_of(Rows(len(values), len(free) + 1, fill, "C"))).slopes[:, 0]
    for members in strata:
        influence[members] = len(members) * (influence[members] - influence[members].mean())
    return influence
