"""Variables that are named after the fit, such as the time by which to order its rows."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from rlike.arrays import Bools, Ints
from rlike.design import samples
from rlike.design.frame import formula_data
from rlike.design.predictors import Predictors
from rlike.design.reordering import require_fit_order
from rlike.design.row_arguments import on_rows_used
from rlike.design.sources import as_source, needs_all_rows, run_once
from rlike.design.variables import rows_of
from rlike.errors import InputError, listing
from rlike.expressions.values import Factor, Value, array_of, incomplete_rows
from rlike.fits.fit import Fit
from rlike.formulas.terms import Formula, as_formula


def row_order(fit: Fit, order_by: object, data: object) -> Ints:
    """The fit's rows, sorted by an array or by each of a formula's variables in turn. None keeps them."""
    if order_by is None:
        return np.arange(fit.model_data.n)
    if isinstance(order_by, str | Formula):
        return np.lexsort(_sort_keys(fit, as_formula(order_by), data)[::-1])
    keys = samples.vector(on_rows_used(order_by, fit.model_data.predictors, "order_by"), "order_by")
    if len(keys) != fit.model_data.n or np.isnan(keys).any():
        raise InputError(f"'order_by' must have a value for each of the fit's {fit.model_data.n:,} rows.")
    return np.argsort(keys, kind="stable")


def _sort_keys(fit: Fit, formula: Formula, data: object) -> list[Any]:
    """A factor sorts by its levels. Text is refused, since the alphabet puts "10/1" before "9/1"."""
    rows = _on_fit_rows(fit, formula, data)
    keys: list[Any] = []
    for at in dict.fromkeys(part.variable for parts in rows.layout.parts for part in parts):
        value = rows_of(cast(Value, rows.values[at]), rows.positions)
        if isinstance(value, Factor) and value.is_text:
            raise InputError(
                f"'order_by' cannot sort by the text in '{formula}'. Make it numbers, a factor, or dates, "
                "as with pd.to_datetime()."
            )
        _refuse_gaps(formula, rows, incomplete_rows(value))
        keys.extend(array_of(value).reshape(rows.n, -1).T)
    if not keys:
        raise InputError("""'order_by' must name a variable, as "~ year" does.""")
    return keys


def other_predictors(fit: Fit, formula: Formula, data: object) -> Predictors:
    """The right side of another formula, on the fit's rows."""
    rows = _on_fit_rows(fit, formula, data)
    _refuse_gaps(formula, rows, ~np.isfinite(rows.map(lambda x: np.asarray(x.sum(axis=1)))))
    return rows


def _on_fit_rows(fit: Fit, formula: Formula, data: object) -> Predictors:
    if fit.model_data.is_partitioned:
        needs_all_rows("A test of the residuals")
    design = fit.formula_data.design
    asked = design.specification.with_formula(replace(formula, response=None))
    asked = replace(asked, subset=None, weights=None, offset=None, contrasts=None, na_action="na.pass")
    source = None if data is None else as_source(run_once(data))
    whole = formula_data(replace(asked, source=source) if source else asked, for_fit=False)
    if whole.n not in (design.row_count, fit.model_data.n):
        raise InputError(f"'{formula}' has {whole.n:,} rows, but the fit's data has {design.row_count:,}.")
    if source:
        require_fit_order(fit.formula_data, source)
    positions = design.positions if whole.n == design.row_count else None
    return whole.predictors if positions is None else whole.predictors.take(positions)


def _refuse_gaps(formula: Formula, rows: Predictors, gaps: Bools) -> None:
    if gaps.any():
        raise InputError(
            f"'{formula}' is missing or infinite in the fit's row {listing(rows.index[gaps].tolist(), 3)}."
        )
