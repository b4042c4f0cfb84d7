"""Turns a column of cells into numbers, logicals or text, by the rules of R's type.convert."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rlike.arguments import match_option
from rlike.design.files.records import Cells
from rlike.errors import InputError, listing
from rlike.formulas.lexer import is_plain_name

Column: TypeAlias = "NDArray[Any] | pd.api.extensions.ExtensionArray"
CLASSES = ("character", "factor", "numeric", "double", "integer", "logical", "Date", "POSIXct", "NULL")
TRUTH = {"T": True, "TRUE": True, "F": False, "FALSE": False}
_INTEGERS = re.compile(r"[-+0-9 \n]*")


@dataclass(frozen=True)
class Spelling:
    """How a file writes its decimal mark and its missing values."""

    dec: str = "."
    na_strings: tuple[str, ...] = ("NA",)

    @cached_property
    def _marks(self) -> set[str]:
        return {"", "NA", *self.na_strings}

    def is_missing(self, cells: Cells) -> NDArray[np.bool_]:
        """Among numbers, logicals and dates. Text is missing only where `na_strings` says so."""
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
        return pd.array([None if cell in self.na_strings else cell for cell in cells], dtype="str")

    def times(self, cells: Cells) -> "Column | None":
        try:
            return pd.to_datetime(np.where(self.is_missing(cells), "", cells), format="ISO8601").array
        except ValueError:
            return None

    def guessed(self, cells: Cells) -> Column:
        for convert in (self.numbers, self.logicals):
            if (column := convert(cells)) is not None:
                return column
        return self.text(cells)

    def declared(self, cells: Cells, name: str, kind: str) -> Column:
        """The cells as the R class `kind`. A factor is still text here."""
        kind = match_option(kind, "colClasses", CLASSES)
        if kind in ("character", "factor"):
            return self.text(cells)
        convert = {"logical": self.logicals, "Date": self.times, "POSIXct": self.times}.get(
            kind, self.numbers
        )
        column = convert(cells)
        if column is None:
            distinct = pd.unique(cells)[:, None]
            wrong = [cell[0] for cell in distinct if convert(cell) is None]
            form = " Write dates as 2024-01-31." if convert == self.times else ""
            raise InputError(f"Column '{name}' cannot be {kind}, as it holds {listing(wrong)}.{form}")
        return column.astype(float) if kind in ("numeric", "double") else column


def _joined(cells: Cells) -> str:
    """Each cell between two line breaks. Searching one long text is far quicker than looking at each cell."""
    return "\n".join(["", *cells.tolist(), ""])


def lookalikes(levels: Iterable[str]) -> tuple[str, str] | None:
    """Two levels that differ only in case, letter width or a last full stop. Short ones may be genotypes."""
    seen: dict[str, str] = {}
    for level in levels:
        plain = unicodedata.normalize("NFKC", level).casefold().strip(". ")
        if len(plain) > 2 and seen.setdefault(plain, level) != level:
            return seen[plain], level
    return None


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
