"""The fit that glm returns, and its verbs."""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Literal, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import confidence_level, match_option, public
from rlike.arrays import Floats, Labelled, table
from rlike.calls.recording import Call
from rlike.design.frame import formula_data
from rlike.design.specification import Specification
from rlike.fits.augmenting import with_diagnostics
from rlike.fits.likelihood import LogLik
from rlike.fits.row_wise import predicts_row_wise, row_wise
from rlike.inference.hypotheses import Covariance, Hypotheses, hypothesis_table
from rlike.inference.single_terms import Scope
from rlike.models.generalized import deviance_tables
from rlike.models.generalized.base import Generalized
from rlike.models.generalized.deviance_tables import checked_dispersion
from rlike.models.generalized.estimate import estimate
from rlike.models.generalized.families import as_family
from rlike.models.generalized.irls import as_control
from rlike.models.generalized.profile import profile_intervals
from rlike.models.generalized.refits import deviance_loss, refitted
from rlike.models.generalized.summary import GeneralizedSummary
from rlike.regression.fit import FormulaFit, coefficient_positions, percent_labels
from rlike.regression.intervals import predict_regression
from rlike.regression.least_squares import completed
from rlike.regression.prediction import Prediction, labelled_residuals
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Section
from rlike.reports.regression import deleted_rows_text
from rlike.reports.tidy import one_row
from rlike.resampling.tuning import Tunable, Tuning, least_squares_tuning
from rlike.rtext import as_nan, format_number, numeric_vector, signif

_RESIDUAL_TYPES = ("deviance", "pearson", "working", "response", "partial")


class GeneralizedFit(Generalized, Tunable):
    """A generalized linear model. Its parts have R's names: `coefficients`, `deviance`, `aic`, `iter`, ..."""

    def refit(self, call: Call, specification: Specification, options: Mapping[str, Any]) -> FormulaFit:
        control = {name: value for name, value in vars(self.control).items() if name not in options}
        own: dict[str, Any] = {"family": self.family, "control": control}
        if specification.formula == self.terms.formula:
            own["start"] = self.estimate.start
        elif "start" not in options:
            # The old values were for other columns.
            call = call.changed(drop=["start"])
        return fit_generalized(call, specification, **{**own, **options})

    def tuning(self) -> Tuning:
        if self.family.is_least_squares:
            return least_squares_tuning(self.model_data, self.tol, self.solution)
        return Tuning(
            self.model_data,
            partial(refitted, self),
            loss=partial(deviance_loss, self.family),
            measure=f"{self.family.parent.replace('.', ' ').title()} Deviance",
            inverse_link=self.inverse_link,
            solution=self.solution,
        )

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
        """Residuals: "deviance", "pearson", "working" or "response"; by term, "partial"."""
        return labelled_residuals(self, match_option(type, "type", _RESIDUAL_TYPES))

    @public
    def summary(self, dispersion: float | None = None, correlation: bool = False) -> GeneralizedSummary:
        """The coefficients' tests: z where the family or `dispersion` fixes the dispersion, otherwise t."""
        if dispersion is None:
            return GeneralizedSummary(self, self.dispersion, self.reference_df, correlation)
        return GeneralizedSummary(self, checked_dispersion(dispersion), math.inf, correlation)

    @public
    def confint(self, parm: str | Iterable[str] | None = None, level: float = 0.95) -> pd.DataFrame:
        """Profile-likelihood intervals for the coefficients named in `parm`, or for all."""
        level = confidence_level(level)
        if self.family.is_least_squares:
            return self.wald_intervals(parm, level, math.inf)
        chosen = coefficient_positions(self.coefficient_names, parm)
        names = [self.coefficient_names[at] for at in chosen]
        return table(profile_intervals(self, chosen, level), names, percent_labels(level))

    def logLik(self) -> LogLik:
        """The log-likelihood; NaN for a quasi family."""
        return LogLik(-self.estimate.misfit / 2, self.parameter_count, self.nobs())

    @public
    def extractAIC(self, scale: float = 0, k: float = 2) -> Floats:
        """The rank, and the AIC with a penalty of `k` for each coefficient. As in R, `scale` is unused."""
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

        `type` is "link", "response" (means, such as probabilities) or "terms" (each term's share of the
        link). `se_fit=True` returns a report with `fit` and `se_fit`. A prediction that is not estimable is
        NaN: `rankdeficient="NA"` drops the warning, and "warnif" gives R's arbitrary number.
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
        self, *others: Generalized, dispersion: float | None = None, test: str | bool | None = None
    ) -> AnovaTable:
        """The terms' deviances in sequence or, given more fits, a test of each against the prior.

        `test` is "Chisq" or "LRT", "Rao", "F", "Cp", or False for none. The default is "F" where the
        dispersion is estimated, and otherwise "Chisq".
        """
        if others:
            return deviance_tables.nested_table([self, *others], dispersion, test)
        return deviance_tables.sequential_table(self, dispersion, test)

    @public
    def drop1(self, scope: Scope = None, scale: float = 0, test: str = "none", k: float = 2) -> AnovaTable:
        """The effect of dropping each term that marginality allows. `test`: "LRT", "Chisq", "Rao" or "F"."""
        return deviance_tables.deletion_table(self, scope, scale, test, k)

    @public
    def add1(self, scope: Scope = None, scale: float = 0, test: str = "none", k: float = 2) -> AnovaTable:
        """The effect of adding each term of `scope`, a formula or labels."""
        return deviance_tables.addition_table(self, scope, scale, test, k)

    @public
    def linearHypothesis(
        self,
        hypothesis_matrix: Hypotheses,
        rhs: ArrayLike | None = None,
        test: str = "Chisq",
        vcov_: Covariance = None,
        singular_ok: bool = False,
        *,
        vcov: Covariance = None,
    ) -> AnovaTable:
        """The Wald test of equations in the coefficients, such as "wt = 0", or of a matrix and `rhs`."""
        covariance = vcov if vcov_ is None else vcov_
        return hypothesis_table(self, hypothesis_matrix, rhs, test, covariance, singular_ok, with_rss=False)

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
        """The model frame or `data`, with residuals and influence; or `newdata`, with predictions."""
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


def fit_generalized(
    call: Call,
    specification: Specification,
    family: object,
    start: object = None,
    control: object = None,
    **settings: object,
) -> GeneralizedFit:
    """`settings` are the arguments of glm_control."""
    chosen, rules = as_family("gaussian" if family is None else family), as_control(control, settings)
    data = formula_data(specification)
    result = estimate(data, chosen, rules, start)
    return completed(GeneralizedFit(call, data, result.last.solution, rules.tol, result), specification)
