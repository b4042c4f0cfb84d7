"""The printouts of survreg."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import pandas as pd
from scipy import special

from rlike.arrays import Floats
from rlike.calls.recording import Call
from rlike.models.survival.response import omitted_lines
from rlike.reports.base import Report, Section
from rlike.rtext import coefficient_table, format_number, format_pval, numeric_vector, signif


@dataclass(frozen=True, eq=False)
class ParametricSummary(Report):
    """The summary of survreg.

    Its parts are `call`, the `table` of tests, `coefficients`, `scale`, `loglik`, `n`, `iter`, the
    distribution as `parms`, and `chi`, the likelihood ratio statistic against the intercept alone.
    """

    call: Call
    table: pd.DataFrame
    coefficients: "pd.Series[float]"
    scale: "float | pd.Series[float]"
    loglik: Floats
    n: int
    iter: int
    parms: str
    _df: int
    _omitted: int

    _default_digits: ClassVar[int] = 3

    @property
    def chi(self) -> float:
        return float(2 * (self.loglik[1] - self.loglik[0]))

    @property
    def _p_value(self) -> float:
        return float(special.chdtrc(self._df, max(self.chi, 0)))

    def coef(self) -> "pd.Series[float]":
        """As in R, the estimates alone. Their tests are in `table`."""
        return self.coefficients.copy()

    def _aliased(self) -> str:
        count = int(self.coefficients.isna().sum())
        return f" ({count} not defined because of singularities)" * bool(count)

    def _scale_sections(self, digits: int) -> Iterator[Section]:
        if isinstance(self.scale, pd.Series):
            yield from ("\nScale:", numeric_vector(self.scale, self.scale.index, digits))
        else:
            words = "=" if len(self.table) > len(self.coefficients) else " fixed at"
            yield f"\nScale{words} {format_number(self.scale, digits)} "

    def _likelihood_sections(self, chance: str) -> Iterator[Section]:
        null, own = (format_number(round(value, 1)) for value in self.loglik)
        yield f"Loglik(model)= {own}   Loglik(intercept only)= {null}"
        if self._df > 0:
            chi = format_number(round(self.chi, 2))
            yield f"\tChisq= {chi} on {self._df} degrees of freedom, p= {chance} "

    def _count(self) -> str:
        return (omitted_lines(self._omitted, f"n={self.n} ({{}})") or [f"n= {self.n} "])[0]

    def _fit_sections(self, digits: int) -> Iterator[Section]:
        yield from ("Call:", *self.call.lines(), f"\nCoefficients:{self._aliased()}")
        yield numeric_vector(self.coefficients, self.coefficients.index, digits)
        yield from (*self._scale_sections(digits), "")
        yield from (*self._likelihood_sections(format_pval(self._p_value, max(1, digits - 4))), self._count())

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from ("\nCall:", *self.call.lines())
        if self._aliased():
            yield f"\nCoefficients:{self._aliased()}"
        yield from coefficient_table(
            self.table, self.table.index, self.table.columns, digits, False, has_pvalue=True
        )
        yield from (
            *self._scale_sections(digits),
            f"\n{self.parms}",
            *self._likelihood_sections(format_number(signif(self._p_value, 2))),
        )
        if "(Naive SE)" in self.table:
            yield "(Loglikelihood assumes independent observations)"
        yield from (f"Number of Newton-Raphson Iterations: {self.iter} ", self._count(), "")
