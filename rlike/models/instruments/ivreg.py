"""AER's two-stage least squares, with its diagnostics."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rlike.arguments import one_number, public
from rlike.arrays import Floats, Labelled, table
from rlike.design.frame import formula_data
from rlike.design.layout import INTERCEPT
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, Respecified, RowArgument, specify
from rlike.errors import ArgumentError, InputError
from rlike.fits.estimates import Estimates
from rlike.fits.refitting import record_fit
from rlike.fits.scores import LinearScores
from rlike.fits.table_parts import TableParts
from rlike.formulas.specials import joined_by_bars
from rlike.formulas.terms import Formula, as_formula, update_parts
from rlike.inference.comparison import changes, table_of_fits
from rlike.inference.hypotheses import Covariance, estimates_under, wald_statistic
from rlike.inference.nested_tests import waldtest
from rlike.inference.wald import coefficient_headings, wald_intervals, wald_tests
from rlike.models.fixed_effects.diagnostics import classical_f
from rlike.models.fixed_effects.regression import Regression
from rlike.models.instruments.diagnostics import diagnostic_sections, diagnostic_table
from rlike.models.instruments.fit import TwoStageFit, columns_of, split_formula
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Report, Section
from rlike.reports.regression import residual_section
from rlike.reports.tidy import one_row
from rlike.row_results import RowVector
from rlike.rtext import (
    Vector,
    coefficient_table,
    format_c,
    format_number,
    format_numbers,
    format_pval,
)


@dataclass(frozen=True, eq=False)
class InstrumentalFit(TwoStageFit):
    """A fit by `ivreg`.

    Its parts are `coefficients`, `fitted_values`, `residuals`, `weights`, `rank`, `df_residual`, `sigma` and
    `cov_unscaled`. The residuals are the structural ones, y - Xb.
    """

    _default_digits = 4

    @property
    def df_residual(self) -> int:
        """The number of rows less the rank."""
        return self.nobs() - self.rank

    @property
    def sigma(self) -> float:
        """The residual standard error."""
        return math.sqrt(self._regression.rss / self.df_residual) if self.df_residual else math.nan

    @property
    def cov_unscaled(self) -> pd.DataFrame:
        """The covariance of the coefficients for a `sigma` of one."""
        return replace(self._estimates(), scale=1.0).covariance_table(False)

    def _estimates(self) -> Estimates:
        estimates = self._estimates_with(self._regression.solution.covariance_root(), self.df_residual)
        return replace(estimates, scale=self.sigma**2)

    def _scores(self) -> LinearScores:
        return self._regression.scores(self._regressor_names, self._leverages)

    def _leverages(self) -> Floats:
        return self._regression.leverages(self._regression.system.units(self._roles.regressors))

    def hatvalues(self) -> RowVector:
        """The weight of each row's response in its own fitted value."""
        return self.per_row(self._leverages())

    @public
    def anova(self, object2: Any = None, test: str = "F", vcov: Covariance = None) -> AnovaTable:
        """The Wald test of two nested fits, beside their residual sums of squares.

        Parameters
        ----------
        object2
            Another fit by `ivreg`, to the same rows. Without one, each term is tested as by `Anova`.
        test, vcov
            As in `waldtest`. With `vcov` the table is that function's, with no sums of squares.

        Returns
        -------
        A table with a row for each fit, or each term.
        """
        if object2 is None:
            return self.Anova(test_statistic=test, vcov=vcov)
        if not isinstance(object2, InstrumentalFit):
            raise ArgumentError("anova() compares a fit by ivreg only with another.")
        fits, tests = (self, object2), waldtest(self, object2, vcov=vcov, test=test)
        if vcov is not None:
            return tests
        rss = [fit._regression.rss for fit in fits]
        columns = {"Res.Df": tests["Res.Df"].to_numpy(), "RSS": np.array(rss), "Df": tests["Df"].to_numpy()}
        columns["Sum of Sq"] = changes(rss)
        columns |= {name: tests[name].to_numpy() for name in tests.columns[-2:]}
        return table_of_fits(fits, "Analysis of Variance Table\n", columns)

    @public
    def confint(self, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
        """Intervals from the normal distribution, as in AER. `coefci` gives those from the t distribution.

        Parameters
        ----------
        parm, level
            The names of the coefficients, by default all, and the confidence level.

        Returns
        -------
        A DataFrame of lower and upper ends.
        """
        return wald_intervals(replace(self._estimates(), df=math.inf), parm, level)

    @public
    def predict(self, newdata: object = None) -> Labelled:
        """The regressors times the coefficients. New rows need no instruments.

        Parameters
        ----------
        newdata
            A frame of new rows. By default the fit's own are used.

        Returns
        -------
        A Series labelled by row.
        """
        return self._predicted(newdata, self._rule())

    @public
    def summary(
        self,
        vcov_: Covariance = None,
        df: float | None = None,
        diagnostics: bool = False,
        *,
        vcov: Covariance = None,
    ) -> "InstrumentalSummary":
        """The tests of the coefficients and, if asked, of the instruments.

        Parameters
        ----------
        vcov_, vcov
            A covariance as in `coeftest`, such as `sandwich` or "~ firm". The diagnostics use it too, unless
            it is a matrix.
        df
            The degrees of freedom of the tests. Infinity or 0 gives z tests.
        diagnostics
            Whether to test for weak instruments, for endogeneity (Wu-Hausman) and for overidentification
            (Sargan).

        Returns
        -------
        A report with `coefficients`, `diagnostics`, `sigma`, `r_squared`, `adj_r_squared` and `waldtest`.
        """
        vcov = vcov if vcov_ is None else vcov_
        if df is None:
            df = self.df_residual
        elif df != math.inf and one_number(df, "df") <= 0:
            df = math.inf
        estimates = replace(estimates_under(self, vcov, "summary"), df=df)
        tests = None
        if diagnostics and self._roles.endogenous:
            if not (vcov is None or callable(vcov) or isinstance(vcov, str | Formula)):
                raise InputError(
                    "The diagnostics need 'vcov' as a function such as sandwich, and not a matrix."
                )
            test = _classical_test if vcov is None else partial(self._robust_test, vcov)
            sargan = self._roles.sargan(self._regression)
            tests = diagnostic_table(self._roles, self._regression, test, "Sargan", sargan)
            tests.columns = pd.Index(["df1", "df2", "statistic", "p-value"])
        return InstrumentalSummary(self, estimates, tests)

    def _robust_test(self, vcov: Covariance, regression: Regression, first: int) -> tuple[float, int, int]:
        """The Wald test of an auxiliary regression, which `vcov` is given as a fit on the same rows."""
        fit = _Auxiliary(self.call, self.model_data, self._roles, regression, None)
        estimates = estimates_under(fit, vcov, "summary")
        count = int(np.count_nonzero(regression.solution.kept >= first))
        return _last_wald(estimates, count), count, fit.df_residual

    def glance(self) -> pd.DataFrame:
        """One row of measures of fit."""
        found = self.summary()
        row = {"r.squared": found.r_squared, "adj.r.squared": found.adj_r_squared, "sigma": self.sigma}
        row |= {"statistic": found.waldtest[0], "p.value": found.waldtest[1], "df": self.rank}
        return one_row(row | {"df.residual": self.df_residual, "nobs": self.nobs()})

    def _fit_statistics(self) -> dict[str, float]:
        return super()._fit_statistics() | {"Sigma": self.sigma}

    def _table_parts(self) -> TableParts:
        return TableParts("instrumental variable")

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        estimates = self._estimates()
        yield f"\nCall:\n{''.join(self.call.lines())}\n\nCoefficients:"
        yield from (Vector(format_numbers(estimates.values, digits), estimates.names, gap=2), "")


@dataclass(frozen=True, eq=False)
class _Auxiliary(InstrumentalFit):
    """A least-squares regression of a diagnostic test."""

    @property
    def _regressor_names(self) -> tuple[str, ...]:
        return tuple(f"x{at}" for at in range(self._regression.projected.shape[1]))

    def _estimates_with(self, root: Floats, df: Any) -> Estimates:
        solution = self._regression.solution
        names = (INTERCEPT,) * solution.intercept + self._regressor_names
        return Estimates(names, solution.coefficients[:, 0], root, np.full(len(names), -1), df)

    def _leverages(self) -> Floats:
        return self._regression.leverages()


def _classical_test(regression: Regression, first: int) -> tuple[float, int, int]:
    df = regression.n - regression.solution.rank
    return *classical_f(regression, first, df), df


def _last_wald(estimates: Estimates, count: int) -> float:
    """The F statistic of the last `count` estimable coefficients."""
    if not count or not np.isfinite(estimates.covariance()).all():
        return math.nan
    return wald_statistic(estimates, np.eye(estimates.rank)[-count:], np.zeros(count)) / count


@dataclass(frozen=True, eq=False)
class InstrumentalSummary(Report):
    """The summary of an `ivreg`: its `coefficients`, `diagnostics`, `sigma`, `r_squared`, `adj_r_squared`,
    `waldtest` and `vcov`.
    """

    _fit: InstrumentalFit
    _estimates: Estimates
    diagnostics: pd.DataFrame | None

    _default_digits = 4

    @property
    def coefficients(self) -> pd.DataFrame:
        """The table of the estimable coefficients."""
        estimates = self._estimates
        headings = coefficient_headings(estimates.df_of(np.empty(0)))
        return table(wald_tests(estimates)[estimates.estimable], estimates.estimable_names, headings)

    def coef(self) -> pd.DataFrame:
        """The table of the estimable coefficients."""
        return self.coefficients

    @property
    def vcov(self) -> pd.DataFrame:
        """The covariance that the tests use."""
        return self._estimates.covariance_table(False)

    @property
    def sigma(self) -> float:
        """The residual standard error."""
        return self._fit.sigma

    @property
    def r_squared(self) -> float:
        """One less the share of the response's variation that is in the residuals. It may be negative."""
        return self._fit._r_squares()[0]

    @property
    def adj_r_squared(self) -> float:
        """`r_squared`, adjusted for the number of coefficients."""
        return self._fit._r_squares()[1]

    @property
    def waldtest(self) -> Floats:
        """The test of all the slopes: its statistic, p-value and degrees of freedom."""
        count, df = self._estimates.rank - self._fit.model_data.intercept, self._estimates.df_of(np.empty(0))
        statistic = _last_wald(self._estimates, count)
        if math.isinf(df):
            return np.array([statistic * count, special.chdtrc(count, statistic * count), count])
        return np.array([statistic, special.fdtrc(count, df, statistic), count, df])

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        fit, found = self._fit, self.coefficients
        yield from ("\nCall:", *fit.call.lines(), "", "Residuals:")
        weights = 1.0 if fit.model_data.weights is None else fit.model_data.weights
        residuals = fit._regression.residuals() * np.sqrt(weights)
        yield residual_section(residuals, fit.model_data.index, digits, len(residuals) > 5)
        yield "\nCoefficients:"
        has_legend = self.diagnostics is None
        yield from coefficient_table(
            found, found.index, found.columns, digits, signif_stars, signif_legend=has_legend
        )
        if self.diagnostics is not None:
            yield from diagnostic_sections("Diagnostic tests", self.diagnostics, digits, signif_stars)
        statistic, p_value, *df = self.waldtest
        yield (
            f"\nResidual standard error: {format_number(float(f'{self.sigma:.{digits}g}'))} on "
            f"{fit.df_residual} degrees of freedom\n"
            f"Multiple R-Squared: {format_c(self.r_squared, digits)},\tAdjusted R-squared: "
            f"{format_c(self.adj_r_squared, digits)} \nWald test: {format_c(statistic, digits)} on "
            f"{' and '.join(map(format_number, df))} DF,  p-value: {format_pval(p_value, digits)} \n"
        )


@public
def ivreg(
    formula: FormulaLike,
    instruments: "FormulaLike | None" = None,
    data: object = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    weights: RowArgument = None,
    offset: RowArgument = None,
    contrasts: Mapping[str, object] | None = None,
    *,
    env: Environment | None = None,
) -> InstrumentalFit:
    """Two-stage least squares. A model that its instruments do not identify is an error.

    Parameters
    ----------
    formula
        As in "y ~ x + w | z + w": the regressors, a bar, and the instruments, which include the exogenous
        regressors. After the bar a dot stands for the regressors, as in "y ~ x + w | . - x + z".
    instruments
        The instruments as a formula of their own, such as "~ z + w".
    data, subset, na_action, weights, offset, contrasts, env
        As in `lm`. Pass the data by name.

    Returns
    -------
    A fit. `summary(fit, diagnostics=True)` also tests its instruments.

    >>> from rlike import coef, data
    >>> coef(ivreg("Ozone ~ Temp | Wind", data=data("airquality"))).round(2).tolist()
    [-276.62, 4.09]
    """
    call = record_fit(ivreg, locals(), code=("formula", "instruments", "subset", "weights", "offset"))
    if not isinstance(instruments, str | Formula | None):
        raise ArgumentError("The second argument of ivreg() is 'instruments', so pass the data as data=.")
    specification = specify(
        formula, data, subset, weights, offset, na_action, contrasts, env, update_rule=update_parts
    )
    if instruments is not None and not isinstance(formula, Respecified):
        given = specification.formula
        whole = Formula(given.response, joined_by_bars([given.right, as_formula(instruments).right]))
        specification = replace(specification, formula=whole)
        call = replace(call.changed(None, ["instruments"], formula=whole.node()), options={})
    specification, model, side = split_formula(specification)
    rows = formula_data(specification, model, [side] if side else [])
    columns, roles = columns_of(rows, side)
    return InstrumentalFit(call, rows, roles, roles.fit(columns.absorbing(None)), None)
