"""What summary() and anova() say of additive models."""

import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlike.arrays import Floats, series, table
from rlike.design.model_data import AnyData
from rlike.fits.forwarding import applies
from rlike.formulas.deparse import deparse_lines
from rlike.formulas.terms import Formula
from rlike.inference.comparison import (
    f_tail,
)
from rlike.inference.wald import coefficient_headings, wald_tests
from rlike.models.additive.estimate import Estimate
from rlike.models.additive.significance import smooth_tests
from rlike.models.generalized.deviance_tables import checked_dispersion
from rlike.models.generalized.families import Family
from rlike.models.generalized.nested_fits import (
    OF_DEVIANCE,
    OF_VARIANCE,
    common_family,
    deviance_table,
    deviances_of,
)
from rlike.models.generalized.responses import observed
from rlike.numerics.triangle import triangularize
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Report, Section
from rlike.rtext import coefficient_table, format_c

if TYPE_CHECKING:
    from rlike.models.additive.fit import AdditiveFit


def opening_sections(fit: "AdditiveFit") -> Iterator[Section]:
    yield f"\nFamily: {fit.family.family} \nLink function: {fit.family.link} \n"
    yield "Formula:"
    yield from deparse_lines(fit.formula().node())


@dataclass(frozen=True, eq=False)
class AdditiveSummary(Report):
    """Tests of the parametric coefficients (`p_table`), their terms (`pTerms_table`) and the smooths.

    The columns of `p_table` are also `p_coeff`, `p_t` and `p_pv`, and `se` has every standard error. Those of
    `s_table` are also `edf`, `chi_sq` and `s_pv`. The measures of fit are `r_sq`, `dev_expl`, `sp_criterion`
    and `scale` or `dispersion`. The rest are `n`, `residual_df`, `method`, `family` and `formula`.
    """

    _fit: "AdditiveFit"
    _default_digits = 4

    @property
    def p_table(self) -> pd.DataFrame:
        estimates, count = self._fit._estimates(), len(self._fit.assign)
        return table(wald_tests(estimates)[:count], estimates.names[:count], coefficient_headings(self._df))

    @cached_property
    def _smooth_tests(self) -> Floats:
        return smooth_tests(self._fit._estimate)

    @property
    def s_table(self) -> pd.DataFrame:
        labels = [one.label for one in self._fit._estimate.columns.smooths]
        return table(self._smooth_tests, labels, ("edf", "Ref.df", self._statistic, "p-value"))

    @property
    def pTerms_table(self) -> pd.DataFrame:
        estimates, labels = self._fit._estimates(), self._fit.terms.term_labels
        values, terms = estimates.values[estimates.estimable], estimates.terms[estimates.estimable]
        rows = np.tile([0, np.nan, np.nan], (len(labels), 1))
        for at in np.unique(terms[terms > 0]):
            factor, df = triangularize(estimates.root[terms == at].T), int(np.count_nonzero(terms == at))
            ratio = (np.linalg.solve(factor.T, values[terms == at]) ** 2).sum() / estimates.scale / df
            rows[at - 1] = df, ratio * (df if math.isinf(self._df) else 1), f_tail(ratio, df, self._df)
        return table(rows, labels, ("df", self._statistic, "p-value"))

    @property
    def _df(self) -> float:
        return math.inf if self._fit._estimate.settings.scale else self.residual_df

    @property
    def _statistic(self) -> str:
        return "Chi.sq" if math.isinf(self._df) else "F"

    @property
    def p_coeff(self) -> "pd.Series[float]":
        return self.p_table.iloc[:, 0]

    @property
    def p_t(self) -> "pd.Series[float]":
        return self.p_table.iloc[:, 2]

    @property
    def p_pv(self) -> "pd.Series[float]":
        return self.p_table.iloc[:, 3]

    @property
    def se(self) -> "pd.Series[float]":
        estimates = self._fit._estimates()
        return series(estimates.spread(estimates.errors()), estimates.names)

    @property
    def edf(self) -> "pd.Series[float]":
        return self.s_table["edf"]

    @property
    def chi_sq(self) -> "pd.Series[float]":
        tests = self.s_table
        return tests["Chi.sq"] if math.isinf(self._df) else tests["F"] * tests["Ref.df"]

    @property
    def s_pv(self) -> "pd.Series[float]":
        return self.s_table["p-value"]

    @cached_property
    def r_sq(self) -> float:
        """Adjusted for the effective degrees of freedom, on the scale of the response."""
        fit, n = self._fit, self.n
        sums = fit.model_data.reduce(partial(_response_sums, fit._estimate.family), operator.add)
        spreads = fit.model_data.reduce(partial(_spreads, fit._estimate, sums[0] / sums[1]), operator.add)
        unexplained, total = spreads[1] - spreads[0] ** 2 / n
        return float(1 - unexplained * (n - 1) / (total * self.residual_df)) if total > 0 else math.nan

    @property
    def dev_expl(self) -> float:
        return 1 - self._fit.deviance / self._fit.null_deviance if self._fit.null_deviance else math.nan

    @property
    def sp_criterion(self) -> float:
        return self._fit.gcv_ubre

    @property
    def scale(self) -> float:
        return self._fit.sig2

    dispersion = scale

    @property
    def n(self) -> int:
        return self._fit.nobs()

    @property
    def residual_df(self) -> float:
        return self._fit.df_residual

    @property
    def method(self) -> str:
        return "-" * (self._fit.method in ("REML", "ML")) + self._fit.method

    @property
    def family(self) -> Family:
        return self._fit.family

    @property
    def formula(self) -> Formula:
        return self._fit.formula()

    def _smooth_sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        if len(tests := self.s_table):
            yield "Approximate significance of smooth terms:"
            yield from coefficient_table(
                tests, tests.index, tests.columns, digits, signif_stars, cs_ind=(0,), has_pvalue=True
            )

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        fit = self._fit
        yield from opening_sections(fit)
        if len(tests := self.p_table):
            yield "\nParametric coefficients:"
            yield from coefficient_table(tests, tests.index, tests.columns, digits, signif_stars)
        yield ""
        yield from self._smooth_sections(digits, signif_stars)
        yield ""
        if fit.rank < (count := len(fit.coefficient_names) + fit._estimate.redundant):
            yield f"Rank: {fit.rank}/{count}"
        yield (
            f"R-sq.(adj) =  {format_c(self.r_sq, 3, 5)}   "
            f"Deviance explained = {format_c(100 * self.dev_expl, 3, 4)}%"
        )
        yield (
            f"{self.method} = {format_c(self.sp_criterion, 5)}  "
            f"Scale est. = {format_c(self.scale, 5, 1):<8}  n = {self.n}"
        )


