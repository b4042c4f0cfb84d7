"""A fit's results by row: for new rows, or for its own, where na.exclude brings the dropped ones back."""

from collections.abc import Callable

import pandas as pd

from rlike.arrays import Floats, Labelled, series
from rlike.design.formula_design import FormulaDesign
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.design.sources import Index, is_partitioned, needs_all_rows
from rlike.inference.augmenting import with_predictions


class RowParts:
    """R's parts `fitted.values` and `residuals`, for a fit whose methods need no arguments."""

    def fitted(self) -> Labelled:
        raise NotImplementedError

    def resid(self) -> Labelled:
        raise NotImplementedError

    @property
    def fitted_values(self) -> Labelled:
        return self.fitted()

    @property
    def residuals(self) -> Labelled:
        return self.resid()


def predictors_of(rows: AnyData, newdata: object) -> Predictors:
    return rows.predictors if newdata is None else rows.design.read(newdata, "newdata")


def labelled(rows: AnyData, predictors: Predictors, values: Floats) -> tuple[Floats, Index]:
    """The values of these predictors' rows, and their labels."""
    if predictors is rows.predictors and isinstance(rows.design, FormulaDesign):
        return rows.design.padded(values, predictors)
    return values, predictors.index


def residuals_of(rows: AnyData, fitted: Floats) -> "pd.Series[float]":
    return series(*labelled(rows, rows.predictors, rows.y - fitted))


def augmented(
    rows: AnyData, data: object, newdata: object, predict: Callable[[Predictors], Floats]
) -> pd.DataFrame:
    """`augment` for a model of which `predict` gives one column."""
    if is_partitioned(newdata) or (newdata is None and rows.is_partitioned):
        needs_all_rows("augment()")
    predictors = predictors_of(rows, newdata)
    return with_predictions(rows, data, newdata, series(predict(predictors).ravel(), predictors.index))
