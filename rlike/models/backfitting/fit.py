"""The fit of an additive model by backfitting."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlike.arguments import as_strings, match_option, public
from rlike.arrays import Floats, series
from rlike.design.frame import FormulaData
from rlike.design.layout import INTERCEPT
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.errors import ArgumentError, InputError, listing
from rlike.fits.estimability import null_space_of
from rlike.fits.estimates import Estimates
from rlike.fits.likelihood import LogLik
from rlike.fits.linear_functions import LinearFunctions
from rlike.fits.rules import PredictionRule, padded
from rlike.fits.table_parts import TableParts
from rlike.inference.estimated import Estimated
from rlike.models.backfitting.scoring import Estimate, Model, estimate
from rlike.models.backfitting.summary import (
    BackfittedSummary,
    nested_table,
    nonparametric_table,
    parametric_table,
)
from rlike.models.generalized.families import Family
from rlike.models.generalized.passes import Means
from rlike.models.generalized.refits import scored_by_deviance
from rlike.models.generalized.responses import observed, summarize_response
from rlike.plots.canvas import Target
from rlike.regression import simulation
from rlike.regression.prediction import Prediction
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Section
from rlike.reports.regression import deleted_rows_text
from rlike.reports.tidy import one_row
from rlike.resampling.tunable import Tunable
from rlike.resampling.tuning import Tuning
from rlike.row_results import RowTable, RowVector, row_table, row_vector
from rlike.rtext import format_number

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class BackfittedFit(Estimated, Tunable):
    """An additive model with smooths of fixed flexibility.

    Its parts are `coefficients`, in which a smooth has its straight line, the nonlinear parts `smooth` with
    their degrees of freedom `nl_df`, `fitted_values`, `additive_predictors`, the working `residuals` and
    `weights`, `prior_weights`, `family`, `deviance`, `null_deviance`, `df_residual`, `df_null`, `dispersion`,
    `aic`, `rank`, `iter` and `converged`.
    """

    model_data: FormulaData
    _found: Estimate

    _large_sample = True

    simulate = simulation.simulate

    @property
    def family(self) -> Family:
        return self._found.model.family

    @property
    def coefficient_names(self) -> tuple[str, ...]:
        names = self._found.model.layout(self.model_data.predictors)[0]
        return (*[INTERCEPT] * self.model_data.intercept, *names)

    def _estimates(self) -> Estimates:
        """As in R, their covariance takes the nonlinear parts as known."""
        linear, model = self._found.linear, self._found.model
        numbers = [model.parametric.index(one) + 1 if one in model.parametric else -1 for one in model.labels]
        owners = model.layout(self.model_data.predictors)[1]
        terms = np.array([*[0] * linear.intercept, *np.array(numbers)[owners]], np.intp)
        df = math.inf if self.family.has_known_dispersion else self.df_residual
        values, root = linear.coefficients[:, 0], linear.covariance_root()
        return Estimates(
            self.coefficient_names, values, root, terms, df, self.dispersion, null_space_of(linear)
        )

    def _linear_functions(self, rows: Predictors) -> LinearFunctions:
        raise ArgumentError(
            "A backfitted model has no marginal means, since its curves have no joint covariance. Write "
            "its smooths as mgcv does, such as s(x, k = 5, fx = TRUE) for s(x, 4)."
        )

    def _table_parts(self) -> TableParts:
        return TableParts("GAM", parameters={f"Npar Df {label}": df for label, df in self.nl_df.items()})

    @property
    def smooth(self) -> RowTable:
        bends = self._found.bends
        return row_table(
            np.column_stack([one.on_rows for one in bends]), self.model_data.index, self.nl_df.index
        )

    @property
    def nl_df(self) -> "pd.Series[float]":
        bends = self._found.bends
        return series(np.array([one.df for one in bends]), [one.distinct.term.label for one in bends])

    @property
    def additive_predictors(self) -> RowVector:
        return row_vector(self._found.eta, self.model_data.index)

    @property
    def weights(self) -> RowVector:
        return row_vector(self._found.weights, self.model_data.index)

    @property
    def prior_weights(self) -> RowVector:
        return row_vector(self._means.rows.weighted(np.ones(self.model_data.n)), self.model_data.index)

    @property
    def residuals(self) -> RowVector:
        return self.resid("working")

    @property
    def rank(self) -> int:
        return self._found.linear.rank

    @property
    def iter(self) -> int:
        return self._found.steps

    @property
    def converged(self) -> bool:
        return self._found.converged

    @property
    def df_residual(self) -> float:
        return self.nobs() - self.rank - sum(bend.df for bend in self._found.bends)

    @property
    def df_null(self) -> int:
        return self.nobs() - self.model_data.intercept

    @cached_property
    def _means(self) -> Means:
        with np.errstate(over="ignore"):
            return Means.at(self.family, observed(self.family, self.model_data), self._found.eta)

    @cached_property
    def deviance(self) -> float:
        return float(self._means.deviances().sum())

    @cached_property
    def null_deviance(self) -> float:
        data, family, rows = self.model_data, self.family, self._means.rows
        offset = np.zeros(data.n) if data.offset is None else data.offset
        mean = np.array([summarize_response(family, data).mean])
        level = float(family.link_functions.forward(mean)[0] - offset.mean()) if data.intercept else 0.0
        for _ in range(50 if data.intercept and offset.any() else 0):
            flat = Means.at(family, rows, offset + level)
            level += (move := float(np.average(flat.working_residuals(), weights=flat.working_weights())))
            if abs(move) <= 1e-10 * abs(level):
                break
        return float(Means.at(family, rows, offset + level).deviances().sum())

    @property
    def dispersion(self) -> float:
        return (
            1.0 if self.family.has_known_dispersion else float(self._found.linear.rss[0]) / self.df_residual
        )

    @property
    def aic(self) -> float:
        return self.AIC()

    def nobs(self) -> int:
        """The number of rows used, leaving out those of weight zero."""
        weights = self._means.rows.weights
        return self.model_data.n if weights is None else int(np.count_nonzero(weights))

    def model_matrix(self) -> RowTable:
        """The linear columns, in the rows used. A smooth has those of its straight line or quadratic."""
        return self._matrix_of(self.model_data.predictors)

    def _matrix_of(self, rows: Predictors) -> RowTable:
        columns = np.ones((rows.n, int(self.model_data.intercept))), self._found.model.matrix(rows)
        return row_table(np.hstack(columns), rows.index, self.coefficient_names)

    def logLik(self) -> LogLik:
        """The log-likelihood, whose degrees of freedom count the nonlinear parts; NaN for a quasi family."""
        law, y_summary = self.family.distribution, summarize_response(self.family, self.model_data)
        df = self.nobs() - self.df_residual + (not law.is_discrete)
        if self.family.is_quasi:
            return LogLik(math.nan, df, self.nobs())
        total = law.likelihood_sum(self._means.rows, self._means.mu)
        return LogLik(
            -law.minus_two_loglik(self.deviance, total, y_summary.count, y_summary.weight) / 2,
            df,
            self.nobs(),
        )

    def _rule(self) -> PredictionRule:
        return PredictionRule(
            self._found.predict, mean=self.family.linkinv, residuals=partial(_deviance_residuals, self.family)
        )

    @public
    def resid(self, type: str = "deviance") -> RowVector:
        """The residuals.

        Parameters
        ----------
        type
            "deviance", "pearson", "working" or "response".

        Returns
        -------
        A value for each row.
        """
        kinds = ("deviance", "pearson", "working", "response")
        return self.per_row(self._means.residuals(match_option(type, "type", kinds)))

    @cached_property
    def _centres(self) -> Floats:
        """As in R, each term's columns are centred on their unweighted means."""
        means: Floats = self._found.model.matrix(self.model_data.predictors).mean(axis=0)
        return means * self.model_data.intercept

    def _effect(self, label: str, columns: Floats, points: Floats | None) -> tuple[Floats, Floats]:
        """A term and its standard error, from its linear columns and, for a smooth, its variables."""
        linear, model = self._found.linear, self._found.model
        own = model.layout(self.model_data.predictors)[1] == model.labels.index(label)
        x = (columns - self._centres[own])[:, np.isin(np.flatnonzero(own), linear.kept)]
        kept = own[linear.kept]
        values, variances = (
            x @ linear.slopes[linear.kept[kept], 0],
            np.square(x @ linear.inverse[kept]).sum(axis=1),
        )
        for bend in self._found.bends:
            if bend.distinct.term.label == label and points is not None:
                values, variances = values + bend.at(points), variances + bend.variances(points)
        return values, np.sqrt(self.dispersion * variances)

    def _effects(self, rows: Predictors, labels: Iterable[str]) -> Floats:
        """The values and the standard errors, each as rows by terms."""
        model = self._found.model
        x, owners = model.matrix(rows), model.layout(rows)[1]
        points = {term.label: term.points(rows) for term in model.smooths}
        found = [
            self._effect(one, x[:, owners == model.labels.index(one)], points.get(one)) for one in labels
        ]
        return np.array(found).transpose(1, 2, 0)

    def _chosen(self, terms: str | Iterable[str] | None) -> list[str]:
        known = self._found.model.labels
        labels = as_strings(known if terms is None else terms)
        if not labels or not set(labels) <= set(known):
            raise InputError(f"'terms' must be among {listing(known)}.")
        return labels

    @public
    def predict(
        self,
        newdata: object = None,
        type: str = "link",
        se_fit: bool = False,
        terms: str | Iterable[str] | None = None,
    ) -> Any:
        """Predictions for `newdata`, or for the fit's own rows.

        Parameters
        ----------
        newdata
            A frame of new rows.
        type
            "link", "response", or "terms" for each term's centred share of the link.
        se_fit
            Whether to give approximate standard errors too. Those of `lo` are NaN beyond the data.
        terms
            The labels of the terms wanted with type="terms"; by default, all.

        Returns
        -------
        A value for each row, a table by term, or a report with `fit` and `se_fit`.
        """
        kind = match_option(type, "type", ("link", "response", "terms"))
        data, found = self.model_data, self._found
        if kind != "terms" and not se_fit:
            return self._predicted(newdata, self._rule(), as_means=kind == "response")
        rows = data.predictors if newdata is None else data.design.read(newdata)
        fit: Any
        errors: Any
        if kind == "terms":
            labels = self._chosen(terms)
            fit, errors = (row_table(*padded(data, rows, one), labels) for one in self._effects(rows, labels))
            if isinstance(fit, pd.DataFrame):
                fit.attrs["constant"] = float(found.linear.predict(self._centres[None].copy())[0, 0])
        else:
            eta = self._rule().compute(rows)[:, 0]
            variances = found.linear.unscaled_variances(found.model.matrix(rows))
            variances += sum(bend.variances(bend.distinct.term.points(rows)) for bend in found.bends)
            values, slopes = (
                self.family.link_functions.inverse(eta) if kind == "response" else (eta, np.ones(1))
            )
            spread = np.abs(slopes) * np.sqrt(self.dispersion * variances)
            fit, errors = (row_vector(*padded(data, rows, one)) for one in (values, spread))
        index = padded(data, rows, np.empty(rows.n))[1]
        return Prediction(fit, errors, None, math.sqrt(self.dispersion), _rows=index) if se_fit else fit

    @public
    def anova(self, *others: Any, test: str | bool = "Chisq") -> AnovaTable:
        """Tests of the nonlinear part of each smooth, or a comparison of nested fits.

        Parameters
        ----------
        *others
            More fits to the same rows, by `gam`, `glm` or `lm`. Each is tested against the one before it.
        test
            For a comparison, "Chisq", "F", "Cp", or False for none.

        Returns
        -------
        An analysis-of-deviance table.
        """
        return nested_table([self, *others], test) if others else nonparametric_table(self)

    @staticmethod
    def _anova_of(fits: Sequence[Any], **options: Any) -> AnovaTable:
        return BackfittedFit.anova(*fits, **options)

    def summary(self) -> BackfittedSummary:
        """The deviances, and tests of the terms' linear and nonlinear parts."""
        return BackfittedSummary(parametric_table(self), nonparametric_table(self), self)

    def tidy(self) -> pd.DataFrame:  # type: ignore[override]
        """The tests of the terms' linear parts, as in broom."""
        return parametric_table(self).tidy()

    def glance(self) -> pd.DataFrame:
        """The measures of fit, in one row."""
        sizes = {"deviance": self.deviance, "df.residual": self.df_residual, "nobs": self.nobs()}
        return one_row({"df": self.nobs() - self.df_residual} | self._likelihood_columns() | sizes)

    def tuning(self) -> Tuning:
        tuning = Tuning(self.model_data, None, predict=partial(_refitted, self._found.model))
        return scored_by_deviance(self.family, tuning)

    @public
    def plot(
        self,
        residuals: bool = False,
        rugplot: bool = True,
        se: bool = False,
        scale: float = 0,
        terms: str | Iterable[str] | None = None,
        *,
        col: object = None,
        main: str | None = None,
        ax: Target = None,
    ) -> "Figure":
        """A panel for each main effect: a curve, a step for each level, or contours.

        Parameters
        ----------
        residuals
            Whether to draw the partial deviance residuals.
        rugplot
            Whether to mark the data along the foot.
        se
            Whether to draw limits at two standard errors.
        scale
            The least range of each vertical axis.
        terms
            The labels of the terms to draw; by default, all.
        col, main, ax
            As in `plot`.

        Returns
        -------
        The Figure, with each panel's numbers in the dict `curves`.
        """
        from rlike.models.backfitting.plots import Options, plot_terms

        return plot_terms(self, self._chosen(terms), Options(residuals, rugplot, se, scale, col, main), ax)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from ("Call:", *self.call.lines())
        df = format_number(self.df_residual, digits)
        yield f"\nDegrees of Freedom: {self.df_null} total; {df} Residual"
        if count := self.model_data.omitted_count:
            yield f"{deleted_rows_text(count)} "
        yield f"Residual Deviance: {format_number(self.deviance, digits)} "


def _deviance_residuals(family: Family, data: AnyData, means: Floats) -> Floats:
    seen = observed(family, data)
    sizes = np.sqrt(np.maximum(seen.weighted(family.distribution.deviances(seen, means[:, 0])), 0))
    return np.copysign(sizes, seen.y - means[:, 0])[:, None]


def _refitted(model: Model, train: AnyData, rows: Predictors, values: Floats) -> Floats:
    return estimate(model, train).predict(rows)
