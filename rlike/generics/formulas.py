"""Functions that take a formula, or a fit that has one."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar, overload

import numpy as np
import pandas as pd

from rlike.arguments import public, readable
from rlike.design.evaluated import evaluated
from rlike.design.frame import FormulaData, formula_data, learned_design, model_rows
from rlike.design.layout import lay_out
from rlike.design.model_data import ModelData
from rlike.design.predictors import Predictors
from rlike.design.scope import Environment
from rlike.design.sources import as_source
from rlike.design.specification import FormulaLike, RowArgument, checked_contrasts, match_na_action, specify
from rlike.design.tables import frame_table_of, matrix_table_of
from rlike.errors import ArgumentError, InputError, listing
from rlike.expressions.values import incomplete_rows
from rlike.fits.fit import Fit as Fitted
from rlike.fits.forwarding import method_of
from rlike.formulas.terms import Formula, Terms, as_formula, expand, update_formula

Fit = TypeVar("Fit")
_FORMULAS = (str, Formula, Terms)


@public
def formula(x: object) -> Formula:
    """The formula of a fit, with its dot expanded, or the formula that a text spells.

    Parameters
    ----------
    x
        A fit, its terms, or text such as "y ~ x".

    Returns
    -------
    A formula, which prints as R would print it.

    >>> from rlike import data, formula, lm
    >>> formula(lm("Volume ~ .", data("trees")))
    Volume ~ Girth + Height
    """
    return as_formula(x if isinstance(x, _FORMULAS) else x.formula() if isinstance(x, Fitted) else terms(x))


@public
def terms(x: object, data: object = None) -> Terms:
    """The terms of a fit or a formula.

    Parameters
    ----------
    x
        A fit or a formula.
    data
        The frame whose columns a dot in the formula stands for.

    Returns
    -------
    The terms, with their `term_labels` and the `order` of each.

    >>> from rlike import terms
    >>> terms("y ~ a * b").term_labels
    ('a', 'b', 'a:b')
    """
    if isinstance(x, Terms):
        return x
    if isinstance(x, _FORMULAS):
        return expand(as_formula(x), None if data is None else as_source(data).names)
    found: Terms = method_of(x, "terms")
    return found


@overload
def update(object: FormulaLike, formula_: FormulaLike) -> Formula: ...
@overload
def update(object: Fit, formula_: "FormulaLike | None" = None, **changes: Any) -> Fit: ...
@readable
def update(object: object, formula_: "FormulaLike | None" = None, **changes: Any) -> object:
    """Fits a model again with a changed formula or other arguments, or changes a formula.

    Parameters
    ----------
    object
        A fit or a formula.
    formula_
        The new formula, in which a dot stands for the old side. By default a fit keeps its own.
    **changes
        New values for any arguments of the fitter. None takes an argument away.

    Returns
    -------
    A new fit, or a new formula.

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

    Parameters
    ----------
    object
        A formula, a fit, or `terms(fit)`.
    data
        The frame to evaluate. A fit and its terms apply the levels, knots and centres that they learned.
    contrasts_arg
        A dict from a factor's name to its coding, for a formula or terms.
    na_action, env
        As in `lm`.

    Returns
    -------
    A DataFrame with a row for each complete row and a column for each coefficient.

    >>> from rlike import data, model_matrix
    >>> list(model_matrix("breaks ~ wool + tension", data("warpbreaks")))
    ['(Intercept)', 'woolB', 'tensionM', 'tensionH']
    """
    if fitted := _fitted_to(object):
        return matrix_table_of(_fitted_columns(fitted, data, contrasts_arg, match_na_action(na_action)))
    if isinstance(object, _FORMULAS):
        specification = specify(
            as_formula(object), data, contrasts=contrasts_arg, na_action=na_action, env=env
        )
        return matrix_table_of(formula_data(specification, for_fit=False).predictors)
    if contrasts_arg is not None:
        raise ArgumentError("A fit has its own contrasts. Pass terms(fit) to choose others.")
    model_data = method_of(object, "model_data", "model_matrix")
    if not hasattr(type(object), "model_matrix") and isinstance(object, Fitted):
        raise ArgumentError("This model has no terms, and so no model matrix.")
    # A model may have other columns than its terms give, as the bases of smooths are.
    if data is None and isinstance(object, Fitted):
        return object.model_matrix()
    rows = model_data.predictors if data is None else model_data.design.read(data, "data")
    return getattr(object, "_matrix_of", matrix_table_of)(rows)


def _fitted_to(model: object) -> FormulaData | None:
    return model.fitted_to if isinstance(model, Terms) and isinstance(model.fitted_to, ModelData) else None


def _fitted_columns(fitted: FormulaData, data: object, contrasts: object, na_action: str) -> Predictors:
    design, rows = fitted.design, fitted.predictors
    if data is not None:
        # The fit's `offset` argument is no part of its terms.
        rows = replace(design, specification=replace(design.specification, offset=None)).read(data, "data")
        labelled = zip(design.terms.variable_labels, rows.values, strict=True)
        gaps = {label: incomplete_rows(value) for label, value in labelled if value is not None}
        gaps = {label: missing for label, missing in gaps.items() if missing.any()}
        if gaps and na_action == "na.fail":
            raise InputError(
                f"There are missing values in {listing(list(gaps))}, and na_action is 'na.fail'."
            )
        if gaps and na_action != "na.pass":
            rows = rows.take(np.flatnonzero(~np.logical_or.reduce(list(gaps.values()))))
    if chosen := checked_contrasts(contrasts):
        chosen = {**(design.specification.contrasts or {}), **chosen}
        rows = replace(rows, layout=lay_out(design.terms, design.values, chosen))
    return rows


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

    Parameters
    ----------
    formula
        A formula, a fit, or `terms(fit)`.
    data
        The frame to evaluate. A fit and its terms apply the knots and centres that they learned.
    subset, na_action, weights, offset, env
        As in `lm`.

    Returns
    -------
    A DataFrame with a column for each variable, the response first.

    >>> from rlike import data, model_frame
    >>> model_frame("log(Ozone) ~ Wind", data("airquality")).shape
    (116, 2)
    """
    if not isinstance(formula, _FORMULAS) and data is None and subset is None:
        frame: pd.DataFrame = method_of(formula, "model_frame")()
        return frame
    model = formula if isinstance(formula, _FORMULAS) else terms(formula)
    specification = specify(
        as_formula(model), data, subset=subset, weights=weights, offset=offset, na_action=na_action, env=env
    )
    if not (fitted := _fitted_to(model)):
        return frame_table_of(formula_data(specification, for_fit=False))
    design = fitted.design
    specification = replace(
        specification,
        source=design.specification.source if data is None else specification.source,
        environment=ChainMap(dict(design.specification.environment), specification.environment),  # type: ignore[arg-type]
    ).loaded(design.terms, for_fit=False)
    rows = evaluated(specification, design.terms, dict(design.memory), for_fit=False)
    rows.require_rows()
    return frame_table_of(model_rows(rows, learned_design(rows, specification, for_fit=False)))
