"""R's `[`, `[[` and `$`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rlike.arrays import Ints
from rlike.errors import FormulaError, InputError, suggestion
from rlike.expressions import coerce
from rlike.expressions.calls import Call, Functions, fingerprint
from rlike.expressions.convert import as_value
from rlike.expressions.limits import MAX_CELLS, check_size
from rlike.expressions.operands import Operand
from rlike.expressions.values import Factor, Logical, Matrix, Numeric, Value, array_of, is_missing, rebuilt
from rlike.formulas.nodes import Name, String

functions = Functions()


def positions(index: Value, length: int, what: str) -> Ints:
    """The places, from 0, that an R index picks among `length`. An NA picks nothing."""
    places = _places(index, length, what)
    return places[places >= 0]


def _places(index: Value, length: int, what: str) -> Ints:
    """As `positions`, with -1 for each NA."""
    index = coerce.as_vector(index)
    if isinstance(index, Factor):
        raise InputError(f"{what} must be numbers from 1 or a logical mask, not text or a factor.")
    if isinstance(index, Logical):
        if len(index.codes) not in (0, 1, length):
            raise InputError(f"{what} is a mask of {len(index.codes):,} values, but there are {length:,}.")
        codes = np.repeat(index.codes, length) if len(index.codes) == 1 else index.codes
        chosen = np.flatnonzero(codes)
        return np.where(codes[chosen] < 0, -1, chosen)
    given = index.values
    if given.dtype.kind == "i" and len(given) and given.min() > 0 and given.max() <= length:
        return given.astype(np.intp) - 1
    # R truncates fractions, so 1:(n / 2) is an ordinary index.
    numbers = np.trunc(coerce.as_floats(index))
    if (numbers == 0).any():
        raise InputError(f"{what} holds 0, but R's positions count from 1.")
    if (np.abs(numbers) > length).any():
        raise InputError(f"{what} holds {np.nanmax(np.abs(numbers)):.0f}, but there are only {length:,}.")
    if not (numbers < 0).any():
        return np.where(np.isnan(numbers), 0, numbers).astype(np.intp) - 1
    if not (numbers < 0).all():
        raise InputError(f"{what} mixes negative positions with positive or missing ones.")
    kept = np.ones(length, bool)
    kept[-numbers.astype(np.intp) - 1] = False
    return np.flatnonzero(kept)


def picked(value: Value, places: Ints) -> Value:
    """The rows at `places`, with NA for -1."""
    array, missing = array_of(value), places < 0
    if not missing.any():
        return rebuilt(value, array[places])
    filler = np.nan if isinstance(value, Numeric | Matrix) else -1
    rows = np.full((len(places), *array.shape[1:]), filler, np.result_type(array.dtype, filler))
    rows[~missing] = array[places[~missing]]
    return rebuilt(value, rows)


def _column_places(index: Operand, names: Sequence[str] | None, count: int) -> Ints:
    if not isinstance(index.value, Factor):
        places = _places(index.value, count, f"The column index {index.label}")
        if not len(places) or (places < 0).any():
            raise InputError(f"The column index {index.label} is missing or picks no column.")
        return places
    wanted, names = coerce.texts_of(index.value), names or ()
    for name in wanted:
        if names.count(name) != 1:
            raise InputError(f"There is no single column '{name}'.{suggestion(name, set(names) - {name})}")
    return np.array(coerce.codes_in(wanted, names), np.intp)


def _frame_columns(call: Call, frame: pd.DataFrame, formal: str) -> Value:
    owner = call.node.arguments[0]
    assert isinstance(owner, Name)
    if call.syntax(formal) is None:
        return as_value(frame, owner.text)
    names = [str(label) for label in frame.columns]
    places = _column_places(call[formal], names, len(names))
    if len(places) == 1:
        return as_value(frame.iloc[:, int(places[0])], names[places[0]])
    return as_value(frame.iloc[:, places], owner.text)


def _matrix_columns(call: Call, x: Operand) -> Value:
    if not isinstance(x.value, Matrix):
        raise InputError(f"{x.label} is not a matrix, so it takes one index, not two.")
    values, names = x.value.values, x.value.names
    if call.syntax("j") is not None:
        places = _column_places(call["j"], names, values.shape[1])
        check_size(len(values) * len(places), MAX_CELLS, call.text, "cells")
        values, names = values[:, places], names and tuple(names[place] for place in places)
    return (
        Numeric(values[:, 0]) if values.shape[1] == 1 and call.flag("drop", True) else Matrix(values, names)
    )


def _rows(call: Call, x: Operand) -> Value:
    """Indexes rows. A lookup in a fixed table is redone on new rows; `year[1]` keeps its fitted value."""

    def look_up() -> Value:
        index = call["i"]
        if isinstance(index.value, Factor) and not index.value.is_text:
            raise InputError(
                f"{index.label} is a factor. To index by its codes, write as.integer() around it."
            )
        array = array_of(x.value)
        places = _places(index.value, len(array), f"The index {index.label}")
        check_size(len(places) * array[:1].size, MAX_CELLS, call.text, "cells")
        rows = picked(x.value, places)
        return coerce.drop_unused(rows) if isinstance(rows, Factor) and rows.is_text else rows

    fresh: list[Value] = []

    def learn() -> tuple[bytes, Value | None]:
        fresh.append(look_up())
        return table, fresh[0] if is_missing(fresh[0]).size == 1 else None

    call.require_in_memory(call.syntax("x"))
    table = fingerprint([x])
    fitted_table, element = call.learn(learn, partitionable=True)
    if fitted_table == table:
        return fresh[0] if fresh else look_up()
    if element is None:
        raise call.depends_on_other_rows()
    return element


@functions.define("[ [[", "x i j drop")
def _subscript(call: Call) -> Value:
    frame = call.frame("x")
    owner, index = call.syntax("x"), call.syntax("i")
    if call.node.function == "[[" and isinstance(owner, Name) and isinstance(index, String):
        return call.evaluation.scope.member(owner.text, index.value)
    if "j" in call.places:
        value = _matrix_columns(call, call["x"]) if frame is None else _frame_columns(call, frame, "j")
    elif frame is not None:
        return _frame_columns(call, frame, "i")
    else:
        value = coerce.as_vector(call["x"].value)
    return value if index is None else _rows(call, Operand(value, call.node))


@functions.define("$", "x name")
def _member(call: Call) -> Value:
    owner, column = call.syntax("x"), call.syntax("name")
    if not isinstance(owner, Name) or not isinstance(column, Name | String):
        raise FormulaError(f"In {call.text}, '$' must stand between a data frame's name and a column's.")
    return call.evaluation.scope.member(owner.text, column.text if isinstance(column, Name) else column.value)


@functions.define("rownames row.names", "x")
def _row_names(call: Call) -> Value:
    frame = call.frame("x")
    if frame is None:
        raise FormulaError(f"{call.text} needs the name of a pandas DataFrame of the fitted rows.")
    return as_value(frame.index.astype(str).to_numpy(object), call.text)
