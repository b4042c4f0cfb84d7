"""The largest of correlated t or normal statistics: equicoordinate probabilities and quantiles.

The statistics are T = A z / s, where A has rows of length one and z is standard normal. Then max T is
|z| / s, whose square is a multiple of F, times the cosine of the angle from z to the nearest row (the
spherical-radial form in Genz and Bretz 2009). Only the law of that angle needs numerical integration, and it
serves every bound and every df. Directions are taken around each row in turn, so that a small tail is as
accurate, relatively, as a large one. They come from a fixed Sobol sequence: no random stream is touched.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from rlike.arrays import Floats
from rlike.errors import InputError, LimitError
from rlike.numerics.covariances import correlation_of

MOST_STATISTICS = 1000
_ANGLES = 2048
_NEGLIGIBLE = 1e-10
_SOBOL_BITS = 30
# Directions in all, and their products with the rows.
_DIRECTIONS, _PRODUCTS = 1 << 19, 1 << 26


@dataclass(frozen=True)
class LargestT:
    """The law of max |T|, or of max T if not `two_sided`. An infinite `df` gives the normal case.

    Probabilities are right to about 1e-6 up to rank 3, and to about 1e-4 above it. For min T, negate.
    """

    rank: int
    cosines: Floats
    weights: Floats

    @staticmethod
    def of(covariance: Floats, two_sided: bool = True) -> "LargestT":
        """From the statistics' correlation or covariance, which may be singular."""
        check_count(len(covariance))
        rows = _distinct_unit_rows(covariance, two_sided)
        rank = rows.shape[1]
        if rank == 1:
            signs = np.array([1.0] if two_sided or len(rows) > 1 else [1.0, -1.0])
            return LargestT(1, signs, np.full(len(signs), 1 / len(signs)))
        step = (math.pi / 2 if two_sided else math.pi) / _ANGLES
        angles = (np.arange(_ANGLES) + 0.5) * step
        weights = _share_still_nearest(rows, two_sided, step) * np.sin(angles) ** (rank - 2)
        return LargestT(rank, np.cos(angles[weights > 0]), weights[weights > 0] / weights.sum())

    def tail(self, bounds: ArrayLike, df: float = math.inf) -> Floats:
        """The chance that the largest statistic exceeds each bound: the single-step p-values."""
        given = np.asarray(bounds, dtype=float)
        return np.array([self._tail(float(bound), df) for bound in given.flat]).reshape(given.shape)

    def quantile(self, level: float, df: float = math.inf) -> float:
        """The bound that the largest statistic stays under with a chance of `level`."""
        from scipy import optimize

        def excess(bound: float) -> float:
            return self._tail(bound, df) - (1 - level)

        reach = 4.0
        while excess(reach) > 0 or excess(-reach) < 0:
            reach *= 4
        return optimize.brentq(excess, -reach, reach, xtol=1e-10)

    def _tail(self, bound: float, df: float) -> float:
        radii = bound / self.cosines
        squares = np.maximum(radii, 0) ** 2
        if math.isinf(df):
            beyond = special.chdtrc(self.rank, squares)
        else:
            beyond = special.fdtrc(self.rank, df, squares / self.rank)
        return float(np.minimum(np.where(self.cosines > 0, beyond, 1 - beyond) @ self.weights, 1))


def check_count(count: int) -> None:
    """Refuses too many statistics. Call it before making a covariance that may be large."""
    if count > MOST_STATISTICS:
        raise LimitError(
            f"The multivariate t adjustment takes at most {MOST_STATISTICS:,} comparisons, not {count:,}. "
            'Use another, such as "holm" or "bonferroni".'
        )


def _distinct_unit_rows(covariance: Floats, two_sided: bool) -> Floats:
    """A pivoted Cholesky root of the correlation, without the statistics that repeat an earlier one."""
    sizes = np.sqrt(covariance.diagonal())
    if not (len(sizes) and np.isfinite(covariance).all() and sizes.all()):
        raise InputError("The multivariate t adjustment needs estimates with positive, finite variances.")
    left = correlation_of(covariance)
    is_new = ~np.tril((np.abs(left) if two_sided else left) > 1 - _NEGLIGIBLE, -1).any(axis=1)
    left, columns = left[np.ix_(is_new, is_new)], []
    # Rounding breaks ties in the same way on every machine.
    while left[pivot := int(left.diagonal().round(11).argmax()), pivot] > _NEGLIGIBLE:
        columns.append(left[pivot] / math.sqrt(left[pivot, pivot]))
        left -= np.outer(columns[-1], columns[-1])
    rows = np.column_stack(columns)
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def _share_still_nearest(rows: Floats, two_sided: bool, step: float) -> Floats:
    """For each step in the angle away from a row, in how many directions that row is still the nearest."""
    count, rank = rows.shape
    directions = _directions(rank - 1, min(_DIRECTIONS // count, _PRODUCTS // count**2))
    shares, shuffles = np.zeros(_ANGLES + 1), np.random.RandomState(0)
    for at, row in enumerate(rows):
        others = np.delete(rows, at, axis=0)
        correlations = (others @ row)[:, None]
        # A reflection takes this row to the first axis, and leaves the other axes at right angles to it.
        mirror = row + np.eye(1, rank)[0] * (1 if row[0] > -0.1 else -1)
        across = (others - np.outer(others @ mirror, 2 * mirror / (mirror @ mirror)))[:, 1:]
        if rank > 3:
            # Each row turns the points in its own way, so that their errors cancel.
            across = across @ np.linalg.qr(shuffles.standard_normal((rank - 1, rank - 1)))[0]
        cotangents = (across / (1 - correlations) @ directions).max(axis=0)
        if two_sided:
            cotangents = np.maximum(cotangents, (-across / (1 + correlations) @ directions).max(axis=0))
        parts, whole = np.modf(np.arctan2(1, cotangents) / step)
        ends = np.minimum(whole.astype(np.intp), _ANGLES)
        shares += len(ends) - np.bincount(ends, minlength=_ANGLES + 1).cumsum()
        shares += np.bincount(ends, parts, minlength=_ANGLES + 1)
    return shares[:-1]


def _directions(dimension: int, most: int) -> Floats:
    """Columns of length one, spread evenly over the sphere."""
    if dimension == 1:
        return np.array([[1.0, -1.0]])
    if dimension == 2:
        turns = (np.arange(count := min(most, 4096)) + 0.5) * (2 * math.pi / count)
        return np.array([np.cos(turns), np.sin(turns)])
    from scipy.stats import qmc

    cells = qmc.Sobol(dimension, scramble=False, bits=_SOBOL_BITS).random_base2(most.bit_length() - 2)
    # RandomState's stream is frozen, so every version of NumPy gives the same digital shift.
    shift = np.random.RandomState(1).randint(1 << _SOBOL_BITS, size=dimension)
    points = special.ndtri((((cells * 2**_SOBOL_BITS).astype(np.int64) ^ shift) + 0.5) / 2**_SOBOL_BITS).T
    points /= np.linalg.norm(points, axis=0)
    return np.hstack([points, -points])
