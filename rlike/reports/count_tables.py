"""R's tables: a Series or a DataFrame that prints as one, and the array behind it."""

import functools
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from rlike.arrays import as_index, frame_of
from rlike.reports.base import Report, Section
from rlike.rtext import Table, Vector, as_nan, format_number, format_numbers, format_pval, frame_table

# R's max.print.
_MOST_PRINTED = 99_999


@dataclass(frozen=True)
class Cells:
    """An array with labels along each axis. An axis's name is that of its variable, or None."""

    values: NDArray[Any]
    axes: "tuple[pd.Index[Any], ...]"

    @classmethod
    def of(cls, table: "pd.Series[Any] | pd.DataFrame") -> "Cells":
        """Each level of a MultiIndex is an axis, and a combination that is not listed counts 0."""
        values = table.to_numpy()
        if all(axis.nlevels == 1 for axis in table.axes):
            return cls(values, tuple(table.axes))
        axes, places = [], []
        for side, index in enumerate(table.axes):
            for level in range(index.nlevels):
                codes, labels = index.get_level_values(level).factorize(use_na_sentinel=False)
                axes.append(pd.Index(labels, name=index.names[level]))
                places.append(codes[:, None] if side < values.ndim - 1 else codes)
        filled = np.zeros([len(axis) for axis in axes], values.dtype)
        np.add.at(filled, tuple(places), values)
        return cls(filled, tuple(axes))

    def titles(self) -> list[str]:
        return ["" if axis.name is None else str(axis.name) for axis in self.axes]

    def labelled(self) -> "CountTable":
        """A DataFrame for two axes, and otherwise a Series with a level of its index for each."""
        if len(self.axes) == 2:
            return TableFrame(self.values, self.axes[0], self.axes[1], copy=False)
        index = self.axes[0] if len(self.axes) == 1 else pd.MultiIndex.from_product(self.axes)
        return TableSeries(self.values.ravel(), index, copy=False)

    def sections(self, digits: int) -> Iterator[Section]:
        if not self.values.size:
            yield f"< table of extent {' x '.join(map(str, self.values.shape))} >"
            return
        is_float = self.values.dtype.kind == "f"
        texts: Any = np.array(
            format_numbers(as_nan(self.values) if is_float else self.values, digits), object
        )
        texts = np.where(np.isnan(self.values), "", texts.reshape(self.values.shape))
        labels, titles = [[str(label) for label in axis] for axis in self.axes], self.titles()
        if texts.ndim == 1:
            yield from (titles[0], Vector(texts.tolist(), labels[0]))
            return
        for backwards in itertools.product(*map(range, texts.shape[:1:-1])):
            layer = backwards[::-1]
            if layer:
                named = (f"{titles[axis]} = {labels[axis][at]}" for axis, at in enumerate(layer, 2))
                yield from (", , " + ", ".join(named), "")
            columns = texts[(slice(None), slice(None), *layer)].T.tolist()
            yield Table(columns, labels[0], labels[1], titles=(titles[0], titles[1]))
            if layer:
                yield ""


@dataclass(frozen=True, eq=False)
class TableSummary(Report):
    """A table's `n_cases` and `n_vars`, and for several variables Pearson's test that all are independent.

    That has the parts `statistic`, `parameter`, `p_value` and `approx_ok`.
    """

    n_cases: float
    n_vars: int
    statistic: float | None = None
    parameter: int | None = None
    p_value: float | None = None
    approx_ok: bool | None = None
    _default_digits: ClassVar[int] = 4

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"Number of cases in table: {format_number(self.n_cases)} "
        yield f"Number of factors: {self.n_vars} "
        if self.statistic is not None and self.p_value is not None:
            yield "Test for independence of all factors:"
            places = max(0, round(digits - math.log10(self.statistic or 1)))
            statistic = format_number(round(self.statistic, places))
            p_value = format_pval(self.p_value, digits, 0)
            yield f"\tChisq = {statistic}, df = {self.parameter}, p-value = {p_value}"
            if not self.approx_ok:
                yield "\tChi-squared approximation may be incorrect"


class _AsTable(Report):
    def summary(self: Any) -> TableSummary:
        """The number of cases, and the test that the variables are independent. Empty levels are left out."""
        counts = Cells.of(self).values
        total, axes = counts.sum().item(), range(counts.ndim)
        if counts.ndim == 1 or not total > 0:
            return TableSummary(total, counts.ndim)
        shares = [counts.sum(axis=tuple(set(axes) - {axis})) / total for axis in axes]
        counts, shares = counts[np.ix_(*(one > 0 for one in shares))], [one[one > 0] for one in shares]
        expected = total * functools.reduce(np.multiply.outer, shares)
        statistic = float(np.sum((counts - expected) ** 2 / expected))
        df = counts.size - 1 - sum(size - 1 for size in counts.shape)
        p_value = float(special.chdtrc(df, statistic))
        return TableSummary(total, counts.ndim, statistic, df, p_value, bool(expected.min() >= 5))

    def tidy(self: Any) -> pd.DataFrame:
        """A row for each cell, with its count in `n`. The first variable varies fastest."""
        cells = Cells.of(self)
        places = np.unravel_index(np.arange(cells.values.size), cells.values.shape, order="F")
        columns = [pd.Categorical.from_codes(at, axis) for at, axis in zip(places, cells.axes, strict=True)]
        names = [title or f"Var{at}" for at, title in enumerate(cells.titles(), 1)]
        counts = cells.values.flatten(order="F")
        return frame_of([*columns, counts], pd.RangeIndex(len(counts)), as_index([*names, "n"]))

    def _sections(self: Any, digits: int, signif_stars: bool) -> Iterator[Section]:
        # pandas' methods keep the class, whatever they make of the table.
        plain = pd.DataFrame(self) if self.ndim == 2 else pd.Series(self)
        if self.size > _MOST_PRINTED:
            yield repr(plain)
        elif self.to_numpy().dtype.kind in "fiub" and (self.index.nlevels == 1 or _is_grid(self.index)):
            yield from Cells.of(self).sections(digits)
        else:
            yield frame_table(pd.DataFrame(plain), digits)


def _is_grid(index: "pd.MultiIndex") -> bool:
    sizes = (index.get_level_values(level).nunique() for level in range(index.nlevels))
    return index.is_unique and len(index) == math.prod(sizes)


class TableSeries(_AsTable, pd.Series):  # type: ignore[misc]  # The exports replace those of pandas.
    """A table of one variable, or of three or more. It still prints as R's after arithmetic or rounding."""

    @property
    def _constructor(self) -> "type[TableSeries]":
        return TableSeries


class TableFrame(_AsTable, pd.DataFrame):  # type: ignore[misc]
    """A table of two variables. It still prints as R's after arithmetic, rounding or transposing."""

    @property
    def _constructor(self) -> "type[TableFrame]":
        return TableFrame


CountTable: TypeAlias = TableSeries | TableFrame
