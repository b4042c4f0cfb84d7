"""The entry point of the subset searches. Importing it loads numba."""

import math
from dataclasses import dataclass

import numpy as np

from rlike.arrays import Bools, Floats
from rlike.models.subsets.solver import exhaustive, stepwise
from rlike.models.subsets.solver.ranking import EMPTY, Ranking, empty_ranking
from rlike.numerics.threads import scipy_threads
from rlike.numerics.triangle import column_norms
from rlike.progress import progress


@dataclass(frozen=True, slots=True)
class Subsets:
    """A row of `which` and an RSS for each subset, by size and then from best to worst."""

    which: Bools
    rss: Floats


def best_subsets(
    matrix: Floats,
    largest: int,
    nbest: int = 1,
    method: str = "exhaustive",
    nested: bool = True,
    units: Floats | None = None,
) -> Subsets:
    """The `nbest` subsets of each size from 1 to `largest` that the method finds.

    `matrix` has the cross-products of [X y]: it is their upper triangle if square, and otherwise
    any such matrix, such as wide data itself. No subset has dependent columns: those that leave less
    than 1e-7 of a column's unit, by default its length. Backward search needs independent columns.

    >>> factor = np.array([[1.0, 0.0, 1.0], [0.0, 1.0, 3.0], [0.0, 0.0, 2.0]])
    >>> found = best_subsets(factor, 2)
    >>> found.which.tolist(), found.rss.round(9).tolist()
    ([[False, True], [True, True]], [5.0, 4.0])
    """
    width = matrix.shape[1] - 1
    largest = min(largest, width, len(matrix))
    if largest < 1:
        return Subsets(np.zeros((0, width), dtype=bool), np.zeros(0))
    scales = column_norms(matrix)
    if units is not None:
        scales[:width] = units
    scales[scales == 0] = 1.0
    ranking = empty_ranking(width, largest, min(nbest, math.comb(width, min(largest, width // 2))))
    with progress("Searching subsets", total=1.0) as advance, scipy_threads(width):
        _SEARCHES[method](matrix / scales, ranking, advance, nested)
    found = ranking.rss < EMPTY
    which = np.unpackbits(ranking.bits[found], axis=1, count=width, bitorder="little").view(np.bool_)
    return Subsets(which, ranking.rss[found] * scales[width] ** 2)


def _exhaustive(matrix: Floats, ranking: Ranking, advance: stepwise.Advance, nested: bool) -> None:
    exhaustive.search(matrix, ranking, advance)


def _forward(matrix: Floats, ranking: Ranking, advance: stepwise.Advance, nested: bool) -> None:
    if not nested:
        stepwise.offer_runs(matrix, ranking)
    stepwise.forward(stepwise.start(matrix), ranking, advance)


def _backward(matrix: Floats, ranking: Ranking, advance: stepwise.Advance, nested: bool) -> None:
    stepwise.backward(stepwise.start(matrix), ranking, advance, nested)


def _seqrep(matrix: Floats, ranking: Ranking, advance: stepwise.Advance, nested: bool) -> None:
    # Replacement leaves the forward path, and may then do worse than it at a later size.
    _forward(matrix, ranking, lambda done: advance(done / 3), nested)
    for greedy in (False, True):
        stepwise.replacement(stepwise.start(matrix), ranking, lambda done: advance(done / 3), greedy)


_SEARCHES = {"exhaustive": _exhaustive, "backward": _backward, "forward": _forward, "seqrep": _seqrep}
