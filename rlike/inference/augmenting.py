"""`augment`: a model's rows with its predictions and, for an lm or a glm, its diagnostics."""

import contextlib
from typing import cast

import numpy as np
import pandas as pd

from rlike.arguments import confidence_level
from rlike.arrays import Floats
from rlike.design.formula_design import FormulaDesign
from rlike.design.frame import FormulaData
from rlike.design.model_data import AnyData
from rlike.design.sources import as_source, is_partitioned, needs_all_rows
from rlike.design.tables import frame_table_of
from rlike.errors import InputError
from rlike.inference.deletion import deletion
from rlike.inference.prediction import Target
from rlike.inference.regression import Regression, t_quantile
from rlike.inference.samples import vector_of
from rlike.inference.tidy import beside_data, with_columns


def with_predictions(
    rows: AnyData, data: object, newdata: object, predicted: "pd.Series[float]", residuals: bool = True
) -> pd.DataFrame:
    """`newdata`, or else the fit's rows, with `.fitted` and, where the response is known, `.resid`."""
    if is_partitioned(predicted):
        needs_all_rows("augment()")
    fitted: Floats = np.asarray(predicted)
    observed = _observed(rows, newdata) if residuals else None
    columns = {".fitted": fitted} | ({} if observed is None else {".resid": observed - fitted})
    bare = pd.DataFrame(index=predicted.index)
    if newdata is not None:
        is_array = isinstance(newdata, np.ndarray | pd.Series | list | tuple)
        return with_columns(bare if is_array else as_source(newdata, "newdata").to_pandas(), columns)
    if data is None:
        data = frame_table_of(cast(FormulaData, rows)) if isinstance(rows.design, FormulaDesign) else bare
    return beside_data(rows, data, columns)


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
) -> pd.DataFrame:
    """`augment` for an lm or a glm. `interval` is "none", "confidence" or "prediction"."""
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
        if not fit.generalized and (observed := _observed(fit.model_data, newdata)) is not None:
            columns[".resid"] = observed - values[:, 0]
        return with_columns(as_source(newdata, "newdata").to_pandas(), columns)
    columns |= {".resid": fit.residual_values(residuals)} | _influence_columns(fit, residuals)
    return beside_data(fit.model_data, fit.model if data is None else data, columns)


def _observed(rows: AnyData, newdata: object) -> Floats | None:
    if newdata is None:
        return rows.y
    if isinstance(rows.design, FormulaDesign):
        # New rows need not have the response.
        with contextlib.suppress(InputError):
            return vector_of(rows.design.read_response(newdata), rows.response_name)
    return None
