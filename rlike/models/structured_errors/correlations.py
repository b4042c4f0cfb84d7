"""Correlation structures on a fit's rows (Pinheiro and Bates 2000, section 5.3).

The rows are sorted by group and time, and a matrix of `values` has a column for each. To *whiten* it is to
multiply by the inverse of a root of the correlation matrix. The parameters `theta` have no bounds.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import special
from scipy.linalg import lapack, solve_triangular

from rlike.arrays import Floats, Ints
from rlike.errors import InputError, LimitError

_FEW_GAPS, _SMALL_GROUP = 16, 64
_MOST_CELLS, _MOST_LAG = 20_000_000, 1_000_000

Products = Callable[[Floats], tuple[Floats, float]]


@dataclass(frozen=True)
class Series:
    """Each row's `time`, and its `place` in its group, from 0."""

    time: Floats
    place: Ints

    @cached_property
    def firsts(self) -> Ints:
        return np.flatnonzero(self.place == 0)

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.firsts, append=len(self.place))

    @cached_property
    def steps(self) -> Floats:
        """The time since the row before, or 0 in the first row of a group."""
        return np.diff(self.time, prepend=0.0) * (self.place > 0)

    @cached_property
    def is_regular(self) -> bool:
        return bool(np.array_equal(self.steps, self.place > 0))

    @cached_property
    def patterns(self) -> list[tuple[Ints, Ints, Ints]]:
        """For each size of group: the groups' rows, the distinct runs of times, and each group's run."""
        if (self.sizes.astype(float) ** 2).sum() > _MOST_CELLS:
            raise LimitError(
                f"This structure needs a correlation matrix for each group, and with groups of up to "
                f"{self.sizes.max():,} rows they pass the limit of {_MOST_CELLS:,} entries. corAR1() needs "
                "none, nor does corARMA() where the times have no gaps."
            )
        found = []
        for size in np.unique(self.sizes):
            rows = self.firsts[self.sizes == size, None] + np.arange(size)
            runs, which = np.unique(self.time[rows].astype(np.intp), axis=0, return_inverse=True)
            found.append((rows, runs, which.ravel()))
        return found

    def whiten(self, values: Floats, between: Callable[[Ints, Ints], Floats]) -> tuple[Floats, float]:
        """For any structure, given the correlation `between` two times."""
        white, log_determinant = np.empty_like(values), 0.0
        for rows, runs, which in self.patterns:
            roots = np.linalg.cholesky(between(runs[:, :, None], runs[:, None, :]))
            log_determinant += 2 * float(np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)[which].sum())
            if rows.shape[1] > _SMALL_GROUP:
                for own, run in zip(rows, which, strict=True):
                    white[:, own] = solve_triangular(roots[run], values[:, own].T, lower=True).T
            else:
                white.T[rows] = np.linalg.inv(roots)[which] @ values.T[rows]
        return white, log_determinant


@dataclass(frozen=True)
class Correlation:
    """`title` and `names` are as R prints them. Intervals are symmetric on the scale of `linked`."""

    series: Series
    title: str
    names: tuple[str, ...]

    has_several_minima: ClassVar[bool] = False

    def whiten(self, values: Floats, theta: Floats) -> tuple[Floats, float]:
        """The whitened values, and the log determinant of the correlation matrix."""
        raise NotImplementedError

    def theta_of(self, natural: Floats) -> Floats:
        """Not finite if these are not the parameters of a correlation matrix."""
        return np.arctanh(natural)

    def linked(self, theta: Floats) -> Floats:
        return theta

    def unlinked(self, linked: Floats) -> Floats:
        return np.tanh(linked)

    def natural(self, theta: Floats) -> Floats:
        return self.unlinked(self.linked(theta))

    def starts(self) -> Iterator[Floats]:
        yield np.zeros(len(self.names))

    def products(self, values: Floats) -> Products:
        """A function of theta, for the cross-products of the whitened values and the log determinant."""

        def at(theta: Floats) -> tuple[Floats, float]:
            white, log_determinant = self.whiten(values, theta)
            return white @ white.T, log_determinant

        return at


