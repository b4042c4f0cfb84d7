"""The verbs of prcomp, pcr and plsr."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import public, readable
from rlike.fits.forwarding import method_of, part_of
from rlike.models.components.reports import ErrorTable
from rlike.plots.canvas import Target

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@public
def scores(object: object) -> pd.DataFrame:
    """The rows' coordinates on the components.

    Parameters
    ----------
    object
        A fit by `pcr`, `plsr` or `prcomp`.

    Returns
    -------
    A DataFrame with a row for each row of the fit and a column for each component.

    >>> from rlike import data, plsr
    >>> fit = plsr("mpg ~ wt + hp + qsec", data=data("mtcars"), validation="LOO")
    >>> scores(fit).shape
    (32, 3)
    """
    part: pd.DataFrame = part_of(object, "scores")
    return part


@public
def loadings(object: object) -> pd.DataFrame:
    """The regression of each predictor on the scores. It prints with blanks for small entries.

    Parameters
    ----------
    object
        A fit by `pcr`, `plsr` or `prcomp`.

    Returns
    -------
    A DataFrame with a row for each predictor and a column for each component.

    >>> from rlike import data, plsr
    >>> fit = plsr("mpg ~ wt + hp + qsec", data=data("mtcars"), validation="LOO")
    >>> print(round(loadings(fit).loc["hp", "Comp 1"], 3))
    -1.0
    """
    part: pd.DataFrame = part_of(object, "loadings")
    return part


@public
def loading_weights(object: object) -> pd.DataFrame | None:
    """The direction that each component of plsr takes in what is left of the predictors.

    Parameters
    ----------
    object
        A fit by `pcr` or `plsr`.

    Returns
    -------
    A DataFrame with a row for each predictor and a column for each component, or None if the method has
    none.

    >>> from rlike import data, plsr
    >>> fit = plsr("mpg ~ wt + hp + qsec", data=data("mtcars"), validation="LOO")
    >>> loading_weights(fit).shape
    (3, 3)
    """
    part: pd.DataFrame | None = part_of(object, "loading_weights")
    return part


@public
def Yscores(object: object) -> pd.DataFrame | None:
    """The responses' coordinates along `Yloadings`, less what the earlier scores explain.

    Parameters
    ----------
    object
        A fit by `pcr` or `plsr`.

    Returns
    -------
    A DataFrame with a row for each row of the fit and a column for each component, or None for `pcr`.

    >>> from rlike import data, plsr
    >>> fit = plsr("mpg ~ wt + hp + qsec", data=data("mtcars"), validation="LOO")
    >>> Yscores(fit).shape
    (32, 3)
    """
    part: pd.DataFrame | None = part_of(object, "Yscores")
    return part


@public
def Yloadings(object: object) -> pd.DataFrame:
    """The regression of each response on the scores.

    Parameters
    ----------
    object
        A fit by `pcr` or `plsr`.

    Returns
    -------
    A DataFrame with a row for each response and a column for each component.

    >>> from rlike import data, plsr
    >>> fit = plsr("mpg ~ wt + hp + qsec", data=data("mtcars"), validation="LOO")
    >>> Yloadings(fit).to_numpy().round(3).tolist()
    [[0.068, 1.888, 2.854]]
    """
    part: pd.DataFrame = part_of(object, "Yloadings")
    return part


@public
def explvar(object: object) -> "pd.Series[float]":
    """The percent of the predictors' variance that each component explains.

    Parameters
    ----------
    object
        A fit by `pcr`, `plsr` or `prcomp`.

    Returns
    -------
    A Series by component.

    >>> from rlike import data, plsr
    >>> fit = plsr("mpg ~ wt + hp + qsec", data=data("mtcars"), validation="LOO")
    >>> print(round(explvar(fit).sum()))
    100
    """
    part: pd.Series[float] = part_of(object, "explvar")
    return part


@public
def MSEP(
    object: object,
    estimate: str | Sequence[str] | None = None,
    newdata: object = None,
    ncomp: ArrayLike | None = None,
    comps: ArrayLike | None = None,
    intercept: bool | None = None,
) -> ErrorTable:
    """The mean squared error of prediction, for each `ncomp` or for one model of just `comps`.

    Parameters
    ----------
    object
        A fit by `pcr` or `plsr`.
    estimate
        "train", "CV", "adjCV", "test" or "all", or several of them. The default is "test" given `newdata`,
        else both kinds of cross-validation if the fit has them, else "train".
    newdata
        The test rows, with their response.
    ncomp
        The numbers of components; by default every model.
    comps
        The components of one model, in place of `ncomp`.
    intercept
        Whether to include the model with no components. By default it is, unless `comps` is given.

    Returns
    -------
    A table by estimate, response and model, with the numbers in `val`.

    >>> from rlike import data, plsr
    >>> fit = plsr("mpg ~ wt + hp + qsec", data=data("mtcars"), validation="LOO")
    >>> print(round(MSEP(fit, "CV").val["3 comps"], 2))
    7.67
    """
    errors: ErrorTable = method_of(object, "MSEP")(estimate, newdata, ncomp, comps, intercept)
    return errors


@public
def RMSEP(
    object: object,
    estimate: str | Sequence[str] | None = None,
    newdata: object = None,
    ncomp: ArrayLike | None = None,
    comps: ArrayLike | None = None,
    intercept: bool | None = None,
) -> ErrorTable:
    """The square root of `MSEP`.

    Parameters
    ----------
    object
        A fit by `pcr` or `plsr`.
    estimate, newdata, ncomp, comps, intercept
        As in `MSEP`.

    Returns
    -------
    A table by estimate, response and model, with the numbers in `val`.

    >>> from rlike import data, plsr
    >>> fit = plsr("mpg ~ wt + hp + qsec", data=data("mtcars"), validation="LOO")
    >>> print(round(RMSEP(fit, "CV").val["3 comps"], 2))
    2.77
    """
    errors: ErrorTable = method_of(object, "RMSEP")(estimate, newdata, ncomp, comps, intercept)
    return errors


@public
def R2(
    object: object,
    estimate: str | Sequence[str] | None = None,
    newdata: object = None,
    ncomp: ArrayLike | None = None,
    comps: ArrayLike | None = None,
    intercept: bool | None = None,
) -> ErrorTable:
    """One minus `MSEP` over the variance of the response.

    Parameters
    ----------
    object
        A fit by `pcr` or `plsr`.
    estimate, newdata, ncomp, comps, intercept
        As in `MSEP`.

    Returns
    -------
    A table by estimate, response and model, with the numbers in `val`.

    >>> from rlike import data, plsr
    >>> fit = plsr("mpg ~ wt + hp + qsec", data=data("mtcars"), validation="LOO")
    >>> print(round(R2(fit, "CV").val["3 comps"], 2))
    0.78
    """
    errors: ErrorTable = method_of(object, "R2")(estimate, newdata, ncomp, comps, intercept)
    return errors


@public
def selectNcomp(
    object: object,
    method: str = "randomization",
    nperm: int = 999,
    alpha: float = 0.01,
    ncomp: int | None = None,
    plot: bool = False,
    ax: Target = None,
) -> int:
    """The fewest components that cross-validate about as well as the best number, up to `ncomp`.

    Parameters
    ----------
    object
        A cross-validated fit by `pcr` or `plsr`, with one response.
    method
        "randomization" tests the squared errors against the best model's. "onesigma" allows one standard
        error of the residuals.
    nperm, alpha
        The number of draws of random signs, and the significance level, of the randomization test.
    ncomp
        The most components to consider; by default, all.
    plot
        Whether to draw the errors and the choice.
    ax
        The matplotlib axes to draw on, one for each panel. By default a new figure is made.

    Returns
    -------
    The number of components, which may be 0.

    >>> from rlike import data, plsr
    >>> fit = plsr("mpg ~ wt + hp + qsec", data=data("mtcars"), validation="LOO")
    >>> selectNcomp(fit, "onesigma")
    3
    """
    chosen: int = method_of(object, "selectNcomp")(method, nperm, alpha, ncomp, plot, ax)
    return chosen


@public
def screeplot(
    x: object, npcs: int | None = None, type: str = "barplot", main: str | None = None, ax: Target = None
) -> "Figure":
    """Plots the variances of the first `npcs` principal components, as a "barplot" or as "lines".

    Parameters
    ----------
    x
        A result of `prcomp`.
    npcs
        The number of components to show; by default at most ten.
    type
        "barplot" or "lines".
    main
        Text in place of the plot's own title or axis label.
    ax
        The matplotlib axes to draw on, one for each panel. By default a new figure is made.

    Returns
    -------
    The matplotlib Figure.

    >>> from rlike import data, prcomp
    >>> len(screeplot(prcomp(data("USArrests"), scale=True)).axes[0].patches)
    4
    """
    figure: Figure = method_of(x, "screeplot")(npcs, type, main, ax)
    return figure


@readable
def biplot(x: object, *args: Any, **options: Any) -> "Figure":
    """Plots the rows and the variables on two components.

    For prcomp: biplot(x, choices=(1, 2), scale=1, pc_biplot=False). For pcr and plsr:
    biplot(x, comps=(1, 2), which="x", var_axes=False). Both take `main`, `xlabs`, `cex` and `ax`.

    Parameters
    ----------
    x
        A fit by `prcomp`, `pcr` or `plsr`.
    *args, **options
        The arguments named above, which `help(x.biplot)` explains.

    Returns
    -------
    The matplotlib Figure.

    >>> from rlike import data, prcomp
    >>> biplot(prcomp(data("USArrests"), scale=True), scale=0).axes[0].get_xlabel()
    'PC1'
    """
    figure: Figure = method_of(x, "biplot")(*args, **options)
    return figure
