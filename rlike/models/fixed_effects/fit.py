"""What the fits of feols, fepois and feglm share."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
import pandas as pd

from rlike.arguments import match_option, public
from rlike.arrays import Floats, series, table
from rlike.design.after_fit import with_groups
from rlike.design.extras import GroupsArgument
from rlike.design.groups import Grouping
from rlike.design.keeping import private_copy
from rlike.design.layout import INTERCEPT
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.design.tables import with_intercept
from rlike.errors import ArgumentError, InputError
from rlike.expressions.coerce import text_numbers
from rlike.expressions.collation import collation_order
from rlike.fits.estimates import Estimates
from rlike.fits.linear_functions import LinearFunctions, model_matrix_functions
from rlike.fits.rules import PredictionRule
from rlike.fits.scores import LinearScores
from rlike.fits.table_parts import TableParts
from rlike.formulas.deparse import deparse
from rlike.inference.estimated import Estimated
from rlike.inference.hypotheses import estimates_under
from rlike.inference.wald import coefficient_headings, t_quantile, wald_intervals, wald_tests
from rlike.models.fixed_effects import report
from rlike.models.fixed_effects.covariance import (
    WAYS,
    SmallSample,
    StandardErrors,
    errors_of,
    is_own_choice,
    read_choice,
    small_sample,
)
from rlike.models.fixed_effects.diagnostics import ColumnRoles
from rlike.models.fixed_effects.groups import dummy_leverages, nominal_rank
from rlike.models.fixed_effects.mean_effect import WithMeanEffect
from rlike.models.fixed_effects.plots import iplot, plot_coefficients
from rlike.models.fixed_effects.prediction import LinearPredictor
from rlike.models.fixed_effects.regression import Regression
from rlike.models.fixed_effects.rows import Parts, at_least_two, refuse_absorbed_regressors
from rlike.reports.base import Report, Section
from rlike.reports.regression import part_heading
from rlike.reports.tidy import one_row
from rlike.row_results import RowVector, row_table
from rlike.rtext import numeric_vector

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class ByName(Report, dict[str, Any]):
    """R's named list: a dict whose entries are also its parts."""

    @property
    def _added_parts(self) -> Mapping[str, object]:
        return self

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        for at, (name, value) in enumerate(self.items()):
            if isinstance(value, Report):
                yield "\n" * bool(at) + f"IV: First stage: {name}"
                yield from value._sections(digits, signif_stars)
            else:
                yield part_heading(name)
                yield from (numeric_vector(value.to_numpy(), value.index, digits), "")


