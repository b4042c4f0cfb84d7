"""Any result as a plain DataFrame, with the columns of R's broom."""

from typing import Any

import pandas as pd

from rlike.arguments import readable
from rlike.fits.forwarding import method_of, showing
from rlike.generics.protocols import HasAugment, HasTidy, P, R
from rlike.models.linear.fit import LinearFit


@showing(LinearFit.tidy)
def tidy(x: HasTidy[P, R], *args: P.args, **options: P.kwargs) -> pd.DataFrame:
    """A row for each coefficient, term or comparison.

    Parameters
    ----------
    x
        A fit, a test or a table from rlike.
    conf_int
        Whether to add the interval's limits, as `conf.low` and `conf.high`.
    conf_level
        The confidence level.
    exponentiate
        Whether to exponentiate the estimates and limits, as for odds ratios.
    vcov
        Another covariance matrix of the coefficients, or a function of the fit that gives one.
    cluster
        Clusters for `vcovCL`, such as "~ firm".
    **options
        Further arguments of the result's own method.

    Returns
    -------
    A DataFrame with broom's columns, such as `term`, `estimate` and `p.value`.

    >>> from rlike import data, lm
    >>> list(tidy(lm("dist ~ speed", data("cars"))))
    ['term', 'estimate', 'std.error', 'statistic', 'p.value']
    """
    frame: pd.DataFrame = method_of(x, "tidy")(*args, **options)
    return frame


@readable
def glance(x: object, *args: Any, **options: Any) -> pd.DataFrame:
    """One row that sums up a fit or a test.

    Parameters
    ----------
    x
        A fit, a test or a table from rlike.
    *args, **options
        Further arguments of the result's own method.

    Returns
    -------
    A DataFrame of one row, with broom's columns.

    >>> from rlike import data, lm
    >>> glance(lm("dist ~ speed", data("cars")))["r.squared"].round(4).item()
    0.6511
    """
    frame: pd.DataFrame = method_of(x, "glance")(*args, **options)
    return frame


@showing(LinearFit.augment, "type_predict", "s", "id", "ncomp")
def augment(x: HasAugment[P, R], *args: P.args, **options: P.kwargs) -> pd.DataFrame:
    """The fit's rows, or those of `newdata=`, with `.fitted` and what else the model says of each.

    Parameters
    ----------
    x
        A fitted model.
    data
        The frame that was fitted, to keep all of its columns. By default the model's variables are shown.
    newdata
        A frame of new rows. By default the fit's own rows are used.
    se_fit
        Whether to add the standard errors of the fitted values.
    interval
        For lm, "none", "confidence" or "prediction".
    conf_level
        The confidence level.
    type_predict
        For glm and glmnet, "link" or "response".
    s, id, ncomp
        For a path, the point on it, as in `coef`.
    **options
        Further arguments of the result's own method.

    Returns
    -------
    A DataFrame of the rows, with added columns whose names start with a dot.

    >>> from rlike import data, lm
    >>> list(augment(lm("dist ~ speed", data("cars"))))
    ['dist', 'speed', '.fitted', '.resid', '.hat', '.sigma', '.cooksd', '.std.resid']
    """
    frame: pd.DataFrame = method_of(x, "augment")(*args, **options)
    return frame
