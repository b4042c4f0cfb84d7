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
_ROUGH_STEPS, _MOST_SCALE_STEPS, _MOST_STEPS, _LONGEST_STRETCH = 8, 100, 500, 5
_CACHED_CELLS = 1 << 14
# With this many rows for each coefficient, the scale is close to a quadratic about each of its minima.
_TALL_ROWS_EACH = 50
# On many rows, a search that comes within this share of the scale of an earlier one's end is bound for it.
_SAME_MINIMUM = 0.05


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
    x = solution.orthonormal(data.predictors.take(rows).copied()) * roots[:, None]
    y = problem.residuals(base)[rows] * roots
    count = _SUBSETS * min(max(_MOST_SEARCHED_ROWS // n, 1), _MOST_TIMES)
    if math.comb(n, rank) <= count:
        subsets = np.array(list(combinations(range(n), rank)), dtype=np.intp)
    else:
        subsets = np.array([rng.choice(n, rank, replace=False) for _ in range(count)])
    others = np.empty((0, rank))
    for kept in (_SUBSETS // 10, 4 * _REFINED, _REFINED):
        fits = _least_squares(x[subsets], y[subsets])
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
        level = base.level + fit[: solution.intercept].sum() * solution.triangle.weight**-0.5
        planes.append(replace(base, level=level, slopes=slopes))
    return planes


def _least_squares(x: Floats, y: Floats) -> Floats:
    """For a stack of problems. A tiny ridge lets one that lacks a level have a solution too."""
    products = x.mT @ x
    ridge = 1e-13 * products.diagonal(axis1=1, axis2=2).max(axis=1) + np.finfo(float).tiny
    products += ridge[:, None, None] * np.eye(x.shape[2])
    return np.asarray(np.linalg.solve(products, x.mT @ y[..., None])[..., 0], float)


def _least_scales(x: Floats, y: Floats, fits: Floats) -> Floats:
    """The best few of these fits by their M scale, after some reweighted steps from each."""
    for _ in range(_ROUGH_STEPS):
        residuals = y - fits @ x.T
        scales = _rough_scales(np.square(residuals), x.shape[1])
        roots = np.sqrt(psi_bisquare(residuals / np.sqrt(scales)[:, None], S_CONSTANT))
        fits = fits + _least_squares(x * roots[..., None], residuals * roots)
    return fits[np.argsort(scales)[:_REFINED]]


def _rough_scales(squares: Floats, rank: int) -> Floats:
    """The squared M scale of each row of squared residuals."""
    parts = np.array_split(squares, min(squares.size // _CACHED_CELLS + 1, len(squares)))
    return np.concatenate([_newton_scales(part, (squares.shape[1] + rank) / 2) for part in parts])


def _newton_scales(squares: Floats, target: float) -> Floats:
    """Steps of at most 1 in the log scale, toward the scale at which 1 - rho sums to `target`."""
    tiny = np.finfo(float).tiny
    scales = np.median(squares, axis=1) + tiny
    for _ in range(_ROUGH_STEPS):
        limits = scales[:, None] * S_CONSTANT**2
        rest = np.maximum(limits - squares, 0) / limits
        weights = rest * rest
        cubes = np.vecdot(weights, rest)
        excess, slope = target - cubes, 3 * (weights.sum(axis=1) - cubes)
        scales = scales * np.exp(excess / np.maximum(slope, np.abs(excess) + tiny)) + tiny
    return np.asarray(scales)


def _s_estimate(problem: Problem) -> tuple[CentredCoefs, float]:
    """The coefficients whose residuals have the least M scale, and that scale."""
    found: list[tuple[CentredCoefs, float]] = []
    for coefs in _candidates(problem):
        if (one := _refined(problem, coefs, found)) is not None:
            found.append(one)
    return min(found, key=lambda one: one[1])


def _m_scale(problem: Problem, residuals: Floats, scale: float) -> tuple[float, Floats]:
    """The scale at which the biweight's rho averages one half, and there the root of each row's weight."""
    squares = np.square(problem.standardized(residuals) / S_CONSTANT)
    target = (problem.count + problem.least_squares.rank) / 2
    if problem.total(1.0 * (is_exact := squares == 0)) >= target:
        return 0.0, 1.0 * is_exact
    for _ in range(_MOST_SCALE_STEPS):
        rest = np.maximum(1 - squares / scale**2, 0)
        weights = rest * rest
        cubes = problem.total(weights * rest)
        excess, slope = target - cubes, 6 * (problem.total(weights) - cubes)
        step = excess / max(slope, 2 * abs(excess)) if excess else 0.0
        scale *= math.exp(step)
        if abs(step) < 1e-6:
            break
    return scale, rest


def _refined(
    problem: Problem, coefs: CentredCoefs, earlier: list[tuple[CentredCoefs, float]]
) -> tuple[CentredCoefs, float] | None:
    """The nearest minimum of the M scale, by reweighted steps; None if it is among the `earlier` ones.

    On many rows, Newton's step is a multiple of the reweighted one, and is taken while the scale falls.
    """
    residuals = problem.residuals(coefs)
    is_tall = problem.count > _TALL_ROWS_EACH * problem.least_squares.rank
    scale, rest = _m_scale(problem, residuals, problem.mad(residuals) or float(np.abs(residuals).max()))
    may_stretch = is_tall
    for _ in range(_MOST_STEPS):
        if not scale:
            break
        if is_tall and any(_distance(problem, coefs, end) < _SAME_MINIMUM * scale for end, _ in earlier):
            return None
        weights = rest * rest
        step, total = problem.regression(residuals, problem.weighted(weights)), problem.total(weights)
        stretch = (
            total / max(5 * total - 4 * problem.total(rest), total / _LONGEST_STRETCH) if may_stretch else 1
        )
        trial = coefs.plus(CentredCoefs.of(step), stretch)
        moved = problem.residuals(trial)
        lower, moved_rest = _m_scale(problem, moved, scale)
        if may_stretch and lower > scale:
            may_stretch = False
            continue
        coefs, residuals, scale, rest, gain = trial, moved, lower, moved_rest, scale - lower
        if gain < 1e-10 * scale:
            break
    return coefs, scale


def _distance(problem: Problem, one: CentredCoefs, other: CentredCoefs) -> float:
    """The root mean square of the differences between two sets of standardized fitted values."""
    solution, gap = problem.least_squares, one.plus(other, -1)
    squares = np.square(solution.factor @ gap.slopes[solution.kept]).sum()
    return math.sqrt((squares + solution.triangle.weight * gap.level**2) / problem.count)
