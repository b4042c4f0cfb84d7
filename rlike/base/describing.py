"""Quantiles, grids of values, and matrices made of columns."""

import math
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import as_numbers, public, whole_number
from rlike.arrays import IS_PANDAS_2, Floats, array_in, as_index, frame_of, frame_over, series
from rlike.calls.variables import variable_arguments
from rlike.design.columns import columns_in, paired_values, paired_vectors
from rlike.errors import ArgumentError, InputError, warn
from rlike.expressions import coerce
from rlike.expressions.convert import as_pandas, as_value
from rlike.expressions.limits import MAX_CELLS, check_size
from rlike.expressions.values import Factor, Matrix, Numeric, Value
from rlike.numerics.quantiles import sorted_quantiles
from rlike.reports.base import Report
from rlike.row_results import index_of, row_frame

_QUARTILES = (0, 0.25, 0.5, 0.75, 1)
_ROWS_TO_SHARE = 100_000


def _numbers(x: object) -> tuple[Value, Floats]:
    value = paired_values({"x": x})["x"]
    if isinstance(value, Factor):
        raise InputError("'x' must be numbers or dates, but it is text or a factor.")
    if isinstance(value, Matrix) and len(value.names or ()) > 1:
        raise InputError("'x' is a frame of several columns. Pass one of them.")
    return value, coerce.as_floats(value).ravel()


def _in_unit_of(value: Value, numbers: Floats) -> Any:
    return (
        as_pandas(Numeric(numbers, value.unit, value.zone))
        if isinstance(value, Numeric) and value.unit
        else numbers
    )


@public
def quantile(
    x: object,
    probs: ArrayLike = _QUARTILES,
    na_rm: bool = False,
    names: bool = True,
    type: int = 7,
    digits: int = 7,
    *,
    conf_int: bool = True,
) -> Any:
    """Sample quantiles, or those of the curves from `survfit`.

    Parameters
    ----------
    x
        Numbers or dates.
    probs
        Probabilities, from 0 to 1.
    na_rm
        Whether to drop missing values, which are otherwise an error.
    names
        Whether to label the result.
    type
        Which of the nine definitions of Hyndman and Fan (1996) to use.
    digits
        The significant digits of the labels.
    conf_int
        For curves, whether to give the limits too.

    Returns
    -------
    A Series with labels such as "25%", or an array without `names`. One number as `probs` gives one number.

    >>> quantile([1, 2, 3, 4], [0.25, 0.5]).to_dict()
    {'25%': 1.75, '50%': 2.5}
    """
    if isinstance(x, Report) and hasattr(x, "quantile") and not isinstance(x, pd.DataFrame):
        return cast(Any, x).quantile(*([] if probs is _QUARTILES else [probs]), conf_int=conf_int)
    value, values = _numbers(x)
    chances, type = as_numbers(probs, "probs").ravel(), whole_number(type, "type")
    if (np.abs(chances - 0.5) > 0.5 + 1e-14).any():
        raise InputError("'probs' must lie between 0 and 1. For the 95th percentile, pass 0.95.")
    if type > 9:
        raise InputError(f"'type' must be from 1 to 9, not {type}.")
    ordered = np.sort(values)
    count = int(np.searchsorted(ordered, np.nan))
    if count < len(ordered) and not na_rm:
        raise InputError("'x' has missing values. Pass na_rm=True to leave them out.")
    found, known = np.full(len(chances), np.nan), ~np.isnan(chances)
    if count:
        found[known] = sorted_quantiles(ordered[:count], chances[known].clip(0, 1), type)
    found = _in_unit_of(value, found)
    if np.ndim(probs) == 0:
        return found[0] if found.dtype.kind == "M" else float(found[0])
    digits = whole_number(digits, "digits")
    labels = [np.format_float_positional(100 * one, digits, True, False, "-") + "%" for one in chances]
    return series(found, np.where(known, labels, "").tolist()) if names else found


