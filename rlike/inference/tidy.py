"""The tidy tables of a regression: a row for each coefficient, or for each row of the data."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rlike.arguments import confidence_level
from rlike.arrays import Floats
from rlike.design.model_data import Design, ModelData
from rlike.design.sources import as_source
from rlike.errors import InputError
from rlike.expressions.values import array_of
from rlike.formulas.trees import variable_names
from rlike.inference.deletion import Checkable, deletion
from rlike.inference.prediction import Target
from rlike.inference.regression import Regression, coefficient_tests, t_quantile
from rlike.reports.tidy import coefficient_frame


def fit_tests(fit: Regression, errors: Floats, df: float) -> Floats:
    """The coefficient table under these standard errors, with NaN in the aliased rows."""
    estimable = fit.solution.estimable
    values = np.full((len(fit.coefficient_names), 4), np.nan)
    values[estimable] = coefficient_tests(fit.solution.coefficients[estimable, 0], errors, df)
    return values


def tidy_coefficients(fit: Regression, intervals: pd.DataFrame | None, exponentiate: bool) -> pd.DataFrame:
    frame = coefficient_frame(
        fit.coefficient_names, fit_tests(fit, fit.standard_errors(), fit.reference_df), intervals
    )
    if exponentiate:
        columns = frame.columns.intersection(["estimate", "conf.low", "conf.high"])
        with np.errstate(over="ignore"):
            frame[columns] = np.exp(frame[columns])
    return frame


def with_columns(frame: pd.DataFrame, columns: Mapping[str, Floats]) -> pd.DataFrame:
    """What `augment` returns: the rows, led by their names unless those only count them, and new columns."""
    result = frame.assign(**columns)
    index = result.index
    counts = len(index) and (index[0] in (0, 1, "1")) and _numbers_from(index, int(index[0]))
    if len(index) and not counts and ".rownames" not in result:
        result.insert(0, ".rownames", index.to_flat_index().astype(str))
    return result


def _numbers_from(index: "pd.Index[int]", start: int) -> bool:
    numbers = pd.RangeIndex(start, start + len(index))
    return index.equals(numbers) or (index.dtype == "str" and index.equals(numbers.astype(str)))


def beside_data(rows: ModelData[Design], data: object, columns: Mapping[str, Floats]) -> pd.DataFrame:
    """Values of the fit's rows, beside the data that it was fitted to. Rows that it dropped get NaN."""
    frame, predictors = as_source(data).to_pandas(), rows.predictors
    if frame.index.equals(predictors.index):
        return with_columns(frame, columns)
    if frame.index.equals(predictors.labels):
        places = predictors.positions
    elif frame.index.is_unique:
        places = frame.index.get_indexer(predictors.index)
    else:
        places = np.array([-1])
    if places is None or (places < 0).any():
        raise InputError(
            "'data' must hold the rows of the fit, under the same index. For other rows pass 'newdata'."
        )
    spread = {name: np.full(len(frame), np.nan) for name in columns}
    for name, values in columns.items():
        spread[name][places] = values
    return with_columns(frame, spread)


def influence_columns(fit: Checkable, kind: str = "deviance") -> dict[str, Floats]:
    rows = deletion(fit, "augment")
    standardized = rows.standardized(rows.pearson if kind == "pearson" else rows.residuals)
    if fit.working_weights is not None:
        standardized[fit.working_weights == 0] = np.nan
    return {".hat": rows.hat, ".sigma": rows.sigma, ".cooksd": rows.cooks(), ".std.resid": standardized}


def augmented(
    fit: Checkable,
    data: object,
    newdata: object,
    se_fit: bool,
    interval: str,
    level: float,
    response_scale: bool = False,
    residuals: str = "response",
) -> pd.DataFrame:
    """`interval` is "none", "confidence" or "prediction"."""
    target = Target.of(fit, newdata)
    wants_errors = se_fit or interval != "none"
    values = target.predict(wants_errors)
    columns = {".fitted": values[:, 0]}
    if interval != "none":
        weights = fit.working_weights if newdata is None and fit.working_weights is not None else np.ones(1)
        with np.errstate(divide="ignore"):
            variances = values[:, 1] + (1 / weights if interval == "prediction" else 0)
        margins = t_quantile(confidence_level(level, "conf_level"), fit.reference_df) * np.sqrt(
            fit.dispersion * variances
        )
        columns |= {".lower": values[:, 0] - margins, ".upper": values[:, 0] + margins}
    if response_scale:
        columns = {name: fit.inverse_link(eta) for name, eta in columns.items()}
    if se_fit:
        slope = np.abs(fit.inverse_link_slope(values[:, 0])) if response_scale else 1
        columns[".se.fit"] = np.sqrt(fit.dispersion * values[:, 1]) * slope
    if newdata is not None:
        if not fit.generalized and _has_response(fit, newdata):
            observed = array_of(fit.model_data.design.read_response(newdata))
            columns[".resid"] = np.ravel(observed) - values[:, 0]
        return with_columns(as_source(newdata, "newdata").to_pandas(), columns)
    columns |= {".resid": fit.residual_values(residuals)} | influence_columns(fit, residuals)
    return beside_data(fit.model_data, fit.model if data is None else data, columns)


def _has_response(fit: Regression, newdata: object) -> bool:
    design = fit.model_data.design
    needed = {name for name in variable_names(design.terms.variables[0]) if name in design.inputs}
    per_row = {name for name in needed if len(array_of(design.inputs[name])) == design.row_count}
    return bool(per_row) and per_row <= set(as_source(newdata, "newdata").names)
