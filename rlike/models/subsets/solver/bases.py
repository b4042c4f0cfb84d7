"""Splits a search among dependent columns into searches among independent ones.

A subset that counts is independent, so it leaves out a column of every dependency. It therefore lies within
a basis: a largest independent set of columns.
"""

import numpy as np
from scipy.linalg import solve_triangular

from rlike.arrays import Floats
from rlike.models.subsets.solver.rotations import DEPENDENT
from rlike.numerics.triangle import triangularize

Columns = tuple[int, ...]

# A column takes part in a dependency if it gives more than this. Its part is then checked.
_LEAST_PART = 100 * DEPENDENT


def bases_of(predictors: Floats, most: int, with_copies: bool) -> list[Columns] | None:
    """The bases, those that avoid later columns first. None if they are over `most`, or not clear.

    Unless `with_copies`, a multiple of an earlier column is in none of them, since it could only tie.
    """
    sets = [tuple(range(predictors.shape[1]))]
    # All bases have one size, so the sets of a round are all independent or all dependent.
    while all(circuits := [_first_circuit(predictors, columns) for columns in sets]):
        smaller = set()
        for columns, circuit in zip(sets, circuits, strict=True):
            assert circuit
            leaving = circuit if with_copies or len(circuit) > 2 else circuit[-1:]
            smaller |= {tuple(at for at in columns if at != one) for one in leaving}
        if len(smaller) > most or not all(smaller):
            return None
        sets = sorted(smaller, key=lambda columns: columns[::-1])
    return sets if all(circuit == () for circuit in circuits) else None


def _first_circuit(predictors: Floats, columns: Columns) -> Columns | None:
    """The first dependent column, after those that make it. Empty if there is none, and None if unclear."""
    factor = triangularize(predictors[:, columns])
    is_dependent = np.abs(factor.diagonal()) <= DEPENDENT
    if not is_dependent.any():
        return ()
    first = int(is_dependent.argmax())
    before = factor[:first, :first]
    parts = np.abs(solve_triangular(before, factor[:first, first])) * np.linalg.norm(before, axis=0)
    places = [*np.flatnonzero(parts > _LEAST_PART).tolist(), first]
    left = triangularize(factor[:, places])[-1, -1]
    return tuple(columns[at] for at in places) if abs(left) <= DEPENDENT else None
