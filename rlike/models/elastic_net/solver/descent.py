"""Coordinate descent on a penalized quadratic (Friedman, Hastie and Tibshirani 2010, section 2).

The quadratic is held either as a `Gram` matrix ("covariance updates") or as `Columns` with a residual
("naive updates"). Each kernel takes both, one of them None, and numba compiles the unused branch away.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rlike.arrays import Floats, Ints
from rlike.models.elastic_net.solver.active_steps import active_set_step
from rlike.models.elastic_net.solver.prefetching import prefetch
from rlike.models.elastic_net.solver.problem import Penalty, Stopping
from rlike.numerics.compiled import inlined, kernel, step

# Kernels return to Python after about this many multiplications, so that Ctrl-C is heard.
_WORK_PER_CALL = 200_000_000
# A descent has stalled after this many passes, and two more for each variable.
_STALLED_PASSES = 200
# The doubles in a cache line, and how far ahead sparse columns are prefetched.
_CACHE_LINE, _ENTRIES_AHEAD, _COLUMNS_AHEAD = np.uint64(8), np.uint64(400), 2
# Places in `State.counts`.
ACTIVE, PASSES, WARM = range(3)


class State(NamedTuple):
    """The coefficients, the quadratic's diagonal, and the order in which variables first left zero.

    Variable j is at `order[slot[j]]`; the first `counts[ACTIVE]` slots are the active set. `reach` is
    scratch for the reciprocals of the penalized curvatures, since a sweep would wait on each division.
    """

    beta: Floats
    curvature: Floats
    order: Ints
    slot: Ints
    counts: Ints
    reach: Floats

    @staticmethod
    def at(beta: Floats, curvature: Floats) -> "State":
        size = len(beta)
        return State(beta, curvature, np.arange(size), np.arange(size), np.zeros(3, np.intp), np.empty(size))


class Gram(NamedTuple):
    """A quadratic held as its Gram matrix, for covariance updates.

    Rows are indexed by variable. Columns and `gradient` are indexed by slot, so the active ones lie together.

    `settled` is scratch for the coefficients that the inactive gradient was last right for.
    """

    matrix: Floats
    gradient: Floats
    settled: Floats


class Columns(NamedTuple):
    """Compressed columns, dense if `rows` is empty, that count as if `centre` had been taken from them.

    `residual` is weighted and leaves the centring out. `sums` holds its sum and that of `weights`.
    Sparse columns also keep their `weighted` values, which saves a scattered read of `weights`. If every
    weight is the same, those are `values` itself, and the weight is `common`; otherwise that is 1.
    """

    starts: NDArray[np.uint64]
    rows: NDArray[np.uint32]
    values: Floats
    weighted: Floats
    centre: Floats
    weights: Floats
    residual: Floats
    sums: Floats
    common: float


@inlined
def _column_gradient(columns: Columns, j: int) -> float:
    start, stop = columns.starts[j], columns.starts[j + 1]
    product = 0.0
    if len(columns.rows):
        for k in range(start, stop):
            product += columns.values[k] * columns.residual[columns.rows[k]]
    else:
        values = columns.values[start:stop]
        for i in range(len(values)):
            product += values[i] * columns.residual[i]
    return float(product - columns.centre[j] * columns.sums[0])


@inlined
def _prefetch_column(columns: Columns, j: int) -> None:
    """The processor stops reading ahead while a sweep scatters, so it is asked for a sparse column early."""
    if len(columns.rows):
        for k in range(columns.starts[j], columns.starts[j + 1], _CACHE_LINE):
            prefetch(columns.values, k)
            prefetch(columns.rows, k)


@inlined
def _move_residual(columns: Columns, j: int, step: float) -> None:
    start, stop = columns.starts[j], columns.starts[j + 1]
    if len(columns.rows):
        scaled = step * columns.common
        for k in range(start, stop):
            columns.residual[columns.rows[k]] -= scaled * columns.weighted[k]
    else:
        values = columns.values[start:stop]
        for i in range(len(values)):
            columns.residual[i] -= step * values[i] * columns.weights[i]
    columns.sums[0] -= step * columns.centre[j] * columns.sums[1]


@step
def _activate(gram: Gram | None, state: State, j: int) -> None:
    """Swaps variable j into the first slot after the active set."""
    old, new = state.slot[j], state.counts[ACTIVE]
    other = state.order[new]
    state.order[old], state.order[new] = other, j
    state.slot[other], state.slot[j] = old, new
    state.counts[ACTIVE] += 1
    if gram is not None:
        gram.gradient[old], gram.gradient[new] = gram.gradient[new], gram.gradient[old]
        for i in range(len(state.beta)):
            gram.matrix[i, old], gram.matrix[i, new] = gram.matrix[i, new], gram.matrix[i, old]


@step
def _sweep(
    gram: Gram | None, columns: Columns | None, penalty: Penalty, state: State, lam: float, full: bool
) -> tuple[float, float]:
    """Minimizes over each variable in turn, or over each active one in order of entry.

    Returns the largest weighted squared change, and the fall in the residual sum of squares.
    """
    beta, curvature = state.beta, state.curvature
    lasso = lam * penalty.alpha
    width = len(beta) if full else state.counts[ACTIVE]
    largest = gain = gradient = 0.0
    for position in range(width):
        j = position if full else state.order[position]
        if gram is not None:
            gradient = gram.gradient[state.slot[j]]
        if columns is not None:
            gradient = _column_gradient(columns, j)
            later = position + _COLUMNS_AHEAD
            if later < width:
                _prefetch_column(columns, later if full else state.order[later])
        magnitudes = gradient + curvature[j] * beta[j]
        excess = abs(magnitudes) - lasso * penalty.factor[j]
        best = 0.0
        if excess > 0:
            best = (excess if magnitudes > 0 else -excess) * state.reach[j]
            best = min(max(best, penalty.lower[j]), penalty.upper[j])
        step = best - beta[j]
        if step == 0:
            continue
        beta[j] = best
        gain += step * (2 * gradient - step * curvature[j])
        largest = max(largest, curvature[j] * step * step)
        if full and state.slot[j] >= state.counts[ACTIVE]:
            _activate(gram, state, j)
        if gram is not None:
            for i in range(width):
                gram.gradient[i] -= step * gram.matrix[j, i]
        if columns is not None:
            _move_residual(columns, j, step)
    state.counts[PASSES] += 1
    return largest, gain


@step
def _update_inactive_gradient(gram: Gram, state: State) -> None:
    """Brings the gradient of the inactive variables up to date after sweeps that left it out."""
    active = state.counts[ACTIVE]
    behind = gram.gradient[active:]
    for position in range(active):
        j = state.order[position]
        step = state.beta[j] - gram.settled[j]
        if step != 0:
            products = gram.matrix[j, active:]
            for i in range(len(behind)):
                behind[i] -= step * products[i]


@kernel
def descend_until(
    gram: Gram | None,
    columns: Columns | None,
    penalty: Penalty,
    state: State,
    lam: float,
    thresh: float,
    pause: int,
) -> tuple[bool, float]:
    """Sweeps the active set to convergence, then all variables, until a full sweep converges too.

    Returns whether it got there before pass number `pause`, and the fall in the residual sum of squares.
    A paused descent resumes with the very sweep that it would have made.
    """
    for j in range(len(state.beta)):
        state.reach[j] = 1 / (state.curvature[j] + lam * (1 - penalty.alpha) * penalty.factor[j])
    gained = 0.0
    full = state.counts[WARM] == 0
    while True:
        if gram is not None and not full:
            for j in range(len(state.beta)):
                gram.settled[j] = state.beta[j]
        # Once most columns are active, a sweep of those alone saves too little.
        quiet = full or (gram is None and 2 * state.counts[ACTIVE] > len(state.beta))
        while not quiet and state.counts[PASSES] < pause:
            largest, gain = _sweep(gram, columns, penalty, state, lam, full)
            quiet, gained = largest < thresh, gained + gain
        if gram is not None and not full:
            _update_inactive_gradient(gram, state)
        if not quiet:
            return False, gained
        largest, gain = _sweep(gram, columns, penalty, state, lam, quiet)
        gained += gain
        if largest < thresh or (gram is None and state.counts[PASSES] >= pause):
            state.counts[WARM] |= largest >= thresh
            return largest < thresh, gained
        state.counts[WARM], full = 1, False


def passes_per_call(cells: int) -> int:
    return 1 + _WORK_PER_CALL // (cells + 1)


def passes_to_stall(width: int) -> int:
    return _STALLED_PASSES + 2 * width


def leap(gram: Gram, penalty: Penalty, state: State, lam: float) -> float:
    """Takes an active-set step in a paused descent, and returns the fall in the sum of squares."""
    active = state.order[: state.counts[ACTIVE]]
    rows, beta = gram.matrix[active, : len(state.beta)], state.beta[active]
    matrix, gradient = rows[:, : len(active)], gram.gradient[: len(active)]
    state.beta[active] = active_set_step(matrix, gradient, beta, penalty.of(active), lam)
    step = state.beta[active] - beta
    gain = float(step @ (2 * gradient - matrix @ step))
    gram.gradient[:] -= step @ rows
    return gain


def descend(
    quadratic: Gram | Columns, penalty: Penalty, state: State, lam: float, thresh: float, last_pass: int
) -> float | None:
    """Moves `state` to the minimum. Returns the fall in the sum of squares, or None if the passes ran out."""
    gram, columns = (quadratic, None) if isinstance(quadratic, Gram) else (None, quadratic)
    stride = passes_per_call(len(state.beta) ** 2 if isinstance(quadratic, Gram) else len(quadratic.values))
    patience = passes_to_stall(len(state.beta)) if gram else last_pass
    gained, stalls = 0.0, state.counts.item(PASSES) + patience
    while (passes := state.counts.item(PASSES)) < last_pass:
        if gram and passes >= stalls:
            gained, stalls = gained + leap(gram, penalty, state, lam), passes + patience
        pause = min(passes + stride, stalls, last_pass)
        converged, gain = descend_until(gram, columns, penalty, state, lam, thresh, pause)
        gained += gain
        if converged:
            return gained
    return None


@kernel
def path_is_finished(stopping: Stopping, explained: Floats, step: int, df: int) -> bool:
    """Whether the fit at `step` is too large, nearly perfect, or hardly better than those before it."""
    if step + 1 < max(stopping.mnlam, stopping.lag + 1):
        return False
    gain = explained[step] - explained[step - stopping.lag]
    least = stopping.fdev * (abs(explained[step]) if stopping.relative else 1.0)
    return bool(df > stopping.dfmax or gain < least or explained[step] > stopping.devmax)


@kernel
def follow_path(
    gram: Gram,
    penalty: Penalty,
    state: State,
    stopping: Stopping,
    lambdas: Floats,
    thresh: float,
    betas: Floats,
    explained: Floats,
    start: int,
    pause: int,
) -> tuple[int, bool]:
    """Fills `betas` and `explained` from step `start`, each solution starting from the one before.

    Returns the number of steps solved, and whether the path is over rather than paused.
    """
    for at in range(start, len(lambdas)):
        converged, gain = descend_until(gram, None, penalty, state, lambdas[at], thresh, pause)
        explained[at] += gain
        if state.counts[ACTIVE] > stopping.pmax or not converged:
            return at, state.counts[ACTIVE] > stopping.pmax
        df = 0
        for j in range(len(state.beta)):
            betas[at, j] = state.beta[j]
            df += state.beta[j] != 0
        if at + 1 == len(lambdas) or path_is_finished(stopping, explained, at, df):
            return at + 1, True
        explained[at + 1] = explained[at]
    return len(lambdas), True


@kernel
def sparse_products(
    starts: NDArray[np.uint64], rows: NDArray[np.uint32], values: Floats, vector: Floats, products: Floats
) -> None:
    """Fills `products` with each compressed column's inner product with `vector`."""
    for j in range(len(products)):
        product = 0.0
        for k in range(starts[j], starts[j + 1], _CACHE_LINE):
            prefetch(values, k + _ENTRIES_AHEAD)
            prefetch(rows, k + _ENTRIES_AHEAD)
        for k in range(starts[j], starts[j + 1]):
            product += values[k] * vector[rows[k]]
        products[j] = product


@kernel
def weigh(columns: Columns, squares: Floats) -> None:
    """Fills `columns.weighted`, `columns.centre` with weighted sums, and `squares` with those of squares."""
    for j in range(len(squares)):
        start, stop = columns.starts[j], columns.starts[j + 1]
        values, weighted = columns.values[start:stop], columns.weighted[start:stop]
        if len(columns.rows) and columns.common == 1:
            for k in range(start, stop):
                columns.weighted[k] = columns.values[k] * columns.weights[columns.rows[k]]
        first = second = 0.0
        for i in range(len(values)):
            product = weighted[i] * columns.common if len(weighted) else values[i] * columns.weights[i]
            first += product
            second += product * values[i]
        columns.centre[j], squares[j] = first, second
