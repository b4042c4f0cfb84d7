"""loess and smooth_spline against brute force, and as a Python user calls them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy.interpolate import make_smoothing_spline

import rlike
from rlike import compare, cross_validate, loess, smooth_spline
from rlike.errors import InputError

CARS = rlike.data("cars")
seeded = settings(max_examples=8, derandomize=True, deadline=None)


def wavy(seed, n=40):
    rng = np.random.default_rng(seed)
    x, z = rng.uniform(0, 6, (2, n))
    return pd.DataFrame({"x": x, "z": z, "y": np.sin(x) + rng.normal(size=n) / 3, "w": rng.uniform(1, 3, n)})


@seeded
@given(st.integers(0, 999), st.sampled_from([0, 1, 2]))
def test_the_direct_surface_is_a_tricube_weighted_polynomial(seed, degree):
    d = wavy(seed)
    distances = np.abs(d.x - 2.5)
    weights = d.w * np.clip(1 - (distances / np.sort(distances)[19]) ** 3, 0, None) ** 3
    expected = np.polyfit(d.x - 2.5, d.y, degree, w=np.sqrt(weights))[-1]
    fit = loess("y ~ x", d, "w", span=0.5, degree=degree, surface="direct")
    assert fit.predict([2.5])[0] == pytest.approx(expected)


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x + z"])
@pytest.mark.parametrize("surface", ["interpolate", "direct"])
def test_the_traces_and_errors_are_those_of_the_smoother_matrix(formula, surface):
    d = wavy(1, 24)
    hat = np.column_stack([loess(formula, d.assign(y=one), surface=surface).fitted() for one in np.eye(24)])
    fit, rest = loess(formula, d, surface=surface), (np.eye(24) - hat) @ (np.eye(24) - hat).T
    expected = [hat.trace(), (hat**2).sum(), rest.trace(), (rest**2).sum()]
    np.testing.assert_allclose([fit.trace_hat, fit.enp, fit.one_delta, fit.two_delta], expected)
    np.testing.assert_allclose(fit.predict(se=True).se_fit, fit.s * np.linalg.norm(hat, axis=1))


@pytest.mark.parametrize("surface", ["interpolate", "direct"])
def test_rows_of_weight_zero_give_the_residual_scale_no_degrees_of_freedom(surface):
    # With so large a span the fit is the least-squares parabola.
    fit = loess("dist ~ speed", CARS, "1 * (speed > 9)", span=1e6, surface=surface)
    expected = rlike.lm("dist ~ poly(speed, 2)", CARS, subset="speed > 9")
    np.testing.assert_allclose([fit.s, fit.one_delta, fit.two_delta], [expected.sigma(), 41, 41], rtol=1e-6)


def test_a_parabola_comes_back_from_many_rows_far_from_zero():
    x = 1.7e9 + np.random.default_rng(1).uniform(0, 1000, 30_000)
    y = (x - 1.7e9 - 300) ** 2
    np.testing.assert_allclose(loess("y ~ x", {"x": x, "y": y}, span=0.2).fitted(), y, atol=1e-6)


@pytest.mark.filterwarnings("ignore:Some neighbourhoods")
def test_a_constant_added_to_the_response_only_shifts_a_fit_to_tied_values():
    cars = rlike.data("mtcars")
    low, high = (loess(f"I(mpg + {shift}) ~ gear", cars, span=0.9).predict([3.5]) for shift in (0, 1000))
    np.testing.assert_allclose(high - low, 1000)


@seeded
@given(st.integers(0, 999), st.floats(1e-4, 1))
def test_the_spline_is_the_penalized_least_squares_curve(seed, penalty):
    d = wavy(seed, 25).sort_values("x")
    scaled = (d.x - d.x.min()) / np.ptp(d.x)
    expected = make_smoothing_spline(scaled, d.y, d.w / d.w.mean(), penalty)(scaled)
    np.testing.assert_allclose(smooth_spline(d.x, d.y, d.w, lambda_=penalty).fitted(), expected, atol=1e-3)


def test_two_degrees_of_freedom_give_the_line_even_on_crowded_knots():
    boston = rlike.data("Boston")
    found = smooth_spline(boston.crim, boston.medv, df=2, all_knots=True).fitted()
    np.testing.assert_allclose(found, rlike.lm("medv ~ crim", boston).fitted(), atol=1e-3)


def test_a_spline_of_vectors_is_a_snapshot_that_is_updated_saved_and_drawn(tmp_path):
    d = wavy(2)
    x, y = d.x.to_numpy(copy=True), d.y.to_numpy(copy=True)
    fit = smooth_spline(x, y, df=5)
    x[:], y[:] = 0, 0
    rlike.saveRDS(fit, tmp_path / "fit.rds")
    assert str(rlike.readRDS(tmp_path / "fit.rds")) == str(fit)
    np.testing.assert_allclose(rlike.update(fit, df=7).fitted(), smooth_spline("y ~ x", d, df=7).fitted())
    np.testing.assert_allclose(rlike.augment(fit)[".resid"], d.y - fit.predict(d.x).y)
    rlike.plot(d.x, d.y)
    np.testing.assert_allclose(rlike.lines(fit).axes[0].lines[-1].get_ydata(), fit.y)


def test_cross_validation_refits_each_fold():
    d, folds = wavy(3, 60), np.arange(60) % 3

    def error(fitter):
        parts = [fitter(d[folds != k]).predict(d[folds == k]) for k in range(3)]
        return np.mean((pd.concat(parts) - d.y) ** 2)

    for fitter, value in (
        (lambda rows: loess("y ~ x", rows, span=0.6, surface="direct"), 0.6),
        (lambda rows: smooth_spline("y ~ x", rows, df=5), 5),
    ):
        assert np.ravel(cross_validate(fitter(d), foldid=folds, grid=[value]).cvm)[0] == pytest.approx(
            error(fitter)
        )


def test_the_smoothers_choose_a_curve_and_beat_a_line():
    d = wavy(4, 120)
    rlike.set_seed(1)
    fits = {"line": rlike.lm("y ~ x", d), "loess": loess("y ~ x", d), "spline": smooth_spline("y ~ x", d)}
    for name in ("loess", "spline"):
        assert np.nanmin(cross_validate(fits[name]).cvm) < 0.7 * cross_validate(fits["line"]).cvm
    errors = compare(fits, wavy(5, 120).query("0.2 < x < 5.8")).loc["Test Error"]
    assert errors.idxmax() == "line"


def test_scatter_smooth_draws_the_robust_curve_and_names_its_axes():
    axes = rlike.scatter_smooth("dist ~ speed", data=CARS).axes[0]
    expected = loess("dist ~ speed", CARS, span=2 / 3, degree=1, family="symmetric").predict(
        np.linspace(4, 25)
    )
    np.testing.assert_allclose(axes.lines[0].get_ydata(), expected)
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("speed", "dist")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: loess("dist ~ speed", CARS, span=0.05), "span of 0.05 is too small for 'speed'"),
        (lambda: loess("dist ~ speed + k", CARS.assign(k=1)), "'k', which has only one value"),
        (lambda: loess("dist ~ speed", CARS, parametric="sped"), "names among 'speed'"),
        (lambda: smooth_spline(CARS.speed, CARS.dist, df=30), "'speed' has only 19 distinct"),
        (lambda: smooth_spline(CARS.speed, CARS.dist, df=9, nknots=4), "knots allow 6"),
        (lambda: smooth_spline(CARS.speed, CARS.dist, df=3, spar=1), "only one of"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
