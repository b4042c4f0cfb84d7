"""R's draws from the exponential, Poisson, gamma and beta distributions, and from those built on them."""

import sys
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import as_numbers, number, public, whole_number
from rlike.arrays import Bools, Floats, Ints, frame_over, series
from rlike.base.draws import both, draw_where, recycled, rnorm, runif
from rlike.base.law_calls import rate_or_scale
from rlike.errors import ArgumentError, InputError, listing

_ZERO = np.zeros(1)
_ALWAYS = np.ones(1, bool)


def _draw(name: str, count: int, valid: Bools, random: Bools, certain: Floats, *parameters: Floats) -> Floats:
    from rlike.numerics.random import variates

    return draw_where(count, valid, random, certain, getattr(variates, f"draw_{name}"), *parameters)


def _is_size(values: Floats) -> Bools:
    return (values >= 0) & (values < np.inf)


def _as_counts(values: Floats) -> Ints | Floats:
    return values.astype(np.int64) if values.max(initial=0) < 2**63 else values


@public
def rexp(n: ArrayLike, rate: ArrayLike = 1) -> Floats:
    """Draws from the exponential distribution, on R's random stream.

    Parameters
    ----------
    n
        The number of draws, or a vector as long as that.
    rate
        One over the mean, recycled.

    Returns
    -------
    An array of draws, with NaN and a warning where a parameter is out of range.

    Examples
    --------
    >>> from rlike import set_seed
    >>> set_seed(1)
    >>> rexp(3)
    array([0.75518183, 1.18164278, 0.14570673])
    """
    count, (rates,) = recycled(n, rate=rate)
    with np.errstate(all="ignore"):
        scale = 1 / rates
    return _draw("exponential", count, _is_size(scale), scale > 0, _ZERO, scale)


@public
def rpois(n: ArrayLike, lambda_: ArrayLike) -> Ints | Floats:
    """Draws from the Poisson distribution, on R's random stream.

    Parameters
    ----------
    n
        As in `rexp`.
    lambda_
        The mean, recycled.

    Returns
    -------
    An array of counts. They are integers unless one is NaN.

    Examples
    --------
    >>> from rlike import set_seed
    >>> set_seed(1)
    >>> rpois(5, 3)
    array([2, 2, 3, 5, 2])
    """
    count, (mu,) = recycled(n, lambda_=lambda_)
    return _as_counts(_draw("poisson", count, _is_size(mu), _ALWAYS, _ZERO, mu))


@public
def rgamma(
    n: ArrayLike, shape: ArrayLike, rate: ArrayLike | None = None, scale: ArrayLike | None = None
) -> Floats:
    """Draws from the gamma distribution, on R's random stream.

    Parameters
    ----------
    n
        As in `rexp`.
    shape, rate, scale
        As in `dgamma`, and recycled.

    Returns
    -------
    An array of draws.

    Examples
    --------
    >>> from rlike import set_seed
    >>> set_seed(1)
    >>> rgamma(3, shape=2).round(4)
    array([0.8309, 3.5708, 3.4632])
    """
    count, (a, s) = recycled(n, shape=shape, **rate_or_scale(rate, scale))
    with np.errstate(all="ignore"):
        s = s if rate is None else 1 / s
    positive = both(s > 0, a > 0)
    random = positive & both(s < np.inf, a < np.inf)
    certain = _ZERO if random.all() else np.where(positive, np.inf, 0)
    return _draw("gamma", count, both(s >= 0, a >= 0), random, certain, a, s)


@public
def rchisq(n: ArrayLike, df: ArrayLike, ncp: ArrayLike | None = None) -> Floats:
    """Draws from the chi-squared distribution, on R's random stream.

    Parameters
    ----------
    n
        As in `rexp`.
    df, ncp
        The degrees of freedom and the non-centrality, recycled.

    Returns
    -------
    An array of draws.

    Examples
    --------
    >>> from rlike import set_seed
    >>> set_seed(1)
    >>> rchisq(3, df=4).round(4)
    array([1.6617, 7.1415, 6.9263])
    """
    count, (freedom, shift) = recycled(n, df=df, ncp=0 if ncp is None else ncp)
    if ncp is None:
        return _draw("gamma", count, _is_size(freedom), _ALWAYS, _ZERO, freedom / 2, np.full(1, 2.0))
    valid = _is_size(freedom) & _is_size(shift)
    return _draw("noncentral_chisq", count, valid, _ALWAYS, _ZERO, freedom, shift)


