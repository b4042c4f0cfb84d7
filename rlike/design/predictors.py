"""Rows of a model matrix, made a block at a time from the variables."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rlike.arrays import Floats, Ints
from rlike.design.keeping import Checksum, verify_checksums
from rlike.design.layout import Layout
from rlike.design.sources import Index
from rlike.expressions.values import Matrix, Value
from rlike.numerics.blocks import Rows
from rlike.numerics.compact import Compact, LinearBlock
from rlike.numerics.threads import parallel_map

if TYPE_CHECKING:
    from rlike.design.extras import Extras

# NumPy is so slow along rows this short that turning a row-major block round pays.
_NARROW = 16
_FEW_CELLS = 20_000


@dataclass(frozen=True)
class Predictors:
    """The model matrix of some rows, without its intercept, and their offset.

    `values` and `labels` cover all the data's rows, so that dropping rows copies no column;
    `positions` picks the ones in use, or is None for all. `owner` keeps the data's snapshot alive.
    `extras` lets a fitter's groups and other formulas be read on the same rows (see design/extras.py).
    """

    layout: Layout
    values: tuple[Value | None, ...]
    labels: Index
    positions: Ints | None = None
    offset: Floats | None = None
    checksums: tuple[Checksum, ...] = ()
    owner: object = None
    extras: "Extras | None" = None

    @property
    def n(self) -> int:
        return len(self.labels if self.positions is None else self.positions)

    @cached_property
    def index(self) -> Index:
        return self.labels if self.positions is None else self.labels[self.positions]

    def rows(self) -> Rows:
        """The matrix, to be walked in blocks."""
        verify_checksums(self.checksums)
        layout, values, positions = self.layout, self.values, self.positions

        def fill(out: Floats, span: slice) -> None:
            layout.fill(out, values, span if positions is None else positions[span])

        matrix = self._only_matrix()
        by_row = matrix is not None and not matrix.flags.f_contiguous and matrix.shape[1] > _NARROW
        return Rows(
            self.n,
            len(layout.names),
            fill,
            "C" if by_row else "F",
            self._compact() if layout.dummy_terms else None,
        )

    def rows_again(self) -> Rows:
        """As `rows`, for a method that makes many passes. A small matrix is written out only once."""
        is_small = self.n * len(self.layout.names) < _FEW_CELLS and not (
            self.checksums or self.layout.dummy_terms
        )
        return Rows.of(self._whole) if is_small else self.rows()

    @cached_property
    def _whole(self) -> Floats:
        return self.copied()

    def _compact(self) -> Compact:
        layout, values, positions = self.layout, self.values, self.positions
        widths = layout.stored_widths()
        wide = np.flatnonzero(widths > 1).tolist()

        def fill(out: Floats, span: slice) -> None:
            layout.fill_compact(out, values, span if positions is None else positions[span])

        def places(span: slice) -> dict[int, Ints]:
            found = layout.places(values, span if positions is None else positions[span])
            return dict(zip(wide, found, strict=True))

        return Compact(Rows(self.n, len(widths), fill), widths, places)

    def dense(self) -> Floats:
        """The whole matrix, for methods that need it. It may be the user's own: never write to it."""
        matrix = self._only_matrix()
        if matrix is not None and self.positions is None and matrix.dtype == np.float64:
            verify_checksums(self.checksums)
            return matrix
        return self.copied()

    def copied(self, spare: int = 0) -> Floats:
        """The whole matrix in a new array, after `spare` unfilled columns."""
        rows = self.rows()
        whole = rows.empty_matrix(spare)
        with np.errstate(invalid="ignore", over="ignore"):
            rows.fill(whole[:, spare:], slice(0, rows.count))
        return whole

    def map(self, compute: Callable[[Floats], Floats], width: int | None = None) -> Floats:
        """Stacks `compute(block)`, which gives a number for each row, or `width` of them."""
        rows = self.rows()
        result = np.empty(rows.count) if width is None else np.empty((rows.count, width), order="F")

        def compute_within(segment: slice) -> None:
            for span, block, _ in rows.blocks(within=segment):
                result[span] = compute(block)

        # New rows may be missing or infinite, and then so are their results.
        with np.errstate(invalid="ignore", over="ignore"):
            parallel_map(compute_within, rows.segments())
        return result

    def map_linear(self, compute: Callable[[LinearBlock], Floats], width: int | None = None) -> Floats:
        """As `map`, for a function that only shifts and multiplies its block, so needs no dummies written."""
        if not self.layout.dummy_terms or (compact := self.rows().compact) is None:
            return self.map(compute, width)
        result = np.empty(self.n) if width is None else np.empty((self.n, width), order="F")
        with np.errstate(invalid="ignore", over="ignore"):
            for span, block, _ in compact.blocks():
                result[span] = compute(block)
        return result

    def plus_offset(self, values: Floats) -> Floats:
        """`values` has a row for each of these rows, and any number of columns."""
        return values if self.offset is None else values + self.offset[:, None]

    def take(self, rows: Ints) -> "Predictors":
        """These rows, counted from 0 among the ones in use."""
        positions = rows if self.positions is None else self.positions[rows]
        offset = None if self.offset is None else self.offset[rows]
        return replace(
            self, positions=positions, offset=offset, extras=self.extras and self.extras.take(rows)
        )

    def __getstate__(self) -> dict[str, object]:
        # The columns that the model does not use stay out of a pickle.
        return self.__dict__ | {"owner": None}

    def _only_matrix(self) -> NDArray[Any] | None:
        parts = self.layout.parts
        value = self.values[parts[0][0].variable] if len(parts) == 1 and len(parts[0]) == 1 else None
        return value.values if isinstance(value, Matrix) else None
