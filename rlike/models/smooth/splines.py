"""Cubic smoothing splines on a B-spline basis (Green and Silverman 1994; Hastie and Tibshirani 1990)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.errors import InputError
from rlike.models.smooth.banded import BASIS, EVALUATE, REDUCE, SOLVE

# R integrates the squared curvature with this in place of 1/3. Its lambdas and fits follow from it.
_THIRD = 0.333
FEWEST_VALUES = 4
_SPAR_LIMITS = (-4.0, 8.0)


@dataclass(frozen=True)
class Groups:
    """The distinct values of x in order, with each row's place among them."""

    x: Floats
    places: Ints

    @staticmethod
    def of(x: Floats, tol: float | None = None) -> "Groups":
        """Values that round to one multiple of `tol`, by default a millionth of the IQR, count as one."""
        order = np.argsort(x)
        ordered = x[order]
        if tol is None:
            quartiles = np.interp([0.25 * (len(x) - 1), 0.75 * (len(x) - 1)], np.arange(len(x)), ordered)
            tol = 1e-6 * float(quartiles[1] - quartiles[0] or ordered[-1] - ordered[0] or 1)
        is_new = np.diff(np.round((ordered - x.mean()) / tol), prepend=-np.inf) > 0
        places = np.empty(len(x), np.intp)
        places[order] = np.cumsum(is_new) - 1
        return Groups(ordered[is_new], places)

    def totals(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.places, values, len(self.x)), float)

    def means(self, values: Floats, weights: Floats, totals: Floats) -> Floats:
        return self.totals(weights * values) / np.where(totals > 0, totals, 1)


def usual_knot_count(n: int) -> int:
    """All of under 50 distinct values, and then 100 of 200, 140 of 800 and 200 of 3,200, as in R."""
    if n < 50 or n >= 3200:
        return n if n < 50 else int(200 + (n - 3200) ** 0.2)
    return int(2 ** np.interp(n, (50, 200, 800, 3200), [math.log2(count) for count in (50, 100, 140, 200)]))


@dataclass(frozen=True)
class Basis:
    """Cubic B-splines in (x - low) / width, which runs from 0 to 1. The end knots are there four times."""

    low: float
    width: float
    knots: Floats

    @staticmethod
    def on(x: Floats, count: int) -> "Basis":
        """With knots at `count` evenly spaced ranks of the distinct values `x`."""
        inner = (x[np.linspace(1, len(x), count).astype(np.intp) - 1] - x[0]) / (x[-1] - x[0])
        return Basis(float(x[0]), float(x[-1] - x[0]), np.pad(inner, 3, "edge"))

    @property
    def size(self) -> int:
        return len(self.knots) - 4

    def rows(self, x: Floats) -> tuple[Ints, Floats]:
        """For each x, the first of its four B-splines and their values. Beyond the ends they go straight."""
        scaled = (x - self.low) / self.width
        inside, rows = np.clip(scaled, 0, 1), np.empty((len(x), 4))
        firsts = self.knots[4:-4].searchsorted(inside, "right")
        BASIS.expect(20 * len(x))(self.knots, firsts, inside, rows)
        below, above = np.flatnonzero(scaled < 0), np.flatnonzero(scaled > 1)
        rows[below, :2] += np.outer(3 * scaled[below] / self.knots[4], (-1, 1))
        rows[above, 2:] += np.outer(3 * (scaled[above] - 1) / (1 - self.knots[-5]), (-1, 1))
        return firsts, rows

    @cached_property
    def penalty(self) -> Floats:
        """Two rows for each interval, whose squares sum to the integral of the squared second derivative."""
        t = self.knots
        slopes, bends = 3 / (t[4:-1] - t[1:-4]), 2 / (t[4:-2] - t[2:-4])
        at_knots = bends[:, None] * np.column_stack([slopes[:-1], -slopes[:-1] - slopes[1:], slopes[1:]])
        left, right = np.pad(at_knots[:-1], ((0, 0), (0, 1))), np.pad(at_knots[1:], ((0, 0), (1, 0)))
        rows = np.stack([(left + right) / 2, (right - left) * math.sqrt(_THIRD - 0.25)], axis=1)
        return np.asarray(rows * np.sqrt(np.diff(t[3:-3]))[:, None, None]).reshape(-1, 4)


