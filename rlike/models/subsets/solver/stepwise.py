"""Forward selection, backward elimination and sequential replacement.

Miller (2002), Subset Selection in Regression, chapter 3. Each keeps its model in the leading columns of
a matrix that it rotates in place. A kernel makes one step, so Ctrl-C is heard between steps.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from rlike.arrays import Floats, Ints
from rlike.models.subsets.solver.ranking import Ranking, offer, propose, tie_width
from rlike.models.subsets.solver.rotations import (
    bring_forward,
    offer_additions,
    offer_leading,
    rss_below,
    score_additions,
    send_back,
)
from rlike.numerics.compiled import ZERO, kernel, step
from rlike.numerics.triangle import triangularize

Advance = Callable[[float], None]

# Backward elimination inverts afresh after so many steps, to shed dropped columns and rounding error.
_STEPS_PER_INVERSE = 64


class Model(NamedTuple):
    """The state of a stepwise search.

    `matrix` has a column for each of `columns`, then the response, then any that are only rotated with them.
    """

    matrix: Floats
    columns: Ints
    scores: Floats


def start(matrix: Floats) -> Model:
    width = matrix.shape[1] - 1
    return Model(np.array(matrix, order="C"), np.arange(width), np.empty((2, width)))


def forward(model: Model, ranking: Ranking, advance: Advance) -> int:
    """Adds the best column at each step, and returns the last size.

    The matrix need not be triangular, so wide data can be searched as it is.
    """
    largest = len(ranking.rss) - 1
    for size in range(largest):
        if not _add(model, ranking, size, True):
            return size
        advance(1 / largest)
    return largest


def replacement(model: Model, ranking: Ranking, advance: Advance, greedy: bool) -> None:
    """Adds a column at each step, the best if `greedy` and else the next, then swaps while that helps."""
    largest = len(ranking.rss) - 1
    for size in range(largest):
        if not _add(model, ranking, size, greedy):
            return
        while _replace_one(model, ranking, size + 1):
            advance(0.0)
        advance(1 / largest)


def backward(model: Model, ranking: Ranking, advance: Advance, nested: bool = True) -> None:
    """Drops the cheapest column at each step, from a triangle of independent columns.

    Unless `nested`, the leading runs of every model on the way are offered too.
    """
    matrix, columns, scores = model
    width = len(columns)
    for size in range(width, 0, -_STEPS_PER_INVERSE):
        riding = np.zeros((size + 1, 2 * size + 1))
        riding[:size, :size], riding[:size, size] = matrix[:size, :size], matrix[:size, len(columns)]
        riding[size, size] = np.linalg.norm(matrix[size:, len(columns)])
        riding[:size, size + 1 :] = lapack.dtrtri(riding[:size, :size])[0].T
        matrix, columns = riding, columns[:size]
        _drop_cheapest(Model(matrix, columns, scores), np.arange(size), ranking, nested)
        advance(min(size, _STEPS_PER_INVERSE) / width)


def offer_runs(matrix: Floats, ranking: Ranking) -> None:
    """Offers the first column, the first two, and so on."""
    largest = len(ranking.rss) - 1
    _offer_runs(start(triangularize(matrix[:, [*range(largest), -1]])), ranking)


@kernel
def _offer_runs(model: Model, ranking: Ranking) -> None:
    offer_leading(ranking, model.matrix, model.columns, ZERO, len(model.matrix), len(model.columns))


@kernel
def _add(model: Model, ranking: Ranking, size: int, greedy: bool) -> bool:
    """Adds a column to the first `size`, unless all the others depend on them."""
    best = _best_addition(model, ranking, size)
    if model.scores[0, best] == math.inf:
        return False
    rows, stop = model.matrix.shape
    source = best if greedy or model.scores[0, size] == math.inf else size
    bring_forward(model.matrix, model.columns, source, size, rows, stop)
    return True


@step
def _best_addition(model: Model, ranking: Ranking, size: int) -> int:
    """Offers the first `size` columns with each of the others, and returns the position of the best."""
    matrix, columns, scores = model
    score_additions(matrix, size, len(matrix), len(columns), scores)
    offer_additions(ranking, columns, size, len(columns), scores, ZERO)
    best = size
    for position in range(size + 1, len(columns)):
        rss = scores[0, position]
        gain, tie = scores[0, best] - rss, tie_width(rss)
        if rss < math.inf and (gain > tie or (gain >= -tie and columns[position] < columns[best])):
            best = position
    return best


@kernel
def _replace_one(model: Model, ranking: Ranking, size: int) -> bool:
    """Makes the one swap of a column in the model for one outside that helps most, if any does."""
    matrix, columns, scores = model
    rows, stop = matrix.shape
    least = rss_below(matrix, size, rows, stop - 1)
    least -= 2 * tie_width(least)
    leaving = -1
    # Each column takes its turn as the model's last, which brings them all back to where they were.
    for position in range(size):
        send_back(matrix, columns, ZERO, size - 1, stop)
        best = _best_addition(model, ranking, size - 1)
        if best >= size and scores[0, best] < least:
            least, leaving = scores[0, best], position
    if leaving < 0:
        return False
    send_back(matrix, columns, leaving, size - 1, stop)
    bring_forward(matrix, columns, _best_addition(model, ranking, size - 1), size - 1, rows, stop)
    return True


@kernel
def _drop_cheapest(model: Model, origins: Ints, ranking: Ranking, nested: bool) -> None:
    """Makes a run of backward steps.

    The transposed inverse of the triangle rides along behind the response, so the same rotations keep it
    current. Its columns stay where they are: `origins` says which belongs to each column of the triangle.
    """
    matrix, columns, _ = model
    rows, stop = matrix.shape
    width = len(columns)
    for size in range(width, max(width - _STEPS_PER_INVERSE, 0), -1):
        if not nested:
            offer_leading(ranking, matrix, columns, ZERO, rows, width)
        elif size < len(ranking.rss):
            propose(ranking.candidate, columns, size)
            offer(ranking, size, rss_below(matrix, size, rows, width))
        cheapest = _cheapest_drop(model, origins, size)
        send_back(matrix, columns, cheapest, size - 1, stop)
        for position in range(cheapest, size - 1):
            origins[position] = origins[position + 1]


@step
def _cheapest_drop(model: Model, origins: Ints, size: int) -> int:
    """The position of the column with the least b²/H, which is the rise in RSS on dropping it."""
    matrix, columns, scores = model
    width = len(columns)
    for column in range(width):
        scores[0, column] = scores[1, column] = 0.0
    for row in range(size):
        for origin in range(np.uint64(width)):
            entry = matrix[row, origin + np.uint64(width + 1)]
            scores[0, origin] += entry * matrix[row, width]
            scores[1, origin] += entry * entry
    tie = tie_width(rss_below(matrix, size, len(matrix), width))
    cheapest, least = size, math.inf
    for position in range(size - 1, -1, -1):
        slope = scores[0, origins[position]]
        cost = slope * slope / scores[1, origins[position]]
        if cost < least - tie:
            cheapest, least = position, cost
    return cheapest
