"""R's scale."""

import numpy as np

from rlike.arrays import Floats
from rlike.errors import InputError, warn
from rlike.expressions.calls import Call, Functions
from rlike.expressions.operands import Operand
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


def column_means(x: Floats) -> Floats:
    """Exact for a constant column, so that it centres to zeros."""
    means: Floats = x.mean(axis=0)
    for place in np.flatnonzero(np.abs(means - x[0]) <= 1e-6 * np.abs(means)):
        means[place] = x[0, place] + (x[:, place] - x[0, place]).mean()
    return means


def _moments(x: Floats, centre: Floats | bool) -> tuple[Floats, Floats]:
    """Each column's centre, and its root mean square about that centre."""
    if not len(x):
        return np.full(x.shape[1], np.nan), np.full(x.shape[1], np.nan)
    if isinstance(centre, bool):
        centre = column_means(x) if centre else np.zeros(x.shape[1])
    deviations = x - centre
    return centre.copy(), np.sqrt(np.einsum("ij,ij->j", deviations, deviations) / max(len(x) - 1, 1))


def _learn_scaling(call: Call, x: Operand) -> tuple[Floats, Floats]:
    values = x.columns()
    centre, spread = (_given_or_wanted(call, formal, values.shape[1]) for formal in ("center", "scale"))
    centres, spreads = _moments(values, centre)
    for place in np.flatnonzero(~np.isfinite(spreads)).tolist() if centre is True or spread is True else ():
        column, one = values[:, place], slice(place, place + 1)
        if np.isinf(column).any():
            raise InputError(f"{_column_label(x, place)} has infinite values, so it cannot be scaled.")
        present = column[~np.isnan(column), None]
        centres[one], spreads[one] = _moments(present, centre if isinstance(centre, bool) else centre[one])
    if spread is not True:
        return centres, np.ones(len(centres)) if isinstance(spread, bool) else spread
    for place in np.flatnonzero(spreads == 0).tolist():
        warn(f"{_column_label(x, place)} is constant, so scaling it gives NaN.")
    return centres, spreads


def _column_label(x: Operand, place: int) -> str:
    return f"'{x.value.names[place]}'" if isinstance(x.value, Matrix) and x.value.names else x.label


@functions.define("scale", "x center scale")
def _scale(call: Call) -> Value:
    x = call["x"]
    centres, spreads = call.learn(lambda: _learn_scaling(call, x))
    if x.columns().shape[1] != len(centres):
        raise InputError(
            f"{x.label} had {len(centres)} columns in the fit, but has {x.columns().shape[1]} now."
        )
    values = x.columns() - centres
    values /= spreads
    return Matrix(values, x.value.names if isinstance(x.value, Matrix) else None)
