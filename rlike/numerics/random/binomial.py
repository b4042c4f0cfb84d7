"""Binomial draws: Kachitvichyanukul and Schmeiser (1988), "Binomial random variate generation", CACM 31(2).

A trial turns uniform numbers into a count, or into REJECTED. Parameters are arrays that broadcast against the
uniform numbers, with p at most one half.
"""

import numpy as np

from rlike.arrays import Bools, Floats
from rlike.numerics.random.stream import PIECE, Stream, as_uniform

REJECTED = -1.0
_SMALL_MEAN = 30
_LONGEST_SEARCH = 111
_HUGE = 2**31 - 1
# When parameters vary, this many draws are tried at once, each at this many places in the stream.
_BATCH, _PLACES = 64, 48


def draw_binomial(stream: Stream, count: int, n: Floats, prob: Floats) -> Floats:
    """`count` draws, with n >= 1 and 0 < prob < 1 given once or for each draw."""
    fixed = len(n) == len(prob) == 1
    drawn = np.empty(count)
    with np.errstate(all="ignore"):
        for start in range(0, count, PIECE):
            span = slice(start, start + PIECE)
            own = (values if len(values) == 1 else values[span] for values in (n, prob))
            _fill(drawn[span], stream, fixed, *np.broadcast_arrays(*own))
    return drawn


def _fill(drawn: Floats, stream: Stream, fixed: bool, n: Floats, prob: Floats) -> None:
    p, done = np.minimum(prob, 1 - prob), 0
    if n.max() >= _HUGE:
        p = np.where(n >= _HUGE, prob, p)
    while done < len(drawn):
        if fixed:
            values = _same_parameters(stream, len(drawn) - done, n, p)
        else:
            values = _varying_parameters(stream, n[done:], p[done:])
        drawn[done : done + len(values)] = values
        done += len(values)
    # A count of failures becomes one of successes. Arithmetic is quicker here than choosing.
    drawn -= n * (p != prob)
    np.abs(drawn, out=drawn)


def _needs_two(n: Floats, p: Floats) -> Bools:
    return (n * p >= _SMALL_MEAN) & (n < _HUGE)


def _same_parameters(stream: Stream, trials: int, n: Floats, p: Floats) -> Floats:
    if _needs_two(n, p)[0]:
        uniform = stream.uniform(2 * trials)
        values = _btpe(n, p, uniform[::2], uniform[1::2])
    else:
        values = (_quantile if n[0] >= _HUGE else _inversion)(n, p, stream.uniform(trials))
    return np.compress(values != REJECTED, values)


def _varying_parameters(stream: Stream, n: Floats, p: Floats) -> Floats:
    """At least the first of these draws, and as many more as one look ahead settles."""
    if not (n[:_BATCH] * p[:_BATCH] >= _SMALL_MEAN).any():
        run = int(np.argmax(n * p >= _SMALL_MEAN)) or len(p)
        values = _inversion(n[:run], p[:run], as_uniform(stream.peek(run)))
        settled = run if values.min() != REJECTED else int(values.argmin())
        stream.skip(min(settled + 1, run))
        return values[:settled]

    n, p = n[:_BATCH, None], p[:_BATCH, None]
    costs = 1 + _needs_two(n, p)[:, 0]
    places = (np.cumsum(costs) - costs)[:, None] + np.arange(_PLACES)
    uniform = as_uniform(stream.peek(int(costs.sum()) + _PLACES))
    trials, two, huge = np.empty(places.shape), costs == 2, n[:, 0] >= _HUGE
    trials[two] = _btpe(n[two], p[two], uniform[places[two]], uniform[places[two] + 1])
    for method, rows in (_inversion, ~two & ~huge), (_quantile, huge):
        if rows.any():
            trials[rows] = method(n[rows], p[rows], uniform[places[rows]])

    drawn, wasted = [], 0
    for outcomes, cost in zip(trials, costs.tolist(), strict=True):
        while wasted < _PLACES and outcomes[wasted] == REJECTED:
            wasted += cost
        if wasted >= _PLACES:
            break
        drawn.append(outcomes[wasted])
    stream.skip(int(costs[: len(drawn)].sum()) + wasted)
    return np.array(drawn)


