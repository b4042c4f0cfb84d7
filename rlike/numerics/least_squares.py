"""Least squares from a triangle, with columns aliased from left to right as in R."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from rlike.arrays import Floats, Ints
from rlike.numerics.compact import LinearBlock
from rlike.numerics.stored_precision import rounded_and_exact
from rlike.numerics.threads import scipy_threads
from rlike.numerics.triangle import Triangle, column_norms, triangularize

DEFAULT_TOLERANCE = 1e-7
# What is left of a column counts as rounding error below this share of the numbers that cancelled.
ROUNDING = 16 * float(np.finfo(float).eps)
# The most that storing a number as float32, or to eight digits, changes it by, as a share of itself.
STORED_ROUNDING = 2.0**-24
# With no intercept a constant column has no spread to measure against, so use this share of its size.
_LEAST_SPREAD = 1e-5
# A column that keeps this share of its spread is not aliased for being far from zero.
_CLEAR_SHARE = 0.05


@dataclass(frozen=True)
class LeastSquares:
    """The regression of a triangle's last columns, the responses, on the others.

    `kept` lists the predictors that are not aliased. `factor` is their R (centred, given an intercept)
    and `inverse` its inverse. The rest have a column per response: `effects` has a row per kept
    predictor, and `slopes` a row per predictor, zero where aliased. `residual_factor` is the R of the
    residuals.
    """

    triangle: Triangle
    intercept: bool
    kept: Ints
    factor: Floats
    inverse: Floats
    effects: Floats
    slopes: Floats
    intercepts: Floats
    residual_factor: Floats

    @property
    def rank(self) -> int:
        return len(self.kept) + self.intercept

    @property
    def df_residual(self) -> int:
        return self.triangle.count - self.rank

    @property
    def rss(self) -> Floats:
        return np.asarray((self.residual_factor**2).sum(axis=0))

    @property
    def estimable(self) -> Ints:
        """The positions of the coefficients that are not aliased, the intercept counted."""
        return np.concatenate([[0], self.kept + 1]) if self.intercept else self.kept

    @property
    def coefficients(self) -> Floats:
        """The intercept, if any, then the slopes; NaN where aliased."""
        if self.intercept and len(self.kept) == len(self.slopes):
            return np.concatenate([self.intercepts[None], self.slopes])
        values = np.full((self.intercept + len(self.slopes), len(self.intercepts)), np.nan)
        values[: self.intercept] = self.intercepts
        values[self.kept + self.intercept] = self.slopes[self.kept]
        return values

    def covariance_root(self) -> Floats:
        """The upper-triangular U with UU' = (X'WX)^-1, over the estimable coefficients."""
        if not self.intercept:
            return self.inverse
        root = np.zeros((self.rank, self.rank))
        root[0, 0] = self.triangle.weight**-0.5
        root[0, 1:] = -self.triangle.means[self.kept] @ self.inverse
        root[1:, 1:] = self.inverse
        return root

    def predict(self, x: LinearBlock) -> Floats:
        """The fitted values of a block of predictors, which it overwrites."""
        for shift in self._shifts:
            x -= shift
        return self._fitted(x)

    def whiten(self, x: Floats) -> Floats:
        """Rows of predictors in coordinates where the kept ones are orthonormal. It overwrites `x`.

        The intercept's coordinate, the constant `triangle.weight ** -0.5`, is left out.
        """
        return self._whitened(self.centre(x))

    def orthonormal(self, x: Floats) -> Floats:
        """`whiten`, after the intercept's coordinate if there is one."""
        basis = np.empty((len(x), self.rank), order="F")
        basis[:, : self.intercept] = self.triangle.weight**-0.5
        basis[:, self.intercept :] = self.whiten(x)
        return basis

    def unscaled_variances(self, x: Floats) -> Floats:
        """x'(X'WX)^-1 x for each row of a block of predictors, which it overwrites."""
        return self._variances(self.centre(x))

    def predict_with_variances(self, x: Floats) -> Floats:
        """`predict`, with `unscaled_variances` as a last column."""
        centred = self.centre(x)
        return np.vstack([self._fitted(centred).T, self._variances(centred)]).T

    def centre(self, x: Floats) -> Floats:
        """Subtracts the means in place, if the model has an intercept."""
        for shift in self._shifts:
            x -= shift
        return x

    def of_response(self, response: int) -> "LeastSquares":
        """The solution for one of several responses."""
        width, one = len(self.slopes), slice(response, response + 1)
        return replace(
            self,
            triangle=self.triangle.select([*range(width), width + response]),
            effects=self.effects[:, one],
            slopes=self.slopes[:, one],
            intercepts=self.intercepts[one],
            residual_factor=triangularize(self.residual_factor[:, one]),
        )

    def dependencies(self) -> tuple[Ints, Floats]:
        """The aliased predictors, and a column for each that writes it in the estimable ones."""
        aliased = np.delete(np.arange(len(self.slopes)), self.kept)
        rewritten = solve(self.triangle.select([*self.kept, *aliased]), self.intercept, len(aliased), tol=0)
        return aliased, rewritten.coefficients

    @cached_property
    def _shifts(self) -> list[Floats]:
        if not self.intercept:
            return []
        width, triangle = len(self.slopes), self.triangle
        means = triangle.means[:width]
        # Rounding the mean of a column like x + 1e9 would cost digits.
        remainder = (triangle.origin[:width] - means) + triangle.drift[:width]
        spread = column_norms(triangle.factor[:, :width]) / triangle.weight**0.5
        return [means, remainder] if (np.abs(remainder) > ROUNDING * spread).any() else [means]

    def _fitted(self, centred: LinearBlock) -> Floats:
        return centred @ self.slopes + self.intercept * self.triangle.means[len(self.slopes) :]

    def _whitened(self, centred: Floats) -> Floats:
        kept = centred if len(self.kept) == len(self.slopes) else centred[:, self.kept]
        # Transposed so that the result is column-major, like a block.
        return (self.inverse.T @ kept.T).T

    def _variances(self, centred: Floats) -> Floats:
        white = self._whitened(centred)
        return np.asarray(np.einsum("ij,ij->i", white, white) + self.intercept / self.triangle.weight)


