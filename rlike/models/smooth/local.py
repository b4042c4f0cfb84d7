"""Local regression: weighted polynomials about chosen centres, and the surface that they make."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rlike.arrays import Bools, Floats, Ints
from rlike.errors import InputError
from rlike.models.smooth.cells import Cells, grow_cells

_BLOCK = 1 << 14
_ALIASED = 1e-9
_MOST_DENSE = 3000


class SpanError(InputError):
    """The neighbourhoods are too small for the polynomial."""


@dataclass(frozen=True)
class Smoother:
    """The settings of a local regression. `parametric` and `drop_square` have an entry for each predictor."""

    label: str
    span: float
    degree: int
    parametric: tuple[bool, ...]
    drop_square: tuple[bool, ...]
    normalize: bool = True
    is_direct: bool = False
    cell: float = 0.2
    iterations: int = 1

    @property
    def is_local(self) -> Bools:
        return ~np.array(self.parametric)

    @cached_property
    def monomials(self) -> list[tuple[int, ...]]:
        """The predictors that each column multiplies, from the constant on."""
        axes = range(len(self.parametric))
        dropped = {(axis, axis) for axis in axes if self.drop_square[axis]}
        products = (itertools.combinations_with_replacement(axes, power) for power in range(self.degree + 1))
        return [one for one in itertools.chain(*products) if one not in dropped]

    def too_small(self, reason: str) -> SpanError:
        return SpanError(
            f"The span of {self.span:g} is too small for {self.label}: {reason}. "
            "Raise 'span' or lower 'degree'."
        )


class LocalFits(NamedTuple):
    """For each centre: its radius, the value and slopes there, and their rows of the inverse of X'WX."""

    centres: Floats
    radii: Floats
    coefficients: Floats
    inverse: Floats
    is_deficient: bool
    squares: Floats
    """For the direct surface, the sum of the squared weights that the responses have in each value."""


class Traces(NamedTuple):
    """Of the smoother matrix L: tr L, tr L'L, and the traces of (I - L)'(I - L) and of its square."""

    hat: float
    enp: float
    one_delta: float
    two_delta: float


