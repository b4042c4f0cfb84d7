"""The distribution of a generalized model's response given its linear predictor, and its derivatives."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from rlike.arrays import Bools, Floats
from rlike.models.generalized.exponential_families import Observed, stirling_gap
from rlike.models.generalized.families import Family, negative_binomial_family
from rlike.models.negative_binomial.theta import theta_sums

# A negative binomial is taken for a Poisson distribution if no count is above this share of theta.
_LEAST_EXCESS = 1e-8

# The second derivative of the mean over its first, from the linear predictor and the mean.
_BENDS: dict[str, Callable[[Floats, Floats], Floats | float]] = {
    "logit": lambda eta, mu: 1 - 2 * mu,
    "probit": lambda eta, mu: -eta,
    "cauchit": lambda eta, mu: -2 * eta / (1 + eta * eta),
    "cloglog": lambda eta, mu: 1 - np.exp(np.minimum(eta, 4.0)),
    "identity": lambda eta, mu: 0.0,
    "log": lambda eta, mu: 1.0,
    "sqrt": lambda eta, mu: 1 / eta,
    "1/mu^2": lambda eta, mu: -1.5 / eta,
    "inverse": lambda eta, mu: -2 / eta,
}
_VARIANCE_POWERS = {"gaussian": 0, "poisson": 1, "Gamma": 2, "inverse.gaussian": 3}


@dataclass(frozen=True)
class Conditional:
    """The responses and their family. A row's variance is `dispersion` over its weight times the family's.

    Its *shape* is the parameter that is estimated beside the means, if it has one: the logarithm of the
    dispersion, or 1 / theta.
    """

    family: Family
    rows: Observed
    dispersion: float = 1.0

    @property
    def has_scale(self) -> bool:
        return not self.family.distribution.is_discrete

    @property
    def has_theta(self) -> bool:
        return self.family.theta is not None and self.family.has_known_dispersion

    def with_shape(self, shape: float) -> "Conditional":
        if self.has_scale:
            return replace(self, dispersion=float(np.exp(shape)))
        theta = 1 / shape if shape * self.rows.y.max() > _LEAST_EXCESS else math.inf
        return replace(self, family=negative_binomial_family(theta, self.family.link))

    def weighted(self, values: Floats) -> Floats:
        values = self.rows.weighted(values)
        return values / self.dispersion if self.has_scale else values

    @cached_property
    def _weights(self) -> tuple[Floats, Floats]:
        """The distinct positive weights, and their counts."""
        if self.rows.weights is None:
            return np.ones(1), np.array([float(len(self.rows.y))])
        values, counts = np.unique(self.rows.weights[self.rows.weights > 0], return_counts=True)
        return values, counts.astype(float)

    @cached_property
    def constant(self) -> float:
        """What -2 log-likelihood has beyond the scaled deviance."""
        law, rows = self.family.distribution, self.rows
        if not self.has_scale:
            means = law.first_means(rows)
            return law.minus_two_loglik(0.0, law.likelihood_sum(rows, means), 0, 0.0)
        (weights, counts), power = self._weights, _VARIANCE_POWERS[self.family.parent]
        y = rows.y if rows.weights is None else rows.y[rows.weights > 0]
        own = power * float(np.log(y).sum()) if power else 0.0
        shapes = weights / self.dispersion
        each = -2 * np.array(list(map(stirling_gap, shapes))) if power == 2 else np.log(2 * np.pi / shapes)
        return own + float(counts @ each)

    @cached_property
    def constant_slope(self) -> float:
        """The derivative of `constant` in the logarithm of the dispersion."""
        weights, counts = self._weights
        if self.family.parent != "Gamma":
            return float(counts.sum())
        shapes = weights / self.dispersion
        exact = 2 * shapes * (np.log(shapes) - special.digamma(shapes))
        return float(counts @ np.where(shapes > 1e4, 1 + 1 / (6 * shapes), exact))


class Responses:
    """The rows at one linear predictor. `scores` and `weights` are those of the log-likelihood in it."""

    def __init__(self, law: Conditional, eta: Floats) -> None:
        self.law, self.eta, self._family = law, eta, law.family
        self.mu, self._slopes = law.family.link_functions.inverse(eta)

    @property
    def is_possible(self) -> Bools | bool:
        """Whether the family can have each mean."""
        link, (lower, upper) = self._family.link_functions, self._family.distribution.bounds
        if link.limits == (lower, upper):
            return True
        inside = (self.mu > lower) & (self.mu < upper)
        if not link.needs_positive:
            return inside
        # The deviance of a count of zero is smooth where a square root changes sign, so a mode may cross.
        return np.asarray(inside & ((self.eta > 0) | (self.law.rows.y == 0)))

    @cached_property
    def deviances(self) -> Floats:
        """Scaled, and infinite at an impossible mean."""
        found = self.law.weighted(self._family.distribution.deviances(self.law.rows, self.mu))
        return found if np.all(possible := self.is_possible) else np.where(possible, found, np.inf)

    @cached_property
    def _ratios(self) -> Floats:
        return self._slopes / self._family.distribution.variance(self.mu)

    @cached_property
    def scores(self) -> Floats:
        gaps = self.law.rows.y - self.mu
        return self.law.weighted(gaps if self._is_natural else gaps * self._ratios)

    @cached_property
    def weights(self) -> Floats:
        """The expected information."""
        return self.law.weighted(self._slopes if self._is_natural else self._slopes * self._ratios)

    @property
    def _is_natural(self) -> bool:
        """Whether the slope of the mean equals its variance."""
        return self._family.is_canonical and not self.law.has_scale

    @cached_property
    def _bends(self) -> tuple[Floats | float, Floats | float]:
        """The derivatives, in the linear predictor, of the logarithms of the mean's slope and variance."""
        family, mu = self._family, self.mu
        own = _BENDS[family.link](self.eta, mu)
        if family.is_canonical:
            return own, own
        if family.parent == "binomial":
            return own, (1 - 2 * mu) * self._ratios
        if family.theta is not None:
            return own, (1 + 2 * mu / family.theta) * self._ratios
        power = _VARIANCE_POWERS[family.parent]
        return own, power * self._slopes / mu if power else 0.0

    @cached_property
    def observed_weights(self) -> Floats:
        """The observed information, which may be negative."""
        if self._family.is_canonical:
            return self.weights
        return self.weights - self.scores * (self._bends[0] - self._bends[1])

    @property
    def weight_slopes(self) -> Floats:
        return self.weights * (2 * self._bends[0] - self._bends[1])

    @property
    def variance_by_shape(self) -> Floats:
        """The derivative of the logarithm of each row's variance in the shape."""
        theta = self._family.theta
        return np.ones(len(self.mu)) if theta is None else self.mu / (1 + self.mu / theta)

    def shape_slope(self, shares: Floats | None = None) -> float:
        """The derivative of -2 log-likelihood in the shape. `shares` add up to 1 over a row's nodes."""
        rows, theta = self.law.rows, self._family.theta
        if theta is None:
            if shares is None:
                return self.law.constant_slope - float(self.deviances.sum())
            deviance = shares @ np.where(shares, self.deviances, 0)
            return float(self.law.constant_slope * shares.mean() - deviance)
        mu = self.mu
        if shares is not None:
            rows, mu = Observed(rows.y, rows.weighted(shares)), np.where(shares, mu, 1.0)
        if theta == math.inf:
            return -rows.total((rows.y - mu) ** 2 - rows.y)
        return 2 * theta**2 * float(theta_sums(rows, mu, theta)[0])
