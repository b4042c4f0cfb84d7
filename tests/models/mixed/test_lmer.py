"""What R's recorded answers do not cover: Dask, refusals, plots, and places where R is wrong."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import special

import rlike as rl
from rlike.errors import ArgumentError, FormulaError, InputError, LimitError, RlikeWarning

SLOPES = "Reaction ~ Days + (Days | Subject)"


@pytest.fixture
def sleep():
    return rl.data("sleepstudy").assign(w=np.resize([1, 2, 4], 180), shift=np.resize(np.arange(7), 180))


@pytest.mark.parametrize("formula", [SLOPES, "Reaction ~ Days + (Days || Subject) + (1 | shift)"])
def test_a_dask_frame_gives_the_fit_of_its_rows(sleep, formula):
    rows = sleep.sample(frac=1, random_state=1).reset_index(drop=True)
    whole, parted = (rl.lmer(formula, d, weights="w") for d in (rows, dd.from_pandas(rows, npartitions=4)))
    assert str(parted.summary()) == str(whole.summary())
    assert str(parted.anova(ddf="Kenward-Roger")) == str(whole.anova(ddf="Kenward-Roger"))
    pd.testing.assert_frame_equal(parted.ranef().as_data_frame(), whole.ranef().as_data_frame())
    pd.testing.assert_frame_equal(parted.r_squaredGLMM(), whole.r_squaredGLMM())
    np.testing.assert_allclose(parted.fitted().compute(), whole.fitted())
    np.testing.assert_allclose(rl.hatvalues(parted).compute(), rl.hatvalues(whole))


def test_the_profile_limits_of_a_weighted_fit_raise_the_deviance_by_the_quantile(sleep):
    fit = rl.lmer(SLOPES, sleep, weights="w", REML=False)
    for end in fit.confint("Days").iloc[0]:
        held = rl.lmer("Reaction ~ 1 + (Days | Subject)", sleep, False, weights="w", offset=end * sleep.Days)
        assert held.deviance() - fit.deviance() == pytest.approx(special.chdtri(1, 0.05), abs=1e-5)


def test_simulated_noise_has_the_variance_that_the_weights_give(sleep):
    fit = rl.lmer(SLOPES, sleep, weights="w")
    spreads = rl.simulate(fit, 400, seed=1, use_u=True).std(axis=1).groupby(sleep.w).mean()
    np.testing.assert_allclose(spreads, fit.sigma() / np.sqrt([1, 2, 4]), 0.02)


def test_effects_that_are_not_kept_are_drawn_with_their_own_variance():
    fit = rl.lmer("diameter ~ (1 | sample) + (1 | plate)", rl.data("Penicillin"))
    draws = rl.simulate(fit, 500, seed=1, re_form="~ (1 | plate)")
    expected = fit.VarCorr()["sample"].iloc[0, 0] + fit.sigma() ** 2
    assert draws.var(axis=1).mean() == pytest.approx(expected, rel=0.08)


def test_without_an_intercept_type_three_tests_the_marginal_means():
    cake = rl.data("cake").iloc[5:]
    fit = rl.lmer("angle ~ 0 + recipe * temperature + (1 | replicate)", cake)
    cells = rl.lmer("angle ~ 0 + recipe:temperature + (1 | replicate)", cake)
    wald = cells.linearHypothesis(np.tile(np.eye(3), 6))["Chisq"].iloc[1]
    assert fit.anova().loc["recipe", "F value"] == pytest.approx(wald / 3, rel=1e-6)


def test_many_nested_groups_are_not_taken_for_crossed():
    rng = np.random.default_rng(1)
    inner = np.repeat(np.arange(24_000), 2)
    y = rng.normal(size=24_000)[inner] + 2 * rng.normal(size=12_000)[inner // 2] + rng.normal(size=48_000)
    fit = rl.lmer("y ~ (1 | outer/inner)", {"y": y, "inner": inner, "outer": inner // 2})
    np.testing.assert_allclose(fit.VarCorr().as_data_frame().sdcor, [1, 2, 1], 0.03)


def test_crossed_factors_past_the_limit_are_refused():
    a, b = np.random.default_rng(1).integers(12_000, size=(2, 60_000))
    with pytest.raises(LimitError, match="crossed"):
        rl.lmer("y ~ (1 | a) + (1 | b)", {"y": np.sin(a + b), "a": a, "b": b})


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda d: rl.lm(SLOPES, d), FormulaError, "lmer"),
        (lambda d: rl.lmer("Reaction ~ Subject + (1 | Subject)", d), InputError, "either fixed or random"),
        (lambda d: rl.lmer("Reaction ~ (0 | Subject)", d), FormulaError, "no effects"),
        (lambda d: rl.lmer("Reaction ~ (factor(Days) | Subject)", d), InputError, "180 random effects"),
        (lambda d: rl.lmer("Days ~ I(2 * Days) + (1 | Subject)", d), InputError, "exactly"),
        (lambda d: rl.lmer(SLOPES, d, control="bobyqa"), ArgumentError, "lmerControl"),
        (lambda d: rl.lmerControl(optimiser="bobyqa"), ArgumentError, "optimizer"),
        (lambda d: rl.lmer(SLOPES, d).predict(re_form="~ (1 | shift)"), InputError, "not among"),
        (lambda d: rl.lmer(SLOPES, d, False).summary("Kenward-Roger"), InputError, "REML"),
        (lambda d: rl.lmer(SLOPES, d).getME("thetas"), InputError, "theta"),
        (lambda d: rl.refit(rl.lmer(SLOPES, d), d.Days[:9]), InputError, "180 rows"),
        (lambda d: rl.refit(rl.lmer(SLOPES, d), d.Days[::-1]), InputError, "another order"),
        (lambda d: rl.step(rl.lmer(SLOPES, d), k=3), ArgumentError, "backward"),
        (lambda d: rl.step(rl.lmer(SLOPES, d), alpha=0.1), ArgumentError, "alpha_fixed"),
        (lambda d: rl.step(rl.lm("Reaction ~ Days", d), ddf="lme4"), ArgumentError, "ddf"),
    ],
)
def test_bad_input_is_named(sleep, call, error, words):
    with pytest.raises(error, match=words):
        call(sleep)


@pytest.mark.parametrize("family", [rl.gaussian(), rl.Gamma("log")])
def test_groups_of_weight_zero_are_not_counted_against_the_rows(sleep, family):
    rule = "Subject %in% c('308', '309', '310') & Days < 5"
    weighted = rl.glmer("Reaction ~ Days + (1 | Subject)", sleep, family, weights=f"as.numeric({rule})")
    assert weighted.logLik() == pytest.approx(weighted.update(weights=None, subset=rule).logLik())
    with pytest.raises(InputError, match="Only one level of 'Subject'"):
        weighted.update(weights="as.numeric(Subject == '308')")


def test_the_check_on_the_number_of_effects_can_be_eased(sleep):
    rows = sleep[sleep.Days < 2]
    with pytest.warns(RlikeWarning, match="36 random effects"):
        assert rl.lmer(SLOPES, rows, control=rl.lmerControl(check_nobs_vs_nRE="warning")).nobs() == 36


def test_step_keeps_the_terms_that_it_is_told_to_and_step_aic_compares_likelihoods(sleep):
    fit = rl.lmer("Reaction ~ Days + w + (1 | Subject)", sleep)
    assert "w" not in rl.get_model(rl.step(fit)).fixef()
    assert "w" in rl.get_model(rl.step(fit, keep="w")).fixef()
    assert list(rl.stepAIC(fit, trace=0).fixef().index) == ["(Intercept)", "Days"]


def test_the_plots_show_the_residuals_and_the_sorted_effects(sleep):
    fit = rl.lmer(SLOPES, sleep)
    points = rl.plot(fit).axes[0].collections[0].get_offsets()
    np.testing.assert_allclose(points, np.column_stack([fit.fitted(), fit.resid()]))
    effects = fit.ranef().Subject.sort_values("(Intercept)")
    for axes, name in zip(rl.plot(fit.ranef()).axes, effects, strict=True):
        np.testing.assert_allclose(axes.lines[0].get_xdata(), effects[name])
        assert [label.get_text() for label in axes.get_yticklabels()] == list(effects.index)
