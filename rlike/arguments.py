"""Checks on arguments, with the help that an R user needs."""

import functools
import inspect
import numbers
from collections.abc import Callable, Sequence
from typing import NoReturn, ParamSpec, TypeVar

from rlike.errors import ArgumentError, InputError, listing, suggestion

P = ParamSpec("P")
R = TypeVar("R")


def public(function: Callable[P, R]) -> Callable[P, R]:
    """Makes an unknown keyword an error that suggests the full name, since R users abbreviate."""
    code = inspect.unwrap(function).__code__
    known = frozenset(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
    if code.co_flags & inspect.CO_VARKEYWORDS:
        return function

    @functools.wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        if not known.issuperset(kwargs):
            unknown = next(name for name in kwargs if name not in known)
            hint = suggestion(unknown, known - {"self"})
            raise ArgumentError(f"{function.__name__}() has no argument '{unknown}'.{hint}")
        return function(*args, **kwargs)

    return checked


def match_option(value: object, argument: str, choices: Sequence[str]) -> str:
    """The choice that `value` spells or abbreviates, like R's match.arg."""
    if isinstance(value, str):
        if value in choices:
            return value
        matches = [choice for choice in choices if value and choice.startswith(value)]
        if len(matches) == 1:
            return matches[0]
    raise InputError(f"'{argument}' must be one of {listing(choices, len(choices))}, not {value!r}.")


def confidence_level(value: object, argument: str = "level") -> float:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < 1:
        raise InputError(f"'{argument}' must be a number between 0 and 1, such as 0.95, not {value!r}.")
    return float(value)


def whole_number(value: object, argument: str, minimum: int = 1) -> int:
    """`value` as an int. R has no integer literals in daily use, so 10.0 counts."""
    if not isinstance(value, numbers.Real) or not float(value).is_integer() or float(value) < minimum:
        raise InputError(f"'{argument}' must be a whole number of at least {minimum}, not {value!r}.")
    return int(float(value))


def no_such_part(owner: object, name: str) -> NoReturn:
    """The error for a missing attribute. R's `$` matches prefixes, so it suggests the full name."""
    parts = [part for part in dir(owner) if not part.startswith("_")]
    hint = "" if name.startswith("_") else suggestion(name, parts)
    raise AttributeError(f"{type(owner).__name__} has no part '{name}'.{hint}")
