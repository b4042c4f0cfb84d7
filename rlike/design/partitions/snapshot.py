"""Notices that the rows of a Dask DataFrame are no longer those that a fit saw.

Each row is hashed, and a digest is the sum of those hashes. It does not depend on the order of the rows,
which a shuffle does not keep from one pass to the next, nor on how they are split into partitions.
"""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rlike.arrays import column_array
from rlike.design.sources import PartitionedSource
from rlike.errors import InputError

_ROWS_AT_ONCE = 1 << 15
# 2^64 over the golden ratio, the usual multiplier of a multiplicative hash.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def digest(partition: pd.DataFrame) -> int:
    """Of the values, but not of the labels, which a merge gives out in no fixed order."""
    columns = [_words(partition, at) for at in range(partition.shape[1])]
    sums = []
    for start in range(0, len(partition), _ROWS_AT_ONCE):
        hashes = np.full(min(_ROWS_AT_ONCE, len(partition) - start), _MULTIPLIER)
        high = np.empty_like(hashes)
        # A last round with no column spreads the bits of the one before.
        for words in [*columns, None]:
            if words is not None:
                hashes ^= words[start : start + _ROWS_AT_ONCE]
            hashes ^= np.right_shift(hashes, 32, out=high)
            hashes *= _MULTIPLIER
        sums.append(int(hashes.sum()))
    return total(sums)


def total(digests: Iterable[int]) -> int:
    return sum(digests) % (1 << 64)


def _words(partition: pd.DataFrame, at: int) -> NDArray[np.uint64]:
    values = column_array(partition, at)
    if isinstance(values, np.ndarray) and values.dtype.kind in "fiu" and values.itemsize == 8:
        return values.view(np.uint64)
    column = partition.iloc[:, at]
    try:
        hashes = pd.util.hash_pandas_object(column, index=False)
    except TypeError:
        # A column that the formula removes may hold anything, such as lists.
        hashes = pd.util.hash_pandas_object(column.map(repr), index=False)
    return np.asarray(hashes, np.uint64)


def refuse_change() -> NoReturn:
    raise InputError(
        "The rows of the Dask DataFrame have changed since the fit, and this needs them. Fit again. If its "
        "files may change, or it gives other rows each time that it is computed, fit on data.persist()."
    )


@dataclass(frozen=True)
class Digests:
    """The columns that a fit reads, and each partition's digest of them once its first pass has run.

    For a refit, `earlier` is the snapshot of the fit that it comes from, whose rows that pass must find too.
    """

    columns: tuple[Hashable, ...]
    earlier: "Digests | None" = None
    digests: list[int] = field(default_factory=list)

    def measure(self, partition: pd.DataFrame, number: int) -> tuple[int, int]:
        """The partition's digest, which is checked if it is known, and that of the earlier fit's columns."""
        found = digest(partition)
        if self.digests and found != self.digests[number]:
            refuse_change()
        if self.digests or self.earlier is None or self.earlier.columns == self.columns:
            return found, found
        return found, digest(partition.loc[:, partition.columns.isin(self.earlier.columns)])

    def record(self, measures: Sequence[tuple[int, int]]) -> None:
        """Takes what `measure` gave for each partition in a pass."""
        if self.digests:
            return
        if self.earlier and total(earlier for _, earlier in measures) != total(self.earlier.digests):
            refuse_change()
        self.digests[:] = [own for own, _ in measures]

    def check_run(self, rows: pd.DataFrame) -> None:
        """For rows that should be one partition, or several in a row: Dask reads small files together."""
        found = digest(rows)
        if found in self.digests:
            return
        ends = np.cumsum(np.array([0, *self.digests], np.uint64))
        if rows.empty or not np.isin(ends + np.uint64(found), ends).any():
            refuse_change()


class FittedSource(PartitionedSource):
    """The Dask DataFrame of a fit. It brings the fit's snapshot to `update`, `step` and other refits."""

    def __init__(self, frame: Any, snapshot: Digests) -> None:
        super().__init__(frame)
        self.seen = snapshot

    def only(self, names: Collection[str]) -> "FittedSource":
        return FittedSource(super().only({*names, *map(str, self.seen.columns)}).frame, self.seen)


def snapshot_for(frame: Any, source: PartitionedSource) -> Digests:
    """For a new fit to `frame`, which is some columns of `source`."""
    earlier = source.seen if isinstance(source, FittedSource) else None
    if earlier and not earlier.digests:
        earlier = earlier.earlier
    return Digests(tuple(frame.columns), earlier and replace(earlier, earlier=None))
