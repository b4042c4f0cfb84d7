import copy
import gzip
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rlike import summary
from rlike.base.column_summary import summarize
from rlike.errors import InputError

DTYPES = {"whole": "Int64", "logical": "boolean", "text": "str"}
TIME_UNITS = {"date": "D", "time": "s"}


def read_cases(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def column_of(column):
    kind, values = column["kind"], column["values"]
    if kind in DTYPES:
        return pd.array(values, DTYPES[kind])
    if kind == "factor":
        return pd.Categorical(values, column["levels"])
    numbers = np.array([np.nan if text == "NA" else float.fromhex(text) for text in values])
    return pd.to_datetime(numbers, unit=TIME_UNITS[kind]) if kind in TIME_UNITS else numbers


def printouts(case):
    """Pairs of rlike's lines and R's."""
    frame = pd.DataFrame({column["name"]: column_of(column) for column in case["columns"]})
    yield summarize(frame).format().split("\n"), case["want"]
    for column in case["columns"]:
        yield summarize(frame[column["name"]]).format().split("\n"), column["want"]


def test_random_frames_print_as_in_r():
    for case in read_cases(Path(__file__).with_name("columns.jsonl.gz")):
        for got, want in printouts(case):
            assert got == want


@pytest.mark.parametrize(
    ("values", "options", "last_line"),
    [
        ([1, np.inf, -np.inf], {}, "   -Inf    -Inf       1             Inf     Inf "),
        (np.array([]), {}, " " * 48),
        (np.full(4, np.nan), {}, "     NA      NA      NA     NaN      NA      NA       4 "),
        ([1.234567, 2.345678, 11], {"digits": 2}, "    1.2     1.8     2.3     4.9     6.7    11.0 "),
        (pd.Categorical([*"abcb", None]), {"maxsum": 3}, "      2       2       1 "),
        (pd.Categorical([]), {}, "integer(0)"),
        (
            pd.to_timedelta([1, 2, None, 4], unit="D"),
            {},
            "  1.000   1.500   2.000   2.333   3.000   4.000       1 ",
        ),
        (np.arange(1, 7).reshape(2, 3).T, {}, " Max.   :3.0   Max.   :6.0  "),
        (pd.DataFrame({"a": [1.234567, 2.345678, 11]}), {"digits": 7}, " Max.   :11.000000  "),
        (pd.DataFrame(), {}, "< table of extent 0 x 0 >"),
    ],
)
def test_edges_print_as_in_r(values, options, last_line):
    assert str(summarize(values, **options)).split("\n")[-1] == last_line


def test_missing_values_do_not_wipe_out_tiny_numbers():
    without, with_missing = (
        str(summarize([1.5e-12, 4e-12, *gap])).split("\n")[1].split() for gap in ([], [None])
    )
    assert with_missing == [*without, "1"]
    assert float(without[0]) == 1.5e-12


def test_times_show_their_own_clock():
    times = pd.to_datetime(["2020-01-01 10:00", "2020-01-01 12:00"]).tz_localize("America/New_York")
    assert summarize(times)["Mean"] == pd.Timestamp("2020-01-01 11:00")


def test_parts_are_found_by_name():
    summary = summarize(pd.DataFrame({"age": [1, 2, 6], "wait": pd.to_timedelta([1, 2, 3], unit="h")}))
    assert summary["age"]["Mean"] == 3
    assert str(pickle.loads(pickle.dumps(summary))) == str(copy.deepcopy(summary)) == str(summary)
    assert "3.0 hours" in summary.to_markdown()
    with pytest.raises(InputError, match="Did you mean 'age'"):
        summary["ag"]


@pytest.mark.parametrize("values", [(1, 2, 3), range(1, 4), pd.Index([1, 2, 3])])
def test_any_sequence_is_summarized(values):
    assert summary(values).tolist() == [1, 1.5, 2, 2, 2.5, 3]
