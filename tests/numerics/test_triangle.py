import numpy as np
import pytest
from hypothesis import given, strategies as st

from rlike.numerics.blocks import Rows
from rlike.numerics.triangle import merge_all, triangle_of

seeds = st.integers(0, 2**32 - 1)


def cross_products(values, weights):
    centred = values - np.average(values, axis=0, weights=weights)
    return centred.T @ (centred * weights[:, None])


@given(seeds, st.sampled_from([1, 2, 7, 300, 30_000]), st.integers(1, 8), st.sampled_from("CF"))
def test_triangle_holds_the_centred_cross_products(seed, count, width, order):
    rng = np.random.default_rng(seed)
    values = np.asarray(rng.normal(5, 2, (count, width)), order=order)
    weights = rng.integers(0, 3, count).astype(float)
    weights[-1] = 1
    triangle = triangle_of(Rows.of(values, weights))
    assert triangle.count == np.count_nonzero(weights)
    assert np.array_equal(triangle.factor, np.triu(triangle.factor))
    np.testing.assert_allclose(triangle.weight, weights.sum())
    np.testing.assert_allclose(triangle.means, np.average(values, axis=0, weights=weights))
    np.testing.assert_allclose(triangle.gram(), cross_products(values, weights), atol=1e-11 * count)
    about_zero = triangle.root(centred=False)
    np.testing.assert_allclose(about_zero.T @ about_zero, values.T @ (values * weights[:, None]))


@given(seeds, st.lists(st.integers(0, 60), max_size=5))
def test_merged_parts_equal_the_whole_even_far_from_zero(seed, cuts):
    near = np.random.default_rng(seed).integers(-50, 50, (60, 4)).astype(float)
    merged = merge_all(triangle_of(Rows.of(part)) for part in np.split(near + 1e12, sorted(cuts)))
    assert merged.count == 60
    np.testing.assert_allclose(merged.gram(), cross_products(near, np.ones(60)), atol=1e-8)


@pytest.mark.parametrize("count", [7, 50_000])
def test_a_constant_column_is_exactly_zero(count):
    values = np.random.default_rng(1).normal(size=(count, 3))
    values[:, 1] = 0.1
    halves = [triangle_of(Rows.of(part)) for part in np.array_split(values, 2)]
    assert not merge_all(halves).factor[:, 1].any()


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_whose_squares_do_not_fit_a_float(unit):
    values = np.random.default_rng(2).normal(size=(50_000, 3))
    expected = np.linalg.cholesky(cross_products(values, np.ones(len(values)))).T
    np.testing.assert_allclose(triangle_of(Rows.of(values * unit)).factor / unit, expected, atol=1e-10)


def test_nearly_dependent_columns_keep_their_small_difference():
    rng = np.random.default_rng(3)
    base, wobble = rng.normal(size=(2, 80_000))
    triangle = triangle_of(Rows.of(np.column_stack([base, base + 1e-9 * wobble])))
    assert triangle.factor[1, 1] == pytest.approx(1e-9 * np.linalg.norm(wobble), rel=1e-4)


def test_select_reorders_columns():
    values = np.random.default_rng(4).normal(size=(40, 5))
    chosen = triangle_of(Rows.of(values)).select([3, 0, 4])
    np.testing.assert_allclose(chosen.gram(), cross_products(values[:, [3, 0, 4]], np.ones(40)))
