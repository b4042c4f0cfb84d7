"""The k-d tree of loess, and the surface that joins the fits at its corners (Cleveland and Grosse 1991)."""

import itertools
from dataclasses import dataclass

import numpy as np

from rlike.arrays import Bools, Floats, Ints

_MARGIN = 0.005
_LEAF = -1


@dataclass(frozen=True)
class Cells:
    """Cell 0 is the whole box. A cell that is cut along `axis` at `cut` has `child` and `child + 1`."""

    axis: Ints
    cut: Floats
    child: Ints
    corners: Ints
    """For each cell, its rows of `vertices`. The last predictor varies fastest."""
    vertices: Floats

    def leaves(self, points: Floats) -> Ints:
        """The cell of each point. One on a cut belongs to the lower side."""
        if points.shape[1] == 1:
            leaves = np.flatnonzero(self.axis == _LEAF)
            leaves = leaves[np.argsort(self.vertices[self.corners[leaves, 1], 0])]
            return leaves[np.searchsorted(self.vertices[self.corners[leaves[:-1], 1], 0], points[:, 0])]
        found, pending = np.zeros(len(points), np.intp), np.arange(len(points))
        while len(pending := pending[self.axis[found[pending]] != _LEAF]):
            at = found[pending]
            found[pending] = self.child[at] + (points[pending, self.axis[at]] > self.cut[at])
        return found

    def blend(self, points: Floats) -> tuple[Ints, Floats]:
        """The surface as a weighted sum: a column for each point, of places and of their weights.

        The places count through the vertices, each with its value and then its slopes.
        """
        corners = self.corners[self.leaves(points)].T
        low, high = self.vertices[corners[0]].T, self.vertices[corners[-1]].T
        pieces = [_hermite(*ends) for ends in zip(points.T, low, high, strict=True)]
        width = len(pieces) + 1
        places, weights = [], []
        # In two dimensions the surface is the sum of two blends of edges, less this product.
        sign = -1.0 if len(pieces) == 2 else 1.0
        for vertex, sides in zip(corners, itertools.product((0, 1), repeat=len(pieces)), strict=True):
            for part in range(width):
                weight = pieces[0][part == 1][sides[0]]
                for axis in range(1, len(pieces)):
                    weight = weight * pieces[axis][part == axis + 1][sides[axis]]
                places.append(vertex * width + part)
                weights.append(sign * weight)
        for across, side in itertools.product((0, 1), repeat=2) if len(pieces) == 2 else ():
            along = 1 - across
            ends = self._edge(points, corners, across, side)
            values, slopes = _hermite(points[:, along], *(self.vertices[end, along] for end in ends))
            height, tilt = pieces[across][0][side], pieces[across][1][side]
            for end, value, slope in zip(ends, values, slopes, strict=True):
                places += [end * width, end * width + 1 + along, end * width + 1 + across]
                weights += [height * value, height * slope, tilt * value]
        return np.array(places), np.array(weights)

    def _edge(self, points: Floats, corners: Ints, across: int, side: int) -> tuple[Ints, Ints]:
        """The vertices on either hand of each point along an edge, which a neighbour may have cut shorter."""
        along, on_side = 1 - across, ((0, 1), (2, 3)) if across == 0 else ((0, 2), (1, 3))
        first, last = corners[list(on_side[side])]
        beyond, level = points.copy(), self.vertices[first, across]
        beyond[:, across] = np.nextafter(level, np.inf) if side else level
        start, stop = self.corners[self.leaves(beyond)].T[list(on_side[1 - side])]
        place = self.vertices[:, along]
        return np.where(place[start] > place[first], start, first), np.where(
            place[stop] < place[last], stop, last
        )


def _hermite(x: Floats, low: Floats, high: Floats) -> tuple[tuple[Floats, Floats], tuple[Floats, Floats]]:
    """The weights of the values at the two ends, and of the slopes there."""
    above, below = x - low, x - high
    u = above / (high - low)
    square = u * u
    upper = square * (3 - 2 * u)
    return (1 - upper, upper), (above * np.square(1 - u), below * square)


def grow_cells(x: Floats, most: int, is_local: Bools) -> Cells:
    """Cuts each cell of more than `most` points at the median of its widest local predictor."""
    low, high = x.min(axis=0), x.max(axis=0)
    margin = _MARGIN * np.maximum(high - low, 1e-10 * np.maximum(np.abs(low), np.abs(high)) + 1e-30)
    boxes = [(x, low - margin, high + margin)]
    cuts: list[tuple[int, float, int]] = []
    vertices: dict[tuple[float, ...], int] = {}
    corners = []
    for points, low, high in boxes:
        ends = zip(low.tolist(), high.tolist(), strict=True)
        corners.append([vertices.setdefault(one, len(vertices)) for one in itertools.product(*ends)])
        cuts.append((_LEAF, 0.0, 0))
        if len(points) <= max(most, 1):
            continue
        axis = int(np.argmax(np.ptp(points, axis=0) * is_local)) if len(low) > 1 else 0
        if len(low) > 1:
            points = points[np.argsort(points[:, axis])]
        last = _last_below(points[:, axis])
        if low[axis] < (cut := points[last, axis]) < high[axis]:
            cuts[-1] = (axis, cut, len(boxes))
            is_cut = np.arange(len(low)) == axis
            boxes.append((points[: last + 1], low, np.where(is_cut, cut, high)))
            boxes.append((points[last + 1 :], np.where(is_cut, cut, low), high))
    axes, levels, children = map(np.array, zip(*cuts, strict=True))
    return Cells(axes, levels, children, np.array(corners), np.array(list(vertices)))


def _last_below(values: Floats) -> int:
    """The lower median of sorted values or, if it ties with the next, the nearest that does not."""
    middle = (len(values) - 1) // 2
    up = int(values.searchsorted(values[middle], "right")) - 1
    down = int(values.searchsorted(values[middle], "left")) - 1
    nearest = up if up - middle <= middle - down else down
    return nearest if 0 <= nearest < len(values) - 1 else middle
