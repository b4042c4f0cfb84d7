"""Standard errors of functions of the estimates, by the delta method."""

import math
import numbers
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rlike.arguments import as_numbers, confidence_level, one_number, public
from rlike.arrays import Floats, frame_over
from rlike.design.scope import Environment, caller_environment
from rlike.errors import ArgumentError, FormulaError, InputError, listing, suggestion
from rlike.fits.estimates import Estimates
from rlike.formulas.deparse import deparse
from rlike.formulas.grammar import parse
from rlike.formulas.nodes import Apply, Name, Node, Number, Sum
from rlike.inference.hypotheses import Covariance, estimates_under
from rlike.inference.wald import coefficient_tests, percent_labels, t_intervals
from rlike.reports.base import Report, Section
from rlike.reports.printed_frame import PrintedFrame
from rlike.rtext import coefficient_table


def _normal_density(x: Any) -> Any:
    return np.exp(-x * x / 2) / math.sqrt(2 * math.pi)


# Each function, and its derivative in terms of the argument and the value.
_FUNCTIONS: dict[str, tuple[Callable[[Any], Any], Callable[[Any, Any], Any]]] = {
    "(": (np.positive, lambda x, y: 1),
    "+": (np.positive, lambda x, y: 1),
    "-": (np.negative, lambda x, y: -1),
    "abs": (np.abs, lambda x, y: x / y),
    "sqrt": (np.sqrt, lambda x, y: 0.5 / y),
    "exp": (np.exp, lambda x, y: y),
    "expm1": (np.expm1, lambda x, y: np.exp(x)),
    "log": (np.log, lambda x, y: 1 / x),
    "log1p": (np.log1p, lambda x, y: 1 / (1 + x)),
    "log2": (np.log2, lambda x, y: 1 / (x * math.log(2))),
    "log10": (np.log10, lambda x, y: 1 / (x * math.log(10))),
    "sin": (np.sin, lambda x, y: np.cos(x)),
    "cos": (np.cos, lambda x, y: -np.sin(x)),
    "tan": (np.tan, lambda x, y: 1 + y * y),
    "asin": (np.arcsin, lambda x, y: (1 - x * x) ** -0.5),
    "acos": (np.arccos, lambda x, y: -((1 - x * x) ** -0.5)),
    "atan": (np.arctan, lambda x, y: 1 / (1 + x * x)),
    "sinh": (np.sinh, lambda x, y: np.cosh(x)),
    "cosh": (np.cosh, lambda x, y: np.sinh(x)),
    "tanh": (np.tanh, lambda x, y: 1 - y * y),
    "pnorm": (special.ndtr, lambda x, y: _normal_density(x)),
    "dnorm": (_normal_density, lambda x, y: -x * y),
    "qnorm": (special.ndtri, lambda x, y: 1 / _normal_density(y)),
    "plogis": (special.expit, lambda x, y: y * special.expit(-x)),
    "qlogis": (special.logit, lambda x, y: 1 / (x * (1 - x))),
    "gamma": (special.gamma, lambda x, y: y * special.digamma(x)),
    "lgamma": (special.gammaln, lambda x, y: special.digamma(x)),
    "digamma": (special.digamma, lambda x, y: special.polygamma(1, x)),
}


@dataclass(frozen=True)
class _Differentiation:
    """Evaluates an expression with its exact gradient in the parameters, in forward mode."""

    estimates: Estimates
    constants: Mapping[str, object]

    def of(self, node: Node) -> tuple[Any, Floats]:
        match node:
            case Number(value):
                return np.float64(value), np.zeros(len(self.estimates.names))
            case Name(name):
                return self._named(name)
            case Sum(first, rest):
                x, slope = self.of(first)
                for sign, part in rest:
                    y, other = self.of(Apply(sign, (part,)))
                    x, slope = x + y, slope + other
                return x, slope
            case Apply(function, (inner,)) if function in _FUNCTIONS:
                (x, slope), (forward, derivative) = self.of(inner), _FUNCTIONS[function]
                return (y := forward(x)), slope * derivative(x, y) if slope.any() else slope
            case Apply("*" | "/" | "^" as operator, (left, right)):
                return _combined(operator, *self.of(left), *self.of(right))
            case Apply("log", (inner, base)):
                return self.of(Apply("/", (Apply("log", (inner,)), Apply("log", (base,)))))
        if deparse(node) in self.estimates.names:
            return self._named(deparse(node))
        known = ", ".join(name for name in _FUNCTIONS if name[0].isalpha())
        raise FormulaError(
            f"deltaMethod() cannot differentiate '{deparse(node)}'. It knows arithmetic, and {known}. Put a "
            "coefficient's name in backticks, or rename them all with 'parameterNames'."
        )

    def _named(self, name: str) -> tuple[Any, Floats]:
        names = self.estimates.names
        name = next((one for one in (name, f"({name})", f"`{name}`") if one in names), name)
        if name in names:
            if names.count(name) > 1:
                raise InputError(f"Two coefficients are called '{name}'. Rename them with 'parameterNames'.")
            if np.isnan(value := self.estimates.values[names.index(name)]):
                raise InputError(f"The coefficient '{name}' is aliased, so it has no estimate.")
            return value, np.eye(1, len(names), names.index(name))[0]
        if not isinstance(constant := self.constants.get(name), numbers.Real):
            raise InputError(
                f"'{name}' is neither a number nor one of the coefficients {listing(names)}."
                + suggestion(name, names)
            )
        return self.of(Number(float(constant)))


