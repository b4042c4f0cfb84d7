"""R's everyday scatter plot, and the points and lines that are added to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import match_option, one_number, public, whole_number
from rlike.arrays import Floats, Ints, frame_of
from rlike.calls.recording import Call, record_call
from rlike.design import samples
from rlike.design.scope import Environment
from rlike.design.specification import RowArgument
from rlike.errors import ArgumentError, InputError
from rlike.expressions.convert import as_value
from rlike.expressions.values import Factor, Matrix, Numeric, Value
from rlike.formulas.terms import Formula
from rlike.numerics.lowess import smooth_sorted
from rlike.pairing import Index, labels_of, paired_together
from rlike.plots.bars import barplot, draw_spines
from rlike.plots.boxes import boxes_of, draw_boxes
from rlike.plots.canvas import (
    Target,
    current_panel,
    date_ticks,
    level_ticks,
    log_scale,
    panel,
)
from rlike.plots.densities import Density
from rlike.plots.frames import Frame
from rlike.plots.groups import split
from rlike.plots.legends import legend
from rlike.plots.style import Style, recycled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

TYPES = ("p", "l", "b", "o", "h", "s", "n")


def coordinate(value: Value, name: str) -> Floats:
    """Numbers as they are, and a factor's levels at 1, 2, 3 and so on."""
    if isinstance(value, Factor):
        return np.where(value.codes < 0, np.nan, value.codes + 1)
    return samples.vector_of(value, name)


@dataclass(frozen=True)
class Points:
    """Two coordinates and their names.

    `rows` are their positions in the data, or None for all. `labels` are those of all the data's rows.
    """

    x: Value
    y: Value
    xlab: str = "x"
    ylab: str = "y"
    rows: Ints | None = None
    labels: "Index | None" = None

    def styled(self, style: Style) -> Style:
        return style.paired(self.labels).on_rows(self.rows)

    def numbers(self, broadcast: bool = False) -> tuple[Floats, Floats]:
        x, y = coordinate(self.x, self.xlab), coordinate(self.y, self.ylab)
        if broadcast and 1 in (len(x), len(y)):
            x, y = np.broadcast_arrays(x, y)
        samples.check_lengths(x, y)
        return x, y


def read_points(
    x: object,
    y: object,
    data: object = None,
    subset: RowArgument = None,
    env: Environment | None = None,
    call: Call | None = None,
) -> Points:
    """Two vectors, a formula "y ~ x", two columns, or one vector against its position."""
    formula, data = samples.formula_and_data(x, y, None, data, subset)
    if formula is not None:
        frame = samples.read(formula, data, subset, env)
        named = list(samples.variables(frame).items())
        if len(named) != 2:
            raise InputError(f"The formula must be like 'y ~ x', not '{formula}'. For more, use pairs().")
        (xlab, across), (ylab, up) = named if formula.response is None else named[::-1]
        return Points(across, up, xlab, ylab, frame.design.positions, frame.predictors.labels)
    xlab, ylab = ((call and call.text(name)) or name for name in "xy")
    x, y = paired_together(x, y)
    return replace(_from_vectors(x, y, xlab, ylab), labels=labels_of(y if labels_of(x) is None else x))


def _from_vectors(x: object, y: object, xlab: str, ylab: str) -> Points:
    if y is not None:
        return Points(as_value(x, "x"), as_value(y, "y"), xlab, ylab)
    if isinstance(x, Density):
        return Points(Numeric(x.x), Numeric(x.y))
    if curve := getattr(type(x), "_curve", None):
        across, up = curve(x)
        return Points(Numeric(across), Numeric(up))
    if isinstance(x, pd.DataFrame) and x.shape[1] == 2:
        return Points(
            as_value(x.iloc[:, 0], "x"), as_value(x.iloc[:, 1], "y"), str(x.columns[0]), str(x.columns[1])
        )
    value = as_value(x, "x")
    if isinstance(value, Matrix) and value.values.shape[1] == 2:
        return Points(Numeric(value.values[:, 0]), Numeric(value.values[:, 1]), f"{xlab}[,1]", f"{xlab}[,2]")
    return Points(Numeric(np.arange(1, np.size(np.asarray(x)) + 1)), value, "Index", xlab)


def _draw(axes: "Axes", given: Points, type: str, style: Style) -> None:
    x, y = given.numbers()
    style = given.styled(style)
    if type in "pbo":
        style.points_with_legend(axes, x, y)
    if type in "lbos":
        joining = replace(style, col=None) if type in "bo" and style.has_many_colours else style
        axes.plot(x, y, drawstyle="steps-post" if type == "s" else "default", **joining.line())
    if type == "h":
        colours = style.colours(len(x))
        for code, shade in enumerate(colours.values):
            rows = colours.codes == code
            axes.vlines(x[rows], 0, y[rows], **replace(style, col=shade).line())
        if key := colours.swatches():
            legend(axes, list(key.values()), list(key))
    if type == "n":
        axes.plot(x, y, linestyle="none")


