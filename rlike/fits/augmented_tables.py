"""New columns beside the rows of a data frame, as broom lays them out."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rlike.arrays import Ints, Unlabelled, frame_of, is_labelled, is_text
from rlike.design.model_data import AnyData
from rlike.design.reordering import require_fit_order
from rlike.design.sources import Index, Source, as_source, run_once
from rlike.errors import InputError
from rlike.expressions.foreign import column_names
from rlike.pairing import covers
from rlike.row_results import RowTable, row_frame, with_native_columns


def with_columns(table: object, rows: Index, columns: Mapping[str, NDArray[Any]]) -> RowTable:
    """What `augment` returns: `table`, if it is one, with new columns for its `rows`.

    As in broom, row names that do more than count the rows also lead as a column.
    """
    source = as_source(table) if _is_table(table) else None
    if source and (native := source.native()) is not None:
        return cast(RowTable, with_native_columns(native, columns, Unlabelled(source.index.name)))
    result = frame_of([np.array(values) for values in columns.values()], rows, list(columns))
    if source:
        frame = source.to_pandas().set_axis(result.index)
        result = pd.concat([frame.drop(columns=list(columns.keys() & set(source.names))), result], axis=1)
    if is_labelled(rows) and len(rows) and not _only_counts(rows) and ".rownames" not in result:
        result.insert(0, ".rownames", rows.to_flat_index().astype(str))
    return row_frame(result, rows)


def _is_table(table: object) -> bool:
    return isinstance(table, Mapping | Source) or column_names(table) is not None


def _only_counts(index: Index) -> bool:
    first = str(index[0])
    if first not in ("0", "1"):
        return False
    numbers = pd.RangeIndex(int(first), int(first) + len(index))
    return index.equals(numbers.astype(str) if is_text(index) else numbers)


def beside_data(rows: AnyData, data: object, columns: Mapping[str, NDArray[Any]]) -> RowTable:
    """Values of the fit's rows, beside the data that it was fitted to. Rows that it dropped get NaN."""
    source = as_source(run_once(data))
    places = _places(rows, source)
    if places is None:
        return with_columns(source, source.index, columns)
    spread = {
        name: np.full(len(source.index), np.nan, np.result_type(one, float)) for name, one in columns.items()
    }
    for name, values in columns.items():
        spread[name][places] = values
    return with_columns(source, source.index, spread)


def _places(rows: AnyData, source: Source) -> Ints | None:
    """Where the fit's rows are in `source`; None if they are all of its rows, in order."""
    index, predictors = source.index, rows.predictors
    is_in_order = index.equals(predictors.labels) or index.equals(predictors.index)
    is_renumbered = len(index) == len(predictors.labels) and not predictors.labels.isin(index).all()
    # This is the fit's own data, so its labels say which row is which, in any order.
    if is_labelled(index) and not (is_in_order or is_renumbered) and covers(index, predictors.index):
        return index.get_indexer(predictors.index)
    if len(index) in (predictors.n, len(predictors.labels)):
        require_fit_order(rows, source)
        return None if len(index) == predictors.n else predictors.positions
    raise InputError("'data' must hold the rows of the fit. For other rows pass 'newdata'.")
