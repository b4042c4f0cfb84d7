"""Brute force, in NumPy alone, for the answers that R cannot be made to correct."""

from fractions import Fraction
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np


def standardized(x, centre=True, scale=True):
    """The columns, with a constant one as exact zeros if centred, and what they were divided by."""
    x = np.asarray(x, dtype=float)
    x = (x - x.mean(axis=0)) * (np.ptp(x, axis=0) > 0) if centre else x
    lengths = np.linalg.norm(x, axis=0) if scale else np.ones(x.shape[1:])
    lengths = np.where(lengths > 0, lengths, 1.0)
    return x / lengths, lengths


def rank(x, centre=True):
    return np.linalg.matrix_rank(standardized(x, centre)[0], tol=1e-9)


def exact_residuals(x, y, weights):
    """Solves the normal equations of independent columns in rational numbers, by Gauss and Jordan."""
    table = np.vectorize(Fraction, otypes=[object])(np.column_stack([x, y]))
    weights = 1 if weights is None else np.array([*map(Fraction, weights)])
    system = (table.T * weights)[:-1] @ table
    for at in range(len(system)):
        pivot = system[at] / system[at, at]
        system -= np.outer(system[:, at], pivot)
        system[at] = pivot
    return (table[:, -1] - table[:, :-1] @ system[:, -1]).astype(float)


def is_least_angle_path(x, y, path, kind, normalize, intercept):
    """Whether the variables that move have the largest correlation, and the end is least squares.

    The conditions are those of Efron, Hastie, Johnstone and Tibshirani (2004), sections 2 and 3.
    """
    x, lengths = standardized(x, intercept, normalize)
    y = standardized(y, intercept, scale=False)[0]
    path = np.asarray(path, dtype=float).reshape(-1, x.shape[1]) * lengths
    correlations = np.abs((y - path @ x.T) @ x)
    slack = 1e-8 * np.linalg.norm(x, axis=0) * np.linalg.norm(y)
    for moved, found in zip(np.diff(path, axis=0) != 0, correlations[1:], strict=True):
        level = 0.0 if kind == "stepwise" else (found - slack).max()
        if ((found - slack > level) if kind == "stepwise" else (found + slack < level))[moved].any():
            return False
    return bool((correlations[-1] <= slack).all())


class Penalty(NamedTuple):
    lambdas: np.ndarray
    alpha: float
    factors: np.ndarray
    standardize: bool


def penalized_loss(path, x, y, weights, family, penalty):
    """glmnet's objective, for a path by class, then intercept and slopes, then lambda."""
    x, y = np.asarray(x), np.asarray(y)
    eta = path[:, :1] + x @ path[:, 1:]
    if family == "multinomial":
        losses = np.logaddexp.reduce(eta) - eta[np.unique(y, return_inverse=True)[1], np.arange(len(y))]
    else:
        losses = (np.exp(eta[0]) if family == "poisson" else np.logaddexp(0, eta[0])) - y[:, None] * eta[0]
    variances = np.average((x - np.average(x, 0, weights)) ** 2, 0, weights)
    slopes = path[:, 1:] * (np.sqrt(variances)[:, None] if penalty.standardize else 1)
    costs = penalty.alpha * np.abs(slopes) + (1 - penalty.alpha) * slopes**2 / 2
    return np.average(losses, 0, weights) + penalty.lambdas * (penalty.factors @ costs).sum(axis=0)


class Subsets:
    """The residual sums of squares of sets of columns. A dependent set has none."""

    def __init__(self, x, y, weights, intercept):
        table = np.column_stack([x, y]).astype(float)
        if intercept:
            table = (table - np.average(table, axis=0, weights=weights)) * (np.ptp(table, axis=0) > 0)
        table, lengths = standardized(table * np.sqrt(weights)[:, None], centre=False)
        padding = np.zeros((table.shape[1],) * 2)
        self.root, self.total = np.linalg.qr(np.vstack([table, padding]), "r"), lengths[-1] ** 2
        self.width = table.shape[1] - 1

    def rss(self, sets):
        columns = np.array([[*chosen, self.width] for chosen in sets])
        pivots = np.abs(np.linalg.qr(self.root.T[columns].transpose(0, 2, 1), "r").diagonal(0, 1, 2))
        return np.where((pivots[:, :-1] > 1e-9).all(axis=1), self.total * pivots[:, -1] ** 2, np.inf)

    def least(self, size, forced=()):
        """The RSS of every set of this size, smallest first."""
        sets = (chosen for chosen in combinations(range(self.width), size) if set(forced) <= set(chosen))
        batches = iter(lambda: list(islice(sets, 5000)), [])
        return np.sort(np.concatenate([self.rss(batch) for batch in batches]))

    def forward(self, size, forced=()):
        """The RSS at which forward selection reaches this size."""
        chosen, rss = list(forced), self.rss([forced])[0]
        while len(chosen) < size:
            sets = [[*chosen, column] for column in range(self.width) if column not in chosen]
            rss, chosen = min(zip(self.rss(sets), sets, strict=True))
        return rss

    def backward(self, size, forced=()):
        chosen = list(range(self.width))
        rss = self.rss([chosen])[0]
        while len(chosen) > size:
            sets = [
                [other for other in chosen if other != column] for column in chosen if column not in forced
            ]
            rss, chosen = min(zip(self.rss(sets), sets, strict=True))
        return rss

    def confirm(self, which, rss, method, forced):
        """Whether each subset has the RSS claimed, and is as good as the method promises."""
        sizes, is_dependent = which.sum(axis=1), np.isinf(self.rss([range(self.width)])[0])
        true = [self.rss([np.flatnonzero(row)])[0] for row in which]
        slack = 1e-7 * rss + 1e-20 * self.total
        if (np.abs(true - rss) > slack).any():
            return False
        for size in np.unique(sizes):
            claimed = (rss - slack)[sizes == size]
            if method == "exhaustive":
                bound = self.least(size, forced)[: len(claimed)]
            elif method == "backward":
                # With dependent columns there is no one place to start from.
                bound = [np.inf if is_dependent else self.backward(size, forced)]
            else:
                bound = [self.forward(size, forced)]
            if (claimed[: len(bound)] > bound).any():
                return False
        return True
