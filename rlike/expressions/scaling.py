"""R's scale."""

import numpy as np

from rlike.arrays import Floats
from rlike.errors import InputError, warn
from rlike.expressions.calls import Call, Functions
from rlike.expressions.operands import Operand
from rlike.expressions.population import moments
from rlike.expressions.values import Logical, Matrix, Value, length

functions = Functions()


def _given_or_wanted(call: Call, formal: str, columns: int) -> Floats | bool:
    given = call.get(formal)
    if given is None or (isinstance(given.value, Logical) and length(given.value) == 1):
        return given is None or call.flag(formal)
    numbers = given.vector()
    if len(numbers) != columns:
        raise InputError(f"'{formal}' must be TRUE, FALSE or {columns} numbers, one for each column.")
    return numbers.copy()


def _learn_scaling(call: Call, x: Operand) -> tuple[Floats, Floats]:
    """Each column's centre, and its root mean square about that centre."""
    count = x.columns().shape[1]
    centre, spread = (_given_or_wanted(call, formal, count) for formal in ("center", "scale"))
    centres = np.zeros(count) if isinstance(centre, bool) else centre
    spreads = np.ones(count) if isinstance(spread, bool) else spread
    numbers = Operand(Matrix(np.asfortranarray(x.columns())), x.node)
    for place in range(count if centre is True or spread is True else 0):
        found = moments(call.population(numbers, place))
        if np.isnan(found.squares):
            raise InputError(f"{_column_label(x, place)} has infinite values, so it cannot be scaled.")
        if centre is True:
            centres[place] = found.mean
        if spread is True:
            squares = found.squares + found.count * np.square(found.mean - centres[place])
            spreads[place] = np.sqrt(squares / max(found.count - 1, 1))
            if squares == 0:
                warn(f"{_column_label(x, place)} is constant, so scaling it gives NaN.")
    return centres, spreads


def _column_label(x: Operand, place: int) -> str:
    return f"'{x.value.names[place]}'" if isinstance(x.value, Matrix) and x.value.names else x.label


@functions.define("scale", "x center scale")
def _scale(call: Call) -> Value:
    x = call["x"]
    centres, spreads = call.learn(lambda: _learn_scaling(call, x), partitionable=True)
    if x.columns().shape[1] != len(centres):
        raise InputError(
            f"{x.label} had {len(centres)} columns in the fit, but has {x.columns().shape[1]} now."
        )
    values = x.columns() - centres
    values /= spreads
    return Matrix(values, x.value.names if isinstance(x.value, Matrix) else None)
