"""The model matrix of an additive model, in the well-conditioned parameters that the solver works in."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate, pairwise

import numpy as np
from scipy.linalg import block_diag, lapack

from rlike.arrays import Floats, Ints
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.errors import FormulaError
from rlike.expressions.coerce import texts_of
from rlike.expressions.values import Value
from rlike.models.additive.bases import Distinct, Indicators, Spline, spans
from rlike.models.additive.smooths import (
    Smooth,
    kinds_of_values,
    points_on,
    require_few_coefficients,
    smooths_of,
)
from rlike.models.additive.terms import SmoothTerm
from rlike.numerics.least_squares import LeastSquares
from rlike.numerics.threads import parallel_map

# A spline with more raw functions than this is cheaper as dense columns, and so is any on few rows.
_WIDEST_BANDED, _FEWEST_BANDED_ROWS = 256, 2000
_THREADED_ROWS, _SEGMENTS = 50_000, 4
# A column is redundant if the ones before it leave less than this share of its sum of squares.
_REDUNDANT = 1e-10


@dataclass(frozen=True)
class Columns:
    """The parametric columns, made orthonormal by their own least-squares fit, and then the smooths."""

    parametric: LeastSquares
    smooths: tuple[Smooth, ...]

    @cached_property
    def spans(self) -> list[slice]:
        """The columns of each smooth."""
        ends = accumulate((one.width for one in self.smooths), initial=self.parametric.rank)
        return [slice(*pair) for pair in pairwise(ends)]

    def each_smooth(self) -> Iterator[tuple[Smooth, slice]]:
        return zip(self.smooths, self.spans, strict=True)

    @property
    def width(self) -> int:
        return self.spans[-1].stop if self.smooths else self.parametric.rank

    @cached_property
    def to_coefficients(self) -> Floats:
        """Turns coefficients of these columns into mgcv's estimable ones."""
        matrix, rank = np.zeros((self.width, self.width)), self.parametric.rank
        matrix[:rank, :rank] = self.parametric.covariance_root()
        for smooth, span in self.each_smooth():
            matrix[span, span] = smooth.to_coefficients
        return matrix

    @cached_property
    def from_coefficients(self) -> Floats:
        return np.asarray(np.linalg.inv(self.to_coefficients))

    def parametric_values(self, rows: Predictors) -> Floats:
        fit = self.parametric
        values = np.empty((rows.n, fit.rank), order="F")
        values[:, : fit.intercept] = fit.triangle.weight**-0.5
        if len(fit.kept):
            values[:, fit.intercept :] = rows.map(fit.whiten, len(fit.kept))
        return values

    def values(self, rows: Predictors, chosen: Sequence[int] | None = None) -> Floats:
        """The whole matrix. Smooths that are not `chosen` are zero, and their variables are not read."""
        values = np.zeros((rows.n, self.width), order="F")
        values[:, : self.parametric.rank] = self.parametric_values(rows)
        for at in range(len(self.smooths)) if chosen is None else chosen:
            values[:, self.spans[at]] = self.smooths[at].values(rows)
        return values

    def predictor(self, coefficients: Floats, rows: Predictors) -> Floats:
        """The linear predictor without its offset. The matrix itself is never made."""

        def part(at: int) -> Floats:
            return self.smooths[at].values(rows, coefficients[self.spans[at]])[:, 0]

        total = np.dot(self.parametric_values(rows), coefficients[: self.parametric.rank])
        for values in (parallel_map if rows.n > _THREADED_ROWS else map)(part, range(len(self.smooths))):
            total += values
        return np.asarray(total)

    def products(self, data: AnyData) -> Floats:
        """The weighted cross-products of the columns and of the residuals of the parametric fit, last."""
        rows, fit = data.predictors, self.parametric
        residuals = data.y - rows.map(fit.predict, 1)[:, 0] if fit.rank else data.y
        residuals = residuals if data.offset is None else residuals - data.offset
        roots = None if data.weights is None else np.sqrt(data.weights)
        if data.n >= _FEWEST_BANDED_ROWS:
            return _BandedProducts(self, rows, residuals, roots).total()
        values = np.column_stack([self.values(rows), residuals])
        values = values if roots is None else values * roots[:, None]
        return values.T @ values

    def identified(self, products: Floats) -> "tuple[Columns, Floats | None]":
        """Without each unpenalized function that simpler terms already give. If there was any, the matrix
        turns the old columns into the new.
        """
        free = [np.arange(self.parametric.rank)]
        free += [span.start + np.flatnonzero(~one.is_penalized) for one, span in self.each_smooth()]
        places = np.concatenate(free)
        factor, failed = lapack.dpotrf(products[places][:, places]) if len(places) else (np.eye(0), 0)
        if not failed and (factor.diagonal() ** 2 > _REDUNDANT * products.diagonal()[places]).all():
            return self, None
        smooths, earlier = list(self.smooths), free[0]
        changes = [np.eye(self.parametric.rank), *(np.eye(one.width) for one in smooths)]
        for at in sorted(
            range(len(smooths)), key=lambda at: (len(smooths[at].term.names), smooths[at].term.by_name > "")
        ):
            own = free[at + 1]
            sizes = np.sqrt(np.where(products.diagonal()[own] > 0, products.diagonal()[own], 1))
            values, vectors = np.linalg.eigh(unexplained(products, own, earlier) / np.outer(sizes, sizes))
            earlier = np.append(earlier, own)
            if (count := np.count_nonzero(values <= _REDUNDANT)) == smooths[at].width:
                raise smooths[at].term.error("every function is already given by other terms. Leave it out.")
            if count:
                redundant = np.zeros((smooths[at].width, count))
                redundant[own - self.spans[at].start] = vectors[:, :count] / sizes[:, None]
                zeroed = self._zeroed(products, at, redundant)
                smooths[at], changes[at + 1] = smooths[at].without(redundant, zeroed)
        return replace(self, smooths=tuple(smooths)), block_diag(*changes)

    def _zeroed(self, products: Floats, at: int, redundant: Floats) -> list[int]:
        """The coefficients whose columns add least to the smooths of fewer of the same variables."""
        smooth, places = self.smooths[at], np.arange(self.width)
        simpler = [
            places[span] for one, span in self.each_smooth() if set(one.term.names) < set(smooth.term.names)
        ]
        given = np.concatenate(
            [places[: self.parametric.intercept if simpler else self.parametric.rank], *simpler]
        )
        back = np.linalg.inv(smooth.to_coefficients)
        order = lapack.dpstrf(back.T @ unexplained(products, places[self.spans[at]], given) @ back)[1] - 1
        directions, zeroed = np.linalg.qr(smooth.to_coefficients @ redundant)[0], list[int]()
        for one in order[::-1]:
            if np.linalg.matrix_rank(directions[[*zeroed, one]], tol=1e-4) > len(zeroed):
                zeroed.append(one)
        return zeroed


