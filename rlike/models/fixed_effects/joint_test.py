"""fixest's wald: the joint test of the coefficients whose names match a pattern."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rlike.arguments import public
from rlike.design.layout import INTERCEPT
from rlike.errors import ArgumentError, InputError, listing
from rlike.inference.comparison import f_tail
from rlike.inference.hypotheses import denominator_df, wald_statistic
from rlike.inference.regression_table import Patterns
from rlike.models.fixed_effects.fit import AbsorbedFit
from rlike.models.fixed_effects.report import short_number
from rlike.models.fixed_effects.terms import chosen_rows
from rlike.reports.base import Report, Section


@dataclass(frozen=True, eq=False)
class WaldTest(Report):
    """The F statistic `stat` of the coefficients `names`, with `p`, `df1`, `df2` and the kind of `vcov`."""

    names: tuple[str, ...]
    stat: float
    p: float
    df1: int
    df2: float
    vcov: str

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        *others, last = self.names
        tested = f"joint nullity of {', '.join(others)} and {last}" if others else f"nullity of {last}"
        chance = "< 2.2e-16" if self.p < 2.2e-16 else f"= {short_number(self.p)}"
        yield f"Wald test, H0: {tested}"
        yield (
            f" stat = {short_number(self.stat)}, p-value {chance}, on {self.df1:,} and {self.df2:,.0f} DoF, "
            f"VCOV: {self.vcov}."
        )


@public
def wald(
    x: object, keep: Patterns = None, drop: Patterns = None, *, vcov: object = None, cluster: object = None
) -> WaldTest:
    """Tests that several coefficients are all zero, such as those before the event in an event study.

    Parameters
    ----------
    x
        A fit by `feols`, `fepois` or `feglm`.
    keep, drop
        Regular expressions for the coefficients to test and to leave out. By default all but the intercept
        are tested.
    vcov, cluster
        As in `feols`. By default the fit's own standard errors are used.

    Returns
    -------
    A report with `stat`, `p`, `df1` and `df2`.

    >>> from rlike import data, feols
    >>> fit = feols("fatal ~ unemp + beertax + spirits | state + year", data("Fatalities"), "~ state")
    >>> wald(fit, "beer|spirits")
    Wald test, H0: joint nullity of beertax and spirits
     stat = 2.45493, p-value = 0.096812, on 2 and 47 DoF, VCOV: Clustered (state).
    """
    if not isinstance(x, AbsorbedFit):
        raise ArgumentError("wald() takes a fit by feols(), fepois() or feglm(). For others see waldtest().")
    fit = x.summary(vcov, cluster)
    estimates = fit._estimates()
    names = estimates.names
    rows = [at for at in chosen_rows(names, keep, drop, None) if keep or drop or names[at] != INTERCEPT]
    if not rows:
        raise InputError(f"No coefficient is left to test. The fit has {listing(names) or 'none'}.")
    matrix, count = np.eye(len(names))[rows], len(rows)
    statistic = wald_statistic(estimates, matrix, np.zeros(count)) / count
    # A model with z tests has no degrees of freedom of its own, so it borrows those of `feols`.
    sizes = [one.levels.count - 1 for one in fit._errors.clusters]
    df = denominator_df(estimates, matrix, min(sizes, default=fit.df_residual))
    chance = float(f_tail(np.array(statistic), count, df))
    return WaldTest(tuple(names[at] for at in rows), statistic, chance, count, df, fit._errors.label)
