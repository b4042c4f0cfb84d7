"""The variables of the code that called rlike, as Python itself would see them there.

Python gives an inner function only those variables of the enclosing one that its code mentions, and a name
inside a formula string is not mentioned. So the enclosing functions are found on the call stack.
"""

import gc
import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property, lru_cache
from types import CodeType, FrameType, FunctionType
from typing import TypeAlias

from rlike.errors import ArgumentError, FormulaError, caller_frame

Environment: TypeAlias = Mapping[str, object]
# Their `pipe` and `apply` call a fitter on the user's behalf.
_GO_BETWEENS = ("pandas", "polars")
_IS_HIDDEN = ContextVar("callers_variables_are_hidden", default=False)


@dataclass(frozen=True)
class OutOfReach:
    """Stands for a variable that hides any global of its name, but whose value cannot be had."""

    name: str
    reason: str
    is_certain: bool = True
    """False where the name may well mean a function that rlike provides."""

    def error(self) -> FormulaError:
        return FormulaError(
            f"'{self.name}' {self.reason} Pass its value as env={{'{self.name}': {self.name}}}."
        )


@contextmanager
def without_callers_variables() -> Iterator[None]:
    """For formulas that came from a file, which must not reach the user's functions."""
    token = _IS_HIDDEN.set(True)
    try:
        yield
    finally:
        _IS_HIDDEN.reset(token)


def caller_environment(env: Environment | None = None) -> Environment:
    """`env` if given, else the variables of the code that called rlike. Builtins are not among them."""
    if env is None:
        if _IS_HIDDEN.get():
            return {}
        frame = caller_frame()
        while frame.f_back and str(frame.f_globals.get("__name__")).partition(".")[0] in _GO_BETWEENS:
            frame = frame.f_back
        return CallerVariables(frame)
    if not isinstance(env, Mapping):
        raise ArgumentError(f"'env' must be a dict of variables, not {type(env).__name__}.")
    return env


class CallerVariables(Mapping[str, object]):
    """Local variables, then those of each enclosing function, then globals. It lasts only for the call."""

    def __init__(self, frame: FrameType) -> None:
        self._frame = frame

    def __getitem__(self, name: str) -> object:
        frame = self._frame
        if name in self._locals:
            return self._locals[name]
        if _is_function(frame.f_code) and name in _local_names(frame.f_code):
            return OutOfReach(name, "is a local variable that has no value yet.", False)
        if not frame.f_code.co_flags & inspect.CO_NESTED:
            return frame.f_globals[name]
        for code, running in self._enclosing:
            if code is None and name in frame.f_globals:
                return OutOfReach(name, "may belong to an enclosing function that no longer exists.", False)
            if code is not None and name in _local_names(code):
                if running is None:
                    reason = (
                        f"belongs to the enclosing {code.co_name}(), whose variables are out of reach here."
                    )
                    return OutOfReach(name, reason)
                unset = OutOfReach(name, f"has no value yet in the enclosing {code.co_name}().", False)
                return running.f_locals.get(name, unset)
        return frame.f_globals[name]

    def __iter__(self) -> Iterator[str]:
        return iter({**self._frame.f_globals, **self._locals})

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @cached_property
    def _locals(self) -> Mapping[str, object]:
        return self._frame.f_locals

    @cached_property
    def _enclosing(self) -> list[tuple[CodeType | None, FrameType | None]]:
        """From the inside out: each function's code, or None if unknown, and its frame if that is running."""
        found: list[tuple[CodeType | None, FrameType | None]] = []
        code, frame = self._frame.f_code, self._frame
        inner: FrameType | None = frame
        while code.co_flags & inspect.CO_NESTED:
            parents = [one for one in _callers(frame) if _defines(one.f_code, code)]
            parent = parents[0].f_code if parents else _definer(code, id(code))
            inner = _own_frame(inner, parents) if inner else None
            found.append((parent, inner))
            if parent is None:
                break
            code, frame = parent, parents[0] if parents else frame
        return found


def _is_function(code: CodeType) -> bool:
    return bool(code.co_flags & inspect.CO_OPTIMIZED)


def _local_names(code: CodeType) -> tuple[str, ...]:
    return code.co_varnames + code.co_cellvars + code.co_freevars


def _callers(frame: FrameType) -> Iterator[FrameType]:
    while frame.f_back:
        frame = frame.f_back
        yield frame


def _inner_codes(code: CodeType) -> Iterator[CodeType]:
    """The functions that `code` defines, those in its classes included: they do not see a class's names."""
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from [inner] if _is_function(inner) else _inner_codes(inner)


def _defines(outer: CodeType, code: CodeType) -> bool:
    return any(inner is code for inner in _inner_codes(outer))


def _own_frame(inner: FrameType, parents: list[FrameType]) -> FrameType | None:
    """The run of the enclosing function that made `inner`'s function, if there is no doubt which that is."""
    code = inner.f_code
    if code.co_name in ("<listcomp>", "<setcomp>", "<dictcomp>"):
        return inner.f_back

    def made_it(parent: FrameType) -> bool:
        held, outer = parent.f_locals, parent.f_code
        arguments = (
            held.get(name) for name in outer.co_varnames[: outer.co_argcount + outer.co_kwonlyargcount]
        )
        was_passed = any(
            getattr(one, "__code__", None) is code for one in arguments if type(one) is FunctionType
        )
        own = inner.f_locals
        return not was_passed and all(held.get(name) is own.get(name) for name in code.co_freevars)

    candidates = list(filter(made_it, parents))
    return candidates[0] if len(candidates) == 1 else None


@lru_cache(maxsize=256)
def _definer(code: CodeType, identity: int) -> CodeType | None:
    """The code of the enclosing function, once that has returned. Equal code can stand in two functions."""
    functions = [one for one in gc.get_objects() if type(one) is FunctionType]
    waiting = [one.__code__ for one in functions if one.__code__.co_filename == code.co_filename]
    while waiting:
        outer = waiting.pop()
        if _defines(outer, code):
            return outer
        waiting += _inner_codes(outer)
    return None
