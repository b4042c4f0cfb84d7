"""Functions that make factors. Their levels are learned, so a new row is coded as a fitted one was."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rlike.arrays import numerals
from rlike.errors import InputError, listing, suggestion
from rlike.expressions import coerce
from rlike.expressions.calls import Call, Functions, called
from rlike.expressions.contrasts import (
    CONTRASTS,
    contrast_for,
    contrast_name,
    polynomial,
    resized,
    treatment,
)
from rlike.expressions.limits import MAX_CONTRAST_LEVELS, MAX_LEVELS, check_size
from rlike.expressions.operands import Operand, common_length
from rlike.expressions.values import Contrast, Factor, Matrix, Numeric, Value, is_missing, length
from rlike.formulas.nodes import Apply, Name, String

functions = Functions()


@dataclass(frozen=True, slots=True)
class Labelling:
    """The values that a factor tells apart, and their labels.

    `excluded` values become NA. Where the user listed the values, it is None and so do all others.
    `missing` is the place of the value that stands for NA, or -1.
    """

    values: tuple[str, ...]
    labels: tuple[str, ...]
    ordered: bool
    excluded: tuple[str, ...] | None
    missing: int


def _name_for_missing(levels: Sequence[str]) -> str:
    return "<NA>" if "NA" in levels else "NA"


def _learn_labelling(call: Call, own: Factor) -> Labelling:
    call.require_in_memory(*map(call.syntax, ("levels", "labels", "exclude")))
    listed = call.get("levels")
    exclude = call["exclude"].value if call.syntax("exclude") else None
    keeps_missing = exclude is not None and not is_missing(exclude).any()
    excluded = () if exclude is None else coerce.drop_unused(coerce.as_factor(exclude)).levels
    if listed is None:
        values = [*coerce.drop_unused(own).levels]
        gaps = [False] * len(values) + [True] * bool(keeps_missing and (own.codes < 0).any())
    else:
        values, gaps = coerce.texts_of(listed.value), is_missing(listed.value).ravel(order="F").tolist()
    entries = [None if gap else value for value, gap in itertools.zip_longest(values, gaps)]
    entries = [entry for entry in entries if entry not in excluded and (entry is not None or keeps_missing)]
    if len(set(entries)) < len(entries):
        raise InputError(f"In {call.text}, 'levels' lists a value twice.")
    gap = _name_for_missing([entry for entry in entries if entry])
    texts = tuple(gap if entry is None else entry for entry in entries)
    return Labelling(
        texts,
        _labels(call, texts),
        call.flag("ordered", own.ordered or called(call) == "ordered"),
        excluded if listed is None else None,
        entries.index(None) if None in entries else -1,
    )


def _labels(call: Call, values: tuple[str, ...]) -> tuple[str, ...]:
    given = call.get("labels")
    labels = values if given is None else tuple(coerce.texts_of(given.value))
    if len(labels) == len(values):
        return labels
    if len(labels) == 1:
        return tuple(f"{labels[0]}{place + 1}" for place in range(len(values)))
    raise InputError(f"{call.text} has {len(labels)} labels for the {len(values)} levels {listing(values)}.")


def _apply_labelling(labelling: Labelling, x: Operand, own: Factor) -> Factor:
    if labelling.excluded is not None and own.levels != labelling.values:
        own = x.coded_by(labelling.values + labelling.excluded)
    codes = own.codes
    if own.levels != labelling.values:
        codes = coerce.recode(codes, coerce.level_places(own, labelling.values, isinstance(x.value, Numeric)))
    if labelling.missing >= 0:
        codes = np.where(is_missing(x.value).ravel(order="F"), labelling.missing, codes.astype(np.intp))
    return coerce.labelled(codes, labelling.labels, labelling.ordered)


@functions.define("factor", "x levels labels exclude ordered")
@functions.define("ordered", "x levels labels exclude")
def _factor(call: Call) -> Value:
    x = call["x"]
    own = x.factor()
    return _apply_labelling(call.learn(lambda: _learn_labelling(call, own), partitionable=True), x, own)


def _as_fitted(call: Call, x: Operand, factor: Factor) -> Factor:
    """`factor` itself on the fitted rows; on others, `x` with the levels that it had there."""
    levels, ordered = call.learn(lambda: (factor.levels, factor.ordered), partitionable=True)
    return replace(factor, ordered=ordered) if levels == factor.levels else x.coded_by(levels, ordered)


@functions.define("as.factor as.ordered droplevels", "x")
def _as_factor(call: Call) -> Value:
    x, name = call["x"], called(call)
    factor = x.factor()
    if name == "droplevels" or (name == "as.ordered" and not factor.ordered):
        factor = replace(coerce.drop_unused(factor), ordered=factor.ordered or name == "as.ordered")
    return _as_fitted(call, x, factor)


@functions.define("relevel", "x ref")
def _relevel(call: Call) -> Value:
    x = call["x"]

    def learn() -> tuple[str, ...]:
        if not isinstance(x.value, Factor) or x.value.ordered:
            raise InputError(
                f"relevel() needs text or an unordered factor, which {x.label} is not. Use factor()."
            )
        levels = x.value.levels
        if isinstance(call["ref"].value, Factor):
            first = call.string("ref", "")
        elif call.whole("ref") <= len(levels):
            first = levels[call.whole("ref") - 1]
        else:
            raise InputError(
                f"A numeric 'ref' is a position, and {x.label} has {len(levels)} levels. Quote a label."
            )
        if first not in levels:
            raise InputError(
                f"'{first}' is not a level of {x.label}: {listing(levels)}.{suggestion(first, levels)}"
            )
        return (first, *(level for level in levels if level != first))

    return x.coded_by(call.learn(learn, partitionable=True))


@functions.define("addNA", "x ifany")
def _add_na(call: Call) -> Value:
    x = call["x"]
    own = x.factor()
    levels, ordered, added = call.learn(
        lambda: (own.levels, own.ordered, bool((own.codes < 0).any()) or not call.flag("ifany")),
        partitionable=True,
    )
    factor = x.coded_by(levels, ordered)
    if not added:
        return factor
    return Factor(
        np.where(factor.codes < 0, len(levels), factor.codes), (*levels, _name_for_missing(levels)), ordered
    )


def crossed(
    factors: Sequence[Factor], operands: Sequence[Operand], sep: str, first_slowest: bool = False
) -> Factor:
    """The combinations that occur, by default with the first factor varying fastest."""
    rows = common_length(
        [Operand(factor, operand.node) for factor, operand in zip(factors, operands, strict=True)]
    )
    parts = [np.broadcast_to(factor.codes, rows) for factor in factors]
    complete = np.logical_and.reduce([part >= 0 for part in parts])
    parts = [part[complete] for part in parts]
    combinations = np.zeros(len(parts[0]), np.int64)
    for part, factor in list(zip(parts, factors, strict=True))[:: 1 if first_slowest else -1]:
        # Renumbering at each step keeps the product of many level counts from overflowing.
        combinations = pd.factorize(combinations * len(factor.levels) + part, sort=True)[0]
    examples = np.empty(combinations.max(initial=-1) + 1, np.intp)
    examples[combinations] = np.arange(len(combinations))
    words = [
        [factor.levels[code] for code in part[examples].tolist()]
        for part, factor in zip(parts, factors, strict=True)
    ]
    codes = np.full(rows, -1)
    codes[complete] = combinations
    return Factor(codes, tuple(map(sep.join, zip(*words, strict=True))))


def _every_combination(call: Call, levels: Sequence[tuple[str, ...]], sep: str) -> tuple[str, ...]:
    check_size(math.prod(map(len, levels)), MAX_LEVELS, f"Without drop = TRUE, {call.text}", "levels")
    if call.flag("lex.order"):
        return tuple(map(sep.join, itertools.product(*levels)))
    return tuple(sep.join(reversed(words)) for words in itertools.product(*reversed(levels)))


@functions.define("interaction", "... drop sep lex.order")
def _interaction(call: Call) -> Value:
    only = call.node.arguments[call.left[0]] if len(call.left) == 1 else None
    listed = only.arguments if isinstance(only, Apply) and only.function == "list" else ()
    operands = [call.operand(node) for node in listed] or call.dots(named=True) or [call["..."]]
    factors, sep = [operand.factor() for operand in operands], call.string("sep", ".")
    seen = crossed(factors, operands, sep, call.flag("lex.order"))

    def learn() -> tuple[str, ...]:
        levels = (
            seen.levels if call.flag("drop") else _every_combination(call, [f.levels for f in factors], sep)
        )
        if len(set(levels)) < len(levels):
            raise InputError(
                f"In {call.text}, different combinations get the same label. Choose another 'sep'."
            )
        return levels

    return Operand(seen, call.node).coded_by(call.learn(learn, partitionable=True))


@functions.define("C", "object contr how.many base")
def _with_contrast(call: Call) -> Value:
    x = call["object"]

    def learn() -> Factor:
        factor = x.factor()
        if isinstance(x.value, Numeric | Matrix):
            raise InputError(f"C() needs a factor, and {x.label} is numeric. Write factor() around it.")
        return Factor(
            np.empty(0, np.int8), factor.levels, factor.ordered, contrast=_chosen_contrast(call, x, factor)
        )

    fitted = call.learn(learn, partitionable=True)
    return replace(fitted, codes=x.coded_by(fitted.levels).codes)


def _chosen_contrast(call: Call, x: Operand, factor: Factor) -> str | Contrast:
    node = call.syntax("contr") or Name("poly" if factor.ordered else "treatment")
    word = node.text if isinstance(node, Name) else node.value if isinstance(node, String) else ""
    name = contrast_name(word) or contrast_name(f"contr.{word}")
    label = x.label.strip("'")
    if name and call.syntax("how.many") is None and call.syntax("base") is None:
        return name
    if call.syntax("base"):
        if name != "contr.treatment":
            raise InputError(f"In {call.text}, 'base' belongs to treatment contrasts only.")
        contrast = treatment(factor.levels, call.whole("base"))
    elif name:
        contrast = contrast_for(name, factor.levels, label)
    else:
        spec: object = call.evaluation.scope.function(word) or call["contr"].value
        spec = coerce.texts_of(spec)[0] if isinstance(spec, Factor) and length(spec) == 1 else spec
        contrast = contrast_for(spec, factor.levels, label)
    return resized(contrast, call.whole("how.many", len(factor.levels) - 1), label)


@functions.define("contr.treatment", "n base")
@functions.define(" ".join(name for name in CONTRASTS if name not in ("contr.treatment", "contr.poly")), "n")
@functions.define("contr.poly", "n scores")
def _contrast_matrix(call: Call) -> Value:
    contrast = named_contrast(call)[1]
    return Matrix(contrast.matrix, contrast.suffixes)


def named_contrast(call: Call) -> tuple[tuple[str, ...], Contrast]:
    """The levels and the coding that a call such as contr.sum(3) means."""
    n, scores = call["n"].value, call.numbers("scores")
    count = length(n) if length(n) > 1 else call.whole("n", minimum=2)
    check_size(count, MAX_CONTRAST_LEVELS, call.text, "levels")
    levels = tuple(coerce.texts_of(n)) if length(n) > 1 else numerals(count)
    if scores is not None:
        return levels, polynomial(levels, scores)
    if call.syntax("base"):
        return levels, treatment(levels, call.whole("base"))
    return levels, contrast_for(called(call), levels, "n")
