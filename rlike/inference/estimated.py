"""The verbs of every fit that has estimates with a covariance."""

import math
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import confidence_level, match_option, public
from rlike.arrays import Floats, series
from rlike.design.predictors import Predictors
from rlike.fits.estimates import Estimates
from rlike.fits.fit import Fit
from rlike.fits.forwarding import applies, method_of
from rlike.fits.likelihood import LogLik
from rlike.fits.linear_functions import LinearFunctions, model_matrix_functions
from rlike.fits.table_parts import TableParts
from rlike.formulas.nodes import Node
from rlike.inference import clustered, coefficient_tests, collinearity, sandwich
from rlike.inference.hypotheses import (
    Covariance,
    Hypotheses,
    contrast_t_test,
    estimates_under,
    hypothesis_table,
    with_options,
)
from rlike.inference.marginal_tests import MarginalTests
from rlike.inference.refitted_terms import refitted_table
from rlike.inference.single_terms import Scope, terms_to_add, terms_to_drop
from rlike.inference.wald import wald_intervals, wald_tests
from rlike.reports.anova_table import AnovaTable
from rlike.reports.htest import HTest
from rlike.reports.methods import needs
from rlike.reports.tidy import coefficient_frame, exponentiated


class Estimated(Fit):
    """A fit that defines `_estimates`, and so has Wald tests, intervals, `tidy` and a place in tables.

    A method `logLik() -> LogLik` adds `AIC`, `BIC`, `extractAIC`, `drop1`, `add1` and `step`. A method
    `_scores() -> Scores` adds the sandwich covariances. A model with an exact route overrides the verb.

    The regression table (`modelsummary`, `stargazer`) knows no model by name. It reads `_estimates` and two
    hooks, both of which have defaults:

    - `_fit_statistics() -> dict[str, float]` gives the rows at the foot. Add to those of `super()`.
    - `_table_parts() -> TableParts` gives the model's label, the kind of its standard errors, its fixed
      effects, the SDs of its random effects and its equations. See `rlike.fits.table_parts`.

    Marginal means and effect plots (`emmeans`, `ggpredict`) know no model by name either. Their hooks
    have defaults, which serve a linear predictor that is the model matrix times the coefficients:

    - `_linear_functions(rows, ...) -> LinearFunctions` gives the predictions for the rows of a grid, with the
      offset, the link and any outcomes. Its further parameters, such as `mode` or `lmer_df`, become options
      of `emmeans`. See `rlike.fits.linear_functions`.
    - `_grid_variables() -> tuple[Node, ...]` names what those predictions read besides the terms.
    - `_error_variance() -> float | None` allows prediction intervals.
    """

    _large_sample: ClassVar[bool] = False
    """Whether `coeftest` gives z tests even where the dispersion is estimated, as it does for a glm."""

    _wald_test: ClassVar[str] = "Chisq"
    """The default `test` of `linearHypothesis`, `waldtest` and `Anova`."""
    _tidy_has_p_values: ClassVar[bool] = True
    """False where R's summary gives none."""
    _cluster_type: ClassVar[str] = "HC0"
    """The default `type` of `vcovCL`."""

    vcovHC = needs("_scores")(sandwich.vcovHC)
    vcovCL = needs("_scores")(clustered.vcovCL)
    coeftest = coefficient_tests.coeftest
    coefci = coefficient_tests.coefci
    vif = collinearity.vif

    def _estimates(self) -> Estimates:
        raise NotImplementedError

    def _linear_functions(self, rows: Predictors) -> LinearFunctions:
        """The predictions for `rows`, which come from `design.read` and hold no groups.

        The default matches the model matrix to the estimates by name, and takes the link from the fit's
        `family`, if it has one. The degrees of freedom are those of `_estimates`. To change a part, call
        `dataclasses.replace` on the result of `super()`. If a `mode` chooses the scale, `ggpredict` asks
        for "prob" from a model whose response is a factor, and otherwise for the default.
        """
        family = cast(Any, self).family if applies(self, "family") else None
        return model_matrix_functions(rows, self._estimates().names, family)

    def _grid_variables(self) -> tuple[Node, ...]:
        """The extras that `_linear_functions` reads: a smooth's variables, or the right of a zero model."""
        return ()

    def _error_variance(self) -> float | None:
        """The variance of a new response about its prediction, if it is normal and the same for all rows."""
        return None

    @property
    def _error_df(self) -> float | None:
        """The residual degrees of freedom that tables of tests show, if the model has any."""
        return cast(float | None, cast(Any, self).df_residual) if applies(self, "df_residual") else None

    @property
    def _test_df(self) -> float | Callable[[Floats], float] | None:
        """The degrees of freedom of `coeftest`, where they are not those of the estimates."""
        return math.inf if self._large_sample else None

    def nobs(self) -> int:
        """The number of rows used."""
        return self.model_data.n

    @property
    def coefficients(self) -> "pd.Series[float]":
        """The estimates, with NaN for the aliased ones."""
        estimates = self._estimates()
        return series(estimates.values, estimates.names)

    @public
    def coef(self, complete: bool = True) -> "pd.Series[float]":
        """The coefficients.

        Parameters
        ----------
        complete
            Whether to keep aliased coefficients, as NaN.

        Returns
        -------
        A Series by coefficient.
        """
        return self.coefficients if complete else self.coefficients.dropna()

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

    @public
    def confint(self, parm: str | Iterable[str] | None = None, level: float = 0.95) -> pd.DataFrame:
        """Wald intervals for the coefficients named in `parm`, or for all.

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
        return wald_intervals(self._estimates(), parm, level)

    @public
    def tidy(
        self,
        conf_int: bool = False,
        conf_level: float = 0.95,
        exponentiate: bool = False,
        vcov: Covariance = None,
        cluster: object = None,
    ) -> pd.DataFrame:
        """A row for each coefficient, under broom's names.

        Parameters
        ----------
        conf_int
            Whether to add the interval's limits, as `conf.low` and `conf.high`.
        conf_level
            The confidence level.
        exponentiate
            Whether to exponentiate the estimates and limits.
        vcov
            Another covariance matrix, or a function of the fit that gives one. The intervals are then
            Wald's.
        cluster
            The groups for clustered standard errors, as in `vcovCL`.

        Returns
        -------
        A DataFrame with `term`, `estimate`, `std.error`, `statistic` and `p.value`.
        """
        level, estimates = (
            confidence_level(conf_level, "conf_level"),
            estimates_under(self, vcov, "tidy", cluster),
        )
        intervals = None
        if conf_int:
            intervals = (
                self.confint(level=level)
                if vcov is None and cluster is None
                else wald_intervals(estimates, None, level)
            )
        frame = coefficient_frame(estimates.names, wald_tests(estimates), intervals)
        if exponentiate:
            frame = exponentiated(frame)
        return frame if self._tidy_has_p_values else frame.drop(columns="p.value")

    @public
    def contrast_test(
        self,
        c: Hypotheses,
        rhs: float = 0,
        alternative: str = "two.sided",
        conf_level: float = 0.95,
        vcov: Covariance = None,
    ) -> HTest:
        """The t or z test and interval of one combination of coefficients, such as "wt - hp".

        Parameters
        ----------
        c, rhs, alternative, conf_level, vcov
            As in the function `contrast_test`.

        Returns
        -------
        A test result, with the estimate, the statistic, the p-value and the interval.
        """
        return contrast_t_test(self, c, rhs, alternative, conf_level, vcov)

    @public
    def linearHypothesis(
        self,
        hypothesis_matrix: Hypotheses,
        rhs: ArrayLike | None = None,
        test: str | None = None,
        vcov_: Covariance = None,
        singular_ok: bool = False,
        *,
        vcov: Covariance = None,
        cluster: object = None,
    ) -> AnovaTable:
        """The Wald test of equations in the coefficients, such as "wt = 0", or of a matrix and `rhs`.

        Parameters
        ----------
        hypothesis_matrix, rhs, test, vcov_, singular_ok, vcov, cluster
            As in the function `linearHypothesis`.

        Returns
        -------
        A table that compares the restricted model with the fit.
        """
        covariance = with_options(vcov if vcov_ is None else vcov_, cluster)
        return hypothesis_table(
            self, hypothesis_matrix, rhs, test or self._wald_test, covariance, singular_ok
        )

    @public
    def Anova(
        self,
        *,
        type: int | str = "II",
        test_statistic: str | None = None,
        white_adjust: bool | str = False,
        vcov_: Covariance = None,
        singular_ok: bool | None = None,
        vcov: Covariance = None,
    ) -> AnovaTable:
        """Type II or type III tests of the terms.

        Parameters
        ----------
        type, test_statistic, white_adjust, vcov_, singular_ok, vcov
            As in the function `Anova`.

        Returns
        -------
        A table with a row for each term.
        """
        covariance = self._white_adjusted(white_adjust, vcov_ if vcov is None else vcov)
        return self._marginal_table(type, test_statistic, covariance, singular_ok)

    def _marginal_table(
        self, type: int | str, statistic: str | None, vcov: Covariance, singular_ok: bool | None
    ) -> AnovaTable:
        """Wald tests: "Chisq" or "Wald", or "F" for a model with residual degrees of freedom."""
        choices = ("Chisq", "Wald") if self._error_df is None else ("Chisq", "Wald", "F")
        is_f = (
            match_option(
                statistic or (self._wald_test if "F" in choices else "Chisq"), "test_statistic", choices
            )
            == "F"
        )
        marginal = MarginalTests.of(self, type, vcov, singular_ok, with_intercept=True)
        return marginal.table(
            "Analysis of Deviance Table", marginal.wald_columns(self._error_df if is_f else None)
        )

    def _white_adjusted(self, white_adjust: bool | str, otherwise: Covariance) -> Covariance:
        """The covariance that car's `white.adjust` asks for, if it asks for one."""
        if not white_adjust:
            return otherwise
        choices = ("hc3", "hc0", "hc1", "hc2", "hc4")
        kind = match_option("hc3" if white_adjust is True else white_adjust, "white_adjust", choices)
        return cast(pd.DataFrame, method_of(self, "vcovHC")(kind.upper()))

    def _likelihood(self) -> LogLik:
        return cast(LogLik, cast(Any, self).logLik())

    def _likelihood_columns(self) -> dict[str, float]:
        """For `glance`."""
        return {"logLik": float(self._likelihood()), "AIC": self.AIC(), "BIC": self.BIC()}

    def _fit_statistics(self) -> dict[str, float]:
        """The rows at the foot of a regression table, under the names that R's modelsummary gives them.

        Each layout translates and orders these: "Num.Obs.", "R2", "R2 Adj.", "R2 Within", "R2 Within Adj.",
        "R2 Pseudo", "R2 Marg.", "R2 Cond.", "AIC", "BIC", "ICC", "Log.Lik.", "F", "RMSE" and "Sigma". Any
        other name, such as "Num.Events", is shown as it is. An `int` prints as a count, NaN is left out, and
        a `FitStatistic` carries degrees of freedom and a p-value.
        """
        found: dict[str, float] = {"Num.Obs.": self.nobs()}
        if hasattr(type(self), "logLik"):
            found |= {"AIC": self.AIC(), "BIC": self.BIC(), "Log.Lik.": float(self._likelihood())}
        return found

    def _table_parts(self) -> TableParts:
        """The model's own headings and rows in a regression table."""
        return TableParts()

    @needs("logLik")
    @public
    def AIC(self, k: float = 2) -> float:
        """Akaike's information criterion.

        Parameters
        ----------
        k
            The penalty for each parameter.

        Returns
        -------
        A float: -2 logLik + k df.
        """
        likelihood = self._likelihood()
        return -2 * likelihood + k * likelihood.df

    @needs("logLik")
    def BIC(self) -> float:
        """AIC with k = log(n)."""
        return self.AIC(k=math.log(self._likelihood().nobs))

    @needs("logLik")
    @public
    def extractAIC(self, scale: float = 0, k: float = 2) -> Floats:
        """The number of parameters, and the criterion that `step` uses.

        Parameters
        ----------
        scale
            Unused, as in R.
        k
            The penalty for each parameter.

        Returns
        -------
        An array of those two numbers.
        """
        return np.array([self._likelihood().df, self.AIC(k)])

    @needs("logLik")
    @public
    def drop1(self, scope: Scope = None, scale: float = 0, test: str = "none", k: float = 2) -> AnovaTable:
        """The effect of dropping each term that marginality allows.

        Parameters
        ----------
        scope, k
            As in the function `drop1`.
        scale
            Unused.
        test
            "none" or "Chisq".

        Returns
        -------
        A table with a row for the fit as it is, and one for each term dropped.
        """
        return refitted_table(self, "-", terms_to_drop(self, scope), test, k)

    @needs("logLik")
    @public
    def add1(self, scope: Scope = None, scale: float = 0, test: str = "none", k: float = 2) -> AnovaTable:
        """The effect of adding each term of `scope`, a formula or labels.

        Parameters
        ----------
        scope, k
            As in the function `add1`.
        scale
            Unused.
        test
            "none" or "Chisq".

        Returns
        -------
        A table with a row for the fit as it is, and one for each term added.
        """
        return refitted_table(self, "+", terms_to_add(self, scope), test, k)
