"""The kernel density estimate, with its printout and its plot."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from rlike.arguments import match_option, one_number, public, whole_number
from rlike.arrays import Floats
from rlike.base.column_summary import summarize
from rlike.calls.recording import Call, record_call
from rlike.design import samples
from rlike.errors import InputError, LimitError, warn
from rlike.expressions.summaries import quantiles
from rlike.pairing import paired_together
from rlike.plots.canvas import Target, panel
from rlike.plots.frames import Frame
from rlike.plots.style import Style
from rlike.reports.base import Report, Section
from rlike.rtext import format_c

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_POINTS = 1 << 22


@dataclass(frozen=True, eq=False)
class Density(Report):
    """A kernel density estimate: the heights `y` at the points `x`.

    `bw` is the bandwidth, `n` the number of observations, `call` the call and `data_name` the data's name.
    """

    x: Floats
    y: Floats
    bw: float
    n: int
    call: Call
    data_name: str

    def _digits(self) -> int:
        return 4

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"\nCall:\n\t{' '.join(self.call.lines())}\n"
        yield f"Data: {self.data_name} ({self.n} obs.);\tBandwidth 'bw' = {format_c(self.bw, digits, 0)}\n"
        yield from summarize({"x": self.x, "y": self.y})._sections(digits, signif_stars)

    @public
    def plot(
        self,
        main: str | None = None,
        xlab: str | None = None,
        ylab: str | None = None,
        *,
        xlim: Sequence[float] | None = None,
        ylim: Sequence[float] | None = None,
        col: object = None,
        lty: int | str = 1,
        lwd: float = 1,
        las: int | None = None,
        ax: Target = None,
    ) -> "Figure":
        """Draws the curve. `lines` adds it to another plot.

        Parameters
        ----------
        main, xlab, ylab, xlim, ylim, col, lty, lwd, las, ax
            As in `plot`.

        Returns
        -------
        The Figure.

        Examples
        --------
        >>> density([1, 2, 4], bw=0.5).plot().axes[0].get_xlabel()
        'N = 3   Bandwidth = 0.5'
        """
        frame, line = Frame(main, xlab, ylab, xlim, ylim, las), Style(col, lty=lty, lwd=lwd).line()
        figure, axes = panel(ax)
        axes.axhline(0, color="lightgray", linewidth=0.8)
        axes.plot(self.x, self.y, **line)
        below = f"N = {self.n}   Bandwidth = {self.bw:.4g}"
        frame.finish(axes, below, "Density", "\n".join(replace(self.call, function="density").lines()))
        return figure


def _bandwidth(x: Floats, bw: object) -> float:
    from rlike.numerics import kernel_density

    if not isinstance(bw, str):
        return one_number(bw, "bw")
    rule = match_option(bw.lower(), "bw", kernel_density.RULES)
    if len(x) < 2:
        raise InputError("Choosing a bandwidth needs at least 2 values of 'x'. Give 'bw' as a number.")
    low, high = quantiles(x, np.array([0.25, 0.75]))
    return kernel_density.bandwidth(x, high - low, rule)


@public
def density(
    x: object,
    bw: float | str = "nrd0",
    adjust: float = 1,
    kernel: str = "gaussian",
    weights: object = None,
    *,
    n: int = 512,
    from_: float | None = None,
    to: float | None = None,
    cut: float = 3,
    na_rm: bool = False,
) -> Density:
    """Estimates a density by a sum of kernels.

    Parameters
    ----------
    x
        Numbers. Infinite ones count as mass outside the curve.
    bw, adjust
        The standard deviation of a kernel, or the rule for it: "nrd0", "nrd", "ucv", "bcv", "SJ" or
        "SJ-dpi"; and a factor by which it is multiplied.
    kernel
        "gaussian", "epanechnikov", "rectangular", "triangular", "biweight", "cosine" or "optcosine".
    weights
        The mass of each value. They should sum to 1, and play no part in choosing the bandwidth.
    n, from_, to, cut
        The number of points and their ends, which by default lie `cut` bandwidths beyond the data.
    na_rm
        Whether to leave out missing values.

    Returns
    -------
    A Density, for `plot` and `lines`.

    Examples
    --------
    >>> from rlike import data
    >>> round(density(data("cars").dist).bw, 4)
    9.2144
    """
    from rlike.numerics import kernel_density

    call = replace(record_call(density, locals()), function="density.default")
    kernel = match_option(kernel, "kernel", list(kernel_density.KERNELS))
    if whole_number(n, "n") > MOST_POINTS:
        raise LimitError(f"'n' is {n:,}, but a density has at most {MOST_POINTS:,} points.")
    x, weights = paired_together(x, weights, ("x", "weights"))
    values, mass = samples.vector(x, "x"), None if weights is None else samples.vector(weights, "weights")
    if mass is not None and (len(mass) != len(values) or not (np.isfinite(mass) & (mass >= 0)).all()):
        raise InputError(f"'weights' must be {len(values):,} finite numbers, none of them negative.")
    count = len(values)
    if mass is not None and abs(mass.sum() - 1) > 1e-7:
        warn(f"'weights' sum to {mass.sum():g} and not to 1, so the curve has that area.")
    if not (is_finite := np.isfinite(values)).all():
        is_known = ~np.isnan(values)
        if not (na_rm or is_known.all()):
            raise InputError("'x' has missing values. Pass na_rm=True to leave them out.")
        if mass is not None:
            mass = mass[is_finite] * (mass.sum() / (mass[is_known].sum() or 1))
        values, count = values[is_finite], int(is_known.sum())
    if not len(values):
        raise InputError("'x' has no finite values.")
    width = _bandwidth(values, bw) * one_number(adjust, "adjust")
    if width <= 0:
        raise InputError(f"The bandwidth, 'bw' times 'adjust', must be positive, not {width:g}.")
    first = values.min() - one_number(cut, "cut") * width if from_ is None else one_number(from_, "from_")
    last = values.max() + one_number(cut, "cut") * width if to is None else one_number(to, "to")
    if last < first:
        raise InputError(f"'from_' must not exceed 'to', but they are {first:g} and {last:g}.")
    at = np.linspace(first, last, int(n))
    sums = kernel_density.binned_sums(values, mass, at, width, kernel)
    if sums is None:
        sums = kernel_density.exact_sums(values, mass, at, width, kernel)
        if (gap := (last - first) / n / width) > 2:
            warn(
                f"The {n} points are {gap:.3g} bandwidths apart, and may miss the peaks. "
                "Narrow 'from_' and 'to', or raise 'n'."
            )
    return Density(at, sums / count if mass is None else sums, width, count, call, call.text("x") or "x")
