"""Columns that belong together row by row, given as vectors or named by a formula that is not a model's."""

from collections.abc import Mapping

import pandas as pd

from rlike.design.evaluated import evaluated
from rlike.design.row_arguments import RowArguments
from rlike.design.scope import Environment
from rlike.design.sources import as_source
from rlike.design.specification import FormulaLike, RowArgument, specify
from rlike.design.variables import rows_of
from rlike.errors import ArgumentError, InputError
from rlike.expressions.convert import as_value
from rlike.expressions.foreign import column_names
from rlike.expressions.values import Value, length
from rlike.formulas.nodes import Name
from rlike.formulas.terms import expand
from rlike.pairing import Pairing, labels_of


def paired_vectors(vectors: Mapping[str, object]) -> dict[str, object]:
    """The vectors in one order of rows. The shortest that has labels says which rows count."""
    labelled = {name: labels for name, one in vectors.items() if (labels := labels_of(one)) is not None}
    if not labelled:
        return dict(vectors)
    leader = min(labelled, key=lambda name: len(labelled[name]))
    pairing = Pairing(labelled[leader], f"'{leader}'")
    return {name: pairing.take(one, name) for name, one in vectors.items()}


def paired_values(vectors: Mapping[str, object]) -> dict[str, Value]:
    """The R values of vectors that must have the same rows."""
    for name, one in vectors.items():
        if one is None:
            raise ArgumentError(f"'{name}' is missing: pass a vector.")
    values = {name: as_value(one, name) for name, one in paired_vectors(vectors).items()}
    if len({length(value) for value in values.values()}) > 1:
        sizes = ", ".join(f"'{name}' has {length(value):,}" for name, value in values.items())
        raise InputError(f"The vectors must have the same length, but {sizes}.")
    return values


def columns_in(frame: object, argument: str) -> dict[str, object] | None:
    """The columns of a dict or a frame of any library, or None for anything else."""
    if isinstance(frame, Mapping | pd.DataFrame):
        return {str(name): column for name, column in frame.items()}
    if column_names(frame) is None:
        return None
    source = as_source(frame, argument)
    source = source.loaded(source.names)
    return {name: source.column(name) for name in source.names}


def formula_values(
    formula: FormulaLike,
    data: object,
    subset: RowArgument,
    env: Environment | None,
    na_action: object = "na.omit",
) -> dict[str, Value]:
    """R's model frame: each variable by name, the response first. Unused levels and infinite values stay."""
    specification = specify(formula, data, subset=subset, na_action=na_action, env=env)
    terms = expand(specification.formula, specification.source.names if specification.source else None)
    specification = specification.loaded(terms, for_fit=False)
    frame = evaluated(specification, terms, for_fit=False)
    rows = frame.positions
    if rows is not None and specification.na_action == "na.pass":
        arguments = RowArguments(frame.labels, frame.scope, frame.memory, False)
        undecided = arguments.subset(specification.subset)[1]
        rows = rows if undecided is None else rows[~undecided[rows]]
    return {
        node.text if isinstance(node, Name) else label: rows_of(value, rows)
        for node, label, value in zip(terms.variables, terms.variable_labels, frame.variables, strict=True)
        if value is not None
    }
