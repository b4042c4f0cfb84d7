"""The variances of a linear mixed model's predictions, in units of the residual variance."""

import numpy as np

from rlike.arrays import Floats
from rlike.design.predictors import Predictors
from rlike.design.tables import with_intercept
from rlike.models.mixed.criterion import Profiled
from rlike.models.mixed.prediction import chosen_columns
from rlike.models.mixed.products import RandomRows


def prediction_variances(point: Profiled, x: Floats, rows: Predictors, re_form: object = None) -> Floats:
    """For rows whose model matrix is `x`, with the effects that `re_form` names.

    An unseen group adds its prior variance. Times their weights, the fit's own rows give their leverages.
    """
    structure, fixed, found = point.structure, x @ point.problem.basis, np.zeros(rows.n)
    codes = [np.zeros(rows.n, np.intp) for _ in structure.factors]
    inner = tuple(np.zeros((factor.width, rows.n)) for factor in structure.factors)
    for term, used in zip(structure.terms, chosen_columns(structure, rows, re_form), strict=True):
        if used.any():
            own = structure.factors[term.factor].grouping(rows).codes
            columns = with_intercept(term.bar.side.on(rows)) * used
            found[own < 0] += np.square(columns[own < 0] @ term.root(point.parameters)).sum(axis=1)
            codes[term.factor] = np.maximum(own, 0)
            inner[term.factor][term.columns] = term.basis.T @ columns.T * (own >= 0)
    z = RandomRows(structure, tuple(codes), inner)
    for column, effects in zip(fixed.T, point.factorization.solve(point.problem.crossed).T, strict=False):
        column -= z.times(effects)
    found += point.factorization.row_variances(z)
    return np.asarray(found + np.square(fixed @ point.root).sum(axis=1))
