"""What a model reads from its data besides its terms: groups, other formulas and plain variables.

A fitter describes each as a `Variable`, `Side`, `Groups`, `GroupsArgument`, `Inputs` or `Constant`, and
hands them to `formula_data`. Their variables join the model frame, so `subset` and missing values treat them
as they treat the rest. `extra.on(rows)` then gives the extra for any `Predictors` of that model:
`data.predictors`, a `take` of them, a Dask partition's within `data.reduce`, or `design.read(newdata)`.
New rows need an extra's columns only if `on` is called. Extras compare by value, so an equal one will do.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, cast

from rlike.arrays import Ints
from rlike.design.groups import Grouping, GroupLevels, grouping_of
from rlike.design.keeping import verify_checksums
from rlike.design.layout import Layout, lay_out
from rlike.design.predictors import Predictors
from rlike.design.scope import TrainingScope
from rlike.design.sources import PartitionedSource
from rlike.design.specification import Specification, argument_columns, argument_node
from rlike.design.variables import rows_of, total_offset
from rlike.expressions.evaluator import evaluate
from rlike.expressions.values import Value, array_of
from rlike.formulas.deparse import deparse, label
from rlike.formulas.nodes import Apply, Name, Node
from rlike.formulas.specials import Crossing, crossings
from rlike.formulas.terms import Formula, Terms, all_terms
from rlike.formulas.trees import children, variable_names

if TYPE_CHECKING:
    from rlike.design.new_scope import NewScope


@dataclass(frozen=True)
class Variable:
    """An expression with a value for each row, such as the `x` or `by` of a smooth.

    A factor loses its unused levels, and new rows must keep to the rest.
    """

    node: Node

    def on(self, rows: Predictors) -> Value:
        """Its value in these rows. It may be the user's own array: never write to it."""
        extras = _extras(rows)
        return rows_of(extras.whole(rows, extras.plan.places[label(self.node)]), rows.positions)


@dataclass(frozen=True)
class Side:
    """The right side of another formula, such as the instruments or the left of `(x | g)`."""

    right: Node

    def on(self, rows: Predictors) -> Predictors:
        """Its model matrix and its own offset() in these rows. `tables.with_intercept` makes it whole."""
        extras, terms = _extras(rows), self.terms(rows)
        values = extras.plan.side_values(self, lambda at: extras.whole(rows, at))
        offset = total_offset(terms, values, None)
        offset = offset if offset is None or rows.positions is None else offset[rows.positions]
        return replace(rows, layout=self.layout(rows), values=values, offset=offset, extras=None)

    def terms(self, rows: Predictors) -> Terms:
        return _extras(rows).plan.sides[self]

    def layout(self, rows: Predictors) -> Layout:
        """Its columns. This needs no rows, so `rows` may be those of a Dask DataFrame."""
        return _extras(rows).layouts[self]


class _Grouped:
    def on(self, rows: Predictors) -> tuple[Grouping, ...]:
        """The group of each of these rows, for each grouping. Unseen groups are marked, not refused."""
        extras, levels = _extras(rows), self.levels(rows)
        if self in extras.codes:
            return tuple(map(Grouping, levels, extras.codes[self]))
        return tuple(
            known.match([rows_of(extras.whole(rows, at, as_group=True), rows.positions) for at in one.places])
            for known, one in zip(levels, extras.plan.groupings[self], strict=True)
        )

    def levels(self, rows: Predictors) -> tuple[GroupLevels, ...]:
        """The groups of the whole fit. This needs no rows, so `rows` may be those of a Dask DataFrame."""
        return _extras(rows).levels[self]


@dataclass(frozen=True)
class Groups(_Grouped):
    """The groupings that an expression spells: one for `g`, `a:b` or `a^b`, and two for `a/b` or `a + b`."""

    node: Node


@dataclass(frozen=True)
class GroupsArgument(_Grouped):
    """The groupings of an argument in `specify(..., groups={"cluster": cluster})`; none if it is None.

    The user may give text as for `Groups`, with or without `~`, a list of columns' names, an array, or a
    table with a column for each grouping.
    """

    name: str


@dataclass(frozen=True)
class Constant:
    """An expression in the caller's variables, such as the `k` of a smooth. The fit keeps those variables."""

    node: Node

    def on(self, rows: Predictors) -> Value:
        return _extras(rows).constants[self]


