"""Splits numbers by the levels of factors, for plots of groups."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from rlike.arrays import Floats
from rlike.errors import InputError, LimitError
from rlike.expressions.coerce import as_factor
from rlike.expressions.values import Factor, Value
from rlike.plots.canvas import MOST_LEVELS


def combinations(factors: Sequence[Factor], sep: str = ".") -> Factor:
    """Every combination of the levels, with the first factor's changing fastest."""
    if (count := math.prod(len(factor.levels) for factor in factors)) > 100 * MOST_LEVELS:
        raise LimitError(f"The factors make {count:,} groups, which is too many to draw.")
    codes, stride = factors[0].codes.astype(np.intp), len(factors[0].levels)
    for factor in factors[1:]:
        codes = np.where((codes < 0) | (factor.codes < 0), -1, codes + stride * factor.codes.astype(np.intp))
        stride *= len(factor.levels)
    names = itertools.product(*(factor.levels for factor in reversed(factors)))
    return Factor(codes, tuple(sep.join(reversed(name)) for name in names))


def split(y: Floats, groups: Factor) -> list[Floats]:
    """The values of `y` at each level."""
    # A stable sort of small integers is a radix sort.
    codes = (groups.codes.astype(np.intp) + 1).astype(np.min_scalar_type(len(groups.levels)))
    ends = np.cumsum(np.bincount(codes, minlength=len(groups.levels) + 1))
    return np.split(y[np.argsort(codes, kind="stable")], ends[:-1])[1:]


def as_groups(value: Value, name: str) -> Factor:
    """R's as.factor."""
    factor = as_factor(value, lambda: f"'{name}'")
    if len(factor.levels) > MOST_LEVELS:
        raise LimitError(f"'{name}' has {len(factor.levels):,} values; a plot can show {MOST_LEVELS} groups.")
    if not factor.levels:
        raise InputError(f"'{name}' is empty or has only missing values.")
    return factor
