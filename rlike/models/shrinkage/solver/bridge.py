"""Bridge regression (Frank and Friedman 1993): the minimum of RSS + λ Σ|β|^q, for any q ≥ 0."""

import math
from collections.abc import Callable

import numpy as np

from rlike.arrays import Floats
from rlike.errors import InputError, LimitError
from rlike.models.shrinkage.solver.least_angle import least_angle
from rlike.models.shrinkage.solver.problem import Problem
from rlike.models.shrinkage.solver.ridge import RidgeSVD
from rlike.numerics.threads import scipy_threads
from rlike.progress import progress

MOST_SEARCHED_COLUMNS = 100
MOST_SUBSETS = 10**10
_PATH_LENGTH = 50
_LASSO_STEPS_PER_COLUMN = 100
_LARGEST_LOG = 690.0


def bridge_slopes(problem: Problem, q: float, lambdas: Floats) -> Floats:
    """The bridge slopes of a standardized problem: a row for each predictor, a column for each λ."""
    slopes = np.zeros((problem.width, len(lambdas)))
    if not (problem.y.any() and problem.x.any()):
        return slopes
    plain = (lambdas == 0) | (q == 2)
    if plain.any():
        slopes[:, plain] = RidgeSVD.of(problem).slopes(lambdas[plain])
    if not plain.all():
        solvers: dict[float, Callable[[Problem, Floats], Floats]] = {0: _best_subsets, 1: _lasso}
        rest = lambdas[~plain]
        with scipy_threads(min(problem.x.shape)):
            slopes[:, ~plain] = solvers[q](problem, rest) if q in solvers else _by_descent(problem, q, rest)
    return slopes


def default_lambdas(problem: Problem, q: float) -> Floats:
    """A grid of penalties that ends with little shrinkage.

    It starts where the strongest predictor, fitted alone, is shrunk to zero, or to 1% of itself if q > 1.
    """
    log_slope = math.log(float(np.abs(problem.y @ problem.x).max()) / problem.weight or 1.0)
    unit = math.log(problem.weight) + (2 - q) * log_slope
    if q < 1:
        first = last = unit + (2 - q) * math.log(2 / (2 - q)) + (1 - q) * math.log(1 - q)
    else:
        last = unit + math.log(2 / q)
        first = last + (q - 1) * math.log(100)
    last += math.log(1e-4 if problem.count > problem.width else 1e-2)
    if max(abs(first), abs(last)) > _LARGEST_LOG:
        raise InputError(f"With q = {q:g} a path of penalties is beyond floating point. Give 'lambda_'.")
    # Just above the first threshold, so that rounding lets no predictor in.
    return np.exp(np.linspace(first + 1e-12, last, _PATH_LENGTH))


def effective_df(problem: Problem, q: float, lambda_: float, slopes: Floats) -> float:
    """The degrees of freedom: the count of nonzero slopes or, for q > 1, the trace of dŷ/dy."""
    used = slopes != 0
    if q <= 1 or not used.any():
        return float(used.sum())
    if not lambda_:
        return float(RidgeSVD.of(problem).rank)
    log_curvature = math.log(lambda_) + math.log(q * (q - 1) / 2) + (q - 2) * np.log(np.abs(slopes[used]))
    # Past these bounds a slope is as good as free, or as fixed.
    spread = np.exp(-np.clip(log_curvature - math.log(problem.weight), -40, 80) / 2) / problem.weight**0.5
    squares = np.linalg.svd(problem.x[:, used] * spread, compute_uv=False) ** 2
    return float((squares / (squares + 1)).sum())


def _lasso(problem: Problem, lambdas: Floats) -> Floats:
    levels = lambdas / 2
    knots = least_angle(problem, "lasso", _LASSO_STEPS_PER_COLUMN * problem.most_slopes, lowest=levels.min())
    if knots.max_correlations[-1] > levels.min():
        raise InputError(f"The lasso path did not reach lambda = {lambdas.min():g}. Use a larger 'lambda_'.")
    return knots.at(-knots.max_correlations, -levels)


def _best_subsets(problem: Problem, lambdas: Floats) -> Floats:
    from rlike.models.shrinkage.solver.starts import subset_fits

    # No subset is worth its size if even a perfect choice of that size would lose to a greedy one.
    greedy = subset_fits(problem, problem.most_slopes, "forward")
    rss, least = problem.rss(greedy), lambdas.min()
    room = (rss + least * np.count_nonzero(greedy, axis=0)).min() - rss.min()
    largest = problem.most_slopes if room >= least * problem.most_slopes else int(room / least + 1e-6)
    width = problem.width
    if width > MOST_SEARCHED_COLUMNS and math.comb(width, min(largest, width // 2)) > MOST_SUBSETS:
        raise LimitError(
            f"q = 0 would search subsets of up to {largest:,} of {width:,} columns. Past "
            f"{MOST_SEARCHED_COLUMNS} columns the limit is {MOST_SUBSETS:,} subsets. Use a small positive q."
        )
    fits = subset_fits(problem, largest, "exhaustive")
    costs = problem.rss(fits)[:, None] + np.count_nonzero(fits, axis=0)[:, None] * lambdas
    return np.asarray(fits[:, costs.argmin(axis=0)])


def _by_descent(problem: Problem, q: float, lambdas: Floats) -> Floats:
    from rlike.models.shrinkage.solver.descent import Objective
    from rlike.models.shrinkage.solver.starts import best_of_starts, starting_points

    # With columns and response of length one, the tolerances are the same for all data.
    length, y_length = problem.weight**0.5, float(np.linalg.norm(problem.y))
    columns, y, unit = np.ascontiguousarray(problem.x.T / length), problem.y / y_length, y_length / length
    log_weights = np.log(lambdas) + q * math.log(unit) - 2 * math.log(y_length)
    if np.abs(log_weights).max() > _LARGEST_LOG:
        raise InputError(f"With q = {q:g} the penalty is beyond floating point. Rescale the response.")
    starts = starting_points(problem).T / unit if q < 1 else None
    slopes, latest = np.zeros((problem.width, len(lambdas))), np.zeros(problem.width)
    with progress("Following the path", len(lambdas)) as advance, np.errstate(all="ignore"):
        for at in np.argsort(-lambdas):
            objective = Objective(columns, y, math.exp(log_weights[at]), q)
            latest = objective.minimum(latest) if starts is None else best_of_starts(objective, starts)
            slopes[:, at] = latest * unit
            advance(1)
    return slopes
