"""The scatter plot matrix."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from rlike.arguments import public
from rlike.design.scope import Environment
from rlike.design.specification import RowArgument
from rlike.errors import InputError
from rlike.expressions.convert import as_value
from rlike.inference import samples
from rlike.plots import marks
from rlike.plots.canvas import Target, literal, panels
from rlike.plots.style import Style
from rlike.plots.xy import coordinate, on_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@public
def pairs(
    x: object,
    labels: "Sequence[str] | pd.DataFrame | None" = None,
    *,
    data: object = None,
    subset: RowArgument = None,
    smooth: bool = False,
    main: str | None = None,
    col: object = None,
    pch: int | str = 1,
    cex: float = 1,
    env: Environment | None = None,
    ax: Target = None,
) -> "Figure":
    """Plots every pair of the columns of a frame or matrix, or of the variables of "~ a + b + c".

    Factors are drawn as their codes. `smooth=True` is R's `panel = panel.smooth`.

    >>> from rlike import data
    >>> len(pairs("~ mpg + wt + hp", data=data("mtcars")).axes)
    9
    """
    formula, data = samples.formula_and_data(
        x, labels if isinstance(labels, pd.DataFrame) else None, None, data, subset
    )
    style = Style(col, pch, 0.8 * cex)
    if formula is not None:
        frame = samples.read(formula, data, subset, env)
        named, style = list(samples.variables(frame).items()), on_rows(style, frame.design.positions)
    elif isinstance(x, pd.DataFrame | dict) or np.ndim(np.asarray(x)) == 2:
        table = pd.DataFrame(cast(Any, x)).rename(
            columns=str if isinstance(x, pd.DataFrame | dict) else lambda at: f"var {at + 1}"
        )
        named = [(str(name), as_value(column, str(name))) for name, column in table.items()]
    else:
        named = []
    count = len(named)
    if count < 2:
        raise InputError("pairs() needs a frame, a matrix or a formula with at least two variables.")
    names = (
        [name for name, _ in named] if labels is None or isinstance(labels, pd.DataFrame) else list(labels)
    )
    if len(names) != count:
        raise InputError(f"'labels' must have {count} names, one for each variable, not {len(names)}.")
    columns = [coordinate(value, name) for name, value in named]
    side = max(0.9, min(2.4, 8.5 / count))
    figure, grid = panels(ax, count * count, count, (side, side))
    if ax is None:
        # Fitting the layout to hundreds of panels takes longer than drawing them.
        figure.set_layout_engine("none")
        margin = 0.55 / (side * count)
        top = 1 - margin * (1 if main is None else 1.7)
        layout = figure.add_gridspec(
            count, count, left=margin, bottom=margin, right=1 - margin, top=top, wspace=0.1, hspace=0.1
        )
        for position, axes in enumerate(grid):
            axes.set_subplotspec(layout[position])
    for axes, (row, column) in zip(grid, itertools.product(range(count), repeat=2), strict=True):
        across, up = columns[column], columns[row]
        if row == column:
            size = min(13, 115 * side / max(len(str(name)) for name in names))
            axes.text(
                0.5, 0.5, literal(names[row]), size=size, ha="center", va="center", transform=axes.transAxes
            )
            known = across[np.isfinite(across)]
            axes.update_datalim(
                [[end, end] for end in (known.min(), known.max())] if len(known) else [[0, 0]]
            )
            axes.autoscale_view()
        else:
            style.points(axes, across, up, cells=int(45 * side), keyed=(row, column) == (0, count - 1))
            if smooth:
                marks.smoother(axes, across, up)
        _edge_scales(axes, row, column, count - 1)
    if main is not None:
        figure.suptitle(literal(main))
    return figure


def _edge_scales(axes: "Axes", row: int, column: int, last: int) -> None:
    """As in R, the scales alternate between opposite edges, so that their numbers do not collide."""
    axes.tick_params(labelsize=8)
    if row != (0 if column % 2 else last):
        axes.set_xticks([])
    elif column % 2:
        axes.xaxis.tick_top()
    if column != (0 if row % 2 else last):
        axes.set_yticks([])
    elif not row % 2:
        axes.yaxis.tick_right()
