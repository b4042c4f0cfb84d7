"""A scatter plot with a loess curve."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import match_option, public, whole_number
from rlike.calls.recording import record_call
from rlike.design.scope import Environment
from rlike.design.specification import RowArgument
from rlike.errors import InputError
from rlike.models.smooth.local import Smoother, Surface
from rlike.models.smooth.loess_entry import checked_degree, checked_span
from rlike.models.smooth.variables import numeric
from rlike.plots.canvas import Target, panel, set_limits, titles, with_parts
from rlike.plots.style import Style
from rlike.plots.xy import Points, lines, read_points

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _curve(points: Points, span: float, degree: int, family: str, evaluation: int) -> pd.DataFrame:
    numeric(points.x, points.xlab, "A loess curve")
    x, y = points.numbers()
    is_known = np.isfinite(x) & np.isfinite(y)
    x, y = x[is_known], y[is_known]
    if not len(x) or not np.ptp(x):
        raise InputError(f"A loess curve needs several values of '{points.xlab}'.")
    iterations = 4 if match_option(family, "family", ("symmetric", "gaussian")) == "symmetric" else 1
    smoother = Smoother(
        f"'{points.xlab}'",
        checked_span(span),
        checked_degree(degree),
        (False,),
        (False,),
        iterations=iterations,
    )
    grid = np.linspace(x.min(), x.max(), whole_number(evaluation, "evaluation", 2))
    surface = Surface.of(smoother, x[:, None], y, None).robust()[0]
    return pd.DataFrame({"x": grid, "y": surface.predict(grid[:, None])})


@public
def loess_smooth(
    x: object,
    y: object = None,
    span: float = 2 / 3,
    degree: int = 1,
    family: str = "symmetric",
    evaluation: int = 50,
) -> pd.DataFrame:
    """A loess curve at evenly spaced points, for `lines`.

    Parameters
    ----------
    x, y
        As in `plot`.
    span, degree, family
        As in `loess`.
    evaluation
        The number of points.

    Returns
    -------
    A DataFrame with the columns `x` and `y`.

    >>> from rlike import data
    >>> loess_smooth(data("cars"), evaluation=3).x.tolist()
    [4.0, 14.5, 25.0]
    """
    return _curve(read_points(x, y), span, degree, family, evaluation)


@public
def scatter_smooth(
    x: object,
    y: object = None,
    span: float = 2 / 3,
    degree: int = 1,
    family: str = "symmetric",
    xlab: str | None = None,
    ylab: str | None = None,
    ylim: Sequence[float] | None = None,
    evaluation: int = 50,
    *,
    lpars: Mapping[str, Any] | None = None,
    main: str | None = None,
    xlim: Sequence[float] | None = None,
    col: object = None,
    pch: ArrayLike = 1,
    cex: ArrayLike = 1,
    data: object = None,
    subset: RowArgument = None,
    env: Environment | None = None,
    ax: Target = None,
) -> "Figure":
    """A scatter plot with a robust loess curve.

    Parameters
    ----------
    x, y, xlab, ylab, xlim, ylim, main, col, pch, cex, data, subset, env, ax
        As in `plot`.
    span, degree, family, evaluation
        As in `loess_smooth`.
    lpars
        A dict with the curve's `col`, `lty` and `lwd`.

    Returns
    -------
    The Figure, with the points of the curve as `curve`.

    >>> from rlike import data
    >>> scatter_smooth("dist ~ speed", data=data("cars"), lpars={"col": "red"}).curve.shape
    (50, 2)
    """
    points = read_points(x, y, data, subset, env, record_call(scatter_smooth, locals()))
    curve = _curve(points, span, degree, family, evaluation)
    figure, axes = panel(ax)
    points.styled(Style(col, pch, cex)).points_with_legend(axes, *points.numbers())
    lines(curve, **(lpars or {}), ax=axes)
    titles(axes, main, points.xlab if xlab is None else xlab, points.ylab if ylab is None else ylab)
    for name, ends in (("x", xlim), ("y", ylim)):
        if ends is not None:
            set_limits(axes, name, (ends[0], ends[1]))
    return with_parts(figure, curve=curve)
