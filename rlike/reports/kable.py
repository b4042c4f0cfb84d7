"""kable(): any data frame as a table for a paper."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rlike.arguments import as_strings, match_option, public, refuse_argument, whole_number
from rlike.design.sources import as_source
from rlike.errors import InputError
from rlike.reports.base import Section
from rlike.reports.file_names import FileName
from rlike.reports.grid import Alignment, Cell, Grid, Row
from rlike.reports.typeset import Typeset, checked_label
from rlike.rtext import display_width, format_numbers, frame_table, round_to

# Numbers, or else text.
_Column: TypeAlias = NDArray[Any] | Sequence[str]

_ALIGNMENTS: dict[str, Alignment] = {"l": "left", "c": "center", "r": "right"}
_FORMATS = {"pipe": "text", "markdown": "text", "latex": "latex", "html": "html"}
# Only what Markdown would act on, so that ordinary names print as they do in R.
_MARKUP = re.compile(
    r"[\\`$]|\[(?=.*\][(\[])|<(?=[A-Za-z/!?])|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|(?<! )[*~]|[*~](?! )"
)


@dataclass(frozen=True, eq=False)
class Kable(Typeset):
    """A frame that prints as knitr's Markdown. In `format` and the exports, `digits` counts decimals.

    Its parts are the `columns`, with any row names first, the `headings`, and the options `align`, `digits`,
    `big_mark`, `scientific`, `caption`, `label` and `notes`.
    """

    columns: Sequence[_Column]
    headings: Sequence[str]
    align: Sequence[Alignment]
    digits: Sequence[int]
    big_mark: str
    scientific: bool | None
    caption: str | None
    label: str | None
    notes: Sequence[str]

    def _digits(self) -> int:
        # It stands for each column's own.
        return -1

    def _grid(self, digits: int, signif_stars: bool) -> Grid:
        places = self.digits if digits < 0 else [digits] * len(self.digits)
        columns = list(map(self._cells, self.columns, places))
        rows = [Row(list(map(Cell, row))) for row in zip(*columns, strict=True)]
        header = [Row(list(map(Cell, self.headings)))]
        is_float = bool(self.caption or self.label)
        return Grid(self.align, header, [rows], self.caption, self.label, self.notes, floating=is_float)

    def _cells(self, column: _Column, places: int) -> Sequence[str]:
        if not isinstance(column, np.ndarray):
            return column
        if column.dtype.kind == "f":
            cells = [
                cell.strip() for cell in format_numbers(round_to(column, places), scientific=self.scientific)
            ]
        else:
            cells = ["NA" if value is pd.NA else str(value) for value in column.tolist()]
        return (
            [re.sub(r"(?<![\d.])\d{4,}", self._grouped, cell) for cell in cells] if self.big_mark else cells
        )

    def _grouped(self, digits: re.Match[str]) -> str:
        return f"{int(digits[0]):,}".replace(",", self.big_mark)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        grid = self._grid(digits, signif_stars).on_single_lines()
        texts = [[_escaped(cell.text) for cell in row.cells] for row in grid.rows()]
        columns = [
            _piped(column, align) for column, align in zip(zip(*texts, strict=True), self.align, strict=True)
        ]
        yield from ("", "")
        if grid.title:
            yield from (f"Table: {_escaped(grid.title)}", "")
        yield from (f"|{'|'.join(row)}|" for row in zip(*columns, strict=True))
        for note in grid.notes:
            yield from ("", _escaped(note))


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text).replace("|", "&#124;")


def _piped(texts: Sequence[str], align: Alignment) -> list[str]:
    """A column of a pipe table, with the rule under its heading."""
    width = max(2, *(display_width(text) + 1 + (align == "center") for text in texts))
    rule = ":" * (align != "right") + "-" * (width - 1 - (align == "center")) + ":" * (align != "left")
    cells = []
    for text in texts:
        room = width - display_width(text)
        before = {"left": 0, "right": room}.get(align, room // 2)
        cells.append(" " * before + text + " " * (room - before))
    return [cells[0], rule, *cells[1:]]


@public
def kable(
    x: Any,
    format: str = "pipe",
    digits: int | Sequence[int] = 7,
    row_names: bool | None = None,
    col_names: Sequence[str] | None = None,
    align: str | Sequence[str] | None = None,
    caption: str | None = None,
    label: str | None = None,
    format_args: Mapping[str, Any] | None = None,
    *,
    notes: str | Sequence[str] = (),
    output: FileName | None = None,
) -> Kable:
    """Makes a table for a paper of any data frame, such as those of `confint` and `tidy`.

    Parameters
    ----------
    x
        A data frame of any library, a Series or a matrix.
    format
        What the table prints as: "pipe" or "markdown", "latex" or "html". A notebook shows a real table.
    digits
        The most decimals, for all the columns or as a list for each.
    row_names
        Whether to show the index. By default it shows unless it just numbers the rows.
    col_names
        The headings, with or without one for the row names.
    align
        "l", "c" or "r", for all the columns or for each, as in "lrr". By default numbers go right.
    caption, notes
        Text above and below the table.
    label
        The key for LaTeX's cross-references, and the table's id in HTML.
    format_args
        A dict with `big_mark`, the mark between thousands, or `scientific`, which is True or False.
    output
        A .docx, .tex, .html, .md or .txt file to write.

    Returns
    -------
    A report, which a notebook shows as a table.

    >>> from rlike import confint, data, kable, lm
    >>> kable(confint(lm("dist ~ speed", data("cars"))), digits=2)  # doctest: +NORMALIZE_WHITESPACE
    |            |  2.5 %| 97.5 %|
    |:-----------|------:|------:|
    |(Intercept) | -31.17|  -3.99|
    |speed       |   3.10|   4.77|
    """
    frame = _frame(x)
    index, count = frame.index, frame.shape[1]
    if not count:
        raise InputError("'x' has no columns.")
    columns, labels = [_column(column) for _, column in frame.items()], []
    is_numbered = index.dtype.kind == "i" and not index.name and _counts_rows(index.to_numpy())
    if not is_numbered if row_names is None else row_names:
        levels = (
            [pd.RangeIndex(1, len(index) + 1)]
            if is_numbered
            else map(index.get_level_values, range(index.nlevels))
        )
        labels = [list(map(str, level.tolist())) for level in levels]
    headings = ["" if name is None else str(name) for name in index.names][: len(labels)]
    headings += [
        " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in frame.columns
    ]
    if col_names is not None:
        given = as_strings(col_names)
        if len(given) not in (count, len(headings)):
            raise InputError(
                f"'col_names' must have {count} headings, one for each column, not {len(given)}."
            )
        headings[-len(given) :] = given
    letters = (
        ["r" if isinstance(column, np.ndarray) else "l" for column in columns]
        if align is None
        else list(align)
    )
    sides = [_ALIGNMENTS[match_option(letter, "align", list(_ALIGNMENTS))] for letter in letters]
    places = [whole_number(each, "digits", 0) for each in np.atleast_1d(np.asarray(digits, dtype=object))]
    options = {name.replace(".", "_"): value for name, value in (format_args or {}).items()}
    for name in options.keys() - {"big_mark", "scientific"}:
        refuse_argument("format_args", name, ("big_mark", "scientific"))
    return Kable(
        [*labels, *columns],
        headings,
        [_ALIGNMENTS["l"]] * len(labels) + _for_each(sides, count, "align"),
        [0] * len(labels) + _for_each(places, count, "digits"),
        str(options.get("big_mark", "")),
        options.get("scientific"),
        None if caption is None else str(caption),
        checked_label(label),
        as_strings(notes),
        _prints_as=_FORMATS[match_option(format, "format", list(_FORMATS))],
    )._written(output, "output")


def _counts_rows(labels: NDArray[Any]) -> bool:
    """Whether they run up from 0, and start again there as they do after `pd.concat`."""
    return bool(((labels == 0) | (np.diff(labels, prepend=-1) == 1)).all())


def _frame(x: object) -> pd.DataFrame:
    if isinstance(x, pd.DataFrame):
        return x
    if isinstance(x, pd.Series):
        return pd.Series(x).to_frame("x" if x.name is None else x.name)
    if isinstance(x, np.ndarray):
        return pd.DataFrame(x).rename(columns=lambda _: "")
    return as_source(x, "x").to_pandas().reset_index(drop=True)


def _column(column: "pd.Series[Any]") -> _Column:
    column = column.infer_objects() if column.dtype == object else column
    if column.dtype.kind == "f":
        return column.to_numpy(float, copy=True, na_value=np.nan)
    if column.dtype.kind in "iu":
        return column.to_numpy(object, copy=True)
    texts = frame_table(column.to_frame()).columns[0]
    return ["NA" if is_missing else text for text, is_missing in zip(texts, column.isna(), strict=True)]


def _for_each(values: list[Any], count: int, argument: str) -> list[Any]:
    if len(values) not in (1, count):
        raise InputError(
            f"'{argument}' must be one value, or one for each of the {count} columns, not {len(values)}."
        )
    return values * (count // len(values))
