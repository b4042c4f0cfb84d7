"""Gives a column of a sheet its type. Each cell has one of its own, and they need not agree."""

import datetime
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rlike.design.spoiled import why_spoiled
from rlike.errors import InputError, listing, warn
from rlike.files.cells import Column, Spelling, warn_of_lookalikes
from rlike.files.records import Cells
from rlike.files.sheet_layout import cell_text, texts

COLUMN_TYPES = ("guess", "skip", "logical", "numeric", "date", "text", "list")
_SPELLING = Spelling(na_strings=("",))
# A number would lose the leading zero of a postcode, or the last digits of a long identifier.
_CODE = re.compile(r"0\d+|\d{16,}")
_ISO_DATE = re.compile(r"\d{4}[-/]\d\d?[-/]\d")
_LOCAL_DATE = re.compile(r"(\d\d?([-/. ])(\d\d?|[^\W\d]{3,9})\2|[^\W\d]{3,9} \d\d?, )(\d\d){1,2}( [\d:]+)?")
_DAY_ZERO = datetime.datetime(1899, 12, 30)


def sheet_column(name: str, cells: Cells, kind: str, rows: Sequence[int]) -> Column:
    """The cells as `kind`, one of readxl's column types. `rows` has their numbers, for messages."""
    if kind == "guess":
        return _guessed(name, cells)
    if kind == "text":
        return _SPELLING.text(texts(cells))
    if kind == "list":
        return np.where(cells == "", np.nan, cells)
    convert = {"numeric": _numbers, "logical": _logicals, "date": _dates}[kind]
    column = convert(cells)
    if column is not None:
        return column
    unread = {cell for cell in set(cells) if convert(np.array([cell], object)) is None}
    wrong = np.array([cell in unread for cell in cells])
    column = convert(np.where(wrong, "", cells))
    if column is None:
        raise InputError(f"Column '{name}' holds times both with and without an offset from UTC.")
    row = rows[int(wrong.argmax())]
    warn(
        f"Column '{name}' has cells that are not {kind}, which are now missing: "
        f"{listing(texts(pd.unique(cells[wrong])).tolist())}. The first is in row {row}."
    )
    return column


def _numbers(cells: Cells) -> "Column | None":
    if set(map(type, cells)) <= {float, int, bool}:
        return cells.astype(np.float64)
    blank = cells == ""
    if set(map(type, cells[~blank])) <= {float, int, bool}:
        return np.where(blank, np.nan, cells).astype(np.float64)
    found = _SPELLING.numbers(np.array([cell_text(int(c) if type(c) is bool else c) for c in cells], object))
    return None if found is None else found.astype(np.float64)


def _logicals(cells: Cells) -> "Column | None":
    spelled = [cell_text(bool(cell) if isinstance(cell, float | int) else cell).upper() for cell in cells]
    return _SPELLING.logicals(np.array(spelled, object))


def _dates(cells: Cells) -> "Column | None":
    """Days if no cell has a time of day, and otherwise timestamps. A number counts Excel's days."""
    try:
        moments = [_DAY_ZERO + datetime.timedelta(c) if type(c) in (float, int) else c for c in cells]
    except OverflowError:
        return None
    written = texts(np.array(moments, object))
    times = _SPELLING.times(written)
    if times is None:
        return None
    index = pd.DatetimeIndex(times)
    if index.tz is None and index.dropna().is_normalized:
        return index.to_period("D").array
    return (index if index.tz else index.tz_localize("UTC")).array


def _durations(cells: Cells) -> Column:
    spans = [cell.isoformat() if isinstance(cell, datetime.time) else cell or None for cell in cells]
    return pd.to_timedelta(np.where(cells == datetime.timedelta(0), cells, np.array(spans, object))).array


def _guessed(name: str, cells: Cells) -> Column:
    types = set(map(type, cells))
    if types <= {float, int}:
        return cells.astype(np.float64)
    words = [cell for cell in pd.unique(cells) if type(cell) is str and cell]
    if not words:
        types.discard(str)
    if types & {datetime.date, datetime.datetime}:
        return _with_dates(name, cells, types)
    if types and types <= {datetime.time, datetime.timedelta}:
        return _durations(cells)
    column = _logicals(cells) if types == {bool} else _spelled(cells, words, bool in types)
    if column is not None:
        return column
    written = cells if types == {str} else texts(cells)
    _warn_of_suspect_text(name, [level for level in pd.unique(written) if level])
    return _SPELLING.text(written)


def _spelled(cells: Cells, words: list[str], has_logicals: bool) -> "Column | None":
    """Numbers, logicals or dates, if each of the `words`, the distinct text among the cells, spells one."""
    if _SPELLING.numbers(np.array(words, object)) is not None:
        return None if any(map(_CODE.fullmatch, words)) else _numbers(cells)
    if has_logicals or "TRUE" in words or "FALSE" in words:
        return _SPELLING.logicals(texts(cells))
    return _dates(texts(cells)) if all(_ISO_DATE.match(word) or word == "NA" for word in words) else None


def _with_dates(name: str, cells: Cells, types: set[type]) -> Column:
    """As text, a column that is mostly dates would enter a model as a factor."""
    codes, distinct = pd.factorize(cells)
    column = None if types & {float, int} else _dates(distinct)
    if column is not None:
        return column[codes]
    dates = [cell for cell in cells if isinstance(cell, datetime.date)]
    others = [cell_text(cell) for cell in cells if cell != "" and not isinstance(cell, datetime.date)]
    if len(dates) < len(others):
        warn(f"Column '{name}' was read as text, but has dates such as {cell_text(dates[0])} in it.")
        return _SPELLING.text(texts(cells))
    wrong = [text for text in others if not _ISO_DATE.match(text)] or others
    raise InputError(
        f"Column '{name}' holds dates, but also {listing(list(dict.fromkeys(wrong)))}. Correct those cells, "
        f"list them in na if they mark missing values, or pass col_types={{'{name}': 'text'}}."
    )


def _warn_of_suspect_text(name: str, levels: list[str]) -> None:
    if levels and all(map(_LOCAL_DATE.fullmatch, levels)):
        warn(
            f"Column '{name}' holds dates as text, such as '{levels[0]}', which a model would take for a "
            "factor. Convert it with pd.to_datetime, giving their format, and then .dt.to_period('D')."
        )
    elif message := why_spoiled(name, levels):
        warn(
            message.replace("na_strings=", "na=").replace(
                "; for decimal commas, read the file with dec=','", ""
            )
        )
    else:
        warn_of_lookalikes(name, levels)
