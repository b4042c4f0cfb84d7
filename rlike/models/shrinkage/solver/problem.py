"""A regression reduced to what a shrinkage method needs."""

from dataclasses import dataclass, replace

import numpy as np

from rlike.arrays import Floats
from rlike.numerics.blocks import Rows
from rlike.numerics.triangle import Triangle, column_norms, untriangulated

# A spread below this share of a column's mean is rounding error, which scaling must not blow up.
_ROUNDING = 4 * float(np.finfo(float).eps)


@dataclass(frozen=True)
class Problem:
    """A regression in compressed form.

    `x` and `y` have the weighted cross-products of the data, about `means` and `y_mean`.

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
        return _problem(triangle.root(intercept), triangle, intercept)

    @staticmethod
    def of_rows(rows: Rows, intercept: bool) -> "Problem":
        triangle = untriangulated(rows)
        return _problem(triangle.stacked(intercept), triangle, intercept)

    @property
    def width(self) -> int:
        return len(self.scales)

    @property
    def most_slopes(self) -> int:
        """How many columns can be independent."""
        return min(self.width, self.count - self.intercept)

    def normalized(self, length: float = 1.0) -> "Problem":
        """The same problem, with every column that varies scaled to this length."""
        lengths = column_norms(self.x)
        factors = np.where(lengths > 0, lengths / length, 1.0)
        return replace(self, x=self.x / factors, scales=self.scales * factors)

    def standardized(self) -> "Problem":
        """The same problem, with columns of unit variance (divisor n)."""
        return self.normalized(self.weight**0.5)

    def rss(self, slopes: Floats) -> Floats:
        """The residual sum of squares of each column of `slopes`."""
        return np.asarray(np.square(self.y[:, None] - self.x @ slopes).sum(axis=0))

    def coefficients(self, slopes: Floats) -> Floats:
        """Each column of `slopes` as an intercept and then slopes on the predictors' own scale."""
        own = slopes / self.scales[:, None]
        return np.vstack([self.y_mean - self.means @ own, own])


def _problem(root: Floats, triangle: Triangle, intercept: bool) -> Problem:
    means, weight, count = triangle.means * intercept, triangle.weight, triangle.count
    varies = column_norms(root) > _ROUNDING * weight**0.5 * np.abs(means)
    root = root if varies.all() else root * varies
    scales = np.ones(len(means) - 1)
    return Problem(root[:, :-1], root[:, -1], means[:-1], float(means[-1]), scales, weight, count, intercept)
