"""The summary of a subset search: the star table and each subset's criteria."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rlike.arguments import public
from rlike.arrays import Bools, Floats, Ints, series, table
from rlike.regression.criteria import Scores
from rlike.reports.base import Report, Section
from rlike.rtext import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.models.subsets.fit import SubsetsFit
    from rlike.plots.canvas import Target


@dataclass(frozen=True, eq=False)
class SubsetsSummary(Report):
    """The table of subsets. `rsq`, `rss`, `adjr2`, `cp` and `bic` are Series labelled by model id."""

    obj: "SubsetsFit"
    _rows: Ints
    _scores: Scores
    _matrix: bool
    _logical: bool

    @property
    def which(self) -> pd.DataFrame:
        """Whether each model has each column. The rows are labelled by size."""
        members, names = self._members(), self.obj.xnames
        if self._scores.intercept:
            members = np.column_stack([np.ones(len(members), dtype=bool), members])
        return table(members, pd.Index(self._scores.sizes[self._rows]), names)

    @property
    def rsq(self) -> "pd.Series[float]":
        return self._by_id(self._scores.rsq())

    @property
    def rss(self) -> "pd.Series[float]":
        return self._by_id(self._scores.rss)

    @property
    def adjr2(self) -> "pd.Series[float]":
        return self._by_id(self._scores.adjr2())

    @property
    def cp(self) -> "pd.Series[float]":
        return self._by_id(self._scores.cp())

    @property
    def bic(self) -> "pd.Series[float]":
        return self._by_id(self._scores.relative_bic())

    @property
    def outmat(self) -> pd.DataFrame | None:
        """The table that the summary prints."""
        cells = self._members() if self._logical else np.where(self._members(), "*", " ")
        return pd.DataFrame(cells, self._row_labels(), list(self._column_labels())) if self._matrix else None

    @public
    def plot(self, scale: str | None = None, main: str | None = None, ax: "Target" = None) -> "Figure":
        """Each criterion against size, or only the one that `scale` names.

        Parameters
        ----------
        scale
            "bic", "Cp", "adjr2", "r2" or "rss".
        main
            Text in place of the plot's own title or axis label.
        ax
            The matplotlib axes to draw on, one for each panel. By default a new figure is made.

        Returns
        -------
        The matplotlib Figure.
        """
        return self.obj.plot(main=main, scale=scale, type="criteria", ax=ax)

    def _by_id(self, values: Floats) -> "pd.Series[float]":
        every = len(self._rows) == len(values)
        return series(
            values[self._rows], pd.RangeIndex(1, len(values) + 1) if every else pd.Index(self._rows + 1)
        )

    def _members(self) -> Bools:
        return self.obj.outcome.which[self._rows][:, list(self.obj.plan.order)]

    def _column_labels(self) -> tuple[str, ...]:
        return self.obj.xnames[self._scores.intercept :]

    def _row_labels(self) -> list[str]:
        sizes = self._scores.sizes
        places = np.arange(len(sizes)) - np.searchsorted(sizes, sizes) + 1
        return [f"{sizes[row]}  ( {places[row]} )" for row in self._rows]

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from self.obj._sections(digits, signif_stars)
        if self._matrix:
            marks = ("TRUE", "FALSE") if self._logical else ("*", " ")
            cells = np.where(self._members().T, *marks).tolist()
            yield Table(
                cells, self._row_labels(), self._column_labels(), self._logical, quote=not self._logical
            )
