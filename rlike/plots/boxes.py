"""Box plots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlike.arguments import match_option, number, public
from rlike.arrays import Floats, Ints
from rlike.design import samples
from rlike.design.scope import Environment
from rlike.design.sources import as_source
from rlike.design.specification import RowArgument
from rlike.errors import ArgumentError, InputError, LimitError
from rlike.formulas.terms import Formula, as_formula
from rlike.plots.canvas import MOST_LEVELS, Target, current_panel, level_ticks, log_scale, panel, with_parts
from rlike.plots.frames import Frame
from rlike.plots.groups import as_groups, combinations, split
from rlike.plots.style import Style, recycled_colours
from rlike.reports.base import Report, Section
from rlike.rtext import Vector, numeric_table, numeric_vector

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Boxes(Report):
    """The numbers of box plots, with a column for each of `names`.

    `stats` holds the lower whisker, the lower hinge, the median, the upper hinge and the upper whisker, `n`
    the counts and `conf` the ends of the notches. `out` holds the outliers, and `group` their boxes, from 1.
    """

    stats: Floats
    n: Ints
    conf: Floats
    out: Floats
    group: Ints
    names: list[str]

    def _sections(self, digits: int, signif_stars: bool) -> list[Section]:
        sections: list[Section] = []
        for name in ("stats", "n", "conf", "out", "group"):
            values = getattr(self, name)
            layout = numeric_table if values.ndim == 2 else numeric_vector
            sections += [f"${name}", layout(values, digits=digits), ""]
        return [*sections, "$names", Vector(self.names, quote=True), ""]


def _five_numbers(x: Floats, reach: float) -> tuple[Floats, int, Floats]:
    """Tukey's hinges and whiskers, the count and the outliers."""
    ordered = np.sort(x)
    n = int(ordered.searchsorted(np.nan))
    if not n:
        return np.full(5, np.nan), 0, x[:0]
    depth = (n + 3) // 2 / 2 - 1
    places = np.array([0, depth, (n - 1) / 2, n - 1 - depth, n - 1])
    stats = (ordered[np.floor(places).astype(int)] + ordered[np.ceil(places).astype(int)]) / 2
    if not (reach and np.isfinite(spread := stats[3] - stats[1])):
        return stats, n, x[:0]
    low, high = stats[1] - reach * spread, stats[3] + reach * spread
    stats[[0, 4]] = ordered[[ordered.searchsorted(low), ordered.searchsorted(high, "right") - 1]]
    return stats, n, x[(x < low) | (x > high)]


def boxes_of(groups: Sequence[Floats], names: Sequence[str], reach: float = 1.5) -> Boxes:
    if len(groups) > MOST_LEVELS:
        raise LimitError(f"A plot can show at most {MOST_LEVELS} boxes, not {len(groups):,}.")
    with np.errstate(all="ignore"):
        numbers, counts, outliers = zip(*(_five_numbers(x, reach) for x in groups), strict=True)
        stats, n = np.column_stack(numbers), np.array(counts)
        conf = stats[2] + np.outer([-1.58, 1.58], (stats[3] - stats[1]) / np.sqrt(n))
    group = np.repeat(np.arange(1, len(n) + 1), list(map(len, outliers)))
    return Boxes(stats, n, conf, np.concatenate(outliers), group, list(names))


def draw_boxes(
    axes: "Axes",
    boxes: Boxes,
    fills: Sequence[Any],
    style: Style,
    *,
    at: Floats | None = None,
    widths: Floats | float = 0.7,
    notch: bool = False,
    outline: bool = True,
    horizontal: bool = False,
) -> None:
    """`style` is that of the edges, with a colour for each box, and of the outliers."""
    count = len(boxes.n)
    at = np.arange(1.0, count + 1) if at is None else at
    edges = recycled_colours(style.col, count, argument="border")
    line = Style(lty=style.lty, lwd=0.8 * style.lwd).line()
    parts = np.vstack([boxes.stats, boxes.conf]).T
    drawn = axes.bxp(
        [
            dict(zip(("whislo", "q1", "med", "q3", "whishi", "cilo", "cihi"), one, strict=True))
            for one in parts
        ],
        at,
        widths=widths,
        orientation="horizontal" if horizontal else "vertical",
        patch_artist=True,
        shownotches=notch,
        showfliers=False,
        manage_ticks=False,
    )
    for box, (fill, edge) in enumerate(zip(fills, edges, strict=True)):
        own = line | {"color": edge}
        drawn["boxes"][box].set(facecolor=fill, edgecolor=edge, lw=line["linewidth"], ls=line["linestyle"])
        drawn["medians"][box].set(**own | {"linewidth": 2.4 * style.lwd, "solid_capstyle": "butt"})
        for end in (2 * box, 2 * box + 1):
            drawn["whiskers"][end].set(**own | {"linestyle": "--" if style.lty == 1 else line["linestyle"]})
            drawn["caps"][end].set(**own)
        if outline and len(out := boxes.out[boxes.group == box + 1]):
            place = np.full(len(out), at[box])
            Style(edge, style.pch, style.cex).points(axes, *((out, place) if horizontal else (place, out)))


