"""Makes a fit a snapshot: small data is copied, and large data is hashed so that a change is noticed.

Nothing here counts on pandas' copy-on-write. pandas 2 lacks it, and a frame of any library can share its
memory with an array that somebody writes to.
"""

import math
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
_CACHED_CELLS, _STRIDED_ROWS = 1 << 16, 8192


class Checksum:
    """A hash of what some large arrays, which still belong to the caller, held at the time of the fit."""

    def __init__(self, name: str, arrays: Sequence[NDArray[Any]]) -> None:
        self.name, self._arrays = name, arrays
        self._digest, self._is_finite = _digest(arrays, with_check=self.is_one_matrix)
        self._checked_in = running_call()

    @property
    def is_one_matrix(self) -> bool:
        return len(self._arrays) == 1 and self._arrays[0].ndim == 2

    def found_finite(self, values: NDArray[Any]) -> bool:
        """Whether `values` are the hashed matrix's own, and that pass met no NaN or infinity."""
        return self._is_finite and np.may_share_memory(values, self._arrays[0])

    def verify(self) -> None:
        """Refuses to go on if the arrays have changed. They are hashed once in each call by the user."""
        call = running_call()
        if not self._arrays or (call is not None and call is self._checked_in):
            return
        if _digest(self._arrays, with_check=False)[0] != self._digest:
            raise InputError(
                f"'{self.name}' has changed since the fit, which was too large to copy it, and this needs "
                f"its rows. Fit again, or fit on a copy of '{self.name}'."
            )
        self._checked_in = call

    def __getstate__(self) -> dict[str, object]:
        # An unpickled fit has arrays of its own.
        self.verify()
        return {"name": self.name, "_arrays": (), "_digest": None, "_is_finite": False, "_checked_in": None}


def verify_checksums(checksums: Iterable[Checksum]) -> None:
    for checksum in checksums:
        checksum.verify()


def _digest(arrays: Sequence[NDArray[Any]], with_check: bool) -> tuple[list[int], bool]:
    """The hashes, and whether a check has found every value finite."""
    import xxhash

    def of_piece(piece: Sequence[NDArray[Any]]) -> tuple[int, float]:
        state, squares = xxhash.xxh3_64(), 0.0
        # Strided columns of one matrix share cache lines, so they are read a few rows at a time.
        step = _CACHED_CELLS if piece[0].flags.c_contiguous else _STRIDED_ROWS
        for start in range(0, max(map(len, piece)), step):
            for array in piece:
                cells = np.ascontiguousarray(array[start : start + step]).ravel()
                state.update(cells.view(np.uint8).data)
                if with_check and cells.dtype.kind == "f":
                    squares += float(cells.dot(cells))
        return state.intdigest(), squares

    whole = [array.ravel(order="K") for array in arrays if array.flags.forc]
    parts = [array[at : at + _PIECE_CELLS] for array in whole for at in range(0, len(array), _PIECE_CELLS)]
    pieces = [
        piece for piece in (parts[::2], parts[1::2], [one for one in arrays if not one.flags.forc]) if piece
    ]
    with np.errstate(all="ignore"):
        found = parallel_map(of_piece, pieces)
    return [digest for digest, _ in found], with_check and all(math.isfinite(total) for _, total in found)


def keep(values: Any, name: str, checksums: list[Checksum]) -> Any:
    """`values`, safe from later changes: copied or, if it is a large matrix or frame, hashed."""
    if isinstance(values, np.ndarray):
        if values.ndim == 2 and values.size > MOST_CELLS_COPIED and values.dtype.kind in "fiub":
            checksums.append(Checksum(name, [np.asarray(values)]))
            return values
        return values.copy(order="K")
    if isinstance(values, pd.DataFrame) and values.size > MOST_CELLS_COPIED:
        columns = (column_array(values, at) for at in range(values.shape[1]))
        arrays = (getattr(column, "codes", column) for column in columns)
        checksums.append(Checksum(name, [one for one in arrays if isinstance(one, np.ndarray)]))
        return values.copy(deep=False)
    if isinstance(values, dict):
        return {key: keep(one, name, checksums) for key, one in values.items()}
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
