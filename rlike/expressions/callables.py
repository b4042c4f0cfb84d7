"""Calls to NumPy's ufuncs and to the caller's own functions."""

import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import FunctionType

import numpy as np

from rlike.errors import ArgumentError, FormulaError, RlikeError
from rlike.expressions import coerce
from rlike.expressions.calls import Call, Function, fingerprint
from rlike.expressions.convert import as_pandas, as_value
from rlike.expressions.maths import elementwise
from rlike.expressions.operands import Operand
from rlike.expressions.values import Factor, Logical, Value, array_of, copied, incomplete_rows, length, take
from rlike.formula.nodes import Keyword, Number, String


def ufunc(name: str) -> Function | None:
    """`np.log` and the like. Only elementwise ufuncs with one result are in reach."""
    module, _, bare = name.partition(".")
    function = vars(np).get(bare) if module in ("np", "numpy") else None
    return _from_ufunc(function) if isinstance(function, np.ufunc) and _is_elementwise(function) else None


def _is_elementwise(function: np.ufunc) -> bool:
    return function.nout == 1 and function.signature is None


def _from_ufunc(function: np.ufunc) -> Function:
    def body(call: Call) -> Value:
        operands = call.dots()
        # One more argument would be `out`, the array that a ufunc writes into.
        if len(operands) != function.nin:
            raise ArgumentError(
                f"{call.node.function}() takes {function.nin} arguments, not {len(operands)}."
            )
        try:
            result = elementwise(call, function, *operands)
        except TypeError:
            raise ArgumentError(f"{call.node.function}() does not work on real numbers.") from None
        values = array_of(result)
        return as_value(values, call.node.function) if values.dtype == bool else result

    return Function(("...",), body)


def is_users_own(function: object) -> bool:
    """Whether the user wrote it. As in R, that hides a provided function; `from math import log` does not."""
    if not isinstance(function, FunctionType):
        return False
    package = (function.__module__ or "").partition(".")[0]
    installed = package in sys.stdlib_module_names or "-packages" in function.__code__.co_filename
    return package != "rlike" and not installed


@dataclass(frozen=True, slots=True)
class Habit:
    """How a function treated the fitted rows: row by row, or as a `summary`, or only all together."""

    row_by_row: bool
    summary: Value | None = None
    inputs: bytes = b""


def from_caller(function: Callable[..., object]) -> Function:
    if isinstance(function, np.ufunc) and _is_elementwise(function):
        return _from_ufunc(function)

    def body(call: Call) -> Value:
        operands = call.dots(named=True)
        fresh: list[Value] = []

        def learn() -> Habit:
            fresh.append(_run(function, call, operands))
            return _habit(function, call, operands, fresh[0])

        habit = call.learn(learn)
        if fresh or habit.summary is not None:
            return fresh[0] if habit.summary is None else habit.summary
        if not habit.row_by_row and fingerprint(operands) != habit.inputs:
            raise call.depends_on_other_rows()
        return _run(function, call, operands)

    return Function(("...",), body)


def _argument(operand: Operand, rows: int) -> object:
    """A copy, so the function cannot change the data. A constant is a Python scalar."""
    converted = as_pandas(operand.value)
    literal = isinstance(operand.node, Number | String | Keyword)
    if array_of(operand.value).size != 1 or not (literal or rows > 1):
        return converted
    item = converted.tolist()[0]
    return int(item) if isinstance(item, float) and item.is_integer() and abs(item) < 2**53 else item


def _run(function: Callable[..., object], call: Call, operands: Sequence[Operand]) -> Value:
    rows = max((length(operand.value) for operand in operands), default=0)
    pairs = [
        (keyword, _argument(operand, rows)) for keyword, operand in zip(call.keywords, operands, strict=True)
    ]
    try:
        result = function(
            *(item for key, item in pairs if not key), **{key: item for key, item in pairs if key}
        )
    except RlikeError:
        raise
    except Exception as error:
        raise FormulaError(f"{call.text} failed with {type(error).__name__}: {error}") from error
    return as_value(result, call.text)


def _habit(function: Callable[..., object], call: Call, operands: Sequence[Operand], result: Value) -> Habit:
    """Tries the function on single rows. If it answers as it did among all the rows, it suits new ones."""
    rows = max((length(operand.value) for operand in operands), default=0)
    if rows <= 1:
        return Habit(row_by_row=True)
    if length(result) != rows:
        summary = copied(result) if length(result) == 1 else None
        return Habit(False, summary, fingerprint(operands))
    keys = array_of(result).reshape(rows, -1)[:, :1].sum(axis=1)
    present = np.flatnonzero(~incomplete_rows(result))
    tried = {present[keys[present].argmin()], present[keys[present].argmax()]} if len(present) else set()
    if all(_same_alone(function, call, operands, result, row) for row in tried):
        return Habit(row_by_row=True)
    return Habit(False, inputs=fingerprint(operands))


def _same_alone(
    function: Callable[..., object], call: Call, operands: Sequence[Operand], result: Value, row: int
) -> bool:
    # The row twice over, so that it is still a vector to the function.
    twice = np.array([row, row])
    alone = [
        Operand(take(x.value, twice), x.node) if length(x.value) == length(result) else x for x in operands
    ]
    try:
        with warnings.catch_warnings(action="ignore"):
            found, expected = _run(function, call, alone), take(result, twice)
    except RlikeError:
        return False
    if isinstance(found, Factor | Logical) or isinstance(expected, Factor | Logical):
        return coerce.texts_of(found) == coerce.texts_of(expected)
    return found.values.shape == expected.values.shape and np.allclose(
        found.values, expected.values, 1e-10, 0
    )
