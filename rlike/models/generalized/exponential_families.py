"""The distributions of generalized linear models: McCullagh and Nelder (1989), chapter 2."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import special

from rlike.arrays import Floats


@dataclass(frozen=True)
class Observed:
    """Responses with their prior weights, None for ones. `is_binary` promises that each is 0 or 1.

    For counts of successes and failures `y` is the share of successes, and the weights include `trials`.
    """

    y: Floats
    weights: Floats | None = None
    trials: Floats | None = None
    is_binary: bool = False

    def __getitem__(self, span: slice) -> "Observed":
        if span == slice(0, len(self.y)):
            return self
        weights = None if self.weights is None else self.weights[span]
        return Observed(
            self.y[span], weights, None if self.trials is None else self.trials[span], self.is_binary
        )

    def pooled(self) -> "Observed":
        """For sums over rows that share one mean: binary responses become two weighted rows."""
        if not self.is_binary:
            return self
        successes, weight = self.total(self.y), len(self.y) if self.weights is None else self.weights.sum()
        return Observed(np.array([0.0, 1.0]), np.array([weight - successes, successes]), is_binary=True)

    def tallied(self) -> "Observed":
        """For costly sums over the response alone: small counts become one weighted row for each value."""
        if not 0 <= self.y.min(initial=0) <= self.y.max(initial=0) < len(self.y):
            return self
        counts = self.y.astype(np.intp)
        if not np.array_equal(counts, self.y):
            return self
        totals = np.bincount(counts, self.weights)
        return Observed(np.flatnonzero(totals).astype(float), totals[totals > 0].astype(float))

    def weighted(self, values: Floats) -> Floats:
        return values if self.weights is None else values * self.weights

    def total(self, values: Floats) -> float:
        return float(self.weighted(values).sum())


class Distribution:
    """Means lie strictly inside `bounds`."""

    bounds: ClassVar[tuple[float, float]] = (0, math.inf)
    is_discrete: ClassVar[bool] = False
    deviance_has_units: ClassVar[bool] = False

    def variance(self, mu: Floats) -> Floats:
        raise NotImplementedError

    def deviances(self, rows: Observed, mu: Floats) -> Floats:
        """Each row's deviance at weight one."""
        raise NotImplementedError

    def first_means(self, rows: Observed) -> Floats:
        return rows.y

    def likelihood_sum(self, rows: Observed, mu: Floats) -> float:
        return rows.total(np.log(rows.y))

    def minus_two_loglik(self, deviance: float, likelihood_sum: float, count: int, weight: float) -> float:
        raise NotImplementedError


class Gaussian(Distribution):
    bounds = (-math.inf, math.inf)
    deviance_has_units = True

    def variance(self, mu: Floats) -> Floats:
        return np.ones_like(mu)

    def deviances(self, rows: Observed, mu: Floats) -> Floats:
        return (rows.y - mu) ** 2

    def likelihood_sum(self, rows: Observed, mu: Floats) -> float:
        return 0.0 if rows.weights is None else float(np.log(rows.weights[rows.weights > 0]).sum())

    def minus_two_loglik(self, deviance: float, likelihood_sum: float, count: int, weight: float) -> float:
        return _normal_minus_two_loglik(deviance, count) - likelihood_sum


class Binomial(Distribution):
    bounds = (0, 1)
    is_discrete = True

    def variance(self, mu: Floats) -> Floats:
        return mu * (1 - mu)

    def deviances(self, rows: Observed, mu: Floats) -> Floats:
        if rows.is_binary:
            return np.asarray(-2 * np.log(np.abs(1 - rows.y - mu)))
        return 2 * (_log_ratios(rows.y, mu) + _log_ratios(1 - rows.y, 1 - mu))

    def first_means(self, rows: Observed) -> Floats:
        # R starts from the trials alone, where a response of counts also has weights.
        sizes = rows.trials if rows.trials is not None else 1.0 if rows.weights is None else rows.weights
        return (sizes * rows.y + 0.5) / (sizes + 1)

    def likelihood_sum(self, rows: Observed, mu: Floats) -> float:
        """What -2 logLik adds to the deviance. As in R, counts that are not whole are rounded."""
        if rows.weights is None and rows.is_binary:
            return 0.0
        weights = np.ones(len(mu)) if rows.weights is None else rows.weights
        sizes = weights if rows.trials is None else rows.trials
        n, k = np.round(sizes), np.round(sizes * rows.y)
        ways = -np.log1p(n) - special.betaln(k + 1, n - k + 1)
        logs = ways + special.xlogy(k, mu) + special.xlog1py(n - k, -mu)
        return -2 * float(weights / np.where(sizes > 0, sizes, 1) @ logs) - rows.total(
            self.deviances(rows, mu)
        )

    def minus_two_loglik(self, deviance: float, likelihood_sum: float, count: int, weight: float) -> float:
        return deviance + likelihood_sum


