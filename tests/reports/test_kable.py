"""The expected tables are those of knitr's kable."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings, strategies as st

from rlike import anova, coef, confint, data, kable, lm, summary, tidy
from rlike.errors import ArgumentError, InputError
from tests.reports.test_export import MARKDOWN, Page

FIT = lm("mpg ~ wt + hp", data("mtcars"))


def lines(table):
    return str(table).strip().splitlines()


def test_intervals():
    assert lines(kable(confint(FIT))) == [
        "|            |      2.5 %|     97.5 %|",
        "|:-----------|----------:|----------:|",
        "|(Intercept) | 33.9573825| 40.4971578|",
        "|wt          | -5.1719160| -2.5837454|",
        "|hp          | -0.0502408| -0.0133051|",
    ]


def test_caption_digits_and_centring():
    assert lines(kable(data("mtcars").iloc[1:3, :4], digits=[0, 0, 1, 0], caption="Cars", align="c")) == [
        "Table: Cars",
        "",
        "|              | mpg | cyl | disp | hp  |",
        "|:-------------|:---:|:---:|:----:|:---:|",
        "|Mazda RX4 Wag | 21  |  6  | 160  | 110 |",
        "|Datsun 710    | 23  |  4  | 108  | 93  |",
    ]


def test_headings_and_alignment():
    table = kable(coef(summary(FIT)), digits=3, col_names=["b", "se", "t", "p"], align="lrcr")
    assert lines(table)[:3] == [
        "|            |b      |    se|   t    |     p|",
        "|:-----------|:------|-----:|:------:|-----:|",
        "|(Intercept) |37.227 | 1.599| 23.285 | 0.000|",
    ]
    assert lines(kable(coef(summary(FIT)), digits=2))[0].endswith("| t value| Pr(>&#124;t&#124;)|")


def test_factors_and_missing_values():
    assert lines(kable(data("penguins").iloc[2:4, [0, 2, 5, 6]], row_names=False)) == [
        "|species | bill_length_mm| body_mass_g|sex    |",
        "|:-------|--------------:|-----------:|:------|",
        "|Adelie  |           40.3|        3250|female |",
        "|Adelie  |             NA|          NA|NA     |",
    ]


@pytest.mark.parametrize(
    ("x", "texts"),
    [
        (pl.DataFrame({"a": [1.5, None], "b": ["x", "y"]}), "a b 1.5 x NA y"),
        (pd.Series([1, 2], ["u", "v"], name="n"), "n u 1 v 2"),
        (np.eye(2), "1 0 0 1"),
        (pd.DataFrame({"a": pd.array([True, None]), "b": pd.array([1.25, None])}), "a b TRUE 1.25 NA NA"),
        (pd.DataFrame({"g": ["p"], "h": ["q"], "n": [3]}).set_index(["g", "h"]), "g h n p q 3"),
        (pd.DataFrame({"a": []}), "a"),
        (anova(FIT).iloc[:1, :1], "Df wt 1"),
    ],
)
def test_frames_of_any_kind(x, texts):
    assert Page(kable(x).to_html()).texts == texts.split()


def test_the_table_is_a_snapshot_and_takes_options():
    frame = pd.DataFrame({"x": [12345.6789]})
    table = kable(frame, digits=1, format_args={"big.mark": ","})
    frame.iloc[0, 0] = 0
    assert Page(table.to_html()).texts == ["x", "12,345.7"]
    assert Page(table.to_html(digits=2)).texts == ["x", "12,345.68"]
    assert str(kable(tidy(FIT), "latex")) == kable(tidy(FIT)).to_latex()


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("<>|%_$*`&\\[]()#;!~/a1 ", min_size=1, max_size=8).map(str.strip).filter(bool))
def test_any_punctuation_stays_text(name):
    table = kable(pd.DataFrame({name: [name]}))
    for markup in (MARKDOWN.render(str(table)), MARKDOWN.render(table.to_markdown()), table.to_html()):
        assert Page(markup).texts == [name, name]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"digits": [1, 2, 3]}, "each of the 2 columns"),
        ({"align": "x"}, "align"),
        ({"col_names": ["a"]}, "2 headings"),
        ({"format_args": {"nsmall": 2}}, "nsmall"),
        ({"x": 3}, "data frame"),
    ],
)
def test_bad_input(options, words):
    with pytest.raises((InputError, ArgumentError), match=words):
        kable(**{"x": confint(FIT)} | options)
