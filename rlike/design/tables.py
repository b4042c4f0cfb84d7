"""The model matrix and the model frame, as DataFrames."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from rlike.arrays import TEXT, array_in, frame_of, frame_over
from rlike.design.frame import FormulaData
from rlike.design.predictors import Predictors
from rlike.design.variables import rows_of
from rlike.expressions.convert import as_pandas
from rlike.expressions.values import Matrix, Value
from rlike.formulas.deparse import deparse
from rlike.formulas.nodes import Name


def matrix_table_of(predictors: Predictors) -> pd.DataFrame:
    layout = predictors.layout
    values = predictors.copied(spare=layout.intercept)
    values[:, : layout.intercept] = 1.0
    return frame_over(values, predictors.index, layout.coefficient_names)


def frame_table_of(data: FormulaData) -> pd.DataFrame:
    """A matrix variable is spread over columns, named as R prints them."""
    design = data.design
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
    return frame_of([column.copy() for column in columns.values()], data.index, list(columns))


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
