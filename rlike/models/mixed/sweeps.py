"""The criterion of a model with one grouping factor, and its derivatives, in two loops over the groups.

The notation is that of criterion.py. A group's `block` starts as Z'W[Z X y]. Each column of Λ adds a matrix
of rank one to V, and one sweep of the block takes it out.
"""

import math

from rlike.arrays import Floats, Ints
from rlike.numerics.compiled import inlined, kernel, step

# A pivot below this share of its diagonal entry is rounding error.
_NEGLIGIBLE = 1e-15


@step
def _factor(matrix: Floats) -> None:
    """Overwrites the upper triangle of a positive semidefinite matrix with its Cholesky factor."""
    for i in range(len(matrix)):
        least, pivot = _NEGLIGIBLE * abs(matrix[i, i]), 0.0
        for j in range(i, len(matrix)):
            value = matrix[i, j]
            for r in range(i):
                value -= matrix[r, i] * matrix[r, j]
            if i == j and value > least:
                pivot = math.sqrt(value)
            matrix[i, j] = value / pivot if pivot > 0 else 0.0


@inlined
def _sweep(blocks: Floats, own: Floats, root: Floats, row: Floats) -> float:
    """Leaves Z'V⁻¹[Z X y] in `blocks` and [X y]'V⁻¹[X y] in `own`, and returns the log determinant."""
    k, m, total = len(root), len(own), 0.0
    for g in range(len(blocks)):
        determinant = 1.0
        for r in range(k):
            pivot = 1.0
            for j in range(k + m):
                value = 0.0
                for a in range(r, k):
                    value += root[r, a] * blocks[g, a, j]
                row[j] = value
            for a in range(r, k):
                pivot += root[r, a] * row[a]
            determinant *= pivot
            for a in range(k):
                for j in range(k + m):
                    blocks[g, a, j] -= row[a] / pivot * row[j]
            for a in range(m):
                for j in range(a, m):
                    own[a, j] -= row[k + a] / pivot * row[k + j]
        total += math.log(determinant)
    return total


@inlined
def _accumulate(
    places: Ints, blocks: Floats, own: Floats, derivatives: Floats, sums: Floats, reml: float
) -> None:
    """Turns each block's last columns into its scores, and adds up its traces and outer products."""
    k, m = blocks.shape[1], len(own)
    for g in range(len(blocks)):
        for a in range(k):
            for j in range(m):
                value = blocks[g, a, k + j]
                for r in range(j):
                    value -= blocks[g, a, k + r] * own[r, j]
                blocks[g, a, k + j] = value / own[j, j]
        for i in range(len(places)):
            a, b = places[i, 0], places[i, 1]
            derivatives[2, 0, i] += 2 * blocks[g, a, b]
            for r in range(m):
                for j in range(m):
                    sums[i, r, j] += blocks[g, a, k + r] * blocks[g, b, k + j]
            for j in range(i + 1):
                # A trace has a term for each way round of the two parameters' places.
                for way in range(4):
                    a, b = places[i, way & 1], places[i, 1 - (way & 1)]
                    c, d = places[j, way >> 1], places[j, 1 - (way >> 1)]
                    value = 0.0
                    for r in range(k, k + m - 1):
                        value += blocks[g, b, r] * blocks[g, c, r]
                    derivatives[0, i, j] += blocks[g, d, a] * (blocks[g, b, c] - 2 * reml * value)
                    derivatives[1, i, j] += (
                        blocks[g, d, a] * blocks[g, b, k + m - 1] * blocks[g, c, k + m - 1]
                    )


@inlined
def _combine(places: Ints, derivatives: Floats, sums: Floats, df: float, reml: float) -> None:
    """Takes the fixed effects and the residual variance out of the sums over the groups."""
    last = sums.shape[1] - 1
    for i in range(len(places)):
        for r in range(last):
            derivatives[2, 0, i] -= 2 * reml * sums[i, r, r]
    for i in range(len(places) - 1, -1, -1):
        half = 0.5 if places[i, 0] == places[i, 1] else 1.0
        for j in range(i + 1):
            information, average = derivatives[0, i, j], derivatives[1, i, j]
            for a in range(last):
                for b in range(last + 1):
                    value = (sums[i, a, b] + sums[i, b, a]) * (sums[j, a, b] + sums[j, b, a])
                    if b < last:
                        information += reml * value
                    else:
                        average -= value
            share = half * (0.5 if places[j, 0] == places[j, 1] else 1.0)
            expected = information - derivatives[2, 0, i] * derivatives[2, 0, j] / df
            exact = df * (2 * average - 4 * sums[i, last, last] * sums[j, last, last]) - information
            derivatives[0, i, j] = derivatives[0, j, i] = share * expected
            derivatives[1, i, j] = derivatives[1, j, i] = share * exact
        derivatives[2, 0, i] = half * (derivatives[2, 0, i] - 2 * df * sums[i, last, last])


@kernel
def sweep_groups(
    parameters: Floats, places: Ints, blocks: Floats, own: Floats, derivatives: Floats, sums: Floats,
    root: Floats, row: Floats, df: float, reml: float,
) -> float:  # fmt: skip
    """Returns the criterion less its constant, or infinity.

    `blocks` become Z'V⁻¹Z beside the scores, and the upper triangle of `own` the Cholesky factor of
    [X y]'V⁻¹[X y]. `places` has each parameter's row and column. `derivatives` gets the expected Hessian, the
    Hessian and, in the first row of its third matrix, the gradient. It and `sums` and `root` start as zeros.
    """
    for i in range(len(places)):
        root[places[i, 1], places[i, 0]] = parameters[i]
    _factor(root)
    total = _sweep(blocks, own, root, row)
    _factor(own)
    for j in range(len(own)):
        if not own[j, j] > 0:
            return math.inf
        total += 2 * (df if j == len(own) - 1 else reml) * math.log(own[j, j])
    _accumulate(places, blocks, own, derivatives, sums, reml)
    _combine(places, derivatives, sums, df, reml)
    return total
