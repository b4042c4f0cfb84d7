"""ARMA errors, with or without gaps in their times. They are whitened by Kalman's filter (Jones 1980).

The state is the process and its forecasts of the next steps. Across a gap, it is multiplied by a *transition*
and its covariance gains a *noise*. The shocks have a variance of one.
"""

import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.models.structured_errors.correlations import Correlation
from rlike.numerics.compiled import inlined, kernel


@dataclass(frozen=True)
class Arma(Correlation):
    """ARMA(p, q). theta is Fisher's z of the partial autocorrelations of each polynomial (Jones 1980)."""

    p: int
    has_several_minima: ClassVar[bool] = True

    def natural(self, theta: Floats) -> Floats:
        partials = np.tanh(theta).tolist()
        return np.array(_autoregression(partials[: self.p])[0] + _moving_average(partials[self.p :]))

    def theta_of(self, natural: Floats) -> Floats:
        return np.arctanh(np.append(_partials(natural[: self.p]), -_partials(-natural[self.p :])))

    @property
    def _lasts(self) -> list[int]:
        """The last coefficient of each polynomial lies between -1 and 1, and the others need not."""
        return [self.p - 1, -1]

    def linked(self, theta: Floats) -> Floats:
        found = self.natural(theta)
        found[self._lasts] = theta[self._lasts]
        return found

    def unlinked(self, linked: Floats) -> Floats:
        found = linked.copy()
        found[self._lasts] = np.tanh(linked[self._lasts])
        return found

    def starts(self) -> Iterator[Floats]:
        gap = float(np.median(self.series.steps[self.series.place > 0]))
        for first, second in ((0.3, 0.3), (0.9, -0.6), (-0.7, 0.6), (0.6, -0.9), (-0.2, -0.2)):
            partials = np.zeros(len(self.names))
            partials[self.p : self.p + 1] = second
            partials[: min(self.p, 1)] = math.copysign(abs(first) ** (1 / gap), first)
            yield np.arctanh(partials)

    def whiten(self, values: Floats, theta: Floats) -> tuple[Floats, float]:
        partials, (gaps, which, _) = np.tanh(theta).tolist(), self.series.gaps
        ma = [1.0, *_moving_average(partials[self.p :])]
        size = max(self.p, len(ma))
        ar, covariances = _autoregression(partials[: self.p], size + len(ma) - 1)
        # The effect of one shock at each later step.
        responses = ma + [0.0] * (size - len(ma))
        for lag in range(1, size):
            responses[lag] += sum(map(operator.mul, ar, responses[lag - 1 :: -1]))
        transition = np.eye(size, k=1)
        transition[-1, size - len(ar) :] = ar[::-1]
        transitions, noises = _across(gaps, transition, np.multiply.outer(responses, responses))
        # A group starts from the stationary state, whatever came before.
        noises[0] = _stationary(covariances, ma, responses)
        white, states, work = np.empty(values.shape), np.zeros((len(values), size)), np.zeros((2, size, size))
        values = np.ascontiguousarray(values)
        return white, _filter((0,) * size, which, transitions, noises, values, white, states, *work)


def _moving_average(partials: Sequence[float]) -> list[float]:
    return [-one for one in _autoregression([-one for one in partials])[0]]


def _partials(coefficients: Floats) -> Floats:
    if not len(coefficients):
        return coefficients
    rest, last = coefficients[:-1], coefficients[-1]
    return np.append(_partials((rest + last * rest[::-1]) / (1 - last**2)), last)


def _autoregression(partials: Sequence[float], count: int = 0) -> tuple[list[float], Floats]:
    """Its coefficients, and its covariances at `count` lags or more, by Durbin and Levinson's recursion."""
    ar: list[float] = []
    related, left = [1.0], 1.0
    for partial in partials:
        related.append(sum(map(operator.mul, ar, reversed(related))) + partial * left)
        ar = [*(one - partial * other for one, other in zip(ar, reversed(ar), strict=True)), partial]
        left *= (1 - partial) * (1 + partial)
    while len(related) < count:
        related.append(sum(map(operator.mul, ar, reversed(related))))
    return ar, np.array(related) / (left or math.nan)


@cache
def _lags(size: int) -> tuple[Ints, Ints]:
    """Each cell's distance from the diagonal, and its distance below it."""
    below = np.subtract.outer(np.arange(size), np.arange(size))
    return np.abs(below), np.maximum(below, 0)


def _stationary(of_ar: Floats, ma: list[float], responses: list[float]) -> Floats:
    """The covariance of the state: that of the process, less that of the errors of its forecasts."""
    apart, below = _lags(len(responses))
    both_ways = np.concatenate([of_ar[len(ma) - 1 : 0 : -1], of_ar])
    covariances = np.correlate(both_ways, np.correlate(ma, ma, "full"))
    errors = np.array([0.0, *responses])[below]
    return np.asarray(covariances[apart] - errors @ errors.T)


def _across(gaps: Floats, transition: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """From those of one step, the transition and noise of each gap but the first, by repeated squaring."""
    transitions, noises = np.zeros((2, len(gaps), *noise.shape))
    if gaps[-1] == 1:
        transitions[1], noises[1] = transition, noise
        return transitions, noises
    transitions[1:] = np.eye(len(noise))
    while gaps[-1]:
        gaps, is_odd = gaps // 2, gaps % 2 == 1
        noises[is_odd] = noise + transition @ noises[is_odd] @ transition.T
        transitions[is_odd] = transition @ transitions[is_odd]
        transition, noise = transition @ transition, noise + transition @ noise @ transition.T
    return transitions, noises


@inlined
def _propagate(size: int, transition: Floats, noise: Floats, covariance: Floats, work: Floats) -> None:
    """Overwrites the `covariance` of a state with that after a gap."""
    for i in range(size):
        for j in range(size):
            work[j, i] = 0.0
        for k in range(size):
            # Across one step, most of the transition is zero.
            if transition[i, k] != 0:
                for j in range(size):
                    work[j, i] += transition[i, k] * covariance[k, j]
    for i in range(size):
        for j in range(size):
            covariance[i, j] = noise[i, j]
        for k in range(size):
            if transition[i, k] != 0:
                for j in range(size):
                    covariance[i, j] += transition[i, k] * work[k, j]


@kernel
def _filter(
    sized: tuple[int, ...], which: Ints, transitions: Floats, noises: Floats, values: Floats, white: Floats,
    states: Floats, covariance: Floats, work: Floats,
) -> float:  # fmt: skip
    """Fills `white` and returns the log determinant of the correlation matrix, or NaN.

    `sized` is any tuple as long as the state. Its length is part of its type, so the short loops unroll.
    `covariance` starts as zeros, and so does `states`, which has a row for each row of `values`.
    """
    size, total = len(sized), 0.0
    for row in range(len(which)):
        transition = transitions[which[row]]
        _propagate(size, transition, noises[which[row]], covariance, work)
        variance = covariance[0, 0]
        if not variance > 0:
            return math.nan
        precision = noises[0, 0, 0] / variance
        total -= math.log(precision)
        for j in range(len(values)):
            for i in range(size):
                forecast = 0.0
                for k in range(size):
                    forecast += transition[i, k] * states[j, k]
                work[0, i] = forecast
            innovation = values[j, row] - work[0, 0]
            white[j, row] = innovation * math.sqrt(precision)
            for i in range(size):
                states[j, i] = work[0, i] + covariance[i, 0] / variance * innovation
        for i in range(size - 1, -1, -1):
            gain = covariance[i, 0] / variance
            for k in range(size):
                covariance[i, k] -= gain * covariance[0, k]
    return total
