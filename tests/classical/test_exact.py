"""The exact tests against brute force."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given, settings, strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from rlike import fisher_test, ks_test, mantelhaen_test, mcnemar_test, runif, set_seed, wilcox_test
from rlike.classical import exact_tables
from rlike.errors import LimitError
from rlike.numerics import tiers
from rlike.numerics.random import tables

quick = settings(max_examples=40, derandomize=True, deadline=None)


def tables_like(rows, columns):
    if len(rows) == 1:
        yield [columns]
        return
    for start in itertools.product(*(range(min(total, rows[0]) + 1) for total in columns[:-1])):
        if 0 <= (last := rows[0] - sum(start)) <= columns[-1]:
            first = [*start, last]
            left = [total - cell for total, cell in zip(columns, first, strict=True)]
            yield from ([first, *rest] for rest in tables_like(rows[1:], left))


def listed_p_value(counts):
    def weight(table):
        return Fraction(1, math.prod(math.factorial(cell) for row in table for cell in row))

    weights = [weight(one) for one in tables_like(counts.sum(1).tolist(), counts.sum(0).tolist())]
    observed = weight(counts.tolist())
    return float(sum(one for one in weights if one <= observed) / sum(weights))


@quick
@given(arrays(int, st.sampled_from([(2, 2), (2, 3), (2, 5), (3, 3), (4, 3)]), elements=st.integers(0, 3)))
def test_fisher_adds_up_the_tables_that_are_no_likelier(counts):
    assume(np.count_nonzero(counts.sum(0)) > 1 and np.count_nonzero(counts.sum(1)) > 1)
    assert fisher_test(counts).p_value == pytest.approx(listed_p_value(counts), rel=1e-10)


@pytest.mark.parametrize(
    "counts",
    [[[2, 3, 9], [1, 9, 8], [1, 14, 12]], [[40, 0, 1], [0, 45, 2]], [[4, 0, 0], [0, 25, 0], [0, 0, 26]]],
)
def test_fisher_with_counts_large_enough_for_bounds_and_tiny_p_values(counts):
    assert fisher_test(counts).p_value == pytest.approx(listed_p_value(np.array(counts)), rel=1e-10, abs=0)


def test_a_table_beyond_enumeration_is_refused():
    with pytest.raises(LimitError, match="simulate_p_value"):
        fisher_test(np.full((6, 6), 40))


@quick
@given(arrays(int, (2, 2), elements=st.integers(0, 300)))
def test_the_conditional_odds_ratio_is_scipys(counts):
    assume(counts.sum(0).all() and counts.sum(1).all())
    ours, theirs = fisher_test(counts), stats.contingency.odds_ratio(counts)
    expected = [theirs.statistic, *theirs.confidence_interval()]
    assert [ours.estimate, *ours.conf_int] == pytest.approx(expected, rel=1e-6)


def test_strata_that_say_nothing_change_nothing():
    strata = np.array([[[8, 3], [2, 4]], [[3, 2], [9, 7]]])
    padded = np.dstack([strata, [[1, 0], [0, 0]], [[0, 0], [0, 0]]])
    for exact in (False, True):
        assert mantelhaen_test(padded, exact=exact).p_value == mantelhaen_test(strata, exact=exact).p_value


def test_mcnemar_matches_outcomes_by_label():
    before, after = list("aaabbbbbcc"), list("abbaabbbab")
    assert mcnemar_test(before, after).statistic == mcnemar_test([[1, 2, 0], [2, 3, 0], [1, 1, 0]]).statistic
    test = mcnemar_test([[5, 4, 0], [1, 5, 0], [0, 0, 5]])
    assert (test.statistic, test.parameter) == (9 / 5, 1)


def drawn_tables(rows, columns, counts):
    set_seed(3)
    drawn = [tables.simulated_statistics(np.copy, np.array(rows), np.array(columns), one) for one in counts]
    return np.concatenate(drawn).tolist(), runif(1)[0]


# The last corner is never empty, seldom, or often.
@pytest.mark.parametrize("last", [150, 7, 1])
def test_tables_from_guides_and_threads_are_those_drawn_one_by_one(last, monkeypatch):
    rows, columns = [20, 9, last, last], [29, last, last]
    monkeypatch.setattr(tiers, "_STEPS_TO_COMPILE", np.inf)
    one_by_one = drawn_tables(rows, columns, [1] * 300)
    monkeypatch.setattr(tiers, "_STEPS_TO_COMPILE", 0)
    monkeypatch.setattr(tables, "PIECE", 200)
    assert drawn_tables(rows, columns, [300]) == one_by_one
    assert (np.sum(one_by_one[0], axis=2) == rows).all()


def test_fisher_does_not_depend_on_the_size_of_its_batches(monkeypatch):
    counts = np.array([[2, 0, 1, 3, 0], [0, 3, 1, 0, 2], [1, 1, 0, 2, 2]])
    monkeypatch.setattr(exact_tables, "_ARCS_AT_ONCE", 10)
    monkeypatch.setattr(exact_tables, "_PATHS_AT_ONCE", 5)
    assert fisher_test(counts).p_value == pytest.approx(listed_p_value(counts), rel=1e-10)


small = st.lists(st.integers(0, 5), min_size=1, max_size=5)


@quick
@given(small, small, st.sampled_from(["two.sided", "less", "greater"]))
def test_smirnovs_p_value_with_ties_is_a_share_of_all_splits(x, y, alternative):
    pooled = np.array(x + y)

    def statistic(chosen):
        below = pooled[:, None] <= pooled
        gaps = below[list(chosen)].mean(0) - np.delete(below, chosen, 0).mean(0)
        return {"two.sided": abs(gaps), "less": -gaps, "greater": gaps}[alternative].max()

    splits = np.array([statistic(one) for one in itertools.combinations(range(len(pooled)), len(x))])
    assert ks_test(x, y, alternative=alternative).p_value == pytest.approx(
        np.mean(splits >= splits[0] - 1e-9)
    )


@pytest.mark.parametrize("digits", [0, 1, 12])
@pytest.mark.parametrize("size", [7, 300])
def test_the_wilcoxon_estimate_is_the_median_of_all_pairs(size, digits):
    x, y = np.random.default_rng(size).normal(3, 2, (2, size)).round(digits)
    options = {"conf_int": True, "exact": False, "conf_level": 0.8}
    assert wilcox_test(x, y, **options).estimate == pytest.approx(np.median(x[:, None] - y), abs=1e-12)
    averages = (x[:, None] + x)[np.triu_indices(size)] / 2
    assert wilcox_test(x, mu=0.123, **options).estimate == pytest.approx(np.median(averages))


@quick
@given(arrays(int, (2, 12), elements=st.integers(990, 1010), fill=st.nothing()), st.integers(0, 3))
def test_wilcoxon_does_not_depend_on_the_decimal_point(pairs, mu):
    assume((pairs[0] - pairs[1] != mu).any() and np.ptp(np.append(pairs[0] - mu, pairs[1])))
    for paired in (True, False):
        whole = wilcox_test(*pairs, mu=mu, paired=paired, exact=False)
        assert wilcox_test(*pairs / 100, mu=mu / 100, paired=paired, exact=False).p_value == whole.p_value


def test_single_precision_keeps_its_ties():
    pairs = np.array([[5.1, 3.2, 7.7, 1.5], [4.9, 3.0, 7.9, 1]], np.float32)
    assert wilcox_test(*pairs, paired=True, exact=False).statistic == 2 + 2 + 4


def test_counts_in_the_billions_need_little_memory():
    counts = [[10**9, 10**6], [10**9, 10**6 + 2000]]
    assert fisher_test(counts).p_value == pytest.approx(stats.chi2_contingency(counts)[1], rel=1e-3)
    with pytest.raises(LimitError, match="too large"):
        fisher_test(np.full((2, 2), 10**14))
