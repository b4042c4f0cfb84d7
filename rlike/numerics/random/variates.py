"""Exponential, gamma, Poisson and beta draws, and their mixtures, by the algorithms that R's manual cites.

A sampler reads its `source` from position `at`, and returns its draw with the next unread position. What
depends only on the parameters comes from its set-up function. Python and numba run the same code, which stays
in one file so that numba's cache notices every change.
"""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from inspect import isfunction
from typing import Any, NamedTuple

import numpy as np

from rlike.arrays import Floats
from rlike.numerics.random.stream import PIECE, STREAM, Words, as_uniform
from rlike.numerics.threads import parallel_map
from rlike.numerics.tiers import Tiered

_Draw = tuple[float, int]
_Pair = tuple[float, float]
# The words, and the normal draw that starts at each or NaN where it is not known yet.
_Source = tuple[Words, Floats]

_LARGEST = sys.float_info.max
_LOG_LARGEST = math.log(_LARGEST)
_SMALLEST_UNIFORM = 0.5 / (2**32 - 1)
# A power of two, and far more than any one draw uses.
_FEWEST_WORDS = 512
# Python takes as long over a draw as over this many steps of a plain loop.
_STEPS_PER_DRAW = 10
_LARGEST_LISTED = 35
_FEWEST_TO_SPLIT, _LONGEST_HALF = 50_000, 1 << 19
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


def _word(source: _Source, at: int) -> int:
    """Reading wraps around, so no sampler checks for the end. A draw that passed it is made again."""
    word: int = source[0][at & (len(source[0]) - 1)]
    return word


def _uniform(source: _Source, at: int) -> float:
    return max(_word(source, at) * 2.0**-32, _SMALLEST_UNIFORM)


def _central_quantile(q: float) -> float:
    r = 0.180625 - q * q
    return q * _polynomial(_CENTRE[0], r) / _polynomial(_CENTRE[1], r)


def _central_normals(words: Words, normals: Floats) -> None:
    """The normal draw that would start at each word, or NaN in the tails. This loop vectorizes."""
    for at in range(len(words) - 1):
        q = ((words[at] >> 5) + max(words[at + 1] * 2.0**-32, _SMALLEST_UNIFORM)) * 2.0**-27 - 0.5
        x = _central_quantile(q)
        normals[at] = x if abs(q) <= 0.425 else math.nan
    normals[len(words) - 1] = math.nan


def _normal(source: _Source, at: int) -> _Draw:
    """Inversion as in `rnorm`, by Wichura (1988), algorithm AS 241."""
    known = source[1][at & (len(source[1]) - 1)]
    if not math.isnan(known):
        return known, at + 2
    p = ((_word(source, at) >> 5) + _uniform(source, at + 1)) * 2.0**-27
    if abs(p - 0.5) <= 0.425:
        return _central_quantile(p - 0.5), at + 2
    r = math.sqrt(-math.log(max(min(p, 1 - p), 2.0**-64)))
    if r <= 5:
        size = _polynomial(_TAIL[0], r - 1.6) / _polynomial(_TAIL[1], r - 1.6)
    else:
        size = _polynomial(_FAR_TAIL[0], r - 5) / _polynomial(_FAR_TAIL[1], r - 5)
    return math.copysign(size, p - 0.5), at + 2


def _exponential(source: _Source, at: int) -> _Draw:
    """Ahrens and Dieter (1972), algorithm SA. The leading zero bits give the multiple of log 2."""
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
        if p >= 1:
            x = -math.log((b - p) / shape)
            if e >= (1 - shape) * math.log(x):
                return x, at
        else:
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


def _poisson_set_up(mu: float, _: float) -> _Pair:
    """The mean, and the chance of 0 if it is small or else the standard deviation."""
    return mu, math.exp(-mu) if mu < 10 else math.sqrt(mu)


def _small_poisson(source: _Source, at: int, mu: float, at_zero: float) -> _Draw:
    """Case B of PD: inversion, which starts again if it passes 35."""
    while True:
        u, mass, total = _uniform(source, at), at_zero, at_zero
        at += 1
        for k in range(_LARGEST_LISTED + 1):
            if u <= total:
                return float(k), at
            mass *= mu / (k + 1)
            total += mass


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


def _poisson(source: _Source, at: int, constants: _Pair) -> _Draw:
    """Ahrens and Dieter (1982), algorithm PD: a rounded normal draw, accepted or replaced."""
    mu, s = constants
    if mu < 10:
        return _small_poisson(source, at, mu, s) if mu > 0 else (0.0, at)
    t, at = _normal(source, at)
    k = np.floor(mu + s * t)
    if k >= 0:
        u, is_low, gap = _uniform(source, at), k < np.floor(mu - 1.1484), mu - k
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