def _draw_boxes(axes: "Axes", groups: Factor, y: Floats, style: Style) -> None:
    """As in R, `col` fills the boxes: it has one colour, or one for each."""
    count = len(groups.levels)
    if style.has_many_colours and len(np.asarray(style.col)) == len(y) != count:
        colours = style.colours(len(y))
        codes = [np.unique(colours.codes[groups.codes == code]) for code in range(count)]
        if any(len(found) > 1 for found in codes):
            raise InputError("A box has one colour, but 'col' varies within a level of x.")
        fills = [found[0] if len(found) else -1 for found in codes]
        shades = ["none" if fill < 0 else colours.values[fill] for fill in fills]
    else:
        colours = (replace(style, col="lightgray") if style.col is None else style).colours(count)
        shades = ["none" if fill < 0 else colours.values[fill] for fill in colours.codes]
    edges = Style(None, recycled(style.pch, 1)[0], recycled(style.cex, 1)[0], style.lty, style.lwd)
    draw_boxes(axes, boxes_of(split(y, groups), groups.levels), shades, edges)
    axes.set_xlim(0.4, count + 0.6)


@public
def plot(
    x: object,
    y: object = None,
    type: str = "p",
    xlim: Sequence[float] | None = None,
    ylim: Sequence[float] | None = None,
    log: str = "",
    main: str | None = None,
    *,
    xlab: str | None = None,
    ylab: str | None = None,
    col: object = None,
    pch: ArrayLike = 1,
    cex: ArrayLike = 1,
    lty: int | str = 1,
    lwd: float = 1,
    las: int | None = None,
    data: object = None,
    subset: RowArgument = None,
    env: Environment | None = None,
    ax: Target = None,
) -> "Figure":
    """A scatter plot; or box plots, a spine plot or a bar plot where there are factors."""
    given = read_points(x, y, data, subset, env, record_call(plot, locals()))
    style = Style(col, pch, cex, lty, lwd)
    type = match_option(type, "type", TYPES)
    log = match_option(log, "log", ("", "x", "y", "xy", "yx"))
    if not (isinstance(given.x, Factor) and isinstance(given.y, Factor)):
        across, up = given.numbers()
    elif len(given.x.codes) != len(given.y.codes):
        raise InputError("'x' and 'y' must have the same length.")
    frame, is_formula = Frame(main, xlab, ylab, xlim, ylim, las), isinstance(x, str | Formula)
    figure, axes = panel(ax)
    if isinstance(given.y, Factor) and (is_formula or isinstance(given.x, Factor)):
        draw_spines(axes, given.x, given.y, given.xlab, col)
        frame.finish(axes, given.xlab, f"Share of {given.ylab}")
        return figure
    if isinstance(given.y, Factor) and y is None and not isinstance(x, pd.DataFrame):
        counts = np.bincount(given.y.codes[given.y.codes >= 0], minlength=len(given.y.levels))
        barplot(counts, names_arg=given.y.levels, col=col, ax=axes)
        frame.finish(axes, "", "")
        return figure
    for name, value, numbers, axis in (("x", given.x, across, axes.xaxis), ("y", given.y, up, axes.yaxis)):
        if name in log:
            if not (numbers > 0).any():
                raise InputError(f"A log axis needs positive values, and '{name}' has none.")
            log_scale(axes, name)
        if isinstance(value, Factor):
            level_ticks(axis, value.levels, start=1)
        elif isinstance(value, Numeric) and value.unit:
            date_ticks(axis, numbers, value.unit)
    if isinstance(given.x, Factor) and not isinstance(given.y, Factor):
        _draw_boxes(axes, given.x, up, given.styled(style))
    else:
        _draw(axes, given, type, style)
    frame.finish(axes, given.xlab, given.ylab)
    return figure


@public
def points(
    x: object,
    y: object = None,
    type: str = "p",
    *,
    col: object = None,
    pch: ArrayLike = 1,
    cex: ArrayLike = 1,
    data: object = None,
    ax: Target = None,
) -> "Figure":
    """Adds points to the latest plot.

    Parameters
    ----------
    x, y, type, col, pch, cex, data
        As in `plot`.
    ax
        The matplotlib Axes or Figure to add to, in place of the latest.

    Returns
    -------
    The Figure.

    Examples
    --------
    >>> from rlike import plot
    >>> figure = plot([1, 2, 3], [2, 4, 5])
    >>> points([2], [3], col="red", pch=19) is figure
    True
    """
    figure, axes = current_panel(ax, "points")
    _draw(axes, read_points(x, y, data), match_option(type, "type", TYPES), Style(col, pch, cex))
    return figure


