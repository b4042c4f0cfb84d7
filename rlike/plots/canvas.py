"""Where a plot is drawn, and how it comes to be seen once. matplotlib is imported on the first plot."""

import functools
import importlib
import math
import weakref
from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rlike.arrays import Floats
from rlike.errors import ArgumentError, InputError, LimitError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

Target: TypeAlias = "Axes | Figure | Sequence[Axes] | NDArray[Any] | None"
# The title and axis labels that the user gave.
Texts: TypeAlias = tuple[str | None, str | None, str | None]

MOST_PANELS = 625
MOST_LEVELS = 500
# Below the 20 open figures at which pyplot starts to warn.
_MOST_OPEN = 16
_OWN_MARK = "_made_by_rlike"
# The latest plot if pyplot does not hold its figure, with the axes that were then pyplot's current ones.
_outside_pyplot: "weakref.WeakKeyDictionary[Axes, Axes | None]" = weakref.WeakKeyDictionary()


def panels(
    ax: Target, count: int, columns: int | None = None, size: tuple[float, float] | None = None
) -> "tuple[Figure, list[Axes]]":
    """`count` axes and their figure: those in `ax`, or a new grid whose panels measure `size` inches."""
    if ax is not None:
        axes = _given_axes(ax)
        if len(axes) < count:
            raise InputError(f"This plot has {count} panels, but 'ax' holds {len(axes)}. Pass one for each.")
        _make_latest(axes[count - 1])
        return _shown_once(axes[0]), axes[:count]
    if count > MOST_PANELS:
        raise LimitError(f"This plot would have {count:,} panels; the limit is {MOST_PANELS}. Choose fewer.")
    columns = columns or (count if count <= 3 else math.ceil(math.sqrt(count)))
    rows = math.ceil(count / columns)
    width, height = size or ((6.0, 4.5) if count == 1 else (4.5, 3.6) if count <= 4 else (3.8, 3.1))
    figure = _new_figure((width * columns, height * rows))
    grid = figure.add_gridspec(rows, columns)
    axes = [figure.add_subplot(grid[position]) for position in range(count)]
    _outside_pyplot.clear()
    return _shown_once(axes[0]), axes


def panel(ax: Target, size: tuple[float, float] | None = None) -> "tuple[Figure, Axes]":
    """One axes and its figure: `ax`, or a new one."""
    figure, (axes,) = panels(ax, 1, size=size)
    return figure, axes


def current_panel(ax: Target, caller: str) -> "tuple[Figure, Axes]":
    """The axes that a function like `abline` adds to: `ax`, or those of the latest plot in it or at all."""
    from matplotlib.figure import Figure

    if ax is not None and not isinstance(ax, Figure):
        axes = _given_axes(ax)[0]
        return _shown_once(axes), axes
    latest = _latest_panel() if ax is None else ax.gca() if ax.axes else None
    if latest is None:
        raise InputError(f"{caller}() adds to a plot, and none is open. Plot in the same cell, or pass 'ax'.")
    figure = _shown_once(latest)
    if not latest.has_data() and any(axes.has_data() for axes in figure.axes):
        raise InputError(f"{caller}() adds to a plot, but the current panel is empty. Name one in 'ax'.")
    return figure, latest


def _pyplot_panel() -> "Axes | None":
    from matplotlib import pyplot

    return pyplot.gca() if pyplot.get_fignums() and pyplot.gcf().axes else None


def _latest_panel() -> "Axes | None":
    current = _pyplot_panel()
    return next((axes for axes, then in _outside_pyplot.items() if then is current), current)


def _make_latest(axes: "Axes") -> None:
    from matplotlib._pylab_helpers import Gcf

    figure = figure_of(axes)
    if axes in figure.axes:
        figure.sca(axes)
    _outside_pyplot.clear()
    if axes in figure.axes and figure.canvas.manager in Gcf.get_all_fig_managers():
        Gcf.set_active(figure.canvas.manager)
    else:
        _outside_pyplot[axes] = _pyplot_panel()


def figure_of(axes: "Axes") -> "Figure":
    figure = axes.get_figure(root=True)
    assert figure is not None
    return figure


def is_own(figure: "Figure") -> bool:
    """Whether rlike made the figure, and so may change its size."""
    return hasattr(figure, _OWN_MARK)


def literal(text: object) -> str:
    """`text` as matplotlib must be given it, so that dollar signs do not start mathematics."""
    return str(text).replace("$", r"\$")


def titles(axes: "Axes", main: object = None, xlab: object = None, ylab: object = None) -> None:
    """Sets those of the title and the axis labels that are given."""
    for write, text in ((axes.set_title, main), (axes.set_xlabel, xlab), (axes.set_ylabel, ylab)):
        if text is not None:
            write(literal(text))


def titles_or(axes: "Axes", texts: Texts, xlab: str, ylab: str) -> None:
    """The user's `texts`, with these labels where they gave none."""
    titles(axes, None, xlab, ylab)
    titles(axes, *texts)


