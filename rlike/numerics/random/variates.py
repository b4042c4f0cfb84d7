"""Exponential, gamma, Poisson and beta draws, and their mixtures, by the algorithms that R's manual cites.

A sampler reads its `source` from position `at`, and returns its draw with the next unread position. What
depends only on the parameters comes from its set-up function. Python and numba run the same code, which stays
in one file so that numba's cache notices every change.
"""

import math
import sys
from collections.abc import Callable
from inspect import isfunction
from typing import Any, NamedTuple

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.numerics.random.inversion import draw_by_table, invert_each
from rlike.numerics.random.stream import PIECE, SMALLEST_UNIFORM, STEPS_PER_DRAW, STREAM, Words, as_uniform
from rlike.numerics.threads import parallel_map
from rlike.numerics.tiers import Tiered

_Draw = tuple[float, int]
_Pair = tuple[float, float]
# The words, and two tables of what starts at each: the normal draw and the exponential one, or NaN where
# that is not known yet. The beta sampler has its two logarithms there instead.
_Source = tuple[Words, Floats, Floats]

_LARGEST = sys.float_info.max
_LOG_LARGEST = math.log(_LARGEST)
_UNUSED, _NOT_KNOWN = np.zeros(1), np.full(1, np.nan)

_LOG_2 = math.log(2)
_LOG_2_MULTIPLES = np.cumsum([0.0] + [_LOG_2] * 40)
_EXPONENTIAL_SUMS = np.append(np.cumsum([_LOG_2**k / math.factorial(k) for k in range(1, 16)]), 1.0)
# The doublings that leave a number with these ten leading bits below 1, or at 1.
_DOUBLINGS = np.array([10 - bits.bit_length() for bits in range(1024)])
_POWERS_OF_2 = 2.0 ** np.arange(1, 12)
_FACTORIALS = np.array([float(math.factorial(k)) for k in range(10)])

# Polynomials, highest power first. Those of the normal quantile are a numerator and a denominator.
# fmt: off
_CENTRE = (
    (2509.0809287301226727, 33430.575583588128105, 67265.770927008700853, 45921.953931549871457,
     13731.693765509461125, 1971.5909503065514427, 133.14166789178437745, 3.387132872796366608),
    (5226.495278852854561, 28729.085735721942674, 39307.89580009271061, 21213.794301586595867,
     5394.1960214247511077, 687.1870074920579083, 42.313330701600911252, 1.0),
)
_TAIL = (
    (7.7454501427834140764e-4, 0.0227238449892691845833, 0.24178072517745061177, 1.27045825245236838258,
     3.64784832476320460504, 5.7694972214606914055, 4.6303378461565452959, 1.42343711074968357734),
    (1.05075007164441684324e-9, 5.475938084995344946e-4, 0.0151986665636164571966, 0.14810397642748007459,
     0.68976733498510000455, 1.6763848301838038494, 2.05319162663775882187, 1.0),
)
_FAR_TAIL = (
    (2.01033439929228813265e-7, 2.71155556874348757815e-5, 0.0012426609473880784386, 0.026532189526576123093,
     0.29656057182850489123, 1.7848265399172913358, 5.4637849111641143699, 6.6579046435011037772),
    (2.04426310338993978564e-15, 1.4215117583164458887e-7, 1.8463183175100546818e-5, 7.868691311456132591e-4,
     0.0148753612908506148525, 0.13692988092273580531, 0.59983220655588793769, 1.0),
)
_GAMMA_OFFSET = (2.424e-4, 2.4511e-4, -7.388e-5, 0.00144121, 0.00801191, 0.02083148, 0.04166669, 0.0)
_GAMMA_SERIES = (0.1233795, -0.1367177, 0.1423657, -0.1662921, 0.2000062, -0.250003, 0.3333333, 0.0)
_POISSON_SERIES = (0.125006, -0.1384794, 0.1421878, -0.1661269, 0.2000118, -0.2500068, 0.3333333, -0.5)
# fmt: on


def _polynomial(c: tuple[float, ...], x: float) -> float:
    return ((((((c[0] * x + c[1]) * x + c[2]) * x + c[3]) * x + c[4]) * x + c[5]) * x + c[6]) * x + c[7]


def _at(table: Any, at: int) -> Any:
    """Reading wraps around, so no sampler checks for the end."""
    return table[at & (len(table) - 1)]


