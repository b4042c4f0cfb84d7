"""Small steps of the Newton loop, compiled because a textbook-sized path takes hundreds of each."""

from rlike.arrays import Floats
from rlike.models.elastic_net.solver.descent import State
from rlike.models.elastic_net.solver.problem import Penalty
from rlike.numerics.compiled import kernel

# Below this the change in the gradient along a step is mostly rounding.
_LEAST_CURVATURE = 1e-16
# Sweeps of a Hessian do not read the data, so they can afford to go further.
HESSIAN_TIGHTER = 0.05
# The Hessian is computed afresh once the deviance has fallen by this share, or a λ has taken so many steps.
STALE_DEVIANCE, STALE_STEPS = 0.15, 3


@kernel
def penalty_at(penalty: Penalty, beta: Floats) -> float:
    """The penalty for λ = 1."""
    total = 0.0
    for j in range(len(beta)):
        size = abs(beta[j])
        total += penalty.factor[j] * size * (penalty.alpha + (1 - penalty.alpha) * size / 2)
    return total


@kernel
def largest_change(state: State, origin: Floats) -> float:
    largest = 0.0
    for j in range(len(origin)):
        step = state.beta[j] - origin[j]
        largest = max(largest, state.curvature[j] * step * step)
    return largest


@kernel
def secant_update(hessian: Floats, diagonal: Floats, step: Floats, change: Floats) -> None:
    """The BFGS update, after which `hessian` times `step` equals `change`."""
    expected = diagonal  # scratch until it is written again
    secant_curvature = expected_curvature = 0.0
    for i in range(len(step)):
        product = 0.0
        for j in range(len(step)):
            product += hessian[i, j] * step[j]
        expected[i] = product
        expected_curvature += product * step[i]
        secant_curvature += change[i] * step[i]
    if min(secant_curvature, expected_curvature) > _LEAST_CURVATURE:
        for i in range(len(step)):
            added, removed = change[i] / secant_curvature, expected[i] / expected_curvature
            for j in range(len(step)):
                hessian[i, j] += added * change[j] - removed * expected[j]
    for i in range(len(step)):
        diagonal[i] = hessian[i, i]
