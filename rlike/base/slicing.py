"""R's row indexing, for the row numbers that `sample` and `boot` give."""

from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import public
from rlike.arrays import Ints
from rlike.design.row_arguments import rows_labelled
from rlike.errors import ArgumentError
from rlike.expressions.convert import as_value
from rlike.expressions.indexing import positions
from rlike.pairing import paired

Table = TypeVar("Table")


@public
def slice_rows(frame: Table, i: ArrayLike) -> Table:
    """R's `frame[i, ]`, or `x[i]` for a vector: row numbers from 1, negatives to exclude, or a mask.

    Names, or a pandas Index, pick rows by label. Rows keep their labels.

    Parameters
    ----------
    frame
        A frame of any library, a matrix or a vector.
    i
        Row numbers, a mask, row names or an Index of labels.

    Returns
    -------
    The chosen rows, in an object of the same kind.

    >>> from rlike import data
    >>> slice_rows(data("mtcars"), [3, 1]).index.tolist()
    ['Datsun 710', 'Mazda RX4']
    """
    table: Any = frame
    if not isinstance(frame, list | tuple) and not getattr(frame, "shape", None):
        raise ArgumentError(
            f"slice_rows() needs a data frame, a matrix or a vector, not {type(frame).__name__}."
        )
    labelled = isinstance(frame, pd.DataFrame | pd.Series)
    count = len(frame) if isinstance(frame, list | tuple) else table.shape[0]
    rows = _rows(i, count, table.index if labelled else None)
    if isinstance(frame, list | tuple):
        return cast(Table, [table[row] for row in rows])
    # Arrow tables take rows only by this method, and Polars frames only by brackets.
    return cast(Table, table.take(rows) if labelled or hasattr(table, "num_rows") else table[rows])


def _rows(i: Any, count: int, labels: "pd.Index[Any] | None") -> Ints:
    # The bootstrap's case, which runs thousands of times.
    plain = isinstance(i, np.ndarray) and i.ndim == 1 and i.dtype.kind == "i"
    if plain and i.min(initial=1) > 0 and i.max(initial=0) <= count:
        return np.asarray(i - 1)
    if labels is not None:
        if isinstance(i, pd.Index) and i.dtype != bool:
            return rows_labelled(labels, i, "i")
        if pd.api.types.infer_dtype(np.atleast_1d(i)) == "string":
            return rows_labelled(labels.astype(str), pd.Index(np.atleast_1d(i)), "i")
        if isinstance(i, pd.Series) and i.dtype.kind == "b":
            i = paired(i, labels, "i", "'frame'")
    return positions(as_value(i, "i"), count, "'i'")