def _word(source: _Source, at: int) -> int:
    word: int = _at(source[0], at)
    return word


def _uniform(source: _Source, at: int) -> float:
    return max(_word(source, at) * 2.0**-32, SMALLEST_UNIFORM)


def _central_quantile(q: float) -> float:
    r = 0.180625 - q * q
    return q * _polynomial(_CENTRE[0], r) / _polynomial(_CENTRE[1], r)


def _tail_quantile(p: float) -> float:
    r = math.sqrt(-math.log(max(min(p, 1 - p), 2.0**-64)))
    if r <= 5:
        size = _polynomial(_TAIL[0], r - 1.6) / _polynomial(_TAIL[1], r - 1.6)
    else:
        size = _polynomial(_FAR_TAIL[0], r - 5) / _polynomial(_FAR_TAIL[1], r - 5)
    return math.copysign(size, p - 0.5)


def _fine_uniform(first: int, second: int) -> float:
    return ((first >> 5) + max(second * 2.0**-32, SMALLEST_UNIFORM)) * 2.0**-27


def _list_normals(words: Words, normals: Floats, tails: Ints) -> None:
    """The normal draw that would start at each word but the last. No branch here is hard to predict."""
    for at in range(len(words) - 1):
        q = _fine_uniform(words[at], words[at + 1]) - 0.5
        x = _central_quantile(q)
        normals[at] = x if abs(q) <= 0.425 else math.nan
    count = 0
    for at in range(len(words) - 1):
        tails[count] = at
        count += math.isnan(normals[at])
    for index in range(count):
        at = tails[index]
        normals[at] = _tail_quantile(_fine_uniform(words[at], words[at + 1]))
    normals[len(words) - 1] = math.nan


def _normal(source: _Source, at: int) -> _Draw:
    """Inversion as in `rnorm`, by Wichura (1988), algorithm AS 241."""
    known = _at(source[1], at)
    if not math.isnan(known):
        return known, at + 2
    p = _fine_uniform(_word(source, at), _word(source, at + 1))
    return _central_quantile(p - 0.5) if abs(p - 0.5) <= 0.425 else _tail_quantile(p), at + 2


def _exponential(source: _Source, at: int) -> _Draw:
    """Ahrens and Dieter (1972), algorithm SA. The leading zero bits give the multiple of log 2."""
    known = _at(source[2], at)
    if not math.isnan(known):
        return abs(known), at + 1 + 2 * (known < 0)
    zeros = _DOUBLINGS[_word(source, at) >> 22]
    u = _uniform(source, at) * _POWERS_OF_2[zeros]
    while u <= 1:
        u, zeros = u + u, zeros + 1
    u -= 1
    if u <= _LOG_2:
        return _LOG_2_MULTIPLES[zeros] + u, at + 1
    least, k = min(_uniform(source, at + 1), _uniform(source, at + 2)), 1
    while u > _EXPONENTIAL_SUMS[k]:
        least, k = min(least, _uniform(source, at + k + 2)), k + 1
    return _LOG_2_MULTIPLES[zeros] + least * _LOG_2, at + k + 2


def _list_exponentials(words: Words, exponentials: Floats) -> None:
    """The exponential draw that would start at each word: negated if it spends three, and NaN if more."""
    for at in range(len(words) - 2):
        u, multiple = words[at] * 2.0**-31, 0.0
        for _ in range(7):
            multiple += _LOG_2 if u <= 1 else 0.0
            u = u + u if u <= 1 else u
        u -= 1
        least = max(min(words[at + 1], words[at + 2]) * 2.0**-32, SMALLEST_UNIFORM)
        e = multiple + u if u <= _LOG_2 else -(multiple + least * _LOG_2)
        exponentials[at] = e if (u > 0) & (u <= _EXPONENTIAL_SUMS[1]) else math.nan
    exponentials[len(words) - 2] = exponentials[len(words) - 1] = math.nan


def _laplace(source: _Source, at: int, centre: float, spread: float) -> tuple[float, float, float, int]:
    """A double exponential draw, with the exponential and the uniform number that it was made from."""
    e, at = _exponential(source, at)
    u = 2 * _uniform(source, at) - 1
    return centre + math.copysign(spread * e, u), e, abs(u), at + 1