class Poisson(Distribution):
    is_discrete = True

    def variance(self, mu: Floats) -> Floats:
        return mu

    def deviances(self, rows: Observed, mu: Floats) -> Floats:
        return 2 * (_log_ratios(rows.y, mu) - (rows.y - mu))

    def first_means(self, rows: Observed) -> Floats:
        return rows.y + 0.1

    def likelihood_sum(self, rows: Observed, mu: Floats) -> float:
        """The log-likelihood of a perfect fit."""
        return rows.total(special.xlogy(rows.y, rows.y) - rows.y - special.gammaln(rows.y + 1))

    def minus_two_loglik(self, deviance: float, likelihood_sum: float, count: int, weight: float) -> float:
        return deviance - 2 * likelihood_sum


@dataclass(frozen=True)
class NegativeBinomial(Distribution):
    """Poisson counts whose means vary as a gamma variable of shape `theta`, which is finite."""

    theta: float
    is_discrete = True

    def variance(self, mu: Floats) -> Floats:
        return mu + mu * mu / self.theta

    def deviances(self, rows: Observed, mu: Floats) -> Floats:
        y, theta = rows.y, self.theta
        return np.asarray(2 * (_log_ratios(y, mu) - (y + theta) * np.log1p((y - mu) / (mu + theta))))

    def first_means(self, rows: Observed) -> Floats:
        return np.asarray(rows.y + (rows.y == 0) / 6)

    def likelihood_sum(self, rows: Observed, mu: Floats) -> float:
        """The log-likelihood of a perfect fit."""
        rows, theta = rows.tallied(), self.theta
        ways = -special.betaln(theta, rows.y + 1) - np.log(theta + rows.y)
        chances = special.xlogy(rows.y, rows.y / (theta + rows.y)) - theta * np.log1p(rows.y / theta)
        return rows.total(ways + chances)

    def minus_two_loglik(self, deviance: float, likelihood_sum: float, count: int, weight: float) -> float:
        return deviance - 2 * likelihood_sum


class Gamma(Distribution):
    def variance(self, mu: Floats) -> Floats:
        return mu * mu

    def deviances(self, rows: Observed, mu: Floats) -> Floats:
        return np.asarray(2 * ((rows.y - mu) / mu - np.log(rows.y / mu)))

    def minus_two_loglik(self, deviance: float, likelihood_sum: float, count: int, weight: float) -> float:
        if deviance <= 0:
            return -math.inf
        shape = weight / deviance
        return weight * (1 - 2 * stirling_gap(shape)) + 2 * likelihood_sum


class InverseGaussian(Distribution):
    deviance_has_units = True

    def variance(self, mu: Floats) -> Floats:
        return mu * mu * mu

    def deviances(self, rows: Observed, mu: Floats) -> Floats:
        return ((rows.y - mu) / mu) ** 2 / rows.y

    def minus_two_loglik(self, deviance: float, likelihood_sum: float, count: int, weight: float) -> float:
        return _normal_minus_two_loglik(deviance, weight) + 3 * likelihood_sum


def _log_ratios(y: Floats, mu: Floats) -> Floats:
    """y log(y / mu), which is 0 at y = 0."""
    return np.asarray(y * np.log(np.where(y > 0, y / mu, 1.0)))


def _normal_minus_two_loglik(deviance: float, n: float) -> float:
    return n * (1 + math.log(2 * math.pi * deviance / n)) if deviance > 0 else -math.inf


def stirling_gap(shape: float) -> float:
    """a log(a) - a - log Gamma(a), by its series where the terms would cancel."""
    if shape > 1e4:
        return math.log(shape / (2 * math.pi)) / 2 - 1 / (12 * shape)
    return shape * (math.log(shape) - 1) - math.lgamma(shape)