def _combined(operator: str, x: Any, dx: Floats, y: Any, dy: Floats) -> tuple[Any, Floats]:
    if operator == "*":
        return x * y, dx * y + x * dy
    if operator == "/":
        return x / y, (dx - x / y * dy) / y
    return x**y, (y * x ** (y - 1) * dx if dx.any() else dx) + (x**y * np.log(x) * dy if dy.any() else dy)


class DeltaTable(PrintedFrame):
    """An estimate with its standard error, its interval and any test."""

    def _numbers(
        self, values: Floats, columns: list[str], digits: int, signif_stars: bool
    ) -> Iterable[Section]:
        return coefficient_table(values, self.index, columns, digits, signif_stars)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from self._body(digits, signif_stars)


@dataclass(frozen=True)
class _Given(Report):
    """Named numbers in the place of a fit."""

    values: "pd.Series[float]"

    def _estimates(self) -> Estimates:
        names, count = tuple(map(str, self.values.index)), len(self.values)
        values = as_numbers(self.values, "object")
        return Estimates(names, values, np.eye(count), np.full(count, -1))


@public
def deltaMethod(
    object: object,
    g_: str | None = None,
    vcov_: Covariance = None,
    parameterNames: Sequence[str] | None = None,
    *,
    func: str | None = None,
    constants: Mapping[str, float] | None = None,
    level: float = 0.95,
    rhs: float | None = None,
    g: str | None = None,
    vcov: Covariance = None,
    env: Environment | None = None,
) -> DeltaTable:
    """A function of the coefficients, with its standard error and a normal interval.

    Parameters
    ----------
    object
        Any fit with estimates, or a Series or dict of estimates.
    g_, g
        The function, as R code in the coefficients' names. The intercept is `(Intercept)` or `Intercept`.
    vcov_, vcov
        Another covariance, as in `coeftest`. Bare estimates need one.
    parameterNames
        Other names for all the coefficients, in order.
    func
        The label of the row.
    constants, env
        The values of other names in the function. By default they are the caller's variables.
    level
        The level of the interval.
    rhs
        A value to test the function against.

    Returns
    -------
    A table of one row.

    Examples
    --------
    >>> from rlike import data, lm
    >>> deltaMethod(lm("mpg ~ wt + hp", data("mtcars")), "wt/hp").SE.round(2).tolist()
    [50.1]
    """
    text, covariance, level = (
        g if g_ is None else g_,
        vcov if vcov_ is None else vcov_,
        confidence_level(level),
    )
    if not isinstance(text, str):
        raise ArgumentError("""'g_' must be R code in the names of the coefficients, such as "wt/hp".""")
    if isinstance(object, pd.Series | dict):
        if covariance is None:
            raise ArgumentError("Estimates without a fit need their covariance in 'vcov_'.")
        object = _Given(pd.Series(object))
    estimates = estimates_under(object, covariance, "deltaMethod")
    if parameterNames is not None:
        if isinstance(parameterNames, str) or len(parameterNames) != len(estimates.names):
            raise InputError(f"'parameterNames' needs a name for each of {listing(estimates.names)}.")
        estimates = replace(estimates, names=tuple(parameterNames))
    scopes: list[Any] = [dict(constants or {}), caller_environment(env), {"pi": math.pi}]
    with np.errstate(all="ignore"):
        value, gradient = _Differentiation(estimates, ChainMap(*scopes)).of(node := parse(text))
    if not np.isfinite([value, *gradient]).all():
        raise InputError(f"'{text}' or its derivative is not finite at the estimates.")
    if not gradient.any():
        raise InputError(f"'{text}' does not change with any of the coefficients {listing(estimates.names)}.")
    centre, error = np.array([value]), estimates.errors(gradient[None, estimates.estimable])
    row, names = [value, *error, *t_intervals(centre, error, level, math.inf)[0]], ["Estimate", "SE"]
    names += percent_labels(level)
    if rhs is not None:
        row += [rhs, *coefficient_tests(centre - one_number(rhs, "rhs"), error, math.inf)[0, 2:]]
        names += ["Hypothesis", "z value", "Pr(>|z|)"]
    return DeltaTable(frame_over(np.array([row], dtype=float), [func or deparse(node)], names))
