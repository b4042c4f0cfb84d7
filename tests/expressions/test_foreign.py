import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_equal

from rlike import coef, lm
from rlike.errors import InputError
from rlike.expressions.convert import as_value
from rlike.expressions.values import kind
from tests.expressions.helpers import plain

NOON = datetime.datetime(2024, 1, 1, 12)


@pytest.mark.parametrize(
    "make", [pl.Series, pa.array, lambda items: pa.chunked_array([items[:1], items[1:]])]
)
@pytest.mark.parametrize(
    "items",
    [
        [1, 2],
        [1, None],
        [0.5, None],
        [True, None, False],
        ["B", None, "a", "B"],
        [Decimal("1.5"), None],
        [NOON.date(), None],
        [NOON, None],
        [pd.Timestamp(NOON, tz="Asia/Tokyo").to_pydatetime(), None],
        [datetime.timedelta(hours=1), None],
        [None, None],
    ],
)
def test_a_column_reads_as_its_list_does(make, items):
    found, expected = as_value(make(items), "x"), as_value(items, "x")
    assert kind(found) == kind(expected)
    assert_equal(plain(found), plain(expected))
    for part in ("levels", "unit", "zone"):
        assert str(getattr(found, part, None)) == str(getattr(expected, part, None))


@pytest.mark.parametrize(
    ("column", "levels"),
    [
        (pl.Series(["B", None, "a"], dtype=pl.Enum(["z", "B", "a"])), ("z", "B", "a")),
        (pl.Series(["B", None, "a"], dtype=pl.Categorical), ("a", "B")),
        (pa.DictionaryArray.from_arrays([1, None, 2], ["z", "B", "a"]), ("z", "B", "a")),
        (pa.array(["B", None, "a"], pa.string_view()), ("a", "B")),
    ],
)
def test_levels(column, levels):
    found = as_value(column, "x")
    assert (found.levels, found.ordered, plain(found)) == (levels, False, ["B", None, "a"])


@pytest.mark.parametrize("make", [pl.Series, pa.array])
def test_numbers_are_not_copied(make):
    numbers = np.arange(5.0)
    assert np.shares_memory(as_value(make(numbers), "x").values, numbers)


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table])
def test_frames(make):
    found = as_value(make({"a": [1, None], "b": [True, False]}), "x")
    assert found.names == ("a", "b")
    assert_equal(found.values, [[1, 1], [np.nan, 0]])
    with pytest.raises(InputError, match="'word' is text"):
        as_value(make({"word": ["a"]}), "x")


@pytest.mark.parametrize("column", [pl.Series([[1]]), pa.array([[1]]), pl.col("a"), pl.LazyFrame({"a": [1]})])
def test_an_unusable_column_is_named(column):
    with pytest.raises(InputError, match="'price'"):
        as_value(column, "price")


@pytest.mark.parametrize("held", [["a", None, "b", "a"], [1.0, float("nan"), 2.0, 1.0]])
@pytest.mark.parametrize("chunks", [1, 2])
def test_a_dictionary_may_hold_a_null_or_a_value_twice(held, chunks):
    parts = [pa.DictionaryArray.from_arrays(pa.array([0, 3, 1, 2, 2, None]), pa.array(held))]
    parts += [pa.DictionaryArray.from_arrays(pa.array([3, 0, 2, 1, 1, None]), pa.array(held[::-1]))]
    rows = pa.table({"y": [1.0, 2, 9, 4, 5, 9] * chunks, "g": pa.chunked_array(parts[:chunks])})
    for frame in (rows, rows.to_pandas(types_mapper=pd.ArrowDtype)):
        assert coef(lm("y ~ g", frame)).tolist() == pytest.approx([1.5, 3])
