"""Iteratively reweighted least squares with absorbed fixed effects."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rlike.arrays import Bools, Floats
from rlike.errors import InputError
from rlike.models.fixed_effects.regression import Columns, Regression
from rlike.models.generalized.exponential_families import Observed
from rlike.models.generalized.families import Family
from rlike.numerics.absorbing import TOLERANCE, Effects, Factors, absorb, halves
from rlike.numerics.threads import parallel_map

# The covariance rests on the weights before the last step, so that step must be this small.
_LAST_STEP, _LARGEST_LAST_STEP = 5e-9, 1e-5
# A step that moves no linear predictor by more than this cannot overshoot.
_SAFE_STEP = 0.5
_LOOSEST = 1e-4
_MOST_HALVINGS = 40
_ROWS_AT_ONCE = 1 << 14


@dataclass(frozen=True)
class Converged:
    """The last weighted `regression`, and the linear predictor that it gives."""

    regression: Regression
    eta: Floats
    iterations: int


def fit_irls(
    columns: Columns,
    factors: Factors | None,
    family: Family,
    observed: Observed,
    limits: tuple[int, int],
    tolerated: Bools | None,
) -> Converged | Bools:
    """The fit or, if the likelihood has no maximum, the rows that the model can predict perfectly.

    `limits` are the most iterations of this loop, and of each absorption. If only `tolerated` rows are
    predicted perfectly, they stay, with estimates that are large in place of infinite.
    """
    problem = _Problem(family, observed, columns.data.offset)
    eta, effects, change = problem.start(), None, 1.0
    # The scale of a log or logit is its own, and that of a power is the response's.
    unit = 1.0 if np.isfinite(family.link_functions.limits).any() else float(np.abs(eta).mean()) or 1.0
    deviance: float | None = np.inf
    for iteration in range(1, limits[0] + 1):
        columns = replace(columns, working=problem.working(eta))
        # Early steps are rough anyway, and each absorption starts from the last.
        tolerance = min(max(change**3, TOLERANCE), _LOOSEST)
        effects = _absorbed(columns, factors, tolerance, limits[1], effects) if factors else None
        regression = columns.system(effects).least_squares(range(len(columns.names) - 1))
        step, squares, largest = _step(regression, eta, problem.offset)
        change = (squares / regression.system.triangle.weight) ** 0.5 / unit
        if (
            change < _LAST_STEP
            and largest < _LARGEST_LAST_STEP * unit
            and (not factors or tolerance < _LAST_STEP)
        ):
            return Converged(regression, eta + step, iteration)
        if iteration > 7 and (separated := _separated(family.sides(observed.y), step, largest)) is not None:
            if tolerated is None or (separated & ~tolerated).any():
                return separated
            if np.abs(step[~separated]).max(initial=0) < _LAST_STEP:
                return Converged(regression, eta + step, iteration)
        if iteration == 1 or largest < _SAFE_STEP * unit:
            step += eta
            if problem.is_valid(step):
                eta, deviance = step, None
                continue
            step -= eta
        before = np.inf if iteration == 1 else problem.deviance(eta) if deviance is None else deviance
        eta, deviance = _halved(problem, eta, step, before)
    raise InputError(
        f"The fit did not converge in {limits[0]:,} iterations. Allow more with 'glm_iter', or look for "
        "regressors that predict some outcomes almost perfectly."
    )


def _absorbed(
    columns: Columns, factors: Factors, tolerance: float, iterations: int, start: Effects | None
) -> Effects:
    effects = absorb(factors, columns.rows(), columns.weights, tolerance, iterations, start)
    if tolerance > TOLERANCE and effects.quick_triangle() is None:
        # A rough answer cannot tell whether a column is collinear.
        return absorb(factors, columns.rows(), columns.weights, TOLERANCE, iterations, effects)
    return effects


def _step(regression: Regression, eta: Floats, offset: Floats | None) -> tuple[Floats, float, float]:
    """The change of the linear predictor, its weighted sum of squares, and its largest size."""
    assert regression.system.columns.working
    response, weights = regression.system.columns.working
    step = regression.residuals()

    def within(span: slice) -> tuple[float, float]:
        part = np.subtract(response[span], step[span], out=step[span])
        part -= eta[span]
        if offset is not None:
            part += offset[span]
        return float(np.einsum("i,i,i", part, part, weights[span])), float(max(part.max(), -part.min()))

    squares, largest = zip(*parallel_map(within, halves(len(eta))), strict=True)
    return step, sum(squares), max(largest)


def _separated(sides: Floats, step: Floats, largest: float) -> Bools | None:
    """The rows that a step takes toward their outcomes for ever, if it leaves the others alone."""
    toward = sides * step
    if largest < 0.01 or (np.abs(step[toward <= 0]) > 1e-7 * largest).any():
        return None
    return toward > 1e-3 * largest


def _halved(problem: "_Problem", eta: Floats, step: Floats, before: float) -> tuple[Floats, float]:
    for _ in range(_MOST_HALVINGS):
        moved = eta + step
        if problem.is_valid(moved) and (deviance := problem.deviance(moved)) <= before + 1e-9 * abs(before):
            return moved, deviance
        step = step / 2
    raise InputError(
        f"The fit did not converge: no step keeps the means within the range of the {problem.family.family} "
        f"family under the {problem.family.link} link. Try the family's default link."
    )


@dataclass(frozen=True)
class _Problem:
    family: Family
    observed: Observed
    offset: Floats | None

    def start(self) -> Floats:
        rows = self.observed
        mean = rows.total(rows.y) / (len(rows.y) if rows.weights is None else rows.weights.sum())
        # For counts, a start that is drawn toward the mean saves an iteration.
        means = (
            (rows.y + min(mean, 1.0) / 2)
            if self.family.parent == "poisson"
            else self.family.first_means(rows)
        )
        with np.errstate(all="ignore"):
            eta = self.family.link_functions.forward(means)
            if not np.isfinite(eta).all():
                eta = self.family.link_functions.forward(np.full(len(eta), mean))
        if not np.isfinite(eta).all():
            raise InputError(f"The mean of the response is outside the range of the {self.family.link} link.")
        return eta

    def is_valid(self, eta: Floats) -> bool:
        link, (low, high) = self.family.link_functions, self.family.distribution.bounds
        ends = np.array([eta.min(), eta.max()])
        with np.errstate(all="ignore"):
            means = link.inverse(ends)[0]
        return bool(((means > low) & (means < high)).all()) and not (link.needs_positive and ends[0] <= 0)

    def working(self, eta: Floats) -> tuple[Floats, Floats]:
        """The working response, less the offset, and the working weights."""
        response, weights = np.empty((2, len(eta)))
        parallel_map(partial(self._write_working, eta, response, weights), halves(len(eta)))
        return response, weights

    def _write_working(self, eta: Floats, response: Floats, weights: Floats, half: slice) -> None:
        for span in _spans(half):
            rows, (means, slopes) = self.observed[span], self.family.link_functions.inverse(eta[span])
            variances = self.family.distribution.variance(means)
            weights[span] = rows.weighted(slopes if variances is slopes else slopes / variances * slopes)
            np.add((rows.y - means) / slopes, eta[span], out=response[span])
            if self.offset is not None:
                response[span] -= self.offset[span]

    def deviance(self, eta: Floats) -> float:
        def within(half: slice) -> float:
            total = 0.0
            for span in _spans(half):
                rows, means = self.observed[span], self.family.link_functions.inverse(eta[span])[0]
                total += rows.total(self.family.distribution.deviances(rows, means))
            return total

        with np.errstate(all="ignore"):
            return sum(parallel_map(within, halves(len(eta))))


def _spans(half: slice) -> list[slice]:
    return [
        slice(at, min(at + _ROWS_AT_ONCE, half.stop)) for at in range(half.start, half.stop, _ROWS_AT_ONCE)
    ]
