"""How the numba kernels are compiled.

numba renews a kernel's cache only when the kernel's own file changes, and pip leaves that cache in place. So
each kernel's name, after which numba names its cache, ends in a hash of the steps, constants and named tuples
that it can reach in other files.
"""

import functools
import hashlib
import sys
from collections.abc import Callable, Iterable, Iterator
from types import CodeType, FunctionType, ModuleType, NoneType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import is_jitted, register_jitable

F = TypeVar("F", bound=Callable[..., object])

_OPTIONS = {
    # Reordered sums let loops vectorize. Infinities keep their meaning, since they mark empty places.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    # No kernel allocates, so none needs numba's runtime, whose reference counts would dominate small work.
    "_nrt": False,
}
# A literal argument makes numba compile a second copy of the function that it is passed to.
ZERO = cast(int, np.intp(0))


def kernel(function: F, **options: bool) -> F:
    """Compiles a function that Python calls."""
    function.__qualname__ = f"{function.__name__}_{_reach_hash(cast(FunctionType, function))}"
    try:
        return cast(F, _compiler(cache=True, nogil=True, **options)(function))
    except RuntimeError:
        # Neither the install nor the user's home can be written to, so each process compiles for itself.
        return cast(F, _compiler(nogil=True, **options)(function))


def exact_kernel(function: F, helpers: Iterable[Callable[..., object]]) -> F:
    """A kernel that rounds as Python does, and that calls these plain functions."""
    for helper in helpers:
        _allow_in_kernels(helper)
    return kernel(function, fastmath=False)


@functools.cache
def _allow_in_kernels(helper: Callable[..., object]) -> None:
    cast(Any, register_jitable)(**_OPTIONS | {"fastmath": False}, forceinline=True)(helper)


def step(function: F) -> F:
    """Compiles a function that only kernels call. It is cached inside them, and needs no wrapper."""
    return cast(F, _compiler(no_cpython_wrapper=True)(function))


def inlined(function: F) -> F:
    """A step that is compiled as part of its caller. That spares optimizing a large one at every level."""
    return cast(F, _compiler(inline="always")(function))


def _compiler(**options: bool | str) -> Callable[[F], object]:
    jit = cast(Callable[..., Callable[[F], object]], numba.njit)
    return jit(**_OPTIONS | options)


def _reach_hash(function: FunctionType) -> str:
    """Of the code as it was loaded, since the files may have been replaced while Python was running."""
    reach = _Reach(function.__module__)
    facts = [*reach.facts((function.__code__, *_OPTIONS.items())), *reach.of_module(function.__module__)]
    return hashlib.sha256("\n".join(facts).encode()).hexdigest()[:12]


class _Reach:
    """Describes whatever numba would compile in, in words that are the same in every process."""

    def __init__(self, module: str) -> None:
        self._package = module.partition(".")[0]
        self._seen: set[str] = set()

    def of_module(self, name: str) -> Iterator[str]:
        """All its globals count, because steps further down the kernel's file are not defined yet."""
        if name in self._seen or name.partition(".")[0] != self._package or name not in sys.modules:
            return
        self._seen.add(name)
        for key, value in list(vars(sys.modules[name]).items()):
            if not key.startswith("__") and (facts := list(self.facts(value))):
                yield from (key, *facts)

    def facts(self, value: object) -> Iterator[str]:
        if isinstance(value, int | float | complex | str | bytes | NoneType | np.generic | np.dtype):
            yield repr(value)
        elif isinstance(value, np.ndarray):
            yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
        elif isinstance(value, tuple | set | frozenset):
            items = [" ".join(self.facts(item)) for item in value]
            yield str(items if isinstance(value, tuple) else sorted(items))
        elif isinstance(value, CodeType):
            yield from self.facts((value.co_code, value.co_names, value.co_varnames, value.co_consts))
        elif isinstance(value, ModuleType):
            yield from self.of_module(value.__name__)
        elif isinstance(value, type):
            yield f"{value.__module__}.{value.__name__}{getattr(value, '_fields', '')}"
            if issubclass(value, tuple):
                yield from self.of_module(value.__module__)
        elif is_jitted(cast(Any, value)):
            yield from self._of_compiled(value)

    def _of_compiled(self, dispatcher: Any) -> Iterator[str]:
        function = dispatcher.py_func
        yield from self.facts((function.__code__, function.__defaults__))
        yield from self.of_module(function.__module__)
