"""The function glmnet, and the reading of the arguments that it shares with cv_glmnet."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlike.arguments import flag, match_option, number, public, whole_number
from rlike.design.model_data import AnyData
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument
from rlike.fits.formula_or_matrix import record_fit_call, specification_of
from rlike.models.elastic_net import inputs, options
from rlike.models.elastic_net.estimator import GlmnetEstimator
from rlike.models.elastic_net.families import Family, family_name
from rlike.models.elastic_net.fit import Glmnet, fit_path
from rlike.models.elastic_net.solver.problem import Penalty


@public
def glmnet(
    x: object = None,
    y: object = None,
    family: object = "gaussian",
    weights: RowArgument = None,
    offset: RowArgument = None,
    alpha: float = 1.0,
    nlambda: int = 100,
    lambda_min_ratio: float | None = None,
    lambda_: ArrayLike | None = None,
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
    *,
    type_multinomial: str = "ungrouped",
    relax: bool = False,
    cox_ties: str = "breslow",
    trace_it: int | None = None,
    control: Mapping[str, float] | None = None,
    maxp: int | None = None,
    formula: "FormulaLike | None" = None,
    data: object = None,
    subset: RowArgument = None,
    na_action: object = None,
    contrasts: Mapping[str, object] | None = None,
    env: Environment | None = None,
) -> Glmnet:
    """The lasso, ridge or elastic-net path of a gaussian, binomial, poisson, multinomial or Cox model.

    Call it as `glmnet(x, y)` or as `glmnet(formula, data)`. It minimizes deviance / 2n + λ Σ (alpha |β| +
    (1 - alpha) β² / 2).

    Parameters
    ----------
    x
        The predictors: an array, a frame of numbers or a scipy sparse matrix. A formula can stand here
        instead.
    y
        The response, or the data if `x` is a formula. For classes it is a vector, or a column of counts for
        each.
    family
        "gaussian", "binomial", "poisson", "multinomial" or "cox", whose response is made by `Surv`.
    cox_ties
        "breslow" or "efron", as `ties` in `coxph`.
    weights
        A weight for each row.
    offset
        A known part of each row's linear predictor.
    alpha
        The lasso's share of the penalty: 1 is the lasso, and 0 is ridge.
    nlambda
        The most penalties on the path, which stops early once the fit stops improving.
    lambda_min_ratio
        The last penalty as a share of the first: by default 1e-4, or 0.01 with fewer rows than columns.
    lambda_
        Your own penalties, all of which are fitted.
    standardize
        Whether the penalty applies to predictors scaled to unit variance. Coefficients are always reported
        on the data's own scale.
    intercept
        Whether the model has an intercept.
    thresh, maxit
        The convergence threshold (1e-7) and the most passes over the data (100,000).
    dfmax, pmax
        The path stops once more variables than this are in the model, or have ever been.
    exclude
        Columns to leave out: names or a mask, or a function of `x`, `y` and `weights` that gives them.
    penalty_factor
        A multiplier for each slope's penalty, as a vector or a dict by name. 0 keeps a slope in, and
        infinity keeps it out.
    lower_limits, upper_limits
        Bounds on the slopes, on either side of zero: a number, a vector or a dict by name.
    type_gaussian
        "covariance" forces that algorithm. Otherwise it is chosen from the data.
    type_logistic, trace_it
        Accepted for R's sake. They change nothing.
    type_multinomial
        "ungrouped", the only one.
    relax
        Whether to refit each active set without a penalty too.
    control
        A dict of `thresh`, `maxit`, `dfmax`, `pmax`, `fdev`, `devmax`, `mnlam` and `eps`, as in R.
    maxp
        The largest active set that `relax` refits.
    formula, data, subset, na_action, contrasts, env
        As in `lm`.

    Returns
    -------
    A path with R's parts, such as `lambda_`, `a0`, `beta`, `df` and `dev_ratio`.

    >>> from rlike import data, glmnet
    >>> fit = glmnet("mpg ~ wt + hp + qsec", data=data("mtcars"))
    >>> fit.coef(s=1).round(3).to_dict()
    {'(Intercept)': 33.904, 'wt': -3.252, 'hp': -0.023, 'qsec': 0.0}
    """
    given = locals()
    call = record_fit_call(glmnet, given)
    model, rows = read_rows(given)
    return fit_path(estimator_of(given, model, rows), rows, call)


def read_rows(given: Mapping[str, Any]) -> tuple[Family, AnyData]:
    family = family_name(given["family"])
    if specification := specification_of(given):
        return inputs.from_formula(family, specification)
    return inputs.from_matrix(family, given["x"], given["y"], given["weights"], given["offset"], True)


def estimator_of(given: Mapping[str, Any], family: Family, data: AnyData) -> GlmnetEstimator:
    """Checks the arguments of glmnet, which `given` holds by name."""
    names = data.names
    penalty = Penalty(
        np.ones(len(names))
        if given["penalty_factor"] is None
        else options.factors(given["penalty_factor"], names),
        options.limits(given["lower_limits"], names, "lower_limits", -np.inf),
        options.limits(given["upper_limits"], names, "upper_limits", np.inf),
        number(given["alpha"], "alpha", 0.0, 1.0),
    )
    direct = {name: given[name] for name in ("thresh", "maxit", "dfmax", "pmax")}
    control = options.controls(given["control"], **direct)
    intercept = flag(given["intercept"], "intercept") and data.intercept
    settings = options.settings_of(
        penalty,
        control,
        given["nlambda"],
        given["lambda_min_ratio"],
        given["lambda_"],
        flag(given["standardize"], "standardize"),
        intercept,
    )
    exclude = given["exclude"]
    if exclude is not None and not callable(exclude):
        settings = replace(settings, allowed=~options.excluded(exclude, names))
    match_option(given["type_logistic"], "type_logistic", ("Newton", "modified.Newton"))
    match_option(given["type_multinomial"], "type_multinomial", ("ungrouped",))
    updates = match_option(given["type_gaussian"] or "naive", "type_gaussian", ("covariance", "naive"))
    maxp = None if given["maxp"] is None else whole_number(given["maxp"], "maxp", 0)
    relax = flag(given["relax"], "relax")
    family = replace(
        family, efron=match_option(given["cox_ties"], "cox_ties", ("breslow", "efron")) == "efron"
    )
    return GlmnetEstimator(
        family, settings, exclude if callable(exclude) else None, updates == "covariance", relax, maxp
    )
