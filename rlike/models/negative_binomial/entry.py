"""glm_nb: MASS's negative binomial regression."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

from numpy.typing import ArrayLike

from rlike.arguments import match_option, public
from rlike.calls.spelling import verbatim
from rlike.design.frame import formula_data
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument, specify
from rlike.errors import warn
from rlike.fits.refitting import record_fit
from rlike.formulas.nodes import Name
from rlike.models.generalized.estimate import checked_response, estimate_from, first_coefs
from rlike.models.generalized.families import negative_binomial, negative_binomial_family
from rlike.models.generalized.irls import Control, Scoring, as_control
from rlike.models.generalized.passes import Model
from rlike.models.negative_binomial.fit import NegativeBinomialFit
from rlike.models.negative_binomial.theta import fit_theta, with_theta
from rlike.regression.least_squares import checked_fit
from rlike.rtext import format_number


@public
def glm_nb(
    formula: FormulaLike,
    data: object = None,
    weights: RowArgument = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    start: ArrayLike | None = None,
    *,
    offset: RowArgument = None,
    control: Control | Mapping[str, float] | None = None,
    contrasts: Mapping[str, object] | None = None,
    epsilon: float | None = None,
    maxit: int | None = None,
    trace: bool | None = None,
    init_theta: float | None = None,
    link: str | Callable[..., object] = "log",
    env: Environment | None = None,
) -> NegativeBinomialFit:
    """Fits counts whose variance is mu + mu^2 / theta, and estimates theta by maximum likelihood.

    Counts that vary no more than Poisson counts give an infinite theta, the Poisson fit, and a warning.

    Parameters
    ----------
    formula, data, weights, subset, na_action, offset, contrasts, env
        As in `lm`. A weight counts as that many copies of its row in the likelihood.
    start, control, epsilon, maxit, trace
        As in `glm`. `maxit` also limits the rounds between theta and the coefficients.
    init_theta
        A first value of theta. It is not needed.
    link
        "log", "sqrt" or "identity".

    Returns
    -------
    A glm fit that also has `theta`, `SE_theta` and `twologlik`.

    >>> from rlike import data, glm_nb
    >>> round(glm_nb("Days ~ Sex + Age + Eth + Lrn", data=data("quine")).theta, 3)
    1.275
    """
    call = record_fit(glm_nb, locals(), dots=("epsilon", "maxit", "trace", "init_theta", "link"))
    link = match_option(getattr(link, "__name__", link), "link", ("log", "sqrt", "identity"))
    first_theta = negative_binomial(1.0 if init_theta is None else init_theta).theta
    assert first_theta is not None
    family = negative_binomial_family(first_theta, link)
    rules = as_control(control, {"epsilon": epsilon, "maxit": maxit, "trace": trace})
    rows = formula_data(specify(formula, data, subset, weights, offset, na_action, contrasts, env))
    y_summary = checked_response(rows, family)
    scoring = Scoring(Model(family, rows.predictors.layout), rows, rules)
    found = fit_theta(scoring, first_coefs(start, rows))
    if math.isinf(found.theta):
        warn(
            f"'{rows.response_name}' varies no more than Poisson counts do, so theta is infinite and this is "
            "the Poisson fit. Use glm() with family=poisson."
        )
    elif not found.converged:
        warn(f"The estimate of theta did not converge in {rules.maxit} rounds. Raise 'maxit'.")
    scoring = replace(scoring.quiet(), model=with_theta(scoring.model, found.theta))
    result = estimate_from(scoring, y_summary, found.last.coefs)
    shown = {"init_theta": verbatim(format_number(found.theta, 10))}
    call = call.changed(None, (), **shown, **({} if call.text("link") else {"link": Name(link)}))
    solution = result.last.solution
    fit = NegativeBinomialFit(call, rows, solution, rules.tol, result, found.error, found.converged)
    return checked_fit(fit, solution)
