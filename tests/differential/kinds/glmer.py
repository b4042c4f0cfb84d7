"""Known disagreements on glmer."""

from dataclasses import replace

from tests.differential.kinds import linear
from tests.differential.kinds.kind import Remedy

KINDS = [
    *(
        replace(kind, name=f"{kind.name} in glmer", topics="glmer", calls="fitted predict residuals")
        for kind in linear.KINDS
        if "repeated rows" in kind.name
    ),
    Remedy(
        "R's error: glmer stops short, or fails on a predictor's unit",
        "glmer",
        "glmer logLik fitted predict residuals deviance",
        r="with_converged_glmer()",
    ),
]
