"""Factors of many levels give the answers of their dense model matrix, and never make it."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose

from rlike import cv_glmnet, glm, glmnet, lm, model_matrix, summary
from rlike.design.layout import Layout
from rlike.numerics.elimination import eliminated_triangle
from rlike.numerics.triangle import triangle_of

FORMULAS = [
    "y ~ x + g",
    "y ~ g",
    "y ~ 0 + g + x",
    "y ~ f + g + poly(z, 2) + offset(z)",
    "y ~ x * g",
    "y ~ 0 + x:g",
    "y ~ h + x + g",
    "y ~ x + f:g",
    "y ~ nested + g + x",
    "y ~ g + nested + one + x",
    "y ~ C(g, base = 3) + I(x + 1e9)",
    "cbind(y, z) ~ x + g",
]


def frame(seed=0, rows=1800, levels=230):
    rng = np.random.default_rng(seed)
    g, h = rng.permutation(np.arange(rows) % levels), rng.permutation(np.arange(rows) % 205)
    x, z = rng.normal(size=(2, rows))
    y = x + rng.normal(size=levels)[g] + rng.normal(size=rows)
    factors = {"g": g, "h": h, "f": rng.integers(2, size=rows), "nested": g % 3}
    numbers = {"y": y, "x": x, "z": z, "one": 1.0, "count": rng.poisson(np.exp(1.5 + y / 4))}
    weights = rng.exponential(size=rows) * (g != 7)
    return pd.DataFrame(
        numbers | {"w": weights} | {name: pd.Categorical(one) for name, one in factors.items()}
    )


@pytest.fixture
def densely(monkeypatch):
    """Runs a function with every dummy written out."""

    def run(function):
        with monkeypatch.context() as patch:
            patch.setattr(Layout, "dummy_terms", property(lambda self: {}))
            return function()

    return run


@pytest.fixture
def never_dense(monkeypatch):
    fill = Layout.fill

    def refuse(self, out, values, rows):
        assert out.shape[1] < 200 or len(out) < 20
        fill(self, out, values, rows)

    monkeypatch.setattr(Layout, "fill", refuse)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.sampled_from(FORMULAS), st.sampled_from([None, "w"]))
def test_the_triangle_has_the_cross_products_of_the_dense_rows(seed, formula, weights):
    rows = lm(formula, frame(seed, rows=900), weights=weights).model_data.rows()
    found, expected = eliminated_triangle(rows.compact), triangle_of(replace(rows, compact=None))
    assert not np.tril(found.factor, -1).any()
    assert found.count == expected.count
    assert_allclose(found.means, expected.means, rtol=1e-12, atol=1e-13)
    assert_allclose(found.gram(), expected.gram(), atol=1e-9)


@pytest.mark.filterwarnings("ignore::rlike.errors.RlikeWarning")
@pytest.mark.parametrize("formula", FORMULAS)
def test_lm_agrees_with_the_dense_fit(formula, densely):
    d = frame()
    d.loc[::50, "x"] = np.nan
    new = d[:120].assign(g=d.g[:120].mask(d.index[:120] % 7 == 0))

    def results():
        fit = lm(formula, d, weights="w", subset="z > -2")
        return fit.coef(), fit.vcov(), fit.resid(), fit.predict(new)

    for found, expected in zip(results(), densely(results), strict=True):
        assert_allclose(found, expected, rtol=1e-7, atol=1e-8)


@pytest.mark.filterwarnings("ignore::rlike.errors.RlikeWarning")
@pytest.mark.parametrize(
    ("formula", "family"),
    [
        ("count ~ x + g + offset(z / 9)", "poisson"),
        ("count ~ h + g + nested", "quasipoisson"),
        ("I(y > -2) ~ g + x", "binomial"),
    ],
)
def test_glm_agrees_with_the_dense_fit(formula, family, densely):
    d = frame(rows=2500)

    def results():
        fit = glm(formula, family, d, weights="round(w) + 1", subset="z > -2")
        return fit.deviance, fit.iter, fit.fitted(), fit.coef()["x" if "x" in formula else "h1"], fit.rank

    for found, expected in zip(results(), densely(results), strict=True):
        assert_allclose(found, expected, rtol=1e-8, atol=1e-10)


def test_a_dask_frame_gives_the_same_fit():
    d = frame().sort_values("g", ignore_index=True)
    parts = pytest.importorskip("dask.dataframe").from_pandas(d, npartitions=3)
    assert_allclose(lm("y ~ x + g", parts).coef(), lm("y ~ x + g", d).coef(), atol=1e-10)


def test_refinement_recovers_exact_coefficients(never_dense):
    d = frame().assign(year=np.arange(1800) % 31 + 1990.0)
    d["y"] = 3 + 2 * d.year + d.year**2 + d.g.cat.codes
    found = lm("y ~ year + I(year^2) + g", d).coef()
    assert_allclose(found, [3, 2, 1, *range(1, 230)], rtol=1e-11)


def test_a_response_too_large_is_named():
    with pytest.raises(ValueError, match="'y'"):
        lm("y ~ x + g", frame().assign(y=lambda d: d.y * 1e200))


@pytest.mark.parametrize(("family", "response"), [("gaussian", "y"), ("poisson", "count"), ("binomial", "f")])
@pytest.mark.parametrize("levels", [230, 520])
def test_glmnet_agrees_with_its_model_matrix(family, response, levels):
    d = frame(levels=levels)
    options = {"family": family, "lambda_": [0.1, 0.03, 0.01], "thresh": 1e-14, "weights": d.w}
    x = model_matrix("~ x + g + z", d).iloc[:, 1:]
    fit, expected = glmnet(f"{response} ~ x + g + z", d, **options), glmnet(x, d[response], **options)
    assert_allclose(fit.coef(), expected.coef(), atol=2e-5)
    assert_allclose(fit.predict(d), expected.predict(x), atol=2e-5)


def test_a_missing_level_matters_only_to_the_models_that_use_the_factor():
    d = frame()
    fit = glmnet("y ~ x + g", d, lambda_=[0.5, 0.01])
    predicted = fit.predict(d[:2].assign(g=d.g[:2].mask([True, False])))
    assert np.isnan(predicted).to_numpy().tolist() == [[False, True], [False, False]]


def test_the_dummies_are_never_written_out(never_dense):
    d = frame(levels=520)
    for formula in ("y ~ x + g", "y ~ h + x + g"):
        str(summary(fit := lm(formula, d)))
        assert_allclose(fit.predict(d), fit.fitted())
        counts = glm(formula.replace("y", "count + 1"), "poisson", d)
        assert_allclose(np.square(counts.resid()).sum(), summary(counts).deviance)
        assert cv_glmnet(formula, d, nfolds=3, nlambda=10).predict(d).notna().all()


def test_glmnet_of_5000_levels_needs_little_memory():
    d = frame(rows=50_000, levels=5000)
    glmnet("y ~ x + g", frame(levels=520))
    tracemalloc.start()
    try:
        fit = glmnet("y ~ x + g", d)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert fit.df[-1] > 4000
    assert peak < 50e6
