"""Makes a fit a snapshot: small data is copied, and large data is hashed so that a change is noticed.

Nothing here counts on pandas' copy-on-write. pandas 2 lacks it, and a frame of any library can share its
memory with an array that somebody writes to.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rlike.arguments import running_call
from rlike.arrays import array_in, column_array
from rlike.errors import InputError
from rlike.expressions.foreign import library_of
from rlike.numerics.threads import parallel_map

MOST_CELLS_COPIED = 2_000_000
_PIECE_CELLS = 1 << 20
_STRIDED_ROWS = 8192


class Loan:
    """Large arrays that still belong to the caller, with a hash of what they held at the time of the fit."""

    def __init__(self, name: str, arrays: Sequence[NDArray[Any]]) -> None:
        self.name, self._arrays = name, arrays
        self._digest, self._checked_in = _digest(arrays), running_call()

    @property
    def is_one_matrix(self) -> bool:
        return len(self._arrays) == 1 and self._arrays[0].ndim == 2

    def check(self) -> None:
        """Refuses to go on if the arrays have changed. They are hashed once in each call by the user."""
        call = running_call()
        if not self._arrays or (call is not None and call is self._checked_in):
            return
        if _digest(self._arrays) != self._digest:
            raise InputError(
                f"'{self.name}' has changed since the fit, which was too large to copy it, and this needs "
                f"its rows. Fit again, or fit on a copy of '{self.name}'."
            )
        self._checked_in = call

    def __getstate__(self) -> dict[str, object]:
        # An unpickled fit has arrays of its own.
        self.check()
        return {"name": self.name, "_arrays": (), "_digest": None, "_checked_in": None}


def check_loans(loans: Iterable[Loan]) -> None:
    for loan in loans:
        loan.check()


def _digest(arrays: Sequence[NDArray[Any]]) -> list[int]:
    import xxhash

    def of_piece(piece: Sequence[NDArray[Any]]) -> int:
        state = xxhash.xxh3_64()
        # Strided columns of one matrix share cache lines, so they are read a few rows at a time.
        step = len(piece[0]) if piece[0].flags.c_contiguous else _STRIDED_ROWS
        for start in range(0, max(map(len, piece)), max(step, 1)):
            for array in piece:
                state.update(np.ascontiguousarray(array[start : start + step]).view(np.uint8).data)
        return state.intdigest()

    whole = [array.ravel(order="K") for array in arrays if array.flags.forc]
    parts = [array[at : at + _PIECE_CELLS] for array in whole for at in range(0, len(array), _PIECE_CELLS)]
    pieces = [
        piece for piece in (parts[::2], parts[1::2], [one for one in arrays if not one.flags.forc]) if piece
    ]
    return list(parallel_map(of_piece, pieces))


def keep(values: Any, name: str, loans: list[Loan]) -> Any:
    """`values`, safe from later changes: copied or, if it is a large matrix or frame, added to `loans`."""
    if isinstance(values, np.ndarray):
        if values.ndim == 2 and values.size > MOST_CELLS_COPIED and values.dtype.kind in "fiub":
            loans.append(Loan(name, [np.asarray(values)]))
            return values
        return values.copy(order="K")
    if isinstance(values, pd.DataFrame) and values.size > MOST_CELLS_COPIED:
        columns = (column_array(values, at) for at in range(values.shape[1]))
        arrays = (getattr(column, "codes", column) for column in columns)
        loans.append(Loan(name, [one for one in arrays if isinstance(one, np.ndarray)]))
        return values.copy(deep=False)
    if isinstance(values, dict):
        return {key: keep(one, name, loans) for key, one in values.items()}
    return private_copy(values)


def private_copy(values: Any) -> Any:
    """A vector or a frame that shares no memory with `values`. Anything else is returned as it is."""
    if type(values) is np.ndarray:
        return values.copy()
    if isinstance(values, pd.arrays.ArrowExtensionArray):
        # Arrow copies only when it has to gather, and its numbers may be in a NumPy array's memory.
        return values.take(np.arange(len(values))) if values.dtype.kind in "fiumM" else values
    if isinstance(values, pd.Series):
        return pd.Series(private_copy(array_in(values)), values.index, values.dtype, values.name, copy=False)
    if isinstance(values, pd.DataFrame):
        frame = values.copy()
        for at in range(frame.shape[1]):
            if (
                isinstance(column := column_array(frame, at), pd.arrays.ArrowExtensionArray)
                and column.dtype.kind in "fiuM"
            ):
                frame.isetitem(at, private_copy(column))
        return frame
    if isinstance(values, np.ndarray | list | pd.api.extensions.ExtensionArray):
        return values.copy()
    library = library_of(values)
    if library == "pyarrow" and hasattr(values, "column_names"):
        return type(values).from_arrays(list(map(private_copy, values.columns)), schema=values.schema)
    if library == "pyarrow" and hasattr(values, "take"):
        import pyarrow as pa

        return values.take(np.arange(len(values))) if pa.types.is_primitive(values.type) else values
    return values[np.arange(len(values))] if library == "polars" and hasattr(values, "__len__") else values
