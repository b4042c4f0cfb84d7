"""The right side of an nls formula as a function of its parameters, with its derivatives."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any, TypeAlias

import numpy as np

from rlike.arrays import Floats
from rlike.design.formula_design import FormulaDesign
from rlike.errors import FormulaError, InputError
from rlike.expressions.callables import is_users_own
from rlike.expressions.coerce import as_floats
from rlike.expressions.evaluator import Memory, evaluate
from rlike.expressions.values import Factor, Numeric, Value
from rlike.formulas.deparse import deparse
from rlike.formulas.nodes import Apply, Name, Node, Sum
from rlike.formulas.trees import children, variable_names
from rlike.quiet import quietly

Dual: TypeAlias = tuple[Any, dict[int, Any]]
"""A value, and its derivatives by the place of each parameter that it depends on. Either may be a scalar."""
Step: TypeAlias = Callable[[Floats, slice], Dual]

ALL = slice(None)
_DIFFERENCE = np.finfo(float).eps ** (1 / 3)
# Each function, and its slope from the argument u and the result f.
_UNARY: dict[str, tuple[Callable[[Any], Any], Callable[[Any, Any], Any]]] = {
    "exp": (np.exp, lambda u, f: f),
    "expm1": (np.expm1, lambda u, f: f + 1),
    "log": (np.log, lambda u, f: 1 / u),
    "log1p": (np.log1p, lambda u, f: 1 / (1 + u)),
    "log10": (np.log10, lambda u, f: 1 / (u * math.log(10))),
    "sqrt": (np.sqrt, lambda u, f: 0.5 / f),
    "sin": (np.sin, lambda u, f: np.cos(u)),
    "cos": (np.cos, lambda u, f: -np.sin(u)),
    "tan": (np.tan, lambda u, f: 1 + f * f),
    "atan": (np.arctan, lambda u, f: 1 / (1 + u * u)),
    "tanh": (np.tanh, lambda u, f: 1 - f * f),
    "-": (np.negative, lambda u, f: -1.0),
}


@dataclass(frozen=True)
class Model:
    """An expression, and the places of each of its parameters in one vector."""

    node: Node
    places: Mapping[str, range]

    @property
    def names(self) -> tuple[str, ...]:
        """As in R, the entries of a vector `b` are b1, b2 and so on."""
        return tuple(
            name if len(places) == 1 else f"{name}{at + 1}"
            for name, places in self.places.items()
            for at in range(len(places))
        )

    def used_in(self, node: Node) -> list[int]:
        return [at for name in variable_names(node) for at in self.places.get(name, ())]

    @cached_property
    def linear(self) -> list[int]:
        """Parameters in which the expression is jointly linear, given the others."""
        found: set[str] = set()
        for name in self.places:
            if _degree(self.node, found | {name}) <= 1:
                found.add(name)
        return sorted(at for name in found for at in self.places[name])


def _degree(node: Node, names: set[str]) -> float:
    """The degree of an expression as a polynomial in `names`; infinite if it is none."""
    if isinstance(node, Name):
        return float(node.text in names)
    degrees = [_degree(part, names) for part in children(node)]
    match node:
        case Sum() | Apply("(" | "-" | "+" | "I"):
            return max(degrees)
        case Apply("*"):
            return sum(degrees)
        case Apply("/" | "[") if not any(degrees[1:]):
            return degrees[0]
    return math.inf if any(degrees) else 0


@dataclass(frozen=True)
class _Scope:
    values: Mapping[str, Value]
    design: FormulaDesign

    def value(self, name: str) -> Value | None:
        return self.values.get(name)

    def frame(self, name: str) -> None:
        return None

    def member(self, owner: str, column: str) -> Value:
        raise self.unknown(f"{owner}${column}")

    def function(self, name: str) -> Callable[..., object] | None:
        return self.design.function(name)

    def unknown(self, name: str) -> Exception:
        return FormulaError(f"'{name}' is neither a variable nor a parameter with a value in 'start'.")


@dataclass
class Curve:
    """A model on `count` rows. Parts without parameters are evaluated once.

    Arithmetic and the common functions are differentiated exactly, and any other call by central differences.
    With a `memory` from `learned`, summaries such as mean(x) keep the values that they had in the fit.
    """

    model: Model
    inputs: Mapping[str, Value]
    design: FormulaDesign
    count: int
    memory: Memory | None = None
    is_row_wise: bool = field(default=True, init=False)
    """Whether some rows cost only their share of the work."""

    def __post_init__(self) -> None:
        self._root = self._step(self.model.node)

    def learned(self, theta: Floats) -> Memory:
        memory: Memory = {}
        for node in self._evaluated_parts(self.model.node):
            evaluate(node, self._scope(theta), memory)
        return memory

    def at(self, theta: Floats, rows: slice = ALL) -> Dual:
        with np.errstate(all="ignore"):
            return self._root(theta, rows)

    def values(self, theta: Floats) -> Floats:
        return np.array(np.broadcast_to(self.at(theta)[0], self.count))

    def gradient(self, theta: Floats, rows: slice = ALL) -> tuple[Floats, Floats]:
        """The values, and a row of derivatives for each parameter."""
        value, slopes = self.at(theta, rows)
        value = np.broadcast_to(value, len(range(self.count)[rows]))
        result = np.zeros((len(theta), len(value)))
        for at, slope in slopes.items():
            result[at] = slope
            # The chain rule can give 0 * Inf where the curve is smooth, as x^b does at x = 0.
            if (is_lost := ~np.isfinite(result[at]) & np.isfinite(value)).any():
                found = _difference(lambda moved: self.at(moved, rows)[0], theta, at, value)
                result[at, is_lost] = found[is_lost]
        return value, result

    def numbers(self, node: Node, theta: Floats | None = None) -> Any:
        """An expression by R's evaluator: one number, or one for each row."""
        value = self._evaluated(node, theta)
        if isinstance(value, Factor):
            raise InputError(
                f"nls() needs numbers, but '{deparse(node)}' is text or a factor. For a parameter in each "
                f"group write b[{deparse(node)}], and give b a list of starts."
            )
        found = as_floats(value).ravel()
        if len(found) not in (1, self.count):
            raise InputError(f"'{deparse(node)}' gives {len(found):,} values for {self.count:,} rows.")
        return found[0] if len(found) == 1 else found

    def _scope(self, theta: Floats | None) -> _Scope:
        places = {} if theta is None else self.model.places
        values = {name: Numeric(np.asarray(theta)[list(at)]) for name, at in places.items()}
        return _Scope({**self.inputs, **values}, self.design)

    def _rule(self, node: Node) -> Callable[..., Dual] | None:
        """How to get a node's value and derivatives from those of its children."""
        match node:
            case Sum(_, rest):
                signs = [sign for sign, _ in rest]
                return lambda first, *others: reduce(_added, zip(signs, others, strict=True), first)
            case Apply(name, arguments, ()) if not is_users_own(self.design.function(name)):
                if len(arguments) == 2:
                    return {"*": _product, "/": _quotient, "^": _power}.get(name)
                if len(arguments) == 1 and name in ("(", "+", "I"):
                    return lambda inner: inner
                if len(arguments) == 1 and (known := _UNARY.get(name.removeprefix("np."))):
                    return lambda inner: _chained(*known, inner)
        return None

    def _evaluated_parts(self, node: Node) -> Iterator[Node]:
        if indexed := self._indexed(node):
            yield indexed[1]
        elif self.model.used_in(node) and self._rule(node):
            for part in children(node):
                yield from self._evaluated_parts(part)
        else:
            yield node

    def _indexed(self, node: Node) -> tuple[str, Node] | None:
        """The parameter and the index of `b[group]`."""
        match node:
            case Apply("[", (Name(name), index)) if name in self.model.places and not self.model.used_in(
                index
            ):
                return name, index
        return None

    def _picking(self, name: str, index: Node) -> Step:
        """As in R, a factor picks by the order of its levels."""
        places, value = self.model.places[name], self._evaluated(index)
        picks = (
            np.where(value.codes < 0, np.nan, value.codes + 1)
            if isinstance(value, Factor)
            else as_floats(value)
        )
        if not (np.isin(picks, range(1, len(places) + 1)) | np.isnan(picks)).all():
            raise InputError(
                f"'{deparse(index)}' must pick among the {len(places)} starts of '{name}', counting from 1."
            )
        picks = np.broadcast_to(picks, self.count)
        codes = np.nan_to_num(picks).astype(np.intp)

        def picked(theta: Floats, rows: slice) -> Dual:
            slopes = {at: 1.0 * (codes[rows] == code) for code, at in enumerate(places, 1)}
            return np.array([np.nan, *theta[places]])[codes[rows]], slopes

        return picked

    def _evaluated(self, node: Node, theta: Floats | None = None) -> Value:
        return evaluate(node, self._scope(theta), dict(self.memory or {}), self.memory is None)

    def _step(self, node: Node) -> Step:
        places = self.model.used_in(node)
        if not places:
            fixed = self.numbers(node)
            return lambda theta, rows: (_within(fixed, rows), {})
        if isinstance(node, Name) and len(places) == 1:
            return lambda theta, rows: (theta[places[0]], {places[0]: 1.0})
        if indexed := self._indexed(node):
            return self._picking(*indexed)
        if rule := self._rule(node):
            steps = [self._step(part) for part in children(node)]
            return lambda theta, rows: rule(*(step(theta, rows) for step in steps))
        self.is_row_wise = False

        def by_differences(theta: Floats, rows: slice) -> Dual:
            def value(moved: Floats) -> Any:
                return _within(self.numbers(node, moved), rows)

            centre = value(theta)
            return centre, {at: _difference(value, theta, at, centre) for at in places}

        return by_differences


