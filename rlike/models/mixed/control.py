"""lme4's settings of a fit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rlike.arguments import Setting, flag, match_option, public, refuse_argument
from rlike.errors import ArgumentError

_ACTIONS = ("stop", "warning", "message", "ignore", "warningSmall", "stopSmall")
_NOT_NEEDED = (
    *("restart_edge", "boundary_tol", "calc_derivs", "use_last_params", "sparseX", "standardize_X"),
    *("autoscale", "check_nobs_vs_rankZ", "check_nlev_gtreq_5", "check_nlev_gtr_1", "check_rankX"),
    *("check_scaleX", "check_formula_LHS", "check_conv_nobsmax", "check_conv_nparmax", "check_conv_grad"),
    *("check_conv_singular", "check_conv_hess", "mod_type", "tolPwrss", "compDev", "nAGQ0initStep"),
    "check_response_not_const",
)


@dataclass(frozen=True)
class Control(Setting):
    """What `lmerControl` returns. The printout names `optimizer`, as R's does.

    `calc_derivs` is for glmer: whether the standard errors allow for the estimated covariances.
    """

    optimizer: str = "nloptwrap"
    check_nobs_vs_nlev: str = "stop"
    check_nobs_vs_nRE: str = "stop"
    calc_derivs: bool = True


@public
def lmerControl(
    optimizer: str = "nloptwrap",
    *,
    check_nobs_vs_nlev: str = "stop",
    check_nobs_vs_nRE: str = "stop",
    optCtrl: object = None,
    **others: Any,
) -> Control:
    """Settings for `lmer`, so that R's scripts run as they are. rlike needs none to reach the optimum.

    Parameters
    ----------
    optimizer, optCtrl, **others
        lme4's settings of its optimizers and of its checks on convergence. They change no result.
    check_nobs_vs_nlev, check_nobs_vs_nRE
        "stop", "warning" or "ignore": what to do if a term has as many groups, or random effects, as the
        data has rows.

    Returns
    -------
    The value for `control=`.

    >>> lmerControl(optimizer="bobyqa", calc_derivs=False).optimizer
    'bobyqa'
    """
    for name in others.keys() - set(_NOT_NEEDED):
        refuse_argument("lmerControl", name, (*_NOT_NEEDED, *Control.__annotations__, "optCtrl"))
    return Control(
        str(optimizer),
        match_option(check_nobs_vs_nlev, "check_nobs_vs_nlev", _ACTIONS),
        match_option(check_nobs_vs_nRE, "check_nobs_vs_nRE", _ACTIONS),
        others.get("calc_derivs") is None or flag(others["calc_derivs"], "calc_derivs"),
    )


def control_of(given: object) -> Control:
    if isinstance(given, Mapping):
        return lmerControl(**{str(name).replace(".", "_"): value for name, value in given.items()})
    if not isinstance(given, Control | None):
        raise ArgumentError(f"'control' must come from lmerControl(), not be a {type(given).__name__}.")
    return given or Control()
