"""The base R that surrounds a model call: making vectors and frames, and summing them up."""

import math
import sys
from collections.abc import Mapping
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import match_option, public, whole_number
from rlike.arrays import Floats, array_in, frame_of
from rlike.base.correlation import by_pair, centres, paired_columns
from rlike.base.direct import given, run
from rlike.base.whole_numbers import indexing_if_whole
from rlike.errors import ArgumentError, InputError
from rlike.expressions.convert import as_pandas
from rlike.expressions.foreign import column_names
from rlike.pairing import Pairing

Rows = TypeVar("Rows")


def _vector(function: str, x: object, options: Mapping[str, object]) -> Any:
    return as_pandas(run(function, x, given(options))[0])


@public
def c(*values: object, **named: object) -> Any:
    """One array of all the values. As in R, its numbers are floats.

    Parameters
    ----------
    *values
        Numbers, text, logicals or vectors of them. None is passed over.
    **named
        Values with names, as in `c(mean=1, sd=2)`.

    Returns
    -------
    An array of the most general of their types, or a Categorical if all are factors. With names, a Series.

    >>> c(5, [10, 15]).tolist()
    [5.0, 10.0, 15.0]
    """
    if named:
        labels = [""] * len(c(*values))
        for name, value in named.items():
            count = len(c(value))
            labels += [name] if count == 1 else [f"{name}{at + 1}" for at in range(count)]
        return pd.Series(c(*values, *named.values()), labels)
    first, *rest = [value for value in values if value is not None] or [np.empty(0)]
    return _vector("c", first, {f"value{at}": value for at, value in enumerate(rest, 2)})


@public
def seq(
    from_: float, to: float | None = None, by: float | None = None, length_out: int | None = None
) -> Floats:
    """The numbers from `from_` to `to`, both included. R's `1:10` is `seq(1, 10)`.

    They are floats, so `10 ** seq(2, -2)` works and no power overflows.

    Parameters
    ----------
    from_, to
        The ends. Given only `from_`, the sequence runs from 1 to it.
    by
        The step, which is 1 or -1 by default.
    length_out
        How many numbers to give.

    Returns
    -------
    An array of floats. If all are whole, each comes out of it as an int, which can index a list.

    >>> seq(0, 1, length_out=3).tolist()
    [0.0, 0.5, 1.0]
    """
    return indexing_if_whole(_vector("seq", from_, {"to": to, "by": by, "length.out": length_out}))


@public
def rep(
    x: object, times: ArrayLike | None = None, length_out: int | None = None, each: int | None = None
) -> Any:
    """`x` with `each` copies of each value, repeated `times` times or up to `length_out` values.

    Parameters
    ----------
    x
        A value or a vector.
    times
        How often to repeat the whole, or a count for each value.
    length_out
        The length of the result, in place of `times`.
    each
        How often to repeat each value first.

    Returns
    -------
    An array, or a Categorical for a factor.

    >>> rep(["a", "b"], length_out=3).tolist()
    ['a', 'b', 'a']
    """
    return _vector("rep", x, {"times": times, "length.out": length_out, "each": each})


