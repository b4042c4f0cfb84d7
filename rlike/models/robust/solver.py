"""M estimation by iteratively reweighted least squares: Huber (1981), Robust Statistics, chapter 7."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from rlike.arrays import Floats
from rlike.design.model_data import AnyData
from rlike.models.generalized.passes import CentredCoefs
from rlike.models.robust.psi import Psi
from rlike.numerics.blocks import Rows
from rlike.numerics.least_squares import ROUNDING, LeastSquares, solve
from rlike.numerics.threads import by_element, parallel_map

NORMAL_MAD = 0.6745
_ACCURACY = 1e-8
# On this many cells, steps that have come this near go on without a new triangle.
_TALL_CELLS, _NEAR = 100_000, 0.05


@dataclass(frozen=True)
class Estimator:
    """The choices of `rlm`. `k2` is None for the MAD, and `acc` is None for full convergence."""

    psi: Psi
    k2: float | None
    counts_cases: bool
    maxit: int
    acc: float | None
    start: str | Floats
    is_mm: bool


@dataclass(frozen=True)
class MEstimate:
    """`changes` has the relative change in the residuals at each step."""

    coefs: CentredCoefs
    scale: float
    changes: tuple[float, ...]
    converged: bool


@dataclass(frozen=True)
class Problem:
    """An estimator with its rows, and their least-squares fit."""

    estimator: Estimator
    data: AnyData
    least_squares: LeastSquares

    @cached_property
    def counts(self) -> Floats | None:
        """How many cases each row stands for; None for one each."""
        weights = self.data.weights
        if weights is None or self.estimator.counts_cases:
            return weights
        return None if weights.all() else np.sign(weights)

    @cached_property
    def count(self) -> float:
        return self.data.n if self.counts is None else float(self.counts.sum())

    @cached_property
    def _roots(self) -> Floats | None:
        return (
            None if self.data.weights is None or self.estimator.counts_cases else np.sqrt(self.data.weights)
        )

    @cached_property
    def response(self) -> Floats:
        return self.data.y_less_offset()

    @cached_property
    def _rounding(self) -> float:
        """The size below which a residual is rounding error."""
        sample = np.abs(self.standardized(self.response)[:: self.data.n // 1000 + 1])
        return ROUNDING * float(np.quantile(sample, 0.75))

    def residuals(self, coefs: CentredCoefs) -> Floats:
        values = self.data.predictors.map(coefs.at)
        return np.subtract(self.response, values, out=values)

    def standardized(self, residuals: Floats) -> Floats:
        """On the scale where all rows have one variance."""
        return residuals if self._roots is None else residuals * self._roots

    def total(self, values: Floats) -> float:
        return float(values.sum() if self.counts is None else values @ self.counts)

    def mad(self, residuals: Floats) -> float:
        """The median absolute residual, scaled to estimate a normal standard deviation."""
        sizes = np.abs(self.standardized(residuals))
        if self.counts is None:
            sizes.partition(half := len(sizes) // 2)
            return (
                float(sizes[half] if len(sizes) % 2 else (sizes[half] + sizes[:half].max()) / 2) / NORMAL_MAD
            )
        order = np.argsort(sizes)
        reached = np.cumsum(self.counts[order])
        ends = np.searchsorted(reached, reached[-1] / 2 * np.array([1 - 1e-12, 1 + 1e-12]))
        return float(sizes[order[ends]].mean()) / NORMAL_MAD

    def next_scale(self, residuals: Floats, scale: float) -> float:
        """The MAD, or a step toward Huber's proposal 2. An MM estimate keeps its scale."""
        if self.estimator.is_mm:
            return scale
        if (k := self.estimator.k2) is None:
            return self.mad(residuals)
        inside = 2 * special.ndtr(k) - 1
        expected = inside + k * k * (1 - inside) - 2 * k * math.exp(-k * k / 2) / math.sqrt(2 * math.pi)
        squares = np.minimum(np.abs(self.standardized(residuals)), k * scale) ** 2
        return math.sqrt(self.total(squares) / ((self.count - self.least_squares.rank) * expected))

    def psi(self, residuals: Floats, scale: float, deriv: int = 0) -> Floats:
        """Each row's robustness weight, or its slope of psi. At a scale of zero, exact rows alone count."""
        if not scale:
            return np.asarray(np.abs(self.standardized(residuals)) <= 100 * self._rounding, dtype=float)
        return by_element(lambda part: self.estimator.psi(part / scale, deriv), self.standardized(residuals))

    def weighted(self, values: Floats) -> Floats:
        return values if self.data.weights is None else values * self.data.weights

    def regression(self, residuals: Floats, weights: Floats) -> LeastSquares:
        """Of the residuals, so that it gives a step, with an error in proportion to the step."""
        x = self.data.predictors.rows()

        def fill(out: Floats, span: slice) -> Floats:
            x.fill(out[:, :-1], span)
            out[:, -1] = residuals[span]
            return weights[span]

        return solve(self.data.triangle_of(Rows(x.count, x.width + 1, fill, x.order)), self.data.intercept)

    def fit(self, coefs: CentredCoefs, scale: float | None = None) -> MEstimate:
        """Iterates from `coefs`. Tall data near the solution takes `_Accelerated` steps while they gain."""
        residuals, acc = self.residuals(coefs), self.estimator.acc
        if scale is None:
            scale = 0.0 if self.estimator.k2 is None else self.mad(residuals)
        changes: list[float] = []
        may_accelerate, fast = acc is None and self.data.n * self.least_squares.rank > _TALL_CELLS, None
        moved = math.inf
        for _ in range(self.estimator.maxit):
            scale, before = self.next_scale(residuals, scale), scale
            if scale <= self._rounding:
                return MEstimate(coefs, 0.0, tuple(changes), True)
            weights = self.weighted(self.psi(residuals, scale))
            if not weights.any():
                break
            if fast:
                coefs = coefs.plus(fast.step(residuals * weights), 1)
            else:
                regression = self.regression(residuals, weights)
                coefs = coefs.plus(CentredCoefs.of(regression), 1)
            previous, residuals = residuals, self.residuals(coefs)
            size = float(np.linalg.norm(self.standardized(previous)))
            previous -= residuals
            distance, moved_before = float(np.linalg.norm(self.standardized(previous))), moved
            changes.append(distance / size)
            # R compares a step with the residuals, so that one gross outlier ends the iterations at once.
            moved = distance / math.sqrt(self.data.n) + abs(scale - before) * (self.estimator.k2 is not None)
            if moved <= _ACCURACY * scale + self._rounding if acc is None else changes[-1] <= acc:
                return MEstimate(coefs, scale, tuple(changes), True)
            if fast and moved > moved_before:
                may_accelerate, fast = False, None
            elif may_accelerate and not fast and moved < _NEAR * scale:
                fast = _Accelerated(self.data, regression)
        return MEstimate(coefs, scale, tuple(changes), False)