def _small_gamma(source: _Source, at: int, shape: float) -> _Draw:
    """Ahrens and Dieter (1974), algorithm GS, for a shape below 1."""
    b = 1 + math.exp(-1) * shape
    while True:
        p = b * _uniform(source, at)
        e, at = _exponential(source, at + 1)
        gap = max(1 - e, 0.0)
        if p >= 1:
            x = -math.log((b - p) / shape)
            if e >= (1 - shape) * math.log(x):
                return x, at
        # Three terms of the series of e^shape reject most of what the exact test would, and sooner.
        elif p <= 1 - shape * gap * (1 + 0.5 * (1 - shape) * gap):
            x = math.exp(math.log(p) / shape)
            if e >= x:
                return x, at


def _gamma_log_ratio(t: float, shape: float, s: float) -> float:
    """q(t), the log of the ratio of the transformed gamma density to the normal one."""
    offset, v = _polynomial(_GAMMA_OFFSET, 1 / shape), t / (s + s)
    if abs(v) <= 0.25:
        return offset + 0.5 * t * t * _polynomial(_GAMMA_SERIES, v)
    return offset - s * t + 0.25 * t * t + 2 * (shape - 0.5) * math.log(1 + v)


def _gamma(source: _Source, at: int, shape: float) -> _Draw:
    """Ahrens and Dieter (1982), algorithm GD: the square of a normal draw, accepted or replaced."""
    if shape < 1:
        return _small_gamma(source, at, shape) if shape > 0 else (0.0, at)
    s = math.sqrt(shape - 0.5)
    t = _normal(source, at)[0]
    x, u = s + 0.5 * t, _uniform(source, at + 2)
    # Only a negative t spends u. Its first word tells the sign, so the next draw need not wait for t.
    at += 3 - (_word(source, at) >> 31)
    if (t >= 0) | ((5.656854 - 12 * s) * u <= t * t * t):
        return x * x, at
    if x > 0 and math.log(1 - u) <= _gamma_log_ratio(t, shape, s):
        return x * x, at
    return _gamma_from_hat(source, at, shape, s)


def _gamma_from_hat(source: _Source, at: int, shape: float, s: float) -> _Draw:
    """Steps 8 to 12 of GD, which draw from the excess of the gamma density over the normal one."""
    if shape <= 3.686:
        centre, spread, height = 0.463 + s + 0.178 * (shape - 0.5), 1.235, 0.195 / s - 0.079 + 0.16 * s
    elif shape <= 13.022:
        centre, spread, height = 1.654 + 0.0076 * (shape - 0.5), 1.68 / s + 0.275, 0.062 / s + 0.024
    else:
        centre, spread, height = 1.77, 0.75, 0.1515 / s
    while True:
        t, e, u, at = _laplace(source, at, centre, spread)
        if t >= -0.71874483771719:
            q = _gamma_log_ratio(t, shape, s)
            if q > 0 and height * u <= math.expm1(min(q, _LOG_LARGEST)) * math.exp(e - 0.5 * t * t):
                x = s + 0.5 * t
                return x * x, at


def _small_poisson(u: float, mu: float) -> float:
    """Case B of PD, which is inversion. No uniform number is large enough to make it start again."""
    k, mass = 0, math.exp(-mu)
    while u > mass:
        k += 1
        u, mass = u - mass, mass * (mu / k)
    return float(k)


def _poisson_densities(k: float, mu: float, s: float) -> tuple[float, float, float, float]:
    """Procedure F of PD. The Poisson mass at k is py exp(px), and the discrete normal one fy exp(fx)."""
    if k < 10:
        px, py = -mu, mu**k / _FACTORIALS[int(k)]
    else:
        stirling, v = 1 / (12 * k), (mu - k) / k
        stirling -= 4.8 * stirling * stirling * stirling
        px = k * v * v * _polynomial(_POISSON_SERIES, v) if abs(v) <= 0.25 else k * math.log(1 + v) - (mu - k)
        px, py = px - stirling, 1 / math.sqrt(2 * math.pi * k)
    b1 = 1 / (24 * mu)
    b2 = 0.3 * b1 * b1
    c3 = b1 * b2 / 7
    x = (k - mu + 0.5) / s
    x *= x
    hermite = ((c3 * x + b2 - 15 * c3) * x + b1 - 6 * b2 + 45 * c3) * x + 1 - b1 + 3 * b2 - 15 * c3
    return px, py, -0.5 * x, hermite / (math.sqrt(2 * math.pi) * s)


