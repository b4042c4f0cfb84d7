"""nlme's printouts, and the reports that hold them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from rlike.arrays import Floats, numerals, series, table
from rlike.formulas.deparse import deparse
from rlike.models.mixed.base import NOT_CONVERGED
from rlike.models.mixed.effects import correlations
from rlike.models.structured_errors.correlations import Unstructured
from rlike.models.structured_errors.errors import Errors
from rlike.models.structured_errors.random import Level
from rlike.reports.base import Report, Section
from rlike.reports.printed_frame import PrintedFrame
from rlike.rtext import Table, as_nan, format_numbers, numeric_table, numeric_vector, round_to, zapsmall
from rlike.rtext.abbreviate import abbreviate

if TYPE_CHECKING:
    from rlike.models.structured_errors.base import StructuredFit


def lower_cells(related: Floats) -> list[list[str]]:
    """The columns of a correlation matrix but the last, blank on and above the diagonal."""
    rows, columns = np.tril_indices(len(related), -1)
    cells = np.full(related.shape, "", object)
    cells[columns, rows] = format_numbers(as_nan(round_to(related[rows, columns], 3)), 7, 3)
    found: list[list[str]] = cells[:-1].tolist()
    return found


def correlation_sections(related: Floats, names: Sequence[str]) -> list[Section]:
    if len(names) < 2:
        return []
    columns = [column[1:] for column in lower_cells(related)]
    return [" Correlation: ", Table(columns, names[1:], abbreviate(names, 6)[:-1], right=False)]


def prefixes(errors: Errors) -> list[str]:
    """What the names of each variance function's parameters start with."""
    is_product = errors.settings.weights is not None and bool(errors.settings.weights.parts)
    return [f"{letter}." * is_product for letter in ascii_uppercase[: len(errors.variances)]]


@dataclass(frozen=True)
class ModelStruct(Report):
    """The parameters of the errors, on the scale on which they print. A part is None if the fit has none."""

    _errors: Errors
    _theta: Floats

    @property
    def corStruct(self) -> "pd.Series[float] | None":
        """The parameters of the correlation structure."""
        found = self._errors.correlation
        if found is None:
            return None
        return series(found.natural(self._errors.correlation_theta(self._theta)), found.names)

    @property
    def varStruct(self) -> "pd.Series[float] | None":
        """The parameters of the variance function."""
        parts = [
            series(one.unlinked(one.slopes(own)), [prefix + name for name in one.names])
            for prefix, (one, own) in zip(
                prefixes(self._errors), self._errors.by_variance(self._theta), strict=True
            )
            if one.has_parameters
        ]
        return pd.concat(parts) if parts else None

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        errors = self._errors
        if errors.correlation and errors.settings.correlation:
            found, theta = errors.correlation, errors.correlation_theta(self._theta)
            yield f"Correlation Structure: {found.title}"
            yield from (f" Formula: {errors.settings.correlation.form} ", " Parameter estimate(s):")
            if isinstance(found, Unstructured):
                yield from correlation_sections(found.matrix(theta), numerals(found.size))
            else:
                yield numeric_vector(found.natural(theta), found.names, digits)
        if errors.variances:
            yield "Combination of variance functions: " if prefixes(errors)[0] else "Variance function:"
        for one, own in errors.by_variance(self._theta):
            yield from (f" Structure: {one.title}", f" Formula: {one.setting.form} ")
            if one.has_parameters:
                yield from (
                    " Parameter estimates:",
                    numeric_vector(one.unlinked(one.slopes(own)), one.names, digits),
                )


@dataclass(frozen=True)
class Summary(Report):
    """The summary of an lme or gls. It also has the parts of the fit, and `residuals` are their quartiles."""

    _fit: "StructuredFit"
    tTable: pd.DataFrame

    @property
    def _added_parts(self) -> dict[str, Any]:
        fit, names = self._fit, self._fit.coefficient_names
        covariance, is_mixed = fit._estimates().covariance(), "DF" in self.tTable
        return {
            "AIC": fit.AIC(),
            "BIC": fit.BIC(),
            "logLik": float(fit.logLik()),
            "sigma": fit.sigma(),
            "corFixed" if is_mixed else "corBeta": table(correlations(covariance), names, names),
            "varFix" if is_mixed else "varBeta": table(covariance, names, names),
            **{name: getattr(fit, name) for name in ("call", "method", "coefficients", "modelStruct")},
        }

    @property
    def residuals(self) -> "pd.Series[float]":
        """The quartiles of the standardized residuals."""
        values = np.quantile(self._fit._standardized(), np.linspace(0, 1, 5))
        return series(values, ("Min", "Q1", "Med", "Q3", "Max"))

    def coef(self) -> pd.DataFrame:
        """The table of t tests."""
        return self.tTable.copy()

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        fit, tests = self._fit, self.tTable
        yield from fit._heading()
        yield numeric_table(
            [[fit.AIC(), fit.BIC(), float(fit.logLik())]], [" "], ("AIC", "BIC", "logLik"), digits
        )
        values = tests.to_numpy().T
        columns = [format_numbers(as_nan(zapsmall(column, digits)), digits) for column in values[:-1]]
        columns.append(format_numbers(as_nan(round_to(values[-1], 4)), digits))
        related = correlation_sections(correlations(fit._estimates().covariance()), fit.coefficient_names)
        quartiles = self.residuals
        pieces = (
            Table(columns, list(tests.index), list(tests.columns)),
            numeric_vector(quartiles, quartiles.index, digits),
        )
        yield from fit._summary_sections(pieces[0], related, pieces[1], digits)
        yield from convergence_note(fit)


