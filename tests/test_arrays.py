import pickle

import numpy as np
import pandas as pd
import pytest

from rlike.arrays import labels_in, series


@pytest.mark.parametrize("name", [None, "estimate"])
def test_a_result_is_the_series_that_pandas_would_build(name):
    values = np.array([1.5, np.nan, -2.0])
    found, expected = series(values, ["a", "b", "c"], name), pd.Series(values.copy(), list("abc"), name=name)
    values[0] = 0
    for one in (found, pickle.loads(pickle.dumps(found)), found.copy()):
        pd.testing.assert_series_equal(one, expected)
        assert repr(one) == repr(expected)
    view = found[:]
    found["b"], found.name, found.attrs["unit"] = 7, "other", "kg"
    assert found.tolist() == [1.5, 7, -2]
    assert view.name == name


def test_labels_must_match_the_values():
    with pytest.raises(ValueError, match="Length"):
        series(np.zeros(3), ["a", "b"])


@pytest.mark.parametrize("labels", [["a", "é"], ["a", None], [1, 2], [("a", 1), ("b", 2)], []])
def test_labels_are_read_as_pandas_reads_them(labels):
    index = pd.Index(labels)
    assert list(map(str, labels_in(index))) == list(map(str, index.tolist()))
