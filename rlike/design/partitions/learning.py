"""Learns a design over all partitions.

The in-memory code learns it from a stand-in: a few real rows that show every level. What depends on all the
numbers of a column, such as a mean or a knot, it asks of that column's `Population`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from rlike.arrays import Floats, Ints
from rlike.design.assembly import FormulaData, learned_design
from rlike.design.evaluated import evaluated
from rlike.design.extras import Extras, PlacedGrouping, Plan
from rlike.design.groups import GroupLevels, grouping_of
from rlike.design.partitions.data import NO_ROWS, PartitionedData, on_partition
from rlike.design.partitions.passes import first_rows, tree_reduce
from rlike.design.partitions.snapshot import FittedSource, snapshot_for
from rlike.design.scope import TrainingScope
from rlike.design.sources import PandasSource, PartitionedSource, needs_all_rows
from rlike.design.specification import Specification
from rlike.design.variables import rows_of
from rlike.errors import FormulaError, InputError, LimitError, suggestion
from rlike.expressions.coerce import example_rows
from rlike.expressions.evaluator import Memory, evaluate, learns_labels
from rlike.expressions.limits import MAX_CONTRAST_LEVELS
from rlike.expressions.operands import Operand
from rlike.expressions.population import Population
from rlike.expressions.values import Factor, Logical, Value, array_of, length, take
from rlike.formulas.deparse import deparse
from rlike.formulas.grammar import parse
from rlike.formulas.nodes import Apply, Name, Node
from rlike.formulas.terms import Terms
from rlike.formulas.trees import children, variable_names
from rlike.numerics.order_statistics import SpreadNumbers
from rlike.quiet import quietly

T = TypeVar("T")
_FIRST_ROWS = 20


def partitioned_data(
    specification: Specification, source: PartitionedSource, terms: Terms, plan: Plan | None
) -> FormulaData:
    arrays = [
        name
        for name in ("subset", "weights", "offset")
        if not isinstance(getattr(specification, name), str | None)
    ]
    if arrays := arrays + [name for name, _ in specification.group_arrays().values()]:
        raise InputError(f"With a Dask DataFrame, '{arrays[0]}' must be a string that refers to its columns.")
    for name in specification.names(terms) - {*source.names, *specification.environment}:
        if Name(name) in terms.variables and (hint := suggestion(name, source.names)):
            raise FormulaError(f"'{name}' is not a column of the data.{hint}")
    frame = source.only(specification.names(terms) & set(source.names) or source.names[:1]).frame
    learner = _Learner(frame, specification, first_rows(frame, _FIRST_ROWS))
    if learner.stand_in.empty:
        raise InputError("The data has no rows.")
    # The passes over the rows warn for themselves.
    with quietly():
        for node in specification.nodes(terms):
            learner.learn(node)
        learner.check_subset()
        shown = evaluated(on_partition(specification, learner.stand_in), terms, learner.memory)
        sent = replace(specification, source=None, environment=shown.scope.captured, explicit_env=None)
        if any(
            isinstance(value, Factor) for at, value in enumerate(shown.variables) if at not in terms.groups
        ):
            learner.add_rows(partial(_complete_examples, sent, terms, learner.memory))
            shown = evaluated(on_partition(specification, learner.stand_in), terms, learner.memory)
            shown.require_rows()
    snapshot = snapshot_for(frame, source)
    fitted = replace(specification, source=FittedSource(source.frame, snapshot))
    design = learned_design(shown, fitted, plan=plan)
    with quietly():
        extras = design.extras and _with_all_groups(design.extras, frame, sent, terms, learner.memory)
    # Nothing must mistake the stand-in for the data.
    blank = replace(
        design,
        values=tuple(value and take(value, slice(0)) for value in design.values),
        inputs={
            name: take(value, slice(0)) if name in source.names else value
            for name, value in design.inputs.items()
        },
        offset_argument=None,
        row_count=0,
        chosen=None,
        positions=None,
        extras=extras,
    )
    return PartitionedData(frame, blank, snapshot)


@dataclass
class _Learner:
    frame: Any
    specification: Specification
    stand_in: pd.DataFrame
    memory: Memory = field(default_factory=dict)

    def learn(self, expression: Node) -> None:
        for node in _inner_first(expression):
            if isinstance(node, Apply) and learns_labels(node) and node not in self.memory:
                per_row = [argument for argument in _operands(node) if self._is_per_row(argument)]
                for argument in per_row:
                    evaluate(argument, self._scope(), self.memory, populations=self._population)
                if per_row:
                    self.add_rows(partial(_distinct_examples, self._expressions(per_row)))
        evaluate(expression, self._scope(), self.memory, populations=self._population)

    def add_rows(self, examples: Callable[[pd.DataFrame], pd.DataFrame | None]) -> None:
        found = tree_reduce(self.frame, examples, _stacked)
        self.stand_in = self.stand_in if found is None else _stacked(self.stand_in, found)

    def check_subset(self) -> None:
        text = self.specification.subset
        if isinstance(text, str):
            value = evaluate(parse(text), self._scope(), self.memory, learning=False)
            if not (isinstance(value, Logical) and self._is_per_row(parse(text))):
                needs_all_rows("A 'subset' of row numbers or names, and not a condition on columns,")

    def _scope(self) -> TrainingScope:
        return TrainingScope(PandasSource(self.stand_in), self.specification.environment)

    def _is_per_row(self, node: Node) -> bool:
        return not set(variable_names(node)).isdisjoint(map(str, self.frame.columns))

    def _expressions(self, nodes: Sequence[Node]) -> "_Expressions":
        scope = self._scope()
        for node in nodes:
            evaluate(node, scope, self.memory, learning=False)
        return _Expressions(tuple(nodes), scope.captured, dict(self.memory))

    def _population(self, node: Node, column: int) -> Population | None:
        if not self._is_per_row(node):
            return None
        return SpreadNumbers(partial(self._reduce_column, node, column))

    def _reduce_column(
        self, node: Node, column: int, compute: Callable[[Floats], T], merge: Callable[[T, T], T]
    ) -> T | None:
        columns = PartitionedSource(self.frame).only(variable_names(node)).frame
        return tree_reduce(columns, partial(_on_numbers, self._expressions([node]), column, compute), merge)


def _operands(call: Apply) -> Iterator[Node]:
    """Its arguments, with those of interaction(list(a, b)) taken out of their list."""
    for argument in call.arguments:
        yield from (
            argument.arguments if isinstance(argument, Apply) and argument.function == "list" else [argument]
        )


def _inner_first(node: Node) -> Iterator[Node]:
    for child in children(node):
        yield from _inner_first(child)
    yield node


@dataclass(frozen=True)
class _Expressions:
    """What a worker needs to evaluate some nodes."""

    nodes: tuple[Node, ...]
    environment: dict[str, object]
    memory: Memory

    def values(self, partition: pd.DataFrame) -> list[Value]:
        scope = TrainingScope(PandasSource(partition), self.environment)
        return [evaluate(node, scope, self.memory, learning=False) for node in self.nodes]


def _on_numbers(
    expression: _Expressions, column: int, compute: Callable[[Floats], T], partition: pd.DataFrame
) -> T:
    with np.errstate(all="ignore"):
        return compute(Operand(expression.values(partition)[0], expression.nodes[0]).columns()[:, column])


def _distinct_examples(expressions: _Expressions, partition: pd.DataFrame) -> pd.DataFrame | None:
    """A row for each combination of the expressions' values."""
    keys = [array_of(value) for value in expressions.values(partition) if length(value) == len(partition)]
    return partition.iloc[_firsts(keys, ", ".join(map(deparse, expressions.nodes)))] if keys else None


