"""Problems on which coordinate descent crawls still reach the optimum."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose

from rlike import glmnet, rbinom, rnorm, set_seed
from rlike.models.elastic_net.solver.active_steps import active_set_step
from rlike.models.elastic_net.solver.descent import path_is_finished
from rlike.models.elastic_net.solver.problem import Penalty, Stopping


def test_a_poisson_path_without_an_intercept_meets_the_optimality_conditions():
    set_seed(1)
    a = rnorm(100)
    x = np.column_stack([200 + 0.1 * rnorm(100), 2e5 + 100 * a])
    y = np.asarray(rbinom(100, 12, 0.5 / (1 + np.exp(a / 2))))
    fit = glmnet(x, y, family="poisson", intercept=False, penalty_factor=[1, 0])
    assert fit.jerr == 0
    assert len(fit.lambda_) > 20
    gradient = x.T @ (y[:, None] - np.exp(x @ fit.beta.to_numpy())) / 100 / x.std(axis=0)[:, None]
    # The second column is unpenalized, so only what it leaves of the first counts.
    left = gradient[0] - gradient[1] * (x[:, 0] / x[:, 0].std()).mean() / (x[:, 1] / x[:, 1].std()).mean()
    assert_allclose(left, 2 * fit.lambda_, atol=2e-3)


@pytest.mark.parametrize("seed", range(4))
def test_a_penalty_beyond_the_path_reaches_the_optimum_with_a_copied_column(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(30, 4)) * [0.1, 0.1, 1, 10] + [200, 0, 2000, 50]
    y = 0.3 + 0.008 * (x[:, 3] - 50) - 0.03 * (x[:, 2] - 2000) + 0.01 * rng.normal(size=30)
    copied = np.column_stack([x, -3 * x[:, 2]])
    fit = glmnet(copied, y, nlambda=5, intercept=False)
    s = 1e-7 * fit.lambda_[0]

    def objective(columns, slopes):
        return np.mean((y - columns @ slopes) ** 2) / 2 + s * np.abs(slopes) @ columns.std(axis=0)

    # Every pattern of signs. The copy cannot lower the least objective.
    least = np.inf
    for signs in map(np.array, product([-1, 0, 1], repeat=4)):
        part = x[:, signs != 0]
        slopes = np.linalg.solve(
            part.T @ part / 30, part.T @ y / 30 - s * part.std(axis=0) * signs[signs != 0]
        )
        least = min(least, objective(part, slopes))
    assert objective(copied, fit.coef(s=s).to_numpy()[1:]) - least < 1e-10 * np.mean(y**2)


def test_rounding_does_not_end_a_path_that_may_not_stop_on_a_flat_stretch():
    assert not path_is_finished(Stopping(9, 9, fdev=-np.inf), np.full(8, -1e-16), 7, 0)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([0, 0.5, 1]), st.integers(2, 12))
def test_an_active_set_step_descends_within_the_limits(seed, alpha, rows):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(rows, 6)) + 30, rng.normal(size=rows)
    penalty = Penalty(
        rng.choice([0.0, 1, 2], 6), rng.choice([-np.inf, -1], 6), rng.choice([np.inf, 1], 6), alpha
    )
    beta = rng.uniform(-1, 1, 6) * (rng.random(6) < 0.8)

    def objective(slopes):
        sizes = alpha * np.abs(slopes) + (1 - alpha) * slopes**2 / 2
        return np.sum((y - x @ slopes) ** 2) / 2 + 0.3 * penalty.factor @ sizes

    moved = active_set_step(x.T @ x, x.T @ (y - x @ beta), beta, penalty, 0.3)
    assert objective(moved) < objective(beta)
    assert ((penalty.lower <= moved) & (moved <= penalty.upper)).all()
