"""Nonlinear least squares within bounds.

Gauss-Newton with step halving comes first, so that a start that serves R leads to R's solution. If that fails
come Levenberg-Marquardt (More 1978), then variable projection (Golub and Pereyra 1973), then rescaled starts.
Convergence is judged by the relative offset of Bates and Watts (1981).
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rlike.arrays import Bools, Floats
from rlike.models.nonlinear.curve import ALL, Curve
from rlike.numerics.triangle import triangularize

_BLOCK = 8192
_EPSILON = float(np.finfo(float).eps)
_MOST_STEPS = 1000
_MOST_HALVED_STEPS = 100
_SINGULAR = 1e-9


class Point(NamedTuple):
    """The model made linear at `theta`: the triangle of the weighted gradient, and Q' times the residuals."""

    theta: Floats
    rss: float
    triangle: Floats
    effects: Floats

    @property
    def sizes(self) -> Floats:
        """The length of each column of the gradient, or one where that is zero."""
        sizes = np.hypot.reduce(self.triangle, axis=0)
        return np.where(sizes > 0, sizes, 1.0)

    def redundant(self, is_free: Bools) -> int | None:
        """The first free parameter whose gradient follows from those of the earlier ones."""
        diagonal = np.abs(np.linalg.qr((self.triangle / self.sizes)[:, is_free]).R.diagonal())
        return next(iter(np.flatnonzero(is_free)[diagonal < _SINGULAR].tolist()), None)


class Solution(NamedTuple):
    point: Point
    offset: float
    converged: bool
    path: tuple[tuple[float, float, Floats], ...]
    """The sum of squares, the relative offset and the parameters at each iteration."""


