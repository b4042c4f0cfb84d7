"""lme and gls."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rlike.arguments import match_option, public
from rlike.design.frame import FormulaData, formula_data
from rlike.design.scope import Environment
from rlike.design.sources import needs_all_rows
from rlike.design.specification import FormulaLike, RowArgument, Specification, specify
from rlike.errors import FormulaError, InputError, listing, warn
from rlike.fits.refitting import record_fit
from rlike.formulas.specials import BARS, take_specials
from rlike.models.mixed.base import NOT_CONVERGED
from rlike.models.mixed.criterion import Problem, problem_of
from rlike.models.mixed.optimizer import Minimum
from rlike.models.mixed.search import optimum
from rlike.models.mixed.structure import random_structure
from rlike.models.structured_errors.base import Optimum
from rlike.models.structured_errors.correlations import CompoundSymmetry, Unstructured
from rlike.models.structured_errors.errors import Errors, ErrorSettings
from rlike.models.structured_errors.gls_fit import GlsFit
from rlike.models.structured_errors.likelihood import Joint, Likelihood, maximum, maximum_by_rounds
from rlike.models.structured_errors.lme_fit import LmeFit
from rlike.models.structured_errors.random import levels_of
from rlike.models.structured_errors.settings import Control, CorStruct, VarFunc, control_of
from rlike.numerics.least_squares import DEFAULT_TOLERANCE, ROUNDING, LeastSquares
from rlike.regression.least_squares import fit_least_squares, residuals_of

_CODE = ("fixed", "model", "random", "weights", "subset")


@public
def lme(
    fixed: FormulaLike,
    data: object = None,
    random: Any = None,
    correlation: CorStruct | None = None,
    weights: "VarFunc | FormulaLike | None" = None,
    subset: RowArgument = None,
    method: str = "REML",
    na_action: object = "na.fail",
    control: Control | Mapping[str, object] | None = None,
    contrasts: Mapping[str, object] | None = None,
    keep_data: bool = True,
    *,
    env: Environment | None = None,
) -> LmeFit:
    """Fits a linear mixed model with nested groups, as R's nlme does. Its errors may have a structure.

    Parameters
    ----------
    fixed
        The formula of the fixed effects.
    data, subset, contrasts, env
        As in `lm`.
    random
        "~1 | g", "~x | g" or nested "~1 | a/b". A dict gives each level its own effects, from the outermost
        in: `{"a": "~x", "b": "~1"}`. Its entries may also be made by `pdDiag`.
    correlation
        The correlation of the errors within groups, from `corAR1`, `corCAR1`, `corARMA`, `corCompSymm` or
        `corSymm`.
    weights
        The variance of the errors, from `varIdent`, `varPower`, `varExp`, `varFixed` or `varComb`. A formula
        stands for `varFixed`.
    method
        "REML" or "ML".
    na_action
        As in `lm`, but by default a missing value is an error.
    control, keep_data
        Not needed. See `lmeControl`.

    Returns
    -------
    The fit.

    >>> from rlike import data
    >>> fit = lme("distance ~ age + Sex", data("Orthodont"), random="~1 | Subject")
    >>> fit.summary().tTable["DF"].tolist()
    [80.0, 80.0, 25.0]
    """
    call = record_fit(lme, locals(), own=("weights",), code=_CODE)
    control_of(control)
    specification = specify(fixed, data, subset, None, None, na_action, contrasts, env)
    _refuse_bars(specification)
    settings = ErrorSettings.of(correlation, weights, levels_of(random))
    return LmeFit(call, *_fitted(specification, settings, method, "lme"))


@public
def gls(
    model: FormulaLike,
    data: object = None,
    correlation: CorStruct | None = None,
    weights: "VarFunc | FormulaLike | None" = None,
    subset: RowArgument = None,
    method: str = "REML",
    na_action: object = "na.fail",
    control: Control | Mapping[str, object] | None = None,
    verbose: bool = False,
    *,
    env: Environment | None = None,
) -> GlsFit:
    """Fits a linear model whose errors are correlated or unequal in variance, as R's nlme does.

    Parameters
    ----------
    model
        The formula.
    data, correlation, weights, subset, method, na_action, env
        As in `lme`.
    control, verbose
        Not needed. See `glsControl`.

    Returns
    -------
    The fit.

    >>> from rlike import corAR1, data
    >>> fit = gls("follicles ~ sin(2 * pi * Time)", data("Ovary"), corAR1(form="~1 | Mare"))
    >>> fit.coef().round(2).tolist()
    [11.96, -2.77]
    """
    call = record_fit(gls, locals(), own=("weights",), code=_CODE)
    control_of(control)
    specification = specify(model, data, subset, None, None, na_action, None, env)
    _refuse_bars(specification)
    return GlsFit(call, *_fitted(specification, ErrorSettings.of(correlation, weights), method, "gls"))


def _refuse_bars(specification: Specification) -> None:
    if take_specials(specification.formula, BARS)[1]:
        raise FormulaError(
            "The formula holds a random term, as those of lmer() do. Use lmer(), or give lme() the argument "
            'random="~1 | group".'
        )


def _fitted(
    specification: Specification, settings: ErrorSettings, method: str, function: str
) -> tuple[FormulaData, Optimum]:
    reml = match_option(method, "method", ("REML", "ML")) == "REML"
    bars = [bar for level in settings.levels[::-1] for bar in level.bars]
    extras = [*(one for bar in bars for one in (bar.side, bar.groups)), *settings.extras()]
    data = formula_data(specification, specification.formula, extras)
    if data.is_partitioned:
        needs_all_rows(f"{function}()")
    plain = _least_squares(data, function)
    errors = Errors.of(settings, data.predictors)
    mixed = problem_of(data, random_structure(data, bars), plain, reml) if bars else None
    is_doubtful = _check_levels(mixed, settings) if mixed else False
    likelihood = Likelihood.of(data, plain, errors, reml, mixed)
    if mixed and errors.is_plain:
        best = optimum(mixed)
        point = likelihood.at(best.point.parameters)
        assert point
        found: Minimum[Joint] = Minimum(point, best.converged, best.steps)
    elif errors.needs_fitted:
        found = maximum_by_rounds(likelihood, (data.y - residuals_of(plain, data)[:, 0])[errors.order])
    else:
        found = maximum(likelihood)
    is_doubtful |= isinstance(errors.correlation, CompoundSymmetry | Unstructured)
    if not found.converged:
        warn(NOT_CONVERGED)
    elif is_doubtful and not found.point.is_identified:
        warn(
            "The data do not determine all the variances and correlations: other values fit equally well. "
            "Simplify the random effects or the structure of the errors."
        )
    return data, Optimum.of(found, plain)


def _least_squares(data: FormulaData, function: str) -> LeastSquares:
    if len(data.response_names) > 1:
        raise InputError(
            f"The response '{data.response_name}' has several columns, and {function}() takes one."
        )
    plain = fit_least_squares(data, DEFAULT_TOLERANCE)
    names = data.predictors.layout.coefficient_names
    if data.n <= len(names):
        raise InputError(
            f"{function}() needs more rows than coefficients, and has {data.n} for {len(names)}."
        )
    if aliased := [names[at] for at in np.flatnonzero(np.isnan(plain.coefficients[:, 0]))]:
        raise InputError(f"The fit is singular: {listing(aliased)} can be made from other columns.")
    if abs(plain.residual_factor[0, 0]) <= ROUNDING * plain.triangle.norms.uncentred[-1]:
        raise InputError(f"The formula fits '{data.response_name}' exactly, so no variance is left.")
    return plain


def _check_levels(problem: Problem, settings: ErrorSettings) -> bool:
    """Refuses effects that cannot be estimated, and says whether there may be others."""
    factors = problem.structure.factors
    for level, factor in zip(settings.levels, factors[::-1], strict=True):
        if level.kind == "pdDiag" and factor.width > len(factor.terms):
            raise InputError(
                f"Each term of pdDiag() must have one column, and those of '{level.name}' do not."
            )
        if factor.count == problem.count and settings.weights is None:
            raise InputError(
                f"'{level.nested_name}' has a level for each row, so its variance cannot be told from the "
                "residual variance. Remove it from 'random'."
            )
    counts = [factor.count for factor in factors]
    return len(set(counts)) < len(counts) or factors[0].count * factors[0].width >= problem.count
