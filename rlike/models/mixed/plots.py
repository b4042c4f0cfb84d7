"""The caterpillar plot of a mixed model's random effects."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rlike.arrays import Ints
from rlike.inference.wald import t_quantile
from rlike.plots import marks
from rlike.plots.canvas import Target, level_ticks, panels, titles

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_NAMED = 60


def caterpillar_plot(effects: pd.DataFrame, level: float, ax: Target) -> "Figure":
    """As in lme4, a factor's panels all have the order of its first term, so that their rows compare."""
    reach, tables = t_quantile(level, np.inf), list(effects.groupby(["grpvar", "term"], sort=False))
    longest = min(max(len(table) for _, table in tables), _MOST_NAMED)
    figure, grid = panels(ax, len(tables), size=(4.2, max(3.2, 1.2 + 0.17 * longest)))
    orders: dict[object, Ints] = {}
    for axes, ((factor, term), whole) in zip(grid, tables, strict=True):
        table = whole.take(orders.setdefault(factor, np.argsort(whole["condval"].to_numpy(), kind="stable")))
        rows, values, is_few = np.arange(len(table)), table["condval"].to_numpy(), len(table) <= _MOST_NAMED
        if "condsd" in table:
            margins = reach * table["condsd"].to_numpy()
            axes.hlines(
                rows, values - margins, values + margins, marks.GREY, linewidth=1.2 if is_few else 0.4
            )
        axes.plot(values, rows, "o", color=marks.INK, markersize=4 if is_few else 1.5)
        marks.guide(axes, v=0)
        if is_few:
            level_ticks(axes.yaxis, list(table["grp"]))
        titles(axes, term, "Conditional mode", factor if is_few else f"Rank in {factor}")
    return figure
