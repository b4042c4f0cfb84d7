"""Makes a result with an entry for each row lazy, where the rows are those of a Dask DataFrame."""

import copy
import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar, cast

import pandas as pd

from rlike.arrays import as_index
from rlike.design.sources import is_partitioned, needs_all_rows

Method = TypeVar("Method", bound=Callable[..., Any])
Fit = TypeVar("Fit")


def on_rows(fit: Fit, rows: object) -> Fit:
    """A fit's estimates with other rows as its `model_data`, and nothing cached from its own."""
    other = copy.copy(fit)
    for name in list(vars(other)):
        if isinstance(getattr(type(fit), name, None), functools.cached_property):
            del vars(other)[name]
    vars(other)["model_data"] = rows
    return other


def with_row_numbers(fit: Fit) -> Fit:
    """The fit with R's numbers as the labels of unlabelled rows, for plots and reports that show them."""
    data: Any = vars(fit)["model_data"]
    if data.is_partitioned:
        return fit
    return on_rows(
        fit, replace(data, predictors=replace(data.predictors, labels=as_index(data.predictors.labels)))
    )


def row_wise(method: Method) -> Method:
    """For a method of a fit whose result for a row depends on that row and the estimates alone."""

    @functools.wraps(method)
    def lazy_on_dask(*args: Any, **options: Any) -> Any:
        data = getattr(args[0], "model_data", None) if args else None
        if data is None or not data.is_partitioned:
            return method(*args, **options)
        compute = functools.partial(_of_rows, on_rows(args[0], None), method.__name__, args[1:], options)
        return data.lazily(compute, _labelled(compute(data.example()), method.__name__))

    return cast(Method, lazy_on_dask)


def predicts_row_wise(method: Method) -> Method:
    """For `predict`, whose first argument is the new rows, or None for the fit's own."""
    own_rows = row_wise(method)
    argument = method.__code__.co_varnames[1]

    @functools.wraps(method)
    def lazy_on_dask(fit: Any, *args: Any, **options: Any) -> Any:
        newdata: Any = args[0] if args else options.get(argument, options.get("newdata"))
        if not is_partitioned(newdata):
            return (own_rows if newdata is None else method)(fit, *args, **options)
        from rlike.design.partitions.passes import first_rows

        data: Any = getattr(fit, "__dict__", {}).get("model_data")
        if getattr(data, "is_partitioned", False):
            fit = on_rows(fit, data.detached())
        others = {name: value for name, value in options.items() if value is not newdata}
        compute = functools.partial(_of_new_rows, fit, args[1:], others)
        example = _labelled(compute(None, first_rows(newdata, 2)), "predict")
        return newdata.map_partitions(functools.partial(compute, example), meta=example)

    return cast(Method, lazy_on_dask)


def _of_rows(fit: object, name: str, args: tuple[Any, ...], options: dict[str, Any], rows: object) -> Any:
    part = getattr(on_rows(fit, rows), name)
    return part(*args, **options) if callable(part) else part


def _of_new_rows(
    fit: Any, args: tuple[Any, ...], options: dict[str, Any], empty: Any, rows: pd.DataFrame
) -> Any:
    return empty if rows.empty and empty is not None else fit.predict(rows, *args, **options)


def _labelled(result: object, name: str) -> Any:
    if not isinstance(result, pd.Series | pd.DataFrame):
        needs_all_rows(f"{name}() with these options")
    return result.iloc[:0]
