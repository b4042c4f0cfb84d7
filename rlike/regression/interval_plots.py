"""The Box-Cox profile and Tukey's intervals."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import special

from rlike.arrays import Floats
from rlike.plots import marks
from rlike.plots.canvas import Target, level_ticks, panel, panels, titles

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_profile(powers: Floats, likelihood: Floats, xlab: str, ylab: str, ax: Target) -> "Figure":
    """The curve, the height that bounds a 95% interval, and the best power between the interval's ends."""
    figure, axes = panel(ax)
    axes.plot(powers, likelihood, color=marks.INK)
    best = int(np.nanargmax(likelihood))
    cutoff = likelihood[best] - special.chdtri(1, 0.05) / 2
    marks.guide(axes, h=cutoff)
    axes.text(0.01, cutoff, "95%", transform=axes.get_yaxis_transform(), va="bottom", fontsize=9)
    above = likelihood - cutoff
    crossings = np.flatnonzero(above[:-1] * above[1:] < 0)
    ends = powers[crossings] - above[crossings] * np.diff(powers)[crossings] / np.diff(above)[crossings]
    for power in ends:
        marks.guide(axes, v=power)
    if 0 < best < len(powers) - 1:
        axes.axvline(powers[best], color=marks.RED, linestyle="--", linewidth=1)
    titles(axes, None, xlab, ylab)
    return figure


def plot_differences(tables: Mapping[str, pd.DataFrame], level: float, ax: Target) -> "Figure":
    """A panel for each term. Intervals that leave out zero are red."""
    longest = max(len(table) for table in tables.values())
    figure, grid = panels(ax, len(tables), size=(4.8, min(max(3.2, 1.2 + 0.2 * longest), 40)))
    for axes, (term, table) in zip(grid, tables.items(), strict=True):
        level_ticks(axes.yaxis, list(table.index))
        rows = np.arange(len(table))
        colours = np.where((table.lwr > 0) | (table.upr < 0), marks.RED, marks.INK).tolist()
        axes.hlines(rows, table.lwr, table.upr, colors=colours, linewidth=1.5)
        axes.scatter(table["diff"], rows, s=18, c=colours)
        marks.guide(axes, v=0)
        axes.set_ylim(len(table) - 0.5, -0.5)
        titles(
            axes, f"{100 * level:g}% family-wise confidence level", f"Differences in mean levels of {term}"
        )
    return figure
