"""Expected numbers are R's, from summary, confint, AIC, BIC and logLik of the same fits."""

import pickle
import re

import pandas as pd
import pytest

from rlike import aov, data, lm, modelsummary
from rlike.errors import ArgumentError, InputError


@pytest.fixture(scope="module")
def fits():
    mtcars = data("mtcars")
    return [lm("mpg ~ wt", mtcars), lm("mpg ~ hp + wt", mtcars)]


def rows(report, **options):
    lines = report.to_markdown(**options).splitlines()
    cells = [re.split(r"(?<!\\)\|", line)[1:-1] for line in lines if line.startswith("| ")]
    return [[cell.strip().replace("\\", "") for cell in row] for row in cells]


def test_the_default_table(fits):
    assert rows(modelsummary(fits)) == [
        ["", "(1)", "(2)"],
        ["(Intercept)", "37.285***", "37.227***"],
        ["", "(1.878)", "(1.599)"],
        ["wt", "-5.344***", "-3.878***"],
        ["", "(0.559)", "(0.633)"],
        ["hp", "", "-0.032**"],
        ["", "", "(0.009)"],
        ["Num.Obs.", "32", "32"],
        ["R2", "0.753", "0.827"],
        ["R2 Adj.", "0.745", "0.815"],
        ["AIC", "166.0", "156.7"],
        ["BIC", "170.4", "162.5"],
        ["Log.Lik.", "-80.015", "-74.326"],
        ["F", "91.375", "69.211"],
        ["RMSE", "2.95", "2.47"],
    ]


@pytest.mark.parametrize(
    ("options", "estimate", "beneath"),
    [
        ({"statistic": "conf"}, "-5.344***", "[-6.486, -4.203]"),
        ({"statistic": "statistic", "stars": False}, "-5.344", "(-9.559)"),
        ({"statistic": "p.value"}, "-5.344***", "(1.29e-10)"),
        ({"exponentiate": True, "fmt": 5}, "0.00477***", "(0.00267)"),
        ({"vcov": lambda fit: 4 * fit.vcov()}, "-5.344***", "(1.118)"),
        ({"vcov": [lambda fit: fit.vcov()], "statistic": "conf.int"}, "-5.344***", "[-6.486, -4.203]"),
    ],
)
def test_what_stands_under_an_estimate(fits, options, estimate, beneath):
    assert rows(modelsummary(fits[0], **options))[3:5] == [["wt", estimate], ["", beneath]]


def test_rows_are_picked_ordered_and_renamed(fits):
    models = dict(zip(["a|b", "50%"], fits, strict=True))
    report = modelsummary(models, statistic=None, coef_map={"hp": "Power", "wt": "Weight"}, gof_omit="^[^N]")
    assert rows(report, digits=2, signif_stars=False) == [
        ["", "a|b", "50%"],
        ["Power", "", "-0.03"],
        ["Weight", "-5.34", "-3.88"],
        ["Num.Obs.", "32", "32"],
    ]
    report = modelsummary(fits, statistic=None, coef_omit="Intercept", coef_rename={"wt": "x", "hp": "x"})
    assert rows(report)[1:3] == [["x", "-5.344***", "-0.032**"], ["x", "", "-3.878***"]]


def test_small_estimates_stay_visible_and_aliased_ones_are_left_out():
    report = modelsummary(lm("mpg ~ I(wt * 1e6) + wt", data("mtcars")), statistic=None, gof_omit=".")
    assert rows(report)[1:] == [["(Intercept)", "37.285***"], ["I(wt * 1e+06)", "-5.34e-06***"]]


def test_a_fit_without_residual_df_has_no_stars():
    fit = lm("y ~ x", pd.DataFrame({"x": [1, 2], "y": [3, 5]}))
    assert rows(modelsummary(fit))[3:5] == [["x", "2.000"], ["", "(NaN)"]]


def test_title_notes_and_pickling(fits):
    report = modelsummary(fits, title="Fuel use", notes="1974 cars")
    lines = str(pickle.loads(pickle.dumps(report))).splitlines()
    assert (lines[0], lines[-1]) == ("Fuel use", "1974 cars")


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"models": []}, InputError, "empty"),
        ({"models": [3]}, ArgumentError, r"type int"),
        ({"coef_map": ["w"]}, InputError, "Did you mean 'wt'"),
        ({"coef_omit": "("}, InputError, "coef_omit"),
        ({"vcov": [None]}, InputError, "2 models"),
        ({"vcov": "HC9"}, InputError, "one of .*HC3"),
    ],
)
def test_bad_input(fits, options, error, words):
    with pytest.raises(error, match=words):
        modelsummary(**{"models": fits} | options)


def test_an_aov_has_the_statistics_of_its_lm():
    cars = data("mtcars")
    assert str(modelsummary([aov("mpg ~ wt", cars)])) == str(modelsummary([lm("mpg ~ wt", cars)]))


def test_a_negative_variance_has_no_standard_error():
    with pytest.warns(UserWarning, match="negative variance"):
        table = modelsummary([lm("mpg ~ wt", data("mtcars"))], vcov=lambda fit: -fit.vcov())
    assert "*" not in str(table).partition("Num.Obs.")[0]
