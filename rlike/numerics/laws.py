"""The normal, t, F and chi-squared laws on plain arrays, with tails that stay accurate as logarithms."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from scipy import special

from rlike.arrays import Bools, Floats
from rlike.numerics.gamma_functions import gamma_inverse, gamma_tail

# Below this a probability has lost digits to underflow.
_TINY = 1e-290
# Library inverses are unreliable below this, long before their argument underflows.
FAR_LOG_TAIL = -100
_FRACTION_DEPTH = 60
# Until 1.17, SciPy's t quantile and F tail lose digits, and fail at the ends of their ranges.
_IS_OLD_SCIPY = np.lib.NumpyVersion(scipy.__version__) < "1.17.0"


@dataclass(frozen=True)
class Law:
    """Each function takes a point or a probability, then the parameters; tails end with `upper`."""

    log_density: Callable[..., Floats]
    tail: Callable[..., Any]
    inverse: Callable[..., Floats]
    far_log_tail: Callable[..., Floats]

    def log_tail(self, x: Floats, *parameters: Floats, upper: bool) -> Floats:
        p: Floats = self.tail(x, *parameters, upper)
        logs: Floats = np.where(p > 0.5, np.log1p(-self.tail(x, *parameters, not upper)), np.log(p))
        far = (p < _TINY) & np.isfinite(x)
        if far.any():
            logs[far] = self.far_log_tail(x[far], *_where(far, parameters), upper)
        return logs

    def log_inverse(self, log_p: Floats, *parameters: Floats, upper: bool) -> Floats:
        from_other_side = self.inverse(-np.expm1(log_p), *parameters, not upper)
        x = np.where(log_p > -np.log(2), from_other_side, self.inverse(np.exp(log_p), *parameters, upper))
        far = (log_p < FAR_LOG_TAIL) & np.isfinite(log_p)
        if far.any():
            x[far] = self._bisect(log_p[far], _where(far, parameters), upper)
        return x

    def _bisect(self, log_p: Floats, parameters: list[Floats], upper: bool) -> Floats:
        """Halves the range of all doubles, which sort like their bit patterns, down to the quantile."""

        def double(rank: Any) -> Floats:
            return np.asarray(np.copysign(np.abs(rank).view(np.float64), rank))

        high = np.full(log_p.shape, np.inf).view(np.int64)
        low = -high
        for _ in range(64):
            middle = (low >> 1) + (high >> 1) + (low & high & 1)
            is_left = (self.log_tail(double(middle), *parameters, upper=upper) < log_p) != upper
            low, high = np.where(is_left, middle, low), np.where(is_left, high, middle)
        return np.where(np.abs(double(high)) == np.finfo(float).max, double(low), double(high))


def _where(chosen: Bools, parameters: tuple[Floats, ...]) -> list[Floats]:
    return [np.broadcast_to(values, chosen.shape)[chosen] for values in parameters]


def _far_log_beta(log_odds: Floats, a: Floats, b: Floats) -> Floats:
    """log I_x(a, b) well below the mean, by the continued fraction of Abramowitz and Stegun 26.5.8."""
    x, rest = special.expit(log_odds), np.ones_like(log_odds)
    for m in range(_FRACTION_DEPTH, 0, -1):
        rest = 1 + m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m)) / rest
        rest = 1 - (a + m - 1) * (a + b + m - 1) * x / ((a + 2 * m - 2) * (a + 2 * m - 1)) / rest
    return np.asarray(_log_beta_kernel(log_odds, a, b) - np.log(a * rest))


def _log_beta_kernel(log_odds: Floats, a: Floats, b: Floats) -> Floats:
    powers = a * special.log_expit(log_odds) + b * special.log_expit(-log_odds)
    return np.asarray(powers - special.betaln(a, b))


def _t_log_density(x: Floats, df: Floats) -> Floats:
    log_base = special.log_expit(np.log(df) - 2 * np.log(np.abs(x)))
    return np.asarray((df + 1) / 2 * log_base + np.log(special.poch(df / 2, 0.5) / np.sqrt(df * np.pi)))


def _t_far_log_tail(x: Floats, df: Floats, upper: bool) -> Floats:
    heavy = _far_log_beta(np.log(df) - 2 * np.log(np.abs(x)), df / 2, np.array(0.5)) - np.log(2)
    return np.where(df > 1e10 * x * x, special.log_ndtr(-np.abs(x)), heavy)


def _t_inverse(p: Floats, df: Floats, upper: bool) -> Floats:
    if _IS_OLD_SCIPY:
        size = np.sqrt(_f_inverse(2 * np.minimum(p, 1 - p), np.array(1.0), df, upper=True))
        lower = np.copysign(size, p - 0.5)
    else:
        lower = np.where(p == 0, -np.inf, special.stdtrit(df, p))
    return np.asarray((-lower if upper else lower) + 0)


def _f_tail(x: Floats, df1: Floats, df2: Floats, upper: bool) -> Any:
    x = np.maximum(x, 0)
    if not _IS_OLD_SCIPY:
        return (special.fdtrc if upper else special.fdtr)(df1, df2, x)
    with np.errstate(divide="ignore", over="ignore"):
        odds = x * df1 / df2
        # The smaller of a share and its complement is the one that has all its digits.
        small = 1 / (1 + np.maximum(odds, 1 / odds))
    same, opposite = (special.betainc, special.betaincc)[:: -1 if upper else 1]
    return np.where(odds < 1, same(df1 / 2, df2 / 2, small), opposite(df2 / 2, df1 / 2, small))[()]


def _f_log_density(x: Floats, df1: Floats, df2: Floats) -> Floats:
    inside = _log_beta_kernel(np.log(x * df1 / df2), df1 / 2, df2 / 2) - np.log(x)
    at_zero = special.xlogy(df1 - 2, 0.0)
    return np.select([(x < 0) | (x == np.inf), x == 0], [-np.inf, at_zero], inside)


def _f_inverse(p: Floats, df1: Floats, df2: Floats, upper: bool) -> Floats:
    same, opposite = (special.betaincinv, special.betainccinv)[:: -1 if upper else 1]
    x = same(df1 / 2, df2 / 2, p)
    # Near 1, only an inversion of its own gives the digits of 1 - x.
    rest = np.asarray(1 - x)
    if (is_near := np.asarray(x > 0.9)).any():
        rest[is_near] = opposite(*_where(is_near, (df2 / 2, df1 / 2, p)))
    with np.errstate(divide="ignore"):
        return np.asarray(x / rest * df2 / df1)


def _f_far_log_tail(x: Floats, df1: Floats, df2: Floats, upper: bool) -> Floats:
    log_odds = np.log(np.maximum(x, 0)) + np.log(df1 / df2)
    if not upper:
        return _far_log_beta(log_odds, df1 / 2, df2 / 2)
    limit = _chisq_far_log_tail(x * df1, df1, upper)
    return np.where(df2 > 1e9 * x * df1, limit, _far_log_beta(-log_odds, df2 / 2, df1 / 2))


def _chisq_log_density(x: Floats, df: Floats) -> Floats:
    inside = special.xlogy(df / 2 - 1, x / 2) - x / 2 - special.gammaln(df / 2) - np.log(2)
    return np.where((x < 0) | (x == np.inf), -np.inf, inside)


def _chisq_far_log_tail(x: Floats, df: Floats, upper: bool) -> Floats:
    """By the continued fractions of the incomplete gamma function, DLMF 8.9.1 and 8.9.2."""
    a, z = df / 2, np.maximum(x, 0) / 2
    rest = z.copy() if upper else a + 2 * _FRACTION_DEPTH
    for m in range(_FRACTION_DEPTH, 0, -1):
        if upper:
            rest = z + (m - a) / (1 + m / rest)
        else:
            rest = a + 2 * m - 2 - (a + m - 1) * z / (a + 2 * m - 1 + m * z / rest)
    return np.asarray(a * np.log(z) - z - special.gammaln(a) - np.log(rest))


def _normal_log_density(x: Floats, mean: Floats, sd: Floats) -> Floats:
    logs: Floats = -0.5 * ((x - mean) / sd) ** 2 - np.log(sd * np.sqrt(2 * np.pi))
    return logs if sd.all() else np.where(sd == 0, np.where(x == mean, np.inf, -np.abs(x - mean) / sd), logs)


def _normal_tail(x: Floats, mean: Floats, sd: Floats, upper: bool) -> Floats:
    """With no spread, all the mass is at the mean."""
    p: Floats = special.ndtr((mean - x if upper else x - mean) / sd)
    return p if sd.all() else np.where((sd == 0) & (x == mean), float(not upper), p)


def _normal_inverse(p: Floats, mean: Floats, sd: Floats, upper: bool) -> Floats:
    z: Floats = special.ndtri(p)
    spread = sd if sd.all() else np.where((sd == 0) & np.isinf(z), 1, sd)
    return np.asarray(mean + (-spread if upper else spread) * z)


NORMAL = Law(
    log_density=_normal_log_density,
    tail=_normal_tail,
    inverse=_normal_inverse,
    far_log_tail=lambda x, mean, sd, upper: np.where(
        sd == 0, -np.inf, special.log_ndtr(-np.abs(x - mean) / sd)
    ),
)
STUDENT = Law(
    log_density=_t_log_density,
    tail=lambda x, df, upper: special.stdtr(df, -x if upper else x),
    inverse=_t_inverse,
    far_log_tail=_t_far_log_tail,
)
FISHER = Law(
    log_density=_f_log_density,
    tail=_f_tail,
    inverse=_f_inverse,
    far_log_tail=_f_far_log_tail,
)
CHI_SQUARED = Law(
    log_density=_chisq_log_density,
    tail=lambda x, df, upper: gamma_tail(x / 2, df / 2, upper),
    inverse=lambda p, df, upper: 2 * gamma_inverse(p, df / 2, upper),
    far_log_tail=_chisq_far_log_tail,
)


def noncentral(name: str) -> Law:
    """The law that scipy.stats has under `name`, whose last parameter is the non-centrality."""
    from scipy import stats

    family = getattr(stats, name)
    return Law(
        log_density=family.logpdf,
        tail=lambda *given: (family.sf if given[-1] else family.cdf)(*given[:-1]),
        inverse=lambda *given: (family.isf if given[-1] else family.ppf)(*given[:-1]),
        far_log_tail=lambda *given: (family.logsf if given[-1] else family.logcdf)(*given[:-1]),
    )
