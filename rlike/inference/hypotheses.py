"""Tests of linear hypotheses about coefficients."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from rlike.arguments import as_numbers, confidence_level, match_option, one_number
from rlike.arrays import Floats, is_text
from rlike.design.samples import ALTERNATIVES, tail_for
from rlike.errors import InputError, listing
from rlike.inference.comparison import f_tail
from rlike.inference.equations import equation_text, read_hypotheses, side_text
from rlike.numerics.triangle import column_norms, triangularize
from rlike.regression.fit import Regression, require_full_rank
from rlike.reports.anova_table import AnovaTable
from rlike.reports.htest import HTest
from rlike.supplied import call_supplied

Hypotheses: TypeAlias = "str | Sequence[str] | ArrayLike"
Covariance: TypeAlias = "ArrayLike | Callable[..., ArrayLike] | None"


def wald_statistic(fit: Regression, matrix: Floats, rhs: Floats, covariance: Floats | None = None) -> float:
    """(Lb - r)' (L V L')^-1 (Lb - r), for hypotheses L over the estimable coefficients."""
    gaps = matrix @ fit.solution.coefficients[fit.solution.estimable, 0] - rhs
    root = triangularize((matrix @ fit.solution.covariance_root()).T)
    if (np.abs(root.diagonal()) <= 1e-10 * column_norms(root)).any():
        raise InputError("The hypotheses are not independent: one is empty, or follows from the others.")
    if covariance is None:
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(np.sum(np.linalg.solve(root.T, gaps) ** 2) / fit.dispersion)
    try:
        return float(gaps @ np.linalg.solve(matrix @ covariance @ matrix.T, gaps))
    except np.linalg.LinAlgError:
        raise InputError("The covariance matrix is singular for these hypotheses.") from None


def hypothesis_table(
    fit: Regression,
    hypotheses: Hypotheses,
    rhs: ArrayLike | None,
    test: str,
    vcov: Covariance,
    singular_ok: bool,
    with_rss: bool,
) -> AnovaTable:
    """car's table. `with_rss` adds the sums of squares, which mean something only in least squares."""
    test = match_option(test, "test", ("F", "Chisq"))
    if not singular_ok:
        require_full_rank(fit, "Remove them, or pass singular_ok=True.")
    if not fit.df_residual:
        raise InputError("The model has no residual degrees of freedom, so nothing can be tested.")
    matrix, targets = read_hypotheses(hypotheses, rhs, fit.estimable_names)
    covariance = supplied_covariance(fit, vcov)
    statistic, count = wald_statistic(fit, matrix, targets, covariance), len(matrix)
    rss, extra = float(fit.solution.rss[0]), statistic * fit.dispersion
    columns: dict[str, ArrayLike] = {
        "Res.Df": [fit.df_residual + count, fit.df_residual],
        "RSS": [rss + extra, rss],
        "Df": [np.nan, count],
        "Sum of Sq": [np.nan, extra],
    }
    if covariance is not None or not with_rss:
        del columns["RSS"], columns["Sum of Sq"]
    p_value = float(f_tail(np.array(statistic / count), count, fit.df_residual if test == "F" else np.inf))
    columns |= {
        test: [np.nan, statistic / count if test == "F" else statistic],
        f"Pr(>{test})": [np.nan, p_value],
    }
    equations = [
        equation_text(row, target, fit.estimable_names) for row, target in zip(matrix, targets, strict=True)
    ]
    note = [] if covariance is None else ["Note: Coefficient covariance matrix supplied.\n"]
    models = f"Model 1: restricted model\nModel 2: {fit.terms.formula}\n"
    return AnovaTable.of(columns, ["1", "2"], ["\nLinear hypothesis test:", *equations, "", models, *note])


def supplied_covariance(fit: Regression, vcov: Covariance) -> Floats | None:
    """A matrix, or a function of the fit that gives one, over the estimable coefficients."""
    if vcov is None:
        return None
    given = call_supplied(vcov, "vcov", "the fit, such as vcovHC", fit) if callable(vcov) else vcov
    if isinstance(given, pd.DataFrame) and (is_text(given.index) or is_text(given.columns)):
        rows, columns = (_places(labels, fit.estimable_names) for labels in given.axes)
        given = given.iloc[rows, columns]
    matrix = as_numbers(given, "vcov")
    if matrix.shape != (fit.rank, fit.rank):
        raise InputError(f"'vcov' must be {fit.rank} by {fit.rank}, but its shape is {matrix.shape}.")
    return matrix


