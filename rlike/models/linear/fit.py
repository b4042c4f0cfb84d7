"""The fit that lm returns, and its verbs."""

import math
import operator
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Literal, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from rlike.arguments import match_option, public
from rlike.arrays import Floats, Labelled, series
from rlike.design.specification import RowArgument
from rlike.errors import InputError, warn
from rlike.fits.likelihood import LogLik, gaussian_loglik, log_weights
from rlike.fits.row_wise import predicts_row_wise, row_wise
from rlike.fits.table_parts import FitStatistic, TableParts
from rlike.inference.hypotheses import Covariance, Hypotheses, hypothesis_table, with_options
from rlike.inference.single_terms import Scope
from rlike.regression import sums_of_squares as linear_anova
from rlike.regression.augmenting import with_diagnostics
from rlike.regression.criteria import linear_criteria
from rlike.regression.fit import Regression
from rlike.regression.intervals import predict_regression
from rlike.regression.least_squares import householder_effects, residuals_of
from rlike.regression.prediction import Prediction, labelled_residuals
from rlike.regression.summaries import LinearSummary
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Section
from rlike.reports.regression import call_sections
from rlike.reports.tidy import one_row
from rlike.resampling.tuning import Tuning, least_squares_tuning
from rlike.row_results import row_vector
from rlike.rtext import numeric_vector

_RESIDUAL_TYPES = ("working", "response", "deviance", "pearson", "partial")


