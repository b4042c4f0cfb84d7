"""Catches the files that would otherwise be read without complaint, but wrongly."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rlike.design.files.cells import Column, Spelling, lookalikes
from rlike.design.files.records import HEAD_ROWS, Cells
from rlike.design.spoiled import why_spoiled
from rlike.errors import InputError, warn

_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)


def _is_number(cell: str, spelling: Spelling) -> bool:
    values = spelling.numbers(np.array([cell], dtype=object))
    return values is not None and not np.isnan(values[0])


def _number_columns(cells: Cells, spelling: Spelling) -> list[int]:
    """The columns that hold numbers in these rows."""
    values = map(spelling.numbers, cells.T)
    return [at for at, found in enumerate(values) if found is not None and not np.isnan(found).all()]


def refuse_wrong_header(
    names: Sequence[str] | None, cells: Cells, lines: list[int], spelling: Spelling
) -> None:
    """Above columns of numbers, a header of numbers is a row of data, and a row of words is a header.

    `names` is None where the user has vouched for them.
    """
    columns = _number_columns(cells[1:HEAD_ROWS], spelling)
    if not columns:
        return
    if names and all(_is_number(names[at], spelling) for at in columns):
        raise InputError(
            "The first line holds numbers, not column names. Pass header=False, "
            "or header=True if these are the names."
        )
    first = cells[0, columns]
    words = [cell for cell in first[~spelling.is_missing(first)] if not re.match(r"\W*(\d|$)", cell)]
    if len(set(words)) > 1 and not _number_columns(cells[:1, columns], spelling):
        raise InputError(
            f"Line {lines[0]} holds words such as '{words[0]}' above columns of numbers. "
            f"If it is the header, pass skip={lines[0] - 1}. "
            f"If it holds units, pass skip={lines[0]}, header=False and col_names."
        )


def refuse_repeated_header(names: list[str], cells: Cells, lines: list[int]) -> None:
    for at in np.flatnonzero(cells[:, 0] == names[0]) if len(names) > 1 else ():
        if cells[at].tolist() == names:
            raise InputError(
                f"Line {lines[at]} repeats the header. Delete it, or pass nrows to stop before it."
            )


def refuse_totals(columns: Sequence[Column], cells: Cells, lines: list[int]) -> None:
    """A spreadsheet's row of totals would be a huge outlier."""
    count = len(cells)
    if count < 3:
        return
    numbers = [column for column in columns if column.dtype.kind in "if"]
    values = np.array(numbers, dtype=float).reshape(-1, count).T
    values[~np.isfinite(values)] = 0
    above, totals = values[:-1, values[-1] != 0], values[-1, values[-1] != 0]
    with np.errstate(over="ignore", invalid="ignore"):
        is_sum = np.abs(above.sum(axis=0) - totals) <= 1e-6 * np.abs(totals)
    is_sum &= np.count_nonzero(above, axis=0) > 1
    labels = [at for at, field in enumerate(cells[-1]) if _TOTAL.fullmatch(field)]
    is_labelled = any(cells[-1, at] not in cells[:-1, at] for at in labels)
    if is_labelled or (is_sum.sum() > 1 and is_sum.all() and count > 4):
        raise InputError(
            f"Line {lines[-1]} looks like a row of totals. Pass nrows={count - 1} to leave it out, "
            f"or nrows={count} to keep it."
        )


def is_true_text(name: str, levels: Cells, spelling: Spelling, sep: str) -> bool:
    """Judges a column that was read as text by its distinct values, and speaks up where they are suspect."""
    other = replace(spelling, dec="," if spelling.dec == "." else ".")
    if other.dec != sep and other.numbers(levels) is not None:
        example = next(level for level in levels if other.dec in level)
        raise InputError(
            f"Column '{name}' holds numbers such as '{example}'. If '{other.dec}' is the decimal mark, pass "
            f"dec='{other.dec}'; if not, pass colClasses={{'{name}': 'character'}} to read them as text."
        )
    if message := why_spoiled(name, [level.replace(spelling.dec, ".") for level in levels]):
        warn(message)
    elif pair := lookalikes(levels):
        warn(f"Column '{name}' has both '{pair[0]}' and '{pair[1]}', which count as different levels.")
    return message is None
