"""Tests that compare quantile regressions, and the bands of their plots and predictions."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from rlike.arrays import Floats, numerals, table
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.errors import ArgumentError, InputError
from rlike.fits.estimates import Estimates
from rlike.inference.comparison import check_comparable
from rlike.inference.hypotheses import term_key, wald_statistic
from rlike.inference.wald import t_quantile
from rlike.numerics.least_squares import DEFAULT_TOLERANCE
from rlike.numerics.triangle import column_norms
from rlike.regression.least_squares import fit_least_squares
from rlike.reports.anova_table import AnovaTable
from rlike.rtext import as_character

if TYPE_CHECKING:
    from rlike.models.quantile.fit import QuantileFit

_TITLE = "Quantile Regression Analysis of Deviance Table\n"


def least_squares_table(data: AnyData) -> pd.DataFrame:
    """The coefficients of `lm`, and their standard errors."""
    solution = fit_least_squares(data, DEFAULT_TOLERANCE)
    values = solution.coefficients.repeat(2, axis=1)
    sigma = np.sqrt(solution.rss[0] / solution.df_residual)
    values[solution.estimable, 1] = np.linalg.norm(solution.covariance_root(), axis=1) * sigma
    return table(values, data.predictors.layout.coefficient_names, ("value", "error"))


def with_bands(
    compute: Callable[[Predictors], Floats], estimates: Estimates, level: float, rows: Predictors
) -> Floats:
    def errors(block: Floats) -> Floats:
        x = np.column_stack([np.ones((len(block), int(rows.layout.intercept))), block])
        return estimates.errors(x[:, estimates.estimable])

    margins = t_quantile(level, cast(float, estimates.df)) * rows.map(errors)
    return np.asarray(compute(rows) + np.outer(margins, [0, -1, 1]))


def anova_table(fits: Sequence["QuantileFit"], joint: bool) -> AnovaTable:
    if any(type(fit) is not type(fits[0]) for fit in fits):
        raise ArgumentError("anova() compares a fit by rq() only with others like it.")
    check_comparable(fits)
    taus = sorted({tau for fit in fits for tau in fit._taus})
    if len(taus) == 1 and len(fits) > 1:
        return _nested(sorted(fits, key=lambda fit: -fit.rank))
    if len(taus) == 1 or any(fit.coefficient_names != fits[0].coefficient_names for fit in fits):
        raise InputError("anova() of rq needs one model at several 'tau', or nested models at the same one.")
    fit = fits[0]
    for number, other in enumerate(fits[1:], 2):
        if not np.allclose(_lengths(other), _lengths(fit), rtol=1e-9, atol=0):
            raise InputError(f"Models 1 and {number} were fitted to different values of the predictors.")
    if len(fits) > 1:
        fit = fit.refit(fit.formula_data.design.specification, None, {"tau": taus})
    estimates, first = fit._estimates(), int(fit.model_data.intercept)
    differences, slopes = np.diff(np.eye(len(taus)), axis=0), np.eye(fit.rank)[first:]
    if not len(slopes):
        raise InputError("The model has no slopes to compare across 'tau'.")
    tests = [np.kron(differences, part) for part in ([slopes] if joint else slopes[:, None])]
    names = [fit.coefficient_names[at] for at in fit._problem.least_squares.estimable[first:]]
    kind = "Joint Test of Equality of" if joint else "Tests of Equality of Distinct"
    heading = (
        f"Model: {fit.formula()}",
        f"{kind} Slopes: tau in {{  {' '.join(map(as_character, taus))}  }}\n",
    )
    df = [fit.nobs() * len(taus) - len(test) for test in tests]
    return _wald_table(estimates, tests, df, ["1"] if joint else names, heading)


def _lengths(fit: "QuantileFit") -> Floats:
    """Of the centred columns: enough to tell two sets of predictors apart, in any order of the rows."""
    return column_norms(fit._problem.least_squares.triangle.factor)


def _nested(fits: list["QuantileFit"]) -> AnovaTable:
    """Each smaller model is tested against the largest."""
    estimates = fits[0]._estimates()
    keys, tests = list(map(term_key, estimates.estimable_names)), []
    for fit in fits[1:]:
        kept = {term_key(fit.coefficient_names[at]) for at in fit._problem.least_squares.estimable}
        if not kept < set(keys):
            raise InputError(f"The model {fit.formula()} is not nested in {fits[0].formula()}.")
        tests.append(np.eye(len(keys))[[key not in kept for key in keys]])
    heading = [f"Model {at}: {fit.formula()}" for at, fit in enumerate(fits, 1)]
    return _wald_table(estimates, tests, [fits[0].df_residual] * len(tests), numerals(len(tests)), heading)


def _wald_table(
    estimates: Estimates, tests: list[Floats], df: list[int], rows: Sequence[str], heading: Sequence[str]
) -> AnovaTable:
    sizes = np.array(list(map(len, tests)))
    statistics = [wald_statistic(estimates, test, np.zeros(len(test))) / len(test) for test in tests]
    columns: dict[str, ArrayLike] = {
        "Df": sizes,
        "Resid Df": df,
        "F value": statistics,
        "Pr(>F)": special.fdtrc(sizes, df, statistics),
    }
    return AnovaTable.of(columns, list(rows), (_TITLE, *heading))
