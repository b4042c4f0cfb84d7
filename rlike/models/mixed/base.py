"""What the fits of lmer and glmer share."""

import math
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np
import pandas as pd

from rlike.arguments import as_strings, confidence_level, match_option, public, whole_number
from rlike.arrays import Floats, Labelled, series, table
from rlike.calls.recording import Call
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.design.sources import needs_all_rows
from rlike.design.specification import FormulaLike, Specification
from rlike.design.tables import with_intercept
from rlike.errors import InputError, suggestion
from rlike.expressions.population import quantiles_of
from rlike.expressions.values import Value, array_of
from rlike.files.cells import make_names
from rlike.fits.augmenting import rows_to_augment
from rlike.fits.estimates import Estimates
from rlike.fits.likelihood import LogLik
from rlike.fits.rules import PredictionRule, padded
from rlike.fits.table_parts import TableParts
from rlike.formulas.deparse import deparse
from rlike.formulas.nodes import Name
from rlike.formulas.terms import Formula
from rlike.formulas.trees import variable_names
from rlike.inference.estimated import Estimated
from rlike.inference.hypotheses import Covariance, estimates_under
from rlike.inference.single_terms import Scope
from rlike.models.mixed import parts
from rlike.models.mixed.comparing import comparison_table, single_term_table
from rlike.models.mixed.control import control_of
from rlike.models.mixed.criterion import Profiled
from rlike.models.mixed.effects import GroupTables, RandomEffects, Variances
from rlike.models.mixed.intervals import interval_table
from rlike.models.mixed.prediction import LinearPredictor
from rlike.models.mixed.printing import call_lines, dropped_columns_text, filled
from rlike.models.mixed.simulation import drawn_predictors
from rlike.models.mixed.solution import Solution
from rlike.models.mixed.structure import RandomStructure, spectrum
from rlike.models.mixed.summary import criteria_section, title_lines
from rlike.models.mixed.tables import sequential_table, wald_table
from rlike.models.mixed.tidying import table_rows, tidy_table
from rlike.models.mixed.uncertainty import prediction_variances
from rlike.numerics.random.seeding import seeded
from rlike.plots.canvas import Target
from rlike.regression.prediction import Prediction
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Section
from rlike.reports.tidy import one_row
from rlike.row_results import RowTable, row_table, row_vector
from rlike.rtext import numeric_vector

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NOT_CONVERGED = "The model failed to converge, so its estimates are not those of the best fit."
_NEW_RESPONSE = ".newresp"


