"""Draws estimates with their intervals: along a variable by group and panel, or as a column of bars."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.errors import InputError, LimitError
from rlike.expressions.values import array_of
from rlike.means.cells import Cells, short_labels
from rlike.plots import marks
from rlike.plots.canvas import Target, Texts, date_ticks, is_own, level_ticks, literal, panels, titles
from rlike.plots.legends import legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_GROUPS = 20
# Okabe and Ito's colours, which colour-blind readers tell apart. Dashes and shapes do the same in grey.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333", "#999999")
_DASHES, _SHAPES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1))), "os^DvPX"
_CAPTION_LETTERS_AN_INCH = 15


@dataclass(frozen=True)
class Band:
    label: str
    lower: Floats
    upper: Floats


@dataclass(frozen=True)
class Points:
    """Rows of data. `cells` has the chart's variables, and a code of -1 for a level that it lacks."""

    cells: Cells
    y: Floats


@dataclass(frozen=True)
class Chart:
    """An estimate for each cell. `x` is drawn along the axis, `groups` in colours and `facets` in panels."""

    cells: Cells
    y: Floats
    x: Sequence[str]
    groups: Sequence[str] = ()
    facets: Sequence[str] = ()
    bands: Sequence[Band] = ()
    ylab: str = ""
    is_discrete: bool = False
    is_joined: bool = False
    caption: Sequence[str] = field(default_factory=tuple)
    points: Points | None = None
    names_bands: bool = False
    arrows: Band | None = None


def _names(cells: Cells, names: Sequence[str], with_variable: bool = False) -> list[str]:
    columns = []
    for name in names:
        labels, prefix = short_labels(cells.levels[name]), f"{name} = " if with_variable else ""
        columns.append([prefix + labels[code] for code in cells.codes[name]])
    return [", ".join(row) for row in zip(*columns, strict=True)] or [""] * cells.count


def _rows_in(cells: Cells, group: Cells, at: int) -> Any:
    is_in = np.ones(cells.count, bool)
    for name in group.names:
        is_in &= cells.codes[name] == group.codes[name][at]
    return is_in


def draw_chart(chart: Chart, texts: Texts, ax: Target) -> "Figure":
    cells = chart.cells
    groups, facets = cells.grouped(chart.groups)[1], cells.grouped(chart.facets)[1]
    if groups.count > MOST_GROUPS:
        raise LimitError(
            f"That would draw {groups.count:,} groups, and the limit is {MOST_GROUPS}. "
            f"Choose fewer values of {', '.join(chart.groups)}."
        )
    if not np.isfinite(chart.y).any():
        raise InputError("No prediction here is estimable, so there is nothing to draw. See alias(fit).")
    figure, grid = panels(ax, facets.count, size=None if facets.count == 1 else (3.6, 3.6))
    places, ticks = cells.grouped(chart.x)
    x = places.astype(float) if chart.is_discrete else array_of(cells.values(chart.x[0]))
    width = (0.25 if chart.is_joined else 0.7) / groups.count if chart.is_discrete else 0
    handles: dict[int, Any] = {}
    for panel, (axes, title) in enumerate(zip(grid, _names(facets, chart.facets, True), strict=True)):
        for group in range(groups.count):
            shift = (group - (groups.count - 1) / 2) * width * bool(chart.bands or not chart.is_joined)
            if chart.points is not None:
                own = chart.points.cells
                rows = np.flatnonzero(_rows_in(own, facets, panel) & _rows_in(own, groups, group))
                _draw_points(axes, chart, rows, group if chart.groups else None, shift, width)
            rows = np.flatnonzero(_rows_in(cells, facets, panel) & _rows_in(cells, groups, group))
            rows = rows[np.argsort(x[rows], kind="stable")]
            handles[group], shaded = _draw_group(axes, chart, rows, x[rows] + shift, group)
        if chart.is_discrete:
            level_ticks(axes.xaxis, _names(ticks, chart.x))
            axes.set_xlim(-0.5, ticks.count - 0.5)
        elif unit := getattr(cells.levels[chart.x[0]], "unit", ""):
            date_ticks(axes.xaxis, x, unit)
        if panel:
            axes.sharey(grid[0])
        _frame(axes, "y")
        is_first = ax is not None or _is_in_first_column(axes)
        ylab = (chart.ylab if texts[2] is None else texts[2]) if is_first else None
        titles(axes, title or texts[0], ", ".join(chart.x) if texts[1] is None else texts[1], ylab)
    grid[0].autoscale(axis="y")
    corner = max(grid, key=lambda axes: (round(axes.get_position().y1, 3), axes.get_position().x1))
    if chart.groups:
        legend(
            corner, list(handles.values()), _names(groups, chart.groups), ", ".join(chart.groups), grid=grid
        )
    elif chart.names_bands:
        legend(corner, [handles[0], *shaded], ["Fit", *(band.label for band in chart.bands)], grid=grid)
    return _captioned(figure, grid, texts[0] if chart.facets else None, chart.caption, ax)


