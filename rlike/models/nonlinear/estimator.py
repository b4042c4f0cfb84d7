"""A nonlinear model with its bounds, ready to be fitted to any of its rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

import numpy as np

from rlike.arrays import Floats
from rlike.design.extras import Inputs, Variable
from rlike.design.formula_design import FormulaDesign
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.errors import InputError, warn
from rlike.expressions.evaluator import Memory
from rlike.models.nonlinear.curve import Curve, Model
from rlike.models.nonlinear.solver import Problem, Solution


@dataclass(frozen=True)
class Estimator:
    """`frames` holds the variables that the formula spells as `d$x`."""

    model: Model
    inputs: Inputs
    frames: Mapping[str, Variable]
    lower: Floats
    upper: Floats
    only_warns: bool

    def curve(self, data: AnyData, rows: Predictors, memory: Memory | None = None) -> Curve:
        values = self.inputs.on(rows) | {name: one.on(rows) for name, one in self.frames.items()}
        return Curve(self.model, values, cast(FormulaDesign, data.design), rows.n, memory)

    def problem(self, data: AnyData) -> Problem:
        roots = None if data.weights is None else np.sqrt(data.weights)
        return Problem(self.curve(data, data.predictors), response_of(data), roots, self.lower, self.upper)

    def solved(self, problem: Problem, start: Floats) -> Solution:
        """The solution, or an error that says why there is none."""
        solution = problem.solve(start)
        if solution is None:
            raise InputError(
                f"The model is missing or infinite in some rows at the start, {self._shown(start)}, and at "
                "others like it. Look for a division by zero or the log of a number that is not positive."
            )
        if problem.is_solved(solution):
            return solution
        where = self._shown(solution.point.theta)
        if (at := solution.point.redundant(problem.is_free)) is not None:
            raise InputError(
                f"The parameter '{self.model.names[at]}' cannot be estimated: at {where} it has no effect "
                "that the others do not have. Fix it or take it out, or try another start."
            )
        message = (
            f"The fit did not converge. It stopped at {where}. The best fit may need an infinite parameter."
        )
        if not self.only_warns:
            raise InputError(f"{message} Try another start, bounds or a simpler model.")
        warn(message)
        return solution

    def predictions(self, start: Floats, train: AnyData, rows: Predictors, values: Floats) -> Floats:
        """For `Tuning`: fits the training rows and predicts the others."""
        problem = self.problem(train)
        theta = self.solved(problem, start).point.theta
        return self.curve(train, rows, problem.curve.learned(theta)).values(theta)[:, None]

    def _shown(self, theta: Floats) -> str:
        return ", ".join(f"{name} = {value:.4g}" for name, value in zip(self.model.names, theta, strict=True))


def response_of(data: AnyData) -> Floats:
    """As in R, a formula without a response has one of zero."""
    return np.zeros(data.n) if data.response is None else data.y
