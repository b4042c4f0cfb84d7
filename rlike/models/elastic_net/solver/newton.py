"""Penalized likelihood on a working set, by descent on one quadratic approximation after another.

This is the outer loop of Friedman, Hastie and Tibshirani (2010, sections 3 and 4) with step halving. On
tall data the quadratic is a Hessian kept current by BFGS updates (Lee, Sun and Saunders 2014), so
that most steps read X only for the gradient.
"""

from collections import deque
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rlike.arrays import Bools, Floats, Ints
from rlike.blas import single_threaded_blas
from rlike.errors import InputError
from rlike.models.elastic_net.solver.descent import (
    ACTIVE,
    PASSES,
    Columns,
    Gram,
    State,
    descend,
    leap,
    passes_to_stall,
)
from rlike.models.elastic_net.solver.least_squares import TIGHTER, Solution, restart, weighted_columns
from rlike.models.elastic_net.solver.likelihoods import LEAST_VARIANCE, Binomial, Likelihood, Poisson
from rlike.models.elastic_net.solver.newton_kernels import (
    HESSIAN_TIGHTER,
    STALE_DEVIANCE,
    STALE_STEPS,
    largest_change,
    penalty_at,
    secant_update,
)
from rlike.models.elastic_net.solver.predictors import Standardized
from rlike.models.elastic_net.solver.problem import Penalty, Settings, Stopping
from rlike.models.elastic_net.solver.small_path import (
    OFFSET,
    SHARES,
    WEIGHTED_Y,
    SmallProblem,
    follow_small_path,
)
from rlike.models.elastic_net.solver.working_set import SINGLE_RANGE, WorkingSet

_MOST_HALVINGS = 50
_ROUNDING, _NO_DEVIANCE = 1e-11, 1e-14
# A column whose cosine with the constant is above this is nearly parallel to any other such.
_NEARLY_CONSTANT = 0.99
# Once a column's gradient is past the second share of its threshold, a class takes up all past the first.
_ADMISSION_RATIO, _SURE_ADMISSION_RATIO = 0.9, 0.97
# Up to this many cells, and for this many Newton steps, a path is followed in one kernel.
_SMALL_CELLS, _SMALL_STEPS = 50_000, 1000
_SMALL_HESSIAN, _LARGEST_HESSIAN = 120, 1000
# Single precision pays once X has left the nearest caches, and its error must be far below the threshold.
_SINGLE_CELLS, _SINGLE_THRESH = 250_000, 1e-9


class Iterate(NamedTuple):
    """The coefficients at one Newton step, a row for each class, with the fit that they give."""

    coefficients: Floats
    eta: Floats
    deviance: float
    means: Floats
    residual: Floats


class Proposal(NamedTuple):
    """The minimum of an approximation, the deviance that it expects there, and the largest weighted move."""

    coefficients: Floats
    deviance: float
    change: float
    eta: Floats | None = None
    """The linear predictor there, if it is known."""


def suits_hessian(predictors: Standardized, classes: int) -> bool:
    """Whether the problem is small or tall enough for a full Hessian to pay."""
    size, rows = classes * (predictors.width + 1), predictors.matrix.shape[0]
    tall = predictors.is_dense and size <= min(_LARGEST_HESSIAN, rows)
    return tall or size <= _SMALL_HESSIAN


