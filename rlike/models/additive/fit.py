"""The fit that gam and bam return, and its verbs."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlike.arguments import confidence_level, match_option, public
from rlike.arrays import Floats, Labelled, series, table
from rlike.design.frame import FormulaData
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.errors import InputError
from rlike.fits.augmenting import beside_rows, observed_in, rows_to_augment
from rlike.fits.estimability import null_space_of
from rlike.fits.estimates import Estimates, Scores
from rlike.fits.fit import counted_rows
from rlike.fits.likelihood import LogLik
from rlike.fits.linear_functions import LinearFunctions, model_matrix_functions
from rlike.fits.row_wise import predicts_row_wise, row_wise
from rlike.fits.rules import PredictionRule, padded, read_rows
from rlike.fits.table_parts import TableParts
from rlike.formulas.nodes import Node
from rlike.inference.estimated import Estimated
from rlike.inference.hypotheses import Covariance
from rlike.models.additive import prediction
from rlike.models.additive.estimate import Estimate, Settings, estimate
from rlike.models.additive.model_matrix import ModelMatrix
from rlike.models.additive.problems import Rates
from rlike.models.additive.summary import AdditiveAnova, AdditiveSummary, nested_table, opening_sections
from rlike.models.generalized.exponential_families import Observed
from rlike.models.generalized.families import Family
from rlike.models.generalized.passes import Means
from rlike.models.generalized.refits import scored_by_deviance
from rlike.models.generalized.responses import as_observed
from rlike.plots.canvas import Target
from rlike.regression import simulation
from rlike.regression.prediction import Prediction
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Section
from rlike.reports.tidy import one_row
from rlike.resampling.tunable import Tunable
from rlike.resampling.tuning import Tuning
from rlike.row_results import RowTable, RowVector, row_table, row_vector
from rlike.rtext import format_number, format_numbers, round_to

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_RESIDUAL_TYPES = ("deviance", "pearson", "scaled.pearson", "working", "response")
Labels = str | Iterable[str] | None


@dataclass(frozen=True, eq=False)
class AdditiveFit(Estimated, Tunable):
    """A generalized additive model. Its parts have mgcv's names.

    `coefficients` and `edf` have an entry for each column, and `edf1` holds the reference degrees of freedom.
    `sp` are the estimated smoothing parameters, `full_sp` all of them, and `gcv_ubre` is the least value of
    the criterion `method`. `Vp` is the Bayesian covariance, `Ve` the frequentist one, and `Vc` allows for the
    estimation of `sp`. `sig2` and `scale` are the `dispersion`. For each row there are `fitted_values`,
    `linear_predictors`, `residuals`, `weights`, `prior_weights`, `hat` and `y`. The rest are `family`,
    `deviance`, `null_deviance`, `df_residual`, `df_null`, `aic`, `rank` and `converged`.
    """

    _estimate: Estimate
    method: str

    _internal = ("labels",)

    simulate = simulation.simulate

    @property
    def family(self) -> Family:
        return self._estimate.family

    @cached_property
    def coefficient_names(self) -> tuple[str, ...]:
        smooths = self._estimate.columns.smooths
        own = (f"{one.label}.{at + 1}" for one in smooths for at in range(one.width))
        return (*self.model_data.predictors.layout.coefficient_names, *own)

    @property
    def labels(self) -> list[str]:
        """Of the parametric terms, and then of the smooths."""
        return [
            *self.formula_data.design.terms.term_labels,
            *(one.label for one in self._estimate.columns.smooths),
        ]

    @cached_property
    def _inference(self) -> Estimates:
        fit = self._estimate
        columns, extra = fit.columns, len(self.coefficient_names) - len(self.assign)
        values = np.full(len(self.coefficient_names), np.nan)
        estimable = np.append(columns.parametric.estimable, len(self.assign) + np.arange(extra))
        values[estimable] = columns.to_coefficients @ fit.coefficients
        terms, null_space = np.append(self.assign, np.full(extra, -1)), null_space_of(columns.parametric)
        root = Estimates.of_covariance(self.coefficient_names, values, fit.unscaled, terms).root
        return Estimates(
            self.coefficient_names,
            values,
            columns.to_coefficients @ root,
            terms,
            math.inf if fit.settings.scale else fit.df_residual,
            fit.scale,
            None if null_space is None else np.pad(null_space, ((0, extra), (0, 0))),
        )

    def _estimates(self) -> Estimates:
        return self._inference

    def _rule(self) -> PredictionRule:
        compute = partial(prediction.predictor, self._estimate.columns, self._estimate.coefficients)
        if self.family.is_least_squares:
            return PredictionRule(compute)
        return PredictionRule(compute, mean=self.family.linkinv, residuals=None)

    def _scores(self) -> Scores:
        columns, rates = self._estimate.columns, self._rates
        x = columns.values(self.model_data.predictors) @ columns.from_coefficients
        inverse = columns.to_coefficients @ self._estimate.unscaled @ columns.to_coefficients.T
        return Scores(x * rates.scores[:, None], inverse)

    def _linear_functions(self, rows: Predictors, unconditional: bool = False) -> LinearFunctions:
        """As in R, marginal means leave out the random effects."""
        columns = self._estimate.columns
        curves = [at for at, one in enumerate(columns.smooths) if not one.is_random]
        estimates = replace(self._estimates(), df=self.df_residual)
        return replace(
            model_matrix_functions(rows, self.coefficient_names, self.family),
            matrix=prediction.coefficient_matrix(columns, rows, curves),
            estimates=estimates.under(
                self._in_coefficients(self._covariance(True)) if unconditional else None
            ),
        )

    def _grid_variables(self) -> tuple[Node, ...]:
        curves = (one for one in self._estimate.columns.smooths if not one.is_random)
        return tuple(dict.fromkeys(variable.node for one in curves for variable in one.term.inputs))

    def _fit_statistics(self) -> dict[str, float]:
        found = super()._fit_statistics() | {"R2 Adj.": self.summary().r_sq}
        return found | {"Deviance explained": self.summary().dev_expl}

    def _table_parts(self) -> TableParts:
        edf = {f"edf {label}": value for label, value in self.summary().edf.items()}
        return TableParts("GAM", parameters=edf, hidden=self.coefficient_names[len(self.assign) :])

    def tuning(self) -> Tuning:
        """Each fold learns its own knots and smoothing parameters."""
        tuning = Tuning(self.model_data, None, predict=partial(_refitted, self._estimate.settings))
        return scored_by_deviance(self.family, tuning)

    def observations(self, by_label: bool = False) -> Callable[[FormulaData], FormulaData]:
        if self.family.family == "gaussian":
            return super().observations()
        return counted_rows if by_label else partial(as_observed, self.family)

    def _covariance(self, unconditional: bool = False) -> Floats:
        """In the solver's parameters."""
        fit = self._estimate
        if not unconditional:
            return fit.scale * fit.unscaled
        if fit.corrected is None:
            raise InputError('unconditional=True needs smoothing parameters chosen by method="REML" or "ML".')
        return fit.corrected

    def _in_coefficients(self, covariance: Floats) -> Floats:
        to_coefficients = self._estimate.columns.to_coefficients
        return to_coefficients @ covariance @ to_coefficients.T

    def _by_coefficient(self, matrix: Floats) -> "pd.Series[float]":
        columns = self._estimate.columns
        diagonal = (columns.to_coefficients @ matrix * columns.from_coefficients.T).sum(axis=1)
        return series(np.nan_to_num(self._estimates().spread(diagonal)), self.coefficient_names)

    @property
    def edf(self) -> "pd.Series[float]":
        return self._by_coefficient(self._estimate.influence)

    @property
    def edf1(self) -> "pd.Series[float]":
        influence = self._estimate.influence
        return self._by_coefficient(2 * influence - influence @ influence)

    @property
    def full_sp(self) -> "pd.Series[float]":
        return series(self._estimate.sp, self._estimate.penalties.names)

    @property
    def sp(self) -> "pd.Series[float]":
        return self.full_sp[self._estimate.penalties.fixed < 0]

    @property
    def gcv_ubre(self) -> float:
        return float(self._estimate.optimum.score.shown)

    @property
    def sig2(self) -> float:
        return self._estimate.scale

    scale = dispersion = sig2

    @property
    def Vp(self) -> pd.DataFrame:
        return self.vcov()

    @property
    def Ve(self) -> pd.DataFrame:
        return self.vcov(freq=True)

    @property
    def Vc(self) -> pd.DataFrame | None:
        return None if self._estimate.corrected is None else self.vcov(unconditional=True)

    @property
    def deviance(self) -> float:
        return self._estimate.optimum.solution.deviance

    @property
    def null_deviance(self) -> float:
        return self._estimate.null_deviance

    @property
    def df_residual(self) -> float:
        return self._estimate.df_residual

    @property
    def df_null(self) -> int:
        return self.nobs() - self.model_data.intercept

    @property
    def rank(self) -> int:
        return self._estimate.columns.width

    @property
    def converged(self) -> bool:
        return self._estimate.optimum.converged

    @property
    def aic(self) -> float:
        """As in mgcv, this counts `edf`. The function `AIC` also allows for the estimation of `sp`."""
        has_scale = self._estimate.settings.scale is None
        return -2 * float(self.logLik()) + 2 * (self.nobs() - self.df_residual + has_scale)

    @cached_property
    def _rates(self) -> Rates:
        return self._estimate.rates(self.model_data)

    def _labelled(self, values: Floats) -> RowVector:
        return row_vector(values, self.model_data.index)

    @property
    @row_wise
    def residuals(self) -> Labelled:
        return self._labelled(self._residual_values("working"))

    @property
    @row_wise
    def linear_predictors(self) -> RowVector:
        return self._labelled(self._rates.eta)

    @property
    @row_wise
    def weights(self) -> RowVector:
        return self._labelled(self._rates.expected)

    @property
    @row_wise
    def prior_weights(self) -> RowVector:
        return self._labelled(self._rates.rows.weighted(np.ones(self.model_data.n)))

    @property
    @row_wise
    def y(self) -> RowVector:
        return self._labelled(self._rates.rows.y)

    @property
    @row_wise
    def hat(self) -> RowVector:
        return self._labelled(self._leverages())

    def _leverages(self) -> Floats:
        x = ModelMatrix.of(self._estimate.columns, self.model_data.predictors)
        return x.quadratic_forms(self._estimate.unscaled) * self._rates.expected

    def _residual_values(self, kind: str) -> Floats:
        rates = self._rates
        if kind == "working":
            # As in mgcv these are Newton's, which for a canonical link are those of Fisher scoring.
            with np.errstate(all="ignore"):
                unweighted = Rates(self.family, Observed(rates.rows.y), rates.eta)
                return unweighted.scores / unweighted.observed
        values = Means.at(self.family, rates.rows, rates.eta).residuals(kind.removeprefix("scaled."))
        return values / math.sqrt(self.sig2) if kind == "scaled.pearson" else values

    def nobs(self) -> int:
        """The number of rows of positive weight."""
        return self._estimate.criterion.count

    def model_matrix(self) -> RowTable:
        """The parametric columns and the bases of the smooths, in the rows used."""
        return self._matrix_of(self.model_data.predictors)

    def _matrix_of(self, rows: Predictors) -> RowTable:
        matrix = prediction.coefficient_matrix(self._estimate.columns, rows)
        return row_table(matrix, rows.index, self.coefficient_names)

    def logLik(self) -> LogLik:
        """The log-likelihood without the penalty, whose `df` allows for the estimation of `sp`."""
        fit, law = self._estimate, self.family.distribution
        df = fit.corrected_df + (fit.settings.scale is None) + fit.settings.estimates_theta
        if self.family.is_quasi:
            return LogLik(math.nan, df, self.nobs())
        total, weight = self.model_data.reduce(partial(_likelihood_sums, fit), operator.add)
        scale = fit.settings.scale or (fit.optimum.score.scale if fit.criterion.is_likelihood else fit.scale)
        if law.is_discrete or (self.family.family == "gaussian" and not fit.settings.scale):
            return LogLik(
                -law.minus_two_loglik(self.deviance, total, self.nobs(), weight) / 2, df, self.nobs()
            )
        # The law takes its scale from the deviance, so it is given the deviance that would yield this one.
        implied = scale * (self.nobs() if self.family.family == "gaussian" else weight)
        doubled = law.minus_two_loglik(implied, total, self.nobs(), weight)
        if fit.settings.scale or self.family.family == "Gamma":
            doubled += (self.deviance - implied) / scale
        return LogLik(-doubled / 2, df, self.nobs())

    @public
    def vcov(self, complete: bool = True, *, freq: bool = False, unconditional: bool = False) -> pd.DataFrame:
        """The Bayesian covariance of the coefficients.

        Parameters
        ----------
        complete
            Whether aliased coefficients get rows and columns of NaN.
        freq
            Whether to give the frequentist covariance.
        unconditional
            Whether to allow for the estimation of the smoothing parameters, after REML or ML.

        Returns
        -------
        A DataFrame with a row and a column for each coefficient.
        """
        covariance = (
            self._estimate.influence @ self._covariance() if freq else self._covariance(unconditional)
        )
        return self._estimates().under(self._in_coefficients(covariance)).covariance_table(complete)

    @public
    @row_wise
    def resid(self, type: str = "deviance") -> Labelled:
        """The residuals.

        Parameters
        ----------
        type
            "deviance", "pearson", "scaled.pearson", "working" or "response".

        Returns
        -------
        A value for each row.
        """
        return self.per_row(self._residual_values(match_option(type, "type", _RESIDUAL_TYPES)))

    def _term_parts(self, rows: Predictors, label: str, covariance: Floats) -> tuple[Floats, Floats, Floats]:
        """A term's columns in these rows, with their coefficients and covariance."""
        fit, at = self._estimate, self.labels.index(label)
        if (own := at - len(self.labels) + len(fit.columns.smooths)) >= 0:
            span = fit.columns.spans[own]
            return fit.columns.smooths[own].values(rows), fit.coefficients[span], covariance[span, span]
        estimable = fit.columns.parametric.estimable
        places = np.flatnonzero(self.assign[estimable] == at + 1)
        x = prediction.coefficient_matrix(fit.columns, rows, ())[:, estimable[places]]
        maps = fit.columns.to_coefficients[places]
        return x, maps @ fit.coefficients, maps @ covariance @ maps.T

    @public
    @predicts_row_wise
    def predict(
        self,
        newdata: object = None,
        type: str = "link",
        se_fit: bool = False,
        terms: Labels = None,
        exclude: Labels = None,
        *,
        unconditional: bool = False,
    ) -> Any:
        """Predictions for new rows, or for the fit's own.

        Parameters
        ----------
        newdata
            A frame of new rows.
        type
            "link", "response", "terms" for each term's share of the link, or "lpmatrix" for the matrix that
            multiplies the coefficients.
        se_fit
            Whether to give standard errors too.
        terms, exclude
            The labels of the terms to keep, or to leave out, such as "s(Subject)". New rows do not need the
            variables of a smooth that is left out.
        unconditional
            Whether the standard errors allow for the estimation of the smoothing parameters.

        Returns
        -------
        A value for each row, or a table. With `se_fit`, a report with `fit` and `se_fit`.
        """
        kind = match_option(type, "type", ("link", "response", "terms", "lpmatrix"))
        if kind in ("link", "response") and not se_fit and terms is None and exclude is None:
            return self._predicted(newdata, self._rule(), kind == "response")
        data, covariance = self.model_data, self._covariance(unconditional)
        rows = data.predictors if newdata is None else read_rows(data, newdata)
        labels = prediction.chosen_labels(["(Intercept)"] * data.intercept + self.labels, terms, exclude)
        results: list[Labelled]
        if kind == "lpmatrix":
            return row_table(*padded(data, rows, self._chosen_matrix(rows, labels)), self.coefficient_names)
        if kind == "terms":
            labels = [label for label in labels if label != "(Intercept)"]
            both = np.empty((2, rows.n, len(labels)))
            for at, label in enumerate(labels):
                x, coefficients, own = self._term_parts(rows, label, covariance)
                both[:, :, at] = x @ coefficients, np.sqrt(prediction.variances(x, own))
            results = [row_table(*padded(data, rows, one), labels) for one in both]
        else:
            values = self._with_errors(rows, labels, covariance, kind == "response")
            results = [row_vector(*padded(data, rows, one)) for one in values]
        index = padded(data, rows, np.empty((rows.n, 0)))[1]
        return Prediction(results[0], results[1], None, None, _rows=index) if se_fit else results[0]

    def _chosen_matrix(self, rows: Predictors, labels: Sequence[str]) -> Floats:
        columns, known = self._estimate.columns, ["(Intercept)", *self.labels]
        chosen = [at for at, one in enumerate(columns.smooths) if one.label in labels]
        x = prediction.coefficient_matrix(columns, rows, chosen)
        x[:, [at for at, term in enumerate(self.assign) if known[term] not in labels]] = 0
        return x

    def _with_errors(
        self, rows: Predictors, labels: Sequence[str] | None, covariance: Floats, as_means: bool
    ) -> tuple[Floats, Floats]:
        fit = self._estimate
        if labels is None or len(labels) == len(self.labels) + self.model_data.intercept:
            x = ModelMatrix.of(fit.columns, rows)
        else:
            chosen = self._chosen_matrix(rows, labels)[:, self._estimates().estimable]
            x = ModelMatrix(chosen @ fit.columns.to_coefficients, np.arange(fit.columns.width))
        eta = x.times(fit.coefficients) + (0 if rows.offset is None else rows.offset)
        both = np.column_stack([eta, np.sqrt(np.maximum(x.quadratic_forms(covariance), 0))])
        eta, errors = prediction.blank_arbitrary(fit.columns, rows, both).T
        return (
            (self.family.linkinv(eta), errors * np.abs(self.family.mu_eta(eta)))
            if as_means
            else (eta, errors)
        )

    def summary(self) -> AdditiveSummary:
        """The tests of the parametric coefficients and of the smooths, and the measures of fit."""
        return AdditiveSummary(self)

    @public
    def anova(
        self, *others: Any, dispersion: float | None = None, test: str | bool | None = None
    ) -> AdditiveAnova | AnovaTable:
        """Wald tests of the terms or, given more fits, a test of each against the one before.

        Parameters
        ----------
        *others
            More fits to the same rows, by `gam`, `glm` or `lm`.
        dispersion
            For several fits, a known dispersion. By default it comes from the largest model.
        test
            For several fits, "F", "Chisq" or "Cp", or False for none. The default is "F" where the
            dispersion is estimated.

        Returns
        -------
        A report with the parts of the summary or, for several fits, an analysis of deviance.
        """
        if others:
            return nested_table([self, *others], dispersion, test)
        if dispersion is not None:
            raise InputError("'dispersion' is for comparing several fits. For one, fit it with scale=.")
        return AdditiveAnova(self)

    @staticmethod
    def _anova_of(fits: Sequence[Any], **options: Any) -> Any:
        return AdditiveFit.anova(*fits, **options)

    @public
    def tidy(
        self,
        conf_int: bool = False,
        conf_level: float = 0.95,
        exponentiate: bool = False,
        vcov: Covariance = None,
        cluster: object = None,
        *,
        parametric: bool = False,
    ) -> pd.DataFrame:
        """A row for each smooth, or for each parametric coefficient.

        Parameters
        ----------
        conf_int, conf_level, exponentiate, vcov, cluster
            For the parametric coefficients, as in the function `tidy`.
        parametric
            Whether to give the parametric coefficients in place of the smooths.

        Returns
        -------
        A DataFrame under broom's names.
        """
        if parametric:
            return super().tidy(conf_int, conf_level, exponentiate, vcov, cluster).iloc[: len(self.assign)]
        confidence_level(conf_level, "conf_level")
        if conf_int or exponentiate or vcov is not None or cluster is not None:
            raise InputError("A smooth has no single estimate. For the coefficients, add parametric=True.")
        tests = self.summary().s_table
        frame = table(tests.to_numpy(), tests.index, ("edf", "ref.df", "statistic", "p.value"))
        return frame.rename_axis("term").reset_index()

    def glance(self) -> pd.DataFrame:
        """The measures of fit, in one row."""
        sizes = {"deviance": self.deviance, "df.residual": self.df_residual, "nobs": self.nobs()}
        rest = {"adj.r.squared": self.summary().r_sq, "npar": len(self.coefficient_names)}
        return one_row({"df": self.nobs() - self.df_residual} | self._likelihood_columns() | sizes | rest)

    @public
    def augment(
        self,
        data: object = None,
        newdata: object = None,
        type_predict: str = "link",
        type_residuals: str = "deviance",
    ) -> RowTable:
        """Sets the predictions and their standard errors beside the rows.

        Parameters
        ----------
        data
            The frame that was fitted, to keep all of its columns.
        newdata
            A frame of new rows, to use in place of the fit's own.
        type_predict
            "link" or "response".
        type_residuals
            As the `type` of `resid`.

        Returns
        -------
        The rows with `.fitted` and `.se.fit` and, for the fit's own, `.resid`, `.hat` and `.cooksd`.
        """
        as_means = match_option(type_predict, "type_predict", ("link", "response")) == "response"
        kind = match_option(type_residuals, "type_residuals", _RESIDUAL_TYPES)
        newdata, rows = rows_to_augment(self.model_data, self._rule(), newdata)
        values = self._with_errors(rows, None, self._covariance(), as_means)
        columns = dict(zip((".fitted", ".se.fit"), values, strict=True))
        if newdata is None:
            hat, pearson = self._leverages(), self._residual_values("scaled.pearson")
            with np.errstate(all="ignore"):
                cooks = (pearson / (1 - hat)) ** 2 * hat / (self.nobs() - self.df_residual)
            columns |= {".resid": self._residual_values(kind), ".hat": hat, ".cooksd": cooks}
        elif self.family.is_least_squares and (y := observed_in(self.model_data, newdata)) is not None:
            columns[".resid"] = y - values[0]
        return beside_rows(self.model_data, data, newdata, rows, columns)

    @public
    def plot(
        self,
        residuals: bool = False,
        rug: bool | None = None,
        se: bool | float = True,
        pages: int = 0,
        select: int | str | None = None,
        scale: float = -1,
        n: int = 100,
        n2: int = 40,
        *,
        xlab: str | None = None,
        ylab: str | None = None,
        main: str | None = None,
        ylim: Sequence[float] | None = None,
        xlim: Sequence[float] | None = None,
        too_far: float = 0.1,
        all_terms: bool = False,
        shade: bool = False,
        shade_col: object = "gray80",
        shift: float = 0,
        trans: Callable[[Floats], Any] | None = None,
        seWithMean: bool = False,
        unconditional: bool = False,
        scheme: int = 0,
        col: object = None,
        pch: object = None,
        cex: float = 1,
        lwd: float = 1,
        ax: Target = None,
    ) -> "Figure":
        """Draws each smooth: a curve with its band, contours of a surface, or a Q-Q plot of random effects.

        Parameters
        ----------
        residuals
            Whether to draw partial residuals, for curves without a `by`.
        rug
            Whether to mark the rows' places. By default they are marked below 10,000 rows.
        se
            Whether to draw 95% bands, or how many standard errors they should reach.
        pages
            Not needed: all the panels are in one figure.
        select
            One term to draw, by its label or its number from 1.
        scale
            -1 for one vertical scale in all panels, or 0 for a scale each.
        n, n2
            The number of points along a curve, and along each side of a surface.
        xlab, ylab, main, ylim, xlim
            The labels and limits of each panel.
        too_far
            A surface is blank farther than this from any row, as a share of the panel.
        all_terms
            Whether to draw the parametric main effects too.
        shade, shade_col, scheme
            `shade` or scheme 1 fills a curve's band with `shade_col`. Scheme 1 or 2 colours a surface.
        shift, trans
            A number to add to each curve, and then a function to apply, such as `plogis`.
        seWithMean
            Whether a band includes the uncertainty of the overall mean.
        unconditional
            Whether the bands allow for the estimation of the smoothing parameters.
        col, lwd, pch, cex
            The colour and width of the curves, and the symbol and size of the residuals.
        ax
            The matplotlib axes to draw on, one for each panel. By default a new figure is made.

        Returns
        -------
        The Figure. Its `curves` has a DataFrame of the values drawn for each label.
        """
        options = {name: value for name, value in locals().items() if name not in ("self", "pages", "ax")}
        from rlike.models.additive.plots import Options, plot_terms

        return plot_terms(self, Options(**options), ax)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        fit = self._estimate
        yield from opening_sections(self)
        edf = fit.influence.diagonal()
        if fit.columns.smooths:
            each = round_to(np.array([edf[span].sum() for span in fit.columns.spans]), 4)
            yield "\nEstimated degrees of freedom:"
            total = format_number(round(float(edf.sum()), 2), digits)
            cells = format_numbers(each, 3)
            lines = [" ".join(cells[at : at + 7]) for at in range(0, len(cells), 7)]
            yield "\n".join(lines) + (" " if len(cells) % 7 else "\n") + f" total = {total} "
        else:
            yield f"Total model degrees of freedom {format_number(float(edf.sum()), digits)} "
        count = len(self.coefficient_names) + fit.redundant
        rank = f"rank: {self.rank}/{count}" * (self.rank < count)
        yield f"\n{self.method} score: {format_number(self.gcv_ubre, digits)}     {rank}"


def _likelihood_sums(fit: Estimate, data: AnyData) -> Floats:
    rates = fit.rates(data)
    return np.array(
        [fit.family.distribution.likelihood_sum(rates.rows, rates.mu), rates.rows.total(np.ones(data.n))]
    )


def _refitted(settings: Settings, train: AnyData, rows: Predictors, values: Floats) -> Floats:
    fit = estimate(train, settings)
    return rows.plus_offset(fit.columns.predictor(fit.coefficients, rows)[:, None])
