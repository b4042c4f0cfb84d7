"""The columns that a solver sees: those that screening lets in, or a wide ridge problem's row space."""

import numpy as np
from scipy import sparse

from rlike.arrays import Floats, Ints
from rlike.models.elastic_net.solver.predictors import Matrix, Standardized, column_moments
from rlike.models.elastic_net.solver.problem import Penalty, Settings

# A column joins the working set when its gradient is expected to reach this share of its threshold.
_ADMISSION_RATIO = 0.95
# A guess adds no more columns than the working set has, or than this.
_FEWEST_GUESSES = 200
_LEAST_LAMBDA = 1e-100
SINGLE_RANGE = 1e15
# The eigenvalues of XX' are worth finding for few rows, and are accurate for columns of like size.
_MOST_ROTATED_ROWS, _LIKE_SIZE = 1000, 1e3


class WorkingSet:
    """The columns that screening has admitted so far.

    `columns` holds the standardized `members` of X. The response was divided by `unit`. `sizes` are the root
    mean squares of X's own columns, and `lengths` those of the standardized ones.
    """

    def __init__(self, matrix: Matrix, shares: Floats, settings: Settings, unit: float) -> None:
        column_stats = column_moments(matrix, shares)
        sds, width = column_stats.sds, len(column_stats.sds)
        scale = np.where(sds > 0, sds, 1.0) if settings.standardize else np.ones(width)
        if settings.intercept:
            self.means = column_stats.means + column_stats.shift
            self.predictors = Standardized(column_stats.matrix, column_stats.means, scale)
        else:
            self.means = np.zeros(width)
            self.predictors = Standardized(matrix, self.means, scale)
        self.settings, self.shares, self.sds, self.unit = settings, shares, sds, unit
        self.sizes = np.hypot(sds, column_stats.means + column_stats.shift)
        self.lengths = (sds if settings.intercept else self.sizes) / scale
        self.penalty = settings.penalty.rescaled(scale / unit)
        self.usable = settings.usable(sds)
        self.outside = np.zeros(width, bool)
        self.outside[self.usable] = True
        self.members: Ints = np.empty(0, np.intp)
        self.columns = self.predictors.take(self.members)
        # Dense columns have room after them, so that admitting more copies none.
        self._room = np.empty((0, 0))
        # After a rotation, the members' slopes are the solver's times these two matrices.
        self.rotation: tuple[Floats, Floats] | None = None

    @property
    def is_complete(self) -> bool:
        return len(self.members) >= len(self.usable)

    def fits_single_precision(self) -> bool:
        """Whether X is dense, and its columns are far from the ends of that type's range."""
        least, most = self.sds[self.usable].min(), self.sizes.max()
        return bool(self.predictors.is_dense and least > 1 / SINGLE_RANGE and most < SINGLE_RANGE)

    def penalty_on_columns(self) -> Penalty:
        if self.rotation is None:
            return self.penalty.of(self.members)
        ones = np.ones(self.columns.width)
        return Penalty(ones, -np.inf * ones, np.inf * ones, 0.0)

    def admit(self, columns: Ints) -> None:
        if len(columns):
            self.columns = self._with(self.predictors.take(columns))
            self.members = np.append(self.members, columns)
            self.outside[columns] = False

    def _with(self, added: Standardized) -> Standardized:
        known, width = self.columns, self.columns.width + added.width
        if not known.width:
            return added
        centre, scale = np.append(known.centre, added.centre), np.append(known.scale, added.scale)
        if not known.is_dense:
            parts = [sparse.csc_array(known.matrix), sparse.csc_array(added.matrix)]
            return Standardized(sparse.hstack(parts, format="csc"), centre, scale)
        if width > self._room.shape[1]:
            self._room = np.empty((len(self.shares), min(2 * width, len(self.usable))), order="F")
            self._room[:, : known.width] = np.asarray(known.matrix)
        self._room[:, known.width : width] = np.asarray(added.matrix)
        return Standardized(self._room[:, :width], centre, scale)

    def admit_all(self) -> None:
        """Works on X itself, with no copy. Columns that cannot enter are held at zero."""
        factor, lower, upper, alpha = self.penalty
        self.penalty = Penalty(
            factor, np.where(self.outside, lower, 0.0), np.where(self.outside, upper, 0.0), alpha
        )
        self.members, self.columns = np.arange(self.predictors.width), self.predictors
        self.outside[:] = False

    def admit_unthresholded(self) -> None:
        """Lets in the columns that no λ keeps out: the unpenalized ones, or all for ridge."""
        self.admit((self.outside & (self.penalty.factor * self.penalty.alpha == 0)).nonzero()[0])
        if self.penalty.alpha == 0 and self._suits_rotation():
            with self.columns.blas_threads():
                self._rotate()

    def admit_violators(self, kkt_ratios: Floats) -> None:
        """Admits the columns that violate the KKT conditions, or nearly do."""
        near = (kkt_ratios > _ADMISSION_RATIO).nonzero()[0]
        most = max(_FEWEST_GUESSES, len(self.members))
        if len(near) > most:
            near = np.sort(near[np.argpartition(-kkt_ratios[near], most)[:most]])
        # Once many columns are in, checking the rest costs more than sweeping them.
        crowded = (2 if self.predictors.is_dense else 4) * (len(self.members) + len(near)) > len(self.usable)
        self.admit(self.outside.nonzero()[0] if crowded else near)

    def kkt_ratios(self, gradients: Floats, lambdas: Floats, columns: Ints | slice = slice(None)) -> Floats:
        """Each outside column's |gradient| over its threshold, a row for each λ. The KKT limit is 1."""
        factor, lower, upper, alpha = self.penalty.of(columns)
        sizes = np.abs(gradients)
        if not (lower.all() and upper.all()):
            sizes *= np.where(gradients > 0, upper, lower) != 0
        ratios: Floats = sizes.max(axis=1) / np.where(self.outside[columns], alpha * factor, np.inf)
        ratios /= np.maximum(lambdas, _LEAST_LAMBDA)[:, None]
        return ratios

    def _suits_rotation(self) -> bool:
        rows, width = self.columns.matrix.shape
        if (
            not self.columns.is_dense
            or self.columns is self.predictors
            or rows > min(_MOST_ROTATED_ROWS, width / 2)
        ):
            return False
        factor, lower, upper, _ = self.penalty_on_columns()
        if not factor.all() or np.isfinite([lower, upper]).any() or min(self.settings.stopping[:2]) < width:
            return False
        matrix = np.asarray(self.columns.matrix)
        sizes = np.einsum("ij,ij->j", matrix, matrix) / factor
        return bool(sizes.max() < _LIKE_SIZE**2 * sizes.min())

    def _rotate(self) -> None:
        """Ridge slopes lie in the span of the rows, so n columns are enough."""
        matrix, root = np.asarray(self.columns.matrix), np.sqrt(self.penalty_on_columns().factor)
        matrix /= root
        products, weights = matrix @ matrix.T, np.sqrt(self.shares)[:, None]
        values, vectors = np.linalg.eigh(weights * products * weights.T)
        kept = values > values[-1] * 1e-13
        duals = weights * vectors[:, kept] / np.sqrt(values[kept])
        matrix /= root
        self.rotation = duals.T, matrix
        self.columns = Standardized((duals.T @ products).T, np.zeros(duals.shape[1]), np.ones(duals.shape[1]))

    def unstandardized(self, slopes: Floats, used: Ints) -> tuple[Ints, Floats]:
        """The positions in X of the `used` columns, in order, and their slopes on X's own scale."""
        if self.rotation is None:
            used = used[self.members[used].argsort()]
            columns, slopes = self.members[used], slopes.take(used, axis=2)
        else:
            flat = slopes.reshape(-1, slopes.shape[2]) @ self.rotation[0] @ self.rotation[1]
            columns, slopes = self.members, flat.reshape(*slopes.shape[:2], len(self.members))
        slopes *= self.unit / self.predictors.scale[columns]
        return columns, slopes
