"""R's cor, and the pairing of columns that var and cov share with it."""

from typing import Any

import numpy as np
import pandas as pd

from rlike.arguments import match_option, public
from rlike.arrays import Bools, Floats, Labels, frame_over
from rlike.errors import InputError, listing, warn
from rlike.expressions.convert import as_value
from rlike.expressions.operands import Operand
from rlike.expressions.population import Moments
from rlike.expressions.row_order import ranks
from rlike.expressions.values import Matrix
from rlike.formulas.nodes import Name
from rlike.pairing import paired_together

_USES = ("everything", "all.obs", "complete.obs", "na.or.complete", "pairwise.complete.obs")
_BLOCK_CELLS, _FEWEST_BLOCK_ROWS = 1 << 17, 1024
# Up to here, listing every pair of rows beats sorting for each pair of columns.
_KENDALL_LISTED_ROWS = 200


@public
def cor(x: object, y: object = None, use: str = "everything", method: str = "pearson") -> Any:
    """The correlation of two columns, or a table of those between the columns of `x` (and of `y`).

    Parameters
    ----------
    x, y
        Vectors, matrices or frames with the same rows. Without `y`, the columns of `x` go with each other.
    use
        What a missing value does. Under "everything" it makes a correlation NaN, and under "all.obs" it is
        an error. "complete.obs" and "na.or.complete" drop its row, and "pairwise.complete.obs" drops it
        only for the pairs of its column.
    method
        "pearson", "kendall" or "spearman".

    Returns
    -------
    One number for two vectors, and otherwise a DataFrame.

    >>> round(cor([1, 2, 3, 4], [1, 3, 2, 10], method="spearman"), 2)
    0.8
    """
    use = match_option(use, "use", _USES)
    method = match_option(method, "method", ("pearson", "kendall", "spearman"))
    sides, first, second = paired_columns(x, y)
    if y is None and not isinstance(sides[0].value, Matrix):
        raise InputError("cor() needs both 'x' and 'y', or a data frame or a matrix as 'x'.")
    with np.errstate(all="ignore"):
        values = _with_missing(first, second, use, method)
    if np.isnan(values).any():
        _warn_of_constants(sides)
    if y is None and len(first) > 1 and use != "pairwise.complete.obs":
        np.fill_diagonal(values, 1)
    return by_pair(values, sides, x, y)


def paired_columns(x: object, y: object) -> tuple[list[Operand], Floats, Floats]:
    """The arguments that were given, and the columns of each side. Without `y`, both sides are `x`."""
    x, y = paired_together(x, y)
    sides = [_operand(x, "x")] if y is None else [_operand(x, "x"), _operand(y, "y")]
    first = sides[0].columns()
    second = first if y is None else sides[1].columns()
    if len(first) != len(second):
        raise InputError(f"'x' has {len(first):,} rows but 'y' has {len(second):,}.")
    return sides, first, second


def by_pair(values: Floats, sides: list[Operand], x: object, y: object) -> float | pd.DataFrame:
    """One number for two vectors, or else a table with the names of the columns."""
    if not any(isinstance(side.value, Matrix) for side in sides):
        return float(values.item())
    return frame_over(values, _labels(x, sides[0]), _labels(x if y is None else y, sides[-1]))


def _operand(given: object, argument: str) -> Operand:
    name = given.name if isinstance(given, pd.Series) and isinstance(given.name, str) else argument
    return Operand(as_value(given, name), Name(name))


def _labels(given: object, side: Operand) -> Labels:
    if isinstance(given, pd.DataFrame):
        return given.columns
    if isinstance(side.value, Matrix) and side.value.names:
        return side.value.names
    if isinstance(given, pd.Series) and given.name is not None:
        return pd.Index([given.name])
    return pd.RangeIndex(side.columns().shape[1])


def _warn_of_constants(sides: list[Operand]) -> None:
    constant: list[str] = []
    for side in sides:
        columns, names = side.columns(), side.value.names if isinstance(side.value, Matrix) else None
        if len(columns) > 1:
            flat = np.flatnonzero(np.fmin.reduce(columns) == np.fmax.reduce(columns))
            constant += [names[place] if names else side.label.strip("'") for place in flat]
    if constant:
        warn(f"The standard deviation is zero for {listing(constant)}, so its correlations are NaN.")


def _with_missing(x: Floats, y: Floats, use: str, method: str) -> Floats:
    if use == "everything":
        return _correlations(x, y, method)
    complete = ~np.isnan(x).any(axis=1) if y is x else ~(np.isnan(x).any(axis=1) | np.isnan(y).any(axis=1))
    if complete.all():
        return _correlations(x, y, method)
    if use == "all.obs":
        raise InputError("There are missing observations, which use='all.obs' does not allow.")
    if use == "pairwise.complete.obs":
        return _pairwise(x, y, method)
    if use == "complete.obs" and not complete.any():
        raise InputError("There are no complete rows. Try use='pairwise.complete.obs'.")
    kept = x[complete]
    return _correlations(kept, kept if y is x else y[complete], method)