@dataclass(frozen=True)
class Autoregressive(Correlation):
    """Of order one. Given the error before it, an error is independent of all the earlier ones."""

    @cached_property
    def _gaps(self) -> tuple[Floats, Ints, Ints]:
        """The distinct steps, of which the first is 0; each row's among them; and their counts."""
        if self.series.is_regular:
            which = np.minimum(self.series.place, 1)
            return np.array([0.0, 1.0]), which, np.bincount(which)
        return np.unique(self.series.steps, return_inverse=True, return_counts=True)

    @cached_property
    def usual_gap(self) -> float:
        gaps, _, counts = self._gaps
        return float(gaps[1 + np.searchsorted(np.cumsum(counts[1:]), counts[1:].sum() / 2)])

    def _across(self, gaps: Floats, theta: Floats) -> Floats:
        return np.asarray(np.tanh(theta) ** gaps)

    def _by_gap(self, theta: Floats) -> tuple[Floats, Floats, float]:
        """The correlation across each gap, the variance that it leaves, and the log determinant."""
        related = np.append(0.0, self._across(self._gaps[0][1:], theta))
        left = (1 - related) * (1 + related)
        return related, left, float(self._gaps[2] @ np.log(left))

    def whiten(self, values: Floats, theta: Floats) -> tuple[Floats, float]:
        (related, left, log_determinant), which = self._by_gap(theta), self._gaps[1]
        white = np.empty_like(values)
        white[:, 0] = 0.0
        np.multiply(values[:, :-1], -related[which[1:]], out=white[:, 1:])
        white += values
        white *= (left**-0.5)[which]
        return white, log_determinant

    def products(self, values: Floats) -> Products:
        """From the sums for each gap, so that no step of the search touches the rows."""
        gaps, which, _ = self._gaps
        if len(gaps) > _FEW_GAPS:
            return super().products(values)
        width, sums = len(values), []
        for gap in range(len(gaps)):
            rows = np.flatnonzero(which == gap)
            pairs = np.empty((2, width, len(rows)))
            values.take(rows, axis=1, out=pairs[0], mode="wrap")
            values.take(rows - 1, axis=1, out=pairs[1], mode="wrap")
            # Differences keep their digits as the correlation nears 1.
            pairs[0] -= pairs[1]
            flat = pairs.reshape(2 * width, -1)
            sums.append((flat @ flat.T).reshape(2, width, 2, width))
        stacked = np.array(sums)

        def at(theta: Floats) -> tuple[Floats, float]:
            related, left, log_determinant = self._by_gap(theta)
            shares = np.array([np.ones(len(gaps)), 1 - related]) / np.sqrt(left)
            return np.einsum("ag,bg,gaibj->ij", shares, shares, stacked), log_determinant

        return at

    def starts(self) -> Iterator[Floats]:
        """Across gaps, the likelihood is flat at a correlation of zero."""
        for size in (0.3, 0.7, 0.95, -0.5):
            yield np.arctanh([math.copysign(abs(size) ** (1 / self.usual_gap), size)])


@dataclass(frozen=True)
class ContinuousAutoregressive(Autoregressive):
    """theta is the logit of the correlation across the usual gap, whatever the unit of time."""

    def _across(self, gaps: Floats, theta: Floats) -> Floats:
        return np.asarray(np.exp(special.log_expit(theta) * gaps / self.usual_gap))

    def theta_of(self, natural: Floats) -> Floats:
        return _logit_of_exp(np.log(natural) * self.usual_gap)

    def linked(self, theta: Floats) -> Floats:
        return _logit_of_exp(special.log_expit(theta) / self.usual_gap)

    def unlinked(self, linked: Floats) -> Floats:
        return np.asarray(special.expit(linked))

    def starts(self) -> Iterator[Floats]:
        return (np.array([one]) for one in (-4.0, -1.0, 1.0, 3.0))


def _logit_of_exp(logs: Floats) -> Floats:
    return np.asarray(logs - np.log(-np.expm1(logs)))


