"""Splits rows into folds, and runs work on each training and test set, as triangles or as rows."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from functools import cached_property, partial
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arrays import Floats, Ints, unlabelled
from rlike.design.model_data import AnyData
from rlike.design.relearning import learns_from_rows, relearned
from rlike.design.row_arguments import on_rows_used
from rlike.design.sources import needs_all_rows
from rlike.errors import InputError
from rlike.fits.rules import linear_predictor
from rlike.numerics.threads import single_threaded_blas
from rlike.numerics.triangle import Triangle, merge_all
from rlike.progress import progress
from rlike.resampling.assignment import given_folds, shuffled_folds
from rlike.resampling.held_out import all_but_each, residual_squares
from rlike.row_results import RowVector, row_vector

T = TypeVar("T")

# More folds than this are merged in groups, so that leave-one-out holds a few dozen triangles.
_MOST_STORED = 32


class Sample:
    """Some rows of a model's data. Each view of them is made only if it is asked for."""

    def __init__(
        self,
        whole: AnyData,
        rows: Callable[[], Ints] | None = None,
        merged: Callable[[bool], Triangle | None] = lambda needed: None,
    ) -> None:
        """`merged(needed)` offers a triangle that costs no pass; unless `needed`, only one that is ready."""
        self._whole, self._rows, self._merged = whole, rows, merged
        self.intercept = whole.intercept

    @cached_property
    def rows(self) -> Ints:
        return self._rows() if self._rows else np.arange(self._whole.n)

    @cached_property
    def data(self) -> AnyData:
        return self._whole.take(self.rows) if self._rows else self._whole

    @cached_property
    def triangle(self) -> Triangle:
        return self._merged(True) or self.data.triangle()

    def predict(self, coefficients: Floats) -> Floats:
        """The linear predictor, rows by models."""
        return linear_predictor(self.data.predictors, coefficients)

    def rss(self, coefficients: Floats) -> Floats:
        """Each model's weighted sum of squared errors on these rows."""
        if triangle := self._merged(self._whole.is_partitioned):
            return residual_squares(triangle, coefficients)
        width, total = len(coefficients) - 1, np.zeros(coefficients.shape[1])
        for _, block, weights in self.data.rows().blocks():
            squares = (block[:, width, None] - coefficients[0] - block[:, :width] @ coefficients[1:]) ** 2
            total += squares.sum(axis=0) if weights is None else weights @ squares
        return total


class Folds:
    """The rows of `data`, split by `codes` from 0.

    With `relearn`, terms that learn from rows, such as spline knots, learn again from each training side.
    """

    def __init__(self, data: AnyData, codes: Ints, relearn: bool = True) -> None:
        self.data, self.codes = data, codes
        self.sizes = np.bincount(codes)
        self.weights = data.fold_weights(codes)
        self.count = len(self.sizes)
        if np.count_nonzero(self.weights) < 2:
            raise InputError("Cross-validation needs at least two folds with rows of positive weight.")
        self.relearns = relearn and learns_from_rows(data)
        if self.relearns and data.is_partitioned:
            needs_all_rows("Learning knots or centres again in each fold")
        self._parts: list[Triangle] = []
        self._abandoned = False

    def triangles(self) -> list[Triangle]:
        """The triangle of each fold, from one pass; past `_MOST_STORED` folds, of each group of them."""
        self._parts = self._parts or self.data.fold_triangles(_grouped(self.codes))
        return self._parts

    @cached_property
    def whole(self) -> Triangle:
        """The triangle of all rows, from the same pass as those of the folds."""
        return merge_all(self.triangles())

    def map(
        self,
        work: Callable[[int, Sample, Sample], T],
        reselect: Callable[[Ints], AnyData] | None = None,
        threads: int = 1,
    ) -> Iterator[T]:
        """Calls `work(fold, train, test)` for each fold in order. An error is made to name its fold.

        `reselect` chooses the terms from the training rows. Long work on `threads` should call `carry_on`.
        """
        splits = self._splits(reselect)
        if threads == 1:
            return (_in_fold(work, *split) for split in splits)
        return self._on_threads(work, splits, threads)

    def carry_on(self, share: float) -> None:
        """Stops the work on a thread, after Ctrl-C or an error in another fold."""
        if self._abandoned:
            raise CancelledError

    def _on_threads(
        self,
        work: Callable[[int, Sample, Sample], T],
        splits: Iterator[tuple[int, Sample, Sample]],
        threads: int,
    ) -> Iterator[T]:
        running: deque[Future[T]] = deque()
        self._abandoned = False
        with single_threaded_blas(), ThreadPoolExecutor(threads) as pool:
            try:
                for split in splits:
                    running.append(pool.submit(partial(_in_fold, work, *split)))
                    if len(running) > threads:
                        yield running.popleft().result()
                yield from (future.result() for future in running)
            finally:
                self._abandoned = True

    def _splits(self, reselect: Callable[[Ints], AnyData] | None) -> Iterator[tuple[int, Sample, Sample]]:
        cursor = _Cursor(lambda: _merged_pairs(self.data, self.codes, self.triangles(), None))
        with progress("Cross-validating", self.count) as advance:
            for fold in range(self.count):
                train, test = partial(self._outside, fold), partial(self._inside, fold)
                data = reselect(train()) if reselect else self.data
                if self.relearns or (reselect and learns_from_rows(data)):
                    data = relearned(data, train())
                if data is not self.data:
                    yield fold, Sample(data, train), Sample(data, test)
                else:
                    training, held_out = partial(cursor.side, fold, 0), partial(self._held_out, cursor, fold)
                    yield fold, Sample(data, train, training), Sample(data, test, held_out)
                advance(1)

    def _held_out(self, cursor: "_Cursor", fold: int, needed: bool) -> Triangle | None:
        return self._parts[fold] if len(self._parts) == self.count else cursor.side(fold, 1, needed)

    @cached_property
    def _by_fold(self) -> list[Ints]:
        return np.split(np.argsort(self.codes, kind="stable"), np.cumsum(self.sizes[:-1]))

    def _inside(self, fold: int) -> Ints:
        return self._by_fold[fold] if self.count > _MOST_STORED else np.flatnonzero(self.codes == fold)

    def _outside(self, fold: int) -> Ints:
        return np.flatnonzero(self.codes != fold)


