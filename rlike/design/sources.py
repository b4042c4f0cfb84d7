"""The one place where a user's table comes in."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd

from rlike.arrays import Floats
from rlike.design.keeping import Loan, keep
from rlike.errors import ArgumentError, InputError

Index: TypeAlias = "pd.Index[Any]"


class Source(Protocol):
    """Named columns of one length, unaffected by later changes to the table that they came from."""

    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def index(self) -> Index: ...

    @property
    def loans(self) -> Sequence[Loan]: ...

    def column(self, name: str) -> object | None:
        """The column as an array, or None if there is none of that name."""

    def only(self, names: Collection[str]) -> "Source":
        """The same rows with just these columns."""

    def to_pandas(self) -> pd.DataFrame: ...

    def as_matrix(self) -> Floats | None:
        """All the columns as one array of floats, if they are already stored so."""


class PandasSource:
    """A shallow copy of a DataFrame. While it lives, pandas copies a column before changing it."""

    loans = ()

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame.copy(deep=False)
        self.index = self.frame.index
        self.names = tuple(map(str, frame.columns.tolist()))
        self._positions = {name: position for position, name in enumerate(self.names)}

    def column(self, name: str) -> object | None:
        position = self._positions.get(name)
        if position is None:
            return None
        if len(self._positions) < len(self.names) and self.names.count(name) > 1:
            raise InputError(f"The data has more than one column called '{name}'. Rename or drop one.")
        # Building a Series for each column would take a third of the time of a small fit.
        column: object = self.frame._get_column_array(position)  # type: ignore[operator]
        return column

    def only(self, names: Collection[str]) -> Source:
        return PandasSource(self.frame.loc[:, [name in names for name in self.names]])

    def to_pandas(self) -> pd.DataFrame:
        return self.frame.set_axis(self.names, axis=1)

    def as_matrix(self) -> Floats | None:
        # Only a view of the frame's own storage is read-only. Two rows show that without copying the rest.
        head = self.frame.iloc[:2].to_numpy()
        is_view = head.dtype == np.float64 and not head.flags.writeable
        return self.frame.to_numpy() if is_view and len(self._positions) == len(self.names) else None


class MappingSource:
    """A dict of columns, like R's list. It may hold matrices, and a scalar stands for a whole column."""

    def __init__(self, columns: Mapping[Any, Any]) -> None:
        self.loans: list[Loan] = []
        self._columns: dict[str, Any] = {
            str(name): keep(values, str(name), self.loans) for name, values in columns.items()
        }
        self.names = tuple(self._columns)
        count = max((len(values) for values in self._columns.values() if _is_sized(values)), default=1)
        labelled = (
            values for values in self._columns.values() if isinstance(values, pd.Series | pd.DataFrame)
        )
        self.index = next((values.index for values in labelled if len(values) == count), numbered(count))

    def column(self, name: str) -> object | None:
        if name not in self._columns:
            return None
        values = self._columns[name]
        return in_order_of(values, self.index) if _is_sized(values) else [values] * len(self.index)

    def only(self, names: Collection[str]) -> Source:
        source = MappingSource({name: self.column(name) for name in self.names if name in names})
        source.index = self.index
        return source

    def to_pandas(self) -> pd.DataFrame:
        columns = {name: self.column(name) for name in self.names}
        return pd.DataFrame(
            {name: getattr(values, "array", values) for name, values in columns.items()}, self.index
        )

    def as_matrix(self) -> None:
        return None


def as_source(data: object, argument: str = "data") -> Source:
    if isinstance(data, pd.DataFrame):
        return PandasSource(data)
    if isinstance(data, Mapping):
        return MappingSource(data)
    hint = " For one row of a frame use frame.iloc[[i]]." if isinstance(data, pd.Series) else ""
    raise ArgumentError(
        f"'{argument}' must be a data frame or a dict of columns, not {type(data).__name__}.{hint}"
    )


def numbered(count: int) -> Index:
    """R's row names for rows that have none."""
    return pd.RangeIndex(1, count + 1)


def in_order_of(values: object, index: Index) -> object:
    """A Series or DataFrame with the labels of `index` is put in its order. The rest goes by position."""
    if not isinstance(values, pd.Series | pd.DataFrame) or len(values) != len(index):
        return values
    if values.index.equals(index) or not (values.index.is_unique and index.is_unique):
        return values
    order = values.index.get_indexer(index)
    return values if (order < 0).any() else values.iloc[order]


def _is_sized(values: object) -> bool:
    return pd.api.types.is_list_like(values)