@public
def data_frame(**columns: object) -> pd.DataFrame:
    """A frame of these columns, with the labels of any Series among them. One value fills a column.

    Parameters
    ----------
    **columns
        Vectors with the same rows, or single values, each under the name of its column.

    Returns
    -------
    A DataFrame.

    >>> data_frame(speed=c(10, 20), road="wet")
       speed road
    0   10.0  wet
    1   20.0  wet
    """
    arrays = {}
    labelled = {name: one.index for name, one in columns.items() if isinstance(one, pd.Series)}
    for name, values in given(columns).items():
        if name in ("stringsAsFactors", "row_names", "check_names"):
            raise ArgumentError(f"data_frame() takes only columns, and not R's option '{name}'.")
        if column_names(values) is not None or len(dim(values)) > 1:
            raise InputError(f"'{name}' has several columns. Join frames with pandas.concat(axis=1).")
        arrays[name] = array_in(
            values if isinstance(values, pd.Series) else pd.Series(cast(Any, values), copy=False)
        )
    count = max(map(len, arrays.values()), default=0)
    for name, array in arrays.items():
        if len(array) not in (1, count):
            raise InputError(f"'{name}' has {len(array):,} values, where the longest column has {count:,}.")
    labelled = {name: labels for name, labels in labelled.items() if len(labels) == count}
    first = next(iter(labelled), "")
    pairing = Pairing(labelled.get(first, pd.RangeIndex(count)), f"'{first}'")
    for name, labels in labelled.items():
        pairing.check(labels, name)
    filled = [array.copy() if len(array) == count else array.repeat(count) for array in arrays.values()]
    return frame_of(filled, pairing.rows, list(arrays))


@public
def mean(x: object, trim: float = 0, na_rm: bool = False) -> float:
    """The mean. As in R and unlike pandas, a missing value makes it NaN unless `na_rm` is set.

    Parameters
    ----------
    x
        A vector of numbers.
    trim
        The share to drop from each end.
    na_rm
        Whether to drop missing values.

    Returns
    -------
    One number.

    >>> mean([1, 2, None], na_rm=True)
    1.5
    """
    return float(_vector("mean", x, {"trim": trim, "na.rm": na_rm})[0])


@public
def sd(x: object, na_rm: bool = False) -> float:
    """The standard deviation, with R's divisor n - 1 where NumPy's is n.

    Parameters
    ----------
    x
        A vector of numbers.
    na_rm
        Whether to drop missing values.

    Returns
    -------
    One number.

    >>> sd([1, 2, 3])
    1.0
    """
    return float(_vector("sd", x, {"na.rm": na_rm})[0])


@public
def var(x: object, y: object = None, na_rm: bool = False) -> Any:
    """The variance, with divisor n - 1; or the covariances of two columns or of a frame.

    Parameters
    ----------
    x, y
        Vectors, matrices or frames with the same rows. Without `y`, the columns of `x` go with each other.
    na_rm
        Whether to drop the rows that have a missing value.

    Returns
    -------
    One number for vectors, and otherwise a DataFrame.

    >>> var([1, 2, 3])
    1.0
    """
    sides, first, second = paired_columns(x, y)
    if na_rm:
        complete = ~(np.isnan(first).any(axis=1) | np.isnan(second).any(axis=1))
        first, second = first[complete], second[complete]
    with np.errstate(all="ignore"):
        left = first - centres(first)
        right = left if y is None else second - centres(second)
        values = left.T @ right / max(len(left) - 1, 0)
    return by_pair(values, sides, x, y)


@public
def cov(x: object, y: object = None, use: str = "everything") -> Any:
    """The covariance of two columns, or a table of them for a frame. `use` may be "complete.obs".

    Parameters
    ----------
    x, y
        As in `var`.
    use
        "everything", under which a missing value gives NaN, or "complete.obs".

    Returns
    -------
    One number for vectors, and otherwise a DataFrame.

    >>> cov([1, 2, 3], [2, 4, 6])
    2.0
    """
    return var(x, y, match_option(use, "use", ("everything", "complete.obs")) == "complete.obs")


def _place(function: str, x: object) -> int:
    places = _vector(function, x, {})
    if not len(places):
        raise InputError("'x' has no values that are not missing.")
    return int(places[0])


@public
def which_min(x: object) -> int:
    """The place of the least value, counted from 1 as model sizes and `slice_rows` are.

    Parameters
    ----------
    x
        A vector of numbers. Missing values are passed over.

    Returns
    -------
    The first such place.

    >>> which_min([5, 3, 4])
    2
    """
    return _place("which.min", x)


