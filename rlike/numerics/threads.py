"""Spreads blocks of rows over threads, where BLAS cannot spread the work on one narrow block."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

import numpy as np

from rlike.arrays import Floats

T = TypeVar("T")
R = TypeVar("R")

# Up to the first two OpenBLAS uses no threads anyway.
_UNTHREADED_WIDTH, _UNTHREADED_CELLS, _THREADS_PAY_WIDTH = 64, 8192, 1000
_ELEMENTS_AT_ONCE = 1 << 15
_UNCHANGED = nullcontext()

_lock = threading.Lock()
_limit = ExitStack()
_holders = 0


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def single_threaded_blas() -> Iterator[int]:
    """Yields how many threads BLAS was allowed, which is 1 if another caller is already using them."""
    global _holders
    with _lock:
        allowed = min((library.num_threads for library in _blas().lib_controllers), default=1)
        # The limit is the whole process's, so the first to come sets it and the last to leave lifts it.
        if not _holders:
            _limit.enter_context(_blas().limit(limits=1))
        _holders += 1
    try:
        yield allowed
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()


def scipy_threads(width: int, rows: int = 0) -> AbstractContextManager[object]:
    """For a LAPACK call through SciPy on a matrix of this size.

    NumPy and SciPy each have a pool of BLAS threads. While one pool spins idle, the other's calls take
    several times longer on threads than without, unless the matrix is large.
    """
    is_contested = width < _THREADS_PAY_WIDTH and (
        width > _UNTHREADED_WIDTH or width * rows > _UNTHREADED_CELLS
    )
    return single_threaded_blas() if is_contested else _UNCHANGED


def parallel_map(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """In order, on as many threads as BLAS is allowed, under the caller's floating-point settings."""
    if len(items) < 2:
        return [function(item) for item in items]
    with single_threaded_blas() as allowed:
        if allowed < 2:
            return [function(item) for item in items]
        pool = ThreadPoolExecutor(min(allowed, len(items)))
        try:
            futures = [pool.submit(copy_context().run, function, item) for item in items]
            return [future.result() for future in futures]
        finally:
            pool.shutdown(cancel_futures=True)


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
