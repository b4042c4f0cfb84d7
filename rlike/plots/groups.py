"""Splits numbers by the levels of factors, for plots of groups."""

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from rlike.arrays import Floats
from rlike.base.vectors import mean
from rlike.design import grouped_samples
from rlike.errors import InputError, LimitError
from rlike.expressions.coerce import as_factor
from rlike.expressions.values import Factor, Value
from rlike.plots.canvas import MOST_LEVELS

_AT_ONCE = 1 << 16


def combinations(factors: Sequence[Factor], sep: str = ".") -> Factor:
    """Every combination of the levels, with the first factor's changing fastest."""
    if (count := math.prod(len(factor.levels) for factor in factors)) > 100 * MOST_LEVELS:
        raise LimitError(f"The factors make {count:,} groups, which is too many to draw.")
    # The narrowest integers are several times quicker.
    kind = np.min_scalar_type(-count - 1)
    codes, stride = factors[0].codes.astype(kind), len(factors[0].levels)
    for factor in factors[1:]:
        codes += stride * factor.codes.astype(kind)
        stride *= len(factor.levels)
    for factor in factors:
        if factor.codes.min(initial=0) < 0:
            codes[factor.codes < 0] = -1
    names = itertools.product(*(factor.levels for factor in reversed(factors)))
    return Factor(codes, tuple(sep.join(reversed(name)) for name in names))


def totals(groups: Factor, weights: Floats | None = None) -> Floats:
    """The count at each level, or the sum of the weights."""
    sums = np.zeros(len(groups.levels) + 1)
    for start in range(0, len(groups.codes), _AT_ONCE):
        rows = slice(start, start + _AT_ONCE)
        sums += np.bincount(
            groups.codes[rows] + np.intp(1), None if weights is None else weights[rows], len(sums)
        )
    return sums[1:]


def summaries(y: Floats, groups: Factor, function: Callable[[Floats], float]) -> Floats:
    """The function of the known values of `y` at each level, or NaN where there are none."""
    if function in (np.mean, mean) and not np.isnan(y).any():
        counts = totals(groups)
        return totals(groups, y) / np.where(counts, counts, np.nan)
    known = (cell[~np.isnan(cell)] for cell in split(y, groups))
    return np.array([function(cell) if len(cell) else np.nan for cell in known], float)


def split(y: Floats, groups: Factor) -> list[Floats]:
    """The values of `y` at each level."""
    return grouped_samples.split(y, groups.codes.astype(np.intp) + 1, len(groups.levels) + 1)[1:]


def as_groups(value: Value, name: str) -> Factor:
    """R's as.factor."""
    factor = as_factor(value, lambda: f"'{name}'")
    if len(factor.levels) > MOST_LEVELS:
        raise LimitError(f"'{name}' has {len(factor.levels):,} values; a plot can show {MOST_LEVELS} groups.")
    if not factor.levels:
        raise InputError(f"'{name}' is empty or has only missing values.")
    return factor
