"""A compiled stand-in for `Profiled` in the search, for the usual model of one factor and few columns."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.linalg import lapack

from rlike.arrays import Floats, Ints
from rlike.models.mixed.criterion import Problem
from rlike.models.mixed.structure import lower_triangle

# Past these, BLAS is faster than the kernel's loops.
_MOST_COLUMNS, _MOST_PARAMETERS = 16, 10


class OneFactor:
    """Gives points as `Problem.at` does. Their cheap curvature is the expected one, until steps are short."""

    def __init__(self, problem: Problem) -> None:
        from rlike.models.mixed.sweeps import sweep_groups

        structure = problem.structure
        self.problem, self._sweep, self._before = problem, sweep_groups, math.inf
        self._blocks = np.concatenate(
            [problem.system.products.blocks[0], structure.factors[0].of(problem.crossed)], 2
        )
        self._places, self._row = _places(structure.widths), np.empty(self._blocks.shape[2])

    @staticmethod
    def suits(problem: Problem) -> bool:
        structure = problem.structure
        return (
            len(structure.factors) == 1
            and len(problem.own) <= _MOST_COLUMNS
            and structure.parameter_count <= _MOST_PARAMETERS
        )

    def at(self, parameters: Floats) -> "Swept | None":
        problem, count = self.problem, len(parameters)
        blocks, own = self._blocks.copy(), problem.own.copy()
        derivatives, sums = np.zeros((3, count, count)), np.zeros((count, *own.shape))
        root = np.zeros((blocks.shape[1],) * 2)
        value = problem.constant + self._sweep(
            parameters,
            self._places,
            blocks,
            own,
            derivatives,
            sums,
            root,
            self._row,
            float(problem.df),
            float(problem.reml),
        )
        if not value < math.inf:
            return None
        is_near, self._before = abs(self._before - value) < len(blocks), value
        return Swept(parameters, value, derivatives[2, 0], derivatives, is_near, blocks, own, root)


@cache
def _places(widths: tuple[int, ...]) -> Ints:
    places = [np.column_stack(lower_triangle(width)) + sum(widths[:at]) for at, width in enumerate(widths)]
    return np.ascontiguousarray(np.vstack(places))


@dataclass(slots=True)
class Swept:
    parameters: Floats
    value: float
    gradient: Floats
    _derivatives: Floats
    _is_near: bool
    _blocks: Floats
    _own: Floats
    _covariance_root: Floats

    def curvature(self, exact: bool) -> Floats:
        return np.asarray(self._derivatives[int(exact or self._is_near)])

    def estimates(self) -> tuple[Floats, Floats, Floats, float]:
        """As in `Profiled`."""
        length, root = float(self._own[-1, -1]), self._covariance_root
        inverse = lapack.dtrtri(self._own)[0]
        modes = self._blocks[:, :, -1] @ (length * root.T @ root)
        return -length * inverse[:-1, -1], inverse[:-1, :-1], modes.ravel(), length**2
