"""Maximum likelihood for the negative binomial's theta: Lawless (1987), Canadian J. Statistics 15, 209-225.

Theta and the coefficients are orthogonal, so maximizing over each in turn converges in a few rounds.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from rlike.arrays import Floats
from rlike.design.model_data import AnyData
from rlike.models.generalized.exponential_families import Observed
from rlike.models.generalized.families import negative_binomial_family
from rlike.models.generalized.irls import Iterate, Scoring
from rlike.models.generalized.passes import CentredCoefs, Means, Model
from rlike.rtext import format_number

# Above this theta, a difference of digamma functions has fewer digits than its asymptotic series.
_SERIES_FROM = 300.0
# Above this multiple of the mean count, the sign of the score is that of its limit.
_NEARLY_POISSON = 1e3
_LARGEST_THETA = 1e12
_LONGEST_STEP = 1.5
_MOST_STEPS = 100
# The first rounds need only come near, since theta will still move.
_ROUGH_EPSILON = 1e-3
_SETTLED, _STALLED = 1e-3, 0.3


class ThetaSums(NamedTuple):
    """The score and observed information of theta, at fixed means.

    `excess` sums (y - mu)^2 - y. Where it is negative, the likelihood rises toward the Poisson limit.
    """

    score: float
    information: float
    excess: float
    mean_count: float


def theta_sums(rows: Observed, mu: Floats, theta: float) -> Floats:
    """The first three of `ThetaSums`, then the total count and weight, so that those of several parts add."""
    gaps, counts = rows.y - mu, rows.tallied()
    relative = gaps / (mu + theta)
    first, second = digamma_gaps(counts.y, theta)
    return np.array(
        [
            counts.total(first) + rows.total(np.log1p(relative) - relative),
            -counts.total(second) - rows.total(relative * relative / (rows.y + theta)),
            rows.total(gaps * gaps) - counts.total(counts.y),
            counts.total(counts.y),
            counts.total(np.ones(len(counts.y))),
        ]
    )


def digamma_gaps(y: Floats, theta: float) -> tuple[Floats, Floats]:
    """digamma(x) - log(x) at x = theta + y, less the same at x = theta; and its derivative in theta."""
    a, b = 1 / theta, 1 / (theta + y)
    if theta < _SERIES_FROM:
        first = special.digamma(theta + y) - special.digamma(theta) - np.log1p(y * a)
        return first, special.zeta(2, theta + y) - special.zeta(2, theta) + y * a * b
    gap, both, squares = y * a * b, a + b, a * a + b * b
    return gap * (1 / 2 + both / 12 - both * squares / 120), -gap * (both / 2 + (squares + a * b) / 6)


def best_theta(sums_at: Callable[[float], ThetaSums], theta: float, accuracy: float) -> tuple[float, float]:
    """Newton's method on log(theta), inside a bracket. Gives theta, which may be infinite, and its SE."""
    lowest, highest, at = -math.inf, math.inf, math.log(min(theta, _LARGEST_THETA))
    for _ in range(_MOST_STEPS):
        theta = math.exp(at)
        score, information, excess, mean_count = sums_at(theta)
        if score >= 0 and (theta > _LARGEST_THETA or (excess <= 0 and theta > _NEARLY_POISSON * mean_count)):
            return math.inf, math.nan
        lowest, highest = (at, highest) if score > 0 else (lowest, at)
        curvature = theta * information - score
        step = score / curvature if curvature > 0 else math.copysign(_LONGEST_STEP, score)
        step = min(max(step, -_LONGEST_STEP), _LONGEST_STEP)
        at = at + step if lowest <= at + step <= highest else (lowest + highest) / 2
        if step * step < accuracy:
            break
    return math.exp(at), information**-0.5 if information > 0 else math.nan


@dataclass(frozen=True)
class ThetaFit:
    """Theta with its standard error, and the last fit of the coefficients."""

    theta: float
    error: float
    last: Iterate
    converged: bool


def fit_theta(scoring: Scoring, start: CentredCoefs | None, is_near: bool = False) -> ThetaFit:
    """Alternates from the theta of the scoring's family. `is_near` says that `start` fits similar rows."""
    control, family, scoring = scoring.control, scoring.model.family, scoring.quiet()
    assert family.theta is not None
    theta, error, accuracy = family.theta, math.nan, control.epsilon
    rough = replace(scoring, control=replace(scoring.control, epsilon=max(accuracy, _ROUGH_EPSILON)))
    last = rough.refit(start) if start and is_near else rough.fit(start)
    gain = math.inf
    for count in range(1, control.maxit + 1):
        before, sums_at = theta, _sums_at(scoring, last.coefs)
        theta, error = best_theta(sums_at, theta, _ROUGH_EPSILON if count == 1 else accuracy)
        if control.trace:
            print(f"Theta({count}) = {format_number(theta)}")
        # The change is measured in standard errors where theta is poorly determined.
        slack = math.sqrt(accuracy) / 100 * max(theta, error)
        # Infinite estimates never settle: each step gains a fixed share of what the last one did.
        gain, gain_before = abs(last.change), gain
        is_settled = gain < accuracy * _SETTLED or gain > gain_before * _STALLED
        if count > 1 and is_settled and (theta == before or abs(theta - before) < slack < math.inf):
            return ThetaFit(theta, error, last, True)
        model = with_theta(scoring.model, theta)
        if family.link == "log" and theta < math.inf:
            # Fisher scoring crawls or swings at a small theta. Under this link the likelihood is concave.
            model = replace(model, information_ratio=partial(_information_ratio, theta))
        scoring = replace(scoring, model=model)
        last = scoring.refit(last.coefs)
    return ThetaFit(theta, error, last, False)


def with_theta(model: Model, theta: float) -> Model:
    return Model(negative_binomial_family(theta, model.family.link), model.layout)


def _information_ratio(theta: float, means: Means) -> Floats:
    return (theta + means.rows.y) / (theta + means.mu)


def _sums_at(scoring: Scoring, coefs: CentredCoefs) -> Callable[[float], ThetaSums]:
    """Rows in memory keep their means between calls. On Dask each call is a pass."""
    model, data = scoring.model, scoring.data
    kept = None if data.is_partitioned else _means(model, coefs, data)

    def sums_at(theta: float) -> ThetaSums:
        sums = _summed(kept, theta) if kept else data.reduce(partial(_of, model, coefs, theta), operator.add)
        score, information, excess, total, weight = sums.tolist()
        return ThetaSums(score, information, excess, total / weight)

    return sums_at


def _means(model: Model, coefs: CentredCoefs, part: AnyData) -> list[tuple[Observed, Floats]]:
    with np.errstate(all="ignore"):
        return [(block.rows, Means.of(model.family, block, coefs).mu) for block in model.blocks(part)]


def _summed(blocks: list[tuple[Observed, Floats]], theta: float) -> Floats:
    with np.errstate(all="ignore"):
        return np.asarray(np.sum([theta_sums(rows, mu, theta) for rows, mu in blocks], axis=0))


def _of(model: Model, coefs: CentredCoefs, theta: float, part: AnyData) -> Floats:
    return _summed(_means(model, coefs, part), theta)
