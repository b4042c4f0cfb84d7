"""What the shrinkage fits share: reducing rows to a `Problem`, and labelling coefficients."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rlike.arrays import Floats, Labelled, Labels, series, table
from rlike.design.layout import INTERCEPT
from rlike.design.model_data import AnyData
from rlike.errors import InputError, squares_out_of_range
from rlike.models.shrinkage.solver.problem import Problem
from rlike.resampling.folds import Sample
from rlike.resampling.tunable import Tunable

# Sums of squares of values past this, or below its reciprocal, leave floating point.
_LARGEST = 1e140


def problem_of(data: AnyData, sample: Sample, intercept: bool = True) -> Problem:
    """The problem of a sample of `data`, from its triangle or, if `data` is wide, from its rows."""
    intercept = intercept and data.intercept
    if not data.is_wide:
        return Problem.of_triangle(sample.triangle, intercept)
    return Problem.of_rows(sample.data.rows(), intercept)


def checked_problem(
    data: AnyData, intercept: bool = True, scaled: bool = True, sample: Sample | None = None
) -> Problem:
    """The problem of all rows, or an error if there is nothing to fit. `sample` may have their triangle."""
    if not data.names:
        raise InputError("The formula has no predictors, so there is nothing to shrink.")
    if len(data.response_names) > 1:
        raise InputError(f"The response '{data.response_name}' has several columns, and this takes one.")
    problem = problem_of(data, sample or Sample(data), intercept)
    if not problem.y.any():
        raise InputError(f"The response '{data.response_name}' is constant, so there is nothing to fit.")
    if not 1 / _LARGEST < np.abs(problem.y).max() < _LARGEST:
        raise squares_out_of_range(data.response_name)
    if not problem.x.any():
        raise InputError("Every predictor is constant, so there is nothing to fit.")
    if not scaled:
        _check_unscaled(problem, data)
    return problem


def _check_unscaled(problem: Problem, data: AnyData) -> None:
    """Refuses unscaled predictors whose squares would leave the range of floating point."""
    sizes = np.abs(problem.x).max(axis=0)
    extreme = (sizes > _LARGEST) | ((sizes > 0) & (sizes < 1 / _LARGEST))
    if extreme.any():
        raise squares_out_of_range(data.names[extreme.argmax()])


def model_rows(values: Floats, names: Labels, models: Labels) -> Labelled:
    """`by_model` transposed, as R's lars and lm.ridge lay out their coefficients."""
    return series(values[:, 0], names) if len(models) == 1 else table(values.T, models, names)


def one_or_all(values: Floats) -> Floats | float:
    return float(values[0]) if len(values) == 1 else values.copy()


@dataclass(frozen=True, eq=False)
class ShrunkFit(Tunable):
    """The base of the shrinkage fits. `_problem` has the predictors as the penalty sees them."""

    _problem: Problem

    def nobs(self) -> int:
        """The number of rows used, leaving out those of weight zero."""
        return self._problem.count

    @property
    def scales(self) -> "pd.Series[float]":
        """What each predictor was divided by before the penalty was applied."""
        return series(self._problem.scales, self.model_data.names)

    @property
    def _terms(self) -> tuple[str, ...]:
        return (INTERCEPT,) * self._problem.intercept + self.model_data.names

    def _shown(self, coefficients: Floats) -> Floats:
        """The rows that `_terms` names."""
        return coefficients[not self._problem.intercept :]

    def _tidy_path(self, coefficients: Floats, by_model: Mapping[str, Floats]) -> pd.DataFrame:
        """A row for each model and term."""
        terms, shown = self._terms, self._shown(coefficients)
        columns = {"term": list(terms) * shown.shape[1], "estimate": shown.T.flatten()}
        return pd.DataFrame(columns | {name: values.repeat(len(terms)) for name, values in by_model.items()})
