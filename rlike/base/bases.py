"""Bases and scaling, outside a formula."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from rlike.arguments import public
from rlike.arrays import frame_over
from rlike.base.direct import run
from rlike.errors import InputError, listing
from rlike.expressions.foreign import column_names
from rlike.expressions.splines import Spline
from rlike.expressions.values import Matrix, Value
from rlike.row_results import RowTable, index_of, row_table, row_vector


def _frame(x: object, basis: Value) -> RowTable:
    assert isinstance(basis, Matrix)
    return row_table(basis.values, index_of([x], len(basis.values)), basis.names or (), copy=False)


@public
def poly(x: object, degree: int = 1, raw: bool = False) -> RowTable:
    """Orthogonal polynomials of a column, or of a data frame's columns together; with `raw`, plain powers.

    Parameters
    ----------
    x
        A vector, a matrix or a frame of numbers.
    degree
        The highest total power.
    raw
        Whether to give plain powers.

    Returns
    -------
    A frame with the rows of `x`, and a column for each power.

    >>> poly([1, 2, 3], 2, raw=True)["2"].tolist()
    [1.0, 4.0, 9.0]
    """
    return _frame(x, run("poly", x, {"degree": degree, "raw": raw})[0])


def _spline_frame(function: str, x: object, options: Mapping[str, object]) -> RowTable:
    basis, spline = run(function, x, options)
    assert isinstance(spline, Spline)
    frame = _frame(x, basis)
    if isinstance(frame, pd.DataFrame):
        frame.attrs = {"knots": spline.inner.tolist(), "Boundary.knots": spline.boundary.tolist()}
    return frame


@public
def ns(
    x: object,
    df: int | None = None,
    knots: object = None,
    intercept: bool = False,
    Boundary_knots: object = None,
) -> RowTable:
    """A natural cubic spline basis. Its `attrs` hold the "knots" and the "Boundary.knots".

    Parameters
    ----------
    x
        A vector of numbers.
    df
        The number of columns, which places the knots at quantiles of `x`.
    knots
        The inner knots, in place of `df`.
    intercept
        Whether the basis spans a constant.
    Boundary_knots
        The two outer knots. The default is the range of `x`.

    Returns
    -------
    A frame with a row for each value of `x`.

    >>> ns(range(11), df=2).attrs["knots"]
    [5.0]
    """
    return _spline_frame(
        "ns", x, {"df": df, "knots": knots, "intercept": intercept, "Boundary.knots": Boundary_knots}
    )


@public
def bs(
    x: object,
    df: int | None = None,
    knots: object = None,
    degree: int = 3,
    intercept: bool = False,
    Boundary_knots: object = None,
    warn_outside: bool = True,
) -> RowTable:
    """A B-spline basis. Its `attrs` hold the "knots" and the "Boundary.knots".

    Parameters
    ----------
    x
        A vector of numbers.
    df
        The number of columns, which places the knots at quantiles of `x`.
    knots
        The inner knots, in place of `df`.
    degree
        The degree of each piece.
    intercept
        Whether the basis spans a constant.
    Boundary_knots
        The two outer knots. The default is the range of `x`.
    warn_outside
        Whether to warn of values beyond the outer knots.

    Returns
    -------
    A frame with a row for each value of `x`.

    >>> bs(range(11), df=5).shape
    (11, 5)
    """
    options = {"df": df, "knots": knots, "degree": degree, "intercept": intercept}
    return _spline_frame("bs", x, options | {"Boundary.knots": Boundary_knots, "warn.outside": warn_outside})


class _ByColumn(dict[object, float]):
    def __deepcopy__(self, memo: object) -> Self:
        # pandas deep-copies attrs each time a column is read, which is quadratic for a wide frame.
        return self


def _by_column(given: object, argument: str, x: object) -> object:
    """Numbers that carry column names are put in the order of x's columns."""
    if not isinstance(given, pd.Series | Mapping):
        return given
    columns = x.columns.tolist() if isinstance(x, pd.DataFrame) else column_names(x)
    if isinstance(given, pd.Series):
        if columns is None or given.index.inferred_type != "string" or given.index.tolist() == columns:
            return given
        given = given.to_dict()
    if columns is None:
        return list(given.values())
    if absent := [label for label in columns if label not in given]:
        raise InputError(f"'{argument}' has no value for the columns {listing(absent)}.")
    return [given[label] for label in columns]


@public
def scale(x: object, center: object = True, scale: object = True) -> Any:
    """Each column less its mean and over its standard deviation, or less and over the numbers given.

    A DataFrame or a Series keeps its labels, and its `attrs` hold "scaled:center" and "scaled:scale", which
    can be passed back to scale other rows alike. Polars and Arrow data come back in their own form, and
    anything else as an array.

    Parameters
    ----------
    x
        A vector, a matrix or a frame of numbers.
    center
        True to subtract the means, False not to, or a number for each column.
    scale
        True to divide by the standard deviations, or by the root mean squares if the columns are not
        centred; False not to; or a number for each column.

    Returns
    -------
    The scaled values, in the shape of `x`.

    >>> scale([1, 2, 3]).tolist()
    [-1.0, 0.0, 1.0]
    """
    options = {"center": _by_column(center, "center", x), "scale": _by_column(scale, "scale", x)}
    scaled, learned = run("scale", x, options)
    assert isinstance(scaled, Matrix)
    assert isinstance(learned, tuple)
    result: pd.DataFrame | pd.Series[float]
    if isinstance(x, pd.DataFrame):
        result, labels = frame_over(scaled.values, x.index, x.columns), x.columns.tolist()
    elif isinstance(x, pd.Series):
        result, labels = pd.Series(scaled.values[:, 0], x.index, name=x.name, copy=False), [str(x.name)]
    else:
        rows, names = index_of([x], len(scaled.values)), column_names(x)
        if names is not None:
            return row_table(scaled.values, rows, names, copy=False)
        return scaled.values if np.ndim(np.asarray(x)) == 2 else row_vector(scaled.values[:, 0], rows)
    for (name, given), numbers in zip(options.items(), learned, strict=True):
        if given is not False:
            result.attrs[f"scaled:{name}"] = _ByColumn(zip(labels, numbers.tolist(), strict=True))
    return result
