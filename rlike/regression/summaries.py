"""summary() of a regression: the coefficient table that all share, and the rest for least squares."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy import special

from rlike.arguments import public
from rlike.arrays import Floats, series, table
from rlike.calls.recording import Call
from rlike.design.sources import Index
from rlike.fits.estimates import Estimates
from rlike.formulas.terms import Terms
from rlike.inference.wald import coefficient_headings, coefficient_tests
from rlike.numerics.triangle import column_norms
from rlike.regression.fit import Regression
from rlike.reports.base import Report, Section
from rlike.reports.regression import (
    QUARTILE_NAMES,
    call_sections,
    coefficient_sections,
    correlation_sections,
    deleted_rows_text,
)
from rlike.row_results import row_vector
from rlike.rtext import as_nan, format_c, format_number, format_pval, numeric_vector, signif, zapsmall


@dataclass(frozen=True, eq=False)
class RegressionSummary(Report):
    """The t or z tests of a fit's coefficients, under this dispersion."""

    fit: Regression
    dispersion: float
    reference_df: float
    shows_correlation: bool = False
    _default_digits: ClassVar[int] = 4
    _internal = ("fit", "reference_df", "shows_correlation")

    @property
    def call(self) -> Call:
        return self.fit.call

    @property
    def terms(self) -> Terms:
        return self.fit.terms

    @property
    def coefficients(self) -> pd.DataFrame:
        """The table, without the aliased coefficients."""
        return table(self._tests, self.fit.estimable_names, coefficient_headings(self.reference_df))

    def coef(self) -> pd.DataFrame:
        """The table of coefficients."""
        return self.coefficients

    @public
    def vcov(self, complete: bool = True) -> pd.DataFrame:
        """The covariance matrix of the coefficients.

        Parameters
        ----------
        complete
            Whether to keep aliased coefficients, as NaN.

        Returns
        -------
        A square DataFrame, labelled by coefficient.
        """
        return self._estimates().covariance_table(complete)

    @property
    def na_action(self) -> Index:
        return self.fit.na_action

    @property
    def aliased(self) -> "pd.Series[bool]":
        return series(np.isnan(self.fit.solution.coefficients[:, 0]), self.fit.coefficient_names)

    @property
    def df(self) -> tuple[int, int, int]:
        """The rank, the residual degrees of freedom, and the number of coefficients."""
        return self.fit.rank, self.fit.df_residual, len(self.fit.coefficient_names)

    @property
    def cov_unscaled(self) -> pd.DataFrame:
        return replace(self._estimates(), scale=1.0).covariance_table(complete=False)

    @property
    def correlation(self) -> pd.DataFrame:
        root = self.fit.solution.covariance_root()
        scaled = root / column_norms(root.T)[:, None]
        return table(scaled @ scaled.T, self.fit.estimable_names, self.fit.estimable_names)

    @property
    def _tests(self) -> Floats:
        solution = self.fit.solution
        estimates = solution.coefficients[solution.estimable, 0]
        errors = column_norms(solution.covariance_root().T) * self.dispersion**0.5
        return coefficient_tests(estimates, errors, self.reference_df)

    def _estimates(self) -> Estimates:
        return replace(self.fit._estimates(), scale=self.dispersion, df=self.reference_df)

    def _coefficient_sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        estimable, names = self.fit.solution.estimable, self.fit.coefficient_names
        headings = coefficient_headings(self.reference_df)
        return coefficient_sections(self._tests, estimable, names, headings, digits, signif_stars)

    def _deletion_sections(self) -> Iterator[Section]:
        if count := self.fit.model_data.omitted_count:
            yield f"  ({deleted_rows_text(count)})"

    def _correlation_sections(self, digits: int) -> Iterator[Section]:
        if self.shows_correlation:
            yield from correlation_sections(self.correlation.to_numpy(), self.fit.estimable_names, digits)


class LinearSummary(RegressionSummary):
    """What summary() says of an lm."""

    @property
    def sigma(self) -> float:
        return math.sqrt(self.dispersion)

    @property
    def residuals(self) -> "pd.Series[float]":
        """The residuals, weighted if the fit is."""
        return row_vector(self.fit.residual_values("pearson"), self.fit.model_data.index)

    @property
    def weights(self) -> "pd.Series[float] | None":
        weights = self.fit.working_weights
        return None if weights is None else row_vector(weights, self.fit.model_data.index)

    @property
    def r_squared(self) -> float:
        """The share of the variance explained, or NaN for a constant response."""
        if not self._model_df:
            return 0.0
        total = self._explained + float(self.fit.solution.rss[0])
        return self._explained / total if total else math.nan

    @property
    def adj_r_squared(self) -> float:
        df = self.fit.df_residual
        if not self._model_df:
            return 0.0
        return 1 - (1 - self.r_squared) * (df + self._model_df) / df if df else math.nan

    @property
    def fstatistic(self) -> "pd.Series[float] | None":
        """The test of all slopes; None if there are none."""
        if not self._model_df:
            return None
        return series(np.array([self._f, self._model_df, self.fit.df_residual]), ("value", "numdf", "dendf"))

    @property
    def _model_df(self) -> int:
        return len(self.fit.solution.kept)

    @property
    def _explained(self) -> float:
        return float(np.sum(self.fit.solution.effects**2))

    @property
    def _f(self) -> float:
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(np.float64(self._explained / self._model_df) / self.dispersion)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        df = self.fit.df_residual
        yield from call_sections(self.call)
        yield from self._residual_sections(digits)
        yield ""
        yield from self._coefficient_sections(digits, signif_stars)
        sigma = format_number(float(as_nan(signif(self.sigma, digits))))
        yield f"\nResidual standard error: {sigma} on {df} degrees of freedom"
        yield from self._deletion_sections()
        if self._model_df:
            r_squared, adjusted, f = (
                format_c(float(as_nan(value)), digits)
                for value in (self.r_squared, self.adj_r_squared, self._f)
            )
            p_value = format_pval(float(special.fdtrc(self._model_df, df, self._f)), digits)
            both_df = f"{format_number(float(self._model_df))} and {format_number(float(df))}"
            yield f"Multiple R-squared:  {r_squared},\tAdjusted R-squared:  {adjusted} "
            yield f"F-statistic: {f} on {both_df} DF,  p-value: {p_value}"
        yield from self._correlation_sections(digits)
        yield ""

    def _residual_sections(self, digits: int) -> Iterator[Section]:
        df = self.fit.df_residual
        yield "Weighted Residuals:" if self.fit.has_unequal_weights else "Residuals:"
        if df > 5:
            quartiles = self.fit.residual_quantiles("pearson", np.linspace(0, 1, 5))
            yield numeric_vector(zapsmall(quartiles, digits + 1), QUARTILE_NAMES, digits)
        elif df:
            yield numeric_vector(self.fit.residual_values("pearson"), self.fit.model_data.index, digits)
        else:
            yield f"ALL {self.fit.rank} residuals are 0: no residual degrees of freedom!"