def _poisson_set_up(mu: float, _: float) -> _Pair:
    return mu, math.sqrt(mu)


def _poisson(source: _Source, at: int, constants: _Pair) -> _Draw:
    """Ahrens and Dieter (1982), algorithm PD: a rounded normal draw, accepted or replaced.

    A mean below 10 spends one word whatever the count, so its inversion can wait: it comes back negated.
    """
    mu, s = constants
    if mu < 10:
        return 0 - mu, at + (mu > 0)
    t, at = _normal(source, at)
    k = np.floor(mu + s * t)
    if k >= 0:
        u, is_low, gap = _uniform(source, at), mu + s * t < np.floor(mu - 1.1484), mu - k
        at += int(is_low)
        if (not is_low) | (6 * mu * mu * u >= gap * gap * gap):
            return k, at
        px, py, fx, fy = _poisson_densities(k, mu, s)
        if fy - u * fy <= py * math.exp(px - fx):
            return k, at
    while True:
        t, e, u, at = _laplace(source, at, 1.8, 1.0)
        if t > -0.6744:
            k = np.floor(mu + s * t)
            px, py, fx, fy = _poisson_densities(k, mu, s)
            if 0.1069 / mu * u <= py * math.exp(px + e) - fy * math.exp(fx + e):
                return k, at


class _Beta(NamedTuple):
    """Cheng's constants. `a` is the smaller shape in BB, and the larger in BC."""

    a: float
    b: float
    is_swapped: bool
    beta: float
    gamma: float
    k1: float
    k2: float


def _beta_set_up(first: float, second: float) -> _Beta:
    low, high = min(first, second), max(first, second)
    if low > 1:
        beta = math.sqrt((low + high - 2) / (2 * low * high - (low + high)))
        return _Beta(low, high, first != low, beta, low + 1 / beta, 0.0, 0.0)
    if low == 0:
        return _Beta(0.0, 0.0, False, 0.0, 0.0, 0.0, 0.0)
    beta, delta = 1 / low, 1 + high - low
    k1 = delta * (0.0138889 + 0.0416667 * low) / (high * beta - 0.777778)
    return _Beta(high, low, first == low, beta, 0.0, k1, 0.25 + (0.5 + 0.25 / delta) * low)


def _beta_logs(u1: Floats, u2: Floats) -> tuple[Floats, Floats]:
    """The logit of u1, and the log of z, which is u1 u1 u2. Neither depends on the shapes."""
    return np.log(u1 / (1 - u1)), np.log(u1 * u1 * u2)


def _beta_source(words: Words) -> _Source:
    uniforms = as_uniform(words)
    return words, *_beta_logs(uniforms, np.roll(uniforms, -1))


def _passes_first(u1: Any, u2: Any, c: _Beta) -> Any:
    """Whether a trial of BC survives the tests that need no logarithm."""
    z = u1 * u1 * u2
    return ((u1 < 0.5) & (0.25 * u2 + z - u1 * u2 < c.k1)) | ((u1 >= 0.5) & (z < c.k2))


def _proposal(logit: Any, c: _Beta) -> tuple[Any, Any]:
    v = c.beta * logit
    return v, np.minimum(c.a * np.exp(v), _LARGEST)


def _passes_squeeze(u1: Any, u2: Any, log_z: Any, v: Any, w: Any, c: _Beta) -> Any:
    z = u1 * u1 * u2
    if c.b > 1:
        s = c.a + (c.gamma * v - 1.3862944) - w
        return (s + 2.609438 >= 5 * z) | (s > log_z)
    return (u1 >= 0.5) & (z <= 0.25)


def _is_under_beta(log_z: Any, v: Any, w: Any, c: _Beta) -> Any:
    alpha = c.a + c.b
    log_share = np.log(alpha / (c.b + w))
    if c.b > 1:
        return c.gamma * v - 1.3862944 + alpha * log_share >= log_z
    return alpha * (log_share + v) - 1.3862944 >= log_z


def _beta_value(w: Any, c: _Beta) -> Any:
    return (c.b if c.is_swapped else w) / (c.b + w)


