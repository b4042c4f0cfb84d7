"""Walks a tall matrix in blocks of rows that stay in the processor's cache."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from rlike.arrays import Floats

Fill: TypeAlias = Callable[[Floats, slice], Floats | None]

_BLOCK_CELLS = 100_000
# BLAS needs this many rows to run at full speed on a wide block.
_FEWEST_ROWS = 1024


@dataclass(frozen=True, slots=True)
class Rows:
    """A matrix that is never held whole.

    `fill(out, span)` writes the rows `span` into `out`, and returns their weights, or None for unit
    weights. `order` is the memory layout of `out` that it fills fastest.
    """

    count: int
    width: int
    fill: Fill
    order: Literal["C", "F"] = "F"

    @property
    def block_rows(self) -> int:
        return max(_FEWEST_ROWS, _BLOCK_CELLS // (self.width + 1))

    def blocks(self, spare: int = 0) -> Iterator[tuple[slice, Floats, Floats | None]]:
        """Each block's span, values and weights. The values are scratch: change them, but keep none.

        `spare` unfilled columns come before the matrix's own.
        """
        step, width = self.block_rows, spare + self.width
        scratch = np.empty(min(step, self.count) * width)
        for start in range(0, self.count, step):
            size = min(step, self.count - start)
            span = slice(start, start + size)
            values = scratch[: size * width].reshape((size, width), order=self.order)
            yield span, values, self.fill(values[:, spare:], span)

    def between(self, start: int, stop: int) -> "Rows":
        def fill(out: Floats, span: slice) -> Floats | None:
            return self.fill(out, slice(start + span.start, start + span.stop))

        return Rows(stop - start, self.width, fill, self.order)

    @staticmethod
    def of(matrix: Floats, weights: Floats | None = None) -> "Rows":
        def fill(out: Floats, span: slice) -> Floats | None:
            out[:] = matrix[span]
            return None if weights is None else weights[span]

        return Rows(len(matrix), matrix.shape[1], fill, "F" if matrix.flags.f_contiguous else "C")
