"""The scree plot and the biplot."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import one_number
from rlike.arrays import Floats, Ints
from rlike.design.sources import needs_all_rows
from rlike.errors import InputError
from rlike.fits.row_wise import with_row_numbers
from rlike.models.components.columns import component_numbers
from rlike.plots.canvas import Target, literal, panel, titles, whole_ticks, with_parts
from rlike.plots.marks import INK, RED, largest, scatter

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from rlike.models.components.principal import PrincipalComponents

# More names than this cover each other, and take long to draw.
MOST_NAMES = 300
_ARROW_SHARE = 0.8


def plot_scree(variances: Floats, kind: str, main: str | None, ax: Target) -> "Figure":
    figure, axes = panel(ax)
    numbers = np.arange(1, len(variances) + 1)
    if kind == "barplot":
        axes.bar(numbers, variances, color="0.75", edgecolor=INK, linewidth=0.7)
    else:
        axes.plot(numbers, variances, "o-", color=INK, markerfacecolor="white", linewidth=1)
    whole_ticks(axes)
    titles(axes, main, "Component", "Variances")
    return figure


def two_components(value: object, argument: str, most: int) -> Ints:
    """The positions, from 0, of the two components that the user asked for."""
    numbers = component_numbers(value, argument, most)
    if len(numbers) != 2:
        raise InputError(f"'{argument}' must name two components, not {len(numbers)}.")
    return numbers - 1


def named_points(
    axes: "Axes",
    points: Floats,
    names: "Sequence[object] | pd.Index",
    color: str = INK,
    cex: float = 1,
    total: int = 0,
) -> None:
    """Draws each point as its name, or as a mark if the panel's `total` of points is too large."""
    if len(names) != len(points):
        raise InputError(f"There are {len(points):,} points, but {len(names):,} labels.")
    if max(len(points), total) > MOST_NAMES:
        scatter(axes, points[:, 0], points[:, 1], color, total=total)
        return
    shown = np.isfinite(points).all(axis=1)
    axes.update_datalim(points[shown])
    axes.margins(0.1)
    for at in np.flatnonzero(shown).tolist():
        text = axes.text(
            points[at, 0], points[at, 1], literal(names[at]), ha="center", va="center", color=color
        )
        text.set(fontsize=7.5 * one_number(cex, "cex"), in_layout=False, clip_on=True)


def draw_biplot(
    axes: "Axes", first: pd.DataFrame, second: pd.DataFrame, arrows: bool, xlabs: ArrayLike | None, cex: float
) -> None:
    """Draws `first` on the bottom and left axes, and `second` in red on the others (Gabriel 1971)."""
    rows, columns = first.to_numpy(), second.to_numpy()
    reach = float(np.nanmax(np.abs(rows))) or 1.0
    ratio = (float(np.nanmax(np.abs(columns))) or 1.0) / reach
    tips = columns / ratio
    named_points(axes, rows, first.index if xlabs is None else np.ravel(xlabs).tolist(), INK, cex)
    named_points(axes, tips, second.index, RED, cex)
    if arrows:
        ends = _ARROW_SHARE * tips[largest(np.hypot(*tips.T), MOST_NAMES)]
        origin = np.zeros(len(ends))
        axes.quiver(origin, origin, *ends.T, angles="xy", scale_units="xy", scale=1, color=RED, width=0.004)
    both = np.vstack([rows, tips, [0, 0]])
    span = np.nanmin(both) - 0.2 * reach, np.nanmax(both) + 0.2 * reach
    axes.set(xlim=span, ylim=span, aspect="equal")
    conversions = (lambda at: np.multiply(at, ratio), lambda at: np.divide(at, ratio))
    axes.secondary_xaxis("top", functions=conversions).tick_params(colors=RED)
    axes.secondary_yaxis("right", functions=conversions).tick_params(colors=RED)
    titles(axes, None, *first.columns)


def plot_principal_biplot(
    fit: "PrincipalComponents",
    choices: ArrayLike,
    scale: float,
    pc_biplot: bool,
    main: str | None,
    xlabs: ArrayLike | None,
    cex: float,
    ax: Target,
) -> "Figure":
    chosen = two_components(choices, "choices", fit.rotation.shape[1])
    if not 0 <= one_number(scale, "scale") <= 1:
        raise InputError(f"'scale' must be between 0 and 1, not {scale!r}.")
    if not fit.sdev[chosen].all():
        raise InputError("'choices' names a component that has no variance.")
    root_n = np.sqrt(fit.nobs())
    stretch = (fit.sdev[chosen] * root_n) ** scale / (root_n if pc_biplot else 1)
    rows = in_memory(with_row_numbers(fit).scores).iloc[:, chosen] / stretch
    variables = fit.rotation.iloc[:, chosen] * stretch
    figure, axes = panel(ax, size=(6, 6))
    draw_biplot(axes, rows, variables, True, xlabs, cex)
    titles(axes, main)
    return with_parts(figure, x=rows, y=variables)


def in_memory(rows: object) -> pd.DataFrame:
    """A result with an entry for each row, as a frame."""
    if not isinstance(rows, pd.Series | pd.DataFrame):
        needs_all_rows("This plot")
    return pd.DataFrame(rows)
