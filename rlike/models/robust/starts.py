"""Starts that resist outliers among the predictors: least trimmed squares, and the S estimate of MM.

Both search exact fits to a few rows, and refine the best. See Salibian-Barrera and Yohai (2006), Journal of
Computational and Graphical Statistics 15, 414-427.
"""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np

from rlike.arrays import Floats
from rlike.errors import InputError, listing
from rlike.models.generalized.passes import CentredCoefs
from rlike.models.robust.psi import psi_bisquare
from rlike.models.robust.solver import MEstimate, Problem

# The biweight constant that gives a breakdown point of one half.
S_CONSTANT = 1.548
_SUBSETS, _MOST_SEARCHED_ROWS, _REFINED = 1000, 1000, 5
# Few rows allow up to this many times as many subsets.
_MOST_TIMES = 5
_ROUGH_STEPS, _FIRST_SCALE_STEPS, _MOST_STEPS = 8, 30, 500


def m_estimate(problem: Problem) -> MEstimate:
    """The fit from the start that the estimator asks for."""
    start, data = problem.estimator.start, problem.data
    if problem.estimator.is_mm:
        return problem.fit(*_s_estimate(problem))
    if isinstance(start, str):
        return problem.fit(
            CentredCoefs.of(problem.least_squares) if start == "ls" else _candidates(problem)[0]
        )
    names = data.predictors.layout.coefficient_names
    estimable = problem.least_squares.estimable
    if start.shape != (len(names),) or not np.isfinite(start[estimable]).all():
        raise InputError(f"""'init' must be "ls", "lts" or {len(names)} numbers, for {listing(names)}.""")
    values = np.zeros(len(names))
    values[estimable] = start[estimable]
    given = CentredCoefs.through(values[0] if data.intercept else 0.0, values[data.intercept :])
    centre = CentredCoefs.of(problem.least_squares).centre
    return problem.fit(CentredCoefs(given.level_at(centre), given.slopes, centre))


def _candidates(problem: Problem) -> list[CentredCoefs]:
    """The best few fits by their trimmed squares, after two concentration steps on a sample of the rows.

    For MM, also the best few by their scale. The draws are the same in every call, and leave the stream
    of `set_seed` alone.
    """
    solution, data, rng = problem.least_squares, problem.data, np.random.default_rng(0)
    base, rank = CentredCoefs.of(solution), solution.rank
    rows = np.arange(data.n) if data.weights is None else np.flatnonzero(data.weights)
    if len(rows) > (most := max(_MOST_SEARCHED_ROWS, 10 * rank)):
        rows = rng.choice(rows, most, replace=False)
    n, roots = len(rows), problem.standardized(np.ones(data.n))[rows]
    level = np.full((n, int(solution.intercept)), solution.triangle.weight**-0.5)
    x = np.hstack([level, solution.whiten(data.predictors.take(rows).copied())]) * roots[:, None]
    y = problem.residuals(base)[rows] * roots
    count = _SUBSETS * min(max(_MOST_SEARCHED_ROWS // n, 1), _MOST_TIMES)
    if math.comb(n, rank) <= count:
        subsets = np.array(list(combinations(range(n), rank)), dtype=np.intp)
    else:
        subsets = np.array([rng.choice(n, rank, replace=False) for _ in range(count)])
    others = np.empty((0, rank))
    for kept in (_SUBSETS // 10, 4 * _REFINED, _REFINED):
        fits = (np.linalg.pinv(x[subsets]) @ y[subsets][..., None])[..., 0]
        squares = np.square(y - fits @ x.T)
        if problem.estimator.is_mm and not len(others):
            others = _least_scales(x, y, fits[np.argsort(_rough_scales(squares, rank))[:kept]])
        subsets = np.argpartition(squares, (n + rank - 1) // 2, axis=1)[:, : (n + rank + 1) // 2]
        best = np.argsort(np.take_along_axis(squares, subsets, axis=1).sum(axis=1))[:kept]
        fits, subsets = fits[best], subsets[best]
    planes = []
    for fit in (*fits, *others):
        slopes = base.slopes.copy()
        slopes[solution.kept] += solution.inverse @ fit[solution.intercept :]
        planes.append(replace(base, level=base.level + level[0] @ fit[: solution.intercept], slopes=slopes))
    return planes


def _least_scales(x: Floats, y: Floats, fits: Floats) -> Floats:
    """The best few of these fits by their M scale, after some reweighted steps from each."""
    for _ in range(_ROUGH_STEPS):
        residuals = y - fits @ x.T
        scales = _rough_scales(np.square(residuals), x.shape[1])
        weighted = x.T * psi_bisquare(residuals / np.sqrt(scales)[:, None], S_CONSTANT)[:, None]
        fits = (
            fits + (np.linalg.pinv(weighted @ x, hermitian=True) @ (weighted @ residuals[..., None]))[..., 0]
        )
    return fits[np.argsort(scales)[:_REFINED]]


def _rough_scales(squares: Floats, rank: int) -> Floats:
    """The squared M scale of each row of squared residuals, by Newton's steps of at most 1 in its log."""
    scales = np.median(squares, axis=1, keepdims=True) + np.finfo(float).tiny
    for _ in range(_ROUGH_STEPS):
        rest = 1 - np.minimum(squares, limit := scales * S_CONSTANT**2) / limit
        excess = (1 - rest * rest * rest).sum(axis=1, keepdims=True) - (squares.shape[1] - rank) / 2
        slope = 3 * (rest * rest * (1 - rest)).sum(axis=1, keepdims=True)
        scales *= np.exp(excess / np.maximum(slope, np.abs(excess) + np.finfo(float).tiny))
        scales += np.finfo(float).tiny
    return np.asarray(scales[:, 0])


def _s_estimate(problem: Problem) -> tuple[CentredCoefs, float]:
    """The coefficients whose residuals have the least M scale, and that scale."""
    return min((_refined(problem, coefs) for coefs in _candidates(problem)), key=lambda found: found[1])


def _refined(problem: Problem, coefs: CentredCoefs) -> tuple[CentredCoefs, float]:
    residuals = problem.residuals(coefs)
    scale, half = problem.mad(residuals), (problem.count - problem.least_squares.rank) / 2
    for count in range(_MOST_STEPS):
        if not scale:
            break
        before = scale
        # Only at the residuals' own scale is a step sure to lower it, so the first step waits for that.
        for _ in range(1 if count else _FIRST_SCALE_STEPS):
            weights: Floats = psi_bisquare(problem.standardized(residuals) / scale, S_CONSTANT)
            scale *= math.sqrt(problem.total(1 - weights * np.sqrt(weights)) / half)
        step = problem.regression(residuals, problem.weighted(weights))
        coefs = coefs.plus(CentredCoefs.of(step), 1)
        residuals = problem.residuals(coefs)
        if abs(scale - before) < 1e-9 * scale and np.square(step.effects).sum() < 1e-9 * half * scale**2:
            break
    return coefs, scale
