"""The Kolmogorov-Smirnov tests of one sample and of two."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from rlike.arguments import as_numbers, match_option, public, whole_number
from rlike.arrays import Bools, Floats, Ints
from rlike.base import distributions
from rlike.calls.recording import record_call
from rlike.classical.contingency import simulated_p_value
from rlike.classical.several_groups import two_samples
from rlike.design import samples
from rlike.design.scope import Environment, caller_environment
from rlike.design.specification import FormulaLike, RowArgument
from rlike.errors import ArgumentError, InputError, LimitError, suggestion, warn
from rlike.expressions.callables import is_users_own
from rlike.numerics.random.tables import simulated_statistics
from rlike.reports.htest import HTest

MOST_LATTICE_POINTS = 1_000_000_000
_LABELS = {"two.sided": "D", "greater": "D^+", "less": "D^-"}


def _directed(gaps: Any, alternative: str) -> Any:
    return np.abs(gaps) if alternative == "two.sided" else gaps


def _limit(statistic: float, size: float, alternative: str) -> float:
    """The asymptotic p-value."""
    scaled = math.sqrt(size) * statistic
    return float(special.kolmogorov(scaled)) if alternative == "two.sided" else math.exp(-2 * scaled**2)


def _distribution(y: object, env: Environment | None) -> Callable[..., object] | None:
    """The function that `y` is or names: the caller's own, or one of R's."""
    if not isinstance(y, str):
        return y if callable(y) else None
    laws = vars(distributions)
    known = {name: one for name, one in laws.items() if name[0] == "p" and f"q{name[1:]}" in laws}
    found = caller_environment(env).get(y)
    found = found if callable(found) and is_users_own(found) else known.get(y)
    if not callable(found):
        raise InputError(
            f"'y' must name a distribution function such as 'pnorm', not '{y}'.{suggestion(y, known)}"
        )
    return found


def _one_sample(x: Floats, chances: Floats, alternative: str, exact: bool | None) -> tuple[str, float, float]:
    """`x` is sorted, and `chances` are the distribution function's values there."""
    count = len(x)
    if (
        chances.shape != x.shape
        or not (chances.min() >= 0 and chances.max() <= 1)
        or np.diff(chances).min(initial=0) < -1e-9
    ):
        raise InputError(
            "'y' must be a distribution function, which rises from 0 to 1. Check its parameters."
        )
    gaps = np.arange(1, count + 1) / count - chances
    above, below = float(gaps.max()), 1 / count - float(gaps.min())
    statistic = {"two.sided": max(above, below), "greater": above, "less": below}[alternative]
    if has_ties := bool((x[1:] == x[:-1]).any()):
        warn("Ties should not be present for the one-sample Kolmogorov-Smirnov test.")
    if not (count < 100 and not has_ties if exact is None else exact):
        return "Asymptotic", statistic, _limit(statistic, count, alternative)
    from scipy import stats

    law = stats.kstwo if alternative == "two.sided" else stats.ksone
    return "Exact", statistic, float(law.sf(statistic, count))


def _lattice_p_value(m: int, n: int, reach: int, is_end: Bools, alternative: str) -> float:
    """The chance that a random order of the pooled values takes n i - m j as far as `reach`.

    It is checked only at the end of a run of ties (Schröer and Trenkler 1995).
    """
    if m * n > MOST_LATTICE_POINTS:
        raise LimitError("These samples are too large for an exact p-value. Pass exact=False.")
    first, chances, p_value = 0, np.ones(1), 0.0
    for step, is_checked in enumerate(is_end.tolist()):
        taken = np.arange(first, first + len(chances) + 1)
        following = np.zeros(len(taken))
        following[1:] = chances * (m - taken[:-1])
        following[:-1] += chances * (n - step + taken[:-1])
        chances = following / (m + n - step)
        if is_checked:
            beyond = _directed(taken * (m + n) - m * (step + 1), alternative) >= reach
            p_value += float(chances[beyond].sum())
            chances[beyond] = 0
        if not len(live := chances.nonzero()[0]):
            break
        first, chances = first + live[0], chances[live[0] : live[-1] + 1]
    return min(p_value, 1.0)


