"""Regresses columns on the dummies of factors with many levels, without making the dummies.

The largest factor is eliminated exactly, since its normal equations are diagonal. What is left for the other
factors, the Schur complement, is solved by preconditioned conjugate gradients on all columns at once. That
is fast where few rows link the groups, which is where alternating projections stall.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlike.arrays import Floats, Ints
from rlike.errors import InputError
from rlike.numerics.blocks import Rows
from rlike.numerics.threads import parallel_map
from rlike.numerics.tiers import Tiered
from rlike.numerics.triangle import Triangle, triangle_of

TOLERANCE = 1e-10
MAX_ITERATIONS = 10_000
# Shares of a column's sum of squares: below the first a residual is rounding error, and below the second
# it may be.
_ROUNDING, _NEAR_ROUNDING = 1e-28, 1e-22
# Cross-products keep about eleven digits while every combination of columns keeps this share of its length.
_SAFE_SHARE = 1 / 300
_ORIGIN_ROWS = 255
_THREADED_CELLS = 100_000
_LANES = 3

Codes = NDArray[np.uint32]


@dataclass(frozen=True)
class Factors:
    """Each factor's level in each row, from 0, and its number of levels."""

    codes: tuple[Codes, ...]
    counts: tuple[int, ...]

    @staticmethod
    def of(codes: Sequence[Ints], counts: Sequence[int]) -> "Factors":
        # Unsigned codes spare the loops a test for negative ones.
        unsigned = (np.ascontiguousarray(one, np.int32).view(np.uint32) for one in codes)
        return Factors(tuple(unsigned), tuple(counts))

    @property
    def largest(self) -> int:
        return self.counts.index(max(self.counts))

    @property
    def others(self) -> list[int]:
        return [at for at in range(len(self.counts)) if at != self.largest]

    @cached_property
    def _starts(self) -> Codes:
        """Where each level of the largest factor starts among the sorted rows, and where the last ends."""
        sizes = np.bincount(self.codes[self.largest].view(np.int32), minlength=max(self.counts))
        return np.concatenate([[0], np.cumsum(sizes)]).astype(np.uint32)

    @cached_property
    def _sorted_levels(self) -> Codes:
        """A row for each other factor. Their levels are numbered on from one factor to the next."""
        levels, first = np.empty((len(self.others), len(self.codes[0])), np.uint32), 0
        for row, at in zip(levels, self.others, strict=True):
            self._sort(self.codes[at], row)
            row += np.uint32(first)
            first += self.counts[at]
        return levels

    def _sort(self, values: NDArray[Any], out: NDArray[Any]) -> None:
        _SORT.expect(len(out))(self.codes[self.largest], self._starts.copy(), values, out)


@dataclass(frozen=True)
class Effects:
    """The regression of some columns, less `origin`, on the dummies of some factors.

    `values` holds a matrix for each factor, of levels by columns. With several factors they are one solution
    among many. `total` is the weighted cross-products of the columns about `origin`, `products` that of their
    residuals, and `spreads` the columns' lengths about their means. `count` is the number of rows of
    positive weight.
    """

    codes: tuple[Codes, ...]
    values: tuple[Floats, ...]
    origin: Floats
    total: Floats
    products: Floats
    spreads: Floats
    weight: float
    count: int

    def residuals(self, rows: Rows, combinations: Floats | None = None) -> Rows:
        """The same `rows` less their fitted values, or these `combinations` of their columns."""
        effects = self.values if combinations is None else [values @ combinations for values in self.values]

        def fill(out: Floats, span: slice) -> Floats | None:
            block = out if combinations is None else np.empty((len(out), rows.width), order="F")
            weights = rows.fill(block, span)
            block -= self.origin
            if combinations is not None:
                np.matmul(combinations.T, block.T, out=out.T)
            for codes, values in zip(self.codes, effects, strict=True):
                _SUBTRACT.expect(out.size)(out.T, codes[span], values)
            return weights

        return Rows(rows.count, effects[0].shape[1], fill)

    def quick_triangle(self) -> Triangle | None:
        """The triangle of the residuals with no further pass, or None if too many digits have cancelled."""
        lengths, width = np.sqrt(self.total.diagonal()), len(self.origin)
        if not lengths.all():
            return None
        scaled = self.products / np.outer(lengths, lengths)
        if not np.isfinite(scaled).all() or np.linalg.eigvalsh(scaled)[0] < _SAFE_SHARE**2:
            return None
        factor, zeros = np.linalg.cholesky(scaled).T * lengths, np.zeros(width)
        return Triangle(
            np.asarray(factor, float), zeros, zeros, self.weight, self.count, np.empty((0, width))
        )

    def triangle(self, rows: Rows) -> Triangle:
        """The triangle of the residuals of the same `rows`."""
        return self.quick_triangle() or triangle_of(self.residuals(rows))


