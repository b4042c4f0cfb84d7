"""From the vectors, matrices and frames of Python to R's.

What R has no type for goes into an attribute that R ignores, and from which `marks.py` restores it.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rlike.arrays import array_in, column_array, is_labelled, is_text, numbered
from rlike.errors import InputError
from rlike.expressions import coerce
from rlike.expressions.convert import as_value
from rlike.expressions.value_labels import LabelledArray, ValueLabels, value_labels_of
from rlike.expressions.values import Contrast, Factor, Logical, Matrix, Numeric
from rlike.files.marks import FROM_ZERO, LEVEL_VALUES, ROW_LABELS, STORED_AS
from rlike.files.r_writer import NA_INTEGER, RObject, RVector, character, r_list

_NA_REAL = np.uint64(0x7FF00000000007A2)


def r_vector(column: object, name: str) -> RVector:
    """A scalar, a vector or a matrix, without its labels."""
    column = array_in(column) if isinstance(column, pd.Series | pd.Index) else column
    dtype = getattr(column, "dtype", None)
    if isinstance(column, np.ndarray) and column.ndim > 1:
        return r_vector(column.ravel(order="F"), name).having({"dim": RVector("integer", column.shape)})
    if isinstance(column, pd.api.extensions.ExtensionArray) and column.dtype.kind in "iu":
        return _integers(column.to_numpy(f"{column.dtype.kind}8", na_value=0), np.asarray(column.isna()))
    value = Numeric(column.codes) if isinstance(column, LabelledArray) else as_value(column, name)
    if isinstance(value, Matrix):
        names = None if value.names is None else r_list([None, character(*value.names)])
        return r_vector(value.values, name).having({"dimnames": names})
    if isinstance(value, Logical):
        return RVector("logical", np.where(value.codes < 0, np.int32(NA_INTEGER), value.codes))
    labels = value_labels_of(column) or value.labels
    if labels is not None:
        is_number = isinstance(value, Numeric)
        codes = _doubles(value.values) if isinstance(value, Numeric) else _text(value)
        return codes.having(_value_labels(labels, is_number, name))
    return _factor(value, dtype, name) if isinstance(value, Factor) else _numbers(value, dtype)


def _numbers(value: Numeric, dtype: Any) -> RVector:
    values = value.values
    if values.dtype.kind in "iu":
        return _integers(values, False)
    attributes: dict[str, RObject] = {}
    if value.unit == "days":
        attributes["class"] = character("Date")
    elif value.unit:
        attributes = {"class": character("POSIXct", "POSIXt"), "tzone": character(_zone_name(value.zone))}
        attributes[STORED_AS] = character("clock time") if value.zone is None else None
    elif getattr(dtype, "kind", None) == "m":
        attributes = {"class": character("difftime"), "units": character("secs")}
        attributes[STORED_AS] = character("duration")
    elif values.dtype.itemsize < 8:
        attributes[STORED_AS] = character("single" if values.dtype.itemsize == 4 else "half")
    if isinstance(dtype, pd.PeriodDtype) and dtype.name != "period[D]":
        attributes[STORED_AS] = character("period", pd.PeriodIndex([], dtype=dtype).freqstr)
    return _doubles(values).having(attributes)


def _zone_name(zone: Any) -> str:
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    if name or zone is None:
        return name or "UTC"
    offset = zone.utcoffset(None)
    if offset is None:
        raise InputError(
            f"R has no name for the time zone {zone}. Give it one, as in tz_convert('Europe/Oslo')."
        )
    minutes = int(offset.total_seconds()) // 60
    # POSIX counts westward.
    return (
        f"UTC{'-' if minutes > 0 else '+'}{abs(minutes) // 60}:{abs(minutes) % 60:02}" if minutes else "UTC"
    )


def _doubles(values: NDArray[Any]) -> RVector:
    """Python's NaN marks a missing value, so it becomes R's NA."""
    doubles = values.astype(np.float64)
    doubles.view(np.uint64)[np.isnan(doubles)] = _NA_REAL
    return RVector("double", doubles)


def _integers(values: NDArray[Any], missing: Any) -> RVector:
    """R's integers if they fit, else doubles if those are exact, else the bit64 package's integers."""
    size = max(int(values.max(initial=0)), -int(values.min(initial=0)))
    if size < 2**31:
        return RVector("integer", np.where(missing, np.int32(NA_INTEGER), values.astype(np.int32)))
    if size <= 2**53:
        return _doubles(np.where(missing, np.nan, values)).having({STORED_AS: character("whole")})
    if size >= 2**63:
        raise InputError(f"R has no type that holds {size} exactly. Store such numbers as text.")
    bits = np.where(missing, np.iinfo(np.int64).min, values.astype(np.int64)).view(np.float64)
    return RVector("double", bits).having({"class": character("integer64")})


def _text(value: Factor) -> RVector:
    return RVector("character", value.levels, value.codes)


def _factor(value: Factor, dtype: Any, name: str) -> RVector:
    if value.is_text:
        return _text(value)
    own, kept = value.contrast, None
    if isinstance(own, Contrast):
        names = r_list([character(*value.levels), character(*own.suffixes)])
        contrasts: RObject = r_vector(own.matrix, name).having({"dimnames": names})
    else:
        contrasts = None if own is None else character(own)
    if isinstance(dtype, pd.CategoricalDtype) and dtype.categories.dtype.kind in "fiubM":
        kept = r_vector(dtype.categories, name)
    codes = np.where(value.codes < 0, np.int32(NA_INTEGER), value.codes.astype(np.int32) + 1)
    classes = character(*["ordered"] * value.ordered, "factor")
    return RVector("integer", codes).having(
        {"levels": character(*value.levels), "class": classes, "contrasts": contrasts, LEVEL_VALUES: kept}
    )


def _value_labels(labels: ValueLabels, is_number: bool, name: str) -> dict[str, RObject]:
    """The attributes of haven's labelled vector."""
    codes = np.array([code for code, _ in labels.pairs], float if is_number else object)
    texts = character(*(text for _, text in labels.pairs))
    points = [low for low, high in labels.missing if low == high]
    ranges = [bound for low, high in labels.missing if low != high for bound in (low, high)]
    classes = ("haven_labelled", "vctrs_vctr", "double" if is_number else "character")
    return {
        "labels": r_vector(codes, name).having({"names": texts}),
        "na_values": RVector("double", points) if points else None,
        "na_range": RVector("double", ranges) if ranges else None,
        "class": character(*["haven_labelled_spss"] * bool(labels.missing), *classes),
    }


