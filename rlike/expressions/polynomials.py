"""R's poly: orthogonal polynomials by their three-term recurrence (Kennedy and Gentle 1980, pp. 343-4)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rlike.arguments import whole_number
from rlike.arrays import Floats
from rlike.errors import InputError
from rlike.expressions.calls import Call, Functions
from rlike.expressions.limits import MAX_DEGREE, check_basis, check_size
from rlike.expressions.operands import Operand, common_length
from rlike.expressions.values import Matrix, Numeric, Value, length

functions = Functions()


@dataclass(frozen=True, slots=True)
class Recurrence:
    """norms[k+1] q[k+1] = (x - centre - shifts[k]) q[k] - norms[k] q[k-1], from q[0] = 1 / norms[0]."""

    centre: float
    shifts: Floats
    norms: Floats


def learn_recurrence(x: Floats, degree: int) -> Recurrence:
    centre = float(x.mean())
    x = x - centre
    shifts, norms = np.empty(degree), np.full(degree + 1, np.sqrt(len(x)))
    previous, current = np.zeros(len(x)), np.full(len(x), 1 / norms[0])
    for k in range(degree):
        shifts[k] = (x * current) @ current
        following = (x - shifts[k]) * current - norms[k] * previous
        norms[k + 1] = np.linalg.norm(following)
        following /= norms[k + 1]
        previous, current = current, following
    return Recurrence(centre, shifts, norms)


def apply_recurrence(recurrence: Recurrence, x: Floats) -> Floats:
    x, norms = x - recurrence.centre, recurrence.norms
    basis = np.empty((len(x), len(recurrence.shifts)), order="F")
    previous = np.zeros(1)
    current = np.full(1, 1 / norms[0])
    for k, shift in enumerate(recurrence.shifts):
        column = basis[:, k]
        np.subtract(x, shift, out=column)
        column *= current
        column -= norms[k] * previous
        column /= norms[k + 1]
        previous, current = current, column
    return basis


def _learn_variable(x: Operand, degree: int) -> Recurrence:
    values = x.finite()
    if np.isnan(values).any():
        raise InputError(
            f"{x.label} has missing values, which poly() does not allow. Drop them, or use raw = TRUE."
        )
    # The first rows nearly always settle it, and spare a sort of them all.
    if len(np.unique(values[:1000])) <= degree and (distinct := len(np.unique(values))) <= degree:
        raise InputError(f"'degree' must be less than the number of unique points: {x.label} has {distinct}.")
    return learn_recurrence(values, degree)


def _powers(x: Floats, degree: int) -> Floats:
    return np.cumprod(np.broadcast_to(x, (degree, len(x))), axis=0, dtype=np.float64).T


def _exponents(variables: int, degree: int) -> Iterator[tuple[int, ...]]:
    """Every way to share at most `degree` among the variables, the first varying fastest."""
    powers = [0] * variables
    while True:
        place = 0
        if sum(powers) == degree:
            place = next(place for place, power in enumerate(powers) if power)
            powers[place] = 0
            place += 1
        if place == variables:
            return
        powers[place] += 1
        yield tuple(powers)


def _variables(x: Operand) -> list[Operand]:
    if isinstance(x.value, Matrix):
        return [Operand(Numeric(column), x.node) for column in x.value.values.T]
    return [x]


@functions.define("poly polym", "x ... degree raw simple")
def _poly(call: Call) -> Value:
    first = call["x"]
    # A lone number after x is the degree. Only the fitted rows can tell it from a variable with one row.
    degree, raw, others, recurrences = call.learn(lambda: _learn_poly(call, first))
    variables = _variables(first) + [
        part for other in (call.dots() if others else ()) for part in _variables(other)
    ]
    rows = common_length(variables)
    check_basis(rows, math.comb(len(variables) + degree, degree) - 1, call.text)
    if not raw and len(variables) != len(recurrences):
        raise InputError(f"{first.label} does not have the columns that it had in the fit.")
    bases = [
        _powers(x.finite(), degree) if raw else apply_recurrence(recurrences[place], x.finite())
        for place, x in enumerate(variables)
    ]
    if len(bases) == 1:
        return Matrix(bases[0], tuple(str(power + 1) for power in range(degree)))
    exponents = list(_exponents(len(bases), degree))
    products = np.ones((rows, len(exponents)), order="F")
    for column, powers in zip(products.T, exponents, strict=True):
        for basis, power in zip(bases, powers, strict=True):
            if power:
                column *= basis[:, power - 1]
    return Matrix(products, tuple(".".join(map(str, powers)) for powers in exponents))


def _learn_poly(call: Call, first: Operand) -> tuple[int, bool, bool, tuple[Recurrence, ...]]:
    others = call.dots(named=len(call.left) == 1)
    if len(others) == 1 and isinstance(others[0].value, Numeric) and length(others[0].value) == 1:
        degree, others = whole_number(float(others[0].vector()[0]), "degree"), []
    else:
        degree, others = call.whole("degree", 1), call.dots()
    check_size(degree, MAX_DEGREE, call.text, "degrees")
    if any(length(other.value) != length(first.value) for other in others):
        raise InputError(f"The variables of {call.text} differ in length. Name the degree: degree = 2.")
    raw = call.flag("raw")
    variables = [] if raw else [part for x in (first, *others) for part in _variables(x)]
    return degree, raw, bool(others), tuple(_learn_variable(x, degree) for x in variables)
