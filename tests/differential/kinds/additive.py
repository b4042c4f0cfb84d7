"""Known disagreements on mgcv's gam."""

import numpy as np

from tests.differential.comparing import matches, spelled
from tests.differential.kinds.kind import Gap, Proof, Remedy, r_refuses

CALLS = "fitted deviance df.residual predict"
STANDARDIZED = "with_standardized_gam()"
SAMPLED_KNOTS = "any(sapply(fit$smooth, function(s) NROW(s$Xu) == 2000))"
SCORE = "as.numeric(fit$gcv.ubre)"


def _at_rlikes_sp(outcome):
    """R code that makes gam take the smoothing parameters that rlike chose."""
    # Later digits differ between machines, and R's recorded answers are looked up by this text.
    values = (spelled(float(f"{one:.6g}")) for one in outcome.trial.namespace["fit"].sp)
    return f"with_standardized_gam(c({', '.join(values)}))"


def _is_rs_fit_at_its_sp(outcome):
    return matches(outcome, outcome.trial.under(_at_rlikes_sp(outcome))[outcome.call])


def _score_gap(outcome):
    """R's criterion at rlike's smoothing parameters, less that at its own, as a share."""
    ours, theirs = (outcome.trial.numbers(SCORE, code) for code in (_at_rlikes_sp(outcome), STANDARDIZED))
    return np.nan if ours is None or theirs is None else float(((ours - theirs) / abs(theirs)).sum())


KINDS = [
    Remedy("R's error: gam drops columns beside one of a very different size", "gam", CALLS, r=STANDARDIZED),
    Proof(
        "listed: gam's search ends at a score as low as R's, or lower",
        "gam",
        CALLS,
        lambda outcome: _score_gap(outcome) < 1e-9 and _is_rs_fit_at_its_sp(outcome),
    ),
    Gap(
        "R's gam fails on a name in backticks",
        "gam",
        f"gam {CALLS}",
        r_refuses("unexpected symbol|could not find function"),
    ),
    Gap(
        "gam's search ends at a higher local minimum than R's",
        "gam",
        CALLS,
        lambda outcome: not outcome.error and _score_gap(outcome) > 0 and _is_rs_fit_at_its_sp(outcome),
    ),
    Gap(
        "listed: a thin plate takes other knots than R's from over 2,000 values",
        "gam",
        CALLS,
        lambda outcome: not outcome.error and outcome.trial.holds(SAMPLED_KNOTS),
    ),
    Gap(
        "R's gam counts rows of weight zero",
        "gam",
        CALLS,
        lambda outcome: not outcome.error and outcome.trial.holds("any(fit$prior.weights == 0)"),
    ),
]
