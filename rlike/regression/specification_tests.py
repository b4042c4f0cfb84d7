"""Tests of a linear fit that regress its residuals on more columns: Breusch and Godfrey's, and Ramsey's."""

import math
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from rlike.arguments import match_option, numbers_in, one_number, whole_number
from rlike.arrays import Floats
from rlike.design.variables import rows_of
from rlike.errors import InputError
from rlike.expressions.values import Factor, Logical, array_of
from rlike.inference.row_order import row_order
from rlike.numerics.blocks import Rows
from rlike.numerics.least_squares import LeastSquares, solve
from rlike.numerics.triangle import triangle_of
from rlike.regression.checks import require_residual_variation
from rlike.regression.deletion import whole_basis
from rlike.reports.htest import HTest, chi_squared_test

if TYPE_CHECKING:
    from rlike.regression.fit import Regression


def _auxiliary(basis: Floats, extra: Floats, residuals: Floats, verb: str) -> tuple[LeastSquares, int]:
    """The regression of the residuals, and how many of the `extra` columns are not aliased in it."""
    parts, width = (basis, extra, residuals[:, None]), basis.shape[1] + extra.shape[1] + 1

    def fill(out: Floats, span: slice) -> None:
        np.concatenate([part[span] for part in parts], axis=1, out=out)

    solution = solve(triangle_of(Rows(len(basis), width, fill)), intercept=False)
    if not solution.df_residual:
        raise InputError(f"{verb}() adds {extra.shape[1]} columns, which leaves no degrees of freedom.")
    if not (count := int(np.count_nonzero(solution.kept >= basis.shape[1]))):
        raise InputError(f"The columns that {verb}() adds are already in the model, so there is no test.")
    return solution, count


def _f_test(method: str, name: str, label: str, solution: LeastSquares, count: int) -> HTest:
    df = solution.df_residual
    with np.errstate(divide="ignore"):
        statistic = float(np.sum(solution.effects**2) / count / (solution.rss[0] / df))
    return HTest(
        method=method,
        data_name=name,
        p_value=float(special.fdtrc(count, df, statistic)),
        statistics={label: statistic},
        parameters={"df1": count, "df2": df},
    )


def breusch_godfrey(
    fit: "Regression", name: str, order: int, order_by: object, test: str, data: object, fill: float | None
) -> HTest:
    """Godfrey (1978), Econometrica 46, 1293-1301. A weighted fit is tested on its weighted rows."""
    lags, test = whole_number(order, "order"), match_option(test, "type", ("Chisq", "F"))
    require_residual_variation(fit, "bgtest")
    if lags >= fit.df_residual:
        raise InputError(f"'order' must be below the {fit.df_residual} residual degrees of freedom.")
    rows = row_order(fit, order_by, data)
    if fit.working_weights is not None:
        rows = rows[fit.working_weights[rows] > 0]
    residuals, basis = fit.residual_values("pearson"), whole_basis(fit)
    if order_by is not None or len(rows) < len(basis):
        residuals, basis = residuals[rows], basis[rows]
    is_filled = not (fill is None or (isinstance(fill, float) and math.isnan(fill)))
    padded = np.append(np.full(lags, one_number(fill, "fill") if is_filled else 0.0), residuals)
    past, first = np.lib.stride_tricks.sliding_window_view(padded[:-1], lags), 0 if is_filled else lags
    solution, count = _auxiliary(basis[first:], past[first:], residuals[first:], "bgtest")
    method = f"Breusch-Godfrey test for serial correlation of order up to {lags}"
    if test == "F":
        return _f_test(method, name, "LM test", solution, count)
    explained = np.sum(solution.effects**2)
    statistic = (len(rows) - first) * explained / (explained + solution.rss[0])
    return chi_squared_test(method, name, "LM test", statistic, count)


def ramsey(fit: "Regression", name: str, power: object, kind: str) -> HTest:
    """Ramsey (1969), JRSS B 31, 350-371."""
    kind = match_option(kind, "type", ("fitted", "regressor", "princomp"))
    powers = sorted({whole_number(one, "power") for one in numbers_in(power, "power").tolist()})
    require_residual_variation(fit, "resettest")
    basis, weights = whole_basis(fit), fit.working_weights
    roots = np.ones((len(basis), 1)) if weights is None else np.sqrt(weights)[:, None]
    bases = fit.linear_predictor[:, None] if kind == "fitted" else _numeric_variables(fit)
    if kind == "princomp":
        bases = bases @ np.linalg.eigh(np.atleast_2d(np.cov(bases.T)))[1][:, -1:]
    if fit.solution.intercept and kind == "fitted":
        bases = bases - bases.mean()
    elif fit.solution.intercept and powers == list(range(2, len(powers) + 2)):
        # Where the model holds a variable, centring it spans the same columns and keeps their digits.
        centred = bases - bases.mean(axis=0)
        lengths = np.square(centred * roots).sum(axis=0)
        is_held = np.square(basis.T @ (centred * roots)).sum(axis=0) > (1 - 1e-10) * lengths
        bases = np.where(is_held, centred, bases)
    bases = bases / np.maximum(np.abs(bases).max(axis=0), np.finfo(float).tiny)
    extra = np.hstack([np.abs(bases) ** one * (np.sign(bases) if one % 2 else 1) for one in powers]) * roots
    used = slice(None) if weights is None else weights > 0
    solution, count = _auxiliary(basis[used], extra[used], fit.residual_values("pearson")[used], "resettest")
    return _f_test("RESET test", name, "RESET", solution, count)


def _numeric_variables(fit: "Regression") -> Floats:
    design, positions = fit.model_data.design, fit.model_data.predictors.positions
    values = [design.values[at] for at in sorted({at for members in design.terms.members for at in members})]
    found = [
        array_of(rows_of(one, positions)) for one in values if one and not isinstance(one, Factor | Logical)
    ]
    if not found:
        raise InputError("""The model has no numeric predictor to raise to a power. Use type="fitted".""")
    return np.column_stack(found).astype(float)
