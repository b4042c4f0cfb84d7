"""What summary() says of an rlm."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd

from rlike.arrays import table
from rlike.calls.recording import Call
from rlike.fits.estimates import Estimates
from rlike.inference.wald import wald_tests
from rlike.numerics.covariances import correlation_of
from rlike.reports.base import Report, Section
from rlike.reports.regression import deleted_rows_text, residual_section
from rlike.row_results import RowVector
from rlike.rtext import Table, as_nan, format_number, format_numbers, round_to, signif

if TYPE_CHECKING:
    from rlike.models.robust.fit import RobustFit

_HEADINGS = ("Value", "Std. Error", "t value")


@dataclass(frozen=True, eq=False)
class RobustSummary(Report):
    """Its parts are `call`, `coefficients`, `residuals`, `sigma`, `stddev`, `df`, `cov_unscaled` and
    `correlation`. `sigma` is the robust scale, and `stddev` the one behind the standard errors.
    """

    _fit: "RobustFit"
    _tested: Estimates
    _shows_correlation: bool
    _default_digits: ClassVar[int] = 4

    @property
    def call(self) -> Call:
        return self._fit.call

    @property
    def coefficients(self) -> pd.DataFrame:
        return table(
            wald_tests(self._tested)[self._tested.estimable, :3], self._tested.estimable_names, _HEADINGS
        )

    def coef(self) -> pd.DataFrame:
        """The table of coefficients."""
        return self.coefficients

    @property
    def residuals(self) -> RowVector:
        return self._fit.wresid

    @property
    def sigma(self) -> float:
        return self._fit.s

    @property
    def stddev(self) -> float:
        return self._fit._stddev

    @property
    def df(self) -> tuple[int, float, int]:
        return self._fit.rank, self._fit.df_residual, len(self._tested.names)

    @property
    def cov_unscaled(self) -> pd.DataFrame:
        return replace(self._tested, scale=1.0).covariance_table(complete=False)

    @property
    def correlation(self) -> pd.DataFrame:
        names = self._tested.estimable_names
        return table(correlation_of(self.cov_unscaled.to_numpy()), names, names)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        fit, names = self._fit, self._tested.estimable_names
        residuals = fit._problem.standardized(fit._residuals)
        yield "\nCall: " + "\n".join(self.call.lines(70))
        yield "Residuals:"
        yield residual_section(residuals, fit.model_data.index, digits, fit.df_residual > 5)
        aliased = len(self._tested.aliased_names)
        yield "\nCoefficients:" + f" ({aliased} not defined because of singularities)" * bool(aliased)
        cells = format_numbers(as_nan(round_to(self.coefficients.to_numpy().T.ravel(), digits)))
        yield Table(np.reshape(cells, (3, -1)).tolist(), names, _HEADINGS, right=False)
        sigma, df = format_number(float(signif(self.sigma, digits))), format_number(fit.df_residual)
        yield f"\nResidual standard error: {sigma} on {df} degrees of freedom"
        if count := fit.model_data.omitted_count:
            yield f"  ({deleted_rows_text(count)})"
        if self._shows_correlation and len(names) > 1:
            below = np.tril_indices(len(names), -1)
            lower = np.full((len(names),) * 2, "", dtype=object)
            lower[below] = format_numbers(round_to(self.correlation.to_numpy()[below], digits))
            yield "\nCorrelation of Coefficients:"
            yield Table(lower[1:, :-1].T.tolist(), names[1:], names[:-1], right=False)
