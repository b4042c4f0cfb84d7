import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings, strategies as st

from rlike import aggregate, cbind, cov2cor, data, expand_grid, factor, median, quantile, sd, seq
from rlike.errors import InputError


def test_a_sequence_of_whole_numbers_indexes_a_list():
    letters = list("abcd")
    assert [letters[at] for at in seq(0, 3)] == [letters[at] for at in seq(1, 4) - 1] == letters
    assert letters[seq(0, 3)[2]] == letters[seq(0, 3).tolist()[2]] == "c"
    assert pd.Series(letters).iloc[seq(0, 3)[1]] == "b"


def test_powers_of_a_sequence_are_floats():
    assert (10 ** seq(2, -2)).tolist() == pytest.approx([100, 10, 1, 0.1, 0.01])
    for values in (seq(1, 100), np.asarray(seq(1, 100)), pd.DataFrame({"x": seq(1, 100)}).x):
        assert np.asarray(values**20)[-1] == pytest.approx(1e40)
    # An integer scalar of NumPy 2.0 gives an int no say in its own powers.
    scalars = [] if np.__version__.startswith("2.0.") else [np.int64(100)]
    for base in (np.array([100]), pd.Series([100]), 100, *scalars):
        assert [float(np.max(base**k)) for k in seq(-1, 20, 21)] == pytest.approx([0.01, 1e40])


def test_a_sequence_holds_fractions_and_sums_to_a_number():
    values = seq(1, 3)
    values[0] = 0.5
    assert (list(values), values.sum(), type(values / 2)) == ([0.5, 2, 3], 5.5, np.ndarray)
    assert seq(1, 4).reshape(2, 2).tolist() == [[1, 2], [3, 4]]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from("ab"), st.integers(-9, 9)), min_size=1))
def test_aggregate_is_pandas_groupby_with_the_first_variable_fastest(rows):
    d = pd.DataFrame(rows, columns=["g", "h", "y"])
    for ours, theirs in ((median, "median"), (sd, "std"), (lambda v: v[-1], "last"), (len, "size")):
        expected = d.groupby(["h", "g"]).y.agg(theirs).reset_index()
        found = aggregate("y ~ g + h", d, ours)
        np.testing.assert_allclose(found[["g", "y"]].astype(float), expected[["g", "y"]].astype(float))
        assert found.h.tolist() == expected.h.tolist()


def test_a_function_cannot_change_the_users_data():
    d = data("mtcars")
    aggregate("mpg ~ 1", d, lambda v: v.sort() or v[0])
    median(d.mpg), quantile(d.mpg)
    assert d.equals(data("mtcars"))


def test_results_keep_their_library_and_their_types():
    frame = pl.DataFrame({"g": ["b", "a", "b"], "y": [1, 2, 4]})
    assert aggregate("y ~ g", frame, "sum").to_dict(as_series=False) == {"g": ["a", "b"], "y": [2, 5]}
    assert cbind(frame, z=0).columns == ["g", "y", "z"]
    assert cbind(f=factor(["u", "v"]), y=[1, 2]).f.tolist() == ["u", "v"]
    days = [datetime.date(2020, 1, day) for day in (1, 3, 9)]
    assert median(days) == quantile(days, 0.5) == np.datetime64("2020-01-03")
    assert expand_grid(day=days, k=[1, 2]).shape == (6, 2)


def test_cbind_takes_names_from_variables():
    a, b = np.arange(3), np.ones((3, 2))
    assert list(cbind(a, b)) == ["a", "V2", "V3"]
    assert cbind(1, a + 1).tolist() == [[1, 1], [1, 2], [1, 3]]
    with pytest.raises(InputError, match="length"):
        cbind(a, [1, 2])


def test_cov2cor_refuses_what_is_no_covariance():
    for matrix in ([[1, 2, 3], [4, 5, 6]], [[-1, 0], [0, 1]]):
        with pytest.raises(InputError, match="'V'"):
            cov2cor(matrix)
