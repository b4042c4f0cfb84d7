"""regsubsets and cv_regsubsets: from a call's arguments to a search."""

import string
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from rlike.arguments import flag, public
from rlike.arrays import numerals
from rlike.design.frame import formula_data
from rlike.design.matrices import matrix_data
from rlike.design.model_data import AnyData
from rlike.design.scope import Environment, TrainingScope, caller_environment
from rlike.design.specification import RowArgument, specify
from rlike.errors import ArgumentError, InputError, listing, warn
from rlike.expressions.convert import as_pandas
from rlike.expressions.evaluator import evaluate
from rlike.fits.refitting import record_fit
from rlike.formulas.grammar import parse
from rlike.formulas.terms import Formula
from rlike.models.subsets.fit import SubsetsFit
from rlike.models.subsets.outcome import Outcome, Problem, problem_of, search
from rlike.models.subsets.plan import plan_for
from rlike.resampling.cross_validation import CrossValidation, require_one_response
from rlike.resampling.folds import Sample

Columns: TypeAlias = "str | Iterable[str] | Iterable[bool] | None"

_SEARCH_ARGUMENTS = ("nbest", "nvmax", "force_in", "force_out", "intercept", "method", "nested")
_ROW_ARGUMENTS = ("weights", "subset", "na_action", "contrasts", "env")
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
    na_action: object = "na.omit",
    contrasts: Mapping[str, object] | None = None,
    env: Environment | None = None,
) -> SubsetsFit:
    """Finds the subsets of predictors with the least RSS, for each size.

    Parameters
    ----------
    x
        A formula, or a matrix or frame of predictors.
    y
        The response, or the data if `x` is a formula.
    weights, data, subset, na_action, contrasts, env
        As in `lm`.
    nbest
        The number of subsets to keep of each size.
    nvmax
        The largest size, or None for all.
    force_in, force_out
        The columns that every model has, or that none has: names of columns or of terms, or a mask.
    intercept
        Whether the models have an intercept.
    method
        "exhaustive", which is exact, or "backward", "forward" or "seqrep".
    really_big
        Accepted for R's sake, and never needed.
    nested
        Whether a stepwise search keeps only its own sequence, the default for `nbest=1`. Otherwise it also
        considers the first column, the first two, and so on.

    Returns
    -------
    The models found, which `summary` lists and `coef` and `predict` take by number.

    >>> from rlike import coef, data, regsubsets, summary
    >>> best = regsubsets("mpg ~ .", data=data("mtcars"))
    >>> coef(best, summary(best).bic.idxmin()).round(3)
    (Intercept)    9.618
    wt            -3.917
    qsec           1.226
    am             2.936
    dtype: float64
    """
    given = locals()
    call = record_fit(
        regsubsets, given, name="regsubsets.formula", code=("x", "weights", "subset"), as_typed=True
    )
    if not isinstance(x, str | Formula):
        rows = _matrix_rows(x, y, given)
    elif y is not None and data is not None:
        raise ArgumentError("A formula names its own response, so it takes 'data' and no 'y'.")
    else:
        rows = formula_data(
            specify(x, data if y is None else y, subset, weights, None, na_action, contrasts, env)
        )
        if not intercept and rows.is_partitioned:
            raise InputError("On a Dask DataFrame, leave out the intercept with '- 1' in the formula.")
        rows = rows if intercept else _with_layout(rows, rows.names, False)
    return SubsetsFit(call, rows, _search(rows, given))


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
    na_action: object = "na.omit",
    contrasts: Mapping[str, object] | None = None,
    env: Environment | None = None,
) -> CrossValidation:
    """Chooses a subset size by cross-validation, repeating the search inside each fold.

    Parameters
    ----------
    formula, data
        A formula and its data, or a matrix and a response.
    nfolds
        The number of random folds.
    foldid
        Each row's fold, in place of random ones.
    weights, nvmax, force_in, force_out, intercept, method, really_big, nested, subset, na_action
        As in `regsubsets`.
    contrasts, env
        As in `regsubsets`.

    Returns
    -------
    A result with `cvm` and `cvsd` by size from 0, and the choices `size_min` and `size_1se`. Its `coef` and
    `predict` use the search on all rows.

    >>> from rlike import cv_regsubsets, data
    >>> cv = cv_regsubsets("mpg ~ .", data("mtcars"), foldid=[1, 2, 3, 4] * 8, nvmax=4)
    >>> cv.size_min, cv.size_1se
    (2, 2)
    """
    given = locals()
    arguments = {name: given[name] for name in (*_SEARCH_ARGUMENTS[1:], *_ROW_ARGUMENTS)}
    call = record_fit(cv_regsubsets, given, name="cv_regsubsets")
    return replace(regsubsets(formula, data, **arguments).cross_validate(nfolds, foldid), call=call)


