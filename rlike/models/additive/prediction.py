"""Predictions of an additive model, whole or by term, with their standard errors."""

from collections.abc import Iterable, Sequence

import numpy as np

from rlike.arrays import Floats
from rlike.design.predictors import Predictors
from rlike.design.tables import with_intercept
from rlike.errors import InputError, listing, suggestion, warn
from rlike.fits.estimability import not_estimable
from rlike.models.additive.bases import spans
from rlike.models.additive.columns import Columns


def predictor(columns: Columns, coefficients: Floats, rows: Predictors) -> Floats:
    """The linear predictor with its offset, as one column."""
    return blank_arbitrary(columns, rows, rows.plus_offset(columns.predictor(coefficients, rows)[:, None]))


def blank_arbitrary(columns: Columns, rows: Predictors, values: Floats) -> Floats:
    """Writes NaN where a prediction would depend on which of the dependent columns was aliased."""
    if (arbitrary := not_estimable(columns.parametric, rows)).any():
        warn(f"{arbitrary.sum():,} predictions are NaN: with aliased coefficients they are not estimable.")
        values[arbitrary] = np.nan
    return values


def coefficient_matrix(columns: Columns, rows: Predictors, chosen: Sequence[int] | None = None) -> Floats:
    """mgcv's "lpmatrix", with zeros for the smooths that are not `chosen`."""
    rank = columns.parametric.rank
    smooth = columns.values(rows, chosen)[:, rank:] @ columns.from_coefficients[rank:, rank:]
    return np.hstack([with_intercept(rows), smooth])


def chosen_labels(known: Sequence[str], terms: object, exclude: object, name: str = "terms") -> list[str]:
    """The labels among `terms`, or all, less those in `exclude`. Spaces in a label do not matter."""
    spellings = {label.replace(" ", ""): label for label in known}

    def found(given: object, argument: str) -> list[str]:
        labels = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        for label in labels:
            if not isinstance(label, str) or label.replace(" ", "") not in spellings:
                raise InputError(
                    f"{label!r} in '{argument}' is not a term of the model, which has {listing(known)}."
                    f"{suggestion(str(label), known)}"
                )
        return [spellings[str(label).replace(" ", "")] for label in labels]

    wanted = known if terms is None else found(terms, name)
    unwanted = () if exclude is None else found(exclude, "exclude")
    return [label for label in known if label in wanted and label not in unwanted]


def variances(x: Floats, covariance: Floats) -> Floats:
    parts = [np.einsum("ij,ij->i", x[span] @ covariance, x[span]) for span in spans(max(len(x), 1))]
    return np.asarray(np.maximum(np.concatenate(parts), 0))
