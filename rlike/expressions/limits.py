"""The sizes past which an expression is refused before it allocates."""

from rlike.errors import LimitError

MAX_LENGTH = 100_000_000
MAX_CELLS = 500_000_000
MAX_DISTINCT = 5_000_000
MAX_PATTERN_REPEATS = 6
MAX_LEVELS = 100_000
MAX_BASIS_COLUMNS = 1_000
MAX_DEGREE = 100
MAX_CONTRAST_LEVELS = 10_000


def check_size(size: float, limit: int, what: str, unit: str) -> None:
    if size > limit:
        count = f"{size:,.0f}" if size < 1e18 else "too many"
        raise LimitError(f"{what} would have {count} {unit}; the limit is {limit:,}.")


def check_basis(rows: int, columns: int, what: str) -> None:
    check_size(columns, MAX_BASIS_COLUMNS, what, "columns")
    check_size(rows * columns, MAX_CELLS, what, "cells")
