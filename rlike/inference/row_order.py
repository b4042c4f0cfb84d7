"""Variables that are named after the fit, such as the time by which to order its rows."""

from dataclasses import replace

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.design import samples
from rlike.design.frame import formula_data
from rlike.design.predictors import Predictors
from rlike.design.reordering import require_fit_order
from rlike.design.row_arguments import on_rows_used
from rlike.design.sources import as_source, needs_all_rows, run_once
from rlike.errors import InputError, listing
from rlike.fits.fit import Fit
from rlike.formulas.terms import Formula, as_formula


def row_order(fit: Fit, order_by: object, data: object) -> Ints:
    """The fit's rows, sorted by an array or by a formula's variable. None keeps their order."""
    if order_by is None:
        return np.arange(fit.model_data.n)
    return np.argsort(_ordering(fit, order_by, data), kind="stable")


def other_predictors(fit: Fit, formula: Formula, data: object) -> Predictors:
    """The right side of another formula, on the fit's rows."""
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
    chosen = whole.predictors if positions is None else whole.predictors.take(positions)
    gaps = ~np.isfinite(chosen.map(lambda x: np.asarray(x.sum(axis=1))))
    if gaps.any():
        raise InputError(
            f"'{formula}' is missing or infinite in the fit's row {listing(chosen.index[gaps].tolist(), 3)}."
        )
    return chosen


def _ordering(fit: Fit, order_by: object, data: object) -> Floats:
    if isinstance(order_by, str | Formula):
        columns = other_predictors(fit, as_formula(order_by), data).dense()
        if not columns.shape[1]:
            raise InputError("""'order_by' must name a variable, as "~ year" does.""")
        return columns[:, -1]
    keys = samples.vector(on_rows_used(order_by, fit.model_data.predictors, "order_by"), "order_by")
    if len(keys) != fit.model_data.n or np.isnan(keys).any():
        raise InputError(f"'order_by' must have a value for each of the fit's {fit.model_data.n:,} rows.")
    return keys
