"""Draws errors against the number of components, and values against the predictors."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from rlike.arrays import Floats
from rlike.plots.canvas import Target, level_ticks, panel, panels, titles, whole_ticks
from rlike.plots.legends import legend
from rlike.plots.marks import BLUE, GREY, INK, guide
from rlike.plots.style import Style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from rlike.models.components.reports import ErrorTable

_MOST_NAMED_TICKS = 30
_MOST_IN_LEGEND = 10


def _curves(axes: "Axes", x: ArrayLike, rows: Floats, labels: Sequence[str]) -> None:
    """As R's matplot: the colours and the line types take turns."""
    marker = "o" if np.size(x) == 1 else None
    styles = [Style(col=at % 6 + 1, lty=at % 5 + 1).line() for at in range(len(rows))]
    lines = [axes.plot(x, row, marker=marker, **style)[0] for row, style in zip(rows, styles, strict=True)]
    if 1 < len(lines) <= _MOST_IN_LEGEND:
        legend(axes, lines, labels)


def draw_by_variable(axes: "Axes", values: Floats, names: Sequence[str], labels: Sequence[str]) -> None:
    _curves(axes, np.arange(1, len(names) + 1), values.T, labels)
    guide(axes, h=0)
    if len(names) <= _MOST_NAMED_TICKS:
        level_ticks(axes.xaxis, names, start=1)


def plot_errors(
    table: "ErrorTable", main: str | None, xlab: str | None, ylab: str | None, ax: Target
) -> "Figure":
    figure, grid = panels(ax, len(table.responses))
    for axes, response, values in zip(grid, table.responses, table.values, strict=True):
        if table.cumulative:
            _curves(axes, table.comps, values, table.estimates)
            whole_ticks(axes)
        else:
            _curves(axes, np.arange(len(table.models)), values, table.estimates)
            level_ticks(axes.xaxis, table.models)
        titles(axes, response, "number of components", table.type)
        titles(axes, main, xlab, ylab)
    return figure


def plot_choice(rmsep: Floats, se: Floats | None, best: int, chosen: int, ax: Target) -> None:
    _, axes = panel(ax)
    axes.errorbar(np.arange(len(rmsep)), rmsep, se, fmt="o-", color=INK, ecolor=GREY, capsize=3, lw=1, ms=4)
    marks = [axes.axhline(rmsep[best], color=GREY, ls=":"), axes.axvline(chosen, color=BLUE, ls="--")]
    legend(axes, marks, ["Abs. minimum", "Selection"])
    whole_ticks(axes)
    titles(axes, None, "Number of components", "RMSEP")
