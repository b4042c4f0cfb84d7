"""Newton's method on the log smoothing parameters, with step halving and a positive Hessian."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.linalg import lapack

from rlike.arrays import Floats
from rlike.models.additive.criteria import Indefinite, Score, Solution

Objective: TypeAlias = Callable[[Floats], tuple[Score, Solution]]

_MOST_STEPS, _MOST_HALVINGS, _LONGEST_STEP = 200, 25, 5.0
_FLAT_GRADIENT, _GENTLE_GRADIENT = 1e-6, 0.02
# A step that promises less than this may be lost in the rounding of the criterion.
_NEGLIGIBLE_GAIN = 1e-4
_STEPS_ON_ROUGH_HESSIAN = 8
_DIFFERENCE = 1e-4


@dataclass(frozen=True)
class Optimum:
    point: Floats
    score: Score
    solution: Solution
    steps: int
    converged: bool


def differenced_hessian(objective: Objective, point: Floats, gradient: Floats) -> Floats:
    """For a criterion whose own Hessian ignores how the weights move."""
    rows = [objective(point + step)[0].gradient - gradient for step in _DIFFERENCE * np.eye(len(point))]
    hessian = np.reshape(rows, (len(point),) * 2) / _DIFFERENCE
    return np.asarray(hessian + hessian.T) / 2


def minimize(
    objective: Objective, start: Floats, low: Floats, high: Floats, is_exact: bool, is_bumpy: bool
) -> Optimum:
    """`is_exact` says that the objective's Hessian is the true one. Its gradient always is.

    `is_bumpy` is for a criterion that often has several minima, where a long step could leave the best one.
    """
    point, (score, solution) = start, objective(start)
    for count in range(_MOST_STEPS):
        gradient, hessian = score.gradient, score.hessian
        is_active = (np.abs(gradient) > _FLAT_GRADIENT) & np.where(gradient > 0, point > low, point < high)
        if not is_active.any():
            return Optimum(point, score, solution, count, True)
        if not is_exact and count >= _STEPS_ON_ROUGH_HESSIAN:
            hessian = differenced_hessian(objective, point, gradient)
        step = np.zeros(len(point))
        step[is_active] = _step(gradient[is_active], hessian[is_active][:, is_active], is_bumpy)
        gain = -float(gradient @ step)
        for _ in range(_MOST_HALVINGS):
            trial = np.minimum(np.maximum(point + step, low), high)
            try:
                found = objective(trial)
                if found[0].value < score.value:
                    break
            except Indefinite:
                pass
            if -gradient @ step < _NEGLIGIBLE_GAIN**2 * max(1, math.sqrt(abs(score.value))):
                return Optimum(point, score, solution, count, gain < _NEGLIGIBLE_GAIN)
            step /= 2
        else:
            return Optimum(point, score, solution, count, False)
        point, (score, solution) = trial, found
    return Optimum(point, score, solution, _MOST_STEPS, False)


def _step(gradient: Floats, hessian: Floats, is_bumpy: bool) -> Floats:
    values, vectors, _ = lapack.dsyev(hessian)
    if (
        is_bumpy
        and values[0] < -1e-6 * values[-1]
        and (steepest := np.abs(gradient).max()) > _GENTLE_GRADIENT
    ):
        return np.asarray(-gradient / steepest)
    values = np.abs(values)
    step = -vectors @ (gradient @ vectors / np.maximum(values, 1e-12 * (1 + values.max())))
    # Toward an infinite smoothing parameter the criterion decays as exp(-x), where Newton's step is always 1.
    step[(np.abs(step - 1) < 0.1) & (gradient < 0) & (gradient > -_GENTLE_GRADIENT)] = _LONGEST_STEP
    # On the way back from there it is always -1.
    step[(np.abs(step + 1) < 0.1) & (gradient > 0) & (gradient < _GENTLE_GRADIENT / 20)] = -_LONGEST_STEP
    return np.asarray(step * min(1, _LONGEST_STEP / np.abs(step).max()))
