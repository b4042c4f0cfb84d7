"""Known disagreements on the smoothers and nls."""

import re

from tests.differential.kinds.kind import Gap, Remedy, r_refuses
from tests.differential.kinds.linear import ZERO_WEIGHTS


def _is_robust_with_zero_weights(outcome):
    case = str(outcome.trial.case)
    return "symmetric" in case and re.search(ZERO_WEIGHTS, case)


KINDS = [
    Remedy(
        "R's error: rows of weight zero count in loess's traces",
        "loess",
        "s enp",
        when=ZERO_WEIGHTS,
        r="with_counted_rows()",
    ),
    Remedy(
        "R's smooth.spline stops short of df",
        "smooth_spline",
        "y df cv.crit lambda",
        when="df = ",
        r="with_reached_df()",
    ),
    Remedy("R's nls stops short of the minimum", "nls", "coef deviance vcov", r="with_polished_nls()"),
    Remedy(
        "R's s() stops short of df", "backfitting", "fitted deviance df.residual", r="with_reached_nl_df()"
    ),
    Gap("R's robust scale counts rows of weight zero", "loess", "s", _is_robust_with_zero_weights),
    Gap(
        "R's loess fails on a name in backticks",
        "loess",
        "loess fitted s enp",
        r_refuses("undefined columns"),
    ),
    Gap(
        "R's nls gives up",
        "nls",
        "nls coef deviance vcov",
        r_refuses("singular|step factor|iterations exceeded|Convergence failure"),
    ),
]
