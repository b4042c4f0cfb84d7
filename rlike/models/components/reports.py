"""The printouts of pcr and plsr: error by number of components, loadings, and the summary."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from rlike.arguments import public
from rlike.arrays import Floats, Ints, series, table
from rlike.models.components.columns import model_names
from rlike.reports.base import Report, Section
from rlike.rtext import Table, format_columns, numeric_table, numeric_vector, round_to

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target

_GAP = 2
_SMALL_LOADING = 0.1


@dataclass(frozen=True, eq=False)
class ErrorTable(Report):
    """MSEP, RMSEP or R2. `values` are responses by estimates by models, and `comps` has the models' sizes."""

    type: str
    values: Floats
    responses: tuple[str, ...]
    estimates: tuple[str, ...]
    models: tuple[str, ...]
    comps: Ints
    cumulative: bool
    _default_digits: ClassVar[int] = 4

    @property
    def val(self) -> "pd.Series[float] | pd.DataFrame":
        """A column for each model and a row for each estimate and response; a Series if there is one row."""
        rows = self.values.reshape(-1, len(self.models))
        if len(rows) == 1:
            return series(rows[0], self.models)
        several = pd.MultiIndex.from_product([self.responses, self.estimates])
        return table(rows, self.estimates if len(self.responses) == 1 else several, self.models)

    @public
    def plot(
        self, main: str | None = None, xlab: str | None = None, ylab: str | None = None, ax: "Target" = None
    ) -> "Figure":
        """A curve for each estimate, and a panel for each response.

        Parameters
        ----------
        main, xlab, ylab
            Text in place of the plot's own title or axis label.
        ax
            The matplotlib axes to draw on, one for each panel. By default a new figure is made.

        Returns
        -------
        The matplotlib Figure.
        """
        from rlike.models.components.curves import plot_errors

        return plot_errors(self, main, xlab, ylab, ax)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        for response, values in zip(self.responses, self.values, strict=True):
            if len(self.responses) > 1:
                yield f"\nResponse: {response} "
            if values.size == 1:
                yield numeric_vector(values[0], None, digits, gap=_GAP)
            elif 1 in values.shape:
                names = self.models if len(values) == 1 else self.estimates
                yield numeric_vector(values.ravel(), names, digits, gap=_GAP)
            else:
                yield numeric_table(values, self.estimates, self.models, digits, gap=_GAP)


class Loadings(Report, pd.DataFrame):  # type: ignore[misc]  # The exports replace those of pandas.
    """A DataFrame that prints as R's loadings, with blanks for entries below 0.1."""

    _default_digits: ClassVar[int] = 3

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        values, names = self.to_numpy(dtype=float), [str(name) for name in self.columns]
        cells = [
            [
                " " * len(cell) if abs(value) < _SMALL_LOADING else cell
                for cell, value in zip(*pair, strict=True)
            ]
            for pair in zip(format_columns(round_to(values, digits)), values.T, strict=True)
        ]
        yield "\nLoadings:"
        yield Table(cells, [str(name) for name in self.index], names, right=False)
        squares = (values**2).sum(axis=0)
        rows = {"SS loadings": squares, "Proportion Var": squares / len(values)}
        if len(names) > 1:
            rows["Cumulative Var"] = np.cumsum(squares / len(values))
        yield ""
        yield numeric_table(round_to(np.array(list(rows.values())), digits), rows, names)


@dataclass(frozen=True, eq=False)
class ComponentsSummary(Report):
    """`validation` is the cross-validated RMSEP, and `training` the percent of variance explained."""

    method: str
    ncomp: int
    validation: ErrorTable | None
    training: pd.DataFrame | None
    _shape: tuple[int, int, int]
    _segments: str
    _omitted: int
    _asked_digits: int

    def _digits(self) -> int:
        return self._asked_digits

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        rows, predictors, responses = self._shape
        yield f"Data: \tX dimension: {rows} {predictors} \n\tY dimension: {rows} {responses}"
        yield f"Fit method: {self.method}\nNumber of components considered: {self.ncomp}"
        if self.validation is not None:
            yield f"\nVALIDATION: RMSEP\n{self._segments}"
            yield from self.validation._sections(digits, signif_stars)
        if self.training is not None:
            yield "\nTRAINING: % variance explained" if self.validation else "TRAINING: % variance explained"
            names = model_names(range(1, self.ncomp + 1))
            yield numeric_table(self.training.to_numpy(), self.training.index, names, digits, gap=_GAP)
        if self._omitted:
            yield f"({self._omitted} observations deleted due to missingness)"


def by_response_and_model(
    values: Floats, rows: Any, responses: tuple[str, ...], models: list[str]
) -> "pd.Series[float] | pd.DataFrame":
    """Labels R's array of rows by responses by models, leaving out an axis of length one."""
    if len(responses) == len(models) == 1:
        return series(values[:, 0, 0], rows)
    flat = values.reshape(len(values), len(responses) * len(models))
    if len(responses) == 1 or len(models) == 1:
        return table(flat, rows, models if len(responses) == 1 else responses)
    return table(flat, rows, pd.MultiIndex.from_product([responses, models]))
