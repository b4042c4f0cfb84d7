"""One pass over the partitions of a Dask DataFrame, on whichever scheduler Dask is set to use."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, TypeVar

import pandas as pd
from dask.delayed import delayed

from rlike.blas import sharing_blas, single_threaded_blas

T = TypeVar("T")
_FAN_IN = 8


def partitions_of(frame: Any) -> list[Any]:
    """A task for each partition, which reads only the columns in use.

    Dask's full optimizer would also join small files, in a way that depends on what is computed from them.
    """
    tasks: list[Any] = frame.simplify().to_delayed(optimize_graph=False)
    return tasks


def keeps_partitions(frame: Any) -> bool:
    """Whether each partition comes from one that is read, with no merge, sort or the like between."""
    kinds = {type(step) for step in frame.expr.walk()}
    return all(any(base.__name__ in ("Blockwise", "IO") for base in kind.__mro__) for kind in kinds)


def tree_reduce(
    frame: Any, compute: Callable[[pd.DataFrame], T | None], merge: Callable[[T, T], T]
) -> T | None:
    """`compute` of each partition that has rows, merged in order. None stands for nothing to add."""
    return reduce_partitions(partitions_of(frame), partial(_if_any_rows, compute), merge)


def reduce_partitions(
    partitions: Sequence[Any],
    compute: Callable[..., T | None],
    merge: Callable[[T, T], T],
    *extras: Sequence[object],
) -> T | None:
    """As `tree_reduce`, but `compute` also gets empty partitions, and each one's entry in any `extras`."""
    # A partial hides its arguments from Dask, which would take every dataclass apart.
    leaf, branch = delayed(partial(sharing_blas, compute)), delayed(partial(_merged, merge))
    tasks = [leaf(*arguments) for arguments in zip(partitions, *extras, strict=True)]
    while len(tasks) > 1:
        tasks = [branch(*tasks[start : start + _FAN_IN]) for start in range(0, len(tasks), _FAN_IN)]
    with single_threaded_blas():
        result: T | None = tasks[0].compute()
    return result


def _if_any_rows(compute: Callable[[pd.DataFrame], T | None], partition: pd.DataFrame) -> T | None:
    return compute(partition) if len(partition) else None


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
