"""Differences between the means of groups, adjusted for other columns as in the analysis of covariance."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rlike.arrays import Floats, Ints, numerals
from rlike.fits.estimates import Estimates
from rlike.inference.combinations import Combinations
from rlike.numerics.blocks import Rows
from rlike.numerics.least_squares import DEFAULT_TOLERANCE
from rlike.numerics.triangle import column_norms, triangle_of

if TYPE_CHECKING:
    from rlike.regression.fit import Regression

# A gap between groups past so many decimals, in standard deviations of the columns, is rounding error.
_GAP_DIGITS = 5
# In standard errors, and as a ratio of them.
_MOST_SHIFT, _MOST_WIDENING = 0.25, 1.02


def _group_means(
    fit: "Regression", means: Floats, sizes: Floats, places: Floats, confounded: Floats
) -> Combinations:
    """The means as estimates. Each array has an entry or a row for each group, NaN if it is empty.

    `places` are the groups' means of the other columns, in coordinates where those columns are orthonormal
    within groups. `confounded` holds the directions that do not vary within groups, whose slopes are aliased.
    """
    count, aliased = confounded.shape
    estimates = Estimates(
        numerals(count + aliased),
        np.concatenate([np.nan_to_num(means), np.full(aliased, np.nan)]),
        np.nan_to_num(np.column_stack([np.diag(sizes**-0.5), places])),
        np.full(count + aliased, -1),
        fit.df_residual,
        fit.dispersion,
        np.vstack([np.nan_to_num(confounded).round(_GAP_DIGITS), np.eye(aliased)]),
    )
    rows = np.eye(count, count + aliased)
    rows[np.isnan(sizes)] = np.nan
    return Combinations.of(estimates, rows)


def group_sizes(fit: "Regression", groups: Ints, count: int) -> Floats:
    """The weight of each group, or NaN for an empty one."""
    sizes = np.bincount(groups, fit.working_weights, count).astype(float)
    return np.where(sizes > 0, sizes, np.nan)


def sequential_means(fit: "Regression", groups: Ints, sizes: Floats, own: Sequence[int]) -> Combinations:
    """The means as R computes them, from the sequential projections on this term and those in it."""
    solution, data, weights = fit.solution, fit.model_data, fit.working_weights
    within = [at for at, members in enumerate(fit.terms.members) if set(own).issuperset(members)]
    is_within = np.isin(data.predictors.layout.term_of[solution.kept], within)
    slopes = np.zeros(len(solution.slopes))
    slopes[solution.kept] = solution.inverse @ (solution.effects[:, 0] * is_within)
    projection = data.predictors.map(lambda x: solution.centre(x) @ slopes)
    sums = np.bincount(groups, projection if weights is None else projection * weights, len(sizes))
    return _group_means(fit, sums / sizes, sizes, *np.empty((2, len(sizes), 0)))


def are_alike(rough: Combinations, exact: Combinations) -> bool:
    """Whether the rough differences and standard errors are too near the exact ones to mislead."""
    pairs = np.triu_indices(len(exact), 1)
    found, truth = rough.differences(*pairs).evaluated, exact.differences(*pairs).evaluated
    is_near = np.abs(found.values - truth.values) <= _MOST_SHIFT * truth.errors
    is_near &= truth.errors <= _MOST_WIDENING * found.errors
    return bool((is_near | np.isnan(found.values)).all())


def group_means(fit: "Regression", groups: Ints, sizes: Floats, terms: list[int]) -> Combinations:
    """The least-squares means of the groups, in the model of the groups and these terms of the fit."""
    data, weights, count = fit.model_data, fit.working_weights, len(sizes)
    y = data.y_less_offset() - fit.solution.triangle.means[-1]
    means = np.bincount(groups, y if weights is None else y * weights, count) / sizes
    term_of = data.predictors.layout.term_of
    columns = np.flatnonzero(np.isin(term_of, terms))
    if not len(columns):
        return _group_means(fit, means, sizes, *np.empty((2, count, 0)))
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
    return _group_means(fit, adjusted, sizes, places, turned[:, ~kept] * fit.solution.triangle.weight**0.5)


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
