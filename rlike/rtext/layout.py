"""Vectors and matrices of formatted cells, laid out and wrapped as R prints them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rlike.rtext.numbers import format_numbers
from rlike.rtext.strings import WIDTH, display_width, encode_string, format_strings, pad


def _labels(labels: Iterable[object] | None) -> list[str] | None:
    return None if labels is None else [str(label) for label in labels]


@dataclass(frozen=True, slots=True)
class Vector:
    """Formatted cells, printed as R's vector: under their names, or after `[1]` if there are none."""

    cells: Sequence[str]
    names: Sequence[str] | None = None
    gap: int = 1
    quote: bool = False

    def lines(self) -> list[str]:
        cells = [encode_string(cell, self.quote) for cell in self.cells]
        if not cells:
            return ["numeric(0)" if self.names is None else "named numeric(0)"]
        return list(self._numbered(cells) if self.names is None else self._named(cells, self.names))

    def _numbered(self, cells: list[str]) -> Iterator[str]:
        cells = [" " * self.gap + cell for cell in format_strings(cells)]
        margin = len(f"[{len(cells)}]")
        per_line = max(1, (WIDTH - margin) // display_width(cells[0]))
        for start in range(0, len(cells), per_line):
            yield f"[{start + 1}]".rjust(margin) + "".join(cells[start : start + per_line])

    def _named(self, cells: list[str], names: Sequence[str]) -> Iterator[str]:
        names = [encode_string(name) for name in names]
        width = max(map(display_width, [*cells, *names]))
        per_line = max(1, WIDTH // (width + self.gap))
        for start in range(0, len(cells), per_line):
            for row in (names, cells):
                yield "".join(
                    pad(text, width, True) + " " * self.gap for text in row[start : start + per_line]
                )


@dataclass(frozen=True, slots=True)
class Table:
    """Formatted cells, one sequence per column, printed as R's matrix.

    Missing names print as `[1,]` and `[,1]`. `titles` are the names of R's dimnames: rows, then columns.
    """

    columns: Sequence[Sequence[str]]
    row_names: Sequence[str] | None = None
    column_names: Sequence[str] | None = None
    right: bool = True
    gap: int = 1
    quote: bool = False
    titles: tuple[str, str] | None = None

    def row_labels(self) -> Sequence[str]:
        if self.row_names is not None:
            return self.row_names
        count = len(self.columns[0]) if self.columns else 0
        return [f"[{row + 1},]".rjust(len(f"[{count + 1},]")) for row in range(count)]

    def column_labels(self) -> Sequence[str]:
        if self.column_names is not None:
            return self.column_names
        return [f"[,{column + 1}]" for column in range(len(self.columns))]

    def lines(self) -> list[str]:
        margin = self._margin()
        margin_width = display_width(margin[0])
        above = [" " * margin_width + self.titles[1]] if self.titles else []
        blocks, used = [[margin]], margin_width
        for label, cells in zip(self.column_labels(), self.columns, strict=True):
            texts = [encode_string(label), *(encode_string(cell, self.quote) for cell in cells)]
            column = [" " * self.gap + text for text in format_strings(texts, self.right)]
            width = display_width(column[0])
            if used + width >= WIDTH and len(blocks[-1]) > 1:
                blocks.append([margin])
                used = margin_width
            blocks[-1].append(column)
            used += width
        return [line for block in blocks for line in (*above, *map("".join, zip(*block, strict=True)))]

    def _margin(self) -> list[str]:
        """The corner and the row labels, padded to one width."""
        labels = [encode_string(label) for label in self.row_labels()]
        if not self.titles:
            return format_strings(["", *labels])
        indent = max(2, display_width(self.titles[0]) - max(map(display_width, labels), default=0))
        return format_strings([self.titles[0], *(" " * indent + label for label in labels)])


def numeric_vector(
    values: ArrayLike, names: Iterable[object] | None = None, digits: int = 7, *, gap: int = 1, na: str = "NA"
) -> Vector:
    """R's print of a numeric vector.

    >>> numeric_vector([1.5, 20], ["a", "b"]).lines()
    ['   a    b ', ' 1.5 20.0 ']
    """
    return Vector(format_numbers(values, digits, na=na), _labels(names), gap)


def numeric_table(
    values: ArrayLike,
    row_names: Iterable[object] | None = None,
    column_names: Iterable[object] | None = None,
    digits: int = 7,
    *,
    gap: int = 1,
    na: str = "NA",
    titles: tuple[str, str] | None = None,
) -> Table:
    """R's print of a numeric matrix: each column has its own format."""
    columns = [format_numbers(column, digits, na=na) for column in np.asarray(values).T]
    return Table(columns, _labels(row_names), _labels(column_names), gap=gap, titles=titles)


def format_columns(values: ArrayLike, digits: int = 7, nsmall: int = 0, *, na: str = "NA") -> list[list[str]]:
    """R's format(matrix), as the columns of a `Table`: all cells share one format."""
    by_column = np.asarray(values).T
    cells = format_numbers(by_column, digits, nsmall, na=na)
    height = by_column.shape[1]
    return [cells[column * height : (column + 1) * height] for column in range(len(by_column))]
