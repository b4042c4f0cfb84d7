"""Restores what `saveRDS` kept in attributes because R has no type for it.

R may have changed the object since and kept the attribute, so a mark counts only if it suits the values.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlike.arrays import array_in
from rlike.expressions.convert import as_value

if TYPE_CHECKING:
    from rlike.files.r_nodes import Node

STORED_AS, LEVEL_VALUES, ROW_LABELS, FROM_ZERO = "stored.as", "level.values", "row.labels", "from zero"
_NARROW = {"single": np.float32, "half": np.float16}


def with_own_type(values: Any, node: "Node", elements: Callable[["Node"], Any]) -> Any:
    """A vector in the type that it was saved from. `elements` converts another vector of the file."""
    if LEVEL_VALUES in node.attributes and isinstance(values, pd.Categorical):
        levels = pd.Index(elements(node.attributes[LEVEL_VALUES]), name=values.categories.name)
        texts = getattr(as_value(pd.Categorical([], levels), "the levels"), "levels", ())
        return values.rename_categories(levels) if texts == tuple(values.categories) else values
    match node.texts(STORED_AS):
        case ["clock time"] if node.texts("tzone") == ["UTC"]:
            return values.tz_localize(None)
        case ["duration"] if node.texts("units") == ["secs"]:
            return array_in(pd.Series(np.round(values * 1e6).astype("m8[us]")))
        case ["period", frequency] if isinstance(values, pd.arrays.PeriodArray | pd.arrays.DatetimeArray):
            times: Any = values
            starts = (
                times.to_timestamp() if isinstance(values, pd.arrays.PeriodArray) else times.tz_localize(None)
            )
            periods = starts.to_period(frequency)
            return periods if ((periods.to_timestamp() == starts) | starts.isna()).all() else values
        case [kind] if kind in (*_NARROW, "whole") and values.dtype == np.float64:
            with np.errstate(all="ignore"):
                cast = values.astype(_NARROW.get(kind, np.int64))
            return cast if np.array_equal(cast, values, equal_nan=True) else values
    return values


def with_own_labels(rows: Any, node: "Node", elements: Callable[["Node"], Any]) -> Any:
    """A frame or a Series with the index that it was saved with, if its rows still have the same names."""
    mark = node.attributes.get(ROW_LABELS)
    if mark is None or not isinstance(rows, pd.Series | pd.DataFrame):
        return rows
    if mark.is_atomic:
        return rows.reset_index(drop=True) if isinstance(rows.index, pd.RangeIndex) else rows
    written, levels = mark.items()
    if written.labels() != rows.index.tolist():
        return rows
    arrays, titles = list(map(elements, levels.items())), [title or None for title in levels.texts("names")]
    index = pd.MultiIndex.from_arrays(arrays, names=titles) if len(arrays) > 1 else pd.Index(arrays[0])
    return rows.set_axis(index.set_names(titles))
