"""The fit of glmer and glmer_nb."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import as_numbers, match_option, public, whole_number
from rlike.arrays import Floats, Labelled, table
from rlike.design.frame import FormulaData
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.errors import InputError
from rlike.fits.augmenting import beside_rows, rows_to_augment
from rlike.fits.fit import counted_rows
from rlike.fits.rules import PredictionRule, RowResults
from rlike.fits.table_parts import TableParts
from rlike.inference.wald import coefficient_tests
from rlike.models.generalized.families import Family
from rlike.models.generalized.passes import Means
from rlike.models.generalized.responses import as_observed, observed
from rlike.models.mixed import generalized_draws as draws
from rlike.models.mixed.base import MixedFit
from rlike.models.mixed.control import Control
from rlike.models.mixed.criterion import Profiled
from rlike.models.mixed.explained import variance_parts
from rlike.models.mixed.intervals import spreads
from rlike.models.mixed.latent import latent_variances
from rlike.models.mixed.simulation import drawn_predictors
from rlike.models.mixed.summary import MixedSummary
from rlike.models.mixed.tables import sequential_table
from rlike.numerics.random.seeding import seeded
from rlike.pairing import paired
from rlike.reports.anova_table import AnovaTable
from rlike.row_results import RowTable, RowVector, row_vector

if TYPE_CHECKING:
    from rlike.models.mixed.laplace_search import Coordinates

_RESIDUAL_TYPES = ("deviance", "pearson", "working", "response")


@dataclass(frozen=True, eq=False)
class GeneralizedMixedFit(MixedFit):
    """A generalized linear mixed model.

    Its parts are `call`, `coefficients` (the fixed effects), `family`, `nAGQ`, `converged`, `df_residual`,
    `fitted_values`, `residuals`, `prior_weights`, `weights` (the working ones), `offset`, `model`, `terms`,
    `assign`, `xlevels`, `contrasts` and `na_action`.
    """

    family: Family
    nAGQ: int
    _coordinates: "Coordinates"
    _control: Control
    _class_name: ClassVar[str] = "glmerMod"

    @property
    def _title(self) -> str:
        method = f"Adaptive Gauss-Hermite Quadrature, nAGQ = {self.nAGQ}"
        method = "Laplace Approximation" if self.nAGQ == 1 else method
        return f"Generalized linear mixed model fit by maximum likelihood ({method})"

    def _family_lines(self) -> Sequence[str]:
        return (f" Family: {self.family.family}  ( {self.family.link} )",)

    @property
    def _has_scale(self) -> bool:
        return not self.family.distribution.is_discrete

    @property
    def _parameter_count(self) -> int:
        """As in R, a negative binomial's theta counts even if it was given."""
        return super()._parameter_count + (self.family.theta is not None)

    @property
    def _optimizer(self) -> str:
        return self._control.optimizer

    def _rule(self) -> PredictionRule:
        return PredictionRule(
            self._predictor(),
            mean=self.family.linkinv,
            residuals=partial(_residuals, self.family, "deviance", 1.0),
        )

    def _scaled_residuals(self) -> Callable[[AnyData], Floats]:
        return partial(_counted_residuals, self.family, self._rule(), self.sigma())

    @cached_property
    def _means(self) -> Means:
        rows = self.model_data
        with np.errstate(all="ignore"):
            return Means.at(
                self.family, observed(self.family, rows), self._predictor()(rows.predictors)[:, 0]
            )

    def _part(self, name: str) -> Any:
        if name == "glmer.nb.theta":
            return np.nan if self.family.theta is None else float(self.family.theta)
        return self._means.rows.y.copy() if name == "y" else super()._part(name)

    def nobs(self) -> int:
        """The number of rows of positive weight."""
        weights = observed(self.family, self.model_data).weights
        return self.model_data.n if weights is None else int(np.count_nonzero(weights))

    @property
    def prior_weights(self) -> RowVector:
        """The weights of the rows used. For a binomial response they include the trials."""
        return row_vector(self._means.rows.weighted(np.ones(self.model_data.n)), self.model_data.index)

    @property
    def weights(self) -> RowVector:
        """The working weights."""
        return row_vector(self._means.working_weights(), self.model_data.index)

    def observations(self, by_label: bool = False) -> Callable[[FormulaData], FormulaData]:
        """The response as the likelihood sees it, however it was spelled."""
        if self.family.family == "gaussian":
            return super().observations()
        return counted_rows if by_label else partial(as_observed, self.family)

    def _trials(self) -> Floats | None:
        rows = self._means.rows
        return rows.weights if rows.trials is None else rows.trials

    def _responses_at(self, predictors: Floats, weights: Floats | None) -> Floats:
        means = self.family.linkinv(predictors.T)
        values = draws.drawn_responses(self.family, means, weights, self.sigma() ** 2).T
        return (
            draws.in_own_form(self.formula_data, values, weights)
            if self.family.parent == "binomial"
            else values
        )

    def _drawn_responses(self, predictors: Floats, weights: Floats | None) -> Floats:
        return self._responses_at(predictors, self._trials())

    def _response_table(self, values: Floats, rows: Predictors) -> RowTable:
        return draws.response_table(self.formula_data, values, rows)

    def _with_response(self, response: Floats, is_near: bool = False) -> Self:
        from rlike.models.mixed.laplace_search import checked_counts, optimum

        data = draws.with_counts(self.formula_data, response)
        old, coordinates = self._solution, self._coordinates
        if not is_near:
            checked_counts(data, self.family)
        start = coordinates.inner(old.coefficients[coordinates.estimable])
        found = optimum(coordinates.integral(data, self.family, self.nAGQ), start, coordinates.unit**2)
        solution = coordinates.solution(
            found, len(old.coefficients), old.null_space, self._control.calc_derivs
        )
        family = found.point.rows.law.family
        return replace(self, model_data=data, _solution=solution, family=family, _is_refitted=True)

    def _profile_intervals(self, chosen: Sequence[int], level: float) -> Floats:
        from rlike.models.mixed.laplace_profile import LaplaceProfiles

        if not self.nAGQ:
            raise InputError(
                "A fit with nAGQ=0 is not at the likelihood's maximum, so it has no profile. Use nAGQ=1, "
                'or method="Wald".'
            )
        family, coordinates = self._known_family, self._coordinates
        problem = coordinates.integral(self.formula_data, family, self.nAGQ)
        best = problem.at(coordinates.parameters(self._solution, family))
        assert best
        return LaplaceProfiles(best, coordinates, self._estimates().errors(), level).intervals(
            spreads(self), chosen
        )

    @cached_property
    def _linear_model(self) -> Profiled:
        return self._coordinates.working_model(
            self.formula_data, self._solution, self._means.working_weights()
        )

    @public
    def anova(
        self,
        *others: object,
        refit: bool = True,
        model_names: Sequence[str] | None = None,
        test: str = "Chisq",
    ) -> AnovaTable:
        """Likelihood-ratio tests between fits or, for one, its sequential table.

        Parameters
        ----------
        *others, refit, model_names, test
            As for the fit of `lmer`.

        Returns
        -------
        A table.
        """
        if others:
            return super().anova(*others, refit=refit, model_names=model_names, test=test)
        # lme4's table takes the covariances as known.
        root = self.sigma() * self._coordinates.basis @ self._linear_model.root
        return sequential_table(replace(self, _solution=replace(self._solution, root=root)))

    @public
    def augment(self, data: object = None, newdata: object = None) -> RowTable:
        """The rows with the linear predictor `.fitted`, its fixed part `.fixed`, and the mean `.mu`.

        Parameters
        ----------
        data
            The data of the fit, to have all its columns in place of the model frame.
        newdata
            Other rows to predict. The fit's own also get their deviance residuals, `.resid`.

        Returns
        -------
        A table of the rows.
        """
        newdata, rows = rows_to_augment(self.model_data, self._rule(), newdata)
        columns = {".fitted": self._predictor()(rows)[:, 0]}
        if newdata is None:
            columns[".resid"] = self._means.residuals("deviance")
        columns |= {
            ".fixed": self._predictor("~0")(rows)[:, 0],
            ".mu": self.family.linkinv(columns[".fitted"]),
        }
        return beside_rows(self.model_data, data, newdata, rows, columns)

    @property
    def _known_family(self) -> Family:
        """With theta as if it had been given, as lme4 takes it once it is estimated."""
        return replace(self.family, _is_theta_estimated=False)

    def _table_parts(self) -> TableParts:
        return replace(super()._table_parts(), label="generalized linear\nmixed-effects")

    def _fit_statistics(self) -> dict[str, float]:
        shares, rows = self.r_squaredGLMM(), self._means.rows
        marginal, conditional = shares.to_numpy()[int("lognormal" in shares.index)]
        gaps = (rows.y - self._means.mu)[slice(None) if rows.weights is None else rows.weights > 0]
        return self._explained_statistics(marginal, conditional, float(np.mean(gaps**2)))

    @cached_property
    def _null_moments(self) -> tuple[float, float]:
        """The intercept and the random part's variance in the model without fixed terms or an offset."""
        return self._coordinates.null_moments(
            self.formula_data, self._known_family, self.nAGQ, self._means.mu
        )

    def r_squaredGLMM(self) -> pd.DataFrame:
        """The shares of variance explained by the fixed effects, `R2m`, and with the random ones, `R2c`.

        Each row is a way to put the response's own variance on the scale of the link.
        """
        (fixed, random), trials = variance_parts(self), self._trials()
        dispersion = self.sigma() ** 2
        if self.family.parent == "binomial" and trials is not None:
            dispersion = 1 / trials[trials > 0].mean()
        residual = latent_variances(self.family, dispersion, *self._null_moments)
        totals = fixed + random + np.array(list(residual.values()))
        return table(np.outer(1 / totals, [fixed, fixed + random]), list(residual), ("R2m", "R2c"))

    @public
    def simulate(
        self,
        nsim: int = 1,
        seed: float | None = None,
        use_u: bool = False,
        re_form: object = "~0",
        newdata: object = None,
        allow_new_levels: bool = False,
        weights: ArrayLike | None = None,
    ) -> RowTable:
        """New responses from the fitted model, in the form of its own.

        Parameters
        ----------
        nsim, seed, use_u, re_form, newdata, allow_new_levels
            As for the fit of `lmer`.
        weights
            The weights of the rows of `newdata`, or their numbers of trials: one number, or one for each.

        Returns
        -------
        A table with the columns `sim_1`, `sim_2` and so on, or with two each for successes and failures.

        >>> from rlike import data, glmer
        >>> glmer("y ~ trt + (1 | subject)", data("epil"), "poisson").simulate(3, seed=1).shape
        (236, 3)
        """
        if newdata is None:
            if weights is not None:
                raise InputError("'weights' are those of 'newdata'. The fit's own rows keep their own.")
            return super().simulate(nsim, seed, use_u, re_form, None, allow_new_levels)
        rows, trials = self.model_data.design.read(newdata), self._trials()
        if weights is None and self.family.parent == "binomial" and trials is not None and trials.max() > 1:
            raise InputError("To simulate 'newdata', pass its numbers of trials as 'weights'.")
        given = as_numbers(
            paired(1.0 if weights is None else weights, rows.index, "weights", "the rows of 'newdata'"),
            "weights",
        ).ravel()
        if given.size not in (1, rows.n) or not (np.isfinite(given) & (given >= 0)).all():
            raise InputError(
                f"'weights' must be one number of at least 0, or one for each of the {rows.n:,} rows."
            )
        with seeded(seed):
            predictors = drawn_predictors(
                self, rows, whole_number(nsim, "nsim"), None if use_u else re_form, allow_new_levels
            )
            return self._response_table(self._responses_at(predictors, np.broadcast_to(given, rows.n)), rows)

    def deviance(self) -> float:
        """The sum of the squared deviance residuals, given the random effects."""
        return float(self._means.deviances().sum())

    @public
    def summary(self, correlation: bool | None = None) -> MixedSummary:
        """The variances of the random effects, and Wald tests of the fixed ones.

        Parameters
        ----------
        correlation
            Whether to print the correlations of the fixed effects. By default they are printed for up to 12.

        Returns
        -------
        A report.

        >>> from rlike import data, glmer
        >>> fit = glmer("y ~ trt + (1 | subject)", data("epil"), "poisson")
        >>> fit.summary().coefficients["z value"].round(1).tolist()
        [9.7, -1.1]
        """
        estimates = self._estimates()
        tests = coefficient_tests(estimates.values[estimates.estimable], estimates.errors(), np.inf)
        columns = ("Estimate", "Std. Error", "t value" if self._has_scale else "z value", "Pr(>|z|)")
        found = table(tests, estimates.estimable_names, columns)
        return MixedSummary(self, self._title, self._class_name, found, correlation)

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
        newdata, re_form, allow_new_levels, se_fit
            As for the fit of `lmer`.
        type
            "link", or "response" for the means.

        Returns
        -------
        A value for each row or, with `se_fit`, a report with the parts `fit` and `se_fit`.

        >>> from rlike import data, glmer
        >>> fit = glmer("y ~ trt + (1 | subject)", data("epil"), "poisson")
        >>> fit.predict({"trt": ["placebo"]}, re_form="~0", type="response").round(1).tolist()
        [5.9]
        """
        as_means = match_option(type, "type", ("link", "response")) == "response"
        rule = replace(self._rule(), compute=self._predictor(re_form, allow_new_levels))
        values = self._predicted(newdata, rule, as_means)
        if not se_fit:
            return values
        return self._with_errors(
            values, newdata, rule, re_form, self.family.mu_eta if as_means else np.ones_like
        )

    @public
    def resid(self, type: str = "deviance", scaled: bool = False) -> Labelled:
        """The residuals, given the random effects.

        Parameters
        ----------
        type
            "deviance", "pearson", "working" or "response".
        scaled
            Whether to divide by sigma.

        Returns
        -------
        A value for each row.

        >>> from rlike import data, glmer
        >>> len(glmer("y ~ trt + (1 | subject)", data("epil"), "poisson").resid("pearson"))
        236
        """
        kind, scale = match_option(type, "type", _RESIDUAL_TYPES), self.sigma() if scaled else 1.0
        rule = replace(self._rule(), residuals=partial(_residuals, self.family, kind, scale))
        return RowResults(self.model_data, rule).resid()


@np.errstate(all="ignore")
def _residuals(family: Family, kind: str, scale: float, data: AnyData, means: Floats) -> Floats:
    found = Means.at(family, observed(family, data), family.link_functions.forward(means[:, 0]))
    return found.residuals(kind)[:, None] / scale


@np.errstate(all="ignore")
def _counted_residuals(family: Family, rule: PredictionRule, sigma: float, data: AnyData) -> Floats:
    found = Means.at(family, observed(family, data), rule.compute(data.predictors)[:, 0])
    values = found.residuals("pearson") / sigma
    return values if found.rows.weights is None else np.where(found.rows.weights > 0, values, np.nan)
