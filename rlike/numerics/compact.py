"""A model matrix whose dummies are not written out.

A term such as g, x:g or f:g has at most one entry in each row that is not zero. It is stored as one column
of those entries, with the place of each.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.numerics.blocks import Fill, Rows


@dataclass(frozen=True)
class CompactBlock:
    """Some rows less `centre`. They can be shifted and multiplied as an array of all the columns can.

    Each stored column of `values` stands for `widths` columns. For those that stand for several, `places`
    says in which of them each row's entry lies.
    """

    values: Floats
    widths: Ints
    places: Mapping[int, Ints]
    centre: Floats | None = None

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.widths) - self.widths

    def columns(self, stored: int) -> Ints:
        """The column of each row's entry, or the one column of them all."""
        return np.asarray(self.starts[stored] + self.places.get(stored, 0))

    def __sub__(self, centre: Floats) -> "CompactBlock":
        is_plain = self.widths == 1
        rest = centre * ~is_plain.repeat(self.widths)
        values = self.values - centre[self.starts] * is_plain
        return replace(self, values=values, centre=rest if self.centre is None else self.centre + rest)

    def __matmul__(self, slopes: Floats) -> Floats:
        plain = slopes[self.starts]
        plain[list(self.places)] = 0.0
        product: Floats = self.values @ plain
        for stored in self.places:
            product += (slopes.take(self.columns(stored), axis=0).T * self.values[:, stored]).T
        return product if self.centre is None else product - self.centre @ slopes

    def add_rows(self, sums: Floats, targets: Ints | int, multiples: Floats) -> None:
        """Adds a multiple of each row, without `centre`, to its target among the rows of row-major `sums`."""
        firsts = np.broadcast_to(targets * sums.shape[1], len(self))
        for stored, values in enumerate(self.values.T):
            np.add.at(sums.reshape(-1), firsts + self.columns(stored), multiples * values)

    def cross(self, right: Floats) -> Floats:
        """The transpose of these rows, without `centre`, times a matrix."""
        products = np.zeros((right.shape[1], self.widths.sum()))
        for at, column in enumerate(right.T):
            self.add_rows(products, at, column)
        return products.T

    def write(self, out: Floats) -> None:
        """Fills `out` with all the columns, without `centre`."""
        out[:] = 0.0
        out[:, self.starts[self.widths == 1]] = self.values[:, self.widths == 1]
        for stored in self.places:
            out[np.arange(len(out)), self.columns(stored)] = self.values[:, stored]

    def take(self, rows: slice) -> "CompactBlock":
        return replace(self, values=self.values[rows], places={k: at[rows] for k, at in self.places.items()})

    def without(self, stored: int) -> "CompactBlock":
        places = {k - (k > stored): at for k, at in self.places.items() if k != stored}
        return CompactBlock(np.delete(self.values, stored, axis=1), np.delete(self.widths, stored), places)


LinearBlock: TypeAlias = Floats | CompactBlock


@dataclass(frozen=True)
class Compact:
    """The stored columns of a whole matrix. `places` gives those of a `CompactBlock` for a span of rows."""

    stored: Rows
    widths: Ints
    places: Callable[[slice], Mapping[int, Ints]]

    def block(self, span: slice, spare: int = 0) -> tuple[CompactBlock, Floats | None]:
        """These rows after `spare` columns of ones, and their weights."""
        values = np.ones((span.stop - span.start, spare + self.stored.width), order="F")
        weights = self.stored.fill(values[:, spare:], span)
        places = {stored + spare: at for stored, at in self.places(span).items()}
        return CompactBlock(values, np.concatenate([np.ones(spare, np.intp), self.widths]), places), weights

    def blocks(
        self, spare: int = 0, within: slice = slice(None)
    ) -> Iterator[tuple[slice, CompactBlock, Floats | None]]:
        first, last, _ = within.indices(self.stored.count)
        for start in range(first, last, step := self.stored.block_rows):
            span = slice(start, min(start + step, last))
            yield span, *self.block(span, spare)

    def beside(self, width: int, fill: Fill) -> "Compact":
        widths = np.concatenate([self.widths, np.ones(width, np.intp)])
        return Compact(self.stored.beside(width, fill), widths, self.places)

    def between(self, start: int, stop: int) -> "Compact":
        def places(span: slice) -> Mapping[int, Ints]:
            return self.places(slice(start + span.start, start + span.stop))

        return Compact(self.stored.between(start, stop), self.widths, places)