def _groups(vectors: tuple[object, ...]) -> list[tuple[str, object]]:
    x = vectors[0]
    if len(vectors) == 1 and hasattr(x, "columns"):
        x = as_source(x, "x").to_pandas()
    if len(vectors) == 1 and isinstance(x, Mapping | pd.DataFrame):
        return [(str(name), column) for name, column in x.items()]
    if len(vectors) == 1 and isinstance(x, np.ndarray) and x.ndim == 2:
        vectors = tuple(x.T)
    elif len(vectors) == 1 and isinstance(x, list | tuple) and all(map(pd.api.types.is_list_like, x)):
        vectors = tuple(x)
    return [(str(place) if len(vectors) > 1 else "", one) for place, one in enumerate(vectors, 1)]


def _by_formula(
    formula: Formula, data: object, subset: RowArgument, env: Environment | None, sep: str
) -> tuple[list[Floats], Sequence[str], str, str]:
    if formula.response is None:
        raise InputError(f"The formula must be like 'y ~ group', not '{formula}'.")
    (response, value), *others = samples.variables(samples.read(formula, data, subset, env)).items()
    y = samples.vector_of(value, response)
    if not others:
        return [y], [""], "", response
    groups = combinations([as_groups(value, name) for name, value in others], sep)
    return split(y, groups), groups.levels, " : ".join(name for name, _ in others), response


@public
def boxplot(
    x: object,
    *others: object,
    data: object = None,
    subset: RowArgument = None,
    range: float = 1.5,
    varwidth: bool = False,
    notch: bool = False,
    outline: bool = True,
    names: Sequence[object] | None = None,
    plot: bool = True,
    border: object = None,
    col: object = "lightgray",
    log: str = "",
    boxwex: float = 0.8,
    horizontal: bool = False,
    add: bool = False,
    at: object = None,
    sep: str = ".",
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    xlim: Sequence[float] | None = None,
    ylim: Sequence[float] | None = None,
    las: int | None = None,
    pch: int | str = 1,
    cex: float = 1,
    lty: int | str = 1,
    lwd: float = 1,
    env: Environment | None = None,
    ax: Target = None,
) -> Any:
    """Draws a box plot for each group, with Tukey's hinges as in R.

    Parameters
    ----------
    x, others
        A formula such as "y ~ a" or "y ~ a * b", and its data; or vectors; or a frame, dict, list or matrix.
    data, subset, env
        As in `lm`.
    range
        How many box lengths a whisker may reach. With 0 it reaches the extreme.
    varwidth, boxwex
        Whether widths go with the square root of the counts, and the width of the widest box.
    notch
        Whether to notch each median, by about its 95% interval for a comparison.
    outline
        Whether to draw the outliers.
    names, sep
        The labels of the boxes, and the text between the levels of several factors.
    plot, add
        As in `hist`.
    border, col
        The colours of the edges and the insides, recycled.
    horizontal, at
        Whether the boxes lie on their sides, and their places, which are otherwise 1, 2, 3 and so on.
    log, main, xlab, ylab, xlim, ylim, las, pch, cex, lty, lwd, ax
        As in `plot`. As in R, `ylim` is for the values even if the boxes are horizontal.

    Returns
    -------
    The Figure, or without a plot a Boxes. Both have `stats`, `n`, `conf`, `out`, `group` and `names`.

    Examples
    --------
    >>> from rlike import data
    >>> boxplot("mpg ~ cyl", data=data("mtcars")).stats[2].tolist()
    [26.0, 19.7, 15.2]
    """
    if isinstance(x, str | Formula):
        if len(others) + (data is not None) > 1:
            raise ArgumentError("With a formula, pass the data once, and all else by name.")
        groups, levels, across, up = _by_formula(
            as_formula(x), others[0] if others else data, subset, env, sep
        )
    else:
        samples.formula_and_data(x, None, None, data, subset)
        named, across, up = _groups((x, *others)), "", ""
        groups, levels = (
            [samples.vector(one, name or "x") for name, one in named],
            [name for name, _ in named],
        )
    if not any(map(len, groups)):
        raise InputError("'x' has no values to draw.")
    levels = levels if names is None else [str(name) for name in np.atleast_1d(np.array(names, object))]
    places = np.arange(1.0, len(groups) + 1) if at is None else samples.vector(at, "at")
    for argument, given in (("names", levels), ("at", places)):
        if len(given) != len(groups):
            raise InputError(
                f"'{argument}' must have {len(groups)} values, one for each box, not {len(given)}."
            )
    boxes = boxes_of(groups, levels, number(range, "range"))
    if not plot:
        return boxes
    frame = Frame(main, xlab, ylab, *((ylim, xlim) if horizontal else (xlim, ylim)), las)
    widths = number(boxwex, "boxwex") * (np.sqrt(boxes.n / max(boxes.n.max(), 1)) if varwidth else 1.0)
    fills, style = recycled_colours(col, len(groups), "none"), Style(border, pch, cex, lty, lwd)
    figure, axes = current_panel(ax, "boxplot") if add else panel(ax)
    for name in match_option(log, "log", ("", "x", "y")):
        log_scale(axes, name)
    widths = widths / 2 if len(groups) == 1 else widths
    draw_boxes(
        axes,
        boxes,
        fills,
        style,
        at=places,
        widths=widths,
        notch=notch,
        outline=outline,
        horizontal=horizontal,
    )
    if not add:
        axis = axes.yaxis if horizontal else axes.xaxis
        level_ticks(axis, levels if any(levels) else [], places if any(levels) else 0)
        (axes.set_ylim if horizontal else axes.set_xlim)(places.min() - 0.6, places.max() + 0.6)
        frame.finish(axes, *((up, across) if horizontal else (across, up)))
    return with_parts(figure, **vars(boxes))
