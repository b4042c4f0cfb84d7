"""regsubsets and cv_regsubsets: from a call's arguments to a search."""

import string
from collections.abc import Iterable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from rlike.arguments import public
from rlike.design.frame import formula_data
from rlike.design.matrices import matrix_data
from rlike.design.scope import Environment, TrainingScope, caller_environment
from rlike.design.specification import RowArgument, specify
from rlike.errors import ArgumentError, InputError, listing, warn
from rlike.expressions.convert import as_pandas
from rlike.expressions.evaluator import evaluate
from rlike.formula.calls import Call, record_call
from rlike.formula.grammar import parse
from rlike.formula.terms import Formula
from rlike.inference.cross_validation import CrossValidation, require_one_response
from rlike.inference.folds import AnyData, Sample
from rlike.selection.subsets.fit import SubsetsFit
from rlike.selection.subsets.outcome import Problem, is_wide, pose, search
from rlike.selection.subsets.plan import Plan, plan_for

Columns: TypeAlias = "str | Iterable[str] | Iterable[bool] | None"

_LARGEST_SQUARED = 1e140


@public
def regsubsets(
    x: object,
    y: object = None,
    weights: RowArgument = None,
    nbest: int = 1,
    nvmax: int | None = 8,
    force_in: Columns = None,
    force_out: Columns = None,
    intercept: bool = True,
    method: str = "exhaustive",
    really_big: bool = False,
    nested: bool | None = None,
    *,
    data: object = None,
    subset: RowArgument = None,
    env: Environment | None = None,
) -> SubsetsFit:
    """Finds the `nbest` subsets of predictors with the least RSS, for each size up to `nvmax` (None: all).

    Call it with a formula and data, or with a matrix `x` and a response `y`. `method` is "exhaustive",
    which is exact, or "backward", "forward" or "seqrep". `force_in` and `force_out` take names of
    columns or of terms, or a mask. Unless `nested`, the default for nbest=1, a stepwise search also
    considers the first column, the first two, and so on. `really_big` is never needed.

    >>> from rlike import coef, data, regsubsets, summary
    >>> best = regsubsets("mpg ~ .", data=data("mtcars"))
    >>> coef(best, summary(best).bic.idxmin()).round(3)
    (Intercept)    9.618
    wt            -3.917
    qsec           1.226
    am             2.936
    dtype: float64
    """
    call = None
    if isinstance(x, str | Formula):
        code = ("x", "weights", "subset")
        call = record_call(regsubsets, locals(), name="regsubsets.formula", code=code, as_typed=True)
    rows = _model_data(x, y, data, weights, subset, intercept, env)
    return _search(call, rows, plan_for(rows, method, nbest, nvmax, force_in, force_out, nested))


@public
def cv_regsubsets(
    formula: object,
    data: object = None,
    nfolds: int = 10,
    foldid: ArrayLike | None = None,
    *,
    weights: RowArgument = None,
    nvmax: int | None = 8,
    force_in: Columns = None,
    force_out: Columns = None,
    intercept: bool = True,
    method: str = "exhaustive",
    really_big: bool = False,
    nested: bool | None = None,
    subset: RowArgument = None,
    env: Environment | None = None,
) -> CrossValidation:
    """Chooses a subset size by cross-validation, repeating the search inside each fold.

    It takes the arguments of `regsubsets`, also a matrix and a response. The result has `cvm` and `cvsd`
    by size from 0, `size_min` and `size_1se`; `coef` and `predict` use the search on all rows.

    >>> from rlike import cv_regsubsets, data
    >>> cv = cv_regsubsets("mpg ~ .", data("mtcars"), foldid=[1, 2, 3, 4] * 8, nvmax=4)
    >>> cv.size_min, cv.size_1se
    (2, 2)
    """
    rows = _model_data(formula, data, None, weights, subset, intercept, env)
    fit = _search(None, rows, plan_for(rows, method, 1, nvmax, force_in, force_out, nested))
    return fit.cross_validate(nfolds, foldid)


def _model_data(
    x: object,
    second: object,
    data: object,
    weights: RowArgument,
    subset: RowArgument,
    intercept: bool,
    env: Environment | None,
) -> AnyData:
    """`second` is the response of a matrix, or the data of a formula."""
    if isinstance(x, str | Formula):
        if second is not None and data is not None:
            raise ArgumentError("A formula names its own response, so it takes 'data' and no 'y'.")
        source = data if second is None else second
        rows = formula_data(specify(x, source, subset=subset, weights=weights, env=env))
        if rows.is_partitioned and not intercept:
            raise InputError("On a Dask DataFrame, leave out the intercept with '- 1' in the formula.")
        return rows if intercept else _with_layout(rows, rows.names, False)
    if second is None or data is not None or subset is not None:
        raise ArgumentError("A matrix 'x' needs the response 'y'; 'data' and 'subset' go with a formula.")
    if isinstance(weights, str):
        scope = TrainingScope(None, caller_environment(env), None)
        weights = np.asarray(as_pandas(evaluate(parse(weights), scope, {})))
    matrix = matrix_data(x, second, weights=weights, intercept=bool(intercept), prefix="")
    if matrix.design.named or len(matrix.names) > len(string.ascii_lowercase):
        return matrix
    return _with_layout(matrix, tuple(string.ascii_lowercase[: len(matrix.names)]), matrix.intercept)


def _with_layout(data: AnyData, names: tuple[str, ...], intercept: bool) -> AnyData:
    layout = replace(data.predictors.layout, names=names, intercept=intercept)
    return replace(data, predictors=replace(data.predictors, layout=layout))


def _search(call: Call | None, data: AnyData, plan: Plan) -> SubsetsFit:
    require_one_response(data, "regsubsets")
    problem = pose(plan, Sample(data), is_wide(data))
    _check(problem, data)
    outcome = search(problem)
    if not len(outcome.rss):
        raise InputError(
            "There is nothing to select: every free column is constant, or can be made from the forced ones."
        )
    return SubsetsFit(call, data, outcome)


def _check(problem: Problem, data: AnyData) -> None:
    """Says what is amiss before a search that may be long."""
    plan, triangle, full = problem.plan, problem.triangle, problem.full
    if triangle.count <= data.intercept + len(plan.forced):
        raise InputError(f"There are too few rows to select from: {triangle.count}.")
    size = max(np.abs(triangle.factor[:, -1]).max(), 0 if data.intercept else abs(triangle.means[-1]))
    if not size:
        raise InputError(f"The response '{data.response_name}' is constant, so all subsets fit it alike.")
    if not 1 / _LARGEST_SQUARED < size < _LARGEST_SQUARED:
        raise InputError(f"The squares of '{data.response_name}' do not fit in floating point. Rescale it.")
    if names := _others(data, plan.forced, problem.independent_forced()):
        raise InputError(f"The columns of 'force_in' are dependent: {names} can be made from the others.")
    if full and len(full.kept) < len(plan.candidates):
        names = _others(data, plan.candidates, [plan.candidates[at] for at in full.kept])
        remedy = "The search starts without them" if plan.method == "backward" else "No subset is dependent"
        warn(f"Linear dependencies found: {names} can be made from other columns. {remedy}.")


def _others(data: AnyData, columns: Iterable[int], kept: Iterable[int]) -> str:
    return listing([data.names[at] for at in sorted(set(columns) - set(kept))])
