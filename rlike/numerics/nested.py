"""The fit of a model with some columns dropped or added, from the triangle alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rlike.arrays import Ints
from rlike.numerics.least_squares import DEFAULT_TOLERANCE, LeastSquares, solve
from rlike.numerics.triangle import Triangle, triangularize


class Score(NamedTuple):
    """A model's rank and its deviance, which for least squares is the RSS."""

    rank: int
    deviance: float


def score_of(solution: LeastSquares) -> Score:
    return Score(solution.rank, float(solution.rss[0]))


def solve_on(
    triangle: Triangle, columns: Ints, intercept: bool, tol: float = DEFAULT_TOLERANCE
) -> LeastSquares:
    """The regression of the triangle's last column on these."""
    return solve(triangle.select(np.append(columns, -1)), intercept, tol=tol)


def scores_without(
    solution: LeastSquares, groups: Sequence[Ints], tol: float = DEFAULT_TOLERANCE
) -> list[Score]:
    """The score after dropping each group of predictors in turn."""
    every = np.arange(len(solution.slopes))
    if len(solution.kept) < len(every):
        # An aliased column may take the place of a dropped one.
        rest = (np.delete(every, group) for group in groups)
        return [score_of(solve_on(solution.triangle, columns, solution.intercept, tol)) for columns in rest]
    rss = float(solution.rss[0])
    return [Score(solution.rank - len(group), rss + _wald(solution, group)) for group in groups]


def _wald(solution: LeastSquares, group: Ints) -> float:
    """What dropping slopes b with unscaled covariance V adds to the RSS: b' V^-1 b."""
    rows, slopes = solution.inverse[group], solution.slopes[group, 0]
    if len(group) == 1:
        return float(slopes[0] / np.hypot.reduce(rows[0], initial=0.0)) ** 2
    return float(np.sum(np.linalg.solve(triangularize(rows.T).T, slopes) ** 2))
