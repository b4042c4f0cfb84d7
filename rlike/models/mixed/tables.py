"""Tables of tests of a mixed model's fixed terms."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from rlike.arguments import match_option
from rlike.arrays import Floats
from rlike.fits.estimates import Estimates
from rlike.inference.comparison import f_tail
from rlike.inference.hypotheses import Covariance, estimates_under, wald_statistic
from rlike.inference.marginal_tests import TermTest, term_tests, wald_changes
from rlike.models.mixed.degrees import KenwardRoger
from rlike.reports.anova_table import AnovaTable

if TYPE_CHECKING:
    from rlike.models.mixed.base import MixedFit

_ROMAN = {"1": "I", "2": "II", "3": "III"}


def table_type(given: object, choices: Sequence[str]) -> str:
    return match_option(_ROMAN.get(str(given), str(given)), "type", choices)


def f_test(estimates: Estimates, contrasts: Floats, rhs: Floats | float = 0.0) -> tuple[float, float, float]:
    """The Wald statistic over its degrees of freedom, the F that is tested, and its denominator's."""
    if not len(contrasts):
        return np.nan, np.nan, np.nan
    ratio = wald_statistic(estimates, contrasts, np.zeros(len(contrasts)) + rhs) / len(contrasts)
    method = estimates.df
    df, scale = (
        method.df_and_scale(contrasts)
        if isinstance(method, KenwardRoger)
        else (estimates.df_of(contrasts), 1)
    )
    return ratio, ratio * scale, df


def f_table(
    estimates: Estimates,
    sigma: float,
    contrasts: Sequence[Floats],
    labels: Sequence[str],
    heading: Sequence[str],
) -> AnovaTable:
    """lmerTest's table, with a row for each matrix of contrasts."""
    ratios, statistics, df = np.reshape([f_test(estimates, one) for one in contrasts], (-1, 3)).T
    counts = np.array([len(one) or np.nan for one in contrasts], float)
    columns = {
        "Sum Sq": ratios * sigma**2 * counts,
        "Mean Sq": ratios * sigma**2,
        "NumDF": counts,
        "DenDF": df,
    }
    return AnovaTable.of(
        columns | {"F value": statistics, "Pr(>F)": f_tail(statistics, counts, df)}, labels, heading
    )


def sequential_table(fit: "MixedFit") -> AnovaTable:
    """lme4's own table, in which each term is tested after those before it, and no test has a p-value."""
    estimates = fit._estimates()
    assign, numbers = estimates.terms[estimates.estimable], np.arange(1, len(fit.terms.term_labels) + 1)
    tests = [
        TermTest("", np.flatnonzero(estimates.terms == at), np.flatnonzero(estimates.terms > at))
        for at in numbers
    ]
    numbers, (df, statistics) = numbers[kept := np.isin(numbers, assign)], wald_changes(estimates, tests)
    df, squares = df[kept], statistics[kept] * fit.sigma() ** 2
    columns = {"npar": df, "Sum Sq": squares, "Mean Sq": squares / df, "F value": statistics[kept] / df}
    return AnovaTable.of(
        columns, [fit.terms.term_labels[at - 1] for at in numbers], ["Analysis of Variance Table"]
    )


def wald_table(
    fit: "MixedFit",
    type: object,
    vcov: Covariance,
    singular_ok: bool | None,
    for_f: Callable[[], Estimates] | None,
) -> AnovaTable:
    """car's Anova. It has F tests if `for_f` gives the estimates for them."""
    kind = table_type(type, ("II", "III")) if fit.terms.term_labels else "III"
    estimates = estimates_under(fit, vcov, "Anova")
    if singular_ok is False:
        estimates.require_full_rank("Remove them, or pass singular_ok=True.")
    tests = term_tests(fit, estimates, kind, with_intercept=True)
    if for_f is None:
        df, statistics = wald_changes(estimates, tests)
        statistics, title = np.where(df > 0, statistics, np.nan), "chisquare tests"
        with np.errstate(invalid="ignore"):
            columns = {"Chisq": statistics, "Df": df, "Pr(>Chisq)": f_tail(statistics / df, df, np.inf)}
    else:
        estimates, title = for_f().under(estimates.supplied), "F tests with Kenward-Roger df"
        contrasts = [_beyond_ignored(estimates, test) for test in tests]
        _, statistics, error_df = np.transpose([f_test(estimates, one) for one in contrasts])
        df = np.array(list(map(len, contrasts)), float)
        columns = {"F": statistics, "Df": df, "Df.res": error_df, "Pr(>F)": f_tail(statistics, df, error_df)}
    heading = [
        f"Analysis of Deviance Table (Type {kind} Wald {title})\n",
        f"Response: {fit.model_data.response_name}",
    ]
    return AnovaTable.of(columns, [test.label for test in tests], heading)


def _beyond_ignored(estimates: Estimates, test: TermTest) -> Floats:
    """The term's coefficients, less their regression on those of the terms that contain it."""
    own, ignored = (
        np.eye(estimates.rank)[np.isin(estimates.estimable, one)] for one in (test.own, test.ignored)
    )
    spread = ignored @ estimates.covariance()
    return np.asarray(own - np.linalg.solve(spread @ ignored.T, spread @ own.T).T @ ignored)
