"""Principal components and partial least squares, from any matrix that has the data's cross-products.

For tall data that matrix is the triangle, and for wide data the centred rows themselves.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import eigh, lapack

from rlike.arrays import Bools, Floats
from rlike.numerics.blocks import Rows
from rlike.numerics.threads import scipy_threads
from rlike.numerics.triangle import Triangle, column_norms, untriangulated

_EPSILON = float(np.finfo(float).eps)
# A score is rounding error below this share of the columns that cancelled to make it.
_CANCELLED = 1e-10
# Cross-products square the condition number, so this leaves about eleven digits.
_SAFE_EIGENVALUES = 1e-5
# Beside a column this much longer, the usual SVD keeps too few of a short column's digits.
_GRADED = 1e-6
_UNCORRELATED = 1e-13
_TIE = 1e-8
# Finding only the leading axes pays when they are one in this many.
_FEW_OF = 5


@dataclass(frozen=True)
class CrossProducts:
    """The cross-products of `count` rows about `means`, held as a `root` R with R'R equal to them."""

    root: Floats
    means: Floats
    count: int

    @staticmethod
    def of_triangle(triangle: Triangle) -> "CrossProducts":
        return CrossProducts(triangle.factor, triangle.means, triangle.count)

    @staticmethod
    def of_rows(rows: Rows) -> "CrossProducts":
        return CrossProducts.of_triangle(untriangulated(rows))

    @cached_property
    def norms(self) -> Floats:
        return column_norms(self.root)

    @property
    def rounding(self) -> Floats:
        """The length that each column's rounding errors may have had before it was centred."""
        return np.asarray(4 * _EPSILON * np.sqrt(self.count) * np.abs(self.means))

    def columns(self, span: slice) -> "CrossProducts":
        return CrossProducts(self.root[:, span], self.means[span], self.count)

    def about(self, centre: Floats) -> "CrossProducts":
        """The cross-products of the same rows about `centre`."""
        return CrossProducts(
            np.vstack([self.root, np.sqrt(self.count) * (self.means - centre)]), centre, self.count
        )

    def divided(self, scale: Floats | float) -> "CrossProducts":
        return CrossProducts(self.root / scale, self.means / scale, self.count)

    def residual_squares(self, coefficients: Floats) -> Floats:
        """The RSS by response and model, for coefficients indexed by term, response and model."""
        width, shape = len(coefficients) - 1, coefficients.shape[1:]
        fitted = (self.root[:, :width] @ coefficients[1:].reshape(width, -1)).reshape(len(self.root), *shape)
        spread = ((self.root[:, width:, None] - fitted) ** 2).sum(axis=0)
        return np.asarray(spread + self.count * self.mean_residuals(coefficients) ** 2)

    def mean_residuals(self, coefficients: Floats) -> Floats:
        width = len(coefficients) - 1
        fitted = coefficients[0] + np.einsum("j,jrm->rm", self.means[:width], coefficients[1:])
        return np.asarray(self.means[width:, None] - fitted)


@dataclass(frozen=True)
class Directions:
    """The components, a column each. The scores are X times `projection`, and have these `lengths`."""

    projection: Floats
    loadings: Floats
    y_loadings: Floats
    lengths: Floats
    weights: Floats | None = None

    def with_unit_scores(self) -> "Directions":
        size = self.lengths
        return replace(
            self,
            projection=self.projection / size,
            loadings=self.loadings * size,
            y_loadings=self.y_loadings * size,
            lengths=np.ones(len(size)),
        )


def principal_axes(root: Floats, count: int) -> tuple[Floats, Floats]:
    """The `count` largest singular values, and their right vectors with the largest entry positive."""
    values, axes = _axes_by_cross_products(root, count) or _axes_by_svd(root, count)
    return values, axes * _signs(axes)


def _axes_by_cross_products(root: Floats, count: int) -> tuple[Floats, Floats] | None:
    is_wide = len(root) < root.shape[1] - 1
    with np.errstate(over="ignore", invalid="ignore"):
        products = root @ root.T if is_wide else root.T @ root
    if count > len(products) or not 1e-200 < products.diagonal().max() < 1e200:
        return None
    squares, vectors = _leading_eigenpairs(products, count)
    if squares[-1] < _SAFE_EIGENVALUES * squares[0]:
        return None
    values = np.sqrt(squares, dtype=np.float64)
    return values, root.T @ (vectors / values) if is_wide else vectors


def _leading_eigenpairs(products: Floats, count: int) -> tuple[Floats, Floats]:
    size = len(products)
    with scipy_threads(size):
        if size < _FEW_OF * count:
            squares, vectors, _ = lapack.dsyevd(products)
        else:
            squares, vectors = eigh(products, subset_by_index=(size - count, size - 1), check_finite=False)
    return squares[::-1][:count], vectors[:, ::-1][:, :count]


def _axes_by_svd(root: Floats, count: int) -> tuple[Floats, Floats]:
    if _is_graded(root):
        values, axes = _axes_by_jacobi(root)
        return values[:count], axes[:, :count]
    axes, values, _ = np.linalg.svd(root.T, full_matrices=False)
    return np.asarray(values[:count], dtype=np.float64), np.asarray(axes[:, :count], dtype=np.float64)


def _is_graded(root: Floats) -> bool:
    """Whether the matrix is tall, with columns in very different units."""
    norms = column_norms(root)
    return len(root) >= len(norms) and bool((norms[norms > 0] < _GRADED * norms.max()).any())


