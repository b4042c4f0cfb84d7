"""haven's as_factor, which turns a labelled column's codes into a factor of their labels."""

from dataclasses import replace
from typing import Any

import numpy as np

from rlike.arguments import match_option
from rlike.expressions import coerce
from rlike.expressions.calls import Call, Functions
from rlike.expressions.collation import collated
from rlike.expressions.operands import Operand
from rlike.expressions.value_labels import ValueLabels
from rlike.expressions.values import Factor, Numeric, Value

functions = Functions()
_STYLES = ("default", "labels", "values", "both")


def _factor_of_labels(x: Operand, labels: ValueLabels, style: str) -> Factor:
    """By default the levels are in the order of their codes, and include the labels that no row has."""
    own = coerce.drop_unused(x.factor())
    if style == "values":
        return Factor(own.codes, own.levels)
    texts: dict[Any, str] = {code: text for code, text in labels.pairs if code is not None}
    if isinstance(x.value, Numeric):
        seen = x.value.values[coerce.example_rows(own.codes, len(own.levels))].tolist()
        codes = sorted({*seen, *texts})
        spellings = coerce.number_texts(np.array(codes, np.float64))
    else:
        seen = list(own.levels)
        codes = spellings = list(collated({*seen, *texts}))
    level_of = {} if style == "labels" else dict(zip(codes, spellings, strict=True))
    level_of |= {
        code: f"[{level_of[code]}] {text}" if style == "both" else text for code, text in texts.items()
    }
    unused = [text for code, text in labels.pairs if code is None and style != "both"]
    levels = tuple(dict.fromkeys([*level_of.values(), *unused]))
    places = {level: place for place, level in enumerate(levels)}
    new_codes = [places[level_of[code]] if code in level_of else -1 for code in seen]
    return Factor(coerce.recode(own.codes, new_codes), levels)


def _are_codes(value: Value, labels: ValueLabels) -> bool:
    """Whether the labels can belong to the value. A column of new rows may be all NA, and so logical."""
    are_texts = any(isinstance(code, str) for code, _ in labels.pairs)
    return isinstance(value, Factor if are_texts else Numeric)


@functions.define("as_factor", "x levels ordered")
def _as_factor(call: Call) -> Value:
    x, style = call["x"], match_option(call.string("levels", "default"), "levels", _STYLES)
    own: ValueLabels | None = getattr(x.value, "labels", None)

    def factor(labels: ValueLabels | None) -> Factor:
        return _factor_of_labels(x, labels, style) if labels and _are_codes(x.value, labels) else x.factor()

    found = factor(own)
    labels, levels, ordered = call.learn(
        lambda: (own, found.levels, call.flag("ordered", found.ordered)), partitionable=True
    )
    if labels and not own:
        found = factor(labels)
    if found.levels == levels:
        return replace(found, ordered=ordered)
    return Operand(found, x.node).coded_by(levels, ordered)
