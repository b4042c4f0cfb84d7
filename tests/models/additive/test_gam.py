import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy.interpolate import CubicSpline

import rlike as rl
from rlike.errors import FormulaError, InputError, LimitError
from rlike.models.additive import columns

quick = settings(max_examples=8, derandomize=True, deadline=None)
seeds = st.integers(0, 10**6)


def rows(seed=1, count=150):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame({"x": rng.random(count), "z": rng.normal(size=count), "w": rng.integers(1, 4, count)})
    d["g"] = np.array(list("abcd"))[np.arange(count) % 4]
    signal = np.sin(6 * d.x) + 0.3 * np.cos(2 * d.z) + 0.5 * (d.g == "a")
    return d.assign(
        y=signal + 0.3 * rng.normal(size=count),
        visits=rng.negative_binomial(4, 4 / (4 + np.exp(1 + signal))),
        cost=rng.gamma(5, np.exp(signal)),
    )


@quick
@given(seeds)
def test_a_cubic_smooth_is_the_natural_spline_through_its_knots_and_straight_beyond(seed):
    knots = np.array([0.1, 0.15, 0.4, 0.7, 0.9])
    fit = rl.gam("y ~ s(x, bs = 'cr', k = 5)", data=rows(seed), knots={"x": knots})
    spline, x = CubicSpline(knots, fit.predict({"x": knots}), bc_type="natural"), np.linspace(-1, 2, 61)
    near = np.clip(x, 0.1, 0.9)
    np.testing.assert_allclose(fit.predict({"x": x}), spline(near) + spline(near, 1) * (x - near), atol=1e-10)


@quick
@given(seeds)
def test_a_thin_plate_of_full_rank_is_the_smoothing_spline(seed):
    d = rows(seed).assign(x=lambda d: (12 * d.x).round())
    plate, cubic = (rl.gam(f"y ~ s(x, k = {d.x.nunique()}, bs = '{bs}')", data=d) for bs in ("tp", "cr"))
    new = {"x": np.linspace(-2, 14, 30)}
    np.testing.assert_allclose(plate.predict(new), cubic.predict(new), atol=1e-4)


@quick
@given(seeds, st.sampled_from([1e-9, 1.0, 1e9]))
def test_the_fit_depends_on_neither_units_nor_the_order_of_rows(seed, unit):
    d, formula = rows(seed), "y ~ s(x) + s(z, bs = 'cr') + g"
    other = d.assign(x=(d.x + 1000) * unit, y=(d.y + 1000) / unit).sample(frac=1, random_state=seed)
    fitted = rl.gam(formula, data=other, method="REML").fitted().sort_index() * unit - 1000
    np.testing.assert_allclose(fitted, rl.gam(formula, data=d, method="REML").fitted(), atol=1e-4)


@pytest.mark.parametrize("method", ["GCV.Cp", "REML", "ML"])
@pytest.mark.parametrize(
    ("response", "family"), [("y", rl.gaussian), ("cost", rl.Gamma("log")), ("visits", rl.poisson("sqrt"))]
)
def test_no_nearby_smoothing_parameters_score_better(method, response, family):
    fit = rl.gam(f"{response} ~ s(x) + s(z, bs = 'cr')", family, rows(), method=method)
    for step in np.exp(0.01 * np.vstack([np.eye(2), -np.eye(2)])):
        assert fit.update(sp=fit.sp * step).gcv_ubre > fit.gcv_ubre - 1e-9


def test_no_nearby_theta_scores_better():
    fit = rl.gam("visits ~ s(x)", rl.nb, rows())
    assert all(
        fit.update(family=rl.nb(fit.family.theta * by)).gcv_ubre > fit.gcv_ubre for by in (0.995, 1.005)
    )


def test_banded_sums_equal_dense_ones_on_any_number_of_threads(monkeypatch):
    formula = (
        "y ~ s(x, bs = 'cc', by = g) + s(z) + s(g, bs = 're') + s(z, g, bs = 're') + ti(x, z, k = 3) + w"
    )
    dense = rl.gam(formula, data=rows(count=9000).round(2), weights="w", method="REML", sp=np.ones(9))
    monkeypatch.setattr(columns, "_THREADED_ROWS", 0)
    threaded = dense.update()
    monkeypatch.setattr(columns, "_FEWEST_BANDED_ROWS", 10**9)
    for banded in (dense, threaded):
        np.testing.assert_allclose(banded.fitted(), dense.update().fitted(), atol=1e-8)
        assert banded.deviance == pytest.approx((banded.resid() ** 2).sum())


@pytest.mark.parametrize(
    "formula", ["y ~ s(x) + s(z) + te(x, z) + g", "y ~ x + s(x)", "y ~ s(x) + w + I(2 * w)"]
)
def test_the_matrix_coefficients_and_covariance_give_the_predictions(formula):
    fit, new = rl.gam(formula, data=rows(), method="REML"), rows(2, 9)
    x, band = fit.predict(new, "lpmatrix")[fit.coef(complete=False).index], fit.predict(new, se_fit=True)
    np.testing.assert_allclose(x @ fit.coef(complete=False), band.fit, atol=1e-9)
    np.testing.assert_allclose(np.diag(x @ fit.vcov(complete=False) @ x.T), band.se_fit**2, rtol=1e-7)
    np.testing.assert_allclose(
        fit.predict(new, "terms").sum(axis=1) + fit.coef().iloc[0], band.fit, atol=1e-9
    )


