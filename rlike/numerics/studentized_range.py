"""The range of k normal means over an independent estimate of their standard error."""

from functools import lru_cache

import numpy as np
from numpy.polynomial import Chebyshev
from scipy import special

from rlike.arrays import Floats

# A range of standard normals is wider than this with a chance below 1e-22.
_WIDEST = 16.0
# With more degrees of freedom, the standard error is as good as known.
_MOST_DF = 1e12


@lru_cache(maxsize=16)
def _log_range_tail(means: float) -> Chebyshev:
    """log P(range > w) as a polynomial in w, so that each of many comparisons costs one short integral."""
    top, step = np.linspace(-9, 16, 400, retstep=True)
    below = special.ndtr(top)
    density_of_top = means * np.exp(-(top**2) / 2) / np.sqrt(2 * np.pi) * below ** (means - 1)

    def log_tail(widths: Floats) -> Floats:
        one_is_outside = np.minimum(special.ndtr(top - widths[:, None]) / below, 1 - 1e-16)
        any_is_outside = -np.expm1((means - 1) * np.log1p(-one_is_outside))
        return np.asarray(np.log(any_is_outside @ density_of_top * step))

    return Chebyshev.interpolate(log_tail, 120, domain=(0, _WIDEST))


def range_tail(q: Floats, means: float, df: float) -> Floats:
    """P(Q > q), by the trapezoid rule over the logarithm of the estimated standard error."""
    if df > _MOST_DF:
        return np.asarray(np.minimum(np.exp(_log_range_tail(means)(np.minimum(q, _WIDEST))), 1))
    ends = np.log([special.gammaincinv(df / 2, 1e-18), special.gammainccinv(df / 2, 1e-18)]) - np.log(df / 2)
    log_variance = np.arange(ends[0], ends[1], min(0.08, 0.7 / np.sqrt(df)))
    weights = np.exp(df / 2 * (log_variance - np.expm1(log_variance)))
    log_tail = _log_range_tail(means)
    tails = [
        np.exp(log_tail(np.minimum(np.outer(part, np.exp(log_variance / 2)), _WIDEST))) @ weights
        for part in np.array_split(q, len(q) // 200 + 1)
    ]
    return np.asarray(np.minimum(np.concatenate(tails) / weights.sum(), 1))


def range_quantile(level: float, means: float, df: float) -> float:
    """The q with P(Q <= q) = level, which lies between a single t interval's and Bonferroni's."""
    from scipy import optimize

    low, high = -np.sqrt(2) * special.stdtrit(df, (1 - level) / np.array([2, means * (means - 1)]))
    if means == 2:
        return float(low)
    return optimize.brentq(lambda q: float(range_tail(np.array([q]), means, df)[0]) - (1 - level), low, high)