def _beta(source: _Source, at: int, c: _Beta) -> _Draw:
    """Cheng (1978), algorithm BB where both shapes exceed 1, and otherwise BC. Its steps also take arrays."""
    if c.a == 0:
        # Two shapes of 0 leave a fair coin.
        return np.floor(2 * _uniform(source, at)), at + 1
    while True:
        u1, u2 = _uniform(source, at), _uniform(source, at + 1)
        if c.b > 1 or _passes_first(u1, u2, c):
            (v, w), log_z = _proposal(_at(source[1], at), c), _at(source[2], at)
            if _passes_squeeze(u1, u2, log_z, v, w, c) or _is_under_beta(log_z, v, w, c):
                return _beta_value(w, c), at + 2
        at += 2


def _as_given(first: float, second: float) -> _Pair:
    return first, second


def _scaled_exponential(source: _Source, at: int, given: _Pair) -> _Draw:
    e, at = _exponential(source, at)
    return given[0] * e, at


def _scaled_gamma(source: _Source, at: int, given: _Pair) -> _Draw:
    x, at = _gamma(source, at, given[0])
    return given[1] * x, at


def _student(source: _Source, at: int, given: _Pair) -> _Draw:
    df = given[0]
    z, at = _normal(source, at)
    if df == math.inf:
        return z, at
    x, at = _gamma(source, at, df / 2)
    root = math.sqrt(2 * x / df)
    return z / root if root > 0 else z * math.inf, at


def _noncentral_chisq(source: _Source, at: int, given: _Pair) -> _Draw:
    """A chi-squared draw on a Poisson number of pairs of degrees of freedom, plus a central one."""
    pairs, at = _poisson(source, at, _poisson_set_up(given[1] / 2, 0.0))
    if pairs < 0:
        pairs = _small_poisson(_uniform(source, at - 1), -pairs)
    shifted, at = _gamma(source, at, pairs)
    central, at = _gamma(source, at, given[0] / 2)
    return 2 * shifted + 2 * central, at


def _negative_binomial(source: _Source, at: int, given: _Pair) -> _Draw:
    """A Poisson draw whose mean is a gamma draw of this shape and scale."""
    mu, at = _scaled_gamma(source, at, given)
    return _poisson(source, at, _poisson_set_up(mu, 0.0)) if mu < math.inf else (math.nan, at)


_STEPS = [one for one in list(globals().values()) if isfunction(one) and one.__module__ == __name__]
_LIST_NORMALS, _LIST_EXPONENTIALS = Tiered(_list_normals, _STEPS), Tiered(_list_exponentials)


def _listed(words: Words, with_normals: bool, with_exponentials: bool) -> _Source:
    normals = exponentials = _NOT_KNOWN
    if with_normals:
        _LIST_NORMALS.compiled(words, normals := np.empty(len(words)), np.empty(len(words), np.int32))
    if with_exponentials:
        _LIST_EXPONENTIALS.compiled(words, exponentials := np.empty(len(words)))
    return words, normals, exponentials


def _finish_counts(drawn: Floats, last_words: Words) -> None:
    """Puts a Poisson count in place of each negated mean."""

    def finish(start: int) -> None:
        span = slice(start, start + 2 * PIECE)
        small = np.flatnonzero(drawn[span] < 0)
        logs, u = drawn[span][small], as_uniform(last_words[span][small])
        drawn[span][small] = invert_each(u, np.exp(logs), np.zeros(len(small)), -logs)

    parallel_map(finish, range(0, len(drawn), 2 * PIECE))


