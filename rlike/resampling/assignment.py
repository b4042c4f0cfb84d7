"""Assigns rows to cross-validation folds, in each R function's own way. Folds are coded 0, 1, 2, ..."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import whole_number
from rlike.arrays import Ints
from rlike.errors import InputError, warn
from rlike.numerics.random.positions import draw_positions


def shuffled_folds(n: int, nfolds: object, argument: str = "nfolds") -> Ints:
    """Shuffles the labels 1, ..., K, 1, ... as cv.glmnet does. More folds than rows leave one row out."""
    count = min(whole_number(nfolds, argument, minimum=2), n)
    return draw_positions(n, n) % count


def dealt_folds(n: int, nfolds: object, argument: str = "K") -> Ints:
    """Shuffles the rows and deals them out in turn, as cv.lars and pls's random segments do."""
    count = _at_most_rows(n, nfolds, argument)
    folds = np.empty(n, np.int64)
    folds[draw_positions(n, n)] = np.arange(n) % count
    return folds


def padded_folds(n: int, nfolds: object, argument: str = "K") -> Ints:
    """As cv.glm: moves K to the nearest count that splits n about evenly, and draws n of K equal piles."""
    asked = _at_most_rows(n, nfolds, argument)
    even = np.round(n / np.arange(1, n // 2 + 1))
    count = int(even[np.argmin(np.abs(even - asked))])
    if count != asked:
        warn(f"'{argument}' has been set to {count}, which splits {n:,} rows more evenly.")
    return _without_gaps(draw_positions(count * -(-n // count), n) % count)


def given_folds(foldid: ArrayLike, n: int, argument: str = "foldid") -> Ints:
    """The user's own labels, which may count from 0 or 1, skip numbers or be text."""
    labels = np.asarray(foldid)
    if labels.shape not in ((n,), (n, 1)):
        raise InputError(f"'{argument}' must give one fold for each of the {n:,} rows, not {labels.size:,}.")
    if pd.isna(labels).any():
        raise InputError(f"'{argument}' has missing values.")
    folds = _without_gaps(labels.ravel())
    if not folds.any():
        raise InputError(f"'{argument}' must name at least two folds.")
    return folds


def _without_gaps(labels: Ints) -> Ints:
    return pd.factorize(labels, sort=True)[0]


def _at_most_rows(n: int, nfolds: object, argument: str) -> int:
    count = whole_number(nfolds, argument, minimum=2)
    if count > n:
        raise InputError(f"'{argument}' is {count:,}, which is more than the {n:,} rows.")
    return count
