"""The laws of a latent variable whose cuts give classes, on the log scale so that no tail underflows."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from rlike.arrays import Floats

FAR = 1e150
"""Stands for an infinite cut: there every density and its slope come out as zero, and never as NaN."""
_LARGEST_EXPONENT = 700.0
# Above this, a probability is taken as a difference of upper tails.
_UPPER_TAIL = 3.0

_Curve = Callable[[Floats], Floats]


@dataclass(frozen=True)
class LatentLaw:
    """The logs of a law's lower tail, upper tail and density, the slope of the last, and its quantiles."""

    log_lower: _Curve
    log_upper: _Curve
    log_density: _Curve
    slope: _Curve
    quantile: _Curve

    def log_between(self, low: Floats, high: Floats) -> Floats:
        """The log of the probability between two points."""
        found = log_difference(self.log_lower(high), self.log_lower(low))
        if (far := low > _UPPER_TAIL).any():
            found[far] = log_difference(self.log_upper(low[far]), self.log_upper(high[far]))
        return found


def log_difference(larger: Floats | float, smaller: Floats) -> Floats:
    """The log of exp(larger) - exp(smaller)."""
    return np.asarray(larger + np.log(-np.expm1(smaller - larger)))


def _log_logistic(x: Floats) -> Floats:
    return np.asarray(np.minimum(x, 0) - np.log1p(np.exp(-np.abs(x))))


def _logistic_density(x: Floats) -> Floats:
    size = -np.abs(x)
    return np.asarray(size - 2 * np.log1p(np.exp(size)))


def _rate(x: Floats) -> Floats:
    return np.exp(np.minimum(x, _LARGEST_EXPONENT))


def _log_gumbel(x: Floats) -> Floats:
    rate = _rate(x)
    return np.where(x > 0, np.log1p(-np.exp(-rate)), x + np.log(special.exprel(-rate)))


def _log_cauchy(x: Floats) -> Floats:
    return np.asarray(np.log(np.arctan2(1.0, -x) / np.pi))


def _mirrored(law: LatentLaw) -> LatentLaw:
    return LatentLaw(
        lambda x: law.log_upper(-x),
        lambda x: law.log_lower(-x),
        lambda x: law.log_density(-x),
        lambda x: -law.slope(-x),
        lambda p: -law.quantile(1 - p),
    )


_GUMBEL = LatentLaw(
    _log_gumbel,
    lambda x: -_rate(x),
    lambda x: x - _rate(x),
    lambda x: 1 - _rate(x),
    lambda p: np.log(-np.log1p(-p)),
)
LATENT_LAWS = {
    "logit": LatentLaw(
        _log_logistic,
        lambda x: _log_logistic(-x),
        _logistic_density,
        lambda x: -np.tanh(x / 2),
        special.logit,
    ),
    "probit": LatentLaw(
        special.log_ndtr,
        lambda x: special.log_ndtr(-x),
        lambda x: -0.5 * (x * x + math.log(2 * math.pi)),
        np.negative,
        special.ndtri,
    ),
    "cloglog": _GUMBEL,
    "loglog": _mirrored(_GUMBEL),
    "cauchit": LatentLaw(
        _log_cauchy,
        lambda x: _log_cauchy(-x),
        lambda x: -np.log1p(x * x) - math.log(math.pi),
        lambda x: -2 * x / (1 + x * x),
        lambda p: np.tan(np.pi * (p - 0.5)),
    ),
    "log": LatentLaw(np.asarray, lambda x: log_difference(0.0, x), np.asarray, np.ones_like, np.log),
}
"""By the name of the link that each one is the inverse of."""


@np.errstate(all="ignore")
def inverse_link(link: str, eta: Floats) -> tuple[Floats, Floats]:
    """The probabilities and their slopes."""
    return np.exp(LATENT_LAWS[link].log_lower(eta)), np.exp(LATENT_LAWS[link].log_density(eta))
