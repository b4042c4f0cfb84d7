import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import special

from rlike.numerics.chi_square_sums import chi_square_sum_tail

quick = settings(max_examples=60, derandomize=True, deadline=None)


@quick
@given(st.floats(1e-4, 40), st.integers(1, 300), st.floats(1e-6, 1e6))
def test_equal_weights_give_the_chi_squared_law(ratio, df, weight):
    tail = chi_square_sum_tail(ratio * df * weight, np.array([weight]), np.array([df]))
    assert tail == pytest.approx(special.chdtrc(df, ratio * df), rel=1e-7, abs=1e-290)


@quick
@given(st.floats(1e-4, 200), st.integers(1, 50), st.sampled_from([1, 2, 7, 100, 10**6]))
def test_a_negative_weight_gives_the_f_law(ratio, df, error_df):
    tail = chi_square_sum_tail(0.0, np.array([1 / df, -ratio / error_df]), np.array([df, error_df]))
    assert tail == pytest.approx(special.fdtrc(df, error_df, ratio), rel=1e-7, abs=1e-290)


@pytest.mark.parametrize("x", [0.01, 3, 200])
def test_unequal_weights_on_two_degrees_of_freedom_give_a_mixture_of_exponentials(x):
    expected = (3 * np.exp(-x / 6) - 0.5 * np.exp(-x)) / 2.5
    assert chi_square_sum_tail(x, np.array([3, 0.5]), np.array([2, 2])) == pytest.approx(expected, rel=1e-9)
