"""Groups that are named after the fit, as in `vcovCL(fit, cluster="~firm")`."""

from dataclasses import replace
from typing import Any, TypeVar, cast

from rlike.design.extras import Extras, GroupsArgument, named_crossings
from rlike.design.formula_design import FormulaDesign
from rlike.design.frame import FormulaData, formula_data
from rlike.design.groups import grouping_of
from rlike.design.model_data import AnyData, Design, ModelData
from rlike.design.reordering import with_new_columns
from rlike.design.row_arguments import on_rows_used
from rlike.design.scope import TrainingScope
from rlike.design.specification import Specification, argument_columns
from rlike.design.variables import rows_of
from rlike.errors import InputError, listing
from rlike.expressions.convert import as_value
from rlike.expressions.evaluator import evaluate
from rlike.expressions.values import Value, incomplete_rows, length
from rlike.formulas.nodes import Node
from rlike.formulas.trees import variable_names

D = TypeVar("D", bound=Design)
_REMEDY = "Fit again without the rows that lack it."


def with_groups(
    data: ModelData[D], groups: object, name: str = "cluster", data_name: str | None = None
) -> ModelData[D]:
    """The same rows, for which `GroupsArgument(name).on(rows.predictors)` now gives these groups.

    `groups` is what a `GroupsArgument` takes. An array has an entry for each row of the data, or for each
    row used. A group that is missing in a row that the fit used is an error. `data_name` is the caller's
    variable for the data, `fit.call.text("data")`, which may have gained the column since the fit.
    """
    design, extra = data.design, GroupsArgument(name)
    specification = _asking(design.specification, name, groups) if isinstance(design, FormulaDesign) else None
    if specification and data.is_partitioned:
        return cast(ModelData[D], _on_partitions(cast(FormulaData, data), specification, extra))
    if specification and (node := specification.groups_node(name)):
        scope = _scope(data, specification, node, data_name)
        found = [
            (names, [_in_rows_used(data, evaluate(one, scope, {}), names) for one in nodes])
            for names, nodes in named_crossings(specification, extra)
        ]
    elif isinstance(groups, str):
        raise InputError(
            f"This fit has no data frame in which to find '{groups}'. Pass '{name}' as an array."
        )
    else:
        found = [
            ((label.removeprefix(f"{name}$"),), [_from_array(data, column, label)])
            for label, column in argument_columns(name, groups).items()
        ]
    for names, values in found:
        for label, value in zip(names, values, strict=True):
            if (gaps := incomplete_rows(value)).any():
                raise InputError(
                    f"'{name}' needs a group for every row of the fit, but '{label}' is missing in row "
                    f"{listing(data.index[gaps].tolist(), 3)}. {_REMEDY}"
                )
    extras = (data.predictors.extras or Extras()).with_groups(extra, [grouping_of(*one) for one in found])
    return replace(data, predictors=replace(data.predictors, extras=extras))


def _asking(specification: Specification, name: str, groups: object) -> Specification:
    fresh = specification.with_formula(specification.formula)
    return replace(fresh, contrasts=specification.contrasts, groups={**specification.groups, name: groups})


def _scope(data: AnyData, specification: Specification, node: Node, data_name: str | None) -> TrainingScope:
    names = set(variable_names(node))
    source = with_new_columns(specification.source, names, specification.environment, data_name)
    labels = data.predictors.labels
    return TrainingScope(source and source.snapshot(names), specification.environment, labels, by_label=names)


def _in_rows_used(data: AnyData, value: Value, names: tuple[str, ...]) -> Value:
    if length(value) != len(data.predictors.labels):
        raise _wrong_length(data, value, ":".join(names))
    return rows_of(value, data.predictors.positions)


def _from_array(data: AnyData, column: Any, label: str) -> Value:
    value = as_value(on_rows_used(column, data.predictors, label), label)
    if length(value) != data.n:
        raise _wrong_length(data, value, label)
    return value


def _wrong_length(data: AnyData, value: Value, label: str) -> InputError:
    return InputError(
        f"'{label}' has length {length(value):,}, but the fit used {data.n:,} of its data's "
        f"{len(data.predictors.labels):,} rows."
    )


def _on_partitions(data: FormulaData, specification: Specification, extra: GroupsArgument) -> FormulaData:
    design = data.design
    asked = list(design.extras.plan.asked if design.extras else ())
    if extra in asked:
        # The fit's own groups still decide which rows are complete.
        asked.append(GroupsArgument(f"{extra.name} of the fit"))
        own = {f"{extra.name} of the fit": design.specification.groups[extra.name]}
        specification = replace(specification, groups={**specification.groups, **own})
    grouped = formula_data(specification, design.terms.formula, [*asked, extra])
    if grouped.n != data.n:
        raise InputError(
            f"'{extra.name}' needs a group for every row of the fit, but "
            f"'{specification.groups[extra.name]}' is missing in {data.n - grouped.n:,} of them. {_REMEDY}"
        )
    return grouped
