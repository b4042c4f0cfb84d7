"""Tests of proportions."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from rlike.arguments import confidence_level, match_option, number, public
from rlike.arrays import Floats
from rlike.calls.recording import record_call
from rlike.classical.contingency import warn_of_small_counts
from rlike.classical.counts import counts_in
from rlike.design import samples
from rlike.design.columns import paired_vectors
from rlike.errors import InputError
from rlike.reports.htest import HTest, chi_squared_test


@public
def binom_test(
    x: object, n: object = None, p: float = 0.5, alternative: str = "two.sided", conf_level: float = 0.95
) -> HTest:
    """The exact test of a probability of success, with Clopper and Pearson's interval.

    Parameters
    ----------
    x, n
        The numbers of successes and of trials; or, as `x` alone, those of successes and of failures.
    p
        The probability under the null hypothesis.
    alternative, conf_level
        As in `t_test`.

    Returns
    -------
    A test.

    >>> round(binom_test(3, 9).p_value, 4)
    0.5078
    """
    call = record_call(binom_test, locals())
    from scipy import stats

    alternative = match_option(alternative, "alternative", samples.ALTERNATIVES)
    p, conf_level = number(p, "p", 0, 1), confidence_level(conf_level, "conf_level")
    counts = counts_in(x, "x", whole=True).values.ravel()
    name, sizes = call.text("x") or "x", counts.sum(keepdims=True)
    if len(counts) == 1 and n is not None:
        name, sizes = f"{name} and {call.text('n')}", counts_in(n, "n", whole=True).values.ravel()
    elif len(counts) != 2 or n is not None:
        raise InputError("'x' must be the number of successes beside 'n', or the successes and the failures.")
    if len(sizes) != 1 or sizes[0] < max(counts[0], 1):
        raise InputError("'n' must be one positive number of trials, no less than the successes in 'x'.")
    side: Any = alternative.replace(".", "-")
    successes, trials = float(counts[0]), float(sizes[0])
    below, above = samples.interval_tails(alternative, conf_level)
    low = special.betaincinv(successes, trials - successes + 1, below) if successes else 0
    high = special.betainccinv(successes + 1, trials - successes, above) if successes < trials else 1
    return HTest(
        method="Exact binomial test",
        data_name=name,
        p_value=float(stats.binomtest(int(successes), int(trials), p, side).pvalue),
        statistics={"number of successes": successes},
        parameters={"number of trials": trials},
        estimates={"probability of success": successes / trials},
        null_values={"probability of success": p},
        alternative=alternative,
        conf_int=(float(low), float(high)),
        conf_level=conf_level,
    )


@dataclass(frozen=True, eq=False)
class _ByGroup(Mapping[str, float]):
    """Proportions under R's labels, which take longer to write than the test takes."""

    shares: Floats

    @cached_property
    def _labelled(self) -> dict[str, float]:
        labels = ["p"] if len(self) == 1 else [f"prop {at}" for at in range(1, len(self) + 1)]
        return dict(zip(labels, self.shares.tolist(), strict=True))

    def __getitem__(self, label: str) -> float:
        return self._labelled[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self._labelled)

    def __len__(self) -> int:
        return len(self.shares)


def _trials(x: object, n: object, p: object) -> tuple[Floats, Floats, Floats | None]:
    """The successes, the trials and any null probabilities of the groups that are complete."""
    x, n, p = paired_vectors({"x": x, "n": n, "p": p}).values()
    if n is None:
        counts = np.atleast_2d(counts_in(x, "x").values)
        if counts.ndim != 2 or counts.shape[1] != 2:
            raise InputError("Without 'n', 'x' must be a table with two columns: successes and failures.")
        successes, trials = counts[:, 0], counts.sum(axis=1)
    else:
        successes, trials = samples.vector(x, "x"), samples.vector(n, "n")
    null = None if p is None else samples.vector(p, "p")
    for name, other in (("n", trials), ("p", null)):
        if other is not None and len(other) != len(successes):
            raise InputError(
                f"'x' and '{name}' must have the same length, not {len(successes):,} and {len(other):,}."
            )
    complete = ~np.isnan(successes + trials)
    successes, trials, null = successes[complete], trials[complete], None if null is None else null[complete]
    if not len(trials) or not (np.isfinite(trials) & (trials > 0)).all():
        raise InputError("The numbers of trials, 'n', must be positive.")
    if ((successes < 0) | (successes > trials)).any():
        raise InputError("The successes in 'x' must not be negative, or greater than the trials in 'n'.")
    if null is not None and not ((null > 0) & (null < 1)).all():
        raise InputError("'p' must lie strictly between 0 and 1.")
    return successes, trials, null


