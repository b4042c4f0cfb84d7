"""Lets a second thread prepare the input of a loop that must run in order."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from contextvars import copy_context
from typing import TypeVar

from rlike.blas import single_threaded_blas

T = TypeVar("T")

_ITEMS_AHEAD = 3


def pipelined(produce: Callable[[], T], consume: Callable[[T], bool], threaded: bool) -> list[T]:
    """Consumes one item after another until that gives True. A second thread may produce them ahead.

    Gives the last item consumed, and then those that were produced after it.
    """
    with single_threaded_blas() if threaded else nullcontext(1) as allowed:
        if allowed < 2:
            while not consume(item := produce()):
                pass
            return [item]
        with ThreadPoolExecutor(1) as pool:
            context = copy_context()
            waiting = deque(pool.submit(context.run, produce) for _ in range(_ITEMS_AHEAD))
            while not consume(item := waiting.popleft().result()):
                waiting.append(pool.submit(context.run, produce))
            return [item, *(future.result() for future in waiting)]
