"""fixest's i(): a dummy for each value of a variable, alone or times another variable."""

from dataclasses import dataclass

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.errors import InputError, listing
from rlike.expressions import coerce
from rlike.expressions.calls import Call, Functions
from rlike.expressions.limits import MAX_CELLS, MAX_CONTRAST_LEVELS, check_size
from rlike.expressions.operands import Operand
from rlike.expressions.values import Factor, Logical, Matrix, Value, length
from rlike.formulas.deparse import deparse
from rlike.formulas.nodes import Apply, Node

functions = Functions()


@dataclass(frozen=True)
class Way:
    """One factor of i(). Its `values` fall in `bins`, which are numbered among `labels`.

    `kept` are the labels that get a column, and `references` those that were named as references.
    """

    name: str
    values: tuple[str, ...]
    bins: tuple[int, ...]
    labels: tuple[str, ...]
    kept: tuple[str, ...]
    references: tuple[str, ...]

    def columns(self, x: Operand) -> Ints:
        """Each row's column, from 0. It is -1 in a missing row, and one past the last for no column."""
        places = coerce.codes_in(self.labels, self.kept)
        columns = [len(self.kept) if places[one] < 0 else places[one] for one in self.bins]
        return coerce.recode(x.coded_by(self.values).codes, columns)


@dataclass(frozen=True)
class Indicators:
    """What i() learned. With `needs_reference`, its columns add up to a constant."""

    ways: tuple[Way, ...]
    names: tuple[str, ...]
    needs_reference: bool


@functions.define("i", "factor_var var ref keep bin ref2 keep2 bin2")
def _i(call: Call) -> Value:
    x, other = call["factor_var"], call.get("var")
    # In i(year, 1984) the second argument is the reference.
    reference = other if other is not None and length(other.value) != length(x.value) else None
    learned = call.learn(lambda: _learn(call, x, None if reference else other, reference))
    columns, width = learned.ways[0].columns(x), len(learned.names)
    is_missing, multiplier = columns < 0, None
    if len(learned.ways) > 1:
        inner, size = learned.ways[1].columns(call["var"]), len(learned.ways[1].kept)
        is_missing |= inner < 0
        columns = np.where(inner < size, columns * size + inner, width)
    elif learned.names[0] != f"{learned.ways[0].name}::{learned.ways[0].kept[0]}":
        multiplier = call["var"].vector()
        is_missing |= np.isnan(multiplier)
    check_size(len(columns) * width, MAX_CELLS, call.text, "cells")
    rows = np.flatnonzero(~is_missing & (columns < width))
    entries = np.ones(1) if multiplier is None else multiplier[rows]
    matrix: Floats = np.zeros((len(columns), width), _narrowest(entries, bool(is_missing.any())), order="F")
    matrix[rows, columns[rows]] = entries
    if is_missing.any():
        matrix[is_missing] = np.nan
    return Matrix(matrix, learned.names)


def _narrowest(entries: Floats, has_gaps: bool) -> type:
    """An event study's dummies need only a byte each."""
    if not ((entries == 0) | (entries == 1)).all():
        return np.float64
    return np.float32 if has_gaps else np.int8


def _learn(call: Call, x: Operand, other: Operand | None, reference: Operand | None) -> Indicators:
    ways = [_way(call, x, "", reference or call.get("ref"))]
    names = [f"{ways[0].name}::{label}" for label in ways[0].kept]
    if other is not None and isinstance(other.value, Factor):
        ways.append(_way(call, other, "2", call.get("ref2")))
        check_size(len(names) * len(ways[1].kept), MAX_CONTRAST_LEVELS, call.text, "columns")
        names = [f"{name}:{ways[1].name}::{label}" for name in names for label in ways[1].kept]
    elif other is not None:
        names = [f"{name}:{deparse(other.node)}" for name in names]
    check_size(len(names), MAX_CONTRAST_LEVELS, call.text, "columns")
    is_dummy = other is None or len(ways) > 1
    return Indicators(tuple(ways), tuple(names), is_dummy and all(way.kept == way.labels for way in ways))


def _way(call: Call, x: Operand, suffix: str, reference: Operand | None) -> Way:
    values = coerce.drop_unused(x.factor()).levels
    renamed = _binned(call, x, values, "bin" + suffix)
    labels = tuple(dict.fromkeys(renamed))
    if reference is not None and isinstance(reference.value, Logical) and not isinstance(x.value, Logical):
        references = labels[:1] if reference.value.codes[0] > 0 else ()
    else:
        references = () if reference is None else _chosen(call, x, labels, reference, "ref" + suffix)
    keep = call.get("keep" + suffix)
    wanted = labels if keep is None else _chosen(call, x, labels, keep, "keep" + suffix)
    if not (kept := tuple(label for label in wanted if label not in references)):
        raise InputError(f"{call.text} leaves no value of {x.label} with a column.")
    return Way(_name(x.node), values, tuple(coerce.codes_in(renamed, labels)), labels, kept, references)


def _name(node: Node) -> str:
    """The prefix in i(a, i.b) becomes as.factor(x = b), and is not shown."""
    is_prefixed = isinstance(node, Apply) and (node.function, node.keywords) == ("as.factor", ("x",))
    return deparse(node.arguments[0] if isinstance(node, Apply) and is_prefixed else node)


def _chosen(call: Call, x: Operand, labels: tuple[str, ...], given: Operand, formal: str) -> tuple[str, ...]:
    """The labels that an argument names. A text may be the start of just one label."""
    wanted = set(coerce.texts_of(given.value))
    if isinstance(given.value, Factor):
        for text in wanted - set(labels):
            starting = [label for label in labels if label.startswith(text)]
            wanted.update(starting if len(starting) == 1 else ())
    else:
        numbers = coerce.text_numbers(labels)
        wanted.update(
            label for label, is_in in zip(labels, np.isin(numbers, given.vector()), strict=True) if is_in
        )
    if not (found := tuple(label for label in labels if label in wanted)):
        raise InputError(
            f"In {call.text}, '{formal}' names no value of {x.label}, whose values are {listing(labels)}."
        )
    return found


def _binned(call: Call, x: Operand, values: tuple[str, ...], formal: str) -> list[str]:
    """The label of each value. A bin is a vector of values, and several go in list(name = values, ...)."""
    node = call.syntax(formal)
    if node is None:
        return list(values)
    bins = [("", node)]
    if isinstance(node, Apply) and node.function in ("list", "."):
        bins = list(zip(node.keywords or [""] * len(node.arguments), node.arguments, strict=True))
    labels: dict[str, str] = {}
    for name, members in bins:
        found = _chosen(call, x, values, call.operand(members), formal)
        labels |= dict.fromkeys(found, name or found[0])
    return [labels.get(value, value) for value in values]
