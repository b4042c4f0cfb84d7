"""car's Anova for an lm or a glm, whose sums of squares and deviances are exact."""

import math
from typing import TYPE_CHECKING, cast

import numpy as np

from rlike.arguments import match_option
from rlike.arrays import Floats
from rlike.errors import InputError
from rlike.inference.comparison import f_tail
from rlike.inference.hypotheses import Covariance
from rlike.inference.marginal_tests import MarginalTests, TermTest, wald_changes
from rlike.numerics.nested import Score
from rlike.regression.checks import require_residual_variation
from rlike.reports.anova_table import AnovaTable

if TYPE_CHECKING:
    from rlike.regression.fit import Regression


def marginal_table(
    fit: "Regression", type: int | str, statistic: str | None, vcov: Covariance, singular_ok: bool | None
) -> AnovaTable:
    choices = ("LR", "Wald", "F") if fit.generalized else ("F",)
    test = match_option(statistic or choices[0], "test_statistic", choices)
    if fit.generalized and vcov is not None and test != "Wald":
        raise InputError("""For a glm, a covariance needs test_statistic="Wald".""")
    is_wald = test == "Wald" or vcov is not None
    marginal = MarginalTests.of(fit, type, vcov, singular_ok, is_wald or not fit.generalized)
    if not math.isinf(fit.reference_df) or test == "F":
        require_residual_variation(fit, "Anova")
    title, fit = "Analysis of Deviance Table", cast("Regression", marginal.fit)
    if is_wald:
        return marginal.table(title, marginal.wald_columns(fit.df_residual if test == "F" else None))
    df, changes = _deviance_changes(fit, marginal.tests)
    changes = np.where(df > 0, changes, np.nan)
    if test == "LR":
        scaled = changes / fit.dispersion
        return marginal.table(
            title, {"LR Chisq": scaled, "Df": df, "Pr(>Chisq)": f_tail(scaled / df, df, np.inf)}
        )
    error = float(np.sum(fit.residual_values("pearson") ** 2)) if fit.generalized else fit.total_deviance
    ratios = changes / df / (error / fit.df_residual)
    columns = {
        "Sum Sq": np.append(changes, error),
        "Df": np.append(df, fit.df_residual),
        "F values" if fit.generalized and marginal.kind == "III" else "F value": np.append(ratios, np.nan),
        "Pr(>F)": np.append(f_tail(ratios, df, fit.df_residual), np.nan),
    }
    if fit.generalized:
        return marginal.table(title, columns, "Error estimate based on Pearson residuals \n")
    return marginal.table("Anova Table", columns)


def _deviance_changes(fit: "Regression", tests: list[TermTest]) -> tuple[Floats, Floats]:
    intercept = fit.solution.intercept
    if tests and intercept and tests[0].own[0] == 0:
        df, changes = _deviance_changes(fit, tests[1:])
        return np.append(1, df), np.append(
            wald_changes(fit._estimates(), tests[:1])[1] * fit.dispersion, changes
        )
    groups = list({tuple(group) for test in tests for group in (test.both, test.ignored) if len(group)})
    scores = dict(
        zip(groups, fit.scores_dropping([np.array(group) - intercept for group in groups]), strict=True)
    )
    scores[()] = Score(fit.rank, fit.total_deviance)
    pairs = [np.subtract(scores[tuple(test.both)], scores[tuple(test.ignored)]) for test in tests]
    lost, changes = np.array(pairs).reshape(-1, 2).T
    return 0 - lost, np.maximum(changes, 0)