def r_series(series: "pd.Series[Any]", name: str) -> RVector:
    """A named vector."""
    index = series.index
    names = RVector("character", _label_texts(index), np.arange(len(index)))
    labels = None if is_text(index) and index.name is None else _row_labels(index, names)
    return r_vector(series, name).having({"names": names, ROW_LABELS: labels})


def r_frame(frame: pd.DataFrame) -> RVector:
    """A data frame, with the labels and units of its columns."""
    names = _label_texts(frame.columns)
    columns = []
    for at, name in enumerate(names):
        found = {key: frame.attrs.get(key, {}) for key in ("label", "units")}
        texts = {key: by_name.get(name) for key, by_name in found.items() if isinstance(by_name, dict)}
        described = {key: character(text) for key, text in texts.items() if isinstance(text, str)}
        columns.append(r_vector(column_array(frame, at), name).having(described))
    return r_columns(names, columns, frame.index)


def r_columns(names: list[str], columns: list[RVector], index: "pd.Index[Any]") -> RVector:
    """A data frame. R's row names are unique, and are text or integers; other labels are kept beside them."""
    rows, labels = RVector("integer", [NA_INTEGER, -len(index)] if len(index) else []), None
    is_plain = index.name is None and index.dtype.kind in "iu"
    if not is_labelled(index) or (is_plain and index.equals(pd.RangeIndex(len(index)))):
        labels = character(FROM_ZERO)
    elif not (is_plain and index.equals(numbered(len(index)))):
        rows = r_vector(index, "the index") if is_plain and index.is_unique else rows
        if rows.attributes or not (is_plain and index.is_unique):
            rows = character(*_made_unique(_label_texts(index)))
            is_kept = is_text(index) and index.name is None and index.is_unique and not index.hasnans
            labels = None if is_kept else _row_labels(index, rows)
    attributes = {"names": character(*names), "class": character("data.frame"), "row.names": rows}
    return r_list(columns).having(attributes | {ROW_LABELS: labels})


def _row_labels(index: "pd.Index[Any]", written: RVector) -> RVector:
    """The levels of an index, with the names that R got: they tell whether R has since moved the rows."""
    levels = [r_vector(index.get_level_values(at), "the index") for at in range(index.nlevels)]
    titles = character(*("" if name is None else str(name) for name in index.names))
    return r_list([written, r_list(levels).having({"names": titles})])


def _label_texts(index: "pd.Index[Any]") -> list[str]:
    if index.dtype.kind == "f":
        return coerce.number_texts(index.to_numpy(float))
    return [".".join(map(str, one)) if isinstance(one, tuple) else str(one) for one in index.tolist()]


def _made_unique(texts: list[str]) -> list[str]:
    labels = pd.Series(texts, dtype=object)
    while not labels.is_unique:
        repeats = labels.groupby(labels).cumcount()
        labels = labels.where(repeats == 0, labels + "." + repeats.astype(str).astype(object))
    return labels.tolist()
