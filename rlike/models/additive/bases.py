"""The bases of smooths, each with its penalty: Wood (2017), chapter 5, and Wood (2003) for thin plates."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import product
from typing import Any, TypeAlias, cast

import numpy as np
from scipy.linalg import blas, lapack

from rlike.arrays import Floats, Ints
from rlike.expressions.coerce import number_texts
from rlike.numerics.random.positions import draw_positions
from rlike.numerics.random.stream import Stream
from rlike.numerics.threads import parallel_map, scipy_threads

Points: TypeAlias = Sequence[Floats]
"""A vector for each variable. A factor is its codes, and a missing value is NaN."""

MOST_KNOTS = 2000
BLOCK_ROWS = 8192
_FULL_EIGEN_KNOTS = 150
_RADIAL_ROWS = 16
_MOST_REMEMBERED = 10_000_000
_EIGEN_TOLERANCE = 1e-10
# A shrinkage basis penalizes its null space by this share of the least other penalty.
_SHRINKAGE = 0.1


def spans(count: int, step: int = BLOCK_ROWS) -> Iterator[slice]:
    return (slice(start, start + step) for start in range(0, count, step))


@dataclass(frozen=True)
class Distinct:
    """The distinct points among some rows, sorted, with the number of rows at each; None if that is one."""

    points: Points
    counts: Floats | None

    @staticmethod
    def of(points: Points, counts: Floats | None = None) -> "Distinct":
        if len(points) == 1 and counts is None:
            points = [np.sort(points[0])]
        else:
            order = np.lexsort(points[::-1])
            points, counts = [one[order] for one in points], None if counts is None else counts[order]
        differs = reduce(np.logical_or, [one[1:] != one[:-1] for one in points])
        if differs.all():
            return Distinct(points, counts)
        starts = np.concatenate([[0], np.flatnonzero(differs) + 1])
        counts = np.ones(len(points[0])) if counts is None else counts
        return Distinct([one[starts] for one in points], np.add.reduceat(counts, starts))

    def __len__(self) -> int:
        return len(self.points[0])

    def weights(self, span: slice = slice(None)) -> Floats:
        return np.ones(len(self.points[0][span])) if self.counts is None else self.counts[span]

    @property
    def total(self) -> float:
        return len(self) if self.counts is None else float(self.counts.sum())

    def merge(self, other: "Distinct") -> "Distinct":
        points = [np.concatenate(pair) for pair in zip(self.points, other.points, strict=True)]
        return Distinct.of(points, np.concatenate([self.weights(), other.weights()]))

    def of_variables(self, span: slice) -> "Distinct":
        return self if len(self.points[span]) == len(self.points) else self.of(self.points[span], self.counts)

    def centre(self) -> Floats:
        return np.array([self.weights() @ one for one in self.points]) / self.total

    def thinned(self) -> Points:
        """At most `MOST_KNOTS` of the points, evenly spread through their order."""
        if len(self) <= MOST_KNOTS:
            return self.points
        return [one[np.linspace(0, len(self) - 1, MOST_KNOTS).round().astype(np.intp)] for one in self.points]

    def sampled(self) -> Points:
        """At most `MOST_KNOTS` of the points: those that mgcv draws, from a stream of its own with seed 1."""
        if len(self) <= MOST_KNOTS:
            return self.points
        # The user's stream may be locked by the thread that waits for this one.
        (stream := Stream()).seed(1)
        places = draw_positions(len(self), MOST_KNOTS, stream=stream)
        if len(self.points) > 1:
            # mgcv orders points of several variables by the text of their centred values.
            keys = [_ranks_as_text(one - mean) for one, mean in zip(self.points, self.centre(), strict=True)]
            places = np.lexsort(keys[::-1])[places]
        return [one[np.sort(places)] for one in self.points]


def _ranks_as_text(values: Floats) -> Ints:
    distinct, places = np.unique(values, return_inverse=True)
    return np.unique(np.array(number_texts(distinct), "S"), return_inverse=True)[1][places]


@dataclass(frozen=True)
class Basis:
    """Functions of some variables. Each is a column of `table`, in terms of a subclass's raw functions."""

    table: Floats

    def values(self, points: Points) -> Floats:
        """Rows by functions."""
        raise NotImplementedError

    def times(self, matrix: Floats) -> "Basis":
        """The combinations of these functions that the columns of `matrix` give."""
        return replace(self, table=self.table @ matrix)

    def means(self, rows: Distinct, power: int = 1) -> Floats:
        parts = (
            rows.weights(span) @ self.values([one[span] for one in rows.points]) ** power
            for span in spans(len(rows))
        )
        return np.asarray(sum(parts) / rows.total)


