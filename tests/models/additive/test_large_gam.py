"""The routes that an additive model takes on many rows give the answers of the plain ones."""

import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose

from rlike import binomial, gam, negbin, predict
from rlike.errors import InputError
from rlike.models.additive import estimate
from rlike.models.additive.bases import Distinct
from rlike.models.additive.model_matrix import ModelMatrix
from rlike.numerics.random.stream import STREAM


def rows(n, seed=0):
    rng = np.random.default_rng(seed)
    x, z = rng.random((2, n))
    g, h = rng.integers(0, 30, n), rng.integers(0, 25, n)
    eta = np.sin(5 * x) + rng.normal(size=30)[g] / 2
    columns = {"x": x, "z": z, "g": g.astype(str), "h": h.astype(str), "count": rng.poisson(np.exp(eta))}
    return pd.DataFrame(columns | {"y": eta + rng.logistic(size=n) > 0})


@pytest.fixture(scope="module")
def crossed():
    formula = 'y ~ s(g, bs = "re") + s(x, k = 5) + s(z, h, bs = "re", by = x) + z'
    return gam(formula, binomial, rows(1000), method="REML")


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.booleans())
def test_sparse_random_effects_multiply_as_dense_ones(crossed, seed, is_signed):
    columns, predictors = crossed._estimate.columns, crossed.model_data.predictors
    sparse, dense, rng = (
        ModelMatrix.of(columns, predictors),
        columns.values(predictors),
        np.random.default_rng(seed),
    )
    assert len(sparse.effects) == 2
    weights, root = rng.random(len(dense)) - is_signed / 2, rng.normal(size=(columns.width,) * 2)
    assert_allclose(sparse.times(root[0]), dense @ root[0], atol=1e-10)
    assert_allclose(sparse.sums(weights), weights @ dense, atol=1e-10)
    assert_allclose(sparse.products(weights), dense.T * weights @ dense, atol=1e-9)
    assert_allclose(sparse.quadratic_forms(root @ root.T), np.square(dense @ root).sum(axis=1))


def test_a_missing_group_has_no_prediction_among_many_rows(crossed):
    new = rows(1000)
    new.loc[3, "g"] = None
    band = predict(crossed, new, se_fit=True)
    assert np.flatnonzero(band.fit.isna()).tolist() == np.flatnonzero(band.se_fit.isna()).tolist() == [3]


@pytest.mark.parametrize(
    ("response", "family", "method"),
    [("y", binomial("probit"), "REML"), ("count", "quasipoisson", "GCV.Cp"), ("count", "nb", "ML")],
)
def test_the_quadratic_start_leads_to_the_same_fit(monkeypatch, response, family, method):
    formula, frame = f'{response} ~ s(x, bs = "cr", k = 6) + s(z, k = 4, sp = 1) + s(g, bs = "re")', rows(800)
    plain = gam(formula, family, frame, method=method)
    monkeypatch.setattr(estimate, "_TALL_ROWS", 0)
    assert_allclose(
        gam(formula, family, frame, method=method).linear_predictors, plain.linear_predictors, atol=1e-4
    )


def test_backfitting_takes_a_known_theta_only():
    frame = rows(100)
    line = gam("count ~ x", negbin(2), frame)
    assert gam("count ~ s(x, 1)", negbin(2), frame).deviance == pytest.approx(line.deviance)
    with pytest.raises(InputError, match="cannot estimate theta"):
        gam("count ~ s(x, 3)", "nb", frame)


def test_knots_are_drawn_while_another_thread_holds_the_stream():
    """So it is when readRDS fits a large model again."""
    worker = threading.Thread(target=Distinct.of([np.arange(3000.0)]).sampled, daemon=True)
    with STREAM:
        worker.start()
        worker.join(60)
        assert not worker.is_alive()
