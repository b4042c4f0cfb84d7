"""The Gaussian elastic net on a working set of columns."""

from collections import deque
from typing import NamedTuple

import numpy as np

from rlike.arrays import Floats
from rlike.models.elastic_net.solver.descent import PASSES, WARM, Columns, Gram, State, descend, weigh
from rlike.models.elastic_net.solver.predictors import Standardized
from rlike.models.elastic_net.solver.problem import Penalty, Settings
from rlike.numerics.compiled import kernel
from rlike.numerics.threads import parallel_map, single_threaded_blas

# R stops at `thresh` itself. Its sweeps differ from these, so stop later to be at least as near the optimum.
TIGHTER = 0.5
# Past this many columns per row, reading a Gram matrix takes longer than reading the columns.
_WIDEST_GRAM = 4
# From this many multiplications, threads share the new part of a Gram matrix.
_WORK_FOR_THREADS, _PARTS = 200_000_000, 4


class Solution(NamedTuple):
    """The solution at one λ. `coefficients` has a row for each class: the intercept, then the slopes.

    `residual` is weighted, and may lack a multiple of the weights, which centred columns do not see. It is
    None where the solver did not need it; `residuals` then computes it.
    """

    coefficients: Floats
    deviance: float
    residual: Floats | None


def weighted_columns(working: Standardized, weights: Floats, intercept: bool) -> tuple[Columns, Floats]:
    """The stored columns under these weights and their curvatures, centred if there is an intercept."""
    total = float(weights.sum())
    sums, squares = np.empty((2, working.width))
    starts, rows, values = working.compressed
    is_even = len(rows) and weights.min() == weights.max() != 1
    weighted, common = (values, weights.item(0)) if is_even else (np.empty(len(rows)), 1.0)
    residual = np.empty(len(weights))
    columns = Columns(starts, rows, values, weighted, sums, weights, residual, np.array([0.0, total]), common)
    weigh(columns, squares)
    if not intercept:
        return columns._replace(centre=np.zeros(working.width)), squares
    centre = sums / total
    return columns._replace(centre=centre), np.maximum(squares - sums * centre, squares * 1e-12)


def restart(columns: Columns, residual: Floats) -> None:
    columns.residual[:] = residual
    columns.sums[0] = residual.sum()


@kernel
def _extrapolate_residual(
    columns: Columns, last: Floats, before: Floats, reach: float, inverse_shares: Floats
) -> float:
    """Restarts from `last`, carried on by `reach` times its last change. Returns the sum of squares there."""
    total = squares = 0.0
    for i in range(len(last)):
        columns.residual[i] = value = last[i] + reach * (last[i] - before[i])
        total += value
        squares += value * value * inverse_shares[i]
    columns.sums[0] = total
    return squares


class _WarmStart(NamedTuple):
    """A solution, with its gradient by variable (for a Gram matrix) or its residual (for columns)."""

    lam: float
    beta: Floats
    tracked: Floats