class Newton:
    """Solves a penalized likelihood on a working set by proximal Newton steps, one λ after another."""

    def __init__(self, likelihood: Likelihood, no_columns: Standardized, settings: Settings) -> None:
        self.likelihood, self.settings, self.passes = likelihood, settings, 0
        self.working = no_columns
        self.single: Standardized | None = None
        self.null = self._null_model()
        self.thresh = settings.thresh * self.null.deviance / 2
        if self.null.deviance < _NO_DEVIANCE * (1 + abs(likelihood.saturated)):
            raise InputError("The response y is constant, so there is nothing to fit.")

    def _null_model(self) -> Solution:
        likelihood, none = self.likelihood, np.empty(0, np.intp)
        intercepts = np.zeros((len(likelihood.y), 1))
        if self.settings.intercept:
            intercepts = likelihood.initial_intercepts()
        if likelihood.offset is not None and self.settings.intercept:
            settings, self.settings, self.thresh = self.settings, replace(self.settings, maxit=1000), 1e-20
            self.start(self.working, settings.penalty.of(none), Solution(intercepts, 0.0, None))
            if (solution := self.solve(0.0)) is None:
                raise InputError("The intercept does not converge. Is the 'offset' on the scale of the link?")
            intercepts = solution.coefficients
            self.settings, self.passes = settings, 0
        point = self.evaluate(intercepts)
        return Solution(intercepts, point.deviance, point.residual)

    def allow_single_precision(self, working_set: WorkingSet) -> None:
        """Halves the passes over an X of middling size, which wait on memory and have one thread.

        The copy gives gradients, and changes in the linear predictor, whose errors shrink with the steps.
        """
        settings, columns = self.settings, working_set.columns
        pays = columns.matrix.size > _SINGLE_CELLS and not columns.suits_threads
        is_safe = (
            settings.intercept and settings.thresh >= _SINGLE_THRESH and self.null.deviance < SINGLE_RANGE
        )
        if pays and is_safe and working_set.fits_single_precision():
            self.single = columns.in_single_precision()

    def start(self, working: Standardized, penalty: Penalty, solution: Solution) -> None:
        self.working, self.penalty = working, penalty
        self.previous: deque[tuple[float, Floats]] = deque(maxlen=2)
        suited = suits_hessian(working, len(solution.coefficients))
        with working.blas_threads():
            self.point = self.evaluate(solution.coefficients)
            self.model = _FullNewton(self) if suited else _PartialNewton(self)

    def evaluate(self, coefficients: Floats, eta: Floats | None = None) -> Iterate:
        if eta is None:
            eta = self.working.times(coefficients[:, 1:])
            eta += coefficients[:, :1]
        deviance, means = self.likelihood.evaluate(eta)
        residual = self.likelihood.weighted_y - means * self.likelihood.shares
        return Iterate(coefficients, eta, deviance, means, residual)

    def weights(self, means: Floats) -> Floats:
        return np.maximum(self.likelihood.variance(means), LEAST_VARIANCE) * self.likelihood.shares

    def solve(self, lam: float) -> Solution | None:
        if isinstance(self.model, _FullNewton):
            with self.working.blas_threads():
                return self._solve(lam)
        # Each class reads only some of the columns, so the products are small however large X is.
        with single_threaded_blas():
            self._extrapolate(lam)
            if solution := self._solve(lam):
                self.previous.append((lam, solution.coefficients))
        return solution

    def _extrapolate(self, lam: float) -> None:
        """Carries the last two solutions on to `lam`, as far as no slope changes sign or passes a limit."""
        if len(self.previous) < 2:
            return
        (first, before), (second, last) = self.previous
        if 0 < second - lam <= first - second:
            guess = last + (second - lam) / (first - second) * (last - before)
            slopes = guess[:, 1:] * (guess[:, 1:] * last[:, 1:] > 0)
            guess[:, 1:] = slopes.clip(self.penalty.lower, self.penalty.upper)
            point = self.evaluate(guess)
            if self._objective(point, lam) < self._objective(self.point, lam):
                self.point = point

    def _solve(self, lam: float) -> Solution | None:
        steps = 0
        while self.passes < self.settings.maxit:
            proposal = self.model.propose(self.point, lam, steps)
            if proposal is None:
                break
            if proposal.change < self.thresh:
                # Columns that are nearly constant magnify what the last step would take from the gradient.
                last = self.evaluate(proposal.coefficients) if self.model.crawls else self.point
                return Solution(proposal.coefficients, proposal.deviance, last.residual)
            steps += 1 if self._step_towards(proposal, lam) else STALE_STEPS
        return None

    def _step_towards(self, proposal: Proposal, lam: float) -> bool:
        """Halves the step until the objective does not rise. Returns whether the full step was taken."""
        origin = self.point
        ceiling = self._objective(origin, lam) + self._slack
        eta = proposal.eta
        if eta is None and self.single:
            step = proposal.coefficients - origin.coefficients
            eta = self.single.times(step[:, 1:])
            eta += step[:, :1]
            eta += origin.eta
        point, halvings = self.evaluate(proposal.coefficients, eta), 0
        while not self._objective(point, lam) <= ceiling and halvings < _MOST_HALVINGS:
            point = self.evaluate(
                (point.coefficients + origin.coefficients) / 2, (point.eta + origin.eta) / 2
            )
            halvings += 1
        self.point = point
        self.passes += 1
        return not halvings

    def _objective(self, point: Iterate, lam: float) -> float:
        return point.deviance / 2 + lam * sum(penalty_at(self.penalty, row[1:]) for row in point.coefficients)

    @property
    def _slack(self) -> float:
        return _ROUNDING * (1 + abs(self.likelihood.saturated))

    @property
    def is_small(self) -> bool:
        """Whether `run_ahead` serves."""
        cells = len(self.likelihood.shares) * (self.working.width + 1)
        is_plain = isinstance(self.model, _FullNewton) and not self.model.crawls
        return is_plain and type(self.likelihood) in (Binomial, Poisson) and cells <= _SMALL_CELLS

    def run_ahead(
        self, lambdas: Floats, start: int, stopping: Stopping, explained: Floats
    ) -> tuple[Floats, bool]:
        """The coefficients from step `start` for as far as a small problem gives no trouble, and whether the
        path ends there. It fills `explained`. The solver must then be started again.
        """
        likelihood, model, working = self.likelihood, self.model, self.working
        count, size = len(likelihood.shares), working.width + 1
        assert isinstance(model, _FullNewton)
        columns, by_row, betas = np.ones((size, count)), np.zeros((6, count)), np.empty((len(lambdas), size))
        working.rows().fill(columns[1:].T, slice(0, count))
        by_row[WEIGHTED_Y], by_row[SHARES] = likelihood.weighted_y, likelihood.shares
        if likelihood.offset is not None:
            by_row[OFFSET] = likelihood.offset
        problem = SmallProblem(
            columns,
            by_row,
            np.array([model.point.coefficients[0], model.gradient, model.gradient]),
            isinstance(likelihood, Poisson),
            likelihood.saturated,
            self.null.deviance,
            self.thresh,
            self._slack,
            min(_SMALL_STEPS, self.settings.maxit - self.passes),
            min(passes_to_stall(size), self.settings.maxit),
        )
        solved, is_finished, steps = follow_small_path(
            problem,
            model.gram,
            model.penalty,
            model.state,
            stopping,
            lambdas,
            betas,
            explained,
            start,
            model.point.deviance,
        )
        self.passes += steps
        return betas[start:solved, None], is_finished

    def residuals(self, solutions: list[Solution]) -> Floats:
        return np.concatenate([solution.residual for solution in solutions if solution.residual is not None])


