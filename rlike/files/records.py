"""Splits text into rows of fields, and those into a grid of cells."""

import csv
import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from rlike.arrays import Ints
from rlike.errors import InputError

Cells: TypeAlias = NDArray[np.object_]
HEAD_ROWS = 30


@dataclass(frozen=True)
class Dialect:
    """The arguments of read_csv that say where the cells are. An empty `sep` is any white space.

    Each character of `quote` can enclose a field.
    """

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


def _field_start(dialect: Dialect) -> str:
    """The pattern of the place where a quote opens a field. Elsewhere it is text, as in `5" nail`."""
    if dialect.sep in ("", " "):
        return r"(?<![^ \t\n])"
    return f"(?<![^{re.escape(dialect.sep)}\n])" + (" *+" if dialect.strip_white else "")


def _outside_quotes(text: str, dialect: Dialect, pattern: str, replacement: str = "") -> str:
    mark = re.escape(dialect.quote[:1])
    if not mark or dialect.quote[0] not in text:
        return re.sub(pattern, replacement, text)
    quoted = f"{_field_start(dialect)}((?:{mark}[^{mark}]*+{mark})++)"
    return re.sub(f"{quoted}|{pattern}", lambda match: match[1] or replacement, text)


def _in_standard_quotes(text: str, dialect: Dialect) -> str:
    """Rewrites each quoted field as the csv module reads it: in the first quote, which is doubled inside.

    As in R, a backslash escapes a quote where white space separates the fields.
    """
    first, has_escapes = dialect.quote[:1], not dialect.sep and "\\" in text
    if not first or not (has_escapes or any(quote in text for quote in dialect.quote[1:])):
        return text
    forms = []
    for quote in dialect.quote:
        mark = re.escape(quote)
        # An apostrophe that starts a word must not swallow the lines below it.
        stops = mark if quote == first else mark + "\n"
        if has_escapes:
            forms.append(rf"{mark}(?:[^{stops}\\]++|\\.|{mark}{mark})*+{mark}")
        forms.append(f"(?:{mark}[^{stops}]*+{mark})++")
    comment = re.escape(dialect.comment_char)
    end = f" *[{re.escape(dialect.sep)}\n{comment}]" if dialect.sep.strip(" ") else rf"[\s{comment}]"

    def rewritten(match: re.Match[str]) -> str:
        if not match[1]:
            return ""
        quote, inside = match[1][0], match[1][1:-1]
        escapes = "\\" + quote if has_escapes else quote * 2
        inside = re.sub(f"{re.escape(escapes)}|{re.escape(quote * 2)}", lambda _: quote, inside)
        return first + inside.replace(first, first * 2) + first

    field = f"{_field_start(dialect)}({'|'.join(forms)})(?={end})"
    return re.sub(f"{field}|{comment}.*" if comment else field, rewritten, text)


def text_lines(text: str, dialect: Dialect) -> list[str]:
    """The lines after `skip`, without comments or the spaces around fields."""
    # Composing accents keeps a level typed on two systems from becoming two levels.
    text = unicodedata.normalize("NFC", text.removeprefix("\ufeff"))
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = "".join(text.split("\n", dialect.skip)[dialect.skip :]) + "\n"
    text = _in_standard_quotes(text, dialect)
    if dialect.comment_char and dialect.comment_char in text:
        text = _outside_quotes(text, dialect, re.escape(dialect.comment_char) + ".*")
    if not dialect.sep and "\t" in text:
        text = _outside_quotes(text, dialect, r"\t", " ")
    if " " in text and (dialect.sep == "" or (dialect.strip_white and dialect.sep != " ")):
        ends = f"{dialect.sep}\n"
        if text[0] == " " or any(f" {end}" in text or f"{end} " in text for end in ends):
            edge = re.escape(ends)
            text = _outside_quotes(text, dialect, f"(?<![^{edge}]) +|(?<! ) ++(?=[{edge}])")
    return text.split("\n")


def records(lines: list[str], dialect: Dialect, most: int | None) -> Records:
    reader = csv.reader(
        (line + "\n" for line in lines),
        delimiter=dialect.sep or " ",
        quotechar=dialect.quote[:1] or None,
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
