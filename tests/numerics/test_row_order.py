"""Rows of very different weights and sizes give one fit, in whatever order they come."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from rlike import coef, glm, glmnet, lm
from rlike.numerics.blocks import Rows
from rlike.numerics.triangle import merge_all, triangle_of, triangles_by_fold


def far_and_near(count, top=1e14):
    """The error grows with x, and the half of the rows that weigh almost nothing comes first."""
    rng = np.random.default_rng(0)
    x = np.r_[top * (1 + rng.random(count // 2)), 1 + 9 * rng.random(count // 2)]
    y = 3 + 2 * x + 0.1 * x * rng.normal(size=count)
    return pd.DataFrame({"x": x, "z": rng.normal(size=count), "y": y, "w": x**-2})


def by_lstsq(rows):
    root = np.sqrt(rows.w.to_numpy())
    return np.linalg.lstsq(np.c_[root, rows.x * root, rows.z * root], rows.y * root)[0]


def covariances(values, weights):
    centred = values - weights @ values / weights.sum()
    return centred.T * weights @ centred


FITS = {
    "lm": lambda rows: lm("y ~ x + z", rows, weights="w"),
    "glm": lambda rows: glm("y ~ x + z", "quasi", rows, weights="w"),
    "dask": lambda rows: lm("y ~ x + z", dd.from_pandas(rows, npartitions=4), weights="w"),
    "glmnet": lambda rows: glmnet(rows[["x", "z"]], rows.y, weights=rows.w, lambda_=0, thresh=1e-20),
    "sparse glmnet": lambda rows: glmnet(
        sparse.csc_array(rows[["x", "z"]]), rows.y, weights=rows.w, lambda_=0, thresh=1e-20
    ),
}


@pytest.mark.parametrize("name", FITS)
@pytest.mark.parametrize("step", [1, -1])
def test_a_weighted_fit_is_that_of_the_scaled_rows(name, step):
    rows = far_and_near(40_000)[::step].reset_index(drop=True)
    assert_allclose(np.ravel(coef(FITS[name](rows))), by_lstsq(rows), rtol=1e-8)


@given(st.permutations(range(6)))
def test_triangles_merge_alike_in_any_order(order):
    values = far_and_near(60).to_numpy()
    parts = [triangle_of(Rows.of(part[:, :3], part[:, 3])) for part in np.split(values, 6)]
    merged = merge_all(parts[at] for at in order)
    assert_allclose(merged.means, np.average(values[:, :3], axis=0, weights=values[:, 3]), rtol=1e-11)
    assert_allclose(merged.gram(), covariances(values[:, :3], values[:, 3]), rtol=1e-10)


def wide_enough_for_segments():
    values = np.random.default_rng(1).normal(size=(66_000, 16))
    return values, Rows.of(values).segments()[1].start


def test_a_later_segment_may_start_with_far_light_rows():
    values, _ = wide_enough_for_segments()
    values, weights = np.tile(values, (2, 1)), np.ones(2 * len(values))
    rows = Rows.of(values, weights)
    start = rows.segments()[1].start
    far = slice(start, start + rows.block_rows)
    values[far, 0] += 1e7
    weights[far] = 1e-14
    assert_allclose(triangle_of(rows).gram()[0, 0], covariances(values, weights)[0, 0], rtol=1e-11)


def test_an_outlier_in_one_fold_does_not_spoil_another():
    values, start = wide_enough_for_segments()
    folds = (np.arange(len(values)) != start) * (1 + np.arange(len(values)) % 2)
    values[start, 0] = 1e9
    found = triangles_by_fold(Rows.of(values), folds, 3)[1]
    expected = covariances(values[folds == 1], np.ones(np.count_nonzero(folds == 1)))[0, 0]
    assert found is None or found.gram()[0, 0] == pytest.approx(expected, rel=1e-11)
