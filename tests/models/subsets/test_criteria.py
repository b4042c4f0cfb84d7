import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from rlike import criteria, data, lm, regsubsets
from rlike.errors import ArgumentError, InputError


@pytest.fixture(scope="module")
def cars():
    return data("mtcars")


def test_loocv_is_that_of_refitting_without_each_row(cars):
    errors = [
        cars.mpg[row] - lm("mpg ~ cyl + wt", cars.drop(index=row)).predict(cars.loc[[row]]).item()
        for row in cars.index
    ]
    assert criteria(regsubsets("mpg ~ .", cars)).loocv[2] == pytest.approx(np.mean(np.square(errors)))


def test_several_fits_share_the_error_variance_of_the_largest(cars):
    small, large = lm("mpg ~ wt", cars), lm("mpg ~ wt + hp + qsec", cars)
    table = criteria({"small": small, "large": large})
    assert table.cp["large"] == pytest.approx(4)
    assert table.cp["small"] == pytest.approx(small.deviance() / large.sigma() ** 2 - 32 + 4)
    assert criteria([small, large]).index.tolist() == [1, 2]


def test_rows_of_weight_zero_and_aliased_columns_count_for_nothing(cars):
    padded = lm("mpg ~ wt + I(2 * wt) + hp", cars, weights="as.numeric(cyl > 4)")
    pd.testing.assert_frame_equal(criteria(padded), criteria(lm("mpg ~ wt + hp", cars[cars.cyl > 4])))


def test_what_cannot_be_estimated_is_nan(cars):
    assert criteria(lm("mpg ~ factor(carb)", cars)).loocv.isna().all()
    saturated = criteria(regsubsets("mpg ~ .", cars.head(5)), "isl").iloc[-1]
    assert saturated[["adjr2", "cp", "aic", "bic", "gcv", "loocv"]].isna().all()


@pytest.fixture
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.mark.usefixtures("one_thread")
def test_partitions_give_the_criteria_of_rows_in_memory(cars):
    tables = [
        criteria(regsubsets("mpg ~ .", rows, weights="carb", nvmax=3))
        for rows in (cars, dd.from_pandas(cars, npartitions=3))
    ]
    pd.testing.assert_frame_equal(*tables)


def test_bad_arguments_are_named(cars):
    fit = lm("mpg ~ wt", cars)
    with pytest.raises(InputError, match="same rows"):
        criteria(fit, full=lm("mpg ~ .", cars.head(20)))
    with pytest.raises(InputError, match="convention"):
        criteria(fit, "esl")
    with pytest.raises(ArgumentError, match="'full'"):
        criteria(fit, full=cars)
    with pytest.raises(ArgumentError, match="'full'"):
        criteria(regsubsets("mpg ~ .", cars), full=fit)
    with pytest.raises(ArgumentError, match="regsubsets"):
        criteria(cars)
