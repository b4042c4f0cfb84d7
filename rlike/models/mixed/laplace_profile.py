"""Profile-likelihood intervals of a generalized mixed model.

A variance, a coefficient and the logarithm of the dispersion are each linear in the parameters. A stiff
spring holds one near a target, and the minimum under it is a point of the profile.
"""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import special

from rlike.arrays import Floats
from rlike.models.mixed.laplace import Laplace
from rlike.models.mixed.laplace_search import Coordinates
from rlike.models.mixed.optimizer import minimize
from rlike.models.mixed.profile import TOLERANCE, Penalized, Profiles, with_variance

_STIFFNESS = 1e4


class LaplaceProfiles(Profiles):
    """At the optimum `best`. `errors` are those of the user's coefficients."""

    _most_rises = 20

    def __init__(self, best: Laplace, coordinates: Coordinates, errors: Floats, level: float) -> None:
        self.problem: Any = best.problem
        self.best: Any = best
        self.reach = float(special.ndtri((1 + level) / 2))
        self._coordinates, self._errors = coordinates, errors
        self._deviations = cache(self._deviation_ends)
        self._near = best

    def _lowest(self, penalize: Callable[[Any], Penalized | None], start: Floats) -> Penalized | None:
        def evaluate(parameters: Floats) -> Penalized | None:
            point = self.problem.at(parameters, self._near)
            self._near = point or self._near
            return point and penalize(point)

        first = evaluate(start)
        return first and minimize(evaluate, first, self.problem.widths, TOLERANCE).point

    def _held(self, form: Floats, size: float, target: float, start: Floats) -> tuple[float, float, Floats]:
        """The section where `form` times the parameters is near a target, on the scale of `size`."""
        stiffness = _STIFFNESS / size**2

        def penalize(point: Any) -> Penalized:
            gap = float(form @ point.parameters) - target
            gradient = point.gradient + 2 * stiffness * gap * form
            bending = 2 * stiffness * np.outer(form, form)
            return Penalized(point, point.value + stiffness * gap**2, gradient, lambda exact: bending)

        found = self._lowest(penalize, start)
        if found is None:
            return target, math.inf, start
        return float(form @ found.parameters), found.point.value, found.parameters

    def _free_ends(self, form: Floats, error: float) -> list[float]:
        estimate, step = float(form @ self.best.parameters), 1.2 * self.reach * error
        section = partial(self._held, form, error)
        return [
            self._end(section, estimate, (estimate + sign * step * 2**k for k in range(8)), sign * math.inf)
            for sign in (-1, 1)
        ]

    def _coefficient_ends(self, at: int) -> list[float]:
        form = np.append(np.zeros(self.problem.first_coefficient), self._coordinates.basis[at])
        return self._free_ends(form, self._errors[at])

    def _deviation_ends(self, number: int | None, row: int) -> list[float]:
        structure, unit = self.problem.structure, self._coordinates.unit
        if number is None:
            form = np.eye(len(self.best.parameters))[structure.parameter_count]
            return [math.exp(end / 2) for end in self._free_ends(form, (2 / len(self.best.rows.eta)) ** 0.5)]
        term = next(one for one in structure.terms if one.parameters.start == number)
        if not (form := self._form(term, row, row)).any():
            return [math.nan, math.nan]
        estimate = math.sqrt(max(form @ self.best.parameters, 0))
        least = 0.05 * float(np.linalg.norm(term.basis[row]))

        def section(value: float, start: Floats) -> tuple[float, float, Floats]:
            size = max(value, least) * value
            variance, deviance, found = self._held(
                form, size, value**2, with_variance(term, row, start, value**2)
            )
            return math.sqrt(max(variance, 0)), deviance, found

        return [unit * end for end in self._positive_ends(section, estimate, least)]
