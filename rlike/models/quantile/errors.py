"""Covariances and intervals of regression quantiles: Koenker (2005), Quantile Regression, chapter 3.

All are in a `Problem`'s orthonormal coordinates, where X'X is the identity.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.linalg import null_space

from rlike.arrays import Floats, Ints
from rlike.errors import InputError, warn
from rlike.inference.wald import t_quantile
from rlike.models.quantile import simplex
from rlike.models.quantile.problem import Problem
from rlike.numerics.random.positions import draw_positions

_ROUNDING = 1e-9


def bandwidth(tau: float, n: int, hs: bool) -> float:
    """Hall and Sheather's, or Bofinger's."""
    z = float(special.ndtri(tau))
    density, spread = math.exp(-(z**2) / 2) / math.sqrt(2 * math.pi), 2 * z**2 + 1
    if hs:
        return float((special.ndtri(0.975) ** 2 * 1.5 * density**2 / spread / n) ** (1 / 3))
    return float((4.5 * density**4 / spread**2 / n) ** 0.2)


def _inside(tau: float, width: float) -> float:
    while tau - width <= 0 or tau + width >= 1:
        width /= 2
    return width


def inverse_hessian(problem: Problem, tau: float, coordinates: Floats, se: str, hs: bool) -> Floats:
    """The inverse of X'FX, where F has each row's density at its quantile. It is NaN if too few have any."""
    width, residuals = bandwidth(tau, problem.n, hs), problem.y - problem.times(coordinates)
    noise = _ROUNDING * max(simplex.typical_size(residuals), 1e-4 * simplex.typical_size(problem.y))
    if se == "iid":
        return np.eye(problem.rank) * _sparsity(residuals, problem.rank, width, noise)
    width = _inside(tau, width)
    if se == "ker":
        low, high = np.quantile(residuals, [0.25, 0.75])
        window = np.ptp(special.ndtri([tau - width, tau + width])) * min(
            residuals.std(ddof=1), (high - low) / 1.34
        )
        densities = (
            np.exp(-((residuals / (window or 1.0)) ** 2) / 2) / (window or np.inf) / math.sqrt(2 * math.pi)
        )
    else:
        rises = problem.times(problem.solve(tau + width)[0] - problem.solve(tau - width)[0])
        densities = 2 * width / np.where(rises > noise, rises, np.inf)
    hessian = problem.summed(lambda x, at: (x.T * densities[at]) @ x)
    if not hessian.any() or np.linalg.cond(hessian) > 1e13:
        warn(f"""At tau = {tau:g} too many rows are tied for se="{se}": errors are NaN. Use se="boot".""")
        return hessian * np.nan
    return np.asarray(np.linalg.inv(hessian), np.float64)


def _sparsity(residuals: Floats, rank: int, width: float, noise: float) -> float:
    """The slope of the residuals' quantile function, by a median regression through those nearest zero."""
    n, exact = len(residuals), int((np.abs(residuals) <= noise).sum())
    places = np.arange(exact, exact + max(rank + 1, math.ceil(n * width)) + 1)
    if places[-1] >= n:
        raise InputError("""Too few rows lie off the fit for se="iid". Use se="boot".""")
    nearest = np.sort(residuals[np.argsort(np.abs(residuals), kind="stable")[places]])
    x = np.column_stack([np.ones(len(places)), (places - places.mean()) / len(places)])
    return abs(float(simplex.solve(x, nearest, 0.5).coefficients[1])) / len(places) * (n - rank)


def bootstrap_covariance(problem: Problem, tau: float, coordinates: Floats, count: int) -> Floats:
    """From resamples of the rows, drawn on R's stream. Those that lack a level are left out."""
    x, found = problem.x(), []
    for _ in range(count):
        times = np.bincount(draw_positions(problem.n, problem.n, replace=True), minlength=problem.n)
        rows = np.flatnonzero(times)
        try:
            found.append(
                simplex.solve(x[rows] * times[rows, None], problem.y[rows] * times[rows], tau, coordinates)
            )
        except np.linalg.LinAlgError:
            continue
    if len(found) < max(2, count / 2):
        raise InputError("Most resamples cannot estimate every coefficient: some level has too few rows.")
    return np.atleast_2d(np.cov([one.coefficients for one in found], rowvar=False))


class _Step(NamedTuple):
    """The rank statistic is `value` for all distances from `start` to `end`."""

    start: float
    end: float
    value: float


def rank_intervals(problem: Problem, tau: float, coordinates: Floats, level: float) -> Floats:
    """How far below and above each estimable coefficient the rank score test accepts (section 3.5)."""
    x, cutoff = problem.x(), t_quantile(level, problem.n - problem.rank)
    residuals = problem.y - x @ coordinates
    first = (simplex.typical_size(residuals) or 1.0) * 2 * cutoff
    distances = np.empty((problem.rank, 2))
    for at, row in enumerate(problem.root):
        length = float(np.linalg.norm(row))
        others, tested = x @ null_space(row[None] / length), x @ row / length
        for column, side in enumerate((-1, 1)):
            step_at = _rank_statistic(others, side * tested, residuals, tau)
            distances[at, column] = side * length * _crossing(step_at, cutoff, first)
    return distances


def _rank_statistic(others: Floats, tested: Floats, y: Floats, tau: float) -> Callable[[float], _Step]:
    basis: Ints | None = None

    def step_at(distance: float) -> _Step:
        nonlocal basis
        rates, residuals = tested, y - distance * tested
        scores = tau - (residuals < 0)
        if others.shape[1]:
            found = simplex.solve(others, residuals, tau, np.zeros(others.shape[1]), basis)
            basis, scores, residuals = found.basis, found.scores, found.residuals
            rates = tested - others @ np.linalg.solve(others[basis], tested[basis])
            rates[basis] = 0.0
        moving = np.abs(rates) > _ROUNDING
        moves = residuals[moving] / rates[moving]
        start, end = moves[moves <= 0].max(initial=-np.inf), moves[moves > 0].min(initial=np.inf)
        return _Step(distance + start, distance + end, -float(tested @ scores) / math.sqrt(tau * (1 - tau)))

    return step_at


def _crossing(step_at: Callable[[float], _Step], cutoff: float, first: float) -> float:
    """Where the statistic passes the cutoff. As in R, it is interpolated between the starts of two steps."""
    inner, outer = _Step(0.0, 0.0, 0.0), step_at(first)
    while outer.value < cutoff:
        if outer.end == np.inf:
            return math.inf
        inner, outer = outer, step_at(2 * outer.end)
    while outer.start - inner.end > 1e-7 * first:
        middle = step_at((inner.end + outer.start) / 2)
        inner, outer = (middle, outer) if middle.value < cutoff else (inner, middle)
    share = (cutoff - inner.value) / (outer.value - inner.value)
    return max(0.0, inner.start + share * (outer.start - inner.start))
