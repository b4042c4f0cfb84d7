"""Slice sampling along fixed directions (Neal 2003, section 4), for a normal likelihood and a power prior."""

import math

from rlike.arrays import Floats, Ints
from rlike.models.shrinkage.solver.active_set import dot, subtract
from rlike.numerics.compiled import kernel, step

# A move whose interval shrinks this often stays where it is.
_MOST_SHRINKS = 100
UNIFORMS_PER_MOVE = _MOST_SHRINKS + 2


@step
def _prior_cost(slopes: Floats, direction: Floats, distance: float, q: float) -> float:
    total = 0.0
    for at in range(len(slopes)):
        size = abs(slopes[at] + distance * direction[at])
        total += size if q == 1 else math.pow(size, q)
    return total


@step
def _move(
    slopes: Floats, residual: Floats, direction: Floats, image: Floats, q: float, uniforms: Floats
) -> int:
    """Moves within a randomly placed interval one `direction` long. Returns the uniforms spent."""
    pull, curvature = dot(image, residual), dot(image, image)
    ceiling = _prior_cost(slopes, direction, 0.0, q) - math.log(uniforms[0])
    low, high = -uniforms[1], 1 - uniforms[1]
    for spent in range(2, UNIFORMS_PER_MOVE):
        distance = low + uniforms[spent] * (high - low)
        if (
            distance * (distance * curvature / 2 - pull) + _prior_cost(slopes, direction, distance, q)
            < ceiling
        ):
            subtract(slopes, -distance, direction)
            subtract(residual, distance, image)
            return spent + 1
        low, high = (distance, high) if distance < 0 else (low, distance)
    return UNIFORMS_PER_MOVE


@kernel
def run_chain(
    slopes: Floats,
    residual: Floats,
    directions: Floats,
    images: Floats,
    spans: Ints,
    q: float,
    uniforms: Floats,
    draws: Floats,
) -> tuple[int, int]:
    """Fills rows of `draws` from exp(-|residual|² / 2 - Σ|slopes|^q) while the uniforms are sure to last.

    A direction is zero outside its span, and its image is X times it. Returns the draws and uniforms used.
    """
    made = spent = 0
    while made < len(draws) and spent + len(directions) * UNIFORMS_PER_MOVE <= len(uniforms):
        for at in range(len(directions)):
            first, end = spans[at, 0], spans[at, 1]
            spent += _move(
                slopes[first:end], residual, directions[at, first:end], images[at], q, uniforms[spent:]
            )
        for column in range(len(slopes)):
            draws[made, column] = slopes[column]
        made += 1
    return made, spent
