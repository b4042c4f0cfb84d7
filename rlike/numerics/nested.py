"""The fit of a model with some columns dropped or added, from the triangle alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rlike.arrays import Ints
from rlike.numerics.least_squares import DEFAULT_TOLERANCE, STORED_ROUNDING, LeastSquares, solve
from rlike.numerics.triangle import Triangle, column_norms, triangularize

# A column that keeps this share of its spread, and ten times what could alias it, is far from aliased.
_CLEAR_OF_SPREAD = 1e-4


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


def scores_with(
    triangle: Triangle, base: Ints, groups: Sequence[Ints], intercept: bool, tol: float = DEFAULT_TOLERANCE
) -> list[Score]:
    """The score of the `base` columns, and then that after adding each group in turn."""
    others = np.concatenate([*groups, [-1]])
    chosen = triangle.select(np.concatenate([base, others]))
    swept = solve(chosen, intercept, len(others), tol)
    residuals, response = swept.residual_factor, swept.residual_factor[:, -1]
    spreads, sizes = column_norms(chosen.root(intercept)), column_norms(chosen.root(centred=False))
    cancelled = sizes[len(base) :] + sizes[: len(base)] @ np.abs(swept.slopes)
    floors = np.maximum(_CLEAR_OF_SPREAD * spreads[len(base) :], 10 * max(tol, STORED_ROUNDING) * cancelled)

    lengths = column_norms(residuals)
    directions = residuals / np.where(lengths > 0, lengths, 1.0)
    single_rss = ((response[:, None] - directions * (response @ directions)) ** 2).sum(axis=0)

    scores, start = [Score(swept.rank, float(response @ response))], 0
    for group in groups:
        span = slice(start, start := start + len(group))
        if len(group) == 1:
            left, rss = lengths[span], single_rss[span.start]
        else:
            diagonal = triangularize(np.column_stack([residuals[:, span], response])).diagonal()
            left, rss = diagonal[:-1], diagonal[-1] ** 2
        if len(group) < swept.df_residual and (left > floors[span]).all():
            scores.append(Score(swept.rank + len(group), float(rss)))
        else:
            score = score_of(solve_on(triangle, np.union1d(base, group), intercept, tol))
            scores.append(scores[0] if score.rank == swept.rank else score)
    return scores
