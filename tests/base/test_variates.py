"""Draws: the ways of making them agree. R's own numbers are in the parity cases."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy import stats

from rlike import jitter, mvrnorm, rbeta, rbinom, rexp, rgamma, rnbinom, rpois, rt, runif, set_seed
from rlike.errors import InputError
from rlike.numerics import pipeline, tiers
from rlike.numerics.random import variates

SIZES = st.floats(0.05, 40)


def seeded(draw):
    set_seed(5)
    return np.append(draw(), runif(1))


@settings(max_examples=15, derandomize=True, deadline=None)
@given(SIZES, SIZES)
def test_one_call_equals_many_and_a_fixed_parameter_equals_a_repeated_one(a, b):
    for draw, parameters in (rexp, [a]), (rpois, [a]), (rgamma, [a, b]), (rbeta, [a, b]), (rt, [a]):
        whole = seeded(lambda: draw(40, *parameters))  # noqa: B023
        in_parts = seeded(lambda: np.concatenate([draw(n, *parameters) for n in (1, 0, 39)]))  # noqa: B023
        repeated = seeded(lambda: draw(40, *(np.full(40, one) for one in parameters)))  # noqa: B023
        np.testing.assert_allclose(in_parts, whole, rtol=1e-12)
        np.testing.assert_allclose(repeated, whole, rtol=1e-12)


def test_python_and_numba_give_the_same_draws(monkeypatch):
    def draw():
        return rnbinom(12_000, [0.4, 1.5, 30], mu=[3, 40])

    monkeypatch.setattr(tiers, "_STEPS_TO_COMPILE", np.inf)
    interpreted = seeded(draw)
    monkeypatch.setattr(tiers, "_STEPS_TO_COMPILE", 0)
    np.testing.assert_array_equal(seeded(draw), interpreted)


@pytest.mark.parametrize("size", [0.4, 30])
def test_draws_with_a_second_thread_are_those_of_short_calls(size, monkeypatch):
    monkeypatch.setattr(tiers, "_STEPS_TO_COMPILE", 0)
    monkeypatch.setattr(pipeline, "single_threaded_blas", lambda: nullcontext(2))
    mu = np.linspace(1, 30, 120_000)

    def drawn(parts):
        # The uniform numbers reach past the words that were made ahead.
        return seeded(
            lambda: np.concatenate([*(rnbinom(one, size, mu=one) for one in parts), runif(300_000)])
        )

    np.testing.assert_array_equal(drawn([mu]), drawn(np.split(mu, 40)))


@pytest.mark.parametrize("steps_to_compile", [0, np.inf])
def test_small_counts_are_the_quantiles_of_the_uniform_numbers(steps_to_compile, monkeypatch):
    monkeypatch.setattr(tiers, "_STEPS_TO_COMPILE", steps_to_compile)
    share = np.linspace(0.001, 0.999, 500)
    u = seeded(lambda: runif(500))[:-1]
    np.testing.assert_array_equal(
        seeded(lambda: rpois(500, 10 * share))[:-1], stats.poisson.ppf(u, 10 * share)
    )
    rarer = stats.binom.ppf(u, 59, np.minimum(share, 1 - share))
    expected = np.where(share > 0.5, 59 - rarer, rarer)
    np.testing.assert_array_equal(seeded(lambda: rbinom(500, 59, share))[:-1], expected)


@pytest.mark.parametrize("first", [0, 5, 2**20, 2**29, 2**31, 2**32 - 9])
def test_the_normal_quantile_is_scipys_in_each_of_its_regions(first):
    from scipy.special import ndtri

    source = np.array([first, 2**30], np.uint32), np.full(1, np.nan), np.full(1, np.nan)
    assert variates._normal(source, 0)[0] == pytest.approx(ndtri(((first >> 5) + 0.25) / 2**27), rel=1e-13)


def test_mvrnorm_keeps_labels_and_refuses_to_guess_their_order():
    sigma = pd.DataFrame([[2.0, 1], [1, 3.0]], ["a", "b"], ["a", "b"])
    x = mvrnorm(9, pd.Series([1, 5], ["a", "b"]), sigma, empirical=True)
    pd.testing.assert_frame_equal(x.cov(), sigma)
    assert mvrnorm(1, [0, 0], sigma).index.tolist() == ["a", "b"]
    with pytest.raises(InputError, match="another order"):
        mvrnorm(9, pd.Series([5, 1], ["b", "a"]), sigma)
    with pytest.raises(InputError, match="symmetric"):
        mvrnorm(9, [0, 0], [[1, 0.5], [0, 1]])


def test_jitter_keeps_labels_and_leaves_its_input_alone():
    x = pd.Series([3.0, 1, 1], [7, 2, 5])
    assert ((jitter(x) - x).abs() <= 0.4).all()
    assert x.tolist() == [3, 1, 1]
