"""readRDS and load: R's own data files, parsed by the rdata library."""

import warnings
from collections.abc import Callable, Mapping, MutableMapping
from typing import Any

import numpy as np
import pandas as pd

from rlike.arguments import public
from rlike.arrays import numbered
from rlike.design.files.opening import File, file_bytes
from rlike.errors import InputError, RlikeError

Attributes = Mapping[str, Any]


@public
def readRDS(file: File) -> Any:
    """The object that R's saveRDS wrote. A data frame keeps its factors, dates and row names.

    >>> import rdata
    >>> readRDS(rdata.TESTDATA_PATH / "test_dataframe.rds")["class"].cat.categories.tolist()
    ['a', 'b']
    """
    return _read(file, is_workspace=False)


@public
def load(file: File, envir: MutableMapping[str, Any] | None = None) -> dict[str, Any]:
    """The objects that R's save wrote, by name. `envir=globals()` also makes variables of them, as R does.

    >>> import rdata
    >>> list(load(rdata.TESTDATA_PATH / "test_dataframe.rda"))
    ['test_dataframe']
    """
    objects: dict[str, Any] = _read(file, is_workspace=True) or {}
    if envir is not None:
        envir.update(objects)
    return objects


def _read(file: File, is_workspace: bool) -> Any:
    try:
        import rdata
    except ImportError:
        raise ImportError("Reading R's files needs the rdata extra: pip install 'rlike[rdata]'") from None
    content = file_bytes(file)
    try:
        with warnings.catch_warnings():
            # rdata only warns when the content is of the other kind, or its text cannot be decoded.
            warnings.filterwarnings("error", category=UserWarning, module="rdata")
            parsed = rdata.parser.parse_data(content, extension=".rda" if is_workspace else ".rds")
            encoding = parsed.extra.encoding or "utf-8"
            return _plain(rdata.conversion.convert(parsed, _EveryClass(), default_encoding=encoding))
    except RlikeError:
        raise
    except Exception as error:  # rdata has no error class of its own
        writer, other = ("save", "saveRDS, use readRDS") if is_workspace else ("saveRDS", "save, use load")
        raise InputError(
            f"Cannot read '{file}' as a file from R's {writer} ({error}). If it came from {other}."
        ) from error


class _EveryClass(dict[str | bytes, Callable[[Any, Attributes], Any]]):
    """Sends an object of any class to `_construct`, where rdata would warn of the classes it lacks."""

    def get(self, key: object, default: object = None) -> Any:
        return _construct


def _construct(value: Any, attributes: Attributes) -> Any:
    classes = set(attributes["class"])
    if "data.frame" in classes:
        return _data_frame(value, attributes)
    if "factor" in classes:
        codes = np.nan_to_num(np.asarray(_plain(value), dtype=float)).astype(int) - 1
        # addNA makes NA a level, which a Categorical cannot hold.
        levels = ["<NA>" if level is None else str(level) for level in attributes["levels"]]
        return pd.Categorical.from_codes(codes, pd.Index(levels, dtype="str"), "ordered" in classes)
    if classes & {"Date", "POSIXct"}:
        seconds = np.asarray(_plain(value), dtype=float) * (86_400 if "Date" in classes else 1)
        times = pd.to_datetime(np.round(seconds * 1e6), unit="us")
        zone = str(attributes.get("tzone", [""])[0]) or "UTC"
        return (times if "Date" in classes else times.tz_localize("UTC").tz_convert(zone)).array
    if "integer64" in classes:
        integers = np.asarray(value).view(np.int64)
        return pd.arrays.IntegerArray(integers, integers == np.iinfo(np.int64).min)
    return value


def _data_frame(parts: Any, attributes: Attributes) -> pd.DataFrame:
    names = [str(name) for name in attributes.get("names", [])]
    if len(parts) != len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise InputError(f"The data frame has more than one column named '{repeated}'. Rename one in R.")
    columns: list[tuple[str, Any]] = []
    for name in names:
        column = _plain(parts[name])
        if not isinstance(column, list) and np.ndim(column) == 2:
            # pandas has no matrix columns; these are the names that R prints for their parts.
            block = column if isinstance(column, pd.DataFrame) else _labelled(column, {})
            columns += [
                (name if block.shape[1] == 1 else f"{name}.{key}", part) for key, part in block.items()
            ]
        else:
            columns.append((name, column))
    arrays = {at: pd.Series(column).array for at, (_, column) in enumerate(columns)}
    frame = pd.DataFrame(arrays, index=_row_names(attributes["row.names"]))
    return frame.set_axis([name for name, _ in columns], axis=1)


def _row_names(stored: Any) -> "pd.Index[Any]":
    """R stores the row names 1 to n as the pair NA, ±n."""
    is_counted = len(stored) == 2 and np.ma.is_masked(stored)
    return numbered(abs(int(stored[1]))) if is_counted else pd.Index(_plain(stored))


def _labelled(values: Any, labels: Mapping[int, Any]) -> Any:
    axes = [pd.Index(labels.get(axis, range(1, size + 1))) for axis, size in enumerate(values.shape)]
    return pd.Series(values, *axes) if values.ndim == 1 else pd.DataFrame(values, *axes)


def _plain(value: Any) -> Any:
    """Replaces rdata's masked and xarray arrays with the types that the rest of rlike gives."""
    if isinstance(value, dict):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if hasattr(type(value), "coords") and value.ndim <= 2:
        names = {at: value[axis].values for at, axis in enumerate(value.dims) if axis in value.coords}
        return _labelled(_plain(value.values), names)
    if not isinstance(value, np.ndarray):
        return value
    if np.ma.is_masked(value) and value.dtype == bool and value.ndim == 1:
        return pd.arrays.BooleanArray(np.ma.getdata(value), np.ma.getmaskarray(value))
    if np.ma.is_masked(value):
        return np.ma.filled(value.astype(float), np.nan)
    if value.dtype.kind == "f":
        # R's NA is a signalling NaN, on which NumPy's arithmetic warns.
        return np.where(np.isnan(value), np.nan, value)
    if value.dtype.kind in "UO" and value.ndim == 1:
        return pd.array(value, dtype="str")
    return np.asarray(value, dtype=np.int64 if value.dtype.kind == "i" else None)
