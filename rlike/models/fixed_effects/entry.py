"""feols, fepois and feglm."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from rlike.arguments import match_option, public, whole_number
from rlike.arrays import Bools, Floats
from rlike.calls.recording import Call
from rlike.design.frame import FormulaData
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument, kept_argument, specify
from rlike.errors import FormulaError, InputError, listing, warn
from rlike.fits.refitting import record_fit
from rlike.formulas.specials import bar_parts, joined_by_bars
from rlike.formulas.terms import Formula, update_parts
from rlike.formulas.trees import variable_names
from rlike.models.fixed_effects.covariance import SmallSample, StandardErrors, read_choice, small_sample
from rlike.models.fixed_effects.diagnostics import ColumnRoles
from rlike.models.fixed_effects.fit import AbsorbedFit
from rlike.models.fixed_effects.glm_fit import FixedEffectsGlm
from rlike.models.fixed_effects.groups import factors_of, informative_rows
from rlike.models.fixed_effects.irls import Converged, fit_irls
from rlike.models.fixed_effects.linear_fit import FixedEffectsFit
from rlike.models.fixed_effects.regression import Columns
from rlike.models.fixed_effects.report import collinear_text
from rlike.models.fixed_effects.rows import (
    Parts,
    block_of,
    clustered_data,
    endogenous_columns,
    positive_weights,
    relabelled,
    without_exact_fits,
)
from rlike.models.generalized.estimate import checked_response
from rlike.models.generalized.families import Family, FamilyLike, as_family
from rlike.models.generalized.responses import observed
from rlike.numerics.absorbing import MAX_ITERATIONS, Factors

F = TypeVar("F", bound=AbsorbedFit)
_CODE = ("fml", "subset", "weights", "offset", "cluster")
_REMOVALS = ("perfect_fit", "singletons", "infinite_coef", "none")


@public
def feols(
    fml: FormulaLike,
    data: object = None,
    vcov: object = None,
    weights: RowArgument = None,
    offset: RowArgument = None,
    subset: RowArgument = None,
    *,
    cluster: object = None,
    se: str | None = None,
    ssc: SmallSample | None = None,
    fixef_rm: str = "perfect_fit",
    fixef_tol: float = 1e-6,
    fixef_iter: int = MAX_ITERATIONS,
    notes: bool = True,
    na_action: object = "na.omit",
    env: Environment | None = None,
) -> FixedEffectsFit:
    """Least squares with any number of absorbed fixed effects, and instruments.

    The result is that of `lm` with a dummy for each group. Rows that the fixed effects fit exactly, and
    regressors that the rest of the model determines, are removed with a warning.

    Parameters
    ----------
    fml
        A formula such as "y ~ x | firm + state^year | endogenous ~ instruments", whose second and third parts
        are optional. `i(year, treated, ref = 2000)` gives a term for each value of a variable.
    data, weights, offset, subset, na_action, env
        As in `lm`. The texts may start with "~".
    vcov, se
        The standard errors: "iid" (the default), "hetero", "hc2", "hc3", "cluster" or "twoway" for the first
        fixed effects, clusters such as "~ firm + year", a matrix, or a function of the fit.
    cluster
        The clusters: a text such as "~ firm", an array, or a table with a column for each way.
    ssc
        The small-sample factors, from `ssc`.
    fixef_rm
        Which groups to remove: "singletons", those with an "infinite_coef" because their outcome never
        varies, both ("perfect_fit") or "none".
    fixef_tol
        Not needed: the fixed effects always converge to about ten digits.
    fixef_iter
        The most iterations that they may take.
    notes
        Whether to warn of the rows and regressors that were removed.

    Returns
    -------
    A fit that prints its table of coefficients.

    >>> from rlike import coef, data
    >>> fit = feols("invest ~ value + capital | firm + year", data("Grunfeld"), cluster="~ firm")
    >>> coef(fit).round(4).tolist()
    [0.1167, 0.3514]
    """
    given = dict(locals())
    setup = _Setup.of(record_fit(feols, given, code=_CODE), given)
    rows, reasons = setup.without_exact_fits(setup.data, positive_weights(setup.data))
    if rows.y.min() == rows.y.max() and rows.offset is None:
        raise InputError(f"The response '{rows.response_name}' is constant, so there is nothing to fit.")
    columns, roles = setup.columns(rows)
    regression = roles.fit(columns.absorbing(setup.factors(rows), setup.iterations))
    fit = FixedEffectsFit(setup.call, columns.data, setup.parts, roles, regression, setup.no_errors, -1)
    return setup.finished(fit, reasons)


@public
def feglm(
    fml: FormulaLike,
    data: object = None,
    family: FamilyLike = "gaussian",
    vcov: object = None,
    offset: RowArgument = None,
    weights: RowArgument = None,
    subset: RowArgument = None,
    *,
    cluster: object = None,
    se: str | None = None,
    ssc: SmallSample | None = None,
    fixef_rm: str = "perfect_fit",
    fixef_tol: float = 1e-6,
    fixef_iter: int = MAX_ITERATIONS,
    glm_iter: int = 200,
    glm_tol: float = 1e-8,
    notes: bool = True,
    na_action: object = "na.omit",
    env: Environment | None = None,
) -> FixedEffectsGlm:
    """A generalized linear model with any number of absorbed fixed effects.

    The estimates are those of `glm` with a dummy for each group. Rows that the model predicts perfectly, such
    as groups whose outcome is always 0, have no finite estimates, and are removed with a warning.

    Parameters
    ----------
    fml
        A formula such as "y ~ x | firm + year".
    family
        As in `glm`, or "logit" or "probit".
    data, vcov, offset, weights, subset, cluster, se, ssc, fixef_rm, fixef_tol, fixef_iter
        As in `feols`.
    notes, na_action, env
        As in `feols`.
    glm_iter
        The most iterations of reweighted least squares.
    glm_tol
        Not needed: the fit always converges to about eight digits.

    Returns
    -------
    A fit that prints its table of coefficients.

    >>> from rlike import coef, data
    >>> coef(feglm("low ~ lwt + smoke | race", data("birthwt"), "logit")).round(3).tolist()
    [-0.013, 1.06]
    """
    given = dict(locals())
    is_link = isinstance(family, str) and family in ("logit", "probit")
    chosen = Family("binomial", str(family)) if is_link else as_family(family)
    return _generalized(_Setup.of(record_fit(feglm, given, code=_CODE), given), chosen, glm_iter)


@public
def fepois(
    fml: FormulaLike,
    data: object = None,
    vcov: object = None,
    offset: RowArgument = None,
    weights: RowArgument = None,
    subset: RowArgument = None,
    *,
    cluster: object = None,
    se: str | None = None,
    ssc: SmallSample | None = None,
    fixef_rm: str = "perfect_fit",
    fixef_tol: float = 1e-6,
    fixef_iter: int = MAX_ITERATIONS,
    glm_iter: int = 200,
    glm_tol: float = 1e-8,
    notes: bool = True,
    na_action: object = "na.omit",
    env: Environment | None = None,
) -> FixedEffectsGlm:
    """Poisson regression with any number of absorbed fixed effects. The outcome need not be a count.

    Parameters
    ----------
    fml, data, vcov, offset, weights, subset, cluster, se, ssc, fixef_rm, fixef_tol, fixef_iter
        As in `feglm`.
    glm_iter, glm_tol, notes, na_action, env
        As in `feglm`.

    Returns
    -------
    A fit that prints its table of coefficients.

    >>> from rlike import coef, data
    >>> fit = fepois("fatal ~ beertax + unemp | state + year", data("Fatalities"), offset="~ log(pop)")
    >>> coef(fit).round(4).tolist()
    [-0.268, -0.0456]
    """
    given = dict(locals())
    setup = _Setup.of(record_fit(fepois, given, code=_CODE), given)
    return _generalized(setup, Family("poisson", "log"), glm_iter)


def _generalized(setup: "_Setup", family: Family, glm_iter: int) -> FixedEffectsGlm:
    rows, limits = setup.data, (whole_number(glm_iter, "glm_iter"), setup.iterations)
    if setup.parts.instruments:
        raise FormulaError("Only feols() takes instruments.")
    if family.parent == "poisson" and (rows.y < 0).any():
        raise InputError(
            f"The response '{rows.response_name}' is negative in row "
            f"{listing(rows.index[rows.y < 0].tolist(), 3)}, and a Poisson model needs values of 0 or more."
        )
    # Unlike glm, these models take outcomes that are not whole numbers without a warning.
    checked_response(rows, family, warns_of_fractions=False)
    weights, reasons = observed(family, rows).weights, list[str]()
    kept = np.ones(rows.n, bool) if weights is None else weights > 0
    while True:
        rows, reasons = setup.without_exact_fits(rows, kept, family.sides(observed(family, rows).y), reasons)
        responses, tolerated = observed(family, rows), None
        if setup.parts.fixed and setup.removal in ("singletons", "none"):
            groupings = setup.parts.fixed.on(rows.predictors)
            informative, _, _ = informative_rows(
                groupings, np.ones(rows.n, bool), False, family.sides(responses.y)
            )
            tolerated = ~informative
        columns, roles = setup.columns(rows)
        found = fit_irls(columns, setup.factors(rows), family, responses, limits, tolerated)
        if isinstance(found, Converged):
            break
        if found.all():
            raise InputError(
                f"The model predicts '{rows.response_name}' perfectly (separation), so no estimate is finite."
            )
        kept = ~found
        reasons.append(f"{np.count_nonzero(found):,} that the model predicts perfectly (separation)")
    shared = setup.call, columns.data, setup.parts, roles, found.regression, setup.no_errors, -1
    return setup.finished(FixedEffectsGlm(*shared, family, found.iterations, found.eta), reasons)


@dataclass(frozen=True)
class _Setup:
    """The arguments that the three fitters share, read and checked, and the complete rows."""

    call: Call
    parts: Parts
    data: FormulaData
    kind: object
    is_clustered: bool
    no_errors: StandardErrors
    removal: str
    iterations: int
    notes: bool

    @staticmethod
    def of(call: Call, given: Mapping[str, Any]) -> "_Setup":
        kind, cluster = read_choice(given["vcov"], given["cluster"], given["se"])
        errors = StandardErrors(
            "IID", (), small_sample(given["ssc"], SmallSample()), np.empty((0, 0)), math.nan
        )
        removal = match_option(given["fixef_rm"], "fixef_rm", _REMOVALS)
        iterations = whole_number(given["fixef_iter"], "fixef_iter")
        shared = {name: given[name] for name in ("data", "subset", "weights", "offset", "na_action", "env")}
        specification = specify(given["fml"], **shared, update_rule=update_parts)
        parts, whole = Parts.of(specification), specification.formula
        if "." in variable_names(whole.right):
            right = joined_by_bars([parts.exogenous, *bar_parts(whole.right)[1:]])
            specification = replace(specification, formula=Formula(whole.response, right))
        data = clustered_data(specification, parts.model, parts.extras, "cluster", kept_argument(cluster))
        return _Setup(
            call, parts, data, kind, cluster is not None, errors, removal, iterations, given["notes"]
        )

    def without_exact_fits(
        self, rows: FormulaData, kept: Bools, sides: Floats | None = None, earlier: Sequence[str] = ()
    ) -> tuple[FormulaData, list[str]]:
        singletons = self.removal in ("perfect_fit", "singletons")
        sides = sides if self.removal in ("perfect_fit", "infinite_coef") else None
        return without_exact_fits(rows, self.parts.fixed, kept, singletons, sides, earlier)

    def factors(self, rows: FormulaData) -> Factors | None:
        return factors_of(self.parts.fixed.on(rows.predictors)) if self.parts.fixed else None

    def columns(self, rows: FormulaData) -> tuple[Columns, ColumnRoles]:
        has_constant = rows.intercept or bool(self.parts.fixed)
        own, names = block_of(rows, None, has_constant)
        rows = relabelled(rows, names, rows.intercept and not self.parts.fixed)
        endogenous, blocks = endogenous_columns(rows, self.parts, own), [own]
        if self.parts.instruments:
            others = block_of(rows, self.parts.instruments, has_constant)[0]
            blocks.append(others.only([name for name in others.names if name not in own.names]))
        columns = Columns(rows, tuple(blocks), rows.intercept)
        instruments = tuple(at for at in range(len(columns.names) - 1) if at not in endogenous)
        return columns, ColumnRoles(
            (*endogenous, *instruments[: len(own.names) - len(endogenous)]), instruments
        )

    def finished(self, fit: F, reasons: list[str]) -> F:
        """With its standard errors, after saying what was removed."""
        collinear = fit.collin_var
        if collinear and not len(fit._regression.solution.kept):
            cause = "collinear with the fixed effects" if self.parts.fixed else "constant"
            rows = f" Rows were removed first: {' and '.join(reasons)}." * bool(reasons)
            raise InputError(f"No regressor can be estimated: {listing(collinear)} is {cause}.{rows}")
        factors, is_named = self.no_errors.factors, isinstance(self.kind, str)
        fit = fit._under(
            self.kind if is_named else "IID", fit.model_data if self.is_clustered else None, factors
        )
        if self.notes and reasons:
            warn(f"Rows that tell nothing about the slopes were removed: {' and '.join(reasons)}.")
        if self.notes and collinear:
            warn(f"{collinear_text(collinear).replace('$collin.var', 'collin_var')}.")
        return fit if is_named else fit._under(self.kind, None, factors)
