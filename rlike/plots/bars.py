"""Plots of tables: bar plots, spine plots, and the means of a two-way layout."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from rlike.arguments import as_numbers, match_option, public
from rlike.arrays import Floats, Ints
from rlike.calls.recording import record_call
from rlike.design import samples
from rlike.design.scope import Environment
from rlike.design.specification import RowArgument
from rlike.errors import InputError, LimitError
from rlike.expressions.convert import as_value
from rlike.expressions.values import Factor, Value
from rlike.formulas.terms import Formula
from rlike.pairing import Pairing, labels_of
from rlike.plots import legends, marks
from rlike.plots.canvas import MOST_LEVELS, Target, current_panel, level_ticks, panel, with_parts
from rlike.plots.frames import Frame
from rlike.plots.groups import as_groups, cell_summaries, cell_totals, combinations
from rlike.plots.histogram import histogram
from rlike.plots.style import Style, recycled, recycled_colours
from rlike.rtext import as_character

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def _greys(count: int) -> list[str]:
    """From dark to light in steps that look even, as R's gray.colors."""
    return [
        "#" + f"{int(255 * level + 0.5):02X}" * 3
        for level in np.linspace(0.3**2.2, 0.9**2.2, count) ** (1 / 2.2)
    ]


def _names(labels: "pd.Index[Any]") -> list[str]:
    if isinstance(labels, pd.RangeIndex) and labels.name is None and labels.start == 0:
        return []
    return [as_character(label) if isinstance(label, float) else str(label) for label in labels]


def _heights_by_formula(
    formula: Formula, data: object, subset: RowArgument, env: Environment | None
) -> "tuple[pd.Series[Any] | pd.DataFrame, str, str]":
    (response, value), *others = samples.variables(samples.read(formula, data, subset, env)).items()
    if formula.response is None or len(others) not in (1, 2):
        raise InputError(f"The formula must be like 'y ~ a' or 'y ~ a + b', not '{formula}'.")
    factors = [as_groups(value, name) for name, value in others]
    cells = combinations(factors)
    if np.bincount(cells.codes).max() > 1:
        raise InputError(
            f"A bar has one value of '{response}', but some have several. Use aggregate() first."
        )
    heights = np.full(len(cells.levels), np.nan)
    heights[cells.codes] = samples.vector_of(value, response)
    if len(factors) == 1:
        return pd.Series(heights, list(cells.levels)), others[0][0], response
    rows, columns = (list(factor.levels) for factor in factors)
    return pd.DataFrame(heights.reshape(-1, len(rows)).T, rows, columns), others[1][0], response


def _key(axes: "Axes", labels: Sequence[object], fills: Sequence[Any], is_upward: bool) -> None:
    """In the order in which the pieces are seen."""
    from matplotlib.patches import Patch

    order = slice(None, None, -1 if is_upward else 1)
    swatches = [Patch(facecolor=fill, edgecolor=marks.INK) for fill in recycled(fills, len(labels))]
    legends.legend(axes, swatches[order], list(labels)[order])


