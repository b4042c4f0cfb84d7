"""Profile-likelihood intervals of a linear mixed model. Each end is solved for, and not interpolated.

Every profile is a search over the same covariances as the fit's, and so can reach their boundary.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count
from typing import ClassVar

import numpy as np
from scipy import optimize, special

from rlike.arrays import Floats
from rlike.models.mixed.criterion import Problem, Profiled
from rlike.models.mixed.intervals import Spread
from rlike.models.mixed.optimizer import minimize
from rlike.models.mixed.search import optimum
from rlike.models.mixed.structure import RandomTerm, lower_triangle, units
from rlike.progress import progress

TOLERANCE = 1e-9
# A standard deviation that can fall to the last of these shares of its estimate can fall to zero.
_FALLS = (0.7, 0.4, 0.2, 0.05, 0.01, 1e-3)
_MOST_DOUBLINGS = 40

# From a target and a start: the value that is reached, the deviance there, and the parameters.
_Section = Callable[[float, Floats], tuple[float, float, Floats]]


@dataclass(frozen=True)
class Penalized:
    """The profiled deviance plus a penalty, whose first and second derivatives are given."""

    point: Profiled
    value: float
    gradient: Floats
    bending: Callable[[bool], Floats]

    @property
    def parameters(self) -> Floats:
        return self.point.parameters

    def curvature(self, exact: bool) -> Floats:
        return self.point.curvature(exact) + self.bending(exact)


class Profiles:
    """For a problem by maximum likelihood, at its optimum `best`."""

    _most_rises: ClassVar[int] = _MOST_DOUBLINGS

    def __init__(self, problem: Problem, parameters: Floats, level: float) -> None:
        self.problem, self.best = problem, Profiled(problem, parameters)
        self.reach = float(special.ndtri((1 + level) / 2))
        self.sigma = problem.scale * math.sqrt(self.best.squares / problem.df)
        self._deviations = cache(self._deviation_ends)

    def intervals(self, spreads: Sequence[Spread], chosen: Sequence[int]) -> Floats:
        """`chosen` counts through the spreads and then the fixed effects."""
        found = np.empty((len(chosen), 2))
        with progress("Profiling", len(chosen)) as advance:
            for ends, at in zip(found, chosen, strict=True):
                if at >= len(spreads):
                    ends[:] = self._coefficient_ends(at - len(spreads))
                else:
                    term, row, column = spreads[at]
                    number = None if term is None else term.parameters.start
                    ends[:] = (
                        self._deviations(number, row)
                        if row == column
                        else self._correlation_ends(spreads[at])
                    )
                advance(1)
        return found

    def _end(self, section: _Section, estimate: float, targets: Iterable[float], limit: float) -> float:
        """Where the deviance has risen enough, on the way through `targets`; or else `limit`."""
        inner, start = estimate, self.best.parameters
        known = {estimate: (estimate, self.best.value, start)}

        def excess(target: float) -> float:
            if target not in known:
                known[target] = section(target, start)
            return math.sqrt(max(known[target][1] - self.best.value, 0)) - self.reach

        for target, _ in zip(targets, range(_MOST_DOUBLINGS), strict=False):
            if excess(target) >= 0:
                excess(root := optimize.brentq(excess, inner, target, xtol=1e-7 * abs(target - inner)))
                return known[root][0]
            if abs(known[target][0] - limit) < 1e-7 * bool(limit):
                break
            inner, start = target, known[target][2]
        return limit

    def _coefficient_ends(self, at: int) -> list[float]:
        problem, row = self.problem, self.problem.scale * self.problem.basis[at]
        axes = np.linalg.qr(row[:, None], "complete")[0]
        estimate = problem.start[at] + row @ self.best.coefficients
        error = self.reach * self.sigma * float(np.linalg.norm(problem.basis[at] @ self.best.root))

        def section(value: float, start: Floats) -> tuple[float, float, Floats]:
            # The other directions stay as predictors, and this one moves to the response's side.
            change = np.eye(len(row) + 1)[:, 1:]
            change[:-1] = np.column_stack([axes[:, 1:], (problem.start[at] - value) * row / (row @ row)])
            held = replace(problem, crossed=problem.crossed @ change, own=change.T @ problem.own @ change)
            point = optimum(held, start).point
            return value, point.value, point.parameters

        return [
            self._end(
                section, estimate, (estimate + sign * error * 1.2 * 2**k for k in count()), sign * math.inf
            )
            for sign in (-1, 1)
        ]

    def _form(self, term: RandomTerm, row: int, column: int) -> Floats:
        """Times the parameters, this gives an entry of the user's relative covariance."""
        form = np.zeros(len(self.best.parameters))
        form[term.parameters] = term.basis[row] @ units(term.width) @ term.basis[column]
        return form

    def _lowest(self, penalize: Callable[[Profiled], Penalized | None], start: Floats) -> Penalized | None:
        def evaluate(parameters: Floats) -> Penalized | None:
            point = self.problem.at(parameters)
            return None if point is None else penalize(point)

        first = evaluate(start)
        return first and minimize(evaluate, first, self.problem.structure.widths, TOLERANCE).point

    def _deviation_ends(self, number: int | None, row: int) -> list[float]:
        term = next((one for one in self.problem.structure.terms if one.parameters.start == number), None)
        form = None if term is None else self._form(term, row, row)
        if form is not None and not form.any():
            return [math.nan, math.nan]
        estimate = self.sigma * (
            1.0 if form is None else math.sqrt(max(float(form @ self.best.parameters), 0))
        )
        least = 0.0 if term is None else 0.05 * self.sigma * float(np.linalg.norm(term.basis[row]))

        def section(value: float, start: Floats) -> tuple[float, float, Floats]:
            moved = start if term is None else with_variance(term, row, start, (value / self.sigma) ** 2)
            found = self._lowest(partial(_at_deviation, form, value), moved)
            return (value, found.value, found.parameters) if found else (value, math.inf, start)

        return self._positive_ends(section, estimate, least)

    def _positive_ends(self, section: _Section, estimate: float, least: float) -> list[float]:
        """Those of a standard deviation. The search upward starts from `least`, if that is higher."""
        falling = (estimate * share for share in _FALLS if estimate > 1e-3 * least)
        rising = (max(estimate, least) * 1.5**k for k in range(1, self._most_rises))
        return [self._end(section, estimate, falling, 0.0), self._end(section, estimate, rising, math.inf)]

    def _correlation_ends(self, spread: Spread) -> list[float]:
        term, row, column = spread
        assert term
        if not all(self._deviations(term.parameters.start, at)[0] > 0 for at in (row, column)):
            # An effect that may have no variance may have any correlation.
            return [-1.0, 1.0]
        forms = np.array([self._form(term, *pair) for pair in ((row, column), (row, row), (column, column))])
        stiffness = 10.0 * self.problem.structure.factors[term.factor].count

        def section(target: float, start: Floats) -> tuple[float, float, Floats]:
            found = self._lowest(partial(_towards_correlation, forms, target, stiffness), start)
            assert found
            return _correlation(forms @ found.parameters), found.point.value, found.parameters

        estimate = _correlation(forms @ self.best.parameters)
        return [
            self._end(section, estimate, (estimate + sign * 0.2 * 1.6**k for k in count()), sign)
            for sign in (-1, 1)
        ]