def _beta_trial(u1: Any, u2: Any, c: _Beta) -> tuple[Any, Any]:
    """Cheng (1978), algorithm BB where both shapes exceed 1, and otherwise BC: a value and its acceptance.

    The uniform numbers may be arrays, since every trial spends two.
    """
    v, z, alpha = c.beta * np.log(u1 / (1 - u1)), u1 * u1 * u2, c.a + c.b
    w = np.minimum(c.a * np.exp(v), _LARGEST)
    log_z, log_share = np.log(z), np.log(alpha / (c.b + w))
    if c.b > 1:
        r = c.gamma * v - 1.3862944
        s = c.a + r - w
        is_accepted = (s + 2.609438 >= 5 * z) | (s > log_z) | (r + alpha * log_share >= log_z)
    else:
        is_under = alpha * (log_share + v) - 1.3862944 >= log_z
        on_left = (u1 < 0.5) & (0.25 * u2 + z - u1 * u2 < c.k1) & is_under
        is_accepted = on_left | ((u1 >= 0.5) & ((z <= 0.25) | ((z < c.k2) & is_under)))
    return c.b / (c.b + w) if c.is_swapped else w / (c.b + w), is_accepted


def _beta(source: _Source, at: int, c: _Beta) -> _Draw:
    if c.a == 0:
        # Two shapes of 0 leave a fair coin.
        return np.floor(2 * _uniform(source, at)), at + 1
    while True:
        x, is_accepted = _beta_trial(_uniform(source, at), _uniform(source, at + 1), c)
        at += 2
        if is_accepted:
            return x, at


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
    shifted, at = _gamma(source, at, pairs)
    central, at = _gamma(source, at, given[0] / 2)
    return 2 * shifted + 2 * central, at


def _negative_binomial(source: _Source, at: int, given: _Pair) -> _Draw:
    """A Poisson draw whose mean is a gamma draw of this shape and scale."""
    mu, at = _scaled_gamma(source, at, given)
    return _poisson(source, at, _poisson_set_up(mu, 0.0)) if mu < math.inf else (math.nan, at)


_STEPS = [one for one in list(globals().values()) if isfunction(one) and one.__module__ == __name__]
_CENTRAL_NORMALS = Tiered(_central_normals, _STEPS)


class _Sampler:
    """Makes `count` draws from R's stream, with each of two parameters given once or for each draw.

    A draw starts with a normal one if its first parameter is at least `normal_from`.
    """

    def __init__(
        self, draw: Callable[..., _Draw], normal_from: float, set_up: Callable[..., Any] = _as_given
    ) -> None:
        def fill(source: _Source, end: int, first: Floats, second: Floats, drawn: Floats) -> tuple[int, int]:
            """Makes the draws that need no word from `end` on. Gives their number and the words used."""
            used, first_step, second_step = 0, int(len(first) > 1), int(len(second) > 1)
            constants = set_up(first[0], second[0])
            for done in range(len(drawn)):
                if first_step or second_step:
                    constants = set_up(first[done * first_step], second[done * second_step])
                drawn[done], at = draw(source, used, constants)
                if at > end:
                    return done, used
                used = at
            return len(drawn), used

        fill.__name__ = draw.__name__
        self._fill, self._normal_from = Tiered(fill, _STEPS), normal_from

    def __call__(self, count: int, first: Floats, second: Floats = _UNUSED) -> Floats:
        # numba would compile anew for an array that is read-only or has gaps.
        first, second = (np.require(values, requirements=["C", "W"]) for values in (first, second))
        drawn, done, fill = np.empty(count), 0, self._fill.expect(_STEPS_PER_DRAW * count)
        size = min(max(1 << (4 * count).bit_length(), _FEWEST_WORDS), PIECE)
        is_compiled = fill != self._fill.interpreted
        walk = _Walk(fill, is_compiled and first.max() >= self._normal_from, first, second)
        # Halves are sized for draws of two words or more, and an exponential one is quick anyway.
        may_split = (
            is_compiled and len(first) == len(second) == 1 and first[0] > 0 and self._normal_from < math.inf
        )
        with STREAM as stream, np.errstate(all="ignore"):
            while done < count:
                if may_split and count - done >= _FEWEST_TO_SPLIT:
                    half = min(count - done, _LONGEST_HALF) // 2 * 2
                    made, used = walk.in_halves(stream.peek(2 * half + PIECE), half, drawn[done:])
                else:
                    made, used = walk.piece(stream.peek(size), size, drawn, done)
                stream.skip(used)
                done += made
        return drawn


