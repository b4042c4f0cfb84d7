"""A table for a paper: its cells, rules, title and notes, in no particular format."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

from rlike.rtext import Table, Vector, display_width
from rlike.rtext.strings import show_controls

Alignment: TypeAlias = Literal["left", "center", "right", "decimal"]

_NUMBER = re.compile(r"([(\[]?-?\d[\d,]*)(\.\d+)?((?:e[-+]\d+)?[)\]]?)")
_ONLY_NUMBERS = re.compile(r"[-+\d\s.,;e()\[\]<]*")
_MINUS = re.compile(r"(?<![\d)])-(?=\d)")


@dataclass(frozen=True, slots=True)
class Cell:
    """Plain `text`, then raised `stars`, then a `tail`. Without `align` it follows its column."""

    text: str = ""
    stars: str = ""
    tail: str = ""
    span: int = 1
    align: Alignment | None = None
    italic: bool = False
    ruled: bool = False
    """Whether a rule runs under it."""

    def __str__(self) -> str:
        return self.text + self.stars + self.tail


class Row(NamedTuple):
    cells: Sequence[Cell]
    spaced: bool = False
    """Whether a little space follows it."""


class Number(NamedTuple):
    """A cell's text cut at its decimal point: "(0.559)" is "(0", ".559" and ")"."""

    whole: str
    fraction: str
    closing: str


class Placed(NamedTuple):
    """A cell in its first column. It has a `number` only if its alignment is "decimal"."""

    column: int
    cell: Cell
    align: Alignment
    number: Number | None


@dataclass(frozen=True)
class Grid:
    """Rules run above and below the `header`, and below each of the `blocks`."""

    align: Sequence[Alignment]
    header: Sequence[Row]
    blocks: Sequence[Sequence[Row]]
    title: str | None = None
    label: str | None = None
    notes: Sequence[str] = ()
    notes_align: Alignment = "left"
    double_rules: bool = False
    floating: bool = False
    """Whether LaTeX sets it in a `table` environment."""

    @staticmethod
    def of(part: Table | Vector) -> "Grid":
        """One of R's printed tables or vectors, unwrapped."""
        align: list[Alignment]
        if isinstance(part, Vector):
            header = list(part.names or [""] * len(part.cells))
            columns, align = [[cell] for cell in part.cells], ["right"] * len(header)
        else:
            header = [part.titles[0] if part.titles else "", *part.column_labels()]
            columns = [list(part.row_labels()), *map(list, part.columns)]
            # The column without a name holds the stars.
            align = ["left", *("right" if part.right and label else "left" for label in header[1:])]
            if part.columns and not any(columns[0]):
                del header[0], columns[0], align[0]
        head, *rows = (
            Row([Cell(text.strip()) for text in row]) for row in (header, *zip(*columns, strict=True))
        )
        return Grid(align, [head] if any(header) else [], [rows])

    def rows(self) -> Iterator[Row]:
        yield from self.header
        for block in self.blocks:
            yield from block

    def placed(self, row: Row, is_header: bool = False) -> Iterator[Placed]:
        """In a decimal column, headings and cells that are not one number are centred."""
        column = 0
        for cell in row.cells:
            align, number = cell.align or self.align[column], None
            if align == "decimal":
                found = None if is_header or cell.span > 1 else _NUMBER.fullmatch(cell.text)
                align, number = ("decimal", Number(*found.groups(""))) if found else ("center", None)
            yield Placed(column, cell, align, number)
            column += cell.span

    def numbers(self) -> list[list[tuple[Number, Cell]]]:
        """For each column, the cells that line up at their decimal points."""
        found: list[list[tuple[Number, Cell]]] = [[] for _ in self.align]
        for block in self.blocks:
            for placed in (placed for row in block for placed in self.placed(row)):
                if placed.number:
                    found[placed.column].append((placed.number, placed.cell))
        return found

    def reaches(self) -> list[tuple[int, int]]:
        """How many characters each column's numbers take before their decimal point, and from it on."""
        return [
            (
                max((len(number.whole) for number, _ in cells), default=0),
                max((len(str(cell)) - len(number.whole) for number, cell in cells), default=0),
            )
            for cells in self.numbers()
        ]

    def widths(self) -> list[int]:
        """The characters that each column needs. A spanning cell widens its columns equally."""
        widths = [before + after for before, after in self.reaches()]
        cells = [placed for row in self.rows() for placed in self.placed(row)]
        for column, cell, _, _ in sorted(cells, key=lambda placed: placed.cell.span > 1):
            lacking = max(0, display_width(str(cell)) - sum(widths[column : column + cell.span]))
            for at in range(column, column + cell.span):
                widths[at] += math.ceil(lacking / cell.span)
        return widths

    def on_single_lines(self) -> "Grid":
        """Without empty blocks, and with newlines and other control characters spelled out."""

        def spelled(rows: Sequence[Row]) -> list[Row]:
            return [row._replace(cells=list(map(_on_one_line, row.cells))) for row in rows]

        return replace(
            self,
            header=spelled(self.header),
            blocks=[spelled(block) for block in self.blocks if block],
            title=self.title and show_controls(" ".join(self.title.splitlines())),
            notes=[show_controls(line) for note in self.notes for line in note.splitlines()],
        )


def _on_one_line(cell: Cell) -> Cell:
    return cell if cell.text.isprintable() else replace(cell, text=show_controls(cell.text))


def with_minus_signs(text: str) -> str:
    """Numbers get the printer's minus in place of a hyphen. Other text is left alone."""
    return _MINUS.sub("\N{MINUS SIGN}", text) if _ONLY_NUMBERS.fullmatch(text) else text
