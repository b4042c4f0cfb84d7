"""The six diagnostic panels of an lm or a glm."""

import math
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from rlike.arguments import whole_number
from rlike.arrays import Floats
from rlike.design import samples
from rlike.design.sources import Index
from rlike.errors import InputError, listing, warn
from rlike.expressions.values import Factor
from rlike.pairing import paired
from rlike.plots import marks
from rlike.plots.canvas import Target, level_ticks, literal, panels, titles
from rlike.plots.legends import footnote
from rlike.plots.quantiles import line_through, plotting_positions
from rlike.plots.xy import straight_line
from rlike.regression.deletion import Deletion, deletion

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from rlike.regression.fit import Regression

_MOST_BARS = 1000
_CONTOUR: dict[str, Any] = {"color": marks.GREY, "linestyle": "--", "linewidth": 0.9}


@dataclass(frozen=True)
class _Rows:
    """The rows of positive weight, and the options that the panels share."""

    fit: "Regression"
    measures: Deletion
    labels: Index
    id_n: int
    add_smooth: bool
    cook_levels: Floats

    @cached_property
    def fitted(self) -> Floats:
        return self.fit.linear_predictor[self.measures.counted]

    @cached_property
    def standardized(self) -> Floats:
        return self.measures.standardized(self.measures.pearson)[self.measures.counted]

    @cached_property
    def cooks(self) -> Floats:
        return self.measures.cooks()[self.measures.counted]

    @cached_property
    def leverage(self) -> Floats:
        return np.where(np.isnan(self.measures.one_minus_hat), np.nan, self.measures.hat)[
            self.measures.counted
        ]

    def name(self, of_lm: str, of_glm: str) -> str:
        return of_glm if self.fit.generalized else of_lm

    def cloud(self, axes: "Axes", x: Floats, y: Floats) -> None:
        marks.scatter(axes, x, y)
        if self.add_smooth:
            # A glm's residuals are skewed, so that a robust smoother would ignore real ones.
            marks.smoother(axes, x, y, iterations=0 if self.fit.generalized else 3)

    def label(self, axes: "Axes", x: Floats, y: Floats, scores: Floats) -> None:
        marks.label_rows(axes, x, y, self.labels, marks.largest(scores, self.id_n))


def _against_fitted(axes: "Axes", rows: _Rows) -> None:
    residuals = rows.fit.residual_values(rows.name("response", "pearson"))[rows.measures.counted]
    rows.cloud(axes, rows.fitted, residuals)
    marks.guide(axes, h=0)
    titles(
        axes,
        "Residuals vs Fitted",
        rows.name("Fitted values", "Predicted values"),
        rows.name("Residuals", "Pearson Residuals"),
    )
    rows.label(axes, rows.fitted, residuals, np.abs(residuals))


def _quantiles(axes: "Axes", rows: _Rows) -> None:
    y = rows.measures.standardized(rows.measures.residuals)[rows.measures.counted]
    if rows.fit.generalized:
        y = np.abs(y)

    def normal(chances: Floats) -> Floats:
        """The quantiles to plot against: normal, or for a glm half-normal."""
        return np.asarray(special.ndtri((1 + chances) / 2 if rows.fit.generalized else chances))

    theoretical, quartiles = normal(plotting_positions(y)), np.array([0.25, 0.75])
    marks.scatter(axes, theoretical, y)
    if not np.isnan(y).all():
        straight_line(axes, *line_through(normal(quartiles), np.nanquantile(y, quartiles)), _CONTOUR)
    titles(
        axes,
        "Q-Q Residuals",
        "Theoretical Quantiles",
        rows.name("Standardized residuals", "|Std. Deviance resid.|"),
    )
    rows.label(axes, theoretical, y, np.abs(y))