def with_variance(term: RandomTerm, row: int, parameters: Floats, variance: float) -> Floats:
    """Nearby parameters under which one of the user's effects has this relative variance."""
    covariance, axis = term.covariance(parameters), term.basis[row]
    old, along = axis @ covariance @ axis, np.outer(axis, axis) / (axis @ axis)
    if old > variance:
        shrink = np.eye(term.width) + (math.sqrt(variance / old) - 1) * along
        covariance = shrink @ covariance @ shrink
    else:
        covariance = covariance + (variance - old) / (axis @ axis) * along
    found = parameters.copy()
    found[term.parameters] = covariance[lower_triangle(term.width)]
    return found


def _at_deviation(form: Floats | None, deviation: float, point: Profiled) -> Penalized | None:
    """A standard deviation fixes sigma, given the parameters. `ratio` is the best variance over that one."""
    problem, relative = point.problem, 1.0 if form is None else float(form @ point.parameters)
    if not relative > 0:
        return None
    ratio = point.squares / problem.df * relative * (problem.scale / deviation) ** 2
    own = np.zeros(len(point.parameters)) if form is None else form / relative
    slope = own - point.shrinkage

    def bending(exact: bool) -> Floats:
        second = (
            2 * point.average_information - np.outer(point.shrinkage, point.shrinkage) - np.outer(own, own)
        )
        return np.asarray(problem.df * (ratio * np.outer(slope, slope) + exact * (ratio - 1) * second))

    value = point.value + problem.df * (ratio - 1 - math.log(ratio))
    return Penalized(point, value, point.gradient + problem.df * (ratio - 1) * slope, bending)


def _correlation(entries: Floats) -> float:
    return float(np.clip(entries[0] / math.sqrt(entries[1] * entries[2]), -1, 1))


def _towards_correlation(forms: Floats, target: float, stiffness: float, point: Profiled) -> Penalized | None:
    """The minimum under a spring is a point of the profile, though a little short of the target."""
    entries = forms @ point.parameters
    if not entries[1:].min() > 0:
        return None
    value, relative = _correlation(entries), forms[1:] / entries[1:, None]
    direct, shrink = forms[0] / math.sqrt(entries[1] * entries[2]), relative.sum(axis=0) / 2
    slope, pull = direct - value * shrink, 2 * stiffness * (value - target)

    def bending(exact: bool) -> Floats:
        second = value * (np.outer(shrink, shrink) + relative.T @ relative / 2)
        second -= np.outer(direct, shrink) + np.outer(shrink, direct)
        return np.asarray(2 * stiffness * np.outer(slope, slope) + exact * pull * second)

    return Penalized(
        point, point.value + stiffness * (value - target) ** 2, point.gradient + pull * slope, bending
    )
