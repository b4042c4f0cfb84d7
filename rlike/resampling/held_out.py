"""The arithmetic of cross-validation: training triangles, held-out error and the error curve."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rlike.arrays import Floats
from rlike.numerics.triangle import Triangle


def all_but_each(parts: Sequence[Triangle], outside: Triangle | None = None) -> Iterator[Triangle]:
    """For each part, the triangle of the others and of `outside`, in three merges a part.

    Subtracting a part from the whole would be cheaper, but it cancels digits and blurs a column that is
    constant in the rest.
    """
    suffixes = [parts[-1]]
    for part in reversed(parts[1:-1]):
        suffixes.append(part.merge(suffixes[-1]))
    before = outside
    for part in parts[:-1]:
        yield _joined(before, suffixes.pop())
        before = _joined(before, part)
    if before:
        yield before


def _joined(first: Triangle | None, second: Triangle) -> Triangle:
    return first.merge(second) if first else second


def residual_squares(triangle: Triangle, coefficients: Floats) -> Floats:
    """The weighted sum of squared errors, over the triangle's rows, of each column of `coefficients`.

    A column is an intercept and then the slopes. The response follows the predictors in the triangle.
    """
    intercepts, slopes = coefficients[0], coefficients[1:]
    width, factor, means = len(slopes), triangle.factor, triangle.means
    spread = factor[:, width, None] - factor[:, :width] @ slopes
    shift = means[width] - means[:width] @ slopes - intercepts
    return np.asarray(np.einsum("ij,ij->j", spread, spread) + triangle.weight * shift**2)


@dataclass(frozen=True, slots=True)
class ErrorCurve:
    """The cross-validated error `cvm` and its standard error `cvsd`, from the simplest model on."""

    cvm: Floats
    cvsd: Floats

    @staticmethod
    def of(errors: Floats, weights: Floats) -> "ErrorCurve":
        """The curve from the mean error of each fold (or row) by model, and the folds' weights."""
        counted = weights > 0
        errors, shares = errors[counted], weights[counted] / weights.sum()
        with np.errstate(over="ignore", invalid="ignore"):
            cvm = shares @ errors
            return ErrorCurve(cvm, np.sqrt(shares @ (errors - cvm) ** 2 / (len(errors) - 1)))
