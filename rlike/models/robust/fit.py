"""The fit that rlm returns. Its tests, intervals and tables come from the protocol's hooks."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from rlike.arguments import match_option, public
from rlike.arrays import Floats
from rlike.design.frame import FormulaData
from rlike.design.specification import RowArgument
from rlike.errors import InputError
from rlike.fits.estimability import estimable_predictor, null_space_of
from rlike.fits.estimates import Estimates
from rlike.fits.likelihood import LogLik, gaussian_loglik, log_weights
from rlike.fits.rules import PredictionRule, with_intercept_row
from rlike.fits.scores import LinearScores
from rlike.fits.table_parts import TableParts
from rlike.inference.estimated import Estimated
from rlike.inference.sandwich import row_meat, weighted_regressors
from rlike.models.generalized.estimate import at_coefs
from rlike.models.linear.fit import LinearFit
from rlike.models.robust.psi import Psi
from rlike.models.robust.solver import Estimator, MEstimate, Problem
from rlike.models.robust.starts import m_estimate
from rlike.models.robust.summary import RobustSummary
from rlike.numerics.least_squares import DEFAULT_TOLERANCE, LeastSquares
from rlike.regression.deletion import Deletion
from rlike.regression.least_squares import fit_least_squares
from rlike.reports.base import Section
from rlike.reports.regression import deleted_rows_text
from rlike.reports.tidy import one_row
from rlike.resampling.folds import Sample
from rlike.resampling.tunable import Tunable
from rlike.resampling.tuning import Tuning
from rlike.row_results import RowVector, row_vector
from rlike.rtext import format_number, numeric_vector, signif

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class _AsLinear(LinearFit):
    """The robust coefficients and scale, in the form that the verbs of an lm read."""

    _scale: float

    @property
    def dispersion(self) -> float:
        return self._scale**2


@dataclass(frozen=True, eq=False)
class RobustFit(Estimated):
    """A robust linear model.

    Its parts are `coefficients`, `residuals`, `fitted_values`, `rank`, `df_residual`, the scale `s`, the
    robustness weights `w`, the prior `weights`, the weighted residuals `wresid`, `psi`, `converged`, and
    `conv`, the relative change in the residuals at each step.
    """

    model_data: FormulaData
    _estimator: Estimator
    _least_squares: LeastSquares
    _found: MEstimate

    _wald_test: ClassVar[str] = "F"
    _tidy_has_p_values: ClassVar[bool] = False

    cross_validate = Tunable.cross_validate
    bootstrap = Tunable.bootstrap

    @cached_property
    def _problem(self) -> Problem:
        return Problem(self._estimator, self.model_data, self._least_squares)

    @cached_property
    def _solution(self) -> LeastSquares:
        """The robust coefficients, with the triangle of the prior weights."""
        return at_coefs(self._least_squares, self._found.coefs)

    @cached_property
    def _residuals(self) -> Floats:
        return self._problem.residuals(self._found.coefs)

    @cached_property
    def _robustness(self) -> Floats:
        return self._problem.psi(self._residuals, self.s)

    @cached_property
    def _reweighted(self) -> LeastSquares:
        return self._problem.regression(self._residuals, self._problem.weighted(self._robustness))

    @cached_property
    def _stddev(self) -> float:
        """What scales (X'X)^-1 to the covariance, with the correction of Huber (1981), section 7.6."""
        problem, n = self._problem, self._problem.count
        slopes = problem.psi(self._residuals, self.s, deriv=1)
        mean = problem.total(slopes) / n
        if not (mean > 0 and self.s):
            return math.nan if self.s else 0.0
        correction = 1 + self.rank * problem.total(np.square(slopes - mean)) / (n - 1) / (n * mean**2)
        squares = problem.total(np.square(problem.standardized(self._residuals) * self._robustness))
        return math.sqrt(squares / self.df_residual) * correction / mean

    @property
    def s(self) -> float:
        return self._found.scale

    @property
    def w(self) -> RowVector:
        """As in R, case weights are multiplied in."""
        values = (
            self._problem.weighted(self._robustness) if self._estimator.counts_cases else self._robustness
        )
        return row_vector(values, self.model_data.index)

    @property
    def wresid(self) -> RowVector:
        return row_vector(self._problem.standardized(self._residuals), self.model_data.index)

    @property
    def weights(self) -> "RowVector | None":
        return self._weights_by_row

    @property
    def psi(self) -> Psi:
        return self._estimator.psi

    @property
    def conv(self) -> Floats:
        return np.array(self._found.changes)

    @property
    def converged(self) -> bool:
        return self._found.converged

    @property
    def rank(self) -> int:
        return self._least_squares.rank

    @property
    def df_residual(self) -> float:
        return self._problem.count - self.rank

    def nobs(self) -> int:
        """The number of rows used, leaving out those of weight zero."""
        return self._least_squares.triangle.count

    def deviance(self) -> float:
        """The residual sum of squares, under the prior weights alone."""
        return float(self._problem.weighted(self._residuals) @ self._residuals)

    def sigma(self) -> float:
        """The root mean square of the residuals, as in R. The robust scale is `s`."""
        return math.sqrt(self.deviance() / (self.nobs() - self.rank))

    def logLik(self) -> LogLik:
        """The normal log-likelihood at the robust coefficients, as in R."""
        n = self.nobs()
        value = gaussian_loglik(self.deviance(), n)
        return LogLik(value + log_weights(self.model_data) / 2, self.rank + 1, n)

    def _estimates(self) -> Estimates:
        values, root = self._solution.coefficients[:, 0], self._least_squares.covariance_root()
        null_space = null_space_of(self._least_squares)
        return Estimates(
            self.coefficient_names, values, root, self.assign, math.inf, self._stddev**2, null_space
        )

    def _rule(self) -> PredictionRule:
        return PredictionRule(partial(estimable_predictor, self._solution))

    def _scores(self) -> LinearScores:
        """As in the sandwich package, the bread takes the slopes of psi without their sign."""
        data, weighted_residuals = self.model_data, self._residuals * self._robustness
        scores = LinearScores(
            self._least_squares, data.predictors, weighted_residuals, data.weights, self.s, self._leverages
        )
        slopes = np.abs(self._problem.psi(self._residuals, self.s, deriv=1))
        return replace(scores, curvature=row_meat(weighted_regressors(scores), scores.whitening, slopes))

    def _leverages(self) -> tuple[Floats, Floats]:
        weights = self._problem.weighted(self._robustness)
        return LinearScores(
            self._reweighted, self.model_data.predictors, self._residuals, weights
        ).leverages()

    def _as_linear(self) -> LinearFit:
        return _AsLinear(self.call, self.model_data, self._solution, DEFAULT_TOLERANCE, self.s)

    def _table_parts(self) -> TableParts:
        return TableParts("robust linear")

    def tuning(self) -> Tuning:
        return Tuning(self.model_data, partial(_refitted, self._estimator), solution=self._solution)

    @public
    def predict(
        self,
        newdata: object = None,
        se_fit: bool = False,
        *,
        interval: str = "none",
        level: float = 0.95,
        type: str = "response",
        terms: str | Iterable[str] | None = None,
        weights: RowArgument = None,
    ) -> Any:
        """Predictions for `newdata`, or for the fit's own rows. As in R, their errors rest on the scale `s`.

        Parameters
        ----------
        newdata, se_fit, interval, level, type, terms, weights
            As for an lm.

        Returns
        -------
        A value for each row, a table with the intervals, or a report with `fit` and `se_fit`.
        """
        return self._as_linear().predict(
            newdata, se_fit, self.s, math.inf, interval, level, type, terms, weights=weights
        )

    @public
    def plot(self, which: int | Sequence[int] = (1, 2, 3, 5), **options: Any) -> "Figure":
        """The diagnostic panels of an lm, on the scale `s`. The leverages allow for the robustness weights.

        Parameters
        ----------
        which, **options
            As for an lm.

        Returns
        -------
        The matplotlib Figure.
        """
        if not self.s and np.ravel(which).tolist() != [1]:
            raise InputError("The scale is zero, so no residual can be standardized. Use which=1.")
        linear = self._as_linear()
        linear._derived[Deletion] = Deletion(linear, *self._leverages())
        return linear.plot(which, **options)

    @public
    def summary(self, method: str = "XtX", correlation: bool = False) -> RobustSummary:
        """The coefficients with their standard errors and t values. As in R, there are no p-values.

        Parameters
        ----------
        method
            "XtX", or "XtWX" to weight the cross-products of the predictors by the robustness weights.
        correlation
            Whether to print the correlations of the coefficients.

        Returns
        -------
        A report with `coefficients`, `sigma`, `stddev`, `df`, `cov_unscaled` and `correlation`.
        """
        estimates = self._estimates()
        if match_option(method, "method", ("XtX", "XtWX")) == "XtWX":
            share = self._problem.total(self._robustness) / self._problem.count
            root = self._reweighted.covariance_root() * math.sqrt(share)
            is_whole = self._reweighted.rank == self.rank
            estimates = replace(estimates, root=root if is_whole else estimates.root * np.nan)
        return RobustSummary(self, estimates, correlation)

    def glance(self) -> pd.DataFrame:
        """The measures of fit, in one row."""
        sizes = {"deviance": self.deviance(), "nobs": self.nobs()}
        return one_row({"sigma": self.s, "converged": self.converged} | self._likelihood_columns() | sizes)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        steps = f"{len(self.conv)} iterations"
        yield from ("Call:", *self.call.lines(70))
        yield f"Converged in {steps}" if self.converged else f"Ran {steps} without convergence"
        yield "\nCoefficients:"
        yield numeric_vector(self._solution.coefficients[:, 0], self.coefficient_names, digits)
        yield f"\nDegrees of freedom: {self.nobs()} total; {self.nobs() - self.rank} residual"
        if count := self.model_data.omitted_count:
            yield f"  ({deleted_rows_text(count)})"
        yield f"Scale estimate: {format_number(float(signif(self.s, 3)))} "


def _refitted(estimator: Estimator, sample: Sample, values: Floats) -> Floats:
    solution = fit_least_squares(sample.data, DEFAULT_TOLERANCE)
    slopes = at_coefs(solution, m_estimate(Problem(estimator, sample.data, solution)).coefs).coefficients
    return with_intercept_row(slopes, solution.intercept)
