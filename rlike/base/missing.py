"""R's functions for rows with missing values. Each can also be a fitter's `na_action`."""

from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from rlike.arguments import public
from rlike.arrays import IS_PANDAS_2, column_array
from rlike.base.vectors import dim
from rlike.design.sources import is_partitioned
from rlike.errors import ArgumentError, InputError

Rows = TypeVar("Rows")


@public
def na_omit(object: Rows) -> Rows:
    """The rows that have no missing value, with their labels.

    Parameters
    ----------
    object
        A frame of any library, a vector or a matrix.

    Returns
    -------
    The complete rows, in an object of the same kind.

    >>> na_omit(pd.DataFrame({"x": [1, None, 3], "y": ["a", "b", None]})).index.tolist()
    [0]
    """
    rows: Any = object
    if isinstance(rows, pd.DataFrame):
        missing = np.zeros(len(rows), bool)
        for at in range(rows.shape[1]):
            missing |= pd.isna(column_array(rows, at))
        complete: Any = rows.take(np.flatnonzero(~missing)) if missing.any() else rows.copy(deep=IS_PANDAS_2)
    elif isinstance(rows, pd.Series | pd.Index | pd.api.extensions.ExtensionArray) or is_partitioned(rows):
        complete = cast(Any, rows).dropna()
    elif isinstance(rows, np.ndarray) and rows.ndim in (1, 2):
        missing = pd.isna(np.asarray(rows)) | np.ma.getmask(rows)
        complete = rows[~missing.any(axis=tuple(range(1, rows.ndim)))]
    elif isinstance(rows, list | tuple):
        complete = type(rows)(item for item in rows if not np.any(pd.isna(item)))
    else:
        complete = _complete_foreign_rows(rows)
    return cast(Rows, complete)


@public
def na_exclude(object: Rows) -> Rows:
    """As `na_omit`. As an `na_action`, it pads residuals and predictions with NaN in the dropped rows.

    Parameters
    ----------
    object
        A frame of any library, a vector or a matrix.

    Returns
    -------
    The complete rows, in an object of the same kind.

    >>> from rlike import data, lm, residuals
    >>> len(residuals(lm("Ozone ~ Wind", data("airquality"), na_action=na_exclude)))
    153
    """
    return na_omit(object)


@public
def na_fail(object: Rows) -> Rows:
    """Its argument, if that has no missing value.

    Parameters
    ----------
    object
        A frame of any library, a vector or a matrix.

    Returns
    -------
    The same object.

    >>> na_fail([1, 2])
    [1, 2]
    """
    if dim(na_omit(object)) != dim(object):
        raise InputError("There are missing values in the object.")
    return object


@public
def na_pass(object: Rows) -> Rows:
    """Its argument. As the `na_action` of `model_frame` or `model_matrix`, it keeps every row.

    Parameters
    ----------
    object
        Anything.

    Returns
    -------
    The same object.

    >>> from rlike import data, model_frame
    >>> len(model_frame("Ozone ~ Wind", data("airquality"), na_action=na_pass))
    153
    """
    return object


def _complete_foreign_rows(rows: object) -> object:
    import narwhals as nw

    frame: Any = nw.from_native(rows, pass_through=True, allow_series=True)
    # Polars and Arrow tell NaN from null, and to R both are missing.
    if isinstance(frame, nw.Series):
        return (frame.filter(~frame.is_nan()) if frame.dtype.is_float() else frame).drop_nulls().to_native()
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        raise ArgumentError(
            f"na_omit() takes a data frame, a Series, an array or a list, not a {type(rows).__name__}."
        )
    not_nan = [~nw.col(name).is_nan() for name, dtype in frame.collect_schema().items() if dtype.is_float()]
    return (frame.filter(*not_nan) if not_nan else frame).drop_nulls().to_native()
