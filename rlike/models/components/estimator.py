"""One fit of pcr or plsr to some rows: the same steps for all rows, a fold or a resample."""

from dataclasses import dataclass

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.design.predictors import Predictors
from rlike.errors import InputError, listing
from rlike.fits.rules import linear_predictor
from rlike.models.components.columns import crossprod_of, divisors
from rlike.models.components.solver import (
    CrossProducts,
    Directions,
    partial_directions,
    principal_directions,
    swamped_columns,
)
from rlike.resampling.folds import Sample


def predictions(predictors: Predictors, coefficients: Floats) -> Floats:
    """The predictions, indexed by row, response and model."""
    values = linear_predictor(predictors, coefficients.reshape(len(coefficients), -1))
    return values.reshape(len(values), *coefficients.shape[1:])


@dataclass(frozen=True)
class Solution:
    """The fitted components. `directions`, `x_centre` and `x_squares` are of X divided by `scale`."""

    directions: Directions
    scale: Floats
    x_centre: Floats
    y_centre: Floats
    x_squares: float

    @property
    def ncomp(self) -> int:
        return len(self.directions.lengths)

    def terms(self) -> Floats:
        """What each component adds to the scaled slopes: predictors by responses by components."""
        return self.directions.projection[:, None, :] * self.directions.y_loadings

    def with_intercepts(self, slopes: Floats) -> Floats:
        intercepts = self.y_centre[:, None] - np.einsum("j,jrm->rm", self.x_centre, slopes)
        return np.concatenate([intercepts[None], slopes])

    def scaled_coefficients(self, counts: Ints) -> Floats:
        """The intercept and slopes, by response and model. Components past the rank add nothing."""
        terms = self.terms()
        slopes = np.zeros((*terms.shape[:2], self.ncomp + 1))
        np.cumsum(terms, axis=2, out=slopes[:, :, 1:])
        return self.with_intercepts(slopes[:, :, np.minimum(counts, self.ncomp)])

    def unscaled(self, coefficients: Floats) -> Floats:
        return np.asarray(coefficients / np.append(1.0, self.scale)[:, None, None])

    def coefficients(self, counts: Ints) -> Floats:
        """The intercept and slopes by response and model, for predictors on their own scale."""
        return self.unscaled(self.scaled_coefficients(counts))

    def coefficients_of(self, comps: Ints) -> Floats:
        """The intercept and slopes of the one model that has just these components."""
        return self.unscaled(self.with_intercepts(self.terms()[:, :, comps - 1].sum(axis=2, keepdims=True)))

    def scores(self, block: Floats) -> Floats:
        return (block / self.scale - self.x_centre) @ self.directions.projection


@dataclass(frozen=True)
class ComponentsEstimator:
    """The checked settings of pcr or plsr, which can be fitted to any rows."""

    method: str
    scale: bool | Floats
    center: bool
    names: tuple[str, ...]

    def solve(self, crossprod: CrossProducts, ncomp: int) -> Solution:
        """Up to `ncomp` components of the cross-products of [X Y]."""
        width = len(self.names)
        scale = divisors(crossprod.columns(slice(width)), self.scale, self.names)
        if not self.center:
            crossprod = crossprod.about(np.zeros(len(crossprod.means)))
        x, y = crossprod.columns(slice(width)), crossprod.columns(slice(width, None))
        if self.scale is not False:
            x = x.divided(scale)
        count = max(1, min(ncomp, crossprod.count - self.center))
        if self.method == "svdpc":
            directions = principal_directions(x, y.root, count)
        elif self.method == "simpls":
            directions = partial_directions(x, y.root, count, simpls=True).with_unit_scores()
        else:
            directions = partial_directions(x, y.root, count)
        if (found := len(directions.lengths)) < count and (lost := swamped_columns(x, found)).any():
            raise InputError(
                f"The units of {listing([self.names[at] for at in np.flatnonzero(lost).tolist()])} are so "
                "small that rounding in the other predictors hides a component. Rescale, or pass scale=True."
            )
        return Solution(directions, scale, x.means, y.means, float(x.norms @ x.norms))

    def refit(self, wide: bool, sample: Sample, values: Floats) -> Floats:
        """A column of coefficients for each number of components, as `Tuning` asks."""
        if not (np.isfinite(values) & (values == values.round())).all():
            raise InputError("A number of components must be a whole number.")
        crossprod = (
            crossprod_of(sample.data)
            if wide and sample.data.is_wide
            else CrossProducts.of_triangle(sample.triangle)
        )
        return self.solve(crossprod, int(values.max())).coefficients(values.astype(int))[:, 0]
