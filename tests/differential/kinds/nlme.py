"""Known disagreements on lme, gls and the strata of aov."""

from tests.differential.kinds.kind import Gap, Remedy, r_refuses

_REPORTS = "logLik vcov sigma unname summary BIC"

KINDS = [
    Remedy("R's error: nlme stops short", "nlme", _REPORTS, r="with_converged_nlme()"),
    Remedy("R's error: aov's strata depend on the units", "nlme", "tidy", r="with_standard_strata()"),
    Gap("nlme does not converge", "nlme", f"lme gls {_REPORTS}", r_refuses("convergence")),
    Gap(
        "nlme fails on a name in backticks",
        "nlme",
        f"lme gls {_REPORTS}",
        r_refuses("could not find function"),
    ),
    Gap(
        "lme fails on columns in far apart units",
        "nlme",
        f"lme {_REPORTS}",
        r_refuses("computationally singular"),
    ),
]
