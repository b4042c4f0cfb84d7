"""The plots of lars, cv_lars, lm_ridge, bridge, stagewise and bayes_lm."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rlike.arguments import match_option
from rlike.arrays import Floats, Ints
from rlike.errors import InputError
from rlike.plots.canvas import Target, Texts, level_ticks, panel, titles, titles_or
from rlike.plots.legends import legend
from rlike.plots.marks import INK, RED, guide
from rlike.plots.paths import draw_paths, log_penalties
from rlike.resampling.error_plots import draw_error_curve

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.models.shrinkage.solver.least_angle import Knots
    from rlike.resampling.held_out import ErrorCurve

_SLOPES = "Standardized Coefficients"
# More dotted lines than this would hide the curves.
_MOST_BREAKS = 60


def plot_lars(
    knots: "Knots",
    names: Sequence[str],
    intercept: bool,
    cp: Floats | None,
    xvar: str,
    breaks: bool,
    label: bool,
    texts: Texts,
    ax: Target,
) -> "Figure":
    """Plots the path of the slopes, or that of `cp` if it is given."""
    steps, norms = np.arange(len(knots.max_correlations)), knots.norms
    fraction = (norms / (norms.max() or 1.0), "|beta|/max|beta|")
    choices = {
        "norm": fraction,
        "df": (knots.sizes + intercept, "Df"),
        "arc.length": (np.append(0, knots.lengths.cumsum()), "Arc Length"),
        "step": (steps, "Step"),
        "fraction": fraction,
        "l1": (norms, "L1 Norm"),
        "lambda": (log_penalties(knots.max_correlations), "Log(λ)"),
    }
    across, xlab = choices[match_option(xvar, "xvar", list(choices))]
    if cp is not None and np.isnan(cp).all():
        raise InputError("The path ends in a perfect fit, so it has no Cp to plot.")
    figure, axes = panel(ax)
    if cp is None:
        draw_paths(axes, across, knots.slopes, names, label, steps, breaks and len(steps) <= _MOST_BREAKS)
    else:
        axes.plot(across, cp, color=INK, marker="o", markerfacecolor="white")
    titles_or(axes, texts, xlab, _SLOPES if cp is None else "Cp")
    return figure


def plot_penalized(
    lambdas: Floats,
    slopes: Floats,
    df: Floats,
    names: Sequence[str],
    xvar: str,
    label: bool,
    texts: Texts,
    ax: Target,
) -> "Figure":
    """Plots the path of `slopes`, which has a column for each penalty, in any order."""
    norms = np.abs(slopes).sum(axis=0)
    choices = {
        "lambda": (lambdas, "λ"),
        "log.lambda": (log_penalties(lambdas), "Log(λ)"),
        "df": (df, "Degrees of Freedom"),
        "norm": (norms, "L1 Norm"),
        "fraction": (norms / (norms.max() or 1.0), "Shrinkage Fraction"),
    }
    across, xlab = choices[match_option(xvar, "xvar", list(choices))]
    order = np.argsort(-lambdas, kind="stable")
    figure, axes = panel(ax)
    draw_paths(axes, across[order], slopes.T[order], names, label)
    titles_or(axes, texts, xlab, _SLOPES)
    return figure


def plot_stagewise(
    steps: Ints,
    slopes: Floats,
    names: Sequence[str],
    by_norm: bool,
    shrinking_steps: bool,
    label: bool,
    main: str | None,
    ax: Target,
) -> "Figure":
    """`slopes` has a row for each of `steps`. Steps that shrink get a logarithmic axis."""
    figure, axes = panel(ax)
    if shrinking_steps and not by_norm:
        axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    draw_paths(axes, np.abs(slopes).sum(axis=1) if by_norm else steps, slopes, names, label)
    titles(axes, main, "L1 Norm" if by_norm else "Step", _SLOPES)
    return figure


def plot_lars_errors(
    index: Floats, curve: "ErrorCurve", marks: Sequence[float], mode: str, se: bool, texts: Texts, ax: Target
) -> "Figure":
    figure, axes = panel(ax)
    draw_error_curve(axes, index, curve.cvm, curve.cvsd if se else np.full(len(index), np.nan), marks)
    xlab = "Number of steps" if mode == "step" else "Fraction of final L1 norm"
    titles_or(axes, texts, xlab, "Cross-Validated MSE")
    return figure


def plot_posterior(names: Sequence[str], values: Floats, level: float, texts: Texts, ax: Target) -> "Figure":
    """Plots each slope's mean, mode, and lower and upper limit, which are the columns of `values`."""
    figure, axes = panel(ax, size=(6.0, min(max(3.0, 1.2 + 0.25 * len(names)), 30.0)))
    level_ticks(axes.yaxis, names)
    rows, (mean, mode, low, high) = np.arange(len(names)), values.T
    guide(axes, v=0)
    handles = [
        axes.hlines(rows, low, high, color=INK, linewidth=1.2),
        *axes.plot(mean, rows, "o", color=INK, markersize=4),
        *axes.plot(mode, rows, "x", color=RED, markersize=5),
    ]
    axes.set_ylim(len(names) - 0.5, -0.5)
    legend(axes, handles, [f"{100 * level:g}% interval", "mean", "mode"])
    titles_or(axes, texts, _SLOPES, "")
    return figure
