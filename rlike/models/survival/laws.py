"""The distributions of survreg, and each row's log-likelihood with its derivatives."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from rlike.arrays import Floats


@dataclass(frozen=True)
class Law:
    """A standard law of the times or, if `is_log`, of their logarithms. `df` is for Student's t."""

    title: str
    shape: str
    is_log: bool = False
    scale: float = 0.0
    df: float = 4.0

    def density(self, z: Floats) -> tuple[Floats, Floats, Floats]:
        """The log density, with its first two derivatives."""
        if self.shape == "extreme":
            hazard = np.exp(z)
            return z - hazard, 1 - hazard, -hazard
        if self.shape == "logistic":
            below = special.expit(z)
            return 2 * special.log_expit(z) - z, 1 - 2 * below, -2 * below * special.expit(-z)
        if self.shape == "gaussian":
            return -(z * z + math.log(2 * math.pi)) / 2, -z, np.full_like(z, -1)
        df, spread = self.df, self.df + z * z
        value = -(df + 1) / 2 * np.log1p(z * z / df) - special.betaln(0.5, df / 2) - math.log(df) / 2
        return value, -(df + 1) * z / spread, -(df + 1) * (df - z * z) / spread**2

    def log_tail(self, z: Floats, upper: bool) -> Floats:
        if self.shape == "extreme":
            return np.asarray(-np.exp(z) if upper else np.log(-np.expm1(-np.exp(z))))
        point = -z if upper else z
        if self.shape == "t":
            return np.asarray(np.log(special.stdtr(self.df, point)))
        return np.asarray(special.log_expit(point) if self.shape == "logistic" else special.log_ndtr(point))

    def log_between(self, lower: Floats, upper: Floats) -> Floats:
        """The log probability of an interval, from the nearer tail."""
        is_high = lower > 0
        outer = np.where(is_high, self.log_tail(lower, True), self.log_tail(upper, False))
        inner = np.where(is_high, self.log_tail(upper, True), self.log_tail(lower, False))
        return np.asarray(outer + np.log(-np.expm1(inner - outer)))

    def quantile(self, p: Floats) -> Floats:
        if self.shape == "extreme":
            return np.asarray(np.log(-np.log1p(-p)))
        if self.shape == "t":
            return np.asarray(special.stdtrit(self.df, p))
        return np.asarray(special.logit(p) if self.shape == "logistic" else special.ndtri(p))

    def likeliest_start(self, widths: Floats) -> Floats:
        """The lower ends of the intervals of these widths that have the most probability."""
        return np.asarray(np.log(widths / np.expm1(widths)) if self.shape == "extreme" else -widths / 2)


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
    value, slope, curve = law.density(z)
    mixed = slope + z * curve
    return Derivatives(
        value - np.log(scale), -slope / scale, curve / scale**2, -z * slope - 1, z * mixed, mixed / scale
    )


def censored_terms(law: Law, lower: Floats | None, upper: Floats | None, scale: Floats) -> Derivatives:
    """For times known to lie between these standardized ends. One of them may be open."""
    ends = [(z, sign) for z, sign in ((lower, -1), (upper, 1)) if z is not None]
    value = (
        law.log_between(ends[0][0], ends[1][0]) if len(ends) == 2 else law.log_tail(ends[0][0], upper is None)
    )
    dg, ddg, ds, dds, dsg = np.zeros((5, len(value)))
    for z, sign in ends:
        density, slope, _ = law.density(z)
        ratio = sign * np.exp(density - value)
        mixed = ratio * (1 + z * slope)
        dg -= ratio
        ds -= z * ratio
        ddg += ratio * slope
        dsg += mixed
        dds += z * mixed
    return Derivatives(
        value, dg / scale, (ddg - dg * dg) / scale**2, ds, dds - ds * ds, (dsg - dg * ds) / scale
    )
