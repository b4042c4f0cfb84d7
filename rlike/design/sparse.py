"""A scipy sparse matrix as the x of a matrix call. It stays sparse."""

import sys
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from rlike.arrays import Floats, numerals, unlabelled
from rlike.design.layout import Layout
from rlike.design.matrices import MatrixData, MatrixDesign, check_column_count, matrix_data, refuse_gaps
from rlike.design.model_data import Design
from rlike.design.predictors import Predictors
from rlike.errors import InputError
from rlike.expressions.values import Numeric
from rlike.numerics.blocks import Rows

if TYPE_CHECKING:
    from scipy.sparse import csc_array

Sparse: TypeAlias = "csc_array[np.float64]"


def is_sparse(x: object) -> bool:
    # Whoever holds a sparse matrix has imported the module, and no one else should pay for it.
    module = sys.modules.get("scipy.sparse")
    return module is not None and bool(module.issparse(x))


@dataclass(frozen=True)
class SparsePredictors(Predictors):
    """`stored` covers all the data's rows, like the `values` that it replaces."""

    stored: Sparse = field(kw_only=True)

    def sparse(self) -> Sparse:
        return self.stored if self.positions is None else self.stored[self.positions]

    def rows(self) -> Rows:
        by_row = self.sparse().tocsr()

        def fill(out: Floats, span: slice) -> None:
            out[:] = by_row[span].toarray()

        return Rows(self.n, by_row.shape[1], fill, "C")


def read_any(design: Design, names: tuple[str, ...], newdata: object, argument: str) -> Predictors:
    """New rows for any design. A sparse matrix has no names, so its columns go by position."""
    if is_sparse(newdata):
        return read_sparse(newdata, names, True, argument)
    return design.read(newdata, argument)


def read_sparse(x: Any, names: tuple[str, ...], intercept: bool, argument: str) -> SparsePredictors:
    """A private copy, in compressed columns without repeats."""
    from scipy.sparse import csc_array

    if x.ndim != 2 or x.dtype.kind not in "biuf":
        raise InputError(f"A sparse '{argument}' must be a matrix of real numbers.")
    check_column_count(x.shape[1], names, argument)
    stored = csc_array(x, dtype=np.float64, copy=True)
    stored.sum_duplicates()
    layout = Layout.of_matrix(names, intercept)
    return SparsePredictors(layout, (None,), unlabelled(x.shape[0]), stored=stored)


def sparse_data(x: Any, y: object, weights: object, offset: object, intercept: bool) -> MatrixData:
    """As `matrix_data`, which checks everything but x."""
    names = numerals(x.shape[-1], "V")
    predictors = read_sparse(x, names, intercept, "x")
    if not names:
        raise InputError("'x' has no columns.")
    stored = predictors.stored
    if not (finite := np.isfinite(stored.data)).all():
        at = int(np.searchsorted(stored.indptr, finite.argmin(), side="right")) - 1
        column = Numeric(stored[:, [at]].toarray().ravel())
        refuse_gaps(column, f"The column '{names[at]}' of 'x'", predictors.index)
    rest = matrix_data(np.zeros(predictors.n), y, weights=weights, offset=offset)
    design = MatrixDesign(names, False, intercept)
    return replace(rest, design=design, predictors=replace(predictors, offset=rest.offset))


def is_mostly_zeros(predictors: Predictors) -> bool:
    """Whether the matrix came sparse, or dummies of many levels are most of its columns."""
    layout = predictors.layout
    dummies = sum(layout.widths[term] for term in layout.dummy_terms)
    return isinstance(predictors, SparsePredictors) or 2 * dummies > len(layout.names)


def smallest_matrix_of(predictors: Predictors) -> "Floats | Sparse":
    """As `matrix_of`, but sparse too where a formula makes mostly zeros."""
    is_compact = predictors.layout.dummy_terms and is_mostly_zeros(predictors)
    if not is_compact or (compact := predictors.rows().compact) is None:
        return matrix_of(predictors)
    from scipy.sparse import csr_array

    block, _ = compact.block(slice(0, predictors.n))
    count, stored = block.values.shape
    columns = np.column_stack(np.broadcast_arrays(*map(block.columns, range(stored))))
    parts = block.values.ravel(), columns.ravel(), np.arange(count + 1) * stored
    matrix = csr_array(parts, shape=(count, len(predictors.layout.names))).tocsc()
    matrix.eliminate_zeros()
    return matrix


def matrix_of(predictors: Predictors) -> "Floats | Sparse":
    """The whole matrix, sparse or contiguous. It may be the user's own: never write to it."""
    if isinstance(predictors, SparsePredictors):
        return predictors.sparse()
    matrix = predictors.dense()
    return matrix if matrix.flags.forc else np.array(matrix, order="K")
