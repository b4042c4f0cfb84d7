"""glm: generalized linear models by maximum likelihood."""

from collections.abc import Mapping

from numpy.typing import ArrayLike

from rlike.arguments import public
from rlike.design.frame import formula_data
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument, specify
from rlike.fits.refitting import record_fit
from rlike.models.generalized.estimate import estimate
from rlike.models.generalized.families import FamilyLike, as_family, gaussian
from rlike.models.generalized.fit import GeneralizedFit
from rlike.models.generalized.irls import Control, as_control
from rlike.regression.least_squares import checked_fit


@public
def glm(
    formula: FormulaLike,
    family: FamilyLike = gaussian,
    data: object = None,
    weights: RowArgument = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    start: ArrayLike | None = None,
    *,
    offset: RowArgument = None,
    control: Control | Mapping[str, float] | None = None,
    singular_ok: bool = True,
    contrasts: Mapping[str, object] | None = None,
    epsilon: float | None = None,
    maxit: int | None = None,
    trace: bool | None = None,
    env: Environment | None = None,
) -> GeneralizedFit:
    """Fits a generalized linear model.

    A binomial response is 0 or 1, a logical, a factor whose first level is failure, proportions with the
    trials as `weights`, or `cbind(successes, failures)`.

    Parameters
    ----------
    formula, data, weights, subset, na_action, offset, singular_ok, contrasts, env
        As in `lm`.
    family
        A function such as `binomial`, its name, or a call such as `binomial(link="probit")`.
    start
        The coefficients to start from.
    control
        The result of `glm_control`, or a dict of its arguments.
    epsilon, maxit, trace
        As in `glm_control`.

    Returns
    -------
    A fit with R's parts, such as `coefficients`, `deviance` and `aic`.

    >>> from rlike import binomial, data, glm
    >>> glm("am ~ wt", family=binomial, data=data("mtcars")).coefficients.round(3)
    (Intercept)    12.040
    wt             -4.024
    dtype: float64
    """
    call = record_fit(glm, locals(), dots=("epsilon", "maxit", "trace"))
    family = as_family(family)
    specification = specify(formula, data, subset, weights, offset, na_action, contrasts, env, singular_ok)
    rules = as_control(control, {"epsilon": epsilon, "maxit": maxit, "trace": trace})
    rows = formula_data(specification)
    result = estimate(rows, family, rules, start)
    solution = result.last.solution
    return checked_fit(GeneralizedFit(call, rows, solution, rules.tol, result), solution)
