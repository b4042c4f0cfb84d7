"""Known disagreements on rq."""

import numpy as np

from tests.differential.comparing import matches, spelled, with_values
from tests.differential.frames import vector
from tests.differential.kinds.kind import Gap, Proof, Remedy, r_refuses
from tests.differential.kinds.linear import ZERO_WEIGHTS


def _has_the_least_loss(outcome):
    """The coefficients have R's names, and R finds their loss no larger than that of its own."""
    found = np.asarray(outcome.value, dtype=float)
    if outcome.r_refuses or not np.isfinite(found).all():
        return False
    is_least = f"check_loss(fit, {vector(map(spelled, found))}) / check_loss(fit, coef(fit)) < 1 + 1e-10"
    return matches(outcome, with_values(outcome.step, found)) and outcome.trial.holds(is_least)


def _has_tied_neighbour(outcome):
    hall_sheather = "FALSE" if "hs = FALSE" in outcome.call else "TRUE"
    return not outcome.error and outcome.trial.holds(f"has_tied_neighbour(fit, {hall_sheather})")


KINDS = [
    Remedy("R's error: rq's loss is unweighted, or is not the least", "rq", "rho", r="with_least_loss()"),
    Proof("listed: another solution of rq has a loss as low", "rq", "coef", _has_the_least_loss),
    Remedy("R's error: rq's standard errors depend on the units", "rq", "summary", r="with_rescaled_rq()"),
    Remedy(
        "R's error: rq's standard errors count rows of weight zero",
        "rq",
        "summary",
        when=ZERO_WEIGHTS,
        r="without_zero_weights()",
    ),
    Gap("a fit behind rq's standard errors is not unique", "rq", "summary", _has_tied_neighbour),
    Gap("R's rq refuses an aliased column", "rq", "rq rho coef summary", r_refuses("Singular design")),
]
