import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from rlike import data, load, readRDS

SAVED = Path(__file__).parent / "saved"


@pytest.fixture(scope="module")
def several():
    return load(SAVED / "several.RData")


@pytest.mark.parametrize("name", ["kinds.rds", "kinds_version_2.rds"])
def test_every_kind_of_column_keeps_its_values_and_its_nas(name):
    times = pd.to_datetime(["2024-07-01 12:00:00.5", None, "2024-01-01 00:00:00.0"])
    expected = {
        "real": [1.5, np.nan, -2],
        "whole": [1, np.nan, 3],
        "counts": [1, 2, 3],
        "flag": pd.array([True, None, False]),
        "text": ["Zürich", np.nan, "NA"],
        "size": pd.Categorical(["S", None, "L"], ["S", "M", "L"]),
        "grade": pd.Categorical(["low", "high", "low"], ["low", "high"], ordered=True),
        "day": pd.PeriodIndex(["2024-02-29", None, "1960-01-01"], freq="D"),
        "time": times.as_unit("us").tz_localize("America/New_York"),
    }
    frame = readRDS(SAVED / name)
    assert_frame_equal(frame, pd.DataFrame(expected, index=["a", "b", "c"]))
    assert np.isnan(frame["real"].to_numpy() * 2)[1]


def test_frames_equal_the_bundled_ones(several):
    assert_frame_equal(several["warpbreaks"], data("warpbreaks"), check_dtype=False)
    assert_frame_equal(several["complete"], data("airquality").dropna(), check_dtype=False)
    assert_frame_equal(several["tibble"], pd.DataFrame({"x": [1.0, 2.0]}, index=[1, 2]))
    assert several["empty"].shape == (0, 5)


def test_a_matrix_column_is_spread_over_columns(several):
    assert several["nested"].iloc[0, :-1].to_dict() == {
        "id": 7,
        "scaled": -1,
        "spectrum.red": 1,
        "spectrum.blue": 3,
        "plain.1": 5,
        "plain.2": 7,
        "named": 1,
    }


def test_other_objects_keep_their_names(several):
    assert_frame_equal(several["x"], data("mtcars").iloc[:2, :3].astype(float))
    pd.testing.assert_series_equal(several["weights"], pd.Series({"a": 1, "b": np.nan}))
    assert {name: list(part) for name, part in several["parts"].items()} == {"n": [3], "label": ["fit"]}


def test_load_makes_variables_only_where_asked():
    scope = {}
    objects = load(SAVED / "several.RData", envir=scope)
    assert scope["tibble"] is objects["tibble"]
    assert "tibble" not in globals()


@pytest.mark.parametrize(
    ("reader", "name", "message"),
    [
        (readRDS, "several.RData", "use load"),
        (load, "kinds.rds", "use readRDS"),
        (readRDS, "write.R", "not a file from R"),
        (readRDS, "absent.rds", "no file"),
        (readRDS, "unmarked.rds", "encoding='cp1252'"),
    ],
)
def test_a_wrong_file_is_refused(reader, name, message):
    with pytest.raises(ValueError, match=message):
        reader(SAVED / name)


def test_two_columns_of_one_name_are_both_kept():
    assert_frame_equal(readRDS(SAVED / "twice.rds"), pd.DataFrame([[1.0, 2.0]], [1], ["a", "a"]))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdata", None)
    with pytest.raises(ImportError, match=r"rlike\[rdata\]"):
        readRDS(SAVED / "kinds.rds")
