"""`augment`: a model's rows with its predictions."""

import contextlib
from collections.abc import Mapping
from typing import Any, cast

from numpy.typing import NDArray

from rlike.arrays import Floats
from rlike.design.formula_design import FormulaDesign
from rlike.design.frame import FormulaData
from rlike.design.model_data import AnyData, ModelData
from rlike.design.predictors import Predictors
from rlike.design.sources import is_partitioned, needs_all_rows, run_once
from rlike.design.tables import frame_table_of
from rlike.errors import InputError
from rlike.expressions.coerce import as_floats
from rlike.expressions.values import Factor, Numeric
from rlike.fits.augmented_tables import beside_data, with_columns
from rlike.fits.rules import PredictionRule
from rlike.row_results import RowTable


def augmented(rows: AnyData, rule: PredictionRule, data: object, newdata: object) -> RowTable:
    """`newdata`, or else the fit's rows, with `.fitted` and, where the response is known, `.resid`."""
    newdata, predictors = rows_to_augment(rows, rule, newdata)
    eta = rule.compute(predictors)
    if eta.size != len(eta):
        raise InputError("augment() needs one model of the path. Name it as in predict().")
    columns = {".fitted": eta.ravel()}
    observed = rows if newdata is None else _with_response(rows, predictors, newdata)
    if observed and rule.residuals:
        columns[".resid"] = rule.residuals(observed, rule.mean(eta)).ravel()
    return beside_rows(rows, data, newdata, predictors, columns)


def rows_to_augment(rows: AnyData, rule: PredictionRule, newdata: object) -> tuple[object, Predictors]:
    """`newdata` in memory, and the predictors of it or of the fit's own rows."""
    if is_partitioned(newdata) or (newdata is None and rows.is_partitioned):
        needs_all_rows("augment()")
    newdata = run_once(newdata)
    return newdata, rows.predictors if newdata is None else rule.read(rows, newdata)


def beside_rows(
    rows: AnyData, data: object, newdata: object, predictors: Predictors, columns: Mapping[str, NDArray[Any]]
) -> RowTable:
    """New columns beside `newdata`, or else `data`, or else the model frame or a matrix call's frame."""
    if newdata is not None:
        return with_columns(newdata, predictors.index, columns)
    if data is not None:
        return beside_data(rows, data, columns)
    if isinstance(rows.design, FormulaDesign):
        return with_columns(frame_table_of(cast(FormulaData, rows)), rows.index, columns)
    return with_columns(rows.predictors.owner, rows.index, columns)


def observed_in(rows: AnyData, newdata: object) -> Floats | None:
    """The numeric response of new rows, if they have it."""
    observed = _with_response(rows, rows.predictors, newdata)
    return observed.y if observed else None


def _with_response(rows: AnyData, predictors: Predictors, newdata: object) -> AnyData | None:
    if isinstance(rows.design, FormulaDesign):
        with contextlib.suppress(InputError):
            if not isinstance(response := rows.design.read_response(newdata), Factor):
                return ModelData(rows.design, predictors, Numeric(as_floats(response)), rows.response_name)
    return None
