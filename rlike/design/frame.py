"""From a formula and its data to the model's rows, learning the design on the way."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeAlias

from rlike.arrays import Floats, Ints
from rlike.design.evaluated import Evaluated, evaluated
from rlike.design.extras import Extra, Plan, contrasts_of, learned_extras, planned
from rlike.design.formula_design import FormulaDesign
from rlike.design.keeping import private_copy
from rlike.design.layout import lay_out
from rlike.design.model_data import ModelData
from rlike.design.predictors import Predictors
from rlike.design.row_arguments import check_weights
from rlike.design.sources import PartitionedSource
from rlike.design.specification import Specification
from rlike.design.spoiled import refuse_spoiled_numbers
from rlike.design.variables import rows_of, total_offset, without_unused_levels
from rlike.errors import warn
from rlike.expressions.values import Contrast, Factor, Value, copied
from rlike.formulas.terms import Formula, expand, without_dots
from rlike.formulas.trees import variable_names

FormulaData: TypeAlias = ModelData[FormulaDesign]


def formula_data(
    specification: Specification,
    model: Formula | None = None,
    extras: Iterable[Extra] = (),
    *,
    for_fit: bool = True,
) -> FormulaData:
    """The complete rows of a model.

    A fitter whose formula holds more than terms passes the `model`, which is the response and the terms
    alone, and describes the rest as `extras` (see design/extras.py). `design.terms` are then those of
    `model`, and `design.specification.formula` is the whole, with its dots expanded.

    Unless `for_fit`, unused levels stay and infinite values pass, as in R's model.matrix.
    """
    source, whole, plan = specification.source, specification.formula, None
    columns = source.names if source else None
    if model is None and not extras:
        terms = expand(whole, columns)
    else:
        specification = replace(specification, formula=without_dots(whole, columns))
        in_response = variable_names(whole.response) if whole.response else ()
        columns = columns and tuple(name for name in columns if name not in in_response)
        terms, plan = planned(specification, expand(model or whole, columns), extras, columns)
    if isinstance(source, PartitionedSource):
        from rlike.design.partitions.learning import partitioned_data

        return partitioned_data(specification, source, terms, plan)
    specification = specification.loaded(terms, for_fit)
    frame = evaluated(specification, terms, for_fit=for_fit)
    frame.require_rows()
    data = model_rows(frame, learned_design(frame, specification, for_fit, plan))
    if data.weights is not None:
        check_weights(data.weights, data.index)
    return data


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
    kept = replace(specification, formula=formula, environment=scope.captured, loans=tuple(scope.loans))
    rows = len(frame.labels), frame.chosen, frame.positions
    return FormulaDesign(kept, terms, layout, frame.memory, scope.seen, values, frame.offset, *rows, extras)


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
    predictors = Predictors(
        design.layout, values, frame.labels, positions, offset, loans, source, design.extras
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
