"""`augment` for an lm or a glm: predictions, residuals and influence."""

from typing import TYPE_CHECKING

import numpy as np

from rlike.arguments import confidence_level
from rlike.arrays import Floats
from rlike.design.sources import run_once
from rlike.fits.augmenting import beside_rows, observed_in
from rlike.inference.wald import t_quantile
from rlike.regression.deletion import deletion
from rlike.regression.intervals import row_weights
from rlike.regression.prediction import Target
from rlike.row_results import RowTable

if TYPE_CHECKING:
    from rlike.regression.fit import Regression


def _influence_columns(fit: "Regression", kind: str = "deviance") -> dict[str, Floats]:
    rows = deletion(fit, "augment")
    standardized = rows.standardized(rows.pearson if kind == "pearson" else rows.residuals)
    if fit.working_weights is not None:
        standardized[fit.working_weights == 0] = np.nan
    return {".hat": rows.hat, ".sigma": rows.sigma, ".cooksd": rows.cooks(), ".std.resid": standardized}


def with_diagnostics(
    fit: "Regression",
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
        if not fit.generalized and (observed := observed_in(fit.model_data, newdata)) is not None:
            columns[".resid"] = observed - values[:, 0]
    else:
        columns |= {".resid": fit.residual_values(residuals)} | _influence_columns(fit, residuals)
    return beside_rows(fit.model_data, data, newdata, target.predictors, columns)
