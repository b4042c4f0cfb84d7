"""Analysis of variance for least squares: terms in sequence, nested fits, and single terms."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from rlike.arguments import match_option
from rlike.arrays import Floats
from rlike.errors import InputError, warn
from rlike.inference.comparison import (
    blank_unless,
    change_tests,
    changes,
    check_comparable,
    deviance_changes,
    f_tail,
    mallows_cp,
    table_of_fits,
)
from rlike.inference.single_terms import Scope, additions, deletions
from rlike.numerics.least_squares import solve
from rlike.numerics.nested import Score, score_of, scores_with
from rlike.regression.checks import LeastSquaresFit
from rlike.regression.fit import Regression
from rlike.reports.anova_table import AnovaTable
from rlike.rtext import as_nan, format_number

TITLE = "Analysis of Variance Table\n"
# Residuals below this share of the size of the fitted values are mostly rounding error.
_PERFECT = 1e-10


def effects_by_term(fit: LeastSquaresFit) -> dict[str, Floats]:
    """Each term's rows of Q'y, whose squares sum to its sequential sum of squares. Aliased ones have none."""
    terms = fit.model_data.predictors.layout.term_of[fit.solution.kept]
    present, starts = np.unique(terms, return_index=True)
    labels = [fit.terms.term_labels[term] for term in present]
    return dict(zip(labels, np.split(fit.solution.effects, starts[1:]), strict=False))


def sequential_table(fit: Regression) -> AnovaTable:
    _warn_if_perfect(fit, "F tests are")
    effects = effects_by_term(fit)
    df = np.array([*map(len, effects.values()), fit.df_residual], dtype=float)
    squares = np.array([*(np.sum(rows**2) for rows in effects.values()), fit.solution.rss[0]])
    with np.errstate(divide="ignore", invalid="ignore"):
        means = squares / df
        ratios = means[:-1] / means[-1]
    columns = {
        "Df": df,
        "Sum Sq": squares,
        "Mean Sq": as_nan(means),
        "F value": np.append(as_nan(ratios), np.nan),
        "Pr(>F)": np.append(as_nan(f_tail(ratios, df[:-1], df[-1])), np.nan),
    }
    response = fit.model_data.response_name
    return AnovaTable.of(columns, [*effects, "Residuals"], [TITLE, f"Response: {response}"])


def nested_table(fits: Sequence[Regression], scale: float, test: str | None) -> AnovaTable:
    check_comparable(fits)
    df, rss = [float(fit.df_residual) for fit in fits], [float(fit.solution.rss[0]) for fit in fits]
    columns = {"Res.Df": np.array(df), "RSS": np.array(rss), "Df": changes(df)}
    columns["Sum of Sq"] = deviance_changes(rss, df)
    largest = fits[int(np.argmin(df))]
    scale = checked_scale(scale) or largest.dispersion
    test = test and match_option(test, "test", ("F", "Chisq", "LRT", "Cp"))
    if test == "Cp":
        columns |= mallows_cp(columns["RSS"], columns["Res.Df"], largest.nobs(), scale)
    elif test:
        columns |= change_tests(test, columns["Df"], columns["Sum of Sq"], scale, largest.df_residual)
    return table_of_fits(fits, TITLE, columns)


def criterion(rss: Floats | float, rank: Floats | int, n: int, scale: float, k: float) -> Floats:
    """extractAIC's criterion: AIC up to a constant or, with a known `scale`, Mallows' Cp."""
    with np.errstate(divide="ignore"):
        lack_of_fit = np.divide(rss, scale) - n if scale > 0 else n * np.log(np.divide(rss, n))
    return np.asarray(lack_of_fit + k * np.asarray(rank))


def deletion_table(fit: Regression, scope: Scope, scale: float, test: str, k: float) -> AnovaTable:
    _warn_if_perfect(fit, "model selection is")
    candidates = deletions(fit, scope)
    scores = [score_of(fit.solution), *fit.scores_dropping(candidates.groups)]
    columns = single_term_columns(scores, fit.nobs(), scale, test, k)
    return single_term_table(fit, "deletions", candidates.labels, columns, scale)


def addition_table(fit: Regression, scope: Scope, scale: float, test: str, k: float) -> AnovaTable:
    _warn_if_perfect(fit, "model selection is")
    candidates = additions(fit, scope)
    triangle = candidates.data.triangle()
    if candidates.apart:
        scores = [score_of(solve(data.triangle(), data.intercept, tol=fit.tol)) for data in candidates.apart]
    else:
        scores = scores_with(triangle, candidates.base, candidates.groups, candidates.data.intercept, fit.tol)
    columns = single_term_columns(scores, triangle.count, scale, test, k)
    return single_term_table(fit, "additions", candidates.labels, columns, scale)


def single_term_table(
    fit: Regression, change: str, labels: Sequence[str], columns: dict[str, Floats], scale: float
) -> AnovaTable:
    heading = [f"Single term {change}", "\nModel:", str(fit.terms.formula)]
    if scale > 0:
        heading.append(f"\nscale:  {format_number(scale)} \n")
    return AnovaTable.of(columns, ["<none>", *labels], heading)


def single_term_f_test(scores: Sequence[Score], n: int) -> dict[str, Floats]:
    """Tests each model against the first, with the larger of the two as the measure of error."""
    ranks, deviances = np.array(scores).T
    df, error_df = np.abs(ranks - ranks[0]), n - np.maximum(ranks, ranks[0])
    error = np.where(ranks > ranks[0], deviances, deviances[0])
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.abs(deviances - deviances[0]) / df / (error / error_df)
    return {
        "F value": blank_unless(df > 0, ratios),
        "Pr(>F)": blank_unless(df > 0, f_tail(ratios, df, error_df)),
    }


def single_term_columns(
    scores: Sequence[Score], n: int, scale: float, test: str, k: float
) -> dict[str, Floats]:
    """The body of drop1's and add1's table. The first score is that of the model itself."""
    test = match_option(test, "test", ("none", "Chisq", "F"))
    ranks, rss = np.array(scores).T
    df = np.abs(ranks - ranks[0])
    rss[df == 0] = rss[0]
    columns = {
        "Df": np.append(np.nan, df[1:]),
        "Sum of Sq": np.append(np.nan, np.abs(rss[1:] - rss[0])),
        "RSS": rss,
        "Cp" if checked_scale(scale) else "AIC": criterion(rss, ranks, n, scale, k),
    }
    if test == "F":
        columns |= single_term_f_test(scores, n)
    elif test == "Chisq":
        lack_of_fit = criterion(rss, 0, n, scale, 0)
        with np.errstate(invalid="ignore"):
            columns["Pr(>Chi)"] = blank_unless(
                df > 0, special.chdtrc(df, np.abs(lack_of_fit - lack_of_fit[0]))
            )
    return columns


def checked_scale(scale: float) -> float:
    if not scale >= 0:
        raise InputError(f"'scale' must be a known error variance, or 0 to estimate it, not {scale!r}.")
    return scale


def _warn_if_perfect(fit: Regression, what: str) -> None:
    solution = fit.solution
    if solution.rss[0] <= _PERFECT**2 * np.sum(solution.effects**2):
        warn(f"The fit is essentially perfect, so {what} unreliable.")
