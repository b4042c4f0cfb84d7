"""The fit that glm_nb returns: a glm at the estimated theta, whose likelihood counts theta too."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from rlike.arguments import match_option, public
from rlike.arrays import Floats
from rlike.errors import ArgumentError, warn
from rlike.fits.table_parts import TableParts
from rlike.formulas.deparse import deparse
from rlike.inference.comparison import check_comparable, ratio_p_values
from rlike.models.generalized import deviance_tables
from rlike.models.generalized.deviance_tables import checked_dispersion
from rlike.models.generalized.fit import GeneralizedFit
from rlike.models.generalized.irls import Iterate, Scoring
from rlike.models.generalized.passes import CentredCoefs
from rlike.models.generalized.refits import refitted
from rlike.models.generalized.summary import GeneralizedSummary
from rlike.models.negative_binomial.theta import fit_theta
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Section
from rlike.resampling.tuning import Tuning
from rlike.rtext import Table, as_nan, format_number, format_numbers


@dataclass(frozen=True, eq=False)
class NegativeBinomialFit(GeneralizedFit):
    """A negative binomial regression. It has a glm's parts, and `theta`, `SE_theta` and `twologlik`."""

    SE_theta: float
    _theta_converged: bool

    @property
    def theta(self) -> float:
        """The shape. It is infinite where the counts are not overdispersed."""
        return cast(float, self.family.theta)

    @property
    def twologlik(self) -> float:
        """Twice the log-likelihood."""
        return 2 * float(self.logLik())

    @property
    def parameter_count(self) -> int:
        return self.rank + 1

    @property
    def converged(self) -> bool:
        return self._theta_converged and super().converged

    def _table_parts(self) -> TableParts:
        return TableParts("negative binomial", own_intervals=True)

    def tuning(self) -> Tuning:
        """Each refit estimates its own theta. The loss is the deviance at this fit's."""
        return replace(super().tuning(), refit=partial(refitted, self, solver=_with_own_theta))

    @public
    def extractAIC(self, scale: float = 0, k: float = 2) -> Floats:
        """The rank, and the criterion that `step` uses. As in MASS, neither counts theta.

        Parameters
        ----------
        scale
            Unused, as in R.
        k
            The penalty for each coefficient.

        Returns
        -------
        An array of the two numbers.
        """
        return np.array([self.rank, k * self.rank - self.twologlik])

    @public
    def summary(
        self, dispersion: float | None = None, correlation: bool = False
    ) -> "NegativeBinomialSummary":
        """The coefficients' z tests, and theta with its standard error.

        Parameters
        ----------
        dispersion
            A multiplier for the covariance, in place of 1.
        correlation
            Whether to print the correlations of the coefficients.

        Returns
        -------
        A glm's summary that also has `theta`, `SE_theta` and `twologlik`.
        """
        scale = 1.0 if dispersion is None else checked_dispersion(dispersion)
        return NegativeBinomialSummary(self, scale, math.inf, correlation)

    @public
    def anova(
        self, *others: GeneralizedFit, dispersion: float | None = None, test: str | bool | None = None
    ) -> AnovaTable:
        """Likelihood ratio tests of several fits, or the terms of one in sequence at its theta.

        Parameters
        ----------
        others
            More fits by `glm_nb`, to the same rows. The table puts the smallest first.
        dispersion, test
            As for a glm. Several fits take only the test "Chisq".

        Returns
        -------
        The table, as a DataFrame that prints as R's.
        """
        if not others:
            warn("These tests keep theta at the full model's estimate. To estimate it anew, use lrtest().")
            return deviance_tables.sequential_table(self, dispersion, test)
        match_option("Chisq" if test is None else test, "test", ("Chisq", "LRT"))
        fits = [fit for fit in (self, *others) if isinstance(fit, NegativeBinomialFit)]
        if len(fits) <= len(others) or dispersion is not None:
            raise ArgumentError(
                "anova() compares a fit by glm_nb() with others like it, and takes no 'dispersion' for that. "
                "For other kinds of fit use lrtest()."
            )
        check_comparable(fits)
        return ThetaComparison.of_fits(sorted(fits, key=lambda fit: fit.rank))


def _with_own_theta(scoring: Scoring, near: CentredCoefs | None) -> Iterate:
    found = fit_theta(scoring, near, is_near=True)
    return replace(found.last, converged=found.converged and found.last.converged)


class NegativeBinomialSummary(GeneralizedSummary):
    """A glm's summary, followed by `theta`, `SE_theta` and `twologlik`."""

    fit: NegativeBinomialFit

    @property
    def theta(self) -> float:
        return self.fit.theta

    @property
    def SE_theta(self) -> float:
        return self.fit.SE_theta

    @property
    def twologlik(self) -> float:
        return self.fit.twologlik

    def _trouble_sections(self) -> Iterator[Section]:
        if self.fit._theta_converged:
            yield from super()._trouble_sections()
        else:
            yield "\nThe estimate of theta did not converge."

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from super()._sections(digits, signif_stars)
        decimals = max(2 - math.floor(math.log10(self.SE_theta)), 0) if self.SE_theta > 0 else 0
        theta, error, likelihood = (
            format_number(float(as_nan(round(value, places))), nsmall=min(decimals, 20))
            for value, places in ((self.theta, decimals), (self.SE_theta, decimals), (self.twologlik, 3))
        )
        yield f"\n              Theta:  {theta} \n          Std. Err.:  {error} "
        yield f"\n 2 x log-likelihood:  {likelihood} "


class ThetaComparison(AnovaTable):
    """MASS's table of likelihood ratio tests, whose `Model` and `Test` columns are text."""

    @classmethod
    def of_fits(cls, fits: list[NegativeBinomialFit]) -> "ThetaComparison":
        df, likelihoods = np.array([(fit.df_residual, fit.twologlik) for fit in fits]).T
        change, ratios = -np.diff(df, prepend=np.nan), np.diff(likelihoods, prepend=np.nan)
        columns = {
            "Model": [deparse(fit.formula().right) for fit in fits],
            "theta": [fit.theta for fit in fits],
            "Resid. df": df,
            "   2 x log-lik.": likelihoods,
            "Test": ["", *(f"{at} vs {at + 1}" for at in range(1, len(fits)))],
            "   df": change,
            "LR stat.": ratios,
            "Pr(Chi)": ratio_p_values(ratios, change),
        }
        table = cls(columns, index=[str(at + 1) for at in range(len(fits))])
        response = fits[0].model_data.response_name
        table.heading = ("Likelihood ratio tests of Negative Binomial Models\n", f"Response: {response}")
        return table

    def _body(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        cells = [
            format_numbers(column.to_numpy(), digits, na="")
            if column.dtype.kind == "f"
            else list(map(str, column))
            for _, column in self.items()
        ]
        yield Table(cells, list(map(str, self.index)), list(map(str, self.columns)))

    def _digits(self) -> int:
        return 7
