"""A mixed model as the plain tables of R's broom.mixed, and its rows in a regression table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rlike.arguments import as_strings, match_option
from rlike.errors import InputError, listing
from rlike.fits.estimates import Estimates
from rlike.inference.wald import coefficient_tests, t_intervals
from rlike.models.mixed.effects import RandomEffects
from rlike.models.mixed.intervals import spreads
from rlike.reports.tidy import exponentiated

if TYPE_CHECKING:
    from rlike.models.mixed.base import MixedFit

_EFFECTS = ("fixed", "ran_pars", "ran_vals", "ran_coefs")
_COLUMNS = ("effect", "group", "level", "term", "estimate", "std.error", "statistic", "df", "p.value")
_ENDS = ["conf.low", "conf.high"]


def chosen_effects(effects: str | Iterable[str]) -> set[str]:
    if not (wanted := {match_option(one, "effects", _EFFECTS) for one in as_strings(effects)}):
        raise InputError(f"'effects' must name at least one of {listing(_EFFECTS)}.")
    return wanted


def stacked(parts: Mapping[str, pd.DataFrame], has_ends: bool) -> pd.DataFrame:
    """One table, from that of each kind of effect."""
    whole = pd.concat([part.assign(effect=name) for name, part in parts.items()], ignore_index=True)
    return whole.reindex(columns=[name for name in _COLUMNS if name in whole] + _ENDS * has_ends)


def tidy_table(
    fit: "MixedFit",
    estimates: Estimates,
    effects: str | Iterable[str],
    scales: str,
    level: float | None,
    method: str,
    exponentiate: bool,
) -> pd.DataFrame:
    """With a `level`, there are intervals by this `method` of `confint`."""
    wanted = chosen_effects(effects)
    scales = match_option(scales, "scales", ("sdcor", "vcov"))
    method = match_option(method, "conf_method", ("Wald", "profile", "boot"))
    parts = {name: _PARTS[name](fit, estimates, scales, level) for name in _EFFECTS if name in wanted}
    if level and method != "Wald" and wanted & {"fixed", "ran_pars"}:
        parm = None if {"fixed", "ran_pars"} <= wanted else "beta_" if "fixed" in wanted else "theta_"
        ends = fit.confint(parm, level, method).to_numpy()
        if "fixed" in parts:
            parts["fixed"][_ENDS] = ends[len(ends) - estimates.rank :]
        if "ran_pars" in parts and scales == "sdcor":
            parts["ran_pars"][_ENDS] = ends[: len(parts["ran_pars"])]
    if exponentiate and "fixed" in parts:
        fixed = parts["fixed"] = exponentiated(parts["fixed"])
        fixed["std.error"] *= fixed["estimate"]
    return stacked(parts, bool(level))


def _fixed(fit: "MixedFit", estimates: Estimates, scales: str, level: float | None) -> pd.DataFrame:
    values, errors, df = estimates.values[estimates.estimable], estimates.errors(), estimates.each_df()
    frame = pd.DataFrame(
        coefficient_tests(values, errors, df), columns=["estimate", "std.error", "statistic", "p.value"]
    )
    frame["term"] = list(estimates.estimable_names)
    if callable(estimates.df):
        frame["df"] = df
    if level:
        frame[_ENDS] = t_intervals(values, errors, level, df)
    return frame


def _parameters(fit: "MixedFit", estimates: Estimates, scales: str, level: float | None) -> pd.DataFrame:
    frame, prefixes = fit.VarCorr().as_data_frame(), ("sd", "cor") if scales == "sdcor" else ("var", "cov")
    terms = [
        f"{prefixes[row != column]}__"
        + (".".join(dict.fromkeys([term.names[column], term.names[row]])) if term else "Observation")
        for term, row, column in spreads(fit)
    ]
    return pd.DataFrame({"group": frame["grp"], "term": terms, "estimate": frame[scales]})


def long_table(effects: RandomEffects) -> pd.DataFrame:
    names = {"grpvar": "group", "grp": "level", "condval": "estimate", "condsd": "std.error"}
    return effects.as_data_frame().rename(columns=names)


def _values(fit: "MixedFit", estimates: Estimates, scales: str, level: float | None) -> pd.DataFrame:
    frame = long_table(fit.ranef())
    if level:
        frame[_ENDS] = t_intervals(frame["estimate"].to_numpy(), frame["std.error"].to_numpy(), level, np.inf)
    return frame


def _coefficients(fit: "MixedFit", estimates: Estimates, scales: str, level: float | None) -> pd.DataFrame:
    return long_table(RandomEffects(fit.coef(), None))


_PARTS = dict(zip(_EFFECTS, (_fixed, _parameters, _values, _coefficients), strict=True))


def table_rows(fit: "MixedFit") -> dict[str, float]:
    """The standard deviations and correlations, under the names of R's modelsummary."""
    rows = {}
    for (term, row, column), value in zip(spreads(fit), fit.VarCorr().as_data_frame()["sdcor"], strict=True):
        if term is None:
            rows["SD (Observations)"] = value
            continue
        names = [term.names[at] for at in sorted({column, row})]
        rows[spread_label(fit._structure.factors[term.factor].name, names)] = value
    return rows


def spread_label(group: str, names: Sequence[str]) -> str:
    """For the standard deviation of one effect, or the correlation of two."""
    effects = "~".join(names).replace("(Intercept)", "Intercept")
    return f"{'SD' if len(names) == 1 else 'Cor'} ({effects} {group})"