@public
def which_max(x: object) -> int:
    """The place of the greatest value, counted from 1 as model sizes and `slice_rows` are.

    Parameters
    ----------
    x
        A vector of numbers. Missing values are passed over.

    Returns
    -------
    The first such place.

    >>> which_max([5, 3, 4])
    1
    """
    return _place("which.max", x)


@public
def dim(x: Any) -> tuple[int, ...]:
    """The numbers of rows and columns, or the length of a vector.

    Parameters
    ----------
    x
        A frame, an array or a vector.

    Returns
    -------
    A tuple with the size of each axis.

    >>> dim(data_frame(a=[1, 2, 3]))
    (3, 1)
    """
    if hasattr(x, "shape"):
        shape = x.shape
    elif (columns := column_names(x)) is not None:
        shape = _lazy_row_count(x), len(columns)
    else:
        shape = (len(x),) if isinstance(x, Mapping) else np.asarray(x, dtype=object).shape
    # Dask leaves its count of rows to be computed.
    return tuple(size if isinstance(size, int) else len(x) for size in shape) or (1,)


def _lazy_row_count(frame: Any) -> int:
    import narwhals as nw

    return int(nw.from_native(frame).lazy().select(nw.len()).collect().item())


def _extent(x: object, axis: int) -> int:
    if len(shape := dim(x)) != 2:
        raise InputError("'x' is not a frame or a matrix. For a vector, use length().")
    return shape[axis]


@public
def nrow(x: object) -> int:
    """The number of rows of a frame or a matrix.

    Parameters
    ----------
    x
        A frame of any library, or a matrix.

    Returns
    -------
    A count.

    >>> nrow(data_frame(a=[1, 2, 3]))
    3
    """
    return _extent(x, 0)


@public
def ncol(x: object) -> int:
    """The number of columns of a frame or a matrix.

    Parameters
    ----------
    x
        A frame of any library, or a matrix.

    Returns
    -------
    A count.

    >>> ncol(data_frame(a=[1, 2, 3]))
    1
    """
    return _extent(x, 1)


@public
def length(x: object) -> int:
    """The number of values of a vector or an array, or of columns of a frame.

    Parameters
    ----------
    x
        A vector, an array or a frame.

    Returns
    -------
    A count.

    >>> length(seq(1, 10))
    10
    """
    columns = column_names(x)
    return math.prod(dim(x)) if columns is None else len(columns)


@public
def names(x: object) -> list[str]:
    """The columns of a frame, the labels of a Series, or the parts of a fit or a report.

    Parameters
    ----------
    x
        A frame, a Series, a dict, a fit or a report.

    Returns
    -------
    A list of strings.

    >>> names(data_frame(a=1, b=2))
    ['a', 'b']
    """
    if isinstance(x, pd.Series | Mapping):
        return [str(label) for label, _ in x.items()]
    if (columns := column_names(x)) is not None:
        return columns
    if not type(x).__module__.startswith("rlike."):
        raise ArgumentError(f"An object of type {type(x).__name__} has no names.")
    return [name for name in dir(x) if name[0] != "_" and not callable(getattr(type(x), name, None))]


@public
def head(x: Rows, n: int = 6) -> Rows:
    """The first `n` rows or values; for a negative `n`, all but the last ones.

    Parameters
    ----------
    x
        A frame, a matrix or a vector.
    n
        How many to keep or, if negative, to drop from the end.

    Returns
    -------
    An object of the same kind.

    >>> head(seq(1, 10), 2).tolist()
    [1, 2]
    """
    n = whole_number(n, "n", -sys.maxsize)
    is_listed = pd.api.types.is_list_like(x, allow_sets=False) and not isinstance(x, Mapping)
    if not is_listed and column_names(x) is None:
        raise ArgumentError(f"head() takes a frame, a matrix or a vector, not {type(x).__name__}.")
    rows: Any = x
    if n < 0:
        n = max((len(rows) if is_listed else nrow(x)) + n, 0)
    first: Rows = rows.head(n) if hasattr(x, "head") else rows[:n]
    return first
