"""R's arithmetic and its three-valued logic."""

from collections.abc import Callable

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.errors import InputError
from rlike.expressions.calls import Call, Functions, called
from rlike.expressions.dates import in_unit
from rlike.expressions.limits import MAX_CELLS, check_size
from rlike.expressions.operands import Operand, common_length, conformed, shaped, shaped_truth
from rlike.expressions.values import Matrix, Numeric, Value, length

functions = Functions()


def _whole_quotient(x: Floats, y: Floats | float) -> Floats:
    return np.where(np.isinf(x), x / y, x // y)


_ARITHMETIC: dict[str, Callable[[Floats, Floats | float], Floats]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "%%": np.mod,
    "%/%": _whole_quotient,
}


@functions.define("( I offset identity unname", "x")
def _itself(call: Call) -> Value:
    return call["x"].value


@functions.define("+ - * / ^ %% %/%", "e1 e2")
def _arithmetic(call: Call) -> Value:
    operator, left = called(call), call["e1"]
    if operator in ("+", "-") and call.syntax("e2") is None:
        return left.like(-left.floats() if operator == "-" else left.floats())
    return arithmetic(operator, left, call["e2"])


def arithmetic(operator: str, left: Operand, right: Operand) -> Value:
    left, right = in_one_unit(left, right)
    first, second = conformed((left, right))
    # A true scalar lets numpy square by multiplying, as R does.
    values = _ARITHMETIC[operator](first, second.item() if second.size == 1 else second)
    dates = [side.value for side in (left, right) if isinstance(side.value, Numeric) and side.value.unit]
    shifts_date = len(dates) == 1 and (operator == "+" or (operator == "-" and dates[0] is left.value))
    if shifts_date and values.ndim == 1:
        return Numeric(values, dates[0].unit, dates[0].zone)
    return shaped(values, (left, right))


def in_one_unit(left: Operand, right: Operand) -> tuple[Operand, Operand]:
    """Converts a timestamp that meets a date, so that both count days."""
    first, second = left.value, right.value
    if (
        isinstance(first, Numeric)
        and isinstance(second, Numeric)
        and first.unit
        and second.unit not in ("", first.unit)
    ):
        return Operand(in_unit(first, "days"), left.node), Operand(in_unit(second, "days"), right.node)
    return left, right


@functions.define("%*%", "x y")
def _matrix_product(call: Call) -> Value:
    left, right = call["x"], call["y"]
    first, second = np.atleast_2d(left.floats()), right.columns()
    if first.shape[1] != len(second):
        raise InputError(
            f"{left.label} has {first.shape[1]} columns but {right.label} has {len(second)} rows."
        )
    check_size(len(first) * second.shape[1], MAX_CELLS, call.text, "cells")
    return Matrix(first @ second, right.value.names if isinstance(right.value, Matrix) else None)


@functions.define("!", "x")
def _not(call: Call) -> Value:
    operand = call["x"]
    return shaped_truth(_negated(operand.truth()), (operand,))


def _negated(codes: Ints) -> Ints:
    return np.where(codes < 0, codes, 1 - codes)


def _both(first: Ints, second: Ints) -> Ints:
    # FALSE is 0, TRUE is 1 and NA is -1, which has every bit set: FALSE wins, then NA.
    return np.where((first == 0) | (second == 0), np.int8(0), first | second)


@functions.define("& | && || xor", "x y")
def _connective(call: Call) -> Value:
    operator, sides = called(call), (call["x"], call["y"])
    if operator in ("&&", "||") and any(length(side.value) != 1 for side in sides):
        raise InputError(f"'{operator}' takes single values. To combine columns use '{operator[0]}'.")
    first, second = (side.truth() for side in sides)
    if any(isinstance(side.value, Matrix) for side in sides):
        shapes = [array.shape for array in conformed(sides)]
        first, second = first.reshape(shapes[0]), second.reshape(shapes[1])
    common_length(sides)
    if operator == "xor":
        codes = np.where((first < 0) | (second < 0), np.int8(-1), first ^ second)
    elif operator[0] == "&":
        codes = _both(first, second)
    else:
        codes = _negated(_both(_negated(first), _negated(second)))
    return shaped_truth(codes, sides)
