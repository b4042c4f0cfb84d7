"""Spreads blocks of rows over threads, where BLAS cannot spread the work on one narrow block."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Below the first BLAS uses no threads anyway.
_UNTHREADED_CELLS, _THREADS_PAY_WIDTH = 4096, 1000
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
    is_contested = width < _THREADS_PAY_WIDTH and width * max(width, rows) > _UNTHREADED_CELLS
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
