"""Confidence limits from the profile of a likelihood that the Newton loop maximized."""

import math
from collections.abc import Callable

import numpy as np
from scipy import linalg, special

from rlike.arrays import Floats
from rlike.errors import InputError
from rlike.numerics.newton import Likelihood, Maximum, maximize

_MOST_STEPS = 60
_ACCURACY = 1e-7


def profile_limits(
    evaluate: Callable[[Floats], Likelihood], maximum: Maximum, row: Floats, level: float, is_infinite: bool
) -> list[float]:
    """The limits for `row` @ values. Where none is found there is NaN."""
    cutoff, estimate = -float(special.ndtri((1 - level) / 2)), float(row @ maximum.values)
    root = maximum.start_root if is_infinite else maximum.root
    error, free = float(np.linalg.norm(row @ root)), linalg.null_space(row[None] / np.abs(row).max())
    plain = row / (row @ row)
    # The other parameters start from their regression on this one.
    along = maximum.root @ (row @ maximum.root)
    along /= row @ along

    def held(distance: float) -> tuple[float, float]:
        """The root of the rise in deviance this far from the estimate, and the log-likelihood's slope."""
        slope = math.nan

        def within(start: Floats) -> Maximum:
            def evaluate_within(values: Floats) -> Likelihood:
                nonlocal slope
                value, gradient, information = evaluate(start + free @ values)
                slope = float(gradient @ plain)
                return Likelihood(value, gradient @ free, free.T @ information @ free)

            return maximize(evaluate_within, np.zeros(free.shape[1]))

        for direction in (along, plain):
            try:
                found = within(maximum.values + distance * direction)
            except InputError:
                continue
            return math.sqrt(2 * max(maximum.likelihood.value - found.likelihood.value, 0)), slope
        return math.inf, math.nan

    def limit(sign: int) -> float:
        """Newton's method on the root, inside a bracket."""
        if is_infinite and sign * estimate > 0:
            return sign * math.inf
        near, far, distance = 0.0, math.inf, cutoff * error
        for _ in range(_MOST_STEPS):
            height, slope = held(sign * distance)
            if abs(height - cutoff) < _ACCURACY:
                return estimate + sign * distance
            near, far = (distance, far) if height < cutoff else (near, distance)
            guess = distance + (height - cutoff) * height / (sign * slope) if slope else math.nan
            fallback = 2 * distance if math.isinf(far) else (near + far) / 2
            distance = guess if near < guess < min(far, 2 * distance) else fallback
        return math.nan

    return [limit(-1), limit(1)]
