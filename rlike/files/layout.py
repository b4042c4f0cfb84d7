"""Recognizes text that is not laid out as the arguments say: another separator, or a title above the table.

A weak sign never refuses a file. It only explains why one could not be read.
"""

import re
from collections import Counter
from itertools import islice

from rlike.errors import InputError, warn
from rlike.files.records import HEAD_ROWS, Dialect, Records

SEPARATORS = {";": "semicolons", "\t": "tabs", ",": "commas", "|": "bars"}
_NUMBER = re.compile(r" *[-+]?\d*[.,]?\d+([eE][-+]?\d+)? *")


def _head(lines: list[str]) -> list[str]:
    return [re.sub(r'"[^"]*"', "q", line) for line in islice(filter(None, lines), HEAD_ROWS)]


def _holds_number(fields: list[str]) -> bool:
    return any(map(_NUMBER.fullmatch, fields))


def _is_surely_separator(other: str, head: list[str], sep: str, count: int) -> bool:
    """Whether `other`, which comes `count` times in most lines, must be the separator."""
    if sep in head[0]:
        # Commas are common within the names and cells of other files, but the reverse is rare.
        return sep == "," and count >= head[0].count(sep) and {line.count(other) for line in head} == {count}
    if head[0].count(other) == count:
        return not all(map(_NUMBER.fullmatch, head))
    # Below a title come names and then numbers, where a column of lists such as a;b has rows all alike.
    names, *rows = (line.split(other) for line in head if line.count(other) == count)
    return len(rows) > 1 and not _holds_number(names) and all(map(_holds_number, rows))


def refuse_other_separator(lines: list[str], dialect: Dialect, has_failed: bool = False) -> None:
    """Refuses a file that has another separator than the one given.

    With `has_failed`, the file is no table as it was read, and any regular separator explains that.
    """
    head, sep = _head(lines), dialect.sep or " "
    if len(head) < 2:
        return
    for other, name in SEPARATORS.items():
        count, times = Counter(line.count(other) for line in head).most_common(1)[0]
        if other == sep or not count or times <= len(head) / 2:
            continue
        fits_header = head[0].count(other) == count >= head[0].count(sep)
        is_likely = fits_header or (other in ";\t" and sep not in head[0])
        if (has_failed and is_likely) or _is_surely_separator(other, head, sep, count):
            has_decimal_commas = other != "," and any(re.search(r"\d,\d", line) for line in head)
            advice = f"sep={other!r}" + (", dec=','" if has_decimal_commas else "")
            raise InputError(f"The fields are separated by {name}. Pass {advice}.") from None


def warn_of_spaces(lines: list[str]) -> None:
    """Warns if spaces may separate a file's one column. Postcodes hold spaces too, so it is no error."""
    names, *rows = (line.split() for line in _head(lines))
    if rows and len(names) > 1 and all(len(row) == len(names) and _holds_number(row[1:]) for row in rows):
        warn("The file was read as one column. If spaces separate its fields, pass sep=''.")


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def refuse_title(rows: Records, has_failed: bool = False) -> None:
    """Refuses a title or note above the table, which fills far fewer cells than the rows below it.

    So may a header with unnamed columns. Unless the file `has_failed` as a table, the line must therefore
    be one cell above several, or stand above a row of names that stands above numbers.
    """
    head = rows.head(HEAD_ROWS)
    width, most = Counter(map(len, reversed(head))).most_common(1)[0][0], max(map(_filled, head))

    def could_be_header(row: list[str]) -> bool:
        # The column of row names may have no name.
        named = _filled(row) + (row[0] == "")
        return named >= most or (len(row) >= width and named > most / 2)

    start = next((at for at, row in enumerate(head) if could_be_header(row)), 0)
    # A header just above rows with one stray separator each is no title.
    is_overlong = _filled(head[0]) == width - 1 and any(field[-1:].isdigit() for field in head[start][1:])
    below = head[start + 1 :]
    is_above_names = below and not _holds_number(head[start]) and all(map(_holds_number, below))
    is_lone_phrase = _filled(head[0]) == 1 and " " in head[0][0] and most > 2
    if start and not is_overlong and (has_failed or is_above_names or is_lone_phrase):
        raise InputError(
            f"Line {rows.lines[0]} looks like a title or a note above the table, not like its header. "
            f"Pass skip={rows.lines[start] - 1} to start at line {rows.lines[start]}."
        ) from None
