"""Coordinate descent on RSS + λ Σ|β|^q, with the exact minimum in each coordinate."""

import math

from rlike.arrays import Floats
from rlike.models.shrinkage.solver.active_set import dot, subtract
from rlike.numerics.compiled import kernel, step

_MOST_NEWTON_STEPS = 100


@step
def _threshold(weight: float, q: float) -> float:
    """The largest |z| that is sent to zero (Marjanovic and Solo 2012)."""
    if q >= 1:
        return weight / 2 if q == 1 else 0.0
    return math.pow(weight * (1 - q), 1 / (2 - q)) * (2 - q) / (2 * (1 - q))


@step
def _shrunk(size: float, weight: float, q: float) -> float:
    """The largest b with b + weight q b^(q - 1) / 2 = size.

    The left side is convex in log b, so Newton's method descends to the root from any point above it.
    """
    log_pull, log_b = math.log(weight * q / 2), math.log(size)
    if q > 1:
        log_b = min(log_b, (log_b - log_pull) / (q - 1))
    for _ in range(_MOST_NEWTON_STEPS):
        b, pull = math.exp(log_b), math.exp(log_pull + (q - 1) * log_b)
        change = (b + pull - size) / (b + (q - 1) * pull)
        log_b -= change
        if change * max(q, 1.0) < 1e-8:
            break
    return math.exp(log_b)


@kernel
def sweep(
    columns: Floats, residual: Floats, slopes: Floats, weight: float, q: float, tolerance: float, most: int
) -> float:
    """Sweeps until no slope moves by `tolerance`, or `most` times, and returns the last largest move.

    `columns` has a row of length one, or of zeros, for each slope.
    """
    dead_zone, largest = _threshold(weight, q), 0.0
    for _ in range(most):
        largest = 0.0
        for column in range(len(slopes)):
            alone = slopes[column] + dot(columns[column], residual)
            best = math.copysign(_shrunk(abs(alone), weight, q), alone) if abs(alone) > dead_zone else 0.0
            if best != slopes[column]:
                subtract(residual, best - slopes[column], columns[column])
                largest = max(largest, abs(best - slopes[column]))
                slopes[column] = best
        if largest < tolerance:
            break
    return largest
