"""Lower bounds on the RSS of the subsets below a node.

Both rest on a diagonal δ that leaves Q - diag(δ) positive semidefinite, which then holds in every
descendant. For the perspective relaxation see Dong, Chen and Linderoth (2015), Regularization vs.
relaxation: a conic optimization perspective of statistical variable selection.
"""

import math

from rlike.arrays import Floats, Ints
from rlike.models.subsets.solver.nodes import DELTA, FREE, LARGEST, ROOT_DELTA, SMALLEST, B, C, X
from rlike.numerics.compiled import step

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


@step
def narrow_sizes(
    inverse: Floats, vectors: Floats, rss: float, counts: Ints, level: int, limits: Floats, scratch: Floats
) -> None:
    """Closes the sizes, at either end of a node's range, that cannot beat the subsets held.

    Dropping d columns costs at least the sum of the d smallest δb², and at least the d-th smallest b²/H.
    """
    free, costs, joint = counts[FREE], scratch[0], scratch[1]
    for position in range(free):
        costs[position] = vectors[DELTA, position] * vectors[B, position] * vectors[B, position]
    sort_into(costs, free, joint)
    total = 0.0
    for position in range(free):
        total += joint[position]
        joint[position] = total
        costs[position] = vectors[B, position] * vectors[B, position] / inverse[position, position]
    whole, smallest = level + free, counts[SMALLEST]
    largest = counts[LARGEST] if counts[LARGEST] < whole else whole
    while smallest <= largest and not _can_drop(whole - largest, limits[largest] - rss, joint, costs, free):
        largest -= 1
    while smallest < largest and not _can_drop(whole - smallest, limits[smallest] - rss, joint, costs, free):
        smallest += 1
    counts[SMALLEST], counts[LARGEST] = smallest, largest


@step
def _can_drop(count: int, slack: float, joint: Floats, single: Floats, free: int) -> bool:
    """Whether both bounds on the cost of dropping `count` columns are below `slack`."""
    if (joint[count - 1] if count else 0.0) >= slack:
        return False
    cheap = 0
    for position in range(free):
        cheap += single[position] < slack
    return cheap >= count


@step
def perspective_gain(gram: Floats, vectors: Floats, free: int, to_add: int, scratch: Floats) -> float:
    """A bound on how far `to_add` free columns lower the RSS. It leaves each r²/δ in `scratch[1]`, and
    the same, sorted, in `scratch[2]`.

    For any x, with r = c - (Q - diag δ)x, the RSS is at least that of the fixed columns less x'(c - r)
    less the `to_add` largest r²/δ. The best x solves the perspective relaxation.
    """
    residual, gains, ordered = scratch[0], scratch[1], scratch[2]
    for position in range(free):
        residual[position] = vectors[C, position] + vectors[DELTA, position] * vectors[X, position]
    for position in range(free):
        _subtract_row(residual, vectors[X, position], gram[position], free)
    for _ in range(_SWEEPS):
        cutoff, shared = _breakpoint(vectors, free, to_add)
        _sweep(gram, vectors, free, residual, cutoff, shared)
    bound = 0.0
    for position in range(free):
        bound += vectors[X, position] * (vectors[C, position] - residual[position])
        gains[position] = residual[position] * residual[position] / vectors[DELTA, position]
    sort_into(gains, free, ordered)
    for position in range(free - to_add, free):
        bound += ordered[position]
    return float(bound)


@step
def _subtract_row(vector: Floats, multiple: float, row: Floats, count: int) -> None:
    if multiple != 0:
        for position in range(count):
            vector[position] -= multiple * row[position]


@step
def _breakpoint(vectors: Floats, free: int, to_add: int) -> tuple[float, int]:
    """The √μ at which Σ min(1, |x|√(δ/μ)) equals `to_add`. With it, how much of the sum falls to
    the terms under 1."""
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
def _sweep(gram: Floats, vectors: Floats, free: int, residual: Floats, cutoff: float, shared: int) -> None:
    """One pass of coordinate descent on the relaxation, keeping `residual` current.

    The cutoff is the sum of the |x|√δ below it, over the `shared` places that those columns divide among
    them. Moving it with each coordinate keeps the sweeps from overshooting in turn.
    """
    part = 1 / shared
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
