import numpy as np
import pandas as pd
import pytest

from rlike import augment, coef, compare, data, formula, glance, lm, predict, regsubsets, vcov
from rlike.errors import InputError


@pytest.fixture(scope="module")
def cars():
    return data("mtcars")


@pytest.fixture(scope="module")
def best(cars):
    return regsubsets("mpg ~ wt + hp + qsec + drat + offset(log(disp))", cars, weights="carb", nvmax=3)


@pytest.fixture(scope="module")
def pair(cars, best):
    return lm(f"mpg ~ {' + '.join(coef(best, 2).index[1:])} + offset(log(disp))", cars, weights="carb")


def test_a_model_is_the_lm_of_its_columns(cars, best, pair):
    pd.testing.assert_series_equal(coef(best, 2), coef(pair))
    pd.testing.assert_frame_equal(vcov(best, 2), vcov(pair))
    pd.testing.assert_frame_equal(coef(best, 2, vcov=True).attrs["vcov"], vcov(pair))
    pd.testing.assert_series_equal(predict(best, cars.tail(), id=2), predict(pair, cars.tail()))
    pd.testing.assert_series_equal(best.resid(2), pair.residuals)


def test_several_ids_give_a_list_or_columns(cars, best):
    assert [len(one) for one in coef(best, range(1, 4))] == [2, 3, 4]
    assert [len(one) for one in vcov(best, [3, 1])] == [4, 2]
    pd.testing.assert_series_equal(predict(best, cars, [3, 1])[1], best.fitted(1), check_names=False)


def test_only_a_gap_in_the_models_own_columns_spoils_a_prediction(cars, best):
    used = coef(best, 1).index[1]
    new = cars.head(2).assign(drat=np.nan, **{used: [np.nan, 3.0]})
    assert predict(best, new, id=1).isna().tolist() == [True, False]


@pytest.mark.parametrize("id", [None, 0, 4, 1.5, "bic"])
def test_a_bad_id_is_named(best, id):
    for verb in (coef, vcov, predict):
        with pytest.raises(InputError, match="'id'"):
            verb(best, id=id)


def test_a_matrix_fit_predicts_by_name_or_by_position(cars):
    x = cars.drop(columns="mpg")
    expected = lm("mpg ~ cyl + wt", cars).fitted()
    np.testing.assert_allclose(predict(regsubsets(x, cars.mpg), cars.iloc[:, ::-1], id=2), expected)
    bare = regsubsets(x.to_numpy(), cars.mpg.to_numpy())
    np.testing.assert_allclose(predict(bare, x.to_numpy(), id=2), expected)
    np.testing.assert_allclose(augment(bare, id=2)[".resid"], cars.mpg - expected)


def test_augment_gives_residuals_where_the_response_is_known(cars, best, pair):
    np.testing.assert_allclose(augment(best, newdata=cars, id=2)[".resid"], pair.residuals)
    assert ".resid" not in augment(best, newdata=cars.drop(columns="mpg"), id=2)


def test_the_formula_is_that_of_the_full_model(cars):
    assert str(formula(regsubsets("mpg ~ .", cars[["mpg", "wt", "hp"]]))) == "mpg ~ wt + hp"
    with pytest.raises(InputError, match="no formula"):
        formula(regsubsets(cars[["wt", "hp"]], cars.mpg))


def test_glance_names_the_choice_of_each_criterion():
    row = glance(regsubsets("Salary ~ .", data("Hitters"), nvmax=19)).iloc[0]
    # An Introduction to Statistical Learning, section 6.5.1.
    assert row[["id.adj.r.squared", "id.mallows_cp", "id.BIC", "nobs"]].tolist() == [11, 10, 6, 263]


def test_it_joins_a_comparison_at_a_size_that_it_has(cars, best):
    with pytest.raises(InputError, match="largest subset has size 3"):
        compare({"Best": (best, 4)}, newdata=cars)
    with pytest.raises(InputError, match="whole number"):
        compare({"Best": (best, 1.5)}, newdata=cars)
