"""Responses that are classes: how they are read, predicted and scored."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import xlogy

from rlike.arguments import match_option
from rlike.arrays import Floats, Ints, Labelled, series
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.design.sources import Index
from rlike.errors import InputError, listing
from rlike.expressions.coerce import as_factor
from rlike.expressions.convert import as_pandas
from rlike.expressions.operands import Operand
from rlike.expressions.values import Factor, Matrix, Numeric
from rlike.fits.augmenting import beside_rows, rows_to_augment
from rlike.fits.rules import PredictionRule
from rlike.formulas.nodes import Name
from rlike.resampling.tuning import Tuning
from rlike.row_results import RowTable

# As in cv.glmnet, one confident mistake may cost a held-out deviance only so much.
LEAST_PROBABILITY = 1e-5
MISCLASSIFICATION = "Misclassification Error"
_MOST_FRACTIONS = 20


def class_factor(data: AnyData) -> Factor:
    """The response as a factor of the classes that occur, of which there must be two or more."""
    response, name = data.response, data.response_name
    if response is None:
        raise InputError("The formula has no response. Write one before the '~'.")
    if isinstance(response, Matrix) and response.values.shape[1] > 1:
        raise InputError(f"The response '{name}' has several columns, and this takes one.")
    factor = as_factor(response, lambda: f"The response '{name}'")
    present = np.bincount(factor.codes, minlength=len(factor.levels)) > 0
    levels = tuple(level for level, occurs in zip(factor.levels, present, strict=True) if occurs)
    if len(levels) < 2:
        raise InputError(f"The response '{name}' has only one class, {listing(levels)}.")
    if isinstance(response, Numeric) and len(levels) > _MOST_FRACTIONS and (response.values % 1).any():
        raise InputError(f"The response '{name}' is a measurement, and this model needs classes. Try cut().")
    return replace(factor, codes=(np.cumsum(present) - 1)[factor.codes], levels=levels)


def likeliest(probabilities: Floats, levels: tuple[str, ...]) -> Any:
    """A Categorical of each row's most probable class. Of tied classes it takes the first."""
    codes: Ints = np.where(np.isnan(probabilities).any(axis=1), -1, probabilities.argmax(axis=1))
    return as_pandas(Factor(codes, levels))


def by_likeliest(probabilities: Floats, rows: Index, levels: tuple[str, ...]) -> Labelled:
    """The layout of a `PredictionRule` that gives classes."""
    return series(likeliest(probabilities, levels), rows)


def augmented_classes(
    fitted: AnyData,
    rule: PredictionRule,
    levels: tuple[str, ...],
    data: object,
    newdata: object,
    kinds: Sequence[str],
) -> RowTable:
    """The table of `augment`: for "class" with `.fitted`, and for "probs" with a column for each class."""
    newdata, rows = rows_to_augment(fitted, rule, newdata)
    found = rule.compute(rows)
    columns = {".fitted": np.asarray(likeliest(found, levels), object)} if "class" in kinds else {}
    if "probs" in kinds:
        columns |= {f".fitted.{level}": column for level, column in zip(levels, found.T, strict=True)}
    return beside_rows(fitted, data, newdata, rows, columns)


def class_counts(rows: AnyData, levels: tuple[str, ...]) -> Floats:
    """The response as rows by classes."""
    response = rows.response
    assert response is not None
    if isinstance(response, Matrix) and response.values.shape[1] > 1:
        return rows.responses
    codes = Operand(response, Name(rows.response_name)).coded_by(levels).codes
    return np.where(codes[:, None] < 0, np.nan, codes[:, None] == np.arange(len(levels)))


def under_classes(probabilities: Floats, own: Sequence[str], levels: Sequence[str]) -> Floats:
    """With a column for each of `levels`: zero for a class that the model's rows did not have."""
    return np.asarray(probabilities @ np.equal.outer(np.array(own, object), np.array(levels, object)))


def class_tuning(
    data: AnyData, levels: tuple[str, ...], predict: Callable[[AnyData, Predictors, Floats], Floats]
) -> Tuning:
    """`predict` gives probabilities: the columns of the classes at one tuning value, then at the next."""
    return Tuning(
        data,
        None,
        predict=predict,
        loss=partial(_deviances, levels),
        measure=f"{'Binomial' if len(levels) == 2 else 'Multinomial'} Deviance",
        classes=levels,
        misclassified=partial(_mistakes, levels),
    )


def _deviances(levels: tuple[str, ...], rows: AnyData, predicted: Floats) -> Floats:
    counts = class_counts(rows, levels)
    totals = counts.sum(axis=1)
    logs = np.log(np.clip(predicted, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)).reshape(
        rows.n, -1, len(levels)
    )
    saturated = xlogy(counts, counts).sum(axis=1) - xlogy(totals, totals)
    return np.asarray(2 * (saturated[:, None] - np.einsum("ik,ijk->ij", counts, logs)))


def _mistakes(levels: tuple[str, ...], rows: AnyData, predicted: Floats) -> Floats:
    counts, by_model = class_counts(rows, levels), predicted.reshape(rows.n, -1, len(levels))
    wrong = counts.sum(axis=1)[:, None] - np.take_along_axis(counts, by_model.argmax(axis=2), axis=1)
    return np.where(np.isnan(by_model).any(axis=2), np.nan, wrong)


def measured_by(tuning: Tuning, type_measure: object) -> Tuning:
    """The tuning under the measure of error that the user asked for."""
    measure = match_option(type_measure, "type_measure", ("default", "deviance", "class"))
    if measure != "class":
        return tuning
    if tuning.misclassified is None:
        raise InputError(
            f"""type_measure="class" needs a model of classes. This one has only {tuning.measure}."""
        )
    return replace(
        tuning, loss=tuning.misclassified, test_loss=None, left_out=None, measure=MISCLASSIFICATION
    )
