"""What finishes a plot: a legend, titles, text, several lines at once and a rug."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlike.arguments import as_numbers, match_option, number, one_number, public, whole_number
from rlike.arrays import Floats
from rlike.design import samples
from rlike.design.scope import Environment
from rlike.design.specification import RowArgument
from rlike.errors import ArgumentError, InputError, LimitError
from rlike.pairing import paired, paired_together
from rlike.plots import marks
from rlike.plots.canvas import MOST_LEVELS, Target, current_panel, literal, titles
from rlike.plots.style import Style, recycled, recycled_colours
from rlike.plots.xy import TYPES, read_points
from rlike.rtext import as_character

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CORNERS: dict[str, Any] = {
    "bottomright": "lower right",
    "bottom": "lower center",
    "bottomleft": "lower left",
    "left": "center left",
    "topleft": "upper left",
    "top": "upper center",
    "topright": "upper right",
    "right": "center right",
    "center": "center",
}
# For each of R's `pos`, the direction from the point to its label.
_SIDES = {1: (0, -1), 2: (-1, 0), 3: (0, 1), 4: (1, 0)}
_ACROSS, _UP = ("left", "center", "right"), ("bottom", "center", "top")
_RUG_CELLS = 4000


def _items(values: Any) -> list[Any]:
    return list(values) if pd.api.types.is_list_like(values) else [values]


def _by_columns(values: Any) -> Any:
    """R reads a matrix by columns, as with the middles and the heights of grouped bars."""
    return np.asarray(values).ravel("F") if getattr(values, "ndim", 1) == 2 else values


def _written(label: object) -> str:
    return literal(as_character(label) if isinstance(label, float) else label)


def _is_given(value: Any) -> bool:
    return value is not None and not (isinstance(value, float) and np.isnan(value))


@public
def legend(
    x: object,
    y: object = None,
    legend: object = None,
    fill: object = None,
    col: object = None,
    border: object = None,
    lty: object = None,
    lwd: object = None,
    pch: object = None,
    *,
    bty: str = "o",
    bg: object = "white",
    cex: float = 1,
    pt_cex: object = None,
    text_col: object = None,
    ncol: int = 1,
    horiz: bool = False,
    title: str | None = None,
    inset: object = 0,
    ax: Target = None,
) -> "Figure":
    """Adds a legend to the latest plot. It replaces the plot's own, if that has as many entries.

    Parameters
    ----------
    x, y
        A place such as "topright", "bottom" or "center"; or the coordinates of the top left corner.
    legend
        The labels. After a named place they may come second.
    fill, border
        The colours of boxes beside the labels, and of their edges.
    col, lty, lwd, pch, pt_cex
        The lines and symbols beside the labels, recycled. None or NaN leaves one out.
    bty, bg
        "o" for a frame or "n" for none, and the colour inside it.
    cex, text_col
        The relative size and the colours of the labels.
    ncol, horiz
        The number of columns, and whether to have one row.
    title
        A heading.
    inset
        The distance of a named place from the edges, as one or two shares of the panel.
    ax
        As in `points`.

    Returns
    -------
    The Figure.

    Examples
    --------
    >>> from rlike import plot
    >>> figure = plot([1, 2, 3], [2, 4, 5])
    >>> legend("topleft", ["data", "fit"], pch=[1, None], lty=[None, 1]) is figure
    True
    """
    from matplotlib.legend import Legend
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    if legend is None and isinstance(x, str):
        legend, y = y, None
    if legend is None or not (labels := _items(legend)):
        raise ArgumentError("legend() needs the labels, in 'legend'.")
    count, size = len(labels), 9 * number(cex, "cex", 0.01)
    marks.require_few_labels(count)
    figure, axes = current_panel(ax, "legend")
    if isinstance(x, str):
        corner = _CORNERS[match_option(x, "x", list(_CORNERS))]
        across, up = recycled(samples.vector(inset, "inset").tolist(), 2)
        anchor, transform = (across, up, 1 - 2 * across, 1 - 2 * up), axes.transAxes
    else:
        corner, anchor, transform = (
            "upper left",
            (one_number(x, "x"), one_number(y, "y"), 0, 0),
            axes.transData,
        )
    lty = 1 if lty is None and lwd is not None else lty
    handles: list[Any] = []
    styles = (recycled(one, count) for one in (col, pch, cex if pt_cex is None else pt_cex, lty, lwd))
    boxes = recycled_colours(fill, count, "none", "fill"), recycled_colours(border, count, argument="border")
    for shade, symbol, scale, kind, width, inside, edge in zip(*styles, *boxes, strict=True):
        has_line, has_symbol = _is_given(kind), _is_given(symbol)
        style = Style(shade, symbol, scale, kind if has_line else 1, width if _is_given(width) else 1)
        line = Line2D([], [], **style.joined(has_line, has_symbol))
        handles.append(line if inside == "none" else (Patch(facecolor=inside, edgecolor=edge), line))
    box = Legend(
        axes,
        handles,
        [_written(label) for label in labels],
        loc=corner,
        bbox_to_anchor=anchor,
        bbox_transform=transform,
        borderaxespad=0,
        frameon=match_option(bty, "bty", ("o", "n")) == "o",
        fancybox=False,
        framealpha=None,
        edgecolor=marks.INK,
        fontsize=size,
        title_fontsize=size,
        labelcolor=recycled_colours(text_col, count, "black", "text_col"),
        ncols=count if horiz else whole_number(ncol, "ncol"),
        handlelength=1.0 if lty is None else 2.4,
        title=None if title is None else literal(title),
    )
    box.get_frame().set(alpha=None, linewidth=0.8, facecolor=recycled_colours(bg, 1, "none", "bg")[0])
    if (own := axes.get_legend()) and len(own.get_texts()) == count > 1:
        own.remove()
    axes.add_artist(box).set_clip_on(False)
    return figure


@public
def title(
    main: str | None = None,
    sub: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    *,
    outer: bool = False,
    ax: Target = None,
) -> "Figure":
    """Sets the titles of the latest plot.

    Parameters
    ----------
    main, sub, xlab, ylab
        The title, a line under the x axis, and the labels of the axes. Each replaces any that is there.
    outer
        Whether they are for the whole figure, and not for one panel.
    ax
        As in `points`.

    Returns
    -------
    The Figure.

    Examples
    --------
    >>> from rlike import plot
    >>> figure = plot([1, 2, 3], [2, 4, 5])
    >>> title("Growth").axes[0].get_title()
    'Growth'
    """
    figure, axes = current_panel(ax, "title")
    if outer:
        below = "\n".join(str(line) for line in (xlab, sub) if line is not None) or None
        for write, words in ((figure.suptitle, main), (figure.supxlabel, below), (figure.supylabel, ylab)):
            if words is not None:
                write(literal(words))
        return figure
    titles(axes, main, xlab, ylab)
    if sub is not None:
        for old in [one for one in axes.texts if one.get_gid() == "subtitle"]:
            old.remove()
        place: dict[str, Any] = {"xycoords": axes.xaxis.label, "textcoords": "offset points"}
        axes.annotate(literal(sub), (0.5, 0), (0, -4), ha="center", va="top", gid="subtitle", **place)
    return figure


@public
def text(
    x: object,
    y: object = None,
    labels: object = None,
    adj: object = None,
    pos: object = None,
    offset: float = 0.5,
    *,
    cex: object = 1,
    col: object = None,
    font: int = 1,
    srt: float = 0,
    data: object = None,
    subset: RowArgument = None,
    env: Environment | None = None,
    ax: Target = None,
) -> "Figure":
    """Writes labels at points of the latest plot.

    Parameters
    ----------
    x, y, data, subset, env
        The points, as in `plot`. One `x` or `y` serves all the labels.
    labels
        One text or number for all the points, or one for each. The default numbers them from 1.
    adj
        Which part of a label is at its point, across and then up: 0, 0.5 or 1.
    pos, offset
        The side of the point: 1 below, 2 left, 3 above or 4 right; and the gap, in widths of a letter.
    cex, col
        The relative size and the colour, for all or for each.
    font, srt
        1 for plain, 2 bold, 3 italic or 4 both; and the angle in degrees.
    ax
        As in `points`.

    Returns
    -------
    The Figure.

    Examples
    --------
    >>> from rlike import plot
    >>> figure = plot([1, 2, 3], [2, 4, 5])
    >>> text([1, 2], [2, 4], ["a", "b"], pos=4).axes[0].texts[1].get_text()
    'b'
    """
    if not isinstance(x, str) and y is not None:
        x, y = _by_columns(x), _by_columns(y)
    labels = _by_columns(labels)
    given = read_points(x, y, data, subset, env)
    across, up = given.numbers(broadcast=True)
    if given.labels is not None:
        labels, pos = paired(labels, given.labels, "labels"), paired(pos, given.labels, "pos")
    words = list(range(1, len(across) + 1)) if labels is None else _items(labels)
    sides, style = _items(pos), given.styled(Style(col, cex=cex))
    if given.rows is not None:
        kept = given.rows
        words, sides = ([one[at] for at in kept] if len(one) > kept.max() else one for one in (words, sides))
    count = len(across) if len(across) != 1 else len(words)
    marks.require_few_labels(count)
    if len(words) not in (1, count):
        raise InputError(
            f"'labels' must have one value or {count:,}, one for each point, not {len(words):,}."
        )
    if not set(sides) <= {None, *_SIDES} or font not in _SIDES:
        raise InputError("'pos' and 'font' must be 1, 2, 3 or 4.")
    anchor = np.append(samples.vector(0.5 if adj is None else adj, "adj"), [0.5, 0.5])[:2]
    anchor, colours = (
        np.rint(2 * np.clip(np.nan_to_num(anchor, nan=0.5), 0, 1)).astype(int),
        style.colours(count),
    )
    figure, axes = current_panel(ax, "text")
    columns = (recycled(one, count) for one in (across, up, words, sides, style.cex))
    for code, left, height, word, side, scale in zip(colours.codes, *columns, strict=True):
        if code < 0 or pd.isna(word) or not np.isfinite(left + height):
            continue
        step = _SIDES.get(side, (0, 0))
        axes.annotate(
            _written(word),
            (left, height),
            (10 * offset * step[0], 10 * offset * step[1]),
            textcoords="offset points",
            ha=_ACROSS[1 - step[0] if side else anchor[0]],
            va=_UP[1 - step[1] if side else anchor[1]],
            size=10 * scale,
            color=colours.values[code],
            weight="bold" if font in (2, 4) else "normal",
            style="italic" if font > 2 else "normal",
            rotation=srt,
            rotation_mode="anchor",
            annotation_clip=False,
            in_layout=False,
        )
    return figure


@public
def matlines(
    x: object,
    y: object = None,
    type: str = "l",
    lty: object = None,
    lwd: object = 1,
    pch: object = None,
    col: object = None,
    *,
    ax: Target = None,
) -> "Figure":
    """Adds a line for each column of a matrix to the latest plot, such as a fit and the ends of its band.

    Parameters
    ----------
    x, y
        Vectors or matrices with equally many rows. One alone is drawn against 1, 2, 3 and so on.
    type
        "l" for lines, "p" for points, "b" or "o" for both, or "s" for steps.
    lty, lwd, pch, col
        The style of each column, recycled. Types 1 to 5 and colours 1 to 6 take turns by default.
    ax
        As in `points`.

    Returns
    -------
    The Figure.

    Examples
    --------
    >>> from rlike import plot
    >>> figure = plot([1, 2, 3], [2, 4, 5])
    >>> len(matlines([1, 3], [[2, 3], [4, 5]]).axes[0].lines)
    2
    """
    type = match_option(type, "type", [kind for kind in TYPES if kind not in "hn"])
    x, y = paired_together(x, y)
    up = np.atleast_1d(as_numbers(x, "x") if y is None else as_numbers(y, "y"))
    across: Floats
    if y is None:
        across = np.arange(1.0, len(up) + 1)
    else:
        across = as_numbers(x, "x") if np.ndim(np.asarray(x)) == 2 else samples.vector(x, "x")
    if len(across) != len(up) or not (across.size and up.size):
        raise InputError(
            f"'x' and 'y' must have equally many rows, but have {len(across):,} and {len(up):,}."
        )
    across, up = across.reshape(len(up), -1), up.reshape(len(up), -1)
    count = max(across.shape[1], up.shape[1])
    if count > 10 * MOST_LEVELS:
        raise LimitError(f"matlines() draws at most {10 * MOST_LEVELS:,} columns, not {count:,}.")
    defaults = (col, range(1, 7)), (pch, list("1234567890")), (1, 1), (lty, range(1, 6)), (lwd, 1)
    styles = zip(*(recycled(usual if one is None else one, count) for one, usual in defaults), strict=True)
    figure, axes = current_panel(ax, "matlines")
    for column, own in enumerate(styles):
        axes.plot(
            across[:, column % across.shape[1]],
            up[:, column % up.shape[1]],
            drawstyle="steps-post" if type == "s" else "default",
            **Style(*own).joined(type != "p", type in "pbo"),
        )
    return figure


@public
def rug(
    x: object,
    ticksize: float = 0.03,
    side: int = 1,
    lwd: float = 0.5,
    col: object = None,
    *,
    ax: Target = None,
) -> "Figure":
    """Marks each value along an edge of the latest plot.

    Parameters
    ----------
    x
        The values.
    ticksize
        The length of a mark, as a share of the panel.
    side
        1 for the bottom, 2 the left, 3 the top or 4 the right.
    lwd, col, ax
        As in `lines`.

    Returns
    -------
    The Figure.

    Examples
    --------
    >>> from rlike import hist
    >>> figure = hist([1, 2, 2, 5])
    >>> rug([1, 2, 2, 5]) is figure
    True
    """
    from matplotlib.lines import Line2D

    if side not in _SIDES:
        raise InputError(f"'side' must be 1, 2, 3 or 4, not {side!r}.")
    values, length = samples.vector(x, "x"), one_number(ticksize, "ticksize")
    figure, axes = current_panel(ax, "rug")
    is_across = side in (1, 3)
    values = marks.thinned(axes.xaxis if is_across else axes.yaxis, values, _RUG_CELLS)
    # One broken line is drawn far quicker than many.
    along = np.repeat(values, 3)
    out = np.tile([0, length, np.nan] if side < 3 else [1, 1 - length, np.nan], len(values))
    axes.add_artist(
        Line2D(
            *((along, out) if is_across else (out, along)),
            transform=axes.get_xaxis_transform() if is_across else axes.get_yaxis_transform(),
            clip_on=length > 0,
            **Style(col, lwd=lwd).line(),
        )
    )
    return figure
