"""The plots of components themselves: scores, loadings and correlations."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import match_option, public
from rlike.errors import InputError
from rlike.fits.row_wise import with_row_numbers
from rlike.models.components.biplots import draw_biplot, in_memory, named_points, two_components
from rlike.models.components.columns import component_numbers
from rlike.models.components.curves import draw_by_variable
from rlike.models.components.plots import coefplot, predplot, regression_fit, validationplot
from rlike.models.components.principal import PrincipalComponents
from rlike.pairing import paired
from rlike.plots.canvas import Target, panel, titles, with_parts
from rlike.plots.legends import legend
from rlike.plots.marks import GREY, guide
from rlike.plots.pairs import pairs
from rlike.plots.style import Style

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.models.components.fit import ComponentsFit

_BIPLOTS = {
    "x": ("scores", "loadings", "X scores and X loadings"),
    "y": ("Yscores", "Yloadings", "Y scores and Y loadings"),
    "scores": ("scores", "Yscores", "X scores and Y scores"),
    "loadings": ("loadings", "Yloadings", "X loadings and Y loadings"),
}


def _with_components(fit: object, caller: str) -> "ComponentsFit | PrincipalComponents":
    return fit if isinstance(fit, PrincipalComponents) else regression_fit(fit, caller)


def _with_shares(fit: "ComponentsFit | PrincipalComponents", positions: ArrayLike) -> list[str]:
    shares = fit.explvar().iloc[np.asarray(positions)]
    return [f"{name} ({float(f'{share:.2g}'):g} %)" for name, share in shares.items()]


def _components_against_each_other(
    values: pd.DataFrame, labels: ArrayLike | None, style: Style, main: str | None, ax: Target
) -> "Figure":
    style, labels = style.paired(values.index), paired(labels, values.index, "labels")
    if values.shape[1] > 2:
        matrix: Figure = pairs(values, main=main, col=style.col, pch=style.pch, ax=ax)
        return matrix
    numbers = np.arange(1, len(values) + 1)
    if values.shape[1] == 1:
        values.insert(0, "observation", numbers)
    figure, axes = panel(ax)
    points = values.to_numpy(dtype=float)
    if labels is None:
        style.points_with_legend(axes, points[:, 0], points[:, 1])
    else:
        if isinstance(labels, str):
            by_name = match_option(labels, "labels", ("names", "numbers")) == "names"
            labels = values.index if by_name else numbers
        names = np.ravel(labels).tolist()
        if len(names) != len(points):
            raise InputError(f"There are {len(points):,} points, but {len(names):,} labels.")
        colours = style.colours(len(points))
        for code, shade in enumerate(colours.values):
            rows = np.flatnonzero(colours.codes == code)
            named_points(axes, points[rows], [names[row] for row in rows], shade, total=len(points))
        if key := colours.swatches():
            legend(axes, list(key.values()), list(key))
    axes.autoscale_view()
    titles(axes, main, *values.columns)
    return figure


def _chosen(fit: "ComponentsFit | PrincipalComponents", values: object, comps: ArrayLike) -> pd.DataFrame:
    frame = in_memory(values)
    positions = component_numbers(comps, "comps", frame.shape[1]) - 1
    return frame.iloc[:, positions].set_axis(_with_shares(fit, positions), axis=1)


@public
def scoreplot(
    object: object,
    comps: ArrayLike = (1, 2),
    labels: ArrayLike | None = None,
    *,
    main: str | None = None,
    col: object = None,
    pch: ArrayLike = 1,
    ax: Target = None,
) -> "Figure":
    """Plots the scores of some components against each other.

    Parameters
    ----------
    object
        A fit by `pcr`, `plsr` or `prcomp`.
    comps
        The numbers of the components, from 1.
    labels
        "names", "numbers", or a label for each point. None draws plain points.
    main
        Text in place of the plot's own title or axis label.
    col, pch
        R's graphical parameters, as in `plot`.
    ax
        The matplotlib axes to draw on, one for each panel. By default a new figure is made.

    Returns
    -------
    The matplotlib Figure.

    >>> from rlike import data, plsr
    >>> scoreplot(plsr("mpg ~ .", data=data("mtcars"), scale=True)).axes[0].get_xlabel()
    'Comp 1 (58 %)'
    """
    fit = _with_components(object, "scoreplot")
    return _components_against_each_other(
        _chosen(fit, with_row_numbers(fit).scores, comps), labels, Style(col, pch), main, ax
    )


@public
def loadingplot(
    object: object,
    comps: ArrayLike = (1, 2),
    scatter: bool = False,
    labels: ArrayLike | None = None,
    *,
    main: str | None = None,
    ax: Target = None,
) -> "Figure":
    """Plots the loadings of `comps` against the predictors or, with `scatter`, against each other.

    Parameters
    ----------
    object
        A fit by `pcr`, `plsr` or `prcomp`.
    comps
        The numbers of the components, from 1.
    scatter
        Whether to plot the components against each other.
    labels
        "names", "numbers", or a label for each point. None draws plain points.
    main
        Text in place of the plot's own title or axis label.
    ax
        The matplotlib axes to draw on, one for each panel. By default a new figure is made.

    Returns
    -------
    The matplotlib Figure.

    >>> from rlike import data, pcr
    >>> loadingplot(pcr("mpg ~ .", data=data("mtcars"), scale=True)).axes[0].get_ylabel()
    'loading value'
    """
    fit = _with_components(object, "loadingplot")
    values = _chosen(fit, fit.loadings, comps)
    if scatter:
        return _components_against_each_other(values, labels, Style(), main, ax)
    figure, axes = panel(ax)
    draw_by_variable(axes, values.to_numpy(), list(values.index), list(values.columns))
    titles(axes, main, "variable", "loading value")
    return figure


@public
def corrplot(
    object: object,
    comps: ArrayLike = (1, 2),
    labels: ArrayLike | None = "names",
    *,
    main: str | None = None,
    ax: Target = None,
) -> "Figure":
    """Plots each predictor's correlations with two components. The circles mark half and all its variance.

    Parameters
    ----------
    object
        A fit by `pcr` or `plsr`.
    comps
        The numbers of the two components, from 1.
    labels
        "names", "numbers", or a label for each point. None draws plain points.
    main
        Text in place of the plot's own title or axis label.
    ax
        The matplotlib axes to draw on, one for each panel. By default a new figure is made.

    Returns
    -------
    The matplotlib Figure, with the correlations as `.x`.

    >>> from rlike import data, plsr
    >>> corrplot(plsr("mpg ~ .", data=data("mtcars"), scale=True)).x.shape
    (10, 2)
    """
    fit = regression_fit(object, "corrplot")
    positions, names = two_components(comps, "comps", fit.ncomp), fit.estimator.names
    x = fit.crossprod.columns(slice(len(names))).divided(fit.solution.scale)
    scores = x.root @ fit.solution.directions.projection[:, positions]
    with np.errstate(invalid="ignore"):
        correlations = (x.root / x.norms).T @ (scores / np.linalg.norm(scores, axis=0))
    values = pd.DataFrame(correlations, index=list(names), columns=_with_shares(fit, positions))
    _, axes = panel(ax, size=(5.5, 5.5))
    turn = np.linspace(0, 2 * np.pi, 200)
    for radius in (np.sqrt(0.5), 1):
        axes.plot(radius * np.cos(turn), radius * np.sin(turn), color=GREY, linewidth=1)
    guide(axes, h=0, v=0)
    axes.set_aspect("equal")
    return with_parts(_components_against_each_other(values, labels, Style(), main, axes), x=values)


@public
def biplot(
    object: "ComponentsFit",
    comps: ArrayLike = (1, 2),
    which: str = "x",
    var_axes: bool = False,
    *,
    main: str | None = None,
    xlabs: ArrayLike | None = None,
    cex: float = 1,
    ax: Target = None,
) -> "Figure":
    """The scores and loadings of "x" or "y", or both kinds of "scores" or of "loadings"."""
    *parts, title = _BIPLOTS[match_option(which, "which", list(_BIPLOTS))]
    if "Yscores" in parts and object.method == "svdpc":
        raise InputError(f"which={which!r} needs Y scores, and a fit of pcr() has none.")
    positions = two_components(comps, "comps", object.ncomp)
    first, second = (in_memory(getattr(with_row_numbers(object), part)).iloc[:, positions] for part in parts)
    figure, axes = panel(ax, size=(6, 6))
    draw_biplot(axes, first, second, var_axes, xlabs, cex)
    titles(axes, main or title)
    return figure


PLOTS: "dict[str, Callable[..., Figure]]" = {
    "prediction": predplot,
    "validation": validationplot,
    "coefficients": coefplot,
    "scores": scoreplot,
    "loadings": loadingplot,
    "biplot": biplot,
    "correlation": corrplot,
}
