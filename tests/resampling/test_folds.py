import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from rlike.design.matrices import matrix_data
from rlike.errors import LimitError
from rlike.resampling.error_curves import best_and_simplest
from rlike.resampling.folds import Folds
from rlike.resampling.held_out import ErrorCurve


def sides(folds):
    return folds.map(lambda fold, train, test: (train, test))


def problem(seed, n, width=3):
    rng = np.random.default_rng(seed)
    x, y, offset = 100 + rng.normal(size=(n, width)), rng.normal(size=n), rng.normal(size=n)
    weights = rng.choice([0, 0.5, 1, 3], n)
    weights[:2] = 1
    return rng, x, y, weights, offset


@settings(max_examples=25)
@given(st.integers(0, 999), st.sampled_from([2, 3, 10, 32, 33, 70]))
def test_merged_triangles_and_held_out_errors_are_those_of_the_rows(seed, count):
    rng, x, y, weights, offset = problem(seed, 70)
    codes, coefficients = np.arange(70) % count, rng.normal(size=(4, 5))
    folds = Folds(matrix_data(x, y, weights=weights, offset=offset), codes)
    columns = np.column_stack([x, y - offset])
    predicted = coefficients[0] + x @ coefficients[1:] + offset[:, None]
    for fold, (train, test) in enumerate(sides(folds)):
        held = codes == fold
        expected = weights[held] @ (y[held, None] - predicted[held]) ** 2
        np.testing.assert_allclose(test.rss(coefficients), expected, rtol=1e-10)
        centred = columns[~held] - np.average(columns[~held], axis=0, weights=weights[~held])
        np.testing.assert_allclose(train.triangle.gram(), (centred.T * weights[~held]) @ centred, atol=1e-9)
        # Now that the triangles exist, the error comes from them.
        np.testing.assert_allclose(test.rss(coefficients), expected, rtol=1e-10)
        np.testing.assert_allclose(test.predict(coefficients), predicted[held], rtol=1e-10)
        assert train.triangle.count == np.count_nonzero(weights[~held])
    assert folds.whole.weight == pytest.approx(weights.sum())


def test_a_column_that_varies_only_in_one_fold_is_exactly_constant_without_it():
    _, x, y, _, _ = problem(1, 40)
    x[:, 1] = 0.1
    x[0, 1] = 1e6
    train, _ = next(sides(Folds(matrix_data(x, y), np.arange(40) % 4)))
    assert not train.triangle.factor[:, 1].any()


def test_sides_can_be_used_out_of_order():
    _, x, y, _, _ = problem(2, 30)
    for train, _ in reversed(list(sides(Folds(matrix_data(x, y), np.arange(30) % 3)))):
        np.testing.assert_allclose(train.triangle.means[:-1], x[train.rows].mean(axis=0))


def test_leave_one_out_holds_few_triangles():
    n, width = 1100, 60
    _, x, y, _, _ = problem(3, n, width)
    folds = Folds(matrix_data(x, y), np.arange(n))
    tracemalloc.start()
    sums = [train.triangle.means[-1] * (n - 1) for train, _ in sides(folds)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(sums, y.sum() - y, atol=1e-9)
    assert peak < n * width**2 * 8 / 4


def test_the_simplest_model_within_one_standard_error_is_chosen():
    curve = ErrorCurve(np.array([9, np.nan, 3.4, 3.0, 3.0]), np.array([1, np.nan, 0.1, 0.5, 9]))
    assert best_and_simplest(curve) == (3, 2)
    assert best_and_simplest(ErrorCurve(-curve.cvm, curve.cvsd), maximize=True) == (3, 2)
    assert best_and_simplest(curve, order=np.arange(5)[::-1]) == (4, 4)


def test_rounding_error_breaks_no_tie():
    assert best_and_simplest(ErrorCurve(np.array([1, 0.1 + 0.2, 0.3]), np.zeros(3))) == (1, 1)


@pytest.mark.parametrize("threads", [1, 3])
def test_results_come_in_order_and_an_error_names_its_fold(threads):
    _, x, y, _, _ = problem(4, 30)

    def work(fold, train, test):
        if fold == 4:
            raise LimitError("Too much.")
        return test.rows[0]

    results = Folds(matrix_data(x, y), np.arange(30) % 6).map(work, threads=threads)
    assert [next(results) for _ in range(4)] == [0, 1, 2, 3]
    with pytest.raises(LimitError, match="leaves out fold 5: Too much"):
        next(results)
