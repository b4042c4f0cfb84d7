"""lm: linear models by least squares."""

from collections.abc import Mapping
from typing import TypeVar, cast

from rlike.arguments import public
from rlike.calls.recording import Call
from rlike.design.frame import formula_data
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument, Specification, specify
from rlike.fits.refitting import record_fit
from rlike.models.linear.fit import LinearFit
from rlike.models.linear.multivariate import MultivariateFit
from rlike.numerics.least_squares import DEFAULT_TOLERANCE
from rlike.regression.least_squares import checked_fit, fit_least_squares

F = TypeVar("F", bound=LinearFit)


@public
def lm(
    formula: FormulaLike,
    data: object = None,
    subset: RowArgument = None,
    weights: RowArgument = None,
    na_action: object = "na.omit",
    *,
    model: bool = True,
    x: bool = False,
    y: bool = False,
    singular_ok: bool = True,
    contrasts: Mapping[str, object] | None = None,
    offset: RowArgument = None,
    tol: float = DEFAULT_TOLERANCE,
    env: Environment | None = None,
) -> LinearFit:
    """Fits a linear model by least squares.

    Parameters
    ----------
    formula
        The model in R's notation, such as "y ~ x + log(z) * g".
    data
        The frame that holds the variables: pandas, Polars, Arrow, Dask or a dict. Names that it lacks are
        looked up among the caller's variables.
    subset
        The rows to use: an R expression in a string, such as "cyl > 4", or an array.
    weights
        A weight for each row, in inverse proportion to its variance: an R expression in a string, or an
        array.
    na_action
        What to do with rows that have missing values. "na.omit" drops them, "na.exclude" also pads
        residuals and fitted values with NaN for them, and "na.fail" raises an error.
    model, x, y
        Accepted for R's sake. A fit always has those parts.
    singular_ok
        Whether aliased columns get NA coefficients rather than raise an error.
    contrasts
        A dict from a factor's name to its coding, such as "contr.sum" or a matrix.
    offset
        A known part of each row's linear predictor: an R expression in a string, or an array.
    tol
        A column is aliased when the columns before it leave less than this share of its spread.
    env
        A dict of variables to use in place of the caller's.

    Returns
    -------
    A fit with R's parts, such as `coefficients` and `residuals`. A `cbind` response gives a fit with a
    column of results for each.

    >>> from rlike import data, lm
    >>> lm("dist ~ speed", data=data("cars"), subset="speed > 4").coefficients.round(3)
    (Intercept)   -20.598
    speed           4.102
    dtype: float64
    """
    call = record_fit(lm, locals())
    specification = specify(formula, data, subset, weights, offset, na_action, contrasts, env, singular_ok)
    return fit_linear(LinearFit, call, specification, tol)


def fit_linear(kind: type[F], call: Call, specification: Specification, tol: float) -> F:
    """Fits one response or several. It is typed for one, so that users' code needs no narrowing."""
    data = formula_data(specification)
    solution = fit_least_squares(data, tol)
    fit = (kind if len(data.response_names) == 1 else MultivariateFit)(call, data, solution, tol)
    return cast(F, checked_fit(fit, solution))
