"""Link functions. As in R, a mean stays a rounding error away from a limit that it can only approach."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from rlike.arrays import Floats

_EPSILON = float(np.finfo(float).eps)
_LARGEST_LOGIT = 30.0
_LARGEST_PROBIT = -float(special.ndtri(_EPSILON))
_LARGEST_CAUCHIT = 1 / (np.pi * _EPSILON)
_LARGEST_EXPONENT = 700.0


@dataclass(frozen=True)
class Link:
    """`inverse` gives the means and their slopes. `limits` are the means at minus and plus infinity."""

    forward: Callable[[Floats], Floats]
    inverse: Callable[[Floats], tuple[Floats, Floats]]
    limits: tuple[float, float] = (np.nan, np.nan)
    needs_positive: bool = False


def _logistic(eta: Floats) -> tuple[Floats, Floats]:
    odds = np.exp(eta)
    if np.count_nonzero(np.abs(eta) > _LARGEST_LOGIT):
        odds[eta > _LARGEST_LOGIT] = 1 / _EPSILON
        odds[eta < -_LARGEST_LOGIT] = _EPSILON
    total = odds + 1
    mu = odds / total
    return mu, mu / total


def _normal(eta: Floats) -> tuple[Floats, Floats]:
    density = np.exp(-0.5 * eta * eta) / np.sqrt(2 * np.pi)
    return special.ndtr(np.clip(eta, -_LARGEST_PROBIT, _LARGEST_PROBIT)), np.maximum(density, _EPSILON)


def _cauchy(eta: Floats) -> tuple[Floats, Floats]:
    mu = np.arctan2(1.0, -np.clip(eta, -_LARGEST_CAUCHIT, _LARGEST_CAUCHIT)) / np.pi
    return mu, np.maximum(1 / (np.pi * (1 + eta * eta)), _EPSILON)


def _gumbel(eta: Floats) -> tuple[Floats, Floats]:
    rate = np.exp(np.minimum(eta, _LARGEST_EXPONENT))
    return np.clip(-np.expm1(-rate), _EPSILON, 1 - _EPSILON), np.maximum(rate * np.exp(-rate), _EPSILON)


def _exponential(eta: Floats) -> tuple[Floats, Floats]:
    mu = np.maximum(np.exp(eta), _EPSILON)
    return mu, mu


LINKS = {
    "logit": Link(lambda mu: np.log(mu / (1 - mu)), _logistic, (0, 1)),
    "probit": Link(special.ndtri, _normal, (0, 1)),
    "cauchit": Link(lambda mu: np.tan(np.pi * (mu - 0.5)), _cauchy, (0, 1)),
    "cloglog": Link(lambda mu: np.log(-np.log1p(-mu)), _gumbel, (0, 1)),
    "identity": Link(lambda mu: mu, lambda eta: (eta, np.ones_like(eta))),
    "log": Link(np.log, _exponential, (0, np.nan)),
    "sqrt": Link(np.sqrt, lambda eta: (eta * eta, 2 * eta), needs_positive=True),
    "1/mu^2": Link(lambda mu: mu**-2, lambda eta: (eta**-0.5, -0.5 * eta**-1.5), needs_positive=True),
    "inverse": Link(lambda mu: 1 / mu, lambda eta: (1 / eta, -1 / (eta * eta))),
}
