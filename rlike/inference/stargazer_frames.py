"""stargazer's tables of a data frame: its summary statistics, or its cells."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from rlike.arrays import Floats
from rlike.errors import InputError
from rlike.expressions.convert import as_value
from rlike.expressions.values import array_of
from rlike.inference.stargazer_layout import Numbers, ruled_text
from rlike.reports.base import Section
from rlike.reports.grid import Alignment, Cell, Grid, Row
from rlike.reports.typeset import Typeset

# A number with its decimals, where None stands for `digits`; or text.
Entry: TypeAlias = tuple[float, int | None] | str

SUMMARIES: dict[str, tuple[str, Callable[[Floats], Any]]] = {
    "n": ("N", len),
    "mean": ("Mean", np.mean),
    "sd": ("St. Dev.", lambda x: np.std(x, ddof=1) if len(x) > 1 else np.nan),
    "min": ("Min", np.min),
    "p25": ("Pctl(25)", lambda x: np.quantile(x, 0.25)),
    "median": ("Median", np.median),
    "p75": ("Pctl(75)", lambda x: np.quantile(x, 0.75)),
    "max": ("Max", np.max),
}


@dataclass(frozen=True, eq=False)
class FrameTable(Typeset):
    """A data frame or its summary, as R's stargazer sets it.

    Its parts are the `rows`, of which the first is the header, and the options `numbers`, `title`, `label`,
    `notes`, `notes_align` and `floating`.
    """

    rows: Sequence[Sequence[Entry]]
    numbers: Numbers
    title: str | None
    label: str | None
    notes: Sequence[str]
    notes_align: Alignment
    floating: bool

    def _digits(self) -> int:
        return self.numbers.digits

    def _grid(self, digits: int, signif_stars: bool) -> Grid:
        numbers = replace(self.numbers, digits=digits)
        header, *rows = (
            Row([Cell(entry if isinstance(entry, str) else numbers(*entry)) for entry in row])
            for row in self.rows
        )
        align: list[Alignment] = ["decimal"] * len(header.cells)
        align[0] = "left" if all(isinstance(row[0], str) for row in self.rows) else "decimal"
        return Grid(
            align, [header], [rows], self.title, self.label, self.notes, self.notes_align, True, self.floating
        )

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        grid = self._grid(digits, signif_stars)
        lines = (line for note in self.notes for line in note.splitlines())
        notes = [Row([Cell(line, span=len(grid.align), align=self.notes_align)]) for line in lines]
        return ruled_text(replace(grid, align=["left", *grid.align[1:]]), "-", notes)


def _is_numeric(column: "pd.Series[Any]") -> bool:
    return not isinstance(column.dtype, pd.CategoricalDtype) and (
        pd.api.types.is_numeric_dtype(column)
        or pd.api.types.infer_dtype(column)
        in ("integer", "floating", "mixed-integer-float", "decimal", "boolean")
    )


def summary_rows(frame: pd.DataFrame, statistics: Sequence[str]) -> list[list[Entry]]:
    """A row for each column of numbers or logicals, over the values that it has."""
    rows: list[list[Entry]] = [["Statistic", *(SUMMARIES[name][0] for name in statistics)]]
    for name, column in frame.items():
        if _is_numeric(column):
            values = _floats(column, str(name))
            values = values[~np.isnan(values)]
            is_whole = bool((values == np.round(values)).all())
            with np.errstate(invalid="ignore"):
                rows.append([str(name), *(_summary(values, statistic, is_whole) for statistic in statistics)])
    if len(rows) == 1:
        raise InputError("No column holds numbers to summarize. To show the cells, pass summary=False.")
    return rows


def _floats(column: "pd.Series[Any]", name: str) -> Floats:
    value = as_value(column, name)
    return np.where(column.isna(), np.nan, np.asarray(array_of(value), dtype=float))


def _summary(values: Floats, statistic: str, is_whole: bool) -> Entry:
    if statistic != "n" and not len(values):
        return ""
    value = float(SUMMARIES[statistic][1](values))
    if statistic == "n":
        return value, 0
    return value, None if statistic in ("mean", "sd") or not is_whole else int(not value.is_integer())


def cell_rows(frame: pd.DataFrame, has_row_names: bool) -> list[list[Entry]]:
    """The frame itself. Rows with pandas' default labels are numbered from 1."""
    is_default = frame.index.equals(pd.RangeIndex(len(frame)))
    labels = map(str, range(1, len(frame) + 1) if is_default else frame.index)
    rows: list[list[Entry]] = [["", *map(str, frame.columns)]]
    rows += [
        [label, *map(_entry, row)] for label, row in zip(labels, frame.astype(object).to_numpy(), strict=True)
    ]
    return rows if has_row_names else [row[1:] for row in rows]


def _entry(value: Any) -> Entry:
    if pd.isna(value) is True:
        return ""
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    if isinstance(value, int | float | np.integer | np.floating):
        return float(value), 0 if float(value).is_integer() else None
    return str(value)
