"""Runs one of the formula functions on Python arguments, so that both spellings share one code."""

from collections.abc import Callable, Mapping

import pandas as pd

from rlike.errors import ArgumentError
from rlike.expressions.calls import Memory
from rlike.expressions.convert import as_value
from rlike.expressions.evaluator import evaluate
from rlike.expressions.values import NULL, Value
from rlike.formulas.nodes import Apply, Name


class _Arguments(dict[str, object]):
    def value(self, name: str) -> Value:
        return NULL if self[name] is None else as_value(self[name], name)

    def frame(self, name: str) -> pd.DataFrame | None:
        return None

    def member(self, owner: str, column: str) -> Value:
        raise self.unknown(owner)

    def function(self, name: str) -> Callable[..., object] | None:
        return None

    def unknown(self, name: str) -> Exception:
        return ArgumentError(f"There is no argument '{name}'.")


def given(options: Mapping[str, object]) -> dict[str, object]:
    """Without the options that are None, so that they keep R's defaults and are not NULL."""
    return {name: value for name, value in options.items() if value is not None}


def run(function: str, x: object, options: Mapping[str, object]) -> tuple[Value, object]:
    """The value of `function(x, ...)`, and what it learned. The options have R's names; None is NULL."""
    if x is None:
        raise ArgumentError(f"{function}() needs values, not None.")
    name = x.name if isinstance(x, pd.Series) and isinstance(x.name, str) else ""
    name = name if name and name not in options else "x"
    node = Apply(function, (Name(name), *map(Name, options)), ("", *options))
    memory: Memory = {}
    return evaluate(node, _Arguments({name: x, **options}), memory), memory.get(node)
