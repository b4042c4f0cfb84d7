"""The one place where a user's table comes in."""

import copy
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias, cast

import numpy as np
import pandas as pd

from rlike.arrays import Bools, Floats, Unlabelled, as_index, column_array, labels_in, unlabelled
from rlike.design.keeping import MOST_CELLS_COPIED, Checksum, keep, private_copy, verify_checksums
from rlike.errors import ArgumentError, InputError
from rlike.expressions.convert import as_pandas, as_value
from rlike.expressions.foreign import library_of
from rlike.expressions.values import Value, array_of, copied, incomplete_rows
from rlike.pairing import Pairing, covers, labels_of
from rlike.row_results import index_of

if TYPE_CHECKING:
    import narwhals as nw

Index: TypeAlias = "pd.Index[Any]"
_LIBRARIES = ("polars", "pyarrow")
_MOST_COLUMNS_COPIED_SINGLY = 50


class Source:
    """Named columns of one length. A fit reads them from `snapshot`, which later changes leave alone."""

    names: tuple[str, ...]
    checksums: Sequence[Checksum] = ()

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

    def snapshot(self, names: Collection[str], argument: str = "data") -> "Source":
        """The rows as they are now: all of a small table, and these columns of a large one."""
        table = self.loaded(names)
        rows = len(table.index)
        if rows * len(table.names) <= MOST_CELLS_COPIED:
            return Snapshot(table.copied(), {}, (), True)
        values = table.values_of(names)
        if rows * len(values) <= MOST_CELLS_COPIED:
            return Snapshot(table, {name: copied(value) for name, value in values.items()}, (), False)
        return Snapshot(table, values, (Checksum(argument, list(map(array_of, values.values()))),), False)

    def copied(self) -> "Source":
        raise NotImplementedError

    def values_of(self, names: Collection[str]) -> dict[str, Value]:
        values = {}
        for name in filter(set(names).__contains__, self.names):
            # A variable that the formula removes may hold anything. One that it uses is refused later.
            with suppress(InputError):
                values[name] = as_value(self.column(name), name)
        return values

    def missing(self, name: str) -> Bools:
        return incomplete_rows(as_value(self.column(name), name))

    def to_pandas(self) -> pd.DataFrame:
        table = self.loaded(self.names)
        columns = {name: as_pandas(as_value(table.column(name), name)) for name in self.names}
        return pd.DataFrame(columns, as_index(table.index))

    def native(self) -> Any:
        """The rows as a Polars frame or an Arrow table, if they came as one."""
        return None

    def as_matrix(self) -> Floats | None:
        """All the columns as one array of floats, if they are already stored so."""
        return None