@dataclass(frozen=True)
class CompoundSymmetry(Correlation):
    """theta is the logit of the correlation's place between its least possible value and 1."""

    @property
    def _least(self) -> float:
        return -1 / (int(self.series.sizes.max()) - 1)

    def theta_of(self, natural: Floats) -> Floats:
        return np.log((natural - self._least) / (1 - natural))

    def unlinked(self, linked: Floats) -> Floats:
        return np.asarray(self._least + (1 - self._least) * special.expit(linked))

    def _eigenvalues(self, theta: Floats) -> tuple[Floats, float, float]:
        """That of each group's mean, that of all contrasts, and the log determinant."""
        sizes, least = self.series.sizes, self._least
        of_means = (1 + (sizes - 1) * least) + (sizes - 1) * (1 - least) * special.expit(theta[0])
        of_contrasts = (1 - least) * special.expit(-theta[0])
        return (
            of_means,
            of_contrasts,
            float(np.log(of_means).sum() + (sizes - 1).sum() * np.log(of_contrasts)),
        )

    def whiten(self, values: Floats, theta: Floats) -> tuple[Floats, float]:
        """As in R, a group's first row gets its mean, and the others get Helmert's contrasts."""
        of_means, of_contrasts, log_determinant = self._eigenvalues(theta)
        place, firsts, sizes = self.series.place, self.series.firsts, self.series.sizes
        totals = np.add.reduceat(values, firsts, axis=1)
        white = values - np.repeat(totals / sizes, sizes, axis=1)
        white = (place + 1) * white - np.cumsum(white, axis=1)
        white /= np.sqrt(np.maximum(place * (place + 1.0), 1) * of_contrasts)
        white[:, firsts] = totals / np.sqrt(sizes * of_means)
        return white, log_determinant

    def products(self, values: Floats) -> Products:
        sizes = self.series.sizes
        means = np.add.reduceat(values, self.series.firsts, axis=1) / sizes
        within = values - np.repeat(means, sizes, axis=1)
        squares = within @ within.T

        def at(theta: Floats) -> tuple[Floats, float]:
            of_means, of_contrasts, log_determinant = self._eigenvalues(theta)
            return squares / of_contrasts + means * (sizes / of_means) @ means.T, log_determinant

        return at

    def starts(self) -> Iterator[Floats]:
        """None is near the least correlation, where the likelihood may have a spike of no meaning."""
        return (self.theta_of(np.array([one])) for one in (0.0, 0.3, 0.8))


@dataclass(frozen=True)
class MovingAverage(Correlation):
    """ARMA(p, q). theta is Fisher's z of the partial autocorrelations of each polynomial (Jones 1980)."""

    p: int
    has_several_minima: ClassVar[bool] = True

    def natural(self, theta: Floats) -> Floats:
        partials = np.tanh(theta)
        return np.append(_polynomial(partials[: self.p]), -_polynomial(-partials[self.p :]))

    def theta_of(self, natural: Floats) -> Floats:
        return np.arctanh(np.append(_partials(natural[: self.p]), -_partials(-natural[self.p :])))

    @property
    def _lasts(self) -> list[int]:
        """The last coefficient of each polynomial lies between -1 and 1, and the others need not."""
        return [self.p - 1, -1]

    def linked(self, theta: Floats) -> Floats:
        found = self.natural(theta)
        found[self._lasts] = theta[self._lasts]
        return found

    def unlinked(self, linked: Floats) -> Floats:
        found = linked.copy()
        found[self._lasts] = np.tanh(linked[self._lasts])
        return found

    def starts(self) -> Iterator[Floats]:
        gap = float(np.median(self.series.steps[self.series.place > 0]))
        for first, second in ((0.3, 0.3), (0.9, -0.6), (-0.7, 0.6), (0.6, -0.9), (-0.2, -0.2)):
            partials = np.zeros(len(self.names))
            partials[self.p : self.p + 1] = second
            partials[: min(self.p, 1)] = math.copysign(abs(first) ** (1 / gap), first)
            yield np.arctanh(partials)

    def whiten(self, values: Floats, theta: Floats) -> tuple[Floats, float]:
        p, place, natural = self.p, self.series.place, self.natural(theta)
        ar, ma = natural[:p], np.append(1.0, natural[p:])
        width = max(p, len(ma))
        if not self.series.is_regular:
            width = max(width, int(self.series.time.max()) + 1)
            if width > _MOST_LAG:
                raise LimitError(f"corARMA() takes times that span up to {_MOST_LAG:,} steps.")
        covariances, crossed = _autocovariances(ar, ma, width)
        if not self.series.is_regular:
            return self.series.whiten(values, lambda s, t: covariances[np.abs(s - t)] / covariances[0])
        # Ansley (1979): less their autoregression, the errors have a banded covariance matrix.
        filtered, is_late = values.copy(), place >= p
        for lag, weight in enumerate(ar, 1):
            filtered[:, lag:] -= values[:, :-lag] * (weight * is_late[lag:])
        own, band = (
            np.correlate(np.append(ma, np.zeros(width - 1)), ma),
            np.zeros((width, len(place)), order="F"),
        )
        longest = int(self.series.sizes.max())
        for lag in range(min(width, len(place))):
            kinds = np.full(longest, own[lag])
            kinds[: p + lag], kinds[:p], kinds[:lag] = crossed[lag], covariances[lag], 0
            band[lag, : len(place) - lag] = (kinds / covariances[0])[place[lag:]]
        root, failed = lapack.dpbtrf(band, lower=1, overwrite_ab=1)
        if failed:
            raise np.linalg.LinAlgError
        return lapack.dtbtrs(root, filtered.T, "L", overwrite_b=1)[0].T, 2 * float(np.log(root[0]).sum())


