"""Any result as a plain DataFrame, with the columns of R's broom."""

from typing import Any

import pandas as pd

from rlike.fits.forwarding import method_of, showing
from rlike.generics.protocols import HasAugment, HasTidy, P, R
from rlike.models.linear.fit import LinearFit


@showing(LinearFit.tidy)
def tidy(x: HasTidy[P, R], *args: P.args, **options: P.kwargs) -> pd.DataFrame:
    """A row for each coefficient, term or comparison.

    For lm and glm: tidy(fit, conf_int=False, conf_level=0.95, exponentiate=False).

    >>> from rlike import data, lm
    >>> list(tidy(lm("dist ~ speed", data("cars"))))
    ['term', 'estimate', 'std.error', 'statistic', 'p.value']
    """
    frame: pd.DataFrame = method_of(x, "tidy")(*args, **options)
    return frame


def glance(x: object, *args: Any, **options: Any) -> pd.DataFrame:
    """One row that sums up a fit or a test.

    >>> from rlike import data, lm
    >>> glance(lm("dist ~ speed", data("cars")))["r.squared"].round(4).item()
    0.6511
    """
    frame: pd.DataFrame = method_of(x, "glance")(*args, **options)
    return frame


@showing(LinearFit.augment, "type_predict", "s", "id", "ncomp")
def augment(x: HasAugment[P, R], *args: P.args, **options: P.kwargs) -> pd.DataFrame:
    """The fit's rows, or those of `newdata=`, with `.fitted` and what else the model says of each.

    For lm: augment(fit, data=None, newdata=None, se_fit=False, interval="none", conf_level=0.95).

    >>> from rlike import data, lm
    >>> list(augment(lm("dist ~ speed", data("cars"))))
    ['dist', 'speed', '.fitted', '.resid', '.hat', '.sigma', '.cooksd', '.std.resid']
    """
    frame: pd.DataFrame = method_of(x, "augment")(*args, **options)
    return frame