@public
def median(x: object, na_rm: bool = False) -> Any:
    """The median. As in R and unlike pandas, a missing value makes it NaN unless `na_rm` is set.

    Parameters
    ----------
    x
        Numbers or dates.
    na_rm
        Whether to drop missing values.

    Returns
    -------
    One number or date.

    >>> median([1, 2, 10, None], na_rm=True)
    2.0
    """
    value, values = _numbers(x)
    missing = np.isnan(values)
    values = values[~missing] if missing.any() else values.copy()
    middle, half = math.nan, len(values) // 2
    if len(values) and (na_rm or len(values) == len(missing)):
        values.partition(half)
        middle = float(values[half])
        middle = middle if len(values) % 2 else middle / 2 + float(values[:half].max()) / 2
    found = _in_unit_of(value, np.array([middle]))
    return found[0] if found.dtype.kind == "M" else middle


def _column(values: object, name: str) -> Any:
    """A vector of any library as an array that pandas can hold. Its type is kept."""
    if isinstance(values, pd.Series | pd.Index):
        return array_in(values)
    value = as_value(values, name)
    if isinstance(value, Matrix):
        raise InputError(f"'{name}' must be a vector, not a matrix or a frame.")
    return value.values if isinstance(value, Numeric) and not value.unit else as_pandas(value)


@public
def expand_grid(*vectors: object, stringsAsFactors: bool = True, **named: object) -> pd.DataFrame:
    """A frame of all combinations of some vectors, in which the first varies fastest.

    Parameters
    ----------
    *vectors
        Vectors, whose columns are called Var1, Var2 and so on; or one dict of vectors.
    stringsAsFactors
        Whether text becomes a factor, with its levels in the order given.
    **named
        More vectors, each under the name of its column.

    Returns
    -------
    A DataFrame.

    >>> expand_grid(dose=[1, 2], supp=["VC", "OJ"]).supp.tolist()
    ['VC', 'VC', 'OJ', 'OJ']
    """
    given = columns_in(vectors[0], "vectors") if len(vectors) == 1 else None
    given = ({f"Var{at}": one for at, one in enumerate(vectors, 1)} if given is None else given) | named
    arrays = [_column(values, name) for name, values in given.items()]
    count, run_length, columns = math.prod(map(len, arrays)) if arrays else 0, 1, list[Any]()
    check_size(count * len(arrays), MAX_CELLS, "expand_grid()", "cells")
    # One large block is several times quicker to fill than many columns. Its unused rows take no memory.
    for array, room in zip(arrays, np.empty((len(arrays), count)), strict=True):
        if stringsAsFactors and pd.api.types.infer_dtype(array) == "string":
            array = pd.Categorical.from_codes(*pd.factorize(array))
        is_factor = isinstance(array, pd.Categorical)
        source = (
            array.codes if is_factor else array if isinstance(array, np.ndarray) else np.arange(len(array))
        )
        filled = (
            room.view(source.dtype) if source.dtype in (float, np.int64) else np.empty(count, source.dtype)
        )
        if count:
            filled.reshape(-1, len(array), run_length)[:] = source[:, None]
        if is_factor:
            columns.append(pd.Categorical.from_codes(filled, dtype=array.dtype, validate=False))
        else:
            columns.append(filled if source is array else array.take(filled))
        run_length *= len(array)
    return frame_of(columns, pd.RangeIndex(count), list(given))


def _block(part: object, name: str, argument: str) -> list[tuple[str, Any]]:
    """The columns that one argument of cbind brings, with their names."""
    if isinstance(part, pd.DataFrame):
        return [(str(label), array_in(column)) for label, column in part.items()]
    if (columns := columns_in(part, argument)) is not None:
        return [(label, _column(column, label)) for label, column in columns.items()]
    if isinstance(part, np.ndarray | list | tuple) and isinstance(value := as_value(part, argument), Matrix):
        return [("", column) for column in value.values.T]
    own = getattr(part, "name", None)
    return [(name or (own if isinstance(own, str) else ""), _column(part, argument))]