@dataclass(frozen=True)
class Spline(Basis):
    """Cubic splines of one variable, by their value and second derivative at each knot."""

    knots: Floats
    is_cyclic: bool = False

    def values(self, points: Points) -> Floats:
        from rlike.models.additive.kernels import spline_values

        out = np.empty((self.table.shape[1], len(points[0])))
        spline_values(self._within(points[0]), self.knots, np.ascontiguousarray(self.table.T), out)
        return out.T

    def bands(self, points: Points) -> tuple[Ints, Floats]:
        """For each row, the first of the four raw functions that are not zero, and their values."""
        from rlike.models.additive.kernels import spline_bands

        starts, weights = np.empty(len(points[0]), np.intp), np.empty((len(points[0]), 4))
        spline_bands(self._within(points[0]), self.knots, starts, weights)
        return starts, weights

    def means(self, rows: Distinct, power: int = 1) -> Floats:
        from rlike.models.additive.kernels import add_band_sums

        if power > 1:
            return super().means(rows, power)
        sums = np.zeros((1, len(self.table)))
        for span in spans(len(rows)):
            add_band_sums(*self.bands([rows.points[0][span]]), rows.weights(span)[None], sums)
        return np.asarray(sums[0] @ self.table / rows.total)

    def _within(self, x: Floats) -> Floats:
        # The kernels are compiled for one kind of array, which is contiguous and can be written to.
        if not self.is_cyclic:
            return x if x.flags.writeable and x.flags.c_contiguous else x.copy()
        return np.asarray(self.knots[0] + (x - self.knots[0]) % (self.knots[-1] - self.knots[0]))


@dataclass(frozen=True)
class ThinPlate(Basis):
    """The raw functions are `weights` times a radial function about each knot, and then the polynomials of
    degree below `order`. A row costs a logarithm for each knot, so those of the fit's own are `remembered`.
    """

    knots: Floats
    centre: Floats
    order: int
    weights: Floats
    remembered: "Remembered | None" = None

    def values(self, points: Points) -> Floats:
        x = np.column_stack(points) - self.centre
        radial = self.remembered.at(x) if self.remembered else None
        radial = self.radial(x) if radial is None else radial
        return np.hstack([radial, _polynomials(x, self.order)]) @ self.table

    def radial(self, x: Floats) -> Floats:
        blocks = list(spans(max(len(x), 1), _RADIAL_ROWS))
        each = parallel_map if len(x) > MOST_KNOTS else map
        return np.concatenate(
            list(each(lambda span: _radial(x[span], self.knots, self.order) @ self.weights, blocks))
        )


@dataclass(frozen=True)
class Remembered:
    """Values at some points, which are sorted by a number made from their coordinates."""

    points: Floats
    keys: Floats
    values: Floats

    @staticmethod
    def of(points: Floats, values: Floats) -> "Remembered":
        order = np.argsort(keys := _keys(points))
        return Remembered(points[order], keys[order], values[order])

    def at(self, points: Floats) -> Floats | None:
        """None unless all of these points are known."""
        places = np.minimum(np.searchsorted(self.keys, _keys(points)), len(self.keys) - 1)
        return self.values[places] if np.array_equal(self.points[places], points) else None


def _keys(points: Floats) -> Floats:
    return np.asarray(sum(math.pi**at * one for at, one in enumerate(points.T)))


@dataclass(frozen=True)
class Tensor(Basis):
    """The products of one function from each margin. A margin reads its `slice` of the variables."""

    margins: tuple[tuple[Basis, slice], ...]

    def values(self, points: Points) -> Floats:
        parts = [basis.values(points[span]).T for basis, span in self.margins]
        raw = reduce(lambda a, b: (a[:, None] * b).reshape(len(a) * len(b), -1), parts)
        return np.asarray(self.table.T @ raw).T


@dataclass(frozen=True)
class Indicators(Basis):
    """A column for each combination of the factors' levels, times the numeric variables, whose size is 0."""

    sizes: tuple[int, ...]

    def cells(self, points: Points) -> tuple[Ints, Floats]:
        """Each row's column, and its value there. As in a model matrix, the first factor varies fastest."""
        cells, values, stride = np.zeros(len(points[0]), np.intp), np.ones(len(points[0])), 1
        for one, size in zip(points, self.sizes, strict=True):
            if size:
                values[np.isnan(one)] = np.nan
                cells += stride * np.nan_to_num(one).astype(np.intp)
                stride *= size
            else:
                values *= one
        return cells, values

    def values(self, points: Points) -> Floats:
        cells, values = self.cells(points)
        return np.asarray(self.table[cells] * values[:, None])


