"""R's d, p and q functions: the density, the tail probability and the quantile of each law."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlike.arguments import public
from rlike.base.law_calls import Family, counts, density, family, probability, quantile, rate_or_scale
from rlike.numerics.count_laws import BINOMIAL, POISSON
from rlike.numerics.laws import CHI_SQUARED, FISHER, NORMAL, STUDENT
from rlike.numerics.shape_laws import BETA, EXPONENTIAL, GAMMA, LOGISTIC, UNIFORM, noncentral_beta


def _beta(shape1: ArrayLike, shape2: ArrayLike, ncp: ArrayLike | None) -> Family:
    shapes = {"shape1": shape1, "shape2": shape2}
    if ncp is None or not np.any(ncp):
        return BETA, shapes
    return noncentral_beta(), {**shapes, "ncp": ncp}


@public
def dnorm(x: ArrayLike, mean: ArrayLike = 0, sd: ArrayLike = 1, log: bool = False) -> Any:
    """The density of the normal distribution.

    Parameters
    ----------
    x
        The points. All arguments broadcast against each other.
    mean, sd
        The mean and the standard deviation.
    log
        Whether to give the logarithm.

    Returns
    -------
    A float for numbers, a Series or DataFrame with its labels for those, and otherwise an array.
    It has NaN, with a warning, where an argument is out of range.

    Examples
    --------
    >>> round(dnorm(1.96), 4)
    0.0584
    """
    return density((NORMAL, {"mean": mean, "sd": sd}), x, log)


@public
def pnorm(
    q: ArrayLike, mean: ArrayLike = 0, sd: ArrayLike = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The tail probability of the normal distribution.

    Parameters
    ----------
    q
        The points at which the tail ends.
    mean, sd
        The mean and the standard deviation.
    lower_tail
        Whether the tail is P(X <= x), and not P(X > x).
    log_p
        Whether probabilities are logarithms, which stay accurate far out in a tail.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(pnorm(1.96), 4)
    0.975
    """
    return probability((NORMAL, {"mean": mean, "sd": sd}), q, lower_tail, log_p)


