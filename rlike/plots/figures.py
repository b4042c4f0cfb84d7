"""The figure of a new plot: matplotlib's, without the work that it repeats for each picture.

To save a figure that has a layout engine, matplotlib finds the ticks some twenty times and draws twice.
"""

import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine, LayoutEngine
from matplotlib.transforms import Bbox

# Private to matplotlib. A version without them is only slower.
_REPEATED = ("_update_ticks", "_get_ticklabel_bboxes")
# A panel that shrinks to less than this share may push a label further over its edge.
_SETTLED = 0.995
# Between the ticks that matplotlib chooses.
_MOST_INTERVALS = 9


class PlotFigure(Figure):
    """A Figure that finds its ticks once for each drawing, and is drawn once for a PNG."""

    _engine_of_png: LayoutEngine | None = None

    def draw(self, renderer: RendererBase) -> None:
        with ExitStack() as stack:
            for axes in self.axes:
                for axis in (axes.xaxis, axes.yaxis) if axes.name == "rectilinear" else ():
                    stack.enter_context(_ticks_cached(axis))
            if self._engine_of_png is not None and self.axes:
                self._engine_of_png.execute(self)
            super().draw(renderer)

    def savefig(self, fname: Any, **options: Any) -> None:
        if not (isinstance(self.canvas, FigureCanvasAgg) and _is_plain_png(fname, options)):
            super().savefig(fname, **options)
            return
        # With an engine in place, matplotlib would first draw for the layout alone.
        engine = self._engine_of_png = self.get_layout_engine()
        self.set_layout_engine(None)
        try:
            # A plot is mostly runs of one colour, so this compression is quicker and about as good.
            options.setdefault("pil_kwargs", {"compress_type": zlib.Z_RLE})
            super().savefig(fname, **options)
        finally:
            self._engine_of_png = None
            self.set_layout_engine(engine)


def _is_plain_png(fname: object, options: dict[str, Any]) -> bool:
    """Whether the picture is a PNG that is neither cropped nor laid out by the user's settings."""
    suffix = os.path.splitext(fname)[1][1:] if isinstance(fname, str | os.PathLike) else ""
    kind = options.get("format") or suffix or rcParams["savefig.format"]
    settings = (
        rcParams["savefig.bbox"],
        rcParams["figure.autolayout"],
        rcParams["figure.constrained_layout.use"],
    )
    return kind.lower() == "png" and not any((options.get("bbox_inches"), options.get("backend"), *settings))


@contextmanager
def _ticks_cached(axis: Axis) -> Iterator[None]:
    """Within one drawing, the ticks and their extents change only if the panel moves or its limits do."""

    def cached(method: Callable[..., object]) -> Callable[..., object]:
        latest: dict[object, object] = {}

        def call(*arguments: object) -> object:
            key = axis.axes.bbox.get_points().tobytes(), axis.axes.viewLim.get_points().tobytes()
            if key not in latest:
                latest.clear()
                latest[key] = method(*arguments)
            return latest[key]

        return call

    names = [name for name in _REPEATED if hasattr(axis, name)]
    vars(axis).update({name: cached(getattr(axis, name)) for name in names})
    try:
        yield
    finally:
        for name in names:
            vars(axis).pop(name, None)


class PanelLayout(ConstrainedLayoutEngine):
    """The constrained layout. A lone panel needs no solver, and is mostly measured only once."""

    def execute(self, fig: Figure) -> Any:
        if not _has_one_plain_panel(fig) or tuple(self.get()["rect"]) != (0, 0, 1, 1):
            return super().execute(fig)
        (axes,), pads = fig.axes, self.get()
        pad = np.array([pads["w_pad"], pads["h_pad"]]) * fig.dpi
        for _ in range(2):
            before, ticks = axes.bbox.frozen(), _tick_room(axes)
            outer = axes.get_tightbbox(for_layout_only=True) or before
            low, high = before.p0 - outer.p0 + pad, fig.bbox.p1 - (outer.p1 - before.p1) - pad
            if (high <= low).any():
                return super().execute(fig)
            axes.set_position(Bbox([low, high]).transformed(fig.transFigure.inverted()))
            # set_position takes a panel out of the layout.
            axes.set_in_layout(True)
            if ticks == _tick_room(axes) and (high - low > _SETTLED * (before.p1 - before.p0)).all():
                break
        return None


def _tick_room(axes: Axes) -> list[int]:
    """All that matplotlib's choice of ticks takes from the size of the panel."""
    return [min(axis.get_tick_space(), _MOST_INTERVALS) for axis in (axes.xaxis, axes.yaxis)]


def _has_one_plain_panel(figure: Figure) -> bool:
    """Whether one panel of any shape has the figure to itself."""
    if len(figure.axes) != 1 or figure.texts or figure.legends or figure.subfigs:
        return False
    (axes,) = figure.axes
    place = axes.get_subplotspec()
    is_free = axes.get_aspect() == "auto" and axes.get_box_aspect() is None
    return is_free and axes.get_in_layout() and place is not None and place.get_geometry()[:2] == (1, 1)
