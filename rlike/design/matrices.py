"""The x and y of a matrix call, such as glmnet(x, y), and the new rows that its fit is given."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from rlike.arrays import is_text, numerals
from rlike.design.keeping import Checksum, keep
from rlike.design.layout import Layout, Part
from rlike.design.model_data import ModelData
from rlike.design.predictors import Predictors
from rlike.design.row_arguments import RowArguments, check_weights
from rlike.design.sources import Index, Snapshot, Source, as_source
from rlike.design.variables import infinite_rows, is_clean
from rlike.errors import InputError, listing
from rlike.expressions.coerce import as_floats
from rlike.expressions.convert import as_value
from rlike.expressions.foreign import column_names, library_of
from rlike.expressions.values import Factor, Logical, Matrix, Numeric, Value, copied, incomplete_rows, length
from rlike.pairing import Pairing
from rlike.row_results import index_of


@dataclass(frozen=True)
class MatrixDesign:
    """`named` says whether the user named the columns; new rows are then matched by name."""

    names: tuple[str, ...]
    named: bool
    intercept: bool

    def read(self, newdata: object, argument: str = "newx") -> Predictors:
        """The predictors of new rows. A row with a missing value stays, as NaN."""
        if isinstance(newdata, pd.Series) and len(self.names) > 1:
            newdata = newdata.to_frame().T if self.named and is_text(newdata.index) else newdata.to_numpy()
        if _is_array(newdata):
            matrix = _as_matrix(newdata, argument, one_row=len(self.names) > 1)
            check_column_count(matrix.values.shape[1], self.names, argument)
            return _of_matrix(matrix, self, newdata)
        source = _as_table(newdata, argument)
        if not self.named or source.names == self.names or not _has_names(source):
            check_column_count(len(source.names), self.names, argument)
            return _of_columns(source, source.names, self, argument)
        given = set(source.names)
        if absent := [name for name in self.names if name not in given]:
            raise InputError(f"'{argument}' lacks columns that the fit has: {listing(absent)}.")
        return _of_columns(source, self.names, self, argument)


def check_column_count(count: int, names: tuple[str, ...], argument: str) -> None:
    if count != len(names):
        raise InputError(f"'{argument}' has {count:,} columns, but the fit has {len(names):,}.")


MatrixData: TypeAlias = ModelData[MatrixDesign]


def _v_names(count: int) -> tuple[str, ...]:
    return numerals(count, "V")


def matrix_data(
    x: object,
    y: object = None,
    *,
    weights: object = None,
    offset: object = None,
    intercept: bool = True,
    naming: Callable[[int], tuple[str, ...]] = _v_names,
    arguments: tuple[str, str] = ("x", "y"),
) -> MatrixData:
    """Checks a matrix call's inputs, which must be complete. `naming` names so many unnamed columns."""
    x_name, y_name = arguments
    design, predictors = _read_training(x, x_name, intercept, naming)
    if not predictors.n or not design.names:
        raise InputError(f"'{x_name}' has {predictors.n:,} rows and {len(design.names):,} columns.")
    index, response, extras = predictors.index, None, dict[str, Numeric]()
    pairing = Pairing(index, f"'{x_name}'")
    if y is not None:
        response = as_value(pairing.take(y, y_name), y_name)
        if length(response) != predictors.n:
            raise InputError(
                f"'{x_name}' has {predictors.n:,} rows, but '{y_name}' has {length(response):,}."
            )
    if given := {name: one for name, one in (("weights", weights), ("offset", offset)) if one is not None}:
        rows = RowArguments(index)
        rows.pairing = pairing
        extras = {name: rows.numbers(values, name) for name, values in given.items()}
        rows.check_matched(None, None)
    with np.errstate(all="ignore"):
        _check_predictors(predictors, x_name)
        for name, value in ({y_name: response} | extras).items():
            if value is not None and not is_clean(value):
                refuse_gaps(value, f"'{name}'", index)
    row_weights = np.array(extras["weights"].values) if "weights" in extras else None
    if row_weights is not None:
        check_weights(row_weights, index)
    if "offset" in extras:
        predictors = replace(predictors, offset=np.array(extras["offset"].values))
    return ModelData(design, predictors, response and copied(response), y_name, row_weights)


