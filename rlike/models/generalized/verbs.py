"""The generics that R users meet with glm."""

import math
from collections.abc import Iterable

import pandas as pd

from rlike.arguments import public
from rlike.fits.forwarding import method_of, part_of
from rlike.models.generalized.families import Family, as_family, gaussian
from rlike.models.linear.fit import LinearFit


@public
def family(object: object) -> Family:
    """The distribution and link of a fit.

    >>> from rlike import data, family, glm
    >>> family(glm("breaks ~ wool", "poisson", data("warpbreaks"))).link
    'log'
    """
    return gaussian() if isinstance(object, LinearFit) else as_family(part_of(object, "family"))


@public
def confint_default(
    object: object, parm: str | Iterable[str] | None = None, level: float = 0.95
) -> pd.DataFrame:
    """Wald intervals: each estimate, plus and minus a normal quantile times its standard error.

    >>> from rlike import binomial, confint_default, data, glm
    >>> confint_default(glm("am ~ wt", binomial, data("mtcars")), "wt").round(3)
        2.5 %  97.5 %
    wt -6.839  -1.209
    """
    intervals: pd.DataFrame = method_of(object, "wald_intervals", "confint_default")(parm, level, math.inf)
    return intervals
