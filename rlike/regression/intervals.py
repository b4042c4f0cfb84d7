"""predict for lm and glm: standard errors, and confidence and prediction intervals."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rlike.arrays import Floats, Labelled
from rlike.design.formula_design import FormulaDesign
from rlike.design.row_arguments import RowArguments
from rlike.design.sources import run_once
from rlike.errors import InputError
from rlike.expressions.coerce import as_floats
from rlike.expressions.values import Factor
from rlike.formulas.deparse import deparse
from rlike.formulas.grammar import parse
from rlike.formulas.terms import as_formula
from rlike.formulas.trees import variable_names
from rlike.inference.wald import t_quantile
from rlike.regression.prediction import Prediction, Target, term_effects

if TYPE_CHECKING:
    from rlike.regression.fit import Regression


def predict_regression(
    fit: "Regression",
    newdata: object,
    *,
    kind: str,
    se_fit: bool,
    sigma: float,
    terms: str | Iterable[str] | None,
    rankdeficient: str,
    df: float | None = None,
    interval: str = "none",
    level: float = 0.95,
    pred_var: object = None,
    weights: object = None,
) -> "Labelled | Prediction":
    """Predicts the "link", "response" or "terms". An interval needs `df`, and is on the link's scale."""
    # The weights of a prediction interval are read from the rows a second time.
    newdata = run_once(newdata) if interval == "prediction" else newdata
    target = Target.of(fit, newdata)
    needs_variances = se_fit or interval != "none"
    if kind == "terms":
        shares = term_effects(fit, target.predictors, terms, needs_variances)
        values, unscaled = shares.effects, shares.unscaled_variances
        target.blank_arbitrary(rankdeficient, values, unscaled)
        labelled: Callable[[Floats], Labelled] = partial(shares.labelled, target)
    else:
        is_known = not (target.is_new or needs_variances or target.may_be_arbitrary)
        both = fit.linear_predictor[:, None] if is_known else target.predict(needs_variances, rankdeficient)
        values, unscaled, labelled = both[:, :1], both[:, 1:], partial(_column, target)
    means = fit.inverse_link(values) if kind == "response" else values
    if not needs_variances:
        return labelled(means)
    variances = unscaled * sigma**2
    bounds = []
    if interval != "none":
        assert df is not None
        noise = (
            _new_row_variance(target, newdata, sigma, pred_var, weights) if interval == "prediction" else 0.0
        )
        margins = t_quantile(level, df) * np.sqrt(variances + noise)
        with np.errstate(invalid="ignore"):
            bounds = [values - margins, values + margins]
    if kind == "terms":
        lower, upper = map(labelled, bounds) if bounds else (None, None)
        return Prediction(
            labelled(values), labelled(np.sqrt(variances)), df, sigma, lower, upper, target.rows
        )
    if bounds:
        columns = np.array([part[:, 0] for part in (values, *bounds)]).T
        result: Labelled = target.table(columns, ("fit", "lwr", "upr"))
    else:
        result = labelled(means)
    if not se_fit:
        return result
    slopes = np.abs(fit.inverse_link_slope(values)) if kind == "response" else 1
    return Prediction(result, labelled(slopes * np.sqrt(variances)), df, sigma, _rows=target.rows)


def _column(target: Target, values: Floats) -> Labelled:
    return target.series(values[:, 0])


def _new_row_variance(
    target: Target, newdata: object, sigma: float, pred_var: object, weights: object
) -> Floats:
    if pred_var is not None:
        return _per_row(target, newdata, pred_var, "pred_var")
    with np.errstate(divide="ignore"):
        if weights is None:
            return sigma**2 / row_weights(target, newdata)
        return sigma**2 / _per_row(target, newdata, weights, "weights")


def row_weights(target: Target, newdata: object) -> Floats:
    """The weights that the fit gives to these rows, as a column, for their prediction intervals."""
    data = target.fit.model_data
    if not target.fit.is_weighted:
        return np.ones((1, 1))
    if not target.is_new:
        assert data.weights is not None
        return data.weights[:, None]
    try:
        return _per_row(target, newdata, _weights_in(data.design, newdata), "weights")
    except InputError as error:
        if not data.is_partitioned and data.weights is not None and not target.fit.has_unequal_weights:
            return data.weights[:1, None]
        raise InputError(
            f"The fit is weighted, so a prediction interval needs the weight of each new row. {error} "
            "Pass weights= to predict(): a number, an array, or an expression in the new rows."
        ) from None


def _weights_in(design: FormulaDesign, newdata: object) -> Floats:
    """The fit's expression for its weights in new rows, where `mean(w)` keeps its fitted value."""
    text = design.specification.weights
    if not isinstance(text, str):
        raise InputError("Its own weights were an array.")
    node, scope = parse(text), design._scope(newdata, "newdata")
    value = scope.checked(node, text)
    assert not isinstance(value, Factor)
    # Such as 1:50, which fits any 50 rows and says nothing about them.
    if not set(variable_names(node)) & set(scope.source.names):
        raise InputError(f"Its own weights, {text}, use no column of 'newdata'.")
    return as_floats(value).ravel()


def _per_row(target: Target, newdata: object, argument: object, name: str) -> Floats:
    """A number, an array, or an R expression in the new rows, as a column."""
    if isinstance(argument, str):
        if not target.is_new:
            raise InputError(f"'{name}' can be an expression only when there is 'newdata'.")
        text = deparse(as_formula(argument).right) if argument.lstrip().startswith("~") else argument
        argument = target.fit.model_data.design.read_numbers(text, newdata, name)
    if not pd.api.types.is_list_like(argument):
        argument = np.full(target.predictors.n, argument)
    rows = RowArguments(target.predictors.index)
    values: Floats = rows.numbers(argument, name).values
    rows.check_matched(None, None)
    if (values < 0).any():
        raise InputError(f"'{name}' must not be negative.")
    return values[:, None]
