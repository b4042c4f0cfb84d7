"""Checks on arguments, with the help that an R user needs."""

import functools
import inspect
import numbers
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn, ParamSpec, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rlike.errors import ArgumentError, InputError, RlikeError, listing, suggestion

P = ParamSpec("P")
R = TypeVar("R")


def public(function: Callable[P, R]) -> Callable[P, R]:
    """Makes an unknown keyword an error that suggests the full name, since R users abbreviate.

    A parameter annotated `bool` must be given a flag: to Python the text "FALSE" is true. One annotated
    `float` gets the blame for a raw error, if it was given no number.
    """
    inner = inspect.unwrap(function)
    code = inner.__code__
    if code.co_flags & inspect.CO_VARKEYWORDS:
        return function
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    known = frozenset(names)
    places = {name: at if at < code.co_argcount else sys.maxsize for at, name in enumerate(names)}

    def requiring(kind: type, allowed: tuple[type, ...], wanted: str) -> Callable[..., None]:
        checks = [
            (name, places[name], allowed if annotation is kind else (*allowed, type(None)))
            for name, annotation in inner.__annotations__.items()
            if name in known and annotation in (kind, kind | None)
        ]

        def check(args: Sequence[object], kwargs: Mapping[str, object]) -> None:
            for name, at, types in checks:
                value = args[at] if at < len(args) else kwargs.get(name, False)
                if not isinstance(value, types):
                    shown = repr(value) if np.isscalar(value) or value is None else type(value).__name__
                    raise InputError(f"'{name}' must be {wanted}, not {shown}.") from None

        return check

    check_flags = requiring(bool, (int, np.bool_, np.integer), "True or False")
    check_numbers = requiring(float, (numbers.Real,), "one number")

    @functools.wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        if not known.issuperset(kwargs):
            unknown = next(name for name in kwargs if name not in known)
            hint = suggestion(unknown, known - {"self"})
            raise ArgumentError(f"{function.__name__}() has no argument '{unknown}'.{hint}")
        check_flags(args, kwargs)
        try:
            return function(*args, **kwargs)
        except (TypeError, ValueError) as error:
            if not isinstance(error, RlikeError):
                check_numbers(args, kwargs)
            raise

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


def as_numbers(values: object, argument: str) -> NDArray[np.float64]:
    try:
        if isinstance(values, pd.Series | pd.DataFrame):
            return values.to_numpy(dtype=float, na_value=np.nan)
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"'{argument}' must be a number or numbers.") from None


def no_such_part(owner: object, name: str) -> NoReturn:
    """The error for a missing attribute. R's `$` matches prefixes, so it suggests the full name."""
    parts = [part for part in dir(owner) if not part.startswith("_")]
    hint = "" if name.startswith("_") else suggestion(name, parts)
    raise AttributeError(f"{type(owner).__name__} has no part '{name}'.{hint}")
