"""rlm: MASS's robust linear regression."""

import math
from collections.abc import Callable, Mapping

from numpy.typing import ArrayLike

from rlike.arguments import as_numbers, match_option, number, public, whole_number
from rlike.design.frame import formula_data
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument, specify
from rlike.errors import InputError, warn
from rlike.fits.refitting import record_fit
from rlike.models.robust.fit import RobustFit
from rlike.models.robust.psi import Psi, psi_bisquare, psi_huber
from rlike.models.robust.solver import Estimator, Problem
from rlike.models.robust.starts import S_CONSTANT, m_estimate
from rlike.numerics.least_squares import DEFAULT_TOLERANCE
from rlike.regression.least_squares import checked_fit, fit_least_squares


@public
def rlm(
    formula: FormulaLike,
    data: object = None,
    weights: RowArgument = None,
    *,
    init: str | ArrayLike = "ls",
    psi: str | Callable[..., ArrayLike] | None = None,
    scale_est: str = "MAD",
    k2: float = 1.345,
    maxit: int = 1000,
    acc: float | None = None,
    k: float | None = None,
    a: float | None = None,
    b: float | None = None,
    c: float | None = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    method: str = "M",
    wt_method: str = "inv.var",
    contrasts: Mapping[str, object] | None = None,
    env: Environment | None = None,
) -> RobustFit:
    """Fits a linear model by M estimation, which gives less weight to rows with large residuals.

    Parameters
    ----------
    formula, data, weights, subset, na_action, contrasts, env
        As in `lm`.
    init
        The start: "ls" for least squares, "lts" for least trimmed squares, or the coefficients.
    psi
        `psi_huber`, the default, `psi_hampel` or `psi_bisquare`; its name; or a function like them.
    scale_est
        "MAD" for the median absolute residual, or Huber's "proposal 2", also called "Huber".
    k2
        The tuning constant of proposal 2.
    maxit
        The most iterations.
    acc
        Stops when the residuals change by less than this share. It is not needed: by default the iterations
        run to the solution. R's default of 1e-4 gives R's last digits.
    k, a, b, c
        The tuning constants of `psi`.
    method
        "M", or "MM" to resist outliers among the predictors too: the bisquare, from an S estimate.
    wt_method
        Whether `weights` are inverse variances, "inv.var", or numbers of cases, "case".

    Returns
    -------
    The fit, with the robustness weights `w` and the scale `s`.

    >>> from rlike import data, rlm
    >>> rlm("stack.loss ~ .", data=data("stackloss")).coefficients.round(2).tolist()
    [-41.03, 0.83, 0.93, -0.13]
    """
    call = record_fit(rlm, locals())
    is_mm = match_option(method, "method", ("M", "MM")) == "MM"
    is_mad = match_option(scale_est, "scale_est", ("MAD", "Huber", "proposal 2")) == "MAD"
    counts_cases = match_option(wt_method, "wt_method", ("inv.var", "case")) == "case"
    start = match_option(init, "init", ("ls", "lts")) if isinstance(init, str) else as_numbers(init, "init")
    function = Psi.of(psi or (psi_bisquare if is_mm else psi_huber), {"k": k, "a": a, "b": b, "c": c})
    if is_mm and (function.function is not psi_bisquare or not is_mad or not isinstance(start, str)):
        raise InputError("""method="MM" chooses its own 'psi', 'scale_est' and 'init'. Leave them out.""")
    if is_mm and c is not None and c <= S_CONSTANT:
        raise InputError(f"""With method="MM", 'c' must be above {S_CONSTANT}, not {c}.""")
    estimator = Estimator(
        function,
        None if is_mad else number(k2, "k2", math.ulp(1.0), 1e3),
        counts_cases,
        whole_number(maxit, "maxit"),
        None if acc is None else number(acc, "acc"),
        start,
        is_mm,
    )
    rows = formula_data(specify(formula, data, subset, weights, None, na_action, contrasts, env))
    if not len(rows.y) or not rows.predictors.layout.coefficient_names:
        raise InputError("rlm() needs a model with at least one coefficient.")
    problem = Problem(estimator, rows, fit_least_squares(rows, DEFAULT_TOLERANCE))
    if problem.count <= problem.least_squares.rank:
        raise InputError("rlm() needs more rows than coefficients, to estimate the scale of the errors.")
    found = m_estimate(problem)
    if not found.converged:
        warn(f"The fit did not converge in {len(found.changes)} iterations. Raise 'maxit'.")
    elif not found.scale:
        warn("Half of the rows or more are fitted exactly, so the scale and the standard errors are zero.")
    return checked_fit(RobustFit(call, rows, estimator, problem.least_squares, found), problem.least_squares)
