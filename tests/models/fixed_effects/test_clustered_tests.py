"""Wald tests under clusters agree with the t tests. The p-values are those of fixest's wald and estimatr."""

import pytest

from rlike import (
    Anova,
    coefci,
    coeftest,
    data,
    feols,
    fepois,
    iv_robust,
    linearHypothesis,
    lm_robust,
    waldtest,
)
from rlike.errors import InputError

CARS = data("mtcars")


def f_tests(fit, **options):
    return [
        linearHypothesis(fit, "wt = 0", test="F", **options)["Pr(>F)"].iloc[1],
        waldtest(fit, "wt", test="F", **options)["Pr(>F)"].iloc[1],
        Anova(fit, test_statistic="F", **options).loc["wt", "Pr(>F)"],
    ]


def test_f_tests_of_feols_are_those_of_wald():
    formula, expected = "mpg ~ wt + hp + qsec | am", pytest.approx([0.0579071756198293] * 3)
    assert f_tests(feols(formula, CARS, cluster="~ cyl")) == expected
    assert f_tests(feols(formula, CARS), vcov="~ cyl") == expected


def test_f_tests_of_lm_robust_are_those_of_lh_robust():
    fit = lm_robust("mpg ~ wt + hp + qsec", CARS, clusters="cyl", se_type="stata")
    assert f_tests(fit) == pytest.approx([0.02479] * 3, abs=5e-6)


@pytest.mark.parametrize("kind", ["CR2", "CR0", "stata"])
def test_an_f_test_of_one_coefficient_is_its_t_test(kind):
    plain = lm_robust("mpg ~ wt + hp", CARS, clusters="carb", se_type=kind)
    instrumented = iv_robust("mpg ~ wt + hp | wt + disp", CARS, clusters="carb", se_type=kind)
    for fit in (plain, instrumented):
        assert f_tests(fit) == pytest.approx([fit.p_value["wt"]] * 3)
        assert coeftest(fit)["Pr(>|t|)"].tolist() == pytest.approx(fit.p_value.tolist())
        assert coefci(fit).iloc[:, 0].tolist() == pytest.approx(fit.conf_low.tolist())


def test_the_tables_show_the_degrees_of_freedom_of_the_test():
    fit = feols("mpg ~ wt + hp | am", CARS, cluster="~ cyl")
    assert linearHypothesis(fit, "wt = 0", test="F")["Res.Df"].iloc[1] == 2
    assert waldtest(fit, "wt", test="F")["Den.Df"].iloc[1] == 2
    assert Anova(fit, test_statistic="F").loc["Residuals", "Df"] == 2


def test_three_clusters_cannot_test_three_hypotheses():
    for fit in (
        feols("mpg ~ wt + hp + qsec | am", CARS, cluster="~ cyl"),
        fepois("carb ~ wt + hp + qsec | am", CARS, cluster="~ cyl"),
        lm_robust("mpg ~ wt + hp + qsec", CARS, clusters="cyl", se_type="stata"),
    ):
        with pytest.raises(InputError, match="more clusters than hypotheses"):
            linearHypothesis(fit, ["wt = 0", "hp = 0", "qsec = 0"])