@dataclass(frozen=True)
class _Walk:
    """A sampler's loop with its parameters. Each method gives the number of draws made and of words used."""

    fill: Callable[..., tuple[int, int]]
    looks_ahead: bool
    first: Floats
    second: Floats

    def piece(self, words: Words, end: int, drawn: Floats, done: int) -> tuple[int, int]:
        normals = _NOT_KNOWN
        if self.looks_ahead:
            _CENTRAL_NORMALS.compiled(words, normals := np.empty(len(words)))
        first, second = (one[done:] if len(one) > 1 else one for one in (self.first, self.second))
        return self.fill((words, normals), end, first, second, drawn[done:])

    def span(self, words: Words, end: int, drawn: Floats) -> tuple[int, int]:
        done = at = 0
        while True:
            made, used = self.piece(words[at : at + PIECE], min(end - at, PIECE), drawn, done)
            done, at = done + made, at + used
            if not made:
                return done, at

    def in_halves(self, words: Words, half: int, drawn: Floats) -> tuple[int, int]:
        """A second thread guesses that a draw starts half way. Its draws count from where the walks meet."""
        guessed = np.empty(half)
        (done, at), (made, used) = parallel_map(
            lambda job: self.span(job[0], half, job[1]), [(words, drawn), (words[half:], guessed)]
        )
        wasted, other = 0, half
        while at != other and max(at, other) < half + _FEWEST_WORDS and done < len(drawn):
            if at < other:
                at += self.piece(words[at : at + _FEWEST_WORDS], _FEWEST_WORDS, drawn[: done + 1], done)[1]
                done += 1
            else:
                other += self.piece(words[other : other + _FEWEST_WORDS], _FEWEST_WORDS, guessed[:1], 0)[1]
                wasted += 1
        if at != other or done + made - wasted > len(drawn):
            return done, at
        drawn[done : done + made - wasted] = guessed[wasted:made]
        return done + made - wasted, half + used


draw_exponential = _Sampler(_scaled_exponential, math.inf)
draw_gamma = _Sampler(_scaled_gamma, 1)
draw_student = _Sampler(_student, 0)
draw_noncentral_chisq = _Sampler(_noncentral_chisq, 0)
draw_negative_binomial = _Sampler(_negative_binomial, 0)
_each_poisson = _Sampler(_poisson, 10, _poisson_set_up)
_each_beta = _Sampler(_beta, math.inf, _beta_set_up)


def _by_trials(count: int, cost: int, accepted: Callable[[Words], Floats]) -> Floats:
    """Where every trial spends `cost` words and has the same parameters, many are made at once."""
    drawn, done = np.empty(count), 0
    with STREAM as stream, np.errstate(all="ignore"):
        while done < count:
            values = accepted(stream.words(min(cost * (count - done), PIECE)))
            drawn[done : done + len(values)] = values
            done += len(values)
    return drawn


def draw_poisson(count: int, mu: Floats) -> Floats:
    """One small mean gets a table of its distribution function, as in case B of PD."""
    if len(mu) > 1 or not 0 < mu[0] < 10:
        return _each_poisson(count, mu)
    totals = np.cumsum(np.cumprod(np.append(math.exp(-mu[0]), mu / np.arange(1, _LARGEST_LISTED + 1))))
    # The top 11 bits of a word nearly always settle the count.
    ends = totals.searchsorted(np.arange(2049) / 2048)
    guide = np.where((ends[:-1] == ends[1:]) & (ends[1:] <= _LARGEST_LISTED), ends[1:], -1.0)

    def accepted(words: Words) -> Floats:
        counts = guide.take(words >> 21, mode="clip")
        unsettled = np.flatnonzero(counts < 0)
        counts[unsettled] = found = totals.searchsorted(as_uniform(words[unsettled]))
        return counts[counts <= _LARGEST_LISTED] if found.max(initial=0) > _LARGEST_LISTED else counts

    return _by_trials(count, 1, accepted)


def draw_beta(count: int, first: Floats, second: Floats) -> Floats:
    if len(first) > 1 or len(second) > 1 or first[0] == 0:
        return _each_beta(count, first, second)
    constants = _beta_set_up(float(first[0]), float(second[0]))

    def accepted(words: Words) -> Floats:
        values, is_accepted = _beta_trial(as_uniform(words[::2]), as_uniform(words[1::2]), constants)
        return np.compress(is_accepted, values)

    return _by_trials(count, 2, accepted)
