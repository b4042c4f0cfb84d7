"""The search among the local minima of the bridge objective, which has many when q < 1."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.models.shrinkage.solver.descent import Objective
from rlike.models.shrinkage.solver.least_angle import least_angle
from rlike.models.shrinkage.solver.problem import Problem
from rlike.models.subsets.solver.search import best_subsets
from rlike.numerics.triangle import triangularize

_MOST_EXHAUSTIVE_COLUMNS = 25
_MOST_OF_A_KIND = 25
_MOST_NEIGHBOURS = 12
_POLISHED = 3
_ROUGH_TOLERANCE, _ROUGH_SWEEPS = 1e-4, 40
_REAL_GAIN = 1 - 1e-10


def subset_fits(problem: Problem, largest: int, method: str) -> Floats:
    """Least-squares slopes, by column and model: the empty model, then the subset found of each size."""
    found = best_subsets(_searchable(problem), largest, method=method).which
    fits = np.zeros((problem.width, 1 + len(found)))
    for model, chosen in enumerate(found, 1):
        fits[chosen, model] = _least_squares(problem.x[:, chosen], problem.y)
    return fits


def starting_points(problem: Problem) -> Floats:
    """Good subsets of many sizes, and points along the lasso and stepwise paths, by column and start."""
    most = problem.most_slopes
    kinds = [least_angle(problem, kind, 8 * most).slopes.T for kind in ("lasso", "stepwise")]
    if problem.width <= _MOST_EXHAUSTIVE_COLUMNS:
        kinds.append(subset_fits(problem, most, "exhaustive"))
    return np.unique(np.hstack([fits[:, _spaced(fits.shape[1])] for fits in kinds]), axis=1)


def best_of_starts(objective: Objective, starts: Floats) -> Floats:
    """The best minimum below any row of `starts`, improved while adding or dropping a column helps."""
    best = _best_below(objective, starts)
    while objective(rival := _best_below(objective, _neighbours(objective, best))) < _REAL_GAIN * objective(
        best
    ):
        best = rival
    return best


def _searchable(problem: Problem) -> Floats:
    """[X y] for the subset search, which takes a square matrix to be triangular."""
    matrix = np.column_stack([problem.x, problem.y])
    return triangularize(matrix) if len(matrix) == matrix.shape[1] else matrix


def _least_squares(x: Floats, y: Floats) -> Floats:
    return np.asarray(np.linalg.lstsq(x, y)[0], dtype=np.float64)


def _spaced(count: int) -> Ints:
    """Positions from 0, closest together at the start."""
    if count <= _MOST_OF_A_KIND:
        return np.arange(count)
    return np.unique(np.geomspace(1, count, _MOST_OF_A_KIND).round().astype(np.intp)) - 1


def _roughly(objective: Objective, start: Floats) -> Floats:
    return objective.swept(start, _ROUGH_TOLERANCE, _ROUGH_SWEEPS)[0]


def _best_below(objective: Objective, starts: Iterable[Floats]) -> Floats:
    """The best local minimum. It sweeps from every start, and finishes the best few sign patterns."""
    by_signs: dict[bytes, Floats] = {}
    for slopes in sorted((_roughly(objective, start) for start in starts), key=objective):
        by_signs.setdefault(np.sign(slopes).astype(np.int8).tobytes(), slopes)
    return min(map(objective.minimum, list(by_signs.values())[:_POLISHED]), key=objective)


def _neighbours(objective: Objective, slopes: Floats) -> Iterator[Floats]:
    """Starts with one of the weakest columns held out, or one of the most promising put in."""
    columns, used, unused = objective.columns, np.flatnonzero(slopes), np.flatnonzero(slopes == 0)
    for column in used[np.argsort(np.abs(slopes[used]))[:_MOST_NEIGHBOURS]]:
        others, start = columns.copy(), slopes.copy()
        others[column] = start[column] = 0.0
        yield _roughly(replace(objective, columns=others), start)
    basis = np.linalg.qr(columns[used].T)[0]
    inside, rest = columns[unused] @ basis, objective.y - basis @ (objective.y @ basis)
    gains = (columns[unused] @ rest) ** 2 / np.maximum(1 - (inside**2).sum(axis=1), 1e-12)
    for column in unused[np.argsort(-gains)[:_MOST_NEIGHBOURS]]:
        start, chosen = np.zeros(len(slopes)), np.append(used, column)
        start[chosen] = _least_squares(columns[chosen].T, objective.y)
        yield start
