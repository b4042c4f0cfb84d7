import numpy as np
import pytest

from rlike import compare, cross_validate, data, knn_reg, lm
from rlike.errors import RlikeError

CARS = data("mtcars")
X, Y = CARS[["wt", "qsec"]], CARS["mpg"]


def test_a_formula_equals_its_matrix():
    np.testing.assert_array_equal(knn_reg("mpg ~ wt + qsec", CARS, k=4).pred, knn_reg(X, y=Y, k=4).pred)
    fit = knn_reg("mpg ~ wt + qsec", CARS[25:], data=CARS[:25])
    np.testing.assert_array_equal(fit.pred, knn_reg(X[:25], X[25:], Y[:25]).pred)
    assert fit.pred.index.equals(CARS.index[25:])
    assert (fit.n, fit.PRESS, fit.residuals) == (7, None, None)


def test_cross_validation_learns_the_scaling_again_in_each_fold():
    formula, folds = "mpg ~ scale(wt) + scale(hp)", np.arange(32) % 4
    cv = cross_validate(knn_reg(formula, CARS), foldid=folds)
    for k in (1, 5, 16):
        errors = [
            Y[folds == fold] - knn_reg(formula, CARS[folds != fold], k=k).predict(CARS[folds == fold])
            for fold in range(4)
        ]
        assert cv.cvm[k] == pytest.approx(np.mean(np.square(errors)))
    assert cv.k_1se >= cv.k_min


def test_leaving_one_out_gives_press():
    fit = knn_reg(X, y=Y, k=4)
    assert cross_validate(fit, nfolds=32).cvm[4] == pytest.approx(fit.PRESS / 32)


def test_it_joins_a_comparison_at_its_own_k():
    train, test = CARS[:22], CARS[22:]
    fit = knn_reg("mpg ~ wt", train, k=2)
    table = compare({"LS": lm("mpg ~ wt", train), "KNN": fit}, test)
    assert table.loc["Test Error", "KNN"] == pytest.approx(((test["mpg"] - fit.predict(test)) ** 2).mean())


def test_predict_keeps_incomplete_rows_and_takes_no_rows():
    fit = knn_reg("mpg ~ wt", CARS)
    assert np.isnan(fit.predict({"wt": [np.nan, 3.0]})).tolist() == [True, False]
    assert fit.predict(CARS[:0]).empty


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: knn_reg(X, y=Y, k=32), "32 training rows, one of which"),
        (lambda: knn_reg(X, X, Y, k=33), "'k' is 33"),
        (lambda: knn_reg(X, X, Y, k=0), "'k'"),
        (lambda: knn_reg(X, X, Y.to_numpy()[1:]), "32 rows, but 'y' has 31"),
        (lambda: knn_reg(X, X.assign(wt=np.nan), Y), "'wt' of 'test'"),
        (lambda: knn_reg(X, X[["wt"]], Y), "qsec"),
        (lambda: knn_reg(X, Y), "response 'y'"),
        (lambda: knn_reg("mpg ~ 1", CARS), "predictors"),
        (lambda: knn_reg("mpg ~ wt + offset(hp)", CARS), "offset"),
        (lambda: knn_reg("Species ~ .", data("iris")), "categorical"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(RlikeError, match=message):
        call()
