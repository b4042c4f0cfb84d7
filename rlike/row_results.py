"""Hands back a result for each row in the form that the rows came in.

pandas aligns on labels, so a Series under labels that rlike made up would shift beside the user's own rows.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias, cast

import numpy as np
import pandas as pd

from rlike.arrays import (
    Labelled,
    Labels,
    Numbers,
    Unlabelled,
    array_in,
    frame_over,
    is_labelled,
    series,
    unlabelled,
)

# Typed as the usual case of pandas, so that users' code needs no narrowing.
RowVector: TypeAlias = "pd.Series[Any]"
RowTable: TypeAlias = pd.DataFrame


def index_of(variables: Iterable[object], count: int) -> "pd.Index[Any]":
    """The labels of the first of these that has any; otherwise row numbers, for results in their library."""
    library = Unlabelled.NUMPY
    for values in variables:
        if isinstance(values, pd.Series | pd.DataFrame):
            return values.index
        package = type(values).__module__.partition(".")[0]
        if package == "polars" or (package == "pyarrow" and hasattr(values, "column_names")):
            library = Unlabelled(package)
    return unlabelled(count, library)


def row_vector(values: Any, rows: "pd.Index[Any]", name: str | None = None) -> RowVector:
    """A copy of `values`: a Series for pandas' rows, a Polars Series for Polars', and otherwise an array."""
    if is_labelled(rows):
        return series(values, rows, name)
    is_polars = rows.name is Unlabelled.POLARS
    return cast(RowVector, _polars_column(name or "", values) if is_polars else values.copy())


def row_table(values: Numbers, rows: "pd.Index[Any]", columns: Labels, copy: bool = True) -> RowTable:
    """A table with a row for each of `rows`. Without `copy` it takes over `values`."""
    return row_frame(frame_over(values.copy(order="K") if copy else values, rows, columns), rows)


def row_frame(frame: pd.DataFrame, rows: "pd.Index[Any]") -> RowTable:
    """Takes over `frame`. Rows without labels get a frame of their own library, or pandas' default index."""
    if is_labelled(rows):
        return frame
    if rows.name is Unlabelled.NUMPY:
        frame.index = pd.RangeIndex(len(frame))
        return frame
    columns = {name: array_in(frame.iloc[:, at]) for at, name in enumerate(_flat_names(frame.columns))}
    return cast(RowTable, with_native_columns(None, columns, Unlabelled(rows.name)))


def as_rows(result: "pd.Series[Any] | pd.DataFrame", rows: "pd.Index[Any]") -> Labelled:
    """For a result that was laid out in pandas, as one vector or as a table."""
    if isinstance(result, pd.DataFrame):
        return row_frame(result, rows)
    return result if is_labelled(rows) else row_vector(result.to_numpy(), rows, str(result.name or ""))


def with_native_columns(table: Any, columns: Mapping[str, Any], library: Unlabelled) -> Any:
    """A Polars frame or an Arrow table, or None for a new one, with these columns added at its end."""
    if library is Unlabelled.POLARS:
        import polars as pl

        added = [_polars_column(name, values) for name, values in columns.items()]
        return pl.DataFrame(added) if table is None else table.drop(list(columns), strict=False).hstack(added)
    import pyarrow as pa

    kept = [] if table is None else [name for name in table.column_names if name not in columns]
    arrays = [table[name] for name in kept] + [pa.array(one, from_pandas=True) for one in columns.values()]
    return pa.table(arrays, names=[*kept, *columns])


def _flat_names(labels: "pd.Index[Any]") -> list[str]:
    """Polars and Arrow name columns by distinct texts."""
    seen: Counter[str] = Counter()
    names = []
    for label in labels:
        name = ".".join(map(str, label)) if isinstance(label, tuple) else str(label)
        names.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return names


def _polars_column(name: str, values: Any) -> Any:
    """NaN becomes null, which is what Polars treats as missing. This does not need pyarrow."""
    import polars as pl

    if isinstance(values, np.ndarray) and values.dtype != object:
        return pl.Series(name, values.copy(), nan_to_null=True)
    items = np.where(pd.isna(values), np.array(None), np.asarray(values, dtype=object)).tolist()
    levels = values.categories.tolist() if isinstance(values, pd.Categorical) else None
    return pl.Series(name, items, None if levels is None else pl.Enum(levels))