def test_a_line_beside_its_smooth_changes_no_fitted_value():
    both, alone = (rl.gam(formula, data=rows(), method="REML") for formula in ("y ~ x + s(x)", "y ~ s(x)"))
    np.testing.assert_allclose(both.fitted(), alone.fitted(), atol=1e-5)
    assert "rank: 10/11" in str(both)


def test_cross_validation_learns_everything_again_in_each_fold():
    d, folds, formula = rows(), np.arange(150) % 3 + 1, "y ~ s(x, bs = 'cr') + g"
    errors = [d.y[folds == k] - rl.gam(formula, data=d[folds != k]).predict(d[folds == k]) for k in (1, 2, 3)]
    assert rl.cross_validate(rl.gam(formula, data=d), foldid=folds).cvm == pytest.approx(
        np.mean(np.square(errors))
    )


def test_a_new_group_is_refused_unless_its_term_is_left_out():
    fit = rl.gam("y ~ s(x) + s(g, bs = 're')", data=rows(), method="REML")
    with pytest.raises(InputError, match="'e'"):
        fit.predict({"x": [0.5], "g": ["e"]})
    each = fit.predict({"x": [0.5] * 5, "g": [*"abcd", None]})
    assert np.isnan(each[-1])
    assert fit.predict({"x": [0.5]}, exclude="s(g)")[0] == pytest.approx(each[:4].mean())


def test_options_come_from_the_callers_variables():
    size, kind = 4, "cr"  # noqa: F841
    assert len(rl.gam("y ~ s(x, k = size, bs = kind)", data=rows()).coef()) == 4


def test_a_table_shows_a_smooth_by_its_edf():
    text = str(rl.modelsummary(rl.gam("y ~ s(x, k = 5, fx = TRUE) + z", data=rows())))
    assert "s(x).1" not in text
    assert ["edf", "s(x)", "4.000"] in [line.split() for line in text.splitlines()]


def test_separation_and_a_perfect_fit_are_reported():
    d = rows().assign(visits=lambda d: d.visits * (d.g != "a"))
    with pytest.warns(UserWarning, match="separate"):
        assert rl.gam("visits ~ s(x) + g", rl.poisson, d, method="REML").fitted()[d.g == "a"].max() < 1e-6
    with pytest.warns(UserWarning, match="perfect"):
        np.testing.assert_allclose(
            rl.gam("I(3 * x) ~ s(x)", data=d, method="REML").fitted(), 3 * d.x, atol=1e-9
        )


@pytest.mark.parametrize(
    ("formula", "error", "words"),
    [
        ("y ~ s(w)", InputError, r"s\(w\).*3 distinct values.*k = 3"),
        ("y ~ s(x, k = 2.5)", InputError, r"s\(x\).*whole"),
        ("y ~ s(x) + s(x, k = 5)", FormulaError, "twice"),
        ("y ~ s(poly(x, 2))", InputError, "several columns"),
        ("y ~ te(x, z, k = 100)", LimitError, "10,000 coefficients"),
    ],
)
def test_a_bad_term_is_named(formula, error, words):
    with pytest.raises(error, match=words):
        rl.gam(formula, data=rows())


def test_the_plot_draws_what_predict_gives_for_each_term():
    fit = rl.gam("y ~ s(x) + te(z, w, k = 3) + s(g, bs = 're') + I(z > 0)", data=rows(), method="REML")
    figure = rl.plot(fit, residuals=True, all_terms=True)
    assert list(figure.curves) == ["s(x)", "te(z,w)", "s(g)", "I(z > 0)"]
    low, _, curve = figure.axes[0].lines[:3]
    band = fit.predict({"x": curve.get_xdata(), "z": np.zeros(100)}, "terms", True, terms="s(x)")
    np.testing.assert_allclose(curve.get_ydata(), band.fit["s(x)"], atol=1e-10)
    np.testing.assert_allclose(low.get_ydata(), (band.fit - 1.959964 * band.se_fit)["s(x)"], atol=1e-6)
    drawn = figure.axes[0].collections[0].get_offsets()[:, 1]
    np.testing.assert_allclose(drawn, fit.predict(type="terms")["s(x)"] + fit.resid(), atol=1e-10)


def test_gam_check_finds_a_basis_that_is_too_small():
    rl.set_seed(1)
    small, large = (rl.gam(f"I(sin(20 * x) + z / 4) ~ s(x, k = {k})", data=rows()) for k in (4, 25))
    check = rl.gam_check(small, k_rep=50)
    assert check.k_table["p-value"].iloc[0] == 0 < rl.k_check(large, n_rep=50)["p-value"].iloc[0]
    assert len(check.figure.axes) == 4
    assert "full convergence" in str(check)
