"""R's d, p and q functions for the normal, t, F and chi-squared distributions.

Arguments broadcast. Scalars give a float, a Series or DataFrame keeps its labels, and the rest give an array.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import as_numbers, public
from rlike.arrays import Floats, Unlabelled, unlabelled
from rlike.errors import ArgumentError, InputError, warn
from rlike.numerics.laws import CHI_SQUARED, FAR_LOG_TAIL, FISHER, NORMAL, STUDENT, Law, noncentral
from rlike.numerics.threads import by_element
from rlike.pairing import Pairing
from rlike.row_results import row_vector

_Family = tuple[Law, dict[str, ArrayLike]]
# In double precision, this many degrees of freedom are infinitely many.
_MOST_DF = 1e20
_FAR_TAIL = math.exp(FAR_LOG_TAIL)
_RANGES = {
    **dict.fromkeys(["df", "df1", "df2"], (math.ulp(0), math.inf, "positive")),
    "sd": (0.0, math.inf, "positive"),
    "p": (0.0, 1.0, "between 0 and 1"),
    "log p": (-math.inf, 0.0, "at most 0"),
}


def _family(central: Law, scipy_name: str, ncp: ArrayLike | None, **df: ArrayLike) -> _Family:
    if ncp is None or (np.ndim(ncp) == 0 and ncp == 0):
        return central, df
    return noncentral(scipy_name), {**df, "ncp": ncp}


def gamma_scale(rate: ArrayLike | None, scale: ArrayLike | None) -> ArrayLike:
    """The scale of a distribution that may be given by its rate instead."""
    if rate is None:
        return 1 if scale is None else scale
    if scale is not None:
        raise ArgumentError("Give 'rate' or 'scale', but not both.")
    rates = as_numbers(rate, "rate")
    with np.errstate(all="ignore"):
        return 1 / (rate if isinstance(rate, pd.Series | pd.DataFrame) else rates)


def _evaluate(function: Callable[..., Floats], given: dict[str, ArrayLike]) -> Any:
    if labelled := [(name, one) for name, one in given.items() if isinstance(one, pd.Series | pd.DataFrame)]:
        pairing = Pairing(labelled[0][1].index, f"'{labelled[0][0]}'")
        given = {name: pairing.take(values, name) for name, values in given.items()}
    arrays = {name: as_numbers(values, name.removeprefix("log ")) for name, values in given.items()}
    try:
        shape = np.broadcast(*arrays.values()).shape
    except ValueError:
        sizes = ", ".join(f"'{name}' has {values.size}" for name, values in arrays.items())
        raise InputError(f"The arguments must have one value or equally many, but {sizes}.") from None
    first, *others = (_in_range(name, values) for name, values in arrays.items())
    # A parameter that is one number stays one, so that what depends on it alone is worked out once.
    others = [values.ravel() if values.size == 1 else _flat(values, shape) for values in others]
    with np.errstate(all="ignore"):
        result = by_element(function, _flat(first, shape), *others).reshape(shape)
    for values in given.values():
        if isinstance(values, pd.Series) and values.shape == shape:
            return pd.Series(result, index=values.index, name=values.name, copy=False)
        if isinstance(values, pd.DataFrame) and values.shape == shape:
            return pd.DataFrame(result, index=values.index, columns=values.columns)
    if len(shape) == 1 and any(type(one).__module__.startswith("polars") for one in given.values()):
        return row_vector(result, unlabelled(len(result), Unlabelled.POLARS))
    return result if shape else float(result)


def _flat(values: Floats, shape: tuple[int, ...]) -> Floats:
    return (values if values.shape == shape else np.broadcast_to(values, shape)).ravel()


def _in_range(name: str, values: Floats) -> Floats:
    """With NaN, and a warning, for the values that the argument cannot take."""
    if name not in _RANGES:
        return values
    low, high, wording = _RANGES[name]
    if np.count_nonzero(outside := (values < low) | (values > high)):
        warn(f"NaNs produced: '{name.removeprefix('log ')}' must be {wording}.")
        values = np.where(outside, np.nan, values)
    return np.minimum(values, _MOST_DF) if name.startswith("df") else values


def _density(family: _Family, x: ArrayLike, log: bool) -> Any:
    law, parameters = family
    function = law.log_density if log else lambda *given: np.exp(law.log_density(*given))
    return _evaluate(function, {"x": x, **parameters})


def _probability(family: _Family, q: ArrayLike, lower_tail: bool, log_p: bool) -> Any:
    law, parameters = family

    def tail(*given: Floats) -> Floats:
        return law.log_tail(*given, upper=not lower_tail) if log_p else law.tail(*given, not lower_tail)

    return _evaluate(tail, {"q": q, **parameters})


def _quantile(family: _Family, p: ArrayLike, lower_tail: bool, log_p: bool) -> Any:
    law, parameters = family

    def inverse(p: Floats, *rest: Floats) -> Floats:
        if log_p or ((p > 0) & (p < _FAR_TAIL)).any():
            return law.log_inverse(p if log_p else np.log(p), *rest, upper=not lower_tail)
        return law.inverse(p, *rest, not lower_tail)

    return _evaluate(inverse, {"log p" if log_p else "p": p, **parameters})


@public
def dnorm(x: ArrayLike, mean: ArrayLike = 0, sd: ArrayLike = 1, log: bool = False) -> Any:
    """The density of the normal distribution.

    >>> round(dnorm(0), 4)
    0.3989
    """
    return _density((NORMAL, {"mean": mean, "sd": sd}), x, log)


@public
def pnorm(
    q: ArrayLike, mean: ArrayLike = 0, sd: ArrayLike = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The tail probability of the normal distribution.

    >>> round(pnorm(1.96), 4)
    0.975
    """
    return _probability((NORMAL, {"mean": mean, "sd": sd}), q, lower_tail, log_p)


