"""Tests of linear hypotheses about coefficients."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import TYPE_CHECKING, TypeAlias, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from rlike.arguments import as_numbers, confidence_level, match_option, one_number
from rlike.arrays import Floats, is_text
from rlike.design.samples import ALTERNATIVES, tail_for
from rlike.errors import InputError, listing
from rlike.fits.estimates import Estimates
from rlike.fits.forwarding import method_of
from rlike.inference.comparison import f_tail
from rlike.inference.equations import equation_text, read_hypotheses, side_text
from rlike.inference.wald import estimates_of
from rlike.numerics.triangle import column_norms, triangularize
from rlike.reports.anova_table import AnovaTable
from rlike.reports.htest import HTest
from rlike.supplied import call_supplied

if TYPE_CHECKING:
    from rlike.inference.estimated import Estimated

Hypotheses: TypeAlias = "str | Sequence[str] | ArrayLike"
Covariance: TypeAlias = "str | ArrayLike | Callable[..., ArrayLike] | None"
_NAMED_COVARIANCES = {"classical": None, "iid": None, "robust": "HC3", "stata": "HC1"} | {
    kind: kind for kind in ("HC0", "HC1", "HC2", "HC3", "HC4", "HC4m", "HC5")
}


def wald_statistic(estimates: Estimates, matrix: Floats, rhs: Floats) -> float:
    """(Lb - r)' (L V L')^-1 (Lb - r), for hypotheses L over the estimable coefficients."""
    gaps = matrix @ estimates.values[estimates.estimable] - rhs
    root = triangularize((matrix @ estimates.root).T)
    if (np.abs(root.diagonal()) <= 1e-10 * column_norms(root)).any():
        raise InputError("The hypotheses are not independent: one is empty, or follows from the others.")
    if estimates.supplied is None:
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(np.sum(np.linalg.solve(root.T, gaps) ** 2) / estimates.scale)
    try:
        return float(gaps @ np.linalg.solve(matrix @ estimates.supplied @ matrix.T, gaps))
    except np.linalg.LinAlgError:
        raise InputError("The covariance matrix is singular for these hypotheses.") from None


def hypothesis_table(
    fit: "Estimated",
    hypotheses: Hypotheses,
    rhs: ArrayLike | None,
    test: str,
    vcov: Covariance,
    singular_ok: bool,
    rss: float | None = None,
) -> AnovaTable:
    """car's table. Given the `rss` of a least-squares fit, it also has the sums of squares."""
    test = match_option(test, "test", ("F", "Chisq"))
    estimates, error_df = estimates_under(fit, vcov, "linearHypothesis"), fit._error_df
    if not singular_ok:
        estimates.require_full_rank("Remove them, or pass singular_ok=True.")
    if error_df == 0:
        raise InputError("The model has no residual degrees of freedom, so nothing can be tested.")
    matrix, targets = read_hypotheses(hypotheses, rhs, estimates.estimable_names)
    statistic, count = wald_statistic(estimates, matrix, targets), len(matrix)
    if test == "F" and (error_df is None or callable(estimates.df)):
        error_df = estimates.df_of(matrix)
    columns: dict[str, ArrayLike] = {} if error_df is None else {"Res.Df": [error_df + count, error_df]}
    if rss is None or vcov is not None:
        columns["Df"] = [np.nan, count]
    else:
        extra = statistic * estimates.scale
        columns |= {"RSS": [rss + extra, rss], "Df": [np.nan, count], "Sum of Sq": [np.nan, extra]}
    p_value = float(
        f_tail(np.array(statistic / count), count, error_df if error_df and test == "F" else np.inf)
    )
    columns |= {
        test: [np.nan, statistic / count if test == "F" else statistic],
        f"Pr(>{test})": [np.nan, p_value],
    }
    names = estimates.estimable_names
    equations = [equation_text(row, target, names) for row, target in zip(matrix, targets, strict=True)]
    note = [] if vcov is None else ["Note: Coefficient covariance matrix supplied.\n"]
    models = f"Model 1: restricted model\nModel 2: {fit.formula()}\n"
    return AnovaTable.of(columns, ["1", "2"], ["\nLinear hypothesis test:", *equations, "", models, *note])


def estimates_under(fit: object, vcov: Covariance, verb: str) -> Estimates:
    """The fit's estimates under `vcov`: a name, a matrix, a function of the fit, or None for its own.

    Every verb that takes a covariance reads it here.
    """
    estimates = estimates_of(fit, verb)
    if isinstance(vcov, str):
        vcov = _named_covariance(fit, vcov)
    if vcov is None:
        return estimates
    given = call_supplied(vcov, "vcov", "the fit, such as vcovHC", fit) if callable(vcov) else vcov
    if isinstance(given, pd.DataFrame) and (is_text(given.index) or is_text(given.columns)):
        rows, columns = (_places(labels, estimates.estimable_names) for labels in given.axes)
        given = given.iloc[rows, columns]
    matrix = as_numbers(given, "vcov")
    if matrix.shape != (rank := estimates.rank, rank):
        raise InputError(f"'vcov' must be {rank} by {rank}, but its shape is {matrix.shape}.")
    return estimates.under(matrix)


def _named_covariance(fit: object, name: str) -> pd.DataFrame | None:
    """The covariance under one of modelsummary's names, or None for the fit's own."""
    known = {key.lower(): kind for key, kind in _NAMED_COVARIANCES.items()}
    if name.lower() not in known:
        names = ", ".join(f'"{key}"' for key in _NAMED_COVARIANCES)
        raise InputError(f"'vcov' must be a matrix, a function of the fit or one of {names}, not {name!r}.")
    kind = known[name.lower()]
    return None if kind is None else cast(pd.DataFrame, method_of(fit, "vcovHC")(kind))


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


def contrast_t_test(
    fit: "Estimated", c: Hypotheses, rhs: float, alternative: str, conf_level: float, vcov: Covariance
) -> HTest:
    """The t test and interval of c'b. In a rank-deficient fit, c'b must be estimable."""
    alternative = match_option(alternative, "alternative", ALTERNATIVES)
    level, estimates = confidence_level(conf_level, "conf_level"), estimates_under(fit, vcov, "contrast_test")
    matrix, moved = read_hypotheses(c, None, estimates.names, "c")
    if len(matrix) != 1 or not matrix.any():
        raise InputError("'c' must be one contrast, and not all zeros. For several use linearHypothesis().")
    if names := list(compress(estimates.aliased_names, estimates.not_estimable(matrix)[0])):
        raise InputError(
            f"The contrast is not estimable, because {listing(names)} is aliased with its terms."
        )
    weights, null = matrix[:, estimates.estimable], one_number(rhs, "rhs") + float(moved[0])
    estimate = float(weights[0] @ estimates.values[estimates.estimable])
    error, df = float(estimates.errors(weights)[0]), estimates.df_of(weights)
    if not error > 0:
        raise InputError("The fit leaves no residual variation, so the contrast has no standard error.")
    statistic = (estimate - null) / error
    below, above = special.stdtr(df, statistic), special.stdtr(df, -statistic)
    margin = error * float(special.stdtrit(df, (1 + level) / 2 if alternative == "two.sided" else level))
    label = side_text(matrix[0], estimates.names)
    name = "t" if np.isfinite(df) else "z"
    return HTest(
        method=f"Contrast {name}-test",
        data_name=str(fit.formula()),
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
