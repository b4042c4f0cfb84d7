"""Walks a tall matrix in blocks of rows so that it is never held whole."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from rlike.arrays import Floats
from rlike.errors import LimitError

if TYPE_CHECKING:
    from rlike.numerics.compact import Compact

Fill: TypeAlias = Callable[[Floats, slice], Floats | None]

MAX_MATRIX_CELLS = 2_000_000_000
# NumPy broadcasts three times slower over columns shorter than its buffer.
_MOST_ROWS = 8192
# BLAS needs this many rows to run at full speed on a wide block.
_FEWEST_ROWS = 1024
_BLOCK_CELLS = 350_000
# Each segment holds cross-products of its own, so wide rows have only two.
_MOST_SEGMENTS, _WIDE = 8, 250
# Threads pay only above this many cells, and past this width BLAS uses them well by itself.
_THREADED_CELLS = 1_000_000
_THREADED_WIDTH = 600


@dataclass(frozen=True, slots=True)
class Rows:
    """A matrix that is made on demand.

    `fill(out, span)` writes the rows `span` into `out`, and returns their weights, or None for unit
    weights. `order` is the memory layout of `out` that it fills fastest. It may be called again for the
    same span, and from several threads. `compact` is the same matrix without its dummies written out, if it
    has many.
    """

    count: int
    width: int
    fill: Fill
    order: Literal["C", "F"] = "F"
    compact: "Compact | None" = None

    @property
    def block_rows(self) -> int:
        return self._sizes()[0]

    def _sizes(self) -> tuple[int, int]:
        """The rows of a block and of a segment. Two, four or eight like segments keep threads busy."""
        usual = min(max(_FEWEST_ROWS, _BLOCK_CELLS // (self.width + 1)), _MOST_ROWS)
        if self.count * self.width < _THREADED_CELLS or self.width > _THREADED_WIDTH:
            return usual, self.count
        most = 2 if self.width > _WIDE else _MOST_SEGMENTS
        segments = min(1 << (self.count // usual).bit_length() - 1, most)
        blocks = max(round(self.count / (segments * usual)), 1)
        block = -(-self.count // (segments * blocks))
        return block, block * blocks

    def blocks(
        self, spare: int = 0, within: slice = slice(None)
    ) -> Iterator[tuple[slice, Floats, Floats | None]]:
        """Each block's span, values and weights. The values are scratch: change them, but keep none.

        `spare` unfilled columns come before the matrix's own.
        """
        step, width = self.block_rows, spare + self.width
        first, last, _ = within.indices(self.count)
        scratch = np.empty(min(step, last - first) * width)
        for start in range(first, last, step):
            size = min(step, last - start)
            span = slice(start, start + size)
            values = scratch[: size * width].reshape((size, width), order=self.order)
            yield span, values, self.fill(values[:, spare:], span)

    def empty_matrix(self, spare: int = 0) -> Floats:
        """Room for all the rows at once, after `spare` more columns."""
        if self.count * self.width > MAX_MATRIX_CELLS:
            raise LimitError(
                f"A model matrix of {self.count:,} rows and {self.width:,} columns is past the limit of "
                f"{MAX_MATRIX_CELLS:,} cells."
            )
        return np.empty((self.count, spare + self.width), order=self.order)

    def segments(self) -> list[slice]:
        """Runs of whole blocks, for threads to share. They do not depend on the number of threads."""
        step = self._sizes()[1]
        if step >= self.count:
            return [slice(0, self.count)]
        return [slice(start, min(start + step, self.count)) for start in range(0, self.count, step)]

    def between(self, start: int, stop: int) -> "Rows":
        def fill(out: Floats, span: slice) -> Floats | None:
            return self.fill(out, slice(start + span.start, start + span.stop))

        return Rows(
            stop - start, self.width, fill, self.order, self.compact and self.compact.between(start, stop)
        )

    def beside(self, width: int, fill: Fill) -> "Rows":
        """With `width` more columns at the end. `fill` writes those alone, and gives the weights."""

        def fill_all(out: Floats, span: slice) -> Floats | None:
            self.fill(out[:, : self.width], span)
            return fill(out[:, self.width :], span)

        compact = self.compact and self.compact.beside(width, fill)
        return Rows(self.count, self.width + width, fill_all, self.order, compact)

    @staticmethod
    def of(matrix: Floats, weights: Floats | None = None) -> "Rows":
        def fill(out: Floats, span: slice) -> Floats | None:
            out[:] = matrix[span]
            return None if weights is None else weights[span]

        return Rows(len(matrix), matrix.shape[1], fill, "F" if matrix.flags.f_contiguous else "C")
