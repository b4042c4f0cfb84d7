"""The function glmnet, and the reading of the arguments that it shares with cv_glmnet."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlike.arguments import match_option, public, whole_number
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument, specify
from rlike.errors import ArgumentError, listing
from rlike.formulas.calls import Call, record_call
from rlike.inference.folds import AnyData
from rlike.models.elastic_net import inputs, options
from rlike.models.elastic_net.families import Family, family_name
from rlike.models.elastic_net.fit import Glmnet, fit_path
from rlike.models.elastic_net.recipe import Recipe
from rlike.numerics.elastic_net.problem import Penalty

CODE = ("x", "formula", "subset", "weights", "offset")
_FORMULA_ONLY = ("data", "subset", "na_action", "contrasts", "env")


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
    call = record_call(glmnet, given, code=CODE)
    recipe, rows = prepare(given)
    return fit_path(recipe, rows, shown(call, given))


def shown(call: Call, given: Mapping[str, object]) -> Call:
    """A formula and its data, given in the places of x and y, are shown under their own names."""
    if not inputs.is_formula(given["x"]) and given["formula"] is None:
        return call
    names = {"x": "formula", "y": "data"}
    arguments = tuple((names.get(name, name), node) for name, node in call.arguments)
    others = (name for name in call.parameters if name not in ("formula", "data"))
    return replace(call, arguments=arguments, parameters=("formula", "data", *others))


def prepare(given: Mapping[str, Any]) -> tuple[Recipe, AnyData]:
    """Checks the arguments of glmnet, which `given` holds by name."""
    family, data = _rows(given)
    names = data.names
    penalty = Penalty(
        np.ones(len(names))
        if given["penalty_factor"] is None
        else options.factors(given["penalty_factor"], names),
        options.limits(given["lower_limits"], names, "lower_limits", -np.inf),
        options.limits(given["upper_limits"], names, "upper_limits", np.inf),
        options.number(given["alpha"], "alpha", 0.0, 1.0),
    )
    control = options.controls(
        given["control"],
        thresh=given["thresh"],
        maxit=given["maxit"],
        dfmax=given["dfmax"],
        pmax=given["pmax"],
    )
    intercept = options.flag(given["intercept"], "intercept") and data.intercept
    settings = options.settings_of(
        penalty,
        control,
        given["nlambda"],
        given["lambda_min_ratio"],
        given["lambda_"],
        given["standardize"],
        intercept,
    )
    exclude = given["exclude"]
    if exclude is not None and not callable(exclude):
        settings = replace(settings, allowed=~options.excluded(exclude, names))
    match_option(given["type_logistic"], "type_logistic", ("Newton", "modified.Newton"))
    match_option(given["type_multinomial"], "type_multinomial", ("ungrouped",))
    updates = match_option(given["type_gaussian"] or "naive", "type_gaussian", ("covariance", "naive"))
    maxp = None if given["maxp"] is None else whole_number(given["maxp"], "maxp", 0)
    relax = options.flag(given["relax"], "relax")
    return Recipe(
        family, settings, exclude if callable(exclude) else None, updates == "covariance", relax, maxp
    ), data


def _rows(given: Mapping[str, Any]) -> tuple[Family, AnyData]:
    family, x, y = family_name(given["family"]), given["x"], given["y"]
    if given["formula"] is None and not inputs.is_formula(x):
        if misplaced := [name for name in _FORMULA_ONLY if given[name] is not None]:
            raise ArgumentError(f"{listing(misplaced)} can go only with a formula, and 'x' is not one.")
        return inputs.from_matrix(family, x, y, given["weights"], given["offset"], True)
    if (x is not None and given["formula"] is not None) or (y is not None and given["data"] is not None):
        raise ArgumentError("Give either x and y, or a formula and its data.")
    specification = specify(
        given["formula"] if x is None else x,
        given["data"] if y is None else y,
        subset=given["subset"],
        weights=given["weights"],
        offset=given["offset"],
        na_action=given["na_action"] or "na.omit",
        contrasts=given["contrasts"],
        env=given["env"],
    )
    return inputs.from_formula(family, specification)