@public
def rt(n: ArrayLike, df: ArrayLike, ncp: ArrayLike | None = None) -> Floats:
    """Draws from Student's t distribution, on R's random stream.

    Parameters
    ----------
    n, df, ncp
        As in `rchisq`.

    Returns
    -------
    An array of draws.

    Examples
    --------
    >>> from rlike import set_seed
    >>> set_seed(1)
    >>> rt(3, df=5).round(4)
    array([-0.6577, -0.5973,  0.5189])
    """
    count, (freedom,) = recycled(n, df=df)
    if ncp is None:
        return _draw("student", count, freedom > 0, _ALWAYS, _ZERO, freedom)
    _, (shift,) = recycled(count, ncp=ncp)
    with np.errstate(all="ignore"):
        return np.asarray(rnorm(count, shift) / np.sqrt(rchisq(count, freedom) / freedom))


@public
def rbeta(n: ArrayLike, shape1: ArrayLike, shape2: ArrayLike, ncp: ArrayLike | None = None) -> Floats:
    """Draws from the beta distribution, on R's random stream.

    Parameters
    ----------
    n
        As in `rexp`.
    shape1, shape2, ncp
        The two shapes and the non-centrality, recycled.

    Returns
    -------
    An array of draws.

    Examples
    --------
    >>> from rlike import set_seed
    >>> set_seed(1)
    >>> rbeta(3, 2, 5).round(4)
    array([0.1755, 0.3243, 0.1456])
    """
    count, (a, b) = recycled(n, shape1=shape1, shape2=shape2)
    with np.errstate(all="ignore"):
        if ncp is not None:
            part = rchisq(count, 2 * a, ncp)
            return np.asarray(part / (part + rchisq(count, 2 * b)))
        random = ((a > 0) == (b > 0)) & (a < np.inf) & (b < np.inf)
        certain = _ZERO if random.all() else (1 + (a > b) - (a < b)) / 2
    return _draw("beta", count, (a >= 0) & (b >= 0), random, certain, a, b)


@public
def rnbinom(
    n: ArrayLike, size: ArrayLike, prob: ArrayLike | None = None, mu: ArrayLike | None = None
) -> Ints | Floats:
    """Draws from the negative binomial distribution, on R's random stream.

    Parameters
    ----------
    n
        As in `rexp`.
    size
        The number of successes to wait for, which need not be whole. The variance is mu + mu^2 / size.
    prob, mu
        The chance of a success, or else the mean. All parameters are recycled.

    Returns
    -------
    An array of counts of failures. They are integers unless one is NaN.

    Examples
    --------
    >>> from rlike import set_seed
    >>> set_seed(1)
    >>> rnbinom(5, size=2, mu=6)
    array([5, 2, 4, 3, 4])
    """
    if prob is not None and mu is None:
        count, (shape, given) = recycled(n, size=size, prob=prob)
        valid, random = (given > 0) & (given <= 1), given < 1
    elif mu is not None and prob is None:
        count, (shape, given) = recycled(n, size=size, mu=mu)
        valid, random = _is_size(given), given > 0
    else:
        raise ArgumentError("rnbinom() needs either 'prob' or 'mu', and not both.")
    # An infinite size is the Poisson limit.
    shape = np.minimum(shape, sys.float_info.max / 2)
    with np.errstate(all="ignore"):
        scale = (1 - given) / given if mu is None else given / shape
    valid = both(shape > 0, valid)
    return _as_counts(_draw("negative_binomial", count, valid, random, _ZERO, shape, scale))


@public
def jitter(x: ArrayLike, factor: float = 1, amount: float | None = None) -> Any:
    """Adds a little uniform noise from R's random stream, so that tied points can be told apart.

    Parameters
    ----------
    x
        Numbers.
    factor
        A multiplier of the default amount.
    amount
        The largest change. The default is a fifth of the least gap between values, and 0 asks for a
        fiftieth of their range.

    Returns
    -------
    The numbers, with the shape and any labels of `x`.

    Examples
    --------
    >>> from rlike import set_seed
    >>> set_seed(1)
    >>> jitter([1, 1, 2]).round(4)
    array([0.9062, 0.9488, 2.0291])
    """
    if isinstance(getattr(x, "dtype", None), pd.CategoricalDtype):
        raise InputError("'x' must be numbers, but it is a factor. For its codes, pass x.cat.codes + 1.")
    values, scale = as_numbers(x, "x"), number(factor, "factor")
    distinct = pd.unique(values[np.isfinite(values)])
    span = (np.ptp(distinct) or abs(distinct[0]) or 1) if len(distinct) else 1
    if amount is None and len(distinct):
        # Values that agree to a thousandth of the range count as one.
        distinct = np.unique(np.round(distinct, 3 - int(np.floor(np.log10(span)))))
        reach = scale / 5 * (np.diff(distinct).min() if len(distinct) > 1 else abs(distinct[0] or span) / 10)
    else:
        reach = number(amount or 0, "amount") or scale * span / 50
    noisy = values + runif(values.size, -reach, reach).reshape(values.shape, order="F")
    if isinstance(x, pd.DataFrame):
        return frame_over(noisy, x.index, x.columns)
    return pd.Series(noisy, x.index, name=x.name) if isinstance(x, pd.Series) else noisy


