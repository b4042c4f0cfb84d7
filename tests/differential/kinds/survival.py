"""Known disagreements on survival models."""

from dataclasses import replace

from tests.differential.kinds import linear
from tests.differential.kinds.kind import Remedy

KINDS = [
    *(
        replace(kind, name=f"{kind.name} in survival models", topics="survival", calls="predict residuals")
        for kind in linear.KINDS
        if "repeated rows" in kind.name
    ),
    Remedy(
        "listed: an aliased coefficient's variance is NaN, not zero",
        "survival",
        "unname",
        r="with_missing_variances()",
    ),
    Remedy(
        "R's error: cox.zph fails on a predictor's unit", "survival", "cox.zph", r="with_standardized_zph()"
    ),
    Remedy("listed: an unused level has no coefficient", "survival", "coef unname", r="d <- droplevels(d)"),
    Remedy(
        "R's error: coxph or survreg stops short",
        "survival",
        "coef unname predict residuals cox.zph",
        r="with_converged_survival()",
    ),
]
