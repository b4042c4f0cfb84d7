"""Holds back rlike's own warnings during a trial run, on this thread alone.

`warnings.catch_warnings` would change the filters of the whole process, and is not safe on threads.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

IS_QUIET = ContextVar("is_quiet", default=False)


@contextmanager
def quietly() -> Iterator[None]:
    """NumPy's floating-point warnings are held back too."""
    token = IS_QUIET.set(True)
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        IS_QUIET.reset(token)
