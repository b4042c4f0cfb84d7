"""What a model supplies to be cross-validated, bootstrapped and compared."""

import numbers
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from rlike.arrays import Floats, Ints
from rlike.design.layout import INTERCEPT
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.design.sparse import SparsePredictors, read_any
from rlike.errors import ArgumentError, InputError
from rlike.fits.estimability import not_estimable
from rlike.fits.rules import PredictionRule, by_model, linear_predictor, read_rows, with_intercept_row
from rlike.numerics.least_squares import LeastSquares, solve
from rlike.resampling.folds import Sample

# Dividing by 1 - leverage loses too many digits past this.
MOST_LEVERAGE = 1 - 1e-6


@dataclass(frozen=True)
class Tuning:
    """A way of fitting, with the values of its tuning parameter from the simplest model on.

    `refit(sample, values)` repeats all of the fitting, scaling and selection included, on other rows. It
    gives a column for each value: the intercept (0 if there is none), then the slopes on the predictors'
    own scale. A slope is 0 if left out and NaN if aliased; a NaN intercept says there is no such model.
    """

    data: AnyData
    refit: Callable[[Sample, Floats], Floats] | None
    parameter: str = ""
    grid: ArrayLike = field(default=(0.0,))
    log_scale: bool = False
    chosen: float | None = None
    """The value to use where the user names none."""
    coefficients: Callable[[Floats], Floats] | None = None
    """The fit's own coefficients at some values, where they are not a refit on all rows."""
    predict: Callable[[AnyData, Predictors, Floats], Floats] | None = None
    """For a model without coefficients: from training rows, new rows and values, rows by values."""
    loss: Callable[[AnyData, Floats], Floats] | None = None
    """The loss of each row and model, given the linear predictor. Squared error by default."""
    measure: str = "Mean-Squared Error"
    inverse_link: Callable[[Floats], Floats] | None = None
    reselect: Callable[[Ints], AnyData] | None = None
    """For a fit whose terms were searched for: all its rows, with the terms that these rows alone choose."""
    left_out: Callable[[Floats], Floats | None] | None = None
    """Each row's leave-one-out loss at some values, by a formula; None if that fails for these data."""
    test_loss: Callable[[AnyData, Floats], Floats] | None = None
    """`loss` for rows with the response as the user gives it, where `data` holds it recoded."""
    solution: LeastSquares | None = None
    """That of an unpenalized fit to all rows, which says whose predictions are estimable."""
    is_count: bool = False
    """Whether whole values are shown as integers."""
    simpler_when_larger: bool = False
    classes: tuple[str, ...] = ()
    """For a model whose `predict` gives probabilities: their columns. See `rlike.resampling.classes`."""
    misclassified: Callable[[AnyData, Floats], Floats] | None = None
    """As `loss`, the count of each row's cases that are not of its likeliest class."""
    named_coefficients: Callable[[Floats], dict[str, float]] | None = None
    """For a model without `refit`: the fit's own coefficients at a value, where they are not one column."""

    @property
    def coefficient_names(self) -> tuple[str, ...]:
        return (INTERCEPT, *self.data.names)

    def value(self, s: object) -> Floats:
        """The tuning value that the user named, or else the only one that the fit has."""
        if s is not None and not self.parameter:
            raise ArgumentError(f"This fit has no tuning parameter, so it cannot be taken at {s!r}.")
        if s is None:
            return np.asarray(self.grid if self.chosen is None else self.chosen, dtype=float).ravel()
        if not isinstance(s, numbers.Real) or not float(s) >= 0:
            raise InputError(f"The {self.parameter} must be one number of at least 0, not {s!r}.")
        return np.array([float(s)])

    def coefficients_at(self, value: Floats) -> Floats:
        """The intercept and slopes of the fit to all rows."""
        if self.refit is None:
            if self.named_coefficients:
                raise InputError("This fit has coefficients for each class or part. Use boot() and coef().")
            raise InputError("This kind of fit has no coefficients.")
        found = self.coefficients(value) if self.coefficients else self.refit(Sample(self.data), value)
        if np.isnan(found[0, 0]):
            raise InputError(f"The fit has no model with {self.parameter} {value[0]:g}.")
        return found[:, 0]

    def rule(self, value: Floats) -> PredictionRule:
        """The prediction rule of the fit to all rows, at one tuning value."""
        compute: Callable[[Predictors], Floats]
        if self.predict:
            compute = partial(_by_refit, self.predict, self.data, value)
        else:
            compute = partial(_where_estimable, self.coefficients_at(value)[:, None], self.solution)
        has_offset = not self.data.is_partitioned and self.data.offset is not None
        rule = PredictionRule(
            partial(_with_offset, has_offset, compute), mean=self.inverse_link or np.asarray, read=read_like
        )
        if self.classes:
            rule = replace(rule, layout=partial(by_model, models=self.classes))
        return rule if self.loss is None else replace(rule, residuals=None)

    def losses(self, test: AnyData, predicted: Floats) -> Floats:
        return self.loss(test, predicted) if self.loss else (test.y[:, None] - predicted) ** 2


def read_like(data: AnyData, newdata: object) -> Predictors:
    """New rows for a fit to `data`. They may be a sparse matrix if that was."""
    if isinstance(data.predictors, SparsePredictors):
        return read_any(data.design, data.names, newdata, "newdata")
    return read_rows(data, newdata)


def _by_refit(
    predict: Callable[[AnyData, Predictors, Floats], Floats], data: AnyData, value: Floats, rows: Predictors
) -> Floats:
    return predict(data, rows, value)


def _where_estimable(coefficients: Floats, solution: LeastSquares | None, rows: Predictors) -> Floats:
    predicted = linear_predictor(rows, coefficients)
    if solution is not None:
        predicted[not_estimable(solution, rows)] = np.nan
    return predicted


def _with_offset(has_offset: bool, compute: Callable[[Predictors], Floats], rows: Predictors) -> Floats:
    if has_offset and rows.offset is None:
        raise InputError("The fit has an offset that the new rows lack. Fit it from a formula with offset().")
    return compute(rows)


def least_squares_tuning(data: AnyData, tol: float, solution: LeastSquares | None = None) -> Tuning:
    """The `Tuning` of a least-squares fit, which has no parameter to tune."""
    return Tuning(
        data, partial(_least_squares, tol), left_out=partial(_left_out_squares, data, tol), solution=solution
    )


def _least_squares(tol: float, sample: Sample, values: Floats) -> Floats:
    coefficients = solve(sample.triangle, sample.intercept, tol=tol).coefficients
    return with_intercept_row(coefficients, sample.intercept)


def _left_out_squares(data: AnyData, tol: float, values: Floats) -> Floats | None:
    """The squared leave-one-out errors. Each error is the residual over 1 - leverage."""
    fit = solve(data.triangle(), data.intercept, tol=tol)
    leverage = data.predictors.map(fit.unscaled_variances) * (1 if data.weights is None else data.weights)
    if leverage.max() > MOST_LEVERAGE:
        return None
    residuals = (
        data.y - (0 if data.offset is None else data.offset) - data.predictors.map(fit.predict, 1)[:, 0]
    )
    return np.square(residuals / (1 - leverage))[:, None]