def _two_sample(
    x: Floats, y: Floats, alternative: str, exact: bool | None, replicates: int
) -> tuple[str, float, float]:
    if alternative == "less":
        x, y, alternative = y, x, "greater"
    m, n = len(x), len(y)
    pooled = np.append(np.sort(x), np.sort(y))
    order = np.argsort(pooled, kind="stable")
    pooled = pooled[order]
    is_end = np.append(pooled[1:] != pooled[:-1], True)
    reach = int(_directed(np.cumsum(np.where(order < m, n, -m))[is_end], alternative).max())
    statistic = reach / (m * n)
    if m * n < 10_000 if exact is None else exact:
        return "Exact", statistic, _lattice_p_value(m, n, reach, is_end, alternative)
    if replicates:

        def reaches(tables: Ints) -> Floats:
            gaps = np.cumsum(tables[:, :, 0] * n - tables[:, :, 1] * m, axis=1)
            return np.asarray(_directed(gaps, alternative).max(axis=1), float)

        runs = np.diff(np.flatnonzero(is_end), prepend=-1)
        values = simulated_statistics(reaches, runs, np.array([m, n]), replicates)
        return "Monte-Carlo", statistic, simulated_p_value(values, reach)
    if not is_end.all():
        warn("The p-value will be approximate in the presence of ties. Pass exact=True for the exact one.")
    return "Asymptotic", statistic, _limit(statistic, m * n / (m + n), alternative)


@public
def ks_test(
    x: object = None,
    y: object = None,
    *parameters: object,
    alternative: str = "two.sided",
    exact: bool | None = None,
    simulate_p_value: bool = False,
    B: int = 2000,
    formula: "FormulaLike | None" = None,
    data: object = None,
    subset: RowArgument = None,
    env: Environment | None = None,
    **named: object,
) -> HTest:
    """The Kolmogorov-Smirnov test that a sample has a given distribution, or that two have the same.

    Parameters
    ----------
    x
        A sample.
    y
        A second sample, or a distribution function or its name, such as "pnorm".
    *parameters, **named
        The parameters of that distribution. They must not be estimated from `x`.
    alternative
        "two.sided"; or "less" or "greater", for a distribution function of `x` below or above the other.
    exact
        Whether the p-value is exact. By default it is for one sample of under 100 values without ties, and
        for two whose sizes multiply to under 10,000.
    simulate_p_value, B
        Whether a p-value for two samples that is not exact comes from `B` random splits.
    formula, data, subset, env
        A formula "y ~ group" or "y ~ 1" in place of `x`, with the others as in `lm`.

    Returns
    -------
    A test.

    >>> round(ks_test([1.1, 2.3, 0.4, 5.2, 3.3], [0.2, 1.5, -1, 2.1]).p_value, 4)
    0.2857
    """
    call = record_call(ks_test, locals())
    alternative = match_option(alternative, "alternative", samples.ALTERNATIVES)
    function = _distribution(y, env)
    model, data = samples.formula_and_data(x, None if function else y, formula, data, subset)
    labels = ["x", "y"]
    if model is not None:
        by_level, name = two_samples(model, data, subset, env)
        groups, labels = list(by_level.values()), labels if function else list(by_level)
    elif function:
        groups, name = [samples.vector(x, "x")], call.text("x") or "x"
    else:
        groups, name = [samples.vector(x, "x"), samples.vector(y, "y")], samples.data_name(call)
    groups = [samples.present(group, label) for group, label in zip(groups, "xy", strict=False)]
    if len(groups) + bool(function) != 2:
        raise ArgumentError("""'y' names a distribution, such as "pnorm", for one sample and only for one.""")
    if function:
        ordered = np.sort(groups[0])
        chances = as_numbers(function(ordered, *parameters, **named), "y")
        kind, statistic, p_value = _one_sample(ordered, chances, alternative, exact)
    elif parameters or named:
        extra = f"has no argument {next(iter(named))!r}" if named else "takes its options by name"
        raise ArgumentError(f"ks_test() of two samples {extra}.")
    else:
        replicates = whole_number(B, "B") if simulate_p_value else 0
        kind, statistic, p_value = _two_sample(groups[0], groups[1], alternative, exact, replicates)
    side, other = (
        "above" if alternative == "greater" else "below",
        "the null hypothesis" if function else f"that of {labels[1]}",
    )
    return HTest(
        method=f"{kind} {'one' if function else 'two'}-sample Kolmogorov-Smirnov test",
        data_name=name,
        p_value=p_value,
        statistics={_LABELS[alternative]: statistic},
        alternative="two-sided"
        if alternative == "two.sided"
        else f"the CDF of {labels[0]} lies {side} {other}",
    )
