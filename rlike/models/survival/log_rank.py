"""survdiff: the log-rank test, and the family of Harrington and Fleming (1982)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy import special

from rlike.arguments import one_number, public
from rlike.arrays import Floats, Ints, series, table
from rlike.calls.recording import Call, record_call
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument, specify
from rlike.errors import InputError, LimitError
from rlike.models.survival.response import (
    codes_of,
    group_labels,
    grouped_rows,
    omitted_lines,
    require_events,
    times_of,
)
from rlike.numerics.risk_sets import RiskSets
from rlike.reports.base import Report, Section
from rlike.reports.tidy import one_row
from rlike.rtext import as_nan, format_number, format_pval, numeric_table

_MOST_CELLS = 200_000_000


@dataclass(frozen=True, eq=False)
class LogRankTest(Report):
    """A test that groups have the same survival.

    For each group, `n` counts its rows, `obs` its events and `exp` those expected; `var` is the covariance
    of obs - exp. The statistic is `chisq`, on `df` degrees of freedom, with `pvalue`. `call` is the call.
    """

    call: Call
    n: "pd.Series[int]"
    obs: "pd.Series[float]"
    exp: "pd.Series[float]"
    var: pd.DataFrame
    chisq: float
    df: int
    _omitted: int

    _default_digits: ClassVar[int] = 3

    @property
    def pvalue(self) -> float:
        return float(special.chdtrc(self.df, self.chisq))

    def tidy(self) -> pd.DataFrame:
        """A row for each group."""
        return pd.DataFrame({"N": self.n, "obs": self.obs, "exp": self.exp}).reset_index(names="group")

    def glance(self) -> pd.DataFrame:
        """The test, in one row."""
        return one_row({"statistic": self.chisq, "df": self.df, "p.value": self.pvalue})

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from (
            "Call:",
            *self.call.lines(),
            "",
            *omitted_lines(self._omitted, f"n={self.n.sum()}, {{}}.\n"),
        )
        squares = (self.obs - self.exp) ** 2
        ratios = [as_nan(squares / bottom) for bottom in (self.exp, self.var.to_numpy().diagonal())]
        headings = ("N", "Observed", "Expected", "(O-E)^2/E", "(O-E)^2/V")
        yield numeric_table(
            np.column_stack([self.n, self.obs, self.exp, *ratios]), self.n.index, headings, digits
        )
        chisq, chance = (
            format_number(round(self.chisq, 1), digits),
            format_pval(self.pvalue, max(1, digits - 4)),
        )
        yield f"\n Chisq= {chisq}  on {self.df} degrees of freedom, p= {chance} "


def _at_risk_by_group(sets: RiskSets, codes: Ints, count: int) -> Floats:
    """A row for each group, and a column for each block."""
    changes = np.zeros((count, len(sets.times) + 1))
    np.add.at(changes, (codes, sets.first), 1.0)
    np.subtract.at(changes, (codes, sets.last + 1), 1.0)
    return np.cumsum(changes, axis=1, out=changes)[:, :-1]


@public
def survdiff(
    formula: FormulaLike,
    data: object = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    rho: float = 0,
    *,
    env: Environment | None = None,
) -> LogRankTest:
    """Tests whether groups have the same survival curve.

    Parameters
    ----------
    formula
        Such as "Surv(time, status) ~ treatment". With a term `strata(g)`, groups are compared within each.
    data, subset, na_action, env
        As in `lm`.
    rho
        Each event is weighted by survival to this power: 0 is the log-rank test, and 1 is Peto and Peto's.

    Returns
    -------
    A report with the events observed and expected in each group, `chisq` and `pvalue`.

    >>> from rlike import data, survdiff
    >>> round(survdiff("Surv(time, status) ~ sex", data("lung")).chisq, 2)
    10.33
    """
    call = record_call(survdiff, locals())
    specification = specify(formula, data, subset, None, None, na_action, None, env)
    (rows, strata, cluster), groups = grouped_rows(specification, strata_are_groups=False)
    y = times_of(rows, "survdiff()")
    require_events(rows)
    if cluster:
        raise InputError("survdiff() takes no clusters. The robust score test of coxph() does.")
    if groups is None or groups.levels.count < 2:
        raise InputError("survdiff() needs at least two groups, named on the right side of the formula.")
    sets, count = RiskSets.of(y, None, codes_of(strata, rows.predictors)), groups.levels.count
    if count * max(len(sets.times), count) > _MOST_CELLS:
        raise LimitError(f"'{groups.levels.name}' makes {count:,} groups, which is too many. Try coxph().")
    codes, (at_risk, events, _) = groups.codes[sets.order], sets.tallies(sets.weights)
    weights: Floats = np.ones(len(events))
    if one_number(rho, "rho"):
        before = np.where(sets.opens, 1, np.roll(1 - events / at_risk, 1))
        weights = np.asarray(pd.Series(before).groupby(sets.strata).cumprod() ** rho)
    shares = _at_risk_by_group(sets, codes, count)
    shares /= at_risk
    observed = np.bincount(codes[sets.events], weights[sets.event_blocks], count)
    expected = shares @ (weights * events)
    spreads = weights**2 * events * (at_risk - events) / np.maximum(at_risk - 1, 1)
    variance = np.diag(shares @ spreads)
    shares *= np.sqrt(spreads)
    variance -= shares @ shares.T
    solved, _, df, _ = np.linalg.lstsq(variance, observed - expected, rcond=1e-11)
    if not df:
        raise InputError("No event has two groups at risk and a survivor, so there is nothing to compare.")
    labels = group_labels(groups.levels)
    return LogRankTest(
        call,
        series(np.bincount(codes), labels),
        series(observed, labels),
        series(expected, labels),
        table(variance, labels, labels),
        float(solved @ (observed - expected)),
        int(df),
        rows.omitted_count,
    )
