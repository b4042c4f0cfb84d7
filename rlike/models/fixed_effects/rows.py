"""The rows and columns of a model with fixed effects, instruments or clusters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from rlike.arrays import Bools, Floats
from rlike.design.after_fit import with_groups
from rlike.design.extras import Extra, Groups, GroupsArgument, Side
from rlike.design.frame import FormulaData, formula_data
from rlike.design.groups import Grouping
from rlike.design.layout import Layout
from rlike.design.specification import Specification
from rlike.design.variables import rows_of
from rlike.errors import ArgumentError, FormulaError, InputError, listing
from rlike.expressions.indicators import Indicators
from rlike.expressions.values import Value, array_of, incomplete_rows
from rlike.formulas.algebra import MODEL_OPERATORS, excerpt
from rlike.formulas.nodes import Apply, Name, Node, Number, Sum
from rlike.formulas.specials import bar_parts
from rlike.formulas.terms import Formula, Terms, all_terms, without_dots
from rlike.formulas.trees import children, variable_names
from rlike.inference.clustered import refuse_one_cluster
from rlike.models.fixed_effects.groups import informative_rows
from rlike.models.fixed_effects.regression import Block

_UNSUPPORTED = {
    **dict.fromkeys(("sw", "sw0", "csw", "csw0", "mvsw"), "fits several models. Fit each in a loop"),
    **dict.fromkeys(("l", "f", "d"), "needs a panel. Make the column with pandas' groupby().shift()"),
    "sunab": "is not supported. Interact cohort and period with i(period, i.cohort)",
}


@dataclass(frozen=True)
class Parts:
    """The parts of `y ~ x | fixed | endogenous ~ instruments`."""

    response: Node | None
    exogenous: Node
    fixed: Groups | None = None
    endogenous: Node | None = None
    instruments: Side | None = None

    @staticmethod
    def of(specification: Specification) -> "Parts":
        formula = specification.formula
        if isinstance(formula.response, Apply) and formula.response.function == "c":
            raise FormulaError("A fit has one response. Fit each of those in c() in a loop.")
        exogenous, *rest = (_rewritten(part, specification) for part in bar_parts(formula.right))
        # A dot leaves out the variables of the other parts.
        taken = {name for part in rest for name in variable_names(part)}
        columns = (
            tuple(name for name in specification.source.names if name not in taken)
            if specification.source
            else None
        )
        exogenous = without_dots(Formula(formula.response, exogenous), columns).right
        parts = Parts(formula.response, exogenous)
        if rest and isinstance(last := rest[-1], Apply) and last.function == "~":
            parts, rest = (
                replace(parts, endogenous=last.arguments[0], instruments=Side(last.arguments[-1])),
                rest[:-1],
            )
        if len(rest) > 1 or any(isinstance(one, Apply) and one.function == "~" for one in (exogenous, *rest)):
            raise FormulaError(
                "The formula's parts must be y ~ x | fixed effects | endogenous ~ instruments, where the "
                "second and third may be left out. Clusters go in cluster=."
            )
        if not rest or isinstance(rest[0], Number):
            return parts
        for one in _operands(rest[0]):
            if isinstance(one, Apply) and one.function in ("[", "[["):
                group, slope = excerpt(one.arguments[0]), excerpt(one.arguments[-1])
                raise FormulaError(
                    f"Varying slopes such as {excerpt(one)} cannot be absorbed. Add i({group}, {slope}) to "
                    "the regressors."
                )
        return replace(parts, fixed=Groups(rest[0]))

    @property
    def model(self) -> Formula:
        """The response on all the regressors."""
        extra = self.endogenous
        return Formula(
            self.response, self.exogenous if extra is None else Sum(extra, (("+", self.exogenous),))
        )

    @property
    def extras(self) -> list[Extra]:
        return [one for one in (self.fixed, self.instruments) if one]


def _operands(node: Node) -> Iterator[Node]:
    if isinstance(node, Sum) or (isinstance(node, Apply) and node.function in (*MODEL_OPERATORS, "~")):
        for part in children(node):
            yield from _operands(part)
    else:
        yield node


def _rewritten(node: Node, specification: Specification) -> Node:
    """With the prefix of i(a, i.b) spelled as a call. fixest's other notations are refused by name."""
    if isinstance(node, Sum):
        rest = tuple((sign, _rewritten(part, specification)) for sign, part in node.rest)
        return Sum(_rewritten(node.first, specification), rest)
    if not isinstance(node, Apply):
        return node
    if node.function in _UNSUPPORTED and not callable(specification.environment.get(node.function)):
        raise FormulaError(f"{excerpt(node)} {_UNSUPPORTED[node.function]}.")
    if node.function != "i":
        return replace(node, arguments=tuple(_rewritten(part, specification) for part in node.arguments))
    columns = specification.source.names if specification.source else ()
    arguments = [
        Apply("as.factor", (Name(part.text[2:]),), ("x",))
        if isinstance(part, Name) and part.text.startswith("i.") and part.text not in columns
        else part
        for part in node.arguments
    ]
    return replace(node, arguments=tuple(arguments))


