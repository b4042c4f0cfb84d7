"""What the fits of lme and gls share."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np

from rlike.arguments import match_option, public
from rlike.arrays import Floats, table
from rlike.design.specification import FormulaLike
from rlike.errors import InputError
from rlike.fits.estimates import Estimates
from rlike.fits.likelihood import LogLik
from rlike.fits.rules import PredictionRule
from rlike.formulas.deparse import deparse_lines
from rlike.inference.estimated import Estimated
from rlike.inference.wald import wald_tests
from rlike.models.mixed.criterion import Problem
from rlike.models.mixed.optimizer import Minimum
from rlike.models.mixed.solution import Solution
from rlike.models.structured_errors.anova import TestTable, comparison_table, wald_table
from rlike.models.structured_errors.errors import Errors
from rlike.models.structured_errors.intervals import Intervals, intervals_of
from rlike.models.structured_errors.likelihood import Joint, Likelihood
from rlike.models.structured_errors.printing import ModelStruct, Summary
from rlike.numerics.least_squares import LeastSquares
from rlike.plots.canvas import Target
from rlike.reports.base import Section
from rlike.rtext import format_number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RESIDUALS = ("response", "pearson", "normalized")


@dataclass(frozen=True)
class Optimum:
    """What a fit keeps of its search. `plain` is its problem with independent errors.

    The `solution` is that of the whitened rows, whose sigma is the geometric mean of the errors' standard
    deviations. `theta` holds the errors' parameters.
    """

    errors: Errors
    least_squares: LeastSquares
    plain: Problem
    solution: Solution
    theta: Floats

    @staticmethod
    def of(found: Minimum[Joint], least_squares: LeastSquares) -> "Optimum":
        point, plain = found.point, found.point.likelihood.plain
        inner, _, modes, _ = point.inner.estimates()
        solution = Solution(
            point.inner.problem.system,
            point.inner.parameters,
            plain.scale * modes,
            plain.start + plain.scale * (plain.basis @ inner),
            point.root(),
            None,
            point.sigma,
            point.value,
            found.converged,
        )
        return Optimum(point.likelihood.errors, least_squares, plain, solution, point.theta)

    @property
    def parameters(self) -> Floats:
        return np.append(self.solution.parameters, self.theta)


@dataclass(frozen=True, eq=False)
class StructuredFit(Estimated):
    """A subclass gives `_title`, `_rule`, `_estimates`, `_term_df` and its printouts."""

    _optimum: Optimum

    _title: ClassVar[str]

    @property
    def _term_df(self) -> Floats:
        """The denominator degrees of freedom of the intercept, and then of each term."""
        raise NotImplementedError

    def _summary_sections(
        self, tests: Section, related: Sequence[Section], quartiles: Section, digits: int
    ) -> Iterator[Section]:
        raise NotImplementedError

    def _tested_estimates(self) -> Estimates:
        """As the summary has them: after ML, the covariance is multiplied by n / (n - p)."""
        return self._estimates()

    @property
    def _ml_correction(self) -> float:
        return self._optimum.plain.df / (self.nobs() - len(self.coefficient_names))

    @property
    def _is_reml(self) -> bool:
        return self._optimum.plain.reml

    @cached_property
    def _point(self) -> Joint:
        """The criterion at the optimum, for its derivatives."""
        found = self._optimum
        mixed = found.plain if found.plain.structure.terms else None
        likelihood = Likelihood.of(self.formula_data, found.least_squares, found.errors, self._is_reml, mixed)
        return cast(Joint, likelihood.at(found.parameters))

    def __getstate__(self) -> dict[str, object]:
        return {name: part for name, part in vars(self).items() if name != "_point"}

    @property
    def method(self) -> str:
        """Either "REML" or "ML"."""
        return "REML" if self._is_reml else "ML"

    @property
    def converged(self) -> bool:
        """Whether the search reached the optimum."""
        return self._optimum.solution.converged

    @property
    def modelStruct(self) -> ModelStruct:
        """The estimated parameters of the errors, as `corStruct` and `varStruct`."""
        return ModelStruct(self._optimum.errors, self._optimum.theta)

    def sigma(self) -> float:
        """The standard deviation of an error whose variance function is 1."""
        found = self._optimum
        with np.errstate(over="ignore"):
            return found.solution.sigma * float(np.exp(-found.errors.spreads(found.theta)[1]))

    def logLik(self) -> LogLik:
        """The log-likelihood, or the restricted one."""
        count = len(self.coefficient_names) + len(self._optimum.parameters) + 1
        return LogLik(-self._optimum.solution.criterion / 2, count, self.nobs())

    def deviance(self) -> float:
        """-2 log-likelihood. The fit must be by ML."""
        if self._is_reml:
            raise InputError('A fit by REML has no deviance. Fit the model with method="ML".')
        return self._optimum.solution.criterion

    def BIC(self) -> float:
        """AIC with k = log(n), or log(n - p) for a fit by REML."""
        return self.AIC(k=math.log(self._optimum.plain.df))

    @public
    def extractAIC(self, scale: float = 0, k: float = 2) -> Floats:
        """The number of parameters, and the criterion that `step` and `drop1` use. The fit must be by ML.

        Parameters
        ----------
        scale
            Unused, as in R.
        k
            The penalty for each parameter.

        Returns
        -------
        An array of those two numbers.
        """
        if self._is_reml:
            raise InputError('REML cannot compare different fixed effects. Fit the model with method="ML".')
        return np.asarray(super().extractAIC(scale, k))

    @public
    def update(self, formula_: "FormulaLike | None" = None, **changes: Any) -> Self:
        """Fits again with a changed formula, in which a dot is the old side, or other arguments.

        Parameters
        ----------
        formula_
            The new formula. It may also be given as `fixed` for lme, or `model` for gls.
        **changes
            New values for any arguments of the fitter. None takes an argument away.

        Returns
        -------
        A new fit of the same kind.
        """
        name = self.call.parameters[0]
        return super().update(changes.pop(name, changes.pop(f"{name}_", formula_)), **changes)

    @public
    def summary(self) -> Summary:
        """The fit's criteria and structures, with t tests of the coefficients.

        Returns
        -------
        A report, with the tests in `tTable`.

        >>> from rlike import data, gls
        >>> list(gls("dist ~ speed", data("cars")).summary().tTable)
        ['Value', 'Std.Error', 't-value', 'p-value']
        """
        estimates, columns = self._tested_estimates(), ["Value", "Std.Error", "t-value", "p-value"]
        found = table(wald_tests(estimates), estimates.names, columns)
        if callable(estimates.df):
            found.insert(2, "DF", estimates.each_df())
        return Summary(self, found)

    @public
    def anova(
        self,
        *others: object,
        test: bool = True,
        type: str = "sequential",
        adjustSigma: bool = True,
        Terms: str | int | Iterable[str | int] | None = None,
        L: Any = None,
    ) -> TestTable:
        """F tests of one fit's terms, or likelihood-ratio tests between fits.

        Parameters
        ----------
        *others
            More fits to the same rows, by `lme`, `gls` or `lm`. Each is tested against the one before it.
        test
            Whether to test the fits, or only list their criteria.
        type
            "sequential" tests each term given those before it, and "marginal" given all the others.
        adjustSigma
            Whether a fit by ML has its residual variance multiplied by n / (n - p).
        Terms
            The labels of terms to test together, or their numbers in the table of terms.
        L
            Combinations of the coefficients to test together: a dict by name, a vector or a matrix.

        Returns
        -------
        A DataFrame that prints as R's table.

        >>> from rlike import data, lme
        >>> fit = lme("distance ~ age + Sex", data("Orthodont"), "~1 | Subject")
        >>> fit.anova()["F-value"].round(1).tolist()
        [4123.2, 114.8, 9.3]
        """
        if others:
            return comparison_table((self, *others), test)
        estimates = replace(self._estimates(), scale=self._ml_correction if adjustSigma else 1.0)
        return wald_table(self, estimates, match_option(type, "type", ("sequential", "marginal")), Terms, L)

    @public
    def intervals(self, level: float = 0.95, which: str = "all") -> Intervals:
        """Approximate confidence intervals for the coefficients, variances and correlations.

        Parameters
        ----------
        level, which
            As in the function `intervals`.

        Returns
        -------
        A report.
        """
        return intervals_of(self, level, which)

    @public
    def plot(self, ax: Target = None) -> "Figure":
        """Draws the standardized residuals against the fitted values.

        Parameters
        ----------
        ax
            The matplotlib Axes to draw on. The default is a new figure.

        Returns
        -------
        The matplotlib Figure.
        """
        from rlike.plots.residuals import residual_plot

        fitted = cast(Any, self)._rule().compute(self.model_data.predictors)[:, 0]
        return residual_plot(fitted, self._standardized(), ax)

    def _residuals(self, rule: PredictionRule, type: str) -> Floats:
        """Rows by the rule's columns."""
        values, found = self.model_data.y[:, None] - rule.compute(self.model_data.predictors), self._optimum
        if (type := match_option(type, "type", RESIDUALS)) == "response":
            return values
        errors = found.errors if type == "normalized" else replace(found.errors, correlation=None)
        theta = found.theta if type == "normalized" else found.theta[found.errors.spans[0].stop :]
        return errors.unsorted(errors.whiten(values[errors.order].T, theta)[0].T) / found.solution.sigma

    def _standardized(self) -> Floats:
        return self._residuals(cast(Any, self)._rule(), "pearson")[:, 0]

    def _fit_statistics(self) -> dict[str, float]:
        errors = self._residuals(cast(Any, self)._rule(), "response")
        return super()._fit_statistics() | {"RMSE": float(np.sqrt(np.mean(errors**2)))}

    def _error_rows(self) -> Mapping[str, float]:
        """For the regression table."""
        parts = self.modelStruct
        rows = {} if parts.corStruct is None else dict(parts.corStruct.items())
        if parts.varStruct is not None:
            rows |= {f"Variance function ({name})": value for name, value in parts.varStruct.items()}
        return {str(name): value for name, value in rows.items()}

    def _argument(self, name: str) -> str:
        """As R pastes the lines of a long expression."""
        node = dict(self.call.arguments).get(name)
        return "NULL" if node is None else " ".join(deparse_lines(node))

    def _heading(self) -> Iterator[Section]:
        yield f"{self._title} fit by {'REML' if self._is_reml else 'maximum likelihood'}"
        if "model" in self.call.parameters:
            yield f"  Model: {self._argument('model')} "
        yield f"  Data: {self._argument('data')} "
        if self.call.text("subset"):
            yield f"  Subset: {self._argument('subset')} "

    def _likelihood_line(self) -> str:
        return f"  Log-{'restricted-' * self._is_reml}likelihood: {format_number(float(self.logLik()))}"