class LeastSquares:
    """Solves the Gaussian elastic net on a working set, one λ after another.

    `y` must have mean square one, and mean zero if there is an intercept.
    """

    def __init__(self, y: Floats, shares: Floats, settings: Settings) -> None:
        self.y, self.shares, self.settings = y, shares, settings
        self.inverse_shares = 1 / np.where(shares > 0, shares, np.inf)
        self.null = Solution(np.zeros((1, 1)), 1.0, (y * shares)[None])
        self.state = State.at(np.empty(0), np.empty(0))
        self.previous: deque[_WarmStart] = deque(maxlen=2)
        self.quadratic: Gram | Columns = Gram(np.empty((0, 0)), np.empty(0), np.empty(0))

    @property
    def passes(self) -> int:
        return int(self.state.counts[PASSES])

    def start(self, working: Standardized, penalty: Penalty, solution: Solution) -> None:
        """Resumes from `solution`. The working set has the columns that it had before, and maybe more."""
        self.working, self.penalty, self.deviance = working, penalty, solution.deviance
        added = np.arange(len(self.state.beta), working.width)
        order, slot = np.append(self.state.order, added), np.append(self.state.slot, added)
        residual = self.residuals([solution])
        stored = working.matrix
        if isinstance(stored, np.ndarray) and working.width <= _WIDEST_GRAM * len(self.y):
            assert isinstance(self.quadratic, Gram)
            matrix = self._enlarged(self.quadratic.matrix, stored.T)
            with working.blas_threads():
                self.quadratic = Gram(matrix, working.cross(residual)[0, order], np.empty(working.width))
            curvature = matrix[np.arange(working.width), slot]
        else:
            self.quadratic, curvature = weighted_columns(working, self.shares, self.settings.intercept)
            restart(self.quadratic, residual[0])
        fresh = State.at(solution.coefficients[0, 1:].copy(), curvature)
        self.state = fresh._replace(order=order, slot=slot, counts=self.state.counts)
        self.previous.clear()

    def _enlarged(self, matrix: Floats, columns: Floats) -> Floats:
        """The Gram matrix of all `columns`, reusing the part that is known. It may have room to spare."""
        known, size = len(self.state.beta), len(columns)
        if size > len(matrix):
            roomy = np.empty((max(size, min(2 * size, _WIDEST_GRAM * len(self.y))),) * 2)
            roomy[:known, :known] = matrix[:known, :known]
            matrix = roomy
        added = columns[known:] * self.shares

        def fill(span: slice) -> None:
            np.matmul(columns[span], added.T, out=matrix[span, known:size])

        if added.size * size < _WORK_FOR_THREADS:
            with single_threaded_blas():
                fill(slice(size))
        else:
            parallel_map(fill, [slice(size * k // _PARTS, size * (k + 1) // _PARTS) for k in range(_PARTS)])
        matrix[known:size, :known] = matrix[self.state.order, known:size].T
        return matrix

    def solve(self, lam: float) -> Solution | None:
        quadratic, state = self.quadratic, self.state
        self._extrapolate(lam)
        if isinstance(quadratic, Columns):
            # The extrapolation has moved the active slopes, so a full sweep is what has work to do.
            state.counts[WARM] = 0
        gain = descend(
            quadratic, self.penalty, state, lam, self.settings.thresh * TIGHTER, self.settings.maxit
        )
        if gain is None:
            return None
        self.deviance -= gain
        coefficients = np.concatenate([[0.0], state.beta])[None]
        if isinstance(quadratic, Gram):
            self.previous.append(_WarmStart(lam, coefficients[0, 1:], quadratic.gradient[state.slot]))
            return Solution(coefficients, self.deviance, None)
        residual = quadratic.residual.copy()
        self.previous.append(_WarmStart(lam, coefficients[0, 1:], residual))
        return Solution(coefficients, self.deviance, residual[None])

    def _extrapolate(self, lam: float) -> None:
        """Extrapolates a warm start from the last two solutions, since a lasso path is piecewise linear."""
        if len(self.previous) < 2:
            return
        before, last = self.previous
        if not 0 < last.lam - lam <= before.lam - last.lam:
            return
        reach = (last.lam - lam) / (before.lam - last.lam)
        step = reach * (last.beta - before.beta)
        self.state.beta[:] += step
        if isinstance(self.quadratic, Gram):
            change = reach * (last.tracked - before.tracked)
            self.quadratic.gradient[:] += change[self.state.order]
            self.deviance -= float(step @ (2 * last.tracked + change))
        else:
            self.deviance = _extrapolate_residual(
                self.quadratic, last.tracked, before.tracked, reach, self.inverse_shares
            )
            if self.settings.intercept:
                self.deviance -= self.quadratic.sums.item(0) ** 2

    def residuals(self, solutions: list[Solution]) -> Floats:
        known = [solution.residual for solution in solutions if solution.residual is not None]
        if len(known) == len(solutions):
            return np.concatenate(known)
        slopes = np.array([solution.coefficients[0, 1:] for solution in solutions])
        with self.working.blas_threads():
            return (self.y - self.working.times(slopes)) * self.shares
