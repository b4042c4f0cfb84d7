"""car's Anova: each term tested after all others (type III), or after those that lack it (type II)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rlike.arguments import match_option
from rlike.arrays import Floats, Ints
from rlike.design.layout import INTERCEPT
from rlike.errors import warn
from rlike.fits.estimates import Estimates
from rlike.inference.comparison import f_tail
from rlike.inference.hypotheses import Covariance, denominator_df, estimates_under, wald_statistic
from rlike.inference.type_three import centred_contrasts, recoded
from rlike.reports.anova_table import AnovaTable

if TYPE_CHECKING:
    from rlike.inference.estimated import Estimated


@dataclass(frozen=True)
class TermTest:
    """The coefficients of a term, and those that are left out both with and without it."""

    label: str
    own: Ints
    ignored: Ints

    @property
    def both(self) -> Ints:
        return np.union1d(self.own, self.ignored)


@dataclass(frozen=True)
class MarginalTests:
    """The tests of a table, on the fit as it must be coded for them. `notes` are lines for its heading."""

    fit: "Estimated"
    estimates: Estimates
    kind: str
    tests: list[TermTest]
    notes: list[str]

    @staticmethod
    def of(
        fit: "Estimated", type: int | str, vcov: Covariance, singular_ok: bool | None, with_intercept: bool
    ) -> "MarginalTests":
        kind = match_option({"2": "II", "3": "III"}.get(str(type), str(type)), "type", ("II", "III"))
        if not fit.terms.term_labels and kind == "II":
            warn("The model contains only an intercept: Type III test substituted.")
            kind = "III"
        estimates = estimates_under(fit, vcov, "Anova")
        if not (kind == "II" if singular_ok is None else singular_ok):
            estimates.require_full_rank("Remove them, use type II tests, or pass singular_ok=True.")
        notes = []
        if kind == "III" and (contrasts := centred_contrasts(fit, with_intercept)):
            fit, estimates = recoded(fit, estimates, contrasts)
            notes.append(f"Sum-to-zero contrasts used for: {', '.join(contrasts)}")
        return MarginalTests(fit, estimates, kind, term_tests(fit, estimates, kind, with_intercept), notes)

    def table(self, title: str, columns: Mapping[str, Floats], *notes: str) -> AnovaTable:
        """A column with an entry more than there are tests ends in that of the residuals."""
        heading = [f"{title} (Type {self.kind} tests)\n", f"Response: {self.fit.model_data.response_name}"]
        labels = [*(test.label for test in self.tests), "Residuals"][: len(next(iter(columns.values())))]
        return AnovaTable.of(columns, labels, [*heading, *self.notes, *notes])

    def wald_columns(self, error_df: float | None = None) -> dict[str, Floats]:
        """Chi-squared tests or, given `error_df`, F tests."""
        df, statistics = wald_changes(self.estimates, self.tests)
        statistics = np.where(df > 0, statistics, np.nan)
        if error_df is None:
            return {"Df": df, "Chisq": statistics, "Pr(>Chisq)": f_tail(statistics / df, df, np.inf)}
        identity = np.eye(self.estimates.rank)
        if callable(self.estimates.df):
            tested = (identity[np.isin(self.estimates.estimable, test.own)] for test in self.tests)
            each = np.where(df > 0, list(map(self.estimates.df, tested)), np.nan)
            return {
                "Df": df,
                "Df.res": each,
                "F": statistics / df,
                "Pr(>F)": f_tail(statistics / df, df, each),
            }
        error_df = denominator_df(self.estimates, identity, error_df)
        p_values = np.append(f_tail(statistics / df, df, error_df), np.nan)
        return {"Df": np.append(df, error_df), "F": np.append(statistics / df, np.nan), "Pr(>F)": p_values}


def term_tests(fit: "Estimated", estimates: Estimates, kind: str, with_intercept: bool) -> list[TermTest]:
    assign, members = estimates.terms, [set(term) for term in fit.terms.members]
    tests = []
    if kind == "III" and with_intercept and (assign == 0).any():
        tests.append(TermTest(INTERCEPT, np.flatnonzero(assign == 0), np.empty(0, dtype=np.intp)))
    for number, (label, term) in enumerate(zip(fit.terms.term_labels, members, strict=True), 1):
        above = [other for other, wider in enumerate(members, 1) if kind == "II" and term < wider]
        tests.append(
            TermTest(label, np.flatnonzero(assign == number), np.flatnonzero(np.isin(assign, above)))
        )
    return tests


def wald_changes(estimates: Estimates, tests: list[TermTest]) -> tuple[Floats, Floats]:
    """The degrees of freedom and Wald statistic of each test."""

    def of(coefficients: Ints) -> tuple[int, float]:
        rows = np.eye(estimates.rank)[np.isin(estimates.estimable, coefficients)]
        return len(rows), wald_statistic(estimates, rows, np.zeros(len(rows))) if len(rows) else 0

    df, statistics = (
        np.array([np.subtract(of(test.both), of(test.ignored)) for test in tests]).reshape(-1, 2).T
    )
    return df, np.maximum(statistics, 0)
