"""Every common type, in every format that R writes. The expected values are those in saved/write.R."""

import gzip
import io
import pickle
import struct
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from pandas.testing import assert_frame_equal, assert_series_equal

from rlike import coef, contrasts, data, lm, load, predict, readRDS
from rlike.errors import InputError, RlikeWarning
from rlike.expressions.carried import carried_contrast
from rlike.files.r_objects import Unconverted

SAVED = Path(__file__).parent / "saved"
FORMATS = ["", "_version_2", "_ascii", "_hexadecimal", "_native"]
CARS = data("cars").astype(float)

# What each object holds, with None for NA.
VALUES = {
    "down": [10, 9, 8, 7, 6, 5, 4, 3, 2, 1],
    "through_zero": [1, 0, -1, -2],
    "large_down": [3000000002, 3000000001, 3000000000],
    "real_down": [3, 2, 1],
    "integer_text": ["100000", None, "-5"],
    "sequence_text": ["3", "2", "1"],
    "integer_levels": ["100000", "200000", "5"],
    "sorted": {"a": [1], "b": [2.5]},
    "wrapped_integer": [3, 2, 1],
    "wrapped_text": ["a", None],
    "wrapped_logical": [True, None],
    "wrapped_complex": [1j],
    "wrapped_raw": [7],
    "wrapped_list": [[1], ["a"]],
    "numbers": [0.1, None, -np.inf],
    "complex": [1 + 2j, None],
    "raw": [0, 10, 255],
    "null": None,
    "no_text": [],
    "missing_text": [None],
    "awkward_text": ["", "NA", 'a\\?b\n"c" 0x1'],
    "encoded": ["é日本", "é€"],
    "named_text": {"a": ["x"], "b": [None]},
    "named_factor": {"a": ["x"], "b": ["y"]},
    "named_day": {"a": ["2024-02-29"]},
    "na_level": ["a", "<NA>"],
    "no_levels": [None],
    "partly_named": {"": [[1], [2]], "a": [[3]]},
    "twice_named": {"a": [[1], [2]]},
    "with_null": {"a": None, "b": []},
    "pairs": {"a": [1], "b": ["x"]},
    "text_matrix": [["a", "c", "e"], ["b", "d", None]],
    "logical_matrix": [[1, 0], [None, 1]],
    "named_text_matrix": {"u": ["a"], "v": [None]},
    "list_matrix": [[[1], [2]], [["a"], ["b"]]],
    "cube": [[[1, 7], [3, 9], [5, 11]], [[2, 8], [4, 10], [6, 12]]],
    "one_way": {"A": [27], "B": [27]},
    "two_way": {"0": [12, 6], "1": [7, 7]},
    "quarters": {2020.75: [5], 2021: [6], 2021.25: [7]},
    "zoo": {"2024-02-29": [1], "2024-03-01": [2]},
    "xts": {"p": [1, 2]},
    "day": ["2024-02-29", None, "1500-01-01"],
    "integer_day": ["2024-02-29", None, "1500-01-01"],
    "no_zone": ["2024-07-01 12:00:00+00:00"],
    "west": ["2024-07-01 09:00:00-03:00"],
    "rolled": ["2024-01-31 10:00:00+00:00", "2024-03-01 10:00:00+00:00"],
    "twice_one_thirty": ["2024-11-03 01:30:00-04:00", "2024-11-03 01:30:00-05:00"],
    "tibble": {"x": [2, 1], "s": ["a", None]},
    "data_table": {"x": [1, 2], "s": ["a", None]},
    "grouped": {"x": [1, 2], "s": ["a", None]},
    "survey": {"sex": [1, 2, None], "pay": [10, None, None], "wait": [1, 2, None], "at": [1, 60, 3600]},
    "odd": {
        "id": [1, 2],
        "text.1": ["a", None],
        "text.2": ["c", "d"],
        "frame.u": [1.5, 2.5],
        "frame.v": ["p", "q"],
        "record.n": [3, 4],
        "record.d": [5, 6],
        "period.hour": [1, 2],
        **{f"period.{part}": [0, 0] for part in ("Data", "year", "month", "day", "minute")},
        "items": [[1, 2], None],
        "even": [[1, 2], [3, 4]],
        "cube.1": [1, 2],
        "cube.2": [3, 4],
        "cube.3": [5, 6],
        "cube.4": [7, 8],
        "clock": ["2024-03-01 08:30:00+01:00", None],
    },
}


