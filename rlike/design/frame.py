"""R's model frame: evaluate every variable, choose the rows, drop the missing, then the unused levels."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from rlike.arrays import Bools, Floats, Ints
from rlike.design.formula_design import FormulaDesign, total_offset
from rlike.design.layout import lay_out
from rlike.design.model_data import ModelData
from rlike.design.predictors import Predictors
from rlike.design.row_arguments import RowArguments, check_weights
from rlike.design.scope import TrainingScope
from rlike.design.sources import Index, numbered
from rlike.design.specification import Specification
from rlike.design.spoiled import refuse_spoiled_numbers
from rlike.design.variables import (
    infinite_rows,
    is_clean,
    rows_of,
    without_unused_levels,
)
from rlike.errors import InputError, listing, warn
from rlike.expressions.evaluator import Memory, evaluate
from rlike.expressions.values import Contrast, Factor, Logical, Value, incomplete_rows, length
from rlike.formula.nodes import Name
from rlike.formula.terms import Terms, expand

FormulaData: TypeAlias = ModelData[FormulaDesign]


def formula_data(specification: Specification, *, for_fit: bool = True) -> FormulaData:
    """Learns the design from the data.

    R's model.matrix, unlike its fitters, keeps unused levels and allows infinite values: `for_fit=False`.
    """
    source = specification.source
    terms = expand(specification.formula, source.names if source else None)
    scope = TrainingScope(source, specification.environment, source.index if source else None)
    memory: Memory = {}
    used = used_variables(terms)
    variables = [_evaluate(terms, at, at in used, scope, memory) for at in range(len(terms.variables))]
    labels = _row_labels(terms, variables, scope)
    arguments = RowArguments(labels, scope, memory)
    weights = None if specification.weights is None else arguments.numbers(specification.weights, "weights")
    offset = None if specification.offset is None else arguments.numbers(specification.offset, "offset")
    chosen, undecided = (
        (None, None) if specification.subset is None else arguments.subset(specification.subset)
    )

    named = dict(zip(terms.variable_labels, variables, strict=True))
    extras = {"weights": weights, "offset": offset, "subset": None if undecided is None else _gaps(undecided)}
    named |= {f"({name})": value for name, value in extras.items() if value is not None}
    with np.errstate(all="ignore"):
        suspect = {name: value for name, value in named.items() if not is_clean(value)}
    positions = _complete_rows(suspect, arguments, chosen, specification.na_action, for_fit)
    if for_fit and suspect:
        _refuse_infinite(suspect, labels, positions)

    values = tuple(
        _in_use(value, terms.variable_labels[at], positions, for_fit) if at in used else None
        for at, value in enumerate(variables)
    )
    layout = lay_out(terms, values, specification.contrasts)
    offsets = total_offset(terms, values, offset)
    loans = (*scope.loans, *(source.loans if source else ()))
    predictors = Predictors(layout, values, labels, positions, _picked(offsets, positions), loans, source)
    row_weights = _picked(None if weights is None else weights.values, positions)
    if row_weights is not None:
        check_weights(row_weights, predictors.index)
    kept = replace(specification, formula=terms.formula, environment=scope.captured)
    design = FormulaDesign(kept, terms, layout, memory, scope.seen, values, len(labels), chosen, positions)
    if not terms.has_response:
        return ModelData(design, predictors, None, "", row_weights)
    assert values[0] is not None
    return ModelData(design, predictors, rows_of(values[0], positions), terms.variable_labels[0], row_weights)


def used_variables(terms: Terms) -> frozenset[int]:
    """The variables that are more than a source of missing rows, as removed ones are."""
    in_terms = {at for members in terms.members for at in members}
    return frozenset({*in_terms, *terms.offsets, *range(terms.has_response)})


def _evaluate(terms: Terms, at: int, used: bool, scope: TrainingScope, memory: Memory) -> Value:
    node = terms.variables[at]
    if used:
        return evaluate(node, scope, memory)
    # A removed column may be an identifier or hold anything at all, so it is not converted.
    column = scope.source.column(node.text) if scope.source and isinstance(node, Name) else None
    if column is not None and np.ndim(column) == 1:  # type: ignore[arg-type]
        return _gaps(np.asarray(pd.isna(column)))
    return _gaps(incomplete_rows(evaluate(node, scope, memory)))


def _gaps(missing: Bools) -> Logical:
    return Logical(-missing.astype(np.int8))


def _row_labels(terms: Terms, variables: list[Value], scope: TrainingScope) -> Index:
    if not variables and scope.index is None:
        raise InputError("A formula with no variables needs data=.")
    count = length(variables[0]) if variables else len(scope.index)  # type: ignore[arg-type]
    for label, value in zip(terms.variable_labels, variables, strict=True):
        if length(value) != count:
            raise InputError(
                f"Variable lengths differ: '{terms.variable_labels[0]}' has {count:,} and "
                f"'{label}' has {length(value):,}."
            )
    return scope.index if scope.index is not None and len(scope.index) == count else numbered(count)


def _complete_rows(
    suspect: Mapping[str, Value], arguments: RowArguments, chosen: Ints | None, action: str, for_fit: bool
) -> Ints | None:
    count = len(arguments.index if chosen is None else chosen)
    if not count:
        raise InputError("The data has no rows." if chosen is None else "'subset' chooses no rows.")
    if not suspect or (action == "na.pass" and not for_fit):
        return chosen
    missing = np.zeros(len(arguments.index), dtype=bool)
    counts = {}
    for name, value in suspect.items():
        gaps = incomplete_rows(value)
        counts[name] = np.count_nonzero(gaps if chosen is None else gaps[chosen])
        # The gaps that matching a Series made are accounted for below.
        absent = arguments.unmatched.get(name[1:-1])
        missing |= gaps if absent is None else gaps & ~absent
    arguments.check_matched(chosen, missing)
    culprits = sorted((name for name in counts if counts[name]), key=counts.__getitem__, reverse=True)
    if not culprits:
        return chosen
    if action in ("na.fail", "na.pass"):
        raise InputError(f"There are missing values in {listing(culprits)}, and na_action is '{action}'.")
    positions = np.flatnonzero(~missing) if chosen is None else chosen[~missing[chosen]]
    if not len(positions):
        raise InputError(
            f"No row is complete: '{culprits[0]}' is missing in {counts[culprits[0]]:,} of {count:,} rows."
        )
    return positions


def _refuse_infinite(suspect: Mapping[str, Value], labels: Index, positions: Ints | None) -> None:
    for name, value in suspect.items():
        infinite = infinite_rows(value)
        rows = np.flatnonzero(infinite) if positions is None else positions[infinite[positions]]
        if len(rows):
            raise InputError(
                f"'{name}' is infinite (Inf) in row {listing(labels[rows].tolist(), 3)}. "
                "Drop those rows with subset=, or change the term."
            )


def _in_use(value: Value, label: str, positions: Ints | None, for_fit: bool) -> Value:
    if not isinstance(value, Factor) or not (for_fit or value.is_text):
        return value
    trimmed = without_unused_levels(value, positions)
    refuse_spoiled_numbers(label, trimmed)
    if trimmed is not value and isinstance(value.contrast, Contrast):
        warn(f"The contrasts of '{label}' were dropped, because some of its levels have no rows.")
        return replace(trimmed, contrast=None)
    return trimmed


def _picked(values: Floats | None, positions: Ints | None) -> Floats | None:
    return values if values is None or positions is None else values[positions]
