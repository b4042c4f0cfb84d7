"""The fit that nls returns, and its summary."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from rlike.arguments import confidence_level, match_option, public
from rlike.arrays import Floats, table
from rlike.design.extras import Variable
from rlike.design.frame import FormulaData
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.errors import InputError
from rlike.expressions.evaluator import Memory
from rlike.fits.estimates import Estimates, Scores
from rlike.fits.likelihood import LogLik, gaussian_loglik, log_weights
from rlike.fits.linear_functions import LinearFunctions
from rlike.fits.rules import PredictionRule
from rlike.fits.table_parts import TableParts
from rlike.formulas.deparse import deparse
from rlike.formulas.nodes import Node
from rlike.inference.comparable import check_same_observations
from rlike.inference.comparison import blank_unless, changes, f_tail, table_of_fits
from rlike.inference.estimated import Estimated
from rlike.inference.wald import (
    coefficient_headings,
    coefficient_positions,
    percent_labels,
    t_quantile,
    wald_tests,
)
from rlike.models.linear.fit import LinearFit
from rlike.models.nonlinear.estimator import Estimator, response_of
from rlike.models.nonlinear.solver import Solution
from rlike.numerics.covariances import correlation_of
from rlike.plots.canvas import Target
from rlike.regression.curve_prediction import prediction_with_errors
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Report, Section
from rlike.reports.methods import needs
from rlike.reports.regression import correlation_sections, deleted_rows_text
from rlike.reports.tidy import one_row
from rlike.resampling.tunable import Tunable
from rlike.resampling.tuning import Tuning
from rlike.row_results import RowVector
from rlike.rtext import coefficient_table, format_number, numeric_vector, signif

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NEEDS_TERMS: Any = needs("_model_terms")(Estimated.Anova)


@dataclass(frozen=True, eq=False)
class NonlinearFit(Estimated):
    """A nonlinear least-squares fit.

    Its parts are `coefficients`, `fitted_values`, `residuals`, `df_residual`, the prior `weights`, and
    `convInfo`, a dict with `isConv`, the iterations `finIter` and the relative offset `finTol`.
    """

    model_data: FormulaData
    _estimator: Estimator
    _solution: Solution
    _memory: Memory
    _algorithm: str

    _default_digits: ClassVar[int] = 4
    _wald_test: ClassVar[str] = "F"
    _for_these_columns: ClassVar[tuple[str, ...]] = ()

    cross_validate = Tunable.cross_validate
    # An expression has no terms, so the verbs that work on them do not apply.
    drop1 = add1 = Anova = model_matrix = _NEEDS_TERMS

    @property
    def coefficient_names(self) -> tuple[str, ...]:
        return self._estimator.model.names

    @property
    def _theta(self) -> Floats:
        return self._solution.point.theta

    @property
    def df_residual(self) -> int:
        return self.nobs() - len(self._theta)

    @property
    def weights(self) -> "RowVector | None":
        return self._weights_by_row

    @property
    def convInfo(self) -> dict[str, Any]:
        found = self._solution
        return {"isConv": found.converged, "finIter": len(found.path) - 1, "finTol": found.offset}

    def nobs(self) -> int:
        """The number of rows used, leaving out those of weight zero."""
        weights = self.model_data.weights
        return self.model_data.n if weights is None else int(np.count_nonzero(weights))

    def deviance(self) -> float:
        """The weighted residual sum of squares."""
        return self._solution.point.rss

    def sigma(self) -> float:
        """The residual standard error."""
        return math.sqrt(self.deviance() / self.df_residual) if self.df_residual else math.nan

    def logLik(self) -> LogLik:
        """The normal log-likelihood."""
        n = self.nobs()
        value = gaussian_loglik(self.deviance(), n)
        return LogLik(value + log_weights(self.model_data) / 2, len(self._theta) + 1, n)

    @cached_property
    def _root(self) -> Floats:
        point = self._solution.point
        return np.asarray(np.linalg.pinv(point.triangle / point.sizes) / point.sizes[:, None])

    def _estimates(self) -> Estimates:
        terms = np.full(len(self._theta), -1)
        return Estimates(
            self.coefficient_names, self._theta, self._root, terms, self.df_residual, self.sigma() ** 2
        )

    def _rule(self) -> PredictionRule:
        compute = partial(_heights, self._estimator, self.model_data, self._memory, self._theta)
        return PredictionRule(compute, residuals=_residuals)

    def _gradient(self, rows: Predictors) -> tuple[Floats, Floats]:
        values, gradient = self._estimator.curve(self.model_data, rows, self._memory).gradient(self._theta)
        return np.array(values), gradient.T

    def _scores(self) -> Scores:
        data = self.model_data
        values, gradient = self._gradient(data.predictors)
        pulls = (response_of(data) - values) * (1 if data.weights is None else data.weights)
        return Scores(gradient * pulls[:, None], self._root @ self._root.T)

    def _linear_functions(self, rows: Predictors) -> LinearFunctions:
        values, gradient = self._gradient(rows)
        return LinearFunctions(gradient, offset=values - gradient @ self._theta)

    def _grid_variables(self) -> tuple[Node, ...]:
        extras = self.model_data.design.extras
        assert extras
        inputs = extras.plan.inputs[self._estimator.inputs].values()
        return tuple(one.node for one in inputs if isinstance(one, Variable))

    def _error_variance(self) -> float | None:
        return None if self.is_weighted else self.sigma() ** 2

    def _table_parts(self) -> TableParts:
        return TableParts("nonlinear least squares")

    def tuning(self) -> Tuning:
        return Tuning(self.model_data, None, predict=partial(self._estimator.predictions, self._theta))

    @public
    def resid(self, type: str = "response") -> RowVector:
        """The residuals.

        Parameters
        ----------
        type
            "response", or "pearson" for the weighted residuals over the residual standard error.

        Returns
        -------
        A value for each row.
        """
        return self.per_row(self._residual_values(match_option(type, "type", ("response", "pearson"))))

    def _residual_values(self, kind: str) -> Floats:
        data = self.model_data
        values = _residuals(data, self._rule().compute(data.predictors))[:, 0]
        if kind == "pearson":
            values *= (1 if data.weights is None else np.sqrt(data.weights)) / (self.sigma() or math.nan)
        return values

    @public
    def plot(self, ax: Target = None) -> "Figure":
        """Draws the Pearson residuals against the fitted values, as nlme does for an nls fit.

        Parameters
        ----------
        ax
            The matplotlib Axes to draw on. The default is a new figure.

        Returns
        -------
        The matplotlib Figure.
        """
        from rlike.plots.residuals import residual_plot

        data = self.model_data
        used = slice(None) if data.weights is None else data.weights > 0
        fitted = self._rule().compute(data.predictors)[used, 0]
        return residual_plot(fitted, self._residual_values("pearson")[used], ax)

    @public
    def predict(
        self, newdata: object = None, se_fit: bool = False, *, interval: str = "none", level: float = 0.95
    ) -> Any:
        """Predictions for `newdata`, or for the fit's own rows. Their errors come from the delta method.

        Parameters
        ----------
        newdata, se_fit, interval, level
            As for an lm.

        Returns
        -------
        A value for each row, a table with the intervals, or a report with `fit` and `se_fit`.
        """
        if not se_fit and interval == "none":
            return self._predicted(newdata, self._rule())
        data = self.model_data
        rows = data.predictors if newdata is None else data.design.read(newdata)
        values, gradient = self._gradient(rows)
        errors = self.sigma() * np.linalg.norm(gradient @ self._root, axis=1)
        spread = (self.df_residual, self.sigma())
        return prediction_with_errors(data, rows, values, errors, spread, se_fit, interval, level)

    @public
    def confint(self, parm: str | Iterable[str] | None = None, level: float = 0.95) -> pd.DataFrame:
        """Profile intervals. A limit stops at its bound, and is NaN if the data set none.

        Parameters
        ----------
        parm
            The names of the parameters wanted; by default, all.
        level
            The confidence level.

        Returns
        -------
        A DataFrame with a row for each parameter, and its lower and upper limits.
        """
        level, places = confidence_level(level), coefficient_positions(self.coefficient_names, parm)
        if not self.df_residual:
            raise InputError("The fit has as many parameters as rows, so it has no intervals.")
        limit = partial(self._estimator.problem(self.model_data).profile_limit, self._solution.point)
        reach, errors = t_quantile(level, self.df_residual), self._estimates().errors()
        ends = [[limit(at, side * reach, errors[at], self.sigma() ** 2) for side in (-1, 1)] for at in places]
        labels = [label.replace(" ", "") for label in percent_labels(level)]
        return table(np.array(ends), [self.coefficient_names[at] for at in places], labels)

    @public
    def anova(self, *others: Any) -> AnovaTable:
        """F tests between nested fits. As in R, each pair is judged by the variance of its larger model.

        Parameters
        ----------
        *others
            Other fits by `nls` or `lm`, to the same rows.

        Returns
        -------
        A table with a row for each fit.
        """
        fits = (self, *others)
        if not all(isinstance(fit, NonlinearFit | LinearFit) for fit in others):
            raise InputError("anova() compares an nls fit with other fits by nls or lm.")
        check_same_observations("anova", fits, [fit.nobs() for fit in fits])
        df, rss = np.array([(fit.df_residual, fit.deviance()) for fit in fits]).T
        gained, explained = changes(df), changes(rss)
        larger = np.arange(len(fits)) - (gained < 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            f = np.where(gained == 0, np.nan, explained / gained / (rss / df)[larger])
        columns = {"Res.Df": df, "Res.Sum Sq": rss, "Df": gained, "Sum Sq": explained, "F value": f}
        columns["Pr(>F)"] = blank_unless(np.abs(gained) > 0, f_tail(f, np.abs(gained), df[larger]))
        return table_of_fits(fits, "Analysis of Variance Table\n", columns)

    @public
    def summary(self, correlation: bool = False) -> "NonlinearSummary":
        """The parameters with their standard errors and t tests.

        Parameters
        ----------
        correlation
            Whether to print the correlations of the estimates.

        Returns
        -------
        A report with `coefficients`, `sigma`, `df`, `cov_unscaled` and `correlation`.
        """
        names, unscaled = self.coefficient_names, self._root @ self._root.T
        tests = table(wald_tests(self._estimates()), names, coefficient_headings(self.df_residual))
        related = table(correlation_of(unscaled), names, names) if correlation else None
        df = (len(names), self.df_residual)
        return NonlinearSummary(tests, self.sigma(), df, table(unscaled, names, names), related, self)

    def glance(self) -> pd.DataFrame:
        """The measures of fit, in one row."""
        found = {"sigma": self.sigma(), "isConv": self._solution.converged, "finTol": self._solution.offset}
        sizes = {"deviance": self.deviance(), "df.residual": self.df_residual, "nobs": self.nobs()}
        return one_row(found | self._likelihood_columns() | sizes)

    def _convergence(self, digits: int) -> Iterator[Section]:
        found = self._solution
        if self._algorithm == "port" and found.converged:
            yield '\nAlgorithm "port", convergence message: relative convergence (4)'
            return
        end = "to convergence" if found.converged else "till stop"
        yield f"\nNumber of iterations {end}: {len(found.path) - 1} "
        yield f"Achieved convergence tolerance: {format_number(found.offset, digits)}"

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield "Nonlinear regression model"
        yield f"  model: {_shown_formula(self)}"
        yield f"   data: {self.call.text('data') or 'parent.frame()'}"
        yield numeric_vector(self._theta, self.coefficient_names, digits)
        weighted = "weighted " if self.has_unequal_weights else ""
        yield f" {weighted}residual sum-of-squares: {format_number(self.deviance(), digits)}"
        yield from self._convergence(digits)


@dataclass(frozen=True, eq=False)
class NonlinearSummary(Report):
    """The summary of an nls fit. `parameters` is R's other name for `coefficients`."""

    coefficients: pd.DataFrame
    sigma: float
    df: tuple[int, int]
    cov_unscaled: pd.DataFrame
    correlation: pd.DataFrame | None
    _fit: NonlinearFit

    _default_digits: ClassVar[int] = 4

    @property
    def parameters(self) -> pd.DataFrame:
        return self.coefficients

    def coef(self) -> pd.DataFrame:
        """The table of parameters."""
        return self.coefficients

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        fit, tests = self._fit, self.coefficients
        yield f"\nFormula: {_shown_formula(fit)}"
        yield "\nParameters:"
        yield from coefficient_table(tests.to_numpy(), tests.index, tests.columns, digits, signif_stars)
        sigma = format_number(float(signif(self.sigma, digits)))
        yield f"\nResidual standard error: {sigma} on {self.df[1]} degrees of freedom"
        if self.correlation is not None and self.df[0] > 1:
            yield "\nCorrelation of Parameter Estimates:"
            _, *sections = correlation_sections(self.correlation.to_numpy(), fit.coefficient_names, digits)
            yield from sections
        yield from fit._convergence(digits)
        if count := fit.model_data.omitted_count:
            yield f"  ({deleted_rows_text(count)})"
        yield ""


def _shown_formula(fit: NonlinearFit) -> str:
    formula = fit.formula()
    return deparse(formula.node()) if formula.response else f"0 ~ {deparse(formula.right)}"


def _heights(estimator: Estimator, data: AnyData, memory: Memory, theta: Floats, rows: Predictors) -> Floats:
    return estimator.curve(data, rows, memory).values(theta)[:, None]


def _residuals(data: AnyData, means: Floats) -> Floats:
    return response_of(data)[:, None] - means