def convergence_note(fit: "StructuredFit") -> Sequence[str]:
    return () if fit.converged else (NOT_CONVERGED,)


@dataclass(frozen=True)
class LevelCovariance:
    """The estimated covariance of one level's random effects."""

    level: Level
    names: tuple[str, ...]
    matrix: Floats

    @property
    def is_correlated(self) -> bool:
        return len(self.names) > 1 and self.level.kind != "pdDiag"

    def correlation_cells(self, height: int) -> list[list[str]]:
        """Columns of this height, under the names of the effects."""
        if not self.is_correlated:
            return []
        pairs = zip(abbreviate(self.names, 6), lower_cells(correlations(self.matrix)), strict=False)
        return [[name, *column[1:], *[""] * (height - len(column))] for name, column in pairs]


def correlation_headings(count: int) -> list[str]:
    return ["Corr" * (at == 0) for at in range(count)]


def random_sections(levels: Sequence[LevelCovariance], sigma: float, digits: int) -> Iterator[Section]:
    yield "Random effects:"
    for one in levels:
        names = [*one.names, *["Residual"] * (one is levels[-1])]
        spreads = np.append(np.sqrt(one.matrix.diagonal()), sigma)[: len(names)]
        yield f" Formula: ~{deparse(one.level.left)} | {one.level.nested_name}"
        if len(one.names) > 1:
            yield f" Structure: {one.level.title}"
        if related := one.correlation_cells(len(names)):
            headings = ["StdDev", *correlation_headings(len(related))]
            yield Table([format_numbers(spreads, digits), *related], names, headings, right=False)
        else:
            yield numeric_table(spreads[None], ["StdDev:"], names, digits)
        yield ""


class VarianceTable(PrintedFrame):
    """What VarCorr gives for an lme. It has R's rows, with numbers in place of R's text."""

    _metadata: ClassVar[list[str]] = ["_levels"]
    _default_digits: ClassVar[int] = 7
    _levels: tuple[LevelCovariance, ...] = ()

    @classmethod
    def of(cls, levels: tuple[LevelCovariance, ...], sigma: float) -> "VarianceTable":
        width = max(len(one.names) - 1 if one.is_correlated else 0 for one in levels)
        rows: list[tuple[str, Floats]] = []
        for one in levels:
            rows += [(f"{one.level.name} =", np.empty(0))] * (len(levels) > 1)
            related = correlations(one.matrix)
            for at, (name, variance) in enumerate(zip(one.names, one.matrix.diagonal(), strict=True)):
                rows.append(
                    (name, np.append([variance, variance**0.5], related[at, : at * one.is_correlated]))
                )
        rows.append(("Residual", np.array([sigma**2, sigma])))
        values = [np.append(row, np.full(2 + width - len(row), np.nan)) for _, row in rows]
        columns = ["Variance", "StdDev", *(f"Corr{at + 1 if at else ''}" for at in range(width))]
        found = cls(table(np.array(values), [name for name, _ in rows], columns))
        found._levels = levels
        return found

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        levels = self._levels
        is_heading = self["Variance"].isna().to_numpy()
        width = max(len(one.correlation_cells(0)) for one in levels)
        cells = np.full((2 + width, len(self)), "", object)
        for at, name in enumerate(("Variance", "StdDev")):
            cells[at, ~is_heading] = format_numbers(self[name].to_numpy()[~is_heading], digits)
        titles, row = [f"{one.level.kind}({deparse(one.level.left)})" for one in levels], 0
        if len(levels) == 1:
            yield f"{levels[0].level.name} = {titles[0]} "
        else:
            cells[0, is_heading] = titles
        for one in levels:
            span = slice(row + (len(levels) > 1), row := row + (len(levels) > 1) + len(one.names))
            for at, column in enumerate(one.correlation_cells(0), 2):
                cells[at, span] = column
        headings = ["Variance", "StdDev", *correlation_headings(width)]
        yield Table(cells.tolist(), list(self.index), headings, right=False)
