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
from rlike.models.elastic_net.families import Family, family_name
from rlike.models.elastic_net.fit import Glmnet, fit_path
from rlike.models.elastic_net.recipe import Recipe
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
    """The lasso, ridge or elastic-net path of a gaussian, binomial, poisson or multinomial model.

    Call it as `glmnet(x, y)`, with an array, a data frame or a scipy sparse matrix, or as
    `glmnet(formula, data)`. It minimizes deviance / 2n + λ Σ (alpha |β| + (1 - alpha) β² / 2).

    >>> from rlike import data, glmnet
    >>> fit = glmnet("mpg ~ wt + hp + qsec", data=data("mtcars"))
    >>> fit.coef(s=1).round(3).to_dict()
    {'(Intercept)': 33.904, 'wt': -3.252, 'hp': -0.023, 'qsec': 0.0}
    """
    given = locals()
    call = record_fit_call(glmnet, given)
    model, rows = read_rows(given)
    return fit_path(recipe_of(given, model, rows), rows, call)


def read_rows(given: Mapping[str, Any]) -> tuple[Family, AnyData]:
    family = family_name(given["family"])
    if specification := specification_of(given):
        return inputs.from_formula(family, specification)
    return inputs.from_matrix(family, given["x"], given["y"], given["weights"], given["offset"], True)


def recipe_of(given: Mapping[str, Any], family: Family, data: AnyData) -> Recipe:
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
    return Recipe(
        family, settings, exclude if callable(exclude) else None, updates == "covariance", relax, maxp
    )
