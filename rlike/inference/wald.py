"""Wald tests and intervals of single coefficients, and R's labels for their tables."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rlike.arguments import confidence_level
from rlike.arrays import Floats, table
from rlike.errors import ArgumentError, InputError, listing, suggestion
from rlike.fits.estimates import Estimates
from rlike.fits.fit import Fit
from rlike.fits.forwarding import method_of
from rlike.rtext import format_numbers

SIDES = {"less": -1, "two.sided": 0, "greater": 1}


def estimates_of(fit: object, verb: str) -> Estimates:
    """The fit's estimates, or an error that says which models `verb` takes."""
    estimates: Estimates = method_of(fit, "_estimates", verb)()
    return estimates


def require_fit(fit: object, verb: str) -> None:
    """For a verb that needs more of a fit than the estimates, which some summaries have too."""
    method_of(fit, "_estimates", verb)
    if not isinstance(fit, Fit):
        raise ArgumentError(f"{verb}() takes the fit itself, not its summary.")


def wald_tests(estimates: Estimates) -> Floats:
    """R's coefficient table, with NaN in the aliased rows."""
    values = estimates.values[estimates.estimable]
    return estimates.spread(coefficient_tests(values, estimates.errors(), estimates.each_df()))


def wald_intervals(estimates: Estimates, parm: str | Iterable[str] | None, level: float) -> pd.DataFrame:
    """Estimates plus and minus a t quantile times their standard errors."""
    ends = t_intervals(estimates.values[estimates.estimable], estimates.errors(), level, estimates.each_df())
    return interval_table(estimates.spread(ends), estimates.names, parm, level)


def t_tail(statistics: Floats, df: Floats | float, side: int = 0) -> Floats:
    """P-values. `side` is 0 for a two-sided alternative, -1 for "less" and 1 for "greater"."""
    tails = special.stdtr(df, -side * statistics) if side else 2 * special.stdtr(df, -np.abs(statistics))
    return np.asarray(tails, dtype=float)


def t_bound(alpha: Floats | float, df: Floats | float, side: int = 0) -> Floats:
    """The statistic whose p-value is `alpha`, as a distance from zero."""
    return np.asarray(-special.stdtrit(df, alpha if side else alpha / 2), dtype=float)


def t_quantile(level: float, df: float) -> float:
    """How many standard errors a two-sided interval reaches."""
    return float(t_bound(1 - confidence_level(level), df))


def t_intervals(estimates: Floats, errors: Floats, level: float, df: Floats | float) -> Floats:
    """A row for each estimate: its lower and upper end."""
    return estimates[:, None] + np.outer(errors * t_bound(1 - confidence_level(level), df), [-1, 1])


def interval_table(
    ends: Floats, names: Sequence[str], parm: str | Iterable[str] | None, level: float
) -> pd.DataFrame:
    chosen = coefficient_positions(names, parm)
    return table(ends[chosen], [names[at] for at in chosen], percent_labels(level))


def coefficient_headings(df: float) -> tuple[str, ...]:
    letter = "z" if math.isinf(df) else "t"
    return "Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"


def coefficient_tests(estimates: Floats, errors: Floats, df: Floats | float) -> Floats:
    """The columns of R's coefficient table: estimate, standard error, t or z, and two-sided p-value."""
    with np.errstate(divide="ignore", invalid="ignore"):
        statistics = estimates / errors
    return np.array([estimates, errors, statistics, t_tail(statistics, df)]).T


def percent_labels(level: float) -> list[str]:
    """The column names of a table of intervals, such as "2.5 %" and "97.5 %"."""
    tail = (1 - level) / 2
    return [
        f"{text.strip()} %" for text in format_numbers([100 * tail, 100 * (1 - tail)], 3, scientific=False)
    ]


def coefficient_positions(names: Sequence[str], parm: Any, argument: str = "parm") -> list[int]:
    """Where the coefficients named in `parm` are; all of them for None."""
    if parm is None:
        return list(range(len(names)))
    wanted = list(parm) if pd.api.types.is_list_like(parm) else [parm]
    if not all(isinstance(name, str) for name in wanted):
        raise InputError(
            f"Bare numbers in '{argument}' could count from 0 or from 1. Pass names: {listing(names, 2)}."
        )
    counts = Counter(names)
    for name in wanted:
        if not counts[name]:
            raise InputError(f"The model has no coefficient '{name}'.{suggestion(name, names)}")
        if counts[name] > 1:
            raise InputError(f"Two coefficients are called '{name}'. Rename a column to tell them apart.")
    return [names.index(name) for name in wanted]
