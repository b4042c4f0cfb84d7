"""The criteria that choose smoothing parameters, with derivatives in their logarithms: Wood (2011).

Each is put on the scale of a log-likelihood, so that one tolerance serves them all.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.linalg import lapack

from rlike.arrays import Floats

Saturated: TypeAlias = Callable[[float], tuple[float, float, float]]
"""From a scale, the log-likelihood of a perfect fit and its first two derivatives in the log scale."""

_SCALE_STEPS, _SCALE_TOLERANCE = 50, 1e-10


class Indefinite(ArithmeticError):
    """The penalized information has no Cholesky factor at these smoothing parameters."""


def inverted(information: Floats, penalty: Floats) -> tuple[Floats, float]:
    """The inverse of the information plus a diagonal penalty, and the log of that sum's determinant."""
    if not len(penalty):
        return information, 0.0
    matrix = information.copy()
    matrix.reshape(-1)[:: len(penalty) + 1] += penalty
    factor, failed = lapack.dpotrf(matrix.T, overwrite_a=True)
    if failed or not math.isfinite(log_determinant := 2 * float(np.log(factor.diagonal()).sum())):
        raise Indefinite
    root = lapack.dtrtri(factor, overwrite_c=True)[0]
    return root @ root.T, log_determinant


class Score(NamedTuple):
    """`shown` is the value as mgcv reports it, and `scale` the likelihood's own estimate."""

    value: float
    gradient: Floats
    hessian: Floats
    shown: float
    scale: float


@dataclass(slots=True)
class Solution:
    """The penalized fit at some smoothing parameters. Their penalties are the columns of `penalties`.

    `inverse` and `log_determinant` are of `information` plus the penalty. `drift(matrix, is_expected)`, for
    weights that depend on the fit, is the derivative of trace(matrix @ information) through those weights.
    """

    coefficients: Floats
    deviance: float
    penalties: Floats
    information: Floats
    inverse: Floats
    log_determinant: float
    expected: Floats | None = None
    """The expected information, where it is not the observed."""
    drift: Callable[[Floats, bool], Floats] | None = None

    def slopes(self) -> Floats:
        """The derivatives of the coefficients in the log smoothing parameters."""
        return -(self.inverse @ (self.penalties * self.coefficients[:, None]))

    def covariance(self) -> tuple[Floats, Floats]:
        """The expected information, and the Bayesian covariance for a scale of one."""
        if self.expected is None:
            return self.information, self.inverse
        return self.expected, inverted(self.expected, self.penalties.sum(axis=1))[0]


@dataclass(frozen=True)
class Criterion:
    """`method` is "GCV", "UBRE", "REML" or "ML". `scale` is None if it is to be estimated.

    `log_jacobian` is of the change from the solver's unpenalized coefficients to mgcv's.
    """

    method: str
    count: int
    scale: float | None
    gamma: float
    log_jacobian: float

    @property
    def is_likelihood(self) -> bool:
        return self.method.endswith("ML")

    def score(self, fit: Solution, saturated: Saturated) -> Score:
        return self._marginal(fit, saturated) if self.is_likelihood else self._predictive(fit)

    def integrated(self, fit: Solution) -> tuple[Floats, float]:
        """`inverse` and `log_determinant` for the coefficients that the likelihood integrates out."""
        if self.method != "ML":
            return fit.inverse, fit.log_determinant - 2 * self.log_jacobian
        total, inverse = fit.penalties.sum(axis=1), np.zeros_like(fit.inverse)
        random = np.ix_(total > 0, total > 0)
        inverse[random], log_determinant = inverted(fit.information[random], total[total > 0])
        return inverse, log_determinant

    def _marginal(self, fit: Solution, saturated: Saturated) -> Score:
        """Minus the Laplace approximation to the log marginal likelihood, at its best scale."""
        penalties, beta = fit.penalties, fit.coefficients
        total, pulls = penalties.sum(axis=1), penalties * beta[:, None]
        sizes, is_free = beta @ pulls, total == 0
        total[is_free] = 1.0
        shares = penalties / total[:, None]
        inverse, log_determinant = self.integrated(fit)
        free = int(np.count_nonzero(is_free)) * (self.method == "REML")
        penalized = fit.deviance + float(sizes.sum())
        scale = self.scale or self._best_scale(penalized, free, saturated)
        likelihood, _, curvature = saturated(scale)
        weight = 1 / (scale * self.gamma)
        value = (
            penalized * weight
            - 2 * likelihood / self.gamma
            + log_determinant
            - float(np.log(total).sum())
            - free * math.log(2 * math.pi * scale / self.gamma)
        ) / 2
        gradient = weight * sizes + inverse.diagonal() @ penalties - shares.sum(axis=0)
        hessian = np.diag(gradient) + shares.T @ shares - penalties.T @ (inverse * inverse) @ penalties
        hessian -= 2 * weight * (pulls.T @ fit.inverse @ pulls)
        if self.scale is None:
            sizes *= weight
            hessian -= sizes[:, None] * (sizes / (penalized * weight - 2 * curvature / self.gamma))
        if fit.drift:
            gradient += fit.drift(inverse, False)
        return Score(value, gradient / 2, hessian / 2, value, scale)

    def _best_scale(self, penalized: float, free: int, saturated: Saturated) -> float:
        """The start is exact for every family but the gamma."""
        scale = penalized / max(self.count - self.gamma * free, 1e-3)
        for _ in range(_SCALE_STEPS):
            _, slope, curvature = saturated(scale)
            step = (penalized / scale + 2 * slope + self.gamma * free) / (penalized / scale - 2 * curvature)
            if abs(step) < _SCALE_TOLERANCE:
                break
            scale *= math.exp(min(max(step, -1), 1))
        return scale

    def _predictive(self, fit: Solution) -> Score:
        """GCV or UBRE, from the deviance and the effective degrees of freedom."""
        penalties, slopes, n, gamma = fit.penalties, fit.slopes(), self.count, self.gamma
        information, inverse = fit.covariance()
        pull = penalties.sum(axis=1) * fit.coefficients
        deviance_slopes = -2 * pull @ slopes
        cross = (penalties * (fit.inverse @ pull)[:, None]).T @ slopes
        deviance_bends = np.diag(deviance_slopes) + 2 * (
            slopes.T @ fit.information @ slopes + cross + cross.T
        )
        influence = inverse @ information
        frequentist, edf = influence @ inverse, float(influence.trace())
        edf_slopes = -frequentist.diagonal() @ penalties
        edf_bends = np.diag(edf_slopes) + 2 * penalties.T @ (inverse * frequentist) @ penalties
        if fit.drift:
            edf_slopes = edf_slopes + fit.drift(inverse - frequentist, True)
        if self.scale:
            value = fit.deviance / (2 * self.scale) + gamma * edf
            gradient = deviance_slopes / (2 * self.scale) + gamma * edf_slopes
            hessian = deviance_bends / (2 * self.scale) + gamma * edf_bends
            return Score(value, gradient, hessian, self.scale * (2 * value / n - 1), self.scale)
        if (left := n - gamma * edf) <= 0:
            raise Indefinite
        shown = n * fit.deviance / left**2
        rises, losses = deviance_slopes / fit.deviance, gamma * edf_slopes / left
        hessian = deviance_bends / fit.deviance - np.outer(rises, rises)
        hessian += 2 * (gamma * edf_bends / left + np.outer(losses, losses))
        return Score(n / 2 * math.log(shown), n / 2 * (rises + 2 * losses), n / 2 * hessian, shown, math.nan)
