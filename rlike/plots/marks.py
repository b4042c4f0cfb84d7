"""The marks that plots share: points, a smoother, reference lines and the labels of extreme rows."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from rlike.arrays import Floats, Ints
from rlike.errors import LimitError
from rlike.numerics.lowess import smooth_sorted
from rlike.plots.canvas import literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.collections import PathCollection

# R's default palette, which col=1 to col=8 name.
PALETTE = ("black", "#DF536B", "#61D04F", "#2297E6", "#28E2E5", "#CD0BBC", "#F5C710", "#9E9E9E")
INK, RED, BLUE, GREY = "#333333", PALETTE[1], PALETTE[3], "#8C8C8C"
MOST_POINTS = 5_000
MOST_LABELS = 10_000
# The markers that have no inside.
_STROKES = ("+", "x", "|", "_")
_MOST_SMOOTHED = 20_000
_MOST_AVOIDED = 200
# Of a row's label, in points.
_LETTER_WIDTH, _LINE_HEIGHT = 4.4, 9.5
_Box = tuple[float, float, float, float]


def scatter(
    axes: "Axes",
    x: Floats,
    y: Floats,
    color: Any = INK,
    marker: str = "o",
    filled: bool = False,
    size: float | Floats = 22,
    cells: int = 200,
    total: int = 0,
) -> "PathCollection":
    """Draws the finite points, smaller as they, or the `total` of which they are a group, grow in number.

    Past MOST_POINTS, one real point stands for each occupied cell of a `cells` by `cells` grid, darker
    where the cell holds more. Unlike a sample, this loses no outlier.
    """
    finite = np.isfinite(x) & np.isfinite(y)
    if not finite.all():
        x, y, size = x[finite], y[finite], size[finite] if isinstance(size, np.ndarray) else size
    size = size * min(1.0, (300 / min(max(len(x), total, 1), MOST_POINTS)) ** 0.4)
    if len(x) <= MOST_POINTS:
        if filled or marker in _STROKES:
            return axes.scatter(
                x, y, s=size, color=color, marker=marker, linewidths=0.8 * ("$" not in marker)
            )
        return axes.scatter(x, y, s=size, facecolors="none", edgecolors=color, marker=marker, linewidths=0.7)
    from matplotlib.colors import to_rgba

    cell = _bins(axes.xaxis, x, cells) * cells + _bins(axes.yaxis, y, cells)
    counts = np.bincount(cell)
    last_in_cell = np.empty(len(counts), dtype=np.intp)
    last_in_cell[cell] = np.arange(len(x))
    occupied = np.flatnonzero(counts)
    occupied = occupied[np.argsort(counts[occupied], kind="stable")]
    depth = 0.35 + 0.65 * np.log(counts[occupied]) / np.log(max(counts.max(), 2))
    shades = 1 - np.outer(depth, 1 - np.array(to_rgba(color)))
    rows = last_in_cell[occupied]
    size, width = size[rows] if isinstance(size, np.ndarray) else size, 0.8 * (marker in _STROKES)
    return axes.scatter(x[rows], y[rows], s=size, c=shades, marker=marker, linewidths=width, rasterized=True)


def _bins(axis: "Axis", values: Floats, cells: int) -> Ints:
    shown = values if axis.get_scale() == "linear" else axis.get_transform().transform(values)
    low, high = shown.min(), shown.max()
    return np.asarray((shown - low) * ((cells - 1) / ((high - low) or 1)), dtype=np.intp)


def thinned(axis: "Axis", values: Floats, cells: int) -> Floats:
    """The values that are in view and, if they are many, only one in each of so many cells."""
    low, high = sorted(axis.get_view_interval())
    values = values[(values >= low) & (values <= high)]
    if len(values) <= cells:
        return values
    kept = np.full(cells, np.nan)
    kept[_bins(axis, values, cells)] = values
    return np.asarray(kept[~np.isnan(kept)])


def rectangles(
    axes: "Axes",
    x: tuple[Floats, Floats],
    y: tuple[Floats, Floats],
    fills: Sequence[Any],
    edges: Sequence[Any],
    standing: str = "",
) -> None:
    """Draws bars between these pairs of ends, with no margin beyond zero on the axis named by `standing`."""
    from matplotlib.collections import PolyCollection

    corners = np.array([[x[0], y[0]], [x[1], y[0]], [x[1], y[1]], [x[0], y[1]]]).transpose(2, 0, 1)
    bars = PolyCollection(
        cast(Any, np.nan_to_num(corners)), facecolors=fills, edgecolors=edges, linewidths=0.7
    )
    if standing:
        getattr(bars.sticky_edges, standing).append(0)
    axes.add_collection(bars)
    axes.autoscale_view()


def require_few_labels(count: int) -> None:
    if count > MOST_LABELS:
        raise LimitError(f"A plot can have at most {MOST_LABELS:,} labels, not {count:,}.")


def smoother(axes: "Axes", x: Floats, y: Floats, iterations: int = 3, color: Any = RED) -> None:
    """Draws R's lowess curve; for many rows, that of evenly spaced ranks of x."""
    finite = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    if len(finite) < 2:
        return
    rows = finite[np.argsort(x[finite])]
    if len(rows) > _MOST_SMOOTHED:
        rows = rows[np.linspace(0, len(rows) - 1, _MOST_SMOOTHED).astype(np.intp)]
    axes.plot(x[rows], smooth_sorted(x[rows], y[rows], iterations=iterations), color=color, linewidth=1.3)