def _inversion(n: Floats, p: Floats, u: Floats) -> Floats:
    """Algorithm BINV: walks up from zero until the cumulative probability passes u."""
    odds = p / (1 - p)
    mass = (1 - p) ** n
    if n.max() == 1:
        return (u >= mass).astype(float)
    values, beyond = np.zeros(u.shape), u >= mass
    for k in range(1, _LONGEST_SEARCH + 1):
        if not beyond.any():
            break
        values += beyond
        u, mass = u - mass, mass * (odds * (n + 1) / k - odds)
        beyond &= u >= mass
    values[beyond] = REJECTED
    return values


def _quantile(n: Floats, p: Floats, u: Floats) -> Floats:
    """The smallest count whose upper tail is at most u, which R uses where n overflows its integers."""
    from scipy.stats import binom

    return np.asarray(binom.isf(u, n, p))


def _btpe(n: Floats, p: Floats, u: Floats, v: Floats) -> Floats:
    """Algorithm BTPE: rejection from a triangle, two parallelograms and two exponential tails."""
    q, peak = 1 - p, n * p + p
    middle = np.floor(peak) + 0.5
    radius = np.floor(2.195 * np.sqrt(n * p * q) - 4.6 * q) + 0.5
    left, right = middle - radius, middle + radius
    height = 0.134 + 20.5 / (15.3 + np.floor(peak))
    left_slope, right_slope = (peak - left) / (peak - left * p), (right - peak) / (right * q)
    left_rate, right_rate = left_slope * (1 + left_slope / 2), right_slope * (1 + right_slope / 2)
    with_sides = radius * (1 + height + height)
    with_left_tail = with_sides + height / left_rate
    u = u * (with_left_tail + height / right_rate)

    values = np.floor(middle - radius * v + u)
    outside = np.nonzero(u > radius)

    def there(parameter: Floats) -> Floats:
        return parameter if parameter.ndim == 1 else parameter[outside[0], 0]

    u, v = u[outside], v[outside]
    n, p, middle, radius, left, right = map(there, (n, p, middle, radius, left, right))
    height, left_rate, right_rate = map(there, (height, left_rate, right_rate))
    with_sides, with_left_tail = there(with_sides), there(with_left_tail)

    in_sides, in_left_tail, log_v = u <= with_sides, u <= with_left_tail, np.log(v)
    x = np.where(in_left_tail, left + log_v / left_rate, right - log_v / right_rate)
    x = np.where(in_sides, left + (u - radius) / height, x)
    tail_v = v * np.where(in_left_tail, (u - with_sides) * left_rate, (u - with_left_tail) * right_rate)
    v = np.where(in_sides, v * height + 1 - np.abs(middle - x) / radius, tail_v)
    y = np.trunc(x)
    accepted = (y >= 0) & (y <= n) & (v > 0) & ~(in_sides & (v > 1)) & _under_density(n, p, y, np.log(v))
    values[outside] = np.where(accepted, np.abs(y), REJECTED)
    return values


def _under_density(n: Floats, p: Floats, y: Floats, log_v: Floats) -> Bools:
    """Step 5: is v below f(y) / f(mode)? Exactly near the mode, else by a squeeze and Stirling's formula."""
    mode, variance = np.floor(n * p + p), n * p * (1 - p)
    k = np.abs(y - mode)
    a, b, c, d = mode + 1, n + 1 - mode, y + 1, n - y + 1
    leading = (mode + 0.5) * np.log(a / c) + (n - mode + 0.5) * np.log(b / d)
    leading += (y - mode) * np.log(d * p / (c * (1 - p)))
    at_mode, at_y = _stirling_error(a) + _stirling_error(b), _stirling_error(c) + _stirling_error(d)
    normal = -k * k / (2 * variance)
    margin = k / variance * ((k * (k / 3 + 0.625) + 1 / 6) / variance + 0.5)
    # The paper adds the corrections at y where the exact ratio subtracts them, and R's draws follow it.
    published = np.clip(leading + at_mode + at_y, normal - margin, normal + margin)
    exact = (k <= 20) | (k >= variance / 2 - 1)
    return np.asarray(log_v <= np.where(exact, leading + at_mode - at_y, published))


def _stirling_error(x: Floats) -> Floats:
    square = x * x
    return (13860 - (462 - (132 - (99 - 140 / square) / square) / square) / square) / x / 166320
