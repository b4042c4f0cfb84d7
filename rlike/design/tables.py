"""The model matrix and the model frame, as DataFrames."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from rlike.arrays import TEXT, Floats, array_in, frame_of
from rlike.design.frame import FormulaData
from rlike.design.keeping import verify_checksums
from rlike.design.predictors import Predictors
from rlike.design.variables import rows_of
from rlike.expressions.convert import as_pandas
from rlike.expressions.values import Matrix, Value
from rlike.formulas.deparse import deparse
from rlike.formulas.nodes import Name
from rlike.row_results import RowTable, row_frame, row_table


def with_intercept(predictors: Predictors) -> Floats:
    """The whole model matrix, in a new array."""
    values = predictors.copied(spare=predictors.layout.intercept)
    values[:, : predictors.layout.intercept] = 1.0
    return values


def matrix_table_of(predictors: Predictors) -> RowTable:
    values = with_intercept(predictors)
    return row_table(values, predictors.index, predictors.layout.coefficient_names, copy=False)


def frame_table_of(data: FormulaData) -> RowTable:
    """A matrix variable is spread over columns, named as R prints them."""
    design = data.design
    verify_checksums(data.predictors.checksums)
    columns: dict[str, Any] = {}
    for at, node in enumerate(design.terms.variables):
        name = node.text if isinstance(node, Name) else deparse(node)
        value = design.values[at]
        if value is not None:
            columns |= dict(_columns(name, rows_of(value, data.predictors.positions)))
        elif (removed := _removed_column(data, name)) is not None:
            columns[name] = removed
    if data.weights is not None:
        columns["(weights)"] = data.weights
    if design.offset_argument is not None:
        columns["(offset)"] = as_pandas(rows_of(design.offset_argument, data.predictors.positions))
    frame = frame_of([column.copy() for column in columns.values()], data.index, list(columns))
    return row_frame(frame, data.index)


def _columns(name: str, value: Value) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, Matrix):
        column = as_pandas(value)
        yield name, pd.array(column, dtype=TEXT) if column.dtype == object and TEXT is not object else column
    elif value.values.shape[1] == 1:
        yield name, value.values[:, 0]
    else:
        suffixes = value.names or range(1, value.values.shape[1] + 1)
        yield from (
            (f"{name}.{suffix}", column) for suffix, column in zip(suffixes, value.values.T, strict=True)
        )


def _removed_column(data: FormulaData, name: str) -> Any:
    source, positions = data.design.specification.source, data.predictors.positions
    if source is None or name not in source.names:
        return None
    column = array_in(source.only([name]).to_pandas()[name])
    return column if positions is None else column[positions]
