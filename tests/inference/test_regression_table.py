"""What both layouts share. Expected numbers are R's, from summary, confint and sandwich's vcovHC."""

import pickle
from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl
import pytest

from rlike import coeftest, data, glm, lm, modelsummary, stargazer, vcovHC
from rlike.errors import ArgumentError, InputError
from rlike.fits.estimates import Estimates
from rlike.fits.table_parts import TableParts
from rlike.inference.estimated import Estimated
from tests.inference.test_modelsummary import rows

CARS = data("mtcars")
FIT = lm("mpg ~ wt", CARS)
both = pytest.mark.parametrize("layout", [modelsummary, stargazer])


def by_label(table):
    return {row[0]: row[1:] for row in rows(table)}


def under(table, label):
    found = rows(table)
    return found[[row[0] for row in found].index(label) + 1][1:]


@dataclass(frozen=True, eq=False)
class Invented(Estimated):
    """A model that the table has never heard of, with every kind of row."""

    def _estimates(self):
        names = ("cut", "count_(Intercept)", "count_wt", "zero_(Intercept)", "zero_wt")
        return Estimates(names, np.arange(1.0, 6), np.eye(5) / 2, np.zeros(5, int))

    def _fit_statistics(self):
        return super()._fit_statistics() | {"Num.Events": 1234, "ICC": 0.26, "R2 Pseudo": np.nan}

    def _table_parts(self):
        places = [(equation, term) for equation in ("count", "zero") for term in ("(Intercept)", "wt")]
        return TableParts(
            "new", "y", "by: firm", ["firm"], {"SD (firm)": 0.5}, [("", "cut"), *places], ["cut"]
        )


NEW = Invented(FIT.call, FIT.model_data)


def test_a_model_gives_its_own_rows():
    table = modelsummary([FIT, NEW], statistic=None, stars=False, gof_omit="R2|[AB]IC|Lik|^F$|RMSE")
    assert rows(table)[1:] == [
        ["(Intercept)", "37.285", ""],
        ["wt", "-5.344", ""],
        ["count", "", ""],
        ["(Intercept)", "", "2.000"],
        ["wt", "", "3.000"],
        ["zero", "", ""],
        ["(Intercept)", "", "4.000"],
        ["wt", "", "5.000"],
        ["", "", ""],
        ["cut", "", "1.000"],
        ["SD (firm)", "", "0.500"],
        ["Num.Obs.", "32", "32"],
        ["ICC", "", "0.3"],
        ["Num.Events", "", "1234"],
        ["Std.Errors", "IID", "by: firm"],
        ["FE: firm", "No", "Yes"],
    ]


def test_stargazer_shows_them_too():
    table = stargazer(FIT, NEW, report="vc", omit="Constant", covariate_labels={"wt": "Weight"})
    found = rows(table)
    assert found[0] == ["", "mpg OLS (1)", "y new (2)"]
    assert [row[0] for row in found[1:6]] == ["Weight", "count", "Weight", "zero", "Weight"]
    assert by_label(table).items() >= {"Num.Events": ["", "1,234"], "FE: firm": ["No", "Yes"]}.items()


def test_a_term_is_picked_in_every_equation_or_in_one():
    def labels(**options):
        return [row[0] for row in rows(modelsummary(NEW, statistic=None, gof_omit=".", **options))[1:]]

    assert labels(coef_map={"wt": "W"}) == ["count", "W", "zero", "W"]
    assert labels(coef_map={"zero_wt": "W"}) == ["zero", "W"]
    assert labels(coef_omit="^zero|cut|SD") == ["count", "(Intercept)", "wt"]


@both
def test_only_effects_are_exponentiated(layout):
    table = layout([NEW], exponentiate=True)
    found = {label: cells[0].strip("*") for label, cells in by_label(table).items()}
    assert (found["wt"], found["cut"], found["SD (firm)"]) == ("148.413", "1.000", "0.500")
    assert "Not exponentiated: cut." in str(table)


@both
def test_an_interaction_has_one_row_however_it_is_spelled(layout):
    found = by_label(layout([lm("mpg ~ wt * hp", CARS), lm("mpg ~ hp * wt", CARS)]))
    assert found["wt:hp"] == ["0.028***"] * 2
    assert "hp:wt" not in found


@both
def test_each_model_has_its_own_covariance(layout):
    table = layout([FIT] * 4, vcov=[None, "hc1", vcovHC, vcovHC(FIT).iloc[::-1, ::-1]])
    assert under(table, "wt") == ["(0.559)", "(0.654)", "(0.738)", "(0.738)"]
    assert ["IID", "HC1", "vcovHC", "Custom"] in by_label(table).values()
    assert str(pickle.loads(pickle.dumps(table))) == str(table)