def unexplained(products: Floats, own: Ints, given: Ints) -> Floats:
    """The cross-products of what is left of some columns after regression on others."""
    sizes = np.sqrt(np.where(products.diagonal()[given] > 0, products.diagonal()[given], 1))
    cross, inner = products[own][:, given] / sizes, products[given][:, given] / np.outer(sizes, sizes)
    values, vectors = np.linalg.eigh(inner)
    explained = cross @ vectors[:, values > _REDUNDANT] / np.sqrt(values[values > _REDUNDANT])
    return np.asarray(products[own][:, own] - explained @ explained.T)


class _BandedProducts:
    """Sums cross-products by blocks of rows. A cubic spline or a random effect has four nonzeros in a row at
    most, so its raw functions are summed as bands, and the sums are transformed at the end.
    """

    def __init__(self, columns: Columns, rows: Predictors, response: Floats, roots: Floats | None) -> None:
        self.columns, self.rows, self.response, self.roots = columns, rows, response, roots
        self.points = [points_on(one.term, rows) for one in columns.smooths]
        self.multipliers = [one.multiplier(rows) for one in columns.smooths]
        self.banded = [
            at
            for at, one in enumerate(columns.smooths)
            if one.is_random or (isinstance(one.basis, Spline) and len(one.basis.table) <= _WIDEST_BANDED)
        ]
        self.others = [at for at in range(len(columns.smooths)) if at not in self.banded]
        places = np.arange(columns.width + 1)
        dense = [slice(columns.parametric.rank), *(columns.spans[at] for at in self.others), slice(-1, None)]
        self.dense = np.concatenate([places[span] for span in dense])

    def total(self) -> Floats:
        blocks = list(spans(self.rows.n))
        count = _SEGMENTS if self.rows.n > _THREADED_ROWS else 1
        return np.asarray(sum(parallel_map(self._over, [blocks[at::count] for at in range(count)])))

    def _over(self, blocks: list[slice]) -> Floats:
        from rlike.models.additive.kernels import add_band_products, add_band_sums

        tables = [self.columns.smooths[at].basis.table for at in self.banded]
        # The band of a random effect's last level runs three places past its end.
        sizes = [len(table) + 3 for table in tables]
        square = np.zeros((len(self.dense),) * 2)
        mixed = [np.zeros((len(self.dense), size)) for size in sizes]
        pairs = {(a, b): np.zeros((sizes[a], sizes[b])) for a in range(len(sizes)) for b in range(a + 1)}
        for span in blocks:
            dense, bands = self._dense(span), [self._band(at, span) for at in self.banded]
            square += dense @ dense.T
            for band, out in zip(bands, mixed, strict=True):
                add_band_sums(*band, dense, out)
            for (a, b), out in pairs.items():
                add_band_products(*bands[a], *bands[b], out)
        whole = np.empty((self.columns.width + 1,) * 2)
        whole[np.ix_(self.dense, self.dense)] = square
        own = [self.columns.spans[at] for at in self.banded]
        for span, table, out in zip(own, tables, mixed, strict=True):
            whole[self.dense, span] = out[:, :-3] @ table
            whole[span, self.dense] = whole[self.dense, span].T
        for (a, b), out in pairs.items():
            whole[own[a], own[b]] = tables[a].T @ out[:-3, :-3] @ tables[b]
            whole[own[b], own[a]] = whole[own[a], own[b]].T
        return whole

    def _dense(self, span: slice) -> Floats:
        rows = self.rows.take(np.arange(*span.indices(self.rows.n)))
        parts = [self.columns.parametric_values(rows).T]
        for at in self.others:
            values = self.columns.smooths[at].basis.values([one[span] for one in self.points[at]]).T
            parts.append(values if (by := self.multipliers[at]) is None else values * by[span])
        dense = np.ascontiguousarray(np.concatenate([*parts, self.response[None, span]]))
        return dense if self.roots is None else dense * self.roots[span]

    def _band(self, at: int, span: slice) -> tuple[Ints, Floats]:
        basis, points = self.columns.smooths[at].basis, [one[span] for one in self.points[at]]
        if isinstance(basis, Indicators):
            weights = np.zeros((len(points[0]), 4))
            starts, weights[:, 0] = basis.cells(points)
        else:
            assert isinstance(basis, Spline)
            starts, weights = basis.bands(points)
        for factor in (self.multipliers[at], self.roots):
            if factor is not None:
                weights *= factor[span, None]
        return starts, weights


