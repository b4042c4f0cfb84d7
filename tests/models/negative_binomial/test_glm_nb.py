"""glm_nb against a general optimizer, and under resampling."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, stats

from rlike import cross_validate, data, estfun, glm, glm_nb, negative_binomial, predict, summary, update, vcov
from rlike.errors import InputError, RlikeWarning


def counts(seed, theta, level, n=80):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n)
    y = rng.poisson(np.exp(level + 0.5 * x) * rng.gamma(theta, 1 / theta, n))
    return pd.DataFrame({"x": x, "y": y, "w": rng.integers(0, 4, n)})


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([0.1, 1, 20, 2000]), st.sampled_from([0, 3, 10]))
def test_no_optimizer_finds_a_higher_likelihood(seed, theta, level):
    d = counts(seed, theta, level)
    x, y = d.x.to_numpy(), d.y.to_numpy()

    def loss(p):
        size = np.exp(min(p[2], 15))
        return -stats.nbinom.logpmf(y, size, size / (size + np.exp(p[0] + p[1] * x))).sum()

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*theta is infinite")
        fit = glm_nb("y ~ x", d)
    best = optimize.minimize(loss, [level, 0.5, np.log(theta)], method="Nelder-Mead")
    assert fit.converged
    assert -fit.twologlik / 2 <= best.fun + 1e-5
    assert -fit.twologlik / 2 == pytest.approx(loss([*fit.coefficients, np.log(fit.theta)]), abs=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_the_scores_vanish_at_a_small_theta(seed):
    fit = glm_nb("y ~ x + exp(x) + w", counts(seed, 0.15, 2, n=40))
    scores = estfun(fit).sum().to_numpy()
    assert scores @ vcov(fit).to_numpy() @ scores < 1e-11


def test_weights_are_copies_of_rows():
    d = counts(1, 2, 1)
    weighted, copied = glm_nb("y ~ x", d, weights="w"), glm_nb("y ~ x", d.loc[d.index.repeat(d.w)])
    for part in ("coefficients", "theta", "SE_theta", "twologlik"):
        assert_allclose(getattr(weighted, part), getattr(copied, part), rtol=1e-6)


def test_each_fold_estimates_its_own_theta():
    d, folds = counts(2, 0.5, 1), np.arange(80) % 2 + 1
    fit = glm_nb("y ~ x", d)
    family, total = negative_binomial(fit.theta), 0
    for fold in (1, 2):
        test = d[folds == fold]
        means = predict(glm_nb("y ~ x", d[folds != fold]), test, type="response")
        total += family.dev_resids(test.y, means).sum()
    assert_allclose(cross_validate(fit, foldid=folds).cvm, total / 80, rtol=1e-6)


def test_an_infinite_theta_prints_and_updates():
    with pytest.warns(RlikeWarning, match="infinite"):
        fit = glm_nb("gear ~ wt", data("mtcars"))
    assert "Theta:  Inf" in str(summary(fit))
    assert np.isfinite(update(fit, "hp ~ .").theta)


def test_a_group_of_zeros_is_reported():
    d = counts(3, 1, 1).assign(g=["a", "b"] * 40)
    with pytest.warns(RlikeWarning, match="'g'") as caught:
        fit = glm_nb("y ~ g", d.assign(y=d.y * (d.g == "a")))
    assert len(caught) == 1
    assert fit.theta == pytest.approx(glm_nb("y ~ 1", d[d.g == "a"]).theta, rel=1e-4)


def test_too_few_rounds_are_reported():
    with pytest.warns(RlikeWarning, match="did not converge"):
        assert not glm_nb("y ~ x", counts(1, 2, 1), maxit=1).converged


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda d: glm_nb("y ~ x", d, link="logit"), "'link'"),
        (lambda d: glm_nb("y ~ x", d, init_theta=0), "theta"),
        (lambda d: glm_nb("I(0 * y) ~ x", d), "0 in every row"),
        (lambda d: glm("y ~ x", negative_binomial, d), "needs its theta"),
        (lambda d: negative_binomial(-1), "'theta'"),
    ],
)
def test_bad_input_names_its_cause(call, words):
    with pytest.raises(InputError, match=words):
        call(counts(0, 1, 1))
