"""The first steps of R's model frame: evaluate every variable, choose the rows, and drop the missing."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from rlike.arrays import Bools, Ints
from rlike.design.outside_rows import training_scope
from rlike.design.row_arguments import RowArguments
from rlike.design.scope import TrainingScope
from rlike.design.sources import Index
from rlike.design.specification import Specification, is_argument
from rlike.design.variables import infinite_rows, is_clean
from rlike.errors import InputError, listing
from rlike.expressions.evaluator import Memory, evaluate
from rlike.expressions.values import Logical, Numeric, Value, array_of, incomplete_rows, length
from rlike.formulas.nodes import Name, Node
from rlike.formulas.terms import Terms
from rlike.row_results import index_of


@dataclass(frozen=True)
class Evaluated:
    """A model's variables on all rows, None for removed ones. `subset` chose `chosen`, of which
    `positions` are complete; None means all. `gaps` counts the missing values among the chosen.
    """

    terms: Terms
    scope: TrainingScope
    memory: Memory
    variables: list[Value | None]
    labels: Index
    weights: Numeric | None
    offset: Numeric | None
    chosen: Ints | None
    positions: Ints | None
    gaps: dict[str, int]

    @property
    def chosen_count(self) -> int:
        return len(self.labels if self.chosen is None else self.chosen)

    @property
    def count(self) -> int:
        return len(self.labels if self.positions is None else self.positions)

    def require_rows(self) -> None:
        if not self.chosen_count:
            raise InputError("The data has no rows." if self.chosen is None else "'subset' chooses no rows.")
        if not self.count:
            worst = max(self.gaps, key=self.gaps.__getitem__)
            raise InputError(
                f"No row is complete: '{worst}' is missing in {self.gaps[worst]:,} of "
                f"{self.chosen_count:,} rows."
            )


def evaluated(
    specification: Specification, terms: Terms, learned: Memory | None = None, for_fit: bool = True
) -> Evaluated:
    """Terms learn from these rows, unless they have `learned` already."""
    learning = learned is None
    memory = {} if learned is None else learned
    used = terms.used | terms.extras

    scope = training_scope(specification, terms)
    named = {
        label: evaluate(node, scope, memory, learning)
        if at in used
        else _gaps(_missing_in_removed(node, scope, memory, learning))
        for at, (label, node) in enumerate(zip(terms.variable_labels, terms.variables, strict=True))
        if not (at in terms.groups and is_argument(node))
    }
    arguments = RowArguments(_row_labels(named, scope), scope, memory, learning)
    if terms.groups:
        for node, (name, array) in specification.group_arrays().items():
            if node in terms.variables:
                named[f"({name})"] = arguments.vector(array, name)
    weights = offset = chosen = None
    if specification.weights is not None:
        named["(weights)"] = weights = arguments.numbers(specification.weights, "weights")
    if specification.offset is not None:
        named["(offset)"] = offset = arguments.numbers(specification.offset, "offset")
    if specification.subset is not None:
        chosen, undecided = arguments.subset(specification.subset)
        if undecided is not None:
            named["(subset)"] = _gaps(undecided)

    with np.errstate(all="ignore"):
        suspect = {name: value for name, value in named.items() if not is_clean(value)}
    positions, gaps = chosen, dict[str, int]()
    if suspect and (for_fit or specification.na_action != "na.pass"):
        positions, gaps = _complete_rows(suspect, arguments, chosen)
        if gaps and specification.na_action in ("na.fail", "na.pass"):
            raise InputError(
                f"There are missing values in {listing(list(gaps))}, and na_action is "
                f"'{specification.na_action}'."
            )
        if for_fit:
            _refuse_infinite(suspect, arguments.index, positions)
    in_use = [named.get(label) if at in used else None for at, label in enumerate(terms.variable_labels)]
    return Evaluated(terms, scope, memory, in_use, arguments.index, weights, offset, chosen, positions, gaps)


def _missing_in_removed(node: Node, scope: TrainingScope, memory: Memory, learning: bool) -> Bools:
    """The missing rows of a removed variable. It may hold anything at all, so it is not converted."""
    if scope.source and isinstance(node, Name) and node.text in scope.source.names:
        return scope.source.missing(node.text)
    return incomplete_rows(evaluate(node, scope, memory, learning))


def _gaps(missing: Bools) -> Logical:
    return Logical(-missing.astype(np.int8))


def _row_labels(variables: Mapping[str, Value], scope: TrainingScope) -> Index:
    if not variables:
        if scope.index is None:
            raise InputError("A formula with no variables needs data=.")
        return scope.index
    first = next(iter(variables))
    count = length(variables[first])
    for label, value in variables.items():
        rows, *columns = array_of(value).shape
        if rows != count:
            raise InputError(f"Variable lengths differ: '{first}' has {count:,} and '{label}' has {rows:,}.")
        if columns == [0]:
            raise InputError(f"'{label}' is a matrix with no columns.")
    if scope.index is not None and len(scope.index) == count:
        return scope.index
    return index_of(
        [one for one in scope.outside.values() if getattr(one, "shape", ())[:1] == (count,)], count
    )


def _complete_rows(
    suspect: Mapping[str, Value], arguments: RowArguments, chosen: Ints | None
) -> tuple[Ints | None, dict[str, int]]:
    missing = np.zeros(len(arguments.index), dtype=bool)
    counts = {}
    unmatched = {f"({name})": absent for name, absent in arguments.unmatched.items()}
    for name, value in suspect.items():
        gaps = incomplete_rows(value)
        if count := int(np.count_nonzero(gaps if chosen is None else gaps[chosen])):
            counts[name] = count
        # A row that a Series lacks must be missing for another reason.
        absent = unmatched.get(name)
        missing |= gaps if absent is None else gaps & ~absent
    arguments.check_matched(chosen, missing)
    if not counts:
        return chosen, counts
    return (np.flatnonzero(~missing) if chosen is None else chosen[~missing[chosen]]), counts


def _refuse_infinite(suspect: Mapping[str, Value], labels: Index, positions: Ints | None) -> None:
    for name, value in suspect.items():
        infinite = infinite_rows(value)
        rows = np.flatnonzero(infinite) if positions is None else positions[infinite[positions]]
        if len(rows):
            raise InputError(
                f"'{name}' is infinite (Inf) in row {listing(labels[rows].tolist(), 3)}. "
                "Drop those rows with subset=, or change the term."
            )