@dataclass(frozen=True, eq=False)
class MixedFit(Estimated):
    """A subclass gives `_class_name`, `_rule`, `predict`, `summary` and the hooks left undefined."""

    _solution: Solution
    _is_refitted: bool = field(default=False, kw_only=True)

    _default_digits: ClassVar[int] = 4
    _class_name: ClassVar[str]

    @property
    def _title(self) -> str:
        raise NotImplementedError

    def _scaled_residuals(self) -> Callable[[AnyData], Floats]:
        """A function that gives some rows' Pearson residuals over sigma. It goes to Dask's workers."""
        raise NotImplementedError

    def _drawn_responses(self, predictors: Floats, weights: Floats | None) -> Floats:
        """A response for each of these linear predictors, which are rows by simulations."""
        raise NotImplementedError

    def _with_response(self, response: Floats, is_near: bool = False) -> Self:
        """The fit to a column of `_drawn_responses`. If that `is_near`, the search may start here."""
        raise NotImplementedError

    def _profile_intervals(self, chosen: Sequence[int], level: float) -> Floats:
        """The ends for these of the parameters, which are in the order of `intervals.parameter_values`."""
        raise NotImplementedError

    @property
    def _linear_model(self) -> Profiled:
        """The model at its estimates or, for glmer, the linear one with its final working weights."""
        raise NotImplementedError

    def _by_likelihood(self) -> Self:
        """The same model by maximum likelihood."""
        return self

    def _estimates_with_df(self, ddf: str) -> Estimates:
        raise InputError(
            "Degrees of freedom by Satterthwaite or by Kenward and Roger are for fits by lmer()."
        )

    @property
    def _has_scale(self) -> bool:
        """Whether sigma is estimated."""
        return True

    @property
    def _is_reml(self) -> bool:
        return False

    @property
    def _parameter_count(self) -> int:
        return self._estimates().rank + self._structure.parameter_count + self._has_scale

    @property
    def _structure(self) -> RandomStructure:
        return self._solution.structure

    def _family_lines(self) -> Sequence[str]:
        return ()

    def _estimates(self) -> Estimates:
        found = self._solution
        return Estimates(
            self.coefficient_names,
            found.coefficients,
            found.root,
            self.assign,
            math.inf,
            1.0,
            found.null_space,
        )

    def _predictor(self, re_form: object = None, allow_new_levels: bool = False) -> LinearPredictor:
        return LinearPredictor.of(self._solution, self.model_data.predictors, re_form, allow_new_levels)

    def _prediction_variances(self, rows: Predictors, re_form: object = None) -> Floats:
        x = with_intercept(rows)[:, self._estimates().estimable]
        return prediction_variances(self._linear_model, x, rows, re_form)

    def _with_errors(
        self,
        values: Labelled,
        newdata: object,
        rule: PredictionRule,
        re_form: object,
        slope: Callable[[Floats], Floats] = np.ones_like,
    ) -> Labelled:
        """`values` with standard errors. `slope` is their derivative in the linear predictor of `rule`."""
        _, rows = rows_to_augment(self.model_data, rule, newdata)
        eta = rule.compute(rows)[:, 0]
        errors = self.sigma() * np.abs(slope(eta)) * np.sqrt(self._prediction_variances(rows, re_form))
        errors, index = padded(self.model_data, rows, np.where(np.isnan(eta), np.nan, errors))
        return cast(Labelled, Prediction(values, row_vector(errors, index), None, self.sigma(), _rows=index))

    def _explained_statistics(
        self, marginal: float, conditional: float, mean_square: float
    ) -> dict[str, float]:
        """The rows of a regression table, from the two R² and the mean squared residual."""
        return super()._fit_statistics() | {
            "R2 Marg.": marginal,
            "R2 Cond.": conditional,
            "ICC": (conditional - marginal) / (1 - marginal),
            "RMSE": mean_square**0.5,
        }

    def _with_own_response(self, specification: Specification) -> Specification:
        """The data does not hold a response that was given to `refit`, so a later fit takes it by name."""
        own, response = self.formula().response, specification.formula.response
        if not (self._is_refitted and own and response):
            return specification
        if response != own:
            if set(variable_names(response)) & set(variable_names(own)):
                raise InputError(
                    f"The fit's response came from refit(), and '{deparse(response)}' would ignore it. "
                    "Give refit() the new response, or pass data=."
                )
            return specification
        given = {_NEW_RESPONSE: array_of(cast(Value, self.formula_data.design.values[0]))}
        return replace(
            specification,
            formula=Formula(Name(_NEW_RESPONSE), specification.formula.right),
            environment=ChainMap(given, specification.environment),  # type: ignore[arg-type]
        )

    def refit(
        self,
        specification: Specification,
        call: Call | None = None,
        options: Mapping[str, Any] | None = None,
        shows_formula: bool = True,
    ) -> Self:
        """The same kind of model on another specification. It keeps a response that was given to `refit`."""
        own = self._with_own_response(specification)
        return super().refit(own, call, options, shows_formula or own is not specification)

    @public
    def update(self, formula_: "FormulaLike | None" = None, **changes: Any) -> Self:
        """Fits again with a changed formula, in which a dot is the old side, or other arguments.

        Parameters
        ----------
        formula_
            The new formula, such as ". ~ . + (1 | g)". By default the old one is kept.
        **changes
            New values for any arguments of the fitter. A response that was given to `refit` is kept, unless
            there is new `data`.

        Returns
        -------
        A new fit of the same kind.
        """
        fit = replace(self, _is_refitted=False) if "data" in changes else self
        return super(MixedFit, fit).update(formula_, **changes)

    @property
    def converged(self) -> bool:
        """Whether the search reached the optimum."""
        return self._solution.converged

    @property
    def df_residual(self) -> int:
        """The number of rows less that of parameters."""
        return self.nobs() - self._parameter_count

    def sigma(self) -> float:
        """The residual standard deviation."""
        return self._solution.sigma

    def logLik(self) -> LogLik:
        """The log-likelihood."""
        return LogLik(-self._solution.criterion / 2, self._parameter_count, self.nobs())

    def ngrps(self) -> "pd.Series[int]":
        """The number of groups of each factor."""
        factors = self._structure.factors
        return series(np.array([factor.count for factor in factors]), [factor.name for factor in factors])

    @public
    def fixef(self, add_dropped: bool = False) -> "pd.Series[float]":
        """The fixed effects.

        Parameters
        ----------
        add_dropped
            Whether to include the aliased ones, as NaN.

        Returns
        -------
        A Series.

        >>> from rlike import data, lmer
        >>> lmer("Reaction ~ Days + (1 | Subject)", data("sleepstudy")).fixef().round(2).tolist()
        [251.41, 10.47]
        """
        return self.coefficients if add_dropped else self.coefficients.dropna()

    @public
    def vcov(self, complete: bool = False) -> pd.DataFrame:
        """The covariance of the fixed effects.

        Parameters
        ----------
        complete
            Whether to include the aliased ones, as NaN.

        Returns
        -------
        A DataFrame.

        >>> from rlike import data, lmer
        >>> lmer("Reaction ~ Days + (1 | Subject)", data("sleepstudy")).vcov().shape
        (2, 2)
        """
        return self._estimates().covariance_table(complete)

    @public
    def ranef(self, condVar: bool = True, whichel: str | Iterable[str] | None = None) -> RandomEffects:
        """The conditional modes of the random effects.

        Parameters
        ----------
        condVar
            Whether to find their conditional variances too.
        whichel
            The grouping factors to include; all by default.

        Returns
        -------
        A table for each factor, with a row for each group. `as_data_frame()` makes one long table of them.

        >>> from rlike import data, lmer
        >>> lmer("Reaction ~ Days + (Days | Subject)", data("sleepstudy")).ranef().Subject.shape
        (18, 2)
        """
        factors = self._structure.factors
        names = [factor.name for factor in factors]
        wanted = names if whichel is None else as_strings(whichel)
        for name in set(wanted) - set(names):
            raise InputError(f"The fit has no grouping factor '{name}'.{suggestion(str(name), names)}")
        places = [at for at, name in enumerate(names) if name in wanted]
        effects, variances = (
            self._solution.effects,
            self._solution.conditional_variances() if condVar else None,
        )
        tables = {
            names[at]: table(effects[at], factors[at].levels.labels(), factors[at].names) for at in places
        }
        return RandomEffects(tables, variances and [variances[at] for at in places])

    def coef(self) -> GroupTables:  # type: ignore[override]
        """For each factor, each group's coefficients: the fixed effects plus its own random ones."""
        fixed, effects = self.fixef(), self.ranef(condVar=False)
        others = dict.fromkeys(name for one in effects.values() for name in one.columns if name not in fixed)
        names, tables = [*others, *fixed.index], {}
        for name, own in effects.items():
            values = np.tile(np.append(np.zeros(len(others)), fixed), (len(own), 1))
            np.add.at(values.T, list(map(names.index, own.columns)), own.to_numpy().T)
            tables[name] = table(values, own.index, names)
        return GroupTables(tables)

    def VarCorr(self) -> Variances:
        """The variances, standard deviations and correlations of the random effects."""
        terms, found = self._structure.terms, self._solution
        names = [self._structure.factors[term.factor].name for term in terms]
        names = names if len(set(names)) == len(names) else make_names(names)
        roots = [found.sigma * term.root(found.parameters) for term in terms]
        tables = [
            table(root @ root.T, term.names, term.names) for root, term in zip(roots, terms, strict=True)
        ]
        return Variances(dict(zip(names, tables, strict=True)), found.sigma if self._has_scale else None)

    @public
    def isSingular(self, tol: float = 1e-4) -> bool:
        """Whether a variance is zero, or some effects are perfectly correlated.

        Parameters
        ----------
        tol
            The relative standard deviation that counts as zero, for standardized random slopes.

        Returns
        -------
        True or False.

        >>> from rlike import data, lmer
        >>> lmer("Yield ~ (1 | Batch)", data("Dyestuff2")).isSingular()
        True
        """
        covariances = (term.covariance(self._solution.parameters) for term in self._structure.terms)
        return any(bool(spectrum(covariance)[0][-1] < tol**2) for covariance in covariances)

    @public
    def getME(self, name: str | Iterable[str]) -> Any:
        """A part of the model under lme4's name for it.

        Parameters
        ----------
        name
            One name, such as "theta", "X", "Z", "Lambda", "b" or "flist", or several.

        Returns
        -------
        The part, or a dict of them. Z and Λ are SciPy's sparse arrays.

        >>> from rlike import data, lmer
        >>> lmer("Reaction ~ Days + (Days | Subject)", data("sleepstudy")).getME("Z").shape
        (180, 36)
        """
        return self._part(name) if isinstance(name, str) else {one: self._part(one) for one in name}

    def _part(self, name: str) -> Any:
        return parts.part(self, name)

    @public
    def confint(
        self,
        parm: str | Iterable[str] | None = None,
        level: float = 0.95,
        method: str = "profile",
        nsim: int = 500,
        boot_type: str = "perc",
        signames: bool = True,
        oldNames: bool = True,
        seed: float | None = None,
    ) -> pd.DataFrame:
        """Intervals for the standard deviations, the correlations and the fixed effects.

        Parameters
        ----------
        parm
            The names of the rows wanted, or "theta_" for the random part or "beta_" for the fixed.
        level
            The confidence level.
        method
            "profile" for the profile likelihood, "Wald", or "boot" for the parametric bootstrap.
        nsim, boot_type, seed
            For the bootstrap: the number of replicates; "perc", "basic" or "norm"; and a seed for this call.
        signames, oldNames
            False for either gives names such as "sd_Days|Subject", in place of ".sig02".

        Returns
        -------
        A DataFrame of lower and upper limits.
        """
        with seeded(seed):
            return interval_table(self, parm, level, method, nsim, boot_type, signames and oldNames)

    @public
    def simulate(
        self,
        nsim: int = 1,
        seed: float | None = None,
        use_u: bool = False,
        re_form: object = "~0",
        newdata: object = None,
        allow_new_levels: bool = False,
    ) -> RowTable:
        """New responses from the fitted model, with the draws of R's lme4.

        Parameters
        ----------
        nsim
            The number of sets of responses.
        seed
            A seed for this call alone.
        use_u
            Whether all the random effects keep their estimates.
        re_form
            The random effects that keep their estimates, as in `predict`. The others are drawn anew.
        newdata
            Other rows to simulate, which have a weight of one.
        allow_new_levels
            Whether an unseen group gets effects of zero, where effects are kept.

        Returns
        -------
        A table with the columns `sim_1`, `sim_2` and so on.
        """
        data, nsim = self.model_data, whole_number(nsim, "nsim")
        if data.is_partitioned and newdata is None:
            needs_all_rows("simulate()")
        rows = data.predictors if newdata is None else data.design.read(newdata)
        with seeded(seed):
            predictors = drawn_predictors(self, rows, nsim, None if use_u else re_form, allow_new_levels)
            values = self._drawn_responses(predictors, data.weights if newdata is None else None)
        return self._response_table(values, rows)

    def _response_table(self, values: Floats, rows: Predictors) -> RowTable:
        """What `simulate` makes of the result of `_drawn_responses`."""
        names = [f"sim_{at + 1}" for at in range(values.shape[1])]
        return row_table(*padded(self.model_data, rows, values), names)

    @public
    def tidy(  # type: ignore[override]
        self,
        effects: str | Iterable[str] = ("ran_pars", "fixed"),
        scales: str = "sdcor",
        exponentiate: bool = False,
        conf_int: bool = False,
        conf_level: float = 0.95,
        conf_method: str = "Wald",
        ddf_method: str | None = None,
        vcov: Covariance = None,
    ) -> pd.DataFrame:
        """A row for each parameter, as in R's broom.mixed.

        Parameters
        ----------
        effects
            Any of "fixed"; "ran_pars" for `VarCorr`; "ran_vals" for `ranef`; and "ran_coefs" for `coef`.
        scales
            "sdcor" for standard deviations and correlations, or "vcov" for variances and covariances.
        exponentiate
            Whether to exponentiate the fixed effects and their intervals.
        conf_int, conf_level, conf_method
            Whether to add intervals, with their level and the `method` of `confint`.
        ddf_method
            For lmer, the `ddf` of `summary`.
        vcov
            Another covariance of the fixed effects.

        Returns
        -------
        A DataFrame.
        """
        estimates = self._estimates() if ddf_method is None else self._estimates_with_df(ddf_method)
        estimates = estimates.under(estimates_under(self, vcov, "tidy").supplied)
        level = confidence_level(conf_level, "conf_level") if conf_int else None
        return tidy_table(self, estimates, effects, scales, level, conf_method, exponentiate)

    def glance(self) -> pd.DataFrame:
        """One row that sums up the fit."""
        criterion = {"REMLcrit": self._solution.criterion} if self._is_reml else {"deviance": self.deviance()}
        found = {"nobs": self.nobs(), "sigma": self.sigma(), **self._likelihood_columns(), **criterion}
        return one_row(found | {"df.residual": self.df_residual})

    def deviance(self) -> float:
        """-2 log-likelihood, or the REML criterion."""
        return self._solution.criterion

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
        *others
            More fits to the same rows, with or without random effects.
        refit
            Whether fits by REML are first fitted by maximum likelihood.
        model_names
            The names of the rows; by default, the arguments as typed.
        test
            "Chisq" or "LRT", which are the same.

        Returns
        -------
        A table.
        """
        match_option(test, "test", ("Chisq", "LRT"))
        return comparison_table([self, *others], refit, model_names) if others else sequential_table(self)

    @public
    def drop1(self, scope: Scope = None, scale: float = 0, test: str = "none", k: float = 2) -> AnovaTable:
        """The effect on the likelihood of dropping each fixed term that marginality allows.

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
        return single_term_table(self, "-", scope, test, k)

    @public
    def add1(self, scope: Scope = None, scale: float = 0, test: str = "none", k: float = 2) -> AnovaTable:
        """The effect on the likelihood of adding each fixed term of `scope`.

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
        return single_term_table(self, "+", scope, test, k)

    @public
    def extractAIC(self, scale: float = 0, k: float = 2) -> Floats:
        """The number of parameters, and the AIC of the fit by maximum likelihood.

        Parameters
        ----------
        scale
            Unused.
        k
            The penalty for each parameter.

        Returns
        -------
        An array of those two numbers.
        """
        return np.array([self._parameter_count, self._by_likelihood().AIC(k)])

    @public
    def plot(self, ax: Target = None) -> "Figure":
        """Draws the Pearson residuals against the fitted values.

        Parameters
        ----------
        ax
            The matplotlib Axes to draw on. The default is a new figure.

        Returns
        -------
        The matplotlib Figure.
        """
        from rlike.plots.residuals import residual_plot

        data, rule = self.model_data, cast(Any, self)._rule()
        if data.is_partitioned:
            needs_all_rows("plot()")
        fitted = rule.mean(rule.compute(data.predictors))[:, 0]
        return residual_plot(fitted, self.sigma() * self._scaled_residuals()(data), ax)

    def _marginal_table(
        self, type: int | str, statistic: str | None, vcov: Covariance, singular_ok: bool | None
    ) -> AnovaTable:
        match_option(statistic or "Chisq", "test_statistic", ("Chisq",))
        return wald_table(self, type, vcov, singular_ok, None)

    @property
    def _error_df(self) -> None:
        return None

    def _table_parts(self) -> TableParts:
        return TableParts(parameters=table_rows(self))

    def _criteria(self) -> dict[str, float]:
        criterion = self._solution.criterion
        if self._is_reml:
            return {"REML": criterion}
        found = {"AIC": self.AIC(), "BIC": self.BIC(), "logLik": -criterion / 2}
        return found | {"-2*log(L)": criterion, "df.resid": self.df_residual}

    def _residual_quartiles(self) -> Floats:
        return quantiles_of(self.model_data.population(self._scaled_residuals()), np.linspace(0, 1, 5))

    def _random_sections(self, digits: int, components: Sequence[str]) -> Iterator[Section]:
        yield from ("Random effects:", self.VarCorr()._table(digits, components))
        groups = "; ".join(f"{factor.name}, {factor.count}" for factor in self._structure.factors)
        yield filled(f"Number of obs: {self.nobs()}, groups: ", groups)

    def _fit_warnings(self) -> Sequence[str]:
        aliased = len(self._estimates().aliased_names)
        return ("fit warnings:", dropped_columns_text(aliased)) if aliased else ()

    def _convergence_notes(self) -> Sequence[str]:
        if not self.converged:
            return (NOT_CONVERGED,)
        return ("boundary (singular) fit: see help('isSingular')",) if self.isSingular() else ()

    @property
    def _optimizer(self) -> str:
        return control_of(self.call.options.get("control")).optimizer

    def _convergence_code(self) -> str:
        code = "0 (OK)" if self.converged else "1 (not converged)"
        return f"optimizer ({self._optimizer}) convergence code: {code}"

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from title_lines(self._title, self._class_name)
        yield from (
            *self._family_lines(),
            *call_lines(self.call, False),
            criteria_section(self._criteria(), 4),
        )
        yield from self._random_sections(digits, ("Std.Dev.",))
        if len(fixed := self.fixef()):
            yield from ("Fixed Effects:", numeric_vector(fixed, fixed.index, digits, gap=2))
        else:
            yield "No fixed effect coefficients"
        yield from self._fit_warnings()
        if self._convergence_notes():
            yield f"{self._convergence_code()} ; 0 optimizer warnings; 1 lme4 warnings "
