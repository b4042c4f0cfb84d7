"""Known disagreements on lmer."""

from dataclasses import replace

from tests.differential.kinds import linear
from tests.differential.kinds.kind import Gap, Remedy, r_refuses

KINDS = [
    *(
        replace(kind, name=f"{kind.name} in lmer", topics="lmer", calls="fitted")
        for kind in linear.KINDS
        if "repeated rows" in kind.name
    ),
    Remedy(
        "R's error: lmer stops short, or counts rows of weight zero",
        "lmer",
        "logLik fixef vcov sigma fitted anova",
        r="with_converged_lmer()",
    ),
    Remedy(
        "R's error: lmer depends on the units and origins",
        "lmer",
        "anova fitted",
        r="with_standardized_lmer()",
    ),
    Gap(
        "lmerTest's type II table fails on a wholly aliased term",
        "lmer",
        "anova",
        r_refuses("unary operator"),
    ),
]
