import itertools
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from rlike import coef, cv_regsubsets, data, lm, regsubsets, set_seed, summary
from rlike.errors import ArgumentError, InputError, LimitError, RlikeWarning
from tests.models.subsets.solver import problems

METHODS = ["exhaustive", "backward", "forward", "seqrep"]


@pytest.fixture
def cars():
    return data("mtcars")


def brute_force(table, weights, intercept, forced, free, size):
    """The RSS of the forced columns with each independent `size` of the free ones, least first."""
    weighted = np.column_stack([np.ones(len(table)), table]) * np.sqrt(weights)[:, None]
    subsets = [[-1] * intercept + [*forced, *added] for added in itertools.combinations(free, size)]
    if len(subsets[0]) > np.count_nonzero(weights):
        return np.zeros(0)
    every = np.sort(problems.rss_of(weighted, np.array(subsets) + 1))
    return every[np.isfinite(every)]


@pytest.mark.parametrize("kind", problems.EVERY_KIND)
@settings(max_examples=8, deadline=None)
@given(
    seed=st.integers(0, 2**32),
    nbest=st.sampled_from([1, 3]),
    intercept=st.booleans(),
    forced=st.integers(0, 2),
    barred=st.integers(0, 2),
    weighted=st.booleans(),
)
def test_agrees_with_brute_force(kind, seed, nbest, intercept, forced, barred, weighted):
    rng = np.random.default_rng(seed)
    table = kind(rng, 8)
    weights = np.append(0, rng.uniform(0.5, 2, len(table) - 1)) if weighted else np.ones(len(table))
    inside, outside, free = np.split(rng.permutation(8), [forced, forced + barred])
    if forced and not len(brute_force(table, weights, intercept, inside, free, 0)):
        return
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Linear dependencies")
        masks = [np.isin(range(8), chosen) for chosen in (inside, outside)]
        fit = regsubsets(table[:, :8], table[:, 8], weights, nbest, None, *masks, intercept)
    least = [
        brute_force(table, weights, intercept, inside, free, size + 1)[:nbest] for size in range(len(free))
    ]
    refitted = [weights @ fit.resid(id) ** 2 for id in fit.summary().rss.index]
    for rss in (fit.summary().rss, refitted):
        rounding = 1e-9 * np.linalg.norm(table[:, 8])
        np.testing.assert_allclose(np.sqrt(rss), np.sqrt(np.concatenate(least)), rtol=1e-7, atol=rounding)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("offset", [0, 1e6, 1e12])
def test_no_subset_holds_a_column_with_its_shifted_copy(cars, method, offset):
    frame = cars[["mpg", "hp", "qsec"]].assign(shifted=cars.wt + offset, wt=cars.wt, constant=0.1)
    with pytest.warns(RlikeWarning, match="'wt', 'constant'"):
        which = regsubsets("mpg ~ .", frame, nbest=20, method=method).summary().which
    assert which.index.max() == 3
    assert not (which.shifted & which.wt).any()
    assert not which.constant.any()


def test_forward_search_of_very_wide_data_forms_no_triangle():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 12_000)) + 1e6
    fit = regsubsets(x, 5 * x[:, 11_000] - 3 * x[:, 7] + rng.normal(size=60) / 100, method="forward")
    np.testing.assert_allclose(coef(fit, 2)[["8", "11001"]], [-3, 5], atol=0.01)
    assert fit.summary().cp.isna().all()


def test_sizes_stop_where_the_rows_run_out(cars):
    report = regsubsets("mpg ~ .", cars.head(6), nvmax=None).summary()
    assert report.which.index.tolist() == [1, 2, 3, 4, 5]
    assert report.rss[5] == 0
    assert np.isnan(report.adjr2[5])


@pytest.mark.parametrize(
    "spelling",
    [
        ["hp", "wt"],
        pd.Index(["wt", "hp"]),
        [False, False, True, False, True] + [False] * 5,
        "c(3, 5)",
        pd.Series({"wt": True, "cyl": False, "hp": True}),
    ],
)
def test_spellings_of_forced_columns(cars, spelling):
    assert regsubsets("mpg ~ .", cars, force_in=spelling).xnames[1:4] == ("hp", "wt", "cyl")


def test_a_term_forces_all_its_columns():
    frame = data("iris").rename(columns={"Species": "the species"})
    which = regsubsets("Sepal.Length ~ .", frame, force_in="the species").summary().which
    assert which.filter(like="species").to_numpy().all()
    assert which.index[0] == 3