def plain(value):
    """Lists and dicts. A Series gives a list for each label, since labels may repeat."""
    if isinstance(value, pd.DataFrame):
        return {name: plain(column.array) for name, column in value.items()}
    if isinstance(value, pd.Series):
        return {plain(label): plain(value.array[value.index == label]) for label in value.index}
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    if pd.api.types.is_list_like(value):
        return [plain(item) for item in value]
    if pd.isna(value):
        return None
    return str(value) if isinstance(value, pd.Period | pd.Timestamp) else value


@cache
def types(suffix=""):
    return readRDS(SAVED / f"types{suffix}.rds")


@pytest.fixture(scope="module")
def coded():
    return readRDS(SAVED / "coded.rds")


@pytest.fixture(scope="module")
def course():
    with pytest.warns(RlikeWarning) as told:
        objects = load(SAVED / "course.RData")
    (warning,) = told
    return objects, str(warning.message)


@pytest.mark.parametrize("suffix", FORMATS)
def test_values_survive_in_every_format(suffix):
    assert {name: plain(types(suffix)[name]) for name in VALUES} == VALUES


@pytest.mark.parametrize("name", ["double_text", "fixed_text", "scientific_text"])
def test_deferred_text_is_what_r_expands_it_to(name):
    expanded_by_r = plain(types("_version_2")[name])
    assert plain(types()[name]) == expanded_by_r
    assert expanded_by_r[7:10] == [None, None, "NaN"]


def test_types_and_labels():
    found = types()
    assert plain(found["big"]) == [9007199254740993, None, 5]
    assert [str(found[name].dtype) for name in ("down", "real_down", "raw", "day")] == (
        ["int64", "float64", "uint8", "period[D]"]
    )
    assert found["integer_levels"].categories.tolist() == ["5", "100000", "200000"]
    assert found["one_way"].index.name == "wool"
    assert found["three_way"].sel(Hair="Brown", Eye="Blue", Sex="Female") == 34
    assert plain(found["xts"].index) == ["2024-02-29", "2024-03-01"]
    assert found["survey"].iloc[1:].attrs == {
        "label": {"sex": "Sex"},
        "labels": {"sex": {"male": 1, "female": 2}, "pay": {"refused": 99}},
        "units": {"wait": "weeks", "at": "secs"},
    }


def test_row_names_and_empty_frames():
    found = types()
    assert_frame_equal(found["two_rows"], CARS.loc[[7, 3]])
    assert [found[name].shape for name in ("no_columns", "nothing", "no_rows")] == [(3, 0), (0, 0), (0, 9)]
    # With no rows there is no NA to change the type of integers and logicals.
    full = readRDS(SAVED / "kinds.rds").dropna().astype({"whole": "int64", "flag": bool})
    assert_series_equal(found["no_rows"].dtypes, full.dtypes)


REARRANGEMENTS = {
    "as read": lambda d: d,
    "sorted": lambda d: d.sort_values("y").reset_index(drop=True),
    "stacked": lambda d: pd.concat([d.iloc[4:], d.iloc[:4]]),
    "merged": lambda d: pd.DataFrame({"y": d.y.to_numpy(), "other": 1}).merge(d),
    "pickled": lambda d: pickle.loads(pickle.dumps(d)),
}


@pytest.mark.parametrize("rearranged", REARRANGEMENTS.values(), ids=REARRANGEMENTS)
def test_dates_count_days(coded, rearranged):
    frame = rearranged(coded["frame"])
    assert_series_equal(coef(lm("y ~ day", frame)), coded["all"]["day"])
    assert_series_equal(coef(lm("y ~ day", frame[frame.y > 2])), coded["later"]["day"])


def test_a_fit_on_dates_predicts_from_timestamps(coded):
    new = pd.DataFrame({"day": pd.to_datetime(["2020-01-11"])})
    expected = coded["all"]["day"] @ [1, 18272]
    np.testing.assert_allclose(predict(lm("y ~ day", coded["frame"]), new), [expected])


@pytest.mark.parametrize("rearranged", REARRANGEMENTS.values(), ids=REARRANGEMENTS)
def test_a_factor_carries_its_contrasts(coded, rearranged):
    frame = rearranged(coded["frame"]).query("y > 2")
    carried = {name: carried_contrast(frame[name].cat.categories) for name in frame.select_dtypes("category")}
    assert (carried["plain"], carried["named"]) == (None, "contr.helmert")
    assert carried["custom"].suffixes == ("first", "rest")
    assert carried["sum"].matrix.tolist() == [[1, 0], [0, 1], [-1, -1]]
    assert frame["sum"].dtype == frame["plain"].dtype


