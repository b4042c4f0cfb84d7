"""Binomial draws: Kachitvichyanukul and Schmeiser (1988), "Binomial random variate generation", CACM 31(2).

The rarer outcome is counted, so p is at most one half.
"""

import math
from typing import NamedTuple

import numpy as np

from rlike.arrays import Floats
from rlike.numerics.random.inversion import draw_by_table, invert_each
from rlike.numerics.random.stream import PIECE, STEPS_PER_DRAW, STREAM, as_uniform
from rlike.numerics.threads import parallel_map
from rlike.numerics.tiers import Tiered

_SMALL_MEAN = 30
# From here on the size overflows R's integers, and R inverts the upper tail.
_HUGE = 2**31 - 1


def draw_binomial(count: int, n: Floats, prob: Floats) -> Floats:
    """`count` draws, with n >= 1 and 0 < prob < 1 given once or for each draw."""
    most = n.max()
    has_large_mean = most >= 2 * _SMALL_MEAN and (n * np.minimum(prob, 1 - prob)).max() >= _SMALL_MEAN
    if has_large_mean or most >= _HUGE:
        drawn = _by_rejection(count, n, prob)
    elif len(n) == len(prob) == 1:
        drawn = draw_by_table(count, *(one.item() for one in _recursion(n, prob)))
        return np.subtract(n, drawn, out=drawn) if prob[0] > 0.5 else drawn
    else:
        with STREAM as stream:
            drawn = stream.uniform(count)
        np.negative(drawn, out=drawn)

    def finish(start: int) -> None:
        """Puts a count in place of each negated uniform number."""
        span = slice(start, start + 2 * PIECE)
        counts, sizes, chances = (one if len(one) == 1 else one[span] for one in (drawn, n, prob))
        if most == 1:
            counts[:] = (-counts >= np.maximum(chances, 1 - chances)) != (chances > 0.5)
        elif len(rows := np.flatnonzero(counts < 0)):
            own = (np.broadcast_to(one, counts.shape)[rows] for one in (sizes, chances))
            counts[rows] = _by_inversion(-counts[rows], *own)

    parallel_map(finish, range(0, count, 2 * PIECE))
    return drawn


def _recursion(n: Floats, prob: Floats) -> tuple[Floats, Floats, Floats]:
    p = np.minimum(prob, 1 - prob)
    odds = p / (1 - p)
    return np.exp(n * np.log1p(-p)), -odds, odds * (n + 1)


def _by_inversion(u: Floats, n: Floats, prob: Floats) -> Floats:
    """Algorithm BINV. Arithmetic turns failures into successes sooner than choosing would."""
    counts = np.abs(invert_each(u.copy(), *_recursion(n, prob)) - n * (prob > 0.5))
    if (is_huge := n >= _HUGE).any():
        from scipy.stats import binom

        counts[is_huge] = binom.isf(u[is_huge], n[is_huge], prob[is_huge])
    return counts


def _by_rejection(count: int, n: Floats, prob: Floats) -> Floats:
    # numba would compile anew for an array that is read-only or has gaps.
    n, prob = (np.require(values, requirements=["C", "W"]) for values in (n, prob))
    drawn, done, fill = np.empty(count), 0, _FILL.expect(STEPS_PER_DRAW * count)

    def walk(uniforms: Floats, at: int, end: int) -> int:
        nonlocal done
        done, at = fill(uniforms, at, end, n, prob, drawn, done)
        return at

    with STREAM as stream:
        stream.feed(count, as_uniform, walk)
    return drawn


class _Hat(NamedTuple):
    """A triangle, two parallelograms and two exponential tails. Each area includes those before it."""

    n: float
    p: float
    middle: float
    radius: float
    height: float
    left_rate: float
    right_rate: float
    with_sides: float
    with_left_tail: float
    area: float


