"""R's values, as the evaluator holds them. Their arrays may be the user's own: never write to one."""

from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rlike.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from rlike.expressions.value_labels import ValueLabels


@dataclass(frozen=True, slots=True)
class Numeric:
    """A vector with NaN for NA; a scalar has length one.

    A column keeps its own integer or float dtype, so that reading it copies nothing; arithmetic is
    done in float64. `unit` is "days" for dates and "seconds" for timestamps, both since 1970.
    `zone` is the time zone in which timestamps fall on dates. `labels` are what `as_factor` reads.
    """

    values: NDArray[Any]
    unit: str = ""
    zone: tzinfo | None = None
    labels: "ValueLabels | None" = None


@dataclass(frozen=True, slots=True)
class Logical:
    """Codes 0 for FALSE, 1 for TRUE and -1 for NA."""

    codes: Ints


@dataclass(frozen=True, slots=True)
class Contrast:
    """A factor's coding: a row per level, and the suffix of each column's name."""

    matrix: Floats
    suffixes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Factor:
    """Codes from 0 into `levels`, with -1 for NA.

    `is_text` marks R's character vectors, whose levels are their distinct values in collation order.
    `contrast` is what `C()` attached: the name of a contrast function, or a matrix.
    """

    codes: Ints
    levels: tuple[str, ...]
    ordered: bool = False
    is_text: bool = False
    contrast: str | Contrast | None = None
    labels: "ValueLabels | None" = None


@dataclass(frozen=True, slots=True)
class Matrix:
    """Rows by columns, with NaN for NA. `names` is None where R has no column names."""

    values: NDArray[Any]
    names: tuple[str, ...] | None = None


Value: TypeAlias = Numeric | Logical | Factor | Matrix

NULL = Logical(np.empty(0, np.int8))
LOGICAL_LEVELS = ("FALSE", "TRUE")


def array_of(value: Value) -> NDArray[Any]:
    """The numbers or the codes."""
    return value.values if isinstance(value, Numeric | Matrix) else value.codes


def length(value: Value) -> int:
    """The number of rows."""
    return len(array_of(value))


def rebuilt(value: Value, array: NDArray[Any]) -> Value:
    """A value of the same kind, with other numbers or codes."""
    if isinstance(value, Numeric):
        return Numeric(array, value.unit, value.zone, value.labels)
    return Matrix(array, value.names) if isinstance(value, Matrix) else replace(value, codes=array)


def take(value: Value, rows: Ints | Bools | slice) -> Value:
    return rebuilt(value, array_of(value)[rows])


def copied(value: Value) -> Value:
    """A value that later changes to the user's array leave alone."""
    return rebuilt(value, array_of(value).copy())


def is_missing(value: Value) -> Bools:
    missing: Bools = np.isnan(value.values) if isinstance(value, Numeric | Matrix) else value.codes < 0
    return missing


def incomplete_rows(value: Value) -> Bools:
    missing = is_missing(value)
    return missing if missing.ndim == 1 else np.asarray(missing.any(axis=1))


def number(value: float) -> Numeric:
    return Numeric(np.array([value], np.float64))


def string(text: str) -> Factor:
    return Factor(np.zeros(1, np.int8), (text,), is_text=True)


def logical(truth: Bools, missing: Bools | None = None) -> Logical:
    codes = truth.view(np.int8)
    return Logical(np.where(missing, np.int8(-1), codes) if missing is not None and missing.any() else codes)


def kind(value: Value) -> str:
    """What a message calls the value."""
    if isinstance(value, Factor):
        return "text" if value.is_text else "a factor"
    if isinstance(value, Numeric):
        return "a date" if value.unit else "numeric"
    return "logical" if isinstance(value, Logical) else f"a matrix of {value.values.shape[1]} columns"
