"""Stepwise search by AIC, with the trace of R's step and of MASS's stepAIC."""

import inspect
import math
import numbers
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias, TypeVar, cast

from rlike.arguments import match_option, public, refuse_argument, whole_number
from rlike.errors import ArgumentError, InputError, listing, warn
from rlike.fits.fit import Selection
from rlike.fits.forwarding import method_of
from rlike.formulas.marginality import addable, droppable
from rlike.formulas.terms import Formula, Terms
from rlike.inference.estimated import Estimated
from rlike.inference.single_terms import scope_terms
from rlike.models.linear.fit import LinearFit
from rlike.stepwise.candidates import (
    Criterion,
    Model,
    PooledModel,
    RefittedModel,
)
from rlike.stepwise.search import Search, path_table
from rlike.stepwise.tuning import Reselection

Fit = TypeVar("Fit", bound=Estimated)
Bound: TypeAlias = "str | Formula | Terms | Estimated"
Scope: TypeAlias = "Bound | Mapping[str, Bound] | None"

# Below this share of the start's deviance, what is left is rounding error.
_PERFECT = 1e-20


@public
def step(
    object: Fit,
    scope: Scope = None,
    scale: float = 0,
    direction: str | None = None,
    trace: float = 1,
    keep: Callable[[Fit, float], Any] | Any = None,
    steps: int = 1000,
    k: float = 2,
    test: str = "none",
    **options: Any,
) -> Fit | Any:
    """Adds and drops whole terms, one at a time, while that lowers the AIC.

    A fit by `lmer` has lmerTest's search instead, which drops random and then fixed terms by their tests.

    Parameters
    ----------
    object
        The fit to start from.
    scope
        The largest model, or {"lower": ..., "upper": ...}, as fits or as formulas in which a dot is the
        starting model.
    scale
        For lm, a known error variance, which makes the criterion Mallows' Cp.
    direction
        "both", "backward" or "forward". The default is "both", or "backward" without a scope.
    trace
        Whether to print each step. 0 prints nothing.
    keep
        A function `keep(fit, aic)`, which is called for each model on the way.
    steps
        The most steps to take.
    k
        The penalty for each coefficient: 2 for AIC, log(n) for BIC.
    test
        A test to add to the printed tables, as in `drop1`.
    **options
        For `lmer`: `ddf`; the levels `alpha_random` (0.1) and `alpha_fixed` (0.05); and `reduce_random` and
        `reduce_fixed`, which can be False. There `keep` names fixed terms that must stay.

    Returns
    -------
    The last fit. Its `anova` lists the steps, and its `keep` holds what `keep` returned. For `lmer`, a
    report of the tests, whose fit is `get_model(report)`.

    >>> from rlike import data, lm
    >>> step(lm("mpg ~ .", data=data("mtcars")), trace=0).terms.formula
    mpg ~ wt + qsec + am
    """
    if hasattr(type(object), "_step"):
        if (scope, scale, steps, k, test) != (None, 0, 1000, 2, "none") or direction not in (
            None,
            "backward",
        ):
            raise ArgumentError(
                "On this fit step() goes backward by tests, so it takes no options of a search by AIC."
            )
        return cast(Any, object)._step(keep=keep, **options)
    for name in options:
        refuse_argument("step", name, list(inspect.signature(step).parameters)[:-1])
    return _searched(object, scope, Criterion(scale, k, test), direction, trace, keep, steps, as_mass=False)


@public
def stepAIC(
    object: Fit,
    scope: Scope = None,
    scale: float = 0,
    direction: str | None = None,
    trace: float = 1,
    keep: Callable[[Fit, float], Any] | None = None,
    steps: int = 1000,
    use_start: bool = False,
    k: float = 2,
    test: str = "none",
) -> Fit:
    """Runs the search of `step`, and prints it as MASS does.

    Parameters
    ----------
    object, scope, scale, direction, trace, keep, steps, k, test
        As in `step`.
    use_start
        This only speeds up MASS, and changes nothing here.

    Returns
    -------
    The last fit, as from `step`.

    >>> from rlike import data, lm
    >>> stepAIC(lm("mpg ~ 1", data=data("mtcars")), "~ wt + hp + drat", trace=False).anova.Step.tolist()
    ['', '+ wt', '+ hp']
    """
    return _searched(object, scope, Criterion(scale, k, test), direction, trace, keep, steps, as_mass=True)


