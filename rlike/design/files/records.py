"""Splits text into a header and a grid of cells, and refuses a layout that is not one table."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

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
class Record:
    """A row that is not blank, and the line of the file on which it starts."""

    line: int
    fields: list[str]


def _outside_quotes(text: str, quote: str, pattern: str, replacement: str = "") -> str:
    mark = re.escape(quote)
    quoted = f"{mark}[^{mark}]*{mark}" if quote else "(?!)"
    return re.sub(f"({quoted})|{pattern}", lambda match: match[1] or replacement, text)


def _lines(text: str, dialect: Dialect) -> list[str]:
    # Composing accents keeps a level typed on two systems from becoming two levels.
    text = unicodedata.normalize("NFC", text.removeprefix("\ufeff"))
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = "".join(text.split("\n", dialect.skip)[dialect.skip :]) + "\n"
    if dialect.comment_char:
        text = _outside_quotes(text, dialect.quote, re.escape(dialect.comment_char) + ".*")
    if not dialect.sep:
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


def records(text: str, dialect: Dialect) -> Iterator[Record]:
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
    try:
        for fields in reader:
            if any(fields):
                yield Record(line, fields)
            line = dialect.skip + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"Line {line} has a quote that is not closed at the end of its field, or an overlong field "
            f"({error}). Correct it, or pass quote='' if quotes are ordinary text."
        ) from None


def _filled(record: Record) -> int:
    return len(record.fields) - record.fields.count("")


def refuse_title(rows: list[Record]) -> None:
    """A title or a note fills far fewer cells than the rows of the table below it."""
    head = rows[:HEAD_ROWS]
    widths = Counter(len(row.fields) for row in reversed(head))
    width, most = widths.most_common(1)[0][0], max(map(_filled, head))

    def could_be_header(row: Record) -> bool:
        # The column of row names may have no name.
        named = _filled(row) + (row.fields[0] == "")
        return named >= most or (len(row.fields) >= width and named > most / 2)

    start = next((row for row in head if could_be_header(row)), head[0])
    # A header just above rows with one stray separator each is no title.
    is_overlong = _filled(head[0]) == width - 1 and any(field[-1:].isdigit() for field in start.fields[1:])
    if start is not head[0] and not is_overlong:
        raise InputError(
            f"Line {head[0].line} looks like a title or a note above the table, not like its header. "
            f"Pass skip={start.line - 1} to start at line {start.line}."
        )


def grid(rows: list[Record], width: int, fill: bool) -> Cells:
    """The rows as a matrix of text, without the blank fields past `width`."""
    for position, row in enumerate(rows):
        if len(row.fields) == width:
            continue
        problem = f"Line {row.line} has {len(row.fields)} fields where the table has {width}."
        if any(row.fields[width:]):
            raise InputError(
                f"{problem} Put quotes around any value that holds the separator, or check 'sep'."
            )
        if len(row.fields) < width and not fill:
            raise InputError(
                f"{problem} Correct it, pass fill=True to leave its last cells blank, "
                f"or pass nrows={position} if the data end before it."
            )
        row.fields[:] = (row.fields + [""] * width)[:width]
    return np.array([row.fields for row in rows], dtype=object).reshape(len(rows), width)
