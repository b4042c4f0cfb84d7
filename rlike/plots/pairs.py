"""The scatter plot matrix."""

import inspect
import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import public, refuse_argument
from rlike.arrays import Floats
from rlike.design import samples
from rlike.design.scope import Environment
from rlike.design.sources import as_source
from rlike.design.specification import RowArgument
from rlike.errors import InputError
from rlike.expressions.convert import as_value
from rlike.expressions.values import Matrix, Numeric
from rlike.pairing import labels_of
from rlike.plots import marks
from rlike.plots.canvas import Target, literal, panels
from rlike.plots.legends import legend
from rlike.plots.style import Style
from rlike.plots.xy import coordinate
from rlike.reports.base import Report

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
    pch: ArrayLike = 1,
    cex: ArrayLike = 1,
    env: Environment | None = None,
    ax: Target = None,
    **options: Any,
) -> Any:
    """Plots every pair of the columns of a frame or matrix, or of the variables of "~ a + b + c".

    Factors are drawn as their codes. `smooth=True` is R's `panel = panel.smooth`. Given marginal means, it
    gives all their pairwise differences instead.

    Parameters
    ----------
    x
        A frame, a matrix or a formula; or the result of `emmeans` or `emtrends`.
    labels
        The names of the variables.
    data, subset, env
        As in `lm`.
    smooth
        Whether to draw a lowess curve in each panel.
    main, col, pch, cex, ax
        As in `plot`.
    options
        For marginal means, those of `contrast`, such as `reverse`, `by` and `adjust`.

    Returns
    -------
    The Figure, or the differences.

    Examples
    --------
    >>> from rlike import data
    >>> len(pairs("~ mpg + wt + hp", data=data("mtcars")).axes)
    9
    """
    if isinstance(x, Report) and hasattr(type(x), "pairs"):
        return x.pairs(*(() if labels is None else (labels,)), **options)  # type: ignore[attr-defined]
    for name in options:
        refuse_argument("pairs", name, inspect.signature(pairs).parameters)
    formula, data = samples.formula_and_data(
        x, labels if isinstance(labels, pd.DataFrame) else None, None, data, subset
    )
    style = Style(col, pch, cex, shrink=0.8).paired(labels_of(x))
    if formula is not None:
        frame = samples.read(formula, data, subset, env)
        named = list(samples.variables(frame).items())
        style = style.paired(frame.predictors.labels).on_rows(frame.design.positions)
    elif isinstance(x, dict) or hasattr(x, "columns"):
        named = [
            (str(name), as_value(column, str(name))) for name, column in as_source(x, "x").to_pandas().items()
        ]
    elif isinstance(matrix := as_value(x, "x"), Matrix):
        named = [(f"var {number}", Numeric(column)) for number, column in enumerate(matrix.values.T, 1)]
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
    key = {}
    for axes, (row, column) in zip(grid, itertools.product(range(count), repeat=2), strict=True):
        if row == column:
            _name_panel(
                axes,
                names[row],
                columns[row],
                min(13, 115 * side / max(len(str(name)) + 1 for name in names)),
            )
        else:
            key = style.points(axes, columns[column], columns[row], cells=int(45 * side))
            if smooth:
                marks.smoother(axes, columns[column], columns[row])
        _edge_scales(axes, row, column, count - 1)
    if ax is None:
        _fixed_layout(figure, count, 0.5 / (side * count), main is not None)
    if key:
        # The gap holds the numbers of the corner's scale.
        legend(grid[count - 1], list(key.values()), list(key), grid=grid, gap=0.45)
    if main is not None:
        figure.suptitle(literal(main))
    return figure


def _name_panel(axes: "Axes", name: str, values: Floats, size: float) -> None:
    """It draws no points, but has the scales of its row and column."""
    axes.text(0.5, 0.5, literal(name), size=size, ha="center", va="center", transform=axes.transAxes)
    known = values[np.isfinite(values)]
    if len(known):
        axes.update_datalim([[known.min()] * 2, [known.max()] * 2])
        axes.autoscale_view()


def _fixed_layout(figure: "Figure", count: int, margin: float, has_title: bool) -> None:
    """Fitting the layout to hundreds of panels would take longer than drawing them."""
    figure.set_layout_engine("none")
    bottom, top = margin, 1 - margin * (1 + 0.5 * has_title)
    layout = figure.add_gridspec(
        count, count, left=margin, right=1 - margin, bottom=bottom, top=top, wspace=0.1, hspace=0.1
    )
    for position, axes in enumerate(figure.axes):
        axes.set_subplotspec(layout[position])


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