def _axes_by_jacobi(root: Floats) -> tuple[Floats, Floats]:
    """Keeps the digits of small components, whatever the columns' units (Drmač and Veselić 2008)."""
    # LAPACK's options C, N and V: accuracy under column scaling, and the right vectors alone.
    values, _, axes, work, _, _ = lapack.dgejsv(root, joba=0, jobu=3, jobv=0, jobr=0, jobt=0, jobp=0)
    return values * (work[0] / work[1]), axes


def _signs(vectors: Floats) -> Floats:
    # The first of nearly equal entries decides, so that rounding does not.
    sizes = np.abs(vectors)
    largest = (sizes >= (1 - _TIE) * sizes.max(axis=0)).argmax(axis=0)
    return np.asarray(np.copysign(1.0, vectors[largest, np.arange(len(largest))]))


def _noise(x: CrossProducts) -> Floats:
    """The rounding error of each column. A score X r that is no longer than r times these is zero."""
    varies = x.norms > 0
    # Unless each column keeps its own digits, all carry the rounding error of the longest.
    shared = 4 * _EPSILON * x.norms.max() * (~varies if _is_graded(x.root) else 1.0)
    return np.asarray(_CANCELLED * x.norms + x.rounding * varies + shared)


def swamped_columns(x: CrossProducts, found: int) -> Bools:
    """The columns in far smaller units than the rest, if x in equal units has over `found` components."""
    varies = x.norms > x.rounding
    small: Bools = varies & (x.norms < _GRADED * x.norms.max())
    if not small.any():
        return small
    equal = x.divided(np.where(varies, x.norms, np.inf))
    rank = len(principal_directions(equal, x.root[:, :0], found + 1).lengths)
    return small if rank > found else np.zeros_like(small)


def principal_directions(x: CrossProducts, y: Floats, count: int) -> Directions:
    """Up to `count` components of principal components regression, stopping at the rank."""
    lengths, axes = principal_axes(x.root, count)
    real = lengths > column_norms(_noise(x)[:, None] * axes)
    lengths, axes = lengths[real], axes[:, real]
    return Directions(axes, axes, y.T @ (x.root @ axes / lengths) / lengths, lengths)


def partial_directions(x: CrossProducts, y: Floats, count: int, simpls: bool = False) -> Directions:
    """Up to `count` components of partial least squares, stopping at the rank.

    X is never deflated (Dayal and MacGregor 1997), and weights and scores are both orthogonalized again
    (Björck and Indahl 2017). SIMPLS (de Jong 1993) keeps each weight orthogonal to the earlier loadings,
    where the other algorithms keep it orthogonal to the earlier weights.
    """
    unit = float(x.norms.max()) or 1.0
    root, norms, noise = x.root / unit, x.norms / unit, _noise(x) / unit
    # A row for each component. A pair is a score of length one, then the direction that gives it.
    basis, loadings = np.zeros((2, count, len(norms)))
    pairs, effects = np.zeros((count, len(root) + len(norms))), np.zeros((count, y.shape[1]))
    scores, lengths = pairs[:, : len(root)], []
    y_unit = float(column_norms(y).max()) or 1.0
    left = y / y_unit
    negligible = _UNCORRELATED * norms[:, None] * column_norms(left)
    for at in range(count):
        covariances, earlier = root.T.dot(left), scores[:at]
        if not np.count_nonzero(np.abs(covariances) > negligible):
            # The fit is already least squares, so carry on through what is left of X.
            explained = np.einsum("ij,ij->j", loadings[:at], loadings[:at])
            column = np.argmax((norms**2 - explained) / np.maximum(norms**2, np.finfo(float).tiny))
            covariances = root.T @ _orthogonal(root[:, column, None], earlier)
        weight = _dominant(_orthogonal(covariances, basis[:at]))
        pair = np.concatenate([root.dot(weight), weight])
        score, direction = pair[: len(root)], pair[len(root) :]
        for _ in range(2):
            pair -= (earlier @ score).dot(pairs[:at])
        length = _length(score)
        if length <= _length(noise * direction):
            break
        pair /= length
        pairs[at], loadings[at], effects[at] = pair, score.dot(root), score.dot(left)
        basis[at] = _dominant(_orthogonal(loadings[at, :, None], basis[:at])) if simpls else weight
        left -= score[:, None] * effects[at]
        lengths.append(length)
    found, size = len(lengths), np.array(lengths)
    return Directions(
        pairs[:found, len(root) :].T * size,
        loadings[:found].T / size,
        effects[:found].T / size * (y_unit / unit),
        size * unit,
        None if simpls else basis[:found].T,
    )


def _length(vector: Floats) -> float:
    return math.sqrt(vector.dot(vector))


def _orthogonal(columns: Floats, basis: Floats) -> Floats:
    """The part of `columns` outside the span of the orthonormal rows of `basis`. Twice is enough."""
    for _ in range(2):
        columns = columns - basis.T.dot(basis.dot(columns))
    return columns


def _dominant(columns: Floats) -> Floats:
    """The first left singular vector, or zeros if there is none."""
    vector = columns[:, 0] if columns.shape[1] == 1 else columns @ principal_axes(columns, 1)[1][:, 0]
    return vector / (_length(vector) or 1.0)


def with_null_axis(values: Floats, axes: Floats) -> tuple[Floats, Floats]:
    """Adds an axis without variance: the last one of centred wide data."""
    spare = np.zeros((len(axes), 1))
    spare[np.einsum("ij,ij->i", axes, axes).argmin()] = 1.0
    return np.append(values, 0.0), np.column_stack([axes, _dominant(_orthogonal(spare, axes.T))])
