"""cv_glmnet's shortcuts against plain refits."""

import threading

import numpy as np
import pytest
from scipy import sparse

from rlike import coef, cv_glmnet, data, glmnet, predict
from rlike.errors import InputError
from rlike.models.elastic_net.families import area_under_curve
from rlike.models.elastic_net.solver.least_squares import LeastSquares

CARS = data("mtcars")


def problem(rows, width):
    rng = np.random.default_rng(rows + width)
    x = rng.normal(size=(rows, width)) * (rng.random((rows, width)) < 0.7)
    x[:, 1] += 1e6
    x[:, 2] = np.arange(rows) == 0
    return x, x[:, 0] + rng.normal(size=rows), rng.uniform(0.5, 2, rows)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize(("rows", "width", "nfolds"), [(60, 6, 4), (120, 6, 40), (36, 520, 3)])
def test_the_error_is_that_of_refitting_without_each_fold(layout, rows, width, nfolds):
    (x, y, weights), folds = problem(rows, width), np.arange(rows) % nfolds
    options = {"lambda_": [0.6, 0.3, 0.1], "thresh": 1e-20, "alpha": 0.8}
    squares = np.empty((rows, 3))
    for held in (folds == fold for fold in range(nfolds)):
        fit = glmnet(x[~held], y[~held], weights=weights[~held], **options)
        squares[held] = (predict(fit, x[held]).to_numpy() - y[held, None]) ** 2
    cv = cv_glmnet(layout(x), y, weights, foldid=folds, **options)
    np.testing.assert_allclose(cv.cvm, weights @ squares / weights.sum(), rtol=1e-7)


def test_a_fold_of_zero_weight_counts_for_nothing():
    (x, y, weights), folds = problem(60, 6), np.arange(60) % 4
    used = folds > 0
    with_zeros = cv_glmnet(x, y, weights * used, foldid=folds)
    without = cv_glmnet(x[used], y[used], weights[used], foldid=folds[used])
    np.testing.assert_allclose([with_zeros.cvm, with_zeros.cvsd], [without.cvm, without.cvsd], rtol=1e-7)


def test_threads_change_nothing():
    (x, y, _), folds = problem(36, 520), np.arange(36) % 6
    one, many = (cv_glmnet(x, y, foldid=folds, nlambda=10, parallel=choice).cvm for choice in (False, True))
    np.testing.assert_allclose(many, one, rtol=1e-12)


def test_an_interrupt_leaves_no_thread_running(monkeypatch):
    (x, y, _), solve, calls = problem(36, 520), LeastSquares.solve, []

    def interrupted(self, lam):
        calls.append(lam)
        if len(calls) == 150:
            raise KeyboardInterrupt
        return solve(self, lam)

    monkeypatch.setattr(LeastSquares, "solve", interrupted)
    before = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        cv_glmnet(x, y, nfolds=12, parallel=True)
    assert len(calls) < 1000
    assert not [thread for thread in set(threading.enumerate()) - before if "ThreadPool" in thread.name]


def test_the_area_under_the_curve_counts_pairs():
    rng = np.random.default_rng(0)
    y, weights, scores = rng.integers(0, 2, 30), rng.random(30), rng.integers(0, 6, 30) * 1.0
    pairs = np.outer(weights * y, weights * (1 - y))
    wins = (np.sign(scores[:, None] - scores) + 1) / 2
    assert area_under_curve(y, weights, scores[:, None]) == pytest.approx((pairs * wins).sum() / pairs.sum())


def test_the_area_needs_two_folds_with_both_classes():
    y, folds = np.arange(60) % 2, np.repeat([0, 1, 2], 20)
    y[:20], y[20:40] = 0, 1
    with pytest.raises(InputError, match="both classes"):
        cv_glmnet(problem(60, 6)[0][:, 3:], y, family="binomial", type_measure="auc", foldid=folds)


def test_the_choices_go_by_name_or_number():
    cv = cv_glmnet("mpg ~ .", CARS, foldid=np.arange(32) % 4)
    assert coef(cv).name == "lambda.1se"
    np.testing.assert_array_equal(coef(cv, s="lambda_min"), coef(cv.glmnet_fit, s=cv.lambda_min))
    assert cv.augment()[".fitted"].equals(predict(cv, CARS))
    with pytest.raises(InputError, match=r"lambda\.1se"):
        coef(cv, s="best")


def test_small_folds_and_single_penalties_are_reported():
    with pytest.raises(InputError, match="nfolds=3 or fewer"):
        cv_glmnet("am ~ wt + hp", CARS, family="binomial", type_measure="auc")
    with pytest.raises(InputError, match="more than one"):
        cv_glmnet("mpg ~ .", CARS, lambda_=1)


def test_a_class_that_one_fold_holds_alone_is_named():
    with pytest.raises(InputError, match=r"fold 1.*'setosa'"):
        cv_glmnet("Species ~ .", data("iris"), family="multinomial", foldid=np.arange(150) // 50, nlambda=3)
