import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from rlike import cor, var
from rlike.errors import InputError, RlikeWarning


@pytest.mark.parametrize("method", ["pearson", "spearman", "kendall"])
@pytest.mark.parametrize("rows", [15, 300])
def test_agrees_with_pandas_on_ties_and_gaps(method, rows):
    rng = np.random.default_rng(rows)
    frame = pd.DataFrame(rng.normal(size=(rows, 4)).round(1)).mask(rng.random((rows, 4)) < 0.1)
    assert_allclose(cor(frame, use="pairwise", method=method), frame.corr(method), atol=1e-14)
    assert_allclose(cor(frame, use="complete", method=method), frame.dropna().corr(method), atol=1e-14)
    assert_allclose(cor(frame[[0]], frame, "pairwise", method), frame.corr(method)[:1], atol=1e-14)
    assert np.isnan(cor(frame[0], frame.sum(axis=1, skipna=False), method=method))


def test_many_blocks_and_a_large_offset():
    x = np.random.default_rng(0).integers(100, size=(70_000, 4)).astype(float)
    assert_allclose(cor(x + 1e9), np.corrcoef(x.T), atol=1e-12)


def test_pairwise_keeps_its_digits_where_shared_rows_lie_far_from_the_mean():
    x, y = [1e9 + 1, 1e9 + 2, 1e9 + 4, 0], [1, 3, 2, np.nan]
    assert cor(x, y, use="pairwise") == pytest.approx(np.corrcoef([1, 2, 4], y[:3])[0, 1])


def test_a_constant_column_warns_by_name():
    with pytest.warns(RlikeWarning, match="'tenth'"):
        found = cor(pd.DataFrame({"x": np.arange(7), "tenth": 0.1}))
    assert_allclose(found, [[1, np.nan], [np.nan, 1]])


@pytest.mark.parametrize("arguments", [([1, 2],), ([1, 2], [1, 2, 3]), ([1, None], [None, 2], "complete")])
def test_unusable_input(arguments):
    with pytest.raises(InputError):
        cor(*arguments)


def test_a_constant_has_no_variance_at_all():
    assert var([0.1] * 3) == var([0.1] * 3, [1, 2, 4]) == 0
    assert np.isnan(var([np.nan], na_rm=True))
