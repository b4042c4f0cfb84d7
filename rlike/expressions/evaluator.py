"""Evaluates an R expression by walking its tree. Only the function tables and the scope are in reach."""

import string as ascii_characters
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rlike.errors import FormulaError, suggestion
from rlike.expressions import (
    callables,
    casts,
    comparisons,
    factors,
    indexing,
    indicators,
    intervals,
    labelled,
    maths,
    operators,
    polynomials,
    row_order,
    scaling,
    splines,
    summaries,
    survival_times,
    texts,
    vectors,
)
from rlike.expressions.calls import Call, Function, Memory, Populations, Scope
from rlike.expressions.coerce import text_vector
from rlike.expressions.dates import in_terms_of
from rlike.expressions.operands import Operand
from rlike.expressions.values import NULL, Factor, Logical, Numeric, Value, number, string
from rlike.formulas.nodes import Apply, Keyword, Name, Node, Number, String, Sum
from rlike.formulas.trees import children
from rlike.signposts import signpost

__all__ = ["FUNCTIONS", "Memory", "Scope", "evaluate", "learns_labels"]

_MODULES = (
    *(casts, comparisons, factors, indexing, indicators, intervals, labelled, maths, operators),
    *(polynomials, row_order, scaling, splines, summaries, survival_times, texts, vectors),
)
FUNCTIONS: dict[str, Function] = {
    name: function for module in _MODULES for name, function in module.functions.items()
}
_LABEL_LEARNERS = {":", "levels", "nlevels", "as_factor"} | {
    name for name in factors.functions if "contr." not in name
}
_PACKAGES = ("base", "stats", "splines", "utils", "haven", "forcats", "survival")

_MONTHS = [pd.Timestamp(2000, month + 1, 1).month_name() for month in range(12)]

_KEYWORDS: dict[str, Value] = {
    "TRUE": Logical(np.array([1], np.int8)),
    "FALSE": Logical(np.array([0], np.int8)),
    "NA": Logical(np.array([-1], np.int8)),
    "NULL": NULL,
    "NA_real_": number(np.nan),
    "NA_integer_": number(np.nan),
    "NA_character_": Factor(np.array([-1], np.int8), (), is_text=True),
    "NaN": number(np.nan),
    "Inf": number(np.inf),
}
_CONSTANTS: dict[str, Value] = {
    "pi": number(np.pi),
    "T": _KEYWORDS["TRUE"],
    "F": _KEYWORDS["FALSE"],
    "letters": text_vector(np.arange(26), list(ascii_characters.ascii_lowercase)),
    "LETTERS": text_vector(np.arange(26), list(ascii_characters.ascii_uppercase)),
    "month.name": text_vector(np.arange(12), _MONTHS),
    "month.abb": text_vector(np.arange(12), [month[:3] for month in _MONTHS]),
}


def evaluate(
    node: Node, scope: Scope, memory: Memory, learning: bool = True, populations: Populations | None = None
) -> Value:
    """The value of `node`.

    While `learning`, what a call takes from the rows (a mean, knots, levels) is stored in `memory` under
    its node. Otherwise it is read from there, so that a new row is treated as a fitted one was.

    With `populations`, the scope holds only a stand-in for the fitted rows, and what `memory` holds is kept.
    `populations(node, column)` gives all the numbers of an argument, or None for a name that is no column.
    """
    evaluation = _Evaluation(scope, memory, learning, populations)
    if isinstance(node, Name):
        return evaluation.variable(node)
    with np.errstate(all="ignore"):
        return evaluation.value(node)


def learns_labels(node: Apply) -> bool:
    """Whether a stand-in must hold every distinct combination of the call's arguments."""
    name = node.function.rpartition("::")[2]
    cuts_dates = name == "cut" and any(isinstance(argument, String) for argument in node.arguments)
    return cuts_dates or name in _LABEL_LEARNERS


@dataclass(slots=True)
class _Evaluation:
    scope: Scope
    memory: Memory
    learning: bool
    populations: Populations | None

    def is_partitioned(self, node: Node) -> bool:
        if self.populations is None:
            return False
        match node:
            case Name() | Apply("$"):
                return self.populations(node, 0) is not None
            case Apply("::"):
                return False
            case Apply() if self.function(node.function).is_summary:
                return False
        return any(map(self.is_partitioned, children(node)))

    def value(self, node: Node) -> Value:
        match node:
            case Name():
                return self.variable(node)
            case Apply("::", (Name("base"), Name(constant))) if constant in _CONSTANTS:
                return _CONSTANTS[constant]
            case Apply():
                return self.call(node)
            case Number():
                return Numeric(np.array([int(node.value)])) if node.integer else number(node.value)
            case Sum():
                return self.sum(node)
            case String():
                return string(node.value)
            case Keyword():
                return _KEYWORDS[node.text]

    def variable(self, node: Name) -> Value:
        if not node.text:
            raise FormulaError("An argument is empty. Look for a stray comma.")
        if not self.learning and self.memory.get(node) is True:
            return _CONSTANTS[node.text]
        value = self.scope.value(node.text)
        if value is None:
            return self.constant(node)
        return self.in_fitted_unit(node, value) if isinstance(value, Numeric) and value.unit else value

    def constant(self, node: Name) -> Value:
        if node.text not in _CONSTANTS:
            raise self.scope.unknown(node.text)
        if self.learning:
            # New rows may have a column called T or pi.
            self.memory[node] = True
        return _CONSTANTS[node.text]

    def in_fitted_unit(self, node: Name, dates: Numeric) -> Numeric:
        if self.learning:
            self.memory[node] = Numeric(np.empty(0), dates.unit, dates.zone)
        fitted = self.memory.get(node)
        return in_terms_of(dates, fitted) if isinstance(fitted, Numeric) else dates

    def sum(self, node: Sum) -> Value:
        total = Operand(self.value(node.first), node.first)
        for sign, term in node.rest:
            total = Operand(operators.arithmetic(sign, total, Operand(self.value(term), term)), node.first)
        return total.value

    def call(self, node: Apply) -> Value:
        function = self.function(node.function)
        return function.body(Call(node, function.formals, self))

    def function(self, name: str) -> Function:
        provided = FUNCTIONS.get(name)
        if provided is not None and not name.isidentifier():
            return provided
        held = self.scope.function(name)
        if held is not None and (provided is None or callables.is_users_own(held)):
            return callables.from_caller(held)
        package, _, bare = name.replace(":::", "::").rpartition("::")
        function = (
            provided or callables.ufunc(name) or (FUNCTIONS.get(bare) if package in _PACKAGES else None)
        )
        if function is None:
            if bare == "~":
                raise FormulaError("A formula cannot hold another. Fit the inner model first, under a name.")
            if advice := signpost(bare):
                raise FormulaError(f"Could not find the function '{name}': {advice}")
            hint = suggestion(bare, [known for known in FUNCTIONS if known[0].isalpha()])
            if bare in ("s", "te", "ti", "lo"):
                hint = " Smooth terms go in gam(); for a regression spline write ns(x, df = 4)."
            raise FormulaError(
                f"Could not find the function '{name}'.{hint} An expression can call the R functions that "
                "rlike provides, NumPy's ufuncs (np.log) and your own functions by their plain names."
            )
        return function
