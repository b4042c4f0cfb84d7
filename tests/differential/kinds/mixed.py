"""Known disagreements on lmer."""

from tests.differential.kinds.kind import Remedy

KINDS = [
    Remedy(
        "R's error: lmer stops short, or counts rows of weight zero",
        "lmer",
        "logLik fixef vcov sigma fitted anova",
        r="with_converged_lmer()",
    ),
    Remedy(
        "R's error: lmerTest's degrees of freedom depend on the unit",
        "lmer",
        "anova",
        r="with_unit_response()",
    ),
]