@both
def test_clusters_are_passed_through(layout):
    table = layout([FIT] * 3, vcov=["~cyl", None, None], cluster=[None, "~cyl", CARS["cyl"]])
    assert under(table, "wt") == ["(0.960)"] * 3
    assert ["by: cyl"] * 3 in by_label(table).values()


def test_every_verb_takes_a_name():
    assert coeftest(FIT, "HC3").loc["wt", "Std. Error"] == pytest.approx(0.738106, rel=1e-5)


def test_stargazer_uses_the_t_law_of_confint_and_coeftest():
    assert under(stargazer(FIT, ci=True), "wt") == ["(-6.486, -4.203)"]
    # t = 2 is significant at 5% by the normal law, and not on 30 degrees of freedom.
    assert by_label(stargazer(FIT, se=[[1, 5.344472 / 2]]))["wt"] == ["-5.344*"]


def test_labelled_errors_are_paired_by_name():
    errors = pd.Series({"wt": 0.25, "other": 9, "(Intercept)": 3})
    assert under(stargazer(FIT, FIT, se=[errors]), "wt") == ["(0.250)", "(0.559)"]


def test_odds_ratios_keep_their_stars_and_get_profile_intervals():
    logit = glm("am ~ wt", "binomial", CARS)
    table = modelsummary([FIT, logit], exponentiate=[False, True], statistic="conf.int", fmt=4)
    assert by_label(table)["wt"] == ["-5.3445***", "0.0179**"]
    assert under(table, "wt")[1] == "[0.0005, 0.1599]"


@pytest.mark.parametrize(
    "added",
    [
        ["Controls", "No", 2],
        [("Controls", "No", 2.0)],
        {"Controls": ["No", 2]},
        pd.DataFrame({"term": ["Controls"], "a": ["No"], "b": [2]}),
        pd.DataFrame({"a": ["No"], "b": [2]}, ["Controls"]),
        pl.DataFrame({"term": ["Controls"], "a": ["No"], "b": [2]}),
    ],
)
def test_added_rows(added):
    assert rows(modelsummary([FIT, FIT], add_rows=added))[-1] == ["Controls", "No", "2"]
    assert by_label(stargazer(FIT, FIT, add_lines=added))["Controls"] == ["No", "2"]


def test_omitted_terms_get_a_row_of_yes_and_no():
    table = stargazer(FIT, lm("mpg ~ wt + factor(cyl)", CARS), omit="cyl", omit_labels="Cylinders")
    assert by_label(table)["Cylinders"] == ["No", "Yes"]
    assert "factor" not in str(table)


def test_statistics_and_stars_of_ones_own():
    table = modelsummary(FIT, gof_map={"r.squared": "Fit", "nobs": "N"}, stars={"!": 0.05}, statistic=None)
    assert rows(table)[2:] == [["wt", "-5.344!"], ["Fit", "0.753"], ["N", "32"]]
    assert str(table).endswith("! p < 0.05")


def test_a_summary_reads_any_kind_of_column():
    frame = pd.DataFrame(
        {"a": pd.array([1, None, 4]), "b": pd.array([True, None, False]), "c": np.nan, "d": "x"}
    )
    expected = [["a", "2", "2.500"], ["b", "2", "0.500"], ["c", "0", ""]]
    assert rows(stargazer(frame, summary_stat=["n", "mean"]))[1:] == expected
    assert rows(stargazer(pl.DataFrame({"a": [1, None, 4]}), summary_stat=["n", "mean"]))[1:] == expected[:1]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"se": [pd.Series({"wt": 1.0})]}, r"no standard error for '\(Intercept\)'"),
        ({"se": [vcovHC(FIT)]}, "use 'vcov'"),
        ({"se": [[1, 1]], "vcov": "HC1"}, "not both"),
        ({"covariate_labels": ["a", "b", "c"]}, "3 labels"),
        ({"column_labels": ["a", "b"]}, "there are 1"),
        ({"add_lines": [["a", "b", "c"]]}, "2 cells"),
        ({"star_cutoffs": [0.01, 0.05]}, "decrease"),
        ({"report": "vx"}, "report"),
        ({"order": [2, 1]}, "regular expression"),
    ],
)
def test_bad_input(options, words):
    with pytest.raises((InputError, ArgumentError), match=words):
        stargazer(FIT, **options)
