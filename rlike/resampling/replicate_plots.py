"""Plots of bootstrap replicates."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rlike.arrays import Floats
from rlike.errors import InputError
from rlike.plots.canvas import Target, literal, panel, panels, titles
from rlike.plots.marks import INK, RED, guide, scatter

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_replicates(
    values: Floats, estimate: float, df: float | None, nclass: int | None, ax: Target
) -> "Figure":
    """A histogram with an edge at the estimate, and a quantile plot: normal, or chi-squared on `df`."""
    from scipy.special import chdtri, ndtri

    values = np.sort(values[np.isfinite(values)])
    if not len(values) or values[0] == values[-1]:
        raise InputError("The replicates are all equal or missing, so there is nothing to plot.")
    figure, (left, right) = panels(ax, 2)
    low, high = values[0], values[-1]
    width = (high - low) / (nclass or min(max(math.ceil(len(values) / 25), 10), 100))
    anchor = estimate if low <= estimate <= high else low
    edges = anchor + width * np.arange(math.floor((low - anchor) / width), (high - anchor) // width + 2)
    left.hist(values, edges.tolist(), density=True, color="lightgrey", edgecolor=INK, linewidth=0.6)
    left.axvline(estimate, color=INK, linestyle="--", linewidth=1)
    titles(left, "Histogram of t", "t*", "Density")

    shares = np.arange(1, len(values) + 1) / (len(values) + 1)
    quantiles = np.asarray(ndtri(shares) if df is None else chdtri(df, 1 - shares), dtype=np.float64)
    scatter(right, quantiles, values)
    line = values.mean() + values.std(ddof=1) * quantiles if df is None else quantiles
    right.plot(quantiles, line, color=INK, linestyle="--", linewidth=1)
    titles(right, None, f"Quantiles of {'Standard Normal' if df is None else f'Chi-squared({df:g})'}", "t*")
    return figure


def plot_replicate_boxes(
    replicates: Floats, estimates: Floats, names: Sequence[str], main: str | None, ax: Target
) -> "Figure":
    figure, axes = panel(ax, (6.0, min(max(3.0, 1 + 0.3 * len(names)), 30.0)))
    columns = [column[np.isfinite(column)] for column in replicates.T]
    labels = [literal(name) for name in names]
    axes.boxplot(
        columns,
        orientation="horizontal",
        tick_labels=labels,
        medianprops={"color": INK},
        flierprops={"markersize": 2},
    )
    axes.plot(estimates, np.arange(1, len(names) + 1), "D", color=RED, markersize=4)
    guide(axes, v=0)
    axes.invert_yaxis()
    titles(axes, main, "Coefficient")
    return figure
