"""A rounded total is aliased wherever rank is decided, and a column that is merely far from zero is not."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose

from rlike import add1, anova, coef, data, drop1, glm, lm, regsubsets, step, summary

STORED = {
    "float32": lambda values: values.astype(np.float32),
    "eight digits": lambda values: values.map(lambda value: float(f"{value:.8g}")),
}


def with_total(store, centre=1000.0, seed=0, count=60):
    rng = np.random.default_rng(seed)
    a, b, c = centre + rng.normal(size=count), 3 + rng.normal(size=count), rng.normal(size=count)
    parts = pd.DataFrame({"a": a, "b": b, "total": a + b, "c": c})
    return STORED[store](parts).assign(y=rng.poisson(np.exp(1 + (a - centre + b) / 4)))


def test_a_float32_total_gives_rs_coefficients():
    cars = data("mtcars").eval("total = qsec + wt").astype(dict.fromkeys(["wt", "qsec", "total"], "float32"))
    expected = [19.746222265082, -5.047982042775, 0.929198009323, np.nan]
    assert_allclose(coef(lm("mpg ~ wt + qsec + total", cars)), expected, rtol=1e-10)


@given(
    st.sampled_from(list(STORED)),
    st.sampled_from([0.0, 20.0, 1e3, 1e5]),
    st.integers(0, 99),
    st.permutations(["a", "b", "total"]),
    st.sampled_from(["1", "0"]),
)
def test_the_last_of_a_total_and_its_parts_is_aliased(store, centre, seed, names, intercept):
    rows = with_total(store, centre, seed)
    found = coef(lm(f"y ~ {intercept} + {' + '.join(names)} + c", rows))
    assert list(found.index[found.isna()]) == [names[-1]]


@pytest.mark.parametrize("store", STORED)
@pytest.mark.parametrize("family", [None, "gaussian", "poisson"])
def test_every_comparison_of_models_agrees(store, family):
    rows = with_total(store)

    def fit(formula):
        return glm(formula, family, rows) if family else lm(formula, rows)

    full, parts = fit("y ~ a + b + total"), fit("y ~ a + b")
    assert_allclose(coef(full), [*coef(parts), np.nan], rtol=1e-8)
    assert anova(parts, full)["Df"].iloc[1] == 0
    assert add1(parts, "~ . + total")["Df"].iloc[1] == 0
    assert add1(fit("y ~ a + total"), "~ . + b")["Df"].iloc[1] == 0
    assert list(drop1(full)["Df"].iloc[1:]) == [0, 0, 0]
    assert len(step(full, k=0, trace=0).terms.term_labels) == 2


@pytest.mark.parametrize("store", STORED)
@pytest.mark.parametrize("method", ["exhaustive", "forward", "backward", "seqrep"])
def test_no_subset_holds_a_total_and_both_its_parts(store, method):
    with pytest.warns(UserWarning, match="total"):
        found = regsubsets("y ~ .", with_total(store), nbest=4, method=method)
    assert not summary(found).which[["a", "b", "total"]].all(axis=1).any()


def test_partitions_alias_alike():
    rows = dd.from_pandas(with_total("float32"), npartitions=3)
    assert coef(lm("y ~ total + a + b", rows)).isna().tolist() == [False, False, False, True]


@pytest.mark.parametrize("shift", 10.0 ** np.arange(3, 13))
def test_a_shifted_predictor_keeps_its_slope(shift):
    cars = data("mtcars").assign(hp=lambda rows: rows.hp / 4)
    far, near = lm("mpg ~ wt + disp + hp", cars.assign(hp=cars.hp + shift)), lm("mpg ~ wt + disp + hp", cars)
    assert_allclose(coef(far)[1:], coef(near)[1:], rtol=1e-8)


def test_long_whole_numbers_are_exact():
    rng = np.random.default_rng(0)
    start, length = rng.integers(1_700_000_000, 1_730_000_000, 50), rng.integers(0, 100, 50)
    rows = pd.DataFrame({"start": start, "end": start + length, "year": np.arange(50) % 20 + 2000})
    rows["y"] = 2.0 * length
    assert_allclose(coef(lm("y ~ start + end", rows))[1:], [-2, 2], rtol=1e-7)
    cubic = lm("I((year - 2010)^3) ~ year + I(year^2) + I(year^3)", rows)
    assert coef(cubic).iloc[-1] == pytest.approx(1, rel=1e-6)