def _in_fold(work: Callable[[int, Sample, Sample], T], fold: int, train: Sample, test: Sample) -> T:
    try:
        return work(fold, train, test)
    except InputError as error:
        raise type(error)(f"In the fit that leaves out fold {fold + 1}: {error}") from None


def _grouped(codes: Ints) -> Ints:
    count = int(codes.max()) + 1
    return codes if count <= _MOST_STORED else codes * _MOST_STORED // count


def _merged_pairs(
    data: AnyData, codes: Ints, parts: list[Triangle], outside: Triangle | None
) -> Iterator[tuple[Triangle, Triangle]]:
    """Training and held-out triangles by fold, given a triangle for each group of folds."""
    groups = _grouped(codes)
    if groups is codes:
        yield from zip(all_but_each(parts, outside), parts, strict=True)
        return
    for group, others in enumerate(all_but_each(parts, outside)):
        rows = np.flatnonzero(groups == group)
        inner, inner_codes = data.take(rows), codes[rows] - codes[rows].min()
        yield from _merged_pairs(inner, inner_codes, inner.fold_triangles(_grouped(inner_codes)), others)


class _Cursor:
    """Makes the pairs of triangles in order, and none at all for a method that works on rows."""

    def __init__(self, pairs: Callable[[], Iterator[tuple[Triangle, Triangle]]]) -> None:
        self._make = pairs
        self._lock = threading.Lock()
        self._fold = -1

    def side(self, fold: int, side: int, needed: bool) -> Triangle | None:
        with self._lock:
            while needed and self._fold < fold:
                if self._fold < 0:
                    self._pairs = self._make()
                self._pair = next(self._pairs)
                self._fold += 1
            return self._pair[side] if self._fold == fold else None


def fold_codes(data: AnyData, nfolds: object, foldid: ArrayLike | None) -> Ints:
    """Random folds as cv.glmnet draws them, or the user's, which may also cover rows that the fit dropped."""
    if foldid is None:
        return shuffled_folds(data.n, nfolds)
    if data.is_partitioned:
        if isinstance(foldid, pd.Series):
            raise InputError(
                "With a Dask DataFrame, 'foldid' is matched by position. Pass foldid.to_numpy()."
            )
        return given_folds(np.asarray(foldid), data.n)
    return given_folds(on_rows_used(foldid, data.predictors, "foldid"), data.n)


def fold_numbers(codes: Ints, data: AnyData) -> RowVector:
    """Each row's fold from 1, as `foldid` takes it. The folds of Dask rows are an array."""
    return row_vector(codes + 1, unlabelled(len(codes)) if data.is_partitioned else data.index)
