"""From held-out losses to an error curve with standard errors, and from that to the choice of a model."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from rlike.arguments import match_option
from rlike.arrays import Floats, Ints
from rlike.design.model_data import AnyData
from rlike.errors import InputError, warn
from rlike.expressions.values import Value, array_of, incomplete_rows
from rlike.resampling.folds import Folds
from rlike.resampling.held_out import ErrorCurve

_TIED_DIGITS = 13


def scorable_rows(predicted: Floats, responses: Iterable[Value]) -> Ints:
    """The test rows in which every prediction and response is finite. It warns of the others."""
    usable = np.ones(len(predicted), bool)
    tables = [predicted]
    for response in responses:
        usable &= ~incomplete_rows(response)
        tables.append(array_of(response))
    for values in tables:
        usable &= np.isfinite(values).all(axis=tuple(range(1, values.ndim)))
    if not usable.any():
        raise InputError("No row of 'newdata' is complete.")
    if not usable.all():
        warn(
            f"{(~usable).sum():,} rows of 'newdata' have missing or infinite values, "
            "or no estimable prediction, and were left out."
        )
    return np.flatnonzero(usable)


def total_loss(rows: AnyData, losses: Floats) -> Floats:
    """The weighted sum of rows by models. A row of weight zero adds nothing, even if its loss is infinite."""
    if rows.weights is None:
        return np.asarray(losses.sum(axis=0))
    counted = rows.weights > 0
    return np.asarray(rows.weights[counted] @ losses[counted])


def curve_by_fold(folds: Folds, totals: ArrayLike, fold_weights: Floats | None = None) -> ErrorCurve:
    """From each fold's `total_loss`. By default a fold weighs as much as its rows."""
    means = np.divide(totals, np.where(folds.weights > 0, folds.weights, 1.0)[:, None])
    return ErrorCurve.of(means, folds.weights if fold_weights is None else fold_weights)


def curve_by_row(rows: AnyData, losses: Floats) -> ErrorCurve:
    """The error curve from each row's loss, with the standard error taken over the rows."""
    return ErrorCurve.of(losses, np.ones(rows.n) if rows.weights is None else rows.weights)


def best_and_simplest(
    curve: ErrorCurve, order: Ints | None = None, maximize: bool = False
) -> tuple[int, int]:
    """The positions of the best model, and of the simplest within one standard error of it.

    `order` lists the positions from the simplest model on, if the curve does not already run that way.
    """
    order = np.arange(len(curve.cvm)) if order is None else order
    # Counts and flat stretches tie exactly, and the rounding of their means must not break the tie.
    mantissas, exponents = np.frexp(curve.cvm[order])
    loss = np.ldexp(mantissas.round(_TIED_DIGITS), exponents) * (-1 if maximize else 1)
    if not np.isfinite(loss).any():
        raise InputError("No model has a finite cross-validated error.")
    best = int(np.nanargmin(loss))
    simplest = int(np.argmax(loss <= loss[best] + np.nan_to_num(curve.cvsd[order[best]])))
    return order.item(best), order.item(simplest)


def choice_named(name: str, parameter: str) -> int:
    """Which of `best_and_simplest` is meant by "min" or "1se", bare or as in "lambda.min"."""
    bare = name.removeprefix(f"{parameter}.").removeprefix(f"{parameter}_")
    return int(match_option(bare, "s", ("min", "1se")) == "1se")
