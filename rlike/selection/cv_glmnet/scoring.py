"""Scores each fold's rows by the glmnet path that was fitted without them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rlike.arrays import Floats
from rlike.inference.folds import Sample
from rlike.models.elastic_net.families import area_under_curve
from rlike.models.elastic_net.results import Models, linear_predictor, widened
from rlike.numerics.elastic_net.problem import Path
from rlike.numerics.validation import ErrorCurve
from rlike.selection.cv_glmnet.refits import Refits


class Scores(NamedTuple):
    """An error curve for each gamma and, if they were kept, the held-out linear predictors."""

    curves: list[ErrorCurve]
    kept: Floats | None


@dataclass(frozen=True)
class Scoring:
    """As in R, each fold follows its own λ sequence, and is read off at `lambdas` or at the same steps."""

    refits: Refits
    lambdas: Floats
    gammas: Sequence[float]
    measure: str
    by_step: bool
    grouped: bool
    keep: bool

    def run(self) -> Scores:
        folds, recipe = self.refits.folds, self.refits.recipe
        data, family = folds.data, recipe.family
        units = folds.count if self.grouped else data.n
        errors = np.zeros((len(self.gammas), units, len(self.lambdas)))
        classes = len(family.classes) if family.is_multinomial else 1
        kept = np.empty((len(self.gammas), data.n, len(self.lambdas), classes)) if self.keep else None
        by_triangle = recipe.uses_triangle(data) and self.measure != "mae" and self.grouped and not self.keep
        for fold, test, paths in self.refits:
            for at, gamma in enumerate(self.gammas):
                models = self._aligned(paths.blended(gamma))
                if by_triangle:
                    coefficients = widened(*models[:3], len(data.names))[..., 0]
                    errors[at, fold] = self.refits.rss(fold, test, coefficients) / (
                        folds.weights[fold] or 1.0
                    )
                    continue
                eta = linear_predictor(test.data.predictors, models)
                if kept is not None:
                    kept[at, test.rows] = eta
                errors[at, fold if self.grouped else test.rows] = self._error(test, eta)
        weights = folds.weights if self.grouped else np.ones(data.n) if data.weights is None else data.weights
        if self.measure == "auc":
            # A fold of one class has no area.
            weights = np.where(np.isnan(errors[0, :, 0]), 0.0, weights)
        return Scores([ErrorCurve.of(table, weights) for table in errors], kept)

    def _aligned(self, path: Path) -> Models:
        if not self.by_step:
            return Models(path, *path.at(self.lambdas))
        steps = np.minimum(np.arange(len(self.lambdas)), len(path.lambdas) - 1)
        return Models(path, path.intercepts[steps], path.slopes[steps])

    def _error(self, test: Sample, eta: Floats) -> Floats:
        """The fold's mean loss, or each row's."""
        rows = test.data
        weights = np.ones(rows.n) if rows.weights is None else rows.weights
        if self.measure == "auc":
            return area_under_curve(rows.y, weights, eta[..., 0])
        losses = self.refits.recipe.family.losses(self.measure, rows.responses, eta)
        if not self.grouped:
            return losses
        counted = weights > 0
        return np.asarray(weights[counted] @ losses[counted] / (weights.sum() or 1.0))
