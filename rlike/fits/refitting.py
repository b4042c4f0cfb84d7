"""Records a fitter's call, and makes it again with changes. A refit is a call of the public fitter."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import pandas as pd

from rlike.arrays import is_labelled
from rlike.calls.recording import Call, record_call
from rlike.design.keeping import private_copy
from rlike.design.model_data import AnyData
from rlike.design.sparse import is_sparse, matrix_of
from rlike.design.specification import Respecified, Specification
from rlike.fits.updating import ARGUMENTS
from rlike.formulas.terms import Formula
from rlike.numerics.random.stream import STREAM
from rlike.row_results import row_table


@cache
def defaults_of(fitter: Callable[..., object]) -> dict[str, object]:
    return {name: one.default for name, one in inspect.signature(fitter).parameters.items()}


def record_fit(
    fitter: Callable[..., object], given: Mapping[str, Any], own: Collection[str] = (), **how: Any
) -> Call:
    """The call of a fitter, which starts with `record_fit(fitter, locals())`. `how` goes to `record_call`.

    The first parameter is the formula, or else the matrix. With a formula, a `y` can only be its data.
    `own` names arguments that do not mean what they do in `lm`, such as the `weights` of `gls`.
    """
    defaults = defaults_of(fitter)
    first = next(iter(defaults))
    model = given[first] if given.get("formula") is None else given["formula"]
    elsewhere = (first, "y", *ARGUMENTS) if isinstance(model, str | Formula) else (first, "env")
    options = {
        name: dict(value) if isinstance(value, dict) else private_copy(value)
        for name, default in defaults.items()
        if ((value := given[name]) is not default and name not in elsewhere) or name in own
    }
    call = model.call if isinstance(model, Respecified) else record_call(fitter, given, **how)
    shown = call.function, call.arguments, call.parameters, call.dots, call.unnamed
    return Call(*shown, fitter, options, STREAM.bookmark())


def call_again(call: Call, model: Specification | AnyData | None, changes: Mapping[str, Any]) -> Any:
    """Fits `model`, a specification or the rows of a matrix call. None among `changes` restores a default.

    A call whose options hold its first argument needs no `model`.
    """
    assert call.fitter
    options = {
        name: value for name, value in {**call.options, **changes}.items() if changes.get(name, 0) is not None
    }
    if isinstance(model, Specification):
        return call.fitter(Respecified(model.formula.response, model.formula.right, model, call), **options)
    first = next(iter(defaults_of(call.fitter)))
    fit = call.fitter(
        options.pop(first) if first in options or model is None else given_matrix(model), **options
    )
    return replace(fit, call=replace(call, options=fit.call.options, draws=fit.call.draws))


def given_matrix(data: AnyData) -> object:
    """The x of a matrix call, in the form in which it was given."""
    matrix: Any = matrix_of(data.predictors)
    is_named = getattr(data.design, "named", False)
    if is_sparse(matrix) or not (is_named or is_labelled(data.index)):
        return matrix
    return row_table(matrix, data.index, data.names if is_named else pd.RangeIndex(matrix.shape[1]))
