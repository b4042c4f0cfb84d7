"""Calls a law on the user's arguments, which are checked, paired and broadcast, and keep their labels."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import as_numbers
from rlike.arrays import Floats, Unlabelled, unlabelled
from rlike.errors import ArgumentError, InputError, warn
from rlike.numerics.count_laws import is_fraction
from rlike.numerics.laws import FAR_LOG_TAIL, Law, noncentral
from rlike.numerics.threads import by_element
from rlike.pairing import Pairing
from rlike.row_results import row_vector

Family = tuple[Law, dict[str, ArrayLike]]
# In double precision, this many degrees of freedom are infinitely many.
_MOST_DF = 1e20
_FAR_TAIL = math.exp(FAR_LOG_TAIL)
_RANGES = {
    **dict.fromkeys(["df", "df1", "df2"], (math.ulp(0), math.inf, "positive")),
    **dict.fromkeys(["scale", "shape1", "shape2"], (math.ulp(0), math.inf, "positive")),
    **dict.fromkeys(["sd", "rate", "shape"], (0.0, math.inf, "positive")),
    **dict.fromkeys(["p", "prob"], (0.0, 1.0, "between 0 and 1")),
    "lambda_": (0.0, math.inf, "at least 0"),
    "size": (0.0, math.inf, "a whole number of at least 0"),
    "log p": (-math.inf, 0.0, "at most 0"),
}


def family(central: Law, scipy_name: str, ncp: ArrayLike | None, **df: ArrayLike) -> Family:
    if ncp is None or (np.ndim(ncp) == 0 and ncp == 0):
        return central, df
    return noncentral(scipy_name), {**df, "ncp": ncp}


def rate_or_scale(rate: ArrayLike | None, scale: ArrayLike | None) -> dict[str, ArrayLike]:
    """Whichever of the two was given, under its name."""
    if rate is not None and scale is not None:
        raise ArgumentError("Give 'rate' or 'scale', but not both.")
    return {"scale": 1 if scale is None else scale} if rate is None else {"rate": rate}


def counts(x: ArrayLike) -> ArrayLike:
    """`x`, after a warning if some of it is no count."""
    with np.errstate(all="ignore"):
        if is_fraction(as_numbers(x, "x")).any():
            warn("'x' has values that are not whole numbers. Their probability is 0.")
    return x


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
    with np.errstate(all="ignore"):
        first, *others = (_in_range(name, values) for name, values in arrays.items())
        if "max" in arrays and (is_reversed := others[1] < others[0]).any():
            warn("NaNs produced: 'max' must be at least 'min'.")
            others[1] = np.where(is_reversed, np.nan, others[1])
        # A parameter that is one number stays one, so that what depends on it alone is worked out once.
        others = [values.ravel() if values.size == 1 else _flat(values, shape) for values in others]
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
    """With NaN, and a warning, for the values that the argument cannot take. A rate becomes a scale."""
    if name not in _RANGES:
        return values
    low, high, wording = _RANGES[name]
    outside = (values < low) | (values > high)
    if name == "size":
        outside, values = outside | is_fraction(values), np.rint(values)
    if np.count_nonzero(outside):
        warn(f"NaNs produced: '{name.removeprefix('log ')}' must be {wording}.")
        values = np.where(outside, np.nan, values)
    if name == "rate":
        return np.asarray(1 / values)
    return np.minimum(values, _MOST_DF) if name.startswith("df") else values


def density(given: Family, x: ArrayLike, log: bool) -> Any:
    law, parameters = given
    function = law.log_density if log else lambda *values: np.exp(law.log_density(*values))
    return _evaluate(function, {"x": x, **parameters})


def probability(given: Family, q: ArrayLike, lower_tail: bool, log_p: bool) -> Any:
    law, parameters = given

    def tail(*values: Floats) -> Floats:
        return law.log_tail(*values, upper=not lower_tail) if log_p else law.tail(*values, not lower_tail)

    return _evaluate(tail, {"q": q, **parameters})


def quantile(given: Family, p: ArrayLike, lower_tail: bool, log_p: bool) -> Any:
    law, parameters = given

    def inverse(p: Floats, *rest: Floats) -> Floats:
        if log_p or ((p > 0) & (p < _FAR_TAIL)).any():
            x = law.log_inverse(p if log_p else np.log(p), *rest, upper=not lower_tail)
            return np.where(np.isnan(sum(map(np.abs, rest))), np.nan, x)
        return law.inverse(p, *rest, not lower_tail)

    return _evaluate(inverse, {"log p" if log_p else "p": p, **parameters})
