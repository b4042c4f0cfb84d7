"""The self-starting models. Each is an expression, with a grid of starts for its nonlinear parameters."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rlike.arrays import Floats
from rlike.errors import FormulaError
from rlike.expressions.calls import match_arguments
from rlike.formulas.deparse import deparse
from rlike.formulas.grammar import parse
from rlike.formulas.nodes import Apply, Name, Node, Sum
from rlike.models.nonlinear.solver import Problem

Grid = Mapping[str, Iterable[float]]


class SelfStart(NamedTuple):
    """The first of the `formals` is the input. `grid` takes its values."""

    formals: str
    expression: str
    grid: Callable[[Floats], Grid]


def _scales(x: Floats) -> Floats:
    return np.asarray((np.ptp(x) or 1.0) * np.geomspace(0.02, 5, 6))


def _sigmoid(x: Floats) -> Grid:
    return {"xmid": np.linspace(x.min(), x.max(), 5), "scal": _scales(x)[:4]}


def _rates(x: Floats) -> Grid:
    return {"lrc": -np.log(_scales(x))}


def _logistic(x: Floats) -> Grid:
    return {**_sigmoid(x), "scal": np.outer((1, -1), _scales(x)[:4]).ravel()}


def _gompertz(x: Floats) -> Grid:
    return {"b2": (0.3, 1, 3, 10, 30), "b3": np.exp(-1 / _scales(x))}


def _two_rates(x: Floats) -> Grid:
    return {"lrc1": -np.log(_scales(x)[:3]), "lrc2": -np.log(_scales(x)[2:] * 1.5)}


MODELS = {
    "SSlogis": SelfStart("input Asym xmid scal", "Asym / (1 + exp((xmid - input) / scal))", _logistic),
    "SSfpl": SelfStart("input A B xmid scal", "A + (B - A) / (1 + exp((xmid - input) / scal))", _sigmoid),
    "SSmicmen": SelfStart("input Vm K", "Vm * input / (K + input)", lambda x: {"K": _scales(x)}),
    "SSasymp": SelfStart("input Asym R0 lrc", "Asym + (R0 - Asym) * exp(-exp(lrc) * input)", _rates),
    "SSasympOrig": SelfStart("input Asym lrc", "Asym * (1 - exp(-exp(lrc) * input))", _rates),
    "SSasympOff": SelfStart(
        "input Asym lrc c0",
        "Asym * (1 - exp(-exp(lrc) * (input - c0)))",
        lambda x: {**_rates(x), "c0": x.min() - np.ptp(x) * np.array([0, 0.1, 1])},
    ),
    "SSgompertz": SelfStart("x Asym b2 b3", "Asym * exp(-b2 * b3^x)", _gompertz),
    "SSbiexp": SelfStart(
        "input A1 lrc1 A2 lrc2", "A1 * exp(-exp(lrc1) * input) + A2 * exp(-exp(lrc2) * input)", _two_rates
    ),
}


def rewritten(node: Node, change: Callable[[Node], Node | None]) -> Node:
    """The expression with each outermost part that `change` answers for replaced."""
    if (changed := change(node)) is not None:
        return changed
    if isinstance(node, Sum):
        rest = tuple((sign, rewritten(part, change)) for sign, part in node.rest)
        return Sum(rewritten(node.first, change), rest)
    if isinstance(node, Apply):
        return replace(node, arguments=tuple(rewritten(part, change) for part in node.arguments))
    return node


def matched(node: Node) -> tuple[SelfStart, dict[str, Node]] | None:
    """The model that a node calls, if any, with its arguments in the order of its formals."""
    if not isinstance(node, Apply) or not (model := MODELS.get(node.function.removeprefix("stats::"))):
        return None
    formals = tuple(model.formals.split())
    places, _ = match_arguments(node.function, formals, node.keywords or ("",) * len(node.arguments))
    if len(places) < len(formals):
        raise FormulaError(f"{deparse(node)} needs the arguments {', '.join(formals)}.")
    return model, {formal: node.arguments[places[formal]] for formal in formals}


def expanded(node: Node) -> Node:
    """The expression with each self-starting model written out."""

    def written_out(part: Node) -> Node | None:
        if not (found := matched(part)):
            return None
        model, arguments = found
        given: dict[Node, Node] = {Name(formal): expanded(value) for formal, value in arguments.items()}
        return rewritten(parse(model.expression), given.get)

    return rewritten(node, written_out)


def own_start(problem: Problem, model: SelfStart, x: Floats) -> Floats:
    """The best point of the grid, with the linear parameters solved for. A sample of many rows decides."""
    grid, formals = model.grid(x), model.formals.split()[1:]
    sample = replace(problem, rows=slice(None, None, len(x) // 1024 | 1))
    starts = np.array(list(itertools.product(*(grid.get(name, (1.0,)) for name in formals))), float)
    starts = np.clip(starts, problem.lower, problem.upper)
    return np.asarray(min((sample.profiled(start) for start in starts), key=lambda found: found[0])[1])
