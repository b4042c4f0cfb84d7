from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from rlike.numerics.blocks import Rows
from rlike.numerics.threads import by_element, parallel_map
from rlike.numerics.triangle import triangle_of


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_a_triangle_does_not_depend_on_the_number_of_threads():
    rng = np.random.default_rng(1)
    values = rng.normal(size=(150_000, 8)) + np.linspace(1e6, 1e6 + 3, 150_000)[:, None]
    weights = rng.uniform(size=150_000)
    weights[:40_000] = 0
    rows = Rows.of(values, weights)
    assert len(rows.segments()) > 1
    serial = triangle_of(rows)
    with threadpool_limits(2):
        np.testing.assert_array_equal(triangle_of(rows).factor, serial.factor)
    expected = np.cov(values.T - 1e6, aweights=weights, ddof=0) * weights.sum()
    np.testing.assert_allclose(serial.gram(), expected, rtol=1e-11)


def test_blas_gets_its_threads_back_after_overlapping_calls_and_errors():
    with threadpool_limits(2):
        before = blas_threads()
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(lambda start: parallel_map(abs, range(start, 3)), [-2] * 50))
        with pytest.raises(ZeroDivisionError):
            parallel_map(lambda number: 1 / number, [1, 0, 2])
        assert results == [[2, 1, 0, 1, 2]] * 50
        assert blas_threads() == before


def test_a_long_array_is_computed_in_pieces_with_its_own_parameters():
    values = np.arange(70_001.0)
    found = by_element(lambda x, each, shared: x * each + shared, values, values + 1, np.array([5.0]))
    np.testing.assert_array_equal(found, values * (values + 1) + 5)
