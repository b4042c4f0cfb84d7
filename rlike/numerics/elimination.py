"""The triangle of a matrix with many dummies, from its compact form.

The columns of the widest term are orthogonal, so regressing the others on them takes only sums by level.
Those sums and the triangle of the residuals make up an R factor with that term first. Orthogonal
transformations then put the columns back in order, in time that grows as the size of the result.
"""

from dataclasses import dataclass, replace

import numpy as np

from rlike.arrays import Floats
from rlike.numerics.blocks import Rows
from rlike.numerics.compact import Compact, CompactBlock
from rlike.numerics.triangle import (
    SAFE_CONDITION,
    Triangle,
    centred_triangle,
    example_rows,
    near_mean,
    squares_are_safe,
    triangle_of,
)

_LEVELS_AT_ONCE = 32


@dataclass
class _Sums:
    """Weighted sums for the widest term G and the other columns Z, which are [1, X - origin] without G.

    `squares` is the diagonal of G'WG, and `by_level` is G'WZ. `products` is Z'WZ if Z too has dummies.
    `origin` is for the stored columns.
    """

    term: int
    origin: Floats
    examples: Floats
    squares: Floats
    by_level: Floats
    products: Floats | None
    count: int = 0

    @staticmethod
    def starting_at(block: CompactBlock, weights: Floats | None) -> "_Sums":
        term, width = int(block.widths.argmax()), int(block.widths.sum())
        levels = block.widths[term]
        origin = near_mean(block.values, weights) * (block.widths == 1)
        origin[0] = 0.0
        few = block.take(example_rows(len(block)))
        few.write(examples := np.empty((len(few), width)))
        products = np.zeros((width - levels,) * 2) if len(block.places) > 1 else None
        by_level = np.zeros((levels, width - levels))
        return _Sums(term, origin, examples[:, 1:], np.zeros(levels), by_level, products)

    def others(self, block: CompactBlock) -> CompactBlock:
        return replace(block, values=block.values - self.origin).without(self.term)

    def add(self, block: CompactBlock, weights: Floats) -> None:
        levels, entries, others = block.places[self.term], block.values[:, self.term], self.others(block)
        self.count += int(np.count_nonzero(weights))
        np.add.at(self.squares, levels, weights * entries * entries)
        others.add_rows(self.by_level, levels, weights * entries)
        if self.products is not None:
            for stored, values in enumerate(others.values.T):
                others.add_rows(self.products, others.columns(stored), weights * values)


def eliminated_triangle(compact: Compact) -> Triangle | None:
    """The triangle of the rows, or None if their sums overflow or fewer than two dummies have any weight."""
    sums = None
    for _, block, weights in compact.blocks(spare=1):
        if weights is None or weights.any():
            sums = sums or _Sums.starting_at(block, weights)
            sums.add(block, np.ones(len(block)) if weights is None else weights)
    if sums is None or not np.isfinite(sums.by_level).all():
        return None
    is_used = sums.squares != 0
    # One dummy alone may be constant, and would not come out as exactly zero.
    if is_used.sum() < 2 or not squares_are_safe(sums.squares[is_used]) or sums.by_level[~is_used].any():
        return None
    lengths = np.sqrt(sums.squares)
    divisors = np.where(is_used, lengths, 1.0)[:, None]
    projections = sums.by_level / divisors
    rest = None if sums.products is None else _safe_root(sums.products, projections)
    if rest is None:
        rest = triangle_of(_residuals(compact, sums, projections / divisors)).root(centred=False)
    if not np.isfinite(rest).all():
        return None
    factor = _in_order(lengths, projections, rest, 1 + int(compact.widths[: sums.term - 1].sum()))
    return centred_triangle(factor, sums.origin[1:].repeat(compact.widths), sums.count, sums.examples)


def _safe_root(products: Floats, projections: Floats) -> Floats | None:
    """The R of the residuals from cross-products, unless too many digits cancel."""
    used = np.flatnonzero(products.diagonal())
    if not squares_are_safe(squares := products.diagonal()[used]):
        return None
    left = (products - projections.T @ projections)[np.ix_(used, used)]
    try:
        np.linalg.cholesky(left - np.diag(squares / SAFE_CONDITION**2))
    except np.linalg.LinAlgError:
        return None
    root = np.zeros_like(products)
    root[np.ix_(used, used)] = np.linalg.cholesky(left).T
    return root


def _residuals(compact: Compact, sums: _Sums, slopes: Floats) -> Rows:
    def fill(out: Floats, span: slice) -> Floats | None:
        block, weights = compact.block(span, spare=1)
        sums.others(block).write(out)
        out -= slopes.take(block.places[sums.term], axis=0) * block.values[:, sums.term, None]
        return weights

    return Rows(compact.stored.count, slopes.shape[1], fill)


def _in_order(lengths: Floats, projections: Floats, rest: Floats, before: int) -> Floats:
    """The R of [diag(lengths), projections; 0, rest] with the first `before` of the later columns in front.

    The top rows take in a run of levels at a time, from the last. That leaves the run's own rows finished.
    """
    after, step = before + len(lengths), max(_LEVELS_AT_ONCE, before)
    factor = np.zeros((len(lengths) + len(rest),) * 2)
    factor[:before, :before], factor[:before, after:] = rest[:before, :before], rest[:before, before:]
    factor[after:, after:] = rest[before:, before:]
    for start in reversed(range(0, len(lengths), step)):
        run = slice(start, min(start + step, len(lengths)))
        own = slice(before + run.start, before + run.stop)
        square = np.diag(np.concatenate([np.zeros(before), lengths[run]]))
        square[:before, :before], square[before:, :before] = (
            factor[:before, :before],
            projections[run, :before],
        )
        rotation, square = np.linalg.qr(square)
        signs = np.copysign(1.0, square.diagonal())[:, None]
        rotation, square = rotation.T * signs, square * signs
        later = rotation[:, :before] @ factor[:before, own.stop :]
        later[:, after - own.stop :] += rotation[:, before:] @ projections[run, before:]
        factor[:before, :before], factor[:before, own] = square[:before, :before], square[:before, before:]
        factor[own, own] = square[before:, before:]
        factor[:before, own.stop :], factor[own, own.stop :] = later[:before], later[before:]
    return factor
