"""R's family objects: a distribution with a link."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import Setting, match_option, number, public
from rlike.arrays import Floats
from rlike.errors import ArgumentError, InputError, listing, suggestion
from rlike.models.generalized import exponential_families as laws
from rlike.models.generalized.links import LINKS, Link
from rlike.reports.base import Report, Section
from rlike.rtext import as_character

# Each family's distribution and canonical link.
_FAMILIES: dict[str, tuple[laws.Distribution, str]] = {
    "gaussian": (laws.Gaussian(), "identity"),
    "binomial": (laws.Binomial(), "logit"),
    "poisson": (laws.Poisson(), "log"),
    "Gamma": (laws.Gamma(), "inverse"),
    "inverse.gaussian": (laws.InverseGaussian(), "1/mu^2"),
    "quasibinomial": (laws.Binomial(), "logit"),
    "quasipoisson": (laws.Poisson(), "log"),
}
# The family whose deviance goes with each variance function of quasi().
_VARIANCES = {
    "constant": "gaussian",
    "mu(1-mu)": "binomial",
    "mu": "poisson",
    "mu^2": "Gamma",
    "mu^3": "inverse.gaussian",
}

FamilyLike: TypeAlias = "Family | Callable[[], Family] | str"


@dataclass(frozen=True)
class Family(Report, Setting):
    """The names of a distribution and of a link, with R's functions of them.

    `theta` is the shape of a negative binomial, and None for the other families.
    """

    family: str
    link: str
    varfun: str | None = None
    theta: float | None = None
    _is_theta_estimated: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.link, str) or self.link not in LINKS:
            raise InputError(f"'link' must be one of {listing(list(LINKS), len(LINKS))}, not {self.link!r}.")

    @cached_property
    def parent(self) -> str:
        """The family with the same deviance that is not quasi."""
        if self.theta is not None:
            return "negative.binomial" if self.theta < math.inf else "poisson"
        return _VARIANCES[self.varfun] if self.varfun else self.family.removeprefix("quasi")

    @cached_property
    def distribution(self) -> laws.Distribution:
        if self.theta is not None and self.theta < math.inf:
            return laws.NegativeBinomial(self.theta)
        return _FAMILIES[self.parent][0]

    def first_means(self, rows: laws.Observed) -> Floats:
        """Where R starts. quasi() moves only the responses that no mean can equal."""
        if self.varfun == "mu(1-mu)":
            return np.clip(rows.y, 0.001, 0.999)
        return rows.y + 0.1 * (rows.y == 0) if self.varfun == "mu" else self.distribution.first_means(rows)

    @property
    def link_functions(self) -> Link:
        return LINKS[self.link]

    @cached_property
    def is_canonical(self) -> bool:
        return self.theta is None and self.link == _FAMILIES[self.parent][1]

    @property
    def is_least_squares(self) -> bool:
        return self.family == "gaussian" and self.is_canonical

    @property
    def is_quasi(self) -> bool:
        return self.family.startswith("quasi")

    @property
    def dispersion(self) -> float:
        """1 where the distribution fixes it, and NaN where it is estimated."""
        return 1.0 if self.has_known_dispersion else np.nan

    @property
    def has_known_dispersion(self) -> bool:
        """As in R, a negative binomial whose theta was given has an estimated dispersion."""
        if self.theta is not None:
            return self._is_theta_estimated
        return self.distribution.is_discrete and not self.is_quasi

    def sides(self, y: Floats) -> Floats:
        """1 or -1 where the response is the mean at a linear predictor of plus or minus infinity, else 0."""
        lower, upper = self.link_functions.limits
        return np.asarray((y == upper).astype(float) - (y == lower))

    def linkfun(self, mu: ArrayLike) -> Any:
        """The linear predictor at these means."""
        return _elementwise(self.link_functions.forward, mu)

    def linkinv(self, eta: ArrayLike) -> Any:
        """The means at these values of the linear predictor."""
        return _elementwise(lambda values: self.link_functions.inverse(values)[0], eta)

    def mu_eta(self, eta: ArrayLike) -> Any:
        """The slope of `linkinv`."""
        return _elementwise(lambda values: self.link_functions.inverse(values)[1], eta)

    def variance(self, mu: ArrayLike) -> Any:
        """The variance at these means, for a dispersion of one."""
        return _elementwise(self.distribution.variance, mu)

    def dev_resids(self, y: ArrayLike, mu: ArrayLike, wt: ArrayLike = 1) -> Floats:
        """Each row's part of the deviance."""
        responses, means, weights = (np.asarray(values, dtype=float) for values in (y, mu, wt))
        with np.errstate(all="ignore"):
            return np.asarray(weights * self.distribution.deviances(laws.Observed(responses), means))

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"\nFamily: {self.family} \nLink function: {self.link} \n"


def _elementwise(function: Callable[[Floats], Floats], values: ArrayLike) -> Any:
    """Keeps the shape and labels of `values`."""
    with np.errstate(all="ignore"):
        result = function(np.array(values, dtype=float, ndmin=1))
    if isinstance(values, pd.Series):
        return pd.Series(result, values.index, copy=False)
    if isinstance(values, pd.DataFrame):
        return pd.DataFrame(result, values.index, values.columns, copy=False)
    return result if np.ndim(values) else float(result[0])


