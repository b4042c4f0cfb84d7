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
from rlike.errors import InputError, listing, suggestion
from rlike.fits.estimates import Estimates
from rlike.fits.forwarding import method_of
from rlike.rtext import format_numbers


def estimates_of(fit: object, verb: str) -> Estimates:
    """The fit's estimates, or an error that says which models `verb` takes."""
    estimates: Estimates = method_of(fit, "_estimates", verb)()
    return estimates


def wald_tests(estimates: Estimates) -> Floats:
    """R's coefficient table, with NaN in the aliased rows."""
    values = estimates.values[estimates.estimable]
    return estimates.spread(coefficient_tests(values, estimates.errors(), estimates.each_df()))


def wald_intervals(estimates: Estimates, parm: str | Iterable[str] | None, level: float) -> pd.DataFrame:
    """Estimates plus and minus a t quantile times their standard errors."""
    ends = t_intervals(estimates.values[estimates.estimable], estimates.errors(), level, estimates.each_df())
    return interval_table(estimates.spread(ends), estimates.names, parm, level)


def t_quantile(level: float, df: float) -> float:
    """How many standard errors a two-sided interval reaches."""
    return -float(special.stdtrit(df, (1 - confidence_level(level)) / 2))


def t_intervals(estimates: Floats, errors: Floats, level: float, df: Floats | float) -> Floats:
    """A row for each estimate: its lower and upper end."""
    quantiles = -special.stdtrit(df, (1 - confidence_level(level)) / 2)
    return estimates[:, None] + np.outer(errors * quantiles, [-1, 1])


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
    return np.array([estimates, errors, statistics, 2 * special.stdtr(df, -np.abs(statistics))]).T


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
