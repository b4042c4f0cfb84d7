import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy import stats

from rlike import rbinom, rnorm, runif, sample, set_seed
from rlike.errors import InputError, LimitError, RlikeWarning
from rlike.numerics import tiers
from rlike.resampling.assignment import dealt_folds, given_folds, padded_folds, shuffled_folds

seeds = st.integers(-(2**31) + 1, 2**31 - 1)


def below(bound, uniforms):
    """Rejection sampling, sixteen bits at a time."""
    bits = (bound - 1).bit_length()
    while True:
        value = 0
        for _ in range(bits // 16 + 1):
            value = value * 65536 + int(next(uniforms) * 65536)
        if value % 2**bits < bound:
            return value % 2**bits


@settings(max_examples=40)
@pytest.mark.parametrize("steps_to_compile", [0, np.inf])
@given(seeds, st.sampled_from([1, 2, 7, 512, 513, 1025, 3000, 33_000, 65_537]), st.integers(0, 3000))
def test_a_sample_is_that_of_the_plain_loop(steps_to_compile, seed, n, size):
    size = min(size, n)
    set_seed(seed)
    uniforms, urn, expected = iter(runif(8 * size + 200)), list(range(1, n + 1)), []
    for _ in range(size):
        slot = below(len(urn), uniforms)
        expected.append(urn[slot])
        urn[slot] = urn[-1]
        urn.pop()
    set_seed(seed)
    with patch.object(tiers, "_STEPS_TO_COMPILE", steps_to_compile):
        assert sample(n, size).tolist() == expected
    assert runif(1)[0] == next(uniforms)


@pytest.mark.parametrize(
    "draw",
    [
        runif,
        rnorm,
        lambda count: sample(70_000, count, True),
        lambda count: sample(300, count, True, np.arange(300)),
        lambda count: rbinom(count, 20, 0.3),
        lambda count: rbinom(count, 500, 0.6),
    ],
)
def test_draws_do_not_depend_on_how_they_are_split(draw):
    set_seed(1)
    whole = draw(70_000)
    set_seed(1)
    assert np.array_equal(whole, np.concatenate([draw(count) for count in (1, 0, 623, 40_000, 29_376)]))


def test_varying_binomial_parameters_give_the_draws_of_separate_calls():
    rng = np.random.default_rng(1)
    size, prob = rng.choice([1, 10, 100, 5000], 300), rng.uniform(size=300)
    set_seed(2)
    together = rbinom(300, size, prob)
    set_seed(2)
    assert together.tolist() == [rbinom(1, n, p)[0] for n, p in zip(size, prob, strict=True)]


def test_a_huge_binomial_has_the_right_spread():
    # R's draws here spread 7% too widely.
    set_seed(3)
    standardized = (rbinom(100_000, 2e9, 0.3) - 6e8) / np.sqrt(2e9 * 0.21)
    assert stats.kstest(standardized, "norm").pvalue > 0.01
    assert standardized.std() == pytest.approx(1, abs=0.01)


def test_threads_share_out_the_stream_in_whole_draws():
    set_seed(4)
    expected = {tuple(sample(700)) for _ in range(40)}
    set_seed(4)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: tuple(sample(700)), range(40))) == expected


def test_numpy_keeps_its_own_state():
    before = np.random.get_state()
    set_seed(5)
    rnorm(10)
    assert np.array_equal(np.random.get_state()[1], before[1])
    assert np.random.get_state()[2] == before[2]


def test_without_a_seed_draws_differ():
    set_seed(None)
    first = runif(2)
    set_seed(None)
    assert not np.array_equal(first, runif(2))


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_forked_child_of_an_unseeded_process_has_its_own_draws():
    script = "import os, rlike; rlike.runif(1); os.fork() and os.wait(); print(rlike.runif(1)[0], flush=True)"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert len(set(printed.stdout.split())) == 2


def test_what_is_sampled_keeps_its_type():
    set_seed(6)
    assert sorted(sample([1, "a", (2, 3)]).tolist(), key=str) == [(2, 3), 1, "a"]
    assert sample([7]).tolist() == [7]
    labelled = pd.Series([10, 20, 30], index=list("abc"))
    assert np.array_equal(np.sort(sample(labelled)), np.sort(labelled))
    assert sample(pd.Categorical(["b", "a"], ["b", "a"])).categories.tolist() == ["b", "a"]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: runif(-1), InputError, "'n'"),
        (lambda: runif(1e12), LimitError, "at most"),
        (lambda: rnorm(2, "a"), InputError, "'mean'"),
        (lambda: sample(1e16, 1), LimitError, "population"),
        (lambda: sample({1, 2}), InputError, "set"),
        (lambda: sample([], 1, True), InputError, "population"),
        (lambda: sample(2, 1, prob=[1, np.nan]), InputError, "NA"),
        (lambda: sample(2, 1, prob=[0, 0]), InputError, "positive"),
        (lambda: set_seed(2**31), InputError, "'seed'"),
        (lambda: set_seed(1, "Wichmann-Hill"), InputError, "'kind'"),
        (lambda: given_folds([1, 1, 1], 3), InputError, "two folds"),
        (lambda: given_folds([1, 2], 3), InputError, "3 rows"),
        (lambda: given_folds([1, 2, np.nan], 3), InputError, "missing"),
        (lambda: dealt_folds(5, 6), InputError, "5 rows"),
    ],
)
def test_bad_input_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_folds_are_even_and_labels_may_start_anywhere():
    assert np.bincount(shuffled_folds(23, 5)).tolist() == [5, 5, 5, 4, 4]
    assert np.bincount(dealt_folds(23, 5)).tolist() == [5, 5, 5, 4, 4]
    assert sorted(shuffled_folds(4, 10)) == [0, 1, 2, 3]
    assert (
        given_folds([7, 0, 7, 3], 4).tolist() == given_folds(["c", "a", "c", "b"], 4).tolist() == [2, 0, 2, 1]
    )
    with pytest.warns(RlikeWarning, match="set to 16"):
        assert padded_folds(32, 20).max() == 15