def _is_in_first_column(axes: "Axes") -> bool:
    place = axes.get_subplotspec()
    return place is None or bool(place.is_first_col())


def _colour(group: int) -> str:
    return _COLOURS[group % len(_COLOURS)]


def _draw_group(axes: "Axes", chart: Chart, rows: Ints, x: Floats, group: int) -> tuple[Any, list[Any]]:
    """The line or the points, and what stands for each band."""
    colour, dashes = _colour(group), _DASHES[group % len(_DASHES)]
    has_marks = chart.is_discrete or len(rows) == 1
    (line,) = axes.plot(
        x,
        chart.y[rows],
        color=colour,
        linewidth=1.8,
        linestyle=dashes if chart.is_joined or not chart.is_discrete else "none",
        marker=_SHAPES[group % len(_SHAPES)] if has_marks else "none",
        markersize=6,
        zorder=3,
    )
    shaded: list[Any] = []
    for at, band in enumerate(chart.bands):
        ends = band.lower[rows], band.upper[rows]
        if has_marks:
            shaded.append(axes.vlines(x, *ends, color=colour, linewidth=0.8 if at else 2, zorder=2.5))
        elif at and chart.groups:
            # Wide bands of several groups would hide each other.
            shaded += axes.plot(x, np.transpose(ends), color=colour, linewidth=0.8, linestyle=":")[:1]
        else:
            shaded.append(axes.fill_between(x, *ends, color=colour, alpha=0.09 if at else 0.22, linewidth=0))
    return line, shaded


def _draw_points(
    axes: "Axes", chart: Chart, rows: Ints, group: int | None, shift: float, width: float
) -> None:
    assert chart.points is not None
    cells, name = chart.points.cells, chart.x[0]
    if chart.is_discrete:
        rows = rows[cells.codes[name][rows] >= 0]
        # The golden ratio spreads the points evenly, and draws on no random stream.
        x = (
            cells.codes[name][rows]
            + shift
            + (np.arange(len(rows)) * 0.618034 % 1 - 0.5) * min(0.7 * width, 0.3)
        )
    else:
        x = np.asarray(array_of(cells.values(name)), dtype=float)[rows]
    colour, shape = (marks.INK, "o") if group is None else (_colour(group), _SHAPES[group % len(_SHAPES)])
    drawn = marks.scatter(axes, x, chart.points.y[rows], colour, shape, size=18, total=cells.count)
    drawn.set_zorder(2)
    if chart.is_discrete and len(rows) <= marks.MOST_POINTS:
        drawn.set_alpha(0.5)


def _frame(axes: "Axes", ruled: Any) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis=ruled, color="#E8E8E8", linewidth=0.6)
    axes.set_axisbelow(True)


