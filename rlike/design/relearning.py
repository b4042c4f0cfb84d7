"""Learns knots, centres and the like again from some rows, so that held-out rows shape no training term."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from rlike.arrays import Ints
from rlike.design.formula_design import FormulaDesign
from rlike.design.model_data import AnyData, Design, ModelData
from rlike.errors import InputError
from rlike.expressions.evaluator import Memory, evaluate
from rlike.expressions.values import Factor, Value, array_of, incomplete_rows, length, rebuilt, take
from rlike.formulas.nodes import Apply, Name, Node
from rlike.formulas.trees import children

D = TypeVar("D", bound=Design)


def learns_from_rows(data: AnyData) -> bool:
    return isinstance(data.design, FormulaDesign) and bool(_learners(data.design))


def relearned(data: ModelData[D], rows: Ints) -> ModelData[D]:
    """All the rows of `data`, with terms learned from `rows` alone; `data` itself if that changes nothing."""
    design, predictors = data.design, data.predictors
    assert isinstance(design, FormulaDesign)
    in_use = np.arange(data.n) if predictors.positions is None else predictors.positions
    values = list(predictors.values)
    for at in _learners(design):
        values[at] = _relearned_variable(design, at, in_use[rows], in_use)
    if all(new is old for new, old in zip(values, predictors.values, strict=True)):
        return data
    return replace(data, predictors=replace(predictors, values=tuple(values)))


def _learners(design: FormulaDesign) -> list[int]:
    def learns(node: Node) -> bool:
        match node:
            # The list of a factor's levels tells nothing about any row.
            case Name() | Apply("factor" | "as.factor", (Name(),)):
                return False
        return node in design.memory or any(map(learns, children(node)))

    if not design.memory:
        return []
    in_terms = sorted((design.terms.extras - design.terms.groups).union(*design.terms.members))
    return [at for at in in_terms if learns(design.terms.variables[at])]


def _relearned_variable(design: FormulaDesign, at: int, training: Ints, in_use: Ints) -> Value | None:
    node, label, old = design.terms.variables[at], design.terms.variable_labels[at], design.values[at]
    assert old is not None
    memory: Memory = {}
    try:
        evaluate(node, _RowScope(design, training), memory)
        new = evaluate(node, _RowScope(design, in_use), memory, learning=False)
    except InputError as error:
        if isinstance(old, Factor):
            return old  # A level that the training rows lack keeps its column, of zeros.
        raise type(error)(f"'{label}' cannot be learned from the training rows of a fold: {error}") from None
    entries, before = array_of(new), array_of(old)[in_use]
    if isinstance(old, Factor):
        if not isinstance(new, Factor) or len(new.levels) != len(old.levels):
            return old
        # A held-out row beyond the breaks of cut() stays in its end interval.
        entries = np.where(entries < 0, before, entries)
    elif entries.shape != before.shape or incomplete_rows(new).any():
        raise InputError(
            f"'{label}', once learned from the training rows of a fold, has no value for its held-out rows."
        )
    if np.array_equal(entries, before):
        return old
    whole = array_of(old).astype(np.result_type(entries, before))
    whole[in_use] = entries
    return rebuilt(old, whole)


@dataclass(frozen=True)
class _RowScope:
    """The variables that the fit read, cut down to some of their rows."""

    design: FormulaDesign
    rows: Ints

    def value(self, name: str) -> Value | None:
        found = self.design.inputs.get(name)
        return take(found, self.rows) if found and length(found) == self.design.row_count else found

    def frame(self, name: str) -> pd.DataFrame | None:
        found = self.design.specification.environment.get(name)
        if not isinstance(found, pd.DataFrame):
            return None
        return found.take(self.rows) if len(found) == self.design.row_count else found

    def member(self, owner: str, column: str) -> Value:
        found = self.value(f"{owner}${column}")
        assert found is not None
        return found

    def function(self, name: str) -> Callable[..., object] | None:
        return self.design.function(name)

    def unknown(self, name: str) -> Exception:
        return InputError(f"The fit holds no variable '{name}'.")
