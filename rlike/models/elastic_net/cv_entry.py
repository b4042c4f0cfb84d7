"""The function cv_glmnet."""

import inspect
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from rlike.arguments import match_option, number, numbers_in, public
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument
from rlike.errors import InputError, warn
from rlike.fits.formula_or_matrix import record_fit_call
from rlike.models.elastic_net.cv_fit import CvGlmnet
from rlike.models.elastic_net.cv_refits import Refits
from rlike.models.elastic_net.cv_scoring import Scoring
from rlike.models.elastic_net.entry import estimator_of, glmnet, read_rows
from rlike.models.elastic_net.fit import fit_path
from rlike.resampling.folds import Folds, fold_codes

_OWN = ("type_measure", "nfolds", "foldid", "alignment", "grouped", "keep", "parallel", "gamma")
# R's rules for how many rows a fold needs, on average, to have an area or a mean of its own.
_ROWS_FOR_AUC, _ROWS_FOR_GROUPS = 10, 3


@public
def cv_glmnet(
    x: object = None,
    y: object = None,
    weights: RowArgument = None,
    offset: RowArgument = None,
    lambda_: ArrayLike | None = None,
    type_measure: str = "default",
    nfolds: int = 10,
    foldid: ArrayLike | None = None,
    alignment: str = "lambda",
    grouped: bool = True,
    keep: bool = False,
    parallel: bool | None = None,
    gamma: ArrayLike = (0, 0.25, 0.5, 0.75, 1),
    relax: bool = False,
    trace_it: int | None = None,
    control: Mapping[str, float] | None = None,
    *,
    family: object = "gaussian",
    alpha: float = 1.0,
    nlambda: int = 100,
    lambda_min_ratio: float | None = None,
    standardize: bool = True,
    intercept: bool = True,
    thresh: float | None = None,
    dfmax: int | None = None,
    pmax: int | None = None,
    exclude: object = None,
    penalty_factor: ArrayLike | Mapping[str, float] | None = None,
    lower_limits: ArrayLike | Mapping[str, float] = -np.inf,
    upper_limits: ArrayLike | Mapping[str, float] = np.inf,
    maxit: int | None = None,
    type_gaussian: str | None = None,
    type_logistic: str = "Newton",
    type_multinomial: str = "ungrouped",
    cox_ties: str = "breslow",
    maxp: int | None = None,
    formula: "FormulaLike | None" = None,
    data: object = None,
    subset: RowArgument = None,
    na_action: object = None,
    contrasts: Mapping[str, object] | None = None,
    env: Environment | None = None,
) -> CvGlmnet:
    """Chooses the penalty of a glmnet path by cross-validation, on R's folds.

    Parameters
    ----------
    x, y, weights, offset, lambda_, relax, trace_it, control, family, alpha, nlambda, lambda_min_ratio
        As in `glmnet`.
    standardize, intercept, thresh, dfmax, pmax, exclude, penalty_factor, lower_limits, upper_limits, maxit
        As in `glmnet`.
    type_gaussian, type_logistic, type_multinomial, maxp, formula, data, subset, na_action, contrasts, env
        As in `glmnet`.
    cox_ties
        As in `glmnet`.
    type_measure
        The loss: "mse", "deviance", "mae", "class", "auc" or "C". The default is the family's deviance.
    nfolds
        The number of random folds.
    foldid
        Each row's fold, in place of random ones.
    alignment
        Whether the folds' paths are lined up by "lambda", or by the "fraction" of the way along each.
    grouped
        Whether standard errors come from the folds' mean losses rather than from the rows' own. For
        the Cox family, whether a fold's deviance is what it adds to the other rows' rather than its own.
    keep
        Whether to keep each row's held-out linear predictor, as `fit_preval`.
    parallel
        Whether to fit the folds on several threads; by default, when they are large. The result is the
        same.
    gamma
        With `relax`, the blends to try, from the unpenalized refit (0) to the penalized fit (1).

    Returns
    -------
    A result with the errors `cvm` and `cvsd` at each `lambda_`, the choices `lambda_min` and `lambda_1se`,
    and the path on all rows as `glmnet_fit`.

    >>> from rlike import cv_glmnet, data, set_seed
    >>> set_seed(1)
    >>> cv = cv_glmnet("mpg ~ .", data=data("mtcars"))
    >>> round(cv.lambda_min, 4), round(cv.lambda_1se, 4)
    (0.6648, 1.3993)
    """
    given = locals()
    call = record_fit_call(cv_glmnet, given, _DOTS)
    model, rows = read_rows(given)
    estimator = estimator_of(given, model, rows)
    if estimator.settings.nlambda < 2 if lambda_ is None else np.size(lambda_) < 2:
        raise InputError("Cross-validation needs more than one value of lambda.")
    by_step = match_option(alignment, "alignment", ("lambda", "fraction")) == "fraction"
    if by_step and lambda_ is not None:
        warn("alignment='fraction' has no effect when 'lambda_' is given.")
    gammas = _gammas(gamma) if estimator.relax else (1.0,)
    measure = estimator.family.measure(type_measure)
    folds = Folds(rows, fold_codes(rows, nfolds, foldid), relearn=False)
    grouped = grouped if model.is_cox else _is_grouped(measure, grouped, rows.n, folds.count)

    refits = Refits(estimator, folds, parallel)
    options = {name: value for name, value in call.options.items() if name not in _OWN}
    path_call = replace(call.changed(drop=_OWN), function="glmnet", fitter=glmnet, options=options)
    fit = fit_path(estimator, rows, path_call, refits.whole)
    scored = gammas if 1 in gammas else (*gammas, 1.0)
    scoring = Scoring(refits, fit.lambda_, scored, measure, by_step, grouped, keep)
    with np.errstate(over="ignore"):
        curves, kept = scoring.run()
    by_gamma = dict(zip(scored, curves, strict=True))
    return CvGlmnet(call, rows, fit, estimator.family.title(measure), by_gamma, gammas, kept, folds.codes)


_DOTS = tuple(
    name
    for name, parameter in inspect.signature(cv_glmnet).parameters.items()
    if parameter.kind is parameter.KEYWORD_ONLY and name not in ("formula", "data")
)


def _gammas(gamma: ArrayLike) -> tuple[float, ...]:
    return tuple(number(share, "gamma", 0.0, 1.0) for share in np.unique(numbers_in(gamma, "gamma")))


def _is_grouped(measure: str, grouped: bool, n: int, nfolds: int) -> bool:
    """Whether the errors are averaged within each fold first."""
    if measure == "auc" and n < _ROWS_FOR_AUC * nfolds:
        most = n // _ROWS_FOR_AUC
        raise InputError(
            f"type_measure='auc' needs {_ROWS_FOR_AUC} rows in a fold, and {n:,} rows in {nfolds:,} folds "
            f"are too few. Use {f'nfolds={most} or fewer, or ' * (most > 1)}type_measure='deviance'."
        )
    if grouped and n < _ROWS_FOR_GROUPS * nfolds:
        warn(f"With fewer than {_ROWS_FOR_GROUPS} rows in a fold, grouped=False is used.")
        return False
    return grouped or measure == "auc"