def level_ticks(axis: "Axis", levels: Sequence[object], start: int | Floats = 0) -> None:
    """A tick for each level, at the whole numbers from `start` or at these places.

    They are slanted if the names would collide.
    """
    if len(levels) > MOST_LEVELS:
        raise LimitError(f"An axis can show at most {MOST_LEVELS} levels, not {len(levels):,}.")
    places = start if isinstance(start, np.ndarray) else np.arange(start, start + len(levels))
    axis.set_ticks(places, [literal(level) for level in levels])
    is_crowded = len(levels) * max((len(str(level)) for level in levels), default=0) > 40
    if is_crowded and axis.axes.xaxis is axis:
        for label in axis.get_ticklabels():
            label.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")


def date_ticks(axis: "Axis", values: Floats, unit: str) -> None:
    """Labels an axis with dates but leaves it in R's numbers, so that a fitted line lands on the points."""
    dates = importlib.import_module("matplotlib.dates")  # It has no type annotations.
    known, per_day = values[np.isfinite(values)], 1 if unit == "days" else 86_400
    if not len(known):
        return
    epoch = datetime(1970, 1, 1, tzinfo=UTC)
    first, last = (epoch + timedelta(days=float(end) / per_day) for end in (known.min(), known.max()))
    locator = dates.AutoDateLocator(UTC, minticks=3, maxticks=8)
    ticks = dates.num2date(locator.tick_values(first, max(last, first + timedelta(seconds=1))), UTC)
    shown = [tick for tick in ticks if first <= tick <= last] or [first]
    layout = "%Y-%m-%d" if all(tick.time() == time() for tick in shown) else "%Y-%m-%d\n%H:%M:%S"
    places = [(tick - epoch) / timedelta(days=1) * per_day for tick in shown]
    axis.set_ticks(places, [f"{tick:{layout}}" for tick in shown], rotation=30, ha="right")


def whole_ticks(axes: "Axes") -> None:
    axes.locator_params(axis="x", integer=True, nbins=12, min_n_ticks=1)


def log_scale(axes: "Axes", name: str) -> None:
    """Makes the axis "x" or "y" logarithmic, with plain numbers on it."""
    from matplotlib.ticker import LogFormatter

    axes.set(**{f"{name}scale": "log"})
    axis = getattr(axes, f"{name}axis")
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(LogFormatter(minor_thresholds=(2, 0.5)))


def set_limits(axes: "Axes", name: str, ends: tuple[float, float]) -> None:
    """Shows `ends` on the axis "x" or "y" and, as R does, 4% more, so that no mark lies under the frame."""
    axis = getattr(axes, f"{name}axis")
    if axis.get_scale() == "log" and min(ends) <= 0:
        raise InputError(f"The limits of a log axis must be positive, and '{name}lim' has {min(ends):g}.")
    scale = axis.get_transform()
    first, last = scale.transform(ends)
    margin = 0.04 * (last - first)
    axes.set(**{f"{name}lim": tuple(scale.inverted().transform([first - margin, last + margin]))})


def with_parts(figure: "Figure", **parts: object) -> "Figure":
    """The figure, carrying as attributes the numbers that R's function returns beside its plot."""
    vars(figure).update(parts)
    return figure


def _given_axes(ax: Target) -> "list[Axes]":
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    axes = list(ax.axes) if isinstance(ax, Figure) else list(np.ravel(np.array(ax, dtype=object)))
    if not all(isinstance(item, Axes) for item in axes):
        raise ArgumentError(f"'ax' must be a matplotlib Axes or several, not {type(ax).__name__}.")
    return axes


def _is_inline() -> bool:
    import matplotlib

    return "inline" in matplotlib.get_backend()


def _new_figure(size: tuple[float, float]) -> "Figure":
    """A pyplot figure, so that show() and savefig() find it. As on an R device, old plots make way."""
    from matplotlib import pyplot
    from matplotlib._pylab_helpers import Gcf
    from matplotlib.backend_bases import FigureManagerBase

    from rlike.plots.figures import PanelLayout, PlotFigure

    # pyplot's own way to list figures makes each the current one.
    figures = [manager.canvas.figure for manager in Gcf.get_all_fig_managers()]
    own = [figure for figure in figures if is_own(figure)]
    no_screen = own and type(own[0].canvas.manager) is FigureManagerBase and not _is_inline()
    for old in own if no_screen else own[: 1 - _MOST_OPEN]:
        if _is_inline():
            importlib.import_module("IPython.display").display(old)
        pyplot.close(old)
    figure = pyplot.figure(figsize=size, FigureClass=PlotFigure, layout=PanelLayout())
    setattr(figure, _OWN_MARK, True)
    return figure


def _shown_once(axes: "Axes") -> "Figure":
    """A notebook shows a cell's value and then every open figure, so being shown must close the figure."""
    figure = figure_of(axes)
    if _is_inline():
        vars(figure)["_repr_mimebundle_"] = functools.partial(_close, figure)
    return figure


def _close(figure: "Figure", include: object = None, exclude: object = None) -> None:
    """As a cell's value, the figure would come before the cell's earlier plots, so it shows those first."""
    from matplotlib import pyplot
    from matplotlib._pylab_helpers import Gcf

    figures = [manager.canvas.figure for manager in Gcf.get_all_fig_managers()]
    shell = importlib.import_module("IPython").get_ipython()
    # The kernel holds a message only while it shows a cell's value, and not in display().
    if figure in figures and shell and getattr(shell.displayhook, "msg", None):
        for earlier in figures[: figures.index(figure)]:
            importlib.import_module("IPython.display").display(earlier)
            pyplot.close(earlier)
    pyplot.close(figure)
