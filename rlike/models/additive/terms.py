"""Reads the smooth terms of a formula: `s()`, `te()` and `ti()`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from rlike.arrays import Floats
from rlike.design.extras import Constant, Extra, Variable
from rlike.design.predictors import Predictors
from rlike.errors import FormulaError, InputError, listing, suggestion
from rlike.expressions.coerce import as_floats, texts_of
from rlike.expressions.values import Factor
from rlike.formulas.deparse import deparse
from rlike.formulas.nodes import Apply, Keyword, Name, Node, Number

SPECIALS = ("s", "te", "ti", "t2", "lo")
_OPTIONS = ("k", "bs", "m", "fx", "sp", "id", "d")


def is_backfitting(call: Apply) -> bool:
    """Whether the term is spelled as only the gam package spells it: `lo(x)`, `s(x, 4)` or `s(x, df = 4)`."""
    unnamed = [one for name, one in _arguments(call) if not name]
    has_df = "df" in call.keywords or "spar" in call.keywords
    has_number = any(isinstance(one, Number) for one in unnamed[1:])
    return call.function == "lo" or (call.function == "s" and (has_df or has_number))


def _arguments(call: Apply) -> Iterator[tuple[str, Node]]:
    return zip(call.keywords or ("",) * len(call.arguments), call.arguments, strict=True)


def _name_of(node: Node) -> str:
    return node.text if isinstance(node, Name) else deparse(node)


@dataclass(frozen=True)
class SmoothTerm:
    """One call of `s`, `te` or `ti`. `names` and `by_name` are its variables as R labels them."""

    function: str
    variables: tuple[Variable, ...]
    names: tuple[str, ...]
    by: Variable | None
    by_name: str
    options: Mapping[str, Constant]

    @staticmethod
    def of(call: Apply) -> "SmoothTerm":
        if call.function == "t2":
            raise FormulaError(f"{deparse(call)} is not available. Use te() or ti().")
        nodes = [one for name, one in _arguments(call) if not name]
        named = {
            name: one
            for name, one in _arguments(call)
            if name and one not in (Keyword("NA"), Keyword("NULL"))
        }
        known = ("by", *(_OPTIONS[:-1] if call.function == "s" else _OPTIONS))
        for name in named.keys() - known:
            raise FormulaError(
                f"In {deparse(call)}, '{name}' is not an option. The options are {listing(known, 8)}."
                f"{suggestion(name, known)}"
            )
        if not nodes or len(set(nodes)) < len(nodes) or Name(".") in nodes:
            raise FormulaError(f"{deparse(call)} must name its variables, each of them once.")
        by = named.pop("by", None)
        return SmoothTerm(
            call.function,
            tuple(map(Variable, nodes)),
            tuple(map(_name_of, nodes)),
            Variable(by) if by else None,
            _name_of(by) if by else "",
            {name: Constant(one) for name, one in named.items()},
        )

    @property
    def label(self) -> str:
        return f"{self.function}({','.join(self.names)})"

    @property
    def inputs(self) -> tuple[Variable, ...]:
        return (*self.variables, self.by) if self.by else self.variables

    @property
    def extras(self) -> tuple[Extra, ...]:
        """What the model frame must hold for it."""
        return (*self.inputs, *self.options.values())

    def error(self, text: str) -> InputError:
        return InputError(f"In {self.label}, {text}")

    def numbers(self, name: str, rows: Predictors) -> Floats | None:
        """The value of a numeric or logical option, if it was given."""
        if name not in self.options:
            return None
        value = self.options[name].on(rows)
        if isinstance(value, Factor):
            raise self.error(f"'{name}' must be a number, not text.")
        return as_floats(value).ravel()

    def each(self, name: str, rows: Predictors, count: int) -> list[int | None]:
        """A whole number for each of `count` margins, with None where the default applies."""
        given = self.numbers(name, rows)
        if given is None:
            return [None] * count
        if len(given) not in (1, count) or np.isinf(given).any() or (given % 1 > 0).any():
            raise self.error(f"'{name}' must be one whole number{f', or {count} of them' * (count > 1)}.")
        return [int(one) if one >= 0 else None for one in np.resize(given, count)]

    def kinds(self, rows: Predictors, count: int) -> list[str]:
        """The `bs` of each margin."""
        if "bs" not in self.options:
            return ["tp" if self.function == "s" else "cr"] * count
        given = texts_of(self.options["bs"].on(rows))
        if len(given) not in (1, count):
            raise self.error(f"'bs' must be one name{f', or {count} of them' * (count > 1)}.")
        return given * (count // len(given))