class LinearFit(Regression):
    """A linear model fitted by least squares.

    Its parts are R's: `coefficients`, `residuals`, `fitted_values`, `weights`, the orthogonal `effects`,
    `rank`, `df_residual`, the model matrix `x` and the response `y`.
    """

    _cluster_type = "HC1"
    _wald_test = "F"

    def tuning(self) -> Tuning:
        return least_squares_tuning(self.model_data, self.tol, self.solution)

    @cached_property
    def _residuals(self) -> Floats:
        return residuals_of(self.solution, self.model_data)[:, 0]

    @property
    def dispersion(self) -> float:
        return self.deviance() / self.df_residual if self.df_residual else math.nan

    @property
    def reference_df(self) -> float:
        return self.df_residual

    @property
    def working_weights(self) -> Floats | None:
        return self.model_data.weights

    def residual_values(self, kind: str) -> Floats:
        weights = self.working_weights
        if weights is None or kind in ("working", "response"):
            return self._residuals
        return np.asarray(self._residuals * np.sqrt(weights))

    @property
    def linear_predictor(self) -> Floats:
        return self.model_data.y - self._residuals

    @property
    @row_wise
    def residuals(self) -> "pd.Series[float]":
        return row_vector(self._residuals, self.model_data.index)

    @property
    @row_wise
    def fitted_values(self) -> "pd.Series[float]":
        return row_vector(self.linear_predictor, self.model_data.index)

    @property
    def x(self) -> pd.DataFrame:
        return self.model_matrix()

    @property
    def y(self) -> "pd.Series[float]":
        return row_vector(self.model_data.y, self.model_data.index)

    @property
    def weights(self) -> "pd.Series[float] | None":
        return self._weights_by_row

    @property
    def effects(self) -> "pd.Series[float]":
        """Q'y, for the Householder QR that R takes: one for each coefficient, then those of the residuals."""
        effects, names = householder_effects(self, self.model_data.responses, self.working_weights)
        return series(effects[:, 0], names)

    @row_wise
    def fitted(self) -> "pd.Series[float]":
        """The fitted values; under na.exclude, with NaN in the dropped rows."""
        return self.per_row(self.linear_predictor)

    @overload
    def resid(
        self, type: Literal["working", "response", "deviance", "pearson"] = ...
    ) -> "pd.Series[float]": ...
    @overload
    def resid(self, type: str) -> Labelled: ...
    @public
    @row_wise
    def resid(self, type: str = "working") -> Labelled:
        """The residuals.

        Parameters
        ----------
        type
            "working" or "response" for the plain residuals, "deviance" or "pearson" for weighted ones, or
            "partial".

        Returns
        -------
        A Series labelled by row, or for "partial" a DataFrame with a column for each term.
        """
        return labelled_residuals(self, match_option(type, "type", _RESIDUAL_TYPES))

    def deviance(self) -> float:
        """The residual sum of squares, weighted."""
        return self.total_deviance

    @public
    def summary(self, correlation: bool = False) -> LinearSummary:
        """The coefficients' t tests, R-squared and the overall F test.

        Parameters
        ----------
        correlation
            Whether to show the correlations of the coefficients too.

        Returns
        -------
        A report that prints as R's, with parts such as `coefficients`, `sigma` and `r_squared`.
        """
        if self.df_residual and self.is_perfect:
            warn("The fit is essentially perfect, so its summary may be unreliable.")
        return LinearSummary(self, self.dispersion, self.df_residual, correlation)

    @public
    def logLik(self, REML: bool = False) -> LogLik:
        """The Gaussian log-likelihood, or the restricted one.

        Parameters
        ----------
        REML
            Whether to give the restricted likelihood.

        Returns
        -------
        A float that also has `df`, the number of parameters, and `nobs`.
        """
        n = self.df_residual if REML else self.nobs()
        value = gaussian_loglik(self.deviance(), n)
        if self.is_weighted:
            value += self.model_data.reduce(log_weights, operator.add) / 2
        if REML:
            value += np.log(self.solution.covariance_root().diagonal()).sum()
        return LogLik(value, self.rank + 1, n)

    @public
    def extractAIC(self, scale: float = 0, k: float = 2) -> Floats:
        """The rank, and the AIC that `step` uses; with a known error variance `scale`, Mallows' Cp.

        Parameters
        ----------
        scale, k
            As in the function `extractAIC`.

        Returns
        -------
        An array of those two numbers.
        """
        return np.array(
            [self.rank, linear_anova.criterion(self.deviance(), self.rank, self.nobs(), scale, k)]
        )

    @overload
    def predict(
        self,
        newdata: object = ...,
        se_fit: Literal[False] = ...,
        *,
        interval: Literal["none"] = ...,
        type: Literal["response"] = ...,
        rankdeficient: str = ...,
    ) -> "pd.Series[float]": ...
    @overload
    def predict(
        self,
        newdata: object = ...,
        se_fit: bool = ...,
        scale: float | None = ...,
        df: float = ...,
        interval: str = ...,
        level: float = ...,
        type: str = ...,
        terms: str | Iterable[str] | None = ...,
        *,
        pred_var: ArrayLike | None = ...,
        weights: RowArgument = ...,
        rankdeficient: str = ...,
    ) -> Any: ...
    @public
    @predicts_row_wise
    def predict(
        self,
        newdata: object = None,
        se_fit: bool = False,
        scale: float | None = None,
        df: float = math.inf,
        interval: str = "none",
        level: float = 0.95,
        type: str = "response",
        terms: str | Iterable[str] | None = None,
        *,
        pred_var: ArrayLike | None = None,
        weights: RowArgument = None,
        rankdeficient: str = "NAwarn",
    ) -> "Labelled | Prediction":
        """Predictions for `newdata`, or for the fit's own rows.

        Parameters
        ----------
        newdata
            A frame of new rows. By default the fit's own rows are used.
        se_fit
            Whether to give standard errors too.
        scale, df
            A residual standard error and its degrees of freedom, in place of the fit's.
        interval
            "none", "confidence" for the mean, or "prediction" for a new response.
        level
            The confidence level.
        type
            "response", or "terms" for each term's share.
        terms
            The terms wanted with `type="terms"`; by default, all.
        pred_var
            The variance of each new response, for prediction intervals.
        weights
            The weights of the new rows, which divide the residual variance. By default they are the fit's
            own expression, evaluated in the new rows.
        rankdeficient
            A prediction that is not estimable is NaN. "NA" drops the warning, and "warnif" gives R's
            arbitrary number.

        Returns
        -------
        A Series labelled by row. An interval gives a DataFrame of `fit`, `lwr` and `upr`, and "terms" one
        with a column for each term. `se_fit` gives a report with `fit` and `se_fit`.
        """
        if scale is None:
            scale, df = self.sigma(), self.df_residual
        elif not (scale >= 0 and df > 0):
            raise InputError(f"'scale' must not be negative and 'df' must be positive, not {scale} and {df}.")
        return predict_regression(
            self,
            newdata,
            se_fit=se_fit,
            sigma=scale,
            df=df,
            interval=match_option(interval, "interval", ("none", "confidence", "prediction")),
            level=level,
            kind=match_option(type, "type", ("response", "terms")),
            terms=terms,
            pred_var=pred_var,
            weights=weights,
            rankdeficient=rankdeficient,
        )

    @public
    def anova(self, *others: Regression, scale: float = 0, test: str | None = "F") -> AnovaTable:
        """The terms' sums of squares in sequence, or a comparison of nested fits.

        Parameters
        ----------
        *others
            More fits to the same rows. Each is tested against the one before it.
        scale
            A known error variance for the comparison. With 0 it comes from the largest model.
        test
            The test of the comparison: "F", "Chisq" or "Cp".

        Returns
        -------
        An analysis-of-variance table.
        """
        if others:
            return linear_anova.nested_table([self, *others], scale, test)
        return linear_anova.sequential_table(self)

    @public
    def drop1(self, scope: Scope = None, scale: float = 0, test: str = "none", k: float = 2) -> AnovaTable:
        """The effect of dropping each term that marginality allows. `test` is "none", "F" or "Chisq".

        Parameters
        ----------
        scope, scale, test, k
            As in the function `drop1`.

        Returns
        -------
        A table with a row for the fit as it is, and one for each term dropped.
        """
        return linear_anova.deletion_table(self, scope, scale, test, k)

    @public
    def add1(self, scope: Scope = None, scale: float = 0, test: str = "none", k: float = 2) -> AnovaTable:
        """The effect of adding each term of `scope`, a formula or labels.

        Parameters
        ----------
        scope, scale, test, k
            As in the function `add1`.

        Returns
        -------
        A table with a row for the fit as it is, and one for each term added.
        """
        return linear_anova.addition_table(self, scope, scale, test, k)

    @public
    def linearHypothesis(
        self,
        hypothesis_matrix: Hypotheses,
        rhs: ArrayLike | None = None,
        test: str | None = "F",
        vcov_: Covariance = None,
        singular_ok: bool = False,
        *,
        vcov: Covariance = None,
        cluster: object = None,
        white_adjust: bool | str = False,
    ) -> AnovaTable:
        """Tests equations in the coefficients, such as ["wt = 0", "2 * hp = qsec"], or a matrix and `rhs`.

        Parameters
        ----------
        hypothesis_matrix, rhs, test, vcov_, singular_ok, vcov, cluster, white_adjust
            As in the function `linearHypothesis`.

        Returns
        -------
        A table that compares the restricted model with the fit.
        """
        covariance = self._white_adjusted(white_adjust, vcov if vcov_ is None else vcov_)
        covariance = with_options(covariance, cluster)
        return hypothesis_table(
            self, hypothesis_matrix, rhs, test or "F", covariance, singular_ok, self.total_deviance
        )

    @public
    def criteria(self, convention: str = "R", full: "LinearFit | None" = None) -> pd.DataFrame:
        """The fit's RSS, Cp, AIC, BIC, GCV and other criteria.

        Parameters
        ----------
        convention, full
            As in the function `criteria`.

        Returns
        -------
        A DataFrame of one row.
        """
        return linear_criteria(self, convention, full)

    def _fit_statistics(self) -> dict[str, float]:
        summary = LinearSummary(self, self.dispersion, self.reference_df)
        found = super()._fit_statistics() | {"R2": summary.r_squared, "R2 Adj.": summary.adj_r_squared}
        found["Sigma"] = FitStatistic(summary.sigma, [self.df_residual])
        if summary.fstatistic is not None:
            f, *df = summary.fstatistic
            found["F"] = FitStatistic(f, df, float(special.fdtrc(df[0], df[1], f)))
        return found

    def _table_parts(self) -> TableParts:
        return TableParts("OLS")

    def glance(self) -> pd.DataFrame:
        """The measures of fit, in one row."""
        summary = LinearSummary(self, self.dispersion, self.reference_df)
        f, df, error_df = [math.nan] * 3 if summary.fstatistic is None else summary.fstatistic
        measures = {
            "r.squared": summary.r_squared,
            "adj.r.squared": summary.adj_r_squared,
            "sigma": summary.sigma,
        }
        test = {"statistic": f, "p.value": special.fdtrc(df, error_df, f), "df": df}
        sizes = {"deviance": self.solution.rss[0], "df.residual": self.df_residual, "nobs": self.nobs()}
        return one_row(measures | test | self._likelihood_columns() | sizes)

    @public
    def augment(
        self,
        data: object = None,
        newdata: object = None,
        se_fit: bool = False,
        interval: str = "none",
        conf_level: float = 0.95,
    ) -> pd.DataFrame:
        """The model frame or `data`, with residuals and influence; or `newdata`, with predictions.

        Parameters
        ----------
        data, newdata, se_fit, interval, conf_level
            As in the function `augment`.

        Returns
        -------
        A DataFrame of the rows, with added columns whose names start with a dot.
        """
        interval = match_option(interval, "interval", ("none", "confidence", "prediction"))
        return with_diagnostics(self, data, newdata, se_fit, interval, conf_level)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from call_sections(self.call)
        if self.coefficient_names:
            yield "Coefficients:"
            yield numeric_vector(self.solution.coefficients[:, 0], self.coefficient_names, digits, gap=2)
        else:
            yield "No coefficients"
        yield ""
