"""R's values, as the evaluator holds them. Their arrays may be the user's own: never write to one."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from numpy.typing import NDArray

from rlike.arrays import Floats, Ints


@dataclass(frozen=True, slots=True)
class Numeric:
    """A vector with NaN for NA; a scalar has length one.

    A column keeps its own integer or float dtype, so that reading it copies nothing; arithmetic is
    done in float64. `unit` is "days" for dates and "seconds" for timestamps, both since 1970.
    """

    values: NDArray[Any]
    unit: str = ""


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


@dataclass(frozen=True, slots=True)
class Matrix:
    """Rows by columns, with NaN for NA. `names` is None where R has no column names."""

    values: NDArray[Any]
    names: tuple[str, ...] | None = None


Value: TypeAlias = Numeric | Logical | Factor | Matrix
