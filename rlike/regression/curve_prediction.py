"""Standard errors and intervals for the predictions of a curve that is not a linear model."""

import numpy as np

from rlike.arguments import confidence_level, match_option
from rlike.arrays import Floats, Labelled
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.errors import InputError
from rlike.fits.rules import padded
from rlike.inference.wald import t_intervals
from rlike.regression.prediction import Prediction
from rlike.row_results import row_table, row_vector


def prediction_with_errors(
    data: AnyData,
    rows: Predictors,
    values: Floats,
    errors: Floats,
    spread: tuple[float, float],
    se_fit: bool,
    interval: str,
    level: float,
) -> "Prediction | Labelled":
    """Lays them out as an lm does. `spread` holds the residual degrees of freedom and the residual scale."""
    df, scale = spread
    kind = match_option(interval, "interval", ("none", "confidence", "prediction"))
    fit: Labelled = row_vector(*padded(data, rows, values))
    if kind != "none":
        if kind == "prediction" and data.weights is not None and (data.weights != 1).any():
            raise InputError(
                "A weighted fit has no prediction interval, since a new row's weight is unknown."
            )
        widths = np.hypot(errors, scale) if kind == "prediction" else errors
        ends = t_intervals(values, widths, confidence_level(level), df)
        fit = row_table(*padded(data, rows, np.column_stack([values, ends])), ("fit", "lwr", "upr"))
    if not se_fit:
        return fit
    errors, index = padded(data, rows, errors)
    return Prediction(fit, row_vector(errors, index), df, scale, _rows=index)
