"""Spreads blocks of rows over threads, where BLAS cannot spread the work on one narrow block."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from contextvars import copy_context
from typing import TypeVar

import numpy as np

from rlike.arrays import Floats
from rlike.blas import sharing_blas, single_threaded_blas

__all__ = ["by_element", "parallel_map", "scipy_threads", "single_threaded_blas", "sum_of_blocks"]

T = TypeVar("T")
R = TypeVar("R")

# Up to the first two OpenBLAS uses no threads anyway.
_UNTHREADED_WIDTH, _UNTHREADED_CELLS, _THREADS_PAY_WIDTH = 64, 8192, 1000
_ELEMENTS_AT_ONCE = 1 << 15
_ROWS_SUMMED, _FEWEST_SHARED_BLOCKS = 1 << 17, 3
_UNCHANGED = nullcontext()


def scipy_threads(width: int, rows: int = 0) -> AbstractContextManager[object]:
    """Sets the BLAS threads for a LAPACK call through SciPy on a matrix of this size.

    NumPy and SciPy each have a pool of BLAS threads. While one pool spins idle, the other's calls take
    several times longer on threads than without, unless the matrix is large.
    """
    is_contested = width < _THREADS_PAY_WIDTH and (
        width > _UNTHREADED_WIDTH or width * rows > _UNTHREADED_CELLS
    )
    return single_threaded_blas() if is_contested else _UNCHANGED


def parallel_map(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Maps in order, on as many threads as BLAS is allowed, under the caller's floating-point settings."""
    if len(items) < 2:
        return [sharing_blas(function, item) for item in items]
    with single_threaded_blas() as allowed:
        if allowed < 2:
            return [function(item) for item in items]
        pool = ThreadPoolExecutor(min(allowed, len(items)))
        try:
            futures = [pool.submit(copy_context().run, _on_one_thread, function, item) for item in items]
            return [future.result() for future in futures]
        finally:
            pool.shutdown(cancel_futures=True)


def _on_one_thread(function: Callable[[T], R], item: T) -> R:
    # Some builds of BLAS keep a limit for each thread.
    with single_threaded_blas():
        return function(item)


def sum_of_blocks(function: Callable[[slice], Floats], count: int) -> Floats:
    """The sum over blocks of `count` rows, in an order that does not depend on the number of threads."""
    spans = [slice(start, start + _ROWS_SUMMED) for start in range(0, max(count, 1), _ROWS_SUMMED)]
    halves = [spans[::2], spans[1::2]] if len(spans) > _FEWEST_SHARED_BLOCKS else [spans]
    return np.asarray(sum(parallel_map(lambda half: sum(map(function, half)), halves)))


def by_element(function: Callable[..., Floats], values: Floats, *others: Floats) -> Floats:
    """A costly function of each of `values`, on threads. `others` are as long, or hold one number."""
    if len(values) <= _ELEMENTS_AT_ONCE:
        return function(values, *others)
    result = np.empty(len(values))

    def compute(start: int) -> None:
        span = slice(start, start + _ELEMENTS_AT_ONCE)
        result[span] = function(values[span], *(one if len(one) == 1 else one[span] for one in others))

    parallel_map(compute, range(0, len(values), _ELEMENTS_AT_ONCE))
    return result
