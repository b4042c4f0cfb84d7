"""Array types, and the labelled Series and DataFrames that results are handed out in."""

from collections.abc import Sequence
from enum import Enum
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

IS_PANDAS_2 = pd.__version__.startswith("2.")
if not IS_PANDAS_2:
    from pandas.api.internals import create_dataframe_from_blocks  # type: ignore[import-not-found]
    from pandas.core.internals.managers import SingleBlockManager  # type: ignore[import-not-found]

# The dtype that pandas gives text. Before version 3, "str" turns a missing value into the word "None".
TEXT: Any = object if IS_PANDAS_2 else "str"

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Numbers: TypeAlias = NDArray[np.floating[Any]] | Ints | Bools
Labelled: TypeAlias = "pd.Series[float] | pd.DataFrame"
Labels: TypeAlias = "Sequence[str] | pd.Index[Any]"


class Unlabelled(Enum):
    """The library that rows without labels came from. It names their index, and so follows any subset."""

    NUMPY = "numpy"
    POLARS = "polars"
    ARROW = "pyarrow"


def numbered(count: int) -> "pd.Index[int]":
    """R's automatic row names."""
    return pd.RangeIndex.from_range(range(1, count + 1))


def unlabelled(count: int, library: Unlabelled = Unlabelled.NUMPY) -> "pd.Index[int]":
    """The numbers of rows that have no labels. Reports and messages show them, and results do not."""
    return pd.RangeIndex.from_range(range(1, count + 1), name=library)


def is_labelled(index: "pd.Index[Any]") -> bool:
    """Whether these are the user's own labels."""
    return not isinstance(index.name, Unlabelled)


@lru_cache(maxsize=32)
def numerals(count: int, prefix: str = "") -> tuple[str, ...]:
    """The labels "1", "2" and so on, each after `prefix`."""
    return tuple([f"{prefix}{number}" for number in range(1, count + 1)])


@lru_cache(maxsize=256)
def _text_index(labels: tuple[str, ...]) -> "pd.Index[str]":
    # Building an Index of text takes longer than fitting a small model.
    index: pd.Index[str] = pd.Index(labels, dtype=TEXT)
    return index


def is_text(labels: "pd.Index[Any]") -> bool:
    """Whether the labels are names, as opposed to numbers."""
    return labels.inferred_type == "string"


def labels_in(index: "pd.Index[Any]") -> list[Any]:
    """As `tolist`, which takes several times longer over text that Arrow holds."""
    array = index.array if isinstance(index.dtype, pd.StringDtype) else None
    if isinstance(array, pd.arrays.ArrowExtensionArray) and not (text := array.__arrow_array__()).null_count:
        return list(text.to_pylist())
    return index.tolist()


def as_index(labels: Labels) -> "pd.Index[Any]":
    """A view, so that naming one result's axis names no other's."""
    index: pd.Index[Any] = (labels if isinstance(labels, pd.Index) else _text_index(tuple(labels))).view()
    if not is_labelled(index):
        index.name = None
    return index


def series(values: NDArray[Any], labels: Labels, name: str | None = None) -> "pd.Series[Any]":
    """A labelled copy of `values`: changing it leaves the fit alone."""
    if IS_PANDAS_2 or values.dtype != np.float64 or values.shape != (len(labels),):
        return pd.Series(values.copy(), index=as_index(labels), name=name, copy=False)
    # The constructor's checks would be a twentieth of a small fit.
    manager = SingleBlockManager.from_array(values.copy(), as_index(labels))
    result: pd.Series[Any] = pd.Series._from_mgr(manager, None)  # type: ignore[attr-defined]
    object.__setattr__(result, "_name", name)
    return result


def table(values: Numbers, rows: Labels, columns: Labels) -> pd.DataFrame:
    """A labelled copy of the matrix `values`."""
    return frame_over(values.copy(order="K"), rows, columns)


def frame_over(values: Numbers, rows: Labels, columns: Labels) -> pd.DataFrame:
    """A frame that takes over this matrix of numbers or booleans."""
    if IS_PANDAS_2:
        return pd.DataFrame(values, as_index(rows), as_index(columns), copy=False)
    return _of_blocks([(values.T, np.arange(len(columns)))], rows, columns)


def array_in(column: "pd.Series[Any] | pd.Index[Any]") -> Any:
    """The array that a Series or an Index holds: NumPy's, unless its type is one of pandas' own."""
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def column_array(frame: pd.DataFrame, position: int) -> Any:
    """A column's own array. Building a Series for each would take a third of the time of a small fit."""
    return frame._get_column_array(position)  # type: ignore[operator]


def frame_of(columns: Sequence[Any], rows: Labels, names: Labels) -> pd.DataFrame:
    """A frame that takes over these arrays, one for each column, with no look at their values."""
    if IS_PANDAS_2:
        frame = pd.DataFrame(dict(enumerate(columns)), as_index(rows), copy=False)
        frame.columns = as_index(names)
        return frame
    blocks = [
        (column[None] if isinstance(column, np.ndarray) else column, np.array([at]))
        for at, column in enumerate(columns)
    ]
    return _of_blocks(blocks, rows, names)


def _of_blocks(blocks: list[tuple[Any, Ints]], rows: Labels, names: Labels) -> pd.DataFrame:
    # Several times quicker than the DataFrame constructor, which would take longer than many a fit.
    frame: pd.DataFrame = create_dataframe_from_blocks(blocks, as_index(rows), as_index(names))
    return frame
