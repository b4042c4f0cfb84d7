"""A loop that Python runs itself until compiling it pays."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

T = TypeVar("T")

# Python takes about as long over this many steps as numba takes to load.
_STEPS_TO_COMPILE = 1_000_000


def _viewed(value: object) -> object:
    """Python indexes a memoryview several times faster than an array."""
    if isinstance(value, tuple):
        return tuple(map(_viewed, value))
    return value.data if isinstance(value, np.ndarray) else value


class Tiered(Generic[T]):
    """Both tiers run the same `loop`, so a result does not depend on which one gave it.

    `helpers` are the plain functions that it calls, which must be in its own file.
    """

    def __init__(self, loop: Callable[..., T], helpers: Sequence[Callable[..., object]] = ()) -> None:
        self.loop, self._helpers, self._steps = loop, helpers, 0

    def pays_to_compile(self, steps: int) -> bool:
        """Whether it does, with this much more work."""
        self._steps += steps
        return self._steps >= _STEPS_TO_COMPILE

    def expect(self, steps: int) -> Callable[..., T]:
        """The loop, in the tier that suits this much more work."""
        return self.compiled if self.pays_to_compile(steps) else self.interpreted

    def interpreted(self, *arguments: Any) -> T:
        return self.loop(*map(_viewed, arguments))

    @cached_property
    def compiled(self) -> Callable[..., T]:
        from rlike.numerics.compiled import exact_kernel

        return exact_kernel(self.loop, self._helpers)
