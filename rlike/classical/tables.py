"""Tables of counts, with their proportions and margins."""

import numbers
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rlike.arguments import as_strings, match_option, public
from rlike.arrays import as_index
from rlike.calls.variables import variable_arguments
from rlike.classical.counts import as_cells, tabulate
from rlike.design.columns import columns_in, formula_values, paired_values
from rlike.design.grouped_samples import grouping
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument
from rlike.errors import ArgumentError, InputError, listing
from rlike.expressions import coerce
from rlike.expressions.convert import as_value
from rlike.expressions.values import Factor, Matrix, Value, array_of, is_missing
from rlike.formulas.terms import as_formula
from rlike.reports.count_tables import Cells

_MISSING = "<NA>"


def _classified(value: Value, name: str, use_na: str, excluded: Value | None) -> Factor:
    """A variable as an axis of a table."""
    factor = grouping(value, name)
    if isinstance(value, Factor) and value.is_text:
        factor = coerce.drop_unused(factor)
    gaps = factor.codes < 0 if use_na != "no" else None
    if excluded is not None:
        dropped = coerce.matched(excluded, factor.levels)[1]
        kept = tuple(level for at, level in enumerate(factor.levels) if at not in dropped)
        factor = coerce.with_levels(factor, kept)
    if gaps is None or (use_na == "ifany" and not gaps.any()):
        return factor
    codes = np.where(gaps, len(factor.levels), factor.codes.astype(np.intp))
    return Factor(codes, (*factor.levels, _MISSING))


def _exclusions(exclude: object, use_na: str | None) -> tuple[Value | None, str]:
    """As in R, a list of exclusions that lacks NA asks for the missing values to be counted."""
    excluded = None if exclude is None else as_value(exclude, "exclude")
    if use_na is None:
        use_na = "no" if excluded is None or is_missing(excluded).any() else "ifany"
    return excluded, match_option(use_na, "useNA", ("no", "ifany", "always"))


@public
def table(
    *vectors: object,
    exclude: object = None,
    useNA: str | None = None,
    dnn: str | Sequence[str] | None = None,
    **named: object,
) -> Any:
    """Counts the rows in each combination of the values of some vectors.

    Parameters
    ----------
    *vectors
        Vectors with the same rows, or one frame. As in R, a plain variable gives its name to its axis.
    exclude
        Values to leave out. Unless they include a missing value, those are then counted.
    useNA
        Whether missing values get the label "<NA>": "no", the default, "ifany" or "always".
    dnn
        A name for each axis.
    **named
        More vectors, each under the name of its axis.

    Returns
    -------
    A DataFrame for two vectors, and otherwise a Series with a level of its index for each. The labels are
    text, and it prints as R's table.

    >>> table(["a", "b", "a"]).to_dict()
    {'a': 2, 'b': 1}
    """
    for name, value in named.items():
        if np.isscalar(value):
            raise ArgumentError(f"table() has no option '{name}'. It has 'exclude', 'useNA' and 'dnn'.")
    columns = columns_in(vectors[0], "vectors") if len(vectors) == 1 and not named else None
    if columns is None:
        titles = [*variable_arguments("table", vectors), *named]
        keys = [
            title if titles.count(title) == 1 and title else f"vector {at}"
            for at, title in enumerate(titles, 1)
        ]
        columns = dict(zip(keys, [*vectors, *named.values()], strict=True))
    else:
        titles = list(columns)
    if not columns:
        raise ArgumentError("table() needs at least one vector to count.")
    if dnn is not None:
        titles = as_strings(dnn)
        if len(titles) != len(columns):
            raise InputError(f"'dnn' has {len(titles)} names for {len(columns)} vectors.")
    excluded, use_na = _exclusions(exclude, useNA)
    values = paired_values(columns)
    if len({array_of(value).size for value in values.values()}) > 1:
        raise InputError("The vectors must have the same length, but one of them has several columns.")
    factors = [_classified(value, name, use_na, excluded) for name, value in values.items()]
    return tabulate(factors, titles).labelled()


