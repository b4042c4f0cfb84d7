"""The plots of pcr and plsr as regressions: errors, predictions and coefficients."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike

from rlike.arguments import match_option, public, refuse_argument
from rlike.errors import ArgumentError
from rlike.fits.forwarding import applies
from rlike.models.components import errors
from rlike.models.components.columns import component_names, component_numbers, model_names
from rlike.models.components.curves import draw_by_variable
from rlike.models.components.estimator import predictions
from rlike.pairing import labels_of
from rlike.plots.canvas import Target, panels, titles
from rlike.plots.marks import GREY
from rlike.plots.style import Style

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.models.components.fit import ComponentsFit


def regression_fit(fit: object, caller: str) -> "ComponentsFit":
    if not applies(fit, "Yloadings"):
        raise ArgumentError(f"{caller}() takes a fit of pcr() or plsr(), not {type(fit).__name__}.")
    return cast("ComponentsFit", fit)


@public
def validationplot(
    object: object,
    val_type: str = "RMSEP",
    estimate: str | Sequence[str] | None = None,
    newdata: object = None,
    ncomp: ArrayLike | None = None,
    comps: ArrayLike | None = None,
    intercept: bool | None = None,
    *,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    ax: Target = None,
) -> "Figure":
    """Plots "RMSEP", "MSEP" or "R2" against the number of components.

    Parameters
    ----------
    object
        A fit by `pcr` or `plsr`.
    val_type
        "RMSEP", "MSEP" or "R2".
    estimate, newdata, ncomp, comps, intercept
        As in `MSEP`.
    main, xlab, ylab
        Text in place of the plot's own title or axis label.
    ax
        The matplotlib axes to draw on, one for each panel. By default a new figure is made.

    Returns
    -------
    The matplotlib Figure.

    >>> from rlike import data, pcr
    >>> validationplot(pcr("mpg ~ .", data=data("mtcars"), validation="LOO"), "MSEP").axes[0].get_ylabel()
    'MSEP'
    """
    kind = match_option(val_type, "val_type", ("RMSEP", "MSEP", "R2"))
    fit = regression_fit(object, "validationplot")
    return errors.error_table(fit, kind, estimate, newdata, ncomp, comps, intercept).plot(
        main, xlab, ylab, ax
    )


@public
def predplot(
    object: object,
    ncomp: ArrayLike | None = None,
    which: str | None = None,
    newdata: object = None,
    *,
    line: bool = False,
    main: str | None = None,
    xlab: str = "measured",
    ylab: str = "predicted",
    col: object = None,
    pch: ArrayLike = 1,
    ax: Target = None,
) -> "Figure":
    """Plots predictions against the response, with a panel for each response and `ncomp`.

    Parameters
    ----------
    object
        A fit by `pcr` or `plsr`.
    ncomp
        The number of components, or several numbers; by default the largest model.
    which
        "train", "validation" or "test". The default is "test" given `newdata`, else "validation" if the fit
        has it, else "train".
    newdata
        The test rows, with their response.
    line
        Whether to draw the line where predictions equal the response.
    main, xlab, ylab
        Text in place of the plot's own title or axis label.
    col, pch
        R's graphical parameters, as in `plot`.
    ax
        The matplotlib axes to draw on, one for each panel. By default a new figure is made.

    Returns
    -------
    The matplotlib Figure.

    >>> from rlike import data, plsr
    >>> predplot(plsr("mpg ~ .", 3, data=data("mtcars")), line=True).axes[0].get_title()
    'mpg, 3 comps, train'
    """
    fit = regression_fit(object, "predplot")
    sizes = component_numbers(fit.ncomp if ncomp is None else ncomp, "ncomp", fit.ncomp)
    usual = "test" if newdata is not None else "validation" if fit.held_out else "train"
    kind = match_option(which or usual, "which", ("train", "validation", "test"))
    measured = errors.new_responses(fit, newdata) if kind == "test" else fit.model_data.responses
    if kind == "validation":
        errors.held_out_of(fit, 'which="validation"')
        predicted = fit.held_out_predictions[:, :, sizes - 1]
    else:
        rows = fit.model_data.design.read(newdata) if kind == "test" else fit.model_data.predictors
        predicted = predictions(rows, fit.solution.coefficients(sizes))
    style = Style(col, pch).paired(labels_of(newdata) if kind == "test" else fit.model_data.index)
    figure, grid = panels(ax, predicted[0].size)
    for axes, (response, model) in zip(grid, np.ndindex(predicted.shape[1:]), strict=True):
        style.points_with_legend(axes, measured[:, response], predicted[:, response, model])
        if line:
            middle = float(fit.crossprod.means[len(fit.estimator.names) + response])
            axes.axline((middle, middle), slope=1, color=GREY, linewidth=1)
        title = f"{fit.model_data.response_names[response]}, {sizes[model]} comps, {kind}"
        titles(axes, main or title, xlab, ylab)
    return figure


@public
def coefplot(
    object: object,
    ncomp: ArrayLike | None = None,
    comps: ArrayLike | None = None,
    *,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    ax: Target = None,
    **options: Any,
) -> "Figure":
    """Plots `coef` against the predictors, with a curve for each `ncomp` and a panel for each response.

    For fits by `feols`, `fepois` or `feglm`, it plots the coefficients with their intervals.

    Parameters
    ----------
    object
        A fit by `pcr` or `plsr`. Or one by `feols`, `fepois` or `feglm`, or a list or dict of those.
    **options
        For fits with fixed effects, the arguments of `iplot`.
    ncomp
        The number of components, or several numbers; by default the largest model.
    comps
        Components whose separate contributions to draw, in place of `ncomp`.
    main, xlab, ylab
        Text in place of the plot's own title or axis label.
    ax
        The matplotlib axes to draw on, one for each panel. By default a new figure is made.

    Returns
    -------
    The matplotlib Figure.

    >>> from rlike import data, plsr
    >>> coefplot(plsr("mpg ~ .", data=data("mtcars"), scale=True), ncomp=[1, 2]).axes[0].get_title()
    'mpg'
    """
    fits = (
        list(object.values())
        if isinstance(object, dict)
        else object
        if isinstance(object, list | tuple)
        else [object]
    )
    if fits and applies(fits[0], "_plot_coefficients"):
        given = [one for one in (object, ncomp, comps) if one is not None]
        return cast(
            "Figure",
            cast(Any, fits[0])._plot_coefficients(*given, main=main, xlab=xlab, ylab=ylab, ax=ax, **options),
        )
    if not applies(object, "Yloadings"):
        kinds = "feols(), fepois(), feglm(), pcr() or plsr()"
        raise ArgumentError(f"coefplot() takes a fit of {kinds}, not {type(object).__name__}.")
    for name in options:
        refuse_argument("coefplot", name, ("ncomp", "comps", "main", "xlab", "ylab", "ax"))
    xlab, ylab = "variable" if xlab is None else xlab, "regression coefficient" if ylab is None else ylab
    fit = regression_fit(object, "coefplot")
    names, responses = fit.estimator.names, fit.model_data.response_names
    values = np.asarray(fit.coef(ncomp, comps), dtype=float).reshape(len(names), len(responses), -1)
    if comps is None:
        labels = model_names(component_numbers(fit.ncomp if ncomp is None else ncomp, "ncomp", fit.ncomp, 0))
    else:
        labels = component_names(component_numbers(comps, "comps", fit.ncomp))
    figure, grid = panels(ax, len(responses))
    for at, axes in enumerate(grid):
        draw_by_variable(axes, values[:, at], names, labels)
        titles(axes, main or responses[at], xlab, ylab)
    return figure
