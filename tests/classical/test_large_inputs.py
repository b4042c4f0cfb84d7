"""The routes that only large inputs take give the answers of the plain ones."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rlike import cbind, chisq_test, expand_grid, ks_test, power_t_test
from rlike.errors import InputError


def test_the_power_of_many_designs_is_that_of_the_noncentral_t():
    rng = np.random.default_rng(1)
    n, level = 10 ** rng.uniform(0.4, 5, 1000), 10 ** rng.uniform(-6, -0.5, 1000)
    delta = rng.uniform(0, 7, 1000) / np.sqrt(n)
    critical = stats.t.isf(level / 2, n - 1)
    expected = stats.nct.sf(critical, n - 1, delta * np.sqrt(n))
    found = power_t_test(n, delta, sig_level=level, type="paired").power
    np.testing.assert_allclose(found, expected, rtol=1e-7)


@pytest.mark.parametrize("varying", ["n", "delta", "sd", "sig_level"])
def test_any_one_quantity_may_be_a_long_vector(varying):
    design = {"n": 20, "delta": 0.6, "sd": 1.5, "sig_level": 0.05, "strict": True}
    values = design[varying] * np.linspace(0.2, 10, 300)
    one_by_one = [power_t_test(**design | {varying: one}).power for one in values[::30]]
    np.testing.assert_allclose(power_t_test(**design | {varying: values}).power[::30], one_by_one, rtol=1e-8)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("extra", [0, 0.5])
def test_the_tables_of_chisq_test_are_its_own_in_either_layout(order, extra):
    counts = np.array([[12.0, 9, 30], [7, 16, 11]], order=order) + extra
    test, theirs = chisq_test(counts), stats.chi2_contingency(counts)
    assert test.statistic == pytest.approx(theirs.statistic)
    np.testing.assert_allclose(test.expected, theirs.expected_freq)
    np.testing.assert_array_equal(test.observed, counts)
    assert not np.shares_memory(test.observed, counts)


def test_long_columns_and_their_cbind_change_apart():
    labels = np.arange(100_000)[::-1]
    a, b = pd.Series(1.0, labels), pd.DataFrame({"u": 2, "v": "text"}, labels)
    both = cbind(a, b)
    pd.testing.assert_frame_equal(both.head(), cbind(a=a.head(), b=b.head()))
    a.iloc[0], both.iloc[1, 1] = 5.0, 7
    assert (both.iloc[0, 0], b.iloc[1, 0]) == (1, 2)


def test_expand_grid_keeps_each_type():
    grid = expand_grid(u=np.array([1, 2]), v=[0.5], w=pd.Series([True, False]))
    assert grid.to_numpy().tolist() == [[1, 0.5, True], [2, 0.5, True], [1, 0.5, False], [2, 0.5, False]]
    assert expand_grid(u=[1.5], v=np.empty(0)).shape == (0, 2)


def test_ks_test_takes_no_helper_for_a_distribution():
    with pytest.raises(InputError, match="pnorm"):
        ks_test([1, 2, 3], "probability")