@dataclass(frozen=True, eq=False)
class AbsorbedFit(Estimated):
    """What `feols`, `fepois` and `feglm` share. `_response` is the system's column that is explained."""

    _parts: Parts
    _roles: ColumnRoles
    _regression: Regression
    _errors: StandardErrors
    _response: int

    _group_options = ("cluster", "vcov", "se")

    @property
    def _groupings(self) -> tuple[Grouping, ...]:
        return self._parts.fixed.on(self.model_data.predictors) if self._parts.fixed else ()

    @property
    def _regressor_names(self) -> tuple[str, ...]:
        names, endogenous = self._regression.system.columns.names, self._roles.endogenous
        return tuple("fit_" * (at in endogenous) + names[at] for at in self._roles.regressors)

    @property
    def _layout_places(self) -> list[int]:
        """Where each estimated slope is in the model matrix; -1 for an instrument."""
        own = self._regression.system.columns.blocks[0].places
        kept = (self._roles.regressors[at] for at in self._regression.solution.kept)
        return [own[at] if at < len(own) else -1 for at in kept]

    def _estimates(self) -> Estimates:
        solution, errors = self._regression.solution, self._errors
        first, names = [INTERCEPT] * solution.intercept, self._regressor_names
        terms = np.append(self.model_data.predictors.layout.term_of + 1, -1)[self._layout_places]
        return Estimates(
            (*first, *(names[at] for at in solution.kept)),
            solution.coefficients[solution.estimable, 0],
            errors.root,
            np.concatenate([np.zeros(len(first), np.intp), terms]),
            errors.df,
            supplied=errors.supplied,
        )

    @cached_property
    def _predictor(self) -> LinearPredictor:
        return LinearPredictor.of(self._regression, self._roles.regressors, self._parts.fixed, self._response)

    def _rule(self) -> PredictionRule:
        return PredictionRule(self._predictor)

    def _scores(self) -> LinearScores:
        return self._regression.scores(self._regressor_names, self._leverages)

    def hatvalues(self) -> RowVector:
        """The leverage of each row, as in the model with a dummy for each group."""
        if self._roles.endogenous:
            raise InputError("hatvalues() takes no feols with instruments. Fit it with ivreg().")
        return self.per_row(self._leverages())

    def _leverages(self) -> Floats:
        weights = self._regression.system.columns.weights
        return self._regression.leverages() + dummy_leverages(self._groupings, weights)

    def _linear_functions(self, rows: Predictors) -> LinearFunctions:
        if self._response != -1:
            raise ArgumentError("A first stage has no marginal means. Fit it as a model of its own.")
        refuse_absorbed_regressors(self.formula_data, self._groupings)
        whole = model_matrix_functions(rows, rows.layout.coefficient_names, getattr(self, "family", None))
        places = self._regression.system.columns.blocks[0].places
        x = rows.dense()[:, [places[at] for at in self._roles.regressors]]
        ones = np.ones((rows.n, int(self._has_constant)))
        return replace(whole, matrix=np.hstack([ones, x]), estimates=self._grid_estimates)

    @property
    def _has_constant(self) -> bool:
        return self._regression.solution.intercept or bool(self._groupings)

    @cached_property
    def _grid_estimates(self) -> Estimates:
        """With NaN for each collinear regressor, and with the mean fixed effect as the intercept."""
        regression, own, first = self._regression, self._estimates(), int(self._has_constant)
        regressors, predictor, null_space = list(self._roles.regressors), self._predictor, None
        kept, slopes = regression.solution.kept, np.full(len(regressors), np.nan)
        slopes[kept] = predictor.slopes[regressors][kept]
        constant = predictor.constant + sum(effects.mean() for effects in predictor.effects)
        values, columns = np.append([constant] * first, slopes), [regressors[at] for at in kept]
        if found := predictor.dependencies:
            constants = found.constants + sum(effects.mean(axis=0) for effects in found.effects)
            null_space = np.vstack([*[-constants] * first, found.slopes[regressors]])
        names, terms = (*[INTERCEPT] * first, *self._regressor_names), np.full(len(values), -1)
        own = replace(own, names=names, values=values, terms=terms, null_space=null_space)
        if not self._groupings:
            return own
        errors, extended = self._errors, WithMeanEffect.of(regression, columns, self._groupings)
        if extended is None or own.supplied is not None:
            # The mean effect is arbitrary, or the user's covariance leaves it out. Differences need neither.
            return replace(own, values=np.append(np.nan, values[1:]), null_space=None)
        return replace(own, root=self._errors_of(extended, errors.kind, errors.clusters, errors.factors).root)

    def _estimated_columns(self, rows: Predictors) -> Floats:
        first = int(rows.layout.intercept)
        return with_intercept(rows)[:, [*range(first), *(first + at for at in self._layout_places)]]

    def _variance(self) -> float:
        """That of a row of weight one, before the small-sample factor."""
        return self._regression.rss / max(self.nobs() - 1, 1)

    @property
    def _has_z_tests(self) -> bool:
        return False

    def _under(self, kind: object, data: AnyData | None, factors: SmallSample) -> Self:
        """With errors of this kind. `data` holds the clusters, if any were named."""
        clusters: tuple[Grouping, ...] = ()
        if kind is None:
            if self._errors.supplied is not None or factors == self._errors.factors:
                return self
            kind, clusters = self._errors.kind, self._errors.clusters
        elif not isinstance(kind, str):
            supplied = estimates_under(self, cast(Any, kind), "summary").supplied
            own = self._under("IID", None, factors)._errors
            return replace(self, _errors=replace(own, kind="Custom", supplied=supplied))
        elif kind in WAYS:
            clusters = (
                self._groupings[: WAYS[kind]]
                if data is None
                else GroupsArgument("cluster").on(data.predictors)
            )
            if len(clusters) < (WAYS[kind] if data is None else 1):
                raise InputError(
                    f'vcov="{kind}" clusters by the first {WAYS[kind]} of the fixed effects, and the model '
                    f'has {len(clusters)}. Name the clusters, as in cluster="~ firm".'
                )
            clusters = at_least_two(clusters)
        return replace(self, _errors=self._errors_of(self._regression, str(kind), clusters, factors))

    def _errors_of(
        self, regression: Regression, kind: str, clusters: tuple[Grouping, ...], factors: SmallSample
    ) -> StandardErrors:
        variance, has_z_tests = self._variance(), self._has_z_tests
        return errors_of(regression, self._groupings, kind, clusters, factors, variance, has_z_tests)

    @public
    def summary(
        self,
        vcov: object = None,
        cluster: object = None,
        ssc: SmallSample | None = None,
        stage: int = 2,
        *,
        se: str | None = None,
    ) -> Any:
        """The same fit under other standard errors, or its first stage.

        Parameters
        ----------
        vcov, cluster, ssc, se
            As in `feols`. By default the fit's own are kept.
        stage
            1 for the first stage of a model with instruments.

        Returns
        -------
        A fit, which prints its table. Several first stages come as a dict by endogenous regressor.
        """
        named, (kind, cluster) = cluster, read_choice(vcov, cluster, se)
        factors, data = small_sample(ssc, self._errors.factors), None
        if cluster is not None:
            data = with_groups(self.model_data, cluster, data_name=self.call.text("data"))
        if stage == 2:
            fit = self._under(kind, data, factors)
            if fit is self:
                return self
            # So that `update` and `saveRDS` keep these errors.
            given = {} if kind is None else {"vcov": vcov, "cluster": named, "se": se}
            options = {**self.call.options, **given, "ssc": ssc or self.call.options.get("ssc")}
            options = {name: private_copy(value) for name, value in options.items() if value is not None}
            return replace(fit, call=replace(self.call, options=options))
        if stage != 1 or not self._roles.endogenous:
            raise InputError("'stage' must be 2, or 1 for a model with instruments.")
        stages, roles = ByName(), self._roles
        columns = (*roles.excluded, *roles.exogenous)
        for column in roles.estimated_endogenous(self._regression):
            regression = self._regression.system.least_squares(columns, column)
            first = replace(
                self, _roles=ColumnRoles(columns, columns), _regression=regression, _response=column
            )
            own = self._errors
            errors = first._errors_of(
                regression, own.kind.replace("Custom", "IID"), own.clusters, own.factors
            )
            stages[first._response_name] = replace(
                first, call=replace(self.call, fitter=None), _errors=errors
            )._under(kind, data, factors)
        return stages if len(stages) > 1 else next(iter(stages.values()))

    @public
    def vcov(
        self,
        vcov: object = None,
        cluster: object = None,
        ssc: SmallSample | None = None,
        *,
        se: str | None = None,
    ) -> pd.DataFrame:
        """The covariance of the coefficients.

        Parameters
        ----------
        vcov, cluster, ssc, se
            As in `feols`. By default the fit's own are kept.

        Returns
        -------
        A DataFrame with a row and a column for each coefficient.
        """
        return cast(Self, self.summary(vcov, cluster, ssc, se=se))._estimates().covariance_table()

    @public
    def confint(
        self,
        parm: str | Iterable[str] | None = None,
        level: float = 0.95,
        vcov: object = None,
        cluster: object = None,
        ssc: SmallSample | None = None,
        *,
        se: str | None = None,
    ) -> pd.DataFrame:
        """Wald intervals for the coefficients.

        Parameters
        ----------
        parm, level
            The names of the coefficients, by default all, and the confidence level.
        vcov, cluster, ssc, se
            As in `feols`. By default the fit's own are kept.

        Returns
        -------
        A DataFrame of lower and upper ends.
        """
        return wald_intervals(self.summary(vcov, cluster, ssc, se=se)._estimates(), parm, level)

    def _estimates_by(self, vcov: object, cluster: object) -> Estimates | None:
        """So that a table shows the same standard errors as `summary`."""
        if not (cluster is not None if vcov is None else is_own_choice(vcov, cluster)):
            return None
        return cast(Self, self.summary(vcov, cluster))._estimates()

    @property
    def coeftable(self) -> pd.DataFrame:
        """The estimates, their standard errors, test statistics and p-values."""
        estimates = self._estimates()
        return table(wald_tests(estimates), estimates.names, coefficient_headings(self._errors.df))

    @property
    def se(self) -> "pd.Series[float]":
        """The standard errors."""
        estimates = self._estimates()
        return series(estimates.errors(), estimates.names)

    @property
    def collin_var(self) -> list[str]:
        """The regressors that were removed because the others, or the fixed effects, determine them."""
        kept = set(self._regression.solution.kept.tolist())
        return [name for at, name in enumerate(self._regressor_names) if at not in kept]

    @property
    def fixef_sizes(self) -> "pd.Series[int]":
        """The number of groups of each fixed effect."""
        return series(np.array([one.levels.count for one in self._groupings], int), self.fixef_vars)

    @property
    def fixef_vars(self) -> list[str]:
        """The names of the fixed effects."""
        return ["^".join(one.levels.names) for one in self._groupings]

    @property
    def nparams(self) -> int:
        """The number of parameters, fixed effects included."""
        return self._regression.solution.rank + nominal_rank(self._groupings)

    @property
    def df_residual(self) -> int:
        """The number of rows less `nparams`."""
        return self.nobs() - self.nparams

    @property
    def nobs_origin(self) -> int:
        """The number of rows in the data."""
        return self.formula_data.design.row_count

    @property
    def sumFE(self) -> RowVector:
        """The sum of each row's fixed effects."""
        absorbed = self._predictor.absorbed(self.model_data.predictors)
        return self.per_row(absorbed if self._groupings else np.zeros_like(absorbed))

    @property
    def weights(self) -> "RowVector | None":
        """The weights of the rows used."""
        return None if self.model_data.weights is None else self.per_row(self.model_data.weights.copy())

    @public
    def fixef(self) -> ByName:
        """The fixed effects. After the first, each has a reference of 0 in every connected set of groups.

        Returns
        -------
        A dict with a Series for each fixed effect, labelled by group.
        """
        if not self._groupings:
            raise InputError("This model has no fixed effects. They go after a bar, as in y ~ x | firm.")
        found = zip(self.fixef_vars, self._groupings, self._predictor.normalized(), strict=True)
        return ByName({name: _by_label(effects, one) for name, one, effects in found})

    @public
    def predict(
        self,
        newdata: object = None,
        type: str = "response",
        se_fit: bool = False,
        interval: str = "none",
        level: float = 0.95,
    ) -> Any:
        """Predictions. They are NaN for an unseen group, and where a collinear regressor would matter.

        Parameters
        ----------
        newdata
            A frame of new rows. By default the fit's own are used.
        type
            "response" for the means, or "link" for the linear predictor.
        se_fit, interval, level
            For a model without fixed effects: whether to add standard errors, and a "confidence" or, for
            `feols`, a "prediction" interval at this level.

        Returns
        -------
        A Series labelled by row, or a DataFrame of `fit`, `se.fit`, `ci_low` and `ci_high`.
        """
        as_means = match_option(type, "type", ("response", "link")) == "response"
        rule = PredictionRule(self._predictor)
        family = getattr(self, "family", None)
        interval = match_option(interval, "interval", ("none", "confidence", *["prediction"] * (not family)))
        if not se_fit and interval == "none":
            return self._predicted(newdata, self._rule() if as_means else rule)
        if self._groupings or self._response != -1:
            raise InputError(
                "Absorbed fixed effects have no standard errors, so neither have the predictions. Fit the "
                "fixed effects as factors."
            )
        rows = self.model_data.predictors if newdata is None else rule.read(self.model_data, newdata)
        eta, errors = rule.compute(rows)[:, 0], self._estimates().errors(self._estimated_columns(rows))
        errors[np.isnan(eta)] = np.nan
        if interval == "prediction":
            errors = np.sqrt(errors**2 + self._regression.rss / self.df_residual)
        margin = errors * t_quantile(level, self._errors.df)
        values = np.column_stack([eta, errors, eta - margin, eta + margin])
        if family and as_means:
            values[:, 1] *= np.abs(family.mu_eta(eta))
            values[:, 0], values[:, 2:] = family.linkinv(eta), np.sort(family.linkinv(values[:, 2:]))
        names = ("fit", "se.fit", "ci_low", "ci_high")[: 2 if interval == "none" else 4]
        values = values[:, : len(names)]
        return self.per_row_table(values, names) if newdata is None else row_table(values, rows.index, names)

    @public
    def coefplot(self, *others: Any, **options: Any) -> "Figure":
        """Plots the coefficients and their intervals.

        Parameters
        ----------
        *others
            More fits to draw beside this one.
        **options
            As in the function `iplot`.

        Returns
        -------
        The matplotlib Figure.
        """
        return plot_coefficients(self, *others, **options)

    plot = coefplot
    _plot_coefficients = staticmethod(plot_coefficients)

    @public
    def iplot(self, *others: Any, **options: Any) -> "Figure":
        """Plots the coefficients of a term in i().

        Parameters
        ----------
        *others
            More fits to draw beside this one.
        **options
            As in the function `iplot`.

        Returns
        -------
        The matplotlib Figure.
        """
        return iplot(self, *others, **options)

    @public
    def AIC(self, k: float = 2) -> float:
        """Akaike's information criterion, which counts `nparams` parameters.

        Parameters
        ----------
        k
            The penalty for each parameter.

        Returns
        -------
        -2 logLik + k nparams.
        """
        return -2 * self._likelihood() + k * self.nparams

    def _r_squares(self) -> dict[str, float]:
        """The family's usual measures, under the names of `r2`."""
        return self._pseudo_r_squares()

    def _pseudo_r_squares(self) -> dict[str, float]:
        likelihood, null = float(self._likelihood()), self._null_likelihood()
        pseudo = [1 - (likelihood - lost) / null if null else math.nan for lost in (0, self.nparams - 1)]
        return {"cor2": self.sq_cor, "pr2": pseudo[0], "apr2": pseudo[1]}

    def _null_likelihood(self) -> float:
        raise NotImplementedError

    def _responses(self) -> Floats:
        return self.model_data.y

    @cached_property
    def sq_cor(self) -> float:
        """The squared correlation of the response and the fitted values."""
        means = self._rule().compute(self.model_data.predictors)[:, 0]
        with np.errstate(all="ignore"):
            return float(np.corrcoef(self._responses(), means)[0, 1] ** 2)

    def glance(self) -> pd.DataFrame:
        """One row of measures of fit."""
        found, is_linear = self._r_squares(), hasattr(type(self), "sigma")
        names = {"r.squared": "r2", "adj.r.squared": "ar2", "within.r.squared": "wr2"}
        row = {name: found.get(key, math.nan) for name, key in names.items()}
        row["pseudo.r.squared"] = math.nan if is_linear else found["pr2"]
        row["sigma"] = cast(Any, self).sigma() if is_linear else math.nan
        likelihood = float(self._likelihood())
        return one_row(
            {**row, "nobs": self.nobs(), "AIC": self.AIC(), "BIC": self.BIC(), "logLik": likelihood}
        )

    @property
    def _response_name(self) -> str:
        return self._regression.system.columns.names[self._response]

    @property
    def _label(self) -> str:
        return "OLS"

    def _table_parts(self) -> TableParts:
        errors = self._errors
        kind = f"by: {errors.cluster_names}" if errors.clusters else errors.kind
        return TableParts(self._label, self._response_name, kind, self.fixef_vars)

    def _title(self) -> str:
        raise NotImplementedError

    def _footer(self) -> Iterator[Section]:
        raise NotImplementedError

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        lines = [self._title(), f"Observations: {self.nobs():,}"]
        terms = self.formula_data.design.terms
        offsets = [deparse(cast(Any, terms.variables[at]).arguments[0]) for at in sorted(terms.offsets)]
        for name in ("subset", "offset", "weights"):
            texts = (
                [text.removeprefix("~")]
                if (text := self.call.text(name)) not in (None, "NULL") and text
                else []
            )
            if texts := offsets * (name == "offset") + texts:
                lines.append(f"{name.title()}: {' + '.join(texts)}")
        if self._groupings:
            lines.append(
                "Fixed-effects: " + ",  ".join(f"{name}: {size:,}" for name, size in self.fixef_sizes.items())
            )
        estimates = self._estimates()
        yield "\n".join(lines + [f"Standard-errors: {self._errors.label} "] * bool(estimates.names))
        if estimates.names:
            headings = coefficient_headings(self._errors.df)
            tests = wald_tests(estimates)
            yield from report.coefficient_sections(
                tests, estimates.names, headings, self.collin_var, signif_stars
            )
        yield from self._footer()


def _by_label(effects: Floats, grouping: Grouping) -> "pd.Series[float]":
    """In the order of the labels, as numbers if they are numbers, whatever that of a factor's levels."""
    labels = grouping.levels.labels("_")
    numbers = text_numbers(labels) if len(grouping.levels.names) == 1 else np.full(1, np.nan)
    order = np.argsort(numbers) if np.isfinite(numbers).all() else collation_order(labels)
    return series(effects, labels).iloc[order]
