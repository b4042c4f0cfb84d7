"""Lower bounds on the RSS of the subsets below a node.

Both rest on a diagonal δ that leaves Q - diag(δ) positive semidefinite, which then holds in every
descendant. For the perspective relaxation see Dong, Chen and Linderoth (2015), Regularization vs.
relaxation: a conic optimization perspective of statistical variable selection.
"""

import math

from rlike.arrays import Floats
from rlike.models.subsets.solver.leaves import threshold
from rlike.models.subsets.solver.nodes import (
    ALL_RSS,
    DELTA,
    FIXED_RSS,
    FREE,
    LARGEST,
    ROOT_DELTA,
    SMALLEST,
    B,
    C,
    Path,
    X,
)
from rlike.models.subsets.solver.ranking import Ranking
from rlike.numerics.compiled import inlined, step

_SWEEPS = 3


@step
def sort_into(values: Floats, count: int, ordered: Floats) -> None:
    """Sorts by counting smaller values. That has no branches, so on short vectors it is the fastest way."""
    for position in range(count):
        ordered[position] = -1.0
    for position in range(count):
        rank, value = 0, values[position]
        for other in range(count):
            rank += values[other] < value
        ordered[rank] = value
    # Equal values share a rank, and leave gaps after it.
    for position in range(1, count):
        if ordered[position] < 0:
            ordered[position] = ordered[position - 1]


@inlined
def narrow_sizes(path: Path, ranking: Ranking, level: int) -> None:
    """Closes the sizes, at either end of a node's range, that cannot beat the subsets held.

    Dropping d columns costs at least the sum of the d smallest δb², and at least the d-th smallest b²/H.
    """
    counts, vectors = path.counts[level], path.vectors[level]
    free, costs, joint, single = counts[FREE], path.scratch[0], path.scratch[1], path.scratch[2]
    for position in range(free):
        costs[position] = vectors[DELTA, position] * vectors[B, position] * vectors[B, position]
    sort_into(costs, free, joint)
    for position in range(free):
        costs[position] = (
            vectors[B, position] * vectors[B, position] / path.inverse[level, position, position]
        )
    sort_into(costs, free, single)
    smallest, largest, total, cost = level + free + 1, 0, 0.0, 0.0
    for size in range(level + free, counts[SMALLEST] - 1, -1):
        if size <= counts[LARGEST] and path.sums[level, ALL_RSS] + cost < threshold(path, ranking, size):
            smallest, largest = size, largest or size
        dropped = level + free - size
        total += joint[dropped]
        cost = total if total > single[dropped] else single[dropped]
    counts[SMALLEST], counts[LARGEST] = smallest, largest


@step
def perspective_bound(path: Path, level: int, to_add: int) -> float:
    """A bound on the subsets that add `to_add` free columns. It leaves each r²/δ in `scratch[1]`, and
    the same, sorted, in `scratch[2]`.

    For any x, with r = c - (Q - diag δ)x, the RSS is at least that of the fixed columns less x'(c - r)
    less the `to_add` largest r²/δ. The best x solves the perspective relaxation.
    """
    gram, vectors, free = path.gram[level], path.vectors[level], path.counts[level, FREE]
    residual, gains, ordered = path.scratch[0], path.scratch[1], path.scratch[2]
    for position in range(free):
        residual[position] = vectors[C, position] + vectors[DELTA, position] * vectors[X, position]
    for position in range(free):
        _subtract_row(residual, vectors[X, position], gram[position], free)
    for _ in range(_SWEEPS):
        cutoff, shared = _breakpoint(path, level, to_add)
        _sweep(path, level, cutoff, shared)
    bound = path.sums[level, FIXED_RSS]
    for position in range(free):
        bound -= vectors[X, position] * (vectors[C, position] - residual[position])
        gains[position] = residual[position] * residual[position] / vectors[DELTA, position]
    sort_into(gains, free, ordered)
    for position in range(free - to_add, free):
        bound -= ordered[position]
    return float(bound)


@step
def _subtract_row(vector: Floats, multiple: float, row: Floats, count: int) -> None:
    if multiple != 0:
        for position in range(count):
            vector[position] -= multiple * row[position]


@step
def _breakpoint(path: Path, level: int, to_add: int) -> tuple[float, int]:
    """The √μ at which Σ min(1, |x|√(δ/μ)) equals `to_add`. With it, how much of the sum falls to
    the terms under 1."""
    vectors, free = path.vectors[level], path.counts[level, FREE]
    cutoff, saturated = math.inf, -1
    while True:
        count, rest = 0, 0.0
        for position in range(free):
            weight = abs(vectors[X, position]) * vectors[ROOT_DELTA, position]
            count += weight >= cutoff
            rest += weight if weight < cutoff else 0.0
        if count <= saturated or count >= to_add:
            return cutoff, to_add - saturated
        cutoff, saturated = rest / (to_add - count), count


@step
def _sweep(path: Path, level: int, cutoff: float, shared: int) -> None:
    """One pass of coordinate descent on the relaxation, keeping r in `scratch[0]` current.

    The cutoff is the sum of the |x|√δ below it, over the `shared` places that those columns divide among
    them. Moving it with each coordinate keeps the sweeps from overshooting in turn.
    """
    gram, vectors, free = path.gram[level], path.vectors[level], path.counts[level, FREE]
    residual, part = path.scratch[0], 1 / shared
    for position in range(free):
        delta, old, root = vectors[DELTA, position], vectors[X, position], vectors[ROOT_DELTA, position]
        curvature = gram[position, position] - delta
        gradient = residual[position] + curvature * old
        if old == 0 and abs(gradient) <= cutoff * root:
            continue
        others = cutoff - part * _least(abs(old) * root, cutoff)
        shrunk = (abs(gradient) - others * root) * (1 / (curvature + part * delta))
        size = _least(shrunk, abs(gradient) * (1 / gram[position, position])) if shrunk > 0 else 0.0
        cutoff = others + part * (size * root if size == shrunk else _least(size * root, cutoff))
        vectors[X, position] = new = math.copysign(size, gradient)
        _subtract_row(residual, new - old, gram[position], free)
        residual[position] += delta * (new - old)


@step
def _least(first: float, second: float) -> float:
    return first if first < second else second
