import numpy as np
import pytest
from hypothesis import given, strategies as st

from rlike.models.neighbours import search as neighbours
from rlike.models.neighbours.search import neighbour_means


def by_brute_force(x, y, queries, ks):
    squares = (((x if queries is None else queries)[:, None] - x) ** 2).sum(axis=2)
    if queries is None:
        np.fill_diagonal(squares, np.inf)
    ranked = y[np.argsort(squares, axis=1, kind="stable")]
    return np.column_stack([ranked[:, :k].mean(axis=1) for k in ks])


@given(
    st.integers(0, 10**6),
    st.integers(2, 120),
    st.sampled_from([1, 2, 5, 14]),
    st.sampled_from([1, 2, 5, 10**6]),
    st.booleans(),
    st.booleans(),
)
def test_both_searches_equal_brute_force_with_ties_to_the_earlier_row(seed, n, p, levels, brute, leave_out):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(0, levels, (n, p)).astype(float), rng.normal(size=n)
    queries = None if leave_out else rng.integers(0, levels, (9, p)).astype(float)
    ks = rng.integers(1, n + 1 - leave_out, 2)
    np.testing.assert_allclose(
        neighbour_means(x, y, queries, ks, brute), by_brute_force(x, y, queries, ks), atol=1e-12
    )


@pytest.mark.parametrize("brute", [False, True])
@pytest.mark.parametrize("size", [1e-200, 1.0, 1e200])
def test_distant_clusters_and_extreme_units_lose_no_neighbour(brute, size):
    rng = np.random.default_rng(1)
    x, y, ks = rng.normal(size=(200, 3)), rng.normal(size=200), np.array([4])
    x[:90] += 1e10
    size = 2.0 ** np.round(np.log2(size))
    np.testing.assert_allclose(neighbour_means(x * size, y, None, ks, brute), by_brute_force(x, y, None, ks))


@pytest.mark.parametrize("brute", [False, True])
def test_small_blocks_give_the_same_answer(monkeypatch, brute):
    rng = np.random.default_rng(2)
    x, y, ks = rng.integers(0, 4, (150, 3)).astype(float), rng.normal(size=150), np.array([5])
    monkeypatch.setattr(neighbours, "_BLOCK_CELLS", 30)
    monkeypatch.setattr(neighbours, "_FEW_ROWS", 0)
    np.testing.assert_allclose(neighbour_means(x, y, None, ks, brute), by_brute_force(x, y, None, ks))


def test_a_query_that_is_not_finite_has_no_neighbours():
    x, queries = np.arange(4.0)[:, None], np.array([[np.nan], [2.2], [np.inf]])
    np.testing.assert_array_equal(
        neighbour_means(x, x[:, 0], queries, np.array([1]))[:, 0], [np.nan, 2, np.nan]
    )
    assert np.isnan(neighbour_means(x, x[:, 0], queries[:1], np.array([1]))).all()