def _complete_examples(
    specification: Specification, terms: Terms, memory: Memory, partition: pd.DataFrame
) -> pd.DataFrame | None:
    """For each level of each factor, a row that the model uses."""
    frame = evaluated(on_partition(specification, partition), terms, memory)
    firsts = [
        _firsts([array_of(rows_of(value, frame.positions))], label)
        for at, (label, value) in enumerate(zip(terms.variable_labels, frame.variables, strict=True))
        if isinstance(value, Factor) and at not in terms.groups
    ]
    rows = np.unique(np.concatenate([np.empty(0, np.intp), *firsts]))
    return partition.iloc[rows if frame.positions is None else frame.positions[rows]]


def _with_all_groups(
    extras: Extras, frame: Any, specification: Specification, terms: Terms, memory: Memory
) -> Extras:
    """`extras` with the groups of every partition, found in one pass, in place of the stand-in's."""
    groupings = [one for found in extras.plan.groupings.values() for one in found]
    if not groupings:
        return extras
    examples = partial(_group_examples, specification, terms, memory, groupings)
    tables = tree_reduce(frame, examples, _distinct_rows)
    if tables is None:
        raise InputError(NO_ROWS)
    known: dict[PlacedGrouping, GroupLevels] = {}
    for one, table in zip(groupings, tables, strict=True):
        nodes = tuple(terms.variables[at] for at in one.places)
        values = _Expressions(nodes, dict(specification.environment), memory).values(table)
        known[one] = grouping_of(one.names, values).levels
    levels = {extra: tuple(known[one] for one in found) for extra, found in extras.plan.groupings.items()}
    return replace(extras, levels=levels, codes={})


