"""Adaptive Gauss-Hermite quadrature for one scalar random term (Liu and Pierce 1994).

It is written as a correction to the Laplace approximation, and stays smooth down to a variance of zero.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from rlike.arrays import Floats
from rlike.models.mixed.conditional import Responses
from rlike.models.mixed.products import RandomRows

# Nodes are kept this far apart, so that their differences give the slope at a variance of zero.
_LEAST_SPREAD = 1e-6


@cache
def _rule(count: int) -> tuple[Floats, Floats]:
    """The nodes for a standard normal variable, and the logarithms of their weights."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(count)
    return nodes, np.log(weights / weights.sum())


@dataclass(frozen=True)
class Partials:
    """The derivatives of a part of the criterion, with the modes held where they are.

    They are in each row's linear predictor, weight and score, in each factor's covariance, and in the shape.
    """

    eta: Floats | float
    weights: Floats
    scores: Floats | float
    covariances: list[Floats]
    shape: float


class Quadrature:
    """`value` is what the nodes add to -2 log-likelihood. `information` is each group's Z'WZ."""

    def __init__(self, centre: Responses, z: RandomRows, information: Floats, variance: float, count: int):
        self._centre, self._information = centre, information
        self._codes, self._column = z.codes[0], z.columns[0][0]
        self._kept = 1 / (1 + variance * information)
        self._spreads = np.maximum(np.sqrt(variance * self._kept), _LEAST_SPREAD / np.sqrt(1 + information))
        self._reach = self._column * self._spreads[self._codes]
        self._nodes, log_weights = _rule(count)
        steps = np.outer(self._nodes, self._spreads)
        rises = np.array([self._sums(self._at(node).deviances - centre.deviances) for node in self._nodes])
        rises += steps * (2 * self._sums(self._column * centre.scores) - steps * information)
        logs = log_weights[:, None] - np.where(np.isnan(rises), np.inf, rises) / 2
        largest = logs.max(axis=0)
        shares = np.exp(logs - largest)
        totals = shares.sum(axis=0)
        self._shares, self.value = shares / totals, -2 * float((largest + np.log(totals)).sum())

    def _at(self, node: float) -> Responses:
        return Responses(self._centre.law, self._centre.eta + node * self._reach)

    def _sums(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self._codes, values, len(self._spreads)), float)

    def partials(self) -> Partials:
        """Those of the log determinant and the correction together. The shape's include the deviance's."""
        centre, law, spreads = self._centre, self._centre.law, self._spreads
        eta, tilted, shape = np.zeros(len(self._codes)), np.zeros(len(self._codes)), 0.0
        for node, shares in zip(self._nodes, self._shares, strict=True):
            there, shares = self._at(node), shares[self._codes]
            change = np.where(shares > 0, shares * (centre.scores - there.scores), 0.0)
            eta += 2 * change
            tilted += node * change
            shape += there.shape_slope(shares) if law.has_scale or law.has_theta else 0.0
        means, squares = self._nodes @ self._shares, self._nodes**2 @ self._shares
        # The derivative in each group's conditional variance.
        slopes = self._sums(self._column * tilted) / spreads - squares * self._information
        weights = self._column**2 * (spreads**2 * (1 - squares - slopes * spreads**2))[self._codes]
        covariance = self._kept @ (self._information + slopes * self._kept)
        return Partials(eta, weights, 2 * self._reach * means[self._codes], [np.array([[covariance]])], shape)
