"""The exponential, gamma, beta, logistic and uniform laws on plain arrays."""

import itertools

import numpy as np
from scipy import special

from rlike.arrays import Floats
from rlike.numerics.gamma_functions import (
    LARGE_COUNT,
    gamma_inverse,
    gamma_tail,
    log_binomial,
    log_poisson,
    times_log,
)
from rlike.numerics.laws import CHI_SQUARED, FISHER, Law, noncentral

# Many points of one beta law, with shapes in this range, are quicker in NumPy than one by one in SciPy.
_MANY, _PLAIN_SHAPES = 2000, (0.05, 200)


def _gamma_log_density(x: Floats, shape: Floats, scale: Floats) -> Floats:
    z = x / scale
    inside = log_poisson(shape - 1, z) - np.log(scale)
    if shape.min(initial=1) < 1:
        # shape - 1 has lost the digits of a tiny shape.
        small = (shape - 1) * np.log(z) - z - special.gammaln(shape) - np.log(scale)
        inside = np.where(shape < 1, np.where(z == 0, np.inf, small), inside)
    return np.where((z < 0) | (z == np.inf), -np.inf, inside)


def _gamma_far_log_tail(x: Floats, shape: Floats, scale: Floats, upper: bool) -> Floats:
    return np.where(shape == 0, -np.inf, CHI_SQUARED.far_log_tail(2 * x / scale, 2 * shape, upper))


def _beta_log_density(x: Floats, a: Floats, b: Floats) -> Floats:
    inside = times_log(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b)
    if (is_large := np.minimum(a, b) > LARGE_COUNT).any():
        inside = np.where(is_large, np.log(a + b - 1) + log_binomial(a - 1, a + b - 2, x), inside)
    return np.where((x < 0) | (x > 1), -np.inf, inside)


def _is_one_plain_beta(x: Floats, a: Floats, b: Floats) -> bool:
    low, high = _PLAIN_SHAPES
    return len(x) >= _MANY and len(a) == len(b) == 1 and low <= a[0] <= high and low <= b[0] <= high


def _beta_fraction(x: Floats, a: float, b: float) -> Floats:
    """The continued fraction of DLMF 8.17.22, as deep as it must be at the largest x that it serves."""
    largest, ratio, change, terms = (a + 1) / (a + b + 2), 1.0, 1.0, []
    for k in itertools.count(1):
        m = k // 2
        terms.append((-(a + m) * (a + b + m) if k % 2 else m * (b - m)) / ((a + k - 1) * (a + k)))
        # Steed's method gives the change that each term makes.
        ratio = 1 / (1 + largest * terms[-1] * ratio)
        change *= ratio - 1
        if abs(change) < 1e-17:
            break
    rest = np.ones_like(x)
    for term in reversed(terms):
        np.divide(x, rest, out=rest)
        rest *= term
        rest += 1
    return rest


def _one_beta_tail(x: Floats, a: float, b: float, upper: bool) -> Floats:
    p = np.exp(a * np.log(x) + b * np.log1p(-x) - special.betaln(a, b))
    is_left = x < (a + 1) / (a + b + 2)
    left, right = np.flatnonzero(is_left), np.flatnonzero(~is_left)
    below = p[left] / (a * _beta_fraction(x[left], a, b))
    above = p[right] / (b * _beta_fraction(1 - x[right], b, a))
    p[left], p[right] = (1 - below, above) if upper else (below, 1 - above)
    return np.asarray(p)


def _beta_inverse(p: Floats, a: Floats, b: Floats, upper: bool) -> Floats:
    exact = special.betainccinv if upper else special.betaincinv
    if not _is_one_plain_beta(p, a, b):
        return np.asarray(exact(a, b, p))
    # Interpolates between a few quantiles on the logit scale, and takes one step of Halley's method.
    reach, cells = 9, 768
    known = np.asarray(
        special.logit(exact(a, b, special.expit(np.linspace(-reach, reach, cells + 1)))), float
    )
    x = 1 / (1 + np.exp(-_between(known, (np.log(p / (1 - p)) + reach) * (cells / reach / 2))))
    step = (beta_tail(x, a, b, upper) - p) * np.exp(-_beta_log_density(x, a, b)) * (-1 if upper else 1)
    bend = step * ((a - 1) / x - (b - 1) / (1 - x))
    is_rough = ~((np.abs(step) < 2e-5 * x * (1 - x)) & (np.abs(bend) < 5e-5) & (np.abs(p - 0.5) < 0.4998))
    x -= step / (1 - bend / 2)
    x[is_rough] = exact(a, b, p[is_rough])
    return np.asarray(x)


def _between(values: Floats, places: Floats) -> Floats:
    """Quadratic interpolation at positions that need not be whole."""
    at = np.clip((places + 0.5).astype(np.intp), 1, len(values) - 2)
    offset, slopes, bends = places - at, np.gradient(values), np.diff(values, 2, prepend=0, append=0) / 2
    return np.asarray(values[at] + offset * (slopes[at] + offset * bends[at]))


