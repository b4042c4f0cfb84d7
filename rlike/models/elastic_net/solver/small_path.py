"""The usual course of a small binomial or Poisson path in one kernel, where Python's calls would dominate.

It takes the steps of `newton._FullNewton`, and hands back to that at the first one that fails.
"""

import math
from typing import NamedTuple

from rlike.arrays import Floats
from rlike.models.elastic_net.solver.descent import PASSES, Gram, State, descend_until, path_is_finished
from rlike.models.elastic_net.solver.likelihoods import LARGEST_LOG, LEAST_VARIANCE
from rlike.models.elastic_net.solver.newton_kernels import (
    HESSIAN_TIGHTER,
    STALE_DEVIANCE,
    STALE_STEPS,
    largest_change,
    penalty_at,
    secant_update,
)
from rlike.models.elastic_net.solver.problem import Penalty, Stopping
from rlike.numerics.compiled import kernel, step

# The rows of `SmallProblem.by_row`. The last three are scratch.
WEIGHTED_Y, SHARES, OFFSET, _RESIDUAL, _WEIGHTS, _PRODUCT = range(6)
# The rows of `SmallProblem.by_column`: the current coefficients and their gradient, then scratch.
ORIGIN, GRADIENT, _NEXT_GRADIENT = range(3)


class SmallProblem(NamedTuple):
    """`columns` has a row for each coefficient, the intercept first. `slack` is an objective's rounding."""

    columns: Floats
    by_row: Floats
    by_column: Floats
    is_poisson: bool
    saturated: float
    null_deviance: float
    thresh: float
    slack: float
    most_steps: int
    most_passes: int


@kernel
def follow_small_path(
    problem: SmallProblem,
    gram: Gram,
    penalty: Penalty,
    state: State,
    stopping: Stopping,
    lambdas: Floats,
    betas: Floats,
    explained: Floats,
    start: int,
    deviance: float,
) -> tuple[int, bool, int]:
    """Fills `betas` and `explained` from step `start`.

    Returns the number of solutions, whether the path is finished, and the number of Newton steps.
    """
    origin, gradient = problem.by_column[ORIGIN], problem.by_column[GRADIENT]
    following, fresh, taken = problem.by_column[_NEXT_GRADIENT], deviance, 0
    for at in range(start, len(lambdas)):
        lam, first, df = lambdas[at], taken, 0
        while True:
            for j in range(len(origin)):
                state.beta[j], gram.gradient[j] = origin[j], gradient[j]
            state.counts[PASSES] = 0
            tight = problem.thresh * HESSIAN_TIGHTER
            converged, gain = descend_until(gram, None, penalty, state, lam, tight, problem.most_passes)
            if not converged or taken >= problem.most_steps:
                return at, False, taken
            if largest_change(state, origin) < problem.thresh:
                break
            reached = _evaluate(problem, state.beta)
            rise = (reached - deviance) / 2 + lam * (
                penalty_at(penalty, state.beta) - penalty_at(penalty, origin)
            )
            if not rise <= problem.slack:
                return at, False, taken
            deviance, taken = reached, taken + 1
            for j in range(len(origin)):
                origin[j], gradient[j] = state.beta[j] - origin[j], gradient[j] - following[j]
            if taken - first >= STALE_STEPS or deviance < (1 - STALE_DEVIANCE) * fresh:
                _compute_hessian(problem, gram.matrix, state.curvature)
                fresh = deviance
            else:
                secant_update(gram.matrix, state.curvature, origin, gradient)
            for j in range(len(origin)):
                origin[j], gradient[j] = state.beta[j], following[j]
        for j in range(len(origin)):
            betas[at, j] = state.beta[j]
            df += j > 0 and state.beta[j] != 0
        explained[at] = 1 - (deviance - gain) / problem.null_deviance
        if path_is_finished(stopping, explained, at, df):
            return at + 1, True, taken
    return len(lambdas), False, taken


@step
def _evaluate(problem: SmallProblem, beta: Floats) -> float:
    """The deviance at `beta`. It leaves the gradient and the weights there in the scratch rows."""
    columns, rows = problem.columns, problem.by_row
    for i in range(rows.shape[1]):
        rows[_RESIDUAL, i] = rows[OFFSET, i]
    for j in range(len(beta)):
        slope = beta[j]
        if slope != 0:
            for i in range(rows.shape[1]):
                rows[_RESIDUAL, i] += slope * columns[j, i]
    total = problem.saturated
    for i in range(rows.shape[1]):
        eta = rows[_RESIDUAL, i]
        capped = eta if eta < LARGEST_LOG else LARGEST_LOG
        mean = math.exp(capped)
        cumulant, variance = mean, mean
        if not problem.is_poisson:
            cumulant, mean = math.log(1 + mean) + (eta - capped), mean / (1 + mean)
            variance = mean * (1 - mean)
        total += rows[SHARES, i] * cumulant - rows[WEIGHTED_Y, i] * eta
        rows[_RESIDUAL, i] = rows[WEIGHTED_Y, i] - rows[SHARES, i] * mean
        rows[_WEIGHTS, i] = rows[SHARES, i] * (variance if variance > LEAST_VARIANCE else LEAST_VARIANCE)
    for j in range(len(beta)):
        problem.by_column[_NEXT_GRADIENT, j] = _dot(columns, j, rows, _RESIDUAL)
    return 2 * total


@step
def _compute_hessian(problem: SmallProblem, hessian: Floats, diagonal: Floats) -> None:
    columns, rows = problem.columns, problem.by_row
    for j in range(len(columns)):
        for i in range(rows.shape[1]):
            rows[_PRODUCT, i] = rows[_WEIGHTS, i] * columns[j, i]
        for k in range(j + 1):
            hessian[j, k] = _dot(columns, k, rows, _PRODUCT)
            hessian[k, j] = hessian[j, k]
        diagonal[j] = hessian[j, j]


@step
def _dot(columns: Floats, column: int, rows: Floats, row: int) -> float:
    total = 0.0
    for i in range(rows.shape[1]):
        total += columns[column, i] * rows[row, i]
    return total
