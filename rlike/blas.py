"""Keeps BLAS on one thread while several Python threads call it, and gives its threads back afterwards.

OpenBLAS has one pool for the whole process. Threads that enter it together spin while they wait for it, and
can all but stop.
"""

import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, ParamSpec, TypeAlias, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

# Libraries whose limit was lowered, each with the number of threads that it had.
_Lowered: TypeAlias = list[tuple[Any, int]]

_lock = threading.RLock()
# By the identity of a thread: how many limits it holds, and whether it is in a call to rlike.
_holders: Counter[int] = Counter()
_callers: set[int] = set()
_lowered_for_all: _Lowered = []


@cache
def _libraries() -> list[Any]:
    # SciPy has a BLAS of its own, which is found only once it is loaded.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    found = ThreadpoolController().select(user_api="blas").lib_controllers
    return [library for library in found if library.num_threads]


def _may_be_per_thread(library: Any) -> bool:
    """The limit of MKL or OpenMP is the thread's or the process's, by the version of threadpoolctl."""
    return bool(library.internal_api == "mkl" or getattr(library, "threading_layer", "") == "openmp")


def _set_threads(library: Any, count: int) -> None:
    # From 3.8, threadpoolctl ignores all threads but the one that first set a limit, until that is cleared.
    clear = getattr(library, "clear_controlling_thread", lambda force: None)
    clear(force=True)
    library.set_num_threads(count)
    clear(force=True)


def _lower(libraries: list[Any]) -> _Lowered:
    lowered = [(library, count) for library in libraries if (count := library.num_threads) > 1]
    for library, _ in lowered:
        _set_threads(library, 1)
    return lowered


def _restore(lowered: _Lowered) -> None:
    while lowered:
        library, count = lowered.pop()
        # Any other number is one that the user has chosen since.
        if library.num_threads == 1:
            _set_threads(library, count)


def _usable_cores() -> int:
    """Where BLAS cannot be asked, as with Apple's Accelerate. Pools of workers set these variables."""
    for name in ("VECLIB_MAXIMUM_THREADS", "OMP_NUM_THREADS"):
        if (given := os.environ.get(name, "")).isdecimal() and int(given):
            return int(given)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def single_threaded_blas() -> Iterator[int]:
    """Yields how many threads the caller may use instead, which is 1 if others are already using them."""
    thread, libraries = threading.get_ident(), _libraries()
    lowered_here: _Lowered = []
    with _lock:
        allowed = 1 if _holders else min((one.num_threads for one in libraries), default=0) or _usable_cores()
        _holders[thread] += 1
    try:
        # A limit for the whole process is lifted by the last to leave; any other, by whoever set it.
        with _lock:
            _lowered_for_all.extend(_lower([one for one in libraries if not _may_be_per_thread(one)]))
            lowered_here = _lower([one for one in libraries if _may_be_per_thread(one)])
        yield allowed
    finally:
        with _lock:
            _restore(lowered_here)
            _holders[thread] -= 1
            if _holders[thread] <= 0:
                del _holders[thread]
            if not _holders:
                _restore(_lowered_for_all)


def sharing_blas(function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Calls `function`, with BLAS on one thread if another thread is in such a call too."""
    thread = threading.get_ident()
    if thread in _callers:
        return function(*args, **kwargs)
    try:
        _callers.add(thread)
        if len(_callers) == 1:
            return function(*args, **kwargs)
        with single_threaded_blas():
            return function(*args, **kwargs)
    finally:
        _callers.discard(thread)


def _after_fork() -> None:
    """Only the thread that forked lives on in the child, so the others' limits would never be lifted."""
    thread = threading.get_ident()
    _callers.intersection_update({thread})
    for other in _holders.keys() - {thread}:
        del _holders[other]
    if not _holders:
        _restore(_lowered_for_all)
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_after_fork)