@dataclass(frozen=True)
class Surface:
    """A local regression. The rows are in the order of the first predictor, and `x` is over `divisor`."""

    smoother: Smoother
    x: Floats
    y: Floats
    weights: Floats
    divisor: Floats
    order: Ints
    cells: Cells | None
    prior: Floats | None = None
    """The weights before robustness changed them."""

    @staticmethod
    def of(smoother: Smoother, x: Floats, y: Floats, weights: Floats | None) -> "Surface":
        n, order = len(x), np.argsort(x[:, 0])
        divisor = _trimmed_deviations(x) if smoother.normalize and x.shape[1] > 1 else np.ones(x.shape[1])
        scaled = x[order] / divisor
        surface = Surface(
            smoother,
            scaled,
            y[order],
            np.ones(n) if weights is None else weights[order],
            divisor,
            order,
            None,
        )
        if surface.neighbours < (needed := len(smoother.monomials) + (smoother.span <= 1)):
            raise smoother.too_small(
                f"a neighbourhood holds {surface.neighbours} of the {n:,} points, and needs {needed}"
            )
        return surface if smoother.is_direct else surface.interpolated()

    def interpolated(self) -> "Surface":
        most = math.floor(len(self.x) * (self.smoother.span * self.smoother.cell))
        return replace(self, cells=grow_cells(self.x, most, self.smoother.is_local))

    @property
    def count(self) -> int:
        """The rows of positive weight. The traces are over those alone, as the sum of squares is."""
        return int(np.count_nonzero(self.weights))

    @property
    def neighbours(self) -> int:
        return min(len(self.x), math.floor(len(self.x) * self.smoother.span + 1e-5))

    def in_given_order(self, values: Floats) -> Floats:
        result = np.empty_like(values)
        result[self.order] = values
        return result

    @cached_property
    def fits(self) -> LocalFits:
        """At the vertices or, for the direct surface, at the rows."""
        return self._fits_at(self.cells.vertices if self.cells else self.x)

    @cached_property
    def fitted(self) -> Floats:
        return self._values(self.x) if self.cells else self.fits.coefficients[:, 0]

    def covers(self, points: Floats) -> Bools:
        """Which points are within the range of every predictor."""
        scaled = points / self.divisor
        return np.asarray(((scaled >= self.x.min(axis=0)) & (scaled <= self.x.max(axis=0))).all(axis=1))

    def predict(self, points: Floats, extrapolates: bool = False, as_variances: bool = False) -> Floats:
        """Values, or their variances for errors of variance 1 / weight, at points in the data's own units.

        Outside the data an interpolated surface is NaN, unless it `extrapolates` by direct fits.
        """
        inside = self.covers(points)
        points, result = points / self.divisor, np.full(len(points), np.nan)
        is_direct = np.isfinite(points).all(axis=1)
        if self.cells:
            result[inside] = (self._variances if as_variances else self._values)(points[inside])
            is_direct &= ~inside & extrapolates
        if is_direct.any():
            fits = self._fits_at(points[is_direct])
            result[is_direct] = self._direct_variances(fits) if as_variances else fits.coefficients[:, 0]
        return result

    def _blends(self, points: Floats) -> Iterator[tuple[slice, Ints, Floats]]:
        assert self.cells
        for rows in _blocks(len(points), _BLOCK // 2):
            yield rows, *self.cells.blend(points[rows])

    def _values(self, points: Floats) -> Floats:
        result, known = np.empty(len(points)), self.fits.coefficients.ravel()
        for rows, places, weights in self._blends(points):
            result[rows] = np.einsum("ij,ij->j", known[places], weights)
        return result

    def _variances(self, points: Floats) -> Floats:
        result = np.zeros(len(points))
        for rows, places, weights in self._blends(points):
            for place, weight in zip(places, weights, strict=True):
                result[rows] += weight * np.einsum("ij,ij->j", self._covariance[place, places], weights)
        return np.maximum(result, 0)

    @cached_property
    def _spreads(self) -> Floats:
        weights = self.weights if self.prior is None else self.prior
        return np.divide(1, weights, out=np.zeros(len(weights)), where=weights > 0)

    @cached_property
    def _covariance(self) -> Floats:
        """Of the values and slopes at the vertices."""
        total = np.zeros((self.fits.coefficients.size,) * 2)
        for rows, places, operator in self._operators(self.fits):
            total[np.ix_(places, places)] += operator * self._spreads[rows] @ operator.T
        return total

    def leverages(self, points: Floats) -> Floats:
        """The leverage that a row of weight one has at each point of an interpolated surface."""
        assert self.cells
        probe = replace(self, x=points / self.divisor, weights=np.ones(len(points)))
        result = np.empty(len(points))
        for rows, places, operator in probe._operators(self.fits):
            used, blends = _dense(*self.cells.blend(probe.x[rows]), self.fits.coefficients.size)
            _, mine, theirs = np.intersect1d(places, used, return_indices=True)
            result[rows] = np.einsum("ij,ij->j", operator[mine], blends[theirs])
        return result

    def _direct_variances(self, fits: LocalFits) -> Floats:
        total = np.zeros(len(fits.centres))
        for rows, places, operator in self._operators(fits, parts=1):
            total[places] += np.square(operator) @ self._spreads[rows]
        return total

    @cached_property
    def traces(self) -> Traces:
        return self._interpolated_traces() if self.cells else self._direct_traces()

    def _interpolated_traces(self) -> Traces:
        """L is B V, for the blends B and the vertices' operator V, so each trace is a small matrix's."""
        assert self.cells
        size, n = self.fits.coefficients.size, self.count
        vv, vb, bb = np.zeros((3, size, size))
        for rows, places, operator in self._operators(self.fits):
            used, blends = _dense(*self.cells.blend(self.x[rows]), size)
            blends *= self.weights[rows] > 0
            vv[places[:, None], places] += operator @ operator.T
            vb[places[:, None], used] += operator @ blends.T
            bb[used[:, None], used] += blends @ blends.T
        both = vv @ bb
        hat, enp = float(vb.trace()), float(both.trace())
        higher = 2 * np.vdot(vb, vb.T) - 4 * np.vdot(vb, both.T) + np.vdot(both, both.T)
        return Traces(hat, enp, n - 2 * hat + enp, float(n - 4 * hat + 4 * enp + higher))

    def _direct_traces(self) -> Traces:
        hat = float(self.weights @ self.fits.inverse[:, 0, 0])
        enp = float(self.fits.squares @ (self.weights > 0))
        return Traces(hat, enp, self.count - 2 * hat + enp, math.nan)

    @cached_property
    def two_delta(self) -> float:
        """That of the direct surface takes n^3 steps, so it waits until it is needed."""
        if self.cells:
            return self.traces.two_delta
        if len(self.x) > _MOST_DENSE:
            # It differs from the first delta by a few units in thousands, on either surface.
            near = self.interpolated().traces
            return self.traces.one_delta + near.two_delta - near.one_delta
        rest = np.eye(len(self.x))
        for rows, places, operator in self._operators(self.fits, parts=1):
            rest[places, rows] -= operator
        rest = rest[self.weights > 0]
        return float(np.square(rest @ rest.T).sum())

    def _operators(self, fits: LocalFits, parts: int | None = None) -> Iterator[tuple[slice, Ints, Floats]]:
        """For blocks of rows: the values and slopes that they reach, and the weights that they have there."""
        is_local, inverse = self.smoother.is_local, fits.inverse[:, :parts]
        width = inverse.shape[1]
        for rows in _blocks(len(self.x), max(32, 2 * _BLOCK // len(fits.centres))):
            x = self.x[rows]
            gaps = fits.centres - np.clip(fits.centres, x.min(axis=0), x.max(axis=0))
            near = np.flatnonzero(np.square(gaps) @ is_local < np.square(fits.radii))
            kernel, columns = self._neighbourhoods(fits.centres[near], fits.radii[near], rows)
            operator = inverse[near] @ columns.transpose(1, 0, 2)
            operator *= kernel[:, None]
            yield rows, (near[:, None] * width + np.arange(width)).ravel(), operator.reshape(-1, len(x))

    def _neighbourhoods(self, centres: Floats, radii: Floats, rows: slice) -> tuple[Floats, Floats]:
        """The tricube weights as centres by rows, and such a matrix for each column of the polynomial."""
        offsets = self.x[rows].T[:, None, :] - centres.T[:, :, None]
        offsets *= 1 / radii[:, None]
        columns = np.empty((len(self.smoother.monomials), *offsets.shape[1:]))
        columns[0] = 1
        for column, axes in zip(columns[1:], self.smoother.monomials[1:], strict=True):
            np.multiply(offsets[axes[0]], offsets[axes[1]] if len(axes) > 1 else 1, out=column)
        if len(offsets) == 1:
            distances = np.abs(offsets[0])
        else:
            distances = np.sqrt(np.square(offsets[self.smoother.is_local]).sum(axis=0))
        kernel = np.square(distances)
        kernel *= distances
        np.subtract(1, kernel, out=kernel)
        # The farthest neighbour has no weight, however the division rounds.
        kernel[kernel < 1e-14] = 0
        kernel *= np.square(kernel, out=distances)
        kernel *= self.weights[rows]
        return kernel, columns

    def _radii(self, centres: Floats) -> Floats:
        """The distance to the farthest neighbour."""
        count = self.neighbours
        if centres.shape[1] == 1:
            x, at = self.x[:, 0], centres[:, 0]
            lows, highs = x[: len(x) - count + 1], x[count - 1 :]
            after = np.searchsorted(lows + highs, 2 * at)
            start = np.clip(np.stack([after - 1, after]), 0, len(lows) - 1)
            radii = np.maximum(at - lows[start], highs[start] - at).min(axis=0)
        else:
            radii, is_local = np.empty(len(centres)), self.smoother.is_local
            x = np.ascontiguousarray(self.x.T[is_local])
            for part in _blocks(len(centres), _BLOCK // len(self.x)):
                squares = np.square(x - centres[part][:, is_local, None]).sum(axis=1)
                radii[part] = np.sqrt(np.partition(squares, count - 1)[:, count - 1])
        if not radii.all():
            raise self.smoother.too_small("all the points of a neighbourhood are tied")
        return np.asarray(radii * math.sqrt(max(1, self.smoother.span)))

    def _fits_at(self, centres: Floats) -> LocalFits:
        radii, size, width = self._radii(centres), len(self.smoother.monomials), centres.shape[1] + 1
        coefficients, inverse = np.zeros((len(centres), width)), np.zeros((len(centres), width, size))
        squares = np.zeros(len(centres))
        reach = np.inf if self.smoother.parametric[0] else radii
        starts, stops = self.x[:, 0].searchsorted([centres[:, 0] - reach, centres[:, 0] + reach])
        order, is_deficient, kept = np.argsort(centres[:, 0]), False, min(size, width)
        for part in _blocks(len(centres), 2 * _BLOCK // max(1, int((stops - starts).max()))):
            at = order[part]
            rows = slice(starts[at].min(), stops[at].max())
            kernel, columns = self._neighbourhoods(centres[at], radii[at], rows)
            if not kernel.any(axis=1).all():
                raise self.smoother.too_small("a neighbourhood has no point of positive weight")
            solution, inverses, is_aliased, loadings = _least_squares(kernel, columns, self.y[rows])
            coefficients[at, :kept], inverse[at, :kept] = solution[:, :kept], inverses[:, :kept]
            is_deficient |= is_aliased
            if not self.cells:
                kernel *= (loadings[:, None] @ columns.transpose(1, 0, 2))[:, 0]
                squares[at] = np.vecdot(kernel, kernel)
        coefficients[:, 1:] /= radii[:, None]
        inverse[:, 1:] /= radii[:, None, None]
        return LocalFits(centres, radii, coefficients, inverse, is_deficient, squares)

    def robust(self) -> tuple["Surface", Floats]:
        """The fit after the smoother's iterations of bisquare weights, and those weights."""
        surface, robustness = self, np.ones(len(self.x))
        for _ in range(self.smoother.iterations - 1):
            sizes = np.abs(self.y - surface.fitted)
            # With most rows fitted exactly, rounding error is no measure of the rest.
            if (limit := 6 * np.median(sizes)) <= 1e-13 * np.abs(self.y).mean():
                break
            shares = sizes / limit
            robustness = np.select([shares > 0.999, shares > 0.001], [0, np.square(1 - shares**2)], 1)
            surface = replace(self, weights=self.weights * robustness, prior=self.weights)
        return surface, robustness


def _least_squares(kernel: Floats, columns: Floats, y: Floats) -> tuple[Floats, Floats, bool, Floats]:
    """Weighted Gram-Schmidt for many centres at once. A column that the earlier ones explain is left out.

    It leaves `columns` orthogonal. It returns the coefficients, the inverse of X'WX, whether any column was
    left out, and the multiples of the new columns that make the constant's row of (X'WX)^-1 X'.
    """
    size, count = columns.shape[:2]
    change = np.tile(np.eye(size), (count, 1, 1))
    shares, effects, explained = np.zeros((3, count, size))
    for at, column in enumerate(columns):
        weighted = kernel * column if at else kernel
        products = np.vecdot(columns[at:], weighted)
        is_kept = products[0] > _ALIASED**2 * explained[:, at]
        np.divide(1, products[0], out=shares[:, at], where=is_kept)
        slopes = products[1:] * shares[:, at]
        explained[:, at + 1 :] += (slopes * products[1:]).T
        columns[at + 1 :] -= slopes[:, :, None] * (column if at else 1)
        change[:, :, at + 1 :] -= change[:, :, at, None] * slopes.T[:, None, :]
        effects[:, at] = np.vecdot(weighted, y) * shares[:, at]
        if not at:
            y = y - effects[:, :1]
    inverse = change * shares[:, None] @ change.transpose(0, 2, 1)
    return np.vecdot(change, effects[:, None]), inverse, not shares.all(), change[:, 0] * shares


def _dense(places: Ints, weights: Floats, size: int) -> tuple[Ints, Floats]:
    """The places in use, and a row of weights for each."""
    is_used, count = np.bincount(places.ravel(), minlength=size) > 0, places.shape[1]
    cells = (np.cumsum(is_used) - 1)[places] * count + np.arange(count)
    totals = np.bincount(cells.ravel(), weights.ravel(), int(is_used.sum()) * count)
    return np.flatnonzero(is_used), np.asarray(totals, float).reshape(-1, count)


def _blocks(count: int, size: int) -> Iterator[slice]:
    size = max(size, 1)
    return (slice(start, start + size) for start in range(0, count, size))


def _trimmed_deviations(x: Floats) -> Floats:
    """Without a tenth at each end, unless that leaves no spread."""
    trim = math.ceil(0.1 * len(x))
    middle = np.sort(x, axis=0)[trim : len(x) - trim] if len(x) > 3 else x
    return np.asarray(np.where(np.ptp(middle, axis=0), middle.std(axis=0, ddof=1), x.std(axis=0, ddof=1)))