def without_tildes(specification: Specification) -> Specification:
    """fixest and estimatr take the weights, offset and subset as formulas such as "~ w"."""

    def bare(given: object) -> object:
        text = repr(given) if isinstance(given, Formula) else given
        return text.strip().removeprefix("~") if isinstance(text, str) else text

    subset, weights, offset = map(bare, (specification.subset, specification.weights, specification.offset))
    return replace(specification, subset=subset, weights=weights, offset=offset)


def clustered_data(
    specification: Specification, model: Formula, extras: Sequence[Extra], name: str, clusters: object
) -> FormulaData:
    """The complete rows, with the argument `name` as their clusters. None of them may lack its cluster."""
    specification = replace(without_tildes(specification), groups={**specification.groups, name: clusters})
    argument = GroupsArgument(name)
    data = formula_data(specification, model, [*extras, argument])
    if data.is_partitioned:
        # Reaching for the rows gives the refusal that all models share.
        data.predictors.rows()
    design = data.design
    if clusters is None or not data.omitted_count:
        return data
    assert design.extras
    places = [at for one in design.extras.plan.groupings[argument] for at in one.places]
    if any(incomplete_rows(rows_of(cast(Value, design.values[at]), design.omitted)).any() for at in places):
        others = formula_data(
            replace(specification, groups={**specification.groups, name: None}), model, [*extras, argument]
        )
        with_groups(others, clusters, name)
    return data


def at_least_two(found: tuple[Grouping, ...]) -> tuple[Grouping, ...]:
    """The same clusters, if each way has at least two."""
    for one in found:
        if one.levels.count < 2:
            refuse_one_cluster(one.levels.name)
    return found


def refuse_absorbed_regressors(data: FormulaData, fixed: Sequence[Grouping]) -> None:
    """Marginal means average over the fixed effects, so those cannot also be factors of the grid."""
    terms = data.design.terms
    used = {name for at in terms.used for name in variable_names(terms.variables[at])}
    if both := [name for one in fixed for name in one.levels.names if name in used]:
        raise ArgumentError(
            f"{listing(both)} is both absorbed and among the regressors, so this fit has no marginal means. "
            "Fit it as a factor, or compare coefficients with linearHypothesis()."
        )


def only_rows(data: FormulaData, kept: Bools) -> FormulaData:
    """As if the other rows had been incomplete, so that groups which they alone had are unseen."""
    if kept.all():
        return data
    extras = data.predictors.extras
    assert extras
    groupings = {extra: extra.on(data.predictors) for extra in extras.codes}
    # Clusters that are a fixed effect keep sharing its codes.
    distinct = {id(one.codes): one for found in groupings.values() for one in found}
    fewer = {
        key: Grouping(one.levels, one.codes[kept]).without_empty_groups() for key, one in distinct.items()
    }
    for extra, found in groupings.items():
        extras = extras.with_groups(extra, [fewer[id(one.codes)] for one in found])
    data = replace(data, predictors=replace(data.predictors, extras=None)).take(np.flatnonzero(kept))
    design = replace(data.design, extras=extras, positions=data.predictors.positions)
    return replace(data, design=design, predictors=replace(data.predictors, extras=extras))