def _scale_location(axes: "Axes", rows: _Rows) -> None:
    y = np.sqrt(np.abs(rows.standardized))
    rows.cloud(axes, rows.fitted, y)
    axes.set_ylim(bottom=0)
    name = rows.name("Standardized residuals", "Std. Pearson resid.")
    titles(axes, "Scale-Location", rows.name("Fitted values", "Predicted values"), f"√|{name}|")
    rows.label(axes, rows.fitted, y, y)


def _cooks_distances(axes: "Axes", rows: _Rows) -> None:
    heights = np.nan_to_num(rows.cooks)
    # Bars closer than a pixel are hidden by the tallest among them.
    width = math.ceil(len(heights) / _MOST_BARS)
    runs = np.pad(heights, (0, -len(heights) % width)).reshape(-1, width)
    tallest = runs.argmax(axis=1) + width * np.arange(len(runs))
    axes.vlines(tallest + 1, 0, heights[tallest], color=marks.INK, linewidth=1)
    axes.set_ylim(0, 1.08 * heights.max() or 1)
    titles(axes, "Cook's distance", "Obs. number", "Cook's distance")
    rows.label(axes, np.arange(1.0, len(heights) + 1), heights, rows.cooks)


def _against_leverage(axes: "Axes", rows: _Rows) -> None:
    x, y = rows.leverage, rows.standardized
    name = rows.name("Standardized residuals", "Std. Pearson resid.")
    factors = [
        (label, value)
        for label, value in list(samples.variables(rows.fit.model_data).items())[1:]
        if isinstance(value, Factor)
    ]
    marks.guide(axes, h=0)
    if factors and np.ptp(x) <= 1e-10 * x.mean():
        x = _level_positions(axes, factors, rows)
        rows.cloud(axes, x, y)
        titles(
            axes,
            "Constant Leverage:\nResiduals vs Factor Levels",
            f"Factor Level Combinations, by {factors[0][0]}",
            name,
        )
    else:
        rows.cloud(axes, x, y)
        marks.guide(axes, v=0)
        bottom, top = axes.get_ylim()
        axes.set_ylim(bottom - 0.06 * (top - bottom), top)
        _cook_contours(axes, rows.cook_levels, rows.fit.rank)
        titles(axes, "Residuals vs Leverage", "Leverage", name)
    rows.label(axes, x, y, rows.cooks)


def _level_positions(axes: "Axes", factors: list[tuple[str, Factor]], rows: _Rows) -> Floats:
    """The first factor's levels at 0, 1, 2 and so on, each divided among the levels of the next."""
    x, width = np.full(len(rows.labels), -0.5), 1.0
    for at, (_, factor) in enumerate(factors):
        width /= len(factor.levels) if at else 1
        x += factor.codes[rows.measures.counted] * width
    levels = factors[0][1].levels
    level_ticks(axes.xaxis, levels)
    for edge in range(1, len(levels)):
        marks.guide(axes, v=edge - 0.5)
    axes.set_xlim(-0.5, len(levels) - 0.5)
    return np.asarray(x + width / 2)


def _cook_contours(axes: "Axes", levels: Floats, rank: int) -> None:
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    hat = np.linspace(0, min(right, 1), 201)[1:]
    contours = []
    for level in levels:
        size = np.sqrt(level * rank * (1 - hat) / hat)
        for sign in (1, -1):
            contours += axes.plot(hat, sign * size, **_CONTOUR)
            if bottom < sign * size[-1] < top:
                _margin_note(axes, f"{level:g}", right, sign * size[-1])
    axes.set(xlim=(left, right), ylim=(bottom, top))
    if contours:
        footnote(axes, contours[0], "Cook's distance")


def _margin_note(axes: "Axes", text: str, x: float, y: float, above: bool = False) -> None:
    axes.annotate(
        text,
        (x, y),
        (-5, -2) if above else (2, 0),
        textcoords="offset points",
        color=marks.GREY,
        fontsize=8,
        annotation_clip=False,
        ha="right" if above else "left",
        va="top" if above else "center",
    )


