"""Normal quantile-quantile plots."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from rlike.arguments import public
from rlike.arrays import Floats
from rlike.base.distributions import qnorm
from rlike.design import samples
from rlike.errors import InputError
from rlike.pairing import labels_of
from rlike.plots.canvas import Target, current_panel, panel, set_limits, titles, with_parts
from rlike.plots.style import Style, limits
from rlike.plots.xy import straight_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plotting_positions(sample: Floats) -> Floats:
    """R's ppoints, in the order of the sample; NaN where it is missing."""
    known = np.flatnonzero(~np.isnan(sample))
    n = len(known)
    offset = 3 / 8 if n <= 10 else 1 / 2
    positions = np.full(len(sample), np.nan)
    positions[known[np.argsort(sample[known], kind="stable")]] = (np.arange(1, n + 1) - offset) / (
        n + 1 - 2 * offset
    )
    return positions


def line_through(x: Floats, y: Floats) -> tuple[float, float]:
    """The intercept and slope of the line through two points."""
    slope = float((y[1] - y[0]) / (x[1] - x[0]))
    return float(y[0] - slope * x[0]), slope


@public
def qqnorm(
    y: object,
    ylim: Sequence[float] | None = None,
    main: str = "Normal Q-Q Plot",
    xlab: str = "Theoretical Quantiles",
    ylab: str = "Sample Quantiles",
    plot_it: bool = True,
    datax: bool = False,
    *,
    col: object = None,
    pch: ArrayLike = 1,
    cex: ArrayLike = 1,
    ax: Target = None,
) -> Any:
    """Plots a sample against normal quantiles.

    The Figure holds the coordinates as `.x` and `.y`; with `plot_it=False` they come as a DataFrame.

    Parameters
    ----------
    y
        The sample.
    plot_it
        Whether to draw.
    datax
        Whether the sample goes on the x axis.
    ylim, main, xlab, ylab, col, pch, cex, ax
        As in `plot`.

    Returns
    -------
    The Figure, or without a plot a DataFrame.

    Examples
    --------
    >>> qqnorm([3, 1, 2]).x.round(3).tolist()
    [0.869, -0.869, 0.0]
    """
    sample = samples.vector(y, "y")
    if np.isnan(sample).all():
        raise InputError("'y' is empty or has only missing values.")
    across, up = special.ndtri(plotting_positions(sample)), sample
    if datax:
        across, up, xlab, ylab = up, across, ylab, xlab
    coordinates = pd.DataFrame({"x": across, "y": up}, index=y.index if isinstance(y, pd.Series) else None)
    if not plot_it:
        return coordinates
    figure, axes = panel(ax)
    Style(col, pch, cex).paired(labels_of(y), "'y'").points_with_legend(axes, across, up)
    titles(axes, main, xlab, ylab)
    if ylim is not None:
        set_limits(axes, "x" if datax else "y", limits(ylim, "ylim"))
    return with_parts(figure, x=coordinates.x, y=coordinates.y)


@public
def qqline(
    y: object,
    datax: bool = False,
    distribution: Callable[[Floats], Any] = qnorm,
    probs: Sequence[float] = (0.25, 0.75),
    *,
    col: object = None,
    lty: int | str = 1,
    lwd: float = 1,
    ax: Target = None,
) -> "Figure":
    """Adds the line through the quartiles to the latest Q-Q plot.

    Parameters
    ----------
    y, datax
        As in `qqnorm`.
    distribution
        The quantile function of the reference distribution.
    probs
        The two probabilities at whose quantiles the line is fixed.
    col, lty, lwd, ax
        As in `lines`.

    Returns
    -------
    The Figure.

    Examples
    --------
    >>> figure = qqnorm([3, 1, 2, 7])
    >>> qqline([3, 1, 2, 7], col=2) is figure
    True
    """
    sample, chances = samples.observed(samples.vector(y, "y"), "y", 1), samples.vector(probs, "probs")
    if len(chances) != 2 or not 0 < chances.min() < chances.max() < 1:
        raise InputError("'probs' must be two different numbers between 0 and 1.")
    figure, axes = current_panel(ax, "qqline")
    across, up = np.asarray(distribution(chances)), np.quantile(sample, chances)
    if datax:
        across, up = up, across
    style = Style(col, lty=lty, lwd=lwd).line()
    if across[0] == across[1]:
        axes.axvline(across[0], **style)
    else:
        straight_line(axes, *line_through(across, up), style)
    return figure
