"""Functions that take a formula, or a fit that has one."""

from collections.abc import Mapping
from typing import Any, TypeVar, overload

import pandas as pd

from rlike.arguments import public
from rlike.design.frame import formula_data
from rlike.design.scope import Environment
from rlike.design.sources import as_source
from rlike.design.specification import FormulaLike, RowArgument, specify
from rlike.design.tables import frame_table_of, matrix_table_of
from rlike.errors import ArgumentError
from rlike.formulas.terms import Formula, Terms, as_formula, expand, update_formula
from rlike.generics.forwarding import method_of

Fit = TypeVar("Fit")
_FORMULAS = (str, Formula, Terms)


@public
def formula(x: object) -> Formula:
    """The formula of a fit, with its dot expanded, or the formula that a text spells.

    >>> from rlike import data, formula, lm
    >>> formula(lm("Volume ~ .", data("trees")))
    Volume ~ Girth + Height
    """
    return as_formula(x) if isinstance(x, _FORMULAS) else terms(x).formula


@public
def terms(x: object, data: object = None) -> Terms:
    """The terms of a fit or a formula. A dot needs `data`.

    >>> from rlike import terms
    >>> terms("y ~ a * b").term_labels
    ('a', 'b', 'a:b')
    """
    if isinstance(x, _FORMULAS):
        return expand(as_formula(x), None if data is None else as_source(data).names)
    found: Terms = method_of(x, "terms")
    return found


@overload
def update(object: FormulaLike, formula_: FormulaLike) -> Formula: ...
@overload
def update(object: Fit, formula_: "FormulaLike | None" = None, **changes: Any) -> Fit: ...
def update(object: object, formula_: "FormulaLike | None" = None, **changes: Any) -> object:
    """Fits a model again with a changed formula or other arguments, or changes a formula.

    In the new formula a dot stands for the old side. None takes an argument away.

    >>> from rlike import data, lm, update
    >>> cars = data("cars")
    >>> update(lm("dist ~ speed", cars), "log(.) ~ . + I(speed^2)").call
    lm(formula = log(dist) ~ speed + I(speed^2), data = cars)
    """
    if not isinstance(object, _FORMULAS):
        return method_of(object, "update")(formula_, **changes)
    if changes:
        raise ArgumentError(f"update() of a formula has no argument '{next(iter(changes))}'.")
    return update_formula(as_formula(object), as_formula(formula_))


@public
def model_matrix(
    object: object,
    data: object = None,
    contrasts_arg: Mapping[str, Any] | None = None,
    *,
    na_action: object = "na.omit",
    env: Environment | None = None,
) -> pd.DataFrame:
    """The design matrix of a formula or a fit, with R's columns. A fit's design is applied to new `data`.

    >>> from rlike import data, model_matrix
    >>> list(model_matrix("breaks ~ wool + tension", data("warpbreaks")))
    ['(Intercept)', 'woolB', 'tensionM', 'tensionH']
    """
    if isinstance(object, _FORMULAS):
        specification = specify(
            as_formula(object), data, contrasts=contrasts_arg, na_action=na_action, env=env
        )
        return matrix_table_of(formula_data(specification, for_fit=False).predictors)
    if contrasts_arg is not None:
        raise ArgumentError("A fit has its own contrasts. Pass formula(fit) to choose others.")
    model_data = method_of(object, "model_data", "model_matrix")
    return matrix_table_of(model_data.predictors if data is None else model_data.design.read(data, "data"))


@public
def model_frame(
    formula: object,
    data: object = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    *,
    weights: RowArgument = None,
    offset: RowArgument = None,
    env: Environment | None = None,
) -> pd.DataFrame:
    """The evaluated variables of a formula or a fit, in the complete rows.

    >>> from rlike import data, model_frame
    >>> model_frame("log(Ozone) ~ Wind", data("airquality")).shape
    (116, 2)
    """
    if not isinstance(formula, _FORMULAS) and data is None and subset is None:
        frame: pd.DataFrame = method_of(formula, "model_frame")()
        return frame
    model = as_formula(formula) if isinstance(formula, _FORMULAS) else terms(formula).formula
    specification = specify(
        model, data, subset=subset, weights=weights, offset=offset, na_action=na_action, env=env
    )
    return frame_table_of(formula_data(specification, for_fit=False))
