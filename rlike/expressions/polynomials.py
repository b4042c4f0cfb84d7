"""R's poly: orthogonal polynomials by their three-term recurrence (Kennedy and Gentle 1980, pp. 343-4)."""

import math
import operator
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from rlike.arguments import whole_number
from rlike.arrays import Floats, numerals
from rlike.errors import InputError
from rlike.expressions.calls import Call, Functions
from rlike.expressions.limits import MAX_DEGREE, check_basis, check_size
from rlike.expressions.operands import Operand, common_length
from rlike.expressions.population import Population, moments
from rlike.expressions.values import Matrix, Numeric, Value, length

functions = Functions()

_MOST_OVERLAP = 1e-8
# Small enough for the recurrence to stay in the cache.
_BLOCK_ROWS = 8192


@dataclass(frozen=True, slots=True)
class Recurrence:
    """norms[k+1] q[k+1] = (x - centre - shifts[k]) q[k] - norms[k] q[k-1], from q[0] = 1 / norms[0]."""

    centre: float
    shifts: Floats
    norms: Floats


def _next_column(recurrence: Recurrence, k: int, x: Floats, previous: Floats, current: Floats) -> Floats:
    """q[k+1] times its norm, for centred x."""
    column: Floats = x - recurrence.shifts[k]
    column *= current
    column -= recurrence.norms[k] * previous
    return column


def _columns(recurrence: Recurrence, x: Floats) -> Iterator[Floats]:
    """q[1], q[2] and so on. While the last norm is still to be learned, the last column is not scaled."""
    x, previous, current = x - recurrence.centre, np.zeros(1), np.full(1, 1 / recurrence.norms[0])
    for k in range(len(recurrence.shifts)):
        previous, current = current, _next_column(recurrence, k, x, previous, current)
        if k + 1 < len(recurrence.norms):
            current /= recurrence.norms[k + 1]
        yield current


def _sums_of_last_column(recurrence: Recurrence, part: Floats) -> Floats:
    sums = np.zeros(3)
    for start in range(0, len(part), _BLOCK_ROWS):
        x = part[start : start + _BLOCK_ROWS]
        (column,) = deque(_columns(recurrence, x), maxlen=1)
        sums += column.sum(), column @ column, ((x - recurrence.centre) * column) @ column
    return sums


def learn_recurrence(population: Population, degree: int, label: str) -> Recurrence:
    """One pass over the rows for each degree."""
    found = moments(population)
    # The mean, as a double, misses the centre by a rounding error, which the first shift makes up.
    residue = population.reduce(lambda part: float((part - found.mean).sum()), float.__add__) / found.count
    shifts, norms = [residue], [math.sqrt(found.count)]
    for power in range(1, degree + 1):
        known = Recurrence(found.mean, np.array(shifts), np.array(norms))
        total, squares, weighted = population.reduce(partial(_sums_of_last_column, known), operator.add)
        # Rounding grows with the degree, and shows first as a column that does not sum to zero.
        if not abs(total) < _MOST_OVERLAP * math.sqrt(squares * found.count) < math.inf:
            raise InputError(
                f"The values of {label} cannot support a polynomial of degree {power}. Try ns()."
            )
        shifts.append(weighted / squares)
        norms.append(math.sqrt(squares))
    return Recurrence(found.mean, np.array(shifts[:-1]), np.array(norms))


def apply_recurrence(recurrence: Recurrence, x: Floats) -> Floats:
    basis = np.empty((len(x), len(recurrence.shifts)), order="F")
    for start in range(0, len(x), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        for place, column in enumerate(_columns(recurrence, x[rows])):
            basis[rows, place] = column
    return basis


def _some_distinct(enough: int, part: Floats) -> Floats:
    # The first rows nearly always settle it, and spare a sort of them all.
    first = np.unique(part[:1000])
    return (first if len(first) >= enough else np.unique(part))[:enough]


def _learn_variable(call: Call, x: Operand, column: int, degree: int) -> Recurrence:
    population, found = call.finite_population(x, column)
    if found.missing:
        raise InputError(
            f"{x.label} has missing values, which poly() does not allow. Drop them, or use raw = TRUE."
        )
    distinct = len(population.reduce(partial(_some_distinct, degree + 1), np.union1d))
    if distinct <= degree:
        raise InputError(f"'degree' must be less than the number of unique points: {x.label} has {distinct}.")
    return learn_recurrence(population, degree, x.label)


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
    degree, raw, others, recurrences = call.learn(lambda: _learn_poly(call, first), partitionable=True)
    operands = [first, *call.dots()] if others else [first]
    variables = [variable for operand in operands for variable in _variables(operand)]
    rows = common_length(variables)
    check_basis(rows, math.comb(len(variables) + degree, degree) - 1, call.text)
    if not raw and len(variables) != len(recurrences):
        raise InputError(f"{first.label} does not have the columns that it had in the fit.")
    bases = [
        _powers(x.finite(), degree) if raw else apply_recurrence(recurrences[place], x.finite())
        for place, x in enumerate(variables)
    ]
    if len(bases) == 1:
        return Matrix(bases[0], numerals(degree))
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
    columns = [] if raw else [(x, column) for x in (first, *others) for column in range(x.columns().shape[1])]
    return degree, raw, bool(others), tuple(_learn_variable(call, x, column, degree) for x, column in columns)
