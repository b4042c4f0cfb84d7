"""zeroinfl and hurdle: pscl's two-part models for counts."""

from collections.abc import Mapping
from typing import TypeVar

from rlike.arguments import match_option, public
from rlike.calls.recording import Call
from rlike.design.extras import Side
from rlike.design.frame import formula_data
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument, Specification, specify
from rlike.errors import FormulaError
from rlike.fits.refitting import record_fit
from rlike.formulas.specials import bar_parts
from rlike.formulas.terms import Formula
from rlike.models.zeros.fit import HurdleFit, TwoPartFit, ZeroInflatedFit
from rlike.models.zeros.likelihood import Law, TwoParts
from rlike.regression.maximized import most_steps, rows_to_fit

F = TypeVar("F", bound=TwoPartFit)

_COUNTS = ("poisson", "negbin", "geometric")
_LINKS = ("logit", "probit", "cloglog", "cauchit", "log")
_STEERING = ("method", "maxit", "EM", "separate", "reltol")


@public
def zeroinfl(
    formula: FormulaLike,
    data: object = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    weights: RowArgument = None,
    offset: RowArgument = None,
    dist: str = "poisson",
    link: str = "logit",
    control: Mapping[str, object] | None = None,
    model: bool = True,
    y: bool = True,
    x: bool = False,
    *,
    method: str | None = None,
    maxit: int | None = None,
    EM: bool = False,
    reltol: float | None = None,
    contrasts: Mapping[str, object] | None = None,
    env: Environment | None = None,
) -> ZeroInflatedFit:
    """Fits counts that are a mixture: a row is either sure to be zero, or is a count that may be zero too.

    Parameters
    ----------
    formula
        `y ~ x | z` has the terms of the counts before the bar, and those of the sure zeros after it.
        Without a bar both parts have the same terms.
    data, subset, na_action, contrasts, env
        As in `lm`.
    weights
        The number of cases that each row stands for.
    offset
        An offset for the counts. Either part of the formula can also hold an `offset()`.
    dist
        The law of the counts: "poisson", "negbin" or "geometric".
    link
        The link of the zero part: "logit", "probit", "cloglog", "cauchit" or "log".
    control, model, y, x, method, maxit, EM, reltol
        Not needed. The fit runs to the maximum, and keeps its rows.

    Returns
    -------
    The fit. A positive coefficient in its zero part means more zeros.

    >>> from rlike import coef, data, zeroinfl
    >>> coef(zeroinfl("art ~ fem | ment", data=data("bioChemists"))).round(2).to_dict()
    {'count_(Intercept)': 0.85, 'count_femWomen': -0.22, 'zero_(Intercept)': -0.36, 'zero_ment': -0.17}
    """
    call = record_fit(zeroinfl, locals(), dots=_STEERING)
    law = Law(match_option(dist, "dist", _COUNTS), None, match_option(link, "link", _LINKS))
    specification = specify(formula, data, subset, weights, offset, na_action, contrasts, env)
    return _fitted(ZeroInflatedFit, call, specification, law, maxit or (control or {}).get("maxit"))


@public
def hurdle(
    formula: FormulaLike,
    data: object = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    weights: RowArgument = None,
    offset: RowArgument = None,
    dist: str = "poisson",
    zero_dist: str = "binomial",
    link: str = "logit",
    control: Mapping[str, object] | None = None,
    model: bool = True,
    y: bool = True,
    x: bool = False,
    *,
    method: str | None = None,
    maxit: int | None = None,
    separate: bool = True,
    reltol: float | None = None,
    contrasts: Mapping[str, object] | None = None,
    env: Environment | None = None,
) -> HurdleFit:
    """Fits counts in two parts: whether a count is above zero, and how large it then is.

    Parameters
    ----------
    formula
        `y ~ x | z` has the terms of the positive counts before the bar, and those of the hurdle after it.
        Without a bar both parts have the same terms.
    data, subset, na_action, weights, offset, dist, contrasts, env
        As in `zeroinfl`.
    zero_dist
        The law of the hurdle: "binomial", or a count that is seen only as zero or more: "poisson", "negbin"
        or "geometric".
    link
        The link of a binomial hurdle, as in `zeroinfl`.
    control, model, y, x, method, maxit, separate, reltol
        Not needed. The fit runs to the maximum, and keeps its rows.

    Returns
    -------
    The fit. A positive coefficient in its zero part means fewer zeros.

    >>> from rlike import coef, data, hurdle
    >>> coef(hurdle("art ~ fem", data=data("bioChemists")), model="zero").round(3).to_dict()
    {'(Intercept)': 0.968, 'femWomen': -0.26}
    """
    call = record_fit(hurdle, locals(), dots=_STEERING)
    zero_dist = match_option(zero_dist, "zero_dist", ("binomial", *_COUNTS))
    law = Law(match_option(dist, "dist", _COUNTS), zero_dist, match_option(link, "link", _LINKS))
    specification = specify(formula, data, subset, weights, offset, na_action, contrasts, env)
    return _fitted(HurdleFit, call, specification, law, maxit or (control or {}).get("maxit"))


def _fitted(kind: type[F], call: Call, specification: Specification, law: Law, maxit: object) -> F:
    parts = bar_parts(specification.formula.right)
    if len(parts) > 2:
        raise FormulaError(f"{call.function}() takes a formula of two parts at most, as in y ~ x | z.")
    side, steps = Side(parts[-1]), most_steps(maxit)
    whole = formula_data(specification, Formula(specification.formula.response, parts[0]), [side])
    rows = rows_to_fit(whole, call.function)
    model = TwoParts.of(rows, law, side)
    return kind(call, whole, model.solve(rows, steps), model, steps)._warned()
