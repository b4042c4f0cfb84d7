"""Ridge's shrinkage factors beside those of principal components regression."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rlike.arguments import public, whole_number
from rlike.errors import ArgumentError, InputError
from rlike.models.components.columns import component_numbers
from rlike.plots.canvas import Target, panel, titles, whole_ticks, with_parts
from rlike.plots.legends import legend
from rlike.plots.marks import BLUE, RED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_IN_LEGEND = 5


@public
def shrinkageplot(
    object: object, ncomp: int | None = None, *, main: str | None = None, ax: Target = None
) -> "Figure":
    """Plots how much of each principal component a ridge fit keeps, beside pcr with `ncomp` components.

    Parameters
    ----------
    object
        A fit by `lm_ridge`.
    ncomp
        The number of components that pcr keeps; by default the ridge fit's effective degrees of freedom,
        rounded.
    main
        Text in place of the plot's own title or axis label.
    ax
        The matplotlib axes to draw on, one for each panel. By default a new figure is made.

    Returns
    -------
    The matplotlib Figure, with the component numbers as `.x` and the shrinkage factors as `.y`.

    >>> from rlike import data, lm_ridge
    >>> shrinkageplot(lm_ridge("mpg ~ wt + hp + qsec", data("mtcars"), df=2)).y["pcr"].tolist()
    [1.0, 1.0, 0.0]
    """
    factors = getattr(object, "shrinkage", None)
    if not isinstance(factors, pd.Series | pd.DataFrame):
        raise ArgumentError(f"shrinkageplot() takes a fit of lm_ridge(), not {type(object).__name__}.")
    ridge = pd.DataFrame(factors)
    if ncomp is None and ridge.shape[1] > 1:
        raise InputError("The ridge fit has several penalties, so pass the 'ncomp' to draw beside them.")
    kept = round(ridge.to_numpy().sum()) if ncomp is None else whole_number(ncomp, "ncomp", 0)
    component_numbers(kept, "ncomp", len(ridge), 0)
    numbers = np.arange(1, len(ridge) + 1)
    ridge.columns = pd.Index(
        ["ridge"] if ridge.shape[1] == 1 else [f"ridge {name}" for name in ridge.columns]
    )
    figure, axes = panel(ax)
    lines = axes.plot(numbers, ridge.to_numpy(), "o-", color=BLUE, linewidth=1.2, markersize=4)
    steps = axes.plot(numbers, numbers <= kept, "s--", color=RED, linewidth=1.2, markersize=4, ds="steps-mid")
    sums = [f"{df:.3g}" for df in ridge.sum()]
    degrees = ", ".join(sums) if len(sums) <= _MOST_IN_LEGEND else f"{sums[0]} to {sums[-1]}"
    legend(axes, [lines[0], *steps], [f"ridge, df = {degrees}", f"pcr, {kept} components"])
    whole_ticks(axes)
    titles(axes, main, "Principal component", "Shrinkage factor")
    return with_parts(figure, x=numbers, y=ridge.assign(pcr=(numbers <= kept).astype(float)))
