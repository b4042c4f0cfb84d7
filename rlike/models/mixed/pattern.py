"""Where Z'WZ and its Cholesky factor have their nonzeros, and Z'WZ laid out in that way.

The first factor is eliminated group by group. That leaves a matrix over the *later* effects, with a dense
block for each set of groups that shared rows connect: many small ones for nested factors, and one for crossed
factors. Blocks of one shape make a `Batch`, and all are stored in one flat array of *cells*.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.errors import LimitError, listing
from rlike.models.mixed.products import Products
from rlike.models.mixed.structure import RandomStructure

MAX_CROSSED_EFFECTS = 10_000


@dataclass(frozen=True)
class Batch:
    """`effects` has a row for each block, with its places among the later effects.

    `spans` holds the columns of a block that belong to each later factor.
    """

    effects: Ints
    spans: tuple[slice, ...]
    start: int

    def of(self, cells: Floats) -> Floats:
        count, size = self.effects.shape
        return cells[self.start : self.start + count * size * size].reshape(count, size, size)


@dataclass(frozen=True)
class Pattern:
    """The cell of the later effects i and j is `row_starts[i] + places[j]`.

    The *coupling* has an entry for each group of the first factor and each later effect that it shares rows
    with. `order` sorts the entries of the `Pairs` by group, and gives `groups` and `neighbours`.
    """

    structure: RandomStructure
    batches: tuple[Batch, ...]
    row_starts: Ints
    places: Ints
    order: Ints
    groups: Ints
    neighbours: Ints

    @staticmethod
    def of(structure: RandomStructure, products: Products) -> "Pattern":
        """It depends on the groups alone, and so serves any weights."""
        none = np.empty(0, np.intp)
        if len(structure.factors) == 1:
            return Pattern(structure, (), none, none, none, none, none)
        batches = tuple(_batches(structure, products))
        row_starts, places = np.empty(
            (2, structure.effect_count - structure.factors[1].effects.start), np.intp
        )
        for batch in batches:
            size = batch.effects.shape[1]
            row_starts[batch.effects.ravel()] = batch.start + size * np.arange(batch.effects.size)
            places[batch.effects] = np.arange(size)
        groups, neighbours = [], []
        for at, factor in enumerate(structure.factors[1:], 1):
            first, second = np.divmod(products.pairs[0, at].keys, factor.count)
            groups.append(np.repeat(first, factor.width))
            neighbours.append(later_effects(structure, at, second).ravel())
        order = np.argsort(np.concatenate(groups), kind="stable")
        entries = np.concatenate(groups)[order], np.concatenate(neighbours)[order]
        return Pattern(structure, batches, row_starts, places, order, *entries)

    @cached_property
    def starts(self) -> Ints:
        """Where the entries of each group of the first factor start."""
        return np.searchsorted(self.groups, np.arange(self.structure.factors[0].count + 1))

    @cached_property
    def walk(self) -> tuple[Any, Any]:
        """For the kernels: `starts` and each entry's place. Unsigned indices need no check for a sign."""
        return self.starts.astype(np.uintp), self.places[self.neighbours].astype(np.uint32)

    @cached_property
    def by_neighbour(self) -> tuple[Ints, Ints, Ints]:
        """An order of the entries that keeps a row of cells in the cache, and their groups and neighbours."""
        order = np.argsort(self.neighbours, kind="stable")
        return order, self.groups[order], self.neighbours[order]

    @cached_property
    def block_of(self) -> list[Ints]:
        """For each factor, the block that each group is connected to, named by its first later effect."""
        names = np.empty_like(self.places)
        for batch in self.batches:
            names[batch.effects] = batch.effects[:, :1]
        later = [
            later_effects(self.structure, at, np.arange(factor.count))[:, 0]
            for at, factor in enumerate(self.structure.factors[1:], 1)
        ]
        return [names[effects] for effects in (self.neighbours[self.starts[:-1]], *later)]

    def cells_of(self, first: int, second: int, keys: Ints | None = None) -> Ints:
        """The cells of two later factors' `Pairs`, or without `keys` of one factor's groups."""
        count = self.structure.factors[second].count
        groups = (np.arange(count),) * 2 if keys is None else np.divmod(keys, count)
        rows, columns = (
            later_effects(self.structure, *one) for one in zip((first, second), groups, strict=True)
        )
        return self.row_starts[rows][:, :, None] + self.places[columns][:, None, :]


def later_effects(structure: RandomStructure, at: int, groups: Ints) -> Ints:
    """A row for each of these groups of a later factor, with the places of its effects."""
    factor = structure.factors[at]
    start = factor.effects.start - structure.factors[1].effects.start
    return np.asarray(start + groups[:, None] * factor.width + np.arange(factor.width))


