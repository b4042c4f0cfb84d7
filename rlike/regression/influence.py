"""R's leverage and influence measures, for an lm or a glm."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd
from scipy import special

from rlike.arguments import match_option, one_number, public, whole_number
from rlike.arrays import Bools, Floats, frame_over, series, table
from rlike.calls.recording import Call
from rlike.design.sources import Index
from rlike.errors import InputError
from rlike.files.cells import make_names
from rlike.fits.row_wise import row_wise
from rlike.regression.checks import require_residual_variation
from rlike.regression.deletion import deletion
from rlike.reports.base import Report, Section
from rlike.row_results import RowTable, row_table
from rlike.rtext import (
    Table,
    as_nan,
    format_columns,
    format_number,
    frame_table,
    numeric_table,
    round_to,
    signif,
)
from rlike.rtext.abbreviate import abbreviate

if TYPE_CHECKING:
    from rlike.regression.fit import Regression


@public
@row_wise
def hatvalues(model: "Regression") -> "pd.Series[float]":
    """The leverage of each row.

    Parameters
    ----------
    model
        A fit by `lm`, `glm`, `lmer`, `ivreg`, `feols` or `feglm`.

    Returns
    -------
    A Series labelled by row.

    >>> from rlike import data, lm
    >>> hatvalues(lm("mpg ~ wt + hp", data=data("mtcars"))).idxmax()
    'Maserati Bora'
    """
    if getattr(type(model), "hatvalues", hatvalues) is not hatvalues:
        return model.hatvalues()
    rows = deletion(model, "hatvalues")
    return rows.series(rows.hat, excluded=0)


@public
@row_wise
def rstandard(model: "Regression", type: str | None = None) -> "pd.Series[float]":
    """Residuals over their standard errors.

    Parameters
    ----------
    model
        A fit by `lm` or `glm`.
    type
        For an lm, "sd.1" or "predictive" (the leave-one-out errors). For a glm, "deviance" or "pearson".
        The first is the default.

    Returns
    -------
    A Series labelled by row.

    >>> from rlike import data, lm
    >>> rstandard(lm("dist ~ speed", data=data("cars"))).round(3).head(2).tolist()
    [0.266, 0.819]
    """
    rows = deletion(model, "rstandard")
    kinds = ("deviance", "pearson") if model.generalized else ("sd.1", "predictive")
    kind = match_option(type or kinds[0], "type", kinds)
    if kind == "predictive":
        return rows.series(rows.residuals / rows.one_minus_hat)
    return rows.series(rows.standardized(rows.pearson if kind == "pearson" else rows.residuals))


@public
@row_wise
def rstudent(model: "Regression") -> "pd.Series[float]":
    """Residuals over the standard errors that the other rows give them.

    Parameters
    ----------
    model
        A fit by `lm`, `glm` or `lmer`.

    Returns
    -------
    A Series labelled by row.

    >>> from rlike import data, lm
    >>> rstudent(lm("dist ~ speed", data=data("cars"))).round(3).head(2).tolist()
    [0.263, 0.816]
    """
    if getattr(type(model), "rstudent", rstudent) is not rstudent:
        return model.rstudent()
    rows = deletion(model, "rstudent")
    return rows.series(rows.studentized())


@public
@row_wise
def cooks_distance(model: "Regression") -> "pd.Series[float]":
    """How far leaving out each row moves all the coefficients.

    Parameters
    ----------
    model
        A fit by `lm`, `glm` or `lmer`.

    Returns
    -------
    A Series labelled by row.

    >>> from rlike import data, lm
    >>> cooks_distance(lm("mpg ~ wt + hp", data=data("mtcars"))).idxmax()
    'Chrysler Imperial'
    """
    if getattr(type(model), "cooks_distance", cooks_distance) is not cooks_distance:
        return model.cooks_distance()
    rows = deletion(model, "cooks_distance")
    return rows.series(rows.cooks())


@public
@row_wise
def dffits(model: "Regression") -> "pd.Series[float]":
    """How far each row moves its own fitted value, in standard errors.

    Parameters
    ----------
    model
        A fit by `lm` or `glm`.

    Returns
    -------
    A Series labelled by row.

    >>> from rlike import data, lm
    >>> dffits(lm("mpg ~ wt + hp", data=data("mtcars"))).idxmax()
    'Chrysler Imperial'
    """
    rows = deletion(model, "dffits")
    return rows.series(rows.dffits())


@public
@row_wise
def covratio(model: "Regression") -> "pd.Series[float]":
    """The determinant of the coefficients' covariance without each row, over that with it.

    Parameters
    ----------
    model
        A fit by `lm` or `glm`.

    Returns
    -------
    A Series labelled by row.

    >>> from rlike import data, lm
    >>> covratio(lm("mpg ~ wt + hp + qsec", data=data("mtcars"))).idxmax()
    'Merc 230'
    """
    rows = deletion(model, "covratio")
    return rows.series(rows.covratio())


@public
@row_wise
def dfbeta(model: "Regression") -> pd.DataFrame:
    """Each coefficient, less its value without each row.

    Parameters
    ----------
    model
        A fit by `lm` or `glm`.

    Returns
    -------
    A DataFrame with a row for each row of the fit and a column for each coefficient.

    >>> from rlike import data, lm
    >>> dfbeta(lm("dist ~ speed", data=data("cars"))).shape
    (50, 2)
    """
    rows = deletion(model, "dfbeta")
    return rows.table(rows.dfbeta(), model.estimable_names, excluded=0)


@public
@row_wise
def dfbetas(model: "Regression") -> pd.DataFrame:
    """`dfbeta` in standard errors.

    Parameters
    ----------
    model
        A fit by `lm` or `glm`.

    Returns
    -------
    A DataFrame with a row for each row of the fit and a column for each coefficient.

    >>> from rlike import data, lm
    >>> dfbetas(lm("mpg ~ wt + hp", data=data("mtcars"))).hp.idxmax()
    'Maserati Bora'
    """
    rows = deletion(model, "dfbetas")
    return rows.table(rows.dfbetas(), model.estimable_names, excluded=0)


@public
def lm_influence(model: "Regression", do_coef: bool = True) -> SimpleNamespace:
    """Computes the leave-one-out quantities that the other measures of influence are made of.

    Parameters
    ----------
    model
        A fit by `lm` or `glm`.
    do_coef
        Whether to compute `coefficients`.

    Returns
    -------
    An object with `hat`, `coefficients` (dfbeta), `sigma` and `wt_res`. A glm's also has its deviance and
    Pearson residuals, as `dev_res` and `pear_res`.

    >>> from rlike import data, lm
    >>> lm_influence(lm("dist ~ speed", data=data("cars"))).sigma.round(2).head(2).tolist()
    [15.53, 15.43]
    """
    rows = deletion(model, "lm_influence")
    parts = SimpleNamespace(hat=hatvalues(model), wt_res=rows.series(rows.residuals))
    parts.sigma = rows.series(rows.sigma, excluded=math.sqrt(rows.deviance / max(model.df_residual, 1)))
    if do_coef:
        parts.coefficients = dfbeta(model)
    if model.generalized:
        parts.dev_res, parts.pear_res = parts.wt_res, rows.series(rows.pearson)
    return parts


influence = lm_influence


@dataclass(frozen=True, eq=False)
class InfluenceMeasures(Report):
    """The measures of each row in `infmat`, and in `is_inf` those that are unusual."""

    _values: Floats
    _flags: Bools
    _rows: Index
    _names: list[str]
    call: Call
    _default_digits: ClassVar[int] = 3

    @property
    def infmat(self) -> RowTable:
        return row_table(self._values, self._rows, self._names)

    @property
    def is_inf(self) -> RowTable:
        return row_table(self._flags, self._rows, self._names)

    def summary(self) -> "InfluentialRows":
        """The rows that are unusual by any measure."""
        flagged = np.flatnonzero(self._flags.any(axis=1))
        values, flags = (
            table(part[flagged], self._rows[flagged], self._names) for part in (self._values, self._flags)
        )
        return InfluentialRows(values, flags, self.call)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"Influence measures of\n\t {' '.join(self.call.lines())} :\n"
        # A measure that is undefined prints as NaN; one of a row that na.exclude dropped, as NA.
        marked = np.where(self._values[:, -1:] == 0, self._values, as_nan(self._values))
        shown = frame_over(marked, self._rows, make_names(self._names))
        shown["inf"] = np.where(self._flags.any(axis=1), "*", " ")
        yield frame_table(shown, digits)


@dataclass(frozen=True, eq=False)
class InfluentialRows(Report):
    infmat: pd.DataFrame
    is_inf: pd.DataFrame
    call: Call
    _default_digits: ClassVar[int] = 2

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"Potentially influential observations of\n\t {' '.join(self.call.lines())} :"
        if self.infmat.empty:
            yield "NONE"
            return
        cells = np.array(format_columns(as_nan(round_to(self.infmat.to_numpy(), digits))))
        starred = np.char.add(cells, np.where(self.is_inf.to_numpy().T, "_*", ""))
        yield ""
        yield Table(
            starred.tolist(),
            [str(label) for label in self.infmat.index],
            list(self.infmat.columns),
            right=False,
        )


@public
def influence_measures(model: "Regression") -> InfluenceMeasures:
    """dfbetas, dffits, covratio, Cook's distance and leverage together, with R's flags.

    Parameters
    ----------
    model
        A fit by `lm` or `glm`.

    Returns
    -------
    A report with the measures in `infmat` and the flags in `is_inf`.

    >>> from rlike import data, lm
    >>> influence_measures(lm("dist ~ speed", data=data("cars"))).summary().infmat.index.astype(int).tolist()
    [1, 2, 23, 49, 50]
    """
    rows = deletion(model, "influence_measures")
    k, df = model.rank, model.df_residual
    if not df:
        raise InputError("influence_measures() needs more rows than coefficients.")
    short = abbreviate(["1_" if name == "(Intercept)" else name for name in model.estimable_names])
    names = [*(f"dfb.{name}" for name in short), "dffit", "cov.r", "cook.d", "hat"]
    values = np.column_stack([rows.dfbetas(), rows.dffits(), rows.covratio(), rows.cooks(), rows.hat])
    values, index = rows.shown(values, excluded=[0] * k + [np.nan, 1, np.nan, 0])
    usual = [0] * (k + 1) + [1, 0, 0]
    limits = [*[1] * k, 3 * math.sqrt(k / df), 3 * k / df, special.fdtri(k, df, 0.5), 3 * k / (k + df)]
    return InfluenceMeasures(values, np.abs(values - usual) > limits, index, names, model.call)


@dataclass(frozen=True, eq=False)
class OutlierTest(Report):
    """The result of outlierTest. `bonf_p` is NaN above 1, and `signif` says if a row passes the cutoff."""

    rstudent: "pd.Series[float]"
    p: "pd.Series[float]"
    bonf_p: "pd.Series[float]"
    signif: bool
    cutoff: float
    _default_digits: ClassVar[int] = 5

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        if not self.signif:
            yield f"No Studentized residuals with Bonferroni p < {format_number(self.cutoff)}"
            yield "Largest |rstudent|:"
        values = np.column_stack(
            [self.rstudent, signif(self.p.to_numpy(), digits), signif(self.bonf_p.to_numpy(), digits)]
        )
        yield numeric_table(values, self.p.index, ["rstudent", "unadjusted p-value", "Bonferroni p"])


@public
def outlierTest(
    model: "Regression", cutoff: float = 0.05, n_max: float = 10, order: bool = True
) -> OutlierTest:
    """car's Bonferroni test of the largest studentized residuals.

    Parameters
    ----------
    model
        A fit by `lm` or `glm`.
    cutoff
        Rows are shown if their adjusted p-value is below this. If none is, the most extreme row is shown.
    n_max
        The most rows to show.
    order
        Whether the most extreme rows come first.

    Returns
    -------
    A report of the rows' studentized residuals, with plain and adjusted p-values.

    >>> from rlike import data, lm
    >>> outlierTest(lm("mpg ~ wt + hp + qsec", data=data("mtcars"))).bonf_p.round(3).to_dict()
    {'Chrysler Imperial': 0.425}
    """
    rows = deletion(model, "outlierTest")
    require_residual_variation(model, "outlierTest")
    scores, index = rows.shown(rows.studentized(), np.nan)
    if np.isnan(scores).any():
        scores, index = scores[~np.isnan(scores)], index[~np.isnan(scores)]
    if not len(scores):
        raise InputError("outlierTest() needs at least two more rows than coefficients.")
    if cutoff != math.inf and one_number(cutoff, "cutoff") <= 0:
        raise InputError(f"'cutoff' must be positive, not {cutoff}.")
    size = np.abs(scores)
    df = math.inf if model.generalized else model.df_residual - 1
    past = np.flatnonzero(size >= -special.stdtrit(df, min(cutoff / len(size), 1) / 2))
    if order:
        past = past[np.argsort(-size[past], kind="stable")]
    most = len(size) if n_max == math.inf else whole_number(n_max, "n_max")
    shown = past[:most] if len(past) else np.argmax(size, keepdims=True)
    p, labels = 2 * special.stdtr(df, -size[shown]), index.take(shown)
    adjusted = np.where(p * len(size) > 1, np.nan, p * len(size))
    return OutlierTest(
        series(scores[shown], labels), series(p, labels), series(adjusted, labels), bool(len(past)), cutoff
    )
