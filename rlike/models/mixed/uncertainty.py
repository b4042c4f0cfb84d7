"""The variances of a linear mixed model's predictions, in units of the residual variance."""

import numpy as np

from rlike.arrays import Floats
from rlike.design.predictors import Predictors
from rlike.design.tables import with_intercept
from rlike.models.mixed.criterion import Profiled
from rlike.models.mixed.prediction import chosen_columns
from rlike.models.mixed.products import RandomRows

_BLOCK_CELLS = 2_000_000


def own_variances(point: Profiled, x: Floats, rows: Predictors) -> Floats:
    """For the fit's own rows, whose model matrix is `x`. Times the weights, these are the leverages."""
    z, fixed = RandomRows.of(point.structure, rows), x @ point.problem.basis
    for column, effects in zip(fixed.T, point.factorization.solve(point.problem.crossed).T, strict=False):
        column -= z.times(effects)
    return np.asarray(np.square(fixed @ point.root).sum(axis=1) + point.factorization.row_variances(z))


def new_variances(point: Profiled, x: Floats, rows: Predictors, re_form: object) -> Floats:
    """For any rows, with the effects that `re_form` names. An unseen group adds its prior variance."""
    structure, fixed, found = point.structure, x @ point.problem.basis, np.zeros(rows.n)
    parts = []
    for term, used in zip(structure.terms, chosen_columns(structure, rows, re_form), strict=True):
        if used.any():
            factor, columns = structure.factors[term.factor], with_intercept(term.bar.side.on(rows)) * used
            codes = factor.grouping(rows).codes
            found += (codes < 0) * np.square(columns @ term.root(point.parameters)).sum(axis=1)
            parts.append((factor, term.columns, codes, (codes >= 0)[:, None] * columns @ term.basis))
    step = max(_BLOCK_CELLS // structure.effect_count, 1)
    for start in range(0, rows.n if parts else 0, step):
        span = slice(start, start + step)
        z = np.zeros((structure.effect_count, len(found[span])))
        for factor, own, codes, columns in parts:
            factor.of(z)[codes[span], own, np.arange(z.shape[1])] = columns[span]
        solved = point.factorization.solve(z)
        found[span] += (z * solved).sum(axis=0)
        fixed[span] -= solved.T @ point.problem.crossed[:, :-1]
    return np.asarray(found + np.square(fixed @ point.root).sum(axis=1))
