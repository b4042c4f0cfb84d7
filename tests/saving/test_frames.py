"""Frames and vectors through saveRDS."""

import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings, strategies as st

from rlike import as_factor, data, example_file, read_dta, readRDS, saveRDS
from rlike.files.r_writer import serialized
from rlike.files.to_r import r_frame

TIMES = pd.DatetimeIndex(["2021-03-01 10:00:00.25", None, "1969-07-20"]).as_unit("us")
COLUMNS = {
    "double": [1.5, np.nan, -np.inf],
    "integer": [1, -2, 2**31 - 1],
    "long": [1, -(2**31), 2**40],
    "longer": pd.array([2**62 + 1, None, 0], "Int64"),
    "single": np.array([0.1, np.nan, 3], np.float32),
    "logical": [True, False, True],
    "maybe": pd.array([True, None, False]),
    "text": pd.Series(["é€", np.nan, "NA"], dtype="str").array,
    "factor": pd.Categorical(["b", None, "a"], ["b", "c", "a"], ordered=True),
    "numbered": pd.Categorical([4, 8, 6]),
    "clock": TIMES,
    "zoned": TIMES.tz_localize("America/New_York"),
    "offset": TIMES.tz_localize(datetime.timezone(datetime.timedelta(hours=5, minutes=30))),
    "day": TIMES.to_period("D"),
    "month": TIMES.to_period("M"),
    "duration": TIMES - TIMES[0],
}
INDEXES = {
    "default": pd.RangeIndex(3),
    "R's": pd.RangeIndex(1, 4),
    "filtered": pd.Index([7, 0, 2]),
    "repeated": pd.Index([1, 1, 2]),
    "named": pd.Index([5, 6, 9], name="id"),
    "text": pd.Index(["a", "b", "c"]),
    "repeated text": pd.Index(["a", "a", "a.1"]),
    "times": TIMES,
    "levels": pd.MultiIndex.from_arrays([["a", "a", "b"], [1, 2, 1]], names=["firm", None]),
}


def again(value, folder, **options):
    saveRDS(value, folder / "value.rds", **options)
    return readRDS(folder / "value.rds")


@pytest.mark.parametrize("index", INDEXES)
def test_a_frame_and_a_series_come_back_with_their_types_and_labels(index, tmp_path):
    frame = pd.DataFrame(COLUMNS).set_axis(INDEXES[index])
    before = frame.copy()
    pd.testing.assert_frame_equal(again(frame, tmp_path), before)
    pd.testing.assert_series_equal(again(frame.double, tmp_path), before.double, check_names=False)
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("compress", [True, False, "bzip2", "xz"])
def test_each_compression(compress, tmp_path):
    values = np.random.default_rng(1).integers(9, size=600_000 if compress is True else 10) / 2
    assert np.array_equal(again(values, tmp_path, compress=compress), values)


def test_the_bytes_are_those_that_r_writes():
    # R's saveRDS wrote this frame of five types with version = 2 and compress = FALSE.
    path = Path(__file__).with_name("from_r.rds")
    assert serialized(r_frame(readRDS(path)), None)[14:] == path.read_bytes()[14:]


def test_value_labels_and_variable_labels(tmp_path):
    survey = read_dta(example_file("birthwt.dta"))
    back = again(survey, tmp_path)
    pd.testing.assert_frame_equal(as_factor(back), as_factor(survey), check_dtype=False)
    assert back.attrs["label"] == survey.attrs["label"]


def test_other_containers(tmp_path):
    cars = data("mtcars")
    back = again({"m": np.arange(6).reshape(2, 3), "none": None, "polars": pl.from_pandas(cars)}, tmp_path)
    assert back["m"].tolist() == [[0, 1, 2], [3, 4, 5]]
    assert back["none"] is None
    pd.testing.assert_frame_equal(back["polars"], cars.reset_index(drop=True))
    assert again(cars[:0], tmp_path).shape == (0, 11)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.text(st.characters(min_codepoint=1, codec="utf-8")), st.floats()), min_size=1))
def test_any_text_and_number(tmp_path_factory, rows):
    frame = pd.DataFrame(rows, columns=["text", "number"])
    pd.testing.assert_frame_equal(again(frame, tmp_path_factory.mktemp("any")), frame, check_exact=True)