def _group_examples(
    specification: Specification,
    terms: Terms,
    memory: Memory,
    groupings: Sequence[PlacedGrouping],
    partition: pd.DataFrame,
) -> list[pd.DataFrame] | None:
    """For each grouping, the columns that it reads, in a row of each group that the model uses."""
    frame = evaluated(on_partition(specification, partition), terms, memory)
    if not frame.count:
        return None
    tables = []
    for names, places in groupings:
        found = grouping_of(
            names, [rows_of(cast(Value, frame.variables[at]), frame.positions) for at in places]
        )
        rows = example_rows(found.codes, found.levels.count)
        read = {name for at in places for name in variable_names(terms.variables[at])}
        columns = [str(name) in read for name in partition.columns]
        tables.append(partition.iloc[rows if frame.positions is None else frame.positions[rows], columns])
    return tables


def _distinct_rows(first: list[pd.DataFrame], second: list[pd.DataFrame]) -> list[pd.DataFrame]:
    return [table.drop_duplicates() for table in map(_stacked, first, second)]


def _firsts(keys: list[Any], label: str) -> Ints:
    table = pd.concat([pd.DataFrame(key) for key in keys], axis=1, ignore_index=True)
    rows = np.flatnonzero(~table.duplicated())
    if len(rows) > MAX_CONTRAST_LEVELS:
        raise LimitError(
            f"'{label}' has at least {len(rows):,} levels, and the limit for a factor is "
            f"{MAX_CONTRAST_LEVELS:,}."
        )
    return rows


def _stacked(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Dask's own concat changes the warning filters while it runs, which is not safe on threads."""
    if first.empty or second.empty:
        return second if first.empty else first
    shared = {
        name: _shared_categories(one, other)
        for name, one, other in zip(first.columns, first.dtypes, second.dtypes, strict=True)
        if isinstance(one, pd.CategoricalDtype) and isinstance(other, pd.CategoricalDtype)
    }
    parts = [first.copy(), second.copy()]
    for part in parts:
        for name, dtype in shared.items():
            part[name] = part[name].cat.set_categories(dtype.categories)
    return pd.concat(parts)


def _shared_categories(one: pd.CategoricalDtype, other: pd.CategoricalDtype) -> pd.CategoricalDtype:
    """Categories that each partition found and sorted for itself are sorted together."""
    if one.categories.equals(other.categories) or other.categories.empty:
        return one
    if one.categories.empty:
        return other
    if one.ordered:
        raise InputError("An ordered column has different categories in different partitions. Set them once.")
    both = one.categories.append(other.categories).unique()
    is_sorted = one.categories.is_monotonic_increasing and other.categories.is_monotonic_increasing
    return pd.CategoricalDtype(both.sort_values() if is_sorted else both)
