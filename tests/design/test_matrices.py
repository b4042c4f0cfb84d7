import numpy as np
import pandas as pd
import polars as pl
import pytest

from rlike import data
from rlike.design.matrices import matrix_data
from rlike.errors import InputError


@pytest.fixture
def trees():
    return data("trees")


def test_frames_and_arrays_of_any_layout_give_one_triangle(trees):
    x, y = trees[["Girth", "Height"]], trees["Volume"]
    expected = trees.cov() * 30
    values = x.to_numpy()
    for same in (
        x,
        x.astype(float),
        np.ascontiguousarray(values),
        np.asfortranarray(values),
        values.tolist(),
    ):
        np.testing.assert_allclose(matrix_data(same, y).triangle().gram(), expected)


def test_new_columns_are_matched_by_name_where_both_have_names(trees):
    x = trees[["Girth", "Height"]]
    design = matrix_data(x, trees["Volume"]).design
    for new in (trees.iloc[:, ::-1], x.to_numpy(), pd.DataFrame(x.to_numpy())):
        np.testing.assert_array_equal(design.read(new).dense(), x)
    np.testing.assert_array_equal(design.read(trees.iloc[2, ::-1]).dense(), x.iloc[[2]])
    with pytest.raises(InputError, match="'Height'"):
        design.read(trees[["Girth", "Volume"]])
    with pytest.raises(InputError, match="3 columns"):
        design.read(trees.to_numpy())


@pytest.mark.parametrize(
    ("cell", "message"), [(np.nan, "'Height' of 'x' is missing"), (np.inf, "'Height' of 'x' is infinite")]
)
def test_gaps_are_refused_by_name(trees, cell, message):
    x = trees[["Girth", "Height"]].astype(float)
    x.loc[4, "Height"] = cell
    with pytest.raises(InputError, match=message):
        matrix_data(x, trees["Volume"])


@pytest.mark.parametrize("argument", ["x", "y", "weights", "offset"])
def test_a_masked_entry_is_missing(argument):
    arguments = dict.fromkeys(("x", "y", "weights", "offset"), np.array([1.0, 2, 99]))
    arguments[argument] = np.ma.masked_equal(arguments[argument], 99)
    with pytest.raises(InputError, match=f"'{argument}' is missing .* row '3'"):
        matrix_data(**arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": [[1, 2], [3], [4, 5]]}, "'x' holds"),
        ({"x": {"a": [1, 2, 3], "b": [1]}}, "'b' of 'x' must be a vector of 3"),
        ({"x": {"a": np.eye(3)}}, "'a' of 'x' must be a vector of 3"),
        ({"x": [1, 2, 3], "weights": pd.Categorical([4, 6, 8])}, "'weights' .* a factor"),
    ],
)
def test_what_is_no_matrix_of_numbers_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        matrix_data(y=[1, 2, 4], **arguments)


@pytest.mark.parametrize("x", [range(1, 4), pl.Series([1, 2, 3])])
def test_any_vector_is_one_column(x):
    assert matrix_data(x, [1, 2, 4]).predictors.dense().tolist() == [[1], [2], [3]]