def test_the_forced_table_marks_the_columns_that_were_forced(cars):
    lines = str(regsubsets("mpg ~ hp + wt + qsec", cars, force_in="qsec", force_out="hp")).splitlines()
    rows = [line.split() for line in lines[-5:-2]]
    assert rows == [["qsec", "TRUE", "FALSE"], ["wt", "FALSE", "FALSE"], ["hp", "FALSE", "TRUE"]]


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"force_in": "wtt"}, InputError, "'wtt'.*Did you mean 'wt'"),
        ({"force_out": ["hp", "price"]}, InputError, "'force_out' names 'price'"),
        ({"force_in": 2}, InputError, "from 0 or from 1"),
        ({"force_in": "c(1, 11)"}, InputError, "force_in"),
        ({"force_in": [True, False]}, InputError, "length 2"),
        ({"force_in": "hp", "force_out": "hp"}, InputError, "both name 'hp'"),
        ({"force_in": ["hp", "wt"], "nvmax": 2}, InputError, "more than 2"),
        ({"force_out": "1:10"}, InputError, "nothing to select"),
        ({"nvmax": 0}, InputError, "nvmax"),
        ({"nbest": 1.5}, InputError, "nbest"),
        ({"nbest": 10**6}, LimitError, "nbest"),
        ({"method": "lasso"}, InputError, "method"),
        ({"method": "backward", "subset": "1:10"}, InputError, "needs 11 rows.*there are 10"),
        ({"subset": "1"}, InputError, "too few rows"),
        ({"subset": "mpg == 21"}, InputError, "'mpg' is constant"),
        ({"subset": "am == 1", "force_in": "am"}, InputError, "dependent: 'am'"),
        ({"y": [1, 2]}, ArgumentError, "no 'y'"),
        ({"nv": 3}, ArgumentError, "nvmax"),
    ],
)
def test_bad_arguments_are_named(cars, options, error, words):
    with pytest.raises(error, match=words):
        regsubsets("mpg ~ .", data=cars, **options)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("I(mpg * 1e170) ~ wt", "Rescale"),
        ("mpg ~ 1", "no predictors"),
        ("~ wt", "no response"),
        ("cbind(mpg, hp) ~ wt", "several columns"),
    ],
)
def test_bad_formulas_are_named(cars, formula, words):
    with pytest.raises(InputError, match=words):
        regsubsets(formula, cars)


def test_a_matrix_needs_a_response(cars):
    with pytest.raises(ArgumentError, match="'y'"):
        regsubsets(cars)


@pytest.mark.parametrize("method", METHODS)
def test_cross_validation_repeats_the_search_in_each_fold(cars, method):
    folds, errors = np.arange(32) % 4, np.zeros((4, 4))
    for fold in range(4):
        train, test = cars[folds != fold], cars[folds == fold]
        fit = regsubsets("mpg ~ .", train, method=method, nvmax=3)
        predicted = np.column_stack([np.full(8, train.mpg.mean()), fit.predict(test, [1, 2, 3])])
        errors[fold] = ((predicted - test[["mpg"]].to_numpy()) ** 2).mean(axis=0)
    cv = cv_regsubsets("mpg ~ .", cars, foldid=folds, method=method, nvmax=3)
    assert cv.cvm.index.tolist() == [0, 1, 2, 3]
    np.testing.assert_allclose(cv.cvm, errors.mean(axis=0))
    np.testing.assert_allclose(cv.cvsd, errors.std(axis=0, ddof=1) / 2)
    assert cv.size_min == errors.mean(axis=0).argmin()
    whole = regsubsets("mpg ~ .", cars, method=method)
    pd.testing.assert_series_equal(cv.predict(cars, s="min"), whole.predict(cars, cv.size_min))


def test_cross_validation_is_not_fooled_by_wide_noise():
    rng = np.random.default_rng(1)
    set_seed(1)
    assert cv_regsubsets(rng.normal(size=(50, 500)), rng.normal(size=50), method="forward").size_1se == 0


@pytest.mark.parametrize("force_in", [None, "rare"])
def test_a_column_that_is_constant_in_a_fold_is_left_out_of_it(cars, force_in):
    frame = cars[["mpg", "wt", "hp"]].assign(rare=np.arange(32) == 0)
    cv = cv_regsubsets("mpg ~ .", frame, nfolds=32, force_in=force_in)
    assert cv.cvm[3] == pytest.approx(lm("mpg ~ .", frame).cross_validate(32).cvm)


def test_the_summary_is_labelled_by_id(cars):
    fit = regsubsets("mpg ~ .", cars, nbest=2)
    assert summary(fit, all_best=False).bic.idxmin() == summary(fit).bic.idxmin() == 5