def _matrix_rows(x: object, y: object, given: Mapping[str, Any]) -> AnyData:
    if y is None or any(given[name] is not None for name in ("data", "subset", "contrasts")):
        raise ArgumentError(
            "A matrix 'x' needs the response 'y'; 'data', 'subset' and 'contrasts' go with a formula."
        )
    weights, env = given["weights"], given["env"]
    if isinstance(weights, str):
        scope = TrainingScope(None, caller_environment(env), None)
        weights = np.asarray(as_pandas(evaluate(parse(weights), scope, {})))
    matrix = matrix_data(x, y, weights=weights, intercept=bool(given["intercept"]), naming=_letters)
    if matrix.design.named or matrix.names[0] != "0" or len(matrix.names) > len(string.ascii_lowercase):
        return matrix
    return _with_layout(matrix, _letters(len(matrix.names)), matrix.intercept)


def _letters(count: int) -> tuple[str, ...]:
    """leaps names columns by letters, while those last."""
    return tuple(string.ascii_lowercase[:count]) if count <= len(string.ascii_lowercase) else numerals(count)


def _with_layout(data: AnyData, names: tuple[str, ...], intercept: bool) -> AnyData:
    layout = replace(data.predictors.layout, names=names, intercept=intercept)
    return replace(data, predictors=replace(data.predictors, layout=layout))


def _search(data: AnyData, options: Mapping[str, Any]) -> Outcome:
    nested = None if options["nested"] is None else flag(options["nested"], "nested")
    plan = plan_for(
        data,
        options["method"],
        options["nbest"],
        options["nvmax"],
        options["force_in"],
        options["force_out"],
        nested,
    )
    require_one_response(data, "regsubsets")
    problem = problem_of(plan, Sample(data), data.is_wide)
    _check(problem, data)
    outcome = search(problem)
    if not len(outcome.rss):
        raise InputError(
            "There is nothing to select: every free column is constant, or can be made from the forced ones."
        )
    return outcome


def _check(problem: Problem, data: AnyData) -> None:
    """Says what is amiss before a search that may be long."""
    plan, triangle, full = problem.plan, problem.triangle, problem.full
    if triangle.count <= data.intercept + len(plan.forced):
        raise InputError(f"There are too few rows to select from: {triangle.count}.")
    size = triangle.norms[not data.intercept][-1]
    if not size:
        raise InputError(f"The response '{data.response_name}' is constant, so all subsets fit it alike.")
    if not 1 / _LARGEST_SQUARED < size < _LARGEST_SQUARED:
        raise InputError(f"The squares of '{data.response_name}' do not fit in floating point. Rescale it.")
    if plan.forced and (names := _others(data, plan.forced, problem.independent_forced())):
        raise InputError(f"The columns of 'force_in' are dependent: {names} can be made from the others.")
    if full and len(full.kept) < len(plan.candidates):
        names = _others(data, plan.candidates, [plan.candidates[at] for at in full.kept])
        remedy = "The search starts without them" if plan.method == "backward" else "No subset is dependent"
        warn(f"Linear dependencies found: {names} can be made from other columns. {remedy}.")


def _others(data: AnyData, columns: Iterable[int], kept: Iterable[int]) -> str:
    return listing([data.names[at] for at in sorted(set(columns) - set(kept))])
