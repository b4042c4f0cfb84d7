"""The panels of a backfitted model's terms."""

from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
import pandas as pd

from rlike.arguments import number
from rlike.arrays import Floats
from rlike.errors import InputError, warn
from rlike.expressions.coerce import as_floats
from rlike.expressions.values import Factor, Numeric, Value
from rlike.models.backfitting.terms import Term
from rlike.plots import marks
from rlike.plots.annotations import rug
from rlike.plots.canvas import Target, date_ticks, level_ticks, panels, titles, with_parts
from rlike.plots.style import Style
from rlike.regression.effect_plots import carrier

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from rlike.models.backfitting.fit import BackfittedFit

_POINTS, _SURFACE_POINTS = 200, 40


class Options(NamedTuple):
    """The arguments of `BackfittedFit.plot`."""

    residuals: bool
    rug: bool
    se: bool
    scale: float
    col: object
    main: str | None


def plot_terms(fit: "BackfittedFit", labels: list[str], options: Options, ax: Target) -> "Figure":
    smooths = {term.label: term for term in fit._found.model.smooths}
    inputs = {label: _inputs(fit, label, smooths.get(label)) for label in labels}
    if skipped := [label for label, found in inputs.items() if not found]:
        if len(skipped) == len(inputs):
            raise InputError("No term has one variable or is a smooth of two, so there is nothing to draw.")
        warn(f"{', '.join(skipped)} has several variables, and is not drawn.")
    figure, grid = panels(ax, len(inputs) - len(skipped))
    curves = {}
    for axes, label in zip(grid, (label for label in inputs if inputs[label]), strict=True):
        (name, value), *others = inputs[label].items()
        if others:
            curves[label] = _contours(axes, fit, smooths[label], options)
            titles(axes, options.main or label, name, others[0][0])
            continue
        curves[label] = _curve(axes, fit, label, value, smooths.get(label), options)
        titles(axes, options.main, name, f"partial for {label}" if label == name else label)
        low, high = axes.get_ylim()
        spare = max(number(options.scale, "scale") - (high - low), 0) / 2
        axes.set_ylim(low - spare, high + spare)
    return with_parts(figure, curves=curves)


def _inputs(fit: "BackfittedFit", label: str, smooth: Term | None) -> dict[str, Value]:
    """What a term is drawn against: for a term such as ns(x, 4) or log(x), the column x itself."""
    rows, design = fit.model_data.predictors, fit.model_data.design
    if smooth:
        values = {name: one.on(rows) for name, one in zip(smooth.names, smooth.variables, strict=True)}
        return values if len(values) <= 2 else {}
    if len(design.terms.members[design.terms.term_labels.index(label)]) > 1:
        return {}
    try:
        return dict([carrier(cast(Any, fit), label)])
    except InputError:
        return {}


def _curve(
    axes: "Axes", fit: "BackfittedFit", label: str, value: Value, smooth: Term | None, options: Options
) -> pd.DataFrame:
    rows = fit.model_data.predictors
    x = value.codes.astype(float) if isinstance(value, Factor) else as_floats(value).ravel()
    on_rows = fit._effects(rows, [label])[:, :, 0]
    grid, firsts = np.unique(x, return_index=True)
    effects, errors = on_rows[:, firsts]
    if smooth:
        grid = np.linspace(grid[0], grid[-1], _POINTS)
        effects, errors = fit._effect(
            label, smooth.columns(grid[:, None], smooth.degree(rows)), grid[:, None]
        )
    drawn = [(effects, 1), *([(effects - 2 * errors, 2), (effects + 2 * errors, 2)] if options.se else [])]
    if isinstance(value, Factor):
        for heights, kind in drawn:
            axes.plot([grid - 0.4, grid + 0.4], [heights, heights], **Style(options.col, lty=kind).line())
        level_ticks(axes.xaxis, [value.levels[int(code)] for code in grid], grid)
        # Spread within each level's step, without drawing on the user's random numbers.
        x = x + 0.8 * (np.arange(len(x)) * 0.618034 % 1 - 0.5)
    else:
        for heights, kind in drawn:
            axes.plot(grid, heights, **Style(options.col, lty=kind).line())
        if isinstance(value, Numeric) and value.unit:
            date_ticks(axes.xaxis, grid, value.unit)
    if options.residuals:
        marks.scatter(axes, x, on_rows[0] + fit._means.residuals("deviance"), marks.GREY)
    if options.rug:
        rug(x, ax=axes)
    return pd.DataFrame({"x": grid, "fit": effects, "se": errors})


def _contours(axes: "Axes", fit: "BackfittedFit", smooth: Term, options: Options) -> pd.DataFrame:
    rows = fit.model_data.predictors
    seen: Floats = smooth.points(rows)
    across, up = np.meshgrid(*(np.linspace(one.min(), one.max(), _SURFACE_POINTS) for one in seen.T))
    grid = np.column_stack([across.ravel(), up.ravel()])
    effects, errors = fit._effect(smooth.label, smooth.columns(grid, smooth.degree(rows)), grid)
    lines = axes.contour(
        across, up, effects.reshape(across.shape), colors=Style(options.col).line()["color"], linewidths=1
    )
    axes.clabel(lines, fontsize="small")
    if options.rug:
        marks.scatter(axes, seen[:, 0], seen[:, 1], marks.GREY, filled=True, size=4)
    return pd.DataFrame({"x": grid[:, 0], "y": grid[:, 1], "fit": effects, "se": errors})