def _correlations(x: Floats, y: Floats, method: str) -> Floats:
    if len(x) < 2:
        return np.full((x.shape[1], y.shape[1]), np.nan)
    if method == "pearson":
        return _pearson(x, y)
    if method == "kendall" and len(x) > _KENDALL_LISTED_ROWS:
        return _kendall_by_sorting(x, y)
    ranked = _ranked(x)
    other = ranked if y is x else _ranked(y)
    return _pearson(ranked, other) if method == "spearman" else _kendall_by_listing(ranked, other)


def _ranked(x: Floats) -> Floats:
    ranked = np.empty(x.shape, order="F")
    for place, column in enumerate(x.T):
        ranked[:, place] = np.nan if np.isnan(column).any() else ranks(np.ascontiguousarray(column))
    return ranked


def _cosines(products: Floats, x_squares: Floats, y_squares: Floats) -> Floats:
    cosines: Floats = (products / np.sqrt(x_squares)[:, None] / np.sqrt(y_squares)).clip(-1, 1)
    return cosines


def centres(x: Floats) -> Floats:
    """The means, exact for a constant column so that it centres to zeros."""
    means: Floats = x.sum(axis=0) / len(x)
    for place in (np.abs(means - x[:1]) <= 1e-6 * np.abs(means)).nonzero()[1]:
        means[place] = Moments.of(x[:, place]).mean
    return means


def _pearson(x: Floats, y: Floats) -> Floats:
    """Centres a block of rows at a time, so the data is never copied whole."""
    x_centres = centres(x)
    y_centres = x_centres if y is x else centres(y)
    products = np.zeros((x.shape[1], y.shape[1]))
    x_squares, y_squares = np.zeros(x.shape[1]), np.zeros(y.shape[1])
    rows = max(_BLOCK_CELLS // max(x.shape[1], 1), _FEWEST_BLOCK_ROWS)
    for start in range(0, len(x), rows):
        x_block = x[start : start + rows] - x_centres
        y_block = x_block if y is x else y[start : start + rows] - y_centres
        products += x_block.T @ y_block
        if y is not x:
            x_squares += np.vecdot(x_block.T, x_block.T)
            y_squares += np.vecdot(y_block.T, y_block.T)
    if y is not x:
        return _cosines(products, x_squares, y_squares)
    cosines = _cosines(products, products.diagonal(), products.diagonal())
    return (cosines + cosines.T) / 2


def _kendall_by_listing(x: Floats, y: Floats) -> Floats:
    """Kendall's tau-b is the cosine between the signs of all differences of rows."""
    earlier, later = np.triu_indices(len(x), 1)
    x_signs = np.sign(x[earlier] - x[later])
    y_signs = x_signs if y is x else np.sign(y[earlier] - y[later])
    return _cosines(x_signs.T @ y_signs, np.abs(x_signs).sum(axis=0), np.abs(y_signs).sum(axis=0))


def _kendall_by_sorting(x: Floats, y: Floats) -> Floats:
    from scipy.stats import kendalltau

    values = np.empty((x.shape[1], y.shape[1]))
    for i, j in np.ndindex(values.shape):
        values[i, j] = (
            values[j, i] if y is x and j < i else kendalltau(x[:, i], y[:, j], method="asymptotic")[0]
        )
    return values


def _pairwise(x: Floats, y: Floats, method: str) -> Floats:
    shape = (x.shape[1], y.shape[1])
    values, doubtful = (
        _pairwise_pearson(x, y) if method == "pearson" else (np.empty(shape), np.ones(shape, bool))
    )
    for i, j in np.argwhere(doubtful):
        if y is x and j < i and doubtful[j, i]:
            values[i, j] = values[j, i]
        else:
            both = ~(np.isnan(x[:, i]) | np.isnan(y[:, j]))
            values[i, j] = _correlations(x[both, i, None], y[both, j, None], method).item()
    return values


def _pairwise_pearson(x: Floats, y: Floats) -> tuple[Floats, Bools]:
    """All pairs from sums over their shared rows, and the pairs for which those sums lose digits."""

    def centred(columns: Floats) -> tuple[Floats, Floats]:
        present = ~np.isnan(columns)
        means = columns.sum(axis=0, where=present) / present.sum(axis=0)
        return np.where(present, columns - means, 0), present.astype(np.float64)

    x_values, x_present = centred(x)
    y_values, y_present = (x_values, x_present) if y is x else centred(y)
    counts, x_sums, x_squares = x_present.T @ y_present, x_values.T @ y_present, (x_values**2).T @ y_present
    y_sums, y_squares = (
        (x_sums.T, x_squares.T) if y is x else (x_present.T @ y_values, x_present.T @ y_values**2)
    )
    x_spread, y_spread = x_squares - x_sums**2 / counts, y_squares - y_sums**2 / counts
    values = (x_values.T @ y_values - x_sums * y_sums / counts) / (np.sqrt(x_spread) * np.sqrt(y_spread))
    return values.clip(-1, 1), ~((x_spread > 1e-3 * x_squares) & (y_spread > 1e-3 * y_squares))