def _hat(n: float, prob: float) -> _Hat:
    p = min(prob, 1 - prob)
    if n * p < _SMALL_MEAN or n >= _HUGE:
        return _Hat(n, p, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    q, peak = 1 - p, n * p + p
    middle = math.floor(peak) + 0.5
    radius = math.floor(2.195 * math.sqrt(n * p * q) - 4.6 * q) + 0.5
    left, right = middle - radius, middle + radius
    height = 0.134 + 20.5 / (15.3 + math.floor(peak))
    left_slope, right_slope = (peak - left) / (peak - left * p), (right - peak) / (right * q)
    left_rate, right_rate = left_slope * (1 + left_slope / 2), right_slope * (1 + right_slope / 2)
    with_sides = radius * (1 + height + height)
    with_left_tail = with_sides + height / left_rate
    area = with_left_tail + height / right_rate
    return _Hat(n, p, middle, radius, height, left_rate, right_rate, with_sides, with_left_tail, area)


def _trial(u: float, v: float, hat: _Hat) -> int:
    """Algorithm BTPE: a count, or -1 if it is rejected."""
    u *= hat.area
    if u <= hat.radius:
        return int(hat.middle - hat.radius * v + u)
    if u <= hat.with_sides:
        x = hat.middle - hat.radius + (u - hat.radius) / hat.height
        v = v * hat.height + 1 - abs(hat.middle - x) / hat.radius
        if v > 1:
            return -1
    elif u <= hat.with_left_tail:
        x = hat.middle - hat.radius + math.log(v) / hat.left_rate
        v *= (u - hat.with_sides) * hat.left_rate
    else:
        x = hat.middle + hat.radius - math.log(v) / hat.right_rate
        v *= (u - hat.with_left_tail) * hat.right_rate
    y = int(x)
    return y if 0 <= y <= hat.n and v > 0 and _is_under_density(hat.n, hat.p, y, math.log(v)) else -1


def _is_under_density(n: float, p: float, y: int, log_v: float) -> bool:
    """Step 5: is v below f(y) / f(mode)? By a squeeze, and then by Stirling's formula."""
    mode, variance = math.floor(n * p + p), n * p * (1 - p)
    k = abs(y - mode)
    is_near = k < variance / 2 - 1
    normal = -k * k / (2 * variance)
    margin = k / variance * ((k * (k / 3 + 0.625) + 1 / 6) / variance + 0.5)
    if is_near and abs(log_v - normal) > margin:
        return log_v < normal
    a, b, c, d = mode + 1.0, n + 1 - mode, y + 1.0, n - y + 1
    bound = (mode + 0.5) * math.log(a / c) + (n - mode + 0.5) * math.log(b / d)
    bound += (y - mode) * math.log(d * p / (c * (1 - p))) + _stirling_error(a) + _stirling_error(b)
    # Away from the mode, the paper adds the corrections at y where the exact ratio subtracts them. So does R.
    return log_v <= bound + (1 if is_near and k > 20 else -1) * (_stirling_error(c) + _stirling_error(d))


def _stirling_error(x: float) -> float:
    inverse = 1 / x
    square = inverse * inverse
    return (13860 - (462 - (132 - (99 - 140 * square) * square) * square) * square) * inverse / 166320


def _fill(
    uniforms: Floats, at: int, end: int, n: Floats, prob: Floats, drawn: Floats, done: int
) -> tuple[int, int]:
    """Goes on with the trials that start before `end`. Gives `done` and the next position.

    A draw by inversion is left as its uniform number, negated.
    """
    n_step, prob_step = int(len(n) > 1), int(len(prob) > 1)
    hat = _hat(n[0], prob[0])
    while done < len(drawn) and at < end:
        if n_step or prob_step:
            hat = _hat(n[done * n_step], prob[done * prob_step])
        if hat.area == 0:
            drawn[done], done, at = -uniforms[at], done + 1, at + 1
            continue
        y = -1
        while y < 0 and at < end:
            y, at = _trial(uniforms[at], uniforms[at + 1], hat), at + 2
        drawn[done] = hat.n - y if prob[done * prob_step] > 0.5 else y
        done += y >= 0
    return done, at


_FILL = Tiered(_fill, [_hat, _trial, _is_under_density, _stirling_error])
