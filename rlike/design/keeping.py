"""Keeps the caller's arrays as they were at fit time, without copying a large one."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rlike.errors import InputError

_MOST_CELLS_COPIED = 2_000_000


class Loan:
    """A large array that still belongs to the caller. Its hash, taken on first use, shows a later change."""

    def __init__(self, name: str, array: NDArray[Any]) -> None:
        self.name = name
        self._array: NDArray[Any] | None = array
        self._digest: int | None = None

    def check(self) -> None:
        if self._array is None:
            return
        import xxhash

        digest = xxhash.xxh3_64_intdigest(self._array.ravel(order="K").data)
        if self._digest not in (None, digest):
            raise InputError(
                f"The array '{self.name}' has changed since the fit, and this needs its rows. "
                f"Fit again, or fit on {self.name}.copy()."
            )
        self._digest = digest

    def __getstate__(self) -> dict[str, object]:
        # An unpickled fit has arrays of its own.
        self.check()
        return {"name": self.name, "_array": None, "_digest": None}


def keep(values: object, name: str, loans: list[Loan]) -> object:
    """`values`, safe from later changes: copied, shared until written to, or added to `loans`."""
    if isinstance(values, pd.Series | pd.DataFrame):
        return values.copy(deep=False)
    if isinstance(values, np.ndarray):
        is_large = values.ndim == 2 and values.size > _MOST_CELLS_COPIED
        if is_large and values.flags.forc and values.dtype != object:
            loans.append(Loan(name, values))
            return values
        return values.copy(order="K")
    return values.copy() if isinstance(values, list | pd.api.extensions.ExtensionArray) else values