def beta_tail(x: Floats, a: Floats, b: Floats, upper: bool) -> Floats:
    x = np.clip(x, 0, 1)
    if _is_one_plain_beta(x, a, b):
        return _one_beta_tail(x, float(a[0]), float(b[0]), upper)
    if not upper:
        return np.asarray(special.betainc(a, b, x))
    # SciPy's own upper tail is much slower, and is needed only where 1 - x loses digits that matter.
    p = np.asarray(special.betainc(b, a, 1 - x), float)
    if (rough := np.broadcast_to((x < 1e-2) | (a + b > 1e3), p.shape)).any():
        p[rough] = special.betaincc(*(np.broadcast_to(one, p.shape)[rough] for one in (a, b, x)))
    return p


def _as_f(x: Floats, a: Floats, b: Floats) -> tuple[Floats, Floats, Floats]:
    """The point and the degrees of freedom of the F law that has the same tails."""
    x = np.clip(x, 0, 1)
    return x / (1 - x) * b / a, 2 * a, 2 * b


def noncentral_beta() -> Law:
    f = noncentral("ncf")

    def log_density(x: Floats, a: Floats, b: Floats, ncp: Floats) -> Floats:
        inside = f.log_density(*_as_f(x, a, b), ncp) + np.log(b / a) - 2 * np.log1p(-x)
        at_ends = _beta_log_density(x, a, b) + np.where(x == 1, np.log1p(ncp / (2 * a)), -ncp / 2)
        return np.where((x <= 0) | (x >= 1), at_ends, inside)

    return Law(
        log_density=log_density,
        tail=lambda x, a, b, ncp, upper: f.tail(*_as_f(x, a, b), ncp, upper),
        inverse=lambda p, a, b, ncp, upper: 1 / (1 + b / a / f.inverse(p, 2 * a, 2 * b, ncp, upper)),
        far_log_tail=lambda x, a, b, ncp, upper: f.far_log_tail(*_as_f(x, a, b), ncp, upper),
    )


def _exponential_tail(x: Floats, scale: Floats, upper: bool) -> Floats:
    z = np.maximum(x, 0) / -scale
    return np.asarray(np.exp(z) if upper else 0 - np.expm1(z))


def _logistic_log_density(x: Floats, location: Floats, scale: Floats) -> Floats:
    z = -np.abs((x - location) / scale)
    return np.asarray(z - 2 * np.log1p(np.exp(z)) - np.log(scale))


def _logistic_tail(x: Floats, location: Floats, scale: Floats, upper: bool) -> Floats:
    return np.asarray(1 / (1 + np.exp((x - location if upper else location - x) / scale)))


def _logistic_inverse(p: Floats, location: Floats, scale: Floats, upper: bool) -> Floats:
    return np.asarray(location + (-scale if upper else scale) * np.log(p / (1 - p)))


def _uniform_log_density(x: Floats, low: Floats, high: Floats) -> Floats:
    height = -np.log(high - low)
    return np.where(np.isnan(x), x, np.where((x < low) | (x > high), height - np.inf, height))


def _uniform_tail(x: Floats, low: Floats, high: Floats, upper: bool) -> Floats:
    p: Floats = np.clip((high - x if upper else x - low) / (high - low), 0, 1)
    return np.where((x == low) & (x == high), float(not upper), p) if (low == high).any() else p


EXPONENTIAL = Law(
    log_density=lambda x, scale: np.where(x < 0, -np.inf, x / -scale - np.log(scale)),
    tail=_exponential_tail,
    inverse=lambda p, scale, upper: 0 - scale * (np.log(p) if upper else np.log1p(-p)),
    far_log_tail=lambda x, scale, upper: -x / scale if upper else np.log(np.maximum(x, 0) / scale),
)
GAMMA = Law(
    log_density=_gamma_log_density,
    tail=lambda x, shape, scale, upper: gamma_tail(x / scale, shape, upper),
    inverse=lambda p, shape, scale, upper: gamma_inverse(p, shape, upper) * scale,
    far_log_tail=_gamma_far_log_tail,
)
BETA = Law(
    log_density=_beta_log_density,
    tail=beta_tail,
    inverse=_beta_inverse,
    far_log_tail=lambda x, a, b, upper: FISHER.far_log_tail(*_as_f(x, a, b), upper),
)
LOGISTIC = Law(
    log_density=_logistic_log_density,
    tail=_logistic_tail,
    inverse=_logistic_inverse,
    far_log_tail=lambda x, location, scale, upper: -np.abs(x - location) / scale,
)
UNIFORM = Law(
    log_density=_uniform_log_density,
    tail=_uniform_tail,
    inverse=lambda p, low, high, upper: high - p * (high - low) if upper else low + p * (high - low),
    far_log_tail=lambda x, low, high, upper: np.log(_uniform_tail(x, low, high, upper)),
)
