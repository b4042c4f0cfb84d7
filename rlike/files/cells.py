"""Turns a column of cells into numbers, logicals or text, by the rules of R's type.convert."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rlike.errors import InputError, listing, suggestion, warn
from rlike.files.records import Cells
from rlike.formulas.lexer import is_plain_name

Column: TypeAlias = "NDArray[Any] | pd.api.extensions.ExtensionArray"
CLASSES = ("character", "factor", "numeric", "double", "integer", "logical", "Date", "POSIXct", "NULL")
TRUTH = {"T": True, "TRUE": True, "F": False, "FALSE": False}
_INTEGERS = re.compile(r"[-+0-9 \n]*")
_EPOCH = datetime(1970, 1, 1).toordinal()
_LOOSE_TIME = re.compile(r"(\d{4})[-/](\d\d?)(?:[-/](\d\d?)(?:[ T](\d\d?)(:.*))?)?")


@dataclass(frozen=True)
class Spelling:
    """How a file writes its decimal mark and its missing values."""

    dec: str = "."
    na_strings: tuple[str, ...] = ("NA",)

    @cached_property
    def _marks(self) -> set[str]:
        return {"", "NA", *self.na_strings}

    def is_missing(self, cells: Cells) -> NDArray[np.bool_]:
        """Which cells are missing, in a column of numbers, logicals or dates. Blank text is not missing."""
        return np.fromiter(map(self._marks.__contains__, cells.tolist()), bool, len(cells))

    def numbers(self, cells: Cells) -> NDArray[Any] | None:
        joined = _joined(cells)
        if not any(f"\n{mark}\n" in joined for mark in self._marks):
            return self._complete_numbers(cells, joined)
        present = ~self.is_missing(cells)
        filled = cells[present]
        found = self._complete_numbers(filled, _joined(filled))
        if found is None or present.all():
            return found
        values = np.full(len(cells), np.nan)
        values[present] = found
        return values

    def _complete_numbers(self, cells: Cells, joined: str) -> NDArray[Any] | None:
        # Python reads 1_000 as a number, but such a cell is a code.
        if "_" in joined or (self.dec != "." and "." in joined):
            return None
        texts = cells if self.dec == "." else joined.replace(self.dec, ".").split("\n")[1:-1]
        try:
            values = np.array(texts, dtype=float).reshape(len(cells))
        except ValueError:
            return None
        is_whole = _INTEGERS.fullmatch(joined) and (np.abs(values) < 2.0**63).all()
        return cells.astype(np.int64) if is_whole else values

    def logicals(self, cells: Cells) -> "Column | None":
        if not all(cell in TRUTH or cell in self._marks for cell in cells):
            return None
        missing = self.is_missing(cells)
        values = np.array([TRUTH.get(cell, False) for cell in cells], dtype=bool)
        return pd.arrays.BooleanArray(values, missing) if missing.any() else values

    def text(self, cells: Cells) -> Column:
        """The cells as the installed pandas holds text by default, which before pandas 3 is as objects."""
        texts = [np.nan if cell in self.na_strings else cell for cell in cells]
        dtype = pd.api.types.pandas_dtype("str")
        return pd.array(texts, dtype) if isinstance(dtype, pd.StringDtype) else np.array(texts, object)

    def _moments(self, cells: Cells) -> list[datetime | None] | None:
        # pandas' own parser takes "now" as a time, and before pandas 3 it ends in the year 2262.
        try:
            return [None if cell in self._marks else _moment(cell) for cell in cells.tolist()]
        except ValueError:
            return None

    def dates(self, cells: Cells) -> "Column | None":
        """Periods of a day, which a model counts in days. It would count timestamps in seconds."""
        moments = self._moments(cells)
        if moments is None:
            return None
        days = [pd.NaT.value if moment is None else moment.toordinal() - _EPOCH for moment in moments]
        return pd.arrays.PeriodArray(np.array(days, np.int64), dtype=pd.PeriodDtype("D"))

    def times(self, cells: Cells) -> "Column | None":
        """Timestamps, which are in UTC if the cells have several offsets from it."""
        moments = self._moments(cells)
        zones = {moment.tzinfo for moment in moments or () if moment}
        if moments is None or (None in zones and len(zones) > 1):
            return None
        zone = UTC if len(zones) > 1 else next(iter(zones), None)
        return pd.array(moments, pd.DatetimeTZDtype("us", zone) if zone else "M8[us]")

    def guessed(self, cells: Cells) -> "Column | None":
        """Numbers or logicals, or None if the cells are text."""
        numbers = self.numbers(cells)
        return self.logicals(cells) if numbers is None else numbers

    def declared(self, cells: Cells, name: str, kind: str) -> Column:
        """The cells as `kind`, which is an R class of numbers, logicals or dates."""
        convert = {"logical": self.logicals, "Date": self.dates, "POSIXct": self.times}.get(
            kind, self.numbers
        )
        column = convert(cells)
        if column is None:
            distinct = pd.unique(cells)[:, None]
            wrong = [cell[0] for cell in distinct if convert(cell) is None]
            held = listing(wrong) or "times both with and without an offset from UTC"
            form = " Write dates as 2024-01-31." if wrong and kind in ("Date", "POSIXct") else ""
            raise InputError(f"Column '{name}' cannot be {kind}, as it holds {held}.{form}")
        return column.astype(float) if kind in ("numeric", "double") else column


def _moment(cell: str) -> datetime:
    """A time in ISO 8601 or, as R also takes it, with slashes or without leading zeros."""
    try:
        return datetime.fromisoformat(cell)
    except ValueError:
        if not (match := _LOOSE_TIME.fullmatch(cell.strip())):
            raise
    year, month, day, hour, rest = match.groups()
    return datetime.fromisoformat(f"{year}-{month:0>2}-{day or 1:0>2} {hour or 0:0>2}{rest or ''}")


def _joined(cells: Cells) -> str:
    """Each cell between two line breaks. Searching one long text is far quicker than looking at each cell."""
    return "\n".join(["", *cells.tolist(), ""])


def warn_of_lookalikes(name: str, levels: Iterable[str]) -> None:
    """Names the first two levels that differ only in case, letter width or a last full stop.

    Short levels are let through, since they may be genotypes such as Aa and AA.
    """
    seen: dict[str, str] = {}
    for level in levels:
        plain = unicodedata.normalize("NFKC", level).casefold().strip(". ")
        if len(plain) > 2 and seen.setdefault(plain, level) != level:
            warn(f"Column '{name}' has both '{seen[plain]}' and '{level}', which count as different levels.")
            return


def column_position(name: str, names: list[str], argument: str) -> int:
    if name not in names:
        hint = suggestion(str(name), names) or f" The columns are {listing(names)}."
        raise InputError(f"'{argument}' names '{name}', which is not a column.{hint}")
    return names.index(name)


def _syntactic(name: str) -> str:
    if not re.match(r"[^\W\d_]|\.(?!\d)", name):
        name = "X" + name
    name = "".join(char if is_plain_name("x" + char) else "." for char in name)
    return name if is_plain_name(name) else name + "."


def make_names(names: Sequence[str]) -> list[str]:
    """R's make.names(unique = TRUE): of two equal names, the one that needed no repair stays as it is."""
    made = [_syntactic(name) for name in names]
    taken = set(made)
    suffixes: dict[str, int] = {}
    for position in sorted(range(len(names)), key=lambda at: made[at] != names[at]):
        name = made[position]
        if name in suffixes:
            while made[position] in taken:
                suffixes[name] += 1
                made[position] = f"{name}.{suffixes[name]}"
            taken.add(made[position])
        suffixes.setdefault(name, 0)
    return made
