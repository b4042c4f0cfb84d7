"""From numpy's, pandas' and Python's objects to R's values, and back."""

import datetime
import numbers
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray
from pandas.api.types import infer_dtype

from rlike.arrays import IS_PANDAS_2, array_in, column_array
from rlike.errors import InputError, listing
from rlike.expressions import coerce, foreign
from rlike.expressions.carried import carried_contrast
from rlike.expressions.dates import clock_times, counted, placed
from rlike.expressions.limits import MAX_LENGTH, check_size
from rlike.expressions.value_labels import LabelledArray, value_labels_of
from rlike.expressions.values import Factor, Logical, Matrix, Numeric, Value, kind, logical, string

# An Index is immutable, so its identity tells its texts. Holding it keeps its id from being reused.
_LEVEL_TEXTS: dict[int, tuple[object, tuple[str, ...]]] = {}
_CACHED_FACTORS, _CACHED_LEVELS = 256, 1_000


class NotAValueError(InputError):
    """An object that R's operators cannot use, such as a fit. A caller's function may still take it."""

    held: object = None


def _not_a_value(message: str, held: object) -> NotAValueError:
    error = NotAValueError(message)
    error.held = held
    return error


def as_value(obj: object, name: str) -> Value:
    """The R value of a column, a matrix or a scalar. Numbers and a Categorical's codes are not copied."""
    if type(obj) is np.ndarray:
        if obj.ndim == 1 and obj.dtype.kind in "fiu":
            return Numeric(obj)
        return _from_array(obj, name)
    if isinstance(obj, pd.Categorical):
        factor, own = _from_categorical(obj, name), carried_contrast(obj.categories)
        labels = value_labels_of(obj)
        return factor if own is None and labels is None else replace(factor, contrast=own, labels=labels)
    if isinstance(obj, pd.Series | pd.Index) and not isinstance(obj, pd.MultiIndex):
        return as_value(array_in(obj), name)
    if isinstance(obj, ExtensionArray):
        return _from_extension(obj, name)
    if isinstance(obj, pd.DataFrame):
        return _from_frame(obj, name)
    if isinstance(obj, Numeric | Logical | Factor | Matrix):
        return obj
    return _from_foreign(obj, name) or _from_python(obj, name)


def _from_foreign(obj: object, name: str) -> Value | None:
    library = foreign.library_of(obj)
    if library == "pyarrow":
        view = foreign.arrow_as_pandas(obj)
        return None if view is None else as_value(view, name)
    if library != "polars":
        return None
    columns = foreign.polars_columns(obj)
    return foreign.from_polars(obj, name) if columns is None else _from_columns(columns, obj, name)