@dataclass(frozen=True)
class Penalized:
    """A basis in mgcv's parameters. Its penalty has these eigenvectors and eigenvalues, the zeros last."""

    basis: Basis
    axes: Floats
    sizes: Floats

    @staticmethod
    def of_root(basis: Basis, root: Floats, rank: int) -> "Penalized":
        """For the penalty root' root. Working on the root keeps the digits of the small eigenvalues."""
        _, singular, axes, _ = lapack.dgesvd(root)
        sizes = np.zeros(root.shape[1])
        sizes[:rank] = singular[:rank] ** 2
        return Penalized(basis, axes.T, sizes)

    def times(self, matrix: Floats) -> "Penalized":
        """In other parameters. If there are fewer, they come out of the null space first."""
        root = np.sqrt(self.sizes)[:, None] * self.axes.T @ matrix
        return self.of_root(
            self.basis.times(matrix), root, min(int(np.count_nonzero(self.sizes)), matrix.shape[1])
        )

    def shrunk(self) -> "Penalized":
        """With a small penalty on the null space too (Marra and Wood 2011)."""
        least = self.sizes[self.sizes > 0].min()
        return replace(self, sizes=np.where(self.sizes > 0, self.sizes, _SHRINKAGE * least))


def complement(vector: Floats) -> Floats:
    """Orthonormal columns at right angles to `vector`, from one Householder reflection."""
    mirror = vector / math.sqrt(vector @ vector)
    mirror[0] += math.copysign(1, mirror[0])
    return np.asarray((np.eye(len(vector)) - mirror[:, None] * (mirror / abs(mirror[0])))[:, 1:])


def spread_knots(values: Floats, count: int) -> Floats:
    """Evenly spaced quantiles of sorted values."""
    places = np.arange(count) * ((len(values) - 1) / (count - 1))
    below = np.minimum(places.astype(np.intp), len(values) - 2)
    return np.asarray(values[below] + (places - below) * (values[below + 1] - values[below]))


def _interleaved(values: Floats, curvatures: Floats) -> Floats:
    return np.concatenate([values, curvatures], axis=1).reshape(2 * len(values), -1)


def cubic(knots: Floats, is_cyclic: bool) -> Penalized:
    """The parameters are the values at the knots, and the penalty is the integrated squared curvature."""
    widths, count = knots[1:] - knots[:-1], len(knots) - is_cyclic
    values = np.eye(count)[np.arange(len(knots)) % count]
    left, right = values[:-1], values[1:]
    # Continuous slopes tie the second derivatives to the values: overlaps @ second = bends @ values.
    bends = (left - right).T / widths @ (right - left)
    overlaps = (left.T * widths @ (2 * left + right) + right.T * widths @ (left + 2 * right)) / 6
    free = slice(None) if is_cyclic else slice(1, -1)
    factor = lapack.dpotrf(overlaps[free, free])[0]
    # OpenBLAS's dtrtrs wakes its threads however small the matrix, which can cost milliseconds.
    root = blas.dtrsm(1.0, factor, bends[free], trans_a=1)
    table = _interleaved(values, values[:, free] @ blas.dtrsm(1.0, factor, root))
    return Penalized.of_root(Spline(table, knots, is_cyclic), root, len(knots) - 2)


def p_spline(low: float, high: float, count: int, differences: int) -> Penalized:
    """Evenly spaced cubic B-splines with a penalty on their differences (Eilers and Marx 1996)."""
    margin = (high - low) / 1000
    knots, unit = np.linspace(low - margin, high + margin, count - 2), np.eye(count)
    values = (unit[:-2] + 4 * unit[1:-1] + unit[2:]) / 6
    table = _interleaved(values, np.diff(unit, 2, axis=0) / (knots[1] - knots[0]) ** 2)
    return Penalized.of_root(Spline(table, knots), np.diff(unit, differences, axis=0), count - differences)


def polynomial_count(dimension: int, order: int) -> int:
    return math.comb(order + dimension - 1, dimension)


def _polynomials(x: Floats, order: int) -> Floats:
    powers = [one[::-1] for one in product(range(order), repeat=x.shape[1]) if sum(one) < order]
    factors = np.array([np.vander(one, order, increasing=True).T for one in x.T])
    return np.asarray(factors[np.arange(x.shape[1]), np.array(powers)].prod(axis=1)).T


