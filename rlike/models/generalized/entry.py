"""glm: generalized linear models by maximum likelihood."""

from collections.abc import Mapping

from numpy.typing import ArrayLike

from rlike.arguments import public
from rlike.calls.recording import record_call
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument, specify
from rlike.models.generalized.families import FamilyLike, as_family, gaussian
from rlike.models.generalized.fit import GeneralizedFit, fit_generalized
from rlike.models.generalized.irls import Control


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

    `family` is a function such as `binomial`, its name, or a call such as `binomial(link="probit")`. A
    binomial response is 0 or 1, a logical, a factor whose first level is failure, proportions with the
    trials as `weights`, or `cbind(successes, failures)`. `start` gives first values of the coefficients.
    `epsilon`, `maxit` and `trace` are those of `glm_control`. The other arguments are as for `lm`.

    >>> from rlike import binomial, data, glm
    >>> glm("am ~ wt", family=binomial, data=data("mtcars")).coefficients.round(3)
    (Intercept)    12.040
    wt             -4.024
    dtype: float64
    """
    call = record_call(glm, locals(), dots=("epsilon", "maxit", "trace"))
    family = as_family(family)
    specification = specify(formula, data, subset, weights, offset, na_action, contrasts, env, singular_ok)
    return fit_generalized(
        call, specification, family, start, control, epsilon=epsilon, maxit=maxit, trace=trace
    )
