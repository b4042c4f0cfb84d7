"""What glmer and glmer_nb promise beyond R's recorded answers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from rlike import (
    Gamma,
    binomial,
    data,
    glm,
    glmer,
    glmer_nb,
    glmerControl,
    inverse_gaussian,
    poisson,
    readRDS,
    refit,
    saveRDS,
)
from rlike.errors import ArgumentError, InputError
from rlike.models.mixed import optimizer
from tests.models.mixed.hard_counts import design

pytestmark = pytest.mark.filterwarnings("error")
HERDS = "cbind(incidence, size - incidence) ~ period + (1 | herd)"


@pytest.fixture(scope="module")
def epil():
    return data("epil").assign(many=lambda d: pd.Categorical(np.where(d.y > 4, "yes", "no")))


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.floats(-1e5, 1e5), st.floats(-6, 6), st.integers(0, 99))
def test_origin_unit_and_row_order_change_nothing(epil, origin, power, seed):
    moved = epil.assign(period=(epil.period + origin) * 10**power).sample(frac=1, random_state=seed)
    first, second = (glmer("y ~ period + (period | subject)", rows, poisson) for rows in (epil, moved))
    assert second.logLik() == pytest.approx(first.logLik(), abs=1e-6)
    assert second.summary().coefficients.iloc[1, 2] == pytest.approx(
        first.summary().coefficients.iloc[1, 2], 1e-5
    )
    np.testing.assert_allclose(second.fitted().loc[epil.index], first.fitted(), rtol=1e-5)


@pytest.mark.parametrize("family", [Gamma(), Gamma("identity"), inverse_gaussian()])
def test_the_unit_of_the_response_changes_nothing(family):
    first, second = (
        glmer(f"I({unit} * Reaction) ~ Days + (1 | Subject)", data("sleepstudy"), family) for unit in (1, 1e8)
    )
    np.testing.assert_allclose(second.fitted(), 1e8 * first.fitted(), rtol=1e-6)
    assert not second.isSingular()


def test_a_gamma_fit_finds_the_spreads_that_made_the_data():
    rng, g = np.random.RandomState(1), np.arange(4000) % 400
    fit = glmer(
        "y ~ (1 | g)", {"g": g, "y": rng.gamma(25, np.exp(0.3 * rng.normal(size=400))[g])}, Gamma("log")
    )
    np.testing.assert_allclose(fit.VarCorr().as_data_frame().sdcor, [0.3, 0.2], rtol=0.07)
    np.testing.assert_allclose(np.std(fit.simulate(seed=1, use_u=True).sim_1 / fit.fitted()), 0.2, rtol=0.05)


@pytest.mark.parametrize("nodes", [0, 1, 7])
def test_a_variance_of_zero_is_exact_and_gives_the_glm(epil, nodes):
    fit = glmer("many ~ lbase + (1 | period)", epil, binomial, nAGQ=nodes)
    plain = glm("many ~ lbase", binomial, epil, epsilon=1e-14)
    assert fit.getME("theta").iloc[0] == 0
    assert fit.logLik() == pytest.approx(plain.logLik(), abs=1e-8)
    np.testing.assert_allclose(fit.vcov(), plain.vcov(), rtol=1e-5)


def test_rows_of_weight_zero_do_not_count(epil):
    weighted = glmer("I(y + 1) ~ lbase + (1 | subject)", epil, Gamma("log"), weights="period - 1")
    kept = weighted.update(subset="period > 1")
    assert (weighted.nobs(), weighted.logLik()) == (177, pytest.approx(kept.logLik()))
    np.testing.assert_allclose(weighted.r_squaredGLMM(), kept.r_squaredGLMM(), rtol=1e-5)


def test_counts_without_overdispersion_give_the_poisson_fit():
    rows = {"y": [3, 4, 4, 5, 9, 10, 10, 11, 20, 21, 19, 20], "g": np.arange(12) // 4}
    with pytest.warns(UserWarning, match="theta is infinite"):
        fit = glmer_nb("y ~ (1 | g)", rows)
    assert fit.logLik() == pytest.approx(glmer("y ~ (1 | g)", rows, poisson).logLik())


def test_simulated_responses_have_the_form_of_the_fits_own(epil):
    assert list(glmer("many ~ (1 | subject)", epil, binomial).simulate().sim_1.cat.categories) == [
        "no",
        "yes",
    ]
    herds = data("cbpp")
    fit = glmer(HERDS, herds, binomial)
    drawn = fit.simulate(seed=1)
    assert drawn.sum(axis=1).tolist() == herds["size"].tolist()
    again = glmer(HERDS, herds.assign(incidence=drawn.iloc[:, 0]), binomial)
    np.testing.assert_allclose(refit(fit, drawn).fixef(), again.fixef(), rtol=1e-6)
    assert fit.simulate(newdata=herds.head(2), weights=[5, 7]).sum(axis=1).tolist() == [5, 7]
    with pytest.raises(InputError, match="numbers of trials"):
        fit.simulate(newdata=herds)


def test_a_fit_with_a_control_is_saved(tmp_path):
    fit = glmer(HERDS, data("cbpp"), binomial("probit"), glmerControl("bobyqa", calc_derivs=False))
    saveRDS(fit, tmp_path / "fit.rds")
    assert str(readRDS(tmp_path / "fit.rds").summary()) == str(fit.summary())


@pytest.mark.parametrize(
    ("formula", "family", "words"),
    [
        ("I(lbase > 0) ~ lbase + (1 | period)", binomial, "Complete separation"),
        ("I(period == 1) ~ (1 | period)", binomial, "No level of 'period' has both outcomes"),
        ("I(y / 2) ~ (1 | subject)", poisson, "non-integer counts"),
    ],
)
def test_data_that_cannot_give_estimates_are_named(epil, formula, family, words):
    with pytest.warns(UserWarning, match=words):
        glmer(formula, epil, family)


def test_a_search_that_stops_short_says_so(epil, monkeypatch):
    monkeypatch.setattr(optimizer, "_MOST_STEPS", 1)
    with pytest.warns(UserWarning, match="failed to converge"):
        assert not glmer("many ~ lbase + (1 | subject)", epil, binomial).converged


def test_refusals(epil):
    with pytest.raises(ArgumentError, match="second argument of glmer"):
        glmer("y ~ (1 | subject)", poisson, epil)
    with pytest.raises(InputError, match="exactly"):
        glmer("exp(lbase) ~ lbase + (1 | subject)", epil, Gamma("log"))
    with pytest.raises(InputError, match="at most 100"):
        glmer("y ~ (1 | subject)", epil, poisson, nAGQ=101)
    with pytest.raises(InputError, match="no profile"):
        glmer("y ~ (1 | subject)", epil, poisson, nAGQ=0).confint()


def test_a_simulated_factor_can_be_fitted_again(epil):
    fit = glmer("many ~ lbase + (1 | subject)", epil, binomial)
    drawn = fit.simulate(seed=2).sim_1
    np.testing.assert_allclose(
        refit(fit, drawn).fixef(), fit.update(data=epil.assign(many=drawn)).fixef(), rtol=1e-6
    )


def test_an_inverse_gaussian_fit_survives_a_glm_that_goes_astray():
    formula, rows, _ = design(214)
    rows["y"] = np.random.RandomState(42).gamma(4, (rows.y + 1) / 4)
    assert glmer(formula, rows, inverse_gaussian("log")).converged


@pytest.mark.parametrize("control", [glmerControl(calc_derivs=np.False_), {"calc.derivs": 0}])
def test_any_false_value_takes_the_variances_as_known(control):
    fit = glmer(HERDS, data("cbpp"), binomial, control)
    errors = fit.predict({"period": ["1"]}, re_form="~0", se_fit=True).se_fit
    assert fit.vcov().iloc[0, 0] == pytest.approx(errors[0] ** 2)
