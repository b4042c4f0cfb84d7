"""What a fit says about itself. The examples are for lm; a fit's own method documents its arguments."""

from collections.abc import Iterable
from typing import Any, Literal, Unpack, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import match_option, public
from rlike.arrays import Labelled
from rlike.base.column_summary import ColumnSummary, FrameSummary, summarize
from rlike.design.sources import as_source
from rlike.expressions.convert import as_pandas, as_value
from rlike.expressions.foreign import column_names, library_of
from rlike.fits.forwarding import applies, method_of, part_of, showing
from rlike.generics.protocols import (
    HasCoef,
    HasFitted,
    HasPredict,
    HasResid,
    HasSummary,
    HasVcov,
    P,
    R,
    RegressionPrediction,
)
from rlike.models.linear.fit import LinearFit
from rlike.regression.fit import Regression
from rlike.regression.prediction import Prediction
from rlike.reports.base import Report
from rlike.reports.count_tables import CountTable


@overload
def summary(object: pd.DataFrame | dict[str, Any], maxsum: int = ..., digits: int = ...) -> FrameSummary: ...
@overload
def summary(object: ArrayLike, maxsum: int = ..., digits: int = ...) -> ColumnSummary: ...
@overload
def summary(object: HasSummary[P, R], *args: P.args, **options: P.kwargs) -> R: ...
@showing(LinearFit.summary, "dispersion", "maxsum", "digits")
def summary(object: object, *args: Any, **options: Any) -> Any:
    """The full report of a fit, or a summary of a vector or of each column of a frame.

    lm          summary(fit, correlation)
    glm         summary(fit, dispersion, correlation)
    regsubsets  summary(fit, all_best, matrix, matrix_logical, df)
    lars        summary(fit, sigma2)
    pcr, plsr   summary(fit, what, digits)

    Data takes `maxsum`, the most lines for a factor, and `digits`.

    Parameters
    ----------
    object
        A fit, a vector or a frame.
    correlation
        Whether to show the correlations of the coefficients too.
    dispersion
        For glm, a known dispersion.
    maxsum
        For data, the most lines for a factor.
    digits
        For data, the significant digits to print.
    **options
        Further arguments of the fit's own method, which `help` on that method explains.

    Returns
    -------
    A report that prints as R's and holds its numbers as parts.

    >>> from rlike import data, lm, summary
    >>> round(summary(lm("dist ~ speed", data("cars"))).r_squared, 4)
    0.6511
    """
    if isinstance(object, CountTable):
        return object.summary(*args, **options)
    if library_of(object) in ("polars", "pyarrow"):
        is_table = column_names(object) is not None
        object = as_source(object).to_pandas() if is_table else as_pandas(as_value(object, "object"))
    if isinstance(
        object,
        pd.api.extensions.ExtensionArray
        | pd.DataFrame
        | pd.Series
        | pd.Index
        | pd.Categorical
        | np.ndarray
        | list
        | tuple
        | range
        | dict,
    ):
        return summarize(object, *args, **options)
    return method_of(object, "summary")(*args, **options)


