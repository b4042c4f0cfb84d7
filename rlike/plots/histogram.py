"""The histogram."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rlike.arguments import match_option, number, public
from rlike.arrays import Floats, Ints
from rlike.calls.recording import record_call
from rlike.design import samples
from rlike.errors import ArgumentError, InputError, LimitError
from rlike.expressions.convert import as_value
from rlike.expressions.values import Numeric
from rlike.numerics.breaks import RULES, class_count, pretty
from rlike.numerics.threads import sum_of_blocks
from rlike.plots import marks
from rlike.plots.canvas import Target, current_panel, date_ticks, panel, with_parts
from rlike.plots.frames import Frame
from rlike.plots.style import recycled_colours
from rlike.reports.base import Report, Section
from rlike.rtext import Vector, numeric_vector, round_to

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_CLASSES = 1_000_000


@dataclass(frozen=True, eq=False)
class Histogram(Report):
    """The classes of a histogram: their `breaks`, `counts`, `density` and `mids`.

    `xname` is the name of the data, and `equidist` says whether the classes are equally wide.
    """

    breaks: Floats
    counts: Ints
    density: Floats
    mids: Floats
    xname: str
    equidist: bool

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        for name in ("breaks", "density", "mids"):
            yield from (f"${name}", numeric_vector(getattr(self, name), digits=digits), "")
            if name == "breaks":
                width = len(str(self.counts.max()))
                yield from ("$counts", Vector([f"{count:{width}}" for count in self.counts]), "")
        yield from ("$xname", Vector([self.xname], quote=True), "")
        yield from ("$equidist", Vector([str(self.equidist).upper()]), "")
        yield 'attr(,"class")\n[1] "histogram"'

    @public
    def plot(
        self,
        freq: bool | None = None,
        *,
        col: object = "lightgray",
        border: object = None,
        main: str | None = None,
        xlim: Sequence[float] | None = None,
        ylim: Sequence[float] | None = None,
        xlab: str | None = None,
        ylab: str | None = None,
        labels: bool = False,
        las: int | None = None,
        add: bool = False,
        ax: Target = None,
    ) -> "Figure":
        """Draws the histogram.

        Parameters
        ----------
        freq, col, border, main, xlim, ylim, xlab, ylab, labels, las, add, ax
            As in `hist`.

        Returns
        -------
        The Figure, which has the parts of the histogram as attributes.

        Examples
        --------
        >>> hist([1, 2, 2, 5], plot=False).plot().axes[0].get_ylabel()
        'Frequency'
        """
        frame, count = Frame(main, xlab, ylab, xlim, ylim, las), len(self.counts)
        freq = self.equidist if freq is None else freq
        heights = self.counts.astype(float) if freq else self.density
        fills, edges = (
            recycled_colours(col, count, "none"),
            recycled_colours(border, count, argument="border"),
        )
        figure, axes = current_panel(ax, "hist") if add else panel(ax)
        marks.rectangles(axes, (self.breaks[:-1], self.breaks[1:]), (np.zeros(count), heights), fills, edges)
        if labels:
            marks.require_few_labels(count)
            for mid, height in zip(self.mids, heights, strict=True):
                axes.text(mid, height, f"{round_to(height, 3):.10g}", ha="center", va="bottom", size="small")
        if not add:
            axes.spines[["top", "right"]].set_visible(False)
            axes.locator_params(axis="y", integer=bool(freq), steps=[1, 2, 5, 10])
            frame.finish(axes, self.xname, "Frequency" if freq else "Density", f"Histogram of {self.xname}")
        return with_parts(figure, **vars(self))


def _breaks(x: Floats, breaks: object) -> Floats:
    if isinstance(breaks, str):
        breaks = class_count(x, match_option(breaks.lower(), "breaks", RULES))
    given = samples.vector(breaks(x) if callable(breaks) else breaks, "breaks")
    if len(given) == 1:
        if number(given[0], "breaks", 1) > MOST_CLASSES:
            raise LimitError(f"'breaks' asks for {given[0]:,.0f} classes; the limit is {MOST_CLASSES:,}.")
        return pretty(x.min(), x.max(), int(given[0]))
    given = np.sort(given)
    if not (len(given) and np.isfinite(given).all() and np.diff(given).all()):
        raise InputError("'breaks' must be finite numbers, all different.")
    return given


def histogram(
    x: Floats, breaks: object = "Sturges", name: str = "x", right: bool = True, include_lowest: bool = True
) -> Histogram:
    """Counts the finite values of `x` in classes."""
    x = x if (is_finite := np.isfinite(x)).all() else x[is_finite]
    if not len(x):
        raise InputError("'x' has no finite values to count.")
    cuts = _breaks(x, breaks)
    widths = np.diff(cuts)
    # A value that misses a break only by rounding counts as on it.
    shifts = np.full(len(cuts), 1e-7 * widths.min() * (1 if right else -1))
    if include_lowest:
        shifts[0 if right else -1] *= -1
    edges = np.nextafter(cuts + shifts, np.copysign(np.inf, shifts))
    counts = sum_of_blocks(lambda rows: np.histogram(x[rows], edges)[0], len(x)).astype(np.intp)
    if counts.sum() < len(x):
        raise InputError(
            f"'breaks' run from {cuts[0]:g} to {cuts[-1]:g}, and leave out {len(x) - counts.sum():,} of the "
            f"values, which run from {x.min():g} to {x.max():g}. To show a part, set 'xlim'."
        )
    is_even = bool(np.ptp(widths) < 1e-7 * (cuts[-1] - cuts[0]))
    return Histogram(cuts, counts, counts / (len(x) * widths), (cuts[:-1] + cuts[1:]) / 2, name, is_even)


@public
def hist(
    x: object,
    breaks: object = "Sturges",
    freq: bool | None = None,
    probability: bool | None = None,
    include_lowest: bool = True,
    right: bool = True,
    *,
    col: object = "lightgray",
    border: object = None,
    main: str | None = None,
    xlim: Sequence[float] | None = None,
    ylim: Sequence[float] | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    plot: bool = True,
    labels: bool = False,
    nclass: int | None = None,
    las: int | None = None,
    add: bool = False,
    ax: Target = None,
) -> Any:
    """Draws a histogram, with R's breaks.

    Parameters
    ----------
    x
        Numbers. Those that are missing or infinite are left out.
    breaks, nclass
        The ends of the classes; or about how many classes to have; or the rule for that, "Sturges", "Scott"
        or "FD"; or a function of `x` that gives the ends or the number.
    freq, probability
        Whether heights are counts, or else densities. They are counts if the classes are equally wide.
    include_lowest, right
        Whether the outermost open end is closed, and whether a class holds its right end and not its left.
    col, border
        The colours of the bars and of their edges, recycled.
    main, xlim, ylim, xlab, ylab, las, ax
        As in `plot`.
    plot
        Whether to draw.
    labels
        Whether to write its height above each bar.
    add
        Whether to draw on the latest plot.

    Returns
    -------
    The Figure, or without a plot a Histogram. Both have `breaks`, `counts`, `density` and `mids`.

    Examples
    --------
    >>> from rlike import data
    >>> hist(data("cars").dist).counts.tolist()
    [10, 18, 11, 6, 4, 1]
    """
    name = record_call(hist, locals()).text("x") or "x"
    if freq is not None and freq == probability:
        raise ArgumentError("'probability' is the opposite of 'freq'. Give one of them.")
    value = as_value(x, "x")
    classes = histogram(samples.vector_of(value, "x"), nclass or breaks, name, right, include_lowest)
    if not plot:
        return classes
    figure = classes.plot(
        freq if probability is None else not probability,
        col=col,
        border=border,
        main=main,
        xlim=xlim,
        ylim=ylim,
        xlab=xlab,
        ylab=ylab,
        labels=labels,
        las=las,
        add=add,
        ax=ax,
    )
    if isinstance(value, Numeric) and value.unit:
        date_ticks(current_panel(ax, "hist")[1].xaxis, classes.breaks, value.unit)
    return figure
