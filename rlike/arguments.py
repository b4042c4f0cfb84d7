"""Checks on arguments, with the help that an R user needs."""

import copy
import functools
import inspect
import math
import numbers
import sys
from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from contextvars import ContextVar
from types import NoneType, UnionType
from typing import Any, NoReturn, ParamSpec, TypeVar, Union, get_args, get_origin

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rlike.blas import sharing_blas
from rlike.deferred import Deferred, loaded
from rlike.errors import ArgumentError, InputError, RlikeError, listing, suggestion

P = ParamSpec("P")
R = TypeVar("R")

_RUNNING: ContextVar[object | None] = ContextVar("running_call", default=None)
_FLAG_TYPES = (int, np.bool_, np.integer)
# For each type in an annotation, the values that count as one, and its name in a message.
_ANNOTATED: dict[object, tuple[Any, str]] = {
    bool: (_FLAG_TYPES, "True or False"),
    int: (numbers.Real, "one number"),
    float: (numbers.Real, "one number"),
    str: (str, "a string"),
    Sequence: (Iterable, "a list"),
    Iterable: (Iterable, "a list"),
    Mapping: (Mapping, "a dict"),
    MutableMapping: (MutableMapping, "a dict"),
    Callable: (Callable, "a function"),
}


class Setting:
    """A value that a public function makes to be a fitter's argument, as `binomial()` does.

    It remembers that call, which is how `saveRDS` stores it.
    """

    _made_by: tuple[str, tuple[Any, ...], dict[str, Any]] | None = None


def running_call() -> object | None:
    """A token of the user's call that is running on this thread, for work that is needed once in each."""
    return _RUNNING.get()


def public(function: Callable[P, R]) -> Callable[P, R]:
    """Makes an unknown keyword an error that suggests the full name, since R users abbreviate.

    A parameter annotated `bool` must be given a flag: to Python the text "FALSE" is true. Other annotations
    are read only after a raw error, to name the argument that does not suit its own.
    Calls that overlap on the user's threads keep BLAS on one thread meanwhile.
    """
    inner = inspect.unwrap(function)
    code, annotations = inner.__code__, function.__annotations__
    takes_any = bool(code.co_flags & inspect.CO_VARKEYWORDS)
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    known, positional = frozenset(names), names[: code.co_argcount]
    flags = [
        (name, at if at < code.co_argcount else sys.maxsize)
        for at, name in enumerate(names)
        if annotations.get(name) in (bool, bool | None)
    ]

    @functools.wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        if not (takes_any or known.issuperset(kwargs)):
            unknown = next(name for name in kwargs if name not in known)
            refuse_argument(function.__name__, unknown, known - {"self"})
        for name, at in flags:
            value = args[at] if at < len(args) else kwargs.get(name, False)
            if not isinstance(value, _FLAG_TYPES) and (value is not None or annotations[name] is bool):
                check_type(value, name, bool)
        if Deferred in map(type, (*args, *kwargs.values())):
            return checked(*map(loaded, args), **{name: loaded(one) for name, one in kwargs.items()})
        outermost = None if _RUNNING.get() else _RUNNING.set(object())
        try:
            result = sharing_blas(function, *args, **kwargs)
            if isinstance(result, Setting) and result._made_by is None:
                vars(result)["_made_by"] = (
                    function.__name__,
                    *(copy.deepcopy((args, kwargs)) if args or kwargs else ((), {})),
                )
            return result
        except (TypeError, ValueError, AttributeError) as error:
            if not isinstance(error, RlikeError):
                for name, value in (*zip(positional, args, strict=False), *kwargs.items()):
                    check_type(value, name, annotations.get(name))
            raise
        finally:
            if outermost:
                _RUNNING.reset(outermost)

    readable(inner)
    return checked


def readable(function: Callable[P, R]) -> Callable[P, R]:
    """Leaves the annotations out of the signature in help(), where ArrayLike alone would fill a screen."""
    function.__annotations__ = {}
    return function


