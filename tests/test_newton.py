"""The Newton loop, on logistic regressions whose answers glm and closed forms give."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy.special import expit

from rlike import coef, glm, vcov
from rlike.numerics.newton import Likelihood, infinite_estimates, maximize


def logistic(x, y):
    def evaluate(values):
        eta = (x @ values) * (2 * y - 1)
        miss = expit(-eta)
        information = x.T * (miss * expit(eta)) @ x
        return Likelihood(-np.logaddexp(0, -eta).sum(), x.T @ (miss * (2 * y - 1)), information)

    return maximize(evaluate, np.zeros(x.shape[1]))


def sample(seed, n=80):
    rng = np.random.default_rng(seed)
    x = np.column_stack([np.ones(n), rng.normal(size=(n, 2))])
    return x, (rng.random(n) < expit(x[:, 1])).astype(float)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.integers(-12, 12))
def test_agrees_with_glm_in_any_units(seed, power):
    x, y = sample(seed)
    units = np.array([1, 10.0**power, 1])
    found = logistic(x * units, y)
    fit = glm("y ~ a + b", family="binomial", data={"y": y, "a": x[:, 1], "b": x[:, 2]})
    assert found.converged
    assert not found.infinite().any()
    np.testing.assert_allclose(found.values * units, coef(fit), atol=1e-6)
    np.testing.assert_allclose(found.root @ found.root.T * np.outer(units, units), vcov(fit), atol=1e-4)


@pytest.mark.parametrize("n", [30, 20_000])
@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_names_only_the_coefficient_that_runs_off(n, unit):
    x, y = sample(1, n)
    rare = (np.arange(n) == np.argmax(y)) * unit
    found = logistic(np.column_stack([x, rare]), y)
    assert found.converged
    assert found.infinite().tolist() == [False, False, False, True]
    np.testing.assert_allclose(found.values[:3], logistic(x[rare == 0], y[rare == 0]).values, atol=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_complete_separation(seed):
    x, _ = sample(seed)
    assert logistic(x, (x[:, 1] > 0.3).astype(float)).infinite()[1]


def test_a_far_outlier_is_not_separation():
    x, y = sample(2)
    x[np.argmax(y), 1] = 1e7
    found = logistic(x, y)
    kept = x[:, 1] < 1e7
    assert not found.infinite().any()
    np.testing.assert_allclose(found.values, logistic(x[kept], y[kept]).values, atol=1e-8)


def test_climbs_where_the_likelihood_is_not_concave():
    def cauchy(values):
        d = values[0] - 3
        return Likelihood(
            -np.log1p(d * d),
            np.array([-2 * d / (1 + d * d)]),
            np.array([[2 * (1 - d * d) / (1 + d * d) ** 2]]),
        )

    found = maximize(cauchy, np.array([-40.0]))
    assert found.values[0] == pytest.approx(3, abs=1e-10)
    assert found.root[0, 0] ** 2 == pytest.approx(0.5)


def test_no_parameters_and_a_bad_start():
    assert maximize(lambda values: Likelihood(-1.0, values, np.empty((0, 0))), np.empty(0)).converged
    with pytest.raises(ValueError, match="starting values"):
        maximize(lambda values: Likelihood(np.nan, values, np.eye(1)), np.ones(1))
    assert "estimate of 'x' is infinite" in infinite_estimates(["x"])
