"""The plot of an lda: its rows on the first discriminants."""

from typing import TYPE_CHECKING

import numpy as np

from rlike.arrays import Floats
from rlike.expressions.values import Factor
from rlike.plots.canvas import Target, literal, panel, panels, titles
from rlike.plots.marks import PALETTE, scatter

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MARKERS = "o^sDv"
_BINS = 30


def plot_scores(scores: Floats, classes: Factor, main: str | None, ax: Target) -> "Figure":
    groups = [scores[classes.codes == at] for at in range(len(classes.levels))]
    if scores.shape[1] == 1:
        return _histograms(groups, classes.levels, np.histogram_bin_edges(scores, _BINS), main, ax)
    figure, axes = panel(ax)
    marks = [
        scatter(
            axes,
            group[:, 0],
            group[:, 1],
            PALETTE[at % len(PALETTE)],
            _MARKERS[at % len(_MARKERS)],
            total=len(scores),
        )
        for at, group in enumerate(groups)
    ]
    # Distance means the same along both discriminants.
    axes.set_aspect("equal", adjustable="datalim")
    axes.legend(marks, list(map(literal, classes.levels)), frameon=False)
    titles(axes, main, "LD1", "LD2")
    return figure


def _histograms(
    groups: list[Floats], levels: tuple[str, ...], edges: Floats, main: str | None, ax: Target
) -> "Figure":
    figure, all_axes = panels(ax, len(groups), columns=1, size=(6.0, 2.2))
    heights = [np.histogram(group, edges, density=True)[0] for group in groups]
    for axes, level, height in zip(all_axes, levels, heights, strict=True):
        axes.bar(
            edges[:-1], height, np.diff(edges), align="edge", color="lightgrey", edgecolor="black", lw=0.5
        )
        axes.set(xlim=(edges[0], edges[-1]), ylim=(0, 1.05 * np.max(heights)))
        titles(axes, main if axes is all_axes[0] else None, f"LD1, group {level}", "Density")
    return figure
