"""Profile-likelihood intervals, on R's grid: Venables and Ripley (2002), section 8.4."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from rlike.arrays import Floats
from rlike.errors import InputError, listing, warn
from rlike.inference.wald import t_quantile
from rlike.models.generalized.interpolation import cubic_spline
from rlike.models.generalized.irls import Iterate
from rlike.models.generalized.passes import CentredCoefs
from rlike.numerics.least_squares import LeastSquares
from rlike.progress import progress

if TYPE_CHECKING:
    from rlike.models.generalized.fit import GeneralizedFit

_STEPS_TO_THE_EDGE = 5
_MOST_STEPS = 9
# A grid on which the signed root leaps by more than this is too coarse to interpolate.
_LARGEST_LEAP = 2.5
_MOST_DOUBLINGS = 40
_BISECTIONS = 30


def profile_intervals(fit: "GeneralizedFit", chosen: list[int], level: float) -> Floats:
    """The limits at which the signed root of the rise in deviance is a normal quantile."""
    if not (fit.converged or fit.separation):
        raise InputError(
            "The fit did not converge, so it cannot be profiled. Raise 'maxit', or pass 'start'."
        )
    limits = np.full((len(chosen), 2), np.nan)
    with progress("Profiling", len(chosen)) as advance:
        for row, position in enumerate(chosen):
            if position in fit.solution.estimable and fit.dispersion > 0:
                limits[row] = _Profile(fit, position).limits(level)
            advance(1)
    lost = [
        at
        for at, ends in zip(chosen, limits, strict=True)
        if np.isnan(ends).any() and at in fit.solution.estimable
    ]
    if lost:
        names = listing([fit.coefficient_names[at] for at in lost])
        warn(f"No limit was found on the profile of {names}. confint_default() gives Wald intervals.")
    return limits


def _held(position: int, value: float, solution: LeastSquares) -> CentredCoefs:
    """The regression with one coefficient held: the others move by their covariance with it."""
    coefs, intercept = CentredCoefs.of(solution), solution.intercept
    if position not in solution.estimable:
        raise InputError("The coefficient is aliased under these weights.")
    root = solution.covariance_root()
    row = root[np.searchsorted(solution.estimable, position)]
    move = row * ((value - solution.coefficients[position, 0]) / (row @ row))
    slopes = coefs.slopes.copy()
    slopes[solution.kept] += root[intercept:] @ move
    return CentredCoefs(coefs.level + (root[0, 0] * move[0] if intercept else 0.0), slopes, coefs.centre)


@dataclass(frozen=True)
class _Profile:
    fit: "GeneralizedFit"
    position: int

    @property
    def estimate(self) -> float:
        return float(self.fit.solution.coefficients[self.position, 0])

    @property
    def error(self) -> float:
        return float(
            self.fit._estimates().errors()[np.searchsorted(self.fit.solution.estimable, self.position)]
        )

    def limits(self, level: float) -> Floats:
        cutoff, separation = -float(special.ndtri((1 - level) / 2)), self.fit.separation
        if not (separation and separation.direction[self.position]):
            limits = self._interpolated(cutoff, t_quantile(1 - (1 - level) / 4, self.fit.reference_df))
            if limits is not None:
                return limits
        return np.array([self._searched(sign, cutoff) for sign in (-1, 1)])

    def _interpolated(self, cutoff: float, edge: float) -> Floats | None:
        stride = edge / _STEPS_TO_THE_EDGE * self.error
        points = [(self.estimate, 0.0)]
        for sign in (-1, 1):
            last, root = self.fit.estimate.last, 0.0
            for step in range(1, _MOST_STEPS + 1):
                if root >= edge:
                    break
                value = self.estimate + sign * step * stride
                root, last = self._root(value, last)
                points.append((value, sign * root))
        values, roots = np.array(sorted(points)).T
        leaps = np.diff(roots)
        if not (np.isfinite(roots).all() and leaps.min() > 0 and min(-roots[0], roots[-1]) >= cutoff):
            return None
        grid = np.linspace(values[0], values[-1], 3 * len(values))
        curve = cubic_spline(values, roots, grid)
        if leaps.max() > max(_LARGEST_LEAP, edge / 2) or np.diff(curve).min() <= 0:
            return None
        return np.asarray(np.interp([-cutoff, cutoff], curve, grid))

    def _searched(self, sign: int, cutoff: float) -> float:
        """Strides out until the root passes the cutoff, then bisects."""
        separation, last = self.fit.separation, self.fit.estimate.last
        if separation and sign * separation.direction[self.position] > 0:
            return sign * math.inf
        inner, stride = self.estimate, min(self.error, abs(self.estimate) or math.inf) / 8
        for _ in range(_MOST_DOUBLINGS):
            root, reached = self._root(outer := inner + sign * stride, last)
            if root >= cutoff:
                break
            inner, last, stride = outer, reached, 2 * stride
        else:
            return sign * math.inf
        outer_root = root
        for _ in range(_BISECTIONS):
            root, reached = self._root(middle := (inner + outer) / 2, last)
            if root >= cutoff:
                outer, outer_root = middle, root
            else:
                inner, last = middle, reached
        # A leap, and not a crossing, is where the fits began to fail.
        return outer if outer_root < 1.01 * cutoff else math.nan

    def _root(self, value: float, near: Iterate) -> tuple[float, Iterate]:
        """The root of the rise in scaled deviance with the coefficient at `value`; infinite if none fits."""
        fit, held = self.fit, partial(_held, self.position, value)
        scoring = fit.scoring()
        scoring = replace(
            scoring, constrain=held, control=replace(scoring.control, maxit=max(100, fit.control.maxit))
        )
        try:
            last = scoring.refit(held(near.solution))
        except InputError:
            return math.inf, near
        return math.sqrt(max(last.deviance - fit.deviance, 0) / fit.dispersion), last
