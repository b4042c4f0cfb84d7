"""fixest's functions that take a part out of a fit."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rlike.arguments import as_strings, match_option, public
from rlike.arrays import series
from rlike.errors import ArgumentError
from rlike.fits.forwarding import applies
from rlike.inference.hypotheses import estimates_under
from rlike.inference.regression_table import Patterns
from rlike.inference.wald import coefficient_headings, wald_tests
from rlike.models.fixed_effects.covariance import SmallSample
from rlike.models.fixed_effects.fit import AbsorbedFit
from rlike.models.fixed_effects.terms import chosen_rows

_R_SQUARES = ("cor2", "r2", "ar2", "pr2", "apr2", "wr2", "war2")


@public
def coeftable(
    object: Any,
    vcov: object = None,
    ssc: SmallSample | None = None,
    cluster: object = None,
    keep: Patterns = None,
    drop: Patterns = None,
    order: Patterns = None,
    *,
    se: str | None = None,
    stage: int = 2,
) -> pd.DataFrame:
    """The table of coefficients of a fit, under its own standard errors or others.

    Parameters
    ----------
    object
        A fit by `feols`, `fepois` or `feglm`, or any other with coefficients.
    vcov, ssc, cluster, se
        As in `feols`. By default the fit's own are kept.
    keep, drop, order
        Regular expressions for the coefficients to show, to leave out, and to put first. A "!" at the start
        of one means those that it does not match.
    stage
        1 for the first stage of a model with one endogenous regressor.

    Returns
    -------
    A DataFrame of estimates, standard errors, test statistics and p-values.

    >>> from rlike import data, feols
    >>> coeftable(feols("invest ~ value | firm", data("Grunfeld")), cluster="~ firm").round(3)
           Estimate  Std. Error  t value  Pr(>|t|)
    value      0.19       0.037    5.065       0.0
    """
    found: pd.DataFrame
    if isinstance(object, AbsorbedFit):
        fit = object.summary(vcov, cluster, ssc, stage, se=se)
        if isinstance(fit, dict):
            raise ArgumentError(
                "There are several first stages. Choose one, as in summary(fit, stage=1)[name]."
            )
        found = fit.coeftable
    else:
        if ssc is not None or se is not None or stage != 2:
            raise ArgumentError("'ssc', 'se' and 'stage' are for fits by feols(), fepois() and feglm().")
        estimates = estimates_under(object, vcov, "coeftable", cluster)  # type: ignore[arg-type]
        headings = coefficient_headings(0 if callable(estimates.df) else estimates.df)
        found = pd.DataFrame(wald_tests(estimates), list(estimates.names), list(headings))
    return found.iloc[chosen_rows(list(found.index), keep, drop, order)]


@public
def se(object: Any, *args: Any, **options: Any) -> "pd.Series[float]":
    """The standard errors of a fit's coefficients.

    Parameters
    ----------
    object, *args, **options
        As in `coeftable`.

    Returns
    -------
    A Series labelled by coefficient.

    >>> from rlike import data, feols
    >>> se(feols("invest ~ value | firm", data("Grunfeld")), vcov="hetero").round(4).tolist()
    [0.0521]
    """
    return coeftable(object, *args, **options).iloc[:, 1].rename(None)


@public
def pvalue(object: Any, *args: Any, **options: Any) -> "pd.Series[float]":
    """The p-values of a fit's coefficients.

    Parameters
    ----------
    object, *args, **options
        As in `coeftable`.

    Returns
    -------
    A Series labelled by coefficient.

    >>> from rlike import data, feols
    >>> pvalue(feols("invest ~ value | firm", data("Grunfeld")), cluster="~ firm").round(5).tolist()
    [0.00049]
    """
    return coeftable(object, *args, **options).iloc[:, 3].rename(None)


@public
def r2(x: Any, type: str | Sequence[str] = "all") -> "pd.Series[float]":
    """The R-squared measures of a fit by `feols`, `fepois` or `feglm`.

    Parameters
    ----------
    x
        The fit.
    type
        One or more of "r2", the within "wr2", McFadden's "pr2", their adjusted forms "ar2", "war2" and
        "apr2", and the squared correlation "cor2"; or "all".

    Returns
    -------
    A Series labelled by type, with NaN for those that the model lacks.

    >>> from rlike import data, feols
    >>> r2(feols("invest ~ value | firm", data("Grunfeld")), ["r2", "wr2"]).round(3).tolist()
    [0.855, 0.371]
    """
    if not applies(x, "_r_squares"):
        raise ArgumentError("r2() takes a fit by feols(), fepois() or feglm(). For others see glance().")
    asked = _R_SQUARES if as_strings(type) == ["all"] else as_strings(type)
    kinds = [match_option(kind, "type", _R_SQUARES) for kind in asked]
    found = x._pseudo_r_squares() | x._r_squares()
    return series(np.array([found.get(kind, math.nan) for kind in kinds]), kinds)
