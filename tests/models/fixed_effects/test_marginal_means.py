"""Marginal means with absorbed fixed effects are those of the model with dummies."""

import numpy as np
import pytest

from rlike import data, emmeans, feols, fepois, glm, ivreg, lm, lm_robust, pairs, ssc, vcov, vcovCL, vcovHC
from rlike.errors import ArgumentError

CARS = data("mtcars").astype({"gear": "category", "cyl": "category", "vs": "category"})
pytestmark = pytest.mark.filterwarnings("ignore::rlike.errors.RlikeWarning")


def numbers(means):
    return means.summary()[["emmean", "SE"]].to_numpy(float)


def test_means_and_contrasts_are_those_of_r():
    means = emmeans(feols("mpg ~ wt + gear | cyl", CARS), "gear")
    assert means.summary().emmean.tolist() == pytest.approx([20.07086, 20.72473, 19.18714], abs=5e-6)
    assert pairs(means).summary().SE.round(2).tolist() == [1.53, 1.58, 1.55]


@pytest.mark.parametrize("weights", [None, "qsec^3"])
@pytest.mark.parametrize(
    ("kind", "sandwich"),
    [
        ("iid", vcov),
        ("hc3", vcovHC),
        ("~ carb", lambda fit: vcovCL(fit, cluster="~ carb", type="HC1")),
    ],
)
def test_errors_are_those_of_lm_with_dummies(weights, kind, sandwich):
    absorbed = feols("mpg ~ I(wt + 100) + gear | cyl + vs", CARS, kind, weights)
    dummies = lm("mpg ~ wt + gear + cyl + vs", CARS, weights=weights)
    expected = emmeans(dummies, "gear", vcov_=sandwich(dummies))
    np.testing.assert_allclose(numbers(emmeans(absorbed, "gear")), numbers(expected), rtol=1e-7)


def test_counts_and_instruments():
    absorbed = fepois("carb ~ wt + gear | cyl + vs", CARS, ssc=ssc(K_adj=False))
    dummies = glm("carb ~ wt + gear + cyl + vs", "poisson", CARS)
    expected = emmeans(dummies, "gear")
    np.testing.assert_allclose(numbers(emmeans(absorbed, "gear")), numbers(expected), rtol=1e-5)
    absorbed = feols("mpg ~ gear | cyl | wt ~ disp", CARS)
    dummies = ivreg("mpg ~ wt + gear + cyl | disp + gear + cyl", data=CARS)
    expected = emmeans(dummies, "gear")
    np.testing.assert_allclose(numbers(emmeans(absorbed, "gear")), numbers(expected), rtol=1e-7)


def test_an_empty_cell_has_no_mean():
    found, expected = (emmeans(fitter("mpg ~ cyl * gear", CARS), ["cyl", "gear"]) for fitter in (feols, lm))
    assert np.isnan(numbers(found)[:, 0]).sum() == 1
    np.testing.assert_allclose(numbers(found), numbers(expected))


def test_a_factor_that_the_fixed_effects_absorb_has_only_contrasts_within_it():
    chicks = data("ChickWeight").assign(late=lambda d: d.Time > 10)
    means = emmeans(feols("weight ~ Diet * late | Chick", chicks), "~ late | Diet")
    assert means.summary().emmean.isna().all()
    dummies = lm(
        "weight ~ factor(Chick, ordered = FALSE) + late", chicks[chicks.Diet == chicks.Diet.iloc[-1]]
    )
    assert pairs(means).summary().estimate.iloc[-1] == pytest.approx(-dummies.coef().iloc[-1])


def test_without_an_error_for_the_fixed_effects_only_contrasts_are_estimable():
    plain = feols("mpg ~ wt + gear | cyl", CARS)
    for fit in (
        plain.summary(vcov(plain)),
        lm_robust("mpg ~ wt + gear", CARS, fixed_effects="~ cyl", se_type="classical"),
    ):
        means = emmeans(fit, "gear")
        assert means.summary().emmean.isna().all()
        assert pairs(means).summary().SE.round(2).tolist() == [1.53, 1.58, 1.55]


def test_a_variable_cannot_be_both_absorbed_and_in_the_grid():
    with pytest.raises(ArgumentError, match="both absorbed and among the regressors"):
        emmeans(feols("mpg ~ i(cyl, wt) | cyl", CARS), "cyl")


def test_three_fixed_effects_and_groups_that_are_not_connected():
    found = emmeans(feols("mpg ~ wt + gear | cyl + vs + am", CARS), "gear")
    expected = emmeans(lm("mpg ~ wt + gear + cyl + vs + factor(am)", CARS), "gear")
    np.testing.assert_allclose(numbers(found), numbers(expected), rtol=1e-7)
    nested = emmeans(feols("mpg ~ gear | cyl + I(cyl == 4)", CARS), "gear")
    assert nested.summary().emmean.isna().all()
    assert pairs(nested).summary().estimate.notna().all()


def test_a_number_in_i_is_a_factor_and_a_model_needs_no_regressor():
    for ours, theirs, by in (("i(am) + wt", "factor(am) + wt", "am"), ("1", "1", "~ 1")):
        found, expected = feols(f"mpg ~ {ours} | cyl", CARS), lm(f"mpg ~ {theirs} + cyl", CARS)
        np.testing.assert_allclose(numbers(emmeans(found, by)), numbers(emmeans(expected, by)))
