"""The loops over rows and over sparse cross-products."""

from rlike.arrays import Floats, Ints
from rlike.numerics.compiled import kernel


@kernel
def add_outer_products(codes: Ints, left: Floats, right: Floats, out: Floats) -> None:
    """Adds the outer product of column i of `left` and of `right` to `out[codes[i]]`."""
    for i in range(len(codes)):
        group = codes[i]
        for a in range(len(left)):
            value = left[a, i]
            for b in range(len(right)):
                out[group, a, b] += value * right[b, i]


@kernel
def subtract_coupled(
    starts: Ints, row_starts: Ints, places: Ints, left: Floats, right: Floats, cells: Floats
) -> None:
    """For each two entries i and j of one group, takes `left[:, i] @ right[:, j]` from their cell."""
    for group in range(len(starts) - 1):
        first, last = starts[group], starts[group + 1]
        for i in range(first, last):
            for a in range(len(left)):
                row, value = row_starts[i], left[a, i]
                for j in range(first, last):
                    cells[row + places[j]] -= value * right[a, j]


@kernel
def times_coupled(
    starts: Ints, row_starts: Ints, places: Ints, values: Floats, cells: Floats, out: Floats
) -> None:
    """`out[:, i]` sums `values[:, j]` times the cell of i and j, over the entries j of i's group."""
    for group in range(len(starts) - 1):
        first, last = starts[group], starts[group + 1]
        for i in range(first, last):
            for a in range(len(values)):
                row, total = row_starts[i], 0.0
                for j in range(first, last):
                    total += cells[row + places[j]] * values[a, j]
                out[a, i] = total
