"""The verbs of prcomp, pcr and plsr."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import public
from rlike.fits.forwarding import method_of, part_of
from rlike.models.components.reports import ErrorTable
from rlike.plots.canvas import Target

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@public
def scores(object: object) -> pd.DataFrame:
    """The rows' coordinates on the components.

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

    `estimate` is "train", "CV", "adjCV", "test" or "all". By default it is "test" given `newdata`, else
    both kinds of cross-validation if the fit has them, else "train". The numbers are in `val`.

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

    "randomization" tests the squared errors against the best model's, with `nperm` draws of random signs.
    "onesigma" allows one standard error of the residuals.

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

    >>> from rlike import data, prcomp
    >>> len(screeplot(prcomp(data("USArrests"), scale=True)).axes[0].patches)
    4
    """
    figure: Figure = method_of(x, "screeplot")(npcs, type, main, ax)
    return figure


def biplot(x: object, *args: Any, **options: Any) -> "Figure":
    """Plots the rows and the variables on two components.

    For prcomp: biplot(x, choices=(1, 2), scale=1, pc_biplot=False). For pcr and plsr:
    biplot(x, comps=(1, 2), which="x", var_axes=False). Both take `main`, `xlabs`, `cex` and `ax`.

    >>> from rlike import data, prcomp
    >>> biplot(prcomp(data("USArrests"), scale=True), scale=0).axes[0].get_xlabel()
    'PC1'
    """
    figure: Figure = method_of(x, "biplot")(*args, **options)
    return figure
