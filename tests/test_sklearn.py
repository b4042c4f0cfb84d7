import importlib
import pickle
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.base import clone
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, PoissonRegressor
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from rlike import data, glm, glmnet, lm, poisson, set_seed
from rlike.errors import ArgumentError, FormulaError, InputError
from rlike.sklearn import FormulaClassifier, FormulaRegressor
from tests.fitters.registry import every_fitter, new_rows, training_rows

ROWS = training_rows()
X = ROWS[["x1", "x2", "size"]]


@every_fitter
def test_every_fitter_is_an_estimator(fitter):
    response = fitter.formula.partition("~")[0].strip()
    if response not in ROWS:
        pytest.skip("scikit-learn needs a plain response")
    is_class = response == "passed"
    kind = FormulaClassifier if is_class else FormulaRegressor
    estimator = clone(kind(fitter.function, fitter.formula, **fitter.options | fitter.point))
    set_seed(1)
    estimator = pickle.loads(pickle.dumps(estimator.fit(ROWS.drop(columns=response), ROWS[response])))
    new = new_rows().drop(columns=response)
    found = estimator.predict_proba(new)[:, 1] if is_class else estimator.predict(new)
    has_link = "family" in fitter.options or fitter.function.__name__.endswith("_nb")
    scale = {"type": "response"} if has_link else {}
    np.testing.assert_allclose(found, fitter.fit(ROWS).predict(new, **fitter.point, **scale), rtol=1e-5)


@pytest.mark.parametrize("rows", [X, X.to_numpy(), pl.from_pandas(X), pd.DataFrame(X.to_numpy())])
def test_a_pipeline_scores_as_scikit_learns_own(rows):
    ours, theirs = (
        make_pipeline(StandardScaler(), last) for last in (FormulaRegressor(), LinearRegression())
    )
    expected = cross_val_score(theirs, X, ROWS.y)
    np.testing.assert_allclose(cross_val_score(ours, rows, ROWS.y), expected)
    np.testing.assert_allclose(cross_val_score(FormulaRegressor(), rows, ROWS.y), expected)


def test_a_search_varies_options_that_were_not_given():
    grid = [0.01, 0.1, 0.5]
    lasso = FormulaRegressor(glmnet, standardize=False, thresh=1e-14)
    ours = GridSearchCV(lasso, {"lambda_": grid}).fit(X, ROWS.y)
    theirs = GridSearchCV(Lasso(tol=1e-12), {"alpha": grid}).fit(X, ROWS.y)
    np.testing.assert_allclose(*(one.cv_results_["mean_test_score"] for one in (ours, theirs)), rtol=1e-6)


def test_a_search_varies_the_formula():
    search = GridSearchCV(FormulaRegressor(), {"formula": ["~ size", "~ x1 + x2"]}).fit(X, ROWS.y)
    assert str(search.best_estimator_.model_.formula()) == "y ~ x1 + x2"


def test_probabilities_and_classes_are_those_of_logistic_regression():
    theirs = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    ours, expected = (
        cross_val_predict(one, X, ROWS.passed, method="predict_proba")
        for one in (FormulaClassifier(), theirs)
    )
    np.testing.assert_allclose(ours, expected, rtol=1e-6)
    ours, expected = (one.fit(X, ROWS.passed).predict(X) for one in (FormulaClassifier(), theirs))
    np.testing.assert_array_equal(ours, expected)


def test_three_classes_need_glmnet():
    ours = FormulaClassifier(glmnet, lambda_=0, thresh=1e-14).fit(X, ROWS.group)
    theirs = LogisticRegression(C=np.inf, solver="newton-cg", tol=1e-10).fit(X, ROWS.group)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-5)
    with pytest.raises(InputError, match="3 classes"):
        FormulaClassifier().fit(X, ROWS.group)


def test_a_glm_predicts_means_and_takes_sample_weights():
    ours, theirs = (
        one.fit(X, ROWS.visits, sample_weight=ROWS["size"]).predict(X)
        for one in (
            FormulaRegressor(glm, family=poisson),
            PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-12),
        )
    )
    np.testing.assert_allclose(ours, theirs, rtol=1e-6)


def test_the_response_is_never_a_predictor_and_the_data_is_left_alone():
    cars = data("cars")
    for formula in ("~ .", "dist ~ ."):
        model = FormulaRegressor(lm, formula).fit(cars, np.log(cars.dist)).model_
        assert list(model.coefficients.index) == ["(Intercept)", "speed"]
    pd.testing.assert_frame_equal(cars, data("cars"))


def test_an_unnamed_response_hides_no_column():
    model = FormulaRegressor().fit(ROWS[["x1", "y"]], ROWS.x2.to_numpy()).model_
    assert list(model.coefficients.index) == ["(Intercept)", "x1", "y"]


def test_a_formula_sees_only_the_columns_and_env():
    with pytest.raises(FormulaError, match="'X'"):
        FormulaRegressor(lm, "~ X").fit(X, ROWS.y)
    estimator = FormulaRegressor(lm, "~ poly(x1, degree)", env={"degree": 2})
    assert np.isfinite(cross_val_score(estimator, X, ROWS.y, cv=KFold(2))).all()


@pytest.mark.parametrize(
    ("estimator", "error", "words"),
    [
        (FormulaRegressor(lm, "log(y) ~ x1"), InputError, "TransformedTargetRegressor"),
        (FormulaRegressor(glmnet, alph=1), ArgumentError, "Did you mean 'alpha'"),
        (FormulaRegressor(glmnet), InputError, "several predictions"),
    ],
)
def test_mistakes_are_named(estimator, error, words):
    with pytest.raises(error, match=words):
        estimator.fit(X, ROWS.y).predict(X)


def test_a_row_with_missing_values_gets_no_class():
    with pytest.raises(InputError, match="missing"):
        FormulaClassifier().fit(X, ROWS.passed).predict(X.assign(x1=np.nan))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [FormulaRegressor(), FormulaClassifier()])
def test_scikit_learns_checks_fail_only_where_they_ask_for_the_class_of_a_row_without_one(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 50
    for result in results:
        if result["status"] == "failed":
            # The first has missing values. The second has more columns than rows, so no estimable new row.
            assert result["check_name"] in (
                "check_estimators_pickle",
                "check_sample_weight_equivalence_on_dense_data",
            )
            # In 1.6 the second makes two classes of y after shuffling it, so its fits differ in y.
            is_unfair = sklearn.__version__.startswith("1.6.") and "weight" in result["check_name"]
            assert is_unfair or "so it has no class" in str(result["exception"])


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.base", None)
    monkeypatch.delitem(sys.modules, "rlike.sklearn")
    with pytest.raises(ImportError, match=r"rlike\[sklearn\]"):
        importlib.import_module("rlike.sklearn")


def test_the_star_import_does_not_hide_scikit_learn():
    names = {}
    exec("import sklearn\nfrom rlike import *", names)
    assert names["sklearn"].__name__ == "sklearn"
