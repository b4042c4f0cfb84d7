"""The options and rows of a lars call, and points on its path."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rlike.arguments import flag, match_option, number, whole_number
from rlike.arrays import Floats
from rlike.design.frame import formula_data
from rlike.design.matrices import matrix_data
from rlike.design.model_data import AnyData
from rlike.design.sparse import is_sparse
from rlike.errors import ArgumentError, InputError, warn
from rlike.fits.formula_or_matrix import specification_of
from rlike.models.shrinkage.base import problem_of
from rlike.models.shrinkage.solver.least_angle import KINDS, Knots, least_angle
from rlike.models.shrinkage.solver.problem import Problem
from rlike.resampling.folds import Sample
from rlike.resampling.tuning import Tuning

_TITLES = dict(zip(KINDS, ("LASSO", "LAR", "Forward Stagewise", "Forward Stepwise"), strict=True))
_TRACE_LINES = {
    "added": "LARS Step {step} :\t Variable {column} \tadded",
    "collinear": "LARS Step {step} :\t Variable {column} \tcollinear; dropped for good",
    "zero": "Lasso Step {step} :\t Variable {column} \tdropped",
    "stalled": "NNLS Step:\t Variable {column} \tdropped",
}
_STEPS_PER_COLUMN = 8
_FRACTIONS = 100


@dataclass(frozen=True)
class LarsEstimator:
    """The checked settings of lars, which can be fitted to any rows."""

    kind: str
    normalize: bool
    intercept: bool
    eps: float
    max_steps: int | None

    @staticmethod
    def of(given: Mapping[str, Any]) -> "LarsEstimator":
        """Checks the arguments of lars, which `given` holds by name."""
        return LarsEstimator(
            match_option(given["type"], "type", KINDS),
            flag(given["normalize"], "normalize"),
            flag(given["intercept"], "intercept"),
            # Below this, rounding error would pass for a new direction.
            max(number(given["eps"], "eps", 0.0, 0.1), 1e-15),
            None if given["max_steps"] is None else whole_number(given["max_steps"], "max_steps"),
        )

    @property
    def title(self) -> str:
        return _TITLES[self.kind]

    @property
    def mode(self) -> str:
        """The default tuning parameter for cross-validation."""
        return "step" if self.kind in ("lar", "stepwise") else "fraction"

    def path(self, problem: Problem) -> tuple[Problem, Knots]:
        """The problem as the penalty sees it, and its path."""
        scaled = problem.normalized() if self.normalize else problem
        most = self.max_steps or _STEPS_PER_COLUMN * problem.most_slopes
        knots = least_angle(scaled, self.kind, most, self.eps)
        if knots.max_correlations[-1] and self.max_steps is None:
            warn(f"The path had not reached least squares after {most:,} steps. Raise 'max_steps'.")
        return scaled, knots

    def grid(self, mode: str, steps: int) -> Floats:
        return np.linspace(0, 1, _FRACTIONS) if mode == "fraction" else np.arange(1.0, steps + 2)

    def tuning(self, data: AnyData, mode: str, grid: Floats) -> Tuning:
        return Tuning(data, partial(self._refit, data, mode), mode, grid, is_count=mode == "step")

    def _refit(self, data: AnyData, mode: str, sample: Sample, values: Floats) -> Floats:
        problem, knots = self.path(problem_of(data, sample, self.intercept))
        return problem.coefficients(slopes_at(knots, values, mode, clip=mode == "step"))

    def trace(self, problem: Problem, knots: Knots, use_gram: bool) -> Iterator[str]:
        """The lines that R prints for `trace=TRUE`."""
        yield f"{self.title} sequence"
        constant = int((~problem.x.any(axis=0)).sum())
        if constant:
            yield f"LARS Step 0 :\t {constant} Variables with Variance < eps; dropped for good"
        if use_gram:
            yield "Computing X'X ....."
        for step, moves in enumerate(knots.moves, 1):
            for column, event in moves:
                yield _TRACE_LINES[event].format(step=step, column=column + 1)
        collinear = sum(move.event == "collinear" for moves in knots.moves for move in moves)
        possible = min(problem.most_slopes, problem.width - constant - collinear)
        if not knots.max_correlations[-1] and knots.sizes[-1] < possible:
            yield "Max |corr| = 0; exiting..."
        yield "Computing residuals, RSS etc ....."


def positions_of(knots: Knots, mode: str) -> Floats:
    """Each knot's step (from 1), fraction, norm or lambda."""
    if mode == "step":
        return np.arange(1.0, len(knots.max_correlations) + 1)
    if mode == "lambda":
        return knots.max_correlations
    norms = knots.norms
    return norms / (norms[-1] or 1.0) if mode == "fraction" else norms


def slopes_at(knots: Knots, s: Floats, mode: str, clip: bool = False) -> Floats:
    """The slopes by column and value of `s`. With `clip`, the end of the path serves for all beyond it."""
    positions = positions_of(knots, mode)
    if mode == "lambda":
        if (np.diff(positions) > 1e-9 * positions[0]).any():
            raise InputError("lambda does not fall steadily along this path. Use mode='step'.")
        if s.min() < positions[-1]:
            advice = " Raise 'max_steps' to go further." if positions[-1] else ""
            raise InputError(f"'s' is out of range: the path ends at lambda {positions[-1]:g}.{advice}")
        return knots.at(-positions, -s)
    low, high = positions[0], 1.0 if mode == "fraction" else positions[-1]
    if s.min() < low or (s.max() > high * (1 + 1e-12) and not clip):
        raise InputError(f"'s' is out of range: with mode='{mode}' it runs from {low:g} to {high:g}.")
    if mode == "step":
        return knots.at(positions, s)
    return knots.at_norms(s.clip(max=high) * (knots.norms[-1] if mode == "fraction" else 1))


def rows_of(given: Mapping[str, Any], intercept: bool) -> AnyData:
    if specification := specification_of(given):
        return formula_data(specification)
    x, y = given["x"], given["y"]
    if x is None or y is None:
        raise ArgumentError("lars needs a matrix 'x' and a response 'y', or a formula and its 'data'.")
    if is_sparse(x):
        raise ArgumentError("lars takes no sparse matrix. Pass x.toarray(), or use glmnet().")
    return matrix_data(x, y, weights=given["weights"], intercept=intercept)