class AdditiveAnova(AdditiveSummary):
    """The parts of the summary, printed as a test of each term."""

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from opening_sections(self._fit)
        if len(tests := self.pTerms_table):
            yield "\nParametric Terms:"
            yield from coefficient_table(tests, tests.index, tests.columns, digits, False, has_pvalue=True)
        yield ""
        yield from self._smooth_sections(digits, False)


def _response_sums(family: Family, data: AnyData) -> Floats:
    rows = observed(family, data)
    return np.array([rows.total(rows.y), rows.total(np.ones(data.n))])


def _spreads(fit: Estimate, mean: float, data: AnyData) -> Floats:
    """The sums, and sums of squares, of the weighted residuals and deviations from the mean."""
    rates = fit.rates(data)
    both = np.array([rates.rows.y - rates.mu, rates.rows.y - mean])
    both = both if rates.rows.weights is None else both * np.sqrt(rates.rows.weights)
    return np.array([both.sum(axis=1), (both * both).sum(axis=1)])


def nested_table(fits: Sequence[Any], dispersion: float | None, test: str | bool | None) -> AnovaTable:
    """Fits by lm and glm may take part. As in R, the first fit decides the headings and the kind of df."""
    common_family(fits)
    estimates = [
        own if isinstance(own := getattr(fit, "_estimate", None), Estimate) else None for fit in fits
    ]
    df = [
        one.comparison_df if one and estimates[0] else float(fit.df_residual)
        for fit, one in zip(fits, estimates, strict=True)
    ]
    has_theta = any(one and one.settings.estimates_theta for one in estimates)
    # Deviances under different thetas are on different scales.
    deviances = [-2 * float(fit.logLik()) for fit in fits] if has_theta else deviances_of(fits)
    largest = fits[int(np.argmin(df))]
    scale, scale_df = largest.dispersion, math.inf if math.isinf(largest._estimates().df) else min(df)
    if dispersion is not None:
        scale, scale_df = checked_dispersion(dispersion), math.inf
    if test is None:
        test = False if has_theta else "Chisq" if math.isinf(scale_df) else "F"
    headings = OF_DEVIANCE if applies(fits[0], "family") else OF_VARIANCE
    return deviance_table(fits, df, deviances, test, scale, scale_df, headings)
