"""The fit of lmer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from rlike.arguments import match_option, public
from rlike.arrays import Floats, Labelled, table
from rlike.design.model_data import AnyData
from rlike.errors import InputError
from rlike.fits.estimates import Estimates
from rlike.fits.rules import PredictionRule, RowResults
from rlike.inference.wald import coefficient_tests
from rlike.models.mixed.base import MixedFit
from rlike.models.mixed.criterion import Problem, Profiled
from rlike.models.mixed.degrees import KenwardRoger, Satterthwaite
from rlike.models.mixed.summary import MixedSummary

DDF = ("Satterthwaite", "Kenward-Roger", "lme4")


@dataclass(frozen=True, eq=False)
class LinearMixedFit(MixedFit):
    """A linear mixed model."""

    _problem: Problem
    _class_name: ClassVar[str] = "'lmerModLmerTest'"

    @property
    def _title(self) -> str:
        return "Linear mixed model fit by " + ("REML" if self._is_reml else "maximum likelihood ")

    @property
    def _is_reml(self) -> bool:
        return self._problem.reml

    @cached_property
    def _point(self) -> Profiled:
        return Profiled(self._problem, self._solution.parameters)

    @cached_property
    def _satterthwaite(self) -> Satterthwaite:
        return Satterthwaite(self._point, self._solution.root)

    @cached_property
    def _kenward_roger(self) -> KenwardRoger:
        if not self._is_reml:
            raise InputError("Kenward and Roger's method is for fits by REML. Fit again with REML=True.")
        return KenwardRoger(self._point, self._solution.root)

    def _satterthwaite_df(self, contrasts: Floats) -> float:
        return self._satterthwaite(contrasts)

    def _estimates(self) -> Estimates:
        return replace(super()._estimates(), df=self._satterthwaite_df)

    def _estimates_by(self, ddf: str) -> Estimates:
        """With the degrees of freedom, and the covariance, of one of `DDF`. "lme4" has infinitely many."""
        if ddf == "Kenward-Roger":
            return replace(self._estimates(), root=self._kenward_roger.adjusted_root, df=self._kenward_roger)
        return self._estimates() if ddf == "Satterthwaite" else super()._estimates()

    def _rule(self) -> PredictionRule:
        return PredictionRule(self._predictor())

    def _scaled_residuals(self) -> Callable[[AnyData], Floats]:
        return partial(_counted_residuals, self._rule(), self.sigma())

    def nobs(self) -> int:
        """The number of rows of positive weight."""
        return self._problem.count

    @public
    def summary(self, ddf: str = "Satterthwaite", correlation: bool | None = None) -> MixedSummary:
        """The variances of the random effects, and t tests of the fixed ones.

        Parameters
        ----------
        ddf
            The degrees of freedom: "Satterthwaite", "Kenward-Roger", or "lme4" for none.
        correlation
            Whether to print the correlations of the fixed effects. By default they are printed for up to 12.

        Returns
        -------
        A report.

        >>> from rlike import data, lmer
        >>> fit = lmer("Reaction ~ Days + (1 | Subject)", data("sleepstudy"))
        >>> fit.summary().coefficients["df"].round(1).tolist()
        [22.8, 161.0]
        """
        estimates = self._estimates_by(ddf := match_option(ddf, "ddf", DDF))
        df, names = estimates.each_df(), estimates.estimable_names
        tests = coefficient_tests(estimates.values[estimates.estimable], estimates.errors(), df)
        if ddf == "lme4":
            found = table(tests[:, :3], names, ("Estimate", "Std. Error", "t value"))
            return MixedSummary(self, self._title, "'lmerMod'", found, correlation)
        found = table(
            np.insert(tests, 2, df, axis=1), names, ("Estimate", "Std. Error", "df", "t value", "Pr(>|t|)")
        )
        return MixedSummary(
            self, f"{self._title}. t-tests use {ddf}'s method", "lmerModLmerTest", found, correlation
        )

    @public
    def predict(
        self,
        newdata: object = None,
        re_form: object = None,
        allow_new_levels: bool = False,
        type: str = "link",
    ) -> Labelled:
        """Predictions for new rows, or for the fit's own.

        Parameters
        ----------
        newdata
            The rows to predict.
        re_form
            The random effects to include: all for None, none for `np.nan` or "~0", or those of a formula
            such as "~(1 | g)".
        allow_new_levels
            Whether a group that the fit has not seen gets effects of zero, in place of an error.
        type
            "link" or "response", which are the same here.

        Returns
        -------
        A value for each row.

        >>> from rlike import data, lmer
        >>> fit = lmer("Reaction ~ Days + (Days | Subject)", data("sleepstudy"))
        >>> fit.predict({"Days": [0, 9]}, re_form="~0").round(1).tolist()
        [251.4, 345.6]
        """
        match_option(type, "type", ("link", "response"))
        return self._predicted(newdata, PredictionRule(self._predictor(re_form, allow_new_levels)))

    @public
    def resid(self, type: str = "response", scaled: bool = False) -> Labelled:  # type: ignore[override]
        """The response less the fitted values, which include the random effects.

        Parameters
        ----------
        type
            "response" or "working"; or "pearson" or "deviance", which multiply by the root of the weight.
        scaled
            Whether to divide by sigma.

        Returns
        -------
        A value for each row.

        >>> from rlike import data, lmer
        >>> print(round(lmer("Reaction ~ Days + (Days | Subject)", data("sleepstudy")).resid().iloc[0], 2))
        -4.1
        """
        is_weighted = match_option(type, "type", ("response", "working", "pearson", "deviance")) in (
            "pearson",
            "deviance",
        )
        residuals = partial(_residuals, is_weighted, self.sigma() if scaled else 1.0)
        return RowResults(self.model_data, replace(self._rule(), residuals=residuals)).resid()


def _residuals(is_weighted: bool, scale: float, data: AnyData, means: Floats) -> Floats:
    values = (data.y[:, None] - means) / scale
    return values * np.sqrt(data.weights)[:, None] if is_weighted and data.weights is not None else values


def _counted_residuals(rule: PredictionRule, sigma: float, data: AnyData) -> Floats:
    values = _residuals(True, sigma, data, rule.compute(data.predictors))[:, 0]
    return values if data.weights is None else np.where(data.weights > 0, values, np.nan)
