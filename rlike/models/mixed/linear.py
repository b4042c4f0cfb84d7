"""The fit of lmer."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from rlike.arguments import flag, match_option, number, public, refuse_argument
from rlike.arrays import Floats, Labelled, table
from rlike.base.draws import rnorm
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.errors import InputError
from rlike.expressions.population import moments
from rlike.fits.augmenting import beside_rows, observed_in, rows_to_augment
from rlike.fits.estimates import Estimates
from rlike.fits.likelihood import LogLik
from rlike.fits.linear_functions import LinearFunctions
from rlike.fits.rules import PredictionRule, RowResults
from rlike.fits.table_parts import TableParts
from rlike.formulas.deparse import deparse
from rlike.formulas.nodes import Keyword
from rlike.inference.hypotheses import Covariance
from rlike.inference.single_terms import Scope, chosen_terms, terms_to_drop
from rlike.inference.wald import coefficient_tests
from rlike.models.mixed.base import MixedFit
from rlike.models.mixed.criterion import Problem, Profiled, problem_of
from rlike.models.mixed.degrees import KenwardRoger, Satterthwaite
from rlike.models.mixed.elimination import Elimination, eliminated, random_tests
from rlike.models.mixed.explained import variance_parts
from rlike.models.mixed.hypotheses import term_contrasts
from rlike.models.mixed.intervals import spreads
from rlike.models.mixed.search import solved
from rlike.models.mixed.simulation import with_response
from rlike.models.mixed.summary import MixedSummary
from rlike.models.mixed.tables import f_table, table_type, wald_table
from rlike.numerics.least_squares import DEFAULT_TOLERANCE
from rlike.regression.least_squares import fit_least_squares
from rlike.reports.anova_table import AnovaTable
from rlike.row_results import RowTable, RowVector

DDF = ("Satterthwaite", "Kenward-Roger", "lme4")


@dataclass(frozen=True, eq=False)
class LinearMixedFit(MixedFit):
    """A linear mixed model.

    Its parts are `call`, `coefficients` (the fixed effects), `converged`, `df_residual`, `fitted_values`,
    `residuals`, `weights`, `offset`, `model`, `terms`, `assign`, `xlevels`, `contrasts` and `na_action`.
    """

    _problem: Problem
    _class_name: ClassVar[str] = "'lmerModLmerTest'"

    @property
    def _title(self) -> str:
        return "Linear mixed model fit by " + ("REML" if self._is_reml else "maximum likelihood ")

    @property
    def _is_reml(self) -> bool:
        return self._problem.reml

    @cached_property
    def _linear_model(self) -> Profiled:
        return Profiled(self._problem, self._solution.parameters)

    @cached_property
    def _satterthwaite(self) -> Satterthwaite:
        return Satterthwaite(self._linear_model, self._solution.root)

    @cached_property
    def _kenward_roger(self) -> KenwardRoger:
        if not self._is_reml:
            raise InputError("Kenward and Roger's method is for fits by REML. Fit again with REML=True.")
        return KenwardRoger(self._linear_model, self._solution.root)

    def _satterthwaite_df(self, contrasts: Floats) -> float:
        return self._satterthwaite(contrasts)

    def _estimates(self) -> Estimates:
        return replace(super()._estimates(), df=self._satterthwaite_df)

    def _estimates_with_df(self, ddf: str) -> Estimates:
        """With the degrees of freedom, and the covariance, of one of `DDF`. "lme4" has infinitely many."""
        if (ddf := match_option(ddf, "ddf", DDF)) == "Kenward-Roger":
            return replace(self._estimates(), root=self._kenward_roger.adjusted_root, df=self._kenward_roger)
        return self._estimates() if ddf == "Satterthwaite" else super()._estimates()

    def _rule(self) -> PredictionRule:
        return PredictionRule(self._predictor())

    def _scaled_residuals(self) -> Callable[[AnyData], Floats]:
        return partial(_counted_residuals, self._rule(), self.sigma())

    def _linear_functions(
        self, rows: Predictors, lmer_df: str | None = None, mode: str | None = None
    ) -> LinearFunctions:
        """As in emmeans, the default is Kenward and Roger's method, or Satterthwaite's for a fit by ML."""
        names = dict(zip(("satterthwaite", "kenward-roger", "asymptotic"), DDF, strict=True))
        default = "kenward-roger" if self._is_reml else "satterthwaite"
        method = match_option(str(lmer_df or mode or default).lower(), "lmer_df", list(names))
        return replace(
            super()._linear_functions(rows),
            estimates=self._estimates_with_df(names[method]),
            df_method=method,
        )

    def _drawn_responses(self, predictors: Floats, weights: Floats | None) -> Floats:
        # A row of weight zero has an infinite variance.
        spreads = self.sigma() / (1.0 if weights is None else np.sqrt(np.where(weights > 0, weights, np.nan)))
        return np.asarray(predictors + (rnorm(predictors.size).reshape(predictors.shape[::-1]) * spreads).T)

    def _with_response(self, response: Floats, is_near: bool = False) -> Self:
        weights = self.model_data.weights
        data = with_response(
            self.formula_data, response if weights is None else np.where(weights > 0, response, 0)
        )
        problem = problem_of(data, self._structure, fit_least_squares(data, DEFAULT_TOLERANCE), self._is_reml)
        fit = self._solved_again(problem, self._solution.parameters if is_near else None)
        return replace(fit, model_data=data, _is_refitted=True)

    def _solved_again(self, problem: Problem, start: Floats | None = None) -> Self:
        old = self._solution
        return replace(
            self,
            _problem=problem,
            _solution=solved(problem, np.isnan(old.coefficients), old.null_space, start),
        )

    def _by_likelihood(self) -> Self:
        if not self._is_reml:
            return self
        call = replace(self.call.changed(REML=Keyword("FALSE")), options={**self.call.options, "REML": False})
        return replace(self._solved_again(replace(self._problem, reml=False)), call=call)

    def _profile_intervals(self, chosen: Sequence[int], level: float) -> Floats:
        from rlike.models.mixed.profile import Profiles

        fit = self._by_likelihood()
        return Profiles(fit._problem, fit._solution.parameters, level).intervals(spreads(self), chosen)

    def _marginal_table(
        self, type: int | str, statistic: str | None, vcov: Covariance, singular_ok: bool | None
    ) -> AnovaTable:
        is_f = match_option(statistic or "Chisq", "test_statistic", ("Chisq", "F")) == "F"
        return wald_table(
            self, type, vcov, singular_ok, partial(self._estimates_with_df, "Kenward-Roger") if is_f else None
        )

    def _table_parts(self) -> TableParts:
        return replace(super()._table_parts(), label="linear mixed-effects")

    def _fit_statistics(self) -> dict[str, float]:
        marginal, conditional = self.r_squaredGLMM().iloc[0]
        errors = moments(self.model_data.population(partial(_counted_residuals, self._rule(), None)))
        return self._explained_statistics(
            marginal, conditional, errors.squares / errors.count + errors.mean**2
        )

    def _step(
        self,
        ddf: str = "Satterthwaite",
        alpha_random: float = 0.1,
        alpha_fixed: float = 0.05,
        reduce_fixed: bool = True,
        reduce_random: bool = True,
        keep: str | Iterable[str] | None = None,
        **others: object,
    ) -> Elimination:
        """What `step` does."""
        for name in others:
            refuse_argument("step", name, list(inspect.signature(self._step).parameters)[:-1])
        random = number(alpha_random, "alpha_random", 0, 1) if flag(reduce_random, "reduce_random") else 1
        fixed = number(alpha_fixed, "alpha_fixed", 0, 1) if flag(reduce_fixed, "reduce_fixed") else 1
        kept = () if keep is None else chosen_terms(self, keep, "keep")
        return eliminated(self, match_option(ddf, "ddf", DDF[:2]), random, fixed, kept)

    @property
    def weights(self) -> "RowVector | None":
        """The weights of the rows used, if the fit has any."""
        return self._weights_by_row

    @public
    def logLik(self, REML: bool | None = None) -> LogLik:
        """The log-likelihood, or the restricted one for a fit by REML.

        Parameters
        ----------
        REML
            Which of the two to give at the fit's estimates, if not its own.

        Returns
        -------
        A float that also has `df` and `nobs`.
        """
        if REML is None or self._is_reml == REML:
            return super().logLik()
        point = Profiled(replace(self._problem, reml=bool(REML)), self._solution.parameters)
        return LogLik(-point.value / 2, self._parameter_count, self.nobs())

    def r_squaredGLMM(self) -> pd.DataFrame:
        """The shares of variance explained by the fixed effects, `R2m`, and with the random ones, `R2c`."""
        fixed, random = variance_parts(self)
        shares = np.array([[fixed, fixed + random]]) / (fixed + random + self.sigma() ** 2)
        return pd.DataFrame(shares, columns=["R2m", "R2c"])

    @public
    def anova(
        self,
        *others: object,
        type: int | str = "III",
        ddf: str = "Satterthwaite",
        refit: bool = True,
        model_names: Sequence[str] | None = None,
        test: str = "Chisq",
    ) -> AnovaTable:
        """F tests of the fixed terms, or likelihood-ratio tests between fits.

        Parameters
        ----------
        *others
            More fits to the same rows, with or without random effects.
        type
            "I", "II" or "III", or 1, 2 or 3. No type depends on the coding of the factors.
        ddf
            The degrees of freedom: "Satterthwaite", "Kenward-Roger", or "lme4" for a plain sequential table.
        refit
            Whether fits by REML are compared after fitting them by maximum likelihood.
        model_names
            The names of the fits compared; by default, the arguments as typed.
        test
            "Chisq" or "LRT", which are the same.

        Returns
        -------
        A table.
        """
        kind, ddf = table_type(type, ("I", "II", "III")), match_option(ddf, "ddf", DDF)
        if others or ddf == "lme4":
            return super().anova(*others, refit=refit, model_names=model_names, test=test)
        heading = [f"Type {kind} Analysis of Variance Table with {ddf}'s method"]
        return f_table(
            self._estimates_with_df(ddf),
            self.sigma(),
            term_contrasts(self, kind),
            self.terms.term_labels,
            heading,
        )

    @public
    def drop1(
        self,
        scope: Scope = None,
        scale: float = 0,
        test: str = "none",
        k: float = 2,
        ddf: str = "Satterthwaite",
    ) -> AnovaTable:
        """F tests of the fixed terms that marginality allows to be dropped.

        Parameters
        ----------
        scope
            As in the function `drop1`.
        scale
            Unused.
        test, k
            With ddf="lme4": "none" or "Chisq", and the penalty of the AIC.
        ddf
            "Satterthwaite" or "Kenward-Roger"; or "lme4" to compare fits by maximum likelihood.

        Returns
        -------
        A table with a row for each term.
        """
        if (ddf := match_option(ddf, "ddf", DDF)) == "lme4":
            return super().drop1(scope, scale, test, k)
        estimates, labels = self._estimates_with_df(ddf), terms_to_drop(self, scope)
        assign = estimates.terms[estimates.estimable]
        contrasts = [
            np.eye(len(assign))[assign == self.terms.term_labels.index(label) + 1] for label in labels
        ]
        heading = [f"Single term deletions using {ddf}'s method:", "\nModel:", deparse(self.formula().node())]
        return f_table(estimates, self.sigma(), contrasts, labels, heading)

    @public
    def ranova(self, reduce_terms: bool = True) -> AnovaTable:
        """Likelihood-ratio tests of the random terms.

        Parameters
        ----------
        reduce_terms
            Whether to test each slope of a term, or else the whole term.

        Returns
        -------
        A table with a row for the fit as it is, and one for each smaller model.
        """
        return random_tests(self, reduce_terms)[0]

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
        estimates = self._estimates_with_df(ddf := match_option(ddf, "ddf", DDF))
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
        se_fit: bool = False,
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
        se_fit
            Whether to give standard errors too. They take the variances of the model as known.

        Returns
        -------
        A value for each row or, with `se_fit`, a report with the parts `fit` and `se_fit`.

        >>> from rlike import data, lmer
        >>> fit = lmer("Reaction ~ Days + (Days | Subject)", data("sleepstudy"))
        >>> fit.predict({"Days": [0, 9]}, re_form="~0").round(1).tolist()
        [251.4, 345.6]
        """
        match_option(type, "type", ("link", "response"))
        rule = PredictionRule(self._predictor(re_form, allow_new_levels))
        values = self._predicted(newdata, rule)
        return self._with_errors(values, newdata, rule, re_form) if se_fit else values

    @cached_property
    def _leverages(self) -> Floats:
        data = self.model_data
        return self._prediction_variances(data.predictors) * (1.0 if data.weights is None else data.weights)

    def _cooks(self) -> Floats:
        scaled, hat = np.nan_to_num(self._scaled_residuals()(self.model_data)), self._leverages
        return np.asarray(np.square(scaled / (1 - hat)) * hat / (self._estimates().rank or np.nan))

    def hatvalues(self) -> RowVector:
        """The leverage of each row on its own fitted value, which includes the random effects."""
        return self.per_row(self._leverages)

    def rstudent(self) -> RowVector:
        """The residuals over their standard errors. As in lme4, sigma is that of all the rows."""
        return self.per_row(self._scaled_residuals()(self.model_data) / np.sqrt(1 - self._leverages))

    def cooks_distance(self) -> RowVector:
        """Cook's distance of each row, from its leverage and residual."""
        return self.per_row(self._cooks())

    @public
    def augment(self, data: object = None, newdata: object = None) -> RowTable:
        """The rows with `.fitted`, `.resid` and `.fixed`, the prediction without random effects.

        Parameters
        ----------
        data
            The data of the fit, to have all its columns in place of the model frame.
        newdata
            Other rows to predict. The fit's own also get `.hat` and `.cooksd`.

        Returns
        -------
        A table of the rows.
        """
        newdata, rows = rows_to_augment(self.model_data, self._rule(), newdata)
        columns = {".fitted": self._predictor()(rows)[:, 0]}
        observed = self.model_data.y if newdata is None else observed_in(self.model_data, newdata)
        if observed is not None:
            columns[".resid"] = observed - columns[".fitted"]
        if newdata is None:
            columns |= {".hat": self._leverages, ".cooksd": self._cooks()}
        columns[".fixed"] = self._predictor("~0")(rows)[:, 0]
        return beside_rows(self.model_data, data, newdata, rows, columns)

    @public
    def resid(self, type: str = "response", scaled: bool = False) -> Labelled:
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
        kind = match_option(type, "type", ("response", "working", "pearson", "deviance"))
        residuals = partial(_residuals, kind in ("pearson", "deviance"), self.sigma() if scaled else 1.0)
        return RowResults(self.model_data, replace(self._rule(), residuals=residuals)).resid()


def _residuals(is_weighted: bool, scale: float, data: AnyData, means: Floats) -> Floats:
    values = (data.y[:, None] - means) / scale
    return values * np.sqrt(data.weights)[:, None] if is_weighted and data.weights is not None else values


def _counted_residuals(rule: PredictionRule, sigma: float | None, data: AnyData) -> Floats:
    """Scaled by `sigma` and the weights, if it is given. A row of weight zero has NaN."""
    values = _residuals(bool(sigma), sigma or 1.0, data, rule.compute(data.predictors))[:, 0]
    return values if data.weights is None else np.where(data.weights > 0, values, np.nan)
