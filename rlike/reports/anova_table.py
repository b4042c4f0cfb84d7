"""R's anova table: a data frame with a heading."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arrays import Floats, Labels, as_index
from rlike.reports.base import Section
from rlike.reports.printed_frame import PrintedFrame
from rlike.reports.tidy import tidy_anova
from rlike.rtext import coefficient_table


def anova_sections(
    values: ArrayLike, rows: Labels, columns: Sequence[str], digits: int = 5, signif_stars: bool = True
) -> Sequence[Section]:
    """The body of R's printed anova table. A column's name says how it is rounded."""
    has_pvalue = columns[-1].startswith(("P(", "Pr("))
    names = columns[: len(columns) - has_pvalue]
    tests = [
        i for i, name in enumerate(names) if name[1:7] in (" value", " test") or name in ("F", "Cp", "Chisq")
    ]
    zapped = [i for i, name in enumerate(names) if i not in tests and not name.endswith("Df")]
    return coefficient_table(
        values,
        rows,
        columns,
        digits,
        signif_stars,
        cs_ind=(),
        tst_ind=tests,
        zap_ind=zapped,
        has_pvalue=has_pvalue,
        na="",
    )


class AnovaTable(PrintedFrame):
    """A DataFrame that prints as R's anova table. Its slices are plain DataFrames.

    >>> print(AnovaTable.of({"Df": [1, 8], "Sum Sq": [2.5, 10]}, ["x", "Residuals"], ["Response: y"]))
    Response: y
              Df Sum Sq
    x          1    2.5
    Residuals  8   10.0
    """

    _metadata: ClassVar[list[str]] = ["heading"]
    heading: tuple[str, ...] = ()

    @classmethod
    def of(cls, columns: Mapping[str, ArrayLike], rows: Labels, heading: Sequence[str] = ()) -> "AnovaTable":
        """A table of these columns, with NaN for a blank. Each string of `heading` ends a line."""
        values = np.array(list(columns.values()), dtype=float).T
        table = cls(values, index=as_index(rows), columns=as_index(list(columns)), copy=False)
        table.heading = tuple(heading)
        return table

    def tidy(self) -> pd.DataFrame:
        """The table under broom's names."""
        return tidy_anova(self)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from self.heading
        yield from self._body(digits, signif_stars)

    def _numbers(
        self, values: Floats, columns: list[str], digits: int, signif_stars: bool
    ) -> Iterable[Section]:
        return anova_sections(values, self._row_names(), columns, digits, signif_stars)

    def _row_names(self) -> Labels:
        return self.index
