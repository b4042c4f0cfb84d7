"""The solver's shortcuts give the path of its general route."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from rlike import glmnet
from rlike.models.elastic_net.solver import newton
from rlike.models.elastic_net.solver.pooling import pooled_by_level

OPTIONS = [
    {},
    {"alpha": 0.3, "lower_limits": -0.2},
    {"alpha": 0},
    {"intercept": False, "penalty_factor": [0, 1, 1, 2, 1, 1]},
    {"lambda_": [0.1, 1e-4], "exclude": ["V2"]},
    {"dfmax": 3, "standardize": False},
]


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("most_steps", [1000, 7])
def test_the_kernel_for_small_paths_takes_the_same_steps(family, options, most_steps, monkeypatch):
    rng = np.random.default_rng(3)
    x = rng.normal(size=(120, 6))
    eta = x @ [1, -0.7, 0.4, 0, 0, 0.2]
    y = rng.poisson(np.exp(eta)) if family == "poisson" else eta > rng.logistic(size=120)
    given = options | {
        "weights": rng.integers(3, size=120),
        "offset": rng.normal(size=120) / 5,
        "thresh": 1e-12,
    }
    monkeypatch.setattr(newton, "_SMALL_STEPS", most_steps)
    found = glmnet(x, y, family, **given)
    monkeypatch.setattr(newton, "_SMALL_CELLS", 0)
    expected = glmnet(x, y, family, **given)
    assert_allclose(found.coef(), expected.coef(), atol=1e-5)
    assert_allclose(found.dev_ratio, expected.dev_ratio, atol=1e-6)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_pooled_rows_have_the_moments_of_all(seed):
    rng = np.random.default_rng(seed)
    g, f = rng.integers(60, size=600), rng.integers(4, size=600)
    numbers = np.column_stack([rng.normal(size=600) + 50, np.full(600, 0.1)])
    x = rng.permutation(np.column_stack([np.eye(60)[g, 1:], np.eye(4)[f], numbers]), axis=1)
    y, weights = rng.normal(size=600), rng.exponential(size=600) * (g != 5) * (rng.random(600) < 0.9)

    def moments(matrix, response, sizes):
        whole = np.column_stack([np.ones(len(sizes)), matrix.toarray(), response])
        return whole.T * sizes @ whole

    pooled = pooled_by_level(sparse.csc_array(x), y, weights)
    assert len(pooled[1]) < 200
    assert (pooled[0].toarray()[:, x[0] == 0.1] == 0.1).all()
    assert_allclose(moments(*pooled), moments(sparse.csc_array(x), y, weights), rtol=1e-11, atol=1e-9)


@pytest.mark.parametrize("stored", [np.asarray, sparse.csc_array])
def test_each_class_of_a_wide_multinomial_path_meets_the_optimality_conditions(stored):
    rng = np.random.default_rng(5)
    x = rng.normal(size=(90, 300)) * (rng.random((90, 300)) < 0.5)
    y = (x[:, :8] @ rng.normal(size=(8, 4)) + rng.gumbel(size=(90, 4))).argmax(axis=1)
    fit = glmnet(stored(x), y, "multinomial", nlambda=30, lambda_min_ratio=0.05, thresh=1e-12)
    slopes = np.array([fit.beta[name] for name in fit.classnames])
    odds = np.exp(np.asarray(fit.a0)[:, None] + x @ slopes)
    gradient = (x / x.std(axis=0)).T @ (np.eye(4)[y].T[..., None] - odds / odds.sum(axis=0)) / 90
    shares = gradient / np.asarray(fit.lambda_)
    assert np.abs(shares).max() < 1.001
    assert_allclose(shares[slopes != 0], np.sign(slopes[slopes != 0]), atol=1e-3)