def _batches(structure: RandomStructure, products: Products) -> Iterator[Batch]:
    from scipy.sparse import coo_array, csgraph

    factors = structure.factors
    firsts = list(accumulate((factor.count for factor in factors), initial=0))
    # Every row has a group of the first factor, so its pairs make all the connections.
    ends = np.hstack(
        [
            np.add(np.divmod(products.pairs[0, at].keys, factors[at].count), [[0], [firsts[at]]])
            for at in range(1, len(factors))
        ]
    )
    graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), (firsts[-1],) * 2)
    count, labels = csgraph.connected_components(graph, directed=False)
    later = factors[1:]
    owners = [np.repeat(labels[firsts[at] : firsts[at + 1]], one.width) for at, one in enumerate(later, 1)]
    sizes = np.column_stack([np.bincount(owner, minlength=count) for owner in owners])
    totals = sizes.sum(axis=1)
    if np.square(totals).sum() > MAX_CROSSED_EFFECTS**2:
        raise LimitError(
            f"The grouping factors {listing([factor.name for factor in factors])} are crossed, and beside "
            f"the first they have {totals.sum():,} random effects. The limit is {MAX_CROSSED_EFFECTS:,}."
        )
    by_block, block_starts = np.argsort(np.concatenate(owners), kind="stable"), np.cumsum(totals) - totals
    shapes, kinds = np.unique(sizes, axis=0, return_inverse=True)
    start = 0
    for kind, shape in enumerate(shapes.tolist()):
        edges = list(accumulate(shape, initial=0))
        effects = by_block[block_starts[kinds.ravel() == kind, None] + np.arange(edges[-1])]
        yield Batch(effects, tuple(map(slice, edges, edges[1:])), start)
        start += effects.size * edges[-1]


@dataclass(frozen=True)
class System:
    """Z'WZ, laid out for factoring."""

    pattern: Pattern
    products: Products

    @staticmethod
    def of(structure: RandomStructure, products: Products) -> "System":
        return System(Pattern.of(structure, products), products)

    @cached_property
    def coupling(self) -> Floats:
        """A column for each entry."""
        later = range(1, len(self.products.blocks))
        parts = [self.products.pairs[0, at].blocks.transpose(1, 0, 2) for at in later]
        return np.hstack([part.reshape(len(part), -1) for part in parts]).take(self.pattern.order, axis=1)

    @cached_property
    def coupled(self) -> Any:
        """The coupling as a sparse matrix of the first effects by the later ones."""
        from scipy.sparse import bsr_array

        pattern = self.pattern
        shape = pattern.structure.factors[0].effects.stop, len(pattern.places)
        return bsr_array((self.coupling.T[:, :, None], pattern.neighbours, pattern.starts), shape).tocsr()

    @cached_property
    def _later(self) -> tuple[Ints, Floats, Any]:
        """The nonzeros among the later effects: their cells and values, and the same as a sparse matrix."""
        from scipy.sparse import csr_array

        pattern, structure = self.pattern, self.pattern.structure
        parts = [
            (at, at, (np.arange(len(blocks)),) * 2, blocks)
            for at, blocks in enumerate(self.products.blocks)
            if at
        ]
        for (first, second), (keys, blocks) in self.products.pairs.items():
            if first:
                groups = np.divmod(keys, structure.factors[second].count)
                parts += [(first, second, groups, blocks), (second, first, groups[::-1], blocks.mT)]
        entries = [
            np.broadcast_arrays(
                later_effects(structure, first, groups[0])[:, :, None],
                later_effects(structure, second, groups[1])[:, None, :],
                blocks,
            )
            for first, second, groups, blocks in parts
        ]
        rows, columns, values = (np.concatenate(part, axis=None) for part in zip(*entries, strict=True))
        matrix = csr_array((values, (rows, columns)), (len(pattern.places),) * 2)
        return pattern.row_starts[rows] + pattern.places[columns], values, matrix

    def cells(self) -> Floats:
        """The products of the later effects, in a new array."""
        last = self.pattern.batches[-1]
        cells = np.zeros(last.start + last.effects.size * last.effects.shape[1])
        cells[self._later[0]] = self._later[1]
        return cells

    def times(self, effects: Floats) -> Floats:
        """Z'WZ times a matrix of effects."""
        factor = self.pattern.structure.factors[0]
        first = (self.products.blocks[0] @ factor.of(effects)).reshape(factor.effects.stop, effects.shape[1])
        if not self.pattern.batches:
            return first
        own, later = effects[factor.effects], effects[factor.effects.stop :]
        return np.vstack([first + self.coupled @ later, self.coupled.T @ own + self._later[2] @ later])