@public
def qnorm(
    p: ArrayLike, mean: ArrayLike = 0, sd: ArrayLike = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The quantile of the normal distribution.

    Parameters
    ----------
    p
        The probabilities of the tail.
    mean, sd
        The mean and the standard deviation.
    lower_tail
        Whether the tail is P(X <= x), and not P(X > x).
    log_p
        Whether probabilities are logarithms, which stay accurate far out in a tail.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(qnorm(0.975), 4)
    1.96
    """
    return quantile((NORMAL, {"mean": mean, "sd": sd}), p, lower_tail, log_p)


@public
def dt(x: ArrayLike, df: ArrayLike, ncp: ArrayLike | None = None, log: bool = False) -> Any:
    """The density of Student's t distribution.

    Parameters
    ----------
    x, log
        As in `dnorm`.
    df, ncp
        The degrees of freedom and the non-centrality.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(dt(1.96, 58), 4)
    0.0599
    """
    return density(family(STUDENT, "nct", ncp, df=df), x, log)


@public
def pt(
    q: ArrayLike, df: ArrayLike, ncp: ArrayLike | None = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The tail probability of Student's t distribution.

    Parameters
    ----------
    q, lower_tail, log_p
        As in `pnorm`.
    df, ncp
        The degrees of freedom and the non-centrality.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(pt(1.96, 58), 4)
    0.9726
    """
    return probability(family(STUDENT, "nct", ncp, df=df), q, lower_tail, log_p)


@public
def qt(
    p: ArrayLike, df: ArrayLike, ncp: ArrayLike | None = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The quantile of Student's t distribution.

    Parameters
    ----------
    p, lower_tail, log_p
        As in `qnorm`.
    df, ncp
        The degrees of freedom and the non-centrality.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(qt(0.975, 58), 4)
    2.0017
    """
    return quantile(family(STUDENT, "nct", ncp, df=df), p, lower_tail, log_p)


@public
def df(x: ArrayLike, df1: ArrayLike, df2: ArrayLike, ncp: ArrayLike | None = None, log: bool = False) -> Any:
    """The density of the F distribution.

    Parameters
    ----------
    x, log
        As in `dnorm`.
    df1, df2, ncp
        The degrees of freedom of the numerator and the denominator, and the non-centrality.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(df(1.67, 4, 58), 4)
    0.2354
    """
    return density(family(FISHER, "ncf", ncp, df1=df1, df2=df2), x, log)


@public
def pf(
    q: ArrayLike,
    df1: ArrayLike,
    df2: ArrayLike,
    ncp: ArrayLike | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The tail probability of the F distribution.

    Parameters
    ----------
    q, lower_tail, log_p
        As in `pnorm`.
    df1, df2, ncp
        The degrees of freedom of the numerator and the denominator, and the non-centrality.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(pf(1.67, 4, 58), 4)
    0.8307
    """
    return probability(family(FISHER, "ncf", ncp, df1=df1, df2=df2), q, lower_tail, log_p)


@public
def qf(
    p: ArrayLike,
    df1: ArrayLike,
    df2: ArrayLike,
    ncp: ArrayLike | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The quantile of the F distribution.

    Parameters
    ----------
    p, lower_tail, log_p
        As in `qnorm`.
    df1, df2, ncp
        The degrees of freedom of the numerator and the denominator, and the non-centrality.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(qf(0.95, 4, 58), 4)
    2.5307
    """
    return quantile(family(FISHER, "ncf", ncp, df1=df1, df2=df2), p, lower_tail, log_p)


@public
def dchisq(x: ArrayLike, df: ArrayLike, ncp: ArrayLike | None = None, log: bool = False) -> Any:
    """The density of the chi-squared distribution.

    Parameters
    ----------
    x, log
        As in `dnorm`.
    df, ncp
        The degrees of freedom and the non-centrality.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(dchisq(2, 3), 4)
    0.2076
    """
    return density(family(CHI_SQUARED, "ncx2", ncp, df=df), x, log)


@public
def pchisq(
    q: ArrayLike, df: ArrayLike, ncp: ArrayLike | None = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The tail probability of the chi-squared distribution.

    Parameters
    ----------
    q, lower_tail, log_p
        As in `pnorm`.
    df, ncp
        The degrees of freedom and the non-centrality.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(pchisq(2, 3), 4)
    0.4276
    """
    return probability(family(CHI_SQUARED, "ncx2", ncp, df=df), q, lower_tail, log_p)


@public
def qchisq(
    p: ArrayLike, df: ArrayLike, ncp: ArrayLike | None = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The quantile of the chi-squared distribution.

    Parameters
    ----------
    p, lower_tail, log_p
        As in `qnorm`.
    df, ncp
        The degrees of freedom and the non-centrality.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(qchisq(0.95, 3), 4)
    7.8147
    """
    return quantile(family(CHI_SQUARED, "ncx2", ncp, df=df), p, lower_tail, log_p)


@public
def dbinom(x: ArrayLike, size: ArrayLike, prob: ArrayLike, log: bool = False) -> Any:
    """The probability of a count under the binomial distribution.

    Parameters
    ----------
    x, log
        As in `dnorm`.
    size, prob
        The number of trials, and the chance of success in each.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(dbinom(2, 10, 0.3), 4)
    0.2335
    """
    return density((BINOMIAL, {"size": size, "prob": prob}), counts(x), log)


@public
def pbinom(
    q: ArrayLike, size: ArrayLike, prob: ArrayLike, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The tail probability of the binomial distribution.

    Parameters
    ----------
    q, lower_tail, log_p
        As in `pnorm`.
    size, prob
        The number of trials, and the chance of success in each.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(pbinom(2, 10, 0.3), 4)
    0.3828
    """
    return probability((BINOMIAL, {"size": size, "prob": prob}), q, lower_tail, log_p)


@public
def qbinom(
    p: ArrayLike, size: ArrayLike, prob: ArrayLike, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The quantile of the binomial distribution: the smallest count whose tail reaches `p`.

    Parameters
    ----------
    p, lower_tail, log_p
        As in `qnorm`.
    size, prob
        The number of trials, and the chance of success in each.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(qbinom(0.9, 10, 0.3), 4)
    5.0
    """
    return quantile((BINOMIAL, {"size": size, "prob": prob}), p, lower_tail, log_p)


@public
def dpois(x: ArrayLike, lambda_: ArrayLike, log: bool = False) -> Any:
    """The probability of a count under the Poisson distribution.

    Parameters
    ----------
    x, log
        As in `dnorm`.
    lambda_
        The mean.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(dpois(2, 2.5), 4)
    0.2565
    """
    return density((POISSON, {"lambda_": lambda_}), counts(x), log)


@public
def ppois(q: ArrayLike, lambda_: ArrayLike, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The tail probability of the Poisson distribution.

    Parameters
    ----------
    q, lower_tail, log_p
        As in `pnorm`.
    lambda_
        The mean.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(ppois(2, 2.5), 4)
    0.5438
    """
    return probability((POISSON, {"lambda_": lambda_}), q, lower_tail, log_p)


@public
def qpois(p: ArrayLike, lambda_: ArrayLike, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The quantile of the Poisson distribution: the smallest count whose tail reaches `p`.

    Parameters
    ----------
    p, lower_tail, log_p
        As in `qnorm`.
    lambda_
        The mean.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(qpois(0.9, 2.5), 4)
    5.0
    """
    return quantile((POISSON, {"lambda_": lambda_}), p, lower_tail, log_p)


@public
def dexp(x: ArrayLike, rate: ArrayLike = 1, log: bool = False) -> Any:
    """The density of the exponential distribution.

    Parameters
    ----------
    x, log
        As in `dnorm`.
    rate
        One over the mean.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(dexp(1, rate=2), 4)
    0.2707
    """
    return density((EXPONENTIAL, {"rate": rate}), x, log)


@public
def pexp(q: ArrayLike, rate: ArrayLike = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The tail probability of the exponential distribution.

    Parameters
    ----------
    q, lower_tail, log_p
        As in `pnorm`.
    rate
        One over the mean.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(pexp(1, rate=2), 4)
    0.8647
    """
    return probability((EXPONENTIAL, {"rate": rate}), q, lower_tail, log_p)


@public
def qexp(p: ArrayLike, rate: ArrayLike = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The quantile of the exponential distribution.

    Parameters
    ----------
    p, lower_tail, log_p
        As in `qnorm`.
    rate
        One over the mean.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(qexp(0.5, rate=2), 4)
    0.3466
    """
    return quantile((EXPONENTIAL, {"rate": rate}), p, lower_tail, log_p)


@public
def dgamma(
    x: ArrayLike,
    shape: ArrayLike,
    rate: ArrayLike | None = None,
    scale: ArrayLike | None = None,
    log: bool = False,
) -> Any:
    """The density of the gamma distribution.

    Parameters
    ----------
    x, log
        As in `dnorm`.
    shape, rate, scale
        The shape, and either the rate or its inverse, the scale. Without either, both are 1.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(dgamma(1, 2, rate=3), 4)
    0.4481
    """
    return density((GAMMA, {"shape": shape, **rate_or_scale(rate, scale)}), x, log)


@public
def pgamma(
    q: ArrayLike,
    shape: ArrayLike,
    rate: ArrayLike | None = None,
    scale: ArrayLike | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The tail probability of the gamma distribution.

    Parameters
    ----------
    q, lower_tail, log_p
        As in `pnorm`.
    shape, rate, scale
        The shape, and either the rate or its inverse, the scale. Without either, both are 1.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(pgamma(1, 2, rate=3), 4)
    0.8009
    """
    return probability((GAMMA, {"shape": shape, **rate_or_scale(rate, scale)}), q, lower_tail, log_p)


@public
def qgamma(
    p: ArrayLike,
    shape: ArrayLike,
    rate: ArrayLike | None = None,
    scale: ArrayLike | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The quantile of the gamma distribution.

    Parameters
    ----------
    p, lower_tail, log_p
        As in `qnorm`.
    shape, rate, scale
        The shape, and either the rate or its inverse, the scale. Without either, both are 1.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(qgamma(0.5, 2, rate=3), 4)
    0.5594
    """
    return quantile((GAMMA, {"shape": shape, **rate_or_scale(rate, scale)}), p, lower_tail, log_p)


@public
def dbeta(
    x: ArrayLike, shape1: ArrayLike, shape2: ArrayLike, ncp: ArrayLike | None = None, log: bool = False
) -> Any:
    """The density of the beta distribution.

    Parameters
    ----------
    x, log
        As in `dnorm`.
    shape1, shape2, ncp
        The two shapes and the non-centrality.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(dbeta(0.2, 2, 5), 4)
    2.4576
    """
    return density(_beta(shape1, shape2, ncp), x, log)


@public
def pbeta(
    q: ArrayLike,
    shape1: ArrayLike,
    shape2: ArrayLike,
    ncp: ArrayLike | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The tail probability of the beta distribution.

    Parameters
    ----------
    q, lower_tail, log_p
        As in `pnorm`.
    shape1, shape2, ncp
        The two shapes and the non-centrality.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(pbeta(0.2, 2, 5), 4)
    0.3446
    """
    return probability(_beta(shape1, shape2, ncp), q, lower_tail, log_p)


@public
def qbeta(
    p: ArrayLike,
    shape1: ArrayLike,
    shape2: ArrayLike,
    ncp: ArrayLike | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The quantile of the beta distribution.

    Parameters
    ----------
    p, lower_tail, log_p
        As in `qnorm`.
    shape1, shape2, ncp
        The two shapes and the non-centrality.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(qbeta(0.5, 2, 5), 4)
    0.2644
    """
    return quantile(_beta(shape1, shape2, ncp), p, lower_tail, log_p)


@public
def dlogis(x: ArrayLike, location: ArrayLike = 0, scale: ArrayLike = 1, log: bool = False) -> Any:
    """The density of the logistic distribution.

    Parameters
    ----------
    x, log
        As in `dnorm`.
    location, scale
        The centre and the scale. With the defaults, `qlogis` is the logit and `plogis` its inverse.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(dlogis(1), 4)
    0.1966
    """
    return density((LOGISTIC, {"location": location, "scale": scale}), x, log)


@public
def plogis(
    q: ArrayLike, location: ArrayLike = 0, scale: ArrayLike = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The tail probability of the logistic distribution.

    Parameters
    ----------
    q, lower_tail, log_p
        As in `pnorm`.
    location, scale
        The centre and the scale. With the defaults, `qlogis` is the logit and `plogis` its inverse.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(plogis(1), 4)
    0.7311
    """
    return probability((LOGISTIC, {"location": location, "scale": scale}), q, lower_tail, log_p)


@public
def qlogis(
    p: ArrayLike, location: ArrayLike = 0, scale: ArrayLike = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The quantile of the logistic distribution.

    Parameters
    ----------
    p, lower_tail, log_p
        As in `qnorm`.
    location, scale
        The centre and the scale. With the defaults, `qlogis` is the logit and `plogis` its inverse.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(qlogis(0.75), 4)
    1.0986
    """
    return quantile((LOGISTIC, {"location": location, "scale": scale}), p, lower_tail, log_p)


@public
def dunif(x: ArrayLike, min: ArrayLike = 0, max: ArrayLike = 1, log: bool = False) -> Any:
    """The density of the uniform distribution.

    Parameters
    ----------
    x, log
        As in `dnorm`.
    min, max
        The ends of the range.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(dunif(1, 0, 4), 4)
    0.25
    """
    return density((UNIFORM, {"min": min, "max": max}), x, log)


@public
def punif(
    q: ArrayLike, min: ArrayLike = 0, max: ArrayLike = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The tail probability of the uniform distribution.

    Parameters
    ----------
    q, lower_tail, log_p
        As in `pnorm`.
    min, max
        The ends of the range.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(punif(1, 0, 4), 4)
    0.25
    """
    return probability((UNIFORM, {"min": min, "max": max}), q, lower_tail, log_p)


@public
def qunif(
    p: ArrayLike, min: ArrayLike = 0, max: ArrayLike = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The quantile of the uniform distribution.

    Parameters
    ----------
    p, lower_tail, log_p
        As in `qnorm`.
    min, max
        The ends of the range.

    Returns
    -------
    As in `dnorm`.

    Examples
    --------
    >>> round(qunif(0.75, 0, 4), 4)
    3.0
    """
    return quantile((UNIFORM, {"min": min, "max": max}), p, lower_tail, log_p)
