import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import optimize

from rlike.models.shrinkage.solver.bridge import bridge_slopes, default_lambdas, effective_df
from tests.models.shrinkage.solver.problems import correlated, orthogonal, problem_of, seeds, shapes

SLOPES = np.array([3, -2, 1.2, 0.4, -0.1])


def objective(x, y, q, lambda_, slopes):
    return ((y - slopes @ x.T) ** 2).sum(axis=-1) + lambda_ * (np.abs(slopes) ** q * (slopes != 0)).sum(
        axis=-1
    )


def subset_fits(x, y):
    for chosen in itertools.product([False, True], repeat=x.shape[1]):
        slopes = np.zeros(x.shape[1])
        slopes[list(chosen)] = np.linalg.lstsq(x[:, list(chosen)], y)[0]
        yield slopes


@pytest.mark.parametrize(
    ("q", "expected"),
    [(2, SLOPES / 2), (1, [2.5, -1.5, 0.7, 0, 0]), (0, [3, -2, 1.2, 0, 0])],
    ids=["scaled", "soft threshold", "hard threshold"],
)
def test_closed_forms_under_orthogonal_columns(q, expected):
    found = bridge_slopes(orthogonal(SLOPES), q, np.array([16.0]))
    np.testing.assert_allclose(found[:, 0], expected, atol=1e-12)


@pytest.mark.parametrize("q", [0.1, 0.5, 0.9, 1.3, 4])
def test_orthogonal_columns_each_find_the_minimum_of_a_grid(q):
    grid = np.arange(-30_000, 30_001) / 10_000
    expected = grid[((grid - SLOPES[:, None]) ** 2 + np.abs(grid) ** q).argmin(axis=1)]
    np.testing.assert_allclose(
        bridge_slopes(orthogonal(SLOPES), q, np.array([16.0]))[:, 0], expected, atol=1e-4
    )


@pytest.mark.parametrize("q", [1.05, 1.5, 2, 3, 12])
@settings(max_examples=15)
@given(seeds, shapes)
def test_the_gradient_vanishes_where_the_problem_is_convex(q, seed, shape):
    x, y, problem = correlated(seed, *shape)
    lambdas = default_lambdas(problem, q)[::12]
    slopes = bridge_slopes(problem, q, lambdas)
    pull = lambdas * q * np.sign(slopes) * np.abs(slopes) ** (q - 1)
    np.testing.assert_allclose(2 * x.T @ (y[:, None] - x @ slopes), pull, atol=1e-8 * np.abs(y @ x).max())


@settings(max_examples=20)
@given(seeds)
@pytest.mark.parametrize("shape", [(30, 6), (7, 6), (5, 7)])
def test_q_zero_is_the_best_of_all_subsets(shape, seed):
    x, y, problem = correlated(seed, *shape)
    lambdas, every = default_lambdas(problem, 0)[::10], np.array(list(subset_fits(x, y)))
    for lambda_ in lambdas:
        found = bridge_slopes(problem, 0, np.array([lambda_]))[:, 0]
        assert objective(x, y, 0, lambda_, found) == pytest.approx(objective(x, y, 0, lambda_, every).min())


@pytest.mark.parametrize("q", [0.2, 0.5, 0.8])
@settings(max_examples=8)
@given(seeds)
def test_no_point_of_a_grid_is_better_where_the_problem_is_not_convex(q, seed):
    x, y, problem = correlated(seed, 12, 3)
    reach = 1.5 * np.abs(list(subset_fits(x, y))).max()
    grid = np.stack(np.meshgrid(*[np.arange(-20, 21) * reach / 20] * 3), axis=-1).reshape(-1, 3)
    lambdas = default_lambdas(problem, q)[:30:6]
    for lambda_, found in zip(lambdas, bridge_slopes(problem, q, lambdas).T, strict=True):
        assert objective(x, y, q, lambda_, found) <= objective(x, y, q, lambda_, grid).min() * (1 + 1e-12)


@pytest.mark.parametrize(("seed", "q"), [(1, 0.3), (2, 0.5), (3, 0.7), (4, 0.1)])
def test_no_subset_has_a_better_local_minimum(seed, q):
    x, y, problem = correlated(seed, 20, 5)
    lambda_ = default_lambdas(problem, q)[18]

    def local_minimum(start):
        # The logarithms of the sizes keep the signs, and make the objective smooth.
        used = start != 0

        def value(logs):
            return objective(x[:, used], y, q, lambda_, np.sign(start[used]) * np.exp(logs))

        bounds = [(-30, 5)] * used.sum()
        return (
            optimize.minimize(value, np.log(np.abs(start[used])), bounds=bounds).fun if used.any() else y @ y
        )

    found = objective(x, y, q, lambda_, bridge_slopes(problem, q, np.array([lambda_]))[:, 0])
    assert found == pytest.approx(min(map(local_minimum, subset_fits(x, y))), rel=1e-6)


@pytest.mark.parametrize("q", [1.5, 2, 3])
def test_degrees_of_freedom_are_the_trace_of_the_derivative_of_the_fit(q):
    x, y, problem = correlated(5, 12, 4)

    def fitted(response):
        return x @ bridge_slopes(problem_of(x, response).standardized(), q, np.array([6.0]))[:, 0]

    trace = sum((fitted(y + step) - fitted(y - step)) @ step for step in 1e-4 * np.eye(12)) / 2e-8
    slopes = bridge_slopes(problem, q, np.array([6.0]))[:, 0]
    assert effective_df(problem, q, 6.0, slopes) == pytest.approx(trace, rel=1e-5)
