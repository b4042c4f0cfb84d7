"""plot, which draws a result in its own way and anything else as points."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlike.design.sources import as_source
from rlike.fits.forwarding import method_of, showing
from rlike.formulas.terms import Formula
from rlike.plots import xy
from rlike.plots.bars import barplot
from rlike.plots.pairs import pairs
from rlike.reports.count_tables import TableFrame, TableSeries

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@showing(xy.plot, "which", "id_n", "xvar", "label", "scale")
def plot(x: object, *args: Any, **options: Any) -> "Figure":
    """Draws a fit or a result, and returns the Figure. Every plot takes `ax=`.

    For lm and glm: plot(fit, which=(1, 2, 3, 5)). Data is drawn by plot(x, y) or plot("y ~ x", data=d).
    A factor x gives box plots, a factor response a spine plot, a factor alone or a table a bar plot, and
    a frame of three or more columns `pairs`.

    Parameters
    ----------
    x, y, args
        A result and the arguments of its own `plot`; or two vectors, a formula, a frame or one vector.
    type
        "p" for points, "l" lines, "b" or "o" both, "h" spikes, "s" steps or "n" nothing.
    xlim, ylim, log
        The ends of the axes, and which are logarithmic: "x", "y" or "xy".
    main, xlab, ylab
        The title and the labels of the axes.
    col, pch, cex
        The colour, the symbol and the relative size: one, or one for each point. A factor gives a legend.
    lty, lwd
        The type of a line, from 0 to 6 or a name such as "dashed", and its relative width.
    las
        The direction of the numbers on the axes: 0 along them, 1 level, 2 across them or 3 upright.
    data, subset, env
        As in `lm`.
    ax
        The matplotlib Axes to draw on, or one for each panel. The default is a new figure.
    which, id_n, xvar, label, scale, options
        Arguments of the plots of fits: see the help of `fit.plot`.

    Returns
    -------
    The matplotlib Figure.

    Examples
    --------
    >>> from rlike import data, lm
    >>> [axes.get_title() for axes in plot(lm("dist ~ speed", data("cars")), which=[1, 4]).axes]
    ['Residuals vs Fitted', "Cook's distance"]
    """
    if isinstance(x, TableSeries | TableFrame):
        return barplot(x, *args, **options)
    # A table of rlike's may have a plot of its own in place of the accessor of pandas.
    is_data = isinstance(x, Formula | np.ndarray) or getattr(type(x), "plot", None) is pd.DataFrame.plot
    if type(x).__module__.startswith("rlike.") and not is_data:
        figure: Figure = method_of(x, "plot")(*args, **options)
        return figure
    if hasattr(x, "columns"):
        x = as_source(x, "x").to_pandas()
    if isinstance(x, pd.DataFrame) and x.shape[1] > 2:
        matrix: Figure = pairs(x, *args, **options)
        return matrix
    return xy.plot(x, *args, **options)
