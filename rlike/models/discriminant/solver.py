"""Normal classes with one covariance or their own, from a triangle for each class."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from rlike.arrays import Floats, Ints
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.errors import InputError, listing
from rlike.numerics.least_squares import ROUNDING, solve
from rlike.numerics.triangle import Triangle, column_norms, triangularize
from rlike.regression.basis import without_response
from rlike.resampling.classes import class_factor


@dataclass(frozen=True)
class Classes:
    """What both analyses know of the classes. A variance divides by the count less `lost` for each mean."""

    levels: tuple[str, ...]
    counts: Ints
    means: Floats
    prior: Floats
    lost: int


def _posterior(distances: Floats, prior: Floats) -> Floats:
    """From minus twice each class's log-density."""
    with np.errstate(all="ignore"):
        return special.softmax(np.log(prior) - distances / 2, axis=1)


def _squares(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def classes_of(data: AnyData, prior: dict[str, float] | None, lost: int) -> tuple[Classes, list[Triangle]]:
    factor = class_factor(data)
    counts, triangles = np.bincount(factor.codes), without_response(data).fold_triangles(factor.codes)
    shares = counts if prior is None else np.array([prior[level] for level in factor.levels])
    means = np.array([triangle.means[:-1] for triangle in triangles])
    return Classes(factor.levels, counts, means, shares / shares.sum(), lost), triangles


@dataclass(frozen=True)
class Linear:
    """`sphering` makes the covariance within classes the identity, and `scaling` gives the discriminants."""

    classes: Classes
    sphering: Floats
    scaling: Floats
    svd: Floats

    @staticmethod
    def of(classes: Classes, triangles: list[Triangle], names: tuple[str, ...], tol: float) -> "Linear":
        n, count = int(classes.counts.sum()), len(classes.levels)
        if n <= count:
            raise InputError("lda() needs more rows than classes.")
        within = triangularize(np.vstack([triangle.factor[:-1, :-1] for triangle in triangles]))
        within = within / np.sqrt(n - count * classes.lost)
        spreads = column_norms(within)
        if (flat := spreads <= ROUNDING * np.abs(classes.means).max(axis=0)).any():
            constant = listing([names[at] for at in np.flatnonzero(flat)])
            raise InputError(f"{constant} is constant within groups, so it has no variance. Leave it out.")
        _, sizes, axes = np.linalg.svd(within / spreads)
        sphering = (axes[sizes > tol] / sizes[sizes > tol, None] / spreads).T
        centred = (classes.means - classes.prior @ classes.means) @ sphering
        weights = np.sqrt(n * classes.prior / (count - classes.lost))
        _, sizes, axes = np.linalg.svd(weights[:, None] * centred, full_matrices=False)
        if not sizes.size or sizes[0] <= ROUNDING * np.sqrt(n):
            raise InputError("The groups have the same means, so no direction tells them apart.")
        kept = sizes > tol * sizes[0]
        axes = axes[kept][: count - 1].T
        # A discriminant's sign is arbitrary. The last class gets a higher mean score than the first.
        axes = axes * np.where((centred[-1] - centred[0]) @ axes < 0, -1, 1)
        return Linear(classes, sphering, sphering @ axes, sizes[kept][: count - 1])

    def scores(self, predictors: Predictors, prior: Floats) -> Floats:
        centre = prior @ self.classes.means
        return predictors.map(lambda x: (x - centre) @ self.scaling, len(self.svd))

    def reduced(self, dimensions: int) -> "Linear":
        return replace(self, scaling=self.scaling[:, :dimensions], svd=self.svd[:dimensions])

    def posterior(self, predictors: Predictors, prior: Floats) -> Floats:
        centre = prior @ self.classes.means
        centres = (self.classes.means - centre) @ self.scaling
        slopes = -2 * self.scaling @ centres.T
        return predictors.map(
            lambda x: _posterior((x - centre) @ slopes + _squares(centres), prior), len(prior)
        )

    def left_out(self, x: Floats, codes: Ints) -> Floats:
        """Each row's posterior without it, by the Sherman-Morrison formula. The prior stays."""
        classes, rows = self.classes, np.arange(len(x))
        df, others = len(x) - len(classes.levels) * classes.lost, classes.counts[codes] - 1
        own, stretch = (x - classes.means[codes]) @ self.sphering, (others + 1) / np.maximum(others, 1)
        centres, left = (classes.means - classes.means[0]) @ self.sphering, df - stretch * _squares(own)
        distances = np.empty((len(x), len(centres)))
        with np.errstate(all="ignore"):
            for at, centre in enumerate(centres):
                gaps = np.where((codes == at)[:, None], own * stretch[:, None], own + centres[codes] - centre)
                distances[:, at] = _squares(gaps) + stretch * np.einsum("ij,ij->i", gaps, own) ** 2 / left
        # A class of one row leaves with it, and takes its mean's degree of freedom along.
        distances *= (df - np.where(others > 0, 1, 1 - classes.lost))[:, None] / df
        distances[rows[others == 0], codes[others == 0]] = np.inf
        distances[left < _LEAST_LEFT * df] = np.nan
        return _posterior(distances, classes.prior)


# With less of its determinant left than this, a covariance is singular without the row.
_LEAST_LEFT = 1e-10


@dataclass(frozen=True)
class Quadratic:
    """For each class, the triangle `scaling` that spheres it, and its covariance's log-determinant."""

    classes: Classes
    scaling: Floats
    ldet: Floats

    @staticmethod
    def of(classes: Classes, triangles: list[Triangle], names: tuple[str, ...]) -> "Quadratic":
        scalings = []
        for level, triangle in zip(classes.levels, triangles, strict=True):
            if triangle.count <= len(names):
                raise InputError(
                    f"The group '{level}' is too small for qda(): it has {triangle.count:,} rows, and "
                    f"{len(names):,} columns need {len(names) + 1:,}. Use lda(), or fewer columns."
                )
            solution = solve(triangle)
            if aliased := [name for at, name in enumerate(names) if at not in solution.kept]:
                raise InputError(
                    f"Rank deficiency in group '{level}': there {listing(aliased)} is constant, or a "
                    "combination of the other columns. Leave it out, or use lda()."
                )
            inverse = solution.inverse * np.sign(solution.inverse.diagonal())
            scalings.append(inverse * np.sqrt(triangle.count - classes.lost))
        ldet = -2 * np.log(np.diagonal(scalings, axis1=1, axis2=2)).sum(axis=1)
        return Quadratic(classes, np.array(scalings), ldet)

    def _distances(self, x: Floats) -> Floats:
        pairs = zip(self.classes.means, self.scaling, strict=True)
        return np.array([_squares((x - mean) @ scaling) for mean, scaling in pairs]).T

    def posterior(self, predictors: Predictors, prior: Floats) -> Floats:
        return predictors.map(lambda x: _posterior(self._distances(x) + self.ldet, prior), len(prior))

    def left_out(self, x: Floats, codes: Ints) -> Floats:
        """Each row's posterior without it. Only its own class changes."""
        distances, own, counts = self._distances(x), (np.arange(len(x)), codes), self.classes.counts[codes]
        df, stretch = counts - self.classes.lost, counts / (counts - 1)
        left = 1 - stretch * distances[own] / df
        left[left < _LEAST_LEFT] = np.nan
        with np.errstate(all="ignore"):
            shrunk = (df - 1) / df
            distances[own] = (
                shrunk * stretch**2 * distances[own] / left + np.log(left) - x.shape[1] * np.log(shrunk)
            )
        return _posterior(distances + self.ldet, self.classes.prior)
