"""Input past a limit of docs/limits.md is refused before memory is taken."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import rlike as rl
from rlike.design.codings import coding_of
from rlike.errors import LimitError
from rlike.expressions.contrasts import contrast_for
from rlike.expressions.values import Contrast

COUNT = 20_000
RNG = np.random.default_rng(1)
ROWS = pd.DataFrame({name: pd.Categorical(RNG.permutation(COUNT) % 6000) for name in "ab"}).assign(
    x=RNG.normal(size=COUNT), y=RNG.normal(size=COUNT), id=np.arange(COUNT), passed=np.arange(COUNT) % 2
)
CARS = rl.data("mtcars")


def fit(formula, fitter=rl.lm, **options):
    return lambda: fitter(formula, data=ROWS, env={}, **options)


CALLS = {
    "treatment": fit("y ~ a + b"),
    "no intercept": fit("y ~ a + b - 1"),
    "sum": fit("y ~ a + b", contrasts={"a": "contr.sum", "b": "contr.helmert"}),
    "C": fit("y ~ C(a, sum) + C(b, SAS)"),
    "glm": fit("passed ~ a + b", rl.glm, family="binomial"),
    "aov": fit("y ~ a + b", rl.aov),
    "regsubsets": fit("y ~ a + b", rl.regsubsets),
    "bayes_lm": fit("y ~ a", rl.bayes_lm, tau=1),
    "lm_ridge": fit("y ~ a + b", rl.lm_ridge),
    "lars": fit("y ~ a + b", rl.lars),
    "pcr": fit("y ~ a + b", rl.pcr),
    "plsr": fit("y ~ a + b", rl.plsr),
    "bridge": fit("y ~ a + b", rl.bridge),
    "stagewise": fit("y ~ a + b", rl.stagewise),
    "add1": lambda: rl.add1(rl.lm("y ~ x", ROWS), "~ . + a + b"),
    "step": lambda: rl.step(rl.lm("y ~ x", ROWS), scope="~ . + a + b", trace=0),
    "interaction": fit("y ~ a:b"),
    "interaction()": fit("y ~ interaction(a, b)"),
    "levels": fit("y ~ factor(id)"),
    "ordered": fit("y ~ ordered(a)"),
    "matrix": lambda: rl.model_matrix("y ~ a:poly(x, 20)", ROWS),
    "knn": lambda: rl.fitted(rl.knn_reg("y ~ a:poly(x, 20)", ROWS)),
    "glmnet": fit("y ~ a:poly(x, 20)", rl.glmnet),
    "wide lars": fit("y ~ a:poly(x, 20)", rl.lars),
    "wide pcr": fit("y ~ a:poly(x, 20)", rl.pcr),
    "wide ridge": fit("y ~ a:poly(x, 20)", rl.lm_ridge),
    "terms": fit("y ~ (" + " + ".join(f"I(x + {k})" for k in range(40)) + ")^8"),
    "colon": fit("y ~ I(1:2e8)"),
    "seq": fit("y ~ seq(0, 1, by = 1e-9)"),
    "rep": fit("y ~ rep(x, 1e5)"),
    "poly": fit("y ~ poly(x, 101)"),
    "poly of several": fit("y ~ poly(x, y, id, degree = 30)"),
    "ns": fit("y ~ ns(x, 1001)"),
    "bs": fit("y ~ bs(x, knots = seq(-1, 1, length.out = 5000))"),
    "cut": fit("y ~ cut(x, 1e8)"),
    "draws": lambda: rl.rnorm(2**31),
    "sample": lambda: rl.sample(5, 2**31, replace=True),
    "boot": lambda: rl.boot(ROWS, lambda rows, at: 1.0, R=200_000),
    "bootstrap": lambda: rl.bootstrap(rl.lm("mpg ~ wt", CARS), R=10**9),
    "nbest": fit("y ~ x + id", rl.regsubsets, nbest=10_001),
    "penalties": fit("y ~ x + id", rl.glmnet, nlambda=10**9),
    "drawn values": fit("y ~ x + id", rl.bayes_lm, tau=1, q=1, draws=10**9),
    "contrasts": lambda: rl.contr_sum(10_001),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_limit_comes_before_the_memory(name):
    tracemalloc.start()
    try:
        with pytest.raises(LimitError):
            CALLS[name]()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 100e6


@given(
    st.sampled_from(["contr.treatment", "contr.SAS", "contr.sum", "contr.helmert", None]),
    st.integers(199, 260),
    st.sampled_from("CF"),
)
def test_many_levels_are_coded_as_their_matrix_would_code_them(spec, count, order):
    levels = tuple(f"level {number}" for number in range(count))
    contrast = contrast_for(spec, levels, "f") if spec else Contrast(np.eye(count), levels)
    codes = np.random.default_rng(count).permutation(np.arange(-1, count, dtype=np.int16))
    coding, found = (
        coding_of(levels, spec, bool(spec), "f"),
        np.full((count + 1, count + 3), 7.0, order=order),
    )
    coding.write(found[:, 1 : 1 + len(coding.suffixes)], codes)
    np.testing.assert_array_equal(coding.matrix(), contrast.matrix)
    assert coding.suffixes == contrast.suffixes
    expected = np.where(codes[:, None] < 0, np.nan, contrast.matrix[codes])
    np.testing.assert_array_equal(found[:, 1 : 1 + len(coding.suffixes)], expected)
    assert (found[:, [0, -1]] == 7).all()
