"""subset=, weights= and offset=: R expressions or arrays with an entry for each row."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from rlike.arrays import Bools, Floats, Ints, is_labelled
from rlike.design.predictors import Predictors
from rlike.design.sources import Index
from rlike.errors import InputError, listing
from rlike.expressions.coerce import as_floats
from rlike.expressions.convert import as_value
from rlike.expressions.evaluator import Memory, Scope, evaluate
from rlike.expressions.indexing import positions
from rlike.expressions.values import Factor, Logical, Matrix, Numeric, Value, kind, length
from rlike.formulas.grammar import parse
from rlike.formulas.trees import variable_names
from rlike.pairing import Pairing, covers, labels_of, paired

NO_WEIGHT = "All 'weights' are zero, so there is nothing to fit."
_AMBIGUOUS_SUBSET = (
    "Bare numbers in 'subset' could count rows from 0 or from 1. Pass a mask of True and False, row names, "
    'a pandas Index of labels such as data.index[rows], or a string such as subset="rows" or '
    'subset="c(3, 5)", which counts from 1 as in R.'
)


@dataclass
class RowArguments:
    """Reads arguments against the data's rows. `unmatched` notes the labels that a Series lacked."""

    index: Index
    scope: Scope | None = None
    memory: Memory = field(default_factory=dict)
    learning: bool = True
    unmatched: dict[str, Bools] = field(default_factory=dict)

    @cached_property
    def pairing(self) -> Pairing:
        shared: Pairing | None = getattr(self.scope, "pairing", None)
        return shared if shared and shared.rows is self.index else Pairing(self.index)

    def numbers(self, argument: object, name: str) -> Numeric:
        value = self._value(argument, name)
        if isinstance(value, Logical):
            value = Numeric(as_floats(value))
        if isinstance(value, Factor) or (isinstance(value, Matrix) and value.values.shape[1] != 1):
            raise InputError(f"'{name}' must be a vector of numbers, but it is {kind(value)}.")
        self._check_length(value, name)
        return Numeric(np.asarray(value.values, dtype=np.float64).ravel())

    def vector(self, argument: object, name: str) -> Value:
        value = self._value(argument, name)
        self._check_length(value, name)
        return value

    def subset(self, argument: object) -> tuple[Ints, Bools | None]:
        """The rows chosen and, among all rows, those for which a mask is NA."""
        if isinstance(argument, pd.Index) and argument.dtype != bool:
            if not is_labelled(self.index):
                raise InputError("'subset' is an Index of labels, but these rows have none. Pass a mask.")
            return rows_labelled(self.index, argument), None
        if isinstance(argument, slice) or (isinstance(argument, pd.Series) and argument.dtype.kind in "iuf"):
            raise InputError(_AMBIGUOUS_SUBSET)
        value = self._value(argument, "subset")
        if isinstance(value, Factor):
            names = pd.Categorical.from_codes(value.codes, categories=pd.Index(value.levels))
            return rows_labelled(self.index.astype(str), pd.Index(np.asarray(names))), None
        if isinstance(value, Logical):
            # Only a pattern typed out is recycled. A short variable has lost rows, and would be misaligned.
            if not isinstance(argument, str) or set(variable_names(parse(argument))) - {"T", "F"}:
                self._check_length(value, "subset")
            mask = np.resize(value.codes, len(self.index))
            return np.flatnonzero(mask), (mask < 0 if mask.min(initial=0) < 0 else None)
        if not isinstance(argument, str):
            raise InputError(_AMBIGUOUS_SUBSET)
        return positions(value, len(self.index), "subset"), None

    def check_matched(self, rows: Ints | None, missing: Bools | None) -> None:
        """A Series may lack only rows that the fit drops anyway."""
        for name, absent in self.unmatched.items():
            needed = absent if missing is None else absent & ~missing
            self._refuse_lacking(name, np.flatnonzero(needed) if rows is None else rows[needed[rows]])

    def _refuse_lacking(self, name: str, rows: Ints) -> None:
        if len(rows):
            raise InputError(
                f"'{name}' has another length than the data, so it is paired by label, and it lacks the "
                f"rows {listing(self.index[rows].tolist())}."
            )

    def _value(self, argument: object, name: str) -> Value:
        if isinstance(argument, str) and self.scope is not None:
            return evaluate(parse(argument), self.scope, self.memory, self.learning)
        argument, absent = self.pairing.take_partly(argument, name)
        if absent is not None:
            self.unmatched[name] = absent
        return as_value(argument, name)

    def _check_length(self, value: Value, name: str) -> None:
        if length(value) != len(self.index):
            raise InputError(
                f"'{name}' has length {length(value):,}, but the data has {len(self.index):,} rows."
            )


def on_rows_used(values: object, predictors: Predictors, name: str) -> Any:
    """For an argument that comes after the fit, with an entry for each row used or for each of the data's."""
    every, used = predictors.labels, predictors.index
    count = len(values) if hasattr(values, "__len__") else None
    if (
        (labels := labels_of(values)) is not None
        and count not in (len(used), len(every))
        and covers(labels, used)
    ):
        return cast(Any, values).reindex(used)
    if predictors.positions is None or count == len(used) or count != len(every):
        return paired(values, used, name, "the fit's rows")
    table: Any = paired(values, every, name, "the fit's data")
    return (
        table.take(predictors.positions)
        if labels_of(table) is not None
        else np.asarray(table)[predictors.positions]
    )


def rows_labelled(index: Index, labels: Index, argument: str = "subset") -> Ints:
    found, absent = index.get_indexer_non_unique(labels)
    if len(absent):
        raise InputError(
            f"'{argument}' names rows that the data does not have: {listing(labels[absent].tolist())}."
        )
    if len(found) != len(labels):
        raise InputError(
            f"The data's index has repeats, so labels in '{argument}' are ambiguous. Pass a mask."
        )
    return found


def check_weights(weights: Floats, index: Index) -> None:
    refuse_negative(weights, index)
    if not weights.any():
        raise InputError(NO_WEIGHT)


def refuse_negative(weights: Floats, index: Index) -> None:
    if weights.min() < 0:
        row = int(weights.argmin())
        raise InputError(
            f"'weights' must not be negative, but row '{index[row]}' has weight {weights[row]:g}."
        )
