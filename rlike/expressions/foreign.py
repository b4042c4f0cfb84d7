"""Columns and frames of Polars and Arrow, as R's values."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from rlike.arrays import Ints
from rlike.errors import InputError
from rlike.expressions.coerce import distinct_text_vector
from rlike.expressions.dates import counted
from rlike.expressions.values import Factor, Numeric, Value, logical

if TYPE_CHECKING:
    import narwhals as nw


def library_of(obj: object) -> str:
    return type(obj).__module__.partition(".")[0]


def arrow_as_pandas(obj: Any) -> object:
    """A view of an Arrow column or table: pandas holds Arrow's memory as it is."""
    import pyarrow as pa

    if isinstance(obj, pa.Table | pa.RecordBatch):
        return obj.to_pandas(types_mapper=pd.ArrowDtype)
    if isinstance(obj, pa.Array | pa.ChunkedArray):
        if obj.type == pa.string_view():
            obj = obj.cast(pa.large_string())
        is_plain = (pa.types.is_floating(obj.type) or pa.types.is_integer(obj.type)) and not obj.null_count
        return np.asarray(obj) if is_plain else pd.arrays.ArrowExtensionArray(obj)
    return obj.as_py() if isinstance(obj, pa.Scalar) else None


def polars_columns(obj: Any) -> Iterator[tuple[str, object]] | None:
    """The columns of a Polars frame, or None for anything else."""
    import narwhals as nw

    if not nw.dependencies.is_polars_dataframe(obj):
        return None
    return ((column.name, column.to_native()) for column in nw.from_native(obj).iter_columns())


def from_polars(obj: Any, name: str) -> Value | None:
    """The value of a Polars Series, or None for anything else."""
    import narwhals as nw

    if not nw.dependencies.is_polars_series(obj):
        return None
    column = nw.from_native(obj, series_only=True)
    dtype = column.dtype
    if isinstance(dtype, nw.Enum):
        return Factor(_codes(column, dtype.categories), tuple(dtype.categories))
    if dtype in (nw.String, nw.Categorical):
        distinct = column.drop_nulls().unique().to_list()
        text = distinct_text_vector(_codes(column, distinct), distinct)
        return Factor(text.codes, text.levels, is_text=dtype == nw.String)
    if dtype == nw.Boolean:
        return logical(column.fill_null(False).to_numpy(), column.is_null().to_numpy())
    if dtype.is_numeric():
        wide = dtype in (nw.Decimal, nw.Int128, nw.UInt128) or column.null_count()
        return Numeric((column.cast(nw.Float64) if wide else column).to_numpy())
    if dtype in (nw.Date, nw.Datetime, nw.Duration):
        zone = dtype.time_zone if isinstance(dtype, nw.Datetime) else None
        return counted(column.to_numpy(), ZoneInfo(zone) if zone else None)
    if column.null_count() == len(column):
        return logical(np.zeros(len(column), bool), np.ones(len(column), bool))
    raise InputError(f"'{name}' has dtype {obj.dtype}, which is not numbers, text, logicals or dates.")


def _codes(column: "nw.Series[Any]", levels: Sequence[str]) -> Ints:
    import narwhals as nw

    if not levels:
        return np.full(len(column), -1, np.int32)
    codes = column.replace_strict(list(levels), range(len(levels)), return_dtype=nw.Int32())
    return codes.fill_null(-1).to_numpy()
