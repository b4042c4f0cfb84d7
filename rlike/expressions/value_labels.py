"""Columns whose codes have labels, as Stata and SPSS store them.

The labels are part of the column's type, so they follow it through filtering, renaming and joining, and
arithmetic sheds them. A frame's `attrs` would be lost in a merge, and would outlive a recoding.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray, ExtensionDtype, take
from pandas.api.indexers import check_array_indexer

from rlike.arrays import TEXT, Floats, array_in
from rlike.errors import InputError
from rlike.expressions.collation import collated


@dataclass(frozen=True, repr=False)
class ValueLabels:
    """Pairs of a code and its label. The code is None where Stata labels a kind of missing value.

    `missing` has the lowest and highest code of each range that SPSS declares missing.
    """

    pairs: tuple[tuple[float | str | None, str], ...]
    missing: tuple[tuple[float, float], ...] = ()

    def __repr__(self) -> str:
        return f"<{len(self.pairs)} value labels>"

    def masked(self, codes: Floats) -> Floats:
        """The codes with NaN for those that are declared missing."""
        for low, high in self.missing:
            codes = np.where((codes >= low) & (codes <= high), np.nan, codes)
        return codes


class LabelledDtype(ExtensionDtype):
    """The type of floats with value labels."""

    type, kind, na_value, itemsize = np.float64, "f", np.nan, 8
    name = "labelled"
    numpy_dtype = np.dtype(np.float64)
    _is_numeric = True
    _metadata = ("labels",)

    def __init__(self, labels: ValueLabels) -> None:
        self.labels = labels

    def __repr__(self) -> str:
        return self.name

    def __str__(self) -> str:
        # Arrow stores this text in a Parquet file, which pandas must be able to read without rlike.
        return "float64"

    @classmethod
    def construct_array_type(cls) -> Any:
        return LabelledArray

    def _get_common_dtype(self, dtypes: list[Any]) -> Any:
        """Labels that differ are dropped, since a code would then have two meanings."""
        if all(dtype == self for dtype in dtypes):
            return self
        return self.numpy_dtype if all(dtype.kind in "fiu" for dtype in dtypes) else None


def _plain(value: Any) -> Any:
    return value.codes if isinstance(value, LabelledArray) else value


def _floats(values: Any) -> Floats:
    try:
        return pd.Series(_plain(values), copy=False).to_numpy(np.float64, na_value=np.nan)
    except ValueError as error:
        raise InputError(
            f"A labelled column holds only numbers ({error}). Use as_factor() for its labels, "
            "or astype(float) to drop them."
        ) from None


class LabelledArray(ExtensionArray):
    """Floats with value labels. Selecting rows keeps the labels, and computing gives plain numbers."""

    def __init__(self, codes: Floats, dtype: LabelledDtype) -> None:
        self.codes, self._dtype = codes, dtype
        # Importing Dask is slow, and it slices a column before it asks for an example of its type.
        if "dask.dataframe.extensions" in sys.modules:
            _introduce_to_dask()

    def _like(self, codes: Floats) -> Self:
        return type(self)(codes, self._dtype)

    @property
    def dtype(self) -> LabelledDtype:
        return self._dtype

    @property
    def nbytes(self) -> int:
        return self.codes.nbytes

    @classmethod
    def _from_sequence(cls, scalars: Any, *, dtype: Any = None, copy: bool = False) -> Self:
        return cls(_floats(scalars).copy(), dtype or LabelledDtype(ValueLabels(())))

    @classmethod
    def _from_scalars(cls, scalars: Any, *, dtype: Any) -> Self:
        raise TypeError("The results of a function are not codes.")

    def _cast_pointwise_result(self, values: Any) -> Any:
        return array_in(pd.Series(list(values)))

    @classmethod
    def _from_factorized(cls, values: Floats, original: Self) -> Self:
        return original._like(values)

    @classmethod
    def _concat_same_type(cls, to_concat: Sequence[Self]) -> Self:
        return to_concat[0]._like(np.concatenate([part.codes for part in to_concat]))

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[float]:
        yield from self.codes.tolist()

    def __getitem__(self, item: Any) -> Any:
        found = self.codes[item if isinstance(item, tuple) else check_array_indexer(self.codes, item)]
        return self._like(found) if isinstance(found, np.ndarray) else found

    def __setitem__(self, key: Any, value: Any) -> None:
        codes = _floats(value) if pd.api.types.is_list_like(value) else _floats([value])[0]
        self.codes[check_array_indexer(self.codes, key)] = codes

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self.codes, dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(one, pd.Series | pd.Index | pd.DataFrame) for one in inputs):
            return NotImplemented
        return getattr(ufunc, method)(*map(_plain, inputs), **options)

    def __arrow_array__(self, type: Any = None) -> Any:
        import pyarrow as pa

        return pa.array(self._dtype.labels.masked(self.codes), type, from_pandas=True)

    def isna(self) -> Any:
        return np.isnan(self.codes)

    def copy(self) -> Self:
        return self._like(self.codes.copy())

    def take(self, indices: Any, *, allow_fill: bool = False, fill_value: Any = None) -> Self:
        filler = np.nan if pd.isna(fill_value) else fill_value
        return self._like(cast(Floats, take(self.codes, indices, allow_fill=allow_fill, fill_value=filler)))

    def value_counts(self, dropna: bool = True) -> "pd.Series[int]":
        counts = pd.Series(self.codes).value_counts(sort=False, dropna=dropna)
        return counts.set_axis(pd.Index(self._like(counts.index.to_numpy())))

    def map(self, mapper: Any, na_action: Any = None) -> Any:
        return array_in(pd.Series(self.codes).map(mapper, na_action))

    def interpolate(self, *, index: Any, copy: bool, **options: Any) -> Any:
        return pd.Series(self.codes, index).interpolate(**options).to_numpy()

    def round(self, decimals: int = 0, *args: Any, **options: Any) -> Self:
        return self._like(self.codes.round(decimals))

    def _values_for_factorize(self) -> tuple[Floats, float]:
        return self.codes, np.nan

    def _reduce(self, name: str, *, skipna: bool = True, keepdims: bool = False, **options: Any) -> Any:
        result = getattr(pd.Series(self.codes), name)(skipna=skipna, **options)
        return np.array([result]) if keepdims else result

    def _accumulate(self, name: str, *, skipna: bool = True, **options: Any) -> Any:
        return getattr(pd.Series(self.codes), name)(skipna=skipna).to_numpy()

    def _quantile(self, qs: Any, interpolation: Any) -> Any:
        return pd.Series(self.codes).quantile(qs, interpolation).to_numpy()

    def _groupby_op(self, *, how: str, **options: Any) -> Any:
        nullable: Any = pd.arrays.FloatingArray(self.codes, self.isna())
        result = nullable._groupby_op(how=how, **options)
        if isinstance(result, pd.arrays.FloatingArray):
            result = result.to_numpy(np.float64, na_value=np.nan)
        return self._like(result) if how in ("first", "last", "min", "max") else np.asarray(result)


@cache
def _introduce_to_dask() -> None:
    examples = sys.modules["dask.dataframe.extensions"].make_array_nonempty
    examples.register(LabelledDtype, lambda dtype: LabelledArray(np.array([1.0, np.nan]), dtype))


def _on_codes(name: str) -> Callable[..., Any]:
    def method(self: LabelledArray, *others: Any) -> Any:
        if any(isinstance(other, pd.Series | pd.Index | pd.DataFrame) for other in others):
            return NotImplemented
        # An Index computes as a Series does, with no warning of a division by zero.
        result = getattr(pd.Index(self.codes), name)(*map(_plain, others))
        return array_in(result) if isinstance(result, pd.Index) else result

    return method


_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow")
_OTHERS = ("eq", "ne", "lt", "le", "gt", "ge", "neg", "pos", "abs")
for _name in (*_ARITHMETIC, *(f"r{name}" for name in _ARITHMETIC), *_OTHERS):
    setattr(LabelledArray, f"__{_name}__", _on_codes(f"__{_name}__"))


def with_labels(values: Any, labels: ValueLabels) -> ExtensionArray:
    """A labelled column. Text becomes a Categorical, whose categories carry the labels as their name."""
    if values.dtype.kind in "fiu":
        return LabelledArray(np.array(values, np.float64), LabelledDtype(labels))
    codes = {*pd.Series(values).dropna(), *(code for code, _ in labels.pairs if isinstance(code, str))}
    return pd.Categorical(values, pd.Index(np.array(collated(codes), object), dtype=TEXT, name=labels))


def value_labels_of(column: object) -> ValueLabels | None:
    """The value labels of a pandas column, if it has any."""
    dtype = getattr(column, "dtype", None)
    if isinstance(dtype, LabelledDtype):
        return dtype.labels
    carried = dtype.categories.name if isinstance(dtype, pd.CategoricalDtype) else None
    return carried if isinstance(carried, ValueLabels) else None
