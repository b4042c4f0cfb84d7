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
from rlike.arrays import Floats, series, table
from rlike.design.frame import FormulaData
from rlike.design.row_wise import on_rows
from rlike.errors import InputError, listing, suggestion
from rlike.expressions.population import InMemory, quantiles_of
from rlike.inference.formula_model import FormulaModel
from rlike.numerics.least_squares import LeastSquares
from rlike.numerics.triangle import column_norms
from rlike.rtext import format_numbers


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
    """A fit to one response. A model defines the first five members, and the inference follows."""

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
    def coefficients(self) -> "pd.Series[float]":
        return series(self.solution.coefficients[:, 0], self.coefficient_names)

    @public
    def coef(self, complete: bool = True) -> "pd.Series[float]":
        """The coefficients. Aliased ones are NaN, or left out with `complete=False`."""
        return self.coefficients if complete else self.coefficients.iloc[self.solution.estimable]

    @cached_property
    def estimable_names(self) -> tuple[str, ...]:
        names = self.coefficient_names
        return names if self.rank == len(names) else tuple(names[at] for at in self.solution.estimable)

    @public
    def vcov(self, complete: bool = True) -> pd.DataFrame:
        """The covariance of the coefficients. Aliased ones are NaN, or left out with `complete=False`."""
        covariance = self.dispersion * self.unscaled_covariance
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
