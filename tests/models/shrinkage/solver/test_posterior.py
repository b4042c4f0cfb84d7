import numpy as np
import pytest
from scipy import signal, stats

from rlike import set_seed
from rlike.models.shrinkage.solver.bridge import bridge_slopes
from rlike.models.shrinkage.solver.chains import rhat_and_ess
from rlike.models.shrinkage.solver.posterior import Prior, sample_slopes
from tests.models.shrinkage.solver.problems import correlated, problem_of


def sampled(problem, prior, sigma):
    set_seed(1)
    mode = bridge_slopes(problem, prior.q, np.exp([prior.log_penalty(sigma)]))[:, 0]
    return sample_slopes(problem, prior, sigma, mode, 4, 600, 5000)


@pytest.mark.parametrize("shape", [(30, 5), (5, 8)])
def test_the_sampler_finds_the_normal_posterior(shape):
    x, y, problem = correlated(4, *shape)
    covariance = np.linalg.inv(x.T @ x / 1.5**2 + np.eye(shape[1]) / 0.7**2)
    draws = sampled(problem, Prior(2, 0.7), 1.5).reshape(-1, shape[1])
    # In these coordinates the draws are standard normal, and 0.05 is about five standard errors.
    white = (draws - covariance @ x.T @ y / 1.5**2) @ np.linalg.cholesky(np.linalg.inv(covariance))
    np.testing.assert_allclose(white.mean(axis=0), 0, atol=0.05)
    np.testing.assert_allclose(np.cov(white.T), np.eye(shape[1]), atol=0.06)


@pytest.mark.parametrize("q", [0.5, 1, 1.5, 8])
@pytest.mark.parametrize("tau", [0.2, 3])
def test_the_sampler_agrees_with_quadrature_for_one_predictor(q, tau):
    x = np.linspace(-1, 1, 15)
    x /= x.std()
    y = 0.7 * x + np.cos(9 * x)
    grid = np.linspace(-3, 3, 120_001)
    prior = stats.gennorm(q, scale=tau / stats.gennorm(q).std())
    logs = prior.logpdf(grid) + grid * (x @ y) - grid**2 * (x @ x) / 2
    shares = np.cumsum(np.exp(logs - logs.max()))
    draws = sampled(problem_of(x[:, None], y).standardized(), Prior(q, tau), 1.0).ravel()
    assert stats.ks_1samp(draws, lambda at: np.interp(at, grid, shares / shares[-1])).statistic < 0.02


def test_the_effective_size_of_an_autoregression():
    noise = np.random.default_rng(1).normal(size=(4, 20_000, 1))
    rhat, ess = rhat_and_ess(signal.lfilter([1], [1, -0.8], noise, axis=1))
    assert rhat[0] == pytest.approx(1, abs=0.005)
    assert ess[0] == pytest.approx(80_000 * 0.2 / 1.8, rel=0.1)


def test_rhat_notices_chains_that_differ_or_drift():
    noise = np.random.default_rng(1).normal(size=(4, 500, 1))
    assert rhat_and_ess(noise + np.arange(4)[:, None, None])[0] > 1.3
    assert rhat_and_ess(noise + np.linspace(0, 4, 500)[:, None])[0] > 1.2
