"""The Shapiro-Wilk test: Royston (1992), Statistics and Computing 2, 117-119, and (1995), AS R94.

scipy's version rounds the normal scores, which moves p from its seventh digit.
"""

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy import special

from rlike.arrays import Floats

_END_CORRECTIONS = (
    (0, 0.221157, -0.147981, -2.07119, 4.434685, -2.706056),
    (0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)


def shapiro_wilk(sample: Floats) -> tuple[float, float]:
    """W and its p-value."""
    n = len(sample)
    ordered = np.sort(sample)
    ordered = (ordered - ordered[n // 2]) / (ordered[-1] - ordered[0])
    ordered -= ordered.sum() / n
    weights = _weights(n)
    # 1 - W as a sum of squares, which keeps its digits when W is near 1.
    misfit = ordered - (weights @ ordered) * weights
    shortfall = max(float(misfit @ misfit / (ordered @ ordered)), 1e-300)
    return 1 - shortfall, _p_value(shortfall, n)


def _weights(n: int) -> Floats:
    scores = -special.ndtri((np.arange(1, n // 2 + 1) - 0.375) / (n + 0.25))
    scores /= np.sqrt(2 * scores @ scores)
    if n > 3:
        ends = 2 if n > 5 else 1
        scores[:ends] += [polyval(n**-0.5, correction) for correction in _END_CORRECTIONS[:ends]]
        scores[ends:] *= np.sqrt((0.5 - scores[:ends] @ scores[:ends]) / (scores[ends:] @ scores[ends:]))
    return np.concatenate([-scores, np.zeros(n % 2), scores[::-1]])


def _p_value(shortfall: float, n: int) -> float:
    if n == 3:
        return max(0.0, float(1 - 6 / np.pi * np.arcsin(np.sqrt(shortfall))))
    if n <= 11:
        normalized = -np.log(0.459 * n - 2.273 - np.log(shortfall))
        mean = polyval(n, (0.544, -0.39978, 0.025054, -0.0006714))
        log_sd = polyval(n, (1.3822, -0.77857, 0.062767, -0.0020322))
    else:
        normalized = np.log(shortfall)
        mean = polyval(np.log(n), (-1.5861, -0.31082, -0.083751, 0.0038915))
        log_sd = polyval(np.log(n), (-0.4803, -0.082676, 0.0030302))
    return float(special.ndtr((mean - normalized) / np.exp(log_sd)))
