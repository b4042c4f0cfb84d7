"""The binomial and Poisson laws on plain arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from rlike.arrays import Bools, Floats, Ints
from rlike.numerics.gamma_functions import LARGE_COUNT, gamma_tail, log_binomial, log_poisson, times_log
from rlike.numerics.laws import Law
from rlike.numerics.shape_laws import BETA, GAMMA, beta_tail

# A count this near to a whole number is that number, as in R.
FUZZ = 1e-7
# So that the quantile of a tail is the count that gave it, although the tail was rounded.
_SLACK = 8 * np.finfo(float).eps
_LOG_FACTORIALS = special.gammaln(np.arange(1.0, LARGE_COUNT + 1))


def is_fraction(x: Floats) -> Bools:
    gap = np.abs(x - np.rint(x))
    return np.asarray(gap > FUZZ)


def _tabled(function: Callable[..., Floats], k: Floats, *parameters: Floats) -> Floats:
    """A function of whole numbers, worked out once for each if they repeat."""
    if len(k) > 64 and all(len(one) == 1 for one in parameters):
        low, high = k.min(), k.max()
        if high - low < len(k) / 2 and high < 2**53:
            table: Floats = function(np.arange(low, high + 1), *parameters)
            return np.asarray(table.take((k - low).astype(np.intp)))
    return function(k, *parameters)


def _on_counts(log_mass: Callable[..., Floats], x: Floats, *parameters: Floats) -> Floats:
    k = np.rint(x)
    logs = _tabled(log_mass, k, *parameters)
    return logs if (k == x).all() else np.where(is_fraction(x), logs - np.inf, logs)


def _up_to(tail: Callable[..., Floats], x: Floats, *rest: Floats | bool) -> Floats:
    *parameters, upper = rest
    return _tabled(partial(tail, upper=upper), np.floor(x + FUZZ), *map(np.asarray, parameters))


def _binomial_log_mass(k: Floats, n: Floats, p: Floats) -> Floats:
    logs = times_log(k, p) + np.where(k == n, 0, (n - k) * np.log1p(-p))
    if n.max(initial=0) < LARGE_COUNT:
        whole, left, right = (_LOG_FACTORIALS.take(one.astype(np.intp), mode="clip") for one in (n, k, n - k))
        logs += whole - left - right
    else:
        # At the ends there is one way, and the plain form is exact.
        logs = np.where((k != 0) & (k != n), log_binomial(k, n, p), logs)
    return np.where((k < 0) | (k > n), 0 * (n + p) - np.inf, logs)


def _binomial_tail(k: Floats, n: Floats, p: Floats, upper: bool) -> Floats:
    inside = beta_tail(p, k + 1, n - k, not upper)
    return np.where((k < 0) | (k >= n), ((k < 0) == upper) + 0 * (n + p), inside)


def _binomial_far_log_tail(k: Floats, n: Floats, p: Floats, upper: bool) -> Floats:
    inside = BETA.far_log_tail(np.broadcast_to(p, k.shape), k + 1, n - k, not upper)
    return np.where((k < 0) | (k >= n), -np.inf, inside)


def _poisson_log_mass(k: Floats, mu: Floats) -> Floats:
    return np.where((k < 0) | (k == np.inf) | (mu == np.inf), np.minimum(mu, -np.inf), log_poisson(k, mu))


def _poisson_tail(k: Floats, mu: Floats, upper: bool) -> Floats:
    inside = gamma_tail(mu, k + 1, not upper)
    return np.where(k < 0, np.minimum(mu, 0) + upper, inside)


def _poisson_far_log_tail(k: Floats, mu: Floats, upper: bool) -> Floats:
    inside = GAMMA.far_log_tail(np.broadcast_to(mu, k.shape), k + 1, 1, not upper)
    return np.where(k < 0, -np.inf, inside)


@dataclass(frozen=True)
class CountLaw(Law):
    """`outline` gives the mean, the variance, the third cumulant over the variance, and the largest count."""

    outline: Callable[..., tuple[Floats, ...]]

    def log_inverse(self, log_p: Floats, *parameters: Floats, upper: bool) -> Floats:
        return self.quantile(log_p, parameters, upper, is_log=True)

    def quantile(self, p: Floats, parameters: tuple[Floats, ...], upper: bool, is_log: bool) -> Floats:
        """The smallest count whose tail reaches p, searched for from a Cornish-Fisher guess."""
        mean, variance, skew, largest = self.outline(*parameters)
        z = (special.ndtri_exp if is_log else special.ndtri)(p) * (-1 if upper else 1)
        guess = np.clip(np.floor(mean + np.sqrt(variance) * z + skew * (z * z - 1) / 6 + 0.5), 0, largest)
        target = p * (1 + _SLACK if upper != is_log else 1 - _SLACK)

        def is_reached(k: Floats, rows: Ints) -> Bools:
            own = [one if len(one) == 1 else one[rows] for one in parameters]
            tail = self.log_tail(k, *own, upper=upper) if is_log else self.tail(k, *own, upper)
            return np.asarray(tail <= target[rows] if upper else tail >= target[rows])

        # Up to `low` the tail falls short, and from `high` on it suffices.
        low, high, step = np.full(len(p), -1.0), np.broadcast_to(largest, p.shape).astype(float), 1.0
        rows = np.flatnonzero(np.isfinite(guess) & np.isfinite(z))
        k = guess[rows]
        while len(rows):
            reached = is_reached(k, rows)
            high[rows] = above = np.where(reached, k, high[rows])
            low[rows] = below = np.where(reached, low[rows], k)
            middle = np.floor((below + above) / 2)
            k = np.where(reached, np.maximum(k - step, middle), np.minimum(k + step, middle))
            is_open = np.flatnonzero((below < middle) & (middle < above) | (above == np.inf) & (k < np.inf))
            rows, k, step = rows[is_open], k[is_open], 2 * step
        at_end = np.where((z == -np.inf) | (mean == 0) & (largest == np.inf), 0, largest)
        return np.where(np.isfinite(z + variance), high, np.where(np.isinf(z), at_end + 0 * mean, np.nan))


BINOMIAL: CountLaw = CountLaw(
    log_density=partial(_on_counts, _binomial_log_mass),
    tail=partial(_up_to, _binomial_tail),
    inverse=lambda p, n, prob, upper: BINOMIAL.quantile(p, (n, prob), upper, is_log=False),
    far_log_tail=partial(_up_to, _binomial_far_log_tail),
    outline=lambda n, p: (n * p, n * p * (1 - p), 1 - 2 * p, n),
)
POISSON: CountLaw = CountLaw(
    log_density=partial(_on_counts, _poisson_log_mass),
    tail=partial(_up_to, _poisson_tail),
    inverse=lambda p, mu, upper: POISSON.quantile(p, (mu,), upper, is_log=False),
    far_log_tail=partial(_up_to, _poisson_far_log_tail),
    outline=lambda mu: (mu, mu, np.ones(1), np.full(1, np.inf)),
)
