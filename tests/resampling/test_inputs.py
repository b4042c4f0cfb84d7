"""Statistics and new rows in the forms that Python's libraries give them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from rlike import boot, compare, cross_validate, data, glmnet, knn_reg, lars, set_seed, slice_rows

CARS = data("mtcars")
X, Y = CARS[["wt", "hp", "qsec"]].to_numpy(), CARS.mpg.to_numpy()


def replicates(values, statistic, **options):
    set_seed(1)
    return boot(values, lambda x, i: statistic(slice_rows(x, i)), 30, **options).t


@pytest.mark.parametrize("cars", [CARS, CARS.reset_index(drop=True)])
def test_replicates_line_up_by_label_in_whatever_order_they_come(cars):
    found = replicates(cars, lambda rows: rows.groupby("cyl", sort=False).mpg.mean())
    assert_allclose(found, replicates(cars, lambda rows: [rows.mpg[rows.cyl == k].mean() for k in (6, 4, 8)]))
    found = replicates(cars.gear, lambda gear: gear.value_counts())
    assert_array_equal(found, replicates(cars.gear, lambda gear: [(gear == k).sum() for k in (3, 4, 5)]))


def test_a_value_for_each_row_stays_in_the_order_drawn():
    found = replicates(CARS.mpg, lambda values: values, sim="permutation")
    assert_array_equal(found, replicates(Y, lambda values: values, sim="permutation"))


@pytest.mark.parametrize("values", [{"a": Y, "b": Y}, np.array(3.0), sparse.eye_array(3)])
def test_boot_refuses_data_whose_length_is_not_its_rows(values):
    with pytest.raises((TypeError, ValueError), match=r"keys of a dict|at least one row"):
        boot(values, lambda x, i: 1.0, 5)


def test_a_sparse_fit_is_scored_on_sparse_rows():
    x = sparse.csr_array(X)
    fit = glmnet(x, Y)
    errors = (Y - np.asarray(fit.predict(X, s=1))) ** 2
    assert compare({"a": (fit, 1)}, x, Y).loc["Test Error", "a"] == pytest.approx(errors.mean())
    assert_allclose(cross_validate(fit, 4).predict(x, s=1), fit.predict(X, s=1))


def test_arguments_that_would_go_unused_are_refused():
    with pytest.raises(ValueError, match="one penalty"):
        glmnet(X, Y).coef(s={"a": [1, 2]})
    with pytest.raises(TypeError, match="not both"):
        lars(X, Y).predict(X, newdata=X[:1])
    with pytest.raises(TypeError, match="a formula"):
        knn_reg(X, y=Y, contrasts={"a": "contr.sum"})