def guide(axes: "Axes", h: float | None = None, v: float | None = None) -> None:
    """Dotted reference lines across the panel."""
    for draw, position in ((axes.axhline, h), (axes.axvline, v)):
        if position is not None:
            draw(position, color=GREY, linestyle=":", linewidth=1)


def light_grid(axes: "Axes") -> None:
    axes.grid(color="#E8E8E8")
    axes.set_axisbelow(True)


def largest(scores: Floats, count: int) -> Ints:
    """The positions of the `count` largest scores, largest first, skipping NaN."""
    known = np.flatnonzero(~np.isnan(scores))
    if 0 < count < len(known):
        known = known[scores[known] >= np.partition(scores[known], -count)[-count]]
    return known[np.argsort(-scores[known], kind="stable")[:count]]


def label_rows(
    axes: "Axes", x: Floats, y: Floats, labels: "Sequence[Any] | pd.Index[Any]", rows: Ints
) -> None:
    """Names the points at positions `rows`, toward the panel's middle and clear of each other.

    Call it last, once the limits of the axes are settled.
    """
    rows = rows[np.isfinite(x[rows]) & np.isfinite(y[rows])]
    axes.autoscale_view()
    box, to_points = axes.bbox, 72 / axes.figure.dpi
    spots = (axes.transData.transform(np.column_stack([x[rows], y[rows]])) - box.p0) * to_points
    taken = [(across - 2, up - 2, across + 2, up + 2) for across, up in spots]
    panel = np.array(box.size) * to_points
    # Labels point inward, so the innermost rows choose first.
    order = np.argsort(np.abs(spots[:, 0] - panel[0] / 2))
    for row, spot in zip(rows[order], spots[order], strict=True):
        text = str(labels[row])
        shift = _clear_place(spot, _LETTER_WIDTH * len(text), panel, taken)
        leader = {"arrowstyle": "-", "color": GREY, "lw": 0.6, "relpos": (shift[0] < 0, 0.5), "shrinkA": 0}
        axes.annotate(
            literal(text),
            (x[row], y[row]),
            xytext=shift,
            textcoords="offset points",
            ha="right" if shift[0] < 0 else "left",
            va="center",
            fontsize=8,
            in_layout=False,
            arrowprops=leader if shift[1] else None,
        )
    axes.plot(x[rows], y[rows], "o", color=INK, markersize=2.5, scalex=False, scaley=False)


def _clear_place(spot: Floats, width: float, panel: Floats, taken: list[_Box]) -> tuple[float, float]:
    """The nearest offset at which a label fits in the panel and covers nothing taken, which it joins."""
    inward = -1 if spot[0] > panel[0] / 2 else 1
    for lines, side in itertools.product((0, -1, 1, -2, 2, -3, 3, -4, 4), (inward, -inward)):
        shift = side * (10 if lines else 5), lines * _LINE_HEIGHT
        left, right = sorted((spot[0] + shift[0], spot[0] + shift[0] + side * width))
        bottom, top = (spot[1] + shift[1] + half * _LINE_HEIGHT for half in (-0.5, 0.5))
        fits = left > 0 and right < panel[0] and bottom > 0 and top < panel[1]
        if fits and not any(
            a < right and left < c and b < top and bottom < d for a, b, c, d in taken[-_MOST_AVOIDED:]
        ):
            taken.append((left, bottom, right, top))
            return shift
    return 5 * inward, 0