def absorb(
    factors: Factors,
    rows: Rows,
    weights: Floats | None = None,
    tolerance: float = TOLERANCE,
    iterations: int = MAX_ITERATIONS,
    start: Effects | None = None,
) -> Effects:
    """Regresses each column of `rows`, which have these `weights`, on all the factors.

    Each column's residuals are right to about `tolerance` times their length. `start` is the answer to a
    similar problem. If squares overflow, `total` shows it, and the rest means nothing.
    """
    head = np.empty((min(rows.count, _ORIGIN_ROWS), rows.width), order="F")
    rows.fill(head, slice(0, len(head)))
    origin = np.sort(head, axis=0)[len(head) // 2] if start is None else start.origin
    with np.errstate(over="ignore", invalid="ignore"):
        sums, moments = _level_sums(factors, rows, origin)
    total, weight = moments[1:, 1:], float(moments[0, 0])
    largest, others = sums[factors.largest], factors.others
    first = largest[:, 1:] / np.where(largest[:, :1] > 0, largest[:, :1], 1.0)
    values = [first] * len(sums)
    count = rows.count if weights is None else int(np.count_nonzero(weights))
    if not np.isfinite(total).all():
        return Effects(factors.codes, tuple(values), origin, total, total, total[0], weight, count)
    if not others:
        products = total - largest[:, 1:].T @ first
    else:
        complement = SchurComplement.of(factors, weights)
        targets = np.concatenate([sums[at][:, 1:] for at in others])

        def state(rest: Floats) -> tuple[Floats, Floats, Floats]:
            own, fitted = complement.fitted(rest, first)
            # With the residual of the equations, an error in the solution enters the products only squared.
            left = targets - fitted
            return own, left, total - largest[:, 1:].T @ own - targets.T @ rest - rest.T @ left

        rest = (
            np.zeros_like(targets) if start is None else np.concatenate([start.values[at] for at in others])
        )
        left, products = state(rest)[1:]
        rest += _conjugate_gradients(
            complement, left, total.diagonal(), products.diagonal(), tolerance, iterations
        )
        values[factors.largest], _, products = state(rest)
        bounds = np.cumsum([factors.counts[at] for at in others])
        for at, part in zip(others, np.split(rest, bounds[:-1]), strict=True):
            values[at] = part
    spreads = np.sqrt(np.maximum(total.diagonal() - moments[0, 1:] / weight * moments[0, 1:], 0))
    products = (products + products.T) / 2
    return Effects(factors.codes, tuple(values), origin, total, products, spreads, weight, count)


def _level_sums(factors: Factors, rows: Rows, origin: Floats) -> tuple[list[Floats], Floats]:
    """The weighted sums of [1, X - origin] in each level of each factor, and its cross-products."""

    def within(half: slice) -> tuple[list[Floats], Floats]:
        sums = [np.zeros((count, rows.width + 1)) for count in factors.counts]
        moments = np.zeros((rows.width + 1,) * 2)
        for span, block, weights in Rows(rows.count, rows.width, rows.fill, "F").blocks(spare=1, within=half):
            block[:, 1:] -= origin
            block[:, 0] = 1.0
            weighted = block if weights is None else block * weights[:, None]
            moments += weighted.T @ block
            for codes, totals in zip(factors.codes, sums, strict=True):
                _ADD.expect(block.size)(totals, codes[span], weighted.T)
        return sums, moments

    (sums, moments), *rest = parallel_map(within, halves(rows.count))
    for more, products in rest:
        moments += products
        for totals, part in zip(sums, more, strict=True):
            totals += part
    return sums, moments


def halves(count: int) -> list[slice]:
    """One span of rows, or two for threads to share. They do not depend on the number of threads."""
    ends = [0, count // 2, count] if count > _THREADED_CELLS else [0, count]
    return [slice(*pair) for pair in pairwise(ends)]


@dataclass(frozen=True)
class SchurComplement:
    """B'W(I - P)B, for the dummies B of the other factors and the projection P on those of the largest.

    Rows that share all their levels are merged into cells. The cells of a level of the largest factor run
    from its entry in `starts` to the next, and have these `levels` in the other factors, and these `weights`.
    """

    starts: Codes
    levels: Codes
    weights: Floats
    diagonal: Floats

    @staticmethod
    def of(factors: Factors, weights: Floats | None = None) -> "SchurComplement":
        levels, count = factors._sorted_levels, len(factors.codes[0])
        size = sum(factors.counts) - max(factors.counts)
        by_row = np.ones(1) if weights is None else np.empty(count)
        if weights is not None:
            factors._sort(weights, by_row)
        cells = SchurComplement(
            factors._starts.copy(), np.empty_like(levels), np.empty(count), np.zeros(size)
        )
        latest = np.full(size, -1, np.intp)
        _MERGE.expect(4 * levels.size)(
            levels, by_row, latest, cells.starts, cells.levels, cells.weights, cells.diagonal
        )
        return cells

    def times(self, effects: Floats) -> Floats:
        """The product with `effects`, which has a row for each level of the other factors."""
        return self._apply(effects, False, np.zeros((1, _LANES)))

    def fitted(self, effects: Floats, means: Floats) -> tuple[Floats, Floats]:
        """For columns with these `means` in the largest factor's levels: that factor's effects given the
        `effects` of the others, and the weighted sums of the fitted values in the others' levels.
        """
        own = _in_lanes(means)
        sums = self._apply(effects, True, own)
        return np.ascontiguousarray(own[:, : means.shape[1]]), sums

    def _apply(self, effects: Floats, has_means: bool, means: Floats) -> Floats:
        cells, padded = int(self.starts[-1]), _in_lanes(effects)
        bounds = [int(np.searchsorted(self.starts, np.uint32(half.start))) for half in halves(cells)]
        loop = _MULTIPLY.expect(2 * cells * len(self.levels) * padded.shape[1])

        def within(groups: tuple[int, int]) -> Floats:
            out = np.zeros_like(padded)
            loop(*groups, self.starts, self.levels, self.weights, padded, has_means, means, out)
            return out

        first, *rest = parallel_map(within, list(pairwise([*bounds, len(self.starts) - 1])))
        return sum(rest, first)[:, : effects.shape[1]]


def _in_lanes(matrix: Floats) -> Floats:
    """A copy, with columns of zeros up to a multiple of `_LANES`."""
    padded = np.zeros((len(matrix), -(-matrix.shape[1] // _LANES) * _LANES))
    padded[:, : matrix.shape[1]] = matrix
    return padded


def _conjugate_gradients(
    matrix: SchurComplement,
    right: Floats,
    total: Floats,
    remaining: Floats,
    tolerance: float,
    iterations: int,
) -> Floats:
    """A solution for each column of `right` (Hestenes and Stiefel 1952).

    `total` is the sum of squares of each column of the data, and `remaining` that of its residuals so far.
    """
    inverse = np.divide(1, matrix.diagonal, out=np.zeros(len(right)), where=matrix.diagonal > 0)[:, None]
    solution, left = np.zeros_like(right), right.copy()
    direction = left * inverse
    size = _dots(left, direction)
    is_open = size > _ROUNDING * total
    for iteration in range(1, iterations + 1):
        if not is_open.any():
            break
        image = matrix.times(direction)
        curvature = _dots(direction, image)
        is_open &= curvature > 0
        step = np.divide(size, curvature, out=np.zeros_like(size), where=is_open)
        solution += step * direction
        left -= step * image
        remaining = remaining - step * size
        scaled = left * inverse
        before, size = size, _dots(left, scaled)
        # The error is up to the condition number times `size`, and iterations grow as its square root.
        is_open &= size > np.maximum((tolerance / iteration) ** 2 * remaining, _ROUNDING * total)
        # The matrix is singular, so iterating on rounding error would lead away from the solution.
        is_open &= (size < before) | (size > _NEAR_ROUNDING * total)
        direction *= np.divide(size, before, out=np.zeros_like(size), where=is_open)
        direction += scaled
    if is_open.any():
        raise InputError(
            f"The fixed effects did not converge in {iterations:,} iterations. Few rows link their groups: "
            "allow more iterations with 'fixef_iter', or fit the largest connected set alone."
        )
    return solution


def _dots(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", first, second))


def _add(sums: Floats, codes: Codes, columns: Floats) -> None:
    for row in range(len(codes)):
        level = codes[row]
        for column in range(sums.shape[1]):
            sums[level, column] += columns[column, row]


def _subtract(columns: Floats, codes: Codes, effects: Floats) -> None:
    for column in range(effects.shape[1]):
        for row in range(len(codes)):
            columns[column, row] -= effects[codes[row], column]


def _sort(codes: Codes, places: Codes, values: NDArray[Any], out: NDArray[Any]) -> None:
    """A counting sort. `places` holds the next free place for each code."""
    for row in range(len(codes)):
        place = places[codes[row]]
        out[place] = values[row]
        places[codes[row]] = place + 1


def _merge(
    by_row: Codes,
    row_weights: Floats,
    latest: Ints,
    starts: Codes,
    levels: Codes,
    weights: Floats,
    diagonal: Floats,
) -> None:
    """Joins each sorted row to its group's `latest` cell like it. `starts` turn from rows to cells."""
    ways, count, begin = by_row.shape[0], 0, 0
    stride = 1 if len(row_weights) > 1 else 0
    for group in range(len(starts) - 1):
        end, first, total = starts[group + 1], count, 0.0
        for row in range(begin, end):
            cell, weight = latest[by_row[0, row]], row_weights[row * stride]
            total += weight
            is_same = cell >= first
            for way in range(1, ways):
                is_same = is_same and levels[way, cell] == by_row[way, row]
            if is_same:
                weights[cell] += weight
            else:
                for way in range(ways):
                    levels[way, count] = by_row[way, row]
                latest[by_row[0, row]], weights[count] = count, weight
                count += 1
        if count - first > 1 and total > 0:
            for cell in range(first, count):
                share = weights[cell] * (1 - weights[cell] / total)
                for way in range(ways):
                    diagonal[levels[way, cell]] += share
        begin, starts[group + 1] = end, count


def _multiply(
    first: int,
    last: int,
    starts: Codes,
    levels: Codes,
    weights: Floats,
    effects: Floats,
    has_means: bool,
    means: Floats,
    out: Floats,
) -> None:
    """For each group, finds its own effect given the others, and then adds up its cells' fitted values.

    It takes `_LANES` columns at a time, so that their sums stay in registers.
    """
    ways = levels.shape[0]
    for group in range(first, last):
        begin, end, total = starts[group], starts[group + 1], 0.0
        # A group that stays in one cell says nothing about the other factors.
        if end - begin < 2 and not has_means:
            continue
        for cell in range(begin, end):
            total += weights[cell]
        scale = -1 / total if total > 0 else 0.0
        for at in range(0, effects.shape[1], _LANES):
            one = two = three = 0.0
            for way in range(ways):
                for cell in range(begin, end):
                    weight, level = weights[cell], levels[way, cell]
                    one += weight * effects[level, at]
                    two += weight * effects[level, at + 1]
                    three += weight * effects[level, at + 2]
            one, two, three = one * scale, two * scale, three * scale
            if has_means:
                one = means[group, at] = one + means[group, at]
                two = means[group, at + 1] = two + means[group, at + 1]
                three = means[group, at + 2] = three + means[group, at + 2]
            # Each of the other factors brings an equal share of the group's own effect.
            one, two, three = one / ways, two / ways, three / ways
            for way in range(ways):
                for other in range(ways):
                    for cell in range(begin, end):
                        weight, level, source = weights[cell], levels[way, cell], levels[other, cell]
                        out[level, at] += weight * (one + effects[source, at])
                        out[level, at + 1] += weight * (two + effects[source, at + 1])
                        out[level, at + 2] += weight * (three + effects[source, at + 2])


_ADD, _SUBTRACT, _SORT = Tiered(_add), Tiered(_subtract), Tiered(_sort)
_MERGE, _MULTIPLY = Tiered(_merge), Tiered(_multiply)
