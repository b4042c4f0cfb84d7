"""Later fits from a mixed model keep its response, and any fit can be interrupted."""

import signal

import numpy as np
import pytest

import rlike as rl
from rlike.errors import InputError
from rlike.models.mixed import optimizer

pytestmark = pytest.mark.filterwarnings("error")


def test_tests_of_a_refit_use_its_new_response():
    sleep = rl.data("sleepstudy").assign(x=np.sin(np.arange(180))).sample(frac=1, random_state=1)
    sleep.loc[sleep.index[3], "Days"] = np.nan
    fit = rl.lmer("log(Reaction) ~ Days + (1 | Subject)", sleep)
    y = fit.simulate(seed=1).sim_1
    ours, direct = rl.refit(fit, y), rl.lmer("y ~ Days + (1 | Subject)", sleep.assign(y=y))
    for verb in (
        rl.ranova,
        lambda one: one.add1("x", test="Chisq"),
        lambda one: rl.anova(one, one.update(". ~ . + x")),
        lambda one: one.update(subset="Days > 2", REML=False).fixef(),
        lambda one: rl.get_model(rl.step(one)).fixef(),
    ):
        np.testing.assert_allclose(verb(ours), verb(direct), rtol=1e-6)
    np.testing.assert_allclose(ours.update(data=sleep).fixef(), fit.fixef())
    assert "Data: sleep.dropna()" in str(ours.update(data=sleep.dropna())).replace("$", ".")
    with pytest.raises(InputError, match="came from refit"):
        ours.update("sqrt(.) ~ .")


def test_drop1_of_a_refit_uses_its_new_successes_and_failures():
    herds, model = rl.data("cbpp"), "cbind(incidence, size - incidence) ~ period + (1 | herd)"
    fit = rl.glmer(model, herds, rl.binomial)
    drawn = fit.simulate(seed=1)
    direct = rl.glmer(model, herds.assign(incidence=drawn.iloc[:, 0]), rl.binomial)
    np.testing.assert_allclose(rl.refit(fit, drawn).drop1(test="Chisq"), direct.drop1(test="Chisq"), 1e-6)


def test_a_gaussian_glmer_has_the_later_fits_of_lmer():
    model, sleep = "Reaction ~ Days + (1 | Subject)", rl.data("sleepstudy")
    ours, direct = rl.glmer(model, sleep, rl.gaussian, nAGQ=1), rl.lmer(model, sleep)
    np.testing.assert_allclose(ours.drop1(ddf="lme4"), direct.drop1(ddf="lme4"))
    assert ours.update(REML=False).logLik() == direct.update(REML=False).logLik()


def test_an_lme_compares_with_an_lmer_only_by_maximum_likelihood():
    d = rl.data("Orthodont")
    large, small = rl.lmer("distance ~ age + (1 | Subject)", d), rl.lme("distance ~ 1", d, "~1 | Subject")
    with pytest.raises(InputError, match='method="ML"'):
        rl.anova(large, small)
    ratio = rl.anova(large, small.update(method="ML"))["Chisq"].iloc[1]
    assert ratio == pytest.approx(large.drop1(test="Chisq", ddf="lme4")["LRT"].iloc[1])


@pytest.mark.parametrize(
    "fit",
    [
        lambda d: rl.lmer("y ~ lbase + (period | subject)", d),
        lambda d: rl.lmer("y ~ lbase + (1 | subject) + (1 | period)", d),
        lambda d: rl.glmer("y ~ lbase + (1 | subject)", d, rl.poisson),
        lambda d: rl.lme("y ~ lbase", d, "~1 | subject", rl.corAR1()),
    ],
)
def test_ctrl_c_ends_a_fit_in_the_step_that_it_meets(fit, monkeypatch):
    steps, search = [], optimizer._searched

    def interrupted(evaluate, point, step):
        steps.append(step)
        return search(lambda at: signal.raise_signal(signal.SIGINT) or evaluate(at), point, step)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(optimizer, "_searched", interrupted)
    try:
        with pytest.raises(KeyboardInterrupt):
            fit(rl.data("epil"))
    finally:
        signal.signal(signal.SIGINT, before)
    assert len(steps) == 1
