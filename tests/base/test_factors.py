import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose

from rlike import bs, cut, droplevels, factor, na_omit, ns, ordered, poly, relevel, scale
from rlike.errors import InputError

X = pd.Series([3.0, 1, 2, 8], index=list("wxyz"), name="dose")
seeds = st.integers(0, 2**32 - 1)


@pytest.mark.parametrize(
    "function", [factor, ordered, scale, poly, ns, bs, lambda x: cut(x, 2), lambda x: relevel(factor(x), "8")]
)
def test_the_index_is_kept(function):
    assert function(X).index.equals(X.index)


def test_unlabelled_input_can_be_stored_in_any_frame():
    frame = X.to_frame().assign(f=factor(X.tolist()), c=cut(X.to_numpy(), 2), s=scale(X.to_numpy()))
    assert frame.notna().all(axis=None)


def test_errors_name_the_series():
    with pytest.raises(InputError, match="'dose'"):
        poly(X, 4)


def test_a_degree_that_rounding_would_spoil_is_refused():
    with pytest.raises(InputError, match="cannot support"):
        poly(1.5 ** np.arange(40), 30)


def test_missing_values_become_a_level_on_request():
    assert factor(["NA", None, "b"], exclude=None).categories.tolist() == ["b", "NA", "<NA>"]
    assert factor(["NA", None, "b"]).isna().tolist() == [False, True, False]


def test_droplevels_leaves_its_frame_alone():
    frame = pd.DataFrame({"f": factor(["a"], levels=["b", "a"]), "x": [1]})
    assert droplevels(frame)["f"].cat.categories.tolist() == ["a"]
    assert frame["f"].cat.categories.tolist() == ["b", "a"]


def test_new_rows_are_scaled_by_column_name():
    frame = pd.DataFrame({"a": [1, 2, 6], "b": [5, 0, 0.5]})
    scaled = scale(frame)
    for given_as in (dict, pd.Series):
        centre, spread = (given_as(scaled.attrs[f"scaled:{part}"]) for part in ("center", "scale"))
        assert_allclose(scale(frame.iloc[:1, ::-1], centre, spread), scaled.iloc[:1, ::-1])


def test_na_omit_keeps_the_kind_of_its_input():
    assert na_omit([1, None, np.nan]) == [1]
    assert na_omit(np.array([[1, np.nan], [2, 3]])).tolist() == [[2, 3]]


@settings(max_examples=25)
@given(seeds, st.integers(1, 8), st.sampled_from([0, 1e6]))
def test_poly_is_orthonormal_and_centred(seed, degree, shift):
    basis = poly(np.random.default_rng(seed).random(20_000) + shift, degree).to_numpy()
    assert_allclose(basis.T @ basis, np.eye(degree), atol=1e-10)
    assert_allclose(basis.sum(axis=0), 0, atol=1e-10)


@settings(max_examples=25)
@given(seeds, st.integers(5, 10), st.integers(1, 4))
def test_b_splines_sum_to_one(seed, df, degree):
    basis = bs(np.random.default_rng(seed).random(50), df, degree=degree, intercept=True).to_numpy()
    assert basis.shape == (50, df)
    assert_allclose(basis.sum(axis=1), 1)


def test_natural_splines_span_the_truncated_power_basis():
    x, knots = np.linspace(-3, 4, 60), [0, 0.2, 0.7, 1]
    # Equations 5.4 and 5.5 of The Elements of Statistical Learning.
    d = [((x - knot).clip(0) ** 3 - (x - 1).clip(0) ** 3) / (1 - knot) for knot in knots[:-1]]
    powers = np.column_stack([x**0, x, d[0] - d[2], d[1] - d[2]])
    basis = ns(x, knots=knots[1:-1], intercept=True, Boundary_knots=[0, 1]).to_numpy()
    assert_allclose(basis @ np.linalg.lstsq(basis, powers)[0], powers, atol=1e-11)
