"""Cross-classifying vectors, and reading a table of counts in any of its forms."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from rlike.arguments import as_numbers
from rlike.arrays import Floats, as_index
from rlike.design.columns import paired_values
from rlike.design.grouped_samples import grouping
from rlike.errors import ArgumentError, InputError, LimitError
from rlike.expressions.coerce import as_floats
from rlike.expressions.convert import as_value
from rlike.expressions.foreign import column_names
from rlike.expressions.values import Factor, Matrix
from rlike.reports.count_tables import Cells

MOST_CELLS = 100_000_000


def tabulate(factors: Sequence[Factor], titles: Sequence[str], weights: Floats | None = None) -> Cells:
    """The number of rows, or their total weight, in each combination. Missing labels are left out."""
    shape = [len(factor.levels) for factor in factors]
    if math.prod(size + 1 for size in shape) > MOST_CELLS:
        sizes = " by ".join(f"{size:,}" for size in shape)
        raise LimitError(f"A table of {sizes} passes the limit of {MOST_CELLS:,} cells. Try cut().")
    # Missing labels are counted in a first slice of each axis, which spares a pass to find them.
    places, size = np.zeros(len(factors[0].codes), np.intp), 1
    for factor in factors:
        places *= len(factor.levels) + 1
        places += factor.codes
        places += 1
        size *= len(factor.levels) + 1
    padded = np.bincount(places, weights, size).reshape([size + 1 for size in shape])
    axes = (as_index(one.levels).rename(title or None) for one, title in zip(factors, titles, strict=True))
    return Cells(padded[(slice(1, None),) * len(shape)].copy(), tuple(axes))


def as_cells(x: object, name: str) -> Cells:
    """A table, a frame, an array or nested lists of numbers."""
    if x is None:
        raise ArgumentError(f"'{name}' is missing: pass a table or counts.")
    if isinstance(x, Mapping):
        x = pd.Series(x)
    axes: list[pd.Index[int] | pd.Index[str]] = []
    if isinstance(x, pd.Series | pd.DataFrame) or column_names(x) is not None:
        value = as_value(x, name)
        if isinstance(value, Factor):
            raise InputError(f"'{name}' must hold counts, not labels. Count them with table({name}).")
        values = as_floats(value)
        if isinstance(x, pd.DataFrame):
            whole = all(dtype.kind in "iu" for dtype in x.dtypes) and not np.isnan(values).any()
            return Cells.of(pd.DataFrame(values.astype(np.int64) if whole else values, x.index, x.columns))
        if isinstance(x, pd.Series):
            return Cells.of(x if x.to_numpy().dtype.kind in "iu" else pd.Series(values, x.index))
        assert isinstance(value, Matrix)
        axes = [pd.RangeIndex(len(values)), as_index(value.names or ())]
    else:
        values = np.atleast_1d(as_numbers(x, name))
    return Cells(values, tuple(axes or map(pd.RangeIndex, values.shape)))


def counts_in(x: object, name: str, whole: bool = False) -> Cells:
    """As `as_cells`, checked to be counts. They are floats, so that no product overflows.

    They may be the user's own array.
    """
    cells = as_cells(x, name)
    values = np.asarray(cells.values, float)
    if not (values.min(initial=0) >= 0 and values.max(initial=0) < np.inf):
        raise InputError(f"'{name}' must hold counts, but it has a negative, missing or infinite entry.")
    for axis, labels in enumerate(cells.axes):
        if len(labels) > 2 and labels[-1] in ("Sum", "All", "Total"):
            slices = np.moveaxis(values, axis, 0)
            if np.allclose(slices[-1], slices[:-1].sum(axis=0)):
                raise InputError(
                    f"'{name}' holds its own totals, as '{labels[-1]}'. Test it without margins."
                )
    return replace(cells, values=whole_counts(values, name) if whole else values)


def whole_counts(values: Floats, name: str) -> Floats:
    rounded = np.rint(values)
    if (np.abs(values - rounded) > 1e-7 * np.maximum(rounded, 1)).any():
        raise InputError(f"'{name}' must hold whole numbers, since this test works on the counts themselves.")
    return rounded


def crossed_counts(vectors: Mapping[str, object], titles: Sequence[str], whole: bool = False) -> Cells:
    """The table that the first argument is, or else the table of all of them."""
    (name, first), *others = vectors.items()
    if all(other is None for _, other in others):
        return counts_in(first, name, whole)
    values = paired_values(vectors)
    for name, value in values.items():
        if isinstance(value, Matrix) and value.values.shape[1] > 1:
            raise ArgumentError(f"'{name}' is a table. Pass one table alone, or vectors of labels.")
    cells = tabulate([grouping(value, name) for name, value in values.items()], titles)
    return replace(cells, values=cells.values.astype(float))


def without_empty(cells: Cells, name: str) -> Cells:
    """Drops the rows and columns that have no counts, since they say nothing of association."""
    values, axes = cells.values, list(cells.axes)
    for axis, word in enumerate(("rows", "columns")):
        used = np.moveaxis(values, axis, 0).sum(axis=tuple(range(1, values.ndim))) > 0
        if used.sum() < 2:
            raise InputError(
                f"The table of {name} needs at least 2 {word} with counts, and has {used.sum()}."
            )
        if not used.all():
            values, axes[axis] = values.compress(used, axis), axes[axis][used]
    return Cells(values, tuple(axes))
