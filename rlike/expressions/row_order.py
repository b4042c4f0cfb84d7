"""Functions whose value for a row depends on the other rows or on their order.

They serve a fit. For other rows they have no right value, so there they are an error.
"""

import numpy as np
import pandas as pd

from rlike.arguments import match_option
from rlike.arrays import Floats
from rlike.expressions import coerce
from rlike.expressions.calls import Call, Functions, called
from rlike.expressions.operands import Operand, common_length
from rlike.expressions.values import Factor, Numeric, Value, array_of, incomplete_rows, length, logical, take
from rlike.expressions.vectors import combined

functions = Functions()

_CUMULATIVE = {"cumsum": np.add, "cumprod": np.multiply, "cummax": np.maximum, "cummin": np.minimum}


def _fitted(call: Call) -> Operand:
    x = call["x"]
    call.require_fitted_rows([x])
    return x


def _sort_keys(x: Operand) -> Floats:
    return coerce.code_numbers(x.value.codes) if isinstance(x.value, Factor) else x.vector()


def ranks(values: Floats, ties: str = "average") -> Floats:
    """Ranks from 1, with NaN last."""
    order = np.argsort(values, kind="stable" if ties in ("first", "last") or np.isnan(values).any() else None)
    ordered = values[order]
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    sizes = np.diff(starts, append=len(values))
    low, high = np.repeat(starts + 1, sizes), np.repeat(starts + sizes, sizes)
    place = np.arange(len(values)) + 1
    result = np.empty(len(values))
    if ties == "average":
        result[order] = (low + high) / 2
    else:
        result[order] = {"first": place, "last": low + high - place, "min": low, "max": high}[ties]
    return result


@functions.define("rank", "x na.last ties.method")
def _rank(call: Call) -> Value:
    ties = match_option(
        call.string("ties.method", "average"), "ties.method", ("average", "first", "last", "max", "min")
    )
    if call.syntax("na.last"):
        match_option(call.string("na.last", "keep"), "na.last", ("keep",))
    keys = _sort_keys(_fitted(call))
    # R ranks a missing value last, which makes it the largest observation of a regression.
    return Numeric(np.where(np.isnan(keys), np.nan, ranks(keys, ties)))


@functions.define(" ".join(_CUMULATIVE), "x")
def _cumulative(call: Call) -> Value:
    return Numeric(_CUMULATIVE[called(call)].accumulate(_fitted(call).vector()))


@functions.define("diff", "x lag differences")
def _diff(call: Call) -> Value:
    x, lag = _fitted(call), call.whole("lag", 1)
    values = x.floats()
    for _ in range(min(call.whole("differences", 1), len(values))):
        values = values[lag:] - values[:-lag]
    return x.like(values)


@functions.define("rev", "x")
def _rev(call: Call) -> Value:
    return take(coerce.as_vector(_fitted(call).value), slice(None, None, -1))


@functions.define("sort", "x decreasing")
def _sort(call: Call) -> Value:
    x = _fitted(call)
    keys = _sort_keys(x)
    order = np.argsort(-keys if call.flag("decreasing") else keys, kind="stable")
    return take(coerce.as_vector(x.value), order[: np.count_nonzero(~np.isnan(keys))])


@functions.define("order", "... decreasing")
def _order(call: Call) -> Value:
    operands = call.dots() or [call["..."]]
    call.require_fitted_rows(operands)
    common_length([Operand(coerce.as_vector(key.value), key.node) for key in operands])
    sign = -1 if call.flag("decreasing") else 1
    return Numeric(
        np.lexsort(np.broadcast_arrays(*(sign * _sort_keys(key) for key in reversed(operands)))) + 1
    )


@functions.define("seq_along", "x")
def _seq_along(call: Call) -> Value:
    return Numeric(np.arange(array_of(_fitted(call).value).size) + 1)


@functions.define("which", "x")
def _which(call: Call) -> Value:
    return Numeric(np.flatnonzero(_fitted(call).truth().ravel(order="F") > 0) + 1)


@functions.define("duplicated", "x")
def _duplicated(call: Call) -> Value:
    return logical(pd.DataFrame(array_of(_fitted(call).value)).duplicated().to_numpy())


@functions.define("na.omit", "x")
def _without_missing(call: Call) -> Value:
    x = _fitted(call).value
    return take(x, ~incomplete_rows(x))


@functions.define("head tail", "x n")
def _end(call: Call) -> Value:
    x = _fitted(call).value
    rows = length(x)
    n = int(np.clip(call.number("n", 6), -rows, rows))
    count = n if n >= 0 else rows + n
    return take(x, slice(count) if called(call) == "head" else slice(rows - count, None))


@functions.define("setdiff", "x y")
def _setdiff(call: Call) -> Value:
    x, y = call["x"], call["y"]
    call.require_fitted_rows((x, y))
    both = combined((x, y))
    keys, count = array_of(both), array_of(x.value).size
    firsts = ~pd.Index(keys[:count]).duplicated() & ~pd.Index(keys[:count]).isin(keys[count:])
    return take(both, np.flatnonzero(firsts))
