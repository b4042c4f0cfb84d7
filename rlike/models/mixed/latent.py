"""The variance of a generalized model's response on the scale of its link, for R².

Nakagawa, Johnson and Schielzeth (2017), J. R. Soc. Interface 14, 20170213.
"""

import math

from scipy import special

from rlike.models.generalized.families import Family

# Those of the distributions whose quantile functions these links are.
_THRESHOLD_VARIANCES = {"logit": math.pi**2 / 3, "probit": 1.0, "cloglog": math.pi**2 / 6}


def latent_variances(
    family: Family, dispersion: float, intercept: float, variance: float
) -> dict[str, float]:
    """By each method that applies. The last two arguments describe the model without fixed terms.

    The `dispersion` of a binomial response is one over its mean number of trials.
    """
    found, shift = {}, variance / 2 * (family.link == "log")
    if family.parent == "binomial" and family.link != "log":
        shift = -variance / 2 * math.tanh(intercept * (1 + 2 * math.exp(-variance / 2)) / 6)
        if family.link in _THRESHOLD_VARIANCES:
            found["theoretical"] = dispersion * _THRESHOLD_VARIANCES[family.link]
    eta = intercept + shift
    found["delta"] = delta = dispersion * family.variance(family.linkinv(eta)) / family.mu_eta(eta) ** 2
    if family.link == "log" and family.parent != "binomial":
        found |= {"lognormal": math.log1p(delta), "trigamma": float(special.polygamma(1, 1 / delta))}
    return found
