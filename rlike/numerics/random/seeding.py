"""A seed for one call, after which R's random stream goes on from where it was."""

from collections.abc import Iterator
from contextlib import contextmanager

from rlike.numerics.random.stream import STREAM, set_seed


@contextmanager
def seeded(seed: float | None) -> Iterator[None]:
    """What the `seed` argument of R's `simulate` does. With None, draws come from the stream as usual."""
    with STREAM if seed is None else STREAM.set_aside():
        if seed is not None:
            set_seed(seed)
        yield