@dataclass(frozen=True)
class Aliasing:
    """The rule for aliasing: how little may be left of a column, given those before it.

    As in R, that is `tol` of the column's size, which catches a rounded total beside its parts. But size
    says nothing about a column that varies only past that many digits, as x + 1e9 does, or that is known
    to be exact. Those are measured against their spread.

    `floors` holds that length for each column. `errors` is the rounding of arithmetic, and `stored` that
    of columns which look rounded. Both pass to the columns made from them, the second up to `ceilings`.
    They hold under a smaller `tol` too, such as glm's, and in any order of the columns.
    """

    floors: Floats
    errors: Floats
    stored: Floats
    ceilings: Floats

    @staticmethod
    def of(triangle: Triangle, intercept: bool, tol: float = DEFAULT_TOLERANCE) -> "Aliasing":
        spreads, sizes = triangle.norms
        rounded, exact = rounded_and_exact(triangle.examples)
        ceilings = _CLEAR_SHARE * spreads * (~exact & (spreads > DEFAULT_TOLERANCE * sizes))
        least = tol * (spreads if intercept else np.maximum(spreads, _LEAST_SPREAD * sizes))
        floors = np.maximum(least, np.minimum(tol * sizes, ceilings))
        rounded &= (ceilings > 0) & (tol > 0)
        return Aliasing(floors, ROUNDING * sizes, STORED_ROUNDING * sizes * rounded, ceilings * rounded)

    def negligible(self, columns: Ints | int, others: Ints, multiples: Floats) -> Floats:
        """The length that counts as nothing, for each of `columns` less its `multiples` of `others`."""
        shares = np.abs(multiples)
        errors = self.errors[columns] + self.errors[others] @ shares
        passed = np.hypot.reduce(shares.T * self.stored[others], axis=-1, initial=0.0)
        stored = np.minimum(np.hypot(self.stored[columns], passed), self.ceilings[columns])
        return np.asarray(np.maximum(np.maximum(self.floors[columns], errors), stored))