def _from_python(obj: object, name: str) -> Value:
    if type(obj).__module__.startswith("dask"):
        raise InputError(
            f"'{name}' is a Dask collection, and this needs it in memory. Pass it as .compute()."
        )
    if isinstance(obj, str):
        return string(str(obj))
    if isinstance(obj, range):
        check_size((obj.stop - obj.start) // obj.step, MAX_LENGTH, f"'{name}'", "elements")
        return Numeric(np.arange(obj.start, obj.stop, obj.step))
    if isinstance(obj, float | bool | np.generic) or (type(obj) is int and abs(obj) < 2**63):
        return as_value(np.array([obj]), name)
    if isinstance(obj, np.ma.MaskedArray):
        return _from_array(np.where(np.ma.getmaskarray(obj), np.array(None), obj.data), name)
    if isinstance(obj, list | tuple | set | frozenset):
        try:
            items = np.array(sorted(obj, key=str) if isinstance(obj, set | frozenset) else obj, dtype=object)
        except ValueError:
            raise InputError(f"'{name}' holds arrays of different shapes.") from None
        return _from_array(items, name)
    if pd.api.types.is_scalar(obj):
        return _from_objects(np.array([obj], dtype=object), name)
    if hasattr(obj, "__array__") and not isinstance(obj, type):
        return as_value(np.asarray(obj), name)
    raise _not_a_value(f"'{name}' is a {type(obj).__name__}, not a vector or a matrix.", obj)


def _from_array(array: NDArray[Any], name: str) -> Value:
    if array.ndim == 0:
        return as_value(array.reshape(1), name)
    if array.ndim > 2:
        raise InputError(f"'{name}' has {array.ndim} dimensions; a variable has one or two.")
    if array.ndim == 2:
        return _from_table(array, name)
    if array.dtype.kind == "b":
        return logical(array)
    if array.dtype.kind in "Mm":
        return counted(array)
    if array.dtype.kind == "U":
        return _from_fixed_width_text(array)
    if array.dtype.kind in "OT":
        return _from_objects(array.astype(object, copy=False), name)
    raise InputError(f"'{name}' has dtype {array.dtype}, which is not numbers, text, logicals or dates.")


def _from_fixed_width_text(array: NDArray[np.str_]) -> Factor:
    """Groups by a hash of the characters, which spares making a Python string for each row."""
    characters = np.ascontiguousarray(array).view(np.uint32).reshape(len(array), array.itemsize // 4)
    multipliers = np.cumprod(np.full(characters.shape[1], 0x9E3779B97F4A7C15, np.uint64))
    codes, hashes = pd.factorize(np.einsum("ij,j->i", characters, multipliers))
    distinct = array[coerce.example_rows(codes, len(hashes))]
    if (distinct[codes] != array).any():
        distinct, codes = np.unique(array, return_inverse=True)
    return coerce.distinct_text_vector(codes, distinct.tolist())


def _from_table(array: NDArray[Any], name: str) -> Value:
    if array.dtype.kind in "fiu":
        return Matrix(array)
    cells = as_value(array.ravel(), name)
    if isinstance(cells, Numeric | Logical):
        return Matrix(coerce.as_floats(cells).reshape(array.shape))
    if array.shape[1] == 1:
        return cells
    raise InputError(f"'{name}' is a matrix of text; a matrix must hold numbers.")


def _from_frame(frame: pd.DataFrame, name: str) -> Matrix:
    names = tuple(map(str, frame.columns.tolist()))
    arrays = (column_array(frame, at) for at in range(len(names)))
    if all(isinstance(array, np.ndarray) and array.dtype.kind in "fiu" for array in arrays):
        return Matrix(frame.to_numpy(np.float64), names)
    return _from_columns(frame.items(), frame, name)


def _from_columns(columns: Iterable[tuple[object, object]], frame: object, name: str) -> Matrix:
    names, arrays = [], []
    for label, column in columns:
        value = as_value(column, str(label))
        if isinstance(value, Factor):
            message = f"'{name}' must hold only numbers, but its column '{label}' is {kind(value)}."
            # A caller's function gets this, and may write to it.
            held = frame.copy(deep=IS_PANDAS_2) if isinstance(frame, pd.DataFrame) else frame
            raise _not_a_value(message, held)
        names.append(str(label))
        arrays.append(coerce.as_floats(value))
    return Matrix(np.array(arrays).T if arrays else np.empty((0, 0)), tuple(names))


def _from_categorical(column: pd.Categorical, name: str) -> Factor:
    dtype = column.dtype
    categories = dtype.categories
    cached = _LEVEL_TEXTS.get(id(categories))
    if cached is not None:
        return Factor(column.codes, cached[1], bool(dtype.ordered))
    texts = _category_texts(categories, name)
    factor = coerce.labelled(column.codes, texts, bool(dtype.ordered))
    if len(factor.levels) == len(texts) <= _CACHED_LEVELS:
        if len(_LEVEL_TEXTS) >= _CACHED_FACTORS:
            _LEVEL_TEXTS.clear()
        _LEVEL_TEXTS[id(categories)] = categories, factor.levels
    return factor


def _category_texts(categories: "pd.Index[Any]", name: str) -> list[str]:
    if categories.inferred_type in ("string", "interval", "period", "timedelta64", "mixed", "mixed-integer"):
        return [str(category) for category in categories.tolist()]
    return coerce.texts_of(as_value(categories, name))


def _from_extension(column: ExtensionArray, name: str) -> Value:
    dtype = column.dtype
    if isinstance(column, LabelledArray):
        return Numeric(column.dtype.labels.masked(column.codes), labels=column.dtype.labels)
    if isinstance(dtype, pd.StringDtype) or dtype.kind == "U":
        codes, distinct = column.factorize()
        return coerce.distinct_text_vector(codes, distinct.tolist())
    if isinstance(dtype, pd.SparseDtype) or isinstance(column, pd.arrays.NumpyExtensionArray):
        return as_value(np.asarray(column), name) if dtype.kind not in "Mm" else _from_times(column)
    if dtype.kind in "iu" and not column.isna().any():
        return Numeric(column.to_numpy(np.uint64 if dtype.kind == "u" else np.int64))
    if dtype.kind in "iuf":
        is_single = dtype.kind == "f" and getattr(dtype, "itemsize", 8) == 4
        return Numeric(column.to_numpy(np.float32 if is_single else np.float64, na_value=np.nan))
    if dtype.kind == "b":
        return logical(column.to_numpy(bool, na_value=False), np.asarray(column.isna()))
    if dtype.kind in "Mm" or isinstance(dtype, pd.PeriodDtype):
        return _from_times(column)
    if isinstance(dtype, pd.ArrowDtype) and str(dtype).startswith("dictionary"):
        arrow = foreign.without_missing_levels(column.__arrow_array__())  # type: ignore[attr-defined]
        return as_value(arrow.combine_chunks().to_pandas(), name)
    return _from_objects(np.asarray(column, dtype=object), name)


def _from_times(column: ExtensionArray) -> Numeric:
    if isinstance(column, pd.arrays.PeriodArray):
        return foreign.counted_periods(column)
    if column.dtype.kind == "m":
        return counted(pd.TimedeltaIndex(column).to_numpy())
    times = pd.DatetimeIndex(column)
    if column.dtype.type is datetime.date:
        return counted(times.to_numpy().astype("M8[D]"))
    return placed(times, times.tz)


def _from_objects(items: NDArray[np.object_], name: str) -> Value:
    if infer_dtype(items, skipna=True) == "string":
        codes, distinct = pd.factorize(items)
        return coerce.distinct_text_vector(codes, [str(text) for text in distinct])
    missing = pd.isna(items)
    present = items[~missing]
    types = set(map(type, present))

    def all_are(*wanted: type) -> bool:
        return all(issubclass(found, wanted) for found in types)

    if all_are(bool, np.bool_):
        return logical(np.where(missing, False, items).astype(bool), missing)
    if all_are(numbers.Real, Decimal, np.bool_) and np.timedelta64 not in types:
        return _from_numbers(
            np.where(missing, np.nan, items), all_are(numbers.Integral) and not missing.any(), name
        )
    if all_are(str):
        return _from_objects(np.where(missing, np.array(None), items), name)
    if (
        all_are(datetime.date, np.datetime64)
        or all_are(datetime.timedelta, np.timedelta64)
        or all_are(pd.Period)
    ):
        return _from_time_objects(np.where(missing, np.array(None), items), types, name)
    if all_are(pd.offsets.Day):
        # The difference of two columns of days, which counts days as it does inside a formula.
        return Numeric(np.array([np.nan if gap else one.n for one, gap in zip(items, missing, strict=True)]))
    found = listing(sorted(found.__name__ for found in types))
    raise InputError(f"'{name}' holds values of type {found}. Make it all numbers, all text or all dates.")


def _from_numbers(items: NDArray[np.object_], whole: bool, name: str) -> Numeric:
    try:
        values = items.astype(np.float64)
    except OverflowError:
        raise InputError(f"'{name}' holds a number too large for a float.") from None
    return Numeric(items.astype(np.int64) if whole and np.abs(values).max() < 2.0**63 else values)


def _from_time_objects(items: NDArray[np.object_], types: set[type], name: str) -> Value:
    if types == {datetime.date}:
        return counted(items.astype("M8[D]"))
    if types == {np.datetime64}:
        return counted(np.array(items.tolist(), "M8"))
    times = pd.Index(items.tolist())
    if times.dtype == object:
        raise InputError(f"'{name}' mixes kinds of dates or time zones. Convert it with pandas.to_datetime.")
    return as_value(times, name)


@lru_cache(maxsize=_CACHED_FACTORS)
def _categorical_type(levels: tuple[str, ...], ordered: bool) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(levels, dtype="str"), ordered)


def as_pandas(value: Value) -> NDArray[Any] | ExtensionArray:
    """A copy of the value as numpy or pandas holds it."""
    if isinstance(value, Factor):
        if value.is_text:
            return np.array([*value.levels, None], dtype=object)[value.codes]
        make = _categorical_type if len(value.levels) <= _CACHED_LEVELS else _categorical_type.__wrapped__
        dtype = make(value.levels, value.ordered)
        return pd.Categorical.from_codes(value.codes.copy(), dtype=dtype, validate=False)
    if isinstance(value, Logical):
        missing = value.codes < 0
        return pd.arrays.BooleanArray(value.codes > 0, missing) if missing.any() else value.codes > 0
    if isinstance(value, Numeric) and value.unit:
        return clock_times(value).to_numpy().astype("M8[D]" if value.unit == "days" else "M8[us]")
    return value.values.astype(np.float64)
