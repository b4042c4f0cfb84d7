"""Covariances that allow unequal error variances, and coefficient tests under any covariance."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from typing import ClassVar

import numpy as np
import pandas as pd

from rlike.arguments import match_option, one_number, public
from rlike.arrays import Floats, as_index, column_array, table
from rlike.design import samples
from rlike.design.row_arguments import on_rows_used
from rlike.errors import InputError, listing, warn
from rlike.inference.hypotheses import Covariance, errors_under, supplied_covariance
from rlike.regression.deletion import Deletion, basis_blocks, deletion
from rlike.regression.fit import (
    Regression,
    as_regression,
    coefficient_headings,
    interval_table,
    t_intervals,
)
from rlike.reports.base import Section
from rlike.reports.printed_frame import PrintedFrame
from rlike.reports.tidy import coefficient_frame
from rlike.rtext import NAN, coefficient_table

_TYPES = ("HC3", "const", "HC", "HC0", "HC1", "HC2", "HC4", "HC4m", "HC5")


@public
def vcovHC(x: Regression, type: str = "HC3", omega: object = None) -> pd.DataFrame:
    """sandwich's heteroskedasticity-consistent covariance. `omega` gives each row's variance directly.

    See Zeileis (2004), Journal of Statistical Software 11(10).

    >>> from rlike import data, lm
    >>> vcovHC(lm("mpg ~ wt + hp", data=data("mtcars"))).round(3).loc["wt"].tolist()
    [-1.374, 0.591, -0.004]
    """
    fit, kind = as_regression(x, "vcovHC"), match_option(type, "type", _TYPES)
    if not fit.df_residual or not fit.rank:
        raise InputError("vcovHC() needs coefficients, and more rows than coefficients.")
    variances = (
        _variances(fit, kind)
        if omega is None
        else samples.vector(on_rows_used(omega, fit.model_data.predictors, "omega"), "omega")
    )
    if len(variances) != fit.model_data.n:
        raise InputError(f"'omega' must have {fit.model_data.n:,} values, one for each row of the fit.")
    meat = sum(basis.T * variances[span] @ basis for span, basis in basis_blocks(fit))
    root = fit.solution.covariance_root()
    with np.errstate(over="ignore", invalid="ignore"):
        half = root @ meat @ root.T / 2
        return table(half + half.T, fit.estimable_names, fit.estimable_names)


def white_adjusted(fit: Regression, white_adjust: bool | str, otherwise: Covariance) -> Covariance:
    """The covariance that car's `white.adjust` asks for, if it asks for one."""
    if not white_adjust:
        return otherwise
    choices = ("hc3", "hc0", "hc1", "hc2", "hc4")
    return vcovHC(
        fit, match_option("hc3" if white_adjust is True else white_adjust, "white_adjust", choices).upper()
    )


def _variances(fit: Regression, kind: str) -> Floats:
    """An estimate of the variance of each weighted residual."""
    squares = fit.residual_values("working") ** 2
    if fit.working_weights is not None:
        squares *= fit.working_weights
    if kind == "const":
        return np.full(len(squares), squares.sum() / fit.df_residual)
    if kind in ("HC", "HC0", "HC1"):
        return squares * (fit.nobs() / fit.df_residual if kind == "HC1" else 1)
    rows = deletion(fit, "vcovHC")
    if np.isnan(rows.rest).any():
        labels = listing(fit.model_data.index[np.isnan(rows.rest)].tolist(), 3)
        warn(f"""{kind} covariances are undefined, because row {labels} has leverage one. Try type="HC1".""")
        return np.full(len(squares), NAN)
    return np.asarray(squares / rows.rest ** _discount(rows, kind))


def _discount(rows: Deletion, kind: str) -> Floats | int:
    relative = rows.hat * (rows.fit.nobs() / rows.fit.rank)
    if kind == "HC4":
        return np.minimum(relative, 4)
    if kind == "HC4m":
        return np.minimum(relative, 1) + np.minimum(relative, 1.5)
    if kind == "HC5":
        return np.asarray(np.minimum(relative, max(4, 0.7 * relative.max())) / 2)
    return 1 if kind == "HC2" else 2


class CoefficientTests(PrintedFrame):
    """A DataFrame that prints as lmtest's. `reference_df` is infinite for z tests."""

    _metadata: ClassVar[list[str]] = ["reference_df"]
    reference_df: float = math.inf

    @public
    def confint(self, parm: str | Iterable[str] | None = None, level: float = 0.95) -> pd.DataFrame:
        """Intervals from the table's own standard errors."""
        estimates, errors = (column_array(self, at) for at in range(2))
        ends = t_intervals(estimates, errors, level, self.reference_df)
        return interval_table(ends, self.index.tolist(), parm, level)

    @public
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        """The table under broom's names."""
        return coefficient_frame(
            self.index, self.iloc[:, :4].to_numpy(), self.confint(level=conf_level) if conf_int else None
        )

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"\n{'z' if math.isinf(self.reference_df) else 't'} test of coefficients:\n"
        yield from self._body(digits, signif_stars)
        yield ""

    def _numbers(
        self, values: Floats, columns: list[str], digits: int, signif_stars: bool
    ) -> Iterable[Section]:
        return coefficient_table(values, self.index, columns, digits, signif_stars)


@public
def coeftest(
    x: Regression,
    vcov_: Covariance = None,
    df: float | None = None,
    *,
    vcov: Covariance = None,
    type: str | None = None,
) -> CoefficientTests:
    """Tests each coefficient under a covariance: a matrix, or a function of the fit such as `vcovHC`.

    A glm, or a `df` of 0 or infinity, gets z tests. `type` is passed on to the function.

    >>> from rlike import data, lm
    >>> coeftest(lm("mpg ~ wt + hp", data=data("mtcars")), vcovHC).shape
    (3, 4)
    """
    fit = as_regression(x, "coeftest")
    vcov = vcov if vcov_ is None else vcov_
    if type is not None:
        if not callable(vcov):
            raise InputError("'type' goes with a function as 'vcov', such as vcovHC.")
        vcov = partial(vcov, type=type)
    covariance = supplied_covariance(fit, vcov)
    if df is None:
        df = math.inf if fit.generalized else fit.df_residual
    if df != math.inf and one_number(df, "df") <= 0:
        df = math.inf
    values = fit.wald_tests(errors_under(fit, covariance), df)
    # SciPy's tails do not keep NaN apart from NA.
    np.copyto(values[:, 3], values[:, 2], where=np.isnan(values[:, 2]))
    columns = coefficient_headings(df)
    # Aliased rows show where `coef` has them, which for an aov it has not.
    is_whole = fit.rank == len(values) or (covariance is None and len(fit.coef()) == len(values))
    shown = slice(None) if is_whole else fit.solution.estimable
    result = CoefficientTests(values[shown], as_index(fit.coefficient_names)[shown], as_index(columns))
    result.reference_df = df
    return result


@public
def coefci(
    x: Regression,
    parm: str | Iterable[str] | None = None,
    level: float = 0.95,
    vcov_: Covariance = None,
    df: float | None = None,
    *,
    vcov: Covariance = None,
) -> pd.DataFrame:
    """The confidence intervals that go with `coeftest`.

    >>> from rlike import data, lm
    >>> coefci(lm("mpg ~ wt + hp", data=data("mtcars")), "wt", vcov=vcovHC).round(2).to_numpy().tolist()
    [[-5.45, -2.31]]
    """
    return coeftest(x, vcov_, df, vcov=vcov).confint(parm, level)
