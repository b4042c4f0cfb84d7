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


# In the next two, `starts` and `places` are those of `Pattern.walk`. Item i stands for the entries of
# `groups[i]`, and for their cells in the row at `row_starts[i]`.


@kernel
def subtract_coupled(
    starts: Ints, places: Ints, values: Floats, groups: Ints, row_starts: Ints, weights: Floats, cells: Floats
) -> None:
    """Takes `weights[:, i] @ values[:, j]` from the cell of each entry j of each item i."""
    for i in range(len(groups)):
        row, first, last = cells[row_starts[i] :], starts[groups[i]], starts[groups[i] + 1]
        for a in range(len(values)):
            weight = weights[a, i]
            for j in range(first, last):
                row[places[j]] -= weight * values[a, j]


@kernel
def times_coupled(
    starts: Ints, places: Ints, values: Floats, groups: Ints, row_starts: Ints, cells: Floats, out: Floats
) -> None:
    """`out[:, i]` sums `values[:, j]` times its cell, over the entries j of item i."""
    for i in range(len(groups)):
        row, first, last = cells[row_starts[i] :], starts[groups[i]], starts[groups[i] + 1]
        for a in range(len(values)):
            total = 0.0
            for j in range(first, last):
                total += row[places[j]] * values[a, j]
            out[a, i] = total
