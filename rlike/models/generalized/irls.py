"""Fisher scoring by iteratively reweighted least squares, with R's starting values and stopping rule."""

import math
import numbers
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rlike.arguments import public, whole_number
from rlike.design.model_data import AnyData
from rlike.errors import ArgumentError, InputError
from rlike.models.generalized.passes import CentredCoefs, Model, Totals, closing_pass, scoring_pass
from rlike.models.generalized.responses import summarize_response
from rlike.numerics.least_squares import DEFAULT_TOLERANCE, LeastSquares, solve
from rlike.numerics.triangle import Triangle
from rlike.rtext import format_number

DEVIANCE_FLOOR = 0.1
_MOST_HALVINGS = 60
# A warm start that needs more steps than this was not near.
_MOST_WARM_STEPS = 8
# A rise in deviance below this share of it is no sign of divergence.
_NEGLIGIBLE_RISE = 1e-6
# A step that promised this many times a negligible gain, and gained nothing, has not converged.
_MOST_UNMET = 1e4


@dataclass(frozen=True)
class Control:
    """Scoring stops when the deviance changes by less than `epsilon` times itself plus 0.1."""

    epsilon: float
    maxit: int
    trace: bool

    @property
    def tol(self) -> float:
        """The tolerance for aliasing."""
        return min(DEFAULT_TOLERANCE, self.epsilon / 1000)


@public
def glm_control(epsilon: float = 1e-8, maxit: int = 25, trace: bool = False) -> Control:
    """Sets when the iterations of `glm` stop.

    Parameters
    ----------
    epsilon
        The relative change in deviance below which the fit has converged.
    maxit
        The most iterations.
    trace
        Whether to print the deviance at each iteration.

    Returns
    -------
    A value for the `control` argument of `glm`.

    >>> glm_control(maxit=50).maxit
    50
    """
    if not isinstance(epsilon, numbers.Real) or not 0 < epsilon < math.inf:
        raise InputError(f"'epsilon' must be a small positive number such as 1e-8, not {epsilon!r}.")
    return Control(float(epsilon), whole_number(maxit, "maxit"), bool(trace))


def as_control(control: object, settings: Mapping[str, Any]) -> Control:
    """The checked `control`, in which any `settings` that are not None replace its own."""
    given = vars(control) if isinstance(control, Control) else {} if control is None else control
    if not isinstance(given, Mapping):
        raise ArgumentError("""'control' must be glm_control(maxit=50) or a dict such as {"maxit": 50}.""")
    return glm_control(**{**given, **{name: value for name, value in settings.items() if value is not None}})


@dataclass(frozen=True)
class Iterate:
    """The state after an iteration. `solution` is the regression weighted at `before`, or at R's start.

    `change` is that of the deviance in this step, which was halved if it is at a `boundary`.
    """

    coefs: CentredCoefs
    before: CentredCoefs | None
    solution: LeastSquares
    deviance: float
    change: float
    count: int
    converged: bool
    boundary: bool = False
    totals: Totals | None = None


