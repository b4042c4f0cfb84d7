"""The generics `family` and `confint_default`."""

import math
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from rlike.arguments import public
from rlike.fits.forwarding import part_of
from rlike.inference.wald import estimates_of, wald_intervals
from rlike.models.generalized.families import Family, as_family, gaussian


@public
def family(object: object) -> Family:
    """The distribution and link of a fit.

    Parameters
    ----------
    object
        A fitted model.

    Returns
    -------
    The family, which prints as R's. That of an lm is `gaussian()`.

    >>> from rlike import data, family, glm
    >>> family(glm("breaks ~ wool", "poisson", data("warpbreaks"))).link
    'log'
    """
    return (
        gaussian()
        if getattr(type(object), "generalized", None) is False
        else as_family(part_of(object, "family"))
    )


@public
def confint_default(
    object: object, parm: str | Iterable[str] | None = None, level: float = 0.95
) -> pd.DataFrame:
    """Wald intervals: each estimate, plus and minus a normal quantile times its standard error.

    Parameters
    ----------
    object
        A fitted model.
    parm
        The names of the coefficients wanted; by default, all.
    level
        The confidence level.

    Returns
    -------
    A DataFrame with a row for each coefficient, and its lower and upper limits.

    >>> from rlike import binomial, confint_default, data, glm
    >>> confint_default(glm("am ~ wt", binomial, data("mtcars")), "wt").round(3)
        2.5 %  97.5 %
    wt -6.839  -1.209
    """
    return wald_intervals(replace(estimates_of(object, "confint_default"), df=math.inf), parm, level)
