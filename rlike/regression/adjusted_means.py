"""Differences between the means of groups, adjusted for other columns as in the analysis of covariance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.numerics.blocks import Rows
from rlike.numerics.least_squares import DEFAULT_TOLERANCE
from rlike.numerics.triangle import column_norms, triangle_of

if TYPE_CHECKING:
    from rlike.regression.fit import Regression

# A squared gap between groups, in standard deviations of the columns, that is only rounding error.
_NO_GAP = 1e-10
# In standard errors, and as a ratio of them.
_MOST_SHIFT, _MOST_WIDENING = 0.25, 1.02


@dataclass(frozen=True)
class GroupMeans:
    """The adjusted means of groups. Each array has an entry or a row for each, NaN if it is empty.

    `places` are the groups' means of the other columns, in coordinates where those columns are orthonormal
    within groups. `confounded` holds the directions that do not vary within groups.
    """

    means: Floats
    sizes: Floats
    places: Floats
    confounded: Floats

    def differences(self, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """Each second mean less the first, and its unscaled variance. NaN where it is not estimable."""
        differences = self.means[second] - self.means[first]
        variances = 1 / self.sizes[first] + 1 / self.sizes[second] + _distances(self.places, first, second)
        differences[_distances(self.confounded, first, second) > _NO_GAP] = np.nan
        return differences, variances


def sequential_means(fit: "Regression", groups: Ints, sizes: Floats, own: Sequence[int]) -> GroupMeans:
    """The means as R computes them, from the sequential projections on this term and those in it."""
    solution, data, weights = fit.solution, fit.model_data, fit.working_weights
    within = [at for at, members in enumerate(fit.terms.members) if set(own).issuperset(members)]
    is_within = np.isin(data.predictors.layout.term_of[solution.kept], within)
    slopes = np.zeros(len(solution.slopes))
    slopes[solution.kept] = solution.inverse @ (solution.effects[:, 0] * is_within)
    projection = data.predictors.map(lambda x: solution.centre(x) @ slopes)
    sums = np.bincount(groups, projection if weights is None else projection * weights, len(sizes))
    return GroupMeans(sums / sizes, sizes, *np.empty((2, len(sizes), 0)))


def are_alike(rough: GroupMeans, exact: GroupMeans, dispersion: float) -> bool:
    """Whether the rough differences and standard errors are too near the exact ones to mislead."""
    pairs = np.triu_indices(len(exact.means), 1)
    (differences, variances), (truth, true_variances) = rough.differences(*pairs), exact.differences(*pairs)
    is_near = np.abs(differences - truth) <= _MOST_SHIFT * np.sqrt(dispersion * true_variances)
    is_near &= true_variances <= _MOST_WIDENING**2 * variances
    return bool((is_near | np.isnan(differences)).all())


def group_means(fit: "Regression", groups: Ints, count: int, terms: list[int]) -> GroupMeans:
    """The least-squares means of `count` groups, in the model of the groups and these terms of the fit."""
    data, weights = fit.model_data, fit.working_weights
    sizes = np.bincount(groups, weights, count).astype(float)
    sizes[sizes == 0] = np.nan
    y = (data.y if data.offset is None else data.y - data.offset) - fit.solution.triangle.means[-1]
    means = np.bincount(groups, y if weights is None else y * weights, count) / sizes
    term_of = data.predictors.layout.term_of
    columns = np.flatnonzero(np.isin(term_of, terms))
    if not len(columns):
        return GroupMeans(means, sizes, *np.empty((2, count, 0)))
    rows = _standardized(fit, columns, y)
    centres = _sums_by_group(rows, groups, count) / sizes[:, None]
    within = triangle_of(_less(rows, np.nan_to_num(centres), groups)).factor
    # A term that is constant within every group is part of what the groups are, like a in a:b.
    varies = column_norms(within[:, :-1]) > DEFAULT_TOLERANCE
    used = np.flatnonzero(np.isin(term_of[columns], term_of[columns][varies]))
    left, spreads, directions = np.linalg.svd(within[:, used], full_matrices=False)
    kept, turned = spreads > DEFAULT_TOLERANCE, centres[:, used] @ directions.T
    places = turned[:, kept] / spreads[kept]
    adjusted = means - places @ (within[:, -1] @ left[:, kept])
    return GroupMeans(adjusted, sizes, places, turned[:, ~kept] * fit.solution.triangle.weight**0.5)


def _standardized(fit: "Regression", columns: Ints, y: Floats) -> Rows:
    """These predictors, centred and of length one, and then `y`."""
    triangle, weights, every = fit.solution.triangle, fit.working_weights, fit.model_data.predictors.rows()
    centres, norms = triangle.means[columns], column_norms(triangle.factor[:, columns])
    norms[norms == 0] = np.inf

    def fill(out: Floats, span: slice) -> Floats | None:
        block = np.empty((len(out), every.width), order=every.order)
        every.fill(block, span)
        out[:, :-1], out[:, -1] = (block[:, columns] - centres) / norms, y[span]
        return None if weights is None else weights[span]

    return Rows(every.count, len(columns) + 1, fill)


def _sums_by_group(rows: Rows, groups: Ints, count: int) -> Floats:
    sums = np.zeros((count, rows.width))
    for span, block, weights in rows.blocks():
        for at, column in enumerate(block.T):
            sums[:, at] += np.bincount(groups[span], column if weights is None else column * weights, count)
    return sums


def _less(rows: Rows, centres: Floats, groups: Ints) -> Rows:
    def fill(out: Floats, span: slice) -> Floats | None:
        weights = rows.fill(out, span)
        out -= centres[groups[span]]
        return weights

    return Rows(rows.count, rows.width, fill)


def _distances(points: Floats, first: Ints, second: Ints) -> Floats:
    """The squared distances between pairs of rows."""
    products = points @ points.T
    return np.asarray(products[first, first] + products[second, second] - 2 * products[first, second])
