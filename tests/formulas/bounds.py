"""The memory and the time that any short text may take."""

import time
import tracemalloc
from contextlib import contextmanager

MOST_BYTES = 50e6
MOST_SECONDS = 2.0


@contextmanager
def within_bounds():
    """Counts the processor time of this thread, which a busy machine does not stretch."""
    tracemalloc.start()
    start = time.thread_time()
    try:
        yield
        assert time.thread_time() - start < MOST_SECONDS
        assert tracemalloc.get_traced_memory()[1] < MOST_BYTES
    finally:
        tracemalloc.stop()
