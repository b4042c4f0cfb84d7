"""Fits a glmnet path without each fold in turn, sharing what the folds have in common."""

import os
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from rlike.errors import warn
from rlike.models.elastic_net.estimator import (
    R_COVARIANCE_COLUMNS,
    Arrays,
    GlmnetEstimator,
    Paths,
    Source,
    shortfall,
)
from rlike.models.elastic_net.solver.problem import StopReason
from rlike.resampling.folds import Folds, Sample

Refit: TypeAlias = tuple[int, Sample, Paths]

# Up to this many folds, the moments of all training sides are found together.
_MOST_TOGETHER = 20
# On less data than this a fold spends its time in Python, where threads only wait for each other.
_CELLS_FOR_THREADS = 500_000
# Each thread holds a working set of its own.
_MOST_THREADS = 4


class Refits:
    """Yields each fold's number, held-out rows and paths. `whole` is the source for the fit to all rows."""

    def __init__(self, estimator: GlmnetEstimator, folds: Folds, parallel: bool | None) -> None:
        from rlike.models.elastic_net.solver.covariance import Moments

        self.estimator, self.folds, self._threads = estimator, folds, 1
        self._moments: list[Moments] = []
        self._arrays: Arrays | None = None
        self.whole: Source
        data = folds.data
        if not estimator.uses_triangle(data):
            self._arrays = Arrays.of(estimator.family, data)
            self.whole = estimator.source(Sample(data), data, self._arrays)
            # The user's own filter may not be safe on threads.
            if parallel or (
                parallel is None and self._arrays.matrix.size > _CELLS_FOR_THREADS and not estimator.exclude
            ):
                self._threads = min(os.cpu_count() or 1, _MOST_THREADS)
        elif folds.count <= _MOST_TOGETHER and len(data.names) < R_COVARIANCE_COLUMNS:
            unions = ~np.eye(folds.count + 1, folds.count, dtype=bool)
            *self._moments, self.whole = Moments.of_unions(folds.triangles(), unions)
        else:
            self.whole = Moments.of(folds.whole)

    def __iter__(self) -> Iterator[Refit]:
        warned = False
        for fold, test, paths in self.folds.map(self._refit, threads=self._threads):
            if paths.path.stop_reason is not StopReason.COMPLETE and not warned:
                reason = shortfall(paths.path, self.estimator.settings)
                warn(
                    f"Without fold {fold + 1} the path ends early, so the errors past there are NaN: {reason}"
                )
                warned = True
            yield fold, test, paths

    def _refit(self, fold: int, train: Sample, test: Sample) -> Refit:
        estimator, folds = self.estimator, self.folds
        arrays = self._arrays and self._arrays.only(train.rows)
        source = self._moments[fold] if self._moments else estimator.source(train, folds.data, arrays)
        return fold, test, estimator.fit(source, train, folds.data.n - folds.sizes.item(fold), folds.carry_on)
