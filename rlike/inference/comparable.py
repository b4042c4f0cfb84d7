"""Whether the likelihoods of several fits are of the same observations, so that their criteria compare."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rlike.design.frame import FormulaData
from rlike.errors import InputError
from rlike.expressions.values import Factor, Numeric
from rlike.fits.formula_model import FormulaModel
from rlike.inference.comparison import check_same_rows
from rlike.models.generalized.base import Generalized
from rlike.models.generalized.families import Family
from rlike.models.generalized.responses import observed


def check_same_observations(criterion: str, fits: Sequence[object], counts: Sequence[int]) -> None:
    """Refuses fits to different rows or responses. `counts` are their numbers of observations."""
    try:
        for number, (fit, count) in enumerate(zip(fits[1:], counts[1:], strict=True), 2):
            if count != counts[0]:
                raise InputError(
                    f"The models were fitted to different numbers of rows: model 1 to {counts[0]:,} and "
                    f"model {number} to {count:,}. If missing values are the cause, fit both to na_omit() of "
                    "the columns used."
                )
            if isinstance(fits[0], FormulaModel) and isinstance(fit, FormulaModel):
                _check_pair(fits[0], fit, number)
    except InputError as error:
        raise InputError(f"These values of {criterion} do not compare. {error}") from None


def _check_pair(first: FormulaModel, other: FormulaModel, number: int) -> None:
    pair = first, other
    # Two factors are compared by their labels, since it does not matter which level is success.
    by_label = all(isinstance(fit.model_data.design.values[0], Factor) for fit in pair)
    if first.model_data.is_partitioned or other.model_data.is_partitioned:
        hashes = {
            fit.model_data.reduce(partial(_fingerprint, _family_of(fit)), operator.add) % (1 << 64)
            for fit in pair
        }
        if len(hashes) > 1:
            raise InputError(f"Models 1 and {number} were fitted to different rows or responses.")
        return
    ours, theirs = (_observations(_family_of(fit), fit.model_data, by_label) for fit in pair)
    check_same_rows(ours, theirs, number)


def _family_of(fit: FormulaModel) -> Family | None:
    """None for a Gaussian model, whose weights are part of the model and not of the data."""
    return fit.family if isinstance(fit, Generalized) and fit.family.family != "gaussian" else None


def _observations(family: Family | None, rows: FormulaData, by_label: bool = False) -> FormulaData:
    """The rows of positive weight, with the response as the likelihood sees it, however it was spelled."""
    if family is not None and not by_label:
        seen = observed(family, rows)
        rows = replace(rows, response=Numeric(seen.y), weights=seen.weights)
    if rows.weights is not None and not rows.weights.all():
        rows = rows.take(np.flatnonzero(rows.weights))
    return rows if family else replace(rows, weights=None)


def _fingerprint(family: Family | None, rows: FormulaData) -> int:
    return _observations(family, rows).fingerprint()
