"""The one place where a user's table comes in."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

import numpy as np
import pandas as pd

from rlike.arrays import Bools, Floats, column_array, numbered
from rlike.design.keeping import Loan, keep
from rlike.errors import ArgumentError, InputError
from rlike.expressions.convert import as_pandas, as_value
from rlike.expressions.values import incomplete_rows

if TYPE_CHECKING:
    import narwhals as nw

Index: TypeAlias = "pd.Index[Any]"


class Source:
    """Named columns of one length, unaffected by later changes to the table that they came from."""

    names: tuple[str, ...]
    loans: Sequence[Loan] = ()

    @property
    def index(self) -> Index:
        raise NotImplementedError

    def column(self, name: str) -> object | None:
        """The column, in a form that `as_value` reads, or None if there is none of that name."""
        raise NotImplementedError

    def only(self, names: Collection[str]) -> "Source":
        """The same rows with just these columns."""
        raise NotImplementedError

    def loaded(self, names: Collection[str]) -> "Source":
        """Ready to give these columns. A lazy table runs its query here, once."""
        return self

    def missing(self, name: str) -> Bools:
        return incomplete_rows(as_value(self.column(name), name))

    def to_pandas(self) -> pd.DataFrame:
        table = self.loaded(self.names)
        return pd.DataFrame(
            {name: as_pandas(as_value(table.column(name), name)) for name in self.names}, table.index
        )

    def as_matrix(self) -> Floats | None:
        """All the columns as one array of floats, if they are already stored so."""
        return None


class PandasSource(Source):
    """A shallow copy of a DataFrame. While it lives, pandas copies a column before changing it."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame.copy(deep=False)
        self.names = tuple(map(str, frame.columns.tolist()))
        self._positions = {name: position for position, name in enumerate(self.names)}

    @property
    def index(self) -> Index:
        return self.frame.index

    def column(self, name: str) -> object | None:
        position = self._positions.get(name)
        if position is None:
            return None
        if len(self._positions) < len(self.names) and self.names.count(name) > 1:
            raise InputError(f"The data has more than one column called '{name}'. Rename or drop one.")
        column: object = column_array(self.frame, position)
        return column

    def only(self, names: Collection[str]) -> Source:
        return PandasSource(self.frame.loc[:, [name in names for name in self.names]])

    def missing(self, name: str) -> Bools:
        return self.frame.iloc[:, self._positions[name]].isna().to_numpy()

    def to_pandas(self) -> pd.DataFrame:
        return self.frame.set_axis(self.names, axis=1)

    def as_matrix(self) -> Floats | None:
        # Only a view of the frame's own storage is read-only. Two rows show that without copying the rest.
        head = self.frame.iloc[:2].to_numpy()
        is_view = head.dtype == np.float64 and not head.flags.writeable
        return self.frame.to_numpy() if is_view and len(self._positions) == len(self.names) else None


class MappingSource(Source):
    """A dict of columns, like R's list. It may hold matrices, and a scalar stands for a whole column."""

    def __init__(self, columns: Mapping[Any, Any], index: "Index | None" = None) -> None:
        loans: list[Loan] = []
        self._columns: dict[str, Any] = {
            str(name): keep(values, str(name), loans) for name, values in columns.items()
        }
        self.names, self.loans = tuple(self._columns), loans
        sized = [values for values in self._columns.values() if _is_sized(values)]
        count = max(map(len, sized), default=1)
        labelled = (
            one.index for one in sized if isinstance(one, pd.Series | pd.DataFrame) and len(one) == count
        )
        self._index = next(labelled, numbered(count)) if index is None else index

    @property
    def index(self) -> Index:
        return self._index

    def column(self, name: str) -> object | None:
        if name not in self._columns:
            return None
        values = self._columns[name]
        return in_order_of(values, self.index) if _is_sized(values) else [values] * len(self.index)

    def only(self, names: Collection[str]) -> Source:
        return MappingSource({name: self._columns[name] for name in self.names if name in names}, self.index)


class NarwhalsSource(Source):
    """A Polars frame, eager or lazy, or an Arrow table. Only the columns asked for are read."""

    def __init__(self, frame: "nw.DataFrame[Any] | nw.LazyFrame[Any]") -> None:
        self._native, self._is_lazy = frame.to_native(), hasattr(frame, "collect")
        self.names = tuple(frame.collect_schema().names() if self._is_lazy else frame.columns)

    @property
    def _frame(self) -> Any:
        import narwhals as nw

        return nw.from_native(self._native)

    @property
    def index(self) -> Index:
        return numbered(len(self._native))

    def column(self, name: str) -> object | None:
        return self._native[name] if name in self.names else None

    def only(self, names: Collection[str]) -> Source:
        kept = [name for name in self.names if name in names]
        if not kept:
            # A frame with no columns would have no rows.
            return MappingSource({}, self.loaded(self.names[:1]).index)
        return NarwhalsSource(self._frame.select(kept))

    def loaded(self, names: Collection[str]) -> Source:
        if not self._is_lazy:
            return self
        return NarwhalsSource(
            self._frame.select([name for name in self.names if name in names] or self.names[0]).collect()
        )

    def missing(self, name: str) -> Bools:
        column = self._frame.get_column(name)
        if column.dtype.is_float():
            return super().missing(name)  # NaN is missing too.
        return np.asarray(column.is_null().to_numpy(), dtype=bool)


class PartitionedSource(Source):
    """A Dask DataFrame. Its rows are reached only through design/partitions."""

    def __init__(self, frame: Any) -> None:
        self.frame = frame.copy()
        self.names = tuple(map(str, frame.columns))

    @property
    def index(self) -> NoReturn:
        needs_all_rows()

    def column(self, name: str) -> NoReturn:
        needs_all_rows()

    def only(self, names: Collection[str]) -> "PartitionedSource":
        return PartitionedSource(self.frame[[label for label in self.frame.columns if str(label) in names]])


def as_source(data: object, argument: str = "data") -> Source:
    if isinstance(data, pd.DataFrame):
        return PandasSource(data)
    if isinstance(data, Source):
        return data
    if isinstance(data, Mapping):
        return MappingSource(data)
    if is_partitioned(data):
        return PartitionedSource(data)
    import narwhals as nw

    frame: Any = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.DataFrame | nw.LazyFrame):
        return NarwhalsSource(frame.clone() if isinstance(frame, nw.DataFrame) else frame)
    hint = " For one row of a frame use frame.iloc[[i]]." if isinstance(data, pd.Series) else ""
    raise ArgumentError(
        f"'{argument}' must be a data frame or a dict of columns, not {type(data).__name__}.{hint}"
    )


def is_partitioned(data: object) -> bool:
    """Whether it is a Dask DataFrame, without importing Dask."""
    return type(data).__module__.startswith("dask") and type(data).__name__ == "DataFrame"


def needs_all_rows(what: str = "This") -> NoReturn:
    raise InputError(
        f"{what} needs all rows in memory, and the data is a Dask DataFrame. If the columns used fit in "
        "memory, pass data[columns].compute()."
    )


def in_order_of(values: object, index: Index) -> object:
    """A Series or DataFrame with the labels of `index` is put in its order. The rest goes by position."""
    if not isinstance(values, pd.Series | pd.DataFrame) or len(values) != len(index):
        return values
    if values.index.equals(index) or not (values.index.is_unique and index.is_unique):
        return values
    order = values.index.get_indexer(index)
    return values if (order < 0).any() else values.iloc[order]


def _is_sized(values: object) -> bool:
    return hasattr(values, "__len__") and pd.api.types.is_list_like(values)
