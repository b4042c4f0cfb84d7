"""The distributions of survreg, and each row's log-likelihood with its derivatives."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from rlike.arrays import Floats
from rlike.numerics.latent_laws import LATENT_LAWS, LatentLaw

_LINKS = {"extreme": "cloglog", "logistic": "logit", "gaussian": "probit"}


@dataclass(frozen=True)
class Law:
    """A standard law of the times or, if `is_log`, of their logarithms. `df` is for Student's t."""

    title: str
    shape: str
    is_log: bool = False
    scale: float = 0.0
    df: float = 4.0

    @property
    def standard(self) -> LatentLaw:
        """The law at location 0 and scale 1."""
        return _student(self.df) if self.shape == "t" else LATENT_LAWS[_LINKS[self.shape]]

    def curvature(self, z: Floats) -> Floats:
        """The second derivative of the log density."""
        if self.shape == "extreme":
            return -np.exp(z)
        if self.shape == "logistic":
            return np.asarray(-2 * special.expit(z) * special.expit(-z))
        if self.shape == "gaussian":
            return np.full_like(z, -1)
        return -(self.df + 1) * (self.df - z * z) / (self.df + z * z) ** 2

    def likeliest_start(self, widths: Floats) -> Floats:
        """The lower ends of the intervals of these widths that have the most probability."""
        return np.asarray(np.log(widths / np.expm1(widths)) if self.shape == "extreme" else -widths / 2)


def _student(df: float) -> LatentLaw:
    constant = special.betaln(0.5, df / 2) + math.log(df) / 2
    return LatentLaw(
        lambda z: np.log(special.stdtr(df, z)),
        lambda z: np.log(special.stdtr(df, -z)),
        lambda z: -(df + 1) / 2 * np.log1p(z * z / df) - constant,
        lambda z: -(df + 1) * z / (df + z * z),
        lambda p: np.asarray(special.stdtrit(df, p)),
    )


LAWS = {
    "weibull": Law("Weibull", "extreme", True),
    "exponential": Law("Exponential", "extreme", True, 1.0),
    "rayleigh": Law("Rayleigh", "extreme", True, 0.5),
    "lognormal": Law("Log Normal", "gaussian", True),
    "loggaussian": Law("Log Normal", "gaussian", True),
    "loglogistic": Law("Log logistic", "logistic", True),
    "extreme": Law("Extreme value", "extreme"),
    "logistic": Law("Logistic", "logistic"),
    "gaussian": Law("Gaussian", "gaussian"),
    "t": Law("Student-t", "t"),
}


class Derivatives(NamedTuple):
    """R's names for each row's log-likelihood `g` and its derivatives in the location and the log scale."""

    g: Floats
    dg: Floats
    ddg: Floats
    ds: Floats
    dds: Floats
    dsg: Floats


def exact_terms(law: Law, z: Floats, scale: Floats) -> Derivatives:
    value, slope, curve = law.standard.log_density(z), law.standard.slope(z), law.curvature(z)
    mixed = slope + z * curve
    return Derivatives(
        value - np.log(scale), -slope / scale, curve / scale**2, -z * slope - 1, z * mixed, mixed / scale
    )


def censored_terms(law: Law, lower: Floats | None, upper: Floats | None, scale: Floats) -> Derivatives:
    """For times known to lie between these standardized ends. One of them may be open."""
    ends = [(z, sign) for z, sign in ((lower, -1), (upper, 1)) if z is not None]
    standard = law.standard
    if len(ends) == 2:
        value = standard.log_between(ends[0][0], ends[1][0])
    else:
        value = (standard.log_upper if upper is None else standard.log_lower)(ends[0][0])
    dg, ddg, ds, dds, dsg = np.zeros((5, len(value)))
    for z, sign in ends:
        ratio, slope = sign * np.exp(standard.log_density(z) - value), standard.slope(z)
        mixed = ratio * (1 + z * slope)
        dg -= ratio
        ds -= z * ratio
        ddg += ratio * slope
        dsg += mixed
        dds += z * mixed
    return Derivatives(
        value, dg / scale, (ddg - dg * dg) / scale**2, ds, dds - ds * ds, (dsg - dg * ds) / scale
    )