@overload
def coef(object: HasCoef[P, R], *args: P.args, **options: P.kwargs) -> R: ...
@overload
def coef(object: Report, id: Iterable[int] = ...) -> Any: ...
@showing(LinearFit.coef, "s", "id", "ncomp", "mode", "exact", "intercept")
def coef(object: object, *args: Any, **options: Any) -> Any:
    """The coefficients of a fit, or the coefficient table of its summary.

    lm, glm            coef(fit, complete)
    glmnet, cv_glmnet  coef(fit, s, exact)
    regsubsets         coef(fit, id, vcov)
    lars               coef(fit, s, mode)
    pcr, plsr          coef(fit, ncomp, comps, intercept)

    Parameters
    ----------
    object
        A fit, or the summary of one.
    complete
        Whether to keep aliased coefficients, as NaN.
    s
        The point on a path: for glmnet the penalty, for lars the position.
    id
        For regsubsets, the number of the model, from 1.
    ncomp
        For pcr and plsr, the number of components.
    mode
        For lars, what `s` measures: "step", "fraction", "norm" or "lambda".
    exact
        For glmnet, whether to refit at `s` rather than interpolate.
    intercept
        For lars, pcr and plsr, whether to include the intercept.
    **options
        Further arguments of the fit's own method, which `help` on that method explains.

    Returns
    -------
    A Series by coefficient, or a DataFrame for several models or responses.

    >>> from rlike import coef, data, lm
    >>> print(round(coef(lm("dist ~ speed", data("cars")))["speed"], 3))
    3.932
    """
    # The part `coef` of a ridge fit holds the slopes of the scaled predictors.
    name = "unscaled_coef" if applies(object, "unscaled_coef") else "coef"
    return method_of(object, name)(*args, **options)


@showing(LinearFit.vcov)
def vcov(object: HasVcov[P, R], *args: P.args, **options: P.kwargs) -> pd.DataFrame:
    """The covariance matrix of the coefficients.

    Parameters
    ----------
    object
        A fitted model.
    complete
        Whether to keep aliased coefficients, as NaN.
    **options
        Further arguments of the fit's own method, which `help` on that method explains.

    Returns
    -------
    A square DataFrame, labelled by coefficient.

    >>> from rlike import data, lm, vcov
    >>> print(round(vcov(lm("dist ~ speed", data("cars"))).loc["speed", "speed"], 4))
    0.1727
    """
    covariance: pd.DataFrame = method_of(object, "vcov")(*args, **options)
    return covariance


@public
def confint(
    object: object, parm: str | Iterable[str] | None = None, level: float = 0.95, **options: Any
) -> pd.DataFrame:
    """Confidence intervals for the coefficients named in `parm`, or for all.

    They are t intervals for lm, and profile-likelihood intervals for glm.

    Parameters
    ----------
    object
        A fitted model.
    parm
        The names of the coefficients wanted; by default, all.
    level
        The confidence level.
    options
        Those of the object's own `confint`, such as `adjust` for marginal means.

    Returns
    -------
    A DataFrame with a row for each coefficient, and its lower and upper limits.

    >>> from rlike import confint, data, lm
    >>> confint(lm("dist ~ speed", data("cars")), "speed").round(3)
           2.5 %  97.5 %
    speed  3.097   4.768
    """
    intervals: pd.DataFrame = method_of(object, "confint")(parm, level, **options)
    return intervals


@showing(LinearFit.fitted, "s", "id", "ncomp")
def fitted(object: HasFitted[P, R], *args: P.args, **options: P.kwargs) -> R:
    """The fitted values, labelled by row. A path takes the point on it, as in `coef`.

    Parameters
    ----------
    object
        A fitted model.
    s
        The point on a path: for glmnet the penalty, for lars the position.
    id
        For regsubsets, the number of the model, from 1.
    ncomp
        For pcr and plsr, the number of components.
    **options
        For a path, the point on it, as in `coef`.

    Returns
    -------
    A Series labelled by row, or a DataFrame for several models or responses.
    As with every result by row, Polars rows give Polars, and rows without labels give a NumPy vector.

    >>> from rlike import data, fitted, lm
    >>> print(round(fitted(lm("dist ~ speed", data("cars")))[1], 3))
    -1.849
    """
    values: R = method_of(object, "fitted")(*args, **options)
    return values