@dataclass(frozen=True)
class Problem:
    """`roots` are the square roots of the weights. `rows` may pick a sample."""

    curve: Curve
    y: Floats
    roots: Floats | None
    lower: Floats
    upper: Floats
    rows: slice = field(default_factory=lambda: ALL)

    @cached_property
    def _noise(self) -> float:
        """The length of the rounding error in the residuals."""
        y = self.y[self.rows] if self.roots is None else self.y[self.rows] * self.roots[self.rows]
        return _EPSILON * math.sqrt(np.einsum("i,i", y, y))

    @property
    def _is_tall(self) -> bool:
        return self.rows == ALL and len(self.y) > 2 * _BLOCK and self.curve.is_row_wise

    def at(self, theta: Floats) -> Point | None:
        """None where the model or its gradient is not finite."""
        with np.errstate(all="ignore"):
            if self._is_tall and (point := self._by_products(theta)):
                return point
            values, gradient = self.curve.gradient(theta, self.rows)
            block = np.vstack([gradient, self.y[self.rows] - values])
            if self.roots is not None:
                block = np.where(self.roots[self.rows] > 0, block * self.roots[self.rows], 0.0)
            if not np.isfinite(np.einsum("ij,ij", block, block)):
                return None
        rss = float(block[-1] @ block[-1])
        whole = triangularize(block.T)[: len(theta)]
        return Point(theta, rss, whole[:, :-1], whole[:, -1])

    def _by_products(self, theta: Floats) -> Point | None:
        """From cross-products of blocks that stay in the cache; None unless they are well conditioned."""
        size = len(theta)
        products, buffer = np.zeros((size + 1, size + 1)), np.empty((size + 1, _BLOCK))
        for start in range(0, len(self.y), _BLOCK):
            rows, block = slice(start, start + _BLOCK), buffer[:, : len(self.y) - start]
            values, slopes = self.curve.at(theta, rows)
            for at, slope in slopes.items():
                block[at] = slope
            np.subtract(self.y[rows], values, out=block[size])
            if self.roots is not None:
                block *= self.roots[rows]
            for at in range(size + 1):
                products[at, at:] += np.vecdot(block[at:], block[at])
        information = products[:size, :size] + np.triu(products[:size, :size], 1).T
        sizes = np.sqrt(information.diagonal())
        if not (np.isfinite(products).all() and sizes.all()):
            return None
        if np.linalg.eigvalsh(information / np.outer(sizes, sizes))[0] < 1e-6:
            return None
        lower = np.asarray(np.linalg.cholesky(information), float)
        return Point(
            theta, float(products[size, size]), lower.T, np.linalg.solve(lower, products[:size, size])
        )

    @property
    def is_free(self) -> Bools:
        return self.lower < self.upper

    def _step(self, point: Point, damping: Floats | None = None, among: Bools | None = None) -> Floats:
        """The least-squares step within the bounds. `damping` penalizes each parameter's move."""
        is_free = self.is_free if among is None else self.is_free & among
        step, sizes = np.zeros(len(is_free)), point.sizes[is_free]
        x, y = point.triangle[:, is_free] / sizes, point.effects
        if damping is not None:
            lengths = np.hypot(sizes, damping[is_free])
            x = np.vstack([x * (sizes / lengths), np.diag(damping[is_free] / lengths)])
            y, sizes = np.concatenate([y, np.zeros(len(sizes))]), lengths
        with np.errstate(over="ignore", invalid="ignore"):
            low, high = ((end - point.theta)[is_free] * sizes for end in (self.lower, self.upper))
            found = np.linalg.lstsq(x, y, 1e-14)[0]
            if ((found < low) | (found > high)).any() and (low < high).all():
                from scipy.optimize import lsq_linear

                unit = float(np.linalg.norm(y))
                found = unit * lsq_linear(x, y / unit, (low / unit, high / unit), "bvls", tol=1e-14).x
            step[is_free] = found / sizes
        return step

    def _moved(self, point: Point, step: Floats) -> Floats:
        return np.asarray(np.clip(point.theta + step, self.lower, self.upper))

    def projected(self, point: Point | None) -> Point | None:
        """With the best values of the linear parameters, given the others."""
        if point is None or not self.curve.model.linear:
            return point
        return self.at(self._moved(point, self._step(point, among=self._is_linear))) or point

    def profiled(self, theta: Floats) -> tuple[float, Floats]:
        """The sum of squares and the parameters that `projected` would reach, for half of its work."""
        if (point := self.at(theta)) is None:
            return math.inf, theta
        step = self._step(point, among=self._is_linear)
        change = point.triangle @ step
        return point.rss - float(change @ (2 * point.effects - change)), self._moved(point, step)

    @cached_property
    def _is_linear(self) -> Bools:
        return np.isin(np.arange(len(self.lower)), self.curve.model.linear)

    def descend(self, point: Point, method: str) -> Solution:
        """Iterates by "halving", "damping" or "projection"."""
        # With many rows the steps shrink so fast that the last one needs no check.
        tolerance = 1e-6 if self._is_tall else 1e-10
        path, scales, damping = [], point.sizes, 1e-3
        while True:
            step = self._step(point)
            gain = self._gain(point, step)
            # A step within rounding error is none, even where exact data leave no residuals to compare.
            offset = gain / math.sqrt(max(point.rss - gain**2, 1e-300)) if gain > self._noise else 0.0
            path.append((point.rss, offset, point.theta))
            if offset <= tolerance and self._is_tall:
                point = point._replace(theta=self._moved(point, step), rss=max(point.rss - gain**2, 0))
            if offset <= tolerance:
                return Solution(point, offset, True, tuple(path))
            better = None
            if len(path) > (_MOST_HALVED_STEPS if method == "halving" else _MOST_STEPS):
                pass
            elif method == "halving" or offset < 1e-5:
                trials = (self.at(self._moved(point, step / 2**halvings)) for halvings in range(11))
                better = next((one for one in trials if self._improves(one, point, gain)), None)
            else:
                scales = np.maximum(scales, point.sizes)
                weights = scales * ~self._is_linear if method == "projection" else scales
                while better is None and damping < 1e16:
                    trial = self.at(self._moved(point, self._step(point, math.sqrt(damping) * weights)))
                    trial = self.projected(trial) if method == "projection" else trial
                    better = trial if self._improves(trial, point, gain) else None
                    damping = max(damping / 5, 1e-30) if better else damping * 4
            if better is None:
                noise = max(self._noise, _EPSILON * float(np.linalg.norm(point.sizes * point.theta)))
                return Solution(point, offset, offset < 1e-6 or gain <= 100 * noise, tuple(path))
            point = better

    @staticmethod
    def _gain(point: Point, step: Floats) -> float:
        """How far a step moves the fitted values."""
        with np.errstate(over="ignore", invalid="ignore"):
            return float(np.linalg.norm(point.triangle @ step))

    def _improves(self, trial: Point | None, point: Point, gain: float) -> bool:
        if trial is None:
            return False
        rounding = 8 * (self._noise * math.sqrt(point.rss) + _EPSILON * point.rss)
        if abs(trial.rss - point.rss) > rounding:
            return trial.rss < point.rss
        # The sum of squares is flat to rounding well before the parameters have all their digits.
        return self._gain(trial, self._step(trial)) < 0.99 * gain

    def is_solved(self, solution: Solution) -> bool:
        return solution.converged and solution.point.redundant(self.is_free) is None

    def solve(self, start: Floats) -> Solution | None:
        """The best solution found, or None if the model is not finite at any start."""
        if self._is_tall:
            # An odd stride is less likely to fall in step with a pattern in the rows.
            sample = replace(self, rows=slice(None, None, len(self.y) // 2048 | 1))
            rough = sample.solve(start)
            if rough and sample.is_solved(rough) and (point := self.at(rough.point.theta)):
                found = self.descend(point, "halving")
                if self.is_solved(found):
                    return found
        tried: list[Solution] = []
        for solutions in self._attempts(start):
            tried += solutions
            if best := self._best(tried):
                return best
        return min(tried, key=lambda one: one.point.rss, default=None)

    def _best(self, tried: list[Solution]) -> Solution | None:
        """The first proper solution that no attempt has beaten."""
        least = min((one.point.rss for one in tried), default=0) * (1 + 1e-7) + (1e3 * self._noise) ** 2
        return next((one for one in tried if one.point.rss <= least and self.is_solved(one)), None)

    def _attempts(self, start: Floats) -> Iterator[list[Solution]]:
        if point := self.at(start):
            yield [self.descend(point, "halving")]
            yield [self.descend(point, "damping"), self.descend(self.projected(point) or point, "projection")]
        points = [point for theta in self._other_starts(start) if (point := self.projected(self.at(theta)))]
        points.sort(key=lambda point: point.rss)
        yield [self.descend(point, "projection") for point in points[:4]]

    def _other_starts(self, start: Floats) -> Iterator[Floats]:
        """The start with one nonlinear parameter, or all of them, in other units or of the other sign."""
        base, is_curved = np.where(start == 0, 1.0, start), ~self._is_linear
        choices = [is_curved, *np.diag(is_curved)[is_curved]] if is_curved.sum() > 1 else [is_curved]
        powers = (0, -1, 1, -2, 2, -3, 3, -4, 4, -6, 6) if is_curved.any() else ()
        for chosen, power, sign in itertools.product(choices, powers, (1, -1)):
            yield np.clip(np.where(chosen, base * sign * 10.0**power, base), self.lower, self.upper)

    def profile_limit(self, best: Point, at: int, reach: float, error: float, variance: float) -> float:
        """Where the profile t statistic of one parameter equals `reach`, or its bound if that comes first.

        It is NaN if the profile levels off short of that.
        """
        from scipy.optimize import brentq

        is_held, known = np.arange(len(best.theta)) == at, {float(best.theta[at]): (best.theta, -abs(reach))}

        def excess(value: float) -> float:
            if value not in known:
                lower, upper = (np.where(is_held, value, end) for end in (self.lower, self.upper))
                held = replace(self, lower=lower, upper=upper)
                nearest = known[min(known, key=lambda other: abs(other - value))][0]
                if (point := held.at(np.where(is_held, value, nearest))) is None:
                    return math.nan
                found = held.descend(point, "halving")
                point = (found if found.converged else held.descend(found.point, "damping")).point
                known[value] = point.theta, math.sqrt(max(point.rss - best.rss, 0) / variance) - abs(reach)
            return known[value][1]

        inner, step = float(best.theta[at]), reach * error / 2
        for _ in range(30 if error > 0 else 0):
            outer = float(np.clip(inner + step, self.lower[at], self.upper[at]))
            if outer == inner:
                return inner
            if (found := excess(outer)) >= 0:
                return float(brentq(excess, inner, outer, xtol=1e-8 * error))
            inner, step = (inner, step / 4) if math.isnan(found) else (outer, step * 1.5)
        return math.nan if error > 0 else inner
