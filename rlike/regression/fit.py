"""What lm and glm share: a fit by weighted least squares, or by a series of them."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import special

from rlike.arguments import confidence_level, public
from rlike.arrays import Floats, Ints, Labelled, series, table
from rlike.design.frame import FormulaData
from rlike.errors import ArgumentError, InputError, listing, suggestion
from rlike.expressions.population import InMemory, quantiles_of
from rlike.fits.formula_model import FormulaModel
from rlike.fits.row_wise import on_rows
from rlike.numerics.least_squares import LeastSquares
from rlike.numerics.nested import Score, scores_without
from rlike.numerics.triangle import column_norms
from rlike.rtext import format_numbers

# Squared residuals below this share of the squared fitted values are rounding error.
_PERFECT = 1e-30


@dataclass(frozen=True, eq=False)
class FormulaFit(FormulaModel):
    """A least-squares solution with its formula and rows. For a glm it is that of the last iteration."""

    solution: LeastSquares
    tol: float
    _default_digits: ClassVar[int] = 4

    @property
    def rank(self) -> int:
        return self.solution.rank

    @property
    def df_residual(self) -> int:
        return self.solution.df_residual

    def nobs(self) -> int:
        """The number of rows used, leaving out those of weight zero."""
        return self.solution.triangle.count

    @cached_property
    def estimable_names(self) -> tuple[str, ...]:
        names = self.coefficient_names
        return names if self.rank == len(names) else tuple(names[at] for at in self.solution.estimable)

    @property
    def aliased_names(self) -> list[str]:
        return [
            self.coefficient_names[at] for at in np.flatnonzero(np.isnan(self.solution.coefficients[:, 0]))
        ]

    def fitted(self) -> Labelled:
        raise NotImplementedError

    @property
    def unscaled_covariance(self) -> Floats:
        """(X'WX)^-1, over the estimable coefficients."""
        root = self.solution.covariance_root()
        return root @ root.T

    def _with_aliased(self, covariance: Floats) -> Floats:
        whole = np.full((len(self.coefficient_names),) * 2, np.nan)
        whole[np.ix_(self.solution.estimable, self.solution.estimable)] = covariance
        return whole


class Regression(FormulaFit):
    """A fit to one response. A model defines the first five members, and the inference follows.

    The next four hold for least squares, and a glm replaces them.
    """

    generalized: ClassVar[bool] = False

    @property
    def dispersion(self) -> float:
        """What scales (X'WX)^-1 to the coefficients' covariance."""
        raise NotImplementedError

    @property
    def reference_df(self) -> float:
        """The degrees of freedom of its t tests; infinite where the dispersion is known."""
        raise NotImplementedError

    @property
    def working_weights(self) -> Floats | None:
        """The weights W behind `solution`, or None for ones."""
        raise NotImplementedError

    def residual_values(self, kind: str) -> Floats:
        """The "working", "response", "pearson" or "deviance" residuals of the rows used."""
        raise NotImplementedError

    @property
    def linear_predictor(self) -> Floats:
        """Xb plus the offset, in the rows used."""
        raise NotImplementedError

    @property
    def total_deviance(self) -> float:
        """R's `deviance`, which is a method of an lm and a part of a glm."""
        return float(self.solution.rss[0])

    def scores_dropping(self, groups: Sequence[Ints]) -> list[Score]:
        """The rank and deviance after dropping each group of predictors in turn."""
        return scores_without(self.solution, groups, self.tol)

    def inverse_link(self, eta: Floats) -> Floats:
        """The mean at these values of the linear predictor."""
        return eta

    def inverse_link_slope(self, eta: Floats) -> Floats:
        return np.ones_like(eta)

    @cached_property
    def _derived(self) -> dict[type, Any]:
        """What several diagnostics share, by its type."""
        return {}

    @property
    def is_perfect(self) -> bool:
        """Whether the residuals are only rounding error."""
        solution, triangle = self.solution, self.solution.triangle
        size = np.sum(solution.effects**2) + triangle.weight * triangle.means[-1] ** 2
        return bool(solution.rss[0] <= _PERFECT * size)

    @property
    def coefficients(self) -> "pd.Series[float]":
        return series(self.solution.coefficients[:, 0], self.coefficient_names)

    @public
    def coef(self, complete: bool = True) -> "pd.Series[float]":
        """The coefficients. Aliased ones are NaN, or left out with `complete=False`."""
        return self.coefficients if complete else self.coefficients.iloc[self.solution.estimable]

    @public
    def vcov(self, complete: bool = True) -> pd.DataFrame:
        """The covariance of the coefficients. Aliased ones are NaN, or left out with `complete=False`."""
        return self.covariance_table(self.dispersion, complete)

    def covariance_table(self, dispersion: float, complete: bool) -> pd.DataFrame:
        covariance = dispersion * self.unscaled_covariance
        if not complete:
            return table(covariance, self.estimable_names, self.estimable_names)
        return table(self._with_aliased(covariance), self.coefficient_names, self.coefficient_names)

    def sigma(self) -> float:
        """The square root of the dispersion: for an lm, the residual standard error."""
        return math.sqrt(self.dispersion)

    def standard_errors(self, dispersion: float | None = None) -> Floats:
        """Of the estimable coefficients."""
        scale = self.dispersion if dispersion is None else dispersion
        return np.asarray(column_norms(self.solution.covariance_root().T) * scale**0.5)

    def wald_tests(self, errors: Floats, df: float) -> Floats:
        """R's coefficient table under these standard errors, with NaN in the aliased rows."""
        estimable = self.solution.estimable
        values = np.full((len(self.coefficient_names), 4), np.nan)
        values[estimable] = coefficient_tests(self.solution.coefficients[estimable, 0], errors, df)
        return values

    def residual_quantiles(self, kind: str, probabilities: Floats) -> Floats:
        """Exact, also over the partitions of a Dask DataFrame."""
        if not self.model_data.is_partitioned:
            return quantiles_of(InMemory(self.residual_values(kind)), probabilities)
        residuals = self.model_data.population(partial(_residuals_in, on_rows(self, None), kind))
        return quantiles_of(residuals, probabilities)

    def wald_intervals(self, parm: str | Iterable[str] | None, level: float, df: float) -> pd.DataFrame:
        """Estimates plus and minus a t quantile times their standard errors."""
        errors = np.full(len(self.coefficient_names), np.nan)
        errors[self.solution.estimable] = self.standard_errors()
        ends = t_intervals(self.solution.coefficients[:, 0], errors, level, df)
        return interval_table(ends, self.coefficient_names, parm, level)


def as_regression(model: object, verb: str, linear: bool = False) -> Regression:
    if not isinstance(model, Regression) or (linear and model.generalized):
        kinds = "lm()" if linear else "lm() or glm()"
        raise ArgumentError(f"{verb}() needs a fit of one response by {kinds}, not {type(model).__name__}.")
    return model


def require_full_rank(fit: FormulaFit, advice: str) -> None:
    if fit.rank < len(fit.coefficient_names):
        raise InputError(
            f"There are aliased coefficients in the model: {listing(fit.aliased_names)}. {advice}"
        )


def require_residual_variation(fit: Regression, verb: str) -> None:
    if not fit.df_residual:
        raise InputError(
            f"{verb}() needs more rows than coefficients: the fit has no residual degrees of freedom."
        )
    if fit.is_perfect:
        raise InputError(f"The fit is essentially perfect, so {verb}() has only rounding error to look at.")


def _residuals_in(fit: Regression, kind: str, rows: FormulaData) -> Floats:
    return on_rows(fit, rows).residual_values(kind)


def t_quantile(level: float, df: float) -> float:
    """How many standard errors a two-sided interval reaches."""
    return -float(special.stdtrit(df, (1 - confidence_level(level)) / 2))


def t_intervals(estimates: Floats, errors: Floats, level: float, df: float) -> Floats:
    """A row for each estimate: its lower and upper end."""
    return estimates[:, None] + np.outer(errors * t_quantile(level, df), [-1, 1])


def interval_table(
    ends: Floats, names: Sequence[str], parm: str | Iterable[str] | None, level: float
) -> pd.DataFrame:
    chosen = coefficient_positions(names, parm)
    return table(ends[chosen], [names[at] for at in chosen], percent_labels(level))


def coefficient_headings(df: float) -> tuple[str, ...]:
    letter = "z" if math.isinf(df) else "t"
    return "Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"


def coefficient_tests(estimates: Floats, errors: Floats, df: float) -> Floats:
    """The columns of R's coefficient table: estimate, standard error, t or z, and two-sided p-value."""
    with np.errstate(divide="ignore", invalid="ignore"):
        statistics = estimates / errors
    return np.array([estimates, errors, statistics, 2 * special.stdtr(df, -np.abs(statistics))]).T


def percent_labels(level: float) -> list[str]:
    """The column names of a table of intervals, such as "2.5 %" and "97.5 %"."""
    tail = (1 - level) / 2
    return [
        f"{text.strip()} %" for text in format_numbers([100 * tail, 100 * (1 - tail)], 3, scientific=False)
    ]


def coefficient_positions(names: Sequence[str], parm: Any, argument: str = "parm") -> list[int]:
    """Where the coefficients named in `parm` are; all of them for None."""
    if parm is None:
        return list(range(len(names)))
    wanted = list(parm) if pd.api.types.is_list_like(parm) else [parm]
    if not all(isinstance(name, str) for name in wanted):
        raise InputError(
            f"Bare numbers in '{argument}' could count from 0 or from 1. Pass names: {listing(names, 2)}."
        )
    counts = Counter(names)
    for name in wanted:
        if not counts[name]:
            raise InputError(f"The model has no coefficient '{name}'.{suggestion(name, names)}")
        if counts[name] > 1:
            raise InputError(f"Two coefficients are called '{name}'. Rename a column to tell them apart.")
    return [names.index(name) for name in wanted]
