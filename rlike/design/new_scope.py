"""Where the names in a formula are looked up for new rows, which must be of the fitted kinds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rlike.design.sources import Source
from rlike.design.specification import is_argument
from rlike.design.variables import kind_of
from rlike.errors import InputError, listing, suggestion
from rlike.expressions.convert import as_value
from rlike.expressions.evaluator import evaluate
from rlike.expressions.operands import Operand
from rlike.expressions.values import (
    Factor,
    Logical,
    Matrix,
    Numeric,
    Value,
    incomplete_rows,
    length,
)
from rlike.formulas.nodes import Apply, Name, Node
from rlike.formulas.trees import variable_names

if TYPE_CHECKING:
    from rlike.design.formula_design import FormulaDesign

_FACTOR_MAKERS = ("factor", "as.factor", "ordered", "as.ordered")


@dataclass(frozen=True)
class NewScope:
    """Whatever had a value for each training row must be in the new data; other names keep their values.

    Unless `is_strict`, a column may be of another kind than it was, and have other levels.
    """

    design: "FormulaDesign"
    source: Source
    argument: str
    is_strict: bool = True

    def variable(self, at: int) -> Value | None:
        trained, label = self.design.values[at], self.design.terms.variable_labels[at]
        if trained is None:
            return None
        value = self._conformed(self.checked(self.design.terms.variables[at], label), trained, label)
        if isinstance(value, Factor) and isinstance(trained, Factor):
            return Operand(value, self.design.terms.variables[at]).coded_by(trained.levels)
        return value

    def group(self, at: int) -> Value:
        """A variable that names groups, as it comes."""
        node, label = self.design.terms.variables[at], self.design.terms.variable_labels[at]
        if is_argument(node):
            raise InputError(
                f"The fit's '{label[1:-1]}' was an array, so there is none for '{self.argument}'. "
                "Fit with it as a column, in a string."
            )
        return replace(self, is_strict=False).checked(node, label)

    def checked(self, node: Node, label: str) -> Value:
        value = evaluate(node, self, self.design.memory, learning=False)
        if length(value) != len(self.source.index):
            raise InputError(
                f"'{label}' has {length(value):,} values, but '{self.argument}' has "
                f"{len(self.source.index):,} rows."
            )
        return value

    def value(self, name: str) -> Value | None:
        trained = self.design.inputs.get(name)
        if trained is not None and not self._is_per_row(name, trained):
            return trained
        column = self.source.column(name)
        if column is None:
            return None if trained is None else self._matrix_from_columns(name, trained)
        value = as_value(column, name)
        if trained is None or not self.is_strict or self._only_makes_factors(name, value, trained):
            return value
        value = self._conformed(value, trained, name)
        if isinstance(value, Factor) and isinstance(trained, Factor) and not trained.is_text:
            return Operand(value, Name(name)).coded_by(trained.levels, trained.ordered)
        return value

    def member(self, owner: str, column: str) -> Value:
        trained = self.design.inputs.get(f"{owner}${column}")
        if trained is None or self._is_per_row(owner, trained):
            raise InputError(
                f"The formula names '{owner}${column}', which '{self.argument}' cannot replace. "
                f"Fit with '{column}' and data={owner}."
            )
        return trained

    def frame(self, name: str) -> pd.DataFrame | None:
        found = self.design.specification.environment.get(name)
        # A frame of the fitted rows says nothing about new ones; any other is a lookup table.
        return found if isinstance(found, pd.DataFrame) and len(found) != self.design.row_count else None

    def function(self, name: str) -> Callable[..., object] | None:
        return self.design.function(name)

    def unknown(self, name: str) -> Exception:
        return InputError(f"'{self.argument}' has no column '{name}'.{suggestion(name, self.source.names)}")

    def _is_per_row(self, name: str, trained: Value) -> bool:
        count = self.design.row_count
        from_caller = name in self.design.specification.environment
        return length(trained) == count and not (from_caller and count == 1)

    def _matrix_from_columns(self, name: str, trained: Value) -> Value:
        if not (
            isinstance(trained, Matrix) and trained.names and set(trained.names) <= set(self.source.names)
        ):
            raise self.unknown(name)
        return as_value(self.source.only(trained.names).to_pandas()[list(trained.names)], name)

    def _only_makes_factors(self, name: str, value: Value, trained: Value) -> bool:
        """Under factor(), 4 and "4" are the same level."""
        if kind_of(value) == kind_of(trained):
            return False
        return all(
            isinstance(node, Apply) and node.function in _FACTOR_MAKERS and node.arguments[0] == Name(name)
            for node in self.design.terms.variables
            if name in variable_names(node)
        )

    def _conformed(self, value: Value, trained: Value, name: str) -> Value:
        if kind_of(value) != kind_of(trained):
            if isinstance(trained, Matrix) or not incomplete_rows(value).all():
                raise InputError(
                    f"'{name}' was {kind_of(trained)} in the fit, but in '{self.argument}' it is "
                    f"{kind_of(value)}."
                )
            return _all_missing(trained, length(value))
        if isinstance(value, Matrix) and isinstance(trained, Matrix):
            return _matched_by_name(value, trained.names, name)
        return value


def _all_missing(like: Numeric | Logical | Factor, count: int) -> Value:
    if isinstance(like, Numeric):
        return replace(like, values=np.full(count, np.nan))
    return replace(like, codes=np.full(count, -1))


def _matched_by_name(matrix: Matrix, names: tuple[str, ...] | None, label: str) -> Matrix:
    """The matrix with its columns in the order of `names`, where both have names."""
    if not names or not matrix.names or matrix.names == names:
        return matrix
    position = {name: at for at, name in enumerate(matrix.names)}
    absent = [name for name in names if name not in position]
    if absent:
        raise InputError(f"'{label}' lacks the columns {listing(absent)}.")
    return Matrix(matrix.values[:, [position[name] for name in names]], names)
