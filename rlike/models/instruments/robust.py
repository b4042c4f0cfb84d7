"""The fit that lm_robust and iv_robust return."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from rlike.arguments import confidence_level, match_option, public
from rlike.arrays import Floats, series, table
from rlike.design.groups import Grouping
from rlike.design.layout import INTERCEPT
from rlike.design.predictors import Predictors
from rlike.design.tables import with_intercept
from rlike.errors import InputError
from rlike.fits.estimates import Estimates
from rlike.fits.linear_functions import LinearFunctions
from rlike.fits.scores import LinearScores
from rlike.fits.table_parts import TableParts
from rlike.inference.hypotheses import Covariance
from rlike.inference.wald import t_quantile, wald_intervals, wald_tests
from rlike.models.fixed_effects.groups import dummy_leverages
from rlike.models.fixed_effects.regression import LEVERAGE_ONE, Regression, cluster_meat, clustered_root
from rlike.models.fixed_effects.rows import refuse_absorbed_regressors
from rlike.models.instruments.bias_reduced import bias_reduced
from rlike.models.instruments.diagnostics import diagnostic_sections
from rlike.models.instruments.fit import TwoStageFit
from rlike.numerics.covariances import semidefinite_root
from rlike.reports.base import Report, Section
from rlike.reports.regression import call_sections
from rlike.reports.tidy import one_row
from rlike.row_results import row_table, row_vector
from rlike.rtext import format_c, format_number, format_pval, numeric_table

_HEADINGS = ("Estimate", "Std. Error", "t value", "Pr(>|t|)", "CI Lower", "CI Upper", "DF")


@dataclass(frozen=True)
class Method:
    """A kind of standard errors. `absorbed` is the rank of the dummies of the `fixed` effects."""

    kind: str
    clusters: Grouping | None
    fixed: tuple[Grouping, ...]
    absorbed: int

    def error_df(self, regression: Regression) -> int:
        return regression.n - regression.solution.rank - self.absorbed

    def test_df(self, regression: Regression) -> int:
        return self.clusters.levels.count - 1 if self.clusters else self.error_df(regression)

    def leverages(self, regression: Regression) -> Floats:
        return regression.leverages() + dummy_leverages(self.fixed, regression.system.columns.weights)

    def meat(self, regression: Regression) -> tuple[Floats, Floats]:
        """The meat, and the degrees of freedom of each coefficient."""
        n, rank, df = regression.n, regression.solution.rank, self.error_df(regression) or math.nan
        each = np.full(rank, float(self.test_df(regression)))
        if self.kind in ("classical", "none"):
            return np.eye(rank) * (regression.rss / df if self.kind == "classical" else math.nan), each
        if self.clusters and self.kind == "CR2":
            return bias_reduced(regression, self.fixed, self.clusters)
        if self.clusters:
            count = self.clusters.levels.count
            factor = count / (count - 1) * (n - 1) / df if self.kind == "stata" else 1.0
            return cluster_meat(regression.score_rows(), self.clusters.codes, count) * factor, each
        if self.kind in ("HC0", "HC1"):
            return regression.row_meat() * (n / df if self.kind == "HC1" else 1.0), each
        hat = self.leverages(regression)
        # A row of leverage one has no residual, and so adds nothing.
        rest = np.where(hat < LEVERAGE_ONE, 1 - hat, np.inf)
        return regression.row_meat(rest ** (-1 if self.kind == "HC2" else -2)), each

    def root(self, meat: Floats) -> Floats:
        return clustered_root(meat) if self.clusters else semidefinite_root(meat)

    def test(self, regression: Regression, first: int) -> tuple[float, int, int]:
        return *regression.wald(first, self.meat(regression)[0]), self.test_df(regression)


@dataclass(frozen=True)
class _EachDf:
    """A coefficient's own degrees of freedom, or the smallest among those in a contrast."""

    each: Floats

    def __call__(self, contrasts: Floats) -> float:
        return float(self.each[contrasts.any(axis=0)].min(initial=np.inf))


class RobustPrediction(NamedTuple):
    """Predictions, or a table of them with their intervals, and their standard errors."""

    fit: Any
    se_fit: Any


