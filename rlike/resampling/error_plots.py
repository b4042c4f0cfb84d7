"""Cross-validated error against complexity, and test errors side by side."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from rlike.arrays import Floats
from rlike.plots.canvas import Target, literal, panel, titles
from rlike.plots.marks import GREY, RED, guide

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from rlike.resampling.held_out import ErrorCurve
    from rlike.resampling.tuning import Tuning

_MOST_TOP_LABELS = 16


def draw_error_curve(
    axes: "Axes",
    x: ArrayLike,
    cvm: ArrayLike,
    cvsd: ArrayLike,
    marks: Sequence[float] = (),
    top: ArrayLike | None = None,
) -> None:
    """Errors with one-standard-error bars, and a dotted line at each of `marks`. `top` labels the points."""
    across, mean, spread = (np.asarray(values, dtype=float) for values in (x, cvm, cvsd))
    shown = np.isfinite(across) & np.isfinite(mean)
    across, mean = across[shown], mean[shown]
    axes.errorbar(across, mean, spread[shown], fmt="o", markersize=3.5, color=RED, ecolor=GREY, capsize=2)
    for mark in marks:
        if np.isfinite(mark):
            guide(axes, v=mark)
    if (across == np.round(across)).all() and axes.get_xscale() == "linear":
        axes.locator_params(axis="x", integer=True)
    if top is not None:
        every = math.ceil(len(across) / _MOST_TOP_LABELS)
        labels = [literal(label) for label in np.asarray(top)[shown][::every]]
        axes.secondary_xaxis("top").set_xticks(across[::every], labels, fontsize="small")


def plot_cross_validation(
    tuning: "Tuning",
    curve: "ErrorCurve",
    choices: tuple[int, int],
    main: str | None,
    xlab: str | None,
    ylab: str | None,
    ax: Target,
) -> "Figure":
    figure, axes = panel(ax)
    grid = np.asarray(tuning.grid, dtype=float)
    if tuning.log_scale and (grid > 0).any():
        # A penalty of zero has no logarithm, so the axis turns linear below the smallest other one.
        if grid.all():
            axes.set_xscale("log")
        else:
            axes.set_xscale("symlog", linthresh=grid[grid > 0].min())
    draw_error_curve(axes, grid, curve.cvm, curve.cvsd, grid[list(choices)].tolist() if len(grid) > 1 else ())
    if len(grid) > 1:
        guide(axes, h=curve.cvm[choices[0]] + curve.cvsd[choices[0]])
    if grid[0] > grid[-1]:
        axes.invert_xaxis()
    if not tuning.parameter:
        axes.set_xticks([])
    titles(axes, main, tuning.parameter if xlab is None else xlab, tuning.measure if ylab is None else ylab)
    return figure


def plot_test_errors(
    names: Sequence[object], errors: Floats, se: Floats, main: str | None, ax: Target
) -> "Figure":
    figure, axes = panel(ax)
    draw_error_curve(axes, np.arange(len(names)), errors, se)
    axes.set_xticks(range(len(names)), [literal(name) for name in names])
    axes.set_xlim(-0.5, len(names) - 0.5)
    titles(axes, main, None, "Test Error")
    return figure
