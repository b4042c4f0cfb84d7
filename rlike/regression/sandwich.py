"""Covariances that allow unequal error variances."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rlike.arguments import match_option, public
from rlike.arrays import Floats, table
from rlike.design import samples
from rlike.design.row_arguments import on_rows_used
from rlike.errors import InputError, listing, warn
from rlike.regression.checks import as_regression
from rlike.regression.deletion import Deletion, basis_blocks, deletion
from rlike.rtext import NAN

if TYPE_CHECKING:
    from rlike.regression.fit import Regression

_TYPES = ("HC3", "const", "HC", "HC0", "HC1", "HC2", "HC4", "HC4m", "HC5")


@public
def vcovHC(x: "Regression", type: str = "HC3", omega: object = None) -> pd.DataFrame:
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


def _variances(fit: "Regression", kind: str) -> Floats:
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