@dataclass(frozen=True, eq=False)
class RobustErrorsFit(TwoStageFit):
    """A fit by `lm_robust` or `iv_robust`. It prints its table of coefficients.

    Its parts are `coefficients`, `std_error`, `statistic`, `p_value`, `conf_low`, `conf_high`, `df`,
    `df_residual`, `rank`, `se_type`, `alpha`, `nclusters`, `fitted_values`, `residuals`, `weights`,
    `res_var`, `r_squared`, `adj_r_squared`, `fstatistic` and, if they were asked for, `diagnostics`.
    """

    _method: Method
    _meat: Floats
    _df: Floats
    alpha: float
    diagnostics: pd.DataFrame | None

    def _estimates(self) -> Estimates:
        root = self._regression.solution.covariance_root() @ self._method.root(self._meat)
        return self._estimates_with(
            root, _EachDf(self._df) if self.se_type == "CR2" else self._method.test_df(self._regression)
        )

    @property
    def _test_df(self) -> float | Callable[[Floats], float]:
        return self._estimates().df

    def _scores(self) -> LinearScores:
        return self._regression.scores(
            self._regressor_names, lambda: self._method.leverages(self._regression)
        )

    def _linear_functions(self, rows: Predictors) -> LinearFunctions:
        """Fixed effects stand in for an intercept that has no estimate, so only differences of means do."""
        found, own = super()._linear_functions(rows), self._estimates()
        if not self._fixed:
            return found
        refuse_absorbed_regressors(self.formula_data, self._method.fixed)
        names, values, terms = (INTERCEPT, *own.names), np.append(np.nan, own.values), np.append(0, own.terms)
        matrix = np.column_stack([np.ones(rows.n), found.matrix])
        return replace(found, matrix=matrix, estimates=replace(own, names=names, values=values, terms=terms))

    def _table(self) -> pd.DataFrame:
        estimates = self._estimates()
        ends = wald_intervals(estimates, None, 1 - self.alpha).to_numpy()
        return table(
            np.column_stack([wald_tests(estimates), ends, estimates.spread(self._df)]),
            estimates.names,
            _HEADINGS,
        )

    @property
    def _added_parts(self) -> Mapping[str, object]:
        found, names = self._table(), ("std_error", "statistic", "p_value", "conf_low", "conf_high", "df")
        return {
            **super()._added_parts,
            **{name: found.iloc[:, at].rename(None) for at, name in enumerate(names, 1)},
        }

    @property
    def se_type(self) -> str:
        """The kind of standard errors."""
        return self._method.kind

    @property
    def nclusters(self) -> int | None:
        """The number of clusters."""
        return self._method.clusters.levels.count if self._method.clusters else None

    @property
    def df_residual(self) -> int:
        """The number of rows less that of coefficients and fixed effects."""
        return self._method.error_df(self._regression)

    @property
    def res_var(self) -> float:
        """The residual variance, for a row of average weight."""
        regression = self._regression
        return (
            regression.rss / (self.df_residual or math.nan) * regression.n / regression.system.triangle.weight
        )

    @property
    def r_squared(self) -> float:
        """The share of the response's variation that the model explains, fixed effects included."""
        return self._r_squares()[0]

    @property
    def adj_r_squared(self) -> float:
        """`r_squared`, adjusted for the number of parameters."""
        return self._r_squares()[1]

    @property
    def fstatistic(self) -> "pd.Series[float]":
        """The robust F statistic of all the slopes, with its degrees of freedom."""
        found = *self._regression.wald(self._first_slope, self._meat), self._method.test_df(self._regression)
        return series(np.array(found), ("value", "numdf", "dendf"))

    @public
    def confint(self, parm: Any = None, level: float | None = None) -> pd.DataFrame:
        """Intervals from each coefficient's own t distribution.

        Parameters
        ----------
        parm, level
            The names of the coefficients, by default all, and the confidence level, by default 1 - `alpha`.

        Returns
        -------
        A DataFrame of lower and upper ends.
        """
        return wald_intervals(self._estimates(), parm, 1 - self.alpha if level is None else level)

    @public
    def tidy(  # type: ignore[override]
        self,
        conf_int: bool = True,
        conf_level: float | None = None,
        exponentiate: bool = False,
        vcov: Covariance = None,
    ) -> pd.DataFrame:
        """A row for each coefficient.

        Parameters
        ----------
        conf_int, conf_level
            Whether to add intervals, and their level, by default 1 - `alpha`.
        exponentiate, vcov
            As in the function `tidy`.

        Returns
        -------
        A DataFrame under broom's names, with each test's `df` and the `outcome`.
        """
        frame = super().tidy(
            conf_int, 1 - self.alpha if conf_level is None else conf_level, exponentiate, vcov
        )
        return frame.assign(df=self._estimates().spread(self._df), outcome=self.model_data.response_name)

    def glance(self) -> pd.DataFrame:
        """One row of measures of fit."""
        value, count, df = self.fstatistic
        row = {"r.squared": self.r_squared, "adj.r.squared": self.adj_r_squared, "statistic": value}
        row |= {"p.value": float(special.fdtrc(count, df, value)), "df.residual": df}
        return one_row({**row, "nobs": self.nobs(), "se_type": self.se_type})

    @public
    def predict(
        self, newdata: object = None, se_fit: bool = False, interval: str = "none", alpha: float = 0.05
    ) -> Any:
        """Predictions, which are NaN for a fixed effect's group that the fit has not seen.

        Parameters
        ----------
        newdata
            A frame of new rows. By default the fit's own are used.
        se_fit, interval, alpha
            For a model without fixed effects: whether to add standard errors, and a "confidence" or a
            "prediction" interval of level 1 - `alpha`.

        Returns
        -------
        A Series labelled by row. With errors or intervals, a result whose parts are `fit` and `se_fit`.
        """
        interval = match_option(interval, "interval", ("none", "confidence", "prediction"))
        if not se_fit and interval == "none":
            return self._predicted(newdata, self._rule())
        if self._fixed:
            raise InputError(
                "Absorbed fixed effects have no standard errors, so neither have the predictions."
            )
        rows = self.model_data.predictors if newdata is None else self.model_data.design.read(newdata)
        estimates, values = self._estimates(), self._predictor(rows)[:, 0]
        errors = estimates.errors(with_intercept(rows)[:, estimates.estimable])
        errors[np.isnan(values)] = np.nan
        found: Any = row_vector(values, rows.index)
        if interval != "none":
            band_errors = errors if interval == "confidence" else np.sqrt(errors**2 + self.res_var)
            margin = band_errors * t_quantile(1 - confidence_level(alpha, "alpha"), self.df_residual)
            found = row_table(
                np.column_stack([values, values - margin, values + margin]), rows.index, ("fit", "lwr", "upr")
            )
        return RobustPrediction(found, row_vector(errors, rows.index) if se_fit else None)

    def summary(self) -> "RobustErrorsSummary":
        """The table of coefficients with the call and the measures of fit."""
        return RobustErrorsSummary(self)

    def _table_parts(self) -> TableParts:
        method = self._method
        kind = f"by: {method.clusters.levels.name}" if method.clusters else ""
        label = "instrumental variable" if self._roles.endogenous else "OLS"
        return TableParts(label, None, kind, [one.levels.name for one in method.fixed])

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        found = self._table()
        yield numeric_table(found, found.index, found.columns, digits)


