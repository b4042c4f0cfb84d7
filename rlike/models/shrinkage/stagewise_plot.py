"""The coefficient paths of forward-stagewise regression."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.plots.canvas import Target, panel, titles
from rlike.plots.paths import draw_paths

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_stagewise(
    steps: Ints,
    slopes: Floats,
    names: Sequence[str],
    by_norm: bool,
    shrinking_steps: bool,
    label: bool,
    main: str | None,
    ax: Target,
) -> "Figure":
    """`slopes` has a row for each of `steps`. Steps that shrink get a logarithmic axis."""
    figure, axes = panel(ax)
    if shrinking_steps and not by_norm:
        axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    draw_paths(axes, np.abs(slopes).sum(axis=1) if by_norm else steps, slopes, names, label)
    titles(axes, main, "L1 Norm" if by_norm else "Step", "Standardized Coefficients")
    return figure