@dataclass(frozen=True)
class Inputs:
    """The variables of an expression that has no terms, as in `nls`, apart from its `parameters`.

    Columns, and the caller's vectors that are as long as the data, have a value for each row. The rest are
    constants. The fit keeps the caller's functions that the expression calls, for `design.function`.
    """

    node: Node
    parameters: tuple[str, ...] = ()

    def on(self, rows: Predictors) -> dict[str, Value]:
        return {name: extra.on(rows) for name, extra in _extras(rows).plan.inputs[self].items()}


Extra: TypeAlias = Variable | Side | Groups | GroupsArgument | Constant | Inputs


class PlacedGrouping(NamedTuple):
    names: tuple[str, ...]
    places: tuple[int, ...]


@dataclass(frozen=True)
class Plan:
    """Where in the model frame each extra finds its variables. `places` goes by label."""

    asked: tuple[Extra, ...] = ()
    places: dict[str, int] = field(default_factory=dict)
    sides: dict[Side, Terms] = field(default_factory=dict)
    groupings: dict[_Grouped, tuple[PlacedGrouping, ...]] = field(default_factory=dict)
    inputs: dict[Inputs, dict[str, Variable | Constant]] = field(default_factory=dict)

    def side_values(self, side: Side, value: Callable[[int], Value | None]) -> tuple[Value | None, ...]:
        terms = self.sides[side]
        used = terms.used
        return tuple(
            value(self.places[name]) if at in used else None for at, name in enumerate(terms.variable_labels)
        )


@dataclass(frozen=True)
class Extras:
    """What a design learned about its extras.

    `codes` numbers the rows in use, where that is already known. `scope` reads new rows.
    """

    plan: Plan = field(default_factory=Plan)
    layouts: Mapping[Side, Layout] = field(default_factory=dict)
    constants: Mapping[Constant, Value] = field(default_factory=dict)
    levels: Mapping[_Grouped, tuple[GroupLevels, ...]] = field(default_factory=dict)
    codes: Mapping[_Grouped, tuple[Ints, ...]] = field(default_factory=dict)
    scope: "NewScope | None" = None

    def whole(self, rows: Predictors, at: int, as_group: bool = False) -> Value:
        """A variable of the model frame, in all the rows that `rows` picks from."""
        verify_checksums(rows.checksums)
        if self.scope is None:
            return cast(Value, rows.values[at])
        return self.scope.group(at) if as_group else cast(Value, rows.values[at] or self.scope.variable(at))

    def take(self, rows: Ints) -> "Extras":
        return replace(self, codes={key: tuple(one[rows] for one in all) for key, all in self.codes.items()})

    def with_groups(self, extra: _Grouped, found: Sequence[Grouping]) -> "Extras":
        return replace(
            self,
            levels={**self.levels, extra: tuple(one.levels for one in found)},
            codes={**self.codes, extra: tuple(one.codes for one in found)},
        )


def _extras(rows: Predictors) -> Extras:
    assert rows.extras is not None, "formula_data() was given no extras."
    return rows.extras


def planned(
    specification: Specification, terms: Terms, extras: Iterable[Extra], columns: tuple[str, ...] | None
) -> tuple[Terms, Plan]:
    """`terms` with the variables of the extras after its own. A dot in a `Side` stands for `columns`."""
    plan = Plan(tuple(dict.fromkeys(extras)), {name: at for at, name in enumerate(terms.variable_labels)})
    variables = list(terms.variables)
    plain: set[int] = set()

    def place(node: Node) -> int:
        at = plan.places.setdefault(label(node), len(variables))
        if at == len(variables):
            variables.append(node)
        return at

    for extra in plan.asked:
        match extra:
            case Variable(node):
                plain.add(place(node))
            case Side(right):
                side = plan.sides[extra] = all_terms(Formula(None, right), columns)
                places = list(map(place, side.variables))
                plain.update(places[at] for at in side.used)
            case Inputs():
                inputs = plan.inputs[extra] = _inputs(specification, extra, terms)
                plain.update(place(one.node) for one in inputs.values() if isinstance(one, Variable))
            case Groups() | GroupsArgument():
                plan.groupings[extra] = tuple(
                    PlacedGrouping(names, tuple(map(place, nodes)))
                    for names, nodes in named_crossings(specification, extra)
                )
    grouped = {at for found in plan.groupings.values() for one in found for at in one.places}
    return replace(
        terms,
        variables=tuple(variables),
        variable_labels=tuple(plan.places),
        extras=frozenset((plain | grouped) - terms.used),
        groups=frozenset(grouped - plain - terms.used),
    ), plan


