"""Pearson residuals against fitted values: the one diagnostic plot of mixed and nonlinear models."""

from typing import TYPE_CHECKING

from rlike.arrays import Floats
from rlike.plots import marks
from rlike.plots.canvas import Target, panel, titles

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def residual_plot(fitted: Floats, residuals: Floats, ax: Target) -> "Figure":
    figure, axes = panel(ax)
    marks.scatter(axes, fitted, residuals)
    marks.guide(axes, h=0)
    marks.smoother(axes, fitted, residuals)
    titles(axes, None, "Fitted values", "Pearson residuals")
    return figure
