"""The shares of variance that a mixed model explains (Nakagawa and Schielzeth 2013; Johnson 2014)."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from rlike.arrays import Floats
from rlike.design.model_data import AnyData
from rlike.design.tables import with_intercept
from rlike.expressions.population import Moments
from rlike.fits.rules import times_slopes
from rlike.models.mixed.terms import Bar

if TYPE_CHECKING:
    from rlike.models.mixed.base import MixedFit


def variance_parts(fit: "MixedFit") -> tuple[float, float]:
    """The variance over the rows of the fixed part, and the mean variance of their random part."""
    found, data = fit._solution, fit.model_data
    roots = {term.bar: found.sigma * term.root(found.parameters) for term in fit._structure.terms}
    slopes = np.nan_to_num(found.coefficients[int(data.intercept) :, None])
    fixed, random = data.reduce(partial(_sums, slopes, roots), _merged)
    return fixed.variance, random / fixed.count


def _sums(slopes: Floats, roots: dict[Bar, Floats], data: AnyData) -> tuple[Moments, float]:
    rows = data.predictors if data.weights is None else data.predictors.take(np.flatnonzero(data.weights))
    random = sum(np.square(with_intercept(bar.side.on(rows)) @ root).sum() for bar, root in roots.items())
    return Moments.of(times_slopes(rows, slopes)[:, 0]), float(random)


def _merged(first: tuple[Moments, float], second: tuple[Moments, float]) -> tuple[Moments, float]:
    return first[0].merge(second[0]), first[1] + second[1]