@dataclass(frozen=True)
class Scoring:
    """A model and its rows. `constrain` turns each regression into the next coefficients."""

    model: Model
    data: AnyData
    control: Control
    floor: float = DEVIANCE_FLOOR
    constrain: Callable[[LeastSquares], CentredCoefs] = CentredCoefs.of

    def fit(self, start: CentredCoefs | None = None) -> Iterate:
        """Runs R's iterations. If they diverge, it tries steps that must descend, from ever safer starts."""
        best = None
        for first, descend in self._attempts(start):
            last, deviances = None, []
            for last in self._steps(first, descend):
                deviances.append(last.deviance)
            if last is None:
                continue
            if not self._is_astray(last, deviances) and (last.converged or not descend):
                return last
            if best is None or last.deviance < best.deviance:
                best = replace(last, converged=False)
        if best is None:
            raise self._no_start()
        return best

    def refit(self, near: CentredCoefs) -> Iterate:
        """Fits from nearby coefficients, or from R's start if that fails. It computes no `totals`."""
        for step in self._steps(near, forecast=True):
            if step.converged and not step.boundary:
                return step
            if step.change > 0 or step.count == _MOST_WARM_STEPS:
                break
        return self.fit()

    def closed(self, last: Iterate) -> Totals:
        return last.totals or closing_pass(self.model, self.data, last.coefs, last.before)

    def quiet(self) -> "Scoring":
        return replace(self, control=replace(self.control, trace=False))

    def slack(self, deviance: float) -> float:
        """The change in deviance that counts as none."""
        return self.control.epsilon * (abs(deviance) + self.floor)

    def _is_astray(self, last: Iterate, deviances: list[float]) -> bool:
        """Whether the iterations ended above a better fit, or stalled or swung without converging."""
        negligible = _NEGLIGIBLE_RISE * (min(deviances) + self.floor)
        if last.converged:
            return last.deviance > min(deviances) + negligible
        return abs(last.change) < self.slack(last.deviance) or bool((np.diff(deviances) > negligible).any())

    def _attempts(self, start: CentredCoefs | None) -> Iterator[tuple[CentredCoefs | None, bool]]:
        yield from ((start, False), (start, True))
        if start is not None:
            yield None, True
        if null := self._null_coefs():
            yield null, True

    def _steps(
        self, before: CentredCoefs | None, descend: bool = False, forecast: bool = False
    ) -> Iterator[Iterate]:
        """Yields each iteration; none from an impossible start. `forecast` trusts a tiny last step."""
        deviance, triangle = scoring_pass(self.model, self.data, before)
        if not math.isfinite(deviance):
            return
        for count in range(1, self.control.maxit + 1):
            solution = solve(triangle, self.model.layout.intercept, tol=self.control.tol)
            coefs = self.constrain(solution)
            gain = math.inf if before is None else _expected_gain(triangle, coefs.minus(before))
            step = Iterate(coefs, before, solution, deviance - gain, -gain, count, True)
            if gain < self.slack(deviance):
                # The step should be the last, so a triangle at its end would go unused.
                if not forecast:
                    totals = self.closed(step)
                    step = replace(
                        step, deviance=totals.deviance, change=totals.deviance - deviance, totals=totals
                    )
                if abs(step.change) < self.slack(deviance if forecast else min(step.deviance, 2 * deviance)):
                    yield self._traced(step)
                    return
            highest = deviance + self.slack(deviance) if descend and before is not None else math.inf
            coefs, reached, triangle, boundary = self._shortened(coefs, before, highest)
            # Where the means have saturated, the deviance is flat though far from its least.
            is_plateau = (
                before is not None and not boundary and gain > _MOST_UNMET * self.slack(reached) + self.floor
            )
            converged = abs(reached - deviance) < self.slack(reached) and not is_plateau
            yield self._traced(
                Iterate(coefs, before, solution, reached, reached - deviance, count, converged, boundary)
            )
            if converged:
                return
            before, deviance = coefs, reached

    def _shortened(
        self, coefs: CentredCoefs, before: CentredCoefs | None, highest: float
    ) -> tuple[CentredCoefs, float, Triangle, bool]:
        """Halves a step until its deviance is below `highest`. Says too if it met impossible means."""
        boundary = False
        for _ in range(_MOST_HALVINGS):
            deviance, triangle = scoring_pass(self.model, self.data, coefs)
            if deviance < highest:
                return coefs, deviance, triangle, boundary
            boundary |= not math.isfinite(deviance)
            if not (before := before or self._null_coefs()):
                break
            coefs = coefs.plus(before.minus(coefs), 0.5)
        raise self._no_start()

    def _null_coefs(self) -> CentredCoefs | None:
        family, layout = self.model.family, self.model.layout
        if not layout.intercept or self.constrain is not CentredCoefs.of:
            return None
        return CentredCoefs.through(
            family.linkfun(summarize_response(family, self.data).mean), np.zeros(len(layout.names))
        )

    def _no_start(self) -> InputError:
        family = self.model.family
        return InputError(
            f"No coefficients were found that give possible means for the {family.family} family with the "
            f"{family.link} link. Pass some that do as 'start', or use another link."
        )

    def _traced(self, step: Iterate) -> Iterate:
        if self.control.trace:
            print(f"Deviance = {format_number(step.deviance)} Iterations - {step.count}")
        return step


def _expected_gain(triangle: Triangle, step: CentredCoefs) -> float:
    """The fall in deviance that the quadratic model promises: the weighted sum of squares of the step."""
    with np.errstate(over="ignore", invalid="ignore"):
        spread = triangle.factor[:-1, :-1] @ step.slopes
        return float(spread @ spread + triangle.weight * np.square(step.level_at(triangle.means[:-1])))