def _cooks_against_leverage(axes: "Axes", rows: _Rows) -> None:
    from matplotlib.ticker import MaxNLocator

    x = rows.leverage / rows.measures.one_minus_hat[rows.measures.counted]
    rows.cloud(axes, x, rows.cooks)
    right, top = (1.08 * np.nanmax(values, initial=0) or 1 for values in (x, rows.cooks))
    for size in MaxNLocator(5).tick_values(0, np.nanmax(np.abs(rows.standardized), initial=1))[1:]:
        slope = size**2 / rows.fit.rank
        end = min(right, top / slope)
        axes.plot([0, end], [0, slope * end], **_CONTOUR)
        _margin_note(axes, f"{size:g}", end, slope * end, above=bool(end < right))
    hats = np.array([hat for hat in MaxNLocator(5).tick_values(0, right / (1 + right)) if hat < 1])
    # The scale crowds small leverages together when one is near 1.
    ticks = hats / (1 - hats)
    is_clear = np.diff(ticks, prepend=-right) > right / 12
    axes.set_xticks(ticks[is_clear], [f"{hat:g}" for hat in hats[is_clear]])
    axes.set(xlim=(-0.03 * right, right), ylim=(-0.03 * top, top))
    titles(axes, "Cook's dist vs Leverage h / (1 − h)", "Leverage h", "Cook's distance")
    rows.label(axes, x, rows.cooks, rows.cooks)


_PANELS: dict[object, Callable[["Axes", _Rows], None]] = {
    1: _against_fitted,
    2: _quantiles,
    3: _scale_location,
    4: _cooks_distances,
    5: _against_leverage,
    6: _cooks_against_leverage,
}


def plot_residuals(
    fit: "Regression",
    which: int | Sequence[int],
    sub_caption: str | None,
    main: str,
    id_n: int,
    labels_id: Sequence[object] | None,
    cook_levels: Sequence[float],
    add_smooth: bool,
    ax: Target,
) -> "Figure":
    numbers = np.ravel(np.asarray(which, dtype=object)).tolist()
    if not numbers or not all(isinstance(number, int | float) and number in _PANELS for number in numbers):
        raise InputError(f"'which' must be panel numbers from 1 to 6, not {which!r}.")
    if not fit.df_residual or not fit.rank:
        raise InputError("There is nothing to plot: the fit has no coefficients, or as many as rows.")
    measures = deletion(fit, "plot")
    levels = samples.vector(cook_levels, "cook_levels")
    if not (levels > 0).all():
        raise InputError("'cook_levels' must be positive.")
    labels = _labels(fit, labels_id)
    rows = _Rows(fit, measures, labels[measures.counted], whole_number(id_n, "id_n", 0), add_smooth, levels)
    if set(numbers) != {1} and np.isnan(measures.one_minus_hat).any():
        left_out = labels[np.isnan(measures.one_minus_hat)].tolist()
        warn(f"Not plotting rows of leverage one: {listing(left_out)}.")
    figure, grid = panels(ax, len(numbers))
    for axes, number in zip(grid, numbers, strict=True):
        axes.margins(y=0.09)
        _PANELS[number](axes, rows)
    if sub_caption is None and ax is None:
        sub_caption = textwrap.shorten(f"{fit.call.function}({fit.terms.formula})", 75, placeholder=" ...")
    if sub_caption:
        figure.supxlabel(literal(sub_caption), fontsize="medium", color=marks.INK)
    if main:
        figure.suptitle(literal(main))
    return figure


def _labels(fit: "Regression", given: Sequence[object] | None) -> Index:
    data = fit.model_data
    if given is None:
        return data.index
    given = paired(given, data.predictors.labels, "labels_id")
    labels: Index = pd.Index(np.asarray(given, dtype=object))
    if len(labels) == data.design.row_count and data.design.positions is not None:
        labels = labels[data.design.positions]
    if len(labels) != data.n:
        raise InputError(
            f"'labels_id' must have a label for each of the {data.n:,} rows, not {len(labels):,}."
        )
    return labels
