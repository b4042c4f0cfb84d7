"""A summary of each group of rows."""

import builtins
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from rlike.arguments import match_option, public
from rlike.arrays import Ints, Unlabelled, frame_of, unlabelled
from rlike.base.describing import median, quantile
from rlike.base.vectors import length, mean, sd, var
from rlike.design import samples
from rlike.design.columns import columns_in, formula_values, paired_values
from rlike.design.grouped_samples import grouping, split
from rlike.design.groups import grouping_of
from rlike.design.scope import Environment
from rlike.design.sources import as_source
from rlike.design.specification import FormulaLike, RowArgument
from rlike.errors import ArgumentError, InputError
from rlike.expressions.coerce import as_floats, example_rows
from rlike.expressions.convert import as_pandas
from rlike.expressions.values import Factor, Logical, Matrix, Numeric, Value, array_of, incomplete_rows, take
from rlike.formulas.nodes import Name
from rlike.formulas.terms import Formula
from rlike.formulas.trees import bracketed, sum_of, variable_names
from rlike.row_results import index_of, row_frame


def _range(x: Any, na_rm: bool = False) -> tuple[Any, Any]:
    kept = x[~pd.isna(x)] if na_rm else x
    return (kept.min(), kept.max()) if len(kept) else (np.nan, np.nan)


_BY_NAME: dict[str, Callable[..., Any]] = {
    **{one.__name__: one for one in (mean, median, sd, var, length, quantile)},
    "sum": builtins.sum,
    "min": builtins.min,
    "max": builtins.max,
    "range": _range,
}
# The summaries that pandas makes for all groups at once.
_IN_PANDAS: dict[object, str] = {
    **dict.fromkeys((mean, np.mean), "mean"),
    **dict.fromkeys((median, np.median), "median"),
    **dict.fromkeys((builtins.sum, np.sum), "sum"),
    **dict.fromkeys((builtins.min, np.min), "min"),
    **dict.fromkeys((builtins.max, np.max), "max"),
    **dict.fromkeys((length, len), "size"),
    sd: "std",
    var: "var",
}


def _vector(value: Value) -> Any:
    return value.values if isinstance(value, Numeric) and not value.unit else as_pandas(value)


def _summaries(
    name: str, value: Value, codes: Ints, count: int, function: Callable[..., Any], options: dict[str, Any]
) -> Iterator[tuple[str, Any]]:
    """The columns that sum up one variable: several if the function gives several values."""
    method = next((method for known, method in _IN_PANDAS.items() if known is function), None)
    is_plain = isinstance(value, Logical) or (isinstance(value, Numeric) and not value.unit)
    if method == "size" and not options:
        yield name, np.bincount(codes, minlength=count)
    elif isinstance(value, Factor) and method not in (None, "min", "max"):
        raise InputError(f"'{name}' is text or a factor, which {function.__name__} cannot sum up.")
    elif method and is_plain and not isinstance(value, Factor) and options.keys() <= {"na_rm"}:
        values = as_floats(value)
        groups = pd.Categorical.from_codes(codes, pd.RangeIndex(count), validate=False)
        found = (
            pd.Series(values, copy=False)
            .groupby(pd.CategoricalIndex(groups), observed=False)
            .agg(method)
            .to_numpy(copy=True)
        )
        if not options.get("na_rm"):
            found[codes[np.isnan(values)]] = np.nan
        yield name, found
    else:
        array = as_floats(value) if isinstance(value, Numeric) and is_plain else as_pandas(value)
        results = [function(part, **options) for part in split(array, codes, count)]
        if not pd.api.types.is_list_like(first := results[0]) or getattr(first, "ndim", 1) == 0:
            yield name, pd.Series(results).to_numpy()
            return
        if any(not pd.api.types.is_list_like(one) or len(one) != len(first) for one in results):
            raise InputError("'FUN' must give the same number of values for each group.")
        labels = list(first.keys()) if isinstance(first, Mapping | pd.Series) else range(1, len(first) + 1)
        rows = [list(one.values() if isinstance(one, Mapping) else one) for one in results]
        for label, column in zip(labels, zip(*rows, strict=True), strict=True):
            yield name if len(labels) == 1 else f"{name}.{label}", pd.Series(column).to_numpy()


def _by_column(name: str, value: Value) -> dict[str, Value]:
    if not isinstance(value, Matrix):
        return {name: value}
    names = value.names or [""] * value.values.shape[1]
    return {label or f"V{at + 1}": Numeric(value.values[:, at]) for at, label in enumerate(names)}


