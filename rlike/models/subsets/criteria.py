"""criteria: the measures by which models of different sizes are compared."""

from collections.abc import Mapping, Sequence

import pandas as pd

from rlike.arguments import public
from rlike.errors import ArgumentError
from rlike.models.linear.fit import LinearFit
from rlike.models.subsets.fit import SubsetsFit
from rlike.regression.criteria import linear_criteria


@public
def criteria(
    fit: SubsetsFit | LinearFit | Sequence[LinearFit] | Mapping[str, LinearFit],
    convention: str = "R",
    full: LinearFit | None = None,
) -> pd.DataFrame:
    """Computes the criteria for choosing among linear models.

    Parameters
    ----------
    fit
        A result of `regsubsets`, a fit by `lm`, or a list or dict of fits by `lm`.
    convention
        "R" defines cp, aic and bic as R and leaps do, and "isl" as An Introduction to Statistical Learning
        does.
    full
        For lm, the model that supplies the error variance; by default the largest fit given.

    Returns
    -------
    A DataFrame with a row for each model, and the columns size, rss, rsq, adjr2, cp, aic, bic, deviance,
    gcv and loocv.

    >>> from rlike import criteria, data, regsubsets
    >>> criteria(regsubsets("mpg ~ .", data("mtcars"), nvmax=3))[["size", "cp", "loocv"]].round(2)
       size     cp  loocv
    1     1  11.63  10.25
    2     2   1.22   7.38
    3     3   0.10   7.23
    """
    if isinstance(fit, SubsetsFit):
        if full is not None:
            raise ArgumentError("A regsubsets has its own full model, so it takes no 'full'.")
        return fit.criteria(convention)
    fits = list(fit.values() if isinstance(fit, Mapping) else fit if isinstance(fit, list | tuple) else [fit])
    linear = [one for one in fits if isinstance(one, LinearFit)]
    if not fits or len(linear) < len(fits):
        raise ArgumentError("criteria() takes a fit from regsubsets(), or one or more from lm().")
    full = max(linear, key=lambda one: one.rank) if full is None else full
    rows = pd.concat([linear_criteria(one, convention, full) for one in linear])
    labels = pd.Index(list(fit)) if isinstance(fit, Mapping) else pd.RangeIndex(1, len(rows) + 1)
    return rows.set_axis(labels)
