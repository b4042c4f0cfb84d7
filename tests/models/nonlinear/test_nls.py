"""nls against exact answers, linear models and SciPy."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy.optimize import least_squares

import rlike
from rlike import lm, nls
from rlike.errors import InputError, RlikeWarning

CARS, PUROMYCIN = rlike.data("cars"), rlike.data("Puromycin")
seeded = settings(max_examples=12, derandomize=True, deadline=None)
X = np.linspace(0, 10, 30)


@seeded
@given(
    st.floats(0.5, 50),
    st.floats(3, 7),
    st.sampled_from([-1.5, -0.4, 0.3, 1.2]),
    st.sampled_from([1e-9, 1, 1e9]),
)
def test_a_self_starting_logistic_recovers_exact_data_in_any_units(top, middle, scale, unit):
    d = {"x": X * unit, "y": top / unit / (1 + np.exp((middle - X) / scale))}
    found = nls("y ~ SSlogis(x, A, m, s)", d).coef()
    np.testing.assert_allclose(found, [top / unit, middle * unit, scale * unit], rtol=1e-9)


@seeded
@given(st.sampled_from([0, 1, -5, 1000]), st.sampled_from([0, 1, -1, 50]))
def test_poor_starts_reach_the_solution(size, rate):
    found = nls(
        "y ~ c + a * exp(-k * x)", {"x": X, "y": 2 + 5 * np.exp(-0.4 * X)}, {"c": 0, "a": size, "k": rate}
    )
    np.testing.assert_allclose(found.coef(), [2, 5, 0.4], rtol=1e-8)


def test_two_exponentials_start_themselves():
    found = nls("y ~ SSbiexp(x, a, r, b, q)", {"x": X, "y": 3 * np.exp(-2 * X) + np.exp(-0.2 * X)})
    np.testing.assert_allclose(found.coef(), [3, np.log(2), 1, np.log(0.2)], rtol=1e-8)


def test_a_linear_model_has_the_inference_of_lm():
    fit, line = nls("dist ~ a + b * speed", CARS, {"a": 0, "b": 0}), lm("dist ~ speed", CARS)
    for verb in (rlike.vcov, rlike.confint, rlike.AIC, rlike.sandwich):
        np.testing.assert_allclose(verb(fit), verb(line), rtol=1e-7)
    np.testing.assert_allclose(*(one.predict(CARS, interval="prediction") for one in (fit, line)))
    folds = np.arange(50) % 5
    assert fit.cross_validate(foldid=folds).cvm == pytest.approx(line.cross_validate(foldid=folds).cvm)
    assert np.ptp(rlike.compare({"nls": fit, "lm": line}, CARS).loc["Test Error"]) < 1e-8


@pytest.mark.parametrize("top", [np.inf, 4.5])
def test_many_weighted_rows_reach_scipys_optimum_within_bounds(top):
    rng = np.random.default_rng(1)
    x, w = np.sort(rng.normal(size=20_000)), rng.uniform(0.5, 2, 20_000)
    y = 5 / (1 + np.exp(-x)) + rng.normal(size=20_000) / 3
    fit = nls("y ~ A / (1 + exp(-k * x))", {"x": x, "y": y}, {"A": 1, "k": 3}, weights=w, upper={"A": top})
    expected = least_squares(
        lambda p: np.sqrt(w) * (y - p[0] / (1 + np.exp(-p[1] * x))), [4, 1], bounds=(0, [top, 9]), ftol=1e-15
    )
    np.testing.assert_allclose([*fit.coef(), fit.deviance()], [*expected.x, 2 * expected.cost], rtol=1e-6)


def test_the_callers_functions_constants_and_frames_are_found():
    def saturating(x, top, half):
        return top * x / (half + x)

    d, one = PUROMYCIN, 1  # noqa: F841
    expected = nls("rate ~ SSmicmen(conc, V, K)", d)
    for formula, data in (
        ("rate ~ one * saturating(conc, V, K)", d),
        ("d$rate ~ V * d$conc / (K + d$conc)", None),
    ):
        fit = nls(formula, data, pd.Series({"V": 100, "K": 1}))
        np.testing.assert_allclose(fit.vcov(), expected.vcov(), rtol=1e-6)
        np.testing.assert_allclose(fit.fitted(), expected.fitted(), rtol=1e-7)
    residual = nls("~ rate - V * conc / (K + conc)", d, {"V": 100, "K": 1})
    np.testing.assert_allclose(residual.coef(), expected.coef(), rtol=1e-7)


def test_a_power_of_zero_has_a_gradient():
    np.testing.assert_allclose(
        nls("y ~ (a * x)^b", {"x": X, "y": (2 * X) ** 0.5}, {"a": 1, "b": 0.8}).coef(), [2, 0.5]
    )


def test_a_profile_stops_at_a_bound_and_is_open_where_the_data_set_no_limit():
    assert nls("rate ~ SSmicmen(conc, V, K)", PUROMYCIN, lower={"K": 0.05}).confint("K").iloc[0, 0] == 0.05
    nearly_straight = {"x": [1, 2, 3, 4, 5], "y": [1.2, 1.9, 3.3, 3.7, 4.8]}
    assert nls("y ~ SSmicmen(x, V, K)", nearly_straight).confint("K").isna().iloc[0].tolist() == [False, True]


def test_an_optimum_at_infinity_is_no_solution():
    with pytest.raises(InputError, match=r"did not converge|cannot be estimated"):
        nls("y ~ V * x / (K + x)", {"x": X, "y": 2 * X + 0.01 * X**2}, {"V": 1, "K": 1}, lower=0)


def test_warn_only_returns_a_fit_that_stopped_at_a_kink():
    d = {"x": np.ones(3), "y": -np.ones(3)}
    with pytest.warns(RlikeWarning, match="did not converge"):
        fit = nls("y ~ sqrt(a) * x", d, {"a": 1}, rlike.nls_control(warnOnly=True))
    assert not fit.convInfo["isConv"]


def test_a_fit_with_vectors_and_bounds_is_saved(tmp_path):
    fit = nls("rate ~ V[state] * conc / (K + conc)", PUROMYCIN, {"V": [200, 150], "K": 1}, lower={"K": 0.07})
    rlike.saveRDS(fit, tmp_path / "fit.rds")
    assert str(rlike.readRDS(tmp_path / "fit.rds").summary()) == str(fit.summary())


@pytest.mark.parametrize("verb", [rlike.drop1, rlike.add1, rlike.Anova])
def test_the_verbs_of_terms_do_not_apply(verb):
    with pytest.raises(TypeError, match="does not apply"):
        verb(nls("rate ~ SSmicmen(conc, V, K)", PUROMYCIN))


def test_there_is_no_model_matrix():
    with pytest.raises(TypeError, match="no model matrix"):
        rlike.model_matrix(nls("dist ~ a * speed^b", CARS, {"a": 1, "b": 1}))
