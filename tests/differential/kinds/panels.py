"""Known disagreements on fixest, estimatr and ivreg."""

from tests.differential.kinds.kind import Remedy

KINDS = [
    Remedy(
        "R's error: collinearity and convergence depend on units, and rows of weight zero count",
        "fixest instruments",
        "feols fepois coef se confint nobs",
        r="with_standard_columns()",
    ),
]
