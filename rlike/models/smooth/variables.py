"""How a smoother checks its variables, and reads new values of them."""

import numbers

import numpy as np
import pandas as pd

from rlike.design.frame import FormulaData
from rlike.design.matrices import MatrixDesign
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.design.sources import is_partitioned, needs_all_rows
from rlike.errors import InputError
from rlike.expressions.foreign import column_names
from rlike.expressions.values import Factor, Logical, Matrix, Numeric, Value, kind


def numeric(value: Value, name: str, term: str) -> Numeric | Matrix:
    if isinstance(value, Factor | Logical):
        raise InputError(f"{term} needs numbers, but '{name}' is {kind(value)}.")
    return value


def require_numeric_rows(rows: FormulaData, function: str) -> None:
    """Refuses what a smoother cannot take: Dask, factors, an offset, and no predictor or no response."""
    if rows.is_partitioned:
        needs_all_rows(function)
    for name, value in zip(rows.design.terms.variable_labels, rows.design.values, strict=False):
        if value is not None and (name != rows.response_name or isinstance(value, Factor)):
            numeric(value, name, function)
    if rows.offset is not None or not rows.names or rows.response is None:
        raise InputError(f"{function} takes a formula with a response, predictors and no offset.")


def is_bare(values: object) -> bool:
    """Whether these are numbers without the names of columns."""
    is_sequence = isinstance(values, numbers.Real | list | tuple | range | pd.Series | pd.Index)
    return is_sequence or (
        hasattr(values, "__array__") and column_names(values) is None and not is_partitioned(values)
    )


def read_frame_or_numbers(data: AnyData, newdata: object) -> Predictors:
    """As in R, bare numbers are values of the predictors themselves, such as of log(x)."""
    if not is_bare(newdata):
        return data.design.read(newdata, "newdata")
    values = np.array(newdata, ndmin=1) if isinstance(newdata, numbers.Real | range | pd.Index) else newdata
    return MatrixDesign(data.names, False, True).read(values, "newdata")
