"""mgcv's two spellings of the negative binomial family."""

from dataclasses import dataclass

from rlike.arguments import Setting, match_option, one_number, public
from rlike.errors import InputError
from rlike.models.generalized.families import Family, as_family, negative_binomial_family

_LINKS = ("log", "sqrt", "identity")


@dataclass(frozen=True)
class NegativeBinomial(Setting):
    """`theta` is None if it is to be estimated. `needs_likelihood` rules out UBRE, as `nb` does."""

    theta: float | None
    link: str
    needs_likelihood: bool


@public
def nb(theta: float | None = None, link: str = "log") -> NegativeBinomial:
    """The negative binomial family for `gam`, with theta estimated beside the smoothing parameters.

    Parameters
    ----------
    theta
        A positive number fixes theta. Otherwise it is estimated, by REML unless the method is "ML".
    link
        "log", "sqrt" or "identity".

    Returns
    -------
    A family for `gam` and `bam`.

    >>> from rlike import data, gam
    >>> round(gam("art ~ s(ment, k = 6) + fem", family=nb(), data=data("bioChemists")).family.theta, 1)
    2.3
    """
    given = 0.0 if theta is None else one_number(theta, "theta")
    return NegativeBinomial(given if given > 0 else None, match_option(link, "link", _LINKS), True)


@public
def negbin(theta: float, link: str = "log") -> NegativeBinomial:
    """The negative binomial family for `gam`, with a known theta.

    Parameters
    ----------
    theta
        The shape, a positive number. The variance is mu + mu^2 / theta.
    link
        "log", "sqrt" or "identity".

    Returns
    -------
    A family for `gam` and `bam`.

    >>> negbin(2).theta
    2.0
    """
    if one_number(theta, "theta") <= 0:
        raise InputError(f"'theta' must be positive, not {theta}.")
    return NegativeBinomial(float(theta), match_option(link, "link", _LINKS), False)


def additive_family(family: object) -> tuple[Family, bool, bool]:
    """The family, whether its theta is to be estimated, and whether it needs a likelihood criterion."""
    if family is negbin or (isinstance(family, str) and family == "negbin"):
        raise InputError("negbin needs its theta, as in negbin(2). family=nb estimates it.")
    if family is nb or (isinstance(family, str) and family == "nb"):
        family = nb()
    if isinstance(family, NegativeBinomial):
        known = negative_binomial_family(family.theta or 1.0, family.link)
        return known, family.theta is None, family.needs_likelihood
    known = as_family(family)
    return known if known.theta is None else negative_binomial_family(known.theta, known.link), False, False