class _Accelerated:
    """Reweighted steps that keep one triangle, mixed as in Anderson (1965), J. ACM 12, 547-560.

    It works in the triangle's whitened coordinates, where the plain step is the gradient.
    """

    def __init__(self, data: AnyData, metric: LeastSquares) -> None:
        self.rows, self.metric = data.predictors.rows(), metric
        first = np.append(CentredCoefs.of(metric).level * metric.triangle.weight**0.5, metric.effects[:, 0])
        self.gradients, self.steps = [first], [first]

    def step(self, weighted_residuals: Floats) -> CentredCoefs:
        metric, root = self.metric, self.metric.triangle.weight**-0.5

        def within(segment: slice) -> Floats:
            blocks = self.rows.blocks(within=segment)
            return np.asarray(sum(weighted_residuals[span] @ metric.centre(x) for span, x, _ in blocks))

        sums = np.sum(parallel_map(within, self.rows.segments()), axis=0)
        gradient = np.append(
            weighted_residuals.sum() * root * metric.intercept, sums[metric.kept] @ metric.inverse
        )
        self.gradients.append(gradient)
        memory = min(len(gradient), 4)
        differences, steps = np.diff(self.gradients, axis=0)[-memory:], np.array(self.steps[-memory:])
        step = gradient - np.linalg.lstsq(differences.T, gradient)[0] @ (steps + differences)
        self.steps.append(step)
        slopes = np.zeros(len(sums))
        slopes[metric.kept] = metric.inverse @ step[1:]
        return CentredCoefs(step[0] * root, slopes, CentredCoefs.of(metric).centre)
