"""The law of a weighted sum of independent chi-squared variables."""

import math

import numpy as np

from rlike.arrays import Floats

_BISECTIONS = 60
_STEP, _REACH, _TILT = 0.04, 50.0, 0.2


def chi_square_sum_tail(x: float, weights: Floats, df: Floats) -> float:
    """P(sum of weights * chi-squared(df) > x), for x >= 0. Some weights may be negative.

    This inverts the moment generating function along a hyperbola through its saddlepoint, by the trapezoidal
    rule (Rice 1980). The error is relative, so a tiny probability keeps its digits.

    >>> round(chi_square_sum_tail(3.841459, np.ones(1), np.ones(1)), 6)
    0.05
    """
    if not np.isfinite([x, *weights]).all():
        return math.nan
    if x == 0 and weights.min() >= 0:
        return 1.0
    # The smaller tail has its saddlepoint between the pole at zero and the nearest branch point.
    is_upper = x > weights @ df
    nearest = weights.max() if is_upper else weights.min()
    near, far = 0.0, 1 / (2 * nearest) if is_upper or nearest < 0 else -(df.sum() / 2 + 1) / x
    edge = far
    for _ in range(_BISECTIONS):
        saddle = (near + far) / 2
        slope = df @ (weights / (1 - 2 * weights * saddle)) - x - 1 / saddle
        near, far = (saddle, far) if (slope < 0) == is_upper else (near, saddle)
    saddle = near if near == edge else (near + far) / 2
    width = (2 * df @ (weights / (1 - 2 * weights * saddle)) ** 2 + saddle**-2) ** -0.5
    t = np.arange(0, _REACH, _STEP)
    s = saddle + width * (1j * np.sinh(t) + _TILT * (np.cosh(t) - 1))
    speed = width * (1j * np.cosh(t) + _TILT * np.sinh(t))
    terms = (np.exp(-df @ np.log(1 - 2 * np.outer(weights, s)) / 2 - s * x) * speed / s).imag
    integral = float(terms.sum() - terms[0] / 2) * _STEP / math.pi
    return min(max(integral + (not is_upper), 0.0), 1.0)
