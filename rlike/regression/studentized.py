"""MASS's standardized and studentized residuals."""

import numpy as np

from rlike.arguments import public
from rlike.arrays import Floats
from rlike.regression.checks import as_regression
from rlike.regression.deletion import Deletion, deletion, undefined_as_nan
from rlike.regression.fit import Regression
from rlike.row_results import RowVector


def _standardized(rows: Deletion) -> Floats:
    """Pearson residuals over their own estimate of the scale, even where the family fixes it."""
    weights = rows.fit.working_weights
    assert weights is not None
    pearson = rows.fit.residual_values("working") * np.sqrt(weights)
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = pearson @ pearson / np.float64(rows.fit.df_residual)
        return undefined_as_nan(pearson / np.sqrt(variance * rows.one_minus_hat))


@public
def stdres(object: Regression) -> RowVector:
    """The Pearson residuals over their estimated standard errors. For an lm this is `rstandard`.

    Parameters
    ----------
    object
        A fit by `lm` or `glm`.

    Returns
    -------
    A value for each row.

    Examples
    --------
    >>> from rlike import data, lm
    >>> stdres(lm("dist ~ speed", data("cars"))).round(3).head(2).tolist()
    [0.266, 0.819]
    """
    if not as_regression(object, "stdres").generalized:
        return object.rstandard()
    rows = deletion(object, "stdres")
    return rows.series(_standardized(rows))


@public
def studres(object: Regression) -> RowVector:
    """As `stdres`, with the scale estimated without each row. For an lm this is `rstudent`.

    Parameters
    ----------
    object
        A fit by `lm` or `glm`.

    Returns
    -------
    A value for each row.

    Examples
    --------
    >>> from rlike import data, lm
    >>> studres(lm("dist ~ speed", data("cars"))).round(3).head(2).tolist()
    [0.263, 0.816]
    """
    if not as_regression(object, "studres").generalized:
        return object.rstudent()
    rows = deletion(object, "studres")
    values, df = _standardized(rows), object.df_residual
    with np.errstate(divide="ignore", invalid="ignore"):
        return rows.series(undefined_as_nan(values * np.sqrt((df - 1) / (df - values**2))))
