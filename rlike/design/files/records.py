"""Splits text into a header and a grid of cells, and refuses a layout that is not one table."""

import csv
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from rlike.arrays import Ints
from rlike.errors import InputError

Cells: TypeAlias = NDArray[np.object_]
HEAD_ROWS = 30
SEPARATORS = {";": "semicolons", "\t": "tabs", ",": "commas", "|": "bars", " ": "spaces"}


@dataclass(frozen=True)
class Dialect:
    """The arguments of read_csv that say where the cells are. An empty `sep` is any white space."""

    sep: str
    quote: str
    comment_char: str
    skip: int
    strip_white: bool
    fill: bool


@dataclass(frozen=True)
class Records:
    """The rows that are not blank: their `fields` end to end, their `widths`, and the lines they start on."""

    fields: Cells
    widths: Ints
    lines: list[int]

    def __len__(self) -> int:
        return len(self.widths)

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.widths) - self.widths

    def head(self, count: int) -> list[list[str]]:
        spans = zip(self.starts[:count].tolist(), self.widths[:count].tolist(), strict=True)
        return [self.fields[start : start + width].tolist() for start, width in spans]

    def between(self, start: int, stop: int | None = None) -> "Records":
        widths, first = self.widths[start:stop], self.widths[:start].sum()
        return Records(self.fields[first : first + widths.sum()], widths, self.lines[start:stop])


def _outside_quotes(text: str, quote: str, pattern: str, replacement: str = "") -> str:
    mark = re.escape(quote)
    quoted = f"{mark}[^{mark}]*{mark}" if quote else "(?!)"
    return re.sub(f"({quoted})|{pattern}", lambda match: match[1] or replacement, text)


def _lines(text: str, dialect: Dialect) -> list[str]:
    # Composing accents keeps a level typed on two systems from becoming two levels.
    text = unicodedata.normalize("NFC", text.removeprefix("\ufeff"))
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = "".join(text.split("\n", dialect.skip)[dialect.skip :]) + "\n"
    if dialect.comment_char and dialect.comment_char in text:
        text = _outside_quotes(text, dialect.quote, re.escape(dialect.comment_char) + ".*")
    if not dialect.sep and "\t" in text:
        text = _outside_quotes(text, dialect.quote, r"\t", " ")
    if " " in text and (dialect.sep == "" or (dialect.strip_white and dialect.sep != " ")):
        ends = f"{dialect.sep}\n"
        if text[0] == " " or any(f" {end}" in text or f"{end} " in text for end in ends):
            edge = re.escape(ends)
            text = _outside_quotes(text, dialect.quote, f"(?<![^{edge}]) +|(?<! ) ++(?=[{edge}])")
    return text.split("\n")


def _refuse_other_separator(lines: list[str], dialect: Dialect) -> None:
    head = [re.sub(r'"[^"]*"', "", line) for line in islice(filter(None, lines), HEAD_ROWS)]
    sep = dialect.sep or " "
    if len(head) < 2 or (not dialect.sep and "\t" in head[0]):
        return
    is_one_column = not any(sep in line for line in head)
    for other, name in SEPARATORS.items():
        counts = [len(line.split(other if other != " " else None)) - 1 for line in head]
        usual, times = Counter(counts).most_common(1)[0]
        if other == sep or not usual or (other == " " and not (is_one_column and head[-1][-1:].isdigit())):
            continue
        fits_header = counts[0] == usual and usual >= head[0].count(sep) and times > len(head) / 2
        if fits_header or (other in ";\t" and sep not in head[0] and times > len(head) / 2):
            has_decimal_commas = other != "," and any(re.search(r"\d,\d", line) for line in head)
            advice = f"sep={other.strip(' ')!r}" + (", dec=','" if has_decimal_commas else "")
            raise InputError(f"The fields are separated by {name}. Pass {advice}.")


def records(text: str, dialect: Dialect, most: int | None) -> Records:
    lines = _lines(text, dialect)
    _refuse_other_separator(lines, dialect)
    reader = csv.reader(
        (line + "\n" for line in lines),
        delimiter=dialect.sep or " ",
        quotechar=dialect.quote or None,
        quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
        skipinitialspace=not dialect.sep,
        strict=True,
    )
    line = dialect.skip + 1
    # One flat list, since the garbage collector would walk a list of rows over and over.
    cells: list[str] = []
    widths: list[int] = []
    first_lines = []
    try:
        for fields in reader:
            if any(fields):
                cells += fields
                widths.append(len(fields))
                first_lines.append(line)
                if len(widths) == most:
                    break
            line = dialect.skip + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"Line {line} has a quote that is not closed at the end of its field, or an overlong field "
            f"({error}). Correct it, or pass quote='' if quotes are ordinary text."
        ) from None
    return Records(np.fromiter(cells, object, len(cells)), np.array(widths, np.intp), first_lines)


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def refuse_title(rows: Records) -> None:
    """A title or a note fills far fewer cells than the rows of the table below it."""
    head = rows.head(HEAD_ROWS)
    width, most = Counter(map(len, reversed(head))).most_common(1)[0][0], max(map(_filled, head))

    def could_be_header(row: list[str]) -> bool:
        # The column of row names may have no name.
        named = _filled(row) + (row[0] == "")
        return named >= most or (len(row) >= width and named > most / 2)

    start = next((at for at, row in enumerate(head) if could_be_header(row)), 0)
    # A header just above rows with one stray separator each is no title.
    is_overlong = _filled(head[0]) == width - 1 and any(field[-1:].isdigit() for field in head[start][1:])
    if start and not is_overlong:
        raise InputError(
            f"Line {rows.lines[0]} looks like a title or a note above the table, not like its header. "
            f"Pass skip={rows.lines[start] - 1} to start at line {rows.lines[start]}."
        )


def grid(rows: Records, width: int, fill: bool) -> Cells:
    """The rows as a matrix of text, without the blank fields past `width`."""
    if (rows.widths == width).all():
        return rows.fields.reshape(len(rows), width)
    row_of = np.repeat(np.arange(len(rows)), rows.widths)
    inside = np.arange(len(row_of)) - rows.starts[row_of] < width
    is_wrong = (rows.widths < width) & (not fill)
    is_wrong[row_of[~inside][rows.fields[~inside] != ""]] = True
    if is_wrong.any():
        at = int(is_wrong.argmax())
        advice = "Put quotes around any value that holds the separator, or check 'sep'."
        if rows.widths[at] < width:
            advice = (
                "Correct it, pass fill=True to leave its last cells blank, "
                f"or pass nrows={at} if the data end before it."
            )
        raise InputError(
            f"Line {rows.lines[at]} has {rows.widths[at]} fields where the table has {width}. {advice}"
        )
    cells = np.full((len(rows), width), "", dtype=object)
    cells[np.arange(width) < rows.widths[:, None]] = rows.fields[inside]
    return cells
