"""Legends, which stand outside the panels: no place inside is sure to stay clear of the data."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rlike.plots.canvas import figure_of, is_own, literal
from rlike.plots.marks import GREY

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.transforms import Transform

# In inches.
_ENTRY_HEIGHT, _GAP = 0.2, 0.08
_ENTRIES, _ROOM = "_rlike_legend_entries", "_rlike_legend_room"


def legend(
    axes: "Axes",
    handles: "Sequence[Artist]",
    labels: Sequence[object],
    title: str = "",
    *,
    grid: "Sequence[Axes]" = (),
    gap: float = _GAP,
) -> None:
    """Puts a legend `gap` inches to the right of `axes`, which may be the top right corner of a `grid`.

    It keeps the entries of an earlier call, and the labels that start with `_`, which matplotlib would skip.
    """
    from matplotlib.transforms import Bbox

    figure, grid = figure_of(axes), grid or [axes]
    earlier = getattr(axes.get_legend(), _ENTRIES, [])
    known = {label for _, label in earlier}
    entries = earlier + [
        (handle, literal(label))
        for handle, label in zip(handles, labels, strict=True)
        if literal(label) not in known
    ]
    height = Bbox.union([panel.bbox for panel in grid]).height / figure.dpi
    box = axes.legend(
        *zip(*entries, strict=True),
        title=literal(title),
        fontsize="small",
        frameon=False,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        bbox_transform=_shifted(axes, gap, 0),
        borderaxespad=0,
        ncols=math.ceil(len(entries) / max(1, int(height / _ENTRY_HEIGHT))),
    )
    setattr(box, _ENTRIES, entries)
    room, made = box.get_window_extent().width / figure.dpi + gap, getattr(axes, _ROOM, 0)
    if room > made:
        _make_room(axes, grid, room - made)
        setattr(axes, _ROOM, room)


def _shifted(axes: "Axes", right: float, up: float) -> "Transform":
    """The panel's coordinates, moved by so many inches at any resolution."""
    from matplotlib.transforms import ScaledTranslation

    return axes.transAxes + ScaledTranslation(right, up, figure_of(axes).dpi_scale_trans)


def _make_room(axes: "Axes", grid: "Sequence[Axes]", inches: float) -> None:
    """The panels give way, and a figure of our own grows."""
    from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine

    figure, place = figure_of(axes), axes.get_subplotspec()
    if is_own(figure) and (place is None or place.is_first_row()):
        figure.set_figwidth(figure.get_figwidth() + inches)
    # Our own layout is quickest from a panel that is not too large.
    if not is_own(figure) and isinstance(
        figure.get_layout_engine(), ConstrainedLayoutEngine | TightLayoutEngine
    ):
        return
    boxes = [panel.get_position(original=True) for panel in grid]
    left, right = min(box.x0 for box in boxes), max(box.x1 for box in boxes)
    share = max(1 - inches * figure.dpi / axes.figure.bbox.width / (right - left), 0.3)
    for panel, box in zip(grid, boxes, strict=True):
        panel.set_position((left + (box.x0 - left) * share, box.y0, box.width * share, box.height))
        # set_position would keep the panel out of a later tight_layout().
        panel.set_in_layout(True)


def footnote(axes: "Axes", handle: "Artist", label: str) -> None:
    """A legend of one small entry, below the left end of the scale."""
    axes.legend(
        [handle],
        [label],
        loc="upper left",
        bbox_to_anchor=(0, 0),
        bbox_transform=_shifted(axes, -0.17, -0.28),
        borderaxespad=0,
        borderpad=0.1,
        handlelength=1.4,
        handletextpad=0.4,
        frameon=False,
        fontsize=8,
        labelcolor=GREY,
    )
