"""Wilcoxon's signed rank and rank sum tests, with Hodges and Lehmann's estimates."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from rlike.arguments import confidence_level, match_option, number, one_number, public
from rlike.arrays import Floats
from rlike.calls.recording import record_call
from rlike.classical.several_groups import two_samples
from rlike.design import samples
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument
from rlike.errors import InputError, LimitError, warn
from rlike.expressions.convert import as_value
from rlike.expressions.row_order import ranks
from rlike.expressions.values import array_of
from rlike.pairing import paired_together
from rlike.reports.htest import HTest
from rlike.rtext import signif

MOST_FOR_EXACT = 1000
_EXACT_BELOW = 50


def _rounding(values: Floats, stored: object = None) -> Floats:
    """How far each value may be from the decimal that it stands for, given the vector that it came from.

    Whole numbers are exact.
    """
    is_single = stored is not None and array_of(as_value(stored, "x")).dtype == np.float32
    return np.where(values == np.rint(values), 0, np.abs(values) * (2.0**-24 if is_single else 2.0**-52))


def _with_true_ties(values: Floats, errors: Floats) -> Floats:
    """Makes equal the values that differ by rounding alone, as 5.1 - 4.9 and 3.2 - 3.0 do."""
    if not errors.any():
        return values
    order = np.argsort(values)
    ordered, errors = values[order], errors[order]
    with np.errstate(invalid="ignore"):
        is_new = np.append(True, ~(np.diff(ordered) <= errors[1:] + errors[:-1]))
    tied = np.empty(len(values))
    tied[order] = ordered[is_new][np.cumsum(is_new) - 1]
    return tied


def _ranks(values: Floats, errors: Floats, digits: float) -> Floats:
    values = _with_true_ties(values, errors)
    return ranks(values if math.isinf(digits) else signif(values, round(digits)))


@dataclass(frozen=True)
class _RankStatistic:
    """How many pairs favour x: the differences x - y, or for one sample the averages of two of its values."""

    x: Floats
    y: Floats | None
    ranks: Floats
    value: float

    @property
    def pairs(self) -> int:
        return len(self.x) * (len(self.x) + 1) // 2 if self.y is None else len(self.x) * len(self.y)

    def deviation(self, scores: Floats) -> float:
        """The standard deviation under the null hypothesis, if these were the ranks."""
        if self.y is None:
            return math.sqrt(scores @ scores) / 2
        centred = scores - (len(scores) + 1) / 2
        return math.sqrt(self.pairs / len(scores) / (len(scores) - 1) * (centred @ centred))

    def z(self, alternative: str, correct: bool) -> float:
        gap = self.value - self.pairs / 2
        step = {"less": -1, "greater": 1, "two.sided": np.sign(gap)}[alternative] / 2
        return float(gap - correct * step) / self.deviation(self.ranks)

    @cached_property
    def cumulative(self) -> Floats:
        """P(statistic <= k) without ties. The distribution is symmetric."""
        if len(self.ranks) > MOST_FOR_EXACT:
            raise LimitError(f"The exact test takes at most {MOST_FOR_EXACT:,} values. Pass exact=False.")
        if self.y is None:
            chances = np.zeros(self.pairs + 1)
            chances[0] = 0.5 ** len(self.x)
            for rank in range(1, len(self.x) + 1):
                end = rank * (rank + 1) // 2 + 1
                chances[rank:end] += chances[: end - rank].copy()
            return np.cumsum(chances)
        # The coefficients of a Gaussian binomial, in whole numbers because its product formula cancels.
        few, many = sorted((len(self.x), len(self.y)))
        total, half = math.comb(few + many, few), self.pairs // 2 + 1
        ways = np.zeros(half + few, np.int64 if total < 2**62 else object)
        ways[0] = 1
        for step in range(1, few + 1):
            ways[many + step :] -= ways[: max(len(ways) - many - step, 0)].copy()
            folded = ways[: -(-half // step) * step].reshape(-1, step)
            np.cumsum(folded, axis=0, out=folded)
        lower = (ways[:half] / total).astype(float)
        return np.cumsum(np.concatenate([lower, lower[: self.pairs + 1 - half][::-1]]))

    @cached_property
    def _addends(self) -> tuple[Floats, Floats]:
        x = np.sort(self.x)
        return (x / 2, x / 2) if self.y is None else (x, np.sort(-self.y))

    def ordered_pair(self, rank: int) -> float:
        """The pair of this rank, from 1, found by bisection without listing them all."""
        a, b = self._addends
        first = np.arange(len(a)) if self.y is None else np.zeros(len(a), np.intp)
        starts, ends, low, high = first, np.full(len(a), len(b)), a[0] + b[0], a[-1] + b[-1]
        while (ends - starts).sum() > len(a) + len(b) + 4096:
            middle = low / 2 + high / 2
            if not low < middle < high or high - low < 1e-30 * (a[-1] - a[0] + b[-1] - b[0]):
                row = np.argmax(ends - starts)
                return float(a[row] + b[(starts[row] + ends[row] - 1) // 2])
            cuts = np.clip(np.searchsorted(b, middle - a, "right"), starts, ends)
            if (cuts - first).sum() >= rank:
                ends, high = cuts, middle
            else:
                starts, low = cuts, middle
        counts = ends - starts
        columns = np.arange(counts.sum()) + np.repeat(ends - np.cumsum(counts), counts)
        return float(np.sort(np.repeat(a, counts) + b[columns])[rank - 1 - (starts - first).sum()])


def _signed_rank(x: Floats, errors: Floats, mu: float, digits: float) -> _RankStatistic:
    """Values that equal `mu` are left out."""
    shifted, errors = x - mu, errors + _rounding(np.array(mu)) + (_rounding(x) if mu else 0)
    kept = np.abs(shifted) > errors
    scores = _ranks(np.abs(shifted[kept]), errors[kept], digits)
    return _RankStatistic(x[kept], None, scores, float(scores[shifted[kept] > 0].sum()))


def _rank_sum(x: Floats, y: Floats, mu: float, digits: float) -> _RankStatistic:
    errors = np.append(_rounding(x) + _rounding(np.array(mu)), _rounding(y)) if mu else np.zeros(1)
    scores = _ranks(np.append(x - mu, y), errors, digits)
    return _RankStatistic(x, y, scores, float(scores[: len(x)].sum() - len(x) * (len(x) + 1) / 2))


def _exact_depth(statistic: _RankStatistic, alpha: float, sides: int) -> tuple[int, float]:
    """The rank, from each end, of the pairs that bound the interval; and the error rate to report."""
    depth = max(int(np.searchsorted(statistic.cumulative, alpha / sides * (1 - 1e-12))), 1)
    achieved = sides * float(statistic.cumulative[depth - 1])
    if achieved <= 1.5 * alpha:
        return depth, alpha
    return depth, float(signif(achieved, 2)) if statistic.y is None else achieved


def _normal_depth(
    statistic: _RankStatistic, errors: Floats, alpha: float, alternative: str, correct: bool
) -> tuple[int, float]:
    """As `_exact_depth`, by the normal approximation."""
    x, y, sides = statistic.x, statistic.y, 1 + (alternative == "two.sided")
    if y is None:
        x = _with_true_ties(x, np.full(len(x), errors.max()))
        if not np.ptp(x):
            raise InputError("All values of 'x' are tied, so there is no interval. Pass conf_int=False.")
        # As in R, the error rate doubles until a shift to the end of the sample can be rejected.
        ends = {"two.sided": (x.min(), x.max()), "greater": (x.min(),), "less": (x.max(),)}[alternative]
        reach = min(
            abs(_signed_rank(x, np.zeros(len(x)), end, math.inf).z(alternative, correct)) for end in ends
        )
        while alpha < 1 and reach < -special.ndtri(alpha / sides):
            alpha = min(2 * alpha, 1)
    # Between two jumps of the statistic, the only ties are those within a sample.
    scores = ranks(x) if y is None else np.append(ranks(x), len(x) + ranks(y))
    edge = statistic.pairs / 2 - correct / 2 + special.ndtri(alpha / sides) * statistic.deviation(scores)
    return math.ceil(np.clip(edge, 1, statistic.pairs)), alpha


@public
def wilcox_test(
    x: object = None,
    y: object = None,
    alternative: str = "two.sided",
    mu: float = 0,
    paired: bool = False,
    exact: bool | None = None,
    correct: bool = True,
    conf_int: bool = False,
    conf_level: float = 0.95,
    tol_root: float = 1e-4,
    digits_rank: float = math.inf,
    *,
    formula: "FormulaLike | None" = None,
    data: object = None,
    subset: RowArgument = None,
    env: Environment | None = None,
) -> HTest:
    """Wilcoxon's signed rank test of one sample or of pairs, or the rank sum (Mann-Whitney) test of two.

    Differences that are equal in decimals are tied, whatever their last bits.

    Parameters
    ----------
    x, y, alternative, mu, paired, conf_level, formula, data, subset, env
        As in `t_test`.
    exact
        Whether the p-value is exact. By default it is for samples of under 50 values without ties.
    correct
        Whether the normal approximation has a continuity correction.
    conf_int
        Whether to estimate the location or the shift, with an interval.
    tol_root
        Not needed: the estimate and the ends of the interval are found exactly.
    digits_rank
        The significant digits to keep before ranking.

    Returns
    -------
    A test.

    >>> wilcox_test([1.1, 2.3, 0.4, 5.2, 3.3]).p_value
    0.0625
    """
    name = samples.data_name(record_call(wilcox_test, locals()))
    alternative = match_option(alternative, "alternative", samples.ALTERNATIVES)
    mu, conf_level = one_number(mu, "mu"), confidence_level(conf_level, "conf_level")
    digits = number(digits_rank, "digits_rank", 1)
    model, data = samples.formula_and_data(x, y, formula, data, subset)
    if model is None:
        x, y = paired_together(x, y) if paired else (x, y)
        groups = [samples.vector(x, "x"), *([] if y is None and not paired else [samples.vector(y, "y")])]
    elif paired:
        raise InputError("A formula does not say which rows are paired. Pass two vectors with paired=True.")
    else:
        by_level, name = two_samples(model, data, subset, env)
        groups = list(by_level.values())
    errors = _rounding(groups[0], x) if mu and model is None else np.zeros(len(groups[0]))
    if paired:
        samples.check_lengths(*groups)
        with np.errstate(invalid="ignore"):
            groups, errors = [groups[0] - groups[1]], _rounding(groups[0], x) + _rounding(groups[1], y)
    errors = errors[~np.isnan(groups[0])]
    groups = [samples.present(group, label) for group, label in zip(groups, "xy", strict=False)]
    is_single = len(groups) == 1
    statistic = (
        _signed_rank(groups[0], errors, mu, digits)
        if is_single
        else _rank_sum(groups[0], groups[1], mu, digits)
    )
    if not statistic.deviation(statistic.ranks):
        raise InputError("The values of 'x' all equal those that they are compared with, so none has a rank.")
    if exact is None:
        exact = max(len(statistic.x), 0 if is_single else len(groups[1])) < _EXACT_BELOW
    has_zeroes = len(statistic.x) < len(groups[0])
    if exact and ((has_ties := len(np.unique(statistic.ranks)) < len(statistic.ranks)) or has_zeroes):
        cause = " and ".join(["ties"] * has_ties + ["zeroes"] * has_zeroes)
        warn(f"Cannot compute exact p-value with {cause}. Pass exact=False to accept the approximation.")
        exact = False
    if exact:
        tails = statistic.cumulative[[round(statistic.value), statistic.pairs - round(statistic.value)]]
    else:
        tails = special.ndtr(statistic.z(alternative, correct) * np.array([1, -1]))
    ending = "exact test" if exact else "test with continuity correction" if correct else "test"
    test = HTest(
        method=f"Wilcoxon {'signed rank' if is_single else 'rank sum'} {ending}",
        data_name=name,
        p_value=min(samples.tail_for(alternative, *tails), 1.0),
        statistics={"V" if is_single else "W": statistic.value},
        null_values={"location" if is_single and not paired else "location shift": mu},
        alternative=alternative,
    )
    if not conf_int:
        return test
    for group, label in zip(groups, "xy", strict=False):
        samples.observed(group, label, 1)
    if exact:
        depth, alpha = _exact_depth(statistic, 1 - conf_level, 1 + (alternative == "two.sided"))
    else:
        depth, alpha = _normal_depth(statistic, errors, 1 - conf_level, alternative, correct)
    if alpha != 1 - conf_level:
        warn(f"The requested conf_level is not achievable with so few values. It is {1 - alpha:.3g}.")
        conf_level = 1 - alpha
    low = -math.inf if alternative == "less" else statistic.ordered_pair(depth)
    high = math.inf if alternative == "greater" else statistic.ordered_pair(statistic.pairs + 1 - depth)
    middle = [statistic.ordered_pair(rank) for rank in {(statistic.pairs + 1) // 2, statistic.pairs // 2 + 1}]
    estimates = {"(pseudo)median" if is_single else "difference in location": sum(middle) / len(middle)}
    return replace(test, estimates=estimates, conf_int=(low, high), conf_level=conf_level)
