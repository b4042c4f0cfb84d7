"""Tests and criteria that compare models."""

from typing import Any, cast, overload

import numpy as np
import pandas as pd

from rlike.arguments import public
from rlike.arrays import Floats
from rlike.fits.forwarding import method_of, showing
from rlike.fits.likelihood import LogLik
from rlike.generics.protocols import HasAnova, HasLinearHypothesis, HasLogLik, P, R
from rlike.inference.comparable import criterion_table
from rlike.inference.hypotheses import Covariance, Hypotheses
from rlike.inference.single_terms import Scope
from rlike.models.linear.fit import LinearFit
from rlike.reports.anova_table import AnovaTable
from rlike.reports.htest import HTest


@showing(LinearFit.anova, "dispersion")
def anova(object: HasAnova[P, R], *args: P.args, **options: P.kwargs) -> R:
    """The analysis of variance or deviance of one fit, or a comparison of nested fits.

    Parameters
    ----------
    object
        A fitted model.
    *others
        More fits to the same rows. Each is tested against the one before it.
    scale
        For lm, a known error variance. With 0 it comes from the largest model.
    test
        "F", "Chisq" or "Cp"; for glm also "LRT" or "Rao".
    dispersion
        For glm, a known dispersion.
    **options
        Further arguments of the fit's own method.

    Returns
    -------
    An analysis-of-variance table, which is a DataFrame that prints as R's.

    >>> from rlike import anova, data, lm
    >>> cars = data("cars")
    >>> print(round(anova(lm("dist ~ 1", cars), lm("dist ~ speed", cars)).loc["2", "F"], 2))
    89.57
    """
    method_of(object, "anova")
    # A later fit may be of a wider kind than the first, and know how to compare both.
    for other in args:
        if wider := getattr(type(other), "_anova_of", None):
            return cast(R, wider([object, *args], **options))
    # A fit from step has a part called anova, which hides the method.
    return type(object).anova(object, *args, **options)


@public
def drop1(
    object: object, scope: Scope = None, scale: float = 0, test: str = "none", k: float = 2, **options: Any
) -> AnovaTable:
    """The effect of dropping each term that marginality allows, or each term of `scope`.

    Parameters
    ----------
    object
        A fitted model.
    scope
        The terms to drop, as a formula or labels. By default, all that no other term contains.
    scale
        For lm, a known error variance, which makes the criterion Mallows' Cp. For glm, the dispersion. With
        0 it is estimated.
    test
        "none", "F" or "Chisq"; for glm also "LRT" or "Rao".
    k
        The penalty for each parameter: 2 for AIC, log(n) for BIC.
    **options
        Further arguments of the fit's own method, such as `ddf` for a mixed model.

    Returns
    -------
    A table with a row for the fit as it is, and one for each term dropped.

    >>> from rlike import data, drop1, lm
    >>> list(drop1(lm("mpg ~ wt * hp + qsec", data("mtcars")), test="F").index)
    ['<none>', 'qsec', 'wt:hp']
    """
    result: AnovaTable = method_of(object, "drop1")(scope, scale=scale, test=test, k=k, **options)
    return result


@public
def add1(
    object: object, scope: Scope = None, scale: float = 0, test: str = "none", k: float = 2
) -> AnovaTable:
    """The effect of adding each term of `scope`, a formula or labels.

    Parameters
    ----------
    object
        A fitted model.
    scope
        The terms to add, as a formula such as "~ . + x" or as labels.
    scale
        For lm, a known error variance, which makes the criterion Mallows' Cp. For glm, the dispersion. With
        0 it is estimated.
    test
        "none", "F" or "Chisq"; for glm also "LRT" or "Rao".
    k
        The penalty for each parameter: 2 for AIC, log(n) for BIC.

    Returns
    -------
    A table with a row for the fit as it is, and one for each term added.

    >>> from rlike import add1, data, lm
    >>> print(round(add1(lm("mpg ~ wt", data("mtcars")), "~ . + hp").loc["hp", "AIC"], 2))
    63.84
    """
    result: AnovaTable = method_of(object, "add1")(scope, scale=scale, test=test, k=k)
    return result


@showing(LinearFit.linearHypothesis)
def linearHypothesis(model: HasLinearHypothesis[P, R], *args: P.args, **options: P.kwargs) -> AnovaTable:
    """Tests equations in the coefficients, or a matrix of them against `rhs`, as in R's car.

    Parameters
    ----------
    model
        A fitted model.
    hypothesis_matrix
        Equations such as ["wt = 0", "2 * hp = qsec"], or a matrix with a row for each equation and a column
        for each coefficient.
    rhs
        The right sides that go with a matrix; by default zeros.
    test
        "F" or "Chisq". The default is "F" for lm.
    vcov_, vcov
        A covariance matrix of the coefficients, or a function of the fit that gives one, such as `vcovHC`.
    cluster
        Clusters for `vcovCL`, such as "~ firm".
    singular_ok
        Whether to accept a fit with aliased coefficients.
    white_adjust
        For lm, True or a type from "hc0" to "hc4", to test under a heteroskedasticity-consistent
        covariance.
    **options
        Further arguments of the fit's own method.

    Returns
    -------
    A table that compares the restricted model with the fit.

    >>> from rlike import data, linearHypothesis, lm
    >>> print(round(linearHypothesis(lm("mpg ~ wt + hp", data("mtcars")), "wt = 0").loc["2", "F"], 2))
    37.56
    """
    result: AnovaTable = method_of(model, "linearHypothesis")(*args, **options)
    return result


