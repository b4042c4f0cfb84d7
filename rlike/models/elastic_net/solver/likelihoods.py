"""Each family's deviance and its first two derivatives in the linear predictor.

Arrays are class by row, with one class for all but the multinomial. Weights are shares that sum to one.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logsumexp, xlogy

from rlike.arrays import Floats

# exp() of more than this, summed over the rows, could overflow.
LARGEST_LOG = 250.0
# A fitted probability of 0 or 1 would leave the quadratic flat.
LEAST_VARIANCE = 1e-12


@dataclass(frozen=True)
class Likelihood:
    """A family's log-likelihood for one response.

    `y` holds counts, or proportions of the classes. `offset` is added to the linear predictor.
    """

    y: Floats
    shares: Floats
    offset: Floats | None

    @cached_property
    def weighted_y(self) -> Floats:
        return self.y * self.shares

    @cached_property
    def saturated(self) -> float:
        """The log-likelihood of a perfect fit."""
        raise NotImplementedError

    @staticmethod
    def cumulant(eta: Floats) -> tuple[Floats, Floats]:
        """Each row's b(η), where its log-likelihood is yη - b(η), and the means b'(η)."""
        raise NotImplementedError

    @staticmethod
    def link(means: Floats) -> Floats:
        return np.log(means)

    @staticmethod
    def variance(means: Floats) -> Floats:
        return means * (1 - means)

    def initial_intercepts(self) -> Floats:
        """The null model's intercepts, as a column: exact if there is no offset."""
        intercepts = self.link(self.weighted_y.sum(axis=1, keepdims=True))
        return intercepts if self.offset is None else intercepts - self.typical_offset(self.offset)[:, None]

    def typical_offset(self, offset: Floats) -> Floats:
        return offset @ self.shares

    def evaluate(self, eta: Floats) -> tuple[float, Floats]:
        """The mean deviance and the fitted means, for a linear predictor that lacks the offset."""
        if self.offset is not None:
            eta = eta + self.offset
        cumulants, means = self.cumulant(eta)
        return 2 * (self.saturated + float(cumulants.dot(self.shares) - np.vdot(self.weighted_y, eta))), means


class Binomial(Likelihood):
    @cached_property
    def saturated(self) -> float:
        return float((xlogy(self.y, self.y) + xlogy(1 - self.y, 1 - self.y))[0] @ self.shares)

    @staticmethod
    def cumulant(eta: Floats) -> tuple[Floats, Floats]:
        capped = np.minimum(eta, LARGEST_LOG)
        odds = np.exp(capped)
        total = odds + 1.0
        return (np.log(total) + (eta - capped))[0], odds / total

    @staticmethod
    def link(means: Floats) -> Floats:
        return np.log(means / (1 - means))


class Poisson(Likelihood):
    @cached_property
    def saturated(self) -> float:
        return float((xlogy(self.y, self.y) - self.y)[0] @ self.shares)

    @staticmethod
    def cumulant(eta: Floats) -> tuple[Floats, Floats]:
        means = np.exp(np.minimum(eta, LARGEST_LOG))
        return means[0], means

    @staticmethod
    def variance(means: Floats) -> Floats:
        return means

    def typical_offset(self, offset: Floats) -> Floats:
        return np.asarray(logsumexp(offset, axis=1, b=self.shares))


class Multinomial(Likelihood):
    @cached_property
    def saturated(self) -> float:
        return float(xlogy(self.y, self.y).sum(axis=0) @ self.shares)

    @staticmethod
    def cumulant(eta: Floats) -> tuple[Floats, Floats]:
        top = eta.max(axis=0)
        odds = np.exp(eta - top)
        total = odds.sum(axis=0)
        return top + np.log(total), odds / total
