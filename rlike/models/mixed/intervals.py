"""confint for a mixed model: its parameters on the user's scale, and the choice of method."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from rlike.arguments import confidence_level, match_option, whole_number
from rlike.arrays import Floats, table
from rlike.inference.wald import coefficient_positions, percent_labels, t_intervals
from rlike.models.mixed.effects import correlations
from rlike.models.mixed.simulation import refits
from rlike.models.mixed.structure import RandomTerm
from rlike.progress import progress
from rlike.resampling.boot_limits import order_statistics

if TYPE_CHECKING:
    from rlike.models.mixed.base import MixedFit


class Spread(NamedTuple):
    """The standard deviation of one of a term's effects, or the correlation of two. Sigma has no term."""

    term: RandomTerm | None = None
    row: int = 0
    column: int = 0


def spreads(fit: "MixedFit") -> list[Spread]:
    """In the order of `VarCorr(fit).as_data_frame()`."""
    found = []
    for term in fit._structure.terms:
        found += [Spread(term, at, at) for at in range(term.width)]
        found += [Spread(term, int(i), int(j)) for j, i in zip(*np.triu_indices(term.width, 1), strict=True)]
    return found + [Spread()] * fit._has_scale


def parameter_values(fit: "MixedFit") -> Floats:
    """The `spreads`, and then the fixed effects."""
    solution, values = fit._solution, []
    for term in fit._structure.terms:
        root = solution.sigma * term.root(solution.parameters)
        values += [np.linalg.norm(root, axis=1), correlations(root @ root.T)[np.triu_indices(term.width, 1)]]
    fixed = solution.coefficients[~np.isnan(solution.coefficients)]
    return np.concatenate([*values, [solution.sigma] * fit._has_scale, fixed])


def _name(fit: "MixedFit", spread: Spread, number: int | None) -> str:
    term, row, column = spread
    if term is None:
        return "sigma" if number is None else ".sigma"
    if number is not None:
        return f".sig{number:02}"
    own = f"sd_{term.names[row]}" if row == column else f"cor_{term.names[row]}.{term.names[column]}"
    return f"{own}|{fit._structure.factors[term.factor].name}"


def interval_table(
    fit: "MixedFit",
    parm: str | Iterable[str] | None,
    level: float,
    method: str,
    nsim: int,
    boot_type: str,
    signames: bool,
) -> pd.DataFrame:
    level, method = confidence_level(level), match_option(method, "method", ("profile", "Wald", "boot"))
    estimates, random = fit._estimates(), spreads(fit)
    names = [_name(fit, one, number if signames else None) for number, one in enumerate(random, 1)]
    names += estimates.estimable_names
    if isinstance(parm, str) and parm in ("theta_", "beta_"):
        chosen = list(range(len(random)) if parm == "theta_" else range(len(random), len(names)))
    else:
        chosen = coefficient_positions(names, parm)
    if method == "profile":
        ends = fit._profile_intervals(chosen, level)
    elif method == "boot":
        ends = _boot_intervals(fit, level, whole_number(nsim, "nsim", 2), boot_type)[chosen]
    else:
        fixed = t_intervals(estimates.values[estimates.estimable], estimates.errors(), level, np.inf)
        ends = np.vstack([np.full((len(random), 2), np.nan), fixed])[chosen]
    return table(ends, [names[at] for at in chosen], percent_labels(level))


def _boot_intervals(fit: "MixedFit", level: float, nsim: int, boot_type: str) -> Floats:
    boot_type, own = match_option(boot_type, "boot_type", ("perc", "basic", "norm")), parameter_values(fit)
    replicates, tails = np.empty((nsim, len(own))), np.array([1 - level, 1 + level]) / 2
    with progress("Bootstrapping", nsim) as advance:
        for values, other in zip(replicates, refits(fit, nsim, "~0"), strict=True):
            values[:] = parameter_values(other)
            advance(1)
    ends = np.full((len(own), 2), np.nan)
    for at, column in enumerate(replicates.T):
        if len(values := column[np.isfinite(column)]) < 2:
            continue
        if boot_type == "norm":
            ends[at] = 2 * own[at] - values.mean() + values.std(ddof=1) * special.ndtri(tails)
        else:
            quantiles = order_statistics(values, tails)[1]
            ends[at] = quantiles if boot_type == "perc" else 2 * own[at] - quantiles[::-1]
    return ends