@overload
def residuals(object: HasResid[P, R], *args: P.args, **options: P.kwargs) -> R: ...
@overload
def residuals(object: Report, type: str) -> Labelled: ...
@showing(LinearFit.resid, "s", "id", "ncomp")
def residuals(object: object, *args: Any, **options: Any) -> Any:
    """The residuals, labelled by row. A path takes the point on it, as in `coef`.

    Parameters
    ----------
    object
        A fitted model.
    type
        "working", "response", "deviance", "pearson" or "partial". The default is "working" for lm and
        "deviance" for glm.
    s
        The point on a path: for glmnet the penalty, for lars the position.
    id
        For regsubsets, the number of the model, from 1.
    ncomp
        For pcr and plsr, the number of components.
    **options
        Further arguments of the fit's own method, which `help` on that method explains.

    Returns
    -------
    A Series labelled by row, or a DataFrame for several models, responses or terms.
    As with every result by row, Polars rows give Polars, and rows without labels give a NumPy vector.

    >>> from rlike import data, lm, residuals
    >>> print(round(residuals(lm("dist ~ speed", data("cars")))[1], 3))
    3.849
    """
    return method_of(object, "resid", "residuals")(*args, **options)


@overload
def predict(object: HasPredict[P, R], *args: P.args, **options: P.kwargs) -> R: ...
@overload
def predict(
    object: LinearFit,
    newdata: object = ...,
    *,
    interval: Literal["confidence", "prediction"],
    **options: Unpack[RegressionPrediction],
) -> pd.DataFrame: ...
@overload
def predict(
    object: Regression,
    newdata: object = ...,
    *,
    se_fit: Literal[True],
    interval: str = ...,
    type: str = ...,
    **options: Unpack[RegressionPrediction],
) -> Prediction: ...
@overload
def predict(
    object: Regression,
    newdata: object = ...,
    *,
    se_fit: bool = ...,
    interval: str = ...,
    type: str = ...,
    **options: Unpack[RegressionPrediction],
) -> Any: ...
@overload
def predict(object: Report, newdata: object = ..., *, id: Iterable[int]) -> pd.DataFrame: ...
@showing(LinearFit.predict, "dispersion", "newx", "s", "exact", "id", "mode", "ncomp")
def predict(object: object, *args: Any, **options: Any) -> Any:
    """Predictions for new rows, or for the fit's own.

    lm                 predict(fit, newdata, se_fit, scale, df, interval, level, type, terms)
    glm                predict(fit, newdata, type, se_fit, dispersion, terms)
    glmnet, cv_glmnet  predict(fit, newx, s, type, exact, newoffset)
    regsubsets         predict(fit, newdata, id)
    lars               predict(fit, newx, s, type, mode)
    lm_ridge           predict(fit, newdata, lambda_, df)
    pcr, plsr          predict(fit, newdata, ncomp, comps, type)

    `interval` is "none", "confidence" or "prediction". For glm and glmnet, `type="response"` gives means,
    such as probabilities, in place of the link. `help(fit.predict)` has the rest.

    Parameters
    ----------
    object
        A fitted model.
    newdata
        A frame of new rows. By default the fit's own rows are used.
    se_fit
        Whether to give standard errors too.
    scale, df
        For lm, a residual standard error and its degrees of freedom, in place of the fit's.
    interval
        For lm, "none", "confidence" or "prediction".
    level
        The confidence level.
    type
        What to predict, such as "response", "link" or "terms".
    terms
        The terms wanted with `type="terms"`; by default, all.
    pred_var, weights
        For lm's prediction intervals, each new row's variance, or the weight that divides the residual
        variance.
    rankdeficient
        A prediction that is not estimable is NaN. "NA" drops the warning, and "warnif" gives R's arbitrary
        number.
    dispersion
        For glm, a known dispersion.
    newx
        For glmnet and lars, the new rows.
    s
        The point on a path: for glmnet the penalty, for lars the position.
    exact
        For glmnet, whether to refit at `s` rather than interpolate.
    id
        For regsubsets, the number of the model, from 1.
    mode
        For lars, what `s` measures: "step", "fraction", "norm" or "lambda".
    ncomp
        For pcr and plsr, the number of components.
    **options
        Further arguments of the fit's own method, which `help` on that method explains.

    Returns
    -------
    A Series labelled by row. Intervals, terms and several models give a DataFrame, and `se_fit` gives a
    report with `fit` and `se_fit`.
    As with every result by row, Polars rows give Polars, and rows without labels give a NumPy vector.

    >>> from rlike import data, lm, predict
    >>> predict(lm("dist ~ speed", data("cars")), {"speed": [21]}, interval="prediction").round(2)
        fit    lwr    upr
    0  65.0  33.42  96.58
    """
    return method_of(object, "predict")(*args, **options)


