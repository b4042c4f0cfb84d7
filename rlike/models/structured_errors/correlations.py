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
from scipy.linalg import lapack

from rlike.arrays import Floats, Ints
from rlike.errors import InputError

_FEW_GAPS = 16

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
    def gaps(self) -> tuple[Floats, Ints, Ints]:
        """The distinct steps, of which the first is 0; each row's among them; and their counts."""
        if self.is_regular:
            which = np.minimum(self.place, 1)
            return np.array([0.0, 1.0]), which, np.bincount(which)
        return np.unique(self.steps, return_inverse=True, return_counts=True)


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
    def usual_gap(self) -> float:
        gaps, _, counts = self.series.gaps
        return float(gaps[1 + np.searchsorted(np.cumsum(counts[1:]), counts[1:].sum() / 2)])

    def _across(self, gaps: Floats, theta: Floats) -> Floats:
        return np.asarray(np.tanh(theta) ** gaps)

    def _by_gap(self, theta: Floats) -> tuple[Floats, Floats, float]:
        """The correlation across each gap, the variance that it leaves, and the log determinant."""
        related = np.append(0.0, self._across(self.series.gaps[0][1:], theta))
        left = (1 - related) * (1 + related)
        return related, left, float(self.series.gaps[2] @ np.log(left))

    def whiten(self, values: Floats, theta: Floats) -> tuple[Floats, float]:
        (related, left, log_determinant), which = self._by_gap(theta), self.series.gaps[1]
        white = np.empty_like(values)
        white[:, 0] = 0.0
        np.multiply(values[:, :-1], -related[which[1:]], out=white[:, 1:])
        white += values
        white *= (left**-0.5)[which]
        return white, log_determinant

    def products(self, values: Floats) -> Products:
        """From the sums for each gap, so that no step of the search touches the rows."""
        gaps, which, _ = self.series.gaps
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
class Unstructured(Correlation):
    """The times are 0, 1 and so on. theta is Fisher's z of each pair's correlation given earlier times."""

    @cached_property
    def size(self) -> int:
        return int(self.series.time.max()) + 1

    @cached_property
    def _patterns(self) -> list[tuple[Ints, Ints, Ints]]:
        """For each size of group: the groups' rows, the distinct runs of times, and each group's run."""
        series, found = self.series, []
        for size in np.unique(series.sizes):
            rows = series.firsts[series.sizes == size, None] + np.arange(size)
            runs, which = np.unique(series.time[rows].astype(np.intp), axis=0, return_inverse=True)
            found.append((rows, runs, which.ravel()))
        return found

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
        matrix, white, log_determinant = self.matrix(theta), np.empty_like(values), 0.0
        for rows, runs, which in self._patterns:
            roots = np.linalg.cholesky(matrix[runs[:, :, None], runs[:, None, :]])
            log_determinant += 2 * float(np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)[which].sum())
            white.T[rows] = np.linalg.inv(roots)[which] @ values.T[rows]
        return white, log_determinant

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
