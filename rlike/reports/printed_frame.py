"""A DataFrame that prints as R's table of tests."""

from collections.abc import Iterable, Iterator
from typing import ClassVar, Self

import pandas as pd

from rlike.arrays import Floats
from rlike.reports.base import Report, Section
from rlike.rtext import frame_table


class PrintedFrame(Report, pd.DataFrame):  # type: ignore[misc]  # The exports replace those of pandas.
    """A subclass writes `_numbers`, and lists its own attributes in `_metadata`. Slices are plain frames."""

    _default_digits: ClassVar[int] = 5

    def copy(self, deep: bool = True) -> Self:  # type: ignore[misc]  # pandas marks it final.
        """A copy that prints in the same way."""
        table = type(self)(super().copy(deep))
        for name in self._metadata:
            setattr(table, name, getattr(self, name))
        return table

    def _numbers(
        self, values: Floats, columns: list[str], digits: int, signif_stars: bool
    ) -> Iterable[Section]:
        raise NotImplementedError

    def _body(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        # The user may have added a column of notes.
        if self.empty or any(dtype.kind not in "fiu" for dtype in self.dtypes):
            yield frame_table(self, digits)
        else:
            yield from self._numbers(self.to_numpy(float), list(map(str, self.columns)), digits, signif_stars)
