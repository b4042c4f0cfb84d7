"""What surrounds the marks of an everyday plot: its titles, limits and the direction of its numbers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from rlike.errors import InputError
from rlike.plots.canvas import set_limits, titles_or
from rlike.plots.style import limits

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# For each of R's `las`, the angles of the labels on the x axis and the y axis.
_ANGLES = {0: (0, 90), 1: (0, 0), 2: (90, 0), 3: (90, 90)}


@dataclass(frozen=True)
class Frame:
    """The user's choices, with None for each that they left to the plot."""

    main: str | None = None
    xlab: str | None = None
    ylab: str | None = None
    xlim: object = None
    ylim: object = None
    las: int | None = None

    def __post_init__(self) -> None:
        if self.las not in (None, *_ANGLES):
            raise InputError(f"'las' must be 0, 1, 2 or 3, not {self.las!r}.")

    def finish(self, axes: "Axes", xlab: str, ylab: str, main: str = "") -> None:
        """Applies the choices, with the plot's own titles where there are none."""
        titles_or(axes, (main if self.main is None else self.main, self.xlab, self.ylab), xlab, ylab)
        for name, ends in (("x", self.xlim), ("y", self.ylim)):
            if ends is not None:
                set_limits(axes, name, limits(ends, f"{name}lim"))
        if self.las is None:
            return
        across, up = _ANGLES[self.las]
        axes.xaxis.set_tick_params(labelrotation=across)
        axes.yaxis.set_tick_params(labelrotation=up)
        for label in axes.get_xticklabels():
            label.set(horizontalalignment="center", rotation_mode="default")
        for label in axes.get_yticklabels() if up else ():
            label.set(verticalalignment="center")
