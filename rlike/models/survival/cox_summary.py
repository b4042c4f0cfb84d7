"""The printouts of a Cox model."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy import special

from rlike.arrays import Floats, table
from rlike.calls.recording import Call
from rlike.fits.estimates import Estimates
from rlike.inference.wald import wald_tests
from rlike.models.survival.response import omitted_lines
from rlike.numerics.triangle import column_norms
from rlike.reports.base import Report, Section
from rlike.rtext import coefficient_table, format_number, format_pval, numeric_table


def coefficient_columns(estimates: Estimates, naive_root: Floats | None) -> pd.DataFrame:
    """As in R, an aliased coefficient has a standard error of zero."""
    values, errors, z, p = wald_tests(estimates).T
    with np.errstate(over="ignore"):
        columns = {"coef": values, "exp(coef)": np.exp(values), "se(coef)": np.nan_to_num(errors)}
    if naive_root is not None:
        columns["robust se"] = columns["se(coef)"]
        columns["se(coef)"] = np.nan_to_num(estimates.spread(column_norms(naive_root.T)))
    columns |= {"z": z, "Pr(>|z|)": p}
    return table(np.column_stack(list(columns.values())), estimates.names, list(columns))


def _null_sections(call: Call, value: float, n: int, omitted: int) -> Iterator[Section]:
    yield "Call:  " + "\n".join(call.lines())
    yield f"\nNull model\n  log likelihood= {format_number(value)} "
    yield from omitted_lines(omitted, f"  n={n} ({{}})") or [f"  n= {n} "]


def fit_sections(
    call: Call, coefficients: pd.DataFrame, loglik: Floats, counts: tuple[int, int, int], digits: int
) -> Iterator[Section]:
    """`counts` are those of the rows, the events and the rows dropped."""
    n, events, omitted = counts
    if not len(coefficients):
        yield from _null_sections(call, loglik[0], n, omitted)
        return
    yield from ("Call:", *call.lines(), "")
    headings = [*coefficients.columns[:-1], "p"]
    yield from coefficient_table(coefficients, coefficients.index, headings, digits, False, has_pvalue=True)
    ratio, df = max(2 * (loglik[1] - loglik[0]), 0), int(coefficients["coef"].count())
    chance = format_pval(float(special.chdtrc(df, ratio)), digits)
    yield f"\nLikelihood ratio test={format_number(round(ratio, 2), digits)}  on {df} df, p={chance}"
    yield f"n= {n}, number of events= {events} "
    yield from omitted_lines(omitted, "   ({})")


@dataclass(frozen=True, eq=False)
class CoxSummary(Report):
    """The summary of a Cox model.

    Its parts are `call`, `n`, `nevent`, `loglik`, the tables `coefficients` and `conf_int`, `concordance`,
    `rsq`, and the tests `logtest`, `waldtest`, `sctest` and, with a robust variance, `robscore`.
    """

    call: Call
    n: int
    nevent: int
    loglik: Floats
    coefficients: pd.DataFrame
    conf_int: pd.DataFrame
    concordance: "pd.Series[float]"
    rsq: "pd.Series[float]"
    logtest: "pd.Series[float]"
    waldtest: "pd.Series[float]"
    sctest: "pd.Series[float]"
    robscore: "pd.Series[float] | None" = field(kw_only=True)
    _omitted: int = field(kw_only=True)

    _default_digits: ClassVar[int] = 4

    def coef(self) -> pd.DataFrame:
        """The table of coefficients."""
        return self.coefficients.copy()

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        names = self.coefficients.index
        if not len(names):
            yield from _null_sections(self.call, self.loglik[0], self.n, self._omitted)
            return
        yield from ("Call:", *self.call.lines(), f"\n  n= {self.n}, number of events= {self.nevent} ")
        yield from (*omitted_lines(self._omitted, "   ({})"), "")
        yield from coefficient_table(
            self.coefficients, names, self.coefficients.columns, digits, signif_stars
        )
        yield from ("", numeric_table(self.conf_int, names, self.conf_int.columns, digits))
        share, error = (format_number(round(value, 3), digits) for value in self.concordance)
        yield f"\nConcordance= {share}  (se = {error} )"

        def shown(test: "pd.Series[float]", has_df: bool = True) -> str:
            chance = format_pval(test["pvalue"], max(1, digits - 4))
            df = f"on {test['df']:.0f} df,   " * has_df
            return f"{format_number(round(test['test'], 2), digits)}  {df}p={chance}"

        yield f"Likelihood ratio test= {shown(self.logtest)}"
        yield f"Wald test            = {shown(self.waldtest)}"
        robust = "" if self.robscore is None else f",   Robust = {shown(self.robscore, False)}"
        yield f"Score (logrank) test = {shown(self.sctest)}{robust}\n"
        if robust:
            yield "  (Note: the likelihood ratio and score tests assume independence of"
            yield "     observations within a cluster, the Wald and robust score tests do not)."
