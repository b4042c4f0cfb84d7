"""Checks on the arguments that several fitters take."""

import numbers

import numpy as np

from rlike.arrays import Floats
from rlike.errors import InputError, LimitError

MOST_LAMBDAS = 100_000


def number(value: object, argument: str, low: float = 0.0, high: float = np.inf) -> float:
    if not isinstance(value, float | int | numbers.Real) or not low <= float(value) <= high:
        span = f"of at least {low:g}" if high == np.inf else f"from {low:g} to {high:g}"
        raise InputError(f"'{argument}' must be a number {span}, not {value!r}.")
    return float(value)


def flag(value: object, argument: str) -> bool:
    """For a value that `@public` has not seen, such as one given to `update`."""
    if not isinstance(value, bool | np.bool_ | int) or value not in (0, 1):
        raise InputError(f"'{argument}' must be True or False, not {value!r}.")
    return bool(value)


def numbers_in(values: object, argument: str) -> Floats:
    """A private vector of floats, with no NaN."""
    try:
        found = np.array(values, dtype=np.float64).ravel()
    except (TypeError, ValueError):
        raise InputError(f"'{argument}' must be numbers, not {values!r:.60}.") from None
    if not len(found) or np.isnan(found).any():
        raise InputError(f"'{argument}' is empty or has missing values.")
    return found


def penalties(values: object, argument: str) -> Floats:
    found = numbers_in(values, argument)
    if found.min() < 0 or found.max() == np.inf:
        raise InputError(f"'{argument}' must be finite and not negative, as a penalty lambda is.")
    check_count(len(found), argument)
    return found


def check_count(count: int, argument: str) -> None:
    if count > MOST_LAMBDAS:
        raise LimitError(f"'{argument}' asks for {count:,} penalties, and the limit is {MOST_LAMBDAS:,}.")
