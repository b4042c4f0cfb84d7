"""Survival curves come back from saveRDS as they were."""

from io import BytesIO

import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from rlike import coxph, data, feols, readRDS, saveRDS, summary, survfit
from rlike.errors import RlikeError
from rlike.files.r_writer import serialized
from rlike.saving import entry

lung = data("lung")
cox = coxph("Surv(time, status) ~ age + strata(sex)", lung)
CURVES = {
    "one": lambda: survfit("Surv(time, status) ~ 1", lung, conf_type="none"),
    "groups": lambda: survfit("Surv(time, status) ~ sex + ph.ecog", lung, conf_int=0.9, subset="age > 50"),
    "every stratum": lambda: survfit(cox, {"age": [50, 70]}),
    "own strata": lambda: survfit(cox, {"age": [50, 70], "sex": [2, 1]}),
}


@pytest.mark.parametrize("name", CURVES)
def test_saved_curves_print_and_summarize_as_they_did(name, tmp_path):
    curves = CURVES[name]()
    saveRDS({"curves": curves}, tmp_path / "curves.rds")
    back = readRDS(tmp_path / "curves.rds")["curves"]
    assert str(back) == str(curves)
    assert back._legend == curves._legend
    assert str(summary(back)) == str(summary(curves))
    pd.testing.assert_frame_equal(back.tidy(), curves.tidy(), check_exact=True)


@pytest.fixture(scope="module")
def content():
    return serialized(entry._as_r(survfit("Surv(time, status) ~ sex", lung[:8]), "curves"), None)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.data())
@pytest.mark.filterwarnings("ignore")
def test_damaged_curves_give_a_clear_error_or_a_report(content, draw):
    damaged = bytearray(content)
    damaged[draw.draw(st.integers(14, len(damaged) - 1))] = draw.draw(st.integers(0, 255))
    try:
        back = readRDS(BytesIO(damaged))
    except RlikeError:
        return
    assert str(back)


@pytest.mark.parametrize("argument", ["cluster", "vcov", "se"])
def test_clusters_that_were_named_after_the_fit_are_saved(argument, tmp_path):
    fit = summary(feols("mpg ~ wt | am", data("mtcars")), **{argument: "~ carb"})
    saveRDS(fit, tmp_path / "fit.rds")
    assert readRDS(tmp_path / "fit.rds").se.tolist() == pytest.approx(fit.se.tolist())
