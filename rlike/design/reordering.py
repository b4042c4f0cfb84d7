"""Notices rows that were sorted where no label shows it: in Polars, in arrays, or after `reset_index`."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pandas as pd

from rlike.arrays import Floats
from rlike.design.formula_design import FormulaDesign
from rlike.design.keeping import private_copy, verify_checksums
from rlike.design.model_data import AnyData
from rlike.design.scope import Environment
from rlike.design.sources import PandasSource, Snapshot, Source
from rlike.design.variables import rows_of
from rlike.errors import InputError
from rlike.expressions.convert import as_value
from rlike.expressions.values import Numeric, length
from rlike.pairing import Pairing


def require_fit_order(data: AnyData, table: Source) -> None:
    """Refuses a 'data' argument that holds the fit's rows, or all those of its data, in another order."""
    predictors = data.predictors
    is_whole = len(table.index) != predictors.n
    rows = predictors.labels if is_whole else predictors.index
    Pairing(rows, "the fit's data").check(table.index, "data")
    if not isinstance(data.design, FormulaDesign):
        return
    verify_checksums(predictors.checksums)
    inputs = {name: one for name, one in data.design.inputs.items() if length(one) == len(predictors.labels)}
    seen = {name: rows_of(one, None if is_whole else predictors.positions) for name, one in inputs.items()}
    if moved := first_reordered(table, seen):
        raise InputError(
            f"'data' holds the fit's values of '{moved}' in another order, so its rows cannot be paired with "
            "the fit's. Pass them in the order that the fit saw."
        )


def first_reordered(table: Source, columns: Mapping[str, object]) -> str | None:
    """The first of these numeric columns whose values `table` holds in another order."""
    for name in filter(columns.__contains__, table.names):
        with suppress(InputError):
            old, new = as_value(columns[name], name), as_value(table.column(name), name)
            if not (isinstance(old, Numeric) and isinstance(new, Numeric) and length(old) == length(new)):
                continue
            if not _agree(old.values, new.values) and _agree(np.sort(old.values), np.sort(new.values)):
                return name
    return None


def _agree(old: Floats, new: Floats) -> bool:
    """A query that runs again may add its numbers up in another order."""
    return np.array_equal(old, new) or np.allclose(old, new, rtol=1e-12, atol=0, equal_nan=True)


def with_new_columns(
    source: Source | None, names: set[str], now: Environment, data_name: str | None
) -> Source | None:
    """A fit's data, with those of these columns that the caller's frame `data_name` has gained since."""
    current = now.get(data_name or "")
    if not isinstance(source, Snapshot) or not isinstance(current, pd.DataFrame):
        return source
    new = [name for name in current.columns if name in names and name not in source.names]
    if not new or not isinstance(source.table, PandasSource) or not current.index.equals(source.index):
        return source
    cause = f"'{data_name}' has changed since the fit, so its new column '{new[0]}' may be for other rows"
    if moved := first_reordered(PandasSource(current), {name: source.column(name) for name in source.names}):
        raise InputError(f"{cause}: '{moved}' is in another order. Pass data={data_name}.")
    table = PandasSource(pd.concat([source.table.frame, private_copy(current[new])], axis=1))
    return Snapshot(table, source.values, source.checksums, source.is_private)
