"""The fit that glm returns, and its verbs."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Literal, overload

import numpy as np
import pandas as pd

from rlike.arguments import confidence_level, match_option, public
from rlike.arrays import Floats, Ints, Labelled, series, table
from rlike.design.frame import FormulaData
from rlike.design.predictors import Predictors
from rlike.fits.fit import counted_rows
from rlike.fits.likelihood import LogLik
from rlike.fits.linear_functions import LinearFunctions
from rlike.fits.row_wise import predicts_row_wise, row_wise
from rlike.fits.scores import LinearScores
from rlike.fits.table_parts import TableParts
from rlike.inference.single_terms import Scope
from rlike.inference.wald import coefficient_positions, percent_labels, wald_intervals
from rlike.models.generalized import deviance_tables
from rlike.models.generalized.deviance_tables import checked_dispersion
from rlike.models.generalized.estimate import Estimate
from rlike.models.generalized.families import Family
from rlike.models.generalized.irls import Control, Scoring
from rlike.models.generalized.passes import CentredCoefs, Means, Model
from rlike.models.generalized.profile import profile_intervals
from rlike.models.generalized.refits import refitted, scored_by_deviance
from rlike.models.generalized.responses import as_observed, observed
from rlike.models.generalized.separation import Separation
from rlike.models.generalized.submodels import Submodels
from rlike.models.generalized.summary import GeneralizedSummary
from rlike.numerics.nested import Score
from rlike.regression.augmenting import with_diagnostics
from rlike.regression.fit import Regression
from rlike.regression.intervals import predict_regression
from rlike.regression.least_squares import householder_effects
from rlike.regression.prediction import Prediction, labelled_residuals
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Section
from rlike.reports.regression import deleted_rows_text
from rlike.reports.tidy import one_row
from rlike.resampling.tuning import Tuning, least_squares_tuning
from rlike.row_results import row_vector
from rlike.rtext import as_nan, format_number, numeric_vector, signif

_RESIDUAL_TYPES = ("deviance", "pearson", "working", "response", "partial")
_TABLE_LABELS = {
    ("gaussian", "identity"): "normal",
    ("binomial", "logit"): "logistic",
    ("binomial", "probit"): "probit",
    ("poisson", "log"): "Poisson",
    ("Gamma", "inverse"): "gamma",
}


@dataclass(frozen=True, eq=False)
class GeneralizedFit(Regression):
    """A generalized linear model.

    Its parts are R's. `coefficients`, `rank`, `effects`, `family` and `control` describe the model.
    `deviance` and `null_deviance` have `df_residual` and `df_null` degrees of freedom, and `aic` is the
    AIC. Each row has `y`, `prior_weights`, `linear_predictors`, `fitted_values`, and the working
    `residuals` and `weights`. `iter` counts the iterations, `converged` says whether they ended in time,
    and `boundary` whether the last step was cut short to keep the means possible. `separation` describes
    any infinite estimates.
    """

    estimate: Estimate
    generalized: ClassVar[bool] = True
    _large_sample: ClassVar[bool] = True
    _internal = ("estimate", "parameter_count", "scoring", "submodels", "warm_start")

    @property
    def family(self) -> Family:
        return self.estimate.family

    def _table_parts(self) -> TableParts:
        family, link = self.family.family, self.family.link
        return TableParts(
            _TABLE_LABELS.get((family, link), f"glm: {family}\nlink = {link}"), own_intervals=True
        )

    @property
    def control(self) -> Control:
        return self.estimate.control

    @property
    def deviance(self) -> float:
        return self.estimate.last.deviance

    @property
    def total_deviance(self) -> float:
        return self.deviance

    @property
    def null_deviance(self) -> float:
        """The deviance with only the intercept and the offset."""
        return self.estimate.null_deviance

    @property
    def df_null(self) -> int:
        return self.nobs() - self.solution.intercept

    @property
    def aic(self) -> float:
        """NaN for a quasi family."""
        return self.estimate.minus_two_loglik + 2 * self.parameter_count

    @property
    def parameter_count(self) -> int:
        """The coefficients, and the dispersion if it is estimated."""
        return self.rank + (self.family.theta is None and not self.family.has_known_dispersion)

    @property
    def iter(self) -> int:
        return self.estimate.last.count

    @property
    def converged(self) -> bool:
        return self.estimate.last.converged

    @property
    def boundary(self) -> bool:
        """Whether the last step was cut short to keep the means possible."""
        return self.estimate.last.boundary

    @property
    def separation(self) -> Separation | None:
        """With `is_complete`, `terms` and `rows`; None where every estimate is finite."""
        return self.estimate.separation

    @property
    def dispersion(self) -> float:
        if self.family.has_known_dispersion:
            return 1.0
        return self.estimate.pearson / self.df_residual if self.df_residual else math.nan

    @property
    def reference_df(self) -> float:
        return math.inf if self.family.has_known_dispersion else self.df_residual

    def _linear_functions(self, rows: Predictors) -> LinearFunctions:
        """As in R, marginal means have t tests only for the gaussian and Gamma families."""
        found = super()._linear_functions(rows)
        if self.family.family in ("gaussian", "Gamma") or self.family.has_known_dispersion:
            return found
        return replace(found, estimates=replace(self._estimates(), df=math.inf))

    @property
    @row_wise
    def residuals(self) -> "pd.Series[float]":
        """The working residuals."""
        return self._labelled(self.residual_values("working"))

    @property
    @row_wise
    def fitted_values(self) -> "pd.Series[float]":
        return self._labelled(self._means.mu)

    @property
    @row_wise
    def linear_predictors(self) -> "pd.Series[float]":
        return self._labelled(self._means.eta)

    @property
    @row_wise
    def weights(self) -> "pd.Series[float]":
        """The working weights."""
        return self._labelled(self.working_weights)

    @property
    @row_wise
    def prior_weights(self) -> "pd.Series[float]":
        """The weights given, times any numbers of trials."""
        return self._labelled(self._means.rows.weighted(np.ones(self.model_data.n)))

    @property
    @row_wise
    def y(self) -> "pd.Series[float]":
        """The response as numbers: for the binomial, the share of successes."""
        return self._labelled(self._means.rows.y)

    @property
    def effects(self) -> "pd.Series[float]":
        """Q'z for the working response z of the last iteration."""
        means = self._means_at(self.estimate.last.before)
        working = means.eta + means.working_residuals()
        effects, names = householder_effects(self, working[:, None], self.working_weights)
        return series(effects[:, 0], names)

    @property
    def linear_predictor(self) -> Floats:
        return self._means.eta

    @cached_property
    def working_weights(self) -> Floats:
        with np.errstate(all="ignore"):
            return self._means_at(self.estimate.last.before).working_weights()

    def residual_values(self, kind: str) -> Floats:
        values = self._means.residuals(kind)
        return values if kind != "deviance" or self.df_residual > 0 else np.zeros(len(values))

    def _scores(self) -> LinearScores:
        """The dispersion is the sandwich package's: sum((w r)^2) / sum(w) for working weights w."""
        scores, weights = super()._scores(), self.working_weights
        if self.family.has_known_dispersion or self.family.theta is not None or not weights.any():
            return scores
        return replace(scores, dispersion=float(np.square(scores.residuals * weights).sum() / weights.sum()))

    def inverse_link(self, eta: Floats) -> Floats:
        return np.asarray(self.family.linkinv(eta))

    def inverse_link_slope(self, eta: Floats) -> Floats:
        return np.asarray(self.family.mu_eta(eta))

    def scores_dropping(self, groups: Sequence[Ints]) -> list[Score]:
        every = np.arange(len(self.model_data.names))
        return self.submodels().scores([np.delete(every, group) for group in groups])

    def scoring(self, data: FormulaData | None = None) -> Scoring:
        """This way of fitting, on the fit's own design or another."""
        data = self.model_data if data is None else data
        return Scoring(
            Model(self.family, data.predictors.layout), data, self.control, self.estimate.floor
        ).quiet()

    def submodels(self) -> Submodels:
        return Submodels(self.scoring(), self.solution.triangle if self.warm_start else None)

    @property
    def warm_start(self) -> CentredCoefs | None:
        """The coefficients, if they are a sound start for a similar model.

        With other links than the canonical, scoring is so slow that R's last digits depend on its start.
        """
        is_sound = self.family.is_canonical and self.converged and not (self.boundary or self.separation)
        return self.estimate.last.coefs if is_sound else None

    @cached_property
    def _means(self) -> Means:
        return self._means_at(self.estimate.last.coefs)

    def _means_at(self, coefs: CentredCoefs | None) -> Means:
        data = self.model_data
        rows = observed(self.family, data)
        with np.errstate(all="ignore"):
            if coefs is None:
                return Means.first(self.family, rows)
            eta = data.predictors.map_linear(coefs.at)
            return Means.at(self.family, rows, eta if data.offset is None else eta + data.offset)

    def _labelled(self, values: Floats) -> "pd.Series[float]":
        return row_vector(values, self.model_data.index)

    def observations(self, by_label: bool = False) -> Callable[[FormulaData], FormulaData]:
        """The response as the likelihood sees it, however it was spelled."""
        if self.family.family == "gaussian":
            return super().observations()
        return counted_rows if by_label else partial(as_observed, self.family)

    def tuning(self) -> Tuning:
        if self.family.is_least_squares:
            return least_squares_tuning(self.model_data, self.tol, self.solution)
        tuning = Tuning(self.model_data, partial(refitted, self), solution=self.solution)
        return scored_by_deviance(self.family, tuning)

    @row_wise
    def fitted(self) -> "pd.Series[float]":
        """The fitted means; under na.exclude, with NaN in the dropped rows."""
        return self.per_row(self._means.mu)

    @overload
    def resid(
        self, type: Literal["deviance", "pearson", "working", "response"] = ...
    ) -> "pd.Series[float]": ...
    @overload
    def resid(self, type: str) -> Labelled: ...
    @public
    @row_wise
    def resid(self, type: str = "deviance") -> Labelled:
        """The residuals.

        Parameters
        ----------
        type
            "deviance", "pearson", "working", "response" or "partial".

        Returns
        -------
        A Series labelled by row, or for "partial" a DataFrame with a column for each term.
        """
        return labelled_residuals(self, match_option(type, "type", _RESIDUAL_TYPES))

    @public
    def summary(self, dispersion: float | None = None, correlation: bool = False) -> GeneralizedSummary:
        """The coefficients' tests: z where the family or `dispersion` fixes the dispersion, otherwise t.

        Parameters
        ----------
        dispersion
            A known dispersion, in place of the fit's.
        correlation
            Whether to show the correlations of the coefficients too.

        Returns
        -------
        A report that prints as R's, with the table in `coefficients`.
        """
        if dispersion is None:
            return GeneralizedSummary(self, self.dispersion, self.reference_df, correlation)
        return GeneralizedSummary(self, checked_dispersion(dispersion), math.inf, correlation)

    @public
    def confint(self, parm: str | Iterable[str] | None = None, level: float = 0.95) -> pd.DataFrame:
        """Profile-likelihood intervals for the coefficients named in `parm`, or for all.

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
        level = confidence_level(level)
        if self.family.is_least_squares:
            return wald_intervals(replace(self._estimates(), df=math.inf), parm, level)
        chosen = coefficient_positions(self.coefficient_names, parm)
        names = [self.coefficient_names[at] for at in chosen]
        return table(profile_intervals(self, chosen, level), names, percent_labels(level))

    def logLik(self) -> LogLik:
        """The log-likelihood; NaN for a quasi family."""
        return LogLik(-self.estimate.minus_two_loglik / 2, self.parameter_count, self.nobs())

    @public
    def extractAIC(self, scale: float = 0, k: float = 2) -> Floats:
        """The rank, and the criterion that `step` uses.

        Parameters
        ----------
        scale
            Unused, as in R.
        k
            The penalty for each coefficient.

        Returns
        -------
        An array of those two numbers.
        """
        return np.array([self.rank, self.aic + (k - 2) * self.rank])

    @overload
    def predict(
        self,
        newdata: object = ...,
        type: Literal["link", "response"] = ...,
        se_fit: Literal[False] = ...,
        *,
        rankdeficient: str = ...,
    ) -> "pd.Series[float]": ...
    @overload
    def predict(
        self,
        newdata: object = ...,
        type: str = ...,
        se_fit: bool = ...,
        dispersion: float | None = ...,
        terms: str | Iterable[str] | None = ...,
        *,
        rankdeficient: str = ...,
    ) -> Any: ...
    @public
    @predicts_row_wise
    def predict(
        self,
        newdata: object = None,
        type: str = "link",
        se_fit: bool = False,
        dispersion: float | None = None,
        terms: str | Iterable[str] | None = None,
        *,
        rankdeficient: str = "NAwarn",
    ) -> "Labelled | Prediction":
        """Predictions for `newdata`, or for the fit's own rows.

        Parameters
        ----------
        newdata
            A frame of new rows. By default the fit's own rows are used.
        type
            "link", "response" (means, such as probabilities) or "terms" (each term's share of the link).
        se_fit
            Whether to give standard errors too.
        dispersion
            A known dispersion for the standard errors, in place of the fit's.
        terms
            The terms wanted with `type="terms"`; by default, all.
        rankdeficient
            A prediction that is not estimable is NaN. "NA" drops the warning, and "warnif" gives R's
            arbitrary number.

        Returns
        -------
        A Series labelled by row, or a DataFrame for "terms". `se_fit` gives a report with `fit` and
        `se_fit`.
        """
        return predict_regression(
            self,
            newdata,
            kind=match_option(type, "type", ("link", "response", "terms")),
            se_fit=se_fit,
            sigma=math.sqrt(self.dispersion if dispersion is None else checked_dispersion(dispersion)),
            terms=terms,
            rankdeficient=rankdeficient,
        )

    @public
    def anova(
        self, *others: "GeneralizedFit", dispersion: float | None = None, test: str | bool | None = None
    ) -> AnovaTable:
        """The terms' deviances in sequence, or a comparison of nested fits.

        Parameters
        ----------
        *others
            More fits to the same rows. Each is tested against the one before it.
        dispersion
            A known dispersion.
        test
            "Chisq" or "LRT", "Rao", "F", "Cp", or False for none. The default is "F" where the dispersion
            is estimated, and otherwise "Chisq".

        Returns
        -------
        An analysis-of-deviance table.
        """
        if others:
            return deviance_tables.nested_table([self, *others], dispersion, test)
        return deviance_tables.sequential_table(self, dispersion, test)

    @public
    def drop1(self, scope: Scope = None, scale: float = 0, test: str = "none", k: float = 2) -> AnovaTable:
        """The effect of dropping each term that marginality allows.

        Parameters
        ----------
        scope, scale, test, k
            As in the function `drop1`.

        Returns
        -------
        A table with a row for the fit as it is, and one for each term dropped.
        """
        return deviance_tables.deletion_table(self, scope, scale, test, k)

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
        return deviance_tables.addition_table(self, scope, scale, test, k)

    def glance(self) -> pd.DataFrame:
        """The measures of fit, in one row."""
        null = {"null.deviance": self.null_deviance, "df.null": self.df_null}
        sizes = {"deviance": self.deviance, "df.residual": self.df_residual, "nobs": self.nobs()}
        return one_row(null | self._likelihood_columns() | sizes)

    @public
    def augment(
        self,
        data: object = None,
        newdata: object = None,
        type_predict: str = "link",
        type_residuals: str = "deviance",
        se_fit: bool = False,
    ) -> pd.DataFrame:
        """The model frame or `data`, with residuals and influence; or `newdata`, with predictions.

        Parameters
        ----------
        data, newdata, se_fit
            As in the function `augment`.
        type_predict
            The scale of `.fitted`: "link" or "response".
        type_residuals
            "deviance" or "pearson".

        Returns
        -------
        A DataFrame of the rows, with added columns whose names start with a dot.
        """
        as_means = match_option(type_predict, "type_predict", ("link", "response")) == "response"
        kind = match_option(type_residuals, "type_residuals", ("deviance", "pearson"))
        return with_diagnostics(self, data, newdata, se_fit, "none", 0.95, as_means, kind)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield "\nCall:  " + "\n".join(self.call.lines()) + "\n"
        if self.coefficient_names:
            yield "Coefficients:"
            yield numeric_vector(self.solution.coefficients[:, 0], self.coefficient_names, digits, gap=2)
        else:
            yield "No coefficients\n"
        yield f"\nDegrees of Freedom: {self.df_null} Total (i.e. Null);  {self.df_residual} Residual"
        if count := self.model_data.omitted_count:
            yield f"  ({deleted_rows_text(count)})"
        null, residual = as_nan(signif(np.array([self.null_deviance, self.deviance]), digits))
        null, residual, aic = map(format_number, (null, residual, signif(self.aic, digits)))
        yield f"Null Deviance:\t    {null} \nResidual Deviance: {residual} \tAIC: {aic}"
