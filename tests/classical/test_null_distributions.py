"""The distributions behind the tests, against enumeration, closed forms and scipy."""

import itertools

import numpy as np
import pytest
from scipy import stats

from rlike.classical import rank_correlation
from rlike.classical.shapiro_wilk import shapiro_wilk
from rlike.numerics.studentized_range import range_quantile, range_tail
from rlike.regression import durbin_watson

ORDERS = np.array(list(itertools.permutations(range(6))))


def test_rank_statistics_match_enumeration():
    s = ((ORDERS - np.arange(6)) ** 2).sum(axis=1)
    concordant = sum(ORDERS[:, i] < ORDERS[:, j] for i, j in itertools.combinations(range(6), 2))
    for tails, values in ((rank_correlation.spearman_tails, s), (rank_correlation.kendall_tails, concordant)):
        for value in np.unique(values):
            assert tails(value, 6) == pytest.approx([np.mean(values <= value), np.mean(values >= value)])


def test_kendall_variance_with_ties_matches_enumeration():
    x, y = np.array([1, 1, 1, 2, 3, 3]), np.array([1, 2, 2, 2, 2, 3])[ORDERS]
    score = sum(np.sign((x[i] - x[j]) * (y[:, i] - y[:, j])) for i, j in itertools.combinations(range(6), 2))
    assert rank_correlation.kendall_variance(np.array([3.0, 1, 2]), np.array([1.0, 4, 1])) == pytest.approx(
        score.var()
    )


@pytest.mark.parametrize(("means", "df"), [(2, 1), (3, 2), (6, 48), (40, 700)])
def test_studentized_range(means, df):
    q = range_quantile(0.95, means, df)
    assert stats.studentized_range.sf(q, means, df) == pytest.approx(0.05, abs=1e-9)
    assert range_tail(np.array([0, q / 2]), means, df) == pytest.approx(
        [1, stats.studentized_range.sf(q / 2, means, df)]
    )


@pytest.mark.parametrize("n", [3, 4, 5, 6, 11, 12, 400])
def test_shapiro_wilk_ignores_location_and_scale(n):
    sample = np.random.default_rng(n).standard_t(6, n)
    assert shapiro_wilk((sample + 1e3) * 1e-200) == pytest.approx(tuple(stats.shapiro(sample)), rel=1e-5)


def test_durbin_watson_with_two_residual_dimensions_is_an_arctangent():
    # With an intercept and three rows, DW = (z1^2 + 3 z2^2) / (z1^2 + z2^2).
    lower, upper = durbin_watson.exact_tails(1.4, np.full((3, 1), 3**-0.5))
    assert (lower, lower + upper) == pytest.approx((2 / np.pi * np.arctan(np.sqrt(0.4 / 1.6)), 1), rel=1e-10)


@pytest.mark.parametrize("d", [0.7, 1.9, 2.6])
def test_durbin_watson_without_a_square_matrix(d, monkeypatch):
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(120, 3)).cumsum(axis=0))[0]
    dense = durbin_watson.exact_tails(d, basis)
    monkeypatch.setattr(durbin_watson, "_MOST_DENSE_ROWS", 0)
    whole = durbin_watson.normal_tails(d, basis)
    monkeypatch.setattr(durbin_watson, "_BLOCK_ROWS", 17)
    assert durbin_watson.normal_tails(d, basis) == pytest.approx(whole, rel=1e-10)
    np.testing.assert_allclose(durbin_watson.exact_tails(d, basis), dense, rtol=1e-9)
    np.testing.assert_allclose(durbin_watson.normal_tails(d, basis), dense, atol=2e-3)