@dataclass(frozen=True, eq=False)
class RobustErrorsSummary(Report):
    """The summary of an `lm_robust` or `iv_robust`: the table of `coefficients`, and the fit's `r_squared`,
    `adj_r_squared`, `fstatistic`, `se_type` and `diagnostics`.
    """

    _fit: RobustErrorsFit

    _default_digits = 4

    @property
    def coefficients(self) -> pd.DataFrame:
        """The estimates, with their tests, intervals and degrees of freedom."""
        return self._fit._table()

    def coef(self) -> pd.DataFrame:
        """The estimates, with their tests, intervals and degrees of freedom."""
        return self.coefficients

    @property
    def _added_parts(self) -> Mapping[str, object]:
        names = ("r_squared", "adj_r_squared", "fstatistic", "se_type", "diagnostics")
        return {name: getattr(self._fit, name) for name in names}

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        fit, found = self._fit, self.coefficients
        yield from call_sections(fit.call)
        yield f"{'Weighted, ' * fit.is_weighted}Standard error type:  {fit.se_type} \n"
        aliased = len(found) - fit.rank
        yield (
            "Coefficients:"
            + f" ({aliased} not defined because the design matrix is rank deficient)" * bool(aliased)
        )
        yield numeric_table(found, found.index, found.columns, digits)
        plain, adjusted = format_c(fit.r_squared, digits), format_c(fit.adj_r_squared, digits)
        yield f"\nMultiple R-squared:  {plain} ,\tAdjusted R-squared:  {adjusted}" + " " * (not fit._fixed)
        mark = " (proj. model)" * bool(fit._fixed)
        if fit._fixed:
            within = float(np.sum(fit._regression.system.triangle.factor[:, -1] ** 2))
            plain, adjusted = (format_c(value, digits) for value in fit._r_squares(within))
            yield f"Multiple R-squared{mark}:  {plain} ,\tAdjusted R-squared{mark}:  {adjusted} "
        value, count, df = fit.fstatistic
        if count:
            p_value = format_pval(float(special.fdtrc(count, df, value)), digits)
            both = f"{format_number(int(count))} and {format_number(int(df))}"
            yield f"F-statistic{mark}: {format_c(value, digits)} on {both} DF,  p-value: {p_value}"
        if fit.diagnostics is not None:
            yield from diagnostic_sections("Diagnostics", fit.diagnostics, digits, signif_stars)
