"""The path of least angle regression or one of its variants, and points along it."""

from dataclasses import dataclass

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.models.shrinkage.solver.problem import Problem
from rlike.models.shrinkage.solver.steps import Move, Step
from rlike.numerics.triangle import column_norms
from rlike.progress import progress

KINDS = ("lasso", "lar", "forward.stagewise", "stepwise")
DEFAULT_EPS = 1e-12


@dataclass(frozen=True)
class Knots:
    """The model before the first step and after each.

    `moves`, `shares` (of the way to least squares) and `lengths` (of the change in fit) are by step.
    """

    slopes: Floats
    max_correlations: Floats
    rss: Floats
    sizes: Ints
    moves: tuple[tuple[Move, ...], ...]
    shares: Floats
    lengths: Floats

    @property
    def norms(self) -> Floats:
        return np.asarray(np.abs(self.slopes).sum(axis=1))

    def at_norms(self, wanted: Floats) -> Floats:
        """The slopes where the path first has these L1 norms, a column for each norm."""
        norms = self.norms
        before, after = _brackets(norms, wanted)
        slopes, back = self.slopes[after], self.slopes[before] - self.slopes[after]
        # Within a step the norm is convex, with a kink wherever a slope changes sign. So Newton's method,
        # going back from the end, is exact once no sign changes.
        signs = np.where(slopes != 0, np.sign(slopes), np.sign(back))
        for _ in range(slopes.shape[1] + 1):
            fall, excess = -(signs * back).sum(axis=1), (signs * slopes).sum(axis=1) - wanted
            left = np.divide(
                excess, fall, out=np.zeros(len(fall)), where=(fall > 0) & (wanted < norms[after])
            )
            found = slopes + left.clip(0, 1)[:, None] * back
            crossed = found * signs < 0
            if not crossed.any():
                break
            signs[crossed] *= -1
        return np.asarray(found.T)

    def at(self, positions: Floats, wanted: Floats) -> Floats:
        """The slopes where `positions`, linear between knots, first reach `wanted`, a column for each."""
        before, after = _brackets(positions, wanted)
        gaps = positions[after] - positions[before]
        left = np.divide(positions[after] - wanted, gaps, out=np.zeros(len(gaps)), where=gaps != 0).clip(0, 1)
        return np.asarray(self.slopes[before].T * left + self.slopes[after].T * (1 - left))


def _brackets(positions: Floats, wanted: Floats) -> tuple[Ints, Ints]:
    """The knots on either side. The last position always means the end, even if an earlier knot passed it."""
    last = len(positions) - 1
    after = np.searchsorted(np.maximum.accumulate(positions), wanted).clip(max=last)
    after[wanted == positions[-1]] = last
    return (after - 1).clip(min=0), after


def least_angle(
    problem: Problem, kind: str, most_steps: int, eps: float = DEFAULT_EPS, lowest: float = 0.0
) -> Knots:
    """Follows the path to least squares, for `most_steps`, or until no correlation is above `lowest`."""
    from rlike.models.shrinkage.solver.lars_state import LarsState

    unit = float(column_norms(problem.y[:, None])[0]) or 1.0
    state = LarsState(problem, unit, kind, eps)
    steps = [Step((), state.slopes, state.level, float(problem.y.any()), 0, 0.0, 0.0)]
    with progress("Following the path", problem.most_slopes) as advance:
        while state.level * unit > lowest and len(steps) <= most_steps:
            steps.append(state.step())
            advance(steps[-1].size - steps[-2].size)
    moves, *parts = zip(*steps, strict=True)
    slopes, levels, rss, sizes, shares, lengths = map(np.array, parts)
    return Knots(
        slopes * unit, levels * unit, rss * unit * unit, sizes, moves[1:], shares[1:], lengths[1:] * unit
    )
