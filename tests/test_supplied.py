import numpy as np
import pytest

from rlike import (
    Anova,
    coeftest,
    contrast_test,
    cv_glm,
    data,
    glm,
    linearHypothesis,
    lm,
    modelsummary,
    vcovHC,
)
from rlike.errors import ArgumentError, InputError, RlikeWarning

cars = data("cars")


@pytest.mark.parametrize("function", [len, np.mean, lambda: 1, lambda fit: fit.nothing])
@pytest.mark.parametrize(
    "verb",
    [
        coeftest,
        Anova,
        modelsummary,
        lambda fit, vcov: coeftest(fit, vcov, type="HC1"),
        lambda fit, vcov: linearHypothesis(fit, "speed = 0", vcov=vcov),
    ],
)
def test_an_unsuitable_vcov_is_named(verb, function):
    with pytest.raises(ArgumentError, match="'vcov' must be a function of the fit"):
        verb(lm("dist ~ speed", cars), vcov=function)


@pytest.mark.parametrize("function", [len, np.mean, lambda y, yhat: y.iloc[0]])
def test_an_unsuitable_cost_is_named(function):
    with pytest.raises(ArgumentError, match="'cost' must be a function of y and yhat") as caught:
        cv_glm(cars, glm("dist ~ speed", data=cars), function, K=2)
    assert caught.value.__cause__ is not None


def test_a_contrast_needs_a_finite_right_side():
    with pytest.raises(InputError, match="'rhs'"):
        contrast_test(lm("dist ~ speed", cars), "speed", rhs=float("nan"))


def test_errors_that_leverage_one_leaves_undefined_print_as_nan():
    fit = lm("dist ~ speed + I(speed == 25)", cars)
    with pytest.warns(RlikeWarning, match="leverage one"):
        assert str(coeftest(fit, vcovHC)).count("NaN") == 9