class _Sampler:
    """Makes `count` draws from R's stream, with each of two parameters given once or for each draw.

    A draw needs a normal one if its first parameter is at least `normal_from`, and exponential ones if that
    is less than `exponential_below`. `is_count` says that it ends with `_poisson`.
    """

    def __init__(
        self,
        draw: Callable[..., _Draw],
        normal_from: float = math.inf,
        exponential_below: float = 0,
        is_count: bool = False,
        set_up: Callable[..., Any] = _as_given,
    ) -> None:
        def fill(
            source: _Source, at: int, end: int, first: Floats, second: Floats, drawn: Floats, last: Words
        ) -> tuple[int, int]:
            """Makes the draws that start before `end`. Gives their number and the next position."""
            first_step, second_step = int(len(first) > 1), int(len(second) > 1)
            following = set_up(first[0], second[0])
            for done in range(len(drawn)):
                if at >= end:
                    return done, at
                constants = following
                # Set up one draw early, so that the processor has it ready after a mispredicted branch.
                if (first_step or second_step) and done + 1 < len(drawn):
                    following = set_up(first[(done + 1) * first_step], second[(done + 1) * second_step])
                drawn[done], at = draw(source, at, constants)
                if is_count:
                    last[done] = _word(source, at - 1)
            return len(drawn), at

        fill.__name__ = draw.__name__
        self._fill, self._is_beta, self._is_count = Tiered(fill, _STEPS), draw is _beta, is_count
        self._normal_from, self._exponential_below = normal_from, exponential_below

    def _prepare(self, first: Floats, is_compiled: bool) -> Callable[[Words], _Source]:
        """A table is made for every word, so it pays only in compiled code, and if many draws read it."""
        if self._is_beta:
            return _beta_source
        some = first[:: len(first) // 100 + 1]
        shares = (some >= self._normal_from).mean(), (some < self._exponential_below).mean()
        return lambda words: _listed(words, *(is_compiled and share > 0.2 for share in shares))

    def __call__(self, count: int, first: Floats, second: Floats = _UNUSED) -> Floats:
        # numba would compile anew for an array that is read-only or has gaps.
        first, second = (np.require(values, requirements=["C", "W"]) for values in (first, second))
        drawn, last_words, done = np.empty(count), np.empty(count * self._is_count, np.uint32), 0
        fill = self._fill.expect(STEPS_PER_DRAW * count)

        def walk(source: _Source, at: int, end: int) -> int:
            nonlocal done
            if done < count:
                parameters = (one[done:] if len(one) > 1 else one for one in (first, second))
                made, at = fill(source, at, end, *parameters, drawn[done:], last_words[done:])
                done += made
            return at

        with STREAM as stream, np.errstate(all="ignore"):
            stream.feed(count, self._prepare(first, fill != self._fill.interpreted), walk)
        if self._is_count:
            _finish_counts(drawn, last_words)
        return drawn


draw_exponential = _Sampler(_scaled_exponential)
draw_gamma = _Sampler(_scaled_gamma, 1, 1)
draw_student = _Sampler(_student, 0, 2)
draw_noncentral_chisq = _Sampler(_noncentral_chisq, 0, 2)
draw_negative_binomial = _Sampler(_negative_binomial, 0, 1, is_count=True)
_each_poisson = _Sampler(_poisson, 10, is_count=True, set_up=_poisson_set_up)
_each_beta = _Sampler(_beta, set_up=_beta_set_up)


def draw_poisson(count: int, mu: Floats) -> Floats:
    if len(mu) > 1 or not 0 < mu[0] < 10:
        return _each_poisson(count, mu)
    return draw_by_table(count, math.exp(-mu[0]), 0, mu[0])


def draw_beta(count: int, first: Floats, second: Floats) -> Floats:
    """With one pair of shapes, many trials are made at once, since each spends two words."""
    if len(first) > 1 or len(second) > 1 or first[0] == 0:
        return _each_beta(count, first, second)
    c, drawn, done = _beta_set_up(float(first[0]), float(second[0])), np.empty(count), 0

    def prepare(words: Words) -> tuple[Floats, ...]:
        u1, u2 = as_uniform(words[::2]), as_uniform(words[1::2])
        return u1, u2, *_beta_logs(u1, u2)

    def walk(trials: tuple[Floats, ...], at: int, end: int) -> int:
        nonlocal done
        u1, u2, logit, log_z = (one[: end // 2] for one in trials)
        v, w = _proposal(logit, c)
        is_accepted = _passes_squeeze(u1, u2, log_z, v, w, c) | _is_under_beta(log_z, v, w, c)
        kept = np.flatnonzero(is_accepted if c.b > 1 else is_accepted & _passes_first(u1, u2, c))
        kept = kept[: count - done]
        drawn[done : done + len(kept)] = _beta_value(w[kept], c)
        done += len(kept)
        return end if done < count else 2 * int(kept.max(initial=-1) + 1)

    with STREAM as stream, np.errstate(all="ignore"):
        stream.feed(count, prepare, walk)
    return drawn
