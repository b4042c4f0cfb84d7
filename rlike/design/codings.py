"""Turns a factor's codes into columns. A factor of many levels can be counted without its contrast matrix."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rlike.arrays import Floats, Ints, numerals
from rlike.expressions.contrasts import contrast_for, contrast_name
from rlike.expressions.values import Contrast

# Up to this many levels the matrix is small, and looking rows up in it is the fastest way.
_FEW_LEVELS = 200


class Entries(NamedTuple):
    """The column and the value of each level's one entry. The missing code, -1, finds NaN at the end."""

    columns: Ints
    values: Floats

    @staticmethod
    def of(matrix: Floats) -> "Entries | None":
        is_entry = matrix != 0
        if is_entry.sum(axis=1).max() > 1:
            return None
        return Entries(np.append(is_entry.argmax(axis=1), 0), np.append(matrix.sum(axis=1), np.nan))


class Coding(ABC):
    """The columns that stand for a factor in one term. Each has a suffix for its name."""

    suffixes: tuple[str, ...]
    level_count: int

    @abstractmethod
    def write(self, out: Floats, codes: NDArray[Any]) -> None:
        """Fills a row of `out` for each code, with NaN for the missing code -1."""

    def entries(self) -> Entries | None:
        """The contrast matrix in short, unless a level has several entries that are not zero."""
        return Entries.of(self.matrix())

    def matrix(self) -> Floats:
        """The contrast matrix, with a row for each level."""
        matrix = np.empty((self.level_count, len(self.suffixes)), order="F")
        self.write(matrix, np.arange(self.level_count))
        return matrix


class Lookup(Coding):
    """Any contrasts, as a table with a row for each column and a column for each level."""

    def __init__(self, contrast: Contrast) -> None:
        self.suffixes, self.level_count = contrast.suffixes, len(contrast.matrix)
        self._table = np.full((len(contrast.suffixes), len(contrast.matrix) + 1), np.nan)
        self._table[:, :-1] = contrast.matrix.T

    def write(self, out: Floats, codes: NDArray[Any]) -> None:
        # A missing code is -1, which wraps round to the table's last column, of NaN.
        self._table.take(codes, axis=1, out=out.T, mode="wrap")


@dataclass(frozen=True)
class Indicators(Coding):
    """A column of zeros and ones for each level from the code `first` on, as many as there are suffixes."""

    suffixes: tuple[str, ...]
    level_count: int
    first: int = 0

    def write(self, out: Floats, codes: NDArray[Any]) -> None:
        columns = codes.astype(np.intp) - self.first
        rows = np.flatnonzero((columns >= 0) & (columns < len(self.suffixes)))
        out[:] = 0.0
        out[rows, columns[rows]] = 1.0
        out[codes < 0] = np.nan

    def entries(self) -> Entries:
        columns = np.arange(self.level_count) - self.first
        has_column = (columns >= 0) & (columns < len(self.suffixes))
        return Entries(np.append(columns * has_column, 0), np.append(has_column, np.nan))


@dataclass(frozen=True)
class LazyLookup(Coding):
    """Other contrasts, whose table waits until the model has passed the limits on its size."""

    suffixes: tuple[str, ...]
    level_count: int
    spec: object
    levels: tuple[str, ...]
    label: str

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(contrast_for(self.spec, self.levels, self.label))

    def write(self, out: Floats, codes: NDArray[Any]) -> None:
        self._lookup.write(out, codes)

    def entries(self) -> Entries | None:
        return Entries.of(self.spec.matrix) if isinstance(self.spec, Contrast) else None


def coding_of(levels: tuple[str, ...], spec: object, contrasted: bool, label: str) -> Coding:
    """By the contrasts `spec`; unless `contrasted`, with a column for every level."""
    count = len(levels)
    is_small = count <= _FEW_LEVELS
    if not contrasted:
        return Lookup(Contrast(np.eye(count), levels)) if is_small else Indicators(levels, count)
    name = contrast_name(spec) if isinstance(spec, str) and not is_small else None
    if name == "contr.treatment":
        return Indicators(levels[1:], count, first=1)
    if name == "contr.SAS":
        return Indicators(levels[:-1], count)
    if name in ("contr.sum", "contr.helmert"):
        return LazyLookup(numerals(count - 1), count, name, levels, label)
    contrast = contrast_for(spec, levels, label)
    return Lookup(contrast) if is_small else LazyLookup(contrast.suffixes, count, contrast, levels, label)
