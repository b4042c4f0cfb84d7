"""The model matrix Z of the random effects, and its cross-products. Z itself is never laid out."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.design.predictors import Predictors
from rlike.models.mixed.structure import RandomStructure


def outer_sums(codes: Ints, left: Floats, right: Floats, count: int, out: Floats | None = None) -> Floats:
    """For each of `count` groups, the sum of the outer products of its columns of `left` and `right`."""
    from rlike.models.mixed.kernels import add_outer_products

    out = np.zeros((count, len(left), len(right))) if out is None else out
    codes = np.ascontiguousarray(codes, np.int32)
    add_outer_products(codes, np.ascontiguousarray(left), np.ascontiguousarray(right), out)
    return out


class Pairs(NamedTuple):
    """The blocks of Z'WZ between two factors, for the pairs of groups that share a row.

    The sorted `keys` are the first factor's group times the second's count, plus the second's group.
    """

    keys: Ints
    blocks: Floats

    def plus(self, other: "Pairs") -> "Pairs":
        keys = np.union1d(self.keys, other.keys)
        blocks = np.zeros((len(keys), *self.blocks.shape[1:]))
        for part in (self, other):
            blocks[np.searchsorted(keys, part.keys)] += part.blocks
        return Pairs(keys, blocks)


@dataclass(frozen=True)
class Products:
    """Z'WZ: for each factor a block for each group, and `Pairs` for each two factors."""

    blocks: tuple[Floats, ...]
    pairs: Mapping[tuple[int, int], Pairs]

    def plus(self, other: "Products") -> "Products":
        """The products of both sets of rows."""
        pairs = {key: one.plus(other.pairs[key]) for key, one in self.pairs.items()}
        return Products(tuple(map(np.add, self.blocks, other.blocks)), pairs)


@dataclass(frozen=True)
class RandomRows:
    """Z for some of a fit's rows: for each factor, their groups and their inner columns, transposed."""

    structure: RandomStructure
    codes: tuple[Ints, ...]
    columns: tuple[Floats, ...]

    @staticmethod
    def of(structure: RandomStructure, rows: Predictors) -> "RandomRows":
        codes = tuple(factor.grouping(rows).codes for factor in structure.factors)
        return RandomRows(structure, codes, tuple(factor.inner_columns(rows) for factor in structure.factors))

    @cached_property
    def pair_codes(self) -> dict[tuple[int, int], tuple[Ints, Ints]]:
        """For each two factors, the keys of their `Pairs` and each row's place among them."""
        found = {}
        for first, second in combinations(range(len(self.codes)), 2):
            joint = self.codes[first].astype(np.int64) * self.structure.factors[second].count
            keys, places = np.unique(joint + self.codes[second], return_inverse=True)
            found[first, second] = keys, places.astype(np.int32)
        return found

    def products(self, weights: Floats | None = None) -> Products:
        weighted = self.columns if weights is None else [columns * weights for columns in self.columns]
        blocks = tuple(
            outer_sums(self.codes[at], weighted[at], self.columns[at], factor.count)
            for at, factor in enumerate(self.structure.factors)
        )
        pairs = {
            (first, second): Pairs(keys, outer_sums(places, weighted[first], self.columns[second], len(keys)))
            for (first, second), (keys, places) in self.pair_codes.items()
        }
        return Products(blocks, pairs)

    def cross(self, values: Floats, span: slice = slice(None), out: Floats | None = None) -> Floats:
        """Z' times a matrix that has a row for each row in `span`. It is added to `out`, if that is given."""
        out = np.zeros((self.structure.effect_count, values.shape[1])) if out is None else out
        for factor, codes, columns in zip(self.structure.factors, self.codes, self.columns, strict=True):
            outer_sums(codes[span], columns[:, span], values.T, factor.count, factor.of(out))
        return out

    def times(self, effects: Floats) -> Floats:
        """Z times a vector of effects."""
        total = np.zeros(len(self.codes[0]))
        for factor, codes, columns in zip(self.structure.factors, self.codes, self.columns, strict=True):
            for column, values in zip(columns, factor.of(effects).T, strict=True):
                total += column * values[codes]
        return total