@dataclass(frozen=True)
class Spline:
    """A fitted spline. `values` and the band `inverse` of (X'WX + penalty)^-1 end in three spare rows."""

    basis: Basis
    lambda_: float
    values: Floats
    inverse: Floats

    def on(self, firsts: Ints, rows: Floats) -> Floats:
        """Two rows: the heights, and the leverages that a weight of one would have."""
        result = np.empty((2, len(firsts)))
        EVALUATE.expect(10 * len(firsts))(firsts, rows, self.values, self.inverse, result)
        return result

    def at(self, x: Floats, deriv: int = 0) -> Floats:
        if not deriv:
            return np.asarray(self.on(*self.basis.rows(x))[0])
        from scipy.interpolate import BSpline

        scaled = (x - self.basis.low) / self.basis.width
        inside = np.clip(scaled, 0, 1)
        found = BSpline(self.basis.knots, self.values[:-3], 3)(inside, deriv) / self.basis.width**deriv
        return np.where((deriv > 1) & (np.abs(scaled - inside) > 0), 0.0, found)


@dataclass(frozen=True)
class Problem:
    """Weighted means `y` at distinct values, reduced to a banded triangle that serves every lambda."""

    basis: Basis
    firsts: Ints
    rows: Floats
    y: Floats
    weights: Floats

    @cached_property
    def _reduced(self) -> tuple[Floats, float]:
        triangle = np.zeros((self.basis.size, 5))
        rest = REDUCE.expect(40 * len(self.y))(self.firsts, self.rows, self.y, self.weights, triangle)
        return triangle, rest

    @cached_property
    def ratio(self) -> float:
        """What makes `spar` free of scale: the trace of X'WX over the penalty's, without their ends."""
        size = self.basis.size

        def trace(firsts: Ints, rows: Floats) -> float:
            diagonal = np.bincount((firsts[:, None] + np.arange(4)).ravel(), np.square(rows).ravel())
            return float(diagonal[2 : size - 3].sum() or diagonal.sum())

        penalty = trace(np.arange(size - 3).repeat(2), self.basis.penalty)
        return trace(np.arange(size), self._reduced[0][:, :4]) / penalty

    def at_lambda(self, lambda_: float) -> Spline:
        size = self.basis.size
        values, inverse = np.zeros(size + 3), np.zeros((size + 3, 4))
        SOLVE.expect(150 * size)(
            self._reduced[0], self.basis.penalty, math.sqrt(lambda_), np.zeros((size, 5)), values, inverse
        )
        return Spline(self.basis, lambda_, values, inverse)

    def at_spar(self, spar: float) -> Spline:
        return self.at_lambda(self.ratio * 256 ** (3 * spar - 1))

    def squares_and_df(self, spline: Spline) -> tuple[float, float]:
        """The weighted squares of the means about the spline, and the trace of its smoother."""
        triangle, rest = self._reduced
        heights, leverages = spline.on(np.arange(len(triangle)), np.ascontiguousarray(triangle[:, :4]))
        return rest + float(np.square(triangle[:, 4] - heights).sum()), float(leverages.sum())

    def df_at(self, spar: float) -> float:
        return self.squares_and_df(self.at_spar(spar))[1]

    def spar_for(self, df: float, term: str) -> float:
        """The spar at which the smoother's trace is `df`."""
        from scipy.optimize import brentq

        # A trace of 2, or of one for each value, is only a limit. Stepping out stops when it is that near.
        near, gap = 0.5, self.df_at(0.5) - df
        step = math.copysign(0.25, gap)
        while abs(gap) > 1e-6:
            if not _SPAR_LIMITS[0] < near < _SPAR_LIMITS[1]:
                raise InputError(f"{term} cannot reach that 'df': its knots allow {gap + df:.4g}.")
            if (beyond := self.df_at(near + step) - df) * gap < 0:
                return float(brentq(lambda spar: self.df_at(spar) - df, near, near + step, xtol=1e-10))
            near, gap = near + step, beyond
        return near

    def best_spar(self, criterion: Callable[[Spline], float], low: float, high: float | None) -> float:
        """The minimum by Brent's search. With no `high`, it goes past 1.5 unless the fit there is a line."""
        from scipy.optimize import fminbound

        top = 1.5 if high is None else high
        while True:
            spar = float(fminbound(lambda spar: criterion(self.at_spar(spar)), low, top, xtol=1e-6))
            if high is not None or spar < top - 1e-3 or top > _SPAR_LIMITS[1] or self.df_at(spar) < 2.01:
                return spar
            low, top = top - 0.01, top + 1
