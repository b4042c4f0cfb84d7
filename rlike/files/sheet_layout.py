"""Finds the table on a sheet, and refuses a sheet that would be misread, by the checks of a text file."""

import datetime
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlike.arrays import Bools
from rlike.errors import InputError
from rlike.files import layout, misreads
from rlike.files.cells import Column, Spelling
from rlike.files.records import HEAD_ROWS, Cells, Records

# The checks speak of read_csv's lines and arguments.
_REWORDINGS = {
    r"\bLine\b": "Row",
    r"\bline\b": "row",
    "header=False and col_names": "a list as col_names",
    "header=": "col_names=",
    "pass nrows to": "pass n_max to",
}


@dataclass(frozen=True)
class Table:
    """The names as written, with "" for none; the cells, with "" for a blank; and the sheet's row numbers.

    `top` is the number of the row from which `n_max` counts.
    """

    names: list[str]
    cells: Cells
    rows: list[int]
    top: int


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime.date) else str(cell)


def texts(cells: Cells) -> Cells:
    return np.array([cell_text(cell) for cell in cells.flat], object).reshape(cells.shape)


def cleaned(cells: Cells, na: Sequence[str], trim_ws: bool) -> Cells:
    """With the text trimmed and composed, and a blank for each cell that `na` names."""
    numbers = [number for text in na for number in _numbers_in(text)]
    result = cells.copy()
    for column in result.T:
        if str in set(map(type, column)):
            found = {cell: _cleaned_text(cell, na, trim_ws) for cell in set(column) if type(cell) is str}
            if any(old != new for old, new in found.items()):
                column[:] = [found.get(cell, cell) for cell in column]
        if numbers:
            column[[type(cell) is not bool and cell in numbers for cell in column]] = ""
    return result


def _numbers_in(text: str) -> list[float]:
    found = Spelling().numbers(np.array([text], object))
    return [] if found is None else found.tolist()


def _cleaned_text(text: str, na: Sequence[str], trim_ws: bool) -> str:
    text = unicodedata.normalize("NFC", text.strip() if trim_ws else text)
    return "" if text in na else text


def table_in(cells: Cells, first_row: int, has_header: bool, n_max: int | None, is_exact: bool) -> Table:
    """The table in these cells. Unless it `is_exact`, its empty rows and columns are dropped."""
    filled: Bools = cells != ""
    used = np.arange(len(cells)) if is_exact else np.flatnonzero(filled.any(axis=1))
    top = int(used[0]) + has_header if len(used) else 0
    if n_max is not None:
        used = used[used < top + n_max]
    kept = cells[used] if is_exact else cells[np.ix_(used, filled[used].any(axis=0))]
    names = texts(kept[0]).tolist() if has_header and len(kept) else [""] * kept.shape[1]
    return Table(names, kept[int(has_header) :], (used + first_row).tolist()[has_header:], top + first_row)


@contextmanager
def _in_terms_of_a_sheet(table: Table) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        message = str(error)
        for old, new in _REWORDINGS.items():
            message = re.sub(old, new, message)
        # n_max counts the empty rows too.
        message = re.sub(r"nrows=(\d+)", lambda rows: _stop_after(table, int(rows[1])), message)
        raise InputError(message) from None


def _stop_after(table: Table, count: int) -> str:
    return f"n_max={table.rows[count - 1] - table.top + 1}"


def refuse_wrong_header(table: Table) -> None:
    """Refuses a first row that is a title or data, and a second that holds units or the true names."""
    if not table.rows:
        return
    head, names = texts(table.cells[:HEAD_ROWS]), np.array(table.names, object)
    rows = [table.top - 1, *table.rows[: len(head)]]
    with _in_terms_of_a_sheet(table):
        # A row of a sheet has no length of its own, so a title shows only in the cells that it fills.
        lines = Records(np.append(names, head), np.full(len(rows), len(names)), rows)
        layout.refuse_title(lines, has_failed=np.count_nonzero(names) == 1 and bool(names[0]))
        misreads.refuse_missing_header(table.names, head, Spelling())
        misreads.refuse_second_header(head, table.rows, Spelling())


def refuse_other_rows(table: Table, columns: Sequence[Column], checks_end: bool) -> None:
    """Refuses a second header and, if it `checks_end`, notes or totals below the data."""
    if not table.cells.size:
        return
    with _in_terms_of_a_sheet(table):
        if table.names[0] and table.names[0] in table.cells[:, 0]:
            misreads.refuse_repeated_header(table.names, texts(table.cells), table.rows, Spelling())
        if checks_end:
            _refuse_notes(table)
            labelled = np.vstack([table.cells[:-1], texts(table.cells[-1:])])
            misreads.refuse_totals(columns, labelled, table.rows)


def _refuse_notes(table: Table) -> None:
    """Rows of one phrase are notes if a gap sets them off, or if they stand below numbers or dates."""
    cells, end = table.cells, len(table.cells)
    while end and isinstance(cells[end - 1, 0], str) and (cells[end - 1, 1:] == "").all():
        end -= 1
    if cells.shape[1] == 1 or end in (0, len(cells)) or (cells[end:, 0] == "").all():
        return
    above = texts(cells[:end, 0])
    is_apart = table.rows[end] > table.rows[end - 1] + 1
    is_below_values = Spelling().guessed(above) is not None or Spelling().dates(above) is not None
    is_sentence = any(":" in note for note in cells[end:, 0]) and not any(":" in text for text in above)
    if is_apart or is_sentence or (is_below_values and Spelling().guessed(cells[end:, 0]) is None):
        raise InputError(
            f"Row {table.rows[end]} looks like a note below the table: '{cells[end, 0]}'. "
            f"Pass nrows={end} to leave it out, or nrows={len(cells)} to keep it."
        )