class PandasSource(Source):
    """The user's own DataFrame. What outlives the call must hold its `snapshot`."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self.names = tuple(map(str, labels_in(frame.columns)))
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
        return self._array(position)

    def _array(self, position: int) -> object:
        return column_array(self.frame, position)

    def only(self, names: Collection[str]) -> Source:
        return PandasSource(self.frame.loc[:, [name in names for name in self.names]])

    def snapshot(self, names: Collection[str], argument: str = "data") -> Source:
        if len(self.index) * len(self.names) > MOST_CELLS_COPIED:
            # So that columns added or replaced later do not show in it.
            self.frame = self.frame.copy(deep=False)
        return super().snapshot(names, argument)

    def copied(self) -> Source:
        if len(self.names) <= _MOST_COLUMNS_COPIED_SINGLY:
            return CopiedColumns(self)
        other = copy.copy(self)
        other.frame = private_copy(self.frame)
        return other

    def missing(self, name: str) -> Bools:
        return self.frame.iloc[:, self._positions[name]].isna().to_numpy()

    def to_pandas(self) -> pd.DataFrame:
        return self.frame.set_axis(self.names, axis=1)

    def as_matrix(self) -> Floats | None:
        # Two rows show whether pandas gives a view of its storage, without copying the rest.
        head = self.frame.iloc[:2].to_numpy()
        first = column_array(self.frame, 0) if head.size else None
        is_view = (
            head.dtype == np.float64 and isinstance(first, np.ndarray) and np.may_share_memory(head, first)
        )
        return self.frame.to_numpy() if is_view and len(self._positions) == len(self.names) else None


class CopiedColumns(PandasSource):
    """A private copy of a narrow frame. Copying it as a DataFrame takes a fifth of a small fit."""

    def __init__(self, source: PandasSource) -> None:
        self.names, self._positions, self._index = source.names, source._positions, source.index
        self._arrays = [private_copy(column_array(source.frame, at)) for at in range(len(source.names))]

    @property
    def index(self) -> Index:
        return self._index

    def _array(self, position: int) -> object:
        return self._arrays[position]

    @cached_property
    def frame(self) -> pd.DataFrame:  # type: ignore[override]
        columns = {at: pd.Series(one, dtype=one.dtype, copy=False) for at, one in enumerate(self._arrays)}
        frame = pd.DataFrame(columns, pd.RangeIndex(len(self._index)), copy=False)
        return frame.set_axis(self._index).set_axis(list(self.names), axis=1)


class MappingSource(Source):
    """A dict of columns, like R's list. It may hold matrices, and a scalar stands for a whole column."""

    def __init__(self, columns: Mapping[Any, Any], index: "Index | None" = None) -> None:
        self._columns = {str(name): values for name, values in columns.items()}
        self.names = tuple(self._columns)
        self._index = _index_among(self._columns.values()) if index is None else index
        self._pairing = Pairing(self._index, "the other columns")

    @property
    def index(self) -> Index:
        return self._index

    def column(self, name: str) -> object | None:
        if name not in self._columns:
            return None
        values = self._columns[name]
        return self._pairing.take(values, name) if _is_sized(values) else [values] * len(self.index)

    def only(self, names: Collection[str]) -> Source:
        kept = MappingSource({name: self._columns[name] for name in self.names if name in names}, self.index)
        kept.checksums = self.checksums
        return kept

    def snapshot(self, names: Collection[str], argument: str = "data") -> Source:
        checksums: list[Checksum] = []
        columns = {name: keep(values, name, checksums) for name, values in self._columns.items()}
        return Snapshot(MappingSource(columns, self.index), {}, tuple(checksums), True)


def _index_among(columns: Collection[Any]) -> Index:
    """The rows of the longest columns, unless they are Series that hold the labels of a shorter one."""
    sized = [values for values in columns if _is_sized(values)]
    longest = max(map(len, sized), default=1)
    labelled = [labels for values in sized if (labels := labels_of(values)) is not None]
    shortest = min(labelled, key=len, default=None)
    is_shorter = shortest is not None and len(shortest) < longest and len(labelled) == len(sized)
    if shortest is not None and is_shorter and all(covers(one, shortest) for one in labelled):
        return shortest
    return index_of([values for values in sized if len(values) == longest], longest)


class NarwhalsSource(Source):
    """A Polars frame, eager or lazy, or an Arrow table. Only the columns asked for are read."""

    def __init__(self, frame: "nw.DataFrame[Any] | nw.LazyFrame[Any]") -> None:
        self._native, self._is_lazy = frame.to_native(), hasattr(frame, "collect")
        names = frame.collect_schema().names() if self._is_lazy else frame.columns
        self.names = tuple(name for name in names if not _is_stored_index(name))

    @property
    def _frame(self) -> Any:
        import narwhals as nw

        return nw.from_native(self._native)

    @property
    def index(self) -> Index:
        library = library_of(self._native)
        return unlabelled(len(self._native), Unlabelled(library if library in _LIBRARIES else "numpy"))

    def column(self, name: str) -> object | None:
        return self._native[name] if name in self.names else None

    def native(self) -> Any:
        table = self._frame.collect().to_native() if self._is_lazy else self._native
        return table if library_of(table) in _LIBRARIES else None

    def copied(self) -> Source:
        other = copy.copy(self)
        other._native = private_copy(self._native)
        return other

    def snapshot(self, names: Collection[str], argument: str = "data") -> Source:
        kept = super().snapshot(names, argument)
        assert isinstance(kept, Snapshot)
        return QueryResult(kept, self) if self._is_lazy else kept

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


def _is_stored_index(name: str) -> bool:
    """pandas stores its index as a column in Arrow and Parquet, which `y ~ .` must not fit."""
    return bool(re.fullmatch(r"__index_level_\d+__", name))


