"""The checks that skip columns miss none, and the threads that share a path change nothing."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from threadpoolctl import threadpool_limits

from rlike import glmnet
from rlike.models.elastic_net.solver import least_squares, newton, predictors
from rlike.models.elastic_net.solver.optimality import KktCheck
from rlike.models.elastic_net.solver.working_set import WorkingSet
from tests.models.elastic_net.test_solver import plain


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.booleans(), st.booleans(), st.booleans(), st.sampled_from([1, 3]))
def test_a_column_that_violates_only_within_a_batch_is_found(
    seed, is_sparse, intercept, standardize, classes
):
    rng = np.random.default_rng(seed)
    x = rng.normal(1, 1, (200, 60)) * (rng.random((200, 60)) < 0.5) * rng.uniform(1, 3, 60)
    shares = rng.exponential(size=200) * (rng.random(200) < 0.9)
    shares /= shares.sum()
    centred = x - shares @ x
    columns = (centred if intercept else x) / (np.sqrt(shares @ centred**2) if standardize else 1)
    # The third residual leaves the line straight along one column, where the bound has no slack.
    residuals = np.linspace(1, 0.6, 6)[:, None, None] * rng.normal(size=(classes, 200)) * shares * 1e-3
    column, excess = rng.integers(60), rng.choice([0.98, 1.02])
    residuals[3, -1] += excess * shares * columns[:, column] / (shares @ columns[:, column] ** 2)
    options = plain(60, intercept=intercept, standardize=standardize)
    check = KktCheck(WorkingSet(sparse.csc_array(x) if is_sparse else x, shares, options, 1.0))
    check.start(residuals[0], residuals[0] @ columns)
    last, worst, unproven = check.ratios(residuals[1:], np.ones(5))
    violates = np.abs(residuals[1:] @ columns).max(axis=1) > 1
    assert_allclose(last, residuals[-1] @ columns, atol=1e-12)
    assert unproven.tolist() == violates.any(axis=1).tolist()
    assert (worst > 1).tolist() == violates.any(axis=0).tolist()


def test_a_sparse_path_on_which_many_columns_enter_at_once_is_optimal():
    rng = np.random.default_rng(1)
    x = sparse.random_array((3000, 2500), density=0.005, format="csc", rng=rng)
    y = x[:, :5].sum(axis=1) * 3 + rng.normal(size=3000)
    fit = glmnet(x, y, nlambda=40, lambda_min_ratio=0.03, thresh=1e-14)
    slopes, sds = fit.beta.to_numpy(), np.sqrt(x.power(2).mean(axis=0) - x.mean(axis=0) ** 2)
    residuals = y[:, None] - x @ slopes - fit.a0.to_numpy()
    ratios = (x.T @ residuals) / 3000 / sds[:, None] / fit.lambda_
    assert np.abs(ratios).max() < 1.0001
    assert_allclose(ratios[slopes != 0], np.sign(slopes[slopes != 0]), atol=1e-4)
    assert_allclose(fit.deviance(), (residuals**2).sum(axis=0), rtol=1e-10)


@pytest.mark.parametrize("order", "CF")
def test_sharing_the_passes_among_threads_changes_nothing(order, monkeypatch):
    rng = np.random.default_rng(2)
    x = np.array(rng.normal(3, 1, (40, 700)), order=order)
    y = x[:, :3].sum(axis=1) + rng.normal(size=40)
    whole = glmnet(x, y, nlambda=20).coef()
    monkeypatch.setattr(predictors, "_BLOCK_CELLS", 100)
    monkeypatch.setattr(least_squares, "_WORK_FOR_THREADS", 0)
    with threadpool_limits(2):
        assert_allclose(glmnet(x, y, nlambda=20).coef(), whole, atol=1e-9)


@pytest.mark.parametrize("family", ["binomial", "poisson", "multinomial"])
def test_single_precision_moves_a_tall_path_far_less_than_its_threshold(family, monkeypatch):
    rng = np.random.default_rng(3)
    x = (rng.normal(size=(3000, 20)) + 3 * rng.normal(size=(3000, 1)) + 500) * 10.0 ** rng.integers(-6, 6, 20)
    eta = (x[:, 0] - x[:, 0].mean()) / x[:, 0].std()
    latent = eta + rng.logistic(size=3000)
    y = {
        "binomial": latent > 0,
        "poisson": rng.poisson(np.exp(eta)),
        "multinomial": np.digitize(latent, [-1, 1]),
    }
    options = {"weights": rng.integers(3, size=3000), "nlambda": 20, "lambda_min_ratio": 0.003}
    double, optimum = (glmnet(x, y[family], family, thresh=thresh, **options) for thresh in (1e-7, 1e-16))
    monkeypatch.setattr(newton, "_SINGLE_CELLS", 0)
    single = glmnet(x, y[family], family, **options)
    for part in (lambda fit: fit.dev_ratio, lambda fit: np.asarray(fit.predict(x, type="response"))):
        left_open = np.abs(part(double) - part(optimum)).max()
        assert 0 < np.abs(part(single) - part(double)).max() < left_open / 20
