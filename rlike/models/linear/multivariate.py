"""A linear model with several responses, which share one pass over the rows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np
import pandas as pd

from rlike.arguments import public
from rlike.arrays import Floats, Labelled, as_index, series, table
from rlike.design.frame import FormulaData
from rlike.expressions.values import Numeric
from rlike.fits.estimability import estimable_predictor
from rlike.fits.fit import Fit
from rlike.fits.row_wise import row_wise
from rlike.fits.rules import PredictionRule
from rlike.formulas.nodes import Name
from rlike.formulas.terms import Formula
from rlike.models.linear.fit import LinearFit
from rlike.models.linear.multivariate_anova import multivariate_table
from rlike.numerics.least_squares import LeastSquares
from rlike.regression.least_squares import householder_effects, residuals_of
from rlike.regression.summaries import LinearSummary
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Report, Section
from rlike.reports.regression import call_sections
from rlike.row_results import row_table
from rlike.rtext import Table, format_columns


@dataclass(frozen=True, eq=False)
class Summaries(Report, Mapping[str, LinearSummary]):
    """A summary for each response, under keys such as "Response mpg"."""

    parts: Mapping[str, LinearSummary]
    _default_digits: ClassVar[int] = 4

    def __getitem__(self, key: str) -> LinearSummary:
        return self.parts[key if key in self.parts else f"Response {key}"]

    def __iter__(self) -> Iterator[str]:
        return iter(self.parts)

    def __len__(self) -> int:
        return len(self.parts)

    def coef(self) -> dict[str, pd.DataFrame]:
        return {key: part.coefficients for key, part in self.parts.items()}

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        for key, part in self.parts.items():
            yield f"{key} :"
            yield from part._sections(digits, signif_stars)
            yield ""


@dataclass(frozen=True, eq=False)
class MultivariateFit(Fit):
    """A linear model of a `cbind` response. Its parts are an lm's, with a column for each response."""

    model_data: FormulaData
    solution: LeastSquares
    tol: float
    _default_digits: ClassVar[int] = 4
    _internal = ("solution", "tol")

    @property
    def rank(self) -> int:
        """The number of coefficients of each response that are not aliased."""
        return self.solution.rank

    @property
    def df_residual(self) -> int:
        """The residual degrees of freedom."""
        return self.solution.df_residual

    def nobs(self) -> int:
        """The number of rows used, leaving out those of weight zero."""
        return self.solution.triangle.count

    @public
    def predict(self, newdata: object = None) -> Labelled:
        """Predicts every response. For intervals, predict from one of `by_response`.

        Parameters
        ----------
        newdata
            A frame of new rows. By default the fit's own rows are used.

        Returns
        -------
        A DataFrame labelled by row and response.
        """
        return self._predicted(newdata, self._rule())

    def _rule(self) -> PredictionRule:
        compute, layout = partial(estimable_predictor, self.solution), partial(table, columns=self._columns)
        return PredictionRule(compute, layout, residuals=lambda data, means: data.responses - means)

    def vcov(self) -> pd.DataFrame:
        """The covariance of all the coefficients, which are named "response:coefficient"."""
        residual, first = self.solution.residual_factor, next(iter(self.by_response.values()))
        unscaled = replace(first._estimates(), scale=1.0).covariance_table()
        names = [f"{response}:{name}" for response in self._names for name in self.coefficient_names]
        return table(np.kron(residual.T @ residual / (self.df_residual or np.nan), unscaled), names, names)

    @cached_property
    def by_response(self) -> dict[str, LinearFit]:
        """A separate fit for each response. An unnamed one is called Y and its number."""
        fits = {}
        for at, given in enumerate(self._names):
            name = given or f"Y{at + 1}"
            call = self.call.changed(formula=Formula(Name(name), self.terms.formula.right).node())
            data = replace(
                self.model_data, response=Numeric(self.model_data.responses[:, at]), response_name=name
            )
            fits[name if name not in fits else f"{name}.{at + 1}"] = LinearFit(
                call, data, self.solution.of_response(at), self.tol
            )
        return fits

    @property
    def coefficients(self) -> pd.DataFrame:
        return table(self.solution.coefficients, self.coefficient_names, self._columns)

    @property
    @row_wise
    def residuals(self) -> pd.DataFrame:
        return row_table(self._residuals, self.model_data.index, self._columns)

    @property
    @row_wise
    def fitted_values(self) -> pd.DataFrame:
        return row_table(self.model_data.responses - self._residuals, self.model_data.index, self._columns)

    @property
    def effects(self) -> pd.DataFrame:
        data = self.model_data
        return table(*householder_effects(self, data.responses, data.weights), self._columns)

    def coef(self) -> pd.DataFrame:
        return self.coefficients

    def deviance(self) -> "pd.Series[float]":
        return series(self.solution.rss, self._columns)

    def sigma(self) -> "pd.Series[float]":
        return series(np.array([fit.sigma() for fit in self.by_response.values()]), self._columns)

    @public
    def confint(self, parm: str | Iterable[str] | None = None, level: float = 0.95) -> pd.DataFrame:
        """t intervals for the coefficients named in `parm`, in every response.

        Parameters
        ----------
        parm
            The names of the coefficients wanted; by default, all.
        level
            The confidence level.

        Returns
        -------
        A DataFrame with a row for each response and coefficient, and its lower and upper limits.
        """
        parts = zip(self._names, self.by_response.values(), strict=True)
        return pd.concat(fit.confint(parm, level).add_prefix(f"{name}:", axis=0) for name, fit in parts)

    @public
    def summary(self, correlation: bool = False) -> Summaries:
        """The summary of each response's own regression.

        Parameters
        ----------
        correlation
            Whether to show the correlations of the coefficients too.

        Returns
        -------
        The summaries, each under the name "Response" and that of its response.
        """
        return Summaries(
            {f"Response {name}": fit.summary(correlation) for name, fit in self.by_response.items()}
        )

    @public
    def anova(self, *others: "MultivariateFit", test: str = "Pillai") -> AnovaTable:
        """Multivariate tests of the terms in sequence, or of nested fits.

        Parameters
        ----------
        *others
            More fits to the same rows. Each is tested against the one before it.
        test
            "Pillai", "Wilks", "Hotelling-Lawley" or "Roy".

        Returns
        -------
        A table with a row for each term or fit.
        """
        return multivariate_table([self, *others], test)

    @cached_property
    def _residuals(self) -> Floats:
        return residuals_of(self.solution, self.model_data)

    @property
    def _names(self) -> tuple[str, ...]:
        return self.model_data.response_names

    @property
    def _columns(self) -> "pd.Index[str]":
        return as_index(self._names if any(self._names) else tuple(self.by_response))

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from call_sections(self.call)
        values = self.solution.coefficients
        headings = self._names if any(self._names) else [f"[,{at + 1}]" for at in range(len(self._names))]
        if len(values):
            yield "Coefficients:"
            yield Table(format_columns(values, digits), self.coefficient_names, headings, right=False, gap=2)
        else:
            yield "No coefficients"
        yield ""
