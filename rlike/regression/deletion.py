"""What leaving out each row does to a fit, without refitting: Belsley, Kuh and Welsch (1980), chapter 2.

For a glm these are the one-step approximations of Williams (1987), Applied Statistics 36, 181-191.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arrays import Bools, Floats, Ints, Labels
from rlike.design.sources import Index
from rlike.numerics.compact import Compact, CompactBlock
from rlike.numerics.triangle import column_norms
from rlike.regression.checks import as_regression
from rlike.row_results import row_table, row_vector

if TYPE_CHECKING:
    from rlike.regression.fit import Regression

# A difference this small beside its terms has lost half its digits, and is found another way.
_CANCELLED = 1e-7
# 1 - leverage is then a sum of squares, which below this is rounding error.
_LEVERAGE_ONE = 1e-21
# The same, where 1 - leverage is only a difference.
_ROUNDING = 1e-13
# Sums of terms up to this size round by less than that.
_LARGEST_TERM = 100


def deletion(model: object, verb: str) -> "Deletion":
    fit = as_regression(model, verb)
    if Deletion not in fit._derived:
        fit._derived[Deletion] = Deletion.of(fit)
    found: Deletion = fit._derived[Deletion]
    return found


def _basis_rows(fit: "Regression", x: Floats, rows: "slice | Ints") -> Floats:
    """Some rows of Q, where sqrt(W) X = QR over the estimable columns, from their predictors."""
    block, weights = fit.solution.orthonormal(x), fit.working_weights
    if weights is not None:
        block *= np.sqrt(weights[rows, None])
    return block


def basis_blocks(fit: "Regression") -> Iterator[tuple[slice, Floats]]:
    for span, x, _ in fit.model_data.predictors.rows().blocks():
        yield span, _basis_rows(fit, x, span)


def whole_basis(fit: "Regression") -> Floats:
    basis = np.empty((fit.model_data.n, fit.rank), order="F")
    for span, block in basis_blocks(fit):
        basis[span] = block
    return basis


def _hat_columns(fit: "Regression", rows: Ints) -> Iterator[tuple[slice, Floats]]:
    """Blocks of the hat matrix's columns for a few rows, with zeros in place of its diagonal."""
    solution, predictors, weights = fit.solution, fit.model_data.predictors, fit.working_weights
    own = _basis_rows(fit, predictors.take(rows).copied(), rows).T
    slopes = np.zeros((len(solution.slopes), len(rows)))
    slopes[solution.kept] = solution.inverse @ own[solution.intercept :]
    constant = own[: solution.intercept].sum(axis=0) * solution.triangle.weight**-0.5
    every = predictors.rows()
    for span, x, _ in (every.compact or every).blocks():
        columns = solution.centre(cast(Floats, x)) @ slopes + constant
        if weights is not None:
            columns *= np.sqrt(weights[span, None])
        columns[np.arange(span.start, span.stop)[:, None] == rows] = 0
        yield span, columns


def _leverages(fit: "Regression") -> Floats:
    weights, predictors = fit.working_weights, fit.model_data.predictors
    compact = predictors.rows().compact
    if compact is not None and (hat := _compact_leverages(fit, compact)) is not None:
        return hat
    hat = predictors.map(fit.solution.unscaled_variances)
    return hat if weights is None else np.multiply(hat, weights, out=hat)


def _compact_leverages(fit: "Regression", compact: Compact) -> Floats | None:
    """The quadratic forms in (X'WX)^-1, with no dummies written. None if their terms cancel too far."""
    solution, weights = fit.solution, fit.working_weights
    root = np.zeros((len(solution.slopes), len(solution.kept)))
    root[solution.kept] = solution.inverse
    covariance, hat = root @ root.T, np.empty(compact.stored.count)
    sizes = np.sqrt(covariance.diagonal())
    for span, x, _ in compact.blocks():
        block = cast(CompactBlock, solution.centre(cast(Floats, x)))
        centre = np.zeros(len(root)) if block.centre is None else block.centre
        entries = [(block.columns(stored), values) for stored, values in enumerate(block.values.T)]
        shift, own = covariance @ centre, 1.0 if weights is None else weights[span]
        form = np.full(len(block), centre @ shift + solution.intercept / solution.triangle.weight)
        for at, (columns, values) in enumerate(entries):
            earlier = sum(covariance[columns, others] * their for others, their in entries[:at])
            form += values * (sizes[columns] ** 2 * values + 2 * (earlier - shift[columns]))
        bound = sizes @ np.abs(centre) + sum(sizes[columns] * np.abs(values) for columns, values in entries)
        if (own * bound**2).max() > _LARGEST_TERM:
            return None
        hat[span] = own * form
    return hat


def _has_all_rows(fit: "Regression") -> bool:
    """False while the fit looks at one partition of a Dask DataFrame."""
    weights = fit.model_data.weights
    return (fit.model_data.n if weights is None else int(np.count_nonzero(weights))) >= fit.nobs()


def undefined_as_nan(values: Floats) -> Floats:
    values[np.isinf(values)] = np.nan
    return values