@pytest.mark.parametrize("rearranged", REARRANGEMENTS.values(), ids=REARRANGEMENTS)
@pytest.mark.parametrize("name", ["plain", "sum", "named", "linear", "custom"])
def test_a_model_uses_a_factors_own_contrasts(coded, name, rearranged):
    frame = rearranged(coded["frame"])
    assert_series_equal(coef(lm(f"y ~ {name}", frame)), coded["all"][name])
    assert_series_equal(coef(lm(f"y ~ {name}", frame[frame.y > 2])), coded["later"][name])


def test_own_contrasts_are_shown_used_for_new_rows_and_can_be_overridden(coded):
    frame = coded["frame"]
    assert contrasts(frame["sum"]).to_numpy().tolist() == [[1, 0], [0, 1], [-1, -1]]
    np.testing.assert_allclose(predict(lm("y ~ sum", frame), pd.DataFrame({"sum": ["c"]})), [23 / 3])
    for fit in lm("y ~ factor(sum)", frame), lm("y ~ sum", frame, contrasts={"sum": "contr.treatment"}):
        np.testing.assert_allclose(coef(fit), coded["all"]["plain"])


def test_contrasts_lapse_with_their_levels(coded):
    column = coded["frame"]["sum"]
    for changed in column[column != "a"].cat.remove_unused_categories(), column.cat.add_categories("d"):
        assert carried_contrast(changed.cat.categories) is None


def test_nothing_in_a_workspace_blocks_its_data_frames(course):
    objects, _ = course
    store = objects["store"]
    for frame in *map(objects.get, ("first", "last", "extended")), store["frame"], objects["study"]["rows"]:
        assert_frame_equal(frame, CARS)
    assert store["self"] is store
    assert objects["study"]["note"] is None
    assert objects["fit"]["coefficients"].to_dict() == pytest.approx(
        {"(Intercept)": 12.04037, "wt": -4.02397}
    )


def test_what_is_not_converted_is_named(course):
    objects, message = course
    kinds = {name: one.kind for name, one in objects.items() if isinstance(one, Unconverted)}
    assert kinds == {
        "plain": "function",
        "compiled": "function",
        "long": "formula",
        "endless": "object",
        "impostor": "object",
    }
    assert all(f"'{name}'" in message for name in kinds)
    assert "10,000,000,000 elements" in message
    assert all(isinstance(one, Unconverted) for one in objects["internals"][:-1])


def test_a_placeholder_replaces_no_variable():
    scope = {"plain": len}
    with pytest.warns(RlikeWarning):
        load(SAVED / "course.RData", envir=scope)
    assert scope["plain"] is len
    assert "first" in scope


def test_workspaces_of_any_size_and_format():
    assert plain(load(SAVED / "many.RData")) == {f"v{at}": [at] for at in range(1, 1501)}
    assert load(SAVED / "nothing.RData") == {}
    assert_frame_equal(load(SAVED / "ascii.RData")["cars"], CARS)


def test_unmarked_text_is_read_in_the_encoding_named():
    assert readRDS(SAVED / "unmarked.rds", encoding="latin1").town.tolist() == ["Zürich"]
    assert load(SAVED / "unmarked.RData", encoding="cp1252")["unmarked"].town.tolist() == ["Zürich"]
    assert plain(readRDS(SAVED / "types.rds", encoding="cp1251")["encoded"]) == VALUES["encoded"]
    with pytest.warns(RlikeWarning, match="'unmarked' was not read.*encoding="):
        assert_frame_equal(load(SAVED / "unmarked.RData")["cars"], CARS)
    with pytest.raises(InputError, match="no known encoding"):
        readRDS(SAVED / "types.rds", encoding="klingon")


def test_times_that_pandas_cannot_hold_are_reported():
    with pytest.warns(RlikeWarning, match="day' has infinite.*fraction of a day.*time zone 'PDT'"):
        frame = readRDS(SAVED / "lossy.rds")
    assert plain(frame) == {"day": [None, "1970-01-02"], "time": ["2024-07-01 12:00:00+00:00"] * 2}


@pytest.mark.parametrize("name", ["uncompressed.rds", "kinds.rds"])
def test_a_file_cut_short_anywhere_is_refused(name):
    content = (SAVED / name).read_bytes()
    for version in {content, gzip.decompress(content) if name == "kinds.rds" else content}:
        for length in range(len(version)):
            with pytest.raises(InputError, match="Cannot read"):
                readRDS(io.BytesIO(version[:length]))


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(-(10**9), 10**9), st.integers(2, 200), st.sampled_from([1, -1]))
def test_a_compact_sequence_has_every_element(first, count, step):
    stored = gzip.decompress((SAVED / "types.rds").read_bytes())
    patched = stored.replace(struct.pack(">3d", 10, 10, -1), struct.pack(">3d", count, first, step))
    assert readRDS(io.BytesIO(patched))["down"].tolist() == list(range(first, first + step * count, step))