@public
def lines(
    x: object,
    y: object = None,
    type: str = "l",
    *,
    col: object = None,
    lty: int | str = 1,
    lwd: float = 1,
    data: object = None,
    ax: Target = None,
) -> "Figure":
    """Adds a line through points, in their order, to the latest plot.

    Parameters
    ----------
    x, y, type, col, lty, lwd, data
        As in `plot`. `x` may also be the result of `lowess`, `smooth_spline`, `density`, `roc` or
        `survfit`.
    ax
        As in `points`.

    Returns
    -------
    The Figure.

    Examples
    --------
    >>> from rlike import data, plot
    >>> cars = data("cars")
    >>> figure = plot(cars)
    >>> lines(lowess(cars), col=2) is figure
    True
    """
    figure, axes = current_panel(ax, "lines")
    if own := getattr(x.__class__, "_add_lines", None):
        own(x, axes, col, lty, lwd)
        return figure
    _draw(axes, read_points(x, y, data), match_option(type, "type", TYPES), Style(col, lty=lty, lwd=lwd))
    return figure


@public
def abline(
    a: object = None,
    b: float | None = None,
    h: ArrayLike | None = None,
    v: ArrayLike | None = None,
    reg: object = None,
    coef: ArrayLike | None = None,
    *,
    col: object = None,
    lty: int | str = 1,
    lwd: float = 1,
    ax: Target = None,
) -> "Figure":
    """Adds to the latest plot a fit's line, the line a + bx, or lines at heights `h` and positions `v`.

    Parameters
    ----------
    a, b
        The intercept and the slope; or in `a` a fit or both numbers.
    h, v
        The heights of horizontal lines, and the positions of vertical ones.
    reg, coef
        A fit, or its two coefficients, in place of `a`.
    col, lty, lwd, ax
        As in `lines`.

    Returns
    -------
    The Figure.

    Examples
    --------
    >>> from rlike import data, lm, plot
    >>> cars = data("cars")
    >>> figure = plot("dist ~ speed", data=cars)
    >>> abline(lm("dist ~ speed", data=cars), col="red") is figure
    True
    """
    line = next((given for given in (reg, coef, a) if given is not None), None)
    if line is None and h is None and v is None:
        raise ArgumentError("abline() needs a fit, 'a' and 'b', 'h' or 'v'.")
    figure, axes = current_panel(ax, "abline")
    style = Style(col, lty=lty, lwd=lwd).line()
    if line is not None:
        straight_line(axes, *_intercept_and_slope(line if b is None else [line, b]), style)
    for name, positions, draw in (("h", h, axes.axhline), ("v", v, axes.axvline)):
        for position in [] if positions is None else samples.vector(positions, name):
            draw(position, **style)
    return figure


def _intercept_and_slope(line: object) -> tuple[float, float]:
    fitted = getattr(line, "coefficients", None)
    values = samples.vector(line if fitted is None else fitted, "a").tolist()
    if isinstance(fitted, pd.Series):
        has_intercept = fitted.index[0] == "(Intercept)"
        if len(values) - has_intercept > 1:
            raise InputError(
                f"The fit has {len(values) - has_intercept} slopes, so it is no straight line. "
                "Draw it along one variable with plot_bands(), or give abline() 'a' and 'b'."
            )
        values = [*values, 0.0][:2] if has_intercept else [0.0, values[0]]
    if len(values) != 2 or not np.isfinite(values).all():
        raise InputError("A line needs a finite intercept 'a' and slope 'b'.")
    return values[0], values[1]


def straight_line(axes: "Axes", intercept: float, slope: float, style: dict[str, Any]) -> None:
    """Draws the line across the panel, on any scale, and leaves the limits alone."""
    transform = axes.xaxis.get_transform()
    view = axes.get_xlim(), axes.get_ylim()
    left, right = transform.transform(view[0])
    is_linear = axes.get_xscale() == axes.get_yscale() == "linear"
    x = transform.inverted().transform(np.linspace(left, right, 2 if is_linear else 200))
    axes.plot(x, intercept + slope * x, **style)
    axes.set(xlim=view[0], ylim=view[1])


@public
def lowess(
    x: object, y: object = None, f: float = 2 / 3, iter: int = 3, delta: float | None = None
) -> pd.DataFrame:
    """Cleveland's robust smooth, as columns x (sorted) and y. Each fit uses the share `f` of the points.

    Parameters
    ----------
    x, y
        The points, as in `plot`.
    f
        The span. A larger one gives a smoother curve.
    iter
        The number of further fits, which give outliers less weight.
    delta
        The distance within which the curve is interpolated. The default is 1% of the range of `x`.

    Returns
    -------
    A DataFrame, for `lines`.

    Examples
    --------
    >>> from rlike import data
    >>> lowess(data("cars")).y.round(2).tolist()[:3]
    [4.97, 4.97, 13.12]
    """
    across, up = read_points(x, y).numbers()
    if not (len(across) and np.isfinite(across).all() and np.isfinite(up).all()):
        raise InputError("lowess() needs points, none of them missing or infinite.")
    if one_number(f, "f") <= 0:
        raise InputError(f"'f' must be positive, not {f}.")
    order = np.argsort(across, kind="stable")
    smooth = smooth_sorted(across[order], up[order], f, whole_number(iter, "iter", 0), delta)
    return frame_of([across[order], smooth], pd.RangeIndex(len(smooth)), ("x", "y"))
