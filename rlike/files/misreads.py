"""Catches the files that would otherwise be read without complaint, but wrongly.

A refusal needs evidence that an ordinary file does not give by chance, and names the argument that lifts it.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rlike.arrays import Floats
from rlike.design.spoiled import is_missing_mark, why_spoiled
from rlike.errors import InputError, warn
from rlike.files.cells import Column, Spelling, warn_of_lookalikes
from rlike.files.records import HEAD_ROWS, Cells

_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)
_NUMBER_START = re.compile(r"\W*\d")
_THOUSANDS = re.compile(r"[-+]?\d{1,3}([.,]\d{3})?")


def _number_columns(cells: Cells, spelling: Spelling) -> list[int]:
    """The columns that hold numbers in these rows."""
    values = map(spelling.numbers, cells.T)
    return [at for at, found in enumerate(values) if found is not None and not np.isnan(found).all()]


def _could_be_labels(numbers: Floats) -> bool:
    """Whether numbers could be column names, as years, doses and wavelengths are when in order."""
    steps = np.diff(numbers)
    return bool((steps > 0).all() or ((steps < 0).all() and (len(steps) > 1 or steps[0] == -1)))


def refuse_missing_header(names: list[str], cells: Cells, spelling: Spelling) -> None:
    """Refuses a header that is really data: numbers like those below them, unlike `country,2019,2020`."""
    head, first = cells[:HEAD_ROWS], np.array(names, dtype=object)
    if not any(map(_NUMBER_START.match, names)) or not (columns := _number_columns(head, spelling)):
        return
    numbers = spelling.numbers(first[columns])
    if numbers is None or not np.isfinite(numbers).all():
        return
    below = np.array([spelling.numbers(head[:, at]) for at in columns], dtype=float)
    below[np.isinf(below)] = 0
    low, high = np.nanmin(below, axis=1), np.nanmax(below, axis=1)
    reach = np.maximum(high - low, 1)
    if ((numbers < low - reach) | (numbers > high + reach)).any():
        return
    others = [at for at in range(len(names)) if at not in columns]
    holds_level = any(names[at] and names[at] in cells[:, at] for at in others)
    is_measured = (numbers % 1).any() or not (others or "" in names)
    if holds_level or (is_measured and not _could_be_labels(numbers)):
        raise InputError(
            "The first line holds data, not column names. Pass header=False, "
            "or header=True if these are the names."
        )


def refuse_second_header(cells: Cells, lines: list[int], spelling: Spelling) -> None:
    """Refuses a first row that turns every column of numbers into text, as a row of units does."""
    columns = _number_columns(cells[1:HEAD_ROWS], spelling)
    if len(cells) < 3 or not columns or _number_columns(cells[:1, columns], spelling):
        return
    first = cells[0, columns]
    words = [cell for cell in first[~spelling.is_missing(first)] if not re.match(r"\W*(\d|$)", cell)]
    words = [word for word in words if not is_missing_mark(word)]
    if len(set(words)) > 1 and len(_number_columns(cells[1:, columns], spelling)) == len(columns):
        raise InputError(
            f"Line {lines[0]} holds words such as '{words[0]}' above columns of numbers. "
            f"If it is the header, pass skip={lines[0] - 1}. "
            f"If it holds units, pass skip={lines[0]}, header=False and col_names. "
            "If it holds data, pass header=True."
        )


def refuse_repeated_header(names: list[str], cells: Cells, lines: list[int], spelling: Spelling) -> None:
    """Refuses a copy of the header amid numbers. Among text, as under `A,B`, it may be chance."""
    repeats = [at for at in np.flatnonzero(cells[:, 0] == names[0]) if cells[at].tolist() == names]
    if not repeats or len(names) == 1:
        return
    others = np.delete(cells, repeats, axis=0)
    is_amid_numbers = spelling.numbers(cells[repeats[0], _number_columns(others, spelling)]) is None
    if is_amid_numbers or all(len(name) > 2 and name not in others[:, at] for at, name in enumerate(names)):
        raise InputError(
            f"Line {lines[repeats[0]]} repeats the header. Delete it, or pass nrows to stop before it."
        )


def refuse_totals(columns: Sequence[Column], cells: Cells, lines: list[int]) -> None:
    """Refuses a row of totals, which would be a huge outlier. Its sums prove it; a label alone does not."""
    count = len(cells)
    if count < 3:
        return
    numbers = [column for column in columns if column.dtype.kind in "if"]
    values = np.array(numbers, dtype=float).reshape(-1, count).T
    values[~np.isfinite(values)] = 0
    above, totals = values[:-1, values[-1] != 0], values[-1, values[-1] != 0]
    labels = [at for at, field in enumerate(cells[-1]) if _TOTAL.fullmatch(field)]
    is_labelled = any(cells[-1, at] not in cells[:-1, at] for at in labels)
    # A sheet adds its numbers before it rounds them.
    tolerance = 2e-3 if is_labelled else 1e-6
    with np.errstate(over="ignore", invalid="ignore"):
        is_sum = np.abs(above.sum(axis=0) - totals) <= tolerance * np.abs(totals)
    # Numbers of both signs often add up to one of their own size.
    sums = above[:, is_sum]
    is_telling = np.abs(totals[is_sum]) > np.abs(sums).max(axis=0)
    additions = (np.count_nonzero(sums[:, is_telling], axis=0) - 1).sum()
    if additions > 1 if is_labelled else (additions > 3 and len(totals) > 1 and is_sum.all() and count > 4):
        raise InputError(
            f"Line {lines[-1]} holds the totals of the rows above it. Pass nrows={count - 1} to leave it "
            f"out, or nrows={count} to keep it."
        )


def _other_mark(spelling: Spelling) -> Spelling:
    return replace(spelling, dec="," if spelling.dec == "." else ".")


def _other_mark_advice(name: str, levels: Cells, mark: str) -> str:
    example = next(level for level in levels if mark in level)
    return (
        f"Column '{name}' holds numbers such as '{example}'. If '{mark}' is the decimal mark, pass "
        f"dec='{mark}'; if not, pass colClasses={{'{name}': 'character'}} to read them as text."
    )


def refuse_other_decimal_mark(texts: Mapping[str, Cells], cells: Cells, spelling: Spelling, sep: str) -> None:
    """Refuses numbers with the other decimal mark. `texts` has each text column's distinct values.

    One column of values such as 1.2 may hold codes, and 1,250 may be a thousand. Nor is the mark wrong if
    another column uses it.
    """
    other = _other_mark(spelling)
    found = {
        name: numbers
        for name, levels in texts.items()
        if other.dec != sep
        and (numbers := other.numbers(levels)) is not None
        and not all(map(_THOUSANDS.fullmatch, levels[~spelling.is_missing(levels)]))
    }
    are_measured = len(found) > 1 or any((numbers < 0).any() for numbers in found.values())
    if are_measured and not any(
        spelling.dec in "".join(cells[:, at]) for at in _number_columns(cells, spelling)
    ):
        name = next(iter(found))
        raise InputError(_other_mark_advice(name, texts[name], other.dec))


def is_true_text(name: str, levels: Cells, spelling: Spelling, sep: str) -> bool:
    """Judges a column that was read as text by its distinct values, and speaks up where they are suspect."""
    other = _other_mark(spelling)
    message = why_spoiled(name, [level.replace(spelling.dec, ".") for level in levels])
    if other.dec != sep and other.numbers(levels) is not None:
        warn(_other_mark_advice(name, levels, other.dec))
    elif message:
        warn(message)
    else:
        warn_of_lookalikes(name, levels)
    return message is None
