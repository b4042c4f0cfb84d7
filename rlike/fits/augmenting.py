"""`augment`: a model's rows with its predictions and, for an lm or a glm, its diagnostics."""

import contextlib
from collections.abc import Callable, Mapping
from typing import cast

import numpy as np

from rlike.arguments import confidence_level
from rlike.arrays import Floats
from rlike.design.formula_design import FormulaDesign
from rlike.design.frame import FormulaData
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.design.samples import vector_of
from rlike.design.sources import is_partitioned, needs_all_rows, run_once
from rlike.design.tables import frame_table_of
from rlike.errors import InputError
from rlike.fits.augmented_tables import beside_data, with_columns
from rlike.regression.deletion import deletion
from rlike.regression.fit import Regression, t_quantile
from rlike.regression.intervals import row_weights
from rlike.regression.prediction import Target
from rlike.row_results import RowTable


def augmented(
    rows: AnyData,
    data: object,
    newdata: object,
    predict: Callable[[Predictors], Floats],
    residuals: bool = True,
    read: Callable[[object], Predictors] | None = None,
) -> RowTable:
    """`newdata`, or else the fit's rows, with `.fitted` and, where the response is known, `.resid`."""
    if is_partitioned(newdata) or (newdata is None and rows.is_partitioned):
        needs_all_rows("augment()")
    newdata = run_once(newdata)
    predictors = rows.predictors if newdata is None else (read or rows.design.read)(newdata)
    fitted = predict(predictors).ravel()
    observed = _observed(rows, newdata) if residuals else None
    columns = {".fitted": fitted} | ({} if observed is None else {".resid": observed - fitted})
    return beside_rows(rows, data, newdata, predictors, columns)


def beside_rows(
    rows: AnyData, data: object, newdata: object, predictors: Predictors, columns: Mapping[str, Floats]
) -> RowTable:
    """New columns beside `newdata`, or else `data`, or else the model frame."""
    if newdata is not None:
        return with_columns(newdata, predictors.index, columns)
    if data is not None:
        return beside_data(rows, data, columns)
    frame = frame_table_of(cast(FormulaData, rows)) if isinstance(rows.design, FormulaDesign) else None
    return with_columns(frame, rows.index, columns)


def _influence_columns(fit: Regression, kind: str = "deviance") -> dict[str, Floats]:
    rows = deletion(fit, "augment")
    standardized = rows.standardized(rows.pearson if kind == "pearson" else rows.residuals)
    if fit.working_weights is not None:
        standardized[fit.working_weights == 0] = np.nan
    return {".hat": rows.hat, ".sigma": rows.sigma, ".cooksd": rows.cooks(), ".std.resid": standardized}


def with_diagnostics(
    fit: Regression,
    data: object,
    newdata: object,
    se_fit: bool,
    interval: str,
    level: float,
    response_scale: bool = False,
    residuals: str = "response",
) -> RowTable:
    """`augment` for an lm or a glm. `interval` is "none", "confidence" or "prediction"."""
    newdata = run_once(newdata)
    target = Target.of(fit, newdata)
    wants_errors = se_fit or interval != "none"
    values = target.predict(wants_errors)
    columns = {".fitted": values[:, 0]}
    if interval != "none":
        with np.errstate(divide="ignore"):
            noise = 1 / row_weights(target, newdata)[:, 0] if interval == "prediction" else 0
        variances = values[:, 1] + noise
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
        if not fit.generalized and (observed := _observed(fit.model_data, newdata)) is not None:
            columns[".resid"] = observed - values[:, 0]
    else:
        columns |= {".resid": fit.residual_values(residuals)} | _influence_columns(fit, residuals)
    return beside_rows(fit.model_data, data, newdata, target.predictors, columns)


def _observed(rows: AnyData, newdata: object) -> Floats | None:
    if newdata is None:
        return rows.y
    if isinstance(rows.design, FormulaDesign):
        # New rows need not have the response.
        with contextlib.suppress(InputError):
            return vector_of(rows.design.read_response(newdata), rows.response_name)
    return None
