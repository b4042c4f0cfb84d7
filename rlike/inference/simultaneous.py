"""multcomp's kinds of test, and step-down p-values from the joint law of the statistics."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rlike.arguments import match_option, public
from rlike.arrays import Bools, Floats
from rlike.errors import LimitError
from rlike.inference.multiplicity import METHODS
from rlike.numerics.covariances import correlation_of
from rlike.numerics.multivariate_t import LargestT

STEP_DOWN = ("Shaffer", "Westfall", "free")
MOST_SETS = 20_000
MOST_STEPS = 100


@dataclass(frozen=True)
class Adjustment:
    """The `test` of a glht's summary."""

    type: str


@public
def adjusted(type: str = "single-step") -> Adjustment:
    """Chooses how the summary of a `glht` adjusts its p-values, as in `summary(h, test=adjusted("holm"))`.

    Parameters
    ----------
    type
        "single-step" compares each statistic with the largest of all under their joint t or normal law.
        "free" does so step by step, among those not yet rejected. "Westfall" also leaves out the sets of
        hypotheses that cannot all be true, as "Shaffer" does for Holm's method. Any method of `p_adjust`
        is known too.

    Returns
    -------
    The `test` of that summary.

    Examples
    --------
    >>> from rlike import data, glht, lm, mcp, summary
    >>> pairs = glht(lm("breaks ~ wool + tension", data("warpbreaks")), mcp(tension="Tukey"))
    >>> summary(pairs, test=adjusted("holm")).test.pvalues.round(4).tolist()
    [0.0256, 0.0012, 0.2284]
    """
    return Adjustment(match_option(type, "type", ("single-step", *STEP_DOWN, *METHODS)))


def step_down_p(
    method: str, bounds: Floats, plain: Floats, covariance: Floats, two_sided: bool, df: float
) -> Floats:
    """Westfall (1997), JASA 92, 299-306. `bounds` are the statistics, large where the `plain` p is small."""
    if len(bounds) > MOST_STEPS:
        raise LimitError(f'The "{method}" method takes at most {MOST_STEPS} hypotheses. Use "holm".')
    order, result, running = np.argsort(-bounds, kind="stable"), np.empty(len(bounds)), 0.0
    correlation = correlation_of(covariance[np.ix_(order, order)])
    for step, at in enumerate(order):
        sets = [np.arange(len(order)) >= step] if method == "free" else _largest_sets(correlation, step)
        for members in sorted(sets, key=np.count_nonzero, reverse=True):
            bonferroni = min(members.sum() * plain[at], 1)
            if method == "Shaffer":
                running = max(running, bonferroni)
            elif bonferroni > running:
                law = LargestT.of(correlation[np.ix_(members, members)], two_sided)
                running = max(running, float(law.tail(bounds[at], df)))
        result[at] = running
    return result


def _largest_sets(correlation: Floats, step: int) -> Iterator[Bools]:
    """The maximal sets that hold this hypothesis, and can be true while all those before it are false."""

    def given(left: Floats, at: int) -> Floats:
        return np.asarray(left - np.outer(left[at], left[at] / left[at, at]))

    def implied(left: Floats) -> Bools:
        return left.diagonal() < 1e-9

    stack, seen = [given(correlation, step)], set()
    if implied(stack[0])[:step].any():
        yield np.arange(len(correlation)) == step
        return
    whole = stack[0]
    for at in range(step, len(whole)):
        whole = whole if implied(whole)[at] else given(whole, at)
    if not implied(whole)[:step].any():
        stack = [whole]
    while stack:
        left, is_maximal = stack.pop(), True
        for at in (step + np.flatnonzero(~implied(left)[step:])).tolist():
            members = left.diagonal() - left[at] ** 2 / left[at, at] < 1e-9
            if not members[:step].any():
                is_maximal = False
                if (key := members.tobytes()) not in seen:
                    seen.add(key)
                    stack.append(given(left, at))
        if len(seen) > MOST_SETS:
            raise LimitError(f'These hypotheses can hold together in over {MOST_SETS:,} ways. Use "free".')
        if is_maximal:
            yield implied(left)
