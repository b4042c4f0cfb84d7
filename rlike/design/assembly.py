"""From evaluated variables to a design, and to the rows of a model under it."""

from dataclasses import replace
from typing import TypeAlias

from rlike.arrays import Floats, Ints
from rlike.design.evaluated import Evaluated
from rlike.design.extras import Plan, contrasts_of, learned_extras
from rlike.design.formula_design import FormulaDesign
from rlike.design.keeping import private_copy
from rlike.design.layout import lay_out
from rlike.design.model_data import ModelData
from rlike.design.predictors import Predictors
from rlike.design.specification import Specification
from rlike.design.spoiled import refuse_spoiled_numbers
from rlike.design.variables import rows_of, total_offset, without_unused_levels
from rlike.errors import warn
from rlike.expressions.values import Contrast, Factor, Value, copied

FormulaData: TypeAlias = ModelData[FormulaDesign]


def learned_design(
    frame: Evaluated, specification: Specification, for_fit: bool = True, plan: Plan | None = None
) -> FormulaDesign:
    """Drops the unused levels, and lays out the columns."""
    terms, scope = frame.terms, frame.scope
    values = tuple(
        _in_use(value, label, frame.positions, for_fit)
        if isinstance(value, Factor) and at not in terms.groups
        else value
        for at, (label, value) in enumerate(zip(terms.variable_labels, frame.variables, strict=True))
    )
    formula, contrasts, extras = terms.formula, specification.contrasts or {}, None
    if plan is not None:
        formula = specification.formula
        extras = learned_extras(plan, values, frame.positions, scope, contrasts)
        of_sides = {name for side in plan.sides.values() for name in contrasts_of(side, contrasts)}
        others = {name: spec for name, spec in contrasts.items() if name not in of_sides}
        contrasts = others | contrasts_of(terms, contrasts)
    layout = lay_out(terms, values, contrasts)
    kept = specification.changed(
        formula=formula, environment=scope.captured, checksums=tuple(scope.checksums)
    )
    rows = len(frame.labels), frame.chosen, frame.positions
    return FormulaDesign(kept, terms, layout, frame.memory, scope.seen, values, frame.offset, *rows, extras)


def model_rows(frame: Evaluated, design: FormulaDesign) -> FormulaData:
    """The rows of `frame`, whose variables `design` holds with the model's levels."""
    terms, values, positions, source = design.terms, design.values, frame.positions, frame.scope.source
    offset = _picked(total_offset(terms, values, frame.offset), positions)
    weights = _picked(None if frame.weights is None else frame.weights.values, positions)
    checksums = (*frame.scope.checksums, *(source.checksums if source else ()))
    response = rows_of(values[0], positions) if terms.has_response and values[0] is not None else None
    if checksums and positions is None:
        # These are read without a check of the checksums.
        offset, weights = private_copy(offset), private_copy(weights)
        response = response and copied(response)
    predictors = Predictors(
        design.layout, values, frame.labels, positions, offset, checksums, source, design.extras
    )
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