def _from_formula(
    formula: Formula, data: object, subset: RowArgument, na_action: object, env: Environment | None
) -> tuple[dict[str, Value], dict[str, Value]]:
    """The variables to sum up, and those to group by."""
    if formula.response is None:
        raise InputError(f"The formula must be like 'y ~ group', not '{formula}'.")
    if formula.response != Name("."):
        (name, response), *by = formula_values(formula, data, subset, env, na_action).items()
        return _by_column(name, response), dict(by)
    if data is None:
        raise ArgumentError("A dot in the formula needs 'data'.")
    used = variable_names(formula.right)
    others = [name for name in as_source(data).names if name not in used]
    if "." in used or not others:
        raise InputError(f"In '{formula}', the dot on the left must stand for the columns not on the right.")
    everything = Formula(None, sum_of([*map(Name, others), bracketed(formula.right)]))
    values = formula_values(everything, data, subset, env, na_action)
    return {name: values.pop(name) for name in others}, values


def _from_vectors(x: object, by: Any) -> tuple[dict[str, Value], dict[str, Value]]:
    groups = columns_in(by, "by")
    if groups is None:
        is_list = isinstance(by, list | tuple) and all(map(pd.api.types.is_list_like, by))
        groups = {f"Group.{at}": one for at, one in enumerate(by if is_list else [by], 1)}
    columns = columns_in(x, "x") or {"x": x}
    # The keys keep a variable apart from a group of the same name.
    values = list(paired_values(columns | {f"by${name}": one for name, one in groups.items()}).values())
    responses = [_by_column(name, value) for name, value in zip(columns, values, strict=False)]
    by_name = dict(zip(groups, values[len(columns) :], strict=True))
    return {name: value for some in responses for name, value in some.items()}, by_name


@public
def aggregate(
    x: object = None,
    by: object = None,
    FUN: Callable[..., Any] | str | None = None,
    *,
    formula: "FormulaLike | None" = None,
    data: object = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    env: Environment | None = None,
    **options: Any,
) -> Any:
    """Sums up variables within each combination of groups that occurs.

    Parameters
    ----------
    x, by
        A formula such as "cbind(y, z) ~ a + b" or ". ~ a", and its data; or a vector or a frame, and a list,
        a dict or a frame of the vectors to group by.
    FUN
        A function of a group's values, which it gets as an array. It may give several values, as a dict, a
        Series or a list. The names "mean", "median", "sd", "var", "sum", "min", "max", "range" and "length"
        also do.
    formula, data, subset, env
        As in `lm`.
    na_action
        With a formula, a row that lacks any variable is left out, unless this is "na.pass".
    **options
        More arguments of `FUN`, such as `na_rm`.

    Returns
    -------
    A frame with a row for each group, in which the first variable varies fastest.

    >>> from rlike import data
    >>> aggregate("mpg ~ am", data("mtcars"), max).mpg.tolist()
    [24.4, 33.9]
    """
    if FUN is None and data is not None and (callable(by) or isinstance(by, str)):
        by, FUN = None, by
    if FUN is None:
        raise ArgumentError("aggregate() needs 'FUN', the function to apply to each group, such as mean.")
    # Python's range has R's name, and no use here.
    FUN = "range" if FUN is range else FUN
    function = FUN if callable(FUN) else _BY_NAME[match_option(FUN, "FUN", tuple(_BY_NAME))]
    if isinstance(by, str | Formula):
        x, by = by, x
    model, data = samples.formula_and_data(x, by, formula, data, subset)
    if model is not None:
        responses, groups = _from_formula(model, data, subset, na_action, env)
    elif by is None:
        raise ArgumentError("aggregate() needs 'by', the vectors to group by, or a formula.")
    else:
        responses, groups = _from_vectors(x, by)
    missing = np.logical_or.reduce([incomplete_rows(value) for value in groups.values()], initial=False)
    if missing.any():
        responses, groups = (
            {name: take(one, ~missing) for name, one in some.items()} for some in (responses, groups)
        )
    if not (rows := len(array_of(next(iter(responses.values()))))):
        raise InputError("There are no complete rows to aggregate.")
    codes = np.zeros(rows, np.int32)
    if groups:
        factors = [grouping(value, name) for name, value in reversed(groups.items())]
        codes = grouping_of(tuple(reversed(groups)), factors).codes
    examples = example_rows(codes, int(codes.max()) + 1)
    columns = [(name, _vector(take(value, examples))) for name, value in groups.items()]
    for name, value in responses.items():
        columns += _summaries(name, value, codes, len(examples), function, options)
    library = index_of([x if data is None else data], 0).name
    index = unlabelled(len(examples), library if isinstance(library, Unlabelled) else Unlabelled.NUMPY)
    return row_frame(frame_of([array for _, array in columns], index, [name for name, _ in columns]), index)
