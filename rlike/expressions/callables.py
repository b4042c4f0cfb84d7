"""Calls to NumPy's ufuncs and to the caller's own functions."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import FunctionType

import numpy as np

from rlike.errors import ArgumentError, FormulaError, RlikeError
from rlike.expressions import coerce
from rlike.expressions.calls import Call, Function, fingerprint
from rlike.expressions.convert import NotAValueError, as_pandas, as_value
from rlike.expressions.maths import elementwise
from rlike.expressions.operands import Operand
from rlike.expressions.values import (
    NULL,
    Factor,
    Logical,
    Value,
    array_of,
    copied,
    incomplete_rows,
    length,
    take,
)
from rlike.formulas.nodes import Name
from rlike.quiet import quietly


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
class Trial:
    """One fitted row's arguments, and what the function gave for it among all the rows."""

    operands: tuple[Operand, ...]
    expected: Value


@dataclass(frozen=True, slots=True)
class FittedCall:
    """Enough of a call on the fitted rows to tell whether the function suits new ones.

    `scalars` marks the arguments that are constants. `trials` is None unless there was a result for each row.
    """

    scalars: tuple[bool, ...]
    inputs: bytes
    trials: tuple[Trial, ...] | None


def from_caller(function: Callable[..., object]) -> Function:
    if isinstance(function, np.ufunc) and _is_elementwise(function):
        return _from_ufunc(function)
    return Function(("...",), lambda call: _apply(function, call))


def _arguments(call: Call) -> tuple[list[Operand], dict[int, object]]:
    """The arguments, and by place the objects among them, as in `fitted(fit)`. NULL holds their places."""
    operands, objects = [], {}
    for place, node in enumerate(call.node.arguments):
        try:
            operands.append(call.operand(node))
        except NotAValueError as error:
            if not isinstance(node, Name):
                raise
            operands.append(Operand(NULL, node))
            objects[place] = error.held
    return operands, objects


def _apply(function: Callable[..., object], call: Call) -> Value:
    fresh: list[Value] = []

    def learn() -> FittedCall | Value | None:
        operands, objects = _arguments(call)
        in_parts = [call.evaluation.is_partitioned(operand.node) for operand in operands]
        scalars = tuple(
            array_of(x.value).size == 1 and not part for x, part in zip(operands, in_parts, strict=True)
        )
        fresh.append(_run(function, call, operands, scalars, objects))
        fitted = FittedCall(scalars, fingerprint(operands), _trials(operands, fresh[0]))
        if any(in_parts) and (objects or not _works_row_by_row(function, call, fitted)):
            call.require_in_memory(*call.node.arguments)
        if length(fresh[0]) == 1 and not all(scalars) and not any(in_parts):
            return copied(fresh[0])
        return None if objects else fitted

    # A single number is a summary. Nothing tells which rows an object such as a fit speaks of.
    fitted = call.learn(learn, partitionable=True)
    if fresh:
        return fresh[0]
    if fitted is None:
        raise call.depends_on_other_rows()
    if not isinstance(fitted, FittedCall):
        return fitted
    operands = call.dots(named=True)
    if fingerprint(operands) != fitted.inputs and not _works_row_by_row(function, call, fitted):
        raise call.depends_on_other_rows()
    return _run(function, call, operands, fitted.scalars)


def _argument(value: Value, scalar: bool) -> object:
    """Converts an argument to a Python scalar or to a copy, so the function cannot change the data."""
    if value is NULL:
        return None
    converted = as_pandas(value)
    if not scalar or converted.shape != (1,):
        return converted
    item = converted.tolist()[0]
    return int(item) if isinstance(item, float) and item.is_integer() and abs(item) < 2**53 else item


def _run(
    function: Callable[..., object],
    call: Call,
    operands: Sequence[Operand],
    scalars: Sequence[bool],
    objects: Mapping[int, object] | None = None,
) -> Value:
    items = [_argument(operand.value, scalar) for operand, scalar in zip(operands, scalars, strict=True)]
    for place, held in (objects or {}).items():
        items[place] = held
    pairs = list(zip(call.keywords, items, strict=True))
    try:
        result = function(
            *(item for key, item in pairs if not key), **{key: item for key, item in pairs if key}
        )
    except RlikeError:
        raise
    except Exception as error:
        raise FormulaError(f"{call.text} failed with {type(error).__name__}: {error}") from error
    # A result made from a fit, as in resid(fit), has that fit's rows and not those of the arguments.
    if objects and (pairing := getattr(call.evaluation.scope, "pairing", None)):
        result = pairing.take(result, call.text)
    return as_value(result, call.text)


def _trials(operands: Sequence[Operand], result: Value) -> tuple[Trial, ...] | None:
    """Picks two rows on which to test whether the function works row by row.

    They have the least and the greatest result, since no centring or scaling leaves both as they were.
    """
    rows = length(result)
    if not array_of(result).size or all(length(operand.value) != rows for operand in operands):
        return None
    present = np.flatnonzero(~incomplete_rows(result))
    keys = array_of(result).reshape(rows, -1)[present, 0]
    trials = []
    for row in present[[keys.argmin(), keys.argmax()]] if len(present) else ():
        # The row twice over, so that it is still a vector to the function.
        twice = np.array([row, row])
        alone = [
            Operand(take(x.value, twice) if length(x.value) == rows > 1 else copied(x.value), x.node)
            for x in operands
        ]
        trials.append(Trial(tuple(alone), take(result, twice if rows > 1 else twice[:1])))
    return tuple(trials)


def _works_row_by_row(function: Callable[..., object], call: Call, fitted: FittedCall) -> bool:
    try:
        with quietly():
            return fitted.trials is not None and all(
                _agree(_run(function, call, trial.operands, fitted.scalars), trial.expected)
                for trial in fitted.trials
            )
    except RlikeError:
        return False


def _agree(found: Value, expected: Value) -> bool:
    if isinstance(found, Factor | Logical) or isinstance(expected, Factor | Logical):
        return coerce.texts_of(found) == coerce.texts_of(expected)
    if found.values.shape != expected.values.shape:
        return False
    return np.allclose(found.values, expected.values, 1e-10, 1e-13 * np.abs(expected.values).max())
