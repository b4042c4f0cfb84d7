"""The Poisson mass and the incomplete gamma function, accurate however large the count or the shape."""

import numpy as np
from scipy import special

from rlike.arrays import Bools, Floats

# From here on, the terms of the textbook densities cancel and Stirling's series is exact.
LARGE_COUNT = 100
# Past this shape, SciPy's series for the lower tail of the gamma law stops before it has converged.
_HUGE_SHAPE = 1e5


def times_log(factor: Floats, x: Floats) -> Floats:
    """SciPy's xlogy, which is several times slower."""
    product: Floats = factor * np.log(x)
    return product if factor.all() else np.where((factor == 0) & ~np.isnan(x), 0, product)


def _half_deviance(k: Floats, mu: Floats) -> Floats:
    gap = k - mu
    return np.asarray(k * np.copysign(np.log1p(np.abs(gap) / np.minimum(k, mu)), gap) - gap)


def log_poisson(k: Floats, mu: Floats) -> Floats:
    """The log of mu^k exp(-mu) / k! for k > -1, in the saddle point form of Loader (2000) if k is large."""
    direct: Floats = times_log(k, mu) - mu - special.gammaln(k + 1)
    if not (k >= LARGE_COUNT).any():
        return direct
    square = 1 / (k * k)
    stirling = (1 / 12 - (1 / 360 - square / 1260) * square) / k
    saddle = -_half_deviance(k, mu) - stirling - 0.5 * np.log(2 * np.pi * k)
    return np.where((k >= LARGE_COUNT) & np.isfinite(saddle), saddle, direct)


def log_binomial(k: Floats, n: Floats, p: Floats) -> Floats:
    """The log of the binomial mass, as a Poisson count given the sum of two."""
    return log_poisson(k, n * p) + log_poisson(n - k, n * (1 - p)) - log_poisson(n, n)


def _is_past_scipy(z: Floats, shape: Floats) -> Bools:
    return np.asarray((shape > _HUGE_SHAPE) & (z > shape / 2) & (z < shape - 4 * np.sqrt(shape)))


@np.errstate(all="ignore")
def gamma_tail(z: Floats, shape: Floats, upper: bool) -> Floats:
    p: Floats = (special.gammaincc if upper else special.gammainc)(shape, np.maximum(z, 0))
    if np.any(shape > _HUGE_SHAPE):
        # Temme's uniform expansion, DLMF 8.12.3.
        exponent = _half_deviance(shape, z)
        eta = -np.sqrt(2 * exponent / shape)
        series = shape / (z - shape) - 1 / eta - (1 / 540 + eta / 288) / shape
        lower = special.ndtr(eta * np.sqrt(shape)) - np.exp(-exponent) / np.sqrt(2 * np.pi * shape) * series
        p = np.where(_is_past_scipy(z, shape), 1 - lower if upper else lower, p)
    return p if np.all(shape) else np.where((shape == 0) & (z <= 0), float(upper), p)


@np.errstate(all="ignore")
def gamma_inverse(p: Floats, shape: Floats, upper: bool) -> Floats:
    z: Floats = (special.gammainccinv if upper else special.gammaincinv)(shape, p)
    if np.any(shape > _HUGE_SHAPE) and (is_rough := _is_past_scipy(z, shape)).any():
        # Newton's method on the log of the lower tail.
        for _ in range(4):
            lower = gamma_tail(z, shape, False)
            step = np.log(lower / (1 - p if upper else p)) * lower / np.exp(log_poisson(shape - 1, z))
            z = np.where(is_rough, z - step, z)
    return z if np.all(shape) else np.where(shape == 0, np.where(p == (not upper), np.inf, 0 * p), z)
