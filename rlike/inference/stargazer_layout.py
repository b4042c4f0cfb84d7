"""stargazer's layout: its numbers, its ruled text, and its arrangement of the regression table."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import NamedTuple

from rlike.inference.regression_table import (
    PARAMETER,
    Estimate,
    ModelColumn,
    Stars,
    TermRow,
    headed,
    stars_for,
)
from rlike.reports.base import Section
from rlike.reports.grid import Alignment, Cell, Grid, Row
from rlike.reports.typeset import Typeset
from rlike.rtext import display_width, format_number
from rlike.rtext.strings import show_controls

# stargazer takes a number below this for zero.
_ZERO = 1.5e-8
_REPORTED = re.compile(r"[cstp]\*?")
_TYPESET_LABELS = {
    "R2": "R²",
    "Adjusted R2": "Adjusted R²",
    "Within R2": "Within R²",
    "Pseudo R2": "Pseudo R²",
}


@dataclass(frozen=True)
class Numbers:
    """stargazer's number format. A number that would round to zero gets up to `extra` more decimals."""

    digits: int
    extra: int = 2
    separator: str = ","

    def __call__(self, x: float, digits: int | None = None) -> str:
        if not math.isfinite(x):
            return "" if math.isnan(x) else format_number(x)
        places = least = self.digits if digits is None else digits
        while least and abs(x) > _ZERO and not round(x, places) and places < least + self.extra:
            places += 1
        return f"{x + 0.0:,.{places}f}".replace(",", self.separator)


def _widen(widths: list[int], first: int, span: int, needed: int) -> None:
    """In each round, the columns that are no wider than any before them gain a character."""
    columns = slice(first, first + span)
    while (lacking := needed - sum(widths[columns])) > 0:
        narrowest = itertools.accumulate(widths[columns], min)
        gaining = [at for at, least in enumerate(narrowest, first) if widths[at] == least]
        for at in gaining[:lacking]:
            widths[at] += 1 if span > 1 else lacking


