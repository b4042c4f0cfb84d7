"""The one route from rows, new or a fit's own, to predictions, fitted values and residuals."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from rlike.arrays import Floats, Ints, Labelled, Labels, Unlabelled, series, table
from rlike.design.formula_design import FormulaDesign
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.design.sources import Index
from rlike.design.sparse import SparsePredictors
from rlike.fits.row_wise import predicts_row_wise, row_wise
from rlike.row_results import as_rows


def linear_predictor(predictors: Predictors, coefficients: Floats) -> Floats:
    """Rows by models, offset included. A column of `coefficients` is an intercept and then the slopes."""
    known = aliased_as_zero(coefficients)
    values = times_slopes(predictors, known[1:], coefficients[1:] != 0)
    values += known[0]
    return predictors.plus_offset(values)


def with_intercept_row(coefficients: Floats, has_intercept: bool) -> Floats:
    """As `linear_predictor` takes them: a model without an intercept gets one of zero."""
    return coefficients if has_intercept else np.vstack([np.zeros(coefficients.shape[1]), coefficients])


def times_slopes(
    predictors: Predictors, slopes: Floats, used: object = None, columns: Ints | None = None
) -> Floats:
    """X times `slopes`, which are for `columns` or for all of X.

    A missing value matters only to the models that use its column: those marked in `used`, or else those
    with a slope that is not zero.
    """

    def product(block: Floats) -> Floats:
        part = block if columns is None or len(columns) == block.shape[1] else block[:, columns]
        values = part @ slopes
        if not np.isfinite(values[:, :1]).all():
            known = np.isfinite(part)
            is_spoiled = ~known @ np.asarray(slopes != 0 if used is None else used)
            values = np.where(is_spoiled, values, np.where(known, part, 0.0) @ slopes)
        return values

    if isinstance(predictors, SparsePredictors):
        matrix = predictors.sparse()
        return np.asarray((matrix if columns is None else matrix[:, columns]) @ slopes)
    if not predictors.layout.dummy_terms:
        return predictors.map(product, slopes.shape[1])
    every = np.zeros((len(predictors.layout.names), slopes.shape[1]))
    every[slice(None) if columns is None else columns] = slopes
    values = predictors.map_linear(lambda block: block @ every, slopes.shape[1])
    if len(gaps := np.flatnonzero(~np.isfinite(values[:, :1]))):
        values[gaps] = predictors.take(gaps).map(product, slopes.shape[1])
    return values


def aliased_as_zero(coefficients: Floats) -> Floats:
    """An aliased slope has no effect. A NaN intercept stays, since it says that there is no model."""
    missing = np.isnan(coefficients)
    missing[0] = False
    return np.where(missing, 0.0, coefficients)


def by_model(values: Floats, rows: Labels, models: Labels = ("",)) -> Labelled:
    """A column for each model, or a Series for one."""
    return series(values[:, 0], rows) if len(models) == 1 else table(values, rows, models)


def read_rows(data: AnyData, newdata: object) -> Predictors:
    return data.design.read(newdata, "newdata")


def _less_response(data: AnyData, means: Floats) -> Floats:
    return data.y[:, None] - means


@dataclass(frozen=True)
class PredictionRule:
    """How one model of a fit, or several along its path, predict. It is sent to Dask's workers, so its
    functions should hold coefficients and not the fit.
    """

    compute: Callable[[Predictors], Floats]
    """The linear predictor with its offset, as rows by models unless `layout` says otherwise."""
    layout: Callable[[Floats, Index], Labelled] = by_model
    mean: Callable[[Floats], Floats] = np.asarray
    """The inverse link."""
    residuals: Callable[[AnyData, Floats], Floats] | None = _less_response
    """From the rows and their means; None where the response is not on the scale of the means."""
    read: Callable[[AnyData, object], Predictors] = read_rows

    @staticmethod
    def linear(coefficients: Floats, models: Labels = ("",)) -> "PredictionRule":
        """For a column of `coefficients` for each model, as `linear_predictor` takes them."""
        compute = partial(linear_predictor, coefficients=coefficients)
        return PredictionRule(compute, partial(by_model, models=models))


def padded(data: AnyData, predictors: Predictors, values: Floats) -> tuple[Floats, Index]:
    """The values of these rows and their labels. Under na.exclude a fit's dropped rows come back, as NaN."""
    if predictors is data.predictors and isinstance(data.design, FormulaDesign):
        return data.design.padded(values, predictors)
    return values, predictors.index


@dataclass(frozen=True)
class RowResults:
    """Applies a rule to rows in memory, or lazily to those of a Dask DataFrame."""

    model_data: AnyData
    rule: PredictionRule

    @predicts_row_wise
    def predict(self, newdata: object = None, as_means: bool = False) -> Labelled:
        rows = self.model_data.predictors if newdata is None else self.rule.read(self.model_data, newdata)
        values = self.rule.compute(rows)
        return self._result(rows, self.rule.mean(values) if as_means else values)

    @row_wise
    def resid(self) -> Labelled:
        assert self.rule.residuals
        rows = self.model_data.predictors
        return self._result(
            rows, self.rule.residuals(self.model_data, self.rule.mean(self.rule.compute(rows)))
        )

    def _result(self, rows: Predictors, values: Floats) -> Labelled:
        values, index = padded(self.model_data, rows, values)
        if index.name is not Unlabelled.NUMPY:
            return as_rows(self.rule.layout(values, index), index)
        # Giving a table its index a second time would be a tenth of a small prcomp.
        result = self.rule.layout(values, pd.RangeIndex.from_range(range(len(index))))
        return result if isinstance(result, pd.DataFrame) else as_rows(result, index)
