import numpy as np
import pytest
from hypothesis import example, given, settings

from rlike.models.shrinkage.solver.least_angle import KINDS, least_angle
from tests.models.shrinkage.solver.problems import correlated, orthogonal, problem_of, seeds, shapes


def correlations(x, y, slopes):
    return (y - slopes @ x.T) @ x


def assert_lasso_is_optimal(x, y, knots):
    levels = np.append(knots.max_correlations, (knots.max_correlations[1:] + knots.max_correlations[:-1]) / 2)
    slopes = knots.at(-knots.max_correlations, -levels).T
    found, slack = correlations(x, y, slopes), 1e-8 * levels[0] + 1e-12
    assert (np.abs(found) <= levels[:, None] + slack).all()
    assert (np.abs(found - np.sign(slopes) * levels[:, None])[np.abs(slopes) > 1e-9] <= slack).all()


@given(seeds, shapes)
def test_the_lasso_is_optimal_at_and_between_knots(seed, shape):
    x, y, problem = correlated(seed, *shape)
    assert_lasso_is_optimal(x, y, least_angle(problem, "lasso", 1000))


@settings(max_examples=300)
@example(420, (8, 20))
@example(536, (8, 20))
@example(1032, (8, 20))
@given(seeds, shapes)
def test_the_lasso_is_optimal_among_ties_and_copies(seed, shape):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(0, 2, shape).astype(float), rng.integers(0, 3, shape[0]).astype(float)
    x = np.column_stack([x, 1 - x[:, 0]])
    knots = least_angle(problem_of(x, y), "lasso", 1000)
    assert knots.max_correlations[-1] == 0
    assert_lasso_is_optimal(x - x.mean(axis=0), y - y.mean(), knots)


@pytest.mark.parametrize("kind", KINDS)
@given(seeds, shapes)
def test_every_path_ends_at_least_squares(kind, seed, shape):
    x, y, problem = correlated(seed, *shape)
    knots = least_angle(problem, kind, 1000)
    np.testing.assert_allclose(x @ knots.slopes[-1], x @ np.linalg.lstsq(x, y, 1e-10)[0], atol=1e-8)
    np.testing.assert_allclose(knots.rss, ((y - knots.slopes @ x.T) ** 2).sum(axis=1), atol=1e-8)
    np.testing.assert_allclose(
        knots.max_correlations, np.abs(correlations(x, y, knots.slopes)).max(axis=1), atol=1e-7
    )


@given(seeds, shapes)
def test_stagewise_moves_only_the_most_correlated_and_only_with_their_signs(seed, shape):
    x, y, problem = correlated(seed, *shape)
    knots = least_angle(problem, "forward.stagewise", 1000)
    moves, middle = np.diff(knots.slopes, axis=0), (knots.slopes[1:] + knots.slopes[:-1]) / 2
    found = correlations(x, y, middle)
    gaps = np.abs(found).max(axis=1, keepdims=True) - np.sign(moves) * found
    assert gaps[moves != 0].max() < 1e-7


@pytest.mark.parametrize("kind", KINDS[:3])
def test_orthogonal_columns_are_soft_thresholded(kind):
    slopes = np.array([3, -2, 2, 0.5, 0])
    knots = least_angle(orthogonal(slopes), kind, 100)
    np.testing.assert_allclose(knots.max_correlations, [48, 32, 8, 0])
    np.testing.assert_allclose(
        knots.at(-knots.max_correlations, np.array([-16.0]))[:, 0], [2, -1, 1, 0, 0], atol=1e-12
    )


@pytest.mark.parametrize("kind", KINDS)
@given(seeds, shapes)
def test_a_point_chosen_by_norm_has_that_norm(kind, seed, shape):
    knots = least_angle(correlated(seed, *shape)[2], kind, 1000)
    norms = np.linspace(0, knots.norms[-1], 23)
    found = knots.at_norms(norms)
    np.testing.assert_allclose(np.abs(found).sum(axis=0), norms, atol=1e-10 * norms[-1])
    np.testing.assert_array_equal(found[:, -1], knots.slopes[-1])
