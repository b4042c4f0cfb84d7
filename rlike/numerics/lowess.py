"""Robust locally weighted regression: Cleveland (1979), JASA 74, 829-836."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from numpy.polynomial import chebyshev

from rlike.arrays import Floats, Ints

# R's weights are 1 and 0 past these shares of the radius.
_NEAR, _FAR = 0.001, 0.999
# A tricube weight times a squared offset is a polynomial of degree 11.
_NODES = 12
_BLOCK_CELLS = 1_000_000


def smooth_sorted(
    x: Floats, y: Floats, span: float = 2 / 3, iterations: int = 3, delta: float | None = None
) -> Floats:
    """The smooth of `y` at each of the ascending `x`. Fits within `delta` of each other are interpolated."""
    n = len(x)
    if n < 2:
        return y.copy()
    extent = float(x[-1] - x[0])
    anchors = _anchors(x, 0.01 * extent if delta is None else delta)
    # Nodes between the points need the digits that a far origin would take.
    x = x - x[0] if extent < min(abs(x[0]), abs(x[-1])) else x
    # In units of the extent, squared offsets stay within floating point.
    centres, unit = x[anchors], extent or 1.0
    radii = _radii(x, centres, max(2, min(n, int(span * n + 1e-7))))
    nodes, condense = _condensed(x, centres, radii)
    kept = list(_windows(nodes, centres, radii, unit)) if len(nodes) * len(anchors) < _BLOCK_CELLS else []
    masses, rounding = np.stack([np.ones(n), y]), 1e-14 * np.abs(y).max()
    for _ in range(iterations + 1):
        at_nodes, windows = condense(masses), kept or _windows(nodes, centres, radii, unit)
        sums = np.concatenate([powers @ at_nodes[:, near].T for near, powers in windows], axis=1)
        smooth = np.interp(x, centres, _local_lines(sums, y[anchors]))
        errors = np.abs(y - smooth)
        middle = np.partition(errors, [(n - 1) // 2, n // 2])
        scale = 3 * (middle.item((n - 1) // 2) + middle.item(n // 2))
        # Once most errors are rounding, weights made from them would be arbitrary.
        if scale <= max(1e-7 * errors.sum() / n, rounding):
            break
        masses[0] = _taper(errors / scale, 2)
        np.multiply(masses[0], y, out=masses[1])
    return smooth


def _anchors(x: Floats, delta: float) -> Ints:
    """Where to fit: from each anchor, the furthest point within `delta`, or else the next distinct one."""
    anchors, points = [0], np.ascontiguousarray(x).data
    while (here := points[anchors[-1]]) < points[-1]:
        following = bisect_right(points, here, anchors[-1])
        anchors.append(max(following, bisect_right(points, here + delta, following) - 1))
    return np.array(anchors)


def _radii(x: Floats, centres: Floats, neighbours: int) -> Floats:
    """The distance from each centre to the furthest of its nearest neighbours."""
    first = np.searchsorted((x[:-neighbours] + x[neighbours:]) / 2, centres)
    return np.maximum(np.abs(centres - x[first]), np.abs(x[first + neighbours - 1] - centres))


def _condensed(x: Floats, centres: Floats, radii: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
    """Points that stand in for `x` in every window's sums, and the map from masses at `x` to theirs.

    Between two cut-offs of any windows all weights are polynomials, so Lagrange's interpolation at a dozen
    nodes gives a run's sums exactly.
    """
    if len(x) <= _NODES * (4 * len(centres) + 1):
        return x, lambda masses: masses
    reaches = np.outer([_NEAR, _FAR], radii)
    cuts = x.searchsorted(centres - reaches), x.searchsorted(centres + reaches, side="right")
    ends = np.union1d(cuts, [0, len(x)])
    runs, sizes = [slice(*pair) for pair in pairwise(ends.tolist())], np.diff(ends)
    lows, halves = x[ends[:-1]], (x[ends[1:] - 1] - x[ends[:-1]]) / 2
    places = (x - lows.repeat(sizes)) / np.where(halves > 0, halves, 1.0).repeat(sizes) - 1
    basis, unit_nodes = chebyshev.chebvander(places, _NODES - 1), chebyshev.chebpts1(_NODES)
    to_nodes = np.linalg.inv(chebyshev.chebvander(unit_nodes, _NODES - 1))

    def condense(masses: Floats) -> Floats:
        moments = np.stack([masses[:, run] @ basis[run] for run in runs], axis=1)
        return np.asarray(moments @ to_nodes).reshape(len(masses), -1)

    return (lows[:, None] + halves[:, None] * (1 + unit_nodes)).ravel(), condense


def _windows(nodes: Floats, centres: Floats, radii: Floats, unit: float) -> Iterator[tuple[slice, Floats]]:
    """For a few centres at a time: the nodes near them, and their weights times 1, offset and offset²."""
    step = _BLOCK_CELLS // len(nodes) + 1
    for start in range(0, len(centres), step):
        centre, radius = centres[start : start + step, None], radii[start : start + step, None]
        near = slice(
            nodes.searchsorted((centre - radius).min()), nodes.searchsorted((centre + radius).max(), "right")
        )
        offsets = nodes[near] - centre
        with np.errstate(divide="ignore", invalid="ignore"):
            # With a radius of zero, only ties count.
            weights = _taper(np.fmax(np.abs(offsets) / radius, 0.0), 3)
        offsets /= unit
        yield near, np.stack([weights, moments := weights * offsets, moments * offsets])


def _taper(distance: Floats, power: int) -> Floats:
    """The bisquare or tricube weight. It overwrites `distance`."""
    distance[distance > _FAR], distance[distance <= _NEAR] = 1.0, 0.0
    rest = 1 - math.prod([distance] * (power - 1), start=distance)
    return math.prod([rest] * (power - 1), start=rest)


def _local_lines(sums: Floats, own: Floats) -> Floats:
    """The local linear fits, from weighted sums indexed by power of the offset, window, and 1 or y.

    An empty window keeps its `own` y.
    """
    total = sums[0, :, 0]
    (_, level), (centre, product), (square, _) = sums.mT / np.where(total > 0, total, 1.0)
    spread = square - centre * centre
    slope = (product - centre * level) / np.where(spread > _NEAR**2, spread, np.inf)
    return np.where(total > 0, level - centre * slope, own)
