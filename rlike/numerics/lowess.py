"""Robust locally weighted regression: Cleveland (1979), JASA 74, 829-836."""

import numpy as np

from rlike.arrays import Floats, Ints


def smooth_sorted(
    x: Floats, y: Floats, span: float = 2 / 3, iterations: int = 3, delta: float | None = None
) -> Floats:
    """The smooth of `y` at each of the ascending `x`. Fits within `delta` of each other are interpolated."""
    n = len(x)
    if n < 2:
        return y.copy()
    extent = float(x[-1] - x[0])
    anchors = _anchors(x, 0.01 * extent if delta is None else delta)
    radii = _radii(x, x[anchors], max(2, min(n, int(span * n + 1e-7))))
    robustness = np.ones(n)
    for _ in range(iterations + 1):
        fits = [_local_line(x, y, robustness, *window, extent) for window in zip(anchors, radii, strict=True)]
        smooth = np.interp(x, x[anchors], fits)
        errors = np.abs(y - smooth)
        scale = 6 * float(np.median(errors))
        # Once most errors are rounding, weights made from them would be arbitrary.
        if scale <= max(1e-7 * errors.mean(), 1e-14 * np.abs(y).max()):
            break
        robustness = _taper(errors / scale, 2)
    return smooth


def _anchors(x: Floats, delta: float) -> Ints:
    """Where to fit: from each anchor, the furthest point within `delta`, or else the next distinct one."""
    anchors = [0]
    while x[anchors[-1]] < x[-1]:
        here = x[anchors[-1]]
        following, beyond = np.searchsorted(x, [here, here + delta], side="right")
        anchors.append(max(following, beyond - 1))
    return np.array(anchors)


def _radii(x: Floats, centres: Floats, neighbours: int) -> Floats:
    """The distance from each centre to the furthest of its nearest neighbours."""
    first = np.searchsorted((x[:-neighbours] + x[neighbours:]) / 2, centres)
    return np.maximum(centres - x[first], x[first + neighbours - 1] - centres)


def _taper(distance: Floats, power: int) -> Floats:
    """The bisquare or tricube weight, with R's cut-offs near 0 and 1."""
    return np.where(distance > 0.999, 0.0, np.where(distance <= 0.001, 1.0, (1 - distance**power) ** power))


def _local_line(x: Floats, y: Floats, robustness: Floats, at: int, radius: float, extent: float) -> float:
    near = slice(np.searchsorted(x, x[at] - radius), np.searchsorted(x, x[at] + radius, side="right"))
    offset = x[near] - x[at]
    weights = robustness[near] * _taper(np.abs(offset) / (radius or 1), 3)
    if not weights.any():
        return float(y[at])
    weights /= weights.sum()
    centre = weights @ offset
    spread = weights @ (offset - centre) ** 2
    if np.sqrt(spread) > 0.001 * extent:
        weights *= 1 - centre * (offset - centre) / spread
    return float(weights @ y[near])