def _searched(
    fit: Fit,
    scope: Scope,
    rule: Criterion,
    direction: str | None,
    trace: float,
    keep: Callable[[Fit, float], Any] | None,
    steps: int,
    as_mass: bool,
) -> Fit:
    start, steps = _starting_model(fit, rule), whole_number(steps, "steps", minimum=0)
    if keep is not None and not callable(keep):
        raise ArgumentError("'keep' must be a function of a model and its AIC.")
    default = "backward" if scope is None else "both"
    direction = match_option(
        default if direction is None else direction, "direction", ["both", "backward", "forward"]
    )
    lower, upper = _bounds(fit.terms, scope)
    search = Search(
        lower, None if direction == "backward" else upper, direction != "forward", bool(trace), as_mass
    )
    changes, history, kept, model = [], [], [], start
    for change, model in search.path(start, steps):
        changes.append(change)
        history.append(model.statistics)
        if keep:
            kept.append(keep(cast(Fit, model.fit), model.statistics.aic))
    if history[-1].deviance <= _PERFECT * history[0].deviance:
        warn("The search ended at an essentially perfect fit, so its choice of terms is unreliable.")
    path = path_table(changes, history, "Cp" if rule.scale and isinstance(fit, LinearFit) else "AIC", as_mass)
    if as_mass:
        path.heading = (
            "Stepwise Model Path \nAnalysis of Deviance Table",
            f"\nInitial Model:\n{fit.terms.formula}\n\nFinal Model:\n{model.terms.formula}\n\n",
        )
    last = cast(Fit, model.fit)
    again = Reselection(fit, partial(_chosen_formula, replace(search, trace=False), rule, steps))
    selection = Selection({"anova": path, "keep": kept if keep else None}, again)
    call = last.call.changed(formula=last.formula().node())
    return replace(last, call=call, _selection=selection)


def _chosen_formula(search: Search, rule: Criterion, steps: int, fit: Estimated) -> Formula:
    *_, (_, model) = search.path(_starting_model(fit, rule), steps)
    return model.formula


def _starting_model(fit: object, rule: Criterion) -> Model:
    method_of(fit, "extractAIC", "step")
    assert isinstance(fit, Estimated)
    for name, value in ("k", rule.k), ("scale", rule.scale):
        if not isinstance(value, numbers.Real) or not 0 <= float(value) < math.inf:
            raise InputError(f"'{name}' must be a number of at least 0, not {value!r}.")
    model: Model = PooledModel.of(fit, rule) if isinstance(fit, LinearFit) else RefittedModel(fit, rule)
    if math.isnan(aic := model.statistics.aic):
        raise InputError("AIC is not defined for this model, so the search cannot proceed.")
    if aic == math.inf:
        raise InputError(
            "AIC is infinite for this model, as it is for a Poisson fit to counts that are not whole, so the "
            "search cannot proceed."
        )
    if aic == -math.inf:
        raise InputError(
            "AIC is -infinity for this model, which fits its rows exactly, so the search cannot proceed. "
            "Start from a smaller model, and search forward."
        )
    return model


def _bounds(terms: Terms, scope: Scope) -> tuple[Terms | None, Terms | None]:
    if scope is None:
        return None, terms
    given = dict(scope) if isinstance(scope, Mapping) else {"upper": scope}
    if unknown := [name for name in given if name not in ("lower", "upper")]:
        raise ArgumentError(f"'scope' may have only 'lower' and 'upper', not {listing(unknown)}.")
    bounds = {name: scope_terms(terms, bound) for name, bound in given.items() if bound is not None}
    if any(bound is None for bound in bounds.values()):
        raise ArgumentError(
            """'scope' must be a formula such as "~ . + x", a fit, or a dict of 'lower' and 'upper'."""
        )
    lower, upper = bounds.get("lower"), bounds.get("upper")
    # Both refuse a model that lies outside its scope.
    droppable(terms, lower)
    if upper is not None:
        addable(terms, upper)
    return lower, upper
