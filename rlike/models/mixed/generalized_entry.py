"""glmer and glmer_nb: generalized linear mixed models."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rlike.arguments import public, whole_number
from rlike.calls.recording import Call
from rlike.design.scope import Environment
from rlike.design.sources import needs_all_rows
from rlike.design.specification import FormulaLike, RowArgument, Specification, specify
from rlike.errors import ArgumentError, InputError, warn
from rlike.fits.refitting import defaults_of, record_fit
from rlike.models.generalized.families import (
    Family,
    FamilyLike,
    as_family,
    gaussian,
    negative_binomial_family,
)
from rlike.models.mixed.base import MixedFit
from rlike.models.mixed.control import Control, control_of, lmerControl
from rlike.models.mixed.entry import fit_linear_mixed, lmer
from rlike.models.mixed.generalized import GeneralizedMixedFit
from rlike.models.mixed.structure import mixed_data

_MOST_NODES = 100


@public
def glmer(
    formula: FormulaLike,
    data: object = None,
    family: FamilyLike = gaussian,
    control: Control | Mapping[str, object] | None = None,
    start: object = None,
    verbose: int = 0,
    nAGQ: int = 1,
    subset: RowArgument = None,
    weights: RowArgument = None,
    na_action: object = "na.omit",
    offset: RowArgument = None,
    contrasts: Mapping[str, object] | None = None,
    *,
    mustart: object = None,
    etastart: object = None,
    env: Environment | None = None,
) -> MixedFit:
    """Fits a generalized linear mixed model by maximum likelihood, as R's lme4 does.

    Parameters
    ----------
    formula
        As in `lmer`, with a response as in `glm`.
    data, subset, weights, na_action, offset, contrasts, env
        As in `lm`.
    family
        As in `glm`, but not a quasi family. The gaussian with the identity link gives the fit of `lmer`.
    control
        The result of `glmerControl`.
    start, verbose, mustart, etastart
        Not needed: they steer R's optimizer.
    nAGQ
        1 for the Laplace approximation. More, up to 100, for adaptive quadrature with that many points,
        which needs one random term of one column. 0 finds the fixed effects along with the random ones,
        which is rougher.

    Returns
    -------
    The fit.

    >>> from rlike import binomial, data
    >>> fit = glmer("cbind(incidence, size - incidence) ~ period + (1 | herd)", data("cbpp"), binomial)
    >>> fit.fixef().round(3).tolist()
    [-1.399, -0.992, -1.129, -1.58]
    """
    call = record_fit(glmer, locals())
    if isinstance(data, str) or getattr(data, "__module__", None) == Family.__module__:
        raise ArgumentError("The second argument of glmer() is the data. Pass the family as family=.")
    family = as_family(family)
    if family.is_quasi:
        raise InputError(
            f"The {family.family} family has no likelihood, which glmer() needs. For overdispersion, use "
            "glmer_nb(), or add a random intercept with a level for each row."
        )
    specification = specify(formula, data, subset, weights, offset, na_action, contrasts, env)
    if family.is_least_squares:
        # As in R, the call becomes one of lmer(), so that `update` takes REML.
        call = call.changed(None, ("family", "nAGQ", "mustart", "etastart"))
        options = {} if control is None else {"control": control}
        call = replace(
            call, function="lmer", fitter=lmer, parameters=tuple(defaults_of(lmer)), options=options
        )
        return fit_linear_mixed(call, *mixed_data(specification, "lmer"), True, control_of(control))
    return _fit(call, specification, family, nAGQ, _control_of(control))


@public
def glmer_nb(
    formula: FormulaLike,
    data: object = None,
    *,
    control: Control | Mapping[str, object] | None = None,
    start: object = None,
    verbose: int = 0,
    nAGQ: int = 1,
    subset: RowArgument = None,
    weights: RowArgument = None,
    na_action: object = "na.omit",
    offset: RowArgument = None,
    contrasts: Mapping[str, object] | None = None,
    interval: object = None,
    tol: float | None = None,
    nb_control: object = None,
    initCtrl: object = None,
    env: Environment | None = None,
) -> GeneralizedMixedFit:
    """Fits a mixed model for counts whose variance is mu + mu^2 / theta, and estimates theta.

    Counts that vary no more than the Poisson model allows give an infinite theta, that model, and a warning.

    Parameters
    ----------
    formula, data, control, nAGQ, subset, weights, na_action, offset, contrasts, env
        As in `glmer`.
    start, verbose, interval, tol, nb_control, initCtrl
        Not needed: they steer R's optimizer.

    Returns
    -------
    The fit. `getME(fit, "glmer.nb.theta")` gives theta.

    >>> from rlike import data
    >>> round(glmer_nb("y ~ lbase * trt + (1 | subject)", data("epil")).getME("glmer.nb.theta"), 2)
    7.2
    """
    call = record_fit(glmer_nb, locals(), dots=("data",))
    specification = specify(formula, data, subset, weights, offset, na_action, contrasts, env)
    fit = _fit(call, specification, negative_binomial_family(1.0), nAGQ, _control_of(control))
    if fit.family.theta == math.inf:
        warn(
            f"Within its groups '{fit.model_data.response_name}' varies no more than Poisson counts do, so "
            "theta is infinite and this is the Poisson fit. Use glmer() with family=poisson."
        )
    return fit


@public
def glmerControl(optimizer: object = ("bobyqa", "Nelder_Mead"), **others: Any) -> Control:
    """Settings for `glmer`, so that R's scripts run as they are. rlike needs none to reach the optimum.

    Parameters
    ----------
    optimizer, **others
        As in `lmerControl`. With `calc_derivs=False` the standard errors take the variances as known, as
        R's then do.

    Returns
    -------
    The value for `control=`.

    >>> glmerControl(optimizer="bobyqa", optCtrl={"maxfun": 100000}).optimizer
    'bobyqa'
    """
    if not (names := np.ravel(np.asarray(optimizer))).size:
        raise InputError("'optimizer' must name one or two optimizers, such as \"bobyqa\".")
    return lmerControl(names[-1], **others)


def _control_of(given: object) -> Control:
    if given is None or isinstance(given, Mapping):
        return glmerControl(**{str(name).replace(".", "_"): value for name, value in (given or {}).items()})
    return control_of(given)


def _fit(
    call: Call, specification: Specification, family: Family, nAGQ: int, control: Control
) -> GeneralizedMixedFit:
    from rlike.models.mixed.laplace_search import generalized_solution

    nodes = whole_number(nAGQ, "nAGQ", 0)
    if nodes > _MOST_NODES:
        raise InputError(f"'nAGQ' can be at most {_MOST_NODES}, not {nodes}.")
    data, bars = mixed_data(specification, "glmer")
    if data.is_partitioned:
        needs_all_rows(f"{call.function.replace('.', '_')}()")
    solution, family, coordinates = generalized_solution(data, bars, family, nodes, control)
    return GeneralizedMixedFit(call, data, solution, family, nodes, coordinates, control)
