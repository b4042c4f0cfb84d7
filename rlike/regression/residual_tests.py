"""Tests of a linear fit's errors: for constant variance, and for autocorrelation."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from rlike.arguments import match_option, public
from rlike.arrays import Floats
from rlike.design import samples
from rlike.design.specification import FormulaLike
from rlike.errors import InputError
from rlike.formulas.deparse import deparse
from rlike.formulas.terms import Formula, as_formula
from rlike.inference.row_order import other_predictors, row_order
from rlike.numerics.blocks import Rows
from rlike.numerics.least_squares import solve
from rlike.numerics.triangle import triangle_of
from rlike.regression.checks import as_regression, require_residual_variation
from rlike.regression.deletion import whole_basis
from rlike.regression.durbin_watson import exact_tails, normal_tails
from rlike.reports.base import Report, Section
from rlike.reports.htest import HTest
from rlike.rtext import format_number, format_pval

if TYPE_CHECKING:
    from rlike.regression.fit import Regression

_AUTOCORRELATIONS = {"greater": "greater than", "two.sided": "not", "less": "less than"}


def _variance_score(
    fit: "Regression", regressors: Rows, studentize: bool, verb: str
) -> tuple[float, int, float]:
    """Breusch and Pagan's (1979) statistic or Koenker's (1981), its degrees of freedom and its p-value."""
    require_residual_variation(fit, verb)
    squares, weights = fit.residual_values("pearson") ** 2, fit.working_weights
    squares /= squares.sum() / fit.nobs()

    def fill(out: Floats, span: slice) -> Floats | None:
        regressors.fill(out[:, :-1], span)
        out[:, -1] = squares[span]
        return None if weights is None else np.sign(weights[span])

    auxiliary = solve(triangle_of(Rows(regressors.count, regressors.width + 1, fill, regressors.order)))
    df, explained = len(auxiliary.kept), float(np.sum(auxiliary.effects**2))
    if not df:
        raise InputError(f"{verb}() needs a predictor that the variance could depend on, and there is none.")
    total = explained + float(auxiliary.rss[0])
    if studentize and total < 1e-24 * fit.nobs():
        raise InputError("All the residuals have the same size, so there is no studentized statistic.")
    statistic = fit.nobs() * explained / total if studentize else explained / 2
    return statistic, df, float(special.chdtrc(df, statistic))


def breusch_pagan(
    fit: "Regression", name: str, varformula: "FormulaLike | None", studentize: bool, data: object
) -> HTest:
    predictors = fit.model_data.predictors
    if varformula is not None:
        predictors = other_predictors(fit, as_formula(varformula), data)
    statistic, df, p_value = _variance_score(fit, predictors.rows(), studentize, "bptest")
    method = "studentized Breusch-Pagan test" if studentize else "Breusch-Pagan test"
    return HTest(
        method=method, data_name=name, p_value=p_value, statistics={"BP": statistic}, parameters={"df": df}
    )


@dataclass(frozen=True)
class VarianceTest(Report):
    formula: Formula
    ChiSquare: float
    Df: int
    p: float
    test: str = "Non-constant Variance Score Test"

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"{self.test} \nVariance formula: ~ {deparse(self.formula.right)} "
        p_value = format_pval(self.p, max(1, digits - 2))
        yield f"Chisquare = {format_number(self.ChiSquare, digits)}, Df = {self.Df}, p = {p_value}"


@public
def ncvTest(
    model: "Regression", var_formula: "FormulaLike | None" = None, data: object = None
) -> VarianceTest:
    """car's score test that the error variance changes with the fitted values, or with `var_formula`.

    Parameters
    ----------
    model
        A fit by `lm`.
    var_formula
        A one-sided formula of what the variance may depend on.
    data
        The frame that holds its variables; by default the fit's.

    Returns
    -------
    A report with the chi-squared statistic, its degrees of freedom and the p-value.

    >>> from rlike import data, lm
    >>> round(ncvTest(lm("mpg ~ wt + hp", data=data("mtcars"))).p, 5)
    0.40238
    """
    fit = as_regression(model, "ncvTest", linear=True)
    formula = as_formula("~ fitted.values" if var_formula is None else var_formula)
    rows = (
        Rows.of(fit.linear_predictor[:, None])
        if var_formula is None
        else other_predictors(fit, formula, data).rows()
    )
    return VarianceTest(formula, *_variance_score(fit, rows, False, "ncvTest"))


def durbin_watson(
    fit: "Regression", name: str, order_by: object, alternative: str, exact: bool | None, data: object
) -> HTest:
    alternative = match_option(alternative, "alternative", tuple(_AUTOCORRELATIONS))
    if fit.working_weights is not None and np.ptp(fit.working_weights):
        raise InputError("dwtest() does not apply to weighted regressions.")
    require_residual_variation(fit, "dwtest")
    if fit.df_residual < 2:
        raise InputError("dwtest() needs at least two more rows than coefficients.")
    residuals, basis = fit.residual_values("pearson"), whole_basis(fit)
    if order_by is not None:
        order = row_order(fit, order_by, data)
        residuals, basis = residuals[order], basis[order]
    d = float(np.sum(np.diff(residuals) ** 2) / (residuals @ residuals))
    low, high = (exact_tails if (len(basis) < 100 if exact is None else exact) else normal_tails)(d, basis)
    return HTest(
        method="Durbin-Watson test",
        data_name=name,
        # Positive autocorrelation makes the statistic small.
        p_value=samples.tail_for(alternative, high, low),
        statistics={"DW": d},
        alternative=f"true autocorrelation is {_AUTOCORRELATIONS[alternative]} 0",
    )
