"""The plots of survival curves, and of a Cox model's effects against time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from rlike.arrays import Floats, table
from rlike.errors import InputError, LimitError
from rlike.expressions.splines import apply_spline, build_spline
from rlike.models.survival.curves import Curve
from rlike.plots import canvas, legends, marks
from rlike.plots.canvas import Target, Texts, literal
from rlike.plots.style import Style, limits, recycled, recycled_colours

_MOST_CURVES, _MOST_STEPS, _MOST_MARKS = 100, 4000, 300
_LABELS = {
    "surv": "Survival probability",
    "event": "Probability of the event",
    "cumhaz": "Cumulative hazard",
    "cloglog": "log(-log(survival))",
}
# In points: from the axes down to the table's title, and from one of its rows to the next.
_TABLE_TOP, _TABLE_ROW = 42, 14
# In inches: a letter of the table's labels, and the margin that the y axis has anyway.
_LETTER, _MARGIN = 0.065, 0.5
_SCALES = "_rlike_survival_scales"


class CurveStyle(NamedTuple):
    """The options of `SurvivalCurves.plot`."""

    has_bands: bool
    has_marks: bool
    has_table: bool
    fun: str
    ticks: Floats | None
    col: object
    lty: object
    lwd: float
    xscale: float
    xlim: object = None
    ylim: object = None


def _heights(curve: Curve, fun: str) -> Floats:
    """The curve and its two limits, starting from before the first time."""
    values = np.array([np.append(1, part) for part in (curve.surv, curve.lower, curve.upper)])
    if fun in ("surv", "event"):
        return values if fun == "surv" else 1 - values
    with np.errstate(divide="ignore"):
        values = -np.log(values) if fun == "cumhaz" else np.log(-np.log(values))
    return np.where(np.isfinite(values), values, np.nan)


def _evenly(count: int, most: int) -> Any:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _require_few(curves: Sequence[Curve]) -> None:
    if len(curves) > _MOST_CURVES:
        raise LimitError(f"There are {len(curves):,} curves, and a plot takes {_MOST_CURVES}.")


def add_curves(axes: Axes, curves: Sequence[Curve], col: object, lty: object, lwd: float) -> None:
    """Bare steps, on the scale of the curves that are already there."""
    _require_few(curves)
    fun, xscale = getattr(axes, _SCALES, ("surv", 1))
    _steps(axes, _rescaled(curves, xscale), CurveStyle(False, False, False, fun, None, col, lty, lwd, xscale))


def _rescaled(curves: Sequence[Curve], xscale: float) -> list[Curve]:
    return [replace(one, time=one.time / xscale) for one in curves]


def _steps(axes: Axes, curves: Sequence[Curve], style: CurveStyle) -> list[Line2D]:
    default = [f"C{at}" for at in range(len(curves))] if len(curves) > 1 else [marks.INK]
    colours = default if style.col is None else recycled_colours(style.col, len(curves))
    lines = []
    for curve, colour, lty in zip(curves, colours, recycled(style.lty, len(curves)), strict=True):
        times, heights = np.append(min(0, curve.time[0]), curve.time), _heights(curve, style.fun)
        drawn = _evenly(len(times), _MOST_STEPS)[int(style.fun == "cloglog") :]
        line: dict[str, Any] = Style(lty=lty, lwd=style.lwd).line() | {"color": colour}
        lines += axes.step(times[drawn], heights[0, drawn], where="post", **line)
        if style.has_bands:
            # Each step is a piece of its own, so that one whose end has no limit is still filled.
            lower, upper = np.repeat(heights[1:, drawn], 2, axis=1)[:, :-1]
            axes.fill_between(np.repeat(times[drawn], 2)[1:], lower, upper, color=colour, alpha=0.15, lw=0)
        if style.has_marks:
            censored = np.flatnonzero(curve.n_censor > 0) + 1
            at = censored[_evenly(len(censored), _MOST_MARKS)]
            axes.plot(times[at], heights[0, at], "|", color=colour, markersize=7)
    return lines


def plot_curves(
    curves: Sequence[Curve], labels: Sequence[str], style: CurveStyle, texts: Texts, ax: Target
) -> Figure:
    _require_few(curves)
    figure, axes = canvas.panel(ax)
    curves = _rescaled(curves, style.xscale)
    lines = _steps(axes, curves, style)
    setattr(axes, _SCALES, (style.fun, style.xscale))
    if style.fun == "cloglog":
        canvas.log_scale(axes, "x")
    elif style.fun != "cumhaz":
        canvas.set_limits(axes, "y", (0, 1))
    if style.ticks is not None:
        axes.set_xticks(style.ticks)
    if style.xlim is not None:
        low, high = limits(style.xlim, "xlim")
        canvas.set_limits(axes, "x", (low / style.xscale, high / style.xscale))
    if style.ylim is not None:
        canvas.set_limits(axes, "y", limits(style.ylim, "ylim"))
    canvas.titles_or(axes, texts, "Time", _LABELS[style.fun])
    if len(curves) > 1:
        legends.legend(axes, lines, labels)
    if not style.has_table:
        return figure
    if canvas.is_own(figure) and ax is None:
        figure.set_figheight(figure.get_figheight() + (len(curves) + 1.5) * _TABLE_ROW / 72)
        figure.set_figwidth(figure.get_figwidth() + max(_LETTER * max(map(len, labels)) - _MARGIN, 0))
    colours = [line.get_color() for line in lines]
    return canvas.with_parts(figure, n_risk=_risk_table(axes, curves, labels, colours))


def _risk_table(
    axes: Axes, curves: Sequence[Curve], labels: Sequence[str], colours: Sequence[Any]
) -> pd.DataFrame:
    low, high = axes.get_xlim()
    ticks = np.array([tick for tick in axes.get_xticks() if low <= tick <= high])
    counts = np.array([curve.at_risk(ticks) for curve in curves])

    def write(text: str, row: int, x: float, base: Any, shift: float = 0, **style: Any) -> None:
        moved = offset_copy(base, canvas.figure_of(axes), shift, -_TABLE_TOP - row * _TABLE_ROW, "points")
        axes.text(x, 0, literal(text), transform=moved, va="top", fontsize="small", **style)

    write("Number at risk", 0, 0, axes.transAxes, fontweight="bold")
    for row, (label, colour, numbers) in enumerate(zip(labels, colours, counts, strict=True), 1):
        write(label, row, 0, axes.transAxes, -12, ha="right", color=colour)
        for tick, number in zip(ticks, numbers, strict=True):
            write(
                f"{round(number, 1):,.12g}", row, tick, axes.get_xaxis_transform(), ha="center", color=colour
            )
    return table(counts, labels, pd.Index(ticks))


def plot_effects(
    x: Floats, times: Floats, y: pd.DataFrame, variances: Floats | None, resid: bool, df: int, ax: Target
) -> Figure:
    """`x` is the transformed `times`, and `y` has a column of scaled residuals for each panel."""
    grid = np.linspace(x.min(), x.max(), 40)
    knots = np.quantile(np.append(grid, x), np.linspace(0, 1, df)[1:-1])
    spline = build_spline(knots, grid[[0, -1]], 3, True, True)
    basis, on_grid = apply_spline(spline, x), apply_spline(spline, grid)
    if np.linalg.matrix_rank(basis) < df:
        raise InputError(f"There are too few times of events for a spline with df={df}. Lower 'df'.")
    solved = np.linalg.solve(basis.T @ basis, on_grid.T)
    figure, panels = canvas.panels(ax, y.shape[1])
    order = np.argsort(times)
    shown = np.unique([float(f"{time:.2g}") for time in np.interp(grid[2::7], np.sort(x), times[order])])
    shown = shown[(shown >= times.min()) & (shown <= times.max())]
    for at, (axes, name) in enumerate(zip(panels, y.columns, strict=True)):
        values = y.iloc[:, at].to_numpy()
        smooth = values @ basis @ solved
        if resid:
            marks.scatter(axes, x, values)
        if variances is not None:
            reach = 2 * np.sqrt(variances[at] * (on_grid * solved.T).sum(axis=1))
            axes.fill_between(grid, smooth - reach, smooth + reach, color=marks.RED, alpha=0.15, lw=0)
        axes.plot(grid, smooth, color=marks.RED)
        marks.guide(axes, h=float(values.mean()))
        if not np.array_equal(x, times):
            axes.set_xticks(np.interp(shown, times[order], x[order]), [f"{time:g}" for time in shown])
        canvas.titles(axes, None, "Time", f"Beta(t) for {name}")
    return figure
