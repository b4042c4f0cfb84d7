"""The fit of gls."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np
import pandas as pd

from rlike.arguments import match_option, public
from rlike.arrays import Floats, Labelled
from rlike.design.predictors import Predictors
from rlike.errors import InputError
from rlike.fits.estimates import Estimates
from rlike.fits.linear_functions import LinearFunctions
from rlike.fits.rules import PredictionRule, with_intercept_row
from rlike.fits.table_parts import TableParts
from rlike.inference.wald import wald_intervals
from rlike.models.structured_errors.base import StructuredFit
from rlike.models.structured_errors.intervals import derivatives, parameter_covariance
from rlike.models.structured_errors.printing import convergence_note
from rlike.reports.base import Section
from rlike.rtext import format_number, numeric_vector


@dataclass(frozen=True, eq=False)
class GlsFit(StructuredFit):
    """A fit by generalized least squares.

    Its parts are `coefficients`, `varBeta`, `df_residual`, `modelStruct`, `method` and `converged`.
    """

    _title: ClassVar[str] = "Generalized least squares"

    @property
    def df_residual(self) -> int:
        """The number of rows less that of coefficients."""
        return self.nobs() - len(self.coefficient_names)

    @property
    def varBeta(self) -> pd.DataFrame:
        """The covariance of the coefficients."""
        return self.vcov()

    @property
    def _term_df(self) -> Floats:
        return np.full(1 + len(self.terms.term_labels), float(self.df_residual))

    def _estimates(self) -> Estimates:
        found, names = self._optimum, self.coefficient_names
        return Estimates(
            names,
            found.solution.coefficients,
            found.solution.root,
            self.assign,
            self.df_residual,
            self._ml_correction,
        )

    def _rule(self) -> PredictionRule:
        coefficients = self._optimum.solution.coefficients[:, None]
        return PredictionRule.linear(with_intercept_row(coefficients, self.model_data.intercept))

    @public
    def predict(self, newdata: object = None) -> Labelled:
        """The means of new rows, or of the fit's own. They take no account of correlated neighbours.

        Parameters
        ----------
        newdata
            The rows to predict.

        Returns
        -------
        A value for each row.

        >>> from rlike import data, gls
        >>> gls("dist ~ speed", data("cars")).predict({"speed": [10]}).round(1).tolist()
        [21.7]
        """
        return self._predicted(newdata, self._rule())

    @public
    def resid(self, type: str = "response") -> Labelled:
        """The response less the fitted values.

        Parameters
        ----------
        type
            "response"; "pearson", which divides by each error's standard deviation; or "normalized", which
            also takes out their correlation.

        Returns
        -------
        A value for each row.

        >>> from rlike import data, gls
        >>> print(round(gls("dist ~ speed", data("cars")).resid("pearson").iloc[0], 2))
        0.25
        """
        return self.per_row(self._residuals(self._rule(), type)[:, 0])

    @public
    def confint(self, parm: str | Iterable[str] | None = None, level: float = 0.95) -> pd.DataFrame:
        """Normal intervals for the coefficients, as in R. `intervals` gives t intervals.

        Parameters
        ----------
        parm
            The names of the coefficients wanted; by default, all.
        level
            The confidence level.

        Returns
        -------
        A DataFrame with a row for each coefficient, and its lower and upper limits.
        """
        return wald_intervals(replace(self._estimates(), df=math.inf), parm, level)

    def glance(self) -> pd.DataFrame:
        """The measures of fit, in one row."""
        first = {"sigma": self.sigma(), "df": len(self.coefficient_names)}
        last = {"df.residual": self.df_residual, "nobs": self.nobs()}
        return pd.DataFrame([first | self._likelihood_columns() | last])

    @cached_property
    def _covariance_slopes(self) -> Floats:
        """How the coefficients' covariance moves with the errors' parameters, in units of its own root."""
        covariance = parameter_covariance(self._point)
        if covariance is None:
            raise InputError(
                "Satterthwaite's degrees of freedom need the errors' parameters to be well determined, and "
                'they are not. Use mode="df.error".'
            )
        inverse = np.linalg.inv(self._optimum.solution.root)
        return derivatives(self._point, covariance, lambda at: (root := inverse @ at.root()) @ root.T)

    def _linear_functions(self, rows: Predictors, mode: str = "auto") -> LinearFunctions:
        mode = match_option(mode, "mode", ("auto", "satterthwaite", "df.error", "asymptotic"))
        found, estimates = self._optimum, self._estimates()
        if mode in ("auto", "satterthwaite") and len(found.parameters):
            df = partial(_satterthwaite, found.solution.root, self._covariance_slopes, found.plain.df)
            mode, estimates = "satterthwaite", replace(estimates, df=df)
        elif mode == "asymptotic":
            estimates = replace(estimates, df=math.inf)
        else:
            mode, estimates = "df.error", replace(estimates, df=self.df_residual - len(found.parameters))
        return replace(super()._linear_functions(rows), estimates=estimates, df_method=mode)

    def _error_variance(self) -> float | None:
        return None if self._optimum.errors.variances else self.sigma() ** 2

    def _table_parts(self) -> TableParts:
        return TableParts("generalized\nleast squares", parameters=self._error_rows())

    def _closing(self) -> tuple[str, str]:
        return (
            f"Degrees of freedom: {self.nobs()} total; {self.df_residual} residual",
            f"Residual standard error: {format_number(self.sigma())} ",
        )

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from (*self._heading(), self._likelihood_line(), "\nCoefficients:")
        yield from (numeric_vector(self._optimum.solution.coefficients, self.coefficient_names, digits), "")
        yield from (*self.modelStruct._sections(digits, False), *self._closing(), *convergence_note(self))

    def _summary_sections(
        self, tests: Section, related: Sequence[Section], quartiles: Section, digits: int
    ) -> Iterator[Section]:
        if not self._optimum.errors.is_plain:
            yield from ("", *self.modelStruct._sections(digits, False))
        yield from ("\nCoefficients:", tests, *[""] * bool(related), *related)
        yield from ("\nStandardized residuals:", quartiles, "", *self._closing()[::-1])


def _satterthwaite(root: Floats, slopes: Floats, df: int, contrasts: Floats) -> float:
    """For several contrasts, the least of their degrees of freedom."""
    axes = contrasts @ root
    axes = axes[axes.any(axis=1)]
    changes = np.einsum("qa,iab,qb->qi", axes, slopes, axes) / (axes**2).sum(axis=1)[:, None]
    return float(1 / (1 / df + (changes**2).sum(axis=1).max(initial=0) / 2))
