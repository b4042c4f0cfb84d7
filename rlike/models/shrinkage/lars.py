"""lars: the lasso, least angle, forward stagewise and stepwise paths."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from rlike.arguments import public
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument
from rlike.errors import InputError
from rlike.fits.formula_or_matrix import record_fit_call
from rlike.models.shrinkage.base import checked_problem
from rlike.models.shrinkage.lars_estimator import LarsEstimator, rows_of
from rlike.models.shrinkage.lars_fit import Lars
from rlike.models.shrinkage.solver.least_angle import DEFAULT_EPS


@public
def lars(
    x: object = None,
    y: object = None,
    type: str = "lasso",
    trace: bool = False,
    normalize: bool = True,
    intercept: bool = True,
    Gram: ArrayLike | None = None,
    eps: float = DEFAULT_EPS,
    max_steps: int | None = None,
    use_Gram: bool = True,
    *,
    formula: "FormulaLike | None" = None,
    data: object = None,
    subset: RowArgument = None,
    weights: RowArgument = None,
    na_action: object = None,
    contrasts: Mapping[str, object] | None = None,
    env: Environment | None = None,
) -> Lars:
    """The whole "lasso", "lar", "forward.stagewise" or "stepwise" path, from zero to least squares.

    Call it as `lars(x, y)` or as `lars(formula, data)`.

    Parameters
    ----------
    x
        A matrix or frame of predictors, or a formula.
    y
        The response, or the data if `x` is a formula.
    type
        "lasso", "lar", "forward.stagewise" or "stepwise".
    trace
        Whether to print each step.
    normalize
        Whether to scale the columns to length one.
    intercept
        Whether the model has an intercept.
    Gram, use_Gram
        These only save time in R. The path is the same without them.
    eps
        A column is collinear when the active ones leave less than this share of its sum of squares.
    max_steps
        The most steps to take.
    formula, data, subset, weights, na_action, contrasts, env
        As in `lm`.

    Returns
    -------
    A path with R's parts, such as `beta`, `lambda_`, `RSS` and `Cp`.

    >>> from rlike import data, lars
    >>> fit = lars("mpg ~ wt + hp + qsec", data("mtcars"))
    >>> fit.coef(s=0.5, mode="fraction").round(3).to_dict()
    {'wt': -2.461, 'hp': -0.012, 'qsec': 0.0}
    """
    given = locals()
    call = record_fit_call(lars, given)
    estimator = LarsEstimator.of(given)
    rows = rows_of(given, estimator.intercept)
    if Gram is not None and np.shape(Gram) != (len(rows.names),) * 2:
        raise InputError(
            f"'Gram' must have a row and a column for each of the {len(rows.names):,} predictors."
        )
    problem, knots = estimator.path(checked_problem(rows, estimator.intercept, estimator.normalize))
    if trace:
        print(*estimator.trace(problem, knots, use_Gram), sep="\n")
    return Lars(call, rows, problem, estimator, knots)
