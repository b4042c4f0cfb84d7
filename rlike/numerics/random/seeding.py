"""A seed for one call, after which R's random stream goes on from where it was."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager

from rlike.numerics.random.stream import STREAM, set_seed


@contextmanager
def seeded(seed: float | None) -> Iterator[None]:
    """What the `seed` argument of R's `simulate` does. With None, draws come from the stream as usual."""
    with STREAM as stream:
        if seed is None:
            yield
            return
        before = copy.deepcopy(stream._generator), stream._ahead, stream._seeded_in
        try:
            set_seed(seed)
            yield
        finally:
            stream._generator, stream._ahead, stream._seeded_in = before