def _wilson_limit(share: float, trials: float, z: float) -> float:
    """The end of the score interval on the side of `z`."""
    if math.isinf(z) or (share >= 1 if z > 0 else share <= 0):
        return float(z > 0)
    pull = z * z / (2 * trials)
    return (share + pull + z * math.sqrt((share * (1 - share) + pull / 2) / trials)) / (1 + 2 * pull)


@public
def prop_test(
    x: object,
    n: object = None,
    p: object = None,
    alternative: str = "two.sided",
    conf_level: float = 0.95,
    correct: bool = True,
) -> HTest:
    """The chi-squared test that groups have equal probabilities of success, or given ones.

    Parameters
    ----------
    x, n
        The successes and the trials of each group; or, as `x` alone, a table of successes and failures.
    p
        A probability for each group under the null hypothesis. For one group the default is 0.5.
    alternative, conf_level
        As in `t_test`, for one proportion or the difference of two.
    correct
        Whether one or two groups get Yates' continuity correction.

    Returns
    -------
    A test. The interval for one proportion is Wilson's.

    >>> round(prop_test([3, 9], [20, 20]).p_value, 4)
    0.0845
    """
    call = record_call(prop_test, locals())
    alternative = match_option(alternative, "alternative", samples.ALTERNATIVES)
    conf_level = confidence_level(conf_level, "conf_level")
    successes, trials, null = _trials(x, n, p)
    shares, count = successes / trials, len(trials)
    name = " out of ".join(filter(None, (call.text("x"), None if n is None else call.text("n"))))
    null = np.array([0.5]) if null is None and count == 1 else null
    if null is not None:
        noun = "probability" if count == 1 else "probabilities"
        name += f", null {noun} {0.5 if p is None else call.text('p')}"
    yates, interval, direction = 0.5 * (correct and count <= 2), None, 0.0
    below, above = (special.ndtri(samples.interval_tails(alternative, conf_level)) * [1, -1]).tolist()
    if null is not None and count == 1:
        direction = shares[0] - null[0]
        yates = min(yates, abs(successes[0] - trials[0] * null[0]))
        low, high = shares[0] - yates / trials[0], shares[0] + yates / trials[0]
        interval = float(_wilson_limit(low, trials[0], below)), float(_wilson_limit(high, trials[0], above))
    elif null is None and count == 2:
        direction, scale = shares[0] - shares[1], np.sum(1 / trials)
        yates = min(yates, abs(direction) / scale)
        error = math.sqrt(np.sum(shares * (1 - shares) / trials))
        low, high = (z if math.isinf(z) else direction + z * error for z in (below, above))
        interval = max(float(low - yates * scale), -1.0), min(float(high + yates * scale), 1.0)
    else:
        alternative = "two.sided"
    chance = successes.sum() / trials.sum() if null is None else null
    expected = np.array([trials * chance, trials * (1 - chance)])
    if not expected.all():
        raise InputError("'x' has only successes or only failures, so the groups cannot differ.")
    warn_of_small_counts(expected, "Try binom_test or fisher_test.")
    statistic = np.sum((np.abs(successes - expected[0]) - yates) ** 2 / expected)
    kind = "test for equality of proportions" if null is None else "test for given proportions"
    method = f"{count}-sample {'proportions test' if count == 1 else kind}"
    method += f" {'with' if yates else 'without'} continuity correction"
    test = chi_squared_test(method, name, "X-squared", statistic, count - (null is None))
    if alternative != "two.sided":
        z = math.copysign(math.sqrt(statistic), direction)
        test = replace(test, p_value=samples.tail_for(alternative, special.ndtr(z), special.ndtr(-z)))
    return replace(
        test,
        estimates=_ByGroup(shares),
        null_values={} if null is None else _ByGroup(null),
        alternative=alternative,
        conf_int=interval,
        conf_level=conf_level,
    )
