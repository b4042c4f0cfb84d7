"""What a formula learned from its training rows, and the reading of new rows with it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rlike.arrays import Floats, Ints
from rlike.design.layout import Layout
from rlike.design.predictors import Predictors
from rlike.design.row_arguments import RowArguments
from rlike.design.scope import Environment, TrainingScope
from rlike.design.sources import Index, Source, as_source, needs_all_rows
from rlike.design.specification import Specification
from rlike.design.variables import kind_of
from rlike.errors import InputError, listing, suggestion
from rlike.expressions.convert import as_value
from rlike.expressions.evaluator import Memory, evaluate
from rlike.expressions.operands import Operand
from rlike.expressions.values import (
    Factor,
    Logical,
    Matrix,
    Numeric,
    Value,
    array_of,
    incomplete_rows,
    length,
)
from rlike.formulas.grammar import parse
from rlike.formulas.nodes import Apply, Name, Node
from rlike.formulas.terms import Terms
from rlike.formulas.trees import variable_names

_FACTOR_MAKERS = ("factor", "as.factor", "ordered", "as.ordered")


@dataclass(frozen=True)
class FormulaDesign:
    """`inputs` are the columns and variables that the formula read, and `values` its evaluated variables.

    Of the data's `row_count` rows, `subset` chose `chosen`, and `positions` were complete; None means all.
    The design of a Dask DataFrame holds no rows.
    """

    specification: Specification
    terms: Terms
    layout: Layout
    memory: Memory
    inputs: Mapping[str, Value]
    values: tuple[Value | None, ...]
    row_count: int
    chosen: Ints | None
    positions: Ints | None

    @property
    def omitted(self) -> Ints:
        """The rows dropped for missing values, as positions in the data."""
        if not self.row_count:
            needs_all_rows()
        if self.positions is self.chosen or self.positions is None:
            return np.empty(0, dtype=np.intp)
        chosen = np.arange(self.row_count) if self.chosen is None else self.chosen
        return chosen[~np.isin(chosen, self.positions, kind="table")]

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        labelled = list(zip(self.terms.variable_labels, self.values, strict=True))[self.terms.has_response :]
        return {label: value.levels for label, value in labelled if isinstance(value, Factor)}

    def padded(self, values: Floats, predictors: Predictors) -> tuple[Floats, Index]:
        """Values of the rows used, with their labels; under na.exclude, with NaN in the dropped rows."""
        if self.specification.na_action != "na.exclude" or self.positions is None:
            return values, predictors.index
        chosen = np.arange(self.row_count) if self.chosen is None else self.chosen
        whole = np.full((len(chosen), *values.shape[1:]), np.nan)
        whole[np.isin(chosen, self.positions, kind="table")] = values
        return whole, predictors.labels[chosen]

    def read(self, newdata: object, argument: str = "newdata") -> Predictors:
        """The predictors and offset of new rows. A row with a missing value stays, as NaN."""
        scope = self._scope(newdata, argument)
        first = self.terms.has_response
        values = (None,) * first + tuple(scope.variable(at) for at in range(first, len(self.values)))
        offset = self.specification.offset
        if offset is not None and not isinstance(offset, str):
            raise InputError(
                f"The fit's 'offset' was an array, so there is none for '{argument}'. "
                "Fit with the offset as a column, in a string or in offset()."
            )
        extra = None if offset is None else scope.checked(parse(offset), "offset")
        offsets = total_offset(self.terms, values, extra)
        return Predictors(self.layout, values, scope.source.index, None, offsets, (), scope.source)

    def read_response(self, newdata: object, argument: str = "newdata") -> Value:
        """The response of new rows, for measuring a test error."""
        response = self._scope(newdata, argument).variable(0)
        assert response is not None
        return response

    def read_numbers(self, text: str, newdata: object, name: str) -> Floats:
        """An R expression, such as the weights, on new rows."""
        source = as_source(newdata, "newdata").loaded(variable_names(parse(text)))
        scope = TrainingScope(source, self.specification.with_formula(self.terms.formula).environment)
        return RowArguments(source.index, scope).numbers(text, name).values

    def _scope(self, newdata: object, argument: str) -> "_NewScope":
        matrices = (value.names or () for value in self.inputs.values() if isinstance(value, Matrix))
        return _NewScope(
            self, as_source(newdata, argument).loaded(set(self.inputs).union(*matrices)), argument
        )

    def __getstate__(self) -> dict[str, object]:
        # The columns and variables that the model does not mention stay out of a pickle.
        specification = self.specification
        source = specification.source and specification.source.only(specification.names(self.terms))
        sealed: Environment | None = None if specification.sealed is None else {}
        return self.__dict__ | {"specification": replace(specification, source=source, sealed=sealed)}


def total_offset(terms: Terms, values: Sequence[Value | None], extra: Value | None) -> Floats | None:
    """The sum of the offset() terms and the offset argument."""
    total = None
    for value in [*(values[at] for at in terms.offsets), extra]:
        if value is None:
            continue
        if kind_of(value) not in ("numeric", "a date"):
            raise InputError(f"An offset must be a vector of numbers, but it is {kind_of(value)}.")
        numbers = np.asarray(array_of(value), dtype=np.float64).ravel()
        total = numbers if total is None else total + numbers
    return total


@dataclass(frozen=True)
class _NewScope:
    """Whatever had a value for each training row must be in the new data; other names keep their values."""

    design: FormulaDesign
    source: Source
    argument: str

    def variable(self, at: int) -> Value | None:
        trained, label = self.design.values[at], self.design.terms.variable_labels[at]
        if trained is None:
            return None
        value = self._conformed(self.checked(self.design.terms.variables[at], label), trained, label)
        if isinstance(value, Factor) and isinstance(trained, Factor):
            return Operand(value, self.design.terms.variables[at]).coded_by(trained.levels)
        return value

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
            if trained is None:
                return None
            return self._matrix_from_columns(name, trained)
        value = as_value(column, name)
        if trained is None or self._only_makes_factors(name, value, trained):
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
        is_lookup_table = isinstance(found, pd.DataFrame) and len(found) != self.design.row_count
        return found if isinstance(found, pd.DataFrame) and is_lookup_table else None

    def function(self, name: str) -> Callable[..., Any] | None:
        found = self.design.specification.environment.get(name)
        return found if callable(found) else None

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
            return matched_by_name(value, trained.names, name)
        return value


def _all_missing(like: Numeric | Logical | Factor, count: int) -> Value:
    if isinstance(like, Numeric):
        return replace(like, values=np.full(count, np.nan))
    return replace(like, codes=np.full(count, -1))


def matched_by_name(matrix: Matrix, names: tuple[str, ...] | None, label: str) -> Matrix:
    """The matrix with its columns in the order of `names`, where both have names."""
    if not names or not matrix.names or matrix.names == names:
        return matrix
    position = {name: at for at, name in enumerate(matrix.names)}
    absent = [name for name in names if name not in position]
    if absent:
        raise InputError(f"'{label}' lacks the columns {listing(absent)}.")
    return Matrix(matrix.values[:, [position[name] for name in names]], names)