def _read_training(
    x: object, name: str, intercept: bool, naming: Callable[[int], tuple[str, ...]]
) -> tuple[MatrixDesign, Predictors]:
    if _is_array(x):
        checksums: list[Checksum] = []
        matrix = _as_matrix(keep(x, name, checksums), name, one_row=False)
        design = MatrixDesign(naming(matrix.values.shape[1]), False, intercept)
        return design, _of_matrix(matrix, design, x, tuple(checksums))
    source = _as_table(x, name)
    design = MatrixDesign(source.names, _has_names(source), intercept)
    if (whole := source.as_matrix()) is not None:
        checksums = []
        kept = _of_matrix(Matrix(keep(whole, name, checksums)), design, x, tuple(checksums))
        return design, replace(
            kept, owner=Snapshot(source if checksums else source.copied(), {}, checksums, not checksums)
        )
    return design, _of_columns(source.snapshot(source.names, name), source.names, design, name)


def _is_array(x: object) -> bool:
    if isinstance(x, np.ndarray | list | tuple | range):
        return True
    return library_of(x) in ("polars", "pyarrow") and column_names(x) is None


def _as_table(x: object, argument: str) -> Source:
    source = as_source(x.to_frame() if isinstance(x, pd.Series) else x, argument)
    return source.loaded(source.names)


def _has_names(source: Source) -> bool:
    """A DataFrame made from an array has only column numbers."""
    return any(name != str(position) for position, name in enumerate(source.names))


def _as_matrix(x: object, argument: str, one_row: bool) -> Matrix:
    if isinstance(x, list | tuple):
        # Faster than item by item, which is left to say what is wrong with a ragged list.
        with suppress(ValueError):
            x = np.asarray(x)
    value = _as_numbers(as_value(x, argument), f"'{argument}'")
    if isinstance(value, Matrix):
        return value
    return Matrix(value.values[None, :] if one_row else value.values[:, None])


def _as_numbers(value: Value, what: str) -> Numeric | Matrix:
    if isinstance(value, Factor):
        raise InputError(
            f"{what} is text or a factor, and a matrix call takes numbers. Use a formula, or model_matrix()."
        )
    return Numeric(as_floats(value)) if isinstance(value, Logical) else value


def _of_matrix(
    matrix: Matrix, design: MatrixDesign, given: object, checksums: tuple[Checksum, ...] = ()
) -> Predictors:
    layout = Layout.of_matrix(design.names, design.intercept)
    return Predictors(layout, (matrix,), index_of([given], len(matrix.values)), checksums=checksums)


def _of_columns(source: Source, names: tuple[str, ...], design: MatrixDesign, argument: str) -> Predictors:
    whole = source.as_matrix() if names == source.names else None
    if whole is not None:
        return replace(_of_matrix(Matrix(whole), design, None), labels=source.index)
    index = source.index
    values = tuple(_column_of(source, name, len(index), argument) for name in names)
    parts = tuple((Part(position),) for position in range(len(names)))
    layout = Layout(design.names, design.intercept, parts, (1,) * len(names), {})
    return Predictors(layout, values, index, checksums=tuple(source.checksums), owner=source)


def _column_of(source: Source, name: str, rows: int, argument: str) -> Numeric | Matrix:
    what = f"The column '{name}' of '{argument}'"
    value = _as_numbers(as_value(source.column(name), name), what)
    # A dict can hold arrays of any shape.
    if value.values.shape not in ((rows,), (rows, 1)):
        raise InputError(f"{what} must be a vector of {rows:,} numbers, but has shape {value.values.shape}.")
    return value


def _check_predictors(predictors: Predictors, argument: str) -> None:
    def is_known_finite(value: Value) -> bool:
        return isinstance(value, Matrix) and any(
            checksum.found_finite(value.values) for checksum in predictors.checksums
        )

    if all(value is None or is_known_finite(value) or is_clean(value) for value in predictors.values):
        return
    for name, column in zip(predictors.layout.names, predictors.dense().T, strict=True):
        refuse_gaps(Numeric(column), f"The column '{name}' of '{argument}'", predictors.index)


def refuse_gaps(value: Value, what: str, index: Index) -> None:
    for rows, problem in ((incomplete_rows(value), "missing (NA)"), (infinite_rows(value), "infinite (Inf)")):
        if rows.any():
            raise InputError(
                f"{what} is {problem} in row {listing(index[rows].tolist(), 3)}. Drop or fill those rows."
            )