def positive_weights(data: FormulaData) -> Bools:
    return np.ones(data.n, bool) if data.weights is None else data.weights > 0


def without_exact_fits(
    data: FormulaData,
    fixed: Groups | None,
    kept: Bools,
    singletons: bool,
    sides: Floats | None,
    earlier: Sequence[str],
) -> tuple[FormulaData, list[str]]:
    """The rows of `kept` that tell something about the slopes, and all the reasons why others do not."""
    alone = constant = 0
    if fixed:
        kept, alone, constant = informative_rows(fixed.on(data.predictors), kept, singletons, sides)
    counts = {"alone in a fixed effect's group": alone, "in groups whose outcome never varies": constant}
    reasons = [*earlier, *(f"{count:,} {reason}" for reason, count in counts.items() if count)]
    if not kept.any():
        raise InputError(f"No row is left to fit. These were removed: {' and '.join(reasons)}.")
    return only_rows(data, kept), reasons


def indicators_in(data: FormulaData, terms: Terms) -> dict[int, Indicators]:
    """What each call of i() among the variables of `terms` learned."""
    learned = {at: data.design.memory.get(node) for at, node in enumerate(terms.variables)}
    return {at: one for at, one in learned.items() if isinstance(one, Indicators)}


def block_of(data: FormulaData, side: Side | None, has_constant: bool) -> tuple[Block, tuple[str, ...]]:
    """The columns to fit, and the names of all the columns, under fixest's names for those of i().

    A value of i() that no row in use has gets no column. Nor does its first, if the model has a constant.
    """
    rows = data.predictors if side is None else side.on(data.predictors)
    terms = data.design.terms if side is None else side.terms(data.predictors)
    layout, learned = rows.layout, indicators_in(data, terms)
    names, skipped = list(layout.names), set[int]()
    for term, parts in enumerate(layout.parts):
        places = np.flatnonzero(layout.term_of == term).tolist()
        for part in (part for part in parts if part.variable in learned):
            own, label = learned[part.variable], terms.variable_labels[part.variable]
            for at in places:
                names[at] = names[at].replace(label, own.names[0] if part.width == 1 else "", 1)
            if len(parts) == 1:
                matrix, used = array_of(cast(Value, rows.values[part.variable])), rows.positions
                filled = [
                    at
                    for at, column in zip(places, matrix.T, strict=True)
                    if (column if used is None else column[used]).any()
                ]
                skipped.update(set(places) - set(filled[own.needs_reference and has_constant :]))
                has_constant |= own.needs_reference
    kept = tuple(at for at in range(len(names)) if at not in skipped)
    return Block(kept, tuple(names[at] for at in kept), side), tuple(names)


def relabelled(data: FormulaData, names: tuple[str, ...], intercept: bool) -> FormulaData:
    """With these names for its columns, and without an intercept where fixed effects stand in for it."""
    layout: Layout = replace(data.predictors.layout, names=names, intercept=intercept)
    predictors = replace(data.predictors, layout=layout)
    return replace(data, design=replace(data.design, layout=layout), predictors=predictors)


def endogenous_columns(data: FormulaData, parts: Parts, block: Block) -> list[int]:
    """Where in `block` the columns of the endogenous terms are."""
    if parts.endogenous is None:
        return []
    assert parts.instruments
    own, exogenous, instruments = (
        {frozenset(label.split(":")): label for label in all_terms(Formula(None, right), None).term_labels}
        for right in (parts.endogenous, parts.exogenous, parts.instruments.right)
    )
    if both := [label for key, label in own.items() if key in exogenous or key in instruments]:
        raise FormulaError(f"{listing(both)} is endogenous, so it cannot also be exogenous or an instrument.")
    labels, terms = data.design.terms.term_labels, data.predictors.layout.term_of
    return [at for at, place in enumerate(block.places) if frozenset(labels[terms[place]].split(":")) in own]
