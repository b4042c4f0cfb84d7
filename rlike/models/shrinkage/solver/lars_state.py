"""The steps of least angle regression and its variants (Efron, Hastie, Johnstone and Tibshirani 2004).

Each step heads for the least-squares fit of the residual on the active columns. With a share t of that way
left, their correlations are t times what they were, and any other column's is `outside + t * inside`.
"""

import math
from collections.abc import Iterator

import numpy as np

from rlike.arrays import Floats
from rlike.models.shrinkage.solver.active_set import ActiveSet
from rlike.models.shrinkage.solver.problem import Problem
from rlike.models.shrinkage.solver.steps import Move, Step
from rlike.numerics.compiled import kernel

# Events this close, as a share of the step, happen together.
_TIE = 1 - 1e-11


class LarsState:
    """The state between steps: the slopes, and the columns that are about to enter or leave."""

    def __init__(self, problem: Problem, unit: float, kind: str, eps: float) -> None:
        self.kind = kind
        self.active = ActiveSet(problem.x, problem.y / unit, problem.most_slopes, eps)
        self.slopes, self.signs, self.last_direction = np.zeros((3, problem.width))
        self.kept_signs = self.signs if kind == "lasso" else np.zeros(problem.width)
        self.collinear: set[int] = set()
        self._choose_most_correlated()

    def step(self) -> Step:
        moves = list(self._change_members())
        direction = self.active.direction()
        if self.kind == "forward.stagewise" or (self.kind == "lasso" and len(moves) > 1):
            before = self.active.members.tolist()
            direction = self._cone_projection(direction)
            kept = set(self.active.members.tolist())
            moves += [Move(column, "stalled") for column in before if column not in kept]
        left = 0.0 if self.kind == "stepwise" else self._next_knot(direction)
        self.slopes, self.last_direction = self.slopes + (1 - left) * direction, direction
        for column in self.leaving:
            self.slopes[column] = 0.0
        residual, size = self.active.residual, self.active.size
        inside = residual[:size]
        length = (1 - left) * math.sqrt(inside.dot(inside))
        inside *= left
        self.level *= left
        if self.kind == "stepwise":
            self._choose_most_correlated()
        rss = float(residual.dot(residual))
        return Step(tuple(moves), self.slopes, self.level, rss, size, 1 - left, length)

    def _change_members(self) -> Iterator[Move]:
        for column in self.leaving:
            self.active.drop(column)
            yield Move(column, "zero")
        for column in self.entering:
            if self.active.add(column):
                yield Move(column, "added")
            elif column not in self.collinear:
                self.collinear.add(column)
                yield Move(column, "collinear")

    def _choose_most_correlated(self) -> None:
        outside = self.active.products()[1]
        self.level = float(np.abs(outside).max())
        self._choose(np.flatnonzero(np.abs(outside) > _TIE * self.level).tolist(), outside)

    def _choose(self, columns: list[int], outside: Floats) -> None:
        """Of the columns with an event at this knot, those that are active leave, and the others enter."""
        self.leaving = [column for column in columns if not outside[column]]
        self.entering = [column for column in columns if outside[column]]
        for column in self.entering:
            self.signs[column] = math.copysign(1.0, outside[column])

    def _next_knot(self, direction: Floats) -> float:
        """The share of the way that is left when a column catches up, or a lasso slope reaches zero."""
        inside, outside = self.active.products()
        shares = np.zeros(len(inside))
        left = _events(self.level, inside, outside, self.slopes, direction, self.kept_signs, shares)
        self._choose((shares > _TIE * left).nonzero()[0].tolist(), outside)
        return left

    def _cone_projection(self, direction: Floats) -> Floats:
        """The nearest direction that moves no bound slope against its correlation.

        Stagewise binds every slope. The lasso binds those at zero, which matters only after a tie. This is
        Lawson and Hanson's non-negative least squares, started from the last direction.
        """
        members, signs = self.active.members, self.signs
        bound = np.zeros(len(signs), dtype=bool)
        bound[members] = self.kind != "lasso" or self.slopes[members] == 0
        feasible = np.where(bound & (self.last_direction * signs > 0), self.last_direction, 0.0)
        dropped: list[int] = []
        # It ends in exact arithmetic. The count stops a cycle among gains that are rounding error.
        for _ in range(3 * len(members)):
            while len(wrong := (bound & (direction * signs < 0)).nonzero()[0]):
                shares = feasible[wrong] / (feasible[wrong] - direction[wrong])
                feasible += shares.min() * (direction - feasible)
                dropped.append(int(wrong[shares.argmin()]))
                feasible[dropped[-1]] = 0.0
                self.active.drop(dropped[-1])
                direction = self.active.direction()
            if not dropped or (gains := (self.active.products()[1] * signs)[dropped]).max() <= 0:
                break
            self.active.add(dropped.pop(int(gains.argmax())))
            feasible, direction = direction, self.active.direction()
        return direction


@kernel
def _events(
    level: float,
    inside: Floats,
    outside: Floats,
    slopes: Floats,
    direction: Floats,
    signs: Floats,
    shares: Floats,
) -> float:
    """Writes the share of the way that is left at each column's event, if it has one. Returns the largest.

    A slope must keep to its entry in `signs`, unless that is zero.
    """
    largest = 0.0
    for column in range(len(shares)):
        reach, slope, change = abs(outside[column]), slopes[column], direction[column]
        if reach:
            shares[column] = reach / max(level - math.copysign(1.0, outside[column]) * inside[column], reach)
        # A slope whose least-squares value is zero crosses only by rounding.
        elif signs[column] * change < 0 and signs[column] * (slope + _TIE * change) < 0:
            shares[column] = min(1 + slope / change, 1.0)
        largest = max(largest, shares[column])
    return largest