@public
def cbind(*parts: object, **named: object) -> Any:
    """Vectors, matrices and frames side by side. One value fills a column, and a factor stays one.

    Parameters
    ----------
    *parts
        The columns, or blocks of them. As in R, a plain variable gives its name to its column.
    **named
        More of them, each under the name of its column.

    Returns
    -------
    A frame with the labels of the rows, in which a column that has no name is called V and its number.
    If neither rows nor columns have labels, a matrix.

    >>> cbind(a=[1, 2], b=0).to_dict("list")
    {'a': [1, 2], 'b': [0, 0]}
    """
    titles = [*variable_arguments("cbind", parts), *named]
    given = {
        title if title and titles.count(title) == 1 else f"argument {at}": (title, part)
        for at, (title, part) in enumerate(zip(titles, [*parts, *named.values()], strict=True), 1)
        if part is not None
    }
    paired = paired_vectors({key: part for key, (_, part) in given.items()})
    columns = [(key, *column) for key, part in paired.items() for column in _block(part, given[key][0], key)]
    if not columns:
        raise ArgumentError("cbind() needs at least one column.")
    count = max(len(array) for _, _, array in columns)
    for key, _, array in columns:
        if len(array) not in (1, count):
            raise InputError(f"'{key}' has length {len(array):,}, where the longest column has {count:,}.")
    rows = index_of([part for part in paired.values() if getattr(part, "shape", ())[:1] == (count,)], count)
    names = [name or f"V{at}" for at, (_, name, _) in enumerate(columns, 1)]
    shared = [one for one in paired.values() if isinstance(one, pd.Series | pd.DataFrame)]
    may_share = count >= _ROWS_TO_SHARE and len(shared) == len(paired) and not IS_PANDAS_2
    if may_share and all(one.index.equals(rows) for one in shared):
        # pandas copies a shared column only when one of its holders changes it.
        frame = pd.concat(shared, axis=1)
        frame.index, frame.columns, frame.attrs = as_index(rows), as_index(names), {}
        return frame
    arrays = [array.copy() if len(array) == count else array.repeat(count) for _, _, array in columns]
    is_plain = all(isinstance(array, np.ndarray) and array.dtype.kind in "fiub" for array in arrays)
    is_bare = not any(name for _, name, _ in columns) and not any(isinstance(one, pd.Series) for one in parts)
    if is_plain and is_bare:
        return np.array(arrays, float).T
    return row_frame(frame_of(arrays, rows, names), rows)


@public
def cov2cor(V: object) -> Any:
    """The correlations of a covariance matrix.

    Parameters
    ----------
    V
        A square matrix or frame, such as `vcov(fit)`.

    Returns
    -------
    A DataFrame with the labels of `V`, or an array if it has none.

    >>> cov2cor([[4, 1], [1, 1]]).tolist()
    [[1.0, 0.5], [0.5, 1.0]]
    """
    value = as_value(V, "V")
    if not isinstance(value, Matrix) or len(value.values) != value.values.shape[1]:
        raise InputError("'V' must be a square matrix of covariances.")
    values = coerce.as_floats(value)
    if (values.diagonal() < 0).any():
        raise InputError("'V' has a negative variance on its diagonal.")
    if not values.diagonal().all():
        warn("'V' has a variance of zero, whose correlations are NaN.")
    with np.errstate(all="ignore"):
        scales = 1 / np.sqrt(values.diagonal())
        correlations = values * scales[:, None]
        correlations *= scales
    np.fill_diagonal(correlations, 1)
    if isinstance(V, pd.DataFrame):
        return frame_over(correlations, V.index, V.columns)
    return frame_over(correlations, value.names, value.names) if value.names else correlations