def learned_smooths(
    data: AnyData, terms: Sequence[SmoothTerm], knots: Mapping[str, Floats], select: bool
) -> tuple[Smooth, ...]:
    """One pass finds the distinct values of every term, from which its knots and centring follow."""
    seen = data.reduce(partial(_seen, terms), _merged) if terms else []

    ids = [texts_of(term.options["id"].on(data.predictors)) for term in terms if "id" in term.options]
    if any(ids.count(one) > 1 for one in ids):
        raise FormulaError(
            "Two terms have the same 'id'. It can only link the curves of one term's factor 'by'."
        )

    def learn(at: int) -> list[Smooth]:
        return smooths_of(terms[at], data.predictors, *seen[at], knots, select)

    each = parallel_map if data.n > _THREADED_ROWS else map
    smooths = tuple(one for found in each(learn, range(len(terms))) for one in found)
    labels = [one.label for one in smooths]
    if len(set(labels)) < len(labels):
        raise FormulaError(f"The formula has {max(labels, key=labels.count)} twice. Keep one of them.")
    require_few_coefficients(sum(one.width for one in smooths) + len(data.names), "The model")
    return smooths


def _seen(terms: Sequence[SmoothTerm], data: AnyData) -> list[tuple[list[Value], Distinct]]:
    rows = data.predictors
    first = rows.take(np.arange(1))

    def of_term(term: SmoothTerm) -> tuple[list[Value], Distinct]:
        return kinds_of_values(term, first), Distinct.of(points_on(term, rows))

    return list((parallel_map if rows.n > _THREADED_ROWS else map)(of_term, terms))


def _merged(
    first: list[tuple[list[Value], Distinct]], second: list[tuple[list[Value], Distinct]]
) -> list[tuple[list[Value], Distinct]]:
    return [(values, one.merge(two)) for (values, one), (_, two) in zip(first, second, strict=True)]
