"""car's Anova: each term tested after all others (type III), or after those that lack it (type II)."""

import math
from dataclasses import dataclass

import numpy as np

from rlike.arguments import match_option, public
from rlike.arrays import Floats, Ints
from rlike.errors import InputError, warn
from rlike.inference.comparison import f_tail
from rlike.inference.hypotheses import Covariance, supplied_covariance, wald_statistic
from rlike.inference.robust import white_adjusted
from rlike.inference.type_three import centred_contrasts, recoded, recoded_covariance
from rlike.numerics.nested import Score
from rlike.regression.fit import (
    Regression,
    as_regression,
    require_full_rank,
    require_residual_variation,
)
from rlike.reports.anova_table import AnovaTable


@dataclass(frozen=True)
class _Test:
    """The coefficients of a term, and those that are left out both with and without it."""

    label: str
    own: Ints
    ignored: Ints

    @property
    def both(self) -> Ints:
        return np.union1d(self.own, self.ignored)


@public
def Anova(
    mod: Regression,
    *,
    type: int | str = "II",
    test_statistic: str | None = None,
    white_adjust: bool | str = False,
    vcov_: Covariance = None,
    singular_ok: bool | None = None,
    vcov: Covariance = None,
) -> AnovaTable:
    """Type II or type III tests of the terms of an lm or a glm.

    `test_statistic` is "LR", "Wald" or "F", for a glm. `white_adjust` (True, or "hc0" to "hc4") or a
    covariance in `vcov` gives Wald tests under it. Type III gives sum-to-zero contrasts to the factors
    in interactions, and its heading names those that had others.

    >>> from rlike import data, lm
    >>> Anova(lm("mpg ~ wt + hp", data=data("mtcars")))["Sum Sq"].round(1).tolist()
    [252.6, 83.3, 195.0]
    """
    fit = as_regression(mod, "Anova")
    kind = {"2": "II", "3": "III"}.get(str(type), str(type))
    kind = match_option(kind, "type", ("II", "III"))
    if not fit.terms.term_labels and kind == "II":
        warn("The model contains only an intercept: Type III test substituted.")
        kind = "III"
    if not (kind == "II" if singular_ok is None else singular_ok):
        require_full_rank(fit, "Remove them, use type II tests, or pass singular_ok=True.")
    covariance = supplied_covariance(fit, white_adjusted(fit, white_adjust, vcov_ if vcov is None else vcov))
    choices = ("LR", "Wald", "F") if fit.generalized else ("F",)
    test = match_option(test_statistic or choices[0], "test_statistic", choices)
    if not math.isinf(fit.reference_df) or test == "F":
        require_residual_variation(fit, "Anova")
    if fit.generalized and covariance is not None and test != "Wald":
        raise InputError("""For a glm, a covariance needs test_statistic="Wald".""")
    is_wald = test == "Wald" or covariance is not None
    with_intercept = is_wald or not fit.generalized
    contrasts = centred_contrasts(fit, with_intercept) if kind == "III" else {}
    if contrasts:
        given, fit = fit, recoded(fit, contrasts)
        covariance = None if covariance is None else recoded_covariance(covariance, given, fit)
    tests = _tests(fit, kind, with_intercept)
    df, statistics = _wald(fit, tests, covariance) if is_wald else _deviance_changes(fit, tests)
    columns = _columns(
        fit, "Wald F" if is_wald and test == "F" else test, df, np.where(df > 0, statistics, np.nan)
    )
    if fit.generalized and test == "F" and kind == "III":
        columns = {name.replace("F value", "F values"): values for name, values in columns.items()}
    title = "Analysis of Deviance Table" if fit.generalized or is_wald else "Anova Table"
    heading = [f"{title} (Type {kind} tests)\n", f"Response: {fit.model_data.response_name}"]
    if contrasts:
        heading.append(f"Sum-to-zero contrasts used for: {', '.join(contrasts)}")
    if fit.generalized and test == "F":
        heading.append("Error estimate based on Pearson residuals \n")
    labels = [test.label for test in tests]
    return AnovaTable.of(columns, [*labels, "Residuals"] if test == "F" else labels, heading)


def _tests(fit: Regression, kind: str, with_intercept: bool) -> list[_Test]:
    assign, members = fit.assign, [set(term) for term in fit.terms.members]
    nothing = np.empty(0, dtype=np.intp)
    tests = []
    if kind == "III" and with_intercept and fit.solution.intercept:
        tests.append(_Test(fit.coefficient_names[0], np.array([0]), nothing))
    for number, (label, term) in enumerate(zip(fit.terms.term_labels, members, strict=True), 1):
        above = [other for other, wider in enumerate(members, 1) if kind == "II" and term < wider]
        tests.append(_Test(label, np.flatnonzero(assign == number), np.flatnonzero(np.isin(assign, above))))
    return tests


def _wald(fit: Regression, tests: list[_Test], covariance: Floats | None) -> tuple[Floats, Floats]:
    def of(coefficients: Ints) -> tuple[int, float]:
        rows = np.eye(fit.rank)[np.isin(fit.solution.estimable, coefficients)]
        return len(rows), wald_statistic(fit, rows, np.zeros(len(rows)), covariance) if len(rows) else 0

    df, statistics = (
        np.array([np.subtract(of(test.both), of(test.ignored)) for test in tests]).reshape(-1, 2).T
    )
    return df, np.maximum(statistics, 0)


def _deviance_changes(fit: Regression, tests: list[_Test]) -> tuple[Floats, Floats]:
    intercept = fit.solution.intercept
    if tests and intercept and tests[0].own[0] == 0:
        df, changes = _deviance_changes(fit, tests[1:])
        return np.append(1, df), np.append(_wald(fit, tests[:1], None)[1] * fit.dispersion, changes)
    groups = list({tuple(group) for test in tests for group in (test.both, test.ignored) if len(group)})
    scores = dict(
        zip(groups, fit.scores_dropping([np.array(group) - intercept for group in groups]), strict=True)
    )
    scores[()] = Score(fit.rank, fit.total_deviance)
    pairs = [np.subtract(scores[tuple(test.both)], scores[tuple(test.ignored)]) for test in tests]
    lost, changes = np.array(pairs).reshape(-1, 2).T
    return 0 - lost, np.maximum(changes, 0)


def _columns(fit: Regression, test: str, df: Floats, statistics: Floats) -> dict[str, Floats]:
    if test == "Wald":
        return {"Df": df, "Chisq": statistics, "Pr(>Chisq)": f_tail(statistics / df, df, np.inf)}
    if test == "LR":
        scaled = statistics / fit.dispersion
        return {"LR Chisq": scaled, "Df": df, "Pr(>Chisq)": f_tail(scaled / df, df, np.inf)}
    error_df = fit.df_residual
    error = float(np.sum(fit.residual_values("pearson") ** 2)) if fit.generalized else fit.total_deviance
    ratios = statistics / df / (error / error_df if test == "F" else 1)
    ratios, p_values = np.append(ratios, np.nan), np.append(f_tail(ratios, df, error_df), np.nan)
    df = np.append(df, error_df)
    if test == "F":
        return {"Sum Sq": np.append(statistics, error), "Df": df, "F value": ratios, "Pr(>F)": p_values}
    return {"Df": df, "F": ratios, "Pr(>F)": p_values}
