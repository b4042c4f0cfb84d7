"""glmnet on a Dask DataFrame against the same rows in memory."""

import dask
import dask.dataframe as dd
import numpy as np
import pytest

from rlike import cv_glmnet, data, glmnet, set_seed
from rlike.errors import InputError

CARS = data("mtcars").reset_index(drop=True)
SPREAD = dd.from_pandas(CARS, npartitions=3)
FORMULA = "mpg ~ wt + qsec + factor(cyl) + offset(drat)"


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def test_weights_offsets_and_exact_refits_equal_memory():
    spread, whole = (glmnet(FORMULA, rows, weights="hp", alpha=0.5) for rows in (SPREAD, CARS))
    assert spread.offset
    np.testing.assert_allclose(spread.coef(), whole.coef(), atol=1e-9)
    np.testing.assert_allclose(spread.predict(type="coef", s=0.3), whole.coef(0.3), atol=1e-9)
    lazy = spread.predict(SPREAD, [0.3, 1], exact=True)
    np.testing.assert_allclose(lazy.compute(), whole.predict(CARS, [0.3, 1], exact=True))


@pytest.mark.parametrize("weights", [None, "hp"])
def test_cross_validation_equals_memory(weights):
    def curve(rows):
        set_seed(3)
        return cv_glmnet(FORMULA, rows, weights=weights, nfolds=4).tidy()

    np.testing.assert_allclose(curve(SPREAD), curve(CARS))


@pytest.mark.parametrize("options", [{"family": "poisson"}, {"type_measure": "mae"}, {"keep": True}])
def test_what_needs_rows_says_so(options):
    with pytest.raises(InputError, match="all rows in memory"):
        cv_glmnet("carb ~ wt + qsec", SPREAD, **options)
