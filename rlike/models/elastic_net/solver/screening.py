"""Paths on X itself: solve on a working set of columns, then prove that no other column belongs.

The idea is that of the strong rules (Tibshirani and others 2012). Reading a wide X is what takes the
time, so one matrix product checks the optimality conditions for a whole batch of penalties.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rlike.arrays import Floats
from rlike.models.elastic_net.solver.descent import path_is_finished
from rlike.models.elastic_net.solver.least_squares import LeastSquares, Solution
from rlike.models.elastic_net.solver.likelihoods import Likelihood, Poisson
from rlike.models.elastic_net.solver.newton import Newton, suits_hessian
from rlike.models.elastic_net.solver.optimality import KktCheck
from rlike.models.elastic_net.solver.pooling import pooled_by_level
from rlike.models.elastic_net.solver.predictors import Matrix, column_moments
from rlike.models.elastic_net.solver.problem import HUGE_LAMBDA, Path, Settings, StopReason, response_scale
from rlike.models.elastic_net.solver.working_set import WorkingSet

# A batch has at most this many penalties, and its last is at least this share of the one before its first.
_LONGEST_BATCH, _BATCH_LAMBDA_RATIO = 8, 0.55


def gaussian_path(
    matrix: Matrix, y: Floats, weights: Floats, settings: Settings, advance: Callable[[float], None]
) -> Path:
    if not isinstance(matrix, np.ndarray):
        matrix, y, weights = pooled_by_level(matrix, y, weights)
    weight = float(weights.sum())
    shares = weights / weight
    response = column_moments(y[:, None], shares)
    mean = (response.shift + response.means).item()
    scale = response_scale(mean, response.sds.item(), settings.intercept)
    centre = mean if settings.intercept else 0.0
    working_set = WorkingSet(matrix, shares, settings, scale)
    path = _PathFollower(working_set, LeastSquares((y - centre) / scale, shares, settings), settings).follow(
        advance
    )
    return replace(path, intercepts=path.intercepts + centre, null_deviance=weight * scale * scale)


def likelihood_path(
    matrix: Matrix, likelihood: Likelihood, settings: Settings, advance: Callable[[float], None]
) -> Path:
    """The path of a binomial, Poisson or multinomial model. Its null deviance is per unit of weight."""
    stopping = settings.stopping._replace(relative=False)
    if isinstance(likelihood, Poisson):
        stopping = stopping._replace(relative=True, lag=4, fdev=10 * stopping.fdev)
    working_set = WorkingSet(matrix, likelihood.shares, settings, 1.0)
    with working_set.predictors.blas_threads():
        solver = Newton(likelihood, working_set.columns, settings)
    if suits_hessian(working_set.predictors, len(likelihood.y)):
        working_set.admit_all()
        solver.allow_single_precision(working_set)
    path = _PathFollower(working_set, solver, replace(settings, stopping=stopping)).follow(advance)
    if len(likelihood.y) == 1:
        return path
    # Adding one number to every class changes nothing, so as in R unpenalized coefficients sum to zero, or as
    # nearly as their limits allow.
    factor, lower, upper, _ = settings.penalty.of(path.columns)
    slopes = path.slopes
    shifts = slopes.mean(axis=1).clip(slopes.max(axis=1) - upper, slopes.min(axis=1) - lower) * (factor == 0)
    intercepts = path.intercepts - path.intercepts.mean(axis=1, keepdims=True)
    return replace(path, intercepts=intercepts, slopes=(slopes - shifts[:, None]).clip(lower, upper))


class _PathFollower:
    """Follows a path down its penalties, growing the working set until the KKT conditions hold."""

    def __init__(self, working_set: WorkingSet, solver: LeastSquares | Newton, settings: Settings) -> None:
        self.set, self.solver, self.settings = working_set, solver, settings
        # These deviances are too rough to show that a flat stretch is not a fall.
        self.stopping = settings.stopping._replace(fdev=settings.stopping.fdev or -np.inf)
        self.latest = solver.null
        self.started_with = -1
        self.solutions: list[Solution] = []
        self.ever_active = np.zeros(working_set.predictors.width, bool)
        self.stop_reason: StopReason | None = None

    def follow(self, advance: Callable[[float], None]) -> Path:
        settings, working_set = self.settings, self.set
        penalty, usable = working_set.penalty, working_set.usable
        working_set.admit_unthresholded()
        unpenalized = self._solve([HUGE_LAMBDA])
        self.latest = unpenalized[0] if unpenalized else self.latest
        # Where a ridge sequence starts is a convention, and R's looks at the null model.
        first = self.latest if penalty.alpha else self.solver.null
        residual = self.solver.residuals([first])
        with working_set.predictors.blas_threads():
            self.gradient = working_set.predictors.cross(residual)
        if not working_set.is_complete:
            self.check = KktCheck(working_set)
            self.check.start(residual, self.gradient)
        lambdas = settings.sequence(self.gradient[:, usable], penalty.factor[usable])
        # `gradient` belongs to the penalty `level`, and `trend` is how it moves as that falls.
        self.level, self.trend = lambdas[0], np.zeros_like(self.gradient)
        if settings.user_lambdas is not None:
            lambdas = settings.user_lambdas / working_set.unit
        self.explained = np.empty(len(lambdas))
        if settings.user_lambdas is None:
            self._accept(unpenalized, 1)
        if self.stop_reason is None and working_set.is_complete and isinstance(self.solver, Newton):
            advance(self._run_ahead(self.solver, lambdas) / len(lambdas))
        while self.stop_reason is None and (done := len(self.solutions)) < len(lambdas):
            if working_set.is_complete:
                self._accept(self._solve([lambdas.item(done)]), 1)
            else:
                self._solve_and_check(lambdas[done : done + _LONGEST_BATCH])
            advance((len(self.solutions) - done) / len(lambdas))
        return self._path(
            lambdas * working_set.unit if settings.user_lambdas is None else settings.user_lambdas
        )

    def _run_ahead(self, solver: Newton, lambdas: Floats) -> int:
        """Accepts the solutions that the solver can find without a pause, and returns their number."""
        if not solver.is_small or self.stopping.pmax < len(self.set.usable):
            return 0
        found, is_finished = solver.run_ahead(lambdas, len(self.solutions), self.stopping, self.explained)
        self.solutions += [Solution(coefficients, np.nan, None) for coefficients in found]
        self.ever_active[: found.shape[2] - 1] |= found[:, 0, 1:].any(axis=0)
        self.latest, self.started_with = self.solutions[-1] if len(found) else self.latest, -1
        self.stop_reason = StopReason.COMPLETE if is_finished else None
        return len(found)

    def _solve_and_check(self, batch: Floats) -> None:
        working_set = self.set
        batch = batch[: max(1, np.count_nonzero(batch >= _BATCH_LAMBDA_RATIO * self.level))]
        expected = self.gradient + self.trend * max(self.level - batch[-1], 0.0)
        working_set.admit_violators(working_set.kkt_ratios(expected[None], batch[-1:])[0])
        solutions = self._solve(batch.tolist())
        if not solutions:
            return self._accept(solutions, 1)
        residuals = self.solver.residuals(solutions).reshape(len(solutions), len(self.gradient), -1)
        with working_set.predictors.blas_threads():
            gradient, kkt_ratios, unproven = self.check.ratios(residuals, batch[: len(solutions)])
        if (reached := batch[len(solutions) - 1]) < self.level:
            self.trend = (gradient - self.gradient) / (self.level - reached)
        self.level, self.gradient = reached, gradient
        if not unproven.any():
            return self._accept(solutions, len(batch))
        self._accept(solutions[: unproven.argmax()], 0)
        return working_set.admit_violators(kkt_ratios)

    def _solve(self, lambdas: list[float]) -> list[Solution]:
        """Solutions on the working set, as far as they converge."""
        width = self.set.columns.width
        if self.started_with != width:
            known = self.latest.coefficients
            coefficients = np.zeros((len(known), 1 + width))
            coefficients[:, : known.shape[1]] = known
            start = self.latest._replace(coefficients=coefficients)
            self.solver.start(self.set.columns, self.set.penalty_on_columns(), start)
            self.started_with = width
        solutions: list[Solution] = []
        for lam in lambdas:
            if (solution := self.solver.solve(lam)) is None:
                break
            solutions.append(solution)
        return solutions

    def _accept(self, solutions: list[Solution], expected: int) -> None:
        stopping = self.stopping
        for solution in solutions:
            active = (solution.coefficients[:, 1:] != 0).any(axis=0)
            self.ever_active[: len(active)] |= active
            if np.count_nonzero(self.ever_active) > stopping.pmax:
                self.stop_reason = StopReason.PAST_PMAX
                return
            step, self.latest = len(self.solutions), solution
            self.solutions.append(solution._replace(residual=None))
            self.explained[step] = 1 - solution.deviance / self.solver.null.deviance
            if path_is_finished(stopping, self.explained, step, int(np.count_nonzero(active))):
                self.stop_reason = StopReason.COMPLETE
                return
        if len(solutions) < expected:
            self.stop_reason = StopReason.PAST_MAXIT

    def _path(self, lambdas: Floats) -> Path:
        working_set, count = self.set, len(self.solutions)
        stacked = np.zeros((count, len(self.latest.coefficients), 1 + working_set.columns.width))
        for step, solution in enumerate(self.solutions):
            stacked[step, :, : solution.coefficients.shape[1]] = solution.coefficients
        columns, slopes = working_set.unstandardized(stacked[:, :, 1:], self.ever_active.nonzero()[0])
        return Path(
            lambdas[:count],
            stacked[:, :, 0] * working_set.unit - slopes @ working_set.means[columns],
            slopes,
            columns,
            self.explained[:count],
            self.solver.null.deviance,
            self.solver.passes,
            self.stop_reason or StopReason.COMPLETE,
        )
