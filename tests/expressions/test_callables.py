import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from rlike.errors import RlikeError
from tests.expressions.helpers import plain, predicted, value

X = np.array([4.0, 1, 9])


def test_a_function_cannot_change_the_data():
    def spoil(x, g):
        x[:] = 0
        g[:] = "a"
        return x

    data = {"x": X.copy(), "g": pd.Categorical(list("abb"))}
    value("spoil(x, g)", spoil=spoil, **data)
    assert_array_equal(data["x"], X)
    assert list(data["g"]) == list("abb")


def test_constants_arrive_as_python_scalars_and_columns_as_arrays():
    seen = []

    def spy(x, *constants, **named):
        seen.append((x.shape, constants, named))
        return x

    variables = {"spy": spy, "n": 3}
    predicted("spy(x, n, 0.5, NULL, how = 'a', flag = TRUE)", {"x": X, **variables}, {"x": [7], **variables})
    assert [seen[0], seen[-1]] == [
        (shape, (3, 0.5, None), {"how": "a", "flag": True}) for shape in ((3,), (1,))
    ]


def test_the_users_own_function_hides_rs_but_an_imported_one_does_not():
    assert_array_equal(plain(value("scale(x)", x=X, scale=lambda x: x / 2)), X / 2)
    assert_array_equal(plain(value("log(x)", x=X, log=math.log)), np.log(X))
    assert_array_equal(plain(value("round(x, digits = 1)", x=X, round=np.round)), X)


@pytest.mark.parametrize(("function", "expected"), [(lambda x: x**0.5, [5, 6]), (np.max, [9])])
def test_new_rows_get_a_row_by_row_result_or_the_fitted_summary(function, expected):
    result = predicted("f(x)", {"x": X, "f": function}, {"x": [25, 36], "f": function})
    assert_array_equal(plain(result), expected)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x - x.mean(),
        lambda x: x / x.max(),
        lambda x: x - x.min(),
        np.cumsum,
        lambda x: pd.cut(x, 2),
        np.diff,
    ],
)
def test_a_function_of_the_other_rows_refuses_new_ones(function):
    fitted = {"x": X, "f": function}
    assert_array_equal(plain(predicted("f(x)", fitted, fitted)), plain(value("f(x)", **fitted)))
    with pytest.raises(RlikeError, match="new rows"):
        predicted("f(x)", fitted, {"x": [25, 36, 49], "f": function})


def test_an_object_reaches_a_function_but_no_operator():
    variables = {"held": {"values": X}, "f": lambda held: held["values"]}
    assert_array_equal(plain(value("f(held)", **variables)), X)
    with pytest.raises(RlikeError, match="new rows"):
        predicted("f(held)", variables, variables)
    with pytest.raises(RlikeError, match="'held' is a dict"):
        value("f(held + 1)", **variables)


def test_a_failure_names_the_call():
    with pytest.raises(RlikeError, match=r"f\(x\) failed with TypeError"):
        value("f(x)", x=X, f=math.sqrt)
