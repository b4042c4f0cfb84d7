"""The rows of a grid, each a combination of the levels of some variables."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rlike.arrays import Ints
from rlike.errors import InputError, listing, suggestion
from rlike.expressions.coerce import example_rows, number_texts
from rlike.expressions.convert import as_pandas
from rlike.expressions.values import LOGICAL_LEVELS, Factor, Logical, Matrix, Numeric, Value, length, take
from rlike.rtext import format_number

_LARGEST_KEY = 1 << 40


def named_levels(labels: Iterable[str]) -> Factor:
    """A factor with one entry for each of its levels."""
    levels = tuple(labels)
    return Factor(np.arange(len(levels)), levels)


def level_labels(levels: Value) -> list[str]:
    if isinstance(levels, Factor | Logical):
        names = levels.levels if isinstance(levels, Factor) else LOGICAL_LEVELS
        return [names[code] for code in levels.codes]
    if isinstance(levels, Matrix):
        return [", ".join(f"{number:.3g}" for number in row) for row in levels.values]
    return list(pd.Index(as_pandas(levels)).astype(str)) if levels.unit else number_texts(levels.values)


def distinct_rows(codes: Sequence[Ints], count: int) -> tuple[Ints, Ints]:
    """The number of each row's combination of codes, in which the first varies fastest, and a row of each."""
    keys, size = np.zeros(count, np.intp), 1
    for column in reversed(codes):
        if size > _LARGEST_KEY:
            keys, size = pd.factorize(keys, sort=True)[0], count
        width = int(column.max(initial=0)) + 1
        keys, size = keys * width + column, size * width
    numbers, found = pd.factorize(keys, sort=True)
    return numbers, example_rows(numbers, len(found))


def check_names(names: Iterable[object], known: Iterable[str], argument: str) -> None:
    """Refuses a name that is no variable."""
    known = list(known)
    for name in names:
        if name not in known:
            inner = next((one for one in known if f"({one}" in str(name)), None)
            hint = f" Write the bare name, '{inner}'." if inner else suggestion(str(name), known)
            have = f"The variables are {listing(known, 12)}." if known else "There are no variables."
            raise InputError(f"'{argument}' names '{name}', which is not a variable here. {have}{hint}")


def as_names(names: object, argument: str) -> tuple[str, ...]:
    """One name, several or None."""
    found = () if names is None else tuple(names) if pd.api.types.is_list_like(names) else (names,)  # type: ignore[arg-type]
    if isinstance(names, pd.DataFrame) or not all(isinstance(name, str) for name in found):
        raise InputError(f"'{argument}' must be the name of a variable, or a list of names.")
    return tuple(dict.fromkeys(map(str, found)))


@dataclass(frozen=True)
class Cells:
    """`levels` holds each variable's values, and `codes` which of them each of the `count` rows has."""

    levels: Mapping[str, Value]
    codes: Mapping[str, Ints]
    count: int

    @staticmethod
    def crossing(levels: Mapping[str, Value]) -> "Cells":
        """Every combination. The first variable varies fastest."""
        sizes = [length(one) for one in levels.values()]
        count = math.prod(sizes)
        rows = np.arange(count)
        codes = {name: rows // math.prod(sizes[:at]) % sizes[at] for at, name in enumerate(levels)}
        return Cells(dict(levels), codes, count)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.levels)

    def size(self, name: str) -> int:
        return length(self.levels[name])

    def take(self, rows: Ints, names: Iterable[str] | None = None) -> "Cells":
        names = tuple(self.levels if names is None else names)
        codes = {name: self.codes[name][rows] for name in names}
        return Cells({name: self.levels[name] for name in names}, codes, len(rows))

    def beside(self, other: "Cells") -> "Cells":
        """With the variables of `other`, which replace those of the same name."""
        return Cells({**self.levels, **other.levels}, {**self.codes, **other.codes}, self.count)

    def within(self, outer: "Cells") -> "Cells":
        """All these rows for each row of `outer`."""
        slow, fast = np.divmod(np.arange(self.count * outer.count), self.count)
        return self.take(fast).beside(outer.take(slow))

    def grouped(self, names: Sequence[str]) -> tuple[Ints, "Cells"]:
        """Each row's group, and the groups: the combinations of these variables that occur."""
        groups, examples = distinct_rows([self.codes[name] for name in names], self.count)
        return groups, self.take(examples, names)

    def families(self, by: Sequence[str]) -> tuple[list[Ints], "Cells"]:
        """The rows of each group, and the groups."""
        groups, cells = self.grouped(by)
        return np.split(np.argsort(groups, kind="stable"), np.bincount(groups).cumsum()[:-1]), cells

    def values(self, name: str) -> Value:
        return take(self.levels[name], self.codes[name])

    def labels(self, names: Sequence[str], separator: str = " ", prefixed: bool = False) -> list[str]:
        """For each row. If `prefixed`, levels that are numbers follow their variable's name, as in "cyl4"."""
        columns = []
        for name in names:
            labels = level_labels(self.levels[name])
            if prefixed and all(map(_is_number, labels)):
                labels = [name + label for label in labels]
            columns.append([labels[code] for code in self.codes[name]])
        return list(map(separator.join, zip(*columns, strict=True))) if names else [""] * self.count

    def newdata(self) -> dict[str, Any]:
        """As `predict` takes rows."""
        values = {name: self.values(name) for name in self.levels}
        return {
            name: one.values if isinstance(one, Matrix) else as_pandas(one) for name, one in values.items()
        }

    def column(self, name: str) -> Any:
        """For a table: numbers and dates as they are, and anything else as a Categorical."""
        levels = self.levels[name]
        if not isinstance(levels, Factor | Matrix):
            return as_pandas(self.values(name))
        codes, labels = pd.factorize(np.array(level_labels(levels), dtype=object))
        return as_pandas(Factor(codes[self.codes[name]], tuple(labels)))


def short_labels(levels: Value) -> list[str]:
    """Numbers to as few digits as tell them apart, and at least four."""
    if not isinstance(levels, Numeric) or levels.unit:
        return [label[:19] if isinstance(levels, Numeric) else label for label in level_labels(levels)]
    for digits in range(4, 16):
        labels = [format_number(float(one), digits) for one in levels.values]
        if len(set(labels)) == len(labels):
            break
    return labels


def held_caption(cells: Cells, names: Sequence[str]) -> list[str]:
    """Says at what values these variables are held, which have one each."""
    held = [f"{name} = {short_labels(cells.levels[name])[0]}" for name in names]
    return [f"Held fixed: {', '.join(held)}."] if held else []


def _is_number(label: str) -> bool:
    try:
        return math.isfinite(float(label))
    except ValueError:
        return False
