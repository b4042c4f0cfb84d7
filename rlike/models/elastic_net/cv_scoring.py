"""Scores each fold's rows by the glmnet path that was fitted without them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rlike.arrays import Bools, Floats
from rlike.design.model_data import AnyData
from rlike.errors import InputError
from rlike.models.elastic_net.cv_refits import Refits
from rlike.models.elastic_net.estimator import Paths
from rlike.models.elastic_net.families import area_under_curve
from rlike.models.elastic_net.results import Models, linear_predictor, widened
from rlike.models.elastic_net.solver.problem import Path, StopReason
from rlike.resampling.error_curves import curve_by_fold, curve_by_row, total_loss
from rlike.resampling.folds import Sample
from rlike.resampling.held_out import ErrorCurve


class Scores(NamedTuple):
    """An error curve for each gamma and, if they were kept, the held-out linear predictors."""

    curves: list[ErrorCurve]
    kept: Floats | None


@dataclass(frozen=True)
class Scoring:
    """Scores the folds. As in R, each has its own λ sequence, read off at `lambdas` or by step."""

    refits: Refits
    lambdas: Floats
    gammas: Sequence[float]
    measure: str
    by_step: bool
    grouped: bool
    keep: bool

    def run(self) -> Scores:
        folds, estimator = self.refits.folds, self.refits.estimator
        data, family = folds.data, estimator.family
        units = folds.count if self.grouped or family.is_cox else data.n
        losses = np.zeros((len(self.gammas), units, len(self.lambdas)))
        classes = len(family.classes) if family.is_multinomial else 1
        kept = np.empty((len(self.gammas), data.n, len(self.lambdas), classes)) if self.keep else None
        by_triangle = (
            estimator.uses_triangle(data) and self.measure != "mae" and self.grouped and not self.keep
        )
        unknown = np.zeros((len(self.gammas), len(self.lambdas)), bool)
        for fold, test, paths in self.refits:
            for at, gamma in enumerate(self.gammas):
                models = self._aligned(paths.blended(gamma))
                lacking = self._not_reached(paths, gamma)
                unknown[at] |= lacking
                if by_triangle:
                    losses[at, fold] = test.rss(widened(*models[:3], len(data.names))[..., 0])
                    continue
                eta = linear_predictor(test.data.predictors, models)
                if kept is not None:
                    kept[at, test.rows] = np.where(lacking[:, None], np.nan, eta)
                if family.is_cox:
                    losses[at, fold] = self._cox_losses(test, models, eta[..., 0])
                else:
                    losses[at, fold if self.grouped else test.rows] = self._losses(test.data, eta)
        curves = [self._curve(table) for table in losses]
        for curve, lacking in zip(curves, unknown, strict=True):
            curve.cvm[lacking] = curve.cvsd[lacking] = np.nan
        return Scores(curves, kept)

    def _not_reached(self, paths: Paths, gamma: float) -> Bools:
        """The penalties at which a fold has no model, because it passed `pmax` or did not converge."""
        own, steps = paths.path.lambdas, np.arange(len(self.lambdas))
        lacking = paths.lacks_refit(own.take(steps, mode="clip") if self.by_step else self.lambdas, gamma)
        if paths.path.stop_reason is StopReason.COMPLETE:
            return lacking
        return lacking | (steps >= len(own) if self.by_step else self.lambdas < own[-1])

    def _aligned(self, path: Path) -> Models:
        if not self.by_step:
            return Models(path, *path.at(self.lambdas))
        steps = np.minimum(np.arange(len(self.lambdas)), len(path.lambdas) - 1)
        return Models(path, path.intercepts[steps], path.slopes[steps])

    def _losses(self, test: AnyData, eta: Floats) -> Floats:
        """The losses of a fold's held-out rows: their total, or one for each row."""
        if self.measure == "auc":
            weights = np.ones(test.n) if test.weights is None else test.weights
            return area_under_curve(test.y, weights, eta[..., 0]) * float(weights.sum())
        losses = self.refits.estimator.family.losses(self.measure, test.responses, eta)
        return total_loss(test, losses) if self.grouped else losses

    def _cox_losses(self, test: Sample, models: Models, eta: Floats) -> Floats:
        from rlike.models.elastic_net import cox

        data, weights = self.refits.folds.data, test.data.weights
        if self.measure == "C":
            return cox.concordances(test.data, eta) * (test.data.n if weights is None else weights.sum())
        whole = linear_predictor(data.predictors, models)[..., 0]
        return cox.held_out_deviances(data, whole, test.rows, self.grouped)

    def _curve(self, losses: Floats) -> ErrorCurve:
        folds = self.refits.folds
        if not (self.grouped or self.refits.estimator.family.is_cox):
            return curve_by_row(folds.data, losses)
        if self.measure not in ("auc", "C"):
            return curve_by_fold(folds, losses)
        has_area = ~np.isnan(losses[:, 0])
        if has_area.sum() < 2 and self.measure == "C":
            raise InputError(
                "'C' needs at least two folds with an event that others outlast. Lower 'nfolds'."
            )
        if has_area.sum() < 2:
            raise InputError(
                "'auc' needs at least two folds that hold both classes. Lower 'nfolds', or spread each class "
                "over the folds with 'foldid'."
            )
        return curve_by_fold(folds, losses, fold_weights=folds.weights * has_area)
