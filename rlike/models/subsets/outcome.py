"""Runs a subset search on some rows, and fits the subsets that it finds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rlike.arrays import Bools, Floats, Ints
from rlike.errors import InputError
from rlike.models.subsets.plan import Plan
from rlike.models.subsets.solver.preparation import aliasing_scales, projected
from rlike.numerics.least_squares import DEFAULT_TOLERANCE, LeastSquares, solve
from rlike.numerics.triangle import Triangle, untriangulated
from rlike.resampling.folds import Sample


@dataclass(frozen=True)
class Problem:
    """A search with the rows to run it on. For wide data, `triangle` holds the centred rows themselves.

    `full` is the fit on all the plan's candidates, or None if they outnumber the rows.
    """

    plan: Plan
    triangle: Triangle
    intercept: bool
    full: LeastSquares | None

    @property
    def null_rss(self) -> float:
        """The RSS with no predictors."""
        response, triangle = self.triangle.factor[:, -1], self.triangle
        return float(
            response @ response + (0 if self.intercept else triangle.weight * triangle.means[-1] ** 2)
        )

    def fit(self, columns: Sequence[int] | Ints, tol: float = 0) -> LeastSquares:
        """Least squares on these predictors. Those of a subset are already known to be independent."""
        return solve(self.triangle.select([*columns, -1]), self.intercept, tol=tol)

    def independent_forced(self) -> list[int]:
        forced = self.plan.forced
        return [forced[at] for at in self.fit(forced, DEFAULT_TOLERANCE).kept] if forced else []

    def reduced(self, free: Sequence[int]) -> tuple[Floats, Floats]:
        """The `free` columns and the response, given the forced columns; and the free columns' units."""
        matrix = projected(self.triangle, self.intercept, self.independent_forced(), free)
        return matrix, aliasing_scales(self.triangle, self.intercept, self.plan.candidates, self.full)[
            list(free)
        ]


@dataclass(frozen=True)
class Outcome:
    """The subsets found, by size and then by RSS. Each has a row of `which` over all the predictors."""

    problem: Problem
    which: Bools
    rss: Floats

    @property
    def sizes(self) -> Ints:
        return np.asarray(self.which.sum(axis=1))

    def best_coefficients(self, sizes: Floats) -> Floats:
        """The intercept and all slopes of the best subset of each size, or else of the largest there is."""
        coefficients, found = np.zeros((1 + self.which.shape[1], len(sizes))), self.sizes
        forced = np.array(self.problem.plan.forced, dtype=np.intp)
        for at, size in enumerate(sizes):
            rows = np.flatnonzero(found == min(size, found.max(initial=0)))
            columns = np.flatnonzero(self.which[rows[0]]) if len(rows) else forced
            solution = self.problem.fit(columns)
            coefficients[0, at], coefficients[1 + columns, at] = solution.intercepts[0], solution.slopes[:, 0]
        return coefficients


def problem_of(plan: Plan, sample: Sample, wide: bool) -> Problem:
    triangle = untriangulated(sample.data.rows()) if wide else sample.triangle
    full = None
    if len(plan.candidates) + sample.intercept <= triangle.count:
        as_it_is = not (wide or plan.forced or plan.barred)
        full = solve(triangle if as_it_is else triangle.select([*plan.candidates, -1]), sample.intercept)
    return Problem(plan, triangle, sample.intercept, full)


def search(problem: Problem) -> Outcome:
    from rlike.models.subsets.solver.search import best_subsets

    plan = problem.plan
    free = _backward_start(problem) if plan.method == "backward" else list(plan.free)
    matrix, units = problem.reduced(free)
    room = problem.triangle.count - problem.intercept - len(problem.independent_forced())
    largest = min(plan.nvmax - len(plan.forced), room)
    found = best_subsets(matrix, largest, plan.nbest, plan.method, plan.nested, units)
    which = found.which
    if len(free) < len(plan.order):
        which = np.zeros((len(found.rss), len(plan.order)), dtype=bool)
        which[:, free], which[:, list(plan.forced)] = found.which, True
    if largest == room:
        found.rss[found.which.sum(axis=1) == room] = 0.0
    return Outcome(problem, which, found.rss)


def _backward_start(problem: Problem) -> list[int]:
    """The free columns that lm would not alias."""
    plan, count = problem.plan, len(problem.plan.candidates)
    if problem.full is None:
        raise InputError(
            f"Backward search starts from all {count:,} columns, so it needs {count + problem.intercept:,} "
            f'rows, and there are {problem.triangle.count:,}. Use method="forward".'
        )
    return [plan.candidates[at] for at in problem.full.kept if at >= len(plan.forced)]
