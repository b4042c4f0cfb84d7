"""One pass over the partitions of a Dask DataFrame, on whichever scheduler Dask is set to use."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, TypeVar

import pandas as pd
from dask.delayed import delayed

from rlike.numerics.threads import single_threaded_blas

T = TypeVar("T")
_FAN_IN = 8


def tree_reduce(
    frame: Any, compute: Callable[..., T | None], merge: Callable[[T, T], T], *extras: Sequence[object]
) -> T | None:
    """`compute` of each partition that has rows, and of its entry in any `extras`, merged in order.

    None stands for nothing to add.
    """
    # A partial hides its arguments from Dask, which would take every dataclass apart.
    leaf, branch = delayed(partial(_computed, compute)), delayed(partial(_merged, merge))
    tasks = [leaf(*arguments) for arguments in zip(frame.to_delayed(), *extras, strict=True)]
    while len(tasks) > 1:
        tasks = [branch(*tasks[start : start + _FAN_IN]) for start in range(0, len(tasks), _FAN_IN)]
    with single_threaded_blas():
        result: T | None = tasks[0].compute()
    return result


def _computed(compute: Callable[..., T | None], partition: pd.DataFrame, *extras: object) -> T | None:
    return compute(partition, *extras) if len(partition) else None


def _merged(merge: Callable[[T, T], T], *results: T | None) -> T | None:
    present = [result for result in results if result is not None]
    return reduce(merge, present) if present else None


def first_rows(frame: Any, count: int) -> pd.DataFrame:
    """From as few partitions as it takes."""
    rows = pd.DataFrame()
    start = 0
    while len(rows) < 2 and start < frame.npartitions:
        found = frame.partitions[start : 2 * start + 1].map_partitions(pd.DataFrame.head, count).compute()
        rows = pd.concat([rows, found]) if len(rows) else found
        start = 2 * start + 1
    return rows.head(count)
