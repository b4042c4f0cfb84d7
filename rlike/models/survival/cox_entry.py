"""coxph and clogit."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from rlike.arguments import flag, match_option, public
from rlike.calls.recording import Call
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument, Specification, specify
from rlike.errors import ArgumentError, InputError, warn
from rlike.fits.refitting import record_fit
from rlike.formulas.nodes import Apply, Number, Sum
from rlike.formulas.terms import Formula
from rlike.models.survival.cox_fit import CoxFit, CoxSolution
from rlike.models.survival.partial_likelihood import PartialLikelihood, warm_start
from rlike.models.survival.response import (
    CODE,
    ID,
    codes_of,
    has_fractions,
    require_events,
    split_formula,
    survival_rows,
    times_of,
)
from rlike.numerics.newton import infinite_estimates


@public
def coxph(
    formula: FormulaLike,
    data: object = None,
    weights: RowArgument = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    *,
    ties: str | None = None,
    robust: bool | None = None,
    cluster: object = None,
    id: object = None,
    method: str | None = None,
    model: bool = False,
    x: bool = False,
    contrasts: Mapping[str, object] | None = None,
    env: Environment | None = None,
) -> CoxFit:
    """Fits Cox's proportional hazards model. A warning names any coefficient that is infinite.

    Parameters
    ----------
    formula
        With a response `Surv(time, status)` or `Surv(start, stop, status)`. A term `strata(g)` gives each
        group a baseline hazard of its own.
    data, weights, subset, na_action, contrasts, env
        As in `lm`. Whole weights count repeated rows, and any others bring robust standard errors.
    ties, method
        Two names for the treatment of tied times: "efron", the default, "breslow" or "exact".
    robust
        Whether the covariance is a sandwich. By default it is with clusters or fractional weights.
    cluster
        The groups of dependent rows, as a column's name or an array. A term `cluster(g)` does the same.
    id
        Each row's subject. These are the clusters if a subject has several events, or with `robust`.
    model, x
        Accepted for R's sake. The fit always keeps its rows.

    Returns
    -------
    The fit, whose `coefficients` are log hazard ratios.

    >>> from rlike import coxph, data
    >>> coxph("Surv(time, status) ~ age + sex", data("lung")).coefficients.round(4).to_dict()
    {'age': 0.017, 'sex': -0.5132}
    """
    call = record_fit(coxph, locals(), code=CODE)
    if ties and method:
        raise ArgumentError("'ties' and 'method' are two names for one argument. Give one.")
    kind = match_option(ties or method or "efron", "ties", ("efron", "breslow", "exact"))
    groups = {"cluster": cluster, "id": id}
    specification = specify(formula, data, subset, weights, None, na_action, contrasts, env, groups=groups)
    return _fitted(call, specification, specification.formula, kind, robust)


@public
def clogit(
    formula: FormulaLike,
    data: object = None,
    weights: RowArgument = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    method: str = "exact",
    *,
    robust: bool | None = None,
    cluster: object = None,
    contrasts: Mapping[str, object] | None = None,
    env: Environment | None = None,
) -> CoxFit:
    """Conditional logistic regression, for matched cases and controls.

    Parameters
    ----------
    formula
        With a response that is 1 or True for a case, and a term `strata(set)` for the matched sets.
    data, weights, subset, na_action, robust, cluster, contrasts, env
        As in `coxph`.
    method
        "exact" is the conditional likelihood. "efron", and "breslow" or "approximate", come near it where
        a set has several cases, and equal it otherwise.

    Returns
    -------
    A Cox model in which all have the same time, so its `coefficients` are log odds ratios.

    >>> from rlike import clogit, data
    >>> clogit("case ~ spontaneous + strata(stratum)", data("infert")).coefficients.round(3).tolist()
    [1.177]
    """
    call = record_fit(clogit, locals(), code=CODE, as_typed=True)
    kind = match_option(method, "method", ("exact", "approximate", "efron", "breslow"))
    specification = specify(
        formula, data, subset, weights, None, na_action, contrasts, env, groups={"cluster": cluster}
    )
    case, right = specification.formula.response, specification.formula.right
    if case is None:
        raise InputError("The formula has no response. Write one before the '~'.")
    model = Formula(Apply("Surv", (Number(1.0), case)), right)
    return _fitted(call, specification, model, kind.replace("approximate", "breslow"), robust)


def _fitted(
    call: Call, specification: Specification, formula: Formula, ties: str, robust: bool | None
) -> CoxFit:
    model, *groups = split_formula(formula)
    # The baseline hazard is an intercept, so factors get contrasts even after `- 1`.
    model = replace(model, right=Sum(Apply("(", (model.right,)), (("+", Number(1.0)),)))
    data, strata, cluster = survival_rows(specification, model, groups[0], groups[1])
    y, codes = times_of(data, f"{call.function}()"), codes_of(strata, data.predictors)
    require_events(data)
    whole = PartialLikelihood.of(data, y, codes, ties)
    if whole.is_exact and (y.shape[1] == 3 or (whole.sets.weights != 1).any()):
        raise InputError('The exact likelihood with ties takes no weights or start-stop times. Use "efron".')
    if robust is None:
        subjects = codes_of(cluster, data.predictors) if cluster == ID else None
        is_clustered = cluster is not None if subjects is None else np.bincount(subjects, y[:, -1]).max() > 1
        robust = bool(is_clustered or has_fractions(data.weights))
    if flag(robust, "robust") and y.shape[1] == 3 and cluster is None:
        raise InputError(
            "A robust variance for start-stop data needs the subjects. Pass id= or cluster=, or robust=False."
        )
    start = warm_start(data, y, codes, ties, whole.units)
    kept, null_space = whole.estimable() if start is None else (whole.columns, np.empty((0, 0)))
    likelihood = whole.only(kept)
    found = likelihood.maximum(start)
    if found.runaway.size:
        warn(infinite_estimates([data.names[at] for at in kept[found.infinite()]]))
    elif not found.converged:
        warn(f"The fit did not converge in {found.iterations} iterations. An estimate may be infinite.")
    solution = CoxSolution(found, kept, likelihood.units, null_space if null_space.size else None)
    fit = CoxFit(call, data, solution, ties, strata, cluster, robust)
    if robust:
        vars(fit)["_likelihood_terms"] = likelihood
        fit._estimates()
    return fit
