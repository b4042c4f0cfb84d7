"""Finds the covariance parameters of a linear mixed model."""

import numpy as np

from rlike.arrays import Floats
from rlike.errors import InputError
from rlike.models.mixed.criterion import Problem, Profiled
from rlike.models.mixed.optimizer import Minimum, minimize
from rlike.models.mixed.structure import lower_triangle

_MOST_SCORING_STEPS = 30


def optimum(problem: Problem, start: Floats | None = None) -> Minimum[Profiled]:
    point = problem.at(problem.structure.identity() if start is None else start)
    if point is None:
        raise InputError("The fixed and random effects fit the response exactly, so no variance is left.")
    for _ in range(_MOST_SCORING_STEPS):
        found = problem.at(_scored(point))
        if found is None or found.value >= point.value:
            break
        point, fall = found, point.value - found.value
        if fall < problem.structure.factors[0].count:
            break
    return minimize(problem.at, point, problem.structure.widths)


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
