"""The one rule for pairing the rows of two things. R pairs them by position, and pandas by label.

Where only one pairing is possible, or both agree, that one is used. Where both are possible and differ, the
call is refused, because either choice would be silently wrong for somebody.
"""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from rlike.arrays import Bools, is_labelled
from rlike.errors import InputError, listing

Index: TypeAlias = "pd.Index[Any]"


def labels_of(values: object) -> "Index | None":
    return values.index if isinstance(values, pd.Series | pd.DataFrame) else None


def paired(values: Any, rows: Index, name: str, owner: str = "the data") -> Any:
    """`values` with an entry for each of `rows`, if it can be paired with them; otherwise as it is."""
    return Pairing(rows, owner).take(values, name)


def paired_together(x: Any, y: Any, names: tuple[str, str] = ("x", "y")) -> tuple[Any, Any]:
    """Two things of which neither leads. If they differ in length, the shorter one says which rows count."""
    left, right = labels_of(x), labels_of(y)
    if left is None or right is None:
        return x, y
    if len(left) <= len(right):
        return x, paired(y, left, names[1], f"'{names[0]}'")
    return paired(x, right, names[0], f"'{names[1]}'"), y


def covers(labels: Index, rows: Index) -> bool:
    """Whether each of `rows` is found exactly once among `labels`."""
    return is_labelled(rows) and labels.is_unique and bool(rows.isin(labels).all())


@dataclass
class Pairing:
    """Pairs several things with the same `rows`, which messages call `owner`.

    Things that go by position must also agree with each other, so their labels are noted in `others`.
    """

    rows: Index
    owner: str = "the data"
    others: dict[str, Index] = field(default_factory=dict)

    def take(self, values: Any, name: str) -> Any:
        """`values` in the order of the rows. What cannot be paired is left for a check of its length."""
        labels = labels_of(values)
        if labels is None:
            return values
        if len(labels) == len(self.rows):
            self.check(labels, name)
        elif covers(labels, self.rows):
            places = labels.get_indexer(self.rows)
            # A slice such as x[:20] was cut by position, and looks like an index that was reset.
            return values if (np.diff(places) == 1).all() else values.take(places)
        return values

    def take_partly(self, values: Any, name: str) -> tuple[Any, Bools | None]:
        """As `take`, for something that may lack rows. Those are missing in the result, and marked."""
        labels = labels_of(values)
        if labels is None or len(labels) == len(self.rows) or not is_labelled(self.rows):
            return self.take(values, name), None
        if not labels.is_unique:
            return values, None
        return values.reindex(self.rows), labels.get_indexer(self.rows) < 0

    def check(self, labels: Index, name: str) -> None:
        """Refuses as many labels as there are rows, if pairing by them would differ from pairing by place."""
        if not is_labelled(labels) or (is_labelled(self.rows) and labels.equals(self.rows)):
            return
        for owner, rows in ({self.owner: self.rows} | self.others).items():
            if is_labelled(rows) and not labels.equals(rows) and rows.isin(labels).all():
                raise InputError(
                    f"'{name}' has the row labels of {owner} in another order, starting with "
                    f"{listing(labels[:3].tolist())} for {listing(rows[:3].tolist())}. R would pair the rows "
                    f"by position and pandas by label. To pair them by label pass {name}.loc[d.index], where "
                    f"d is {owner}; by position, {name}.to_numpy()."
                )
        self.others[f"'{name}'"] = labels
