"""lrtest and waldtest on rows that R pairs wrongly, and their refusals."""

import numpy as np
import pytest

from rlike import anova, data, glm, lm, lmer, lrtest, rlm, waldtest
from rlike.errors import ArgumentError, InputError


@pytest.mark.parametrize("labels", ["kept", "repeated", "none"])
def test_a_smaller_model_is_fitted_to_the_rows_of_the_larger(labels):
    d = data("airquality").sample(frac=1, random_state=0)
    complete = d[d.Day > 2].dropna()
    expected = anova(lm("Ozone ~ Wind", complete), lm("Ozone ~ Wind + Solar.R", complete))
    frames = {"kept": d, "repeated": d.set_index("Month"), "none": {name: d[name].to_numpy() for name in d}}
    fit = lm("Ozone ~ Wind + Solar.R", frames[labels], subset="Day > 2")
    assert waldtest(fit, "Solar.R").loc["2", "F"] == pytest.approx(expected.loc["2", "F"])
    ratio = len(complete) * np.log(expected.RSS["1"] / expected.RSS["2"])
    assert lrtest(fit, ". ~ . - Solar.R").loc["2", "Chisq"] == pytest.approx(ratio)


def test_restricted_likelihoods_need_the_same_fixed_effects():
    fit = lmer("Reaction ~ Days + (Days | Subject)", data("sleepstudy"))
    with pytest.raises(InputError, match="REML"):
        lrtest(fit)
    assert lrtest(fit, ". ~ Days + (1 | Subject)").loc["2", "Df"] == -2


def test_models_of_one_size_have_no_p_value():
    cars = data("mtcars")
    assert np.isnan(lrtest(lm("mpg ~ wt", cars), lm("mpg ~ hp", cars)).loc["2", "Pr(>Chisq)"])


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda fit, d: waldtest(fit, 1), InputError, "labels of terms"),
        (lambda fit, d: lrtest(fit, "hpp"), InputError, "not a term"),
        (lambda fit, d: waldtest(fit, "hp", "wt", vcov=np.eye(3)), InputError, "function"),
        (lambda fit, d: waldtest(fit, rlm("mpg ~ wt", d)), ArgumentError, "one kind"),
        (
            lambda fit, d: waldtest(glm("carb ~ 1", "poisson", d), glm("carb ~ wt", data=d)),
            ArgumentError,
            "kind",
        ),
        (lambda fit, d: lrtest(d), ArgumentError, "does not apply"),
    ],
)
def test_bad_input_names_its_cause(call, error, words):
    d = data("mtcars")
    with pytest.raises(error, match=words):
        call(lm("mpg ~ wt + hp", d), d)
