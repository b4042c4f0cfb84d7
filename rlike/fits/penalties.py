"""Checks on the penalties that shrinkage methods take."""

import numpy as np

from rlike.arguments import numbers_in
from rlike.arrays import Floats
from rlike.errors import InputError, LimitError

MOST_LAMBDAS = 100_000


def penalties(values: object, argument: str) -> Floats:
    found = numbers_in(values, argument)
    if found.min() < 0 or found.max() == np.inf:
        raise InputError(f"'{argument}' must be finite and not negative, as a penalty lambda is.")
    check_count(len(found), argument)
    return found


def check_count(count: int, argument: str) -> None:
    if count > MOST_LAMBDAS:
        raise LimitError(f"'{argument}' asks for {count:,} penalties, and the limit is {MOST_LAMBDAS:,}.")
