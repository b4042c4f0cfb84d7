"""What the model frame needs to know about an evaluated variable, whatever its type."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rlike.arrays import Bools, Floats, Ints
from rlike.errors import InputError
from rlike.expressions.coerce import used_levels, with_levels
from rlike.expressions.values import Factor, Matrix, Numeric, Value, array_of, kind, length, take
from rlike.formulas.terms import Terms

# Most factors show every level within this many rows, which saves counting the rest.
_FIRST_ROWS = 4096
# BLAS starts no threads for so few.
_FEW_CELLS = 10_000
_NUMBERS = Numeric | Matrix


def rows_of(value: Value, positions: Ints | None) -> Value:
    return value if positions is None else take(value, positions)


def kind_of(value: Value) -> str:
    """As `kind`, with one name for the values that make the same columns in a model."""
    if isinstance(value, Factor):
        return "text or a factor"
    return "numeric" if isinstance(value, Matrix) and value.values.shape[1] == 1 else kind(value)


def is_clean(value: Value) -> bool:
    """True only if no entry is missing or infinite. Call it with floating-point warnings off."""
    values = array_of(value)
    if values.dtype.kind != "f":
        return isinstance(value, _NUMBERS) or bool(values.min(initial=0) == 0)
    if values.size < _FEW_CELLS:
        flat = values.ravel("K")
        return math.isfinite(flat.dot(flat))
    # A worker that BLAS woke would spin for 100 ms, beside the threads of the fit.
    return math.isfinite(np.einsum(values, range(values.ndim), []))


def infinite_rows(value: Value) -> Bools:
    return np.asarray(np.isinf(array_of(value)).reshape(length(value), -1).any(axis=1))


def without_unused_levels(factor: Factor, positions: Ints | None) -> Factor:
    """Drops the levels that the rows at `positions` lack. Other rows of those levels become missing."""
    for most in (_FIRST_ROWS, None):
        codes = factor.codes[:most] if positions is None else factor.codes[positions[:most]]
        used = used_levels(Factor(codes, factor.levels))
        if len(used) == len(factor.levels):
            return factor
    return replace(with_levels(factor, tuple(factor.levels[code] for code in used)), contrast=factor.contrast)


def total_offset(terms: Terms, values: Sequence[Value | None], extra: Value | None) -> Floats | None:
    """The sum of the offset() terms and the offset argument."""
    total = None
    for value in [*(values[at] for at in terms.offsets), extra]:
        if value is None:
            continue
        if kind_of(value) not in ("numeric", "a date"):
            raise InputError(f"An offset must be a vector of numbers, but it is {kind_of(value)}.")
        numbers = np.asarray(array_of(value), dtype=np.float64).ravel()
        total = numbers if total is None else total + numbers
    return total
