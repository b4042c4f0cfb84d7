"""What summary() says of a glm."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rlike.models.generalized.estimate import convergence_trouble
from rlike.models.generalized.families import Family
from rlike.regression.summaries import RegressionSummary
from rlike.reports.base import Section
from rlike.reports.regression import call_sections
from rlike.rtext import as_nan, format_number, format_numbers, strwrap

if TYPE_CHECKING:
    from rlike.models.generalized.fit import GeneralizedFit


@dataclass(frozen=True, eq=False)
class GeneralizedSummary(RegressionSummary):
    """The coefficients' Wald tests, the deviances and the AIC."""

    fit: "GeneralizedFit"

    @property
    def family(self) -> Family:
        return self.fit.family

    @property
    def contrasts(self) -> dict[str, object]:
        return self.fit.contrasts

    @property
    def deviance(self) -> float:
        return self.fit.deviance

    @property
    def null_deviance(self) -> float:
        return self.fit.null_deviance

    @property
    def df_residual(self) -> int:
        return self.fit.df_residual

    @property
    def df_null(self) -> int:
        return self.fit.df_null

    @property
    def aic(self) -> float:
        return self.fit.aic

    @property
    def iter(self) -> int:
        return self.fit.iter

    @property
    def deviance_resid(self) -> "pd.Series[float]":
        return self.fit.per_row(self.fit.residual_values("deviance"))

    @property
    def cov_scaled(self) -> pd.DataFrame:
        return self.vcov(complete=False)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from call_sections(self.call)
        yield from self._coefficient_sections(digits, signif_stars)
        dispersion = format_number(float(as_nan(self.dispersion)))
        yield f"\n(Dispersion parameter for {self.family.family} family taken to be {dispersion})\n"
        deviances = format_numbers(as_nan(np.array([self.null_deviance, self.deviance])), max(5, digits + 1))
        dfs = format_numbers([self.df_null, self.df_residual])
        for name, deviance, df in zip(("    Null", "Residual"), deviances, dfs, strict=True):
            yield f"{name} deviance: {deviance}  on {df}  degrees of freedom"
        yield from self._deletion_sections()
        yield f"AIC: {format_number(self.aic, max(4, digits + 1))}"
        yield f"\nNumber of Fisher Scoring iterations: {self.iter}"
        yield from self._trouble_sections()
        yield from self._correlation_sections(digits)
        yield ""

    def _trouble_sections(self) -> Iterator[Section]:
        if not self.fit.converged:
            cause = self.fit.separation
            text = (
                f"The fit did not converge. {cause}" if cause else convergence_trouble(self.fit.estimate.last)
            )
            yield from ("", *strwrap(text))
