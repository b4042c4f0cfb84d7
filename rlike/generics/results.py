"""What a fit says about itself. The examples are for lm; a fit's own method documents its arguments."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from rlike.arguments import public
from rlike.generics.forwarding import method_of, part_of
from rlike.reports.columns import summarize


def summary(object: object, *args: Any, **options: Any) -> Any:
    """The full report of a fit, or a summary of a vector or of each column of a frame.

    For lm and glm: summary(fit, correlation=False).

    >>> from rlike import data, lm, summary
    >>> round(summary(lm("dist ~ speed", data("cars"))).r_squared, 4)
    0.6511
    """
    if isinstance(object, pd.DataFrame | pd.Series | pd.Categorical | np.ndarray | list | dict):
        return summarize(object, *args, **options)
    return method_of(object, "summary")(*args, **options)


def coef(object: object, *args: Any, **options: Any) -> Any:
    """The coefficients of a fit, or the coefficient table of its summary.

    A path takes the point on it: `s=` for glmnet and lars, `id=` for regsubsets, `ncomp=` for pcr and plsr.

    >>> from rlike import coef, data, lm
    >>> print(round(coef(lm("dist ~ speed", data("cars")))["speed"], 3))
    3.932
    """
    return method_of(object, "coef")(*args, **options)


def vcov(object: object, *args: Any, **options: Any) -> pd.DataFrame:
    """The covariance matrix of the coefficients. For lm and glm: vcov(fit, complete=True).

    >>> from rlike import data, lm, vcov
    >>> print(round(vcov(lm("dist ~ speed", data("cars"))).loc["speed", "speed"], 4))
    0.1727
    """
    covariance: pd.DataFrame = method_of(object, "vcov")(*args, **options)
    return covariance


@public
def confint(object: object, parm: str | Iterable[str] | None = None, level: float = 0.95) -> pd.DataFrame:
    """Confidence intervals for the coefficients named in `parm`, or for all.

    >>> from rlike import confint, data, lm
    >>> confint(lm("dist ~ speed", data("cars")), "speed").round(3)
           2.5 %  97.5 %
    speed  3.097   4.768
    """
    intervals: pd.DataFrame = method_of(object, "confint")(parm, level)
    return intervals


def fitted(object: object, *args: Any, **options: Any) -> Any:
    """The fitted values, labelled by row.

    >>> from rlike import data, fitted, lm
    >>> print(round(fitted(lm("dist ~ speed", data("cars")))[1], 3))
    -1.849
    """
    return method_of(object, "fitted")(*args, **options)


def residuals(object: object, *args: Any, **options: Any) -> Any:
    """The residuals, labelled by row. For lm and glm: residuals(fit, type=).

    The types are "working", "response", "deviance", "pearson" and "partial".

    >>> from rlike import data, lm, residuals
    >>> print(round(residuals(lm("dist ~ speed", data("cars")))[1], 3))
    3.849
    """
    return method_of(object, "resid", "residuals")(*args, **options)


def predict(object: object, *args: Any, **options: Any) -> Any:
    """Predictions for new rows, or for the fit's own.

    For lm: predict(fit, newdata, se_fit=False, interval="none", level=0.95, type="response", terms=None).
    See `help(fit.predict)` for the rest, and for other models.

    >>> from rlike import data, lm, predict
    >>> predict(lm("dist ~ speed", data("cars")), {"speed": [21]}, interval="prediction").round(2)
        fit    lwr    upr
    1  65.0  33.42  96.58
    """
    return method_of(object, "predict")(*args, **options)


@public
def sigma(object: object) -> Any:
    """The residual standard error.

    >>> from rlike import data, lm, sigma
    >>> round(sigma(lm("dist ~ speed", data("cars"))), 2)
    15.38
    """
    return part_of(object, "sigma")


@public
def deviance(object: object) -> Any:
    """The deviance, which for lm is the residual sum of squares.

    >>> from rlike import data, deviance, lm
    >>> round(deviance(lm("dist ~ speed", data("cars"))), 2)
    11353.52
    """
    return part_of(object, "deviance")


@public
def nobs(object: object) -> int:
    """The number of rows that the fit counts.

    >>> from rlike import data, lm, nobs
    >>> nobs(lm("Ozone ~ Wind", data("airquality")))
    116
    """
    return int(part_of(object, "nobs"))


@public
def df_residual(object: object) -> int:
    """The residual degrees of freedom.

    >>> from rlike import data, df_residual, lm
    >>> df_residual(lm("dist ~ speed", data("cars")))
    48
    """
    return int(part_of(object, "df_residual"))


@public
def weights(object: object) -> "pd.Series[float] | None":
    """The weights that the fit was given, or None.

    >>> from rlike import data, lm, weights
    >>> print(weights(lm("dist ~ speed", data("cars"), weights="1 / speed"))[1])
    0.25
    """
    data = method_of(object, "model_data", "weights")
    return None if data.weights is None else method_of(object, "per_row", "weights")(data.weights)


coefficients = coef
fitted_values = fitted
resid = residuals