class _FullNewton:
    """Proposes Newton steps in the intercepts and slopes of all classes together."""

    def __init__(self, newton: Newton) -> None:
        self.newton, self.point = newton, newton.point
        classes, size = len(self.point.coefficients), self.point.coefficients.size
        reach = np.inf if newton.settings.intercept else 0.0
        factor, lower, upper, alpha = newton.penalty
        firsts = ((0.0, factor), (-reach, lower), (reach, upper))
        factor, lower, upper = (np.tile(np.append(first, rest), classes) for first, rest in firsts)
        self.penalty = Penalty(factor, lower, upper, alpha)
        self.gram = Gram(np.empty((size, size)), np.empty(size), np.empty(size))
        self.state = State.at(np.empty(size), np.empty(size))
        # With every variable active from the start, none changes its slot.
        self.state.counts[ACTIVE] = size
        self.gradient = self._gradient(self.point)
        self._compute_hessian(self.point)
        first = self.gram.matrix[0, 1 : size // classes]
        squares = self.state.curvature[: size // classes]
        # Without centring, such columns leave each sweep so little to do that it looks converged.
        self.crawls = not reach and (first**2 > _NEARLY_CONSTANT**2 * squares[0] * squares[1:]).sum() > 1

    def _gradient(self, point: Iterate) -> Floats:
        columns = self.newton.single or self.newton.working
        parts = point.residual.sum(axis=1, keepdims=True), columns.cross(point.residual)
        return np.concatenate(parts, axis=1).ravel()

    def _compute_hessian(self, point: Iterate) -> None:
        classes, width = point.coefficients.shape
        hessian = self.gram.matrix
        hessian.fill(0.0)
        own = np.zeros((classes, width, width))
        roots = np.sqrt(self.newton.weights(point.means))
        for span, block, _ in self.newton.working.rows().blocks(spare=1):
            block[:, 0] = 1.0
            if classes > 1:
                shared = point.means[:, span] * np.sqrt(self.newton.likelihood.shares[span])
                between = (shared[:, None] * block.T).reshape(len(hessian), -1)
                hessian -= between @ between.T
            for k in range(classes):
                rooted = np.multiply(block, roots[k, span, None], out=block if k + 1 == classes else None)
                own[k] += rooted.T @ rooted
        for k in range(classes):
            hessian[k * width : (k + 1) * width, k * width : (k + 1) * width] = own[k]
        self.state.curvature[:] = hessian.diagonal()
        self.fresh_deviance = point.deviance

    def propose(self, point: Iterate, lam: float, steps: int) -> Proposal | None:
        origin = point.coefficients.ravel()
        if point is not self.point:
            gradient = self._gradient(point)
            if steps >= STALE_STEPS or point.deviance < (1 - STALE_DEVIANCE) * self.fresh_deviance:
                self._compute_hessian(point)
            else:
                step = origin - self.point.coefficients.ravel()
                secant_update(self.gram.matrix, self.state.curvature, step, self.gradient - gradient)
            self.point, self.gradient = point, gradient
        self.state.beta[:], self.gram.gradient[:], self.state.counts[PASSES] = origin, self.gradient, 0
        thresh, maxit = self.newton.thresh * HESSIAN_TIGHTER, self.newton.settings.maxit
        gain = descend(self.gram, self.penalty, self.state, lam, thresh, maxit)
        if gain is None:
            self.newton.passes += int(self.state.counts[PASSES])
            return None
        if self.crawls:
            gain += leap(self.gram, self.penalty, self.state, lam)
        coefficients = self.state.beta.reshape(point.coefficients.shape).copy()
        return Proposal(coefficients, point.deviance - gain, largest_change(self.state, origin))


@dataclass(frozen=True)
class _Candidates:
    """The columns of the working set that one class descends on."""

    members: Ints
    columns: Standardized
    penalty: Penalty
    state: State

    @staticmethod
    def of(working: Standardized, penalty: Penalty, members: Ints) -> "_Candidates":
        columns = working if len(members) == working.width else working.take(members)
        return _Candidates(members, columns, penalty.of(members), State.at(*np.empty((2, len(members)))))


class _PartialNewton:
    """Proposes partial Newton steps: weighted least squares on the columns, one class at a time.

    Each of several classes uses few of the working set's columns, so it screens them again.
    """

    crawls = False

    def __init__(self, newton: Newton) -> None:
        self.newton, working, penalty = newton, newton.working, newton.penalty
        slopes = newton.point.coefficients[:, 1:]
        self.is_in: Bools = (slopes != 0) | (penalty.factor * penalty.alpha == 0) | (len(slopes) == 1)
        self.classes = [_Candidates.of(working, penalty, row.nonzero()[0]) for row in self.is_in]
        self.latest: tuple[Iterate, Columns] | None = None
        self.gradient: Floats | None = None

    def _admit(self, point: Iterate | None, lam: float, ratio: float) -> bool:
        """Takes up columns near their threshold in each class where one has passed `ratio` of it.

        The gradient is that at `point`, or else the last one. Returns whether any class has grown.
        """
        newton, penalty = self.newton, self.newton.penalty
        if self.is_in.all():
            return False
        if point or self.gradient is None:
            self.gradient = np.abs(newton.working.cross((point or newton.point).residual))
        thresholds, outside = lam * penalty.alpha * penalty.factor, self.gradient * ~self.is_in
        growing = np.flatnonzero((outside > ratio * thresholds).any(axis=1))
        for k in growing:
            self.is_in[k] |= outside[k] > _ADMISSION_RATIO * thresholds
            self.classes[k] = _Candidates.of(newton.working, penalty, self.is_in[k].nonzero()[0])
        return bool(len(growing))

    def _columns(self, point: Iterate, k: int) -> Columns:
        newton, own = self.newton, self.classes[k]
        if len(self.classes) > 1 or self.latest is None or self.latest[0] is not point:
            weights = newton.weights(point.means[k])
            columns, own.state.curvature[:] = weighted_columns(
                own.columns, weights, newton.settings.intercept
            )
            self.latest = point, columns
        restart(self.latest[1], point.residual[k])
        return self.latest[1]

    def propose(self, point: Iterate, lam: float, steps: int) -> Proposal | None:
        newton, change, count = self.newton, 0.0, len(self.classes)
        if not steps:
            self._admit(None, lam, _SURE_ADMISSION_RATIO)
        for k, own in enumerate(self.classes):
            state, columns, origin = (
                own.state,
                self._columns(point, k),
                point.coefficients[k, 1 + own.members],
            )
            total, weight = columns.sums
            shift = total / weight if newton.settings.intercept else 0.0
            state.beta[:], state.counts[PASSES] = origin, newton.passes
            gain = descend(columns, own.penalty, state, lam, newton.thresh * TIGHTER, newton.settings.maxit)
            newton.passes = int(state.counts[PASSES])
            if gain is None:
                return None
            coefficients = point.coefficients.copy()
            coefficients[k, 0] += shift - (state.beta - origin) @ (columns.centre - own.columns.centre)
            coefficients[k, 1 + own.members] = state.beta
            change = max(change, largest_change(state, origin), shift * total)
            deviance, eta = point.deviance - gain - shift * total, None
            if count > 1:
                eta = point.eta.copy()
                eta[k] = own.columns.times(state.beta[None])[0] + coefficients[k, 0]
            if k + 1 < count:
                point = newton.evaluate(coefficients, eta)
        # Classes pull against each other, so a round of them goes only part of the way.
        change *= count
        if change < newton.thresh and self._admit(point, lam, 1.0):
            change = np.inf
        return Proposal(coefficients, deviance, change, eta)