def _radial(x: Floats, knots: Floats, order: int) -> Floats:
    """The thin plate's Green's function, without its positive constant, which the scaling would cancel."""
    from scipy.spatial.distance import cdist

    dimension, squares = x.shape[1], cdist(x, knots, "sqeuclidean")
    squares += np.finfo(float).tiny
    values = np.sqrt(squares) if dimension % 2 else np.log(squares)
    for _ in range(order - (dimension + 1) // 2):
        values *= squares
    if (order + 1 + dimension // 2 - dimension % 2) % 2:
        np.negative(values, out=values)
    return np.asarray(values)


def _cubed_distances_times(knots: Floats, vector: Floats) -> Floats:
    """The radial matrix of sorted knots on a line, times a vector, from running sums."""
    sums = np.cumsum(np.vander(knots, 4, increasing=True).T * vector, axis=1)
    signed = 2 * sums - sums[:, -1:]
    return np.asarray(((signed[0] * knots - 3 * signed[1]) * knots + 3 * signed[2]) * knots - signed[3])


def _leading_eigenpairs(knots: Floats, order: int, count: int) -> tuple[Floats, Floats]:
    """Those of the radial matrix that are largest in size, in falling order of value."""
    size = len(knots)
    if size <= max(_FULL_EIGEN_KNOTS, 4 * count):
        values, vectors = np.linalg.eigh(_radial(knots, knots, order))
    else:
        from scipy.sparse.linalg import LinearOperator, eigsh

        times: Callable[[Floats], Floats] = partial(_cubed_distances_times, knots[:, 0])
        if (knots.shape[1], order) != (1, 2):
            matrix = np.empty((size, size))
            for span in spans(size, _RADIAL_ROWS):
                matrix[span, : span.stop] = _radial(knots[span], knots[: span.stop], order)
            times = partial(blas.dsymv, 1.0, matrix.T)
        start = np.random.default_rng(1).normal(size=size)
        unit = np.abs(times(start)).max()
        operator = cast(Any, LinearOperator)((size, size), lambda vector: times(vector) / unit, dtype=float)
        with scipy_threads(count, size):
            values, vectors = eigsh(operator, count, v0=start, ncv=5 * count // 2 + 10, tol=_EIGEN_TOLERANCE)
        values *= unit
    chosen = np.argsort(-np.abs(values))[:count]
    chosen = chosen[np.argsort(-values[chosen])]
    vectors = vectors[:, chosen]
    # An eigenvector's sign is arbitrary, and the coefficients should not depend on the LAPACK in use.
    return values[chosen], vectors * np.where(np.sqrt(np.arange(size)) @ vectors < 0, -1, 1)


def thin_plate(rows: Distinct, places: Points, count: int, order: int) -> Penalized:
    """The best approximation of rank `count` to the thin plate spline with knots at `places`."""
    centre = rows.centre()
    knots = np.column_stack(places) - centre
    sizes, vectors = _leading_eigenpairs(knots, order, count)
    polynomials = _polynomials(knots, order)
    free = polynomials.shape[1]
    rank = count - free
    # The radial coefficients must be orthogonal to the polynomials.
    allowed = np.linalg.qr((vectors.T @ polynomials)[::-1], mode="complete")[0][::-1, ::-1][:, :rank]
    weights, at_knots = vectors @ allowed, vectors * sizes @ allowed
    basis: Basis
    if len(places) == 1 and order == 2:
        # This is a natural cubic spline, which costs four products a row however many knots it has.
        curvatures = np.zeros((len(knots), count))
        curvatures[1:-1, :rank] = 12 * np.cumsum(
            np.cumsum(weights[:-2], axis=0) * np.diff(knots[:-1], axis=0), axis=0
        )
        basis = Spline(_interleaved(np.hstack([at_knots, polynomials]), curvatures), places[0].copy())
    else:
        basis = plate = ThinPlate(np.eye(count), knots, centre, order, weights)
        if len(rows) * count <= _MOST_REMEMBERED:
            x = np.column_stack(rows.points) - centre
            basis = replace(
                plate, remembered=Remembered.of(x, at_knots if places is rows.points else plate.radial(x))
            )
    scales = basis.means(rows, 2) ** -0.5
    spreads, axes = np.linalg.eigh(allowed.T * sizes @ allowed)
    root = np.sqrt(np.abs(spreads))[:, None] * axes.T * scales[:rank]
    wiggly, axes = Penalized.of_root(basis, root, rank), np.eye(count)
    axes[:rank, :rank] = wiggly.axes
    return Penalized(basis.times(np.diag(scales)), axes, np.append(wiggly.sizes, np.zeros(free)))