class Snapshot(Source):
    """A table as a fit saw it. `values` are the columns that it read, unless the table is a private copy."""

    def __init__(
        self, table: Source, values: Mapping[str, Value], checksums: Sequence[Checksum], is_private: bool
    ) -> None:
        self.table, self.values, self.checksums, self.is_private = table, values, checksums, is_private
        self.names = table.names

    @property
    def index(self) -> Index:
        return self.table.index

    def column(self, name: str) -> object | None:
        return self.values[name] if name in self.values else self.table.column(name)

    def only(self, names: Collection[str]) -> "Snapshot":
        values = {name: value for name, value in self.values.items() if name in names}
        return Snapshot(self.table.only(names), values, self.checksums, self.is_private)

    def snapshot(self, names: Collection[str], argument: str = "data") -> Source:
        verify_checksums(self.checksums)
        unread = {name for name in self.names if name in names and name not in self.values}
        if self.is_private or not unread:
            return self
        self._check_table()
        more = self.table.only(unread).snapshot(unread, argument)
        return Snapshot(
            self.table, {**self.values, **more.values_of(unread)}, (*self.checksums, *more.checksums), False
        )

    def missing(self, name: str) -> Bools:
        return incomplete_rows(self.values[name]) if name in self.values else self.table.missing(name)

    def to_pandas(self) -> pd.DataFrame:
        self._check_table()
        return self.table.to_pandas().copy()

    def native(self) -> Any:
        self._check_table()
        return self.table.native()

    def _check_table(self) -> None:
        """Other columns can be set beside the ones that were read only while those are as they were."""
        verify_checksums(self.checksums)
        if not (self.is_private or self.checksums):
            require_same_columns(self.table, self.values, "The data has changed since the fit", "Fit again.")


class QueryResult(Snapshot):
    """The columns that a fit took from a lazy query. Only a refit that needs others runs the query again."""

    def __init__(self, result: Snapshot, query: Source) -> None:
        super().__init__(result.table, result.values, result.checksums, result.is_private)
        self.query, self.names = query, query.names

    def loaded(self, names: Collection[str]) -> Source:
        return self.snapshot(names)

    def only(self, names: Collection[str]) -> Snapshot:
        return Snapshot.only(cast(Snapshot, self.snapshot(names)), names)

    def snapshot(self, names: Collection[str], argument: str = "data") -> Source:
        verify_checksums(self.checksums)
        if all(name in self.table.names for name in self.names if name in names):
            return self
        again = self.query.snapshot({*names, *self.table.names}, argument)
        cause = "The lazy query gave other rows, or another order, when it ran again for more columns"
        require_same_columns(again, self.values_of(self.table.names), cause, "Fit on its collect().")
        return again

    def to_pandas(self) -> pd.DataFrame:
        return Snapshot.to_pandas(cast(Snapshot, self.snapshot(self.names)))

    def native(self) -> Any:
        return Snapshot.native(cast(Snapshot, self.snapshot(self.names)))


def require_same_columns(table: Source, values: Mapping[str, Value], cause: str, remedy: str) -> None:
    for name, old in values.items():
        new = as_value(table.column(name), name)
        same_levels = getattr(new, "levels", None) == getattr(old, "levels", None)
        if not (same_levels and np.array_equal(array_of(new), array_of(old), equal_nan=True)):
            raise InputError(f"{cause}: '{name}' is not what the fit saw. {remedy}")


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


def is_lazy(data: object) -> bool:
    """Whether it is a query that has not run yet, such as a Polars LazyFrame."""
    return hasattr(type(data), "collect")


def run_once(data: object) -> object:
    """A lazy query's result, for code that reads its rows more than once; any other data as it is."""
    return as_source(data).native() if is_lazy(data) else data


def needs_all_rows(what: str = "This") -> NoReturn:
    raise InputError(
        f"{what} needs all rows in memory, and the data is a Dask DataFrame. If the columns used fit in "
        "memory, pass data[columns].compute()."
    )


def _is_sized(values: object) -> bool:
    return hasattr(values, "__len__") and pd.api.types.is_list_like(values)
