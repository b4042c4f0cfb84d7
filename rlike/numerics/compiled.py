"""How the numba kernels are compiled.

numba renews a kernel's cache only when the kernel's own file changes. After editing a step that a kernel in
another file calls, delete that package's __pycache__.
"""

from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np

F = TypeVar("F", bound=Callable[..., object])

# Reordered sums let loops vectorize. Infinities keep their meaning, since they mark empty places.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
# A literal argument makes numba compile a second copy of the function that it is passed to.
ZERO = cast(int, np.intp(0))


def kernel(function: F) -> F:
    """Compiles a function that Python calls."""
    try:
        return cast(F, _compiler(cache=True, nogil=True)(function))
    except RuntimeError:
        # Neither the install nor the user's home can be written to, so each process compiles for itself.
        return cast(F, _compiler(nogil=True)(function))


def step(function: F) -> F:
    """Compiles a function that only kernels call. It is cached inside them, and needs no wrapper."""
    return cast(F, _compiler(no_cpython_wrapper=True)(function))


def inlined(function: F) -> F:
    """A step that is compiled as part of its caller. That spares optimizing a large one at every level."""
    return cast(F, _compiler(inline="always")(function))


def _compiler(**options: bool | str) -> Callable[[F], object]:
    # No kernel allocates, so none needs numba's runtime, whose reference counts would dominate small work.
    jit = cast(Callable[..., Callable[[F], object]], numba.njit)
    return jit(fastmath=_FAST_MATH, error_model="numpy", no_cfunc_wrapper=True, _nrt=False, **options)
