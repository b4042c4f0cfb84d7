"""Coefficient paths, for any method that has one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from rlike.arrays import Floats
from rlike.plots.canvas import literal
from rlike.plots.marks import PALETTE, guide, largest

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# R's matplot cycles through the first six colours.
_COLOURS = PALETTE[:6]
MOST_LABELS = 20
# Past this many curves, one collection draws much faster than a line for each.
_MOST_LINES = 200
_MOST_TOP_LABELS = 8


def log_penalties(lambdas: Floats) -> Floats:
    """A penalty of zero has no place on this axis."""
    return np.log(np.where(lambdas > 0, lambdas, np.nan))


def draw_paths(
    axes: "Axes",
    x: ArrayLike,
    coefficients: Floats,
    names: Sequence[object],
    label: bool = True,
    top: ArrayLike | None = None,
    breaks: bool = False,
) -> None:
    """A curve against `x` for each column of `coefficients` (steps by variables) that ever leaves zero.

    Steps run from the simplest model on. `label` names the largest curves at their last step, `top` gives
    text for each step to sample along the top, and `breaks` marks every step with a dotted line.
    """
    across = np.asarray(x, dtype=float)
    shown = np.isfinite(across)
    used = np.flatnonzero(coefficients[shown].any(axis=0)).tolist()
    across, curves = across[shown], coefficients[shown][:, used]
    colours = [_COLOURS[at % len(_COLOURS)] for at in range(len(used))]
    guide(axes, h=0)
    if len(used) > _MOST_LINES and len(across) > 1:
        from matplotlib.collections import LineCollection

        points = np.stack(np.broadcast_arrays(across, curves.T), axis=-1)
        axes.add_collection(LineCollection(list(points), colors=colours, linewidths=0.6))
        axes.autoscale_view()
    else:
        for curve, colour, column in zip(curves.T, colours, used, strict=True):
            marker = "o" if len(across) == 1 else ""
            axes.plot(across, curve, color=colour, linewidth=1.2, marker=marker, label=literal(names[column]))
    for position in across if breaks else ():
        guide(axes, v=position)
    if top is not None and len(across):
        _label_top(axes, across, np.asarray(top)[shown])
    if label and len(used):
        _label_ends(axes, across, curves[-1], [names[column] for column in used], colours)


def _label_top(axes: "Axes", across: Floats, labels: ArrayLike) -> None:
    """Labels the steps nearest to evenly spaced positions, since steps may crowd at one end."""
    wanted = np.linspace(across.min(), across.max(), _MOST_TOP_LABELS)
    gaps = np.abs(across[:, None] - wanted)
    steps = np.unique(gaps.argmin(axis=0)[gaps.min(axis=0) <= (wanted[1] - wanted[0]) / 3])
    texts = [literal(text) for text in np.asarray(labels)[steps]]
    axes.secondary_xaxis("top").set_xticks(across[steps], texts, fontsize="small")


def _label_ends(
    axes: "Axes", across: Floats, ends: Floats, names: Sequence[object], colours: Sequence[str]
) -> None:
    """Writes names beside the panel, each as near the end of its curve as the others allow."""
    chosen = largest(np.abs(ends), MOST_LABELS)
    chosen = chosen[np.argsort(ends[chosen], kind="stable")]
    low, high = axes.get_ylim()
    heights = _spread((ends[chosen] - low) / (high - low), 0.9 / MOST_LABELS)
    on_left = across[-1] < across[0]
    if on_left:
        axes.yaxis.tick_right()
        axes.yaxis.set_label_position("right")
    for at, height in zip(chosen, heights, strict=True):
        axes.annotate(
            literal(names[at]),
            (across[-1], ends[at]),
            xytext=(-0.02 if on_left else 1.02, height),
            textcoords="axes fraction",
            ha="right" if on_left else "left",
            va="center",
            fontsize=8,
            color=colours[at],
            arrowprops={
                "arrowstyle": "-",
                "color": colours[at],
                "linewidth": 0.4,
                "relpos": (float(on_left), 0.5),
            },
        )


def _spread(heights: Floats, gap: float) -> Floats:
    """The nearest rising heights in [0, 1] that are `gap` apart."""
    from scipy.optimize import isotonic_regression

    steps = gap * np.arange(len(heights))
    return np.asarray(np.clip(isotonic_regression(heights - steps).x, 0, 1 - steps[-1]) + steps)
