"""What a formula learned from its training rows, and the reading of new rows with it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from rlike.arrays import Bools, Floats, Ints
from rlike.design.extras import Extras
from rlike.design.layout import Layout
from rlike.design.new_scope import NewScope
from rlike.design.predictors import Predictors
from rlike.design.row_arguments import RowArguments
from rlike.design.scope import Environment, TrainingScope
from rlike.design.sources import Index, as_source, needs_all_rows
from rlike.design.specification import Specification
from rlike.design.variables import total_offset
from rlike.errors import InputError
from rlike.expressions.evaluator import Memory
from rlike.expressions.values import Factor, Matrix, Numeric, Value
from rlike.formulas.grammar import parse
from rlike.formulas.terms import Terms
from rlike.formulas.trees import variable_names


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
    offset_argument: Numeric | None
    row_count: int
    chosen: Ints | None
    positions: Ints | None
    extras: Extras | None = None

    @property
    def omitted(self) -> Ints:
        """The rows dropped for missing values, as positions in the data."""
        if not self.row_count:
            needs_all_rows()
        if self.positions is self.chosen or self.positions is None:
            return np.empty(0, dtype=np.intp)
        chosen, complete = self._chosen_and_complete(self.positions)
        return chosen[~complete]

    def _chosen_and_complete(self, positions: Ints) -> tuple[Ints, Bools]:
        chosen = np.arange(self.row_count) if self.chosen is None else self.chosen
        return chosen, np.isin(chosen, positions, kind="table")

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        return {
            self.terms.variable_labels[at]: value.levels
            for at, value in enumerate(self.values)
            if isinstance(value, Factor) and at >= self.terms.has_response and at not in self.terms.groups
        }

    def padded(self, values: Floats, predictors: Predictors) -> tuple[Floats, Index]:
        """Values of the rows used, with their labels; under na.exclude, with NaN in the dropped rows."""
        if self.specification.na_action != "na.exclude" or self.positions is None:
            return values, predictors.index
        chosen, complete = self._chosen_and_complete(self.positions)
        whole = np.full((len(chosen), *values.shape[1:]), np.nan)
        whole[complete] = values
        return whole, predictors.labels[chosen]

    def read(self, newdata: object, argument: str = "newdata") -> Predictors:
        """The predictors and offset of new rows. A row with a missing value stays, as NaN.

        An extra is read only when it is asked for, so until then new rows need not have its columns.
        """
        scope = self._scope(newdata, argument)
        unread = self.terms.extras.union(range(self.terms.has_response))
        values = tuple(None if at in unread else scope.variable(at) for at in range(len(self.values)))
        offset = self.specification.offset
        if offset is not None and not isinstance(offset, str):
            raise InputError(
                f"The fit's 'offset' was an array, so there is none for '{argument}'. "
                "Fit with the offset as a column, in a string or in offset()."
            )
        extra = None if offset is None else scope.checked(parse(offset), "offset")
        offsets = total_offset(self.terms, values, extra)
        extras = self.extras and replace(self.extras, codes={}, scope=scope)
        return Predictors(self.layout, values, scope.source.index, None, offsets, (), scope.source, extras)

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

    def function(self, name: str) -> Callable[..., object] | None:
        """The caller's function that the formula used under this name."""
        found = self.specification.environment.get(name)
        return found if callable(found) else None

    def _scope(self, newdata: object, argument: str) -> NewScope:
        matrices = (value.names or () for value in self.inputs.values() if isinstance(value, Matrix))
        source = as_source(newdata, argument).loaded(set(self.inputs).union(*matrices))
        return NewScope(self, source, argument)

    def __getstate__(self) -> dict[str, object]:
        # The columns and variables that the model does not mention stay out of a pickle.
        specification = self.specification
        source = specification.source and specification.source.only(specification.names(self.terms))
        explicit_env: Environment | None = None if specification.explicit_env is None else {}
        return self.__dict__ | {
            "specification": replace(specification, source=source, explicit_env=explicit_env)
        }
