"""The cross-validation that pcr and plsr run for `validation=`, with the segments of R's pls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rlike.arguments import match_option, whole_number
from rlike.arrays import Floats, Ints
from rlike.design.model_data import AnyData
from rlike.errors import InputError, warn
from rlike.models.components.estimator import ComponentsEstimator, predictions
from rlike.models.components.solver import CrossProducts
from rlike.numerics.blocks import Rows
from rlike.resampling.assignment import dealt_folds
from rlike.resampling.folds import Folds, Sample

_SEGMENT_TYPES = ("random", "consecutive", "interleaved")
LEAVE_ONE_OUT = "leave-one-out"


@dataclass(frozen=True)
class Segments:
    """Each row's segment from 0, and the name of the rule that assigned them."""

    codes: Ints
    kind: str

    def __str__(self) -> str:
        return f"Cross-validated using {self.codes.max() + 1} {self.kind} segments."


def draw_segments(n: int, segments: object, segment_type: str, length_seg: object) -> Segments:
    kind = match_option(segment_type, "segment_type", _SEGMENT_TYPES)
    if isinstance(segments, list | tuple):
        return Segments(_listed_codes(n, segments), "user supplied")
    if length_seg is not None:
        length = whole_number(length_seg, "length_seg")
        if length >= n:
            raise InputError(f"'length_seg' must be less than the {n:,} rows, not {length:,}.")
        if n % length:
            warn(f"'length_seg' does not divide the {n:,} rows, so the segments differ in length.")
        segments = -(-n // length)
    count = whole_number(segments, "segments", minimum=2)
    if count > n:
        raise InputError(f"'segments' is {count:,}, which is more than the {n:,} rows.")
    codes = dealt_folds(n, count) if kind == "random" else np.arange(n) % count
    return Segments(np.sort(codes) if kind == "consecutive" else codes, LEAVE_ONE_OUT if count == n else kind)


def _listed_codes(n: int, segments: Sequence[object]) -> Ints:
    """Segments that hold every row once show by themselves whether they count from 0 or from 1."""
    parts = [np.asarray(part, dtype=object) for part in segments]
    if len(parts) >= 2 and all(part.ndim == 1 and part.size for part in parts):
        rows = np.array([whole_number(row, "segments", 0) for part in parts for row in part])
        if np.array_equal(np.sort(rows), np.arange(n) + min(rows.min(), 1)):
            return np.repeat(np.arange(len(parts)), [part.size for part in parts])[np.argsort(rows)]
    raise InputError(
        f"'segments' must be a number, or two or more lists of row numbers that hold each of the {n:,} rows "
        "exactly once."
    )


@dataclass(frozen=True)
class HeldOut:
    """The cross-validated sums of squares, by response and model, from one component on.

    `press` and `total` sum the held-out errors, squared and as they are. `adjustment` is the mean squared
    error of the segments' fits on all rows, which adjCV needs (Mevik and Cederkvist 2004).
    """

    segments: Segments
    press: Floats
    total: Floats
    adjustment: Floats


class Splitter:
    """Gives the cross-products of all rows, and of both sides of each segment."""

    def __init__(self, data: AnyData, segments: Segments) -> None:
        # As in R, terms such as spline knots are learned once, from all rows.
        self._folds, self._segments = Folds(data, segments.codes, relearn=False), segments
        self._rows = np.hstack([data.predictors.dense(), data.responses]) if data.is_wide else None
        self.whole = (
            CrossProducts.of_rows(data.rows())
            if data.is_wide
            else CrossProducts.of_triangle(self._folds.whole)
        )

    def held_out(self, estimator: ComponentsEstimator, ncomp: int) -> HeldOut:
        sums = np.zeros((3, len(self.whole.means) - len(estimator.names), ncomp))
        for sample, coefficients in self._fits(estimator, ncomp):
            test = self._crossprod(sample)
            sums[0] += test.residual_squares(coefficients)
            sums[1] += test.count * test.mean_residuals(coefficients)
            sums[2] += test.count * self.whole.residual_squares(coefficients)
        return HeldOut(self._segments, sums[0], sums[1], sums[2] / self.whole.count**2)

    def predictions(self, estimator: ComponentsEstimator, ncomp: int) -> Floats:
        """Each row's prediction by the fit that left out its segment, by row, response and model."""
        predicted = np.empty((self.whole.count, len(self.whole.means) - len(estimator.names), ncomp))
        for test, coefficients in self._fits(estimator, ncomp):
            predicted[test.rows] = predictions(test.data.predictors, coefficients)
        return predicted

    def _fits(self, estimator: ComponentsEstimator, ncomp: int) -> Iterator[tuple[Sample, Floats]]:
        def fitted(fold: int, train: Sample, test: Sample) -> tuple[Sample, Floats]:
            return test, estimator.solve(self._crossprod(train), ncomp).coefficients(np.arange(1, ncomp + 1))

        return self._folds.map(fitted)

    def _crossprod(self, sample: Sample) -> CrossProducts:
        if self._rows is None:
            return CrossProducts.of_triangle(sample.triangle)
        return CrossProducts.of_rows(Rows.of(self._rows[sample.rows]))
