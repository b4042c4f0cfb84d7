"""Factors and their codings, outside a formula."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from rlike.arguments import public
from rlike.arrays import IS_PANDAS_2, numerals, table
from rlike.base.direct import given, run
from rlike.errors import ArgumentError, InputError
from rlike.expressions import coerce
from rlike.expressions.contrasts import contrast_for
from rlike.expressions.convert import as_pandas, as_value
from rlike.expressions.foreign import column_names, library_of
from rlike.expressions.value_labels import value_labels_of
from rlike.expressions.values import LOGICAL_LEVELS, Factor, Logical, Matrix, Numeric, Value, kind, length
from rlike.row_results import index_of, row_vector

# Without an index there is none to invent: a numbered one would misalign when stored in a frame.
Column: TypeAlias = "pd.Series[Any] | Any"


def _like(x: object, value: Value) -> Column:
    column = as_pandas(value)
    if library_of(x) == "polars":
        return row_vector(column, index_of([x], len(column)), getattr(x, "name", None))
    return pd.Series(column, index=x.index, name=x.name, copy=False) if isinstance(x, pd.Series) else column


@public
def factor(
    x: object,
    levels: object = None,
    labels: object = None,
    exclude: object = np.nan,
    ordered: bool | None = None,
) -> Column:
    """A categorical Series with `x`'s index, or a Categorical if `x` has no index.

    Parameters
    ----------
    x
        A vector.
    levels
        The values to take as levels, in order; by default the sorted distinct values.
    labels
        The names of the levels; by default the values as text.
    exclude
        The values that are no level, and so become missing. None makes NA a level.
    ordered
        Whether the levels are ordered.

    Returns
    -------
    A categorical Series with the index of `x`, or a Categorical if `x` has no index.

    >>> factor([8, 4, 8], labels=["small", "large"]).tolist()
    ['large', 'small', 'large']
    """
    options = given({"levels": levels, "labels": labels, "ordered": ordered})
    return _like(x, run("factor", x, options | {"exclude": exclude})[0])


@public
def as_factor(x: object, levels: str = "default", ordered: bool | None = None) -> Column:
    """A factor of a labelled column's labels, as haven's. Of any other column, R's as.factor.

    That is `factor(x)`, except that a factor keeps its unused levels.

    Parameters
    ----------
    x
        A column, or a pandas DataFrame, of which only the labelled columns are converted.
    levels
        What names the levels of a labelled column: "default" (the label, or the code if it has none),
        "labels" (other codes become missing), "values" or "both".
    ordered
        Whether the factor is ordered; by default, only if `x` is.

    Returns
    -------
    A categorical Series with `x`'s index, a Categorical if `x` has no index, or a data frame.

    >>> as_factor([8, 4, 8]).categories.tolist()
    ['4', '8']
    """
    if isinstance(x, pd.DataFrame):
        result = x.copy(deep=IS_PANDAS_2)
        for place, (_, column) in enumerate(x.items()):
            if value_labels_of(column):
                result.isetitem(place, as_factor(column, levels, ordered).array)
        return result
    if column_names(x) is not None:
        raise ArgumentError("as_factor() takes a column or a pandas DataFrame, and no other frame.")
    labels, codes = value_labels_of(x), x
    if labels and labels.missing:
        # Whoever kept the codes that SPSS declares missing wants to see them.
        codes = Numeric(np.asarray(x), labels=labels)
    return _like(x, run("as_factor", codes, given({"levels": levels, "ordered": ordered}))[0])


@public
def levels(x: object) -> list[str]:
    """The levels of a factor, or of text as a model would order them.

    Parameters
    ----------
    x
        A factor, or a vector to make one of.

    Returns
    -------
    A list of strings.

    >>> levels(["b", "B", "a"])
    ['a', 'b', 'B']
    """
    return list(coerce.as_factor(run("as.factor", x, {})[0]).levels)


@public
def ordered(x: object, levels: object = None, labels: object = None, exclude: object = np.nan) -> Column:
    """An ordered factor, which a model codes by polynomial contrasts.

    Parameters
    ----------
    x
        A vector.
    levels
        The values to take as levels, in order; by default the sorted distinct values.
    labels
        The names of the levels; by default the values as text.
    exclude
        The values that are no level, and so become missing. None makes NA a level.

    Returns
    -------
    A categorical Series with the index of `x`, or a Categorical if `x` has no index.

    >>> ordered(["low", "high"], levels=["low", "high"]).max()
    'high'
    """
    return factor(x, levels, labels, exclude, ordered=True)


@public
def relevel(x: object, ref: str | int) -> Column:
    """The factor with `ref`, a label or a position from 1, as its first level: the baseline of a model.

    Parameters
    ----------
    x
        An unordered factor.
    ref
        The level to put first: its label, or its position from 1.

    Returns
    -------
    A new factor with the same values.

    >>> relevel(["a", "b", "c"], ref="b").categories.tolist()
    ['b', 'a', 'c']
    """
    return _like(x, run("relevel", x, {"ref": ref})[0])


@public
def droplevels(x: object) -> Column:
    """The factor, or a data frame's factors, without the levels that do not occur.

    Parameters
    ----------
    x
        A factor or a pandas DataFrame.

    Returns
    -------
    A new factor or frame.

    >>> droplevels(factor(["b"], levels=["a", "b"])).categories.tolist()
    ['b']
    """
    if not isinstance(x, pd.DataFrame):
        if column_names(x) is not None:
            raise ArgumentError("droplevels() takes a column or a pandas DataFrame, and no other frame.")
        return _like(x, run("droplevels", x, {})[0])
    result = x.copy(deep=IS_PANDAS_2)
    for place, (_, column) in enumerate(x.items()):
        if isinstance(column.array, pd.Categorical):
            result.isetitem(place, column.array.remove_unused_categories())
    return result


@public
def cut(
    x: object,
    breaks: object,
    labels: object = None,
    include_lowest: bool = False,
    right: bool = True,
    dig_lab: int = 3,
    ordered_result: bool = False,
) -> Column:
    """Finds the interval that each number falls in.

    Parameters
    ----------
    x
        The numbers.
    breaks
        The count of equal intervals, or their limits.
    labels
        The names of the intervals; by default such as "(0,5]". False gives their numbers instead.
    include_lowest
        Whether the outermost open end is closed too.
    right
        Whether intervals are closed on the right rather than on the left.
    dig_lab
        The significant digits of the limits in the default labels.
    ordered_result
        Whether the factor is ordered.

    Returns
    -------
    A factor, which is missing for numbers outside all the intervals.

    >>> cut([1, 5, 10], [0, 5, 10]).tolist()
    ['(0,5]', '(0,5]', '(5,10]']
    """
    options = {"breaks": breaks, "labels": labels, "include.lowest": include_lowest, "right": right}
    return _like(x, run("cut", x, options | {"dig.lab": dig_lab, "ordered_result": ordered_result})[0])


@public
def contrasts(x: object, contrasts: bool = True) -> pd.DataFrame:
    """Shows how a model codes a factor by default.

    Parameters
    ----------
    x
        A factor, text or a logical vector.
    contrasts
        Whether to give contrasts. False gives an indicator column for every level.

    Returns
    -------
    A DataFrame with a row for each level and a column for each coefficient.

    >>> contrasts(["no", "yes"])
         yes
    no   0.0
    yes  1.0
    """
    name = str(x.name) if isinstance(x, pd.Series) and x.name is not None else "x"
    value = as_value(x, name)
    if not isinstance(value, Factor | Logical):
        raise InputError(f"Contrasts apply only to factors, and '{name}' is {kind(value)}. Use factor().")
    coded = Factor(value.codes, LOGICAL_LEVELS) if isinstance(value, Logical) else coerce.as_factor(value)
    default = "contr.poly" if coded.ordered else "contr.treatment"
    contrast = contrast_for(coded.contrast or default, coded.levels, name)
    return _coding(Matrix(contrast.matrix, contrast.suffixes), coded.levels, contrasts)


def _coding(matrix: Matrix, levels: tuple[str, ...], contrasts: bool) -> pd.DataFrame:
    if contrasts:
        return table(matrix.values, levels, matrix.names or ())
    return table(np.eye(len(levels)), levels, levels)


def _named_coding(function: str, n: object, contrasts: bool, **options: object) -> pd.DataFrame:
    matrix = run(function, n, given(options))[0]
    assert isinstance(matrix, Matrix)
    value = as_value(n, "n")
    return _coding(
        matrix, tuple(coerce.texts_of(value)) if length(value) > 1 else numerals(length(matrix)), contrasts
    )


@public
def contr_treatment(n: object, base: int = 1, contrasts: bool = True) -> pd.DataFrame:
    """Contrasts of each level with a baseline level.

    Parameters
    ----------
    n
        The levels, or how many there are.
    base
        The position of the baseline, from 1.
    contrasts
        Whether to give contrasts. False gives an indicator column for every level.

    Returns
    -------
    A DataFrame with a row for each level and a column for each contrast.

    >>> contr_treatment(["a", "b", "c"], base=2).columns.tolist()
    ['a', 'c']
    """
    return _named_coding("contr.treatment", n, contrasts, base=base)


@public
def contr_SAS(n: object, contrasts: bool = True) -> pd.DataFrame:
    """Each level against the last.

    Parameters
    ----------
    n
        The levels, or how many there are.
    contrasts
        Whether to give contrasts. False gives an indicator column for every level.

    Returns
    -------
    A DataFrame with a row for each level and a column for each contrast.

    >>> contr_SAS(["a", "b", "c"]).columns.tolist()
    ['a', 'b']
    """
    return _named_coding("contr.SAS", n, contrasts)


@public
def contr_sum(n: object, contrasts: bool = True) -> pd.DataFrame:
    """Effects that sum to zero: each level but the last against the mean of all.

    Parameters
    ----------
    n
        The levels, or how many there are.
    contrasts
        Whether to give contrasts. False gives an indicator column for every level.

    Returns
    -------
    A DataFrame with a row for each level and a column for each contrast.

    >>> contr_sum(3).to_numpy().tolist()
    [[1.0, 0.0], [0.0, 1.0], [-1.0, -1.0]]
    """
    return _named_coding("contr.sum", n, contrasts)


@public
def contr_helmert(n: object, contrasts: bool = True) -> pd.DataFrame:
    """Each level against the mean of those before it.

    Parameters
    ----------
    n
        The levels, or how many there are.
    contrasts
        Whether to give contrasts. False gives an indicator column for every level.

    Returns
    -------
    A DataFrame with a row for each level and a column for each contrast.

    >>> contr_helmert(3).to_numpy().tolist()
    [[-1.0, -1.0], [1.0, -1.0], [0.0, 2.0]]
    """
    return _named_coding("contr.helmert", n, contrasts)


@public
def contr_poly(n: object, scores: object = None, contrasts: bool = True) -> pd.DataFrame:
    """Orthogonal polynomials in the levels' `scores`, by default equally spaced.

    Parameters
    ----------
    n
        The levels, or how many there are.
    scores
        The position of each level on a numeric scale.
    contrasts
        Whether to give contrasts. False adds a constant column in front.

    Returns
    -------
    A DataFrame with a row for each level and a column for each degree.

    >>> contr_poly(4).columns.tolist()
    ['.L', '.Q', '.C']
    """
    coding = _named_coding("contr.poly", n, True, scores=scores)
    if contrasts:
        return coding
    powers = [f"^{power}" for power in range(len(coding))]
    return table(np.column_stack([np.ones(len(coding)), coding]), coding.index, powers)