def ruled_text(grid: Grid, last_rule: str, notes: Sequence[Row]) -> Iterator[str]:
    """The text of a table, with `notes` as rows below its last rule."""
    # R closes a regression table that has no statistics with two rules.
    closings = 1 + (last_rule == "=" and not grid.blocks[-1])
    grid = replace(grid, blocks=[*grid.blocks, notes]).on_single_lines()
    blocks, notes = (grid.blocks[:-1], grid.blocks[-1]) if notes else (grid.blocks, [])
    widths = [0] * len(grid.align)
    cells = [placed for row in grid.rows() for placed in grid.placed(row)]
    for column, cell, _, _ in sorted(cells, key=lambda placed: placed.cell.span > 1):
        _widen(widths, column, cell.span, display_width(str(cell)))
    total = sum(widths) + len(widths) - 1

    def lines(rows: Sequence[Row]) -> Iterator[str]:
        for row in rows:
            texts, rules = [], []
            for column, cell, align, _ in grid.placed(row):
                width = sum(widths[column : column + cell.span]) + cell.span - 1
                room = width - display_width(str(cell))
                before = {"left": 0, "right": room}.get(align, room // 2)
                texts.append(" " * before + str(cell) + " " * (room - before))
                rules.append(("-" if cell.ruled else " ") * width)
            yield " ".join(texts)
            if any(cell.ruled for cell in row.cells):
                yield " ".join(rules)
            if row.spaced:
                yield " " * total

    yield from ("", *([grid.title] if grid.title else []), "=" * total, *lines(grid.header))
    for block in blocks:
        yield from ("-" * total, *lines(block))
    yield from (*[last_rule * total] * closings, *lines(notes))


class Heading(NamedTuple):
    """A row of the header: each text, with the number of models under it."""

    cells: Sequence[tuple[str, int]]
    italic: bool = False
    ruled: bool = False


@dataclass(frozen=True, eq=False)
class Stargazer(Typeset):
    """Models side by side, as R's stargazer sets them. In `format` and the exports, `digits` counts decimals.

    Its parts are the `models`, the `headings`, the rows of `terms`, the `added` rows, the `statistics` with
    their labels, and the options `numbers`, `report`, `intervals`, `single_row`, `no_space`, `stars`,
    `title`, `label`, `notes`, `notes_label`, `notes_align`, `has_legend` and `floating`.
    """

    models: Sequence[ModelColumn]
    headings: Sequence[Heading]
    terms: Sequence[TermRow]
    added: Sequence[Sequence[Sequence[object]]]
    """In blocks, of which the last shares its rules with the statistics."""
    statistics: Sequence[tuple[str, Sequence[float | None]]]
    numbers: Numbers
    report: str
    intervals: Sequence[bool]
    single_row: bool
    no_space: bool
    stars: Stars
    title: str | None
    label: str | None
    notes: Sequence[str]
    notes_label: str
    notes_align: Alignment
    has_legend: bool
    floating: bool

    def _digits(self) -> int:
        return self.numbers.digits

    def _grid(self, digits: int, signif_stars: bool, as_text: bool = False) -> Grid:
        numbers, stars = replace(self.numbers, digits=digits), self.stars if signif_stars else ()
        header = [
            Row([Cell(), *(Cell(text, span=span, italic=italic, ruled=ruled) for text, span in cells)])
            for cells, italic, ruled in self.headings
        ]
        *blocks, last = (
            [Row([Cell(format_number(x) if isinstance(x, float) else str(x)) for x in row]) for row in block]
            for block in self.added
        )
        foot = [
            row
            for label, values in self.statistics
            for row in _statistic(label, values, numbers, stars, as_text)
        ]
        legend = "; ".join(f"{mark}p<{limit:g}" for mark, limit in stars)
        notes = [legend, *self.notes] if legend and self.has_legend else list(self.notes)
        if notes and not as_text:
            notes[0] = f"{self.notes_label} {notes[0]}".strip()
        return Grid(
            ["left", *["decimal"] * len(self.models)],  # type: ignore[list-item]
            header,
            [list(self._body(numbers, stars, as_text)), *blocks, last + foot],
            self.title,
            self.label,
            notes,
            self.notes_align,
            double_rules=True,
            floating=self.floating,
        )

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        grid = self._grid(digits, signif_stars, as_text=True)
        lines = [line for note in grid.notes for line in note.splitlines()]
        labels = itertools.chain([self.notes_label], itertools.repeat(""))
        notes = [
            Row([Cell(label), Cell(show_controls(line), span=len(self.models), align=self.notes_align)])
            for line, label in zip(lines, labels, strict=False)
        ]
        return ruled_text(grid, "=", notes)

    def _body(self, numbers: Numbers, stars: Stars, as_text: bool) -> Iterator[Row]:
        letters = [(found[0], "*" in found) for found in _REPORTED.findall(self.report)]
        for heading, row in headed(self.terms):
            if heading is not None:
                yield Row([Cell(heading, italic=True), *[Cell()] * len(self.models)])
            lines = [
                [
                    _reported(
                        found,
                        "i" if letter == "s" and as_interval else letter,
                        numbers,
                        stars if starred else (),
                    )
                    for found, as_interval in zip(row.estimates, self.intervals, strict=True)
                ]
                for letter, starred in letters
                if letter == "c" or row.first.kind != PARAMETER
            ]
            if self.single_row and len(lines) > 1:
                lines[:2] = [[replace(a, tail=f" {b}".rstrip()) for a, b in zip(*lines[:2], strict=True)]]
            for at, cells in enumerate(lines):
                label = "" if at or "v" not in self.report else row.label if as_text else row.plain_label
                yield Row([Cell(label), *cells], spaced=at == len(lines) - 1 and not self.no_space)


def _reported(found: Estimate | None, letter: str, numbers: Numbers, stars: Stars) -> Cell:
    if found is None or math.isnan(found.value):
        return Cell()
    if letter == "c":
        text = numbers(found.value)
    elif math.isnan(found.error):
        text = ""
    elif letter == "s":
        text = f"({numbers(found.error)})"
    elif letter == "i":
        text = f"({numbers(found.low)}, {numbers(found.high)})"
    elif letter == "t":
        text = f"t = {numbers(found.statistic)}"
    else:
        text = f"p = {numbers(_rounded_up(found.p_value, numbers))}"
    return Cell(text, stars_for(found.p_value, stars))


def _rounded_up(p_value: float, numbers: Numbers) -> float:
    """stargazer rounds a p-value up, unless it is below one in a million."""
    if not p_value > 1e-6:
        return p_value
    scale = 10.0 ** len(numbers(p_value).partition(".")[2])
    return math.ceil(p_value * scale) / scale


def _statistic(
    label: str, values: Sequence[float | None], numbers: Numbers, stars: Stars, as_text: bool
) -> Iterator[Row]:
    """Degrees of freedom that all the models share go into the label. In print the others get a row."""
    dfs = [
        "; ".join(format_number(df, 7) if df % 1 else f"{df:.0f}" for df in getattr(value, "df", ()))
        for value in values
    ]
    dfs = [df and f"(df = {df})" for df in dfs]
    label = label if as_text else _TYPESET_LABELS.get(label, label)
    if len(values) > 1 and len(set(dfs)) == 1:
        label, dfs = f"{label} {dfs[0]}".strip(), [""] * len(dfs)
    cells = [
        Cell()
        if value is None
        else Cell(
            numbers(value, 0 if isinstance(value, Integral) else None),
            stars_for(getattr(value, "p_value", math.nan), stars),
            f" {df}".rstrip() if as_text else "",
        )
        for value, df in zip(values, dfs, strict=True)
    ]
    yield Row([Cell(label), *cells])
    if any(dfs) and not as_text:
        yield Row([Cell(), *map(Cell, dfs)])