@public
def qnorm(
    p: ArrayLike, mean: ArrayLike = 0, sd: ArrayLike = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The quantile of the normal distribution.

    >>> round(qnorm(0.975), 4)
    1.96
    """
    return _quantile((NORMAL, {"mean": mean, "sd": sd}), p, lower_tail, log_p)


@public
def dt(x: ArrayLike, df: ArrayLike, ncp: ArrayLike | None = None, log: bool = False) -> Any:
    """The density of Student's t distribution.

    >>> round(dt(0, 10), 4)
    0.3891
    """
    return _density(_family(STUDENT, "nct", ncp, df=df), x, log)


@public
def pt(
    q: ArrayLike, df: ArrayLike, ncp: ArrayLike | None = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The tail probability of Student's t distribution.

    >>> round(pt(1.96, 58), 4)
    0.9726
    """
    return _probability(_family(STUDENT, "nct", ncp, df=df), q, lower_tail, log_p)


@public
def qt(
    p: ArrayLike, df: ArrayLike, ncp: ArrayLike | None = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The quantile of Student's t distribution.

    >>> round(qt(0.975, 58), 4)
    2.0017
    """
    return _quantile(_family(STUDENT, "nct", ncp, df=df), p, lower_tail, log_p)


@public
def df(x: ArrayLike, df1: ArrayLike, df2: ArrayLike, ncp: ArrayLike | None = None, log: bool = False) -> Any:
    """The density of the F distribution.

    >>> round(df(1, 2, 2), 4)
    0.25
    """
    return _density(_family(FISHER, "ncf", ncp, df1=df1, df2=df2), x, log)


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

    >>> round(pf(1.67, 4, 58, lower_tail=False), 4)
    0.1693
    """
    return _probability(_family(FISHER, "ncf", ncp, df1=df1, df2=df2), q, lower_tail, log_p)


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

    >>> round(qf(0.95, 4, 58), 4)
    2.5307
    """
    return _quantile(_family(FISHER, "ncf", ncp, df1=df1, df2=df2), p, lower_tail, log_p)


@public
def dchisq(x: ArrayLike, df: ArrayLike, ncp: ArrayLike | None = None, log: bool = False) -> Any:
    """The density of the chi-squared distribution.

    >>> round(dchisq(2, 2), 4)
    0.1839
    """
    return _density(_family(CHI_SQUARED, "ncx2", ncp, df=df), x, log)


@public
def pchisq(
    q: ArrayLike, df: ArrayLike, ncp: ArrayLike | None = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The tail probability of the chi-squared distribution.

    >>> round(pchisq(1.96, 3), 4)
    0.4192
    """
    return _probability(_family(CHI_SQUARED, "ncx2", ncp, df=df), q, lower_tail, log_p)


@public
def qchisq(
    p: ArrayLike, df: ArrayLike, ncp: ArrayLike | None = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The quantile of the chi-squared distribution.

    >>> round(qchisq(0.95, 1), 4)
    3.8415
    """
    return _quantile(_family(CHI_SQUARED, "ncx2", ncp, df=df), p, lower_tail, log_p)