def named_crossings(
    specification: Specification, extra: Groups | GroupsArgument
) -> list[tuple[tuple[str, ...], Crossing]]:
    """For each grouping, its variables as the user knows them and as they are evaluated."""
    node = extra.node if isinstance(extra, Groups) else specification.groups_node(extra.name)
    if node is None:
        assert isinstance(extra, GroupsArgument)
        columns = argument_columns(extra.name, specification.groups[extra.name])
        return [((name.removeprefix(f"{extra.name}$"),), (argument_node(name),)) for name in columns]
    return [
        (
            tuple(one.text if isinstance(one, Name) else deparse(one) for one in nodes),
            tuple(map(_bare, nodes)),
        )
        for nodes in crossings(node)
    ]


def _bare(node: Node) -> Node:
    """factor(g) has the groups of g, but would label them all and refuse new ones."""
    match node:
        case Apply("factor" | "as.factor", (inner,)):
            return _bare(inner)
    return node


def _inputs(specification: Specification, extra: Inputs, terms: Terms) -> dict[str, Variable | Constant]:
    source = specification.source
    names = [name for name in variable_names(extra.node) if name not in extra.parameters]
    columns = set(source.names if source else ())
    scope = TrainingScope(None, specification.environment)
    outside = {*names, *(name for node in terms.variables for name in variable_names(node))} - columns
    # The d of d$y is a frame, and has no size to compare.
    outside = {name for name in outside if name in names or scope.frame(name) is None}
    sizes = {name: len(array_of(value)) for name in outside if (value := scope.value(name))}
    if source is None or columns.isdisjoint(names):
        rows = max(sizes.values(), default=0)
    else:
        rows = 0 if isinstance(source, PartitionedSource) or not sizes else len(source.loaded(names).index)

    def is_per_row(name: str) -> bool:
        # An unknown name is left for the model frame to report, with the columns that it resembles.
        return sizes[name] >= rows > 1 if name in sizes else name in columns or name not in ("pi", "T", "F")

    return {name: Variable(Name(name)) if is_per_row(name) else Constant(Name(name)) for name in names}


def learned_extras(
    plan: Plan,
    values: Sequence[Value | None],
    positions: Ints | None,
    scope: TrainingScope,
    contrasts: Mapping[str, object],
) -> Extras:
    """Lays out the sides, numbers the groups, and has `scope` capture what the constants need."""
    layouts = {
        side: lay_out(terms, plan.side_values(side, values.__getitem__), contrasts_of(terms, contrasts))
        for side, terms in plan.sides.items()
    }
    caller = TrainingScope(None, scope.environment, captured=scope.captured, checksums=scope.checksums)
    for inputs in plan.inputs:
        for name in _functions(inputs.node):
            caller.function(name)
    wanted = [*plan.asked, *(one for inputs in plan.inputs.values() for one in inputs.values())]
    constants = {one: evaluate(one.node, caller, {}) for one in wanted if isinstance(one, Constant)}
    extras = Extras(plan, layouts, constants)
    # Clusters are often a fixed effect too, and are then numbered once.
    found = {
        one: grouping_of(one.names, [rows_of(cast(Value, values[at]), positions) for at in one.places])
        for one in set().union(*plan.groupings.values())
    }
    for extra, groupings in plan.groupings.items():
        extras = extras.with_groups(extra, [found[one] for one in groupings])
    return extras


def contrasts_of(terms: Terms, contrasts: Mapping[str, object]) -> dict[str, object]:
    """Those that are for the variables of these terms."""
    labels = {terms.variable_labels[at].strip("`") for members in terms.members for at in members}
    return {name: spec for name, spec in contrasts.items() if name.strip("`") in labels}


def _functions(node: Node) -> Iterator[str]:
    if isinstance(node, Apply):
        yield node.function
    for part in children(node):
        yield from _functions(part)
