"""Backfitting against the equations that define it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import rlike
from rlike import gam, lm, smooth_spline

CARS = rlike.data("mtcars")


@settings(max_examples=4, derandomize=True, deadline=None)
@given(st.integers(0, 999))
def test_each_term_is_the_spline_of_its_partial_residuals(seed):
    rng = np.random.default_rng(seed)
    x, z, noise = rng.normal(size=(3, 40))
    d = pd.DataFrame({"x": x, "z": z + x / 2, "y": np.sin(2 * x) + z**2 + noise, "w": rng.uniform(1, 2, 40)})
    fit = gam("y ~ s(x, 3) + s(z, 4)", data=d, weights="w")
    for label, values, df in (("s(x, 3)", d.x, 4), ("s(z, 4)", d.z, 5)):
        term = fit.predict(type="terms")[label]
        again = smooth_spline(values, term + fit.resid("response"), d.w, df=df)
        np.testing.assert_allclose(again.fitted(), term, atol=1e-6)


def test_one_degree_of_freedom_is_the_linear_model():
    fit, line = gam("mpg ~ s(wt, 1) + hp", data=CARS), lm("mpg ~ wt + hp", CARS)
    for verb in (rlike.coef, rlike.vcov, rlike.BIC, lambda one: one.predict(CARS, se_fit=True).se_fit):
        np.testing.assert_allclose(verb(fit), verb(line), rtol=1e-5)


def test_cross_validation_refits_each_fold():
    folds, formula = np.arange(32) % 4, "mpg ~ s(wt, 2) + lo(hp, span = 0.9)"
    parts = [gam(formula, data=CARS[folds != k]).predict(CARS[folds == k]) for k in range(4)]
    expected = np.mean((pd.concat(parts) - CARS.mpg) ** 2)
    assert gam(formula, data=CARS).cross_validate(foldid=folds).cvm == pytest.approx(expected)


def test_the_panels_show_the_terms():
    flexibility = 3  # noqa: F841
    fit = gam(
        "mpg ~ s(wt, df = flexibility) + factor(am) + poly(qsec, 2) + lo(hp, disp, span = 1)", data=CARS
    )
    figure, terms = rlike.plot(fit, se=True, residuals=True), fit.predict(type="terms")
    assert [axes.get_xlabel() for axes in figure.axes] == ["wt", "am", "qsec", "hp"]
    for label, name in zip(terms.columns[:3], ("wt", "am", "qsec"), strict=True):
        curve = figure.curves[label]
        np.testing.assert_allclose(np.interp(CARS[name], curve.x, curve.fit), terms[label], atol=1e-3)
