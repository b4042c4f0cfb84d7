"""The posterior behind bayes_lm, exact or sampled, of the intercept and the slopes on their own scale."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy import special

from rlike.arrays import Floats
from rlike.base.draws import rnorm
from rlike.errors import InputError
from rlike.models.shrinkage.solver.bridge import bridge_slopes
from rlike.models.shrinkage.solver.chains import rhat_and_ess
from rlike.models.shrinkage.solver.posterior import Prior, normal_posterior, sample_slopes
from rlike.models.shrinkage.solver.problem import Problem
from rlike.models.shrinkage.solver.ridge import RidgeSVD

_VALUES_AT_ONCE = 4_000_000
_PERFECT = 1e-24


@dataclass(frozen=True)
class Exact:
    """A normal posterior, with covariance `root @ root.T`."""

    sigma: float
    mean: Floats
    root: Floats

    @property
    def mode(self) -> Floats:
        return self.mean

    @property
    def covariance(self) -> Floats:
        return self.root @ self.root.T

    def interval(self, rows: Floats, level: float, with_noise: bool) -> Floats:
        """The limits of each row's product with the coefficients, plus a new error if `with_noise`."""
        sds = np.sqrt(np.square(rows @ self.root).sum(axis=1) + with_noise * self.sigma**2)
        return np.asarray((rows @ self.mean)[:, None] + np.outer(sds, special.ndtri(_tails(level))))


@dataclass(frozen=True)
class Sampled:
    """A sampled posterior. `draws` has a row for each coefficient, and `noise` holds new errors."""

    sigma: float
    mode: Floats
    draws: Floats
    noise: Floats
    rhat_and_ess: tuple[Floats, Floats]

    @cached_property
    def mean(self) -> Floats:
        return np.asarray(self.draws.mean(axis=1))

    @cached_property
    def covariance(self) -> Floats:
        return np.cov(self.draws)

    def interval(self, rows: Floats, level: float, with_noise: bool) -> Floats:
        pieces = np.array_split(rows, 1 + len(rows) * len(self.noise) // _VALUES_AT_ONCE)
        noise = with_noise * self.noise
        return np.hstack(
            [np.quantile(piece @ self.draws + noise, _tails(level), axis=1) for piece in pieces]
        ).T


Posterior: TypeAlias = Exact | Sampled


@dataclass(frozen=True)
class BayesEstimator:
    """The checked settings of bayes_lm, which can be fitted to any rows."""

    prior: Prior
    sigma: float | None
    chains: int
    draws: int
    warmup: int

    def posterior(self, problem: Problem) -> Posterior:
        sigma = self.sigma or _least_squares_sigma(problem)
        log_penalty = self.prior.log_penalty(sigma)
        if abs(log_penalty) > math.log(np.finfo(float).max):
            raise InputError("This 'q' and 'tau' give a penalty beyond floating point. Rescale the response.")
        # Given the slopes, the intercept is normal about the value that centres the residuals.
        intercept_sd = problem.intercept * sigma / problem.weight**0.5
        if self.prior.q == 2:
            return self._exact(problem, sigma, intercept_sd)
        mode = bridge_slopes(problem, self.prior.q, np.exp([log_penalty]))
        slopes = sample_slopes(problem, self.prior, sigma, mode[:, 0], self.chains, self.warmup, self.draws)
        draws = problem.coefficients(slopes.reshape(-1, problem.width).T)
        draws[0] += intercept_sd * rnorm(draws.shape[1])
        by_chain = draws[not problem.intercept :].T.reshape(self.chains, self.draws, -1)
        noise = sigma * rnorm(draws.shape[1])
        return Sampled(sigma, problem.coefficients(mode)[:, 0], draws, noise, rhat_and_ess(by_chain))

    def _exact(self, problem: Problem, sigma: float, intercept_sd: float) -> Exact:
        sds = np.full(problem.width, self.prior.tau)
        mean, scaled_root = normal_posterior(problem.x / sigma, problem.y / sigma, sds)
        root = np.zeros((problem.width + 1,) * 2)
        root[1:, 1:] = scaled_root / problem.scales[:, None]
        root[0] = np.append(intercept_sd, -problem.means @ root[1:, 1:])
        return Exact(sigma, problem.coefficients(mean[:, None])[:, 0], root)


def _tails(level: float) -> Floats:
    return np.array([(1 - level) / 2, (1 + level) / 2])


def _least_squares_sigma(problem: Problem) -> float:
    svd = RidgeSVD.of(problem)
    left = problem.count - svd.rank - problem.intercept
    if left < 1 or svd.least_rss <= _PERFECT * (problem.y @ problem.y):
        raise InputError("Least squares fits these rows exactly, so it cannot estimate 'sigma'. Give one.")
    return math.sqrt(svd.least_rss / left)
