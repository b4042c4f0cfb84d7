"""Python expressions and values, spelled as R would for a `Call:` line."""

import ast
import keyword
import math
import numbers
from collections.abc import Callable, Iterable
from contextlib import suppress
from types import FunctionType, ModuleType

import numpy as np

from rlike.errors import InputError
from rlike.formulas.nodes import Apply, Keyword, Name, Node, Number, String, Sum
from rlike.formulas.terms import Formula, as_formula
from rlike.formulas.trees import applied

MOST_ITEMS = 12
"""A longer list may be data, which a call never shows."""
_DEEPEST = 30

_OPERATORS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "^",
    ast.Mod: "%%",
    ast.FloorDiv: "%/%",
    ast.MatMult: "%*%",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.Lt: "<",
    ast.Gt: ">",
    ast.LtE: "<=",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.USub: "-",
    ast.UAdd: "+",
    ast.Invert: "!",
    ast.Not: "!",
}
_CONSTANTS = {"inf": Keyword("Inf"), "nan": Keyword("NA")}
_WITH_UNDERSCORES = frozenset(("lm_robust", "iv_robust", "se_type", "fixed_effects", "try_cholesky"))


def r_name(name: str) -> str:
    """R's name for one of rlike's functions, arguments or parts: `na.action` for `na_action`."""
    if name in _WITH_UNDERSCORES:
        return name
    return name[:-1] if keyword.iskeyword(name[:-1]) and name.endswith("_") else name.replace("_", ".")


def verbatim(text: str) -> Node:
    """Text that has no R spelling. The deparser writes a keyword as it stands."""
    return Keyword(text)


def value_node(value: object) -> Node | None:
    """The R literal for a constant, a formula, or a short list or dict of them. Otherwise None."""
    if isinstance(value, dict) and len(value) <= MOST_ITEMS:
        return _collection("list", map(str, value), map(_constant, value.values()))
    if isinstance(value, list | tuple) and len(value) <= MOST_ITEMS:
        return _collection("c", [""] * len(value), map(_constant, value))
    return _constant(value)


def _collection(function: str, names: Iterable[str], nodes: Iterable[Node | None]) -> Node | None:
    items = list(zip(names, nodes, strict=True))
    known = [(name, node) for name, node in items if node is not None]
    return applied(function, known) if len(known) == len(items) else None


def _constant(value: object) -> Node | None:
    if isinstance(value, str):
        return String(str(value))
    if value is None:
        return Keyword("NULL")
    if isinstance(value, bool | np.bool_):
        return Keyword("TRUE" if value else "FALSE")
    if isinstance(value, numbers.Real):
        return _number(value)
    return value.node() if isinstance(value, Formula) else None


def _number(value: numbers.Real) -> Node:
    try:
        size = abs(float(value))
    except OverflowError:
        size = math.inf
    node = _CONSTANTS.get(str(size)) or Number(size)
    return Apply("-", (node,)) if value < 0 else node


def function_name(value: object) -> str | None:
    """R's name for `value`, if it is one of rlike's functions."""
    return r_name(value.__name__) if isinstance(value, FunctionType) and _is_ours(value) else None


def _is_ours(definition: FunctionType | type) -> bool:
    return str(definition.__module__).startswith("rlike.")


class Speller:
    """Spells the expressions of one scope. What R would read differently, such as `x[0]`, stays Python."""

    def __init__(self, look_up: Callable[[str], object], text_of: Callable[[ast.expr], str]) -> None:
        self.look_up = look_up
        self.text_of = text_of

    def node(self, expression: ast.expr, depth: int = 0) -> Node:
        spelled = self._spelled(expression, depth + 1) if depth < _DEEPEST else None
        return spelled or verbatim(self.text_of(expression))

    def is_module(self, expression: ast.expr) -> bool:
        return isinstance(expression, ast.Name) and isinstance(self.look_up(expression.id), ModuleType)

    def _spelled(self, expression: ast.expr, depth: int) -> Node | None:
        match expression:
            case ast.Constant(value):
                return value_node(value)
            case ast.Name(name):
                return Name(self._our_function(expression) or name)
            case ast.Attribute(owner, name) if self.is_module(owner):
                return _CONSTANTS.get(name) or Name(self._our_function(expression) or name)
            case ast.Attribute(ast.Name(owner), name) if _is_ours(type(self.look_up(owner))):
                return Apply("$", (Name(owner), Name(r_name(name))))
            case ast.Attribute(owner, name) | ast.Subscript(owner, ast.Constant(str(name))) if name:
                return Apply("$", (self.node(owner, depth), Name(name)))
            case ast.UnaryOp(operator, operand):
                return Apply(_OPERATORS[type(operator)], (self.node(operand, depth),))
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if (
                type(sign) in _OPERATORS
            ):
                return _binary(_OPERATORS[type(sign)], self.node(left, depth), self.node(right, depth))
            case ast.List(items) | ast.Tuple(items):
                return Apply("c", tuple(self.node(item, depth) for item in items))
            case ast.Dict():
                return self._list(expression, depth)
            case ast.Call():
                return self._call(expression, depth)
        return None

    def _list(self, mapping: ast.Dict, depth: int) -> Node | None:
        names = [str(key.value) for key in mapping.keys if isinstance(key, ast.Constant)]
        values = [self.node(value, depth) for value in mapping.values]
        return applied("list", list(zip(names, values, strict=True))) if len(names) == len(values) else None

    def _call(self, call: ast.Call, depth: int) -> Node | None:
        function = self.node(call.func, depth)
        if not isinstance(function, Name) or any(item.arg is None for item in call.keywords):
            return None
        rename = r_name if self._our_function(call.func) else str
        arguments = [("", self.node(item, depth)) for item in call.args]
        if self._our_function(call.func) and arguments:
            arguments[0] = "", _unquoted(arguments[0][1])
        arguments += [(rename(item.arg or ""), self.node(item.value, depth)) for item in call.keywords]
        return applied("list" if function.text == "dict" else function.text, arguments)

    def _our_function(self, expression: ast.expr) -> str | None:
        match expression:
            case ast.Name(name):
                return function_name(self.look_up(name))
            case ast.Attribute(ast.Name(owner), name) if self.is_module(expression.value):
                return function_name(vars(self.look_up(owner)).get(name))
        return None


def _unquoted(node: Node) -> Node:
    """The formula that a string holds, as in `aov(lm("y ~ x"))`."""
    with suppress(InputError):
        return as_formula(node.value).node() if isinstance(node, String) else node
    return node


def _binary(symbol: str, left: Node, right: Node) -> Node:
    return Sum(left, ((symbol, right),)) if symbol in ("+", "-") else Apply(symbol, (left, right))