@public
def Anova(
    mod: object,
    *,
    type: int | str = "II",
    test_statistic: str | None = None,
    white_adjust: bool | str = False,
    vcov_: Covariance = None,
    singular_ok: bool | None = None,
    vcov: Covariance = None,
) -> AnovaTable:
    """Type II or type III tests of the terms of a fit.

    Type III gives sum-to-zero contrasts to the factors in interactions, and its heading names those that
    had others.

    Parameters
    ----------
    mod
        A fitted model.
    type
        "II" tests each term after all that do not contain it, and "III" after all others.
    test_statistic
        For glm: "LR", "Wald" or "F".
    white_adjust
        For lm, True or a type from "hc0" to "hc4", to test under a heteroskedasticity-consistent
        covariance.
    vcov_, vcov
        A covariance matrix of the coefficients, or a function of the fit that gives one, such as `vcovHC`.
    singular_ok
        Whether to accept a fit with aliased coefficients.

    Returns
    -------
    A table with a row for each term.

    >>> from rlike import data, lm
    >>> Anova(lm("mpg ~ wt + hp", data=data("mtcars")))["Sum Sq"].round(1).tolist()
    [252.6, 83.3, 195.0]
    """
    options = {name: value for name, value in locals().items() if name != "mod"}
    result: AnovaTable = method_of(mod, "Anova")(**options)
    return result


@public
def contrast_test(
    fit: object,
    c: Hypotheses,
    rhs: float = 0,
    alternative: str = "two.sided",
    conf_level: float = 0.95,
    vcov: Covariance = None,
) -> HTest:
    """The t test and interval of one combination of coefficients, given as text or as a vector.

    Parameters
    ----------
    fit
        A fitted model.
    c
        The combination: text such as "wt - hp", or a multiplier for each coefficient.
    rhs
        The value of the combination under the null hypothesis.
    alternative
        "two.sided", "less" or "greater".
    conf_level
        The confidence level.
    vcov
        A covariance matrix of the coefficients, or a function of the fit that gives one, such as `vcovHC`.

    Returns
    -------
    A test result, with the estimate, the statistic, the p-value and the interval.

    >>> from rlike import contrast_test, data, lm
    >>> round(contrast_test(lm("mpg ~ wt + hp", data("mtcars")), "wt").statistic, 3)
    -6.129
    """
    result: HTest = method_of(fit, "contrast_test")(c, rhs, alternative, conf_level, vcov)
    return result


@showing(LinearFit.logLik)
def logLik(object: HasLogLik[P, R], *args: P.args, **options: P.kwargs) -> LogLik:
    """The log-likelihood of a fit.

    Parameters
    ----------
    object
        A fitted model.
    REML
        For lm, whether to give the restricted likelihood.
    **options
        Further arguments of the fit's own method.

    Returns
    -------
    A float that also has `df`, the number of parameters, and `nobs`.

    >>> from rlike import data, lm, logLik
    >>> logLik(lm("dist ~ speed", data("cars")))
    'log Lik.' -206.5784 (df=3)
    """
    result: LogLik = method_of(object, "logLik")(*args, **options)
    return result


@overload
def AIC(object: object, *, k: float = ...) -> float: ...
@overload
def AIC(object: object, other: object, /, *others: object, k: float = ...) -> pd.DataFrame: ...
@public
def AIC(object: object, *others: object, k: float = 2) -> float | pd.DataFrame:
    """Akaike's criterion of one fit, or a table of it for several.

    Parameters
    ----------
    object
        A fitted model.
    *others
        More fits to compare it with.
    k
        The penalty for each parameter: 2 for AIC, log(n) for BIC.

    Returns
    -------
    A float for one fit. For several, a DataFrame with the `df` and the criterion of each.

    >>> from rlike import AIC, data, lm
    >>> round(AIC(lm("dist ~ speed", data("cars"))), 2)
    419.16
    """
    return criterion_table("AIC", [object, *others], lambda fit: method_of(fit, "AIC")(k))


@overload
def BIC(object: object) -> float: ...
@overload
def BIC(object: object, other: object, /, *others: object) -> pd.DataFrame: ...
@public
def BIC(object: object, *others: object) -> float | pd.DataFrame:
    """Schwarz's criterion of one fit, or a table of it for several.

    Parameters
    ----------
    object
        A fitted model.
    *others
        More fits to compare it with.

    Returns
    -------
    A float for one fit. For several, a DataFrame with the `df` and the criterion of each.

    >>> from rlike import BIC, data, lm
    >>> round(BIC(lm("dist ~ speed", data("cars"))), 2)
    424.89
    """
    return criterion_table("BIC", [object, *others], lambda fit: method_of(fit, "BIC")())


@public
def extractAIC(fit: object, scale: float = 0, k: float = 2) -> Floats:
    """The number of coefficients, and the criterion that `step` uses.

    Parameters
    ----------
    fit
        A fitted model.
    scale
        For lm, a known error variance, which makes the criterion Mallows' Cp.
    k
        The penalty for each parameter: 2 for AIC, log(n) for BIC.

    Returns
    -------
    An array of those two numbers.

    >>> from rlike import data, extractAIC, lm
    >>> extractAIC(lm("dist ~ speed", data("cars"))).round(2).tolist()
    [2.0, 275.26]
    """
    return np.asarray(method_of(fit, "extractAIC")(scale, k))
