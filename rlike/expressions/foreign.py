"""Columns and frames of libraries other than pandas."""

import json
from collections.abc import Iterator
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from rlike.arrays import Ints
from rlike.errors import InputError
from rlike.expressions.coerce import distinct_text_vector, example_rows
from rlike.expressions.dates import counted
from rlike.expressions.values import Factor, Numeric, Value, logical


def library_of(obj: object) -> str:
    return type(obj).__module__.partition(".")[0]


def column_names(obj: Any) -> list[str] | None:
    """The names in a frame of any library, or None if it is no frame."""
    # Asked of the type, since pandas takes an unknown attribute for a label.
    kind = type(obj)
    if hasattr(kind, "column_names"):
        return list(obj.column_names)
    if hasattr(kind, "collect_schema"):
        return list(obj.collect_schema().names())
    is_frame = hasattr(kind, "columns") and getattr(obj, "ndim", 2) == 2
    return [str(label) for label in obj.columns] if is_frame else None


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


def without_missing_levels(column: Any) -> Any:
    """A chunked Arrow column whose dictionary, if it has one, holds each value once and no null or NaN.

    Arrow allows all three, but finds missing rows by their index alone, and pandas refuses them.
    """
    import pyarrow as pa
    import pyarrow.compute as pc

    if not pa.types.is_dictionary(column.type):
        return column

    def cleaned(chunk: Any) -> Any:
        held = chunk.dictionary
        if pa.types.is_string_view(held.type):
            return chunk
        levels = held.filter(pc.invert(held.is_null(nan_is_null=True))).unique()
        if len(levels) == len(held):
            return chunk
        codes = pc.index_in(held, levels).take(chunk.indices).cast(column.type.index_type)
        return pa.DictionaryArray.from_arrays(codes, levels, ordered=column.type.ordered)

    return pa.chunked_array(map(cleaned, column.chunks), column.type)


def polars_columns(obj: Any) -> Iterator[tuple[str, object]] | None:
    """The columns of a Polars frame, or None for anything else."""
    import polars as pl

    return ((column.name, column) for column in obj.iter_columns()) if isinstance(obj, pl.DataFrame) else None


def from_polars(column: Any, name: str) -> Value | None:
    """The value of a Polars Series, or None for anything else. narwhals would cost a small fit its speed."""
    import polars as pl

    if not isinstance(column, pl.Series):
        return None
    dtype = column.dtype
    if dtype.is_numeric():
        wide = dtype.is_decimal() or "128" in str(dtype) or (column.null_count() and not dtype.is_float())
        return Numeric((column.cast(pl.Float64) if wide else column).to_numpy())
    if isinstance(dtype, pl.Enum):
        return Factor(_codes(column), tuple(dtype.categories))
    if dtype == pl.String:
        distinct = column.drop_nulls().unique()
        return distinct_text_vector(_codes(column.cast(pl.Enum(distinct))), distinct.to_list())
    if dtype == pl.Categorical:
        codes, used = pd.factorize(column.to_physical().to_numpy())
        text = distinct_text_vector(codes, column[example_rows(codes, len(used))].to_list())
        return Factor(text.codes, text.levels)
    if dtype == pl.Boolean:
        return logical(column.fill_null(False).to_numpy(), column.is_null().to_numpy())
    if dtype in (pl.Date, pl.Datetime, pl.Duration):
        zone = dtype.time_zone if isinstance(dtype, pl.Datetime) else None
        return counted(column.to_numpy(), ZoneInfo(zone) if zone else None)
    if hasattr(dtype, "ext_name") and dtype.ext_name() == "pandas.period":
        return _from_periods(column)
    if column.null_count() == len(column):
        return logical(np.zeros(len(column), bool), np.ones(len(column), bool))
    raise InputError(f"'{name}' has dtype {dtype}, which is not numbers, text, logicals or dates.")


def _from_periods(column: Any) -> Numeric:
    """Polars keeps pandas' periods, which are R's dates, as an extension type that it cannot read."""
    ordinals = column.ext.storage().fill_null(pd.NaT.value).to_numpy()
    frequency = json.loads(column.dtype.ext_metadata())["freq"]
    return counted_periods(pd.arrays.PeriodArray(ordinals, dtype=pd.PeriodDtype(frequency)))


def counted_periods(periods: pd.arrays.PeriodArray) -> Numeric:
    """The start of each period, in days if it is a day or longer."""
    starts = periods.to_timestamp().to_numpy()
    # pandas writes frequencies of a day or longer in capitals.
    return counted(starts.astype("M8[D]") if periods.freqstr != periods.freqstr.lower() else starts)


def _codes(enum: Any) -> Ints:
    codes = enum.to_physical().to_numpy()
    return np.asarray(np.nan_to_num(codes, nan=-1) if enum.null_count() else codes, dtype=np.int32)
