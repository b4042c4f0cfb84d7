"""Evaluates expression text against a dict of variables."""

import pandas as pd

from rlike.errors import InputError
from rlike.expressions.coerce import as_floats
from rlike.expressions.convert import as_value
from rlike.expressions.evaluator import evaluate
from rlike.expressions.values import Factor
from rlike.formulas.grammar import parse


class Variables(dict):
    def value(self, name):
        return as_value(self[name], name) if name in self and not callable(self[name]) else None

    def frame(self, name):
        return self[name] if isinstance(self.get(name), pd.DataFrame) else None

    def member(self, owner, column):
        return as_value(self[owner][column], column)

    def function(self, name):
        return self[name] if callable(self.get(name)) else None

    def unknown(self, name):
        return InputError(f"No variable '{name}'.")


def value(text, **variables):
    return evaluate(parse(text), Variables(variables), {})


def predicted(text, fitted, new):
    memory = {}
    evaluate(parse(text), Variables(fitted), memory)
    return evaluate(parse(text), Variables(new), memory, learning=False)


def plain(result):
    """Labels with None for NA, or numbers."""
    if isinstance(result, Factor):
        return [None if code < 0 else result.levels[code] for code in result.codes]
    return as_floats(result)
