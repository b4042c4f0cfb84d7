"""The checks that take either a fitted lm or a formula with its data."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import public
from rlike.calls.recording import record_call
from rlike.design import samples
from rlike.design.specification import FormulaLike
from rlike.errors import InputError
from rlike.formulas.terms import Formula
from rlike.models.linear.box_cox import profile
from rlike.models.linear.entry import lm
from rlike.plots.canvas import Target, with_parts
from rlike.regression.checks import as_regression
from rlike.regression.fit import Regression
from rlike.regression.interval_plots import plot_profile
from rlike.regression.residual_tests import breusch_pagan, durbin_watson
from rlike.regression.specification_tests import breusch_godfrey, ramsey
from rlike.reports.htest import HTest


def _linear_fit(model: object, data: object, verb: str) -> Regression:
    return as_regression(lm(model, data) if isinstance(model, str | Formula) else model, verb, linear=True)


@public
def bptest(
    formula: "Regression | FormulaLike",
    varformula: "FormulaLike | None" = None,
    studentize: bool = True,
    data: object = None,
) -> HTest:
    """The Breusch-Pagan test that the error variance depends on the predictors, or on those of `varformula`.

    Parameters
    ----------
    formula
        A fit by `lm`, or a formula.
    varformula
        A one-sided formula of what the variance may depend on; by default the model's predictors.
    studentize
        Whether to use Koenker's version, which does not assume normal errors.
    data
        The frame that holds the variables of the formulas.

    Returns
    -------
    A test result, with the statistic, its degrees of freedom and the p-value.

    >>> from rlike import data
    >>> round(bptest(lm("mpg ~ wt + hp", data=data("mtcars"))).p_value, 4)
    0.6438
    """
    name = record_call(bptest, locals()).text("formula") or "fit"
    return breusch_pagan(_linear_fit(formula, data, "bptest"), name, varformula, studentize, data)


@public
def dwtest(
    formula: "Regression | FormulaLike",
    order_by: object = None,
    alternative: str = "greater",
    *,
    exact: bool | None = None,
    data: object = None,
) -> HTest:
    """The Durbin-Watson test of autocorrelated errors, in the rows' order or that of `order_by`.

    Parameters
    ----------
    formula
        A fit by `lm`, or a formula.
    order_by
        A value for each row, or a one-sided formula, to sort the rows by.
    alternative
        The sign of the autocorrelation: "greater", "less" or "two.sided".
    exact
        Whether the p-value is exact rather than a normal approximation; by default, below 100 rows.
    data
        The frame that holds the variables of the formulas.

    Returns
    -------
    A test result, with the statistic and the p-value.

    >>> from rlike import data
    >>> round(dwtest(lm("mpg ~ wt + hp", data=data("mtcars"))).p_value, 5)
    0.02061
    """
    name = record_call(dwtest, locals()).text("formula") or "fit"
    return durbin_watson(_linear_fit(formula, data, "dwtest"), name, order_by, alternative, exact, data)


@public
def bgtest(
    formula: "Regression | FormulaLike",
    order: int = 1,
    order_by: object = None,
    type: str = "Chisq",
    data: object = None,
    fill: float | None = 0,
) -> HTest:
    """The Breusch-Godfrey test of serial correlation, which holds with lagged responses as predictors too.

    Parameters
    ----------
    formula
        A fit by `lm`, or a formula to fit to `data`.
    order
        The highest lag that is tested.
    order_by
        The time of each row, as an array or as in "~ year". By default the rows are in order.
    type
        "Chisq" or "F".
    data
        The frame of `formula` or of `order_by`.
    fill
        The residuals before the first row. NaN or None leaves out the rows that would need them.

    Returns
    -------
    The test.

    >>> from rlike import bgtest, data
    >>> bgtest(lm("Temp ~ Wind", data=data("airquality")), order=2).parameter
    2.0
    """
    name = record_call(bgtest, locals()).text("formula") or "fit"
    return breusch_godfrey(_linear_fit(formula, data, "bgtest"), name, order, order_by, type, data, fill)


@public
def resettest(
    formula: "Regression | FormulaLike", power: ArrayLike = (2, 3), type: str = "fitted", data: object = None
) -> HTest:
    """Ramsey's RESET: the F test that powers of the fitted values, or of the predictors, add nothing.

    Parameters
    ----------
    formula
        A fit by `lm`, or a formula to fit to `data`.
    power
        The powers to add, as whole numbers.
    type
        What is raised to them: the "fitted" values, each numeric "regressor", or the regressors' first
        principal component, "princomp".
    data
        The frame of `formula`.

    Returns
    -------
    The test.

    >>> from rlike import data, resettest
    >>> resettest(lm("dist ~ speed", data=data("cars"))).parameter.tolist()
    [2.0, 46.0]
    """
    name = record_call(resettest, locals()).text("formula") or "fit"
    return ramsey(_linear_fit(formula, data, "resettest"), name, power, type)


@public
def boxcox(
    object: "Regression | FormulaLike",
    lambda_: ArrayLike | None = None,
    plotit: bool = True,
    interp: bool | None = None,
    *,
    xlab: str = "λ",
    ylab: str = "log-Likelihood",
    data: object = None,
    ax: Target = None,
) -> Any:
    """The profile log-likelihood of the Box-Cox power of the response.

    Parameters
    ----------
    object
        A fit by `lm`, or a formula.
    lambda_
        The powers; by default from -2 to 2 in steps of 0.1.
    plotit
        Whether to draw the curve.
    interp
        Whether to take 100 powers across the range of `lambda_`; by default, for a plot of fewer.
    xlab, ylab
        Text in place of the plot's own title or axis label.
    data
        The frame that holds the variables of the formulas.
    ax
        The matplotlib axes to draw on, one for each panel. By default a new figure is made.

    Returns
    -------
    The matplotlib Figure, with the powers as `.x` and the log-likelihoods as `.y`. Without a plot, a
    DataFrame of the two.

    >>> from rlike import data
    >>> curve = boxcox(lm("dist ~ speed", data=data("cars")), plotit=False)
    >>> print(curve.x[curve.y.idxmax()])
    0.4
    """
    fit = _linear_fit(object, data, "boxcox")
    powers = np.arange(-20, 21) / 10 if lambda_ is None else samples.vector(lambda_, "lambda_")
    if not len(powers) or not np.isfinite(powers).all():
        raise InputError("'lambda_' must hold finite powers.")
    if plotit and len(powers) < 100 if interp is None else interp:
        powers = np.linspace(powers.min(), powers.max(), 100)
    curve = pd.DataFrame({"x": powers, "y": profile(fit, powers)})
    if not np.isfinite(curve.y).any():
        raise InputError("The powers in 'lambda_' are too large for floating point, or all fit exactly.")
    if not plotit:
        return curve
    order = np.argsort(powers)
    return with_parts(
        plot_profile(powers[order], curve.y.to_numpy()[order], xlab, ylab, ax), x=curve.x, y=curve.y
    )