@overload
def sigma(object: Regression) -> float: ...
@overload
def sigma(object: object) -> Any: ...
@public
def sigma(object: object) -> Any:
    """The residual standard error.

    Parameters
    ----------
    object
        A fitted model.

    Returns
    -------
    A float, or one for each response.

    >>> from rlike import data, lm, sigma
    >>> round(sigma(lm("dist ~ speed", data("cars"))), 2)
    15.38
    """
    return part_of(object, "sigma")


@overload
def deviance(object: Regression) -> float: ...
@overload
def deviance(object: object) -> Any: ...
@public
def deviance(object: object) -> Any:
    """The deviance, which for lm is the residual sum of squares.

    Parameters
    ----------
    object
        A fitted model.

    Returns
    -------
    A float, or one for each response or each model of a path.

    >>> from rlike import data, deviance, lm
    >>> round(deviance(lm("dist ~ speed", data("cars"))), 2)
    11353.52
    """
    return part_of(object, "deviance")


@public
def nobs(object: object) -> int:
    """The number of rows that the fit counts.

    Parameters
    ----------
    object
        A fitted model.

    Returns
    -------
    An integer, which leaves out the rows that were dropped.

    >>> from rlike import data, lm, nobs
    >>> nobs(lm("Ozone ~ Wind", data("airquality")))
    116
    """
    return int(part_of(object, "nobs"))


@public
def df_residual(object: object) -> float:
    """The residual degrees of freedom.

    Parameters
    ----------
    object
        A fitted model.

    Returns
    -------
    An integer, unless the model's degrees of freedom are fractional, as those of a smoother are.

    >>> from rlike import data, df_residual, lm
    >>> df_residual(lm("dist ~ speed", data("cars")))
    48
    """
    df = float(part_of(object, "df_residual"))
    return int(df) if df.is_integer() else df


@public
def weights(object: object, type: str = "prior") -> "pd.Series[float] | None":
    """The weights of a fit's rows.

    Parameters
    ----------
    object
        A fitted model.
    type
        For glm, "prior" or the "working" weights of the last iteration.

    Returns
    -------
    A Series labelled by row, or None for an unweighted fit other than a glm.

    >>> from rlike import data, lm, weights
    >>> print(weights(lm("dist ~ speed", data("cars"), weights="1 / speed"))[1])
    0.25
    """
    kind = match_option(type, "type", ("prior", "working"))
    if applies(object, "prior_weights"):
        values = np.asarray(method_of(object, "prior_weights" if kind == "prior" else "weights"))
    else:
        values = method_of(object, "model_data", "weights").weights
    found: pd.Series[float] | None = (
        None if values is None else method_of(object, "per_row", "weights")(values)
    )
    return found


coefficients = coef
fitted_values = fitted
resid = residuals


@public
def effects(object: object) -> "pd.Series[float]":
    """The orthogonal effects of an lm or a glm. An lm's, squared, add up to its sequential sums of squares.

    Parameters
    ----------
    object
        A fitted model.

    Returns
    -------
    A Series with as many values as the fit has rows. The first are named by coefficient.

    >>> from rlike import data, lm
    >>> effects(lm("dist ~ speed", data=data("cars"))).round(1).head(2).tolist()
    [-303.9, 145.6]
    """
    values: pd.Series[float] = part_of(object, "effects")
    return values