@dataclass(frozen=True)
class Deletion:
    """Arrays with an entry for each row used. `one_minus_hat` is NaN at leverage one."""

    fit: "Regression"
    hat: Floats
    one_minus_hat: Floats

    @classmethod
    def of(cls, fit: "Regression") -> "Deletion":
        hat = _leverages(fit)
        one_minus_hat = 1 - hat
        if not _has_all_rows(fit):
            one_minus_hat[one_minus_hat < _ROUNDING] = np.nan
        elif len(high := (one_minus_hat < _CANCELLED).nonzero()[0]):
            # The hat matrix is idempotent, so h(1 - h) is the sum of the other squares in its column.
            small = sum(np.square(columns).sum(axis=0) for _, columns in _hat_columns(fit, high)) / hat[high]
            hat[high], one_minus_hat[high] = 1 - small, np.where(small < _LEVERAGE_ONE, np.nan, small)
        return cls(fit, hat, one_minus_hat)

    @cached_property
    def residuals(self) -> Floats:
        return self.fit.residual_values("deviance")

    @cached_property
    def pearson(self) -> Floats:
        return self.fit.residual_values("pearson") if self.fit.generalized else self.residuals

    @cached_property
    def _shifts(self) -> Floats:
        """Each row's residual from the fit without it, or zero at leverage one."""
        shifts = self.residuals / self.one_minus_hat
        shifts[np.isnan(shifts)] = 0.0
        return shifts

    @cached_property
    def counted(self) -> "Bools | slice":
        """The rows of positive weight."""
        weights = self.fit.working_weights
        return slice(None) if weights is None or weights.all() else weights > 0

    @cached_property
    def deviance(self) -> float:
        return float(self.residuals @ self.residuals) if _has_all_rows(self.fit) else self.fit.total_deviance

    @cached_property
    def sigma(self) -> Floats:
        """The residual standard error without each row."""
        e, df = self.residuals, self.fit.df_residual - 1
        if df < 1:
            return np.full(len(e), np.nan)
        shifts = self._shifts
        rss = self.deviance - e * shifts
        dominant = (rss < _CANCELLED * self.deviance).nonzero()[0]
        if len(dominant) and not self.fit.generalized and _has_all_rows(self.fit):
            rss[dominant] = 0
            for span, columns in _hat_columns(self.fit, dominant):
                others = np.arange(span.start, span.stop)[:, None] != dominant
                rss[dominant] += np.square((e[span, None] + columns * shifts[dominant]) * others).sum(axis=0)
        rss[dominant[rss[dominant] < 0]] = np.nan
        rss /= df
        return np.sqrt(rss, out=rss)

    def standardized(self, residuals: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return undefined_as_nan(residuals / np.sqrt(self.fit.dispersion * self.one_minus_hat))

    def studentized(self) -> Floats:
        e = self.residuals
        with np.errstate(divide="ignore", invalid="ignore"):
            if not self.fit.generalized:
                # 1 - leverage times the RSS without the row, which is enough unless it has lost digits.
                scaled, df = self.one_minus_hat * self.deviance - e * e, self.fit.df_residual - 1
                if df > 0 and scaled.min(initial=np.inf) > _CANCELLED * self.deviance:
                    return np.asarray(e * df**0.5 / np.sqrt(scaled, out=scaled))
                return undefined_as_nan(e / (self.sigma * np.sqrt(self.one_minus_hat)))
            likelihood = np.sign(e) * np.sqrt(e**2 + self.hat * self.pearson**2 / self.one_minus_hat)
            return (
                likelihood if math.isinf(self.fit.reference_df) else undefined_as_nan(likelihood / self.sigma)
            )

    def cooks(self) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return undefined_as_nan(
                (self.pearson / self.one_minus_hat) ** 2 * self.hat / (self.fit.dispersion * self.fit.rank)
            )

    def dffits(self) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return undefined_as_nan(self.residuals * np.sqrt(self.hat) / (self.sigma * self.one_minus_hat))

    def covratio(self) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            variance = self.deviance / np.float64(self.fit.df_residual)
            return np.asarray((self.sigma**2 / variance) ** self.fit.rank / self.one_minus_hat)

    def dfbeta(self) -> Floats:
        """A row of leverage one moves nothing that can be estimated without it, and has zeros as in R."""
        root, shifts = self.fit.solution.covariance_root(), self._shifts
        changes = np.empty((len(shifts), len(root)), order="F")
        for span, block in basis_blocks(self.fit):
            block *= shifts[span, None]
            changes[span] = (root @ block.T).T
        return changes

    def dfbetas(self) -> Floats:
        changes = self.dfbeta()
        with np.errstate(divide="ignore", invalid="ignore"):
            changes /= self.sigma[:, None]
        changes /= column_norms(self.fit.solution.covariance_root().T)
        return changes

    def series(self, values: Floats, excluded: float = np.nan) -> "pd.Series[float]":
        return row_vector(*self.shown(values, excluded))

    def table(self, values: Floats, columns: Labels, excluded: ArrayLike = np.nan) -> pd.DataFrame:
        """It takes over `values`."""
        return row_table(*self.shown(values, excluded), columns, copy=False)

    def shown(self, values: Floats, excluded: ArrayLike) -> tuple[Floats, Index]:
        """As in R, rows of weight zero are left out, and those that na.exclude dropped hold `excluded`."""
        data, weights = self.fit.model_data, self.fit.working_weights
        values, index = data.design.padded(values, data.predictors)
        if len(index) == data.n:
            return (values, index) if weights is None else (values[self.counted], index[self.counted])
        weights = data.design.padded(np.ones(data.n) if weights is None else weights, data.predictors)[0]
        values[np.isnan(weights)] = excluded
        return values[weights != 0], index[weights != 0]
