"""The Gaussian path from the correlations of [X y] alone, step for step as R's glmnet takes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np

from rlike.arrays import Bools, Floats
from rlike.models.elastic_net.solver.descent import (
    ACTIVE,
    PASSES,
    Gram,
    State,
    follow_path,
    leap,
    passes_per_call,
    passes_to_stall,
)
from rlike.models.elastic_net.solver.problem import HUGE_LAMBDA, Path, Settings, StopReason, response_scale
from rlike.numerics.threads import scipy_threads
from rlike.numerics.triangle import Triangle, column_norms


@dataclass(frozen=True, slots=True)
class Moments:
    """The weighted correlations, means and standard deviations (over n) of [X y]."""

    correlations: Floats
    means: Floats
    sds: Floats
    weight: float

    @staticmethod
    def of(triangle: Triangle) -> "Moments":
        norms = column_norms(triangle.factor)
        unit = triangle.factor / np.where(norms > 0, norms, 1.0)
        # Threads that BLAS woke for so little would spin for longer than the path takes.
        with scipy_threads(len(unit)):
            correlations = unit.T @ unit
        return Moments(correlations, triangle.means, norms / sqrt(triangle.weight), triangle.weight)

    @staticmethod
    def of_unions(parts: Sequence[Triangle], unions: Bools) -> "list[Moments]":
        """For each row of `unions`, the moments of the parts that it marks, much faster than by merging.

        Means are compared with those of a part in the union, so a column constant there stays exactly so.
        """
        factors = np.array([part.factor for part in parts])
        origins, drifts = np.array([(part.origin, part.drift) for part in parts]).transpose(1, 0, 2)
        weights = unions * np.array([part.weight for part in parts])
        totals, anchors = weights.sum(axis=1), weights.argmax(axis=1)
        gaps = (origins - origins[anchors, None]) + (drifts - drifts[anchors, None])
        shifts = (weights / totals[:, None])[:, None] @ gaps
        between = np.sqrt(weights)[..., None] * (gaps - shifts)
        # Squares of the values themselves could overflow.
        sizes = np.abs(np.concatenate([factors, between], axis=None)).reshape(-1, origins.shape[1])
        units = np.full(len(sizes), 1 / len(sizes)) @ sizes
        units[units == 0] = 1.0
        factors /= units
        between /= units
        products = between.mT @ between
        products += (unions @ (factors.mT @ factors).reshape(len(parts), -1)).reshape(products.shape)
        norms = np.sqrt(products.diagonal(axis1=1, axis2=2))
        divisors = np.where(norms > 0, norms, 1.0)
        products /= divisors[:, None] * divisors[..., None]
        means = origins[anchors] + (drifts[anchors] + shifts[:, 0])
        sds = norms * units / np.sqrt(totals)[:, None]
        return list(map(Moments, products, means, sds, totals.tolist()))


def covariance_path(moments: Moments, settings: Settings, advance: Callable[[float], None]) -> Path:
    """The Gaussian path by covariance updates. It reports its progress, as a share, to `advance`."""
    columns = settings.usable(moments.sds[:-1])
    y_mean = moments.means.item(-1)
    y_scale = response_scale(y_mean, moments.sds.item(-1), settings.intercept)
    means, sds = moments.means[columns], moments.sds[columns]
    scales = sds if settings.standardize else np.ones(len(columns))

    matrix = moments.correlations.take(columns, 0).take(columns, 1)
    gradient = moments.correlations[-1].take(columns) * (moments.sds.item(-1) / y_scale)
    if not settings.standardize:
        matrix *= np.outer(sds, sds)
        gradient *= sds
    if not settings.intercept:
        matrix += np.outer(means / scales, means / scales)
        gradient += means / scales * (y_mean / y_scale)

    gram = Gram(matrix, gradient, np.empty(len(columns)))
    penalty = settings.penalty.of(columns).rescaled(scales / y_scale)
    state = State.at(np.zeros(len(columns)), matrix.diagonal().copy())
    count = settings.nlambda if settings.user_lambdas is None else len(settings.user_lambdas)
    betas, explained = np.empty((count, len(columns))), np.zeros(count)

    stride = passes_per_call(matrix.size)
    if not settings.follows_r:
        stride = min(stride, passes_to_stall(len(columns)))

    def follow(lambdas: Floats, solved: int) -> tuple[int, bool]:
        over = False
        while not over and (passes := state.counts.item(PASSES)) < settings.maxit:
            pause, start = min(passes + stride, settings.maxit), solved
            solved, over = follow_path(
                gram,
                penalty,
                state,
                settings.stopping,
                lambdas,
                settings.thresh,
                betas,
                explained,
                start,
                pause,
            )
            advance((solved - start) / count)
            if not (over or settings.follows_r or solved > start):
                explained[solved] += leap(gram, penalty, state, lambdas[solved])
        return solved, over

    if settings.user_lambdas is None:
        solved, over = follow(np.array([HUGE_LAMBDA]), 0)
        lambdas = settings.sequence(gradient[state.slot], penalty.factor)
        if solved and count > 1:
            explained[1] = explained[0]
            solved, over = follow(lambdas, 1)
        lambdas *= y_scale
    else:
        lambdas = settings.user_lambdas
        solved, over = follow(lambdas / y_scale, 0)

    slopes = betas[:solved] * (y_scale / scales)
    intercepts = y_mean - slopes @ means if settings.intercept else np.zeros(solved)
    stop_reason = StopReason.COMPLETE if over else StopReason.PAST_MAXIT
    if state.counts[ACTIVE] > settings.stopping.pmax:
        stop_reason = StopReason.PAST_PMAX
    null_deviance = moments.weight * y_scale * y_scale
    return Path(
        lambdas[:solved],
        intercepts[:, None],
        slopes[:, None],
        columns,
        explained[:solved],
        null_deviance,
        state.counts.item(PASSES),
        stop_reason,
    )
