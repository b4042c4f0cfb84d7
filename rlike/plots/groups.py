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
from rlike.numerics.threads import sum_of_blocks
from rlike.plots.canvas import MOST_LEVELS


def _group_count(factors: Sequence[Factor]) -> int:
    if (count := math.prod(len(factor.levels) for factor in factors)) > 100 * MOST_LEVELS:
        raise LimitError(f"The factors make {count:,} groups, which is too many to draw.")
    return count


def combinations(factors: Sequence[Factor], sep: str = ".") -> Factor:
    """Every combination of the levels, with the first factor's changing fastest."""
    # The narrowest integers are several times quicker.
    kind = np.min_scalar_type(-_group_count(factors) - 1)
    codes, stride = factors[0].codes.astype(kind), len(factors[0].levels)
    for factor in factors[1:]:
        codes += stride * factor.codes.astype(kind)
        stride *= len(factor.levels)
    for factor in factors:
        if factor.codes.min(initial=0) < 0:
            codes[factor.codes < 0] = -1
    names = itertools.product(*(factor.levels for factor in reversed(factors)))
    return Factor(codes, tuple(sep.join(reversed(name)) for name in names))


def cell_totals(rows: Factor, columns: Factor, *weights: Floats) -> Floats:
    """The two-way table of counts, and after it that of the sums of each of `weights`."""
    _group_count([rows, columns])
    # The first row and the first column take the missing codes.
    height, width = len(rows.levels) + 1, len(columns.levels) + 1
    kind = np.min_scalar_type(-height * width)

    def within(span: slice) -> Floats:
        cells = rows.codes[span].astype(kind) * width + columns.codes[span].astype(kind) + (width + 1)
        places, own = cells.astype(np.intp), (one[span] for one in weights)
        return np.array([np.bincount(places, one, height * width) for one in (None, *own)], float)

    return sum_of_blocks(within, len(rows.codes)).reshape(-1, height, width)[:, 1:, 1:]


def cell_summaries(y: Floats, rows: Factor, columns: Factor, function: Callable[[Floats], float]) -> Floats:
    """The two-way table of the function of the known values of `y`, with NaN where there are none."""
    if function in (np.mean, mean):
        counts, sums = cell_totals(rows, columns, y)
        if not np.isnan(sums).any():
            return np.asarray(sums / np.where(counts, counts, np.nan))
    known = (cell[~np.isnan(cell)] for cell in split(y, combinations([columns, rows])))
    values = np.array([function(cell) if len(cell) else np.nan for cell in known], float)
    return values.reshape(len(rows.levels), -1)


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