def _captioned(
    figure: "Figure", grid: "Sequence[Axes]", main: str | None, caption: Sequence[str], ax: Target
) -> "Figure":
    is_whole = ax is None and is_own(figure)
    if main is not None and is_whole:
        figure.suptitle(literal(main))
    if caption:
        inches = figure.get_figwidth() * (1 if is_whole else grid[-1].get_position().width)
        text = literal(textwrap.fill(" ".join(caption), max(int(inches * _CAPTION_LETTERS_AN_INCH), 20)))
        style: dict[str, Any] = {"fontsize": 8, "color": "#555555"}
        if is_whole:
            figure.supxlabel(text, x=0.01, ha="left", **style)
        else:
            below: dict[str, Any] = {"xycoords": grid[-1].xaxis.label, "textcoords": "offset points"}
            grid[-1].annotate(text, (0.5, 0), (0, -4), ha="center", va="top", **below, **style)
    return figure


def _draw_arrows(axes: "Axes", centres: Floats, ends: tuple[Floats, Floats], horizontal: bool) -> None:
    style = {"arrowstyle": "->", "color": _COLOURS[1], "linewidth": 1.4, "shrinkA": 0, "shrinkB": 0}
    turn = 1 if horizontal else -1
    for side in ends:
        for place in np.flatnonzero(np.isfinite(side) & ~np.isclose(side, centres, rtol=1e-9, atol=0)):
            tip, base = ((float(one[place]), float(place))[::turn] for one in (side, centres))
            axes.annotate("", (tip[0], tip[1]), (base[0], base[1]), arrowprops=style)
            axes.update_datalim([tip])


def draw_bars(chart: Chart, null: float | None, horizontal: bool, texts: Texts, ax: Target) -> "Figure":
    """An estimate and its interval for each level of `x`, in a panel for each facet."""
    members, facets = chart.cells.families(chart.facets)
    longest = max(map(len, members))
    size = (6.0, min(max(1.1 + 0.3 * longest, 2.6 if len(members) == 1 else 0), 40)) if horizontal else None
    columns = -(-len(members) // 6) if horizontal else None
    figure, grid = panels(ax, len(members), columns, size)
    labels, along = _names(chart.cells, chart.x), "x" if horizontal else "y"
    thickness: dict[str, Any] = {"linewidth": 8, "alpha": 0.25} if chart.arrows else {"linewidth": 2}
    for axes, rows, title in zip(grid, members, _names(facets, chart.facets, True), strict=True):
        places = np.arange(len(rows))
        level_ticks(axes.yaxis if horizontal else axes.xaxis, [labels[row] for row in rows])
        for band in chart.bands:
            bars = axes.hlines if horizontal else axes.vlines
            bars(places, band.lower[rows], band.upper[rows], color=_COLOURS[0], **thickness)
        if chart.arrows:
            _draw_arrows(
                axes, chart.y[rows], (chart.arrows.lower[rows], chart.arrows.upper[rows]), horizontal
            )
        axes.plot(*(chart.y[rows], places)[:: 1 if horizontal else -1], "o", color=_COLOURS[0], markersize=6)
        if null is not None:
            (axes.axvline if horizontal else axes.axhline)(null, color=marks.INK, linewidth=1, linestyle="--")
        axes.set(**{"ylim": (len(rows) - 0.5, -0.5)} if horizontal else {"xlim": (-0.5, len(rows) - 0.5)})
        if axes is not grid[0]:
            (axes.sharex if horizontal else axes.sharey)(grid[0])
        _frame(axes, along)
        xlab, ylab = (chart.ylab, ", ".join(chart.x))[:: 1 if horizontal else -1]
        titles(axes, title or texts[0], xlab, ylab)
        titles(axes, None, *texts[1:])
        if horizontal and ax is None and axes not in grid[-(columns or 1) :]:
            axes.set_xlabel("")
    grid[0].autoscale(axis=along)  # type: ignore[arg-type]
    return _captioned(figure, grid, texts[0] if chart.facets else None, chart.caption, ax)
