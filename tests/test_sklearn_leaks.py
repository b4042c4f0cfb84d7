"""The dot does not take in a response that was left in X and lost its name."""

import pytest
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

from rlike import data, glmnet, lm
from rlike.sklearn import FormulaClassifier, FormulaRegressor


@pytest.mark.parametrize("formula", ["mpg ~ .", "~ ."])
@pytest.mark.parametrize("output", ["default", "pandas"])
def test_a_renamed_and_rescaled_response_is_refused(formula, output):
    cars = data("mtcars")
    scaler = make_column_transformer((StandardScaler(), list(cars))).set_output(transform=output)
    with pytest.raises(ValueError, match="is the response under another name"):
        make_pipeline(scaler, FormulaRegressor(lm, formula)).fit(cars, cars.mpg)


def test_an_unnamed_response_is_found_among_named_columns():
    cars = data("mtcars")
    with pytest.raises(ValueError, match=r"'mpg' of 'X' is the response.*'\. \+ mpg'"):
        FormulaRegressor().fit(cars, cars.mpg.to_numpy())
    meant = FormulaRegressor(lm, "~ . + mpg").fit(cars, 2 * cars.mpg.to_numpy())
    assert meant.model_.coef()["mpg"] == pytest.approx(2)


@pytest.mark.parametrize("encoder", ["passthrough", OrdinalEncoder(), OneHotEncoder(drop="first")])
def test_encoded_classes_are_refused(encoder):
    iris = data("iris")
    columns = make_column_transformer((encoder, ["Species"]), remainder="passthrough", sparse_threshold=0)
    with pytest.raises(ValueError, match="is the response under another name"):
        make_pipeline(columns, FormulaClassifier(glmnet, lambda_=0.1)).fit(iris, iris.Species)
