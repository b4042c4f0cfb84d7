"""Mathematical functions, element by element."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from rlike.arrays import Floats
from rlike.errors import warn
from rlike.expressions.calls import Call, Functions, called
from rlike.expressions.operands import Operand, conformed, shaped
from rlike.expressions.values import Numeric, Value
from rlike.rtext import round_to, signif

functions = Functions()

_NUMPY_NAMES = {
    **{name: name for name in ("sqrt", "exp", "expm1", "log2", "log10", "log1p")},
    **{name: name for name in ("abs", "sign", "floor", "trunc")},
    **{name: name for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "ceiling": "ceil",
}


def elementwise(call: Call, function: Callable[..., Floats], *operands: Operand) -> Value:
    """Applies `function`, and warns as R does if it turns numbers into NaN."""
    arrays = conformed(operands)
    values = function(*arrays)
    undefined = np.isnan(values)
    if undefined.any() and (undefined & ~reduce(np.logical_or, map(np.isnan, arrays))).any():
        warn(f"NaNs produced in {call.text}.")
    return shaped(values, operands)


def _given(call: Call, formal: str, default: float) -> Operand:
    return call[formal] if call.syntax(formal) else Operand(Numeric(np.array([default])), call.node)


@functions.define(" ".join(_NUMPY_NAMES), "x")
def _plain(call: Call) -> Value:
    return elementwise(call, getattr(np, _NUMPY_NAMES[called(call)]), call["x"])


@functions.define("sinpi cospi", "x")
def _of_half_turns(call: Call) -> Value:
    from scipy.special import cosdg, sindg

    function = sindg if called(call) == "sinpi" else cosdg
    return elementwise(call, lambda x: function(180 * np.fmod(x, 2)), call["x"])


@functions.define("atan2", "y x")
def _atan2(call: Call) -> Value:
    return elementwise(call, np.arctan2, call["y"], call["x"])


@functions.define("log logb", "x base")
def _log(call: Call) -> Value:
    if call.syntax("base") is None:
        return elementwise(call, np.log, call["x"])
    return elementwise(call, _log_to_base, call["x"], call["base"])


def _log_to_base(x: Floats, base: Floats) -> Floats:
    if base.size == 1 and base.item() in (2, 10):
        return np.log2(x) if base.item() == 2 else np.log10(x)
    return np.log(x) / np.log(base)


@functions.define("round", "x digits")
def _round(call: Call) -> Value:
    return elementwise(call, round_to, call["x"], _given(call, "digits", 0))


@functions.define("signif", "x digits")
def _signif(call: Call) -> Value:
    return elementwise(call, signif, call["x"], _given(call, "digits", 6))


@functions.define("gamma lgamma digamma trigamma factorial lfactorial", "x")
def _gamma(call: Call) -> Value:
    from scipy import special

    def gamma(x: Floats) -> Floats:
        return np.where(x == 0, np.nan, special.gamma(x))

    by_name: dict[str, Callable[[Floats], Floats]] = {
        "gamma": gamma,
        "lgamma": special.gammaln,
        "digamma": lambda x: np.where(x == 0, np.nan, special.digamma(x)),
        "trigamma": lambda x: special.polygamma(1, x),
        "factorial": lambda x: gamma(x + 1),
        "lfactorial": lambda x: special.gammaln(x + 1),
    }
    return elementwise(call, by_name[called(call)], call["x"])


@functions.define("choose", "n k")
def _choose(call: Call) -> Value:
    from scipy.special import binom

    def choose(n: Floats, k: Floats) -> Floats:
        k = np.rint(k)
        ways = np.where(n < 0, (-1.0) ** k * binom(k - n - 1, k), binom(n, k))
        return np.where(k < 0, 0, np.where(n == np.rint(n), np.rint(ways), ways))

    return elementwise(call, choose, call["n"], call["k"])


def _distribution(call: Call) -> Value:
    """The p and q functions of the normal and logistic laws, both symmetric about their location."""
    from scipy import special

    name, (first, centre, spread) = called(call), _DISTRIBUTIONS[called(call)]
    side, logged = (1 if call.flag("lower.tail", True) else -1), call.flag("log.p")
    standard: Callable[[Floats], Floats] = {
        "pnorm": special.log_ndtr if logged else special.ndtr,
        "plogis": special.log_expit if logged else special.expit,
        "qnorm": special.ndtri_exp if logged else special.ndtri,
        "qlogis": (lambda p: p - np.log(-np.expm1(p))) if logged else special.logit,
    }[name]

    def function(x: Floats, location: Floats, scale: Floats) -> Floats:
        scale = np.where(scale < 0, np.nan, scale)
        return (
            standard(side * (x - location) / scale) if first == "q" else location + side * scale * standard(x)
        )

    return elementwise(call, function, call[first], _given(call, centre, 0), _given(call, spread, 1))


_DISTRIBUTIONS = {
    "pnorm": ("q", "mean", "sd"),
    "qnorm": ("p", "mean", "sd"),
    "plogis": ("q", "location", "scale"),
    "qlogis": ("p", "location", "scale"),
}
for _name, _formals in _DISTRIBUTIONS.items():
    functions.define(_name, " ".join((*_formals, "lower.tail", "log.p")))(_distribution)


@functions.define("dnorm", "x mean sd log")
def _dnorm(call: Call) -> Value:
    def density(x: Floats, mean: Floats, sd: Floats) -> Floats:
        logged: Floats = -0.5 * ((x - mean) / sd) ** 2 - np.log(sd * np.sqrt(2 * np.pi))
        return logged if call.flag("log") else np.exp(logged)

    return elementwise(call, density, call["x"], _given(call, "mean", 0), _given(call, "sd", 1))


@functions.define("pmin pmax", "... na.rm")
def _parallel_extreme(call: Call) -> Value:
    operands = call.dots() or [call["..."]]
    pair = (np.fmin, np.fmax) if call.flag("na.rm") else (np.minimum, np.maximum)
    values = reduce(pair[called(call) == "pmax"], conformed(operands))
    first = operands[0].value
    if isinstance(first, Numeric) and values.ndim == 1:
        return Numeric(values, first.unit, first.zone)
    return shaped(values, operands)


@functions.define("rowSums rowMeans", "x na.rm")
def _row_totals(call: Call) -> Value:
    return Numeric(totals(call, axis=1))


def totals(call: Call, axis: int) -> Floats:
    """The sums or, if the call's name says so, the means along an axis."""
    values = call["x"].columns()
    counted = ~np.isnan(values) if call.flag("na.rm") else np.broadcast_to(True, values.shape)
    sums: Floats = values.sum(axis=axis, where=counted)
    return sums if called(call).endswith("Sums") else sums / np.count_nonzero(counted, axis=axis)