@public
def barplot(
    height: object,
    width: object = 1,
    space: object = None,
    names_arg: object = None,
    legend_text: object = None,
    beside: bool = False,
    horiz: bool = False,
    *,
    col: object = None,
    border: object = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    xlim: Sequence[float] | None = None,
    ylim: Sequence[float] | None = None,
    cex_names: float = 1,
    las: int | None = None,
    add: bool = False,
    data: object = None,
    subset: RowArgument = None,
    env: Environment | None = None,
    ax: Target = None,
) -> "Figure":
    """Draws a bar for each value of a vector or a table, or a group of bars for each column of a matrix.

    Parameters
    ----------
    height
        A vector, dict, table or matrix, whose labels name the bars; or a formula "y ~ a" or "y ~ a + b".
    width, space
        The widths of the bars, and the gap before each as a share of the mean width, both recycled. With
        `beside`, two gaps are those within and between the groups.
    names_arg, cex_names
        The labels of the bars or groups, and their relative size.
    legend_text
        The labels of the rows for a legend, or True for their own.
    beside, horiz
        Whether the rows of a matrix stand side by side and not stacked, and whether the bars lie down.
    col, border, add
        As in `hist`. The colours of a matrix go with its rows.
    main, xlab, ylab, xlim, ylim, las, ax
        As in `plot`.
    data, subset, env
        As in `lm`.

    Returns
    -------
    The Figure. Its `mids` are the middles of the bars, which R returns, for use in `text` and `lines`.

    Examples
    --------
    >>> barplot({"a": 3, "b": 5}).mids.round(1).tolist()
    [0.7, 1.9]
    """
    frame, across, up = Frame(main, xlab, ylab, xlim, ylim, las), "", ""
    second = width if hasattr(width, "columns") else None
    formula, data = samples.formula_and_data(height, second, None, data, subset)
    if formula is not None:
        (height, across, up), width = (
            _heights_by_formula(formula, data, subset, env),
            width if second is None else 1,
        )
    height = pd.Series(height) if isinstance(height, Mapping) else height
    values = np.atleast_1d(as_numbers(height, "height"))
    labels = [_names(axis) for axis in height.axes] if isinstance(height, pd.Series | pd.DataFrame) else [[]]
    if values.ndim > 2 or not values.size or np.isinf(values).any():
        raise InputError("'height' must be a vector or a matrix of numbers, none of them infinite.")
    if isinstance(height, pd.Series | pd.DataFrame) and any(axis.nlevels > 1 for axis in height.axes):
        raise InputError("'height' has several levels of labels. For two, pass height.unstack().")
    is_matrix, (rows, columns) = values.ndim == 2, np.atleast_2d(values).shape
    if rows > MOST_LEVELS:
        raise LimitError(f"'height' has {rows:,} rows; a bar plot can show {MOST_LEVELS}.")
    is_stacked, is_grouped = is_matrix and not beside, is_matrix and beside
    count = columns if is_stacked else values.size
    gaps = samples.vector(((0, 1) if is_grouped else 0.2) if space is None else space, "space")
    widths = samples.vector(width, "width")
    if not all(len(one) and np.isfinite(one).all() for one in (gaps, widths)):
        raise InputError("'width' and 'space' must be finite numbers.")
    if is_grouped and len(gaps) == 2:
        gaps = np.append(gaps[1], np.full(rows - 1, gaps[0]))
    widths, gaps = np.resize(widths, count), np.resize(gaps, count) * widths.mean()
    right = np.cumsum(gaps + widths)
    mids, top = right - widths / 2, np.nan_to_num(values)
    fills = recycled_colours(
        (_greys(rows) if is_matrix else "gray") if col is None else col, rows if is_stacked else count
    )
    if is_stacked:
        # Negative pieces stack downward, where R would draw them over the others.
        ends = np.where(top < 0, np.minimum(top, 0).cumsum(axis=0), np.maximum(top, 0).cumsum(axis=0))
        along = np.repeat(right - widths, rows), np.repeat(right, rows)
        spans = (ends - top).ravel("F"), ends.ravel("F")
    else:
        along, spans = (right - widths, right), (np.zeros(count), values.ravel("F"))
    names = labels[-1] if names_arg is None else list(np.atleast_1d(np.array(names_arg, object)))
    mids = mids.reshape(columns, rows).T if is_grouped else mids
    places = mids.mean(axis=0) if is_grouped and len(names) != count else mids.ravel("F")
    if len(names) not in (0, len(places)):
        raise InputError(f"'names_arg' must have {len(places)} names, one for each bar, not {len(names)}.")
    edges = recycled_colours(border, values.size, argument="border")
    figure, axes = current_panel(ax, "barplot") if add else panel(ax)
    x, y = (spans, along) if horiz else (along, spans)
    marks.rectangles(axes, x, y, recycled(fills, values.size), edges, "x" if horiz else "y")
    if legend_text is not None and legend_text is not False:
        key = labels[0] if legend_text is True else np.atleast_1d(np.array(legend_text, object)).tolist()
        if not key:
            raise InputError("'height' has no row labels. Give the labels themselves in 'legend_text'.")
        _key(axes, key, fills, is_stacked != horiz)
    if not add:
        axis = axes.yaxis if horiz else axes.xaxis
        every = -(-len(names) // 60) or 1
        level_ticks(axis, names[::every], places[::every] if names else 0)
        axis.set_tick_params(length=0, labelsize=10 * cex_names)
        axes.spines[["top", "right", "left" if horiz else "bottom"]].set_visible(False)
        frame.finish(axes, *((up, across) if horiz else (across, up)))
    return with_parts(figure, mids=mids)


def draw_spines(axes: "Axes", x: Value, y: Factor, xlab: str, col: object) -> None:
    """The shares of the levels of y in each class of x, in columns as wide as the classes are frequent."""
    if isinstance(x, Factor):
        classes, gap = as_groups(x, xlab), 0.02
    else:
        numbers = samples.vector_of(x, xlab)
        breaks = histogram(numbers).breaks
        codes: Ints = np.searchsorted(breaks[1:-1] + 1e-7 * (breaks[1] - breaks[0]), numbers)
        classes, gap = Factor(np.where(np.isfinite(numbers), codes, -1), ("",) * (len(breaks) - 1)), 0.0
    # As in R, the first level is at the top.
    levels = y.levels[::-1]
    counts = cell_totals(as_groups(y, "y"), classes)[0, ::-1]
    sizes = counts.sum(axis=0)
    widths, shares = sizes / max(sizes.sum(), 1), counts / np.maximum(sizes, 1)
    right, top = np.cumsum(widths + gap) - gap, shares.cumsum(axis=0)
    fills = recycled_colours(_greys(len(levels)) if col is None else col, len(levels))
    along = np.repeat(right - widths, len(levels)), np.repeat(right, len(levels))
    marks.rectangles(
        axes, along, ((top - shares).ravel("F"), top.ravel("F")), recycled(fills, top.size), [marks.INK]
    )
    if gap:
        level_ticks(axes.xaxis, classes.levels, right - widths / 2)
    else:
        places, shown = np.append(0, right), [0]
        for at, place in enumerate(places):
            if place - places[shown[-1]] > 0.07:
                shown.append(at)
        axes.set_xticks(places[shown], [f"{value:g}" for value in breaks[shown]])
    axes.set(xlim=(0, right[-1]), ylim=(0, 1))
    _key(axes, levels, fills, True)


@public
def interaction_plot(
    x_factor: object,
    trace_factor: object,
    response: object,
    fun: Callable[[Floats], float] = np.mean,
    type: str = "l",
    legend: bool = True,
    trace_label: str | None = None,
    fixed: bool = False,
    xlab: str | None = None,
    ylab: str | None = None,
    ylim: Sequence[float] | None = None,
    lty: object = None,
    col: object = None,
    pch: object = None,
    *,
    lwd: object = 1,
    main: str | None = None,
    las: int | None = None,
    ax: Target = None,
) -> "Figure":
    """Draws the mean response against one factor, with a line for each level of another.

    Parameters
    ----------
    x_factor, trace_factor, response
        The factor along the axis, the factor of the lines, and the numbers. Incomplete rows are left out.
    fun
        The summary of the responses in a cell.
    type
        "l" for lines, "p" for points, or "b" or "o" for both.
    legend, trace_label, fixed
        Whether to have a legend, its title, and whether it follows the levels and not the lines' ends.
    lty, col, pch, lwd
        The style of each line, recycled.
    xlab, ylab, ylim, main, las, ax
        As in `plot`.

    Returns
    -------
    The Figure. Its `cells` are the summaries, with a column for each line.

    Examples
    --------
    >>> from rlike import data
    >>> d = data("mtcars")
    >>> interaction_plot(d.cyl, d.am, d.mpg).cells.loc["4"].round(1).tolist()
    [22.9, 28.1]
    """
    call = record_call(interaction_plot, locals())
    frame, type = Frame(main, xlab, ylab, None, ylim, las), match_option(type, "type", ("l", "p", "b", "o"))
    given = {"x_factor": x_factor, "trace_factor": trace_factor, "response": response}
    if owner := next((name for name, one in given.items() if labels_of(one) is not None), None):
        pairing = Pairing(cast(Any, given[owner]).index, f"'{owner}'")
        given = {name: pairing.take(one, name) for name, one in given.items()}
    across, traces = (as_groups(as_value(given[name], name), name) for name in ("x_factor", "trace_factor"))
    y = samples.vector(given["response"], "response")
    if not len(across.codes) == len(traces.codes) == len(y):
        raise InputError("'x_factor', 'trace_factor' and 'response' must have the same length.")
    count = len(traces.levels)
    cells = cell_summaries(y, traces, across, fun)
    lty = [1 + kind % 6 for kind in reversed(range(count))] if lty is None else lty
    pch = list("1234567890abcdefghijklmnopqrstuvwxyz") if pch is None else pch
    figure, axes = panel(ax)
    places, handles = np.arange(1, len(across.levels) + 1), []
    for heights, *own in zip(cells, *(recycled(one, count) for one in (col, pch, lty, lwd)), strict=True):
        keywords = Style(own[0], own[1], 1, own[2], own[3]).joined(type != "p", type != "l")
        handles += axes.plot(places, heights, **keywords)
    level_ticks(axes.xaxis, across.levels, start=1)
    if legend:
        order = range(count) if fixed else np.argsort(-cells[:, -1], kind="stable")
        title = call.text("trace_factor") if trace_label is None else trace_label
        legends.legend(axes, [handles[at] for at in order], [traces.levels[at] for at in order], title or "")
    summary = getattr(fun, "__name__", "summary").replace("<lambda>", "summary")
    frame.finish(axes, call.text("x_factor") or "", f"{summary} of {call.text('response')}")
    return with_parts(figure, cells=pd.DataFrame(cells.T, list(across.levels), list(traces.levels)))
