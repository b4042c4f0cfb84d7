import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from rlike.errors import InputError
from rlike.expressions.convert import as_pandas, as_value
from rlike.expressions.values import Factor, Logical, Matrix, Numeric
from tests.expressions.helpers import plain


def arrow(items, kind):
    return pd.arrays.ArrowExtensionArray(pa.array(items, kind))


def test_numbers_and_codes_are_not_copied():
    numbers, categorical = np.arange(5, dtype=np.int32), pd.Categorical(list("aba"))
    assert as_value(numbers, "x").values is numbers
    assert np.shares_memory(as_value(categorical, "x").codes, categorical.codes)


@pytest.mark.parametrize(
    "column",
    [
        [1, None, 3],
        (1.0, np.nan, 3),
        [Decimal(1), None, Decimal(3)],
        np.ma.array([1, 2, 3], mask=[0, 1, 0]),
        pd.Series([1, pd.NA, 3], dtype=object),
        *(pd.Series([1, None, 3], dtype=dtype) for dtype in ("Int8", "UInt64", "Float32", "int64[pyarrow]")),
        pd.arrays.SparseArray([1, np.nan, 3]),
        arrow([Decimal(1), None, Decimal(3)], pa.decimal128(5, 2)),
        pd.to_timedelta([1, None, 3], unit="s"),
        arrow([1000, None, 3000], pa.duration("ms")),
        [datetime.timedelta(seconds=1), None, datetime.timedelta(seconds=3)],
    ],
)
def test_numbers_in_any_storage(column):
    value = as_value(column, "x")
    assert isinstance(value, Numeric)
    assert not value.unit
    assert_array_equal(value.values, [1, np.nan, 3])


@pytest.mark.parametrize("dtype", [object, "boolean", "bool[pyarrow]"])
def test_logicals_in_any_storage(dtype):
    value = as_value(pd.Series([True, None, False], dtype=dtype), "x")
    assert isinstance(value, Logical)
    assert value.codes.tolist() == [1, -1, 0]


@pytest.mark.parametrize(
    "dtype",
    [
        object,
        "str",
        "string[python]",
        "string[pyarrow]",
        pd.ArrowDtype(pa.string()),
        pd.ArrowDtype(pa.large_string()),
    ],
)
def test_text_in_any_storage(dtype):
    value = as_value(pd.Series(["B", None, "a", "B"], dtype=dtype), "x")
    assert (value.levels, value.codes.tolist(), value.is_text) == (("a", "B"), [1, -1, 0, 1], True)


@pytest.mark.parametrize("dtype", ["U", "T"])
def test_numpy_text(dtype):
    texts = ["ab", "B", "", "ba", "é", "ab"]
    value = as_value(np.array(texts, dtype)[::-1], "x")
    assert plain(value) == texts[::-1]
    assert value.levels == ("", "ab", "B", "ba", "é")


def test_texts_with_the_same_hash_stay_apart():
    # These two Thue-Morse words collide under every polynomial hash modulo 2^64.
    texts = ["".join(pair[place.bit_count() % 2] for place in range(2048)) for pair in ("ab", "ba")]
    assert plain(as_value(np.array(texts), "x")) == texts


@pytest.mark.parametrize(
    ("categories", "levels"),
    [
        ([4.0, 1e5, 0.5], ("4", "1e+05", "0.5")),
        ([100000, 2**60 + 1], ("100000", "1152921504606846977")),
        ([True, False], ("TRUE", "FALSE")),
        (np.array([0.1, 2], np.float32), ("0.1", "2")),
        (pd.to_datetime(["2024-01-02", "2024-01-01"]), ("2024-01-02", "2024-01-01")),
        (pd.period_range("2024-01", periods=2, freq="M"), ("2024-01", "2024-02")),
    ],
)
def test_categories_keep_their_order_and_get_rs_texts(categories, levels):
    column = pd.Categorical(categories, categories, ordered=True)
    for _ in ("first", "cached"):
        value = as_value(column, "x")
        assert (value.levels, value.ordered) == (levels, True)


def test_an_arrow_dictionary_is_a_factor():
    value = as_value(arrow(["z", "a", None], pa.dictionary(pa.int8(), pa.string())), "x")
    assert plain(value) == ["z", "a", None]


@pytest.mark.parametrize(
    "column",
    [
        [datetime.date(1970, 1, 3), None],
        np.array(["1970-01-03", "NaT"], "M8[D]"),
        arrow([datetime.date(1970, 1, 3), None], pa.date32()),
        pd.PeriodIndex(["1970-01-03", None], freq="D"),
    ],
)
def test_dates_count_days(column):
    value = as_value(column, "x")
    assert value.unit == "days"
    assert_array_equal(value.values, [2, np.nan])


@pytest.mark.parametrize(
    "column",
    [
        *(np.array(["1970-01-01T01", "NaT"], f"M8[{unit}]") for unit in ("h", "s", "ms", "us", "ns")),
        pd.to_datetime(["1970-01-01 02:00", None]).tz_localize("Europe/Paris"),
        [datetime.datetime(1970, 1, 1, 1), None],
        arrow([3600, None], pa.timestamp("s", "Asia/Tokyo")),
        pd.PeriodIndex(["1970-01-01 01:00", None], freq="h"),
    ],
)
def test_timestamps_count_seconds(column):
    value = as_value(column, "x")
    assert value.unit == "seconds"
    assert_array_equal(value.values, [3600, np.nan])


def test_a_frame_of_numbers_is_a_matrix():
    value = as_value(pd.DataFrame({"a": pd.array([1, None]), 2: [True, False]}), "x")
    assert isinstance(value, Matrix)
    assert value.names == ("a", "2")
    assert_array_equal(value.values, [[1, 1], [np.nan, 0]])


@pytest.mark.parametrize(
    "column",
    [
        [1, "a"],
        [1j],
        np.array([1j]),
        [b"a"],
        [[1], [1, 2]],
        pd.Series([[1], [2]]),
        np.zeros((2, 2, 2)),
        {"a": 1},
        [10**400],
        range(10**30),
        [["a", "b"]],
        pd.DataFrame({"a": ["x"]}),
        [datetime.datetime(2020, 1, 1), datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC)],
    ],
)
def test_an_unusable_column_is_named(column):
    with pytest.raises(InputError, match="'price'"):
        as_value(column, "price")


def test_back_to_pandas_is_a_copy():
    codes = np.array([1, -1, 0], np.int8)
    column = as_pandas(Factor(codes, ("b", "a"), ordered=True))
    column[0] = "b"
    assert codes.tolist() == [1, -1, 0]
    assert (column.categories.tolist(), column.ordered) == (["b", "a"], True)
