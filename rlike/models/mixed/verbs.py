"""lme4's functions of a fit."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import public, readable
from rlike.fits.forwarding import method_of
from rlike.models.mixed.simulation import own_response
from rlike.reports.anova_table import AnovaTable


@readable
def ranef(object: object, *args: Any, **options: Any) -> Any:
    """The conditional modes of a mixed model's random effects.

    Parameters
    ----------
    object
        A mixed model.
    *args, **options
        The arguments of the fit's own method: `condVar` and `whichel`.

    Returns
    -------
    A table for each grouping factor. `plot` draws them as a caterpillar plot.

    >>> from rlike import data, lmer
    >>> fit = lmer("Reaction ~ Days + (Days | Subject)", data("sleepstudy"))
    >>> ranef(fit).Subject.loc["308"].round(2).tolist()
    [2.26, 9.2]
    """
    return method_of(object, "ranef")(*args, **options)


@public
def VarCorr(x: object) -> Any:
    """The variances, standard deviations and correlations of a mixed model's random effects.

    Parameters
    ----------
    x
        A mixed model.

    Returns
    -------
    A report that holds each term's covariance matrix. `as_data_frame()` makes one table of them.

    >>> from rlike import data, lmer
    >>> fit = lmer("Reaction ~ Days + (1 | Subject)", data("sleepstudy"))
    >>> VarCorr(fit).as_data_frame().sdcor.round(2).tolist()
    [37.12, 30.99]
    """
    return method_of(x, "VarCorr")()


@public
def isSingular(x: object, tol: float = 1e-4) -> bool:
    """Whether a mixed model has a variance of zero, or perfectly correlated effects.

    Parameters
    ----------
    x
        A mixed model.
    tol
        The relative standard deviation that counts as zero, for standardized random slopes.

    Returns
    -------
    True or False.

    >>> from rlike import data, lmer
    >>> isSingular(lmer("Yield ~ (1 | Batch)", data("Dyestuff2")))
    True
    """
    return bool(method_of(x, "isSingular")(tol))


@public
def getME(object: object, name: str | Iterable[str]) -> Any:
    """A part of a mixed model under lme4's name for it.

    Parameters
    ----------
    object
        A mixed model.
    name
        One name, such as "theta", "X", "Z", "Lambda", "b" or "flist", or several.

    Returns
    -------
    The part, or a dict of them. Z and Λ are SciPy's sparse arrays.

    >>> from rlike import data, lmer
    >>> getME(lmer("Reaction ~ Days + (1 | Subject)", data("sleepstudy")), "theta").round(3).tolist()
    [1.198]
    """
    return method_of(object, "getME")(name)


@public
def ngrps(object: object) -> "pd.Series[int]":
    """The number of groups of each grouping factor.

    Parameters
    ----------
    object
        A mixed model.

    Returns
    -------
    A Series.

    >>> from rlike import data, lmer
    >>> ngrps(lmer("strength ~ (1 | batch/cask)", data("Pastes"))).to_dict()
    {'cask:batch': 30, 'batch': 10}
    """
    counts: pd.Series[int] = method_of(object, "ngrps")()
    return counts


@public
def ranova(model: object, reduce_terms: bool = True) -> AnovaTable:
    """Likelihood-ratio tests of the random terms of a linear mixed model, as in R's lmerTest.

    Parameters
    ----------
    model
        A fit by `lmer`.
    reduce_terms
        Whether to test each slope of a term, or else the whole term.

    Returns
    -------
    A table with a row for the fit as it is, and one for each smaller model.

    >>> from rlike import data, lmer
    >>> ranova(lmer("Reaction ~ Days + (Days | Subject)", data("sleepstudy")))["LRT"].round(2).tolist()
    [nan, 42.84]
    """
    table: AnovaTable = method_of(model, "ranova")(reduce_terms)
    return table


@public
def r_squaredGLMM(object: object) -> pd.DataFrame:
    """The marginal and conditional R² of a mixed model, as in R's MuMIn.

    Parameters
    ----------
    object
        A mixed model.

    Returns
    -------
    A DataFrame with the share of variance due to the fixed effects, `R2m`, and to all effects, `R2c`.

    >>> from rlike import data, lmer
    >>> r_squaredGLMM(lmer("Reaction ~ Days + (Days | Subject)", data("sleepstudy"))).round(3)
         R2m    R2c
    0  0.279  0.799
    """
    shares: pd.DataFrame = method_of(object, "r_squaredGLMM")()
    return shares


@public
def refitML(x: object) -> Any:
    """The same mixed model, fitted by maximum likelihood.

    Parameters
    ----------
    x
        A mixed model.

    Returns
    -------
    The new fit, or `x` if it was not fitted by REML.

    >>> from rlike import data, lmer
    >>> round(refitML(lmer("Reaction ~ Days + (Days | Subject)", data("sleepstudy"))).AIC(), 2)
    1763.94
    """
    return method_of(x, "_by_likelihood", "refitML")()


@public
def refit(object: object, newresp: ArrayLike) -> Any:
    """The same mixed model, fitted to another response, such as a column from `simulate`.

    Parameters
    ----------
    object
        A mixed model.
    newresp
        A number for each row that the fit used.

    Returns
    -------
    The new fit.

    >>> from rlike import data, lmer
    >>> fit = lmer("Reaction ~ Days + (Days | Subject)", data("sleepstudy"))
    >>> refit(fit, fit.simulate(2, seed=1)["sim_1"]).fixef().round(2).tolist()
    [254.71, 10.33]
    """
    fitted_to = method_of(object, "_with_response", "refit")
    return fitted_to(own_response(fitted_to.__self__.formula_data, newresp))
