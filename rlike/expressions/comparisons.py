"""Comparisons of numbers, text, factors and dates, and tests of membership."""

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.errors import InputError, listing
from rlike.expressions import coerce
from rlike.expressions.calls import Call, Functions, called
from rlike.expressions.collation import collated
from rlike.expressions.dates import in_unit, parsed
from rlike.expressions.narrow_floats import as_stored
from rlike.expressions.operands import Operand, common_length, conformed, shaped_truth
from rlike.expressions.operators import in_one_unit
from rlike.expressions.values import (
    Factor,
    Logical,
    Numeric,
    Value,
    copied,
    incomplete_rows,
    is_missing,
    kind,
    logical,
)
from rlike.formulas.nodes import Name

functions = Functions()

_COMPARISONS = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}


@functions.define("== != < <= > >=", "e1 e2")
def _compare(call: Call) -> Value:
    operator, left, right = called(call), call["e1"], call["e2"]
    left, right = in_one_unit(_as_dates_beside(left, right), _as_dates_beside(right, left))
    sides = (left, right)
    ranking = operator not in ("==", "!=")
    # New rows may spell an ordered factor as plain text.
    order = call.learn(lambda: _level_order(sides), partitionable=True) if ranking else None
    if order is None and not any(isinstance(side.value, Factor) for side in sides):
        first, second = conformed(sides)
        if second.size == 1:
            second = as_stored(second, left, call)
        if first.size == 1:
            first = as_stored(first, right, call)
        missing = np.isnan(first) | np.isnan(second)
        return shaped_truth(logical(_COMPARISONS[operator](first, second), missing).codes, sides)
    common_length(sides)
    for side in sides:
        side.require_one_column()
    codes = _common_codes(left, right, ranking) if order is None else [_ranks(side, order) for side in sides]
    return logical(_COMPARISONS[operator](*codes), (codes[0] < 0) | (codes[1] < 0))


def _as_dates_beside(operand: Operand, other: Operand) -> Operand:
    if isinstance(operand.value, Factor) and isinstance(other.value, Numeric) and other.value.unit:
        return Operand(parsed(operand.value, other.value.unit, other.value.zone), operand.node)
    return operand


def _level_order(sides: tuple[Operand, Operand]) -> tuple[str, ...] | None:
    orders = {side.value.levels for side in sides if isinstance(side.value, Factor) and side.value.ordered}
    if len(orders) > 1:
        raise InputError(
            f"{sides[0].label} and {sides[1].label} have different levels, so they cannot be ranked."
        )
    return orders.pop() if orders else None


def _ranks(side: Operand, order: tuple[str, ...]) -> Ints:
    factor, places = coerce.matched(side.value, order)
    for code in coerce.used_levels(factor).tolist():
        if places[code] < 0:
            raise InputError(
                f"In {side.label}, '{factor.levels[code]}' is not one of the levels {listing(order)}."
            )
    return coerce.recode(factor.codes, places)


def _refuse_text_with_numbers(left: Operand, right: Operand) -> None:
    for text, other in ((left, right), (right, left)):
        is_text = isinstance(text.value, Factor) and text.value.is_text
        if is_text and not isinstance(other.value, Factor | Logical) and not is_missing(other.value).all():
            raise InputError(
                f"{text.label} is text and {other.label} is {kind(other.value)}, so they cannot be compared. "
                "Convert one, with as.numeric() or as.character()."
            )


def _common_codes(left: Operand, right: Operand, ranking: bool) -> list[Ints]:
    _refuse_text_with_numbers(left, right)
    for side in (left, right):
        if ranking and isinstance(side.value, Factor) and not side.value.is_text:
            raise InputError(
                f"{side.label} is a factor whose levels have no order. Use == or %in%, or ordered()."
            )
    labels = {
        level for side in (left, right) if isinstance(side.value, Factor) for level in side.value.levels
    }
    levels = collated(labels) if ranking else tuple(labels)
    codes = []
    for side in (left, right):
        factor, places = coerce.matched(side.value, levels)
        codes.append(coerce.recode(factor.codes, [len(levels) if place < 0 else place for place in places]))
    return codes


def _first_places(call: Call) -> Floats:
    """R's match: each element's first place in the table, from 1, or NaN."""
    x = call["x"]
    call.require_in_memory(call.syntax("table"))
    listed = call.learn(lambda: copied(call["table"].value), partitionable=True)
    table = Operand(listed, call.node.arguments[call.places["table"]])
    x, table = _as_dates_beside(x, table), _as_dates_beside(table, x)
    if (
        isinstance(x.value, Numeric)
        and isinstance(table.value, Numeric)
        and x.value.unit
        and table.value.unit
    ):
        table = Operand(in_unit(table.value, x.value.unit, x.value.zone), table.node)
    if isinstance(x.value, Factor) or isinstance(table.value, Factor):
        wanted, held = (codes.astype(np.float64) for codes in _common_codes(x, table, ranking=False))
    else:
        wanted, held = x.vector(), as_stored(table.vector(), x, call)
        if isinstance(listed, Numeric) and listed.values.dtype == np.float32:
            wanted = as_stored(wanted, Operand(listed, Name("table")), call)
    distinct, first = np.unique(held, return_index=True)
    if not len(distinct):
        return np.full(len(wanted), np.nan)
    nearest = np.searchsorted(distinct, wanted).clip(max=len(distinct) - 1)
    found = (distinct[nearest] == wanted) | (np.isnan(wanted) & np.isnan(distinct[nearest]))
    return np.where(found, first[nearest] + 1.0, np.nan)


@functions.define("%in% is.element", "x table")
def _is_in(call: Call) -> Value:
    return logical(~np.isnan(_first_places(call)))


@functions.define("match", "x table nomatch")
def _match(call: Call) -> Value:
    places, otherwise = _first_places(call), call.numbers("nomatch")
    return Numeric(places if otherwise is None else np.where(np.isnan(places), otherwise[0], places))


@functions.define("is.na is.nan", "x")
def _is_na(call: Call) -> Value:
    x = call["x"]
    return shaped_truth(logical(is_missing(x.value)).codes, (x,))


@functions.define("is.finite is.infinite", "x")
def _is_finite(call: Call) -> Value:
    x = call["x"]
    test = np.isfinite if called(call) == "is.finite" else np.isinf
    return shaped_truth(logical(test(x.floats())).codes, (x,))


@functions.define("complete.cases", "...")
def _complete_cases(call: Call) -> Value:
    complete = []
    for node in call.node.arguments:
        frame = call.evaluation.scope.frame(node.text) if isinstance(node, Name) else None
        missing = incomplete_rows(call.operand(node).value) if frame is None else frame.isna().any(axis=1)
        complete.append(~np.asarray(missing))
    if len({len(rows) for rows in complete}) != 1:
        raise InputError(f"The arguments of {call.text} must have the same number of rows.")
    return logical(np.logical_and.reduce(complete))
