"""A regression reduced to what a shrinkage method needs."""

from dataclasses import dataclass, replace

import numpy as np

from rlike.arrays import Floats
from rlike.numerics.triangle import Triangle, column_norms

# A spread below this share of a column's mean is rounding error, which scaling must not blow up.
_ROUNDING = 4 * float(np.finfo(float).eps)


@dataclass(frozen=True)
class Problem:
    """`x` and `y` have the weighted cross-products of the data, about `means` and `y_mean`.

    The columns of `x` were divided by `scales`. A constant one is zero, as are means with no intercept.
    """

    x: Floats
    y: Floats
    means: Floats
    y_mean: float
    scales: Floats
    weight: float
    count: int
    intercept: bool

    @staticmethod
    def of_triangle(triangle: Triangle, intercept: bool) -> "Problem":
        means = triangle.means * intercept
        return _problem(triangle.root(intercept), means, triangle.weight, triangle.count, intercept)

    @staticmethod
    def of_rows(x: Floats, y: Floats, weights: Floats | None, intercept: bool) -> "Problem":
        weights = np.ones(len(y)) if weights is None else weights
        rows, weights = np.column_stack([x, y])[weights > 0], weights[weights > 0]
        means = np.zeros(rows.shape[1])
        # The second pass removes the rounding error of the first.
        for _ in range(2 * intercept):
            shift = weights @ rows / weights.sum()
            rows -= shift
            means += shift
        rows *= np.sqrt(weights)[:, None]
        return _problem(rows, means, float(weights.sum()), len(rows), intercept)

    @property
    def width(self) -> int:
        return len(self.scales)

    @property
    def most_slopes(self) -> int:
        """How many columns can be independent."""
        return min(self.width, self.count - self.intercept)

    def normalized(self, length: float = 1.0) -> "Problem":
        """With every column that varies scaled to this length."""
        lengths = column_norms(self.x)
        factors = np.where(lengths > 0, lengths / length, 1.0)
        return replace(self, x=self.x / factors, scales=self.scales * factors)

    def standardized(self) -> "Problem":
        """With columns of unit variance (divisor n)."""
        return self.normalized(self.weight**0.5)

    def rss(self, slopes: Floats) -> Floats:
        """For each column of `slopes`."""
        return np.asarray(np.square(self.y[:, None] - self.x @ slopes).sum(axis=0))

    def coefficients(self, slopes: Floats) -> Floats:
        """Each column of `slopes` as an intercept and then slopes on the predictors' own scale."""
        own = slopes / self.scales[:, None]
        return np.vstack([self.y_mean - self.means @ own, own])


def _problem(root: Floats, means: Floats, weight: float, count: int, intercept: bool) -> Problem:
    varies = column_norms(root) > _ROUNDING * weight**0.5 * np.abs(means)
    root = root if varies.all() else root * varies
    scales = np.ones(len(means) - 1)
    return Problem(root[:, :-1], root[:, -1], means[:-1], float(means[-1]), scales, weight, count, intercept)
