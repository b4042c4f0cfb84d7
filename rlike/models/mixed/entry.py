"""lmer: linear mixed models."""

from collections.abc import Mapping

import numpy as np

from rlike.arguments import public
from rlike.calls.recording import Call
from rlike.design.frame import FormulaData
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument, specify
from rlike.errors import InputError, warn
from rlike.fits.estimability import null_space_of
from rlike.fits.refitting import record_fit
from rlike.models.mixed.control import Control, control_of
from rlike.models.mixed.criterion import Problem, problem_of
from rlike.models.mixed.linear import LinearMixedFit
from rlike.models.mixed.products import Products
from rlike.models.mixed.search import solved
from rlike.models.mixed.structure import RandomStructure, mixed_data, random_structure
from rlike.models.mixed.terms import Bar
from rlike.numerics.least_squares import DEFAULT_TOLERANCE
from rlike.regression.least_squares import fit_least_squares


@public
def lmer(
    formula: FormulaLike,
    data: object = None,
    REML: bool = True,
    control: Control | Mapping[str, object] | None = None,
    start: object = None,
    verbose: int = 0,
    subset: RowArgument = None,
    weights: RowArgument = None,
    na_action: object = "na.omit",
    offset: RowArgument = None,
    contrasts: Mapping[str, object] | None = None,
    *,
    env: Environment | None = None,
) -> LinearMixedFit:
    """Fits a linear mixed model, as R's lme4 does, with the tests of lmerTest.

    Parameters
    ----------
    formula
        The fixed terms, and random ones: `(1 | g)`, `(x | g)`, uncorrelated `(x || g)` or nested `(1 | a/b)`.
    data, subset, weights, na_action, offset, contrasts, env
        As in `lm`. The data may be a Dask DataFrame.
    REML
        Whether to maximize the restricted likelihood, or else the likelihood.
    control
        The result of `lmerControl`.
    start, verbose
        Not needed: they steer R's optimizer.

    Returns
    -------
    The fit.

    >>> from rlike import data
    >>> fit = lmer("Reaction ~ Days + (Days | Subject)", data=data("sleepstudy"))
    >>> fit.VarCorr().as_data_frame().sdcor.round(2).tolist()
    [24.74, 5.92, 0.07, 25.59]
    """
    call = record_fit(lmer, locals())
    specification = specify(formula, data, subset, weights, offset, na_action, contrasts, env)
    return fit_linear_mixed(call, *mixed_data(specification, "lmer"), REML, control_of(control))


def fit_linear_mixed(
    call: Call, data: FormulaData, bars: tuple[Bar, ...], reml: bool, control: Control
) -> LinearMixedFit:
    if len(data.response_names) > 1:
        raise InputError(f"The response '{data.response_name}' has several columns, and lmer() takes one.")
    plain = fit_least_squares(data, DEFAULT_TOLERANCE)
    structure = random_structure(data, bars, (plain.triangle.count / plain.triangle.weight) ** 0.5)
    problem = problem_of(data, structure, plain, bool(reml and plain.rank))
    check_counts(structure, problem.system.products, problem.count, control)
    _check_not_fixed(problem)
    solution = solved(problem, np.isnan(plain.coefficients[:, 0]), null_space_of(plain))
    return LinearMixedFit(call, data, solution, problem)


def check_counts(
    structure: RandomStructure, products: Products, rows: int, control: Control, has_scale: bool = True
) -> None:
    """Refuses too few groups or too many effects. Rows of weight zero do not count, nor groups of them.

    Without a residual variance, an effect for each row is a model of overdispersion, and is not too many.
    """
    for term in structure.terms:
        name, blocks = structure.factors[term.factor].name, products.blocks[term.factor]
        count = int(np.count_nonzero(blocks.any(axis=(1, 2))))
        if count == 1 and "(Intercept)" in term.names:
            raise InputError(
                f"Only one level of '{name}' has positive weights, so its variance cannot be estimated."
            )
        if has_scale and count >= rows:
            action, trouble = control.check_nobs_vs_nlev, f"'{name}' has a level for each row"
        elif count * term.width > rows - has_scale:
            action = control.check_nobs_vs_nRE
            trouble = f"{term.bar} has {count * term.width:,} random effects for {rows:,} rows"
        else:
            continue
        reason = "told from the residual variance" if has_scale else "estimated"
        message = f"{trouble}, so its variance cannot be {reason}."
        if action.startswith("stop"):
            raise InputError(f"{message} Remove the term or simplify it.")
        if action != "ignore":
            warn(message)


def _check_not_fixed(problem: Problem) -> None:
    """REML knows nothing of a variance whose effects are among the fixed ones."""
    for term in problem.structure.terms if problem.reml else ():
        factor = problem.structure.factors[term.factor]
        if factor.count > len(problem.start):
            continue
        whole = problem.system.products.blocks[term.factor].sum(axis=0)[term.columns, term.columns]
        fixed = factor.of(problem.crossed)[:, term.columns, :-1]
        left = whole - np.einsum("gaj,gbj->ab", fixed, fixed)
        if np.diff(np.linalg.matrix_rank([left, whole], 1e-9 * problem.count, hermitian=True)):
            raise InputError(
                f"The fixed terms already give each level of '{factor.name}' an effect of {term.bar}, so its "
                "variance cannot be estimated. Make that effect either fixed or random."
            )