def _variable_names(mu: object, Sigma: object) -> "pd.Index[Any] | None":
    of_mu = mu.index if isinstance(mu, pd.Series) and not isinstance(mu.index, pd.RangeIndex) else None
    if not isinstance(Sigma, pd.DataFrame) or isinstance(Sigma.columns, pd.RangeIndex):
        return of_mu
    if of_mu is not None and not of_mu.equals(Sigma.columns) and set(of_mu) == set(Sigma.columns):
        raise InputError(
            f"'mu' has the labels of 'Sigma' in another order: {listing(of_mu.tolist())}. "
            "Pass mu.loc[Sigma.columns], or mu.to_numpy() to pair them by position."
        )
    return Sigma.columns if of_mu is None else of_mu


def _covariance_root(sigma: Floats, tol: float) -> Floats:
    """The eigenvectors, largest first, each times the root of its eigenvalue."""
    from scipy.linalg import eigh

    spread = np.sqrt(np.abs(sigma.diagonal()))
    if (np.abs(sigma - sigma.T) > 1e-6 * np.outer(spread, spread)).any():
        raise InputError("'Sigma' must be symmetric.")
    # The draws depend on the signs of the vectors, and R has those of this LAPACK routine.
    values, vectors = eigh(sigma, driver="evr")
    if values[0] < -tol * abs(values[-1]):
        raise InputError(f"'Sigma' is not positive definite: it has an eigenvalue of {values[0]:.4g}.")
    return np.asarray((vectors * np.sqrt(np.maximum(values, 0)))[:, ::-1])


@public
def mvrnorm(
    n: int = 1,
    mu: ArrayLike | None = None,
    Sigma: ArrayLike | None = None,
    tol: float = 1e-6,
    empirical: bool = False,
) -> Any:
    """Draws from the multivariate normal distribution, as MASS does, on R's random stream.

    Parameters
    ----------
    n
        The number of draws.
    mu, Sigma
        The vector of means and the covariance matrix.
    tol
        How negative an eigenvalue of `Sigma` may be, as a share of the largest.
    empirical
        Whether the sample itself is to have exactly these means and covariances.

    Returns
    -------
    A row for each draw, or a vector if `n` is 1: pandas objects if `mu` or `Sigma` has labels, else arrays.

    Examples
    --------
    >>> x = mvrnorm(20, [1, 5], [[2, 1], [1, 3]], empirical=True)
    >>> np.cov(x.T).round(8)
    array([[2., 1.],
           [1., 3.]])
    """
    if mu is None or Sigma is None:
        raise ArgumentError("mvrnorm() needs the means 'mu' and the covariance matrix 'Sigma'.")
    count, means, sigma = whole_number(n, "n"), as_numbers(mu, "mu").ravel(), as_numbers(Sigma, "Sigma")
    p, sigma, labels = len(means), np.atleast_2d(sigma), _variable_names(mu, Sigma)
    if not p or sigma.shape != (p, p):
        raise InputError(f"'mu' has {p} means, so 'Sigma' must be {p} by {p}, not {sigma.shape}.")
    if not (np.isfinite(sigma).all() and np.isfinite(means).all()):
        raise InputError("'mu' and 'Sigma' must not hold missing or infinite values.")
    if empirical and count <= p:
        raise InputError(f"With empirical=True, 'n' must exceed the number of variables, {p}.")
    root = _covariance_root(sigma, number(tol, "tol"))
    z = rnorm(count * p).reshape(p, count).T
    if empirical:
        z = np.linalg.svd(z - z.mean(axis=0), full_matrices=False)[0] * np.sqrt(count - 1)
    drawn = z @ root.T
    drawn += means
    if labels is None:
        return drawn[0] if count == 1 else drawn
    return series(drawn[0], labels) if count == 1 else frame_over(drawn, pd.RangeIndex(count), labels)