def refuse_argument(function: str, name: str, known: Iterable[str]) -> NoReturn:
    raise ArgumentError(f"{function}() has no argument '{name}'.{suggestion(name, known)}")


def check_type(value: object, argument: str, annotation: object) -> None:
    """Refuses a value that an annotation of plain types rules out. Any other annotation allows all."""
    members = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    types = [get_origin(member) or member for member in members if member is not NoneType]
    if (value is None and NoneType in members) or not all(one in _ANNOTATED for one in types):
        return
    allowed, words = zip(*(_ANNOTATED[one] for one in types), strict=True)
    # A frame can be iterated over, but is no list.
    if not isinstance(value, allowed) or isinstance(value, pd.DataFrame):
        wanted = " or ".join(dict.fromkeys(words))
        raise InputError(f"'{argument}' must be {wanted}, not {_shown(value)}.") from None


def _shown(value: object) -> str:
    """For a message, which has no room for a whole frame."""
    return repr(value) if np.isscalar(value) or value is None else type(value).__name__


def match_option(value: object, argument: str, choices: Sequence[str]) -> str:
    """The choice that `value` spells or abbreviates, like R's match.arg."""
    if isinstance(value, str):
        if value in choices:
            return value
        matches = [choice for choice in choices if value and choice.startswith(value)]
        if len(matches) == 1:
            return matches[0]
    raise InputError(f"'{argument}' must be one of {listing(choices, len(choices))}, not {_shown(value)}.")


def flag(value: object, argument: str) -> bool:
    """For a value that `@public` has not seen, such as one given to `update`."""
    if not isinstance(value, _FLAG_TYPES) or value not in (0, 1):
        raise InputError(f"'{argument}' must be True or False, not {_shown(value)}.")
    return bool(value)


def one_number(value: object, argument: str) -> float:
    if not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise InputError(f"'{argument}' must be one finite number, not {_shown(value)}.")
    return float(value)


def number(value: object, argument: str, low: float = 0.0, high: float = math.inf) -> float:
    if not isinstance(value, float | int | numbers.Real) or not low <= float(value) <= high:
        span = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"'{argument}' must be a number {span}, not {_shown(value)}.")
    return float(value)


def confidence_level(value: object, argument: str = "level") -> float:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < 1:
        raise InputError(f"'{argument}' must be a number between 0 and 1, such as 0.95, not {_shown(value)}.")
    return float(value)


def whole_number(value: object, argument: str, minimum: int = 1) -> int:
    """`value` as an int. R has no integer literals in daily use, so 10.0 counts."""
    if not isinstance(value, numbers.Real) or not float(value).is_integer() or float(value) < minimum:
        raise InputError(f"'{argument}' must be a whole number of at least {minimum}, not {_shown(value)}.")
    return int(float(value))


def as_numbers(values: object, argument: str) -> NDArray[np.float64]:
    try:
        if isinstance(values, pd.Series | pd.DataFrame):
            return values.to_numpy(dtype=float, na_value=np.nan)
        if isinstance(values, np.ma.MaskedArray):
            return np.where(values.mask, np.nan, np.asarray(values, dtype=float))
        if not isinstance(values, str):
            return np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        pass
    raise InputError(f"'{argument}' must be a number or numbers, not {_shown(values)}.")


def numbers_in(values: object, argument: str) -> NDArray[np.float64]:
    """A private vector of floats, with no NaN."""
    found = as_numbers(values, argument).flatten()
    if not len(found) or np.isnan(found).any():
        raise InputError(f"'{argument}' is empty or has missing values.")
    return found


def as_strings(value: str | Iterable[object] | None) -> list[str]:
    """An argument that is one string, several or None."""
    return [] if value is None else [value] if isinstance(value, str) else [str(item) for item in value]


def no_such_part(owner: object, name: str) -> NoReturn:
    """The error for a missing attribute. R's `$` matches prefixes, so it suggests the full name."""
    hint = "" if name.startswith("_") else suggestion(name, [part for part in dir(owner) if part[0] != "_"])
    raise AttributeError(f"{type(owner).__name__} has no part '{name}'.{hint}")