def solve(
    triangle: Triangle, intercept: bool = True, responses: int = 1, tol: float = DEFAULT_TOLERANCE
) -> LeastSquares:
    """Regresses the last `responses` columns on the others, less those that `Aliasing` leaves out."""
    root = triangle.root(intercept)
    width = len(root) - responses
    means = triangle.means
    most = triangle.count - intercept
    inverse = None
    if width <= most:
        inverse = _inverse_if_independent(root[:width, :width], triangle, intercept, tol)
    kept: Ints = np.arange(width)
    if inverse is None:
        kept, root, inverse = _drop_dependent(root, width, Aliasing.of(triangle, intercept, tol), most)
    rank = len(kept)
    effects = root[:rank, rank:]
    slopes = np.zeros((width, responses))
    if rank:
        slopes[kept] = lapack.dtrtrs(root[:rank, :rank], effects)[0]
    intercepts = means[width:] - means[:width].dot(slopes) if intercept else np.zeros(responses)
    residual_factor = root[rank:, rank:] * (rank < most)
    return LeastSquares(
        triangle, intercept, kept, root[:rank, :rank], inverse, effects, slopes, intercepts, residual_factor
    )


def _inverse(factor: Floats) -> Floats:
    """The inverse of R, found from its transpose so that R times the result is nearest to I.

    On hard designs the other order costs leverages and the standard errors of fits two digits.
    """
    if not len(factor):
        return factor
    with scipy_threads(len(factor)):
        inverse: Floats = lapack.dtrtri(factor.T, lower=1)[0].T
    return inverse


def _inverse_if_independent(factor: Floats, triangle: Triangle, intercept: bool, tol: float) -> Floats | None:
    width, left = len(factor), factor.diagonal()
    sizes = triangle.norms.uncentred[:width]
    if np.count_nonzero(left > ROUNDING * sizes) < width:
        return None
    inverse = _inverse(factor)
    # Column j of the inverse holds the multiples of earlier columns that cancel in column j.
    if np.count_nonzero(sizes.dot(np.abs(inverse)) < 1 / max(tol, STORED_ROUNDING)) == width:
        return inverse
    every, multiples = np.arange(width), np.triu(inverse * left, 1)
    is_clear = left > Aliasing.of(triangle, intercept, tol).negligible(every, every, multiples)
    return inverse if is_clear.all() else None


def _drop_dependent(root: Floats, width: int, rule: Aliasing, most: int) -> tuple[Ints, Floats, Floats]:
    """Householder's method, passing over each column that adds nothing to those kept before it."""
    work = np.array(root, order="C")
    inverse = np.zeros((min(width, most),) * 2)
    kept = np.zeros(len(inverse), dtype=np.intp)
    rank = 0
    for column in range(width):
        if rank == most:
            break
        left = float(np.hypot.reduce(work[rank : column + 1, column], initial=0.0))
        multiples = inverse[:rank, :rank] @ work[:rank, column]
        if left <= rule.negligible(column, kept[:rank], multiples):
            continue
        if rank < column or work[rank, column] < 0:
            _reflect(work[rank : column + 1, column:], left)
        inverse[:rank, rank] = -multiples / left
        inverse[rank, rank] = 1 / left
        kept[rank] = column
        rank += 1
    reduced = np.zeros((rank + len(root) - width,) * 2)
    reduced[:rank] = work[:rank, [*kept[:rank], *range(width, len(root))]]
    reduced[rank:, rank:] = triangularize(work[rank:, width:])
    return kept[:rank], reduced, _inverse(reduced[:rank, :rank])


def _reflect(rows: Floats, length: float) -> None:
    """Reflects `rows` in place so that their first column becomes (length, 0, ..., 0)."""
    normal = rows[:, 0] / length
    sign = np.copysign(1.0, normal[0])
    normal[0] += sign
    rows -= np.outer(normal, normal @ rows / abs(normal[0]))
    rows[0] *= -sign
    rows[1:, 0] = 0.0
