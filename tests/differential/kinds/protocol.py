"""Known disagreements on the sandwich covariances, glm.nb and rlm."""

from tests.differential.kinds.kind import Gap, Remedy, r_refuses
from tests.differential.kinds.linear import ZERO_WEIGHTS

KINDS = [
    Remedy(
        "R's error: rows of weight zero count in a sandwich or an rlm",
        "sandwiches rlm",
        "vcovCL NeweyWest sandwich coef vcov s",
        when=ZERO_WEIGHTS,
        r="without_zero_weights()",
    ),
    Remedy(
        "R's error: a sandwich loses digits, or underflows",
        "sandwiches",
        "vcovCL",
        r="with_orthogonal_columns()",
    ),
    Remedy("listed: rlm runs to the solution", "rlm", "coef vcov s", r="with_converged_rlm()"),
    Remedy(
        "R's error: glm.nb stops short of the maximum",
        "glm_nb",
        "theta SE.theta coef deviance",
        r="with_converged_theta()",
    ),
    Gap("R's rlm fails on a name in backticks", "rlm", "rlm coef vcov s", r_refuses("undefined columns")),
    Gap("R's rlm refuses an aliased column", "rlm", "rlm coef vcov s", r_refuses("singular")),
]
