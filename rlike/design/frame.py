"""From a formula and its data to the model's rows, learning the design on the way."""

from collections.abc import Iterable
from dataclasses import replace

from rlike.design.assembly import FormulaData, learned_design, model_rows
from rlike.design.evaluated import evaluated
from rlike.design.extras import Extra, planned
from rlike.design.row_arguments import check_weights
from rlike.design.sources import PartitionedSource
from rlike.design.specification import Specification
from rlike.formulas.terms import Formula, expand, without_dots
from rlike.formulas.trees import variable_names

__all__ = ["FormulaData", "formula_data", "learned_design", "model_rows"]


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