def _within(values: Any, rows: slice) -> Any:
    return values[rows] if np.ndim(values) else values


def _difference(function: Callable[[Floats], Any], theta: Floats, at: int, centre: Any) -> Any:
    """A central difference, or a one-sided one at the edge of the function's domain."""
    step = np.zeros(len(theta))
    # A parameter that is all but zero says nothing about its own scale.
    for size in (abs(theta[at]), 1.0):
        step[at] = _DIFFERENCE * size
        with np.errstate(all="ignore"), quietly():
            up, down = (
                (function(theta + step) - centre) / step[at],
                (centre - function(theta - step)) / step[at],
            )
            found = np.where(np.isfinite(up), np.where(np.isfinite(down), (up + down) / 2, up), down)
        if size >= 1 or np.nanmax(np.abs(found) * step[at] - 1e-9 * np.abs(centre), initial=0) > 0:
            break
    return found


def _scaled(slopes: dict[int, Any], factor: Any) -> dict[int, Any]:
    return {
        at: factor if type(slope) is float and slope == 1 else slope * factor for at, slope in slopes.items()
    }


def _merged(one: dict[int, Any], other: dict[int, Any]) -> dict[int, Any]:
    return one | {at: one[at] + slope if at in one else slope for at, slope in other.items()}


def _added(total: Dual, signed: tuple[str, Dual]) -> Dual:
    sign, (value, slopes) = signed
    if sign == "+":
        return total[0] + value, _merged(total[1], slopes)
    return total[0] - value, _merged(total[1], _scaled(slopes, -1.0))


def _product(left: Dual, right: Dual) -> Dual:
    return left[0] * right[0], _merged(_scaled(left[1], right[0]), _scaled(right[1], left[0]))


def _quotient(top: Dual, bottom: Dual) -> Dual:
    inverse = 1 / bottom[0]
    value = top[0] * inverse
    return value, _merged(_scaled(top[1], inverse), _scaled(bottom[1], value * -inverse) if bottom[1] else {})


def _power(base: Dual, exponent: Dual) -> Dual:
    (u, by_base), (v, by_exponent) = base, exponent
    value = u**v
    by_base = by_base and _scaled(by_base, v * u ** (v - 1))
    return value, _merged(
        by_base, by_exponent and _scaled(by_exponent, value * np.log(np.where(u == 0, 1, u)))
    )


def _chained(function: Callable[[Any], Any], slope: Callable[[Any, Any], Any], inner: Dual) -> Dual:
    value = function(inner[0])
    return value, _scaled(inner[1], slope(inner[0], value))
