"""Rows numbered by group. No columns are laid out, and no label is made until one is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlike.arrays import Bools, Ints
from rlike.errors import InputError
from rlike.expressions.coerce import as_vector, example_rows, matched, recode, text_numbers, texts_of
from rlike.expressions.values import Factor, Matrix, Numeric, Value, array_of, is_missing, length, take
from rlike.numerics.ranks import joint_ranks


@dataclass(frozen=True)
class GroupLevels:
    """The groups that a fit saw, in R's order of levels, with the first variable varying slowest.

    `names` are the variables as typed, and `values` holds each one's value in each group.
    """

    names: tuple[str, ...]
    values: tuple[Value, ...]

    @property
    def name(self) -> str:
        return ":".join(self.names)

    @property
    def count(self) -> int:
        return length(self.values[0])

    def labels(self, sep: str = ":") -> list[str]:
        """A text for each group. This is the slow step when there are millions."""
        return list(map(sep.join, zip(*map(texts_of, self.values), strict=True)))

    def take(self, groups: Ints) -> "GroupLevels":
        return replace(self, values=tuple(take(value, groups) for value in self.values))

    def match(self, values: Sequence[Value]) -> "Grouping":
        """Other rows, numbered by these groups. The number 4 and the text "4" are the same group."""
        values = list(map(_vector, values, self.names))
        joint, count = joint_ranks(list(map(_stacked, self.values, values)))
        places = np.full(count, -1, np.int32)
        places[joint[: self.count]] = np.arange(self.count)
        codes = places[joint[self.count :]]
        unseen = (codes < 0) & ~np.logical_or.reduce(list(map(is_missing, values)))
        if not unseen.any():
            return Grouping(self, codes)
        return Grouping(self, codes, unseen, grouping_of(self.names, [take(one, unseen) for one in values]))


@dataclass(frozen=True)
class Grouping:
    """`codes` holds each row's group among `levels`, from 0. Never write to it.

    In new rows it is -1 where the group is missing or the fit has not seen it. If there are rows of the
    second kind, `is_unseen` marks them, and `unseen` groups them among themselves.
    """

    levels: GroupLevels
    codes: Ints
    is_unseen: Bools | None = None
    unseen: "Grouping | None" = None

    def without_empty_groups(self) -> "Grouping":
        """Numbered afresh, for some of the fit's rows: a fold, say, or what is left without singletons."""
        seen = np.zeros(self.levels.count, bool)
        seen[self.codes] = True
        codes = self.codes if seen.all() else (np.cumsum(seen, dtype=np.int32) - 1).take(self.codes)
        return Grouping(self.levels.take(np.flatnonzero(seen)), codes)


def grouping_of(names: tuple[str, ...], values: Sequence[Value]) -> Grouping:
    """The combinations of these variables that occur. None of their values may be missing."""
    values = list(map(_vector, values, names))
    codes, count = joint_ranks(list(map(array_of, values)))
    return Grouping(GroupLevels(names, tuple(values)).take(example_rows(codes, count)), codes)


def _vector(value: Value, name: str) -> Value:
    if isinstance(value, Matrix) and value.values.shape[1] != 1:
        raise InputError(f"'{name}' has several columns, so it cannot name groups.")
    return as_vector(value)


def _stacked(known: Value, new: Value) -> NDArray[Any]:
    """Keys for the known groups and then the new rows, which are equal where the values are."""
    if isinstance(known, Numeric) and isinstance(new, Numeric):
        return np.concatenate([known.values, new.values])
    if isinstance(known, Numeric) and isinstance(new, Factor) and not known.unit:
        return np.concatenate([known.values, np.append(text_numbers(new.levels), np.nan)[new.codes]])
    own = known if isinstance(known, Factor) else matched(known, ())[0]
    other, places = matched(new, own.levels)
    return np.concatenate([own.codes, recode(other.codes, places)])