def _places(labels: "pd.Index[str]", names: Sequence[str]) -> list[int] | slice:
    """Where the coefficients are among the labels of a covariance matrix, in which a:b may be b:a."""
    if not is_text(labels) or labels.tolist() == list(names):
        return slice(None)
    found = {term_key(label): at for at, label in enumerate(labels)}
    absent = [name for name in names if term_key(name) not in found]
    if absent or len(found) < len(labels):
        problem = f"it lacks {listing(absent)}" if absent else "some of them repeat"
        raise InputError(
            f"The labels of 'vcov' are not this model's coefficients: {problem}. If it is for this model, "
            "in the order of coef(fit), pass vcov.to_numpy()."
        )
    return [found[term_key(name)] for name in names]


def term_key(name: str) -> tuple[str, ...]:
    """The same for a:b and b:a."""
    return tuple(sorted(name.split(":")))


def errors_under(fit: Regression, covariance: Floats | None) -> Floats:
    """The standard errors from a supplied covariance, or with None the fit's own."""
    if covariance is None:
        return fit.standard_errors()
    if (covariance.diagonal() < 0).any():
        raise InputError("'vcov' has a negative variance on its diagonal.")
    return np.sqrt(covariance.diagonal())


def contrast_t_test(fit: Regression, c: Hypotheses, rhs: float, alternative: str, conf_level: float) -> HTest:
    """The t test and interval of c'b. In a rank-deficient fit, c'b must be estimable."""
    alternative = match_option(alternative, "alternative", ALTERNATIVES)
    level = confidence_level(conf_level, "conf_level")
    matrix, moved = read_hypotheses(c, None, fit.coefficient_names, "c")
    if len(matrix) != 1 or not matrix.any():
        raise InputError("'c' must be one contrast, and not all zeros. For several use linearHypothesis().")
    _check_estimable(fit, matrix[0])
    weights, null = matrix[0, fit.solution.estimable], one_number(rhs, "rhs") + float(moved[0])
    estimate = float(weights @ fit.solution.coefficients[fit.solution.estimable, 0])
    error = float(np.linalg.norm(weights @ fit.solution.covariance_root())) * fit.dispersion**0.5
    df = fit.reference_df
    if not error > 0:
        raise InputError("The fit leaves no residual variation, so the contrast has no standard error.")
    statistic = (estimate - null) / error
    below, above = special.stdtr(df, statistic), special.stdtr(df, -statistic)
    margin = error * float(special.stdtrit(df, (1 + level) / 2 if alternative == "two.sided" else level))
    label = side_text(matrix[0], fit.coefficient_names)
    name = "t" if np.isfinite(df) else "z"
    return HTest(
        method=f"Contrast {name}-test",
        data_name=str(fit.terms.formula),
        p_value=tail_for(alternative, below, above),
        statistics={name: statistic},
        parameters={"df": df} if np.isfinite(df) else {},
        estimates={label: estimate},
        null_values={label: null},
        alternative=alternative,
        conf_int=(
            -np.inf if alternative == "less" else estimate - margin,
            np.inf if alternative == "greater" else estimate + margin,
        ),
        conf_level=level,
        stderr=error,
    )


def _check_estimable(fit: Regression, weights: Floats) -> None:
    solution = fit.solution
    if fit.rank == len(weights):
        return
    aliased, multiples = solution.dependencies()
    kept = weights[solution.estimable]
    size = np.abs(kept).sum() * np.abs(multiples).max(axis=0, initial=0)
    off = np.abs(weights[aliased + solution.intercept] - kept @ multiples) > 1e-8 * size
    if off.any():
        names = [fit.model_data.names[at] for at in aliased[off]]
        raise InputError(
            f"The contrast is not estimable, because {listing(names)} is aliased with its terms."
        )
