"""The deletion formulas against refitting without each row."""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import rlike as rl
from rlike.errors import ArgumentError, InputError


def rows(count, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(count, 3)), columns=["y", "a", "b"]).assign(
        w=rng.uniform(0.2, 5, count)
    )


def refit_without(frame, row, intercept=True):
    """Coefficients, sigma and unscaled covariance by plain numpy."""
    rest = frame.drop(row)
    x = np.column_stack([np.ones(len(rest)), rest.a, rest.b])[:, 1 - intercept :] * np.sqrt(
        rest[["w"]].to_numpy()
    )
    b, rss = np.linalg.lstsq(x, rest.y * np.sqrt(rest.w))[:2]
    return b, np.sqrt(rss[0] / (len(x) - len(b))), np.linalg.inv(x.T @ x)


@settings(max_examples=15)
@given(st.integers(6, 20), st.integers(0, 99), st.booleans())
def test_measures_match_a_refit(count, seed, intercept):
    frame = rows(count, seed)
    fit = rl.lm("y ~ a + b" + " - 1" * (not intercept), frame, weights="w")
    b, sigma, unscaled = refit_without(frame, 2, intercept)
    full, _, full_unscaled = refit_without(frame, [], intercept)
    x, change = np.array([1, frame.a[2], frame.b[2]])[1 - intercept :], full - b
    np.testing.assert_allclose(fit.dfbeta().loc[2], change, rtol=1e-7, atol=1e-12)
    np.testing.assert_allclose(
        fit.dfbetas().loc[2], change / sigma / np.sqrt(full_unscaled.diagonal()), rtol=1e-7
    )
    assert fit.rstudent()[2] == pytest.approx(
        (frame.y[2] - x @ b) / sigma / np.sqrt(1 / frame.w[2] + x @ unscaled @ x)
    )
    assert fit.cooks_distance()[2] == pytest.approx(change @ np.linalg.solve(fit.vcov(), change) / len(b))
    assert fit.covratio()[2] == pytest.approx(np.linalg.det(sigma**2 * unscaled) / np.linalg.det(fit.vcov()))
    assert fit.hatvalues().sum() == pytest.approx(len(b))


@pytest.mark.parametrize(("column", "code"), [("y", 1e9), ("a", 1e7)])
def test_a_wild_value_keeps_its_digits(column, code):
    frame = rows(30, 1).assign(w=1.0)
    frame.loc[4, column] = code
    b, sigma, unscaled = refit_without(frame, 4)
    x = np.array([1, frame.a[4], frame.b[4]])
    expected = (frame.y[4] - x @ b) / sigma / np.sqrt(1 + x @ unscaled @ x)
    assert rl.rstudent(rl.lm("y ~ a + b", frame))[4] == pytest.approx(expected, rel=1e-6)


def test_rows_keep_their_own_values_with_zero_weights_and_excluded_rows():
    frame = rows(12, 2)
    frame.loc[0, "w"], frame.loc[2, "a"] = 0, np.nan
    padded = rl.lm("y ~ a + b", frame, weights="w", na_action="na.exclude").cooks_distance()
    expected = rl.lm("y ~ a + b", frame.drop([0, 2]), weights="w").cooks_distance().reindex(range(1, 12))
    pd.testing.assert_series_equal(padded, expected)


def test_memory_is_a_few_vectors():
    fit = rl.lm("y ~ a + b", rows(200_000, 3))
    tracemalloc.start()
    fit.cooks_distance(), fit.rstudent(), fit.vcovHC()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 * 8 * 200_000


def test_what_cannot_be_checked_says_so():
    frame = rows(8, 4)
    with pytest.raises(ArgumentError, match=r"hatvalues\(\) needs a fit"):
        rl.hatvalues(frame)
    for check in (rl.outlierTest, rl.bptest, rl.dwtest, rl.ncvTest, rl.Anova):
        with pytest.raises(InputError, match="essentially perfect"):
            check(rl.lm("I(3 * a + 1) ~ a + b", frame))
        with pytest.raises(InputError, match="no residual degrees"):
            check(rl.lm("y ~ a + b", frame[:3]))


def test_augment_puts_values_beside_their_own_rows():
    frame = rows(10, 5)
    frame.loc[3, "a"] = np.nan
    fit = rl.lm("y ~ a", frame)
    for data in (frame, frame[::-1]):
        pd.testing.assert_series_equal(
            fit.augment(data)[".resid"], fit.residuals.reindex(data.index), check_names=False
        )
    with pytest.raises(InputError, match="newdata"):
        fit.augment(frame[:5])


@pytest.mark.parametrize("fitter", [rl.lm, partial(rl.glm, family="quasipoisson")], ids=["lm", "glm"])
def test_partitions_give_the_measures_of_the_whole(fitter):
    dd = pytest.importorskip("dask.dataframe")
    frame = rows(60, 6)
    frame.loc[7, "a"] = np.nan
    whole, parts = (
        fitter("exp(y) ~ a + b", data=data, weights="w")
        for data in (frame, dd.from_pandas(frame, npartitions=3))
    )
    for measure in (rl.hatvalues, rl.rstandard, rl.rstudent, rl.cooks_distance, rl.covratio, rl.dfbetas):
        np.testing.assert_allclose(measure(parts).compute(), measure(whole), rtol=1e-7)
    for table in (rl.Anova, rl.vif, rl.glance):
        np.testing.assert_allclose(table(parts), table(whole), rtol=1e-7)
    with pytest.raises(InputError, match="all rows in memory"):
        rl.plot(parts)