@public
def xtabs(
    formula: FormulaLike = "~ .",
    data: object = None,
    subset: RowArgument = None,
    *,
    na_action: object = "na.pass",
    na_rm: bool = False,
    addNA: bool = False,
    exclude: object = None,
    drop_unused_levels: bool = False,
    env: Environment | None = None,
) -> Any:
    """A table from a formula: "~ a + b" counts rows, and "n ~ a + b" adds up `n`.

    Parameters
    ----------
    formula
        The variables to classify by. A `cbind` on the left adds an axis for its columns.
    data, subset, env
        As in `lm`.
    na_action
        "na.omit" drops incomplete rows first.
    na_rm
        Whether to pass over missing values on the left, which otherwise make their cell NaN.
    addNA
        Whether missing values on the right get the label "<NA>".
    exclude
        Values on the right to leave out.
    drop_unused_levels
        Whether to leave out the levels that have no rows.

    Returns
    -------
    A table, as from `table`.

    >>> from rlike import data
    >>> int(xtabs("~ cyl + am", data("mtcars")).loc["8", "0"])
    12
    """
    model = as_formula(formula)
    values = formula_values(model, data, subset, env, na_action)
    name, response = ("", None) if model.response is None else next(iter(values.items()))
    values.pop(name, None)
    if not values:
        raise InputError(f"The formula must name variables to classify by, as in '~ a + b', not '{model}'.")
    excluded, use_na = _exclusions(exclude, "ifany" if addNA else "no")
    factors = [_classified(value, label, use_na, excluded) for label, value in values.items()]
    factors = [coerce.drop_unused(factor) for factor in factors] if drop_unused_levels else factors
    if response is None:
        return tabulate(factors, list(values)).labelled()
    if isinstance(response, Factor):
        raise InputError(f"'{name}', on the left of the formula, must be numbers to add up.")
    weights = coerce.as_floats(response)
    weights = np.where(np.isnan(weights), 0, weights) if na_rm else weights
    if isinstance(response, Matrix):
        layers = [tabulate(factors, list(values), column) for column in weights.T]
        labels = as_index(response.names or [str(at + 1) for at in range(len(layers))])
        cells = Cells(np.stack([one.values for one in layers], axis=-1), (*layers[0].axes, labels))
    else:
        cells = tabulate(factors, list(values), weights)
    if array_of(response).dtype.kind in "iu" and np.abs(cells.values).sum() < 2**53:
        cells = replace(cells, values=cells.values.astype(np.int64))
    return cells.labelled()


def _axes(cells: Cells, margin: object) -> list[int]:
    """The axes that `margin` names, or numbers from 1."""
    titles, found = cells.titles(), []
    for one in margin if isinstance(margin, Iterable) and not isinstance(margin, str) else [margin]:
        if isinstance(one, str) and one and one in titles:
            found.append(titles.index(one))
        elif isinstance(one, numbers.Real) and one in range(1, len(titles) + 1):
            found.append(int(float(one)) - 1)
        else:
            named = f", or a name among {listing(titles)}" if all(titles) else ""
            raise InputError(
                f"'margin' must be from 1 to {len(titles)}, where 1 is the rows{named}; not {one!r}."
            )
    return found


@public
def prop_table(x: object, margin: int | str | Sequence[int | str] | None = None) -> Any:
    """A table's entries as shares of its total, or of the totals of its rows or columns.

    Parameters
    ----------
    x
        A table, a frame or an array of numbers.
    margin
        The axes within which the shares add up to 1, by name or by R's number: 1 for rows, 2 for columns.

    Returns
    -------
    A table with the labels of `x`, or an array if it has none.

    >>> prop_table(table(["a", "b", "a", "a"])).tolist()
    [0.75, 0.25]
    """
    cells = as_cells(x, "x")
    kept = [] if margin is None else _axes(cells, margin)
    others = tuple(axis for axis in range(cells.values.ndim) if axis not in kept)
    with np.errstate(all="ignore"):
        shares = cells.values / cells.values.sum(axis=others, keepdims=True)
    return shares if isinstance(x, np.ndarray | list | tuple) else Cells(shares, cells.axes).labelled()


@public
def addmargins(
    A: object,
    margin: int | str | Sequence[int | str] | None = None,
    FUN: Callable[..., Any] | None = None,
    quiet: bool = False,
) -> Any:
    """A table with its totals added.

    Parameters
    ----------
    A
        A table, a frame or an array of numbers.
    margin
        The axes to extend, by name or by R's number: 1 adds a row, and 2 a column. The default is all.
    FUN
        A function of a vector to use in place of the sum. Its name labels the margin.
    quiet
        Not needed: nothing is printed.

    Returns
    -------
    A table.

    >>> addmargins(table(["a", "b", "a"])).to_dict()
    {'a': 2, 'b': 1, 'Sum': 3}
    """
    cells = as_cells(A, "A")
    values, axes = cells.values, list(cells.axes)
    label = "Sum" if FUN is None else getattr(FUN, "__name__", "FUN").replace("<lambda>", "FUN")
    for axis in range(values.ndim) if margin is None else _axes(cells, margin):
        added = values.sum(axis) if FUN is None else np.apply_along_axis(FUN, axis, values)
        if np.ndim(added) == values.ndim:
            raise InputError("'FUN' must give one number for a vector.")
        values = np.concatenate([values, np.expand_dims(added, axis)], axis)
        axes[axis] = pd.Index([*axes[axis], label], name=axes[axis].name)
    return Cells(values, tuple(axes)).labelled()