def _polynomial(partials: Floats) -> Floats:
    """The coefficients of an autoregression, by Durbin and Levinson's recursion."""
    found = np.empty(0)
    for partial in partials:
        found = np.append(found - partial * found[::-1], partial)
    return found


def _partials(coefficients: Floats) -> Floats:
    if not len(coefficients):
        return coefficients
    rest, last = coefficients[:-1], coefficients[-1]
    return np.append(_partials((rest + last * rest[::-1]) / (1 - last**2)), last)


def _autocovariances(ar: Floats, ma: Floats, count: int) -> tuple[Floats, Floats]:
    """At `count` lags, the covariances of the process with itself and with its later moving average."""
    p, size = len(ar), max(count, len(ar) + 1)
    polynomial = np.append(1.0, -ar)

    def recursed(inputs: Floats) -> Floats:
        band = np.broadcast_to(polynomial[:, None], (p + 1, len(inputs)))
        return np.asarray(lapack.dtbtrs(band, inputs, "L")[0])

    crossed = np.correlate(np.append(ma, np.zeros(size - 1)), recursed(ma))
    lags, system = np.arange(p + 1), np.zeros((p + 1, p + 1))
    np.add.at(system, (lags[:, None], np.abs(lags[:, None] - lags)), polynomial)
    first = np.convolve(np.linalg.solve(system, crossed[: p + 1]), polynomial)[: p + 1]
    return recursed(np.append(first, crossed[p + 1 :])), crossed


@dataclass(frozen=True)
class Unstructured(Correlation):
    """The times are 0, 1 and so on. theta is Fisher's z of each pair's correlation given earlier times."""

    @cached_property
    def size(self) -> int:
        return int(self.series.time.max()) + 1

    def matrix(self, theta: Floats) -> Floats:
        partials = np.eye(self.size)
        partials[np.triu_indices(self.size, 1)] = np.tanh(theta)
        left = np.cumprod(1 - partials[:-1] ** 2, axis=0)
        root = partials * np.sqrt(np.vstack([np.ones(self.size), left]))
        return np.asarray(root.T @ root)

    def theta_of(self, natural: Floats) -> Floats:
        upper, matrix = np.triu_indices(self.size, 1), np.eye(self.size)
        matrix[upper] = natural
        root, failed = lapack.dpotrf(matrix)
        left = np.cumsum(root[::-1] ** 2, axis=0)[::-1]
        return natural * np.nan if failed else np.asarray(np.arctanh(root[upper] / np.sqrt(left[upper])))

    def linked(self, theta: Floats) -> Floats:
        return np.asarray(np.arctanh(self.matrix(theta)[np.triu_indices(self.size, 1)]))

    def whiten(self, values: Floats, theta: Floats) -> tuple[Floats, float]:
        matrix = self.matrix(theta)
        return self.series.whiten(values, lambda s, t: matrix[s, t])

    def starts(self) -> Iterator[Floats]:
        return (self.theta_of(np.full(len(self.names), one)) for one in (0.0, 0.4, 0.8))


def checked_theta(correlation: Correlation, kind: str, value: tuple[float, ...]) -> Floats:
    """The user's `value` as parameters."""
    if len(value) != len(correlation.names):
        raise InputError(f"The 'value' of {kind}() must hold {len(correlation.names)} numbers here.")
    with np.errstate(all="ignore"):
        theta = correlation.theta_of(np.array(value))
    if not np.isfinite(theta).all():
        need = "a stationary and invertible process" if kind == "corARMA" else "a positive definite matrix"
        raise InputError(f"The 'value' of {kind}() does not give {need}.")
    return theta
