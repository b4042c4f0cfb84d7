"""Checks glmnet's arguments and turns them into the solvers' settings."""

from collections.abc import Mapping, Set

import numpy as np
import pandas as pd

from rlike.arguments import number, numbers_in, whole_number
from rlike.arrays import Bools, Floats, is_text
from rlike.errors import ArgumentError, InputError, listing, suggestion
from rlike.fits.penalties import MOST_LAMBDAS, check_count, penalties
from rlike.models.elastic_net.solver.problem import Penalty, Settings, Stopping

_CONTROLS = ("thresh", "maxit", "dfmax", "pmax", "fdev", "devmax", "mnlam", "eps", "trace_it")


def by_column(values: object, names: tuple[str, ...], argument: str, default: float) -> Floats:
    """One number for each column: one for all, a vector in order, or a dict or Series by name."""
    if isinstance(values, Mapping) or (isinstance(values, pd.Series) and is_text(values.index)):
        given = dict(values.items())
        _check_known(list(given), names, argument)
        return numbers_in([given.get(name, default) for name in names], argument)
    found = numbers_in(values, argument)
    if len(found) not in (1, len(names)):
        raise InputError(f"'{argument}' has {len(found):,} values, but there are {len(names):,} predictors.")
    return found if len(found) == len(names) else found.repeat(len(names))


def _check_known(wanted: list[object], names: tuple[str, ...], argument: str) -> None:
    known = set(names)
    if unknown := [name for name in wanted if name not in known]:
        hint = suggestion(str(unknown[0]), names)
        raise InputError(f"'{argument}' names {listing(unknown)}, which the predictors lack.{hint}")


def limits(values: object, names: tuple[str, ...], argument: str, default: float) -> Floats:
    if values is None or (isinstance(values, float) and values == default):
        return np.full(len(names), default)
    found = by_column(values, names, argument, default)
    if (wrong := found * np.sign(default) < 0).any():
        side = "negative" if default < 0 else "positive"
        raise InputError(f"'{argument}' must be zero or {side}, but for '{names[wrong.argmax()]}' it is not.")
    return found


def factors(values: object, names: tuple[str, ...]) -> Floats:
    found = by_column(values, names, "penalty_factor", 1.0)
    if found.min() < 0:
        raise InputError(f"'penalty_factor' is negative for '{names[found.argmin()]}'. Use 0 for no penalty.")
    return found


def excluded(exclude: object, names: tuple[str, ...]) -> Bools:
    """The columns that `exclude` picks."""
    if isinstance(exclude, pd.Series) and exclude.dtype == bool and is_text(exclude.index):
        exclude = exclude.index[exclude]
    picks = np.atleast_1d(np.asarray(list(exclude) if isinstance(exclude, Set) else exclude))
    if exclude is None or not picks.size:
        return np.zeros(len(names), bool)
    if picks.dtype == bool and picks.shape == (len(names),):
        return picks.copy()
    if picks.dtype.kind not in "OUT" or not all(isinstance(pick, str) for pick in picks.tolist()):
        raise InputError(
            f"'exclude' takes column names, such as ['{names[0]}'], or a mask of {len(names):,} True and "
            "False. Bare numbers could count columns from 0 or from 1."
        )
    _check_known(picks.tolist(), names, "exclude")
    return np.isin(names, picks.astype(str))


def controls(control: object, **direct: object) -> dict[str, object]:
    """The entries of `control`, with those that were given as arguments of their own."""
    found = {name: value for name, value in direct.items() if value is not None}
    if control is None or (isinstance(control, list | tuple) and not control):
        return found
    if not isinstance(control, Mapping):
        raise ArgumentError("""'control' must be a dict, such as {"thresh": 1e-10}.""")
    for key, value in control.items():
        name = str(key).replace(".", "_")
        if name not in _CONTROLS:
            raise ArgumentError(
                f"'control' has no entry '{key}'. It takes {listing(_CONTROLS, len(_CONTROLS))}."
            )
        if value is not None and found.setdefault(name, value) != value:
            raise ArgumentError(
                f"'{name}' is given both as an argument and in 'control', with different values."
            )
    return found


def settings_of(
    penalty: Penalty,
    control: Mapping[str, object],
    nlambda: object,
    lambda_min_ratio: object,
    lambda_: object,
    standardize: bool,
    intercept: bool,
) -> Settings:
    """Settings with every column allowed, and a `min_ratio` of NaN if the data's shape is to decide it."""
    width, usual = len(penalty.factor), Stopping(0, 0)
    stopping = Stopping(width + 1, width)
    thresh, maxit = 1e-7, 100_000
    if control:
        dfmax = min(whole_number(control.get("dfmax", width + 1), "dfmax", 0), width + 1)
        stopping = Stopping(
            dfmax,
            min(whole_number(control.get("pmax", 2 * dfmax + 20), "pmax", 0), width),
            min(whole_number(control.get("mnlam", usual.mnlam), "mnlam"), MOST_LAMBDAS + 1),
            number(control.get("fdev", usual.fdev), "fdev"),
            number(control.get("devmax", usual.devmax), "devmax"),
        )
        thresh = number(control.get("thresh", thresh), "thresh", 1e-300, 1.0)
        maxit = min(whole_number(control.get("maxit", maxit), "maxit"), 2**62)
    if not (penalty.lower.all() and penalty.upper.all()):
        # A slope held at zero can leave the deviance flat for a while, so R does not stop for that.
        stopping = stopping._replace(fdev=0.0)
    ratio = np.nan
    if lambda_min_ratio is not None:
        ratio = number(lambda_min_ratio, "lambda_min_ratio", 0.0, 1.0)
        if ratio == 1:
            raise InputError("'lambda_min_ratio' must be less than 1.")
        ratio = max(ratio, number(control.get("eps", 1e-6), "eps", 1e-300, 1.0))
    count = whole_number(nlambda, "nlambda")
    check_count(count, "nlambda")
    settings = Settings(
        penalty, np.ones(width, bool), stopping, None, count, ratio, standardize, intercept, thresh, maxit
    )
    return settings if lambda_ is None else settings.with_lambdas(-np.sort(-penalties(lambda_, "lambda_")))
