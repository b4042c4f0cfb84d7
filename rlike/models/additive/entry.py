"""gam and bam: generalized additive models."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from rlike.arguments import match_option, number, numbers_in, one_number, public
from rlike.arrays import Floats
from rlike.calls.recording import Call
from rlike.design.frame import formula_data
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument, Specification, specify
from rlike.errors import ArgumentError, InputError, suggestion
from rlike.fits.refitting import record_fit
from rlike.formulas.specials import take_specials
from rlike.models.additive.estimate import Settings, estimate
from rlike.models.additive.families import NegativeBinomial, additive_family
from rlike.models.additive.fit import AdditiveFit
from rlike.models.additive.terms import SPECIALS, SmoothTerm, is_backfitting
from rlike.models.backfitting.entry import backfitted
from rlike.models.generalized.estimate import checked_response
from rlike.models.generalized.families import FamilyLike, gaussian

_METHODS = ("GCV.Cp", "REML", "ML")


@public
def gam(
    formula: FormulaLike,
    family: "FamilyLike | NegativeBinomial" = gaussian,
    data: object = None,
    weights: RowArgument = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    offset: RowArgument = None,
    method: str = "GCV.Cp",
    *,
    scale: float = 0,
    select: bool = False,
    knots: Mapping[str, ArrayLike] | None = None,
    sp: ArrayLike | None = None,
    gamma: float = 1,
    optimizer: object = None,
    control: object = None,
    contrasts: Mapping[str, object] | None = None,
    env: Environment | None = None,
) -> AdditiveFit:
    """Fits a generalized additive model, as mgcv does, and chooses how smooth each term should be.

    A formula may hold `s(x)`, `s(x, z)`, `te(x, z)` and `ti(x, z)`, with the options `k`, `bs`, `by`, `m`,
    `fx`, `sp` and `id`. `bs` is "tp", "ts", "cr", "cs", "cc", "ps" or "re".

    A formula with `s(x, 4)`, `s(x, df = 4)` or `lo(x)` is the gam package's, and is fitted by backfitting.

    Parameters
    ----------
    formula, data, weights, subset, na_action, offset, contrasts, env
        As in `lm`.
    family
        As in `glm`, or `nb` or `negbin(theta)` for the negative binomial.
    method
        "GCV.Cp" for GCV, or for UBRE where the scale is known; "REML"; or "ML".
    scale
        A known scale if positive. If negative it is estimated, even for counts. With 0 the family decides.
    select
        Whether to penalize each smooth's straight part too, so that a term can drop out.
    knots
        A dict of the knots for some variables. A cyclic smooth also takes the two ends of its period.
    sp
        A smoothing parameter for each penalty. A negative one is estimated.
    gamma
        Above 1, each degree of freedom costs more, and the fit is smoother.
    optimizer, control
        Not needed: the search converges, or says that it did not.

    Returns
    -------
    A fit with mgcv's parts, such as `edf`, `sp` and `gcv_ubre`.

    >>> from rlike import data, summary
    >>> fit = gam("accel ~ s(times, k = 20)", data=data("mcycle"), method="REML")
    >>> summary(fit).edf.round(1).tolist()
    [12.2]
    """
    call = record_fit(gam, locals())
    specification = specify(formula, data, subset, weights, offset, na_action, contrasts, env)
    method = match_option(method, "method", _METHODS)
    return _fitted(call, specification, family, method, scale, select, knots, sp, gamma)


@public
def bam(
    formula: FormulaLike,
    family: "FamilyLike | NegativeBinomial" = gaussian,
    data: object = None,
    weights: RowArgument = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    offset: RowArgument = None,
    method: str = "fREML",
    *,
    select: bool = False,
    scale: float = 0,
    gamma: float = 1,
    knots: Mapping[str, ArrayLike] | None = None,
    sp: ArrayLike | None = None,
    discrete: bool = False,
    nthreads: int = 1,
    chunk_size: int = 10_000,
    control: object = None,
    contrasts: Mapping[str, object] | None = None,
    env: Environment | None = None,
) -> AdditiveFit:
    """Fits the same model as `gam`, by REML unless told otherwise. Both are exact for any number of rows.

    Parameters
    ----------
    formula, family, data, weights, subset, na_action, offset, select, scale, gamma, knots, sp, contrasts, env
        As in `gam`.
    method
        "fREML", which is REML, or a method of `gam`.
    discrete, nthreads, chunk_size, control
        Not needed: nothing is rounded, and the rows are shared among threads in any case.

    Returns
    -------
    A fit like that of `gam`.

    >>> from rlike import data, summary
    >>> summary(bam('wage ~ s(age, bs = "cr") + education', data=data("Wage"))).edf.round(2).tolist()
    [4.98]
    """
    call = record_fit(bam, locals())
    specification = specify(formula, data, subset, weights, offset, na_action, contrasts, env)
    method = match_option(method, "method", ("fREML", *_METHODS))
    fit = _fitted(call, specification, family, method.removeprefix("f"), scale, select, knots, sp, gamma)
    return replace(fit, method=method) if method == "fREML" else fit


def _fitted(
    call: Call,
    specification: Specification,
    given_family: object,
    method: str,
    scale: float,
    select: bool,
    knots: Mapping[str, ArrayLike] | None,
    sp: ArrayLike | None,
    gamma: float,
) -> AdditiveFit:
    family, estimates_theta, needs_likelihood = additive_family(given_family)
    model, calls = take_specials(specification.formula, SPECIALS)
    if any(map(is_backfitting, calls)):
        if estimates_theta:
            raise InputError("Backfitting cannot estimate theta. Give it, or write the smooths as mgcv does.")
        # The gam package's fit shares the name of its fitter, and no class, with mgcv's.
        return cast(AdditiveFit, backfitted(call, specification, family, model, calls))
    terms = tuple(map(SmoothTerm.of, calls))
    method = "REML" if needs_likelihood and method == "GCV.Cp" else method
    # The likelihood of counts has no scale.
    is_fixed = family.has_known_dispersion and (not one_number(scale, "scale") or method != "GCV.Cp")
    known_scale = 1.0 if is_fixed else scale if one_number(scale, "scale") > 0 else None
    given_sp = None if sp is None else _finite(sp, "sp")
    gamma = number(one_number(gamma, "gamma"), "gamma", 1e-3)
    settings = Settings(
        terms, family, estimates_theta, method, known_scale, gamma, select, _knots(knots, terms), given_sp
    )
    rows = formula_data(specification, model, [one for term in terms for one in term.extras])
    if not family.is_least_squares:
        checked_response(rows, family)
    found = estimate(rows, settings)
    return AdditiveFit(call, rows, found, found.criterion.method)


def _finite(values: object, argument: str) -> Floats:
    numbers = numbers_in(values, argument)
    if not np.isfinite(numbers).all():
        raise InputError(f"'{argument}' must be finite numbers.")
    return numbers


def _knots(knots: Any, terms: tuple[SmoothTerm, ...]) -> dict[str, Floats]:
    if knots is None:
        return {}
    if not hasattr(knots, "items"):
        raise ArgumentError("""'knots' must be a dict, such as {"month": [0.5, 12.5]}.""")
    names = [name for term in terms for name in term.names]
    for name, _ in knots.items():
        if name not in names:
            raise InputError(f"'knots' names {name!r}, which is in no smooth.{suggestion(str(name), names)}")
    return {name: _finite(values, "knots") for name, values in knots.items()}
