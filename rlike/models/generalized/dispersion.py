"""The test of a Poisson fit's variance: Cameron and Trivedi (1990), Journal of Econometrics 46, 347-364."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from rlike.arguments import as_numbers, match_option, one_number, public
from rlike.arrays import Floats
from rlike.calls.recording import record_call
from rlike.design.samples import tail_for
from rlike.errors import InputError
from rlike.models.generalized.fit import GeneralizedFit
from rlike.reports.htest import HTest
from rlike.supplied import call_supplied

_METHODS = {"greater": "Overdispersion test", "two.sided": "Dispersion test", "less": "Underdispersion test"}


def _transformed(mu: Floats, trafo: float | Callable[[Floats], ArrayLike]) -> Floats:
    if callable(trafo):
        x = as_numbers(call_supplied(trafo, "trafo", "the means", mu.copy()), "trafo")
    else:
        x = mu ** one_number(trafo, "trafo")
    if x.shape not in ((), mu.shape) or not (np.isfinite(x).all() and x.any()):
        raise InputError("'trafo' must give a finite number for each mean, and not only zeros.")
    return x


@public
def dispersiontest(
    object: GeneralizedFit,
    trafo: float | Callable[[Floats], ArrayLike] | None = None,
    alternative: str = "greater",
) -> HTest:
    """Tests that the variance of Poisson counts equals their mean mu, against mu + alpha * trafo(mu).

    Parameters
    ----------
    object
        A fit by `glm` with the Poisson family.
    trafo
        A power of mu, such as 2 for the negative binomial, or a function of it. By default the variance is a
        multiple of mu, and the estimate is that dispersion.
    alternative
        "greater" for overdispersion, "less" or "two.sided".

    Returns
    -------
    The z test, with its estimate.

    >>> from rlike import data, dispersiontest, glm
    >>> round(dispersiontest(glm("Days ~ Sex + Lrn", "poisson", data("quine"))).estimate, 2)
    15.57
    """
    name = record_call(dispersiontest, locals()).text("object") or "fit"
    alternative = match_option(alternative, "alternative", tuple(_METHODS))
    if not isinstance(object, GeneralizedFit) or object.family.family != "poisson":
        raise InputError("dispersiontest() needs a Poisson fit, from glm() with family=poisson.")
    y, mu = object.model_data.y, object._means.mu
    if (weights := object.model_data.weights) is not None:
        if np.ptp(weights[weights > 0]):
            raise InputError("dispersiontest() does not apply to a fit with unequal weights.")
        y, mu = y[weights > 0], mu[weights > 0]
    x = None if trafo is None else _transformed(mu, trafo) / mu
    if not object.df_residual:
        raise InputError("dispersiontest() needs more rows than coefficients.")
    # In place, since new arrays would take most of the time.
    excess = y - mu
    excess *= excess
    excess -= y
    excess /= mu
    size, alpha = (len(y), float(excess.mean())) if x is None else (x @ x, float(x @ excess / (x @ x)))
    excess -= alpha if x is None else alpha * x
    error = math.sqrt(excess @ excess / (len(y) - 1) / size)
    z = alpha / error if error else math.copysign(math.inf, alpha)
    label, null = ("dispersion", 1.0) if trafo is None else ("alpha", 0.0)
    return HTest(
        method=_METHODS[alternative],
        data_name=name,
        p_value=tail_for(alternative, special.ndtr(z), special.ndtr(-z)),
        statistics={"z": z},
        estimates={label: null + alpha},
        null_values={label: null},
        alternative=alternative,
    )
