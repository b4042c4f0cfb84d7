"""Lets `from rlike import *` bind hundreds of functions without importing their modules."""

import opcode
import pkgutil
from collections.abc import Callable
from types import FrameType, FunctionType
from typing import Any

# The instruction of `import *` in Python 3.11, and from 3.12 on.
_IMPORT_STAR = ("IMPORT_STAR", "CALL_INTRINSIC_1")


def is_importing_all(frame: FrameType) -> bool:
    """importlib first asks whether each name exists, and keeps no answer."""
    code = frame.f_code
    return code.co_name == "_handle_fromlist" or opcode.opname[code.co_code[frame.f_lasti]] in _IMPORT_STAR


class Deferred:
    # It passes for a public function in calls, comparisons, help() and inspect. On first use it imports
    # that function, and puts it in its own place among the user's variables.

    __slots__ = ("__name__", "_function", "_variables")

    @property
    def __doc__(self) -> str | None:  # type: ignore[override]
        # pydoc reads this one without __getattribute__.
        return self.loaded().__doc__

    def __init__(self, name: str, variables: dict[str, Any]) -> None:
        self.__name__, self._variables = name, variables
        self._function: Callable[..., Any] | None = None

    def loaded(self) -> Callable[..., Any]:
        if self._function is None:
            self._function = pkgutil.resolve_name(f"rlike:{self.__name__}")
            if self._variables.get(self.__name__) is self:
                self._variables[self.__name__] = self._function
        assert self._function
        return self._function

    def __call__(self, /, *args: Any, **options: Any) -> Any:
        return self.loaded()(*args, **options)

    def __getattribute__(self, name: str) -> Any:
        if name == "__class__":
            return FunctionType
        return self.loaded().__module__ if name == "__module__" else object.__getattribute__(self, name)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loaded(), name)

    def __eq__(self, other: object) -> bool:
        return self.loaded() is loaded(other)

    def __hash__(self) -> int:
        return hash(self.loaded())

    def __repr__(self) -> str:
        return repr(self.loaded())

    def __reduce_ex__(self, protocol: object) -> tuple[Callable[[str], Any], tuple[str]]:
        return pkgutil.resolve_name, (f"rlike:{self.__name__}",)


def loaded(value: Any) -> Any:
    """The function that `value` stands for, or else `value`."""
    return value.loaded() if type(value) is Deferred else value
