"""Finds the covariance parameters of a linear mixed model."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from rlike.arrays import Bools, Floats
from rlike.errors import InputError, warn
from rlike.models.mixed.base import NOT_CONVERGED
from rlike.models.mixed.criterion import Problem, Profiled
from rlike.models.mixed.one_factor import OneFactor, Swept
from rlike.models.mixed.optimizer import Minimum, is_singular, minimize
from rlike.models.mixed.solution import Solution
from rlike.models.mixed.structure import lower_triangle

_MOST_SCORING_STEPS = 30
# Above this relative variance, the kernel's modes lose digits that `Profiled` keeps.
_LARGE_VARIANCE = 1e3
_SAME_MINIMUM = 1e-8
_FEW_GROUPS, _FEW_ROWS, _MOST_RESTARTED = 15, 3, 300


def solved(
    problem: Problem, is_aliased: Bools, null_space: Floats | None, start: Floats | None = None
) -> Solution:
    """The optimum on the user's scale. It warns if that was not reached."""
    found, coefficients = optimum(problem, start), np.full(len(is_aliased), np.nan)
    if not found.converged:
        warn(NOT_CONVERGED)
    inner, root, modes, squares = found.point.estimates()
    coefficients[~is_aliased] = problem.start + problem.scale * (problem.basis @ inner)
    sigma = problem.scale * (squares / problem.df) ** 0.5
    root, modes, point = sigma * (problem.basis @ root), problem.scale * modes, found.point
    return Solution(
        problem.system,
        point.parameters,
        modes,
        coefficients,
        root,
        null_space,
        sigma,
        point.value,
        found.converged,
    )


def optimum(problem: Problem, start: Floats | None = None) -> Minimum[Profiled | Swept]:
    """From `start`, the nearest minimum. Otherwise the lowest of several, if the data could allow several."""
    structure = problem.structure
    evaluate: Callable[[Floats], Profiled | Swept | None] = (
        OneFactor(problem).at if OneFactor.suits(problem) else problem.at
    )
    point = evaluate(structure.identity() if start is None else start)
    if point is None:
        raise InputError("The fixed and random effects fit the response exactly, so no variance is left.")
    if isinstance(point, Profiled) and start is None:
        point = _after_scoring(point)
    best = minimize(evaluate, point, structure.widths)
    for other in _other_starts(problem, best) if start is None else ():
        if point := evaluate(other):
            found = minimize(evaluate, point, structure.widths)
            best = found if found.point.value < best.point.value - _SAME_MINIMUM else best
    if isinstance(best.point, Swept) and best.point.parameters.max() > _LARGE_VARIANCE:
        return Minimum(problem.at(best.point.parameters) or best.point, best.converged, best.steps)
    return best


def _other_starts(problem: Problem, best: Minimum[Profiled | Swept]) -> Iterator[Floats]:
    """A criterion can have several minima if it rests on few groups or rows, mostly if effects correlate."""
    structure = problem.structure
    is_weak = structure.factors[-1].count <= _FEW_GROUPS or problem.count < _FEW_ROWS * structure.effect_count
    if structure.effect_count > _MOST_RESTARTED or not (
        is_weak or is_singular(best.point.parameters, structure.widths)
    ):
        return
    yield from (size * structure.identity() for size in (0.03, 30))
    if structure.parameter_count > len(structure.factors):
        yield structure.parameters_of([np.eye(width) for width in structure.widths])
        yield from _scattered(structure.widths)


@cache
def _scattered(widths: tuple[int, ...]) -> list[Floats]:
    """Covariances of all sizes and correlations. They are the same in every fit, and not from R's stream."""
    rng, found = np.random.RandomState(0), []
    for _ in range(2 * max(widths)):
        roots = [rng.normal(size=(width, width)) * np.exp(rng.uniform(-3, 3, width)) for width in widths]
        found.append(np.concatenate([(root @ root.T)[lower_triangle(len(root))] for root in roots]))
    return found


def _after_scoring(point: Profiled) -> Profiled:
    """Newton's method would only double a variance that is far too small, where these steps reach it."""
    for _ in range(_MOST_SCORING_STEPS):
        found = point.problem.at(_scored(point))
        if found is None or found.value >= point.value:
            break
        point, fall = found, point.value - found.value
        if fall < point.structure.factors[0].count:
            break
    return point


def _scored(point: Profiled) -> Floats:
    """Fisher's scoring for each term alone, as if its groups were alike. No variance falls to zero."""
    found = []
    for term in point.structure.terms:
        own = (term.columns, term.columns)
        inverse = np.linalg.pinv(point.traces[term.factor][own], 1e-10, hermitian=True)
        count, old = point.structure.factors[term.factor].count, term.covariance(point.parameters)
        values, vectors = np.linalg.eigh(
            0.99 * old - count * inverse @ point.slopes[term.factor][own] @ inverse
        )
        found.append((0.01 * old + vectors * np.maximum(values, 0) @ vectors.T)[lower_triangle(term.width)])
    return np.concatenate(found)
