"""glmnet as a user meets it. Its numbers are checked in the parity cases and in tests/numerics."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from rlike import (
    bootstrap,
    coef,
    cross_validate,
    cv_glmnet,
    data,
    glmnet,
    lm,
    model_matrix,
    predict,
    set_seed,
)
from rlike.errors import ArgumentError, InputError, LimitError, RlikeWarning
from tests.notebook import run_cell

CARS = data("mtcars")
X, Y = CARS.drop(columns="mpg"), CARS["mpg"]
IRIS = data("iris")


def test_no_penalty_gives_least_squares():
    fit = glmnet("mpg ~ wt * hp + factor(cyl)", CARS, weights="qsec", lambda_=0, thresh=1e-26, maxit=1e7)
    expected = coef(lm("mpg ~ wt * hp + factor(cyl)", CARS, weights="qsec"))
    pd.testing.assert_series_equal(coef(fit), expected, check_names=False, rtol=1e-7)


def test_a_formula_gives_its_model_matrix_and_reads_new_rows():
    formula = "Sepal.Length ~ Species * Petal.Width + offset(Sepal.Width)"
    x = model_matrix(formula, IRIS).iloc[:, 1:]
    by_matrix = glmnet(x, IRIS["Sepal.Length"], offset=IRIS["Sepal.Width"])
    expected = predict(by_matrix, x.iloc[[70]], s=0.01, newoffset=IRIS["Sepal.Width"])
    pd.testing.assert_series_equal(predict(glmnet(formula, IRIS), newdata=IRIS.iloc[[70]], s=0.01), expected)


def test_a_formula_without_an_intercept_has_none():
    assert not glmnet("mpg ~ 0 + wt + hp", CARS).a0.any()


def test_the_call_names_a_formula_and_its_data():
    names = {"glmnet": glmnet, "cars": CARS}
    run_cell("fit = glmnet('mpg ~ .', cars, alpha=0.5)", names)
    assert str(names["fit"].call) == "glmnet(formula = mpg ~ ., data = cars, alpha = 0.5)"


@pytest.mark.parametrize("layout", [sparse.csr_matrix, sparse.coo_array, sparse.lil_array])
def test_sparse_and_dense_agree(layout):
    x = X.to_numpy()
    thin, full = glmnet(layout(x), Y.to_numpy()), glmnet(x, Y.to_numpy())
    pd.testing.assert_frame_equal(coef(thin), coef(full), rtol=1e-7)
    pd.testing.assert_frame_equal(
        predict(full, layout(x)), predict(pickle.loads(pickle.dumps(thin)), x), rtol=1e-7
    )


def test_sparse_input_stays_sparse_and_unchanged():
    rng = np.random.default_rng(0)
    x = sparse.random_array((20_000, 2_000), density=0.001, format="csc", rng=rng)
    y, before = x[:, :5].sum(axis=1) + rng.normal(0, 0.1, 20_000), x.copy()
    glmnet(x[:50], y[:50], nlambda=3)
    tracemalloc.start()
    predict(cv_glmnet(x, y, nlambda=5, nfolds=3), x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 2_000 * 8 / 10
    assert (x != before).nnz == 0


def test_options_by_name_match_those_by_position():
    by_name = glmnet(X, Y, penalty_factor={"wt": 0}, upper_limits=pd.Series({"am": 0.5}), exclude="hp")
    factor, upper = np.where(X.columns == "wt", 0, 1), np.where(X.columns == "am", 0.5, np.inf)
    by_position = glmnet(X, Y, penalty_factor=factor, upper_limits=upper, exclude=X.columns == "hp")
    pd.testing.assert_frame_equal(coef(by_name), coef(by_position))
    assert not by_name.beta.loc["hp"].any()
    assert by_name.beta.loc["am"].max() == pytest.approx(0.5)


def test_a_filter_sees_only_the_training_rows():
    seen = []

    def constant_or_small(x, y):
        seen.append((len(x), len(y)))
        return x.std(axis=0) < 1

    cv = cv_glmnet(X, Y, exclude=constant_or_small, nfolds=4)
    assert seen == [(32, 32)] + [(24, 24)] * 4
    assert not cv.glmnet_fit.beta.loc["am"].any()


def test_a_missing_new_value_matters_only_where_its_column_is_used():
    fit, new = glmnet(X, Y), X.iloc[:2].copy()
    new.loc["Mazda RX4", "qsec"] = np.nan
    found = predict(fit, new, s=[2, 0.01])
    assert found.isna().to_numpy().tolist() == [[False, True], [False, False]]
    assert found.iloc[0, 0] == pytest.approx(predict(fit, X, s=2).iloc[0])


def test_above_a_lasso_path_only_the_mean_is_left():
    assert coef(glmnet(X, Y), s=1e6)["(Intercept)"] == pytest.approx(Y.mean())


def test_a_short_sequence_starts_at_the_true_entry_point():
    assert glmnet(X, Y, nlambda=2).lambda_[0] == pytest.approx(glmnet(X, Y).lambda_[0])


@pytest.mark.parametrize("width", [3, 600])
@pytest.mark.parametrize("unit", [1e-170, 1e170])
def test_the_units_of_a_column_do_not_matter(width, unit):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(30, width))
    y, folds = x[:, 0] + rng.normal(size=30), np.arange(30) % 3
    usual = cv_glmnet(x, y, foldid=folds, nlambda=8, thresh=1e-16)
    x[:, 0] *= unit
    np.testing.assert_allclose(
        cv_glmnet(x, y, foldid=folds, nlambda=8, thresh=1e-16).cvm, usual.cvm, rtol=1e-6
    )


def test_two_classes_as_multinomial_give_the_binomial_fit():
    x, y = IRIS.iloc[50:, :3], IRIS["Species"].iloc[50:]
    one, two = (
        glmnet(x, y, family, lambda_=[0.1, 0.02], thresh=1e-20) for family in ("binomial", "multinomial")
    )
    assert one.classnames == two.classnames == ["versicolor", "virginica"]
    both = coef(two, s=0.02)
    np.testing.assert_allclose(both["virginica"] - both["versicolor"], coef(one, s=0.02), atol=1e-6)
    pd.testing.assert_series_equal(predict(two, x, 0.02, "class"), predict(one, x, 0.02, "class"))


def test_separated_classes_are_reported_without_a_penalty():
    with pytest.warns(RlikeWarning, match="separated"):
        glmnet(IRIS.iloc[:100, :4], IRIS["Species"].iloc[:100], "binomial", lambda_=[0.1, 0])


def test_a_fit_that_never_converges_is_an_error():
    with pytest.raises(InputError, match="did not converge"):
        glmnet(X, Y, lambda_=0.001, maxit=3)
    with pytest.warns(RlikeWarning, match="did not converge"):
        assert glmnet(X, Y > 20, "binomial", maxit=20).jerr < 0


def test_augment_adds_the_prediction_to_the_rows_used():
    air = data("airquality")
    fit = glmnet("Ozone ~ Wind + Temp", air)
    table = fit.augment(s=1)
    assert table.index.equals(air.dropna(subset="Ozone").index)
    np.testing.assert_allclose(table[".fitted"], predict(fit, table, s=1))
    np.testing.assert_allclose(table[".resid"], table["Ozone"] - table[".fitted"])
    classes = glmnet("Species ~ .", IRIS, "multinomial").augment(IRIS.iloc[[0, 149]], 0.05, "response")
    assert classes[".class"].tolist() == ["setosa", "virginica"]
    np.testing.assert_allclose(classes.filter(like=".fitted").sum(axis=1), 1)


def test_the_general_engine_refits_the_same_model():
    grid, folds = [2.0, 1.0, 0.2], np.arange(32) % 4
    for family, y in (("gaussian", Y), ("poisson", CARS["carb"])):
        cv = cv_glmnet(X.iloc[:, :6], y, family=family, lambda_=grid, foldid=folds, thresh=1e-20)
        np.testing.assert_allclose(cross_validate(cv.glmnet_fit, foldid=folds).cvm, cv.cvm, rtol=1e-6)
    set_seed(1)
    assert "wt" in str(bootstrap(glmnet(X, Y), R=20, s=1))


BAD_FITS = [
    ({"alpha": 2}, "alpha"),
    ({"lambda_": [1, -1]}, "lambda_"),
    ({"lambda_": "small"}, "lambda_"),
    ({"nlambda": 0}, "nlambda"),
    ({"lambda_min_ratio": 1}, "lambda_min_ratio"),
    ({"standardize": "no"}, "standardize"),
    ({"thresh": 0}, "thresh"),
    ({"control": {"tresh": 1e-9}}, "tresh"),
    ({"thresh": 1e-8, "control": {"thresh": 1e-9}}, "both"),
    ({"penalty_factor": [1, 2]}, "10 predictors"),
    ({"penalty_factor": {"wt": -1}}, "'wt'"),
    ({"penalty_factor": {"w": 0}}, "Did you mean 'wt'"),
    ({"penalty_factor": 0}, "nothing is penalized"),
    ({"lower_limits": 1}, "lower_limits"),
    ({"upper_limits": {"hp": -1}}, "'hp'"),
    ({"exclude": [1, 2]}, "from 0 or from 1"),
    ({"exclude": list(X)}, "excluded"),
    ({"family": "cox"}, "family"),
    ({"family": "binomial"}, "multinomial"),
    ({"family": "binomial", "y": np.ones(32)}, "one class"),
    ({"family": "binomial", "y": np.arange(32) == 0}, "one observation"),
    ({"family": "binomial", "y": Y > 20, "weights": 1.0 * (Y > 20)}, "'FALSE'"),
    ({"family": "poisson", "y": -Y}, "negative"),
    ({"family": "poisson", "y": np.zeros(32)}, "constant"),
    ({"family": "poisson", "y": np.full(32, 3)}, "constant"),
    ({"family": "multinomial", "y": Y > 20, "offset": np.ones(32)}, "each class"),
    ({"y": np.where(Y > 20, "high", "low")}, "binomial"),
    ({"y": Y, "offset": Y}, "constant"),
    ({"y": None}, "response"),
    ({"data": CARS}, "formula"),
    ({"x": X * 0}, "constant"),
    ({"x": X * 1e200, "standardize": False}, "Rescale"),
    ({"x": sparse.csr_array(X.to_numpy() * 1e-200)}, "Rescale"),
    ({"x": sparse.csr_array(X.replace(110, np.nan).to_numpy())}, r"'V3'.*missing.*row '1'"),
    ({"x": "mpg ~ 1", "y": CARS}, "no predictors"),
]


@pytest.mark.parametrize(("arguments", "message"), BAD_FITS)
def test_bad_input_is_named(arguments, message):
    with pytest.raises((InputError, ArgumentError), match=message):
        glmnet(**{"x": X, "y": Y} | arguments)


def test_too_many_penalties_are_refused_at_once():
    with pytest.raises(LimitError, match="nlambda"):
        glmnet(X, Y, nlambda=1e9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"newx": None}, "newx"),
        ({"s": -1}, "'s'"),
        ({"s": "lambda.min"}, "cv_glmnet"),
        ({"type": "class"}, "binomial"),
        ({"newoffset": Y}, "no offset"),
        ({"gamma": 0}, "relax=True"),
        ({"x": X}, "exact=True"),
        ({"s": 1, "exact": True, "x": X.iloc[:, ::-1], "y": Y}, "own columns"),
        ({"newx": sparse.csr_array(np.ones((2, 3)))}, "3 columns"),
    ],
)
def test_bad_predictions_are_named(arguments, message):
    with pytest.raises((InputError, ArgumentError), match=message):
        predict(glmnet(X, Y), **{"newx": X} | arguments)


def test_a_fit_with_an_offset_needs_a_new_one():
    with pytest.raises(ArgumentError, match="newoffset"):
        predict(glmnet(X, Y, offset=X["wt"]), X)
