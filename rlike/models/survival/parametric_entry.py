"""survreg: parametric models of survival times."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from rlike.arguments import flag, match_option, number, public
from rlike.arrays import Floats
from rlike.design.frame import FormulaData
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument, specify
from rlike.errors import ArgumentError, InputError, listing, warn
from rlike.expressions.survival_times import BEFORE, BETWEEN
from rlike.expressions.values import Numeric
from rlike.fits.refitting import record_fit
from rlike.models.survival.censored_likelihood import CensoredLikelihood
from rlike.models.survival.laws import LAWS, Law
from rlike.models.survival.parametric import ParametricFit, orthonormal_columns
from rlike.models.survival.response import (
    CODE,
    codes_of,
    require_events,
    split_formula,
    survival_rows,
    times_of,
)
from rlike.numerics.least_squares import solve
from rlike.numerics.newton import infinite_estimates


@public
def survreg(
    formula: FormulaLike,
    data: object = None,
    weights: RowArgument = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    dist: str = "weibull",
    *,
    scale: float = 0,
    parms: float | None = None,
    robust: bool | None = None,
    cluster: object = None,
    contrasts: Mapping[str, object] | None = None,
    env: Environment | None = None,
) -> ParametricFit:
    """Fits a parametric model to censored times. A positive coefficient means longer times.

    Parameters
    ----------
    formula
        With a `Surv` response that is right-, left- or interval-censored. A term `strata(g)` gives each
        group a scale of its own.
    data, weights, subset, na_action, contrasts, env
        As in `lm`.
    dist
        "weibull", "exponential", "rayleigh", "lognormal" or "loglogistic" for the log of the time, or
        "gaussian", "logistic", "extreme" or "t" for the time itself.
    scale
        A fixed scale. 0 estimates it.
    parms
        The degrees of freedom of "t", which are 4 by default.
    robust, cluster
        Whether the covariance is a sandwich, and its groups, as in `coxph`. By default it is with clusters.

    Returns
    -------
    The fit, with `coefficients` and `scale`.

    >>> from rlike import data, survreg
    >>> round(survreg("Surv(time, status) ~ age + sex", data("lung")).scale, 3)
    0.754
    """
    call = record_fit(survreg, locals(), code=CODE)
    dist = match_option(dist, "dist", tuple(LAWS))
    law = LAWS[dist]
    if (parms is not None and dist != "t") or (law.scale and number(scale, "scale") not in (0, law.scale)):
        raise ArgumentError(
            f"The {law.title} distribution takes no '{'scale' if parms is None else 'parms'}'."
        )
    law = replace(
        law,
        scale=number(scale, "scale") or law.scale,
        df=number(law.df if parms is None else parms, "parms", 1),
    )
    specification = specify(
        formula, data, subset, weights, None, na_action, contrasts, env, groups={"cluster": cluster}
    )
    rows, strata, clusters = survival_rows(specification, *split_formula(specification.formula))
    if strata and law.scale:
        raise InputError("strata() gives each group its own scale, so the scale cannot be fixed.")
    lower, upper, status = _ends(rows, law)
    columns = solve(replace(rows, response=Numeric(lower)).triangle(), rows.intercept)
    offset, codes = 0 if rows.offset is None else rows.offset, codes_of(strata, rows.predictors)
    terms = CensoredLikelihood(
        law,
        orthonormal_columns(columns, rows.predictors),
        lower - offset,
        upper - offset,
        status,
        np.ones(rows.n) if rows.weights is None else rows.weights.copy(),
        np.zeros(rows.n, np.intp) if codes is None else codes,
    )
    is_robust = clusters is not None if robust is None else flag(robust, "robust")
    found = terms.maximum()
    fit = ParametricFit(call, rows, dist, terms, columns, found, strata, clusters, is_robust)
    names = np.array(fit._estimates().estimable_names)
    if found.runaway.size:
        warn(infinite_estimates(names[found.infinite(fit._map)].tolist()))
    elif not found.converged:
        warn(f"The fit did not converge in {found.iterations} iterations. There may be too few events.")
    return fit


def _ends(data: FormulaData, law: Law) -> tuple[Floats, Floats, Floats]:
    """Each row's lower and upper end on the linear scale, and its status."""
    y = times_of(data, "survreg()", intervals=True)
    require_events(data)
    lower, upper, status = y[:, 0], y[:, -2], y[:, -1]
    if not law.is_log:
        return lower, upper, status
    # An interval from zero says only that the event came before its end.
    is_open = (status == BETWEEN) & (lower == 0)
    lower, status = np.where(is_open, upper, lower), np.where(is_open, BEFORE, status)
    if (lower <= 0).any():
        raise InputError(
            f"The {law.title} distribution needs positive times, and '{data.response_name}' has others, in "
            f"the rows {listing(data.index[lower <= 0][:7].tolist())}."
        )
    return np.log(lower), np.log(upper), status
