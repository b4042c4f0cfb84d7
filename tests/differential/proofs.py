"""Brute force, in NumPy alone, for the answers that R cannot be made to correct."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, islice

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


class LeastAngle:
    """A problem for lars. A path has a row of slopes for each step."""

    def __init__(self, x, y, kind, normalize, intercept):
        self.x, self.y, self.kind, self.intercept = x, y, kind, intercept
        self.columns, self.lengths = standardized(x, intercept, normalize)
        self.response = standardized(y, intercept, scale=False)[0]

    def _residuals(self, path):
        return self.response - (path * self.lengths) @ self.columns.T

    def rss(self, path):
        return (self._residuals(path) ** 2).sum(axis=1)

    def lambdas(self, path):
        return np.abs(self._residuals(path) @ self.columns).max(axis=1)

    def active(self, path):
        """The columns that move in each step. Only in a stagewise path can a slope rest away from zero."""
        if self.kind == "forward.stagewise":
            return np.diff(path, axis=0) != 0
        return (path[:-1] != 0) | (path[1:] != 0)

    def spans(self, chosen, column):
        """Whether the chosen columns leave nothing of another."""
        both = np.column_stack([self.columns[:, chosen], self.columns[:, column]])
        return rank(both, centre=False) <= chosen.sum()

    def is_path(self, path):
        """Whether the path starts at zero, moves only the most correlated columns, and ends at least squares.

        The conditions are those of Efron, Hastie, Johnstone and Tibshirani (2004), sections 2 and 3.
        """
        path = np.asarray(path, dtype=float).reshape(-1, self.x.shape[1])
        signed = self._residuals(path) @ self.columns
        sizes, moves = np.abs(signed), np.diff(path, axis=0)
        slack = 1e-8 * np.linalg.norm(self.columns, axis=0) * np.linalg.norm(self.response)
        is_largest = sizes + slack >= (sizes - slack).max(axis=1, keepdims=True)
        # A stepwise move ends with no correlation left. The others keep the largest all the way.
        at_end = sizes <= slack if self.kind == "stepwise" else is_largest
        is_right = (at_end[1:] & (is_largest[:-1] | (path[:-1] != 0) & (self.kind == "stepwise")))[moves != 0]
        against = {"lasso": np.sign(path) * signed, "forward.stagewise": np.sign(moves) * signed[:-1]}
        has_signs = (against.get(self.kind, 0) >= -slack).all()
        return bool(is_right.all() and has_signs and not path[0].any() and (sizes[-1] <= slack).all())


@dataclass(frozen=True)
class ElasticNet:
    """A problem for glmnet. Coefficients are by class, then intercept and slopes, then lambda."""

    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    family: str
    alpha: float
    factors: np.ndarray
    limits: tuple
    standardize: bool
    intercept: bool

    def _mean(self, rows):
        return np.average(rows, 0, self.weights)

    def _deviance(self, eta):
        """The mean deviance of linear predictors by class, then row, then lambda."""
        if self.family == "multinomial":
            own = eta[np.unique(self.y, return_inverse=True)[1], np.arange(len(self.y))]
            return 2 * self._mean(np.logaddexp.reduce(eta) - own)
        y, eta = self.y[:, None].astype(float), eta[0]
        if self.family == "poisson":
            return 2 * self._mean(np.exp(eta) - y * eta + y * np.log(np.where(y > 0, y, 1)) - y)
        return self._mean(
            (y - eta) ** 2 if self.family == "gaussian" else 2 * (np.logaddexp(0, eta) - y * eta)
        )

    @np.errstate(over="ignore")
    def deviance(self, coefficients):
        return self._deviance(coefficients[:, :1] + self.x @ coefficients[:, 1:])

    def null_deviance(self):
        if self.family == "multinomial":
            eta = np.log(self._mean(self.y[:, None] == np.unique(self.y)))
        else:
            links = {"gaussian": float, "poisson": np.log, "binomial": lambda mean: np.log(mean / (1 - mean))}
            eta = np.array([links[self.family](self._mean(self.y))])
        return self._deviance(np.tile(eta[:, None, None] * self.intercept, (1, len(self.y), 1)))[0]

    def explained(self, coefficients):
        return 1 - self.deviance(coefficients) / self.null_deviance()

    def objective(self, coefficients, lambdas):
        spreads = np.sqrt(self._mean((self.x - self._mean(self.x)) ** 2))
        slopes = coefficients[:, 1:] * (spreads[:, None] if self.standardize else 1)
        # A Gaussian response is scaled too, which divides the ridge term by its spread.
        ridge = (1 - self.alpha) / (np.sqrt(self.null_deviance()) if self.family == "gaussian" else 1)
        costs = self.alpha * np.abs(slopes) + ridge * slopes**2 / 2
        penalty = (self.factors / self.factors.mean() @ costs).sum(axis=0)
        return self.deviance(coefficients) / 2 + lambdas * penalty

    def allows(self, coefficients):
        """Whether the slopes keep to their limits, and there is no intercept unless one was asked for."""
        (lower, upper), slopes = np.multiply(self.limits, 1 + 1e-12), coefficients[:, 1:]
        is_inside = ((lower <= slopes) & (slopes <= upper)).all()
        return is_inside and (self.intercept or not coefficients[:, 0].any())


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

    def full_rss(self):
        x, y = self.root[:, :-1], self.root[:, -1]
        return self.total * np.sum((y - x @ np.linalg.lstsq(x, y, 1e-9)[0]) ** 2)

    def confirm(self, which, method, forced, sizes, most):
        """Whether these are distinct subsets, `most` of a size at most, as good as the method promises."""
        found, is_dependent = which.sum(axis=1), np.isinf(self.rss([range(self.width)])[0])
        rss = (
            np.array([self.rss([np.flatnonzero(row)])[0] for row in which]) * (1 - 1e-7) - 1e-20 * self.total
        )
        is_listed = list(np.unique(found)) == list(sizes) and len(np.unique(which, axis=0)) == len(which)
        if not is_listed or np.isinf(rss).any() or not which[:, forced].all():
            return False
        for size in sizes:
            claimed = rss[found == size]
            if method == "exhaustive":
                bound = self.least(size, forced)[:most]
                bound = bound[np.isfinite(bound)]
            elif method == "backward":
                # With dependent columns there is no one place to start from.
                bound = [np.inf if is_dependent else self.backward(size, forced)]
            else:
                bound = [self.forward(size, forced)]
            if not len(bound) <= len(claimed) <= most or (claimed[: len(bound)] > bound).any():
                return False
        return True
