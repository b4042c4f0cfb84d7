"""Adjusted p-values against closed testing, and the largest t against exact laws."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy import special

from rlike.inference.multiplicity import p_adjust
from rlike.numerics.multivariate_t import LargestT
from rlike.numerics.studentized_range import range_quantile, range_tail

LOCAL_TESTS = {
    "holm": lambda p: len(p) * p.min(),
    "hommel": lambda p: (len(p) * np.sort(p) / np.arange(1, len(p) + 1)).min(),
}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 40), min_size=1, max_size=6), st.sampled_from(list(LOCAL_TESTS)))
def test_an_adjusted_p_value_is_the_largest_over_the_sets_that_hold_it(steps, method):
    p = (np.array(steps) / 40) ** 2
    sets = [list(one) for size in range(len(p)) for one in combinations(range(len(p)), size + 1)]
    closed = [max(LOCAL_TESTS[method](p[one]) for one in sets if at in one) for at in range(len(p))]
    np.testing.assert_allclose(p_adjust(p, method), np.minimum(closed, 1))


def test_labels_and_missing_values_stay():
    p = pd.Series([0.02, None, 0.01], ["c", "a", "b"])
    pd.testing.assert_series_equal(p_adjust(p, "bonf"), p * 2)
    with pytest.raises(ValueError, match="'n'"):
        p_adjust(p, n=1)


@pytest.mark.parametrize(("means", "error"), [(2, 1e-9), (3, 2e-6), (4, 2e-6), (6, 1e-4), (10, 3e-4)])
def test_all_pairs_of_equal_groups_follow_the_studentized_range(means, error):
    pairs = np.array([one - other for one, other in combinations(np.eye(means), 2)])
    law, bounds = LargestT.of(pairs @ pairs.T), np.array([0.5, 1.5, 2.5, 3.5, 7])
    exact = range_tail(bounds * 2**0.5, means, 20)
    np.testing.assert_allclose(law.tail(bounds, 20), exact, atol=error)
    np.testing.assert_allclose(law.tail(bounds, 20), exact, rtol=2e-3)
    assert law.quantile(0.95, 20) == pytest.approx(range_quantile(0.95, means, 20) / 2**0.5, abs=3 * error)


@pytest.mark.parametrize("count", [1, 2, 3, 7])
def test_one_side_of_independent_normals(count):
    bounds = np.array([-1.0, 0, 1, 3])
    law = LargestT.of(np.diag(np.arange(1.0, count + 1)), two_sided=False)
    np.testing.assert_allclose(law.tail(bounds), 1 - special.ndtr(bounds) ** count, atol=2e-4)
    assert np.isnan(law.tail(np.nan))
