"""estimatr's lm_robust and iv_robust."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rlike.arguments import confidence_level, match_option, public
from rlike.calls.recording import Call
from rlike.design.extras import Extra, GroupsArgument
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument, kept_argument, specify
from rlike.errors import FormulaError, InputError, listing
from rlike.fits.refitting import record_fit
from rlike.formulas.terms import update_parts
from rlike.models.fixed_effects.groups import factors_of, nominal_rank
from rlike.models.fixed_effects.regression import Regression, dense
from rlike.models.fixed_effects.rows import (
    at_least_two,
    clustered_data,
    only_rows,
    positive_weights,
    relabelled,
)
from rlike.models.instruments.diagnostics import diagnostic_table
from rlike.models.instruments.fit import columns_of, split_formula
from rlike.models.instruments.robust import Method, RobustErrorsFit

_CODE = ("formula", "weights", "subset", "clusters", "fixed_effects")


_FIXED = GroupsArgument("fixed_effects")


@public
def lm_robust(
    formula: FormulaLike,
    data: object = None,
    weights: RowArgument = None,
    subset: RowArgument = None,
    clusters: object = None,
    fixed_effects: object = None,
    se_type: str | None = None,
    *,
    alpha: float = 0.05,
    try_cholesky: bool = False,
    na_action: object = "na.omit",
    env: Environment | None = None,
) -> RobustErrorsFit:
    """Least squares with robust or clustered standard errors.

    Parameters
    ----------
    formula, data, weights, subset, na_action, env
        As in `lm`.
    clusters
        A column's name, or an array.
    fixed_effects
        The factors to absorb, as in "~ firm + year".
    se_type
        "HC0", "HC1" (or "stata"), "HC2" (the default), "HC3" or "classical". With clusters: "CR0", "stata" or
        "CR2" (the default), which has Satterthwaite's degrees of freedom. "none" gives no standard errors.
    alpha
        One less the confidence level of the printed intervals.
    try_cholesky
        Not needed: the fast method is taken wherever it is accurate.

    Returns
    -------
    A fit that prints its table of coefficients.

    >>> from rlike import data
    >>> lm_robust("weight ~ Time", data("ChickWeight"), clusters="Chick").std_error.round(3).tolist()
    [2.073, 0.53]
    """
    given = dict(locals())
    return _fitted(record_fit(lm_robust, given, code=_CODE), given, has_instruments=False)


@public
def iv_robust(
    formula: FormulaLike,
    data: object = None,
    weights: RowArgument = None,
    subset: RowArgument = None,
    clusters: object = None,
    fixed_effects: object = None,
    se_type: str | None = None,
    *,
    alpha: float = 0.05,
    diagnostics: bool = False,
    try_cholesky: bool = False,
    na_action: object = "na.omit",
    env: Environment | None = None,
) -> RobustErrorsFit:
    """Two-stage least squares with robust or clustered standard errors.

    Parameters
    ----------
    formula
        As in `ivreg`: "y ~ x + w | z + w".
    data, weights, subset, clusters, fixed_effects, se_type, alpha, try_cholesky, na_action, env
        As in `lm_robust`.
    diagnostics
        Whether to test for weak instruments, endogeneity and overidentification, under the same errors.
        As in estimatr, the last test allows for unequal variances but not for clusters.

    Returns
    -------
    A fit that prints its table of coefficients.

    >>> from rlike import coef, data
    >>> coef(iv_robust("Ozone ~ Temp | Wind", data("airquality"))).round(2).tolist()
    [-276.62, 4.09]
    """
    given = dict(locals())
    return _fitted(record_fit(iv_robust, given, code=_CODE), given, has_instruments=True)


def _fitted(call: Call, given: Mapping[str, Any], has_instruments: bool) -> RobustErrorsFit:
    alpha, kind = (
        confidence_level(given["alpha"], "alpha"),
        _kind(given["se_type"], given["clusters"] is not None),
    )
    shared = {name: given[name] for name in ("formula", "data", "subset", "weights", "na_action", "env")}
    specification, model, side = split_formula(specify(**shared, update_rule=update_parts))
    if has_instruments != bool(side):
        raise FormulaError(
            "iv_robust() needs instruments after a bar, as in y ~ x + w | z + w."
            if has_instruments
            else "lm_robust() takes no bar. Use fixed_effects=, or iv_robust() for instruments."
        )
    specification = replace(specification, groups={_FIXED.name: kept_argument(given["fixed_effects"])})
    extras: list[Extra] = [_FIXED, side] if side else [_FIXED]
    rows = clustered_data(specification, model, extras, "clusters", kept_argument(given["clusters"]))
    rows = only_rows(rows, positive_weights(rows))
    fixed, clusters = _FIXED.on(rows.predictors), at_least_two(GroupsArgument("clusters").on(rows.predictors))
    if len(clusters) > 1:
        raise InputError("'clusters' must be one variable. For several ways of clustering use feols().")
    rows = relabelled(rows, rows.names, rows.intercept and not fixed)
    columns, roles = columns_of(rows, side)
    regression = roles.fit(columns.absorbing(factors_of(fixed)))
    if not regression.solution.rank:
        raise InputError(
            f"No coefficient can be estimated. The regressors are: {listing(rows.names) or 'none'}."
        )
    method = Method(kind, clusters[0] if clusters else None, fixed, nominal_rank(fixed))
    tests = None
    if given.get("diagnostics") and roles.endogenous:
        spare = roles.sargan(regression)
        spare = (
            spare
            if kind == "classical" or not spare[1]
            else (_score_test(regression, roles.excluded), spare[1])
        )
        tests = diagnostic_table(roles, regression, method.test, "Overidentifying", spare)
    return RobustErrorsFit(
        call,
        rows,
        roles,
        regression,
        _FIXED if fixed else None,
        method,
        *method.meat(regression),
        alpha,
        tests,
    )


def _kind(se_type: object, is_clustered: bool) -> str:
    choices = ("CR2", "CR0", "stata") if is_clustered else ("HC2", "HC0", "HC1", "HC3", "stata", "classical")
    kind = match_option(se_type or choices[0], "se_type", (*choices, "none"))
    return "HC1" if kind == "stata" and not is_clustered else kind


def _score_test(second: Regression, excluded: list[int]) -> float:
    """Wooldridge's (1995) test that what the spare instruments add is uncorrelated with the errors."""
    system = second.system
    wider = system.regress(np.column_stack([second.projected, system.units(excluded)]), second.error)
    scores = replace(wider, error=second.error).basis(times_residuals=True)
    sums = dense(scores)[:, second.solution.rank :]
    return float(sums.sum(axis=0) @ np.linalg.lstsq(sums, np.ones(len(sums)))[0])