@public
def gaussian(link: str = "identity") -> Family:
    """The normal family, whose variance is constant.

    Parameters
    ----------
    link
        The link function: usually "identity", "log" or "inverse".

    Returns
    -------
    A family for `glm`.

    >>> gaussian().link
    'identity'
    """
    return Family("gaussian", link)


@public
def binomial(link: str = "logit") -> Family:
    """The family for two classes, or for shares of successes.

    Parameters
    ----------
    link
        The link function: "logit", "probit", "cauchit", "log" or "cloglog".

    Returns
    -------
    A family for `glm`.

    >>> binomial().linkinv(0)
    0.5
    """
    return Family("binomial", link)


@public
def poisson(link: str = "log") -> Family:
    """The family for counts whose variance equals their mean.

    Parameters
    ----------
    link
        The link function: usually "log", "identity" or "sqrt".

    Returns
    -------
    A family for `glm`.

    >>> poisson(link="sqrt").linkinv(3)
    9.0
    """
    return Family("poisson", link)


@public
def Gamma(link: str = "inverse") -> Family:
    """The family for positive values whose standard deviation is in proportion to their mean.

    Parameters
    ----------
    link
        The link function: usually "inverse", "identity" or "log".

    Returns
    -------
    A family for `glm`.

    >>> Gamma().variance(3)
    9.0
    """
    return Family("Gamma", link)


@public
def inverse_gaussian(link: str = "1/mu^2") -> Family:
    """The family for positive values whose variance is in proportion to the cube of their mean.

    Parameters
    ----------
    link
        The link function: usually "1/mu^2", "inverse", "identity" or "log".

    Returns
    -------
    A family for `glm`.

    >>> inverse_gaussian().variance(2)
    8.0
    """
    return Family("inverse.gaussian", link)


@public
def quasibinomial(link: str = "logit") -> Family:
    """`binomial` with an estimated dispersion.

    Parameters
    ----------
    link
        As in `binomial`.

    Returns
    -------
    A family for `glm`.

    >>> quasibinomial().dispersion
    nan
    """
    return Family("quasibinomial", link)


@public
def quasipoisson(link: str = "log") -> Family:
    """`poisson` with an estimated dispersion.

    Parameters
    ----------
    link
        As in `poisson`.

    Returns
    -------
    A family for `glm`.

    >>> quasipoisson().link
    'log'
    """
    return Family("quasipoisson", link)


@public
def quasi(link: str = "identity", variance: str = "constant") -> Family:
    """A family given by its link and its variance function alone, with an estimated dispersion.

    Parameters
    ----------
    link
        The name of the link function.
    variance
        "constant", "mu(1-mu)", "mu", "mu^2" or "mu^3".

    Returns
    -------
    A family for `glm`.

    >>> quasi(link="log", variance="mu^2").variance(3)
    9.0
    """
    return Family("quasi", link, match_option(variance, "variance", list(_VARIANCES)))


@public
def negative_binomial(theta: float, link: str = "log") -> Family:
    """Counts whose variance is mu + mu^2 / theta, for a known theta. `glm_nb` estimates it.

    Parameters
    ----------
    theta
        The shape, a positive number. Infinity gives the Poisson distribution.
    link
        Usually "log", "sqrt" or "identity".

    Returns
    -------
    A family for `glm`.

    >>> negative_binomial(2).variance(4)
    12.0
    """
    if not number(theta, "theta"):
        raise InputError("'theta' must be positive, not 0.")
    return negative_binomial_family(float(theta), link, is_estimated=False)


def negative_binomial_family(theta: float, link: str = "log", is_estimated: bool = True) -> Family:
    """The family under R's name for it. An estimated theta fixes the dispersion at one."""
    return Family(f"Negative Binomial({as_character(round(theta, 4))})", link, None, theta, is_estimated)


def as_family(family: object) -> Family:
    """Takes binomial(link="probit"), the function binomial, or its name."""
    if family is negative_binomial or (
        isinstance(family, str) and family.replace("_", ".") == "negative.binomial"
    ):
        raise InputError("This family needs its theta, as in negative_binomial(2). glm_nb() estimates it.")
    if isinstance(family, str):
        if family == "quasi":
            return quasi()
        name = family.replace("_", ".")
        if name not in _FAMILIES:
            known = listing(list(_FAMILIES), len(_FAMILIES))
            raise InputError(f"'family' must be one of {known}, not {family!r}.{suggestion(name, _FAMILIES)}")
        return Family(name, _FAMILIES[name][1])
    if getattr(family, "__module__", None) == __name__ and callable(family):
        family = family()
    if not isinstance(family, Family):
        raise ArgumentError(
            """'family' must be a family such as binomial, "binomial" or binomial(link="probit"), not a """
            f"{type(family).__name__}. It is the second argument of glm(), so pass the data as data=."
        )
    return family
