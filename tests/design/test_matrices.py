import numpy as np
import pandas as pd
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


def test_a_shuffled_response_is_matched_by_index(trees):
    shuffled = trees["Volume"].sample(frac=1, random_state=1)
    np.testing.assert_array_equal(matrix_data(trees[["Girth"]], shuffled).y, trees["Volume"])


@pytest.mark.parametrize(
    ("cell", "message"), [(np.nan, "'Height' of 'x' is missing"), (np.inf, "'Height' of 'x' is infinite")]
)
def test_gaps_are_refused_by_name(trees, cell, message):
    x = trees[["Girth", "Height"]].astype(float)
    x.loc[4, "Height"] = cell
    with pytest.raises(InputError, match=message):
        matrix_data(x, trees["Volume"])
