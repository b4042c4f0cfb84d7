"""Fits a glmnet path without each fold in turn, sharing what the folds have in common."""

import os
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeAlias

import numpy as np

from rlike.arrays import Floats
from rlike.errors import InputError, warn
from rlike.inference.folds import Folds, Sample
from rlike.models.elastic_net.recipe import (
    R_COVARIANCE_COLUMNS,
    Advance,
    Arrays,
    Paths,
    Recipe,
    Source,
    shortfall,
    unwatched,
)
from rlike.numerics.elastic_net.problem import Ending
from rlike.numerics.threads import single_threaded_blas
from rlike.numerics.triangle import Triangle
from rlike.numerics.validation import residual_squares

Refit: TypeAlias = tuple[int, Sample, Paths]

# Up to this many folds, the moments of all training sides are found together.
_MOST_TOGETHER = 20
# On less data than this a fold spends its time in Python, where threads only wait for each other.
_CELLS_FOR_THREADS = 500_000
# Each thread holds a working set of its own.
_MOST_THREADS = 4


class Refits:
    """Yields each fold's number, held-out rows and paths. `whole` is the source for the fit to all rows."""

    def __init__(self, recipe: Recipe, folds: Folds, parallel: bool | None) -> None:
        from rlike.numerics.elastic_net.covariance import Moments

        self.recipe, self.folds, self._threads = recipe, folds, 1
        self._parts: list[Triangle] = []
        self._arrays: Arrays | None = None
        self.whole: Source
        data = folds.data
        if not recipe.uses_triangle(data):
            self._arrays = Arrays.of(recipe.family, data)
            self.whole = recipe.source(Sample(data), data, self._arrays)
            # The user's own filter may not be safe on threads.
            if parallel or (
                parallel is None and self._arrays.matrix.size > _CELLS_FOR_THREADS and not recipe.exclude
            ):
                self._threads = min(os.cpu_count() or 1, _MOST_THREADS)
        elif folds.count <= _MOST_TOGETHER and len(data.names) < R_COVARIANCE_COLUMNS:
            self._parts = data.fold_triangles(folds.codes)
            *self._moments, self.whole = Moments.of_unions(
                self._parts, ~np.eye(folds.count + 1, folds.count, dtype=bool)
            )
        else:
            self.whole = Moments.of(folds.whole)

    def __iter__(self) -> Iterator[Refit]:
        warned = False
        for fold, test, paths in self._in_turn() if self._threads == 1 else self._on_threads():
            if paths.path.ending is not Ending.COMPLETE and not warned:
                reason = shortfall(paths.path, self.recipe.settings)
                warn(f"Without fold {fold + 1} the path ends early: {reason}")
                warned = True
            yield fold, test, paths

    def rss(self, fold: int, test: Sample, coefficients: Floats) -> Floats:
        return residual_squares(self._parts[fold], coefficients) if self._parts else test.rss(coefficients)

    def _refit(self, fold: int, train: Sample, test: Sample, advance: Advance) -> Refit:
        recipe, data = self.recipe, self.folds.data
        try:
            arrays = self._arrays and self._arrays.only(train.rows)
            source = self._moments[fold] if self._parts else recipe.source(train, data, arrays)
            return fold, test, recipe.fit(source, train, data.n - self.folds.sizes.item(fold), advance)
        except InputError as error:
            raise InputError(f"The rows outside fold {fold + 1} cannot be fitted. {error}") from None

    def _in_turn(self) -> Iterator[Refit]:
        for fold, (train, test) in enumerate(self.folds.splits()):
            yield self._refit(fold, train, test, unwatched)

    def _on_threads(self) -> Iterator[Refit]:
        abandoned = threading.Event()

        def carry_on(share: float) -> None:
            if abandoned.is_set():
                raise CancelledError

        running: deque[Future[Refit]] = deque()
        with single_threaded_blas(), ThreadPoolExecutor(self._threads) as pool:
            try:
                for fold, (train, test) in enumerate(self.folds.splits()):
                    running.append(pool.submit(self._refit, fold, train, test, carry_on))
                    if len(running) > self._threads:
                        yield running.popleft().result()
                yield from (future.result() for future in running)
            finally:
                # After Ctrl-C or an error the other threads stop at their next λ.
                abandoned.set()
