"""From a formula and its data to the model's rows, learning the design on the way."""

from dataclasses import replace
from typing import TypeAlias

from rlike.arrays import Floats, Ints
from rlike.design.evaluated import Evaluated, evaluated
from rlike.design.formula_design import FormulaDesign, total_offset
from rlike.design.keeping import private_copy
from rlike.design.layout import lay_out
from rlike.design.model_data import ModelData
from rlike.design.predictors import Predictors
from rlike.design.row_arguments import check_weights
from rlike.design.sources import PartitionedSource
from rlike.design.specification import Specification
from rlike.design.spoiled import refuse_spoiled_numbers
from rlike.design.variables import rows_of, without_unused_levels
from rlike.errors import warn
from rlike.expressions.values import Contrast, Factor, Value, copied
from rlike.formulas.terms import expand

FormulaData: TypeAlias = ModelData[FormulaDesign]


def formula_data(specification: Specification, *, for_fit: bool = True) -> FormulaData:
    """Unless `for_fit`, unused levels stay and infinite values pass, as in R's model.matrix."""
    source = specification.source
    terms = expand(specification.formula, source.names if source else None)
    if isinstance(source, PartitionedSource):
        from rlike.design.partitions.learning import partitioned_data

        return partitioned_data(specification, source, terms)
    specification = specification.loaded(terms, for_fit)
    frame = evaluated(specification, terms, for_fit=for_fit)
    frame.require_rows()
    data = model_rows(frame, learned_design(frame, specification, for_fit))
    if data.weights is not None:
        check_weights(data.weights, data.index)
    return data


def learned_design(frame: Evaluated, specification: Specification, for_fit: bool = True) -> FormulaDesign:
    """Drops the unused levels, and lays out the columns."""
    terms, scope = frame.terms, frame.scope
    values = tuple(
        _in_use(value, label, frame.positions, for_fit) if isinstance(value, Factor) else value
        for label, value in zip(terms.variable_labels, frame.variables, strict=True)
    )
    layout = lay_out(terms, values, specification.contrasts)
    kept = replace(specification, formula=terms.formula, environment=scope.captured, loans=tuple(scope.loans))
    rows = len(frame.labels), frame.chosen, frame.positions
    return FormulaDesign(kept, terms, layout, frame.memory, scope.seen, values, frame.offset, *rows)


def model_rows(frame: Evaluated, design: FormulaDesign) -> FormulaData:
    """The rows of `frame`, whose variables `design` holds with the model's levels."""
    terms, values, positions, source = design.terms, design.values, frame.positions, frame.scope.source
    offset = _picked(total_offset(terms, values, frame.offset), positions)
    weights = _picked(None if frame.weights is None else frame.weights.values, positions)
    loans = (*frame.scope.loans, *(source.loans if source else ()))
    response = rows_of(values[0], positions) if terms.has_response and values[0] is not None else None
    if loans and positions is None:
        # These are read without a check of the loans.
        offset, weights = private_copy(offset), private_copy(weights)
        response = response and copied(response)
    predictors = Predictors(design.layout, values, frame.labels, positions, offset, loans, source)
    return ModelData(design, predictors, response, terms.response_name if response else "", weights)


def _in_use(factor: Factor, label: str, positions: Ints | None, for_fit: bool) -> Value:
    if not (for_fit or factor.is_text):
        return factor
    trimmed = without_unused_levels(factor, positions)
    refuse_spoiled_numbers(label, trimmed)
    if trimmed is not factor and isinstance(factor.contrast, Contrast):
        warn(f"The contrasts of '{label}' were dropped, because some of its levels have no rows.")
        return replace(trimmed, contrast=None)
    return trimmed


def _picked(values: Floats | None, positions: Ints | None) -> Floats | None:
    return values if values is None or positions is None else values[positions]
